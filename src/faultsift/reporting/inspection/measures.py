"""A report's requirements, and the figures of the class that matters most."""

from collections.abc import Sequence

import numpy as np

from faultsift.core.errors import FaultsiftError
from faultsift.core.wording import counted
from faultsift.labelling.audit.accuracy import Audited, Interval
from faultsift.labelling.estimates.agreement import Agreement, agreements
from faultsift.labelling.estimates.assessment import Assessment
from faultsift.labelling.estimates.measure import Estimate
from faultsift.labelling.gate.decision import Check, Decision, Goal, decide
from faultsift.labelling.gate.distrust import check_trust
from faultsift.labelling.gate.requirements import Requirement
from faultsift.labelling.gate.thresholds import Curves
from faultsift.metrics.base import metric_for
from faultsift.reporting.section import Block, Cell, Chart, Row, Table, chart, series, table

_UNBALANCED = 3
"""A pool is unbalanced if its commonest class is this many times as large as its rarest."""
_FEWEST = 10
"""A smaller class is too small to lead a report."""
_POINTS = 30


class Measures:
    """The sentences that open a report, and the blocks behind them."""

    def __init__(self, now: Assessment, requirements: Sequence[Requirement]) -> None:
        self.sentences: list[str] = []
        self.blocks: list[Block] = []
        task = now.pool.task
        if requirements:
            self._add_decision(_decision(now, Goal(requirements)))
        if not now.audit.known.any():
            return
        if "boxes" in task.holds:
            self._add_boxes(now)
        elif "edits" in task.gives:
            self._add_error_rates(now)
        if graders := agreements(now, 0.95):
            self.blocks.append(_graders_table(graders))
        if task.one_class or task.many_classes:
            self._add_class(now, leading_class(now, requirements))

    def _add_decision(self, decision: Decision) -> None:
        state = {"pass": "met", "fail": "not met", "undecided": "still open"}[decision.verdict]
        names = (one.name for one in decision.checks if one.verdict == decision.verdict)
        self.sentences.append(f"Requirements {state}: {'; '.join(names)}.")
        caption = "As faultsift gate decides them."
        self.blocks.append(table("requirements", "Requirements", check_rows(decision), caption))

    def _add_boxes(self, now: Assessment) -> None:
        names = ["recall", "precision", "f1", *(["map"] if now.audit.known.all() else [])]
        figures = [_estimate(now, name) for name in names]
        recall, precision = map(_share, figures[:2])
        self.sentences.append(
            f"The detector finds {recall} of the objects, and {precision} of its boxes are right."
        )
        rows = ({"Metric": one.metric, "Value": one.text()} for one in figures)
        self.blocks.append(table("boxes", "The boxes", rows, "A picture is a fault if any of its boxes is."))

    def _add_error_rates(self, now: Assessment) -> None:
        for unit, name in (("word", "wer"), ("character", "cer")):
            if (rate := _estimate(now, name)).defined and rate.high < np.inf:
                self.sentences.append(f"The {unit} error rate is {rate.text()}.")

    def _add_class(self, now: Assessment, name: str | None) -> None:
        """A leading class matters more than the accuracy. Without one, the second of two has its curves."""
        if name is not None:
            recall, precision = (_share(_estimate(now, f"{kind}:{name}")) for kind in ("recall", "precision"))
            self.sentences.append(
                f"The model finds {recall} of the inputs of the class {name} (recall), "
                f"and is right on {precision} of those that it calls so (precision)."
            )
        elif len(now.pool.classes) == 2:
            name = now.pool.classes[1]
        if name is not None and (curves := threshold_chart(now, name)):
            self.blocks.append(curves)


def check_rows(decision: Decision) -> list[Row]:
    return [{"Check": one.name, "Verdict": one.verdict, "Evidence": one.summary} for one in decision.checks]


def cell_of(found: Audited | Interval | None) -> Cell:
    return Cell(value=found.value, low=found.low, high=found.high) if found else Cell()


def leading_class(now: Assessment, requirements: Sequence[Requirement]) -> str | None:
    """The first that a requirement names, or else the rare one."""
    named = [one.metric.subject for one in requirements if one.metric.takes == "CLASS"]
    return named[0] if named else _rare_class(now)


def threshold_chart(now: Assessment, name: str) -> Chart | None:
    """The precision and recall of a class, once there is an audit."""
    recall = _estimate(now, f"recall:{name}")
    points = Curves(now, name).points(_POINTS, 0.95) if recall.audited or now.audit.known.all() else []
    if len(points) < 2:
        return None
    lines = (
        series(kind.title(), {one.value: cell_of(getattr(one, kind)) for one in reversed(points)})
        for kind in ("precision", "recall")
    )
    caption = f"An input is flagged if its probability of {name} reaches the threshold."
    if recall.low < recall.high:
        caption += (
            f" The bands are 95 % intervals, from {counted(recall.audited, 'audit label')}, "
            "and hold for one threshold at a time."
        )
    return chart("thresholds", f"Precision and recall of {name}", "Threshold", "Share", lines, caption)


def _estimate(now: Assessment, metric: str) -> Estimate:
    everything = np.ones(len(now.pool), dtype=bool)
    return now.measure(metric_for(metric, now.pool)).estimate(everything, 0.95, anytime=False)


def _graders_table(graders: Sequence[Agreement]) -> Table:
    rows = (
        {"Grader": one.grader, "Mistake": name, "How many": found.text(), "Among": found.among}
        | {"For example": ", ".join(found.examples)}
        for one in graders
        for name, found in (("Faults passed", one.missed), ("Good outputs failed", one.false_alarms))
    )
    bars = (f" {one.grader} passes from {one.passing:g}." for one in graders if one.passing is not None)
    caption = "On the whole pool, by people's answers, with 95 % intervals." + "".join(bars)
    return table("graders", "The graders' mistakes", rows, caption, format=",d")


def _decision(now: Assessment, goal: Goal) -> Decision:
    decision = decide(now, goal)
    try:
        check_trust(now, goal, decision)
    except FaultsiftError as error:
        return Decision("undecided", 0, [*decision.checks, Check("The evidence", "undecided", str(error), 0)])
    return decision


def _rare_class(now: Assessment) -> str | None:
    """By the labels, and by the model's probabilities where there are none."""
    pool, known = now.pool, now.audit.known
    sizes = pool.probs.sum(axis=0, dtype=np.float64, where=~known[:, None])
    if pool.task.one_class:
        sizes += np.bincount(now.labels[now.labels >= 0], minlength=len(sizes))
    else:
        sizes += now.labels.sum(axis=0, where=known[:, None])
    rarest = np.where(sizes >= _FEWEST, sizes, np.inf).argmin()
    return pool.classes[rarest] if _FEWEST <= sizes[rarest] <= sizes.max() / _UNBALANCED else None


def _share(found: Audited) -> str:
    if found.low == found.high:
        return f"{found.value:.1%}"
    return f"{found.value:.1%} ({found.bounds_text()})" if found.supported else found.bounds_text()
