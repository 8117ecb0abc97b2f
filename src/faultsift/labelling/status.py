"""Where a campaign stands, as plain values that `dataclasses.asdict` turns into JSON."""

import html
import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from faultsift.core.errors import listing
from faultsift.core.wording import counted, written
from faultsift.labelling.audit.accuracy import Accuracy, Audited, Change
from faultsift.labelling.estimates.agreement import Agreement, agreements
from faultsift.labelling.estimates.assessment import Assessment
from faultsift.labelling.storage.state import State

_CURVE_POINTS = 200


@dataclass(frozen=True)
class DataBatch:
    """The inputs that came with one carry, or those with which the campaign began."""

    number: int
    added: str | None
    """The day of the carry."""
    inputs: int
    accuracy: Accuracy
    drift: list[str]
    """In what they differed from the earlier inputs."""


@dataclass(frozen=True)
class Status:
    """`inputs`, `labelled` and `faults` count every copy of an input; the other counts take copies as one."""

    inputs: int
    labelled: int
    faults: int
    spent: int
    """Answers that hold, "unsure" included."""
    unsure: int
    outstanding: int
    """Handed out, and not yet answered."""
    left: int
    """Still to be handed out."""
    labellers: dict[str, int]
    curve: list[tuple[int, int]]
    """Points of (answers spent, faults found), from (0, 0) to the present."""
    accuracy: Accuracy
    change: Change | None
    """From the baseline, if there is one."""
    graders: list[Agreement]
    given: int
    """Inputs with no answer but a label of the pool's own. They count, though not as `labelled`."""
    batches: list[DataBatch]
    """Empty until a carry adds inputs."""

    def lines(self) -> dict[str, str]:
        """In words, by heading. Bounds are rounded outwards."""
        accuracy, left, error = self.accuracy, self.accuracy.faults_left, self.accuracy.error
        lines = {
            "Labelled": f"{self.labelled:,} of {counted(self.inputs, 'input')}"
            + (f", and {self.given:,} more by the pool's own labels" if self.given else ""),
            "Answers": f"{self.spent:,}, of which {self.unsure:,} unsure; {self.outstanding:,} outstanding",
            "Labellers": listing(f"{name} ({count:,})" for name, count in self.labellers.items())
            or "none yet",
            "Faults found": f"{self.faults:,}",
            "Accuracy": accuracy.text(),
        }
        if accuracy.audited and self.labelled + self.given < self.inputs:
            bounds = f"{math.floor(left.low):,} to {math.ceil(left.high):,}"
            lines["Faults left"] = f"about {left.value:,.0f} ({bounds})" if accuracy.supported else bounds
        if error and accuracy.supported:
            value, low, high = (written(one, ".3g") for one in (error.value, error.low, error.high))
            lines["Mean error"] = f"{value} ({low} to {high})"
        if self.change:
            lines["Change"] = self.change.text()
            lines["Disputed"] = f"{self.change.disputed:,} of {counted(self.change.inputs, 'shared input')}"
        if (audit := self.change or accuracy).audited or audit.unanswered:
            lines["Audit"] = "Of disputes, " * bool(self.change) + _audit_text(audit)
        for number, grader in enumerate(self.graders, 1):
            lines[f"Grader {number}" if self.graders[1:] else "Grader"] = " ".join(grader.sentences())
        for batch in self.batches:
            when = f", added {batch.added}" if batch.added else ""
            lines[f"Batch {batch.number}"] = (
                f"{counted(batch.inputs, 'input')}{when}: {batch.accuracy.text()}"
            )
            if batch.drift:
                lines[f"Drift in {batch.number}"] = f"Differs from earlier inputs in {', '.join(batch.drift)}"
        return lines

    def _repr_html_(self) -> str:
        cell = '<{0} style="text-align: left">{1}</{0}>'.format
        rows = (
            f"<tr>{cell('th', name)}{cell('td', html.escape(text))}</tr>"
            for name, text in self.lines().items()
        )
        return f"<table>{''.join(rows)}</table>"


def summarise(state: State, assessment: Assessment, confidence: float, *, anytime: bool) -> Status:
    known, size = state.labelled(), len(state.first)
    answered = np.fromiter(state.answers, dtype=np.int64)
    found = np.append(
        0, np.bincount(state.first[assessment.faults & known], minlength=size)[answered].cumsum()
    )
    points = np.unique(np.linspace(0, len(answered), _CURVE_POINTS + 1).round().astype(np.int64))
    out = [row for row, lease in state.leases.items() if not lease.is_over()]
    kept, batches = state.carried.get("batches", ()), []
    for number, batch in enumerate(kept, 1):
        if len(kept) > 1 and (rows := state.mask(batch["rows"])).any():
            accuracy = assessment.accuracy(confidence, anytime=anytime, scope=rows)
            batches.append(DataBatch(number, batch["added"], int(rows.sum()), accuracy, batch["drift"]))
    return Status(
        inputs=size,
        labelled=int(np.count_nonzero(known)),
        faults=int(found[-1]),
        spent=len(answered),
        unsure=int(np.count_nonzero(~known[answered])),
        outstanding=len(out),
        left=len(set(state.first[state.wanted].tolist()) - state.answers.keys() - set(out)),
        labellers=dict(Counter(replies[-1].by for replies in state.answers.values()).most_common()),
        curve=list(zip(points.tolist(), found[points].tolist(), strict=True)),
        accuracy=assessment.accuracy(confidence, anytime=anytime),
        change=assessment.change(confidence, anytime=anytime) if assessment.baseline else None,
        graders=agreements(assessment, confidence),
        given=int(np.count_nonzero(assessment.audit.known & ~known)),
        batches=batches,
    )


def _audit_text(audit: Audited) -> str:
    if not audit.unanswered:
        return f"{audit.audited:,} labelled"
    skipped = f" ({audit.skipped:,} skipped)" * bool(audit.skipped)
    points = float(f"{audit.unanswered_cost * 100:.2g}")
    cost = f", which widen the interval by {points:g} point{'s' * (points != 1)}" * bool(points)
    return f"{audit.audited:,} labelled; {audit.unanswered:,} unanswered{skipped}{cost}"
