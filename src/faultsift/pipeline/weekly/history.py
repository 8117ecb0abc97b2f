"""A subject's figures over time, and the section of the report that shows them under the verdict."""

import math
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from faultsift.labelling.audit.accuracy import Audited
from faultsift.labelling.campaign import Campaign
from faultsift.labelling.gate.decision import Decision
from faultsift.labelling.gate.requirements import read_requirements
from faultsift.reporting.inspection.measures import check_rows
from faultsift.reporting.section import Block, Section, Series, chart, table

Entry = dict[str, Any]
"""How one model stood on one pool. It changes with the answers, until the next step."""

_BOUNDS = "The bounds hold however often they are looked at."


def with_today(
    history: list[Entry], campaign: Campaign, carry: int, decision: Decision, params: Any
) -> list[Entry]:
    """The `history`, ending in the entry of the pool that the campaign came to with the event `carry`."""
    step = carry, params["model"]
    earlier, status = history, campaign.status()
    if history and (history[-1]["carry"], history[-1]["model"]) == step:
        earlier = history[:-1]
    batch = status.batches[-1] if status.batches else None
    is_new = batch and batch.number not in (entry["batch"] for entry in earlier)
    entry = {
        "carry": carry,
        "date": history[-1]["date"] if history != earlier else datetime.now(UTC).date().isoformat(),
        "model": params["model"],
        "verdict": decision.verdict,
        "inputs": status.inputs,
        "labelled": status.labelled + status.given,
        "batch": batch and batch.number,
        "drift": batch.drift if batch and is_new else [],
        "metrics": dict(_figures(campaign, params)),
    }
    return [*earlier, entry]


def gate_section(
    name: str, campaign: Campaign, decision: Decision, history: list[Entry], left_out: list[str]
) -> Section:
    blocks: list[Block] = [table("gate", "The gate", check_rows(decision))]
    if left_out:
        blocks.append(table("left-out", "Answers that were left out", ({"Why": why} for why in left_out)))
    today = history[-1]
    return Section(
        key=f"gate-{name}",
        title=f"The verdict on {name}",
        finding=f"{decision.headline()}.",
        summary="Whether the model may be released, and how each model did on each pool.",
        blocks=[*blocks, *_history(history), *_batches(campaign)],
        metrics={key: today[key] for key in ("verdict", "inputs", "labelled")} | today["metrics"],
        spell_out=False,
    )


def _figures(campaign: Campaign, params: Any) -> Iterator[tuple[str, dict[str, float | None]]]:
    """The accuracy, each required metric on each of its segments, and any change from the baseline."""
    now, confidence = campaign.assess(), params["confidence"]
    for one in read_requirements(["accuracy >= 0", *params["require"]], campaign.pool):
        for segment, rows in one.segments(campaign.pool).items():
            segment = one.condition or segment
            name = f"{one.metric} where {segment}" if segment else str(one.metric)
            yield name, _bounded(now.estimate(one.metric, rows, confidence, anytime=True))
            if one.drop and now.baseline:
                change = now.estimate(one.metric, rows, confidence, anytime=True, change=True)
                yield f"change in {name}", _bounded(change)


def _bounded(found: Audited) -> dict[str, float | None]:
    """No value is given that the labels do not support."""
    figures = {"value": found.value if found.supported else math.nan, "low": found.low, "high": found.high}
    return {name: round(float(each), 6) if math.isfinite(each) else None for name, each in figures.items()}


def _history(history: list[Entry]) -> Iterator[Block]:
    rows = (
        {
            "Step": (step, "d"),
            **{key.title(): (entry[key], ",d") for key in ("date", "model", "inputs", "labelled", "verdict")},
        }
        | {"Drift": ", ".join(entry["drift"]) or "none"}
        for step, entry in enumerate(history, 1)
    )
    yield table(
        "history",
        "History",
        rows,
        "A step is new data, a new model or a release. Drift is how new inputs differed.",
    )
    for name in history[-1]["metrics"]:
        points = {step: entry["metrics"].get(name) for step, entry in enumerate(history, 1)}
        value, low, high = (
            [each and each[part] for each in points.values()] for part in ("value", "low", "high")
        )
        line = Series(name=name, x=list(points), y=value, low=low, high=high)
        yield chart("history-" + re.sub(r"[^A-Za-z0-9.]+", "-", name), name, "Step", name, [line], _BOUNDS)


def _batches(campaign: Campaign) -> Iterator[Block]:
    rows = [
        {"Added": one.added or "at first", "Inputs": (one.inputs, ",d"), "Accuracy": one.accuracy.text()}
        for one in campaign.status().batches
    ]
    if rows:
        yield table("data", "Today's model on each addition to the data", rows)
