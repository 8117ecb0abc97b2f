"""``faultsift gate``."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from faultsift.cli.campaign.options import Baseline, Confidence, File, Require, advise_audit, check_baseline
from faultsift.cli.options import Json, Labels, Panel, Plugins, Pool, reads_tables
from faultsift.cli.printing import print_json, printable
from faultsift.outputs.readers.options import ReadOptions

PANEL = Panel.FIND

_BATCHES = (100, 200)
"""A batch is the fewest labels that may settle the gate, but within these sizes."""


@reads_tables
def command(
    pool: Pool,
    require: Require = None,
    accuracy: Annotated[float | None, typer.Option(help="The least accuracy that passes: 0.9.")] = None,
    baseline: Baseline = None,
    drop: Annotated[
        float | None, typer.Option(help="The largest drop in accuracy from the baseline that passes: 0.01.")
    ] = None,
    keep_fixed: Annotated[
        bool, typer.Option("--keep-fixed", help="Fail if a fault that an earlier model fixed is back.")
    ] = False,
    allow_collapse: Annotated[
        bool,
        typer.Option("--allow-collapse", help="Let --drop pass a class that lost a third of its recall."),
    ] = False,
    allow_missing: Annotated[
        bool, typer.Option("--allow-missing", help="Inputs that only one model has were left out on purpose.")
    ] = False,
    allow_perfect: Annotated[
        bool,
        typer.Option(
            "--allow-perfect", help="Believe labels that seem to copy the outputs, or not to fit them."
        ),
    ] = False,
    confidence: Confidence = 0.95,
    file: File = None,
    labels: Labels = None,
    junit: Annotated[Path | None, typer.Option(help="Write the checks as JUnit XML.")] = None,
    markdown: Annotated[Path | None, typer.Option(help="Write the checks as Markdown.")] = None,
    plugins: Plugins = None,
    json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Decide whether a model is good enough. The exit status is 0 for pass, 3 for fail and 4 for undecided.

    It reads the pool's campaign. Without one, or with --labels, it counts the labels and estimates nothing.

    Example: faultsift gate pool.parquet --accuracy 0.9 --require 'recall:hate >= 0.8'
    """
    from faultsift.core.errors import FaultsiftError
    from faultsift.core.files import write_text
    from faultsift.core.plugins import load_plugins
    from faultsift.labelling.gate.decision import EXIT_CODES, Goal
    from faultsift.labelling.gate.memory import ask
    from faultsift.labelling.remembered import assess_labels, changing, find_campaign, kept_options
    from faultsift.labelling.storage.database import Database

    check_baseline(pool, baseline)
    campaign = find_campaign(pool, file, labels)
    texts = require or (kept_options(campaign).get("require", []) if campaign else [])
    if baseline and drop is None and not any(text.lstrip().startswith("drop") for text in texts):
        raise FaultsiftError("--baseline needs --drop, which says how far below it passes. Give --drop 0.01.")
    load_plugins(plugins)
    goal = Goal((), keep_fixed, allow_collapse, allow_missing, allow_perfect, confidence)
    with changing(pool, campaign) if campaign else nullcontext(), Database(campaign) as database:
        if campaign:
            from faultsift.labelling.from_files import open_campaign  # which imports all that labels

            with open_campaign(
                pool, campaign, baseline=baseline, ranking=False, remember=False, **reading
            ) as opened:
                now = opened.assess()
        else:
            now = assess_labels(pool, labels, baseline, reading)
        decision = ask(now, database, goal, texts, accuracy, drop)
        if junit:
            write_text(junit, decision.to_junit())
        if markdown:
            write_text(markdown, decision.to_markdown())
    if json:
        print_json(decision.to_json())
    else:
        print(f"{decision.headline()}.")
        for check in decision.checks:
            print(printable(f"  {check.verdict:<10} {check.name}: {check.summary}"))
    if decision.verdict == "undecided":
        if not campaign:  # nothing remembers what was asked
            texts += [f"accuracy >= {accuracy}"] * (accuracy is not None)
            texts += [f"drop(accuracy) <= {drop}"] * (drop is not None)
        flags: list[tuple[str, object]] = [("campaign", file), ("baseline", baseline)]
        flags += [("plugin", path) for path in plugins or ()]
        flags += [("require", text) for text in ([] if campaign else texts)]
        fewest, most = decision.labels_range
        count = min(max(fewest, _BATCHES[0]), _BATCHES[1], most)
        advise_audit(pool, flags, reading, count, "without --labels" if labels else "again")
    raise typer.Exit(EXIT_CODES[decision.verdict])
