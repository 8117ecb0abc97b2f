"""A report's requirements, and the figures of the class that matters most."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from faultsift.core.errors import FaultsiftError
from faultsift.core.wording import counted
from faultsift.labelling.audit.accuracy import Audited
from faultsift.labelling.estimates.agreement import Agreement, agreements
from faultsift.labelling.estimates.assessment import Assessment
from faultsift.labelling.estimates.measure import Estimate
from faultsift.labelling.gate.decision import Check, Decision, Goal, decide
from faultsift.labelling.gate.distrust import check_not_echoed, check_whole
from faultsift.labelling.gate.requirements import Requirement
from faultsift.labelling.gate.thresholds import Curves
from faultsift.metrics.base import metric_for
from faultsift.reporting.build import chart, series, table
from faultsift.reporting.section import Block, Cell, Chart

_UNBALANCED = 3
"""A pool is unbalanced if its commonest class is this many times as large as its rarest."""
_FEWEST = 10
"""A smaller class is too small to lead a report."""
_POINTS = 30


@dataclass(frozen=True)
class Measures:
    decision: Decision | None
    graders: Sequence[Agreement] = ()
    name: str | None = None
    """The class that a requirement names, or else the rare one, or else the second of two."""
    leads: bool = False
    """Whether it matters more than the accuracy."""
    recall: Audited | None = None
    precision: Audited | None = None
    curves: Chart | None = None
    of_boxes: Sequence[Estimate] = ()
    error_rates: Sequence[Estimate] = ()

    def sentences(self) -> Iterator[str]:
        """What the report opens with."""
        if self.decision:
            verdict, checks = self.decision.verdict, self.decision.checks
            state = {"pass": "met", "fail": "not met", "undecided": "still open"}[verdict]
            yield f"Requirements {state}: {'; '.join(one.name for one in checks if one.verdict == verdict)}."
        if self.of_boxes:
            recall, precision = map(_share, self.of_boxes[:2])
            yield f"The detector finds {recall} of the objects, and {precision} of its boxes are right."
        for unit, rate in zip(("word", "character"), self.error_rates, strict=False):
            yield f"The {unit} error rate is {rate.text()}."
        if self.leads and self.recall and self.precision:
            yield (
                f"The model finds {_share(self.recall)} of the inputs of the class {self.name} (recall), "
                f"and is right on {_share(self.precision)} of those that it calls so (precision)."
            )

    def blocks(self) -> Iterator[Block]:
        if self.decision:
            rows = (
                {"Check": one.name, "Verdict": one.verdict, "Evidence": one.summary}
                for one in self.decision.checks
            )
            yield table("requirements", "Requirements", rows, "As faultsift gate decides them.")
        if self.of_boxes:
            figures = ({"Metric": one.metric, "Value": one.text()} for one in self.of_boxes)
            yield table("boxes", "The boxes", figures, "A picture is a fault if any of its boxes is.")
        if self.graders:
            mistakes = (
                {"Grader": one.grader, "Mistake": name, "How many": found.text(), "Among": found.among}
                | {"For example": ", ".join(found.examples)}
                for one in self.graders
                for name, found in (("Faults passed", one.missed), ("Good outputs failed", one.false_alarms))
            )
            bars = (
                f" {one.grader} passes from {one.passing:g}."
                for one in self.graders
                if one.passing is not None
            )
            caption = "On the whole pool, by people's answers, with 95 % intervals." + "".join(bars)
            yield table("graders", "The graders' mistakes", mistakes, caption, format=",d")
        if self.curves:
            yield self.curves


def measure(now: Assessment, requirements: Sequence[Requirement]) -> Measures:
    decision = _decision(now, Goal(requirements)) if requirements else None
    graders = agreements(now, 0.95) if now.audit.known.any() else []
    pool, everything = now.pool, np.ones(len(now.pool), dtype=bool)
    if "boxes" in pool.task.holds and now.audit.known.any():
        names = ["recall", "precision", "f1", *(["map"] if now.audit.known.all() else [])]
        figures = [now.estimate(metric_for(name, pool), everything, 0.95, anytime=False) for name in names]
        return Measures(decision, graders, of_boxes=[one for one in figures if isinstance(one, Estimate)])
    if "edits" in pool.task.gives and now.audit.known.any():
        rates = [
            now.estimate(metric_for(name, pool), everything, 0.95, anytime=False) for name in ("wer", "cer")
        ]
        shown = [one for one in rates if isinstance(one, Estimate) and one.defined and one.high < np.inf]
        return Measures(decision, graders, error_rates=shown)
    if not (pool.task.one_class or pool.task.many_classes) or not now.audit.known.any():
        return Measures(decision, graders)
    name = leading_class(now, requirements)
    if name is None and len(pool.classes) != 2:
        return Measures(decision, graders)
    leads, name = name is not None, pool.classes[1] if name is None else name
    recall, precision = (
        now.estimate(metric_for(f"{kind}:{name}", pool), everything, 0.95, anytime=False)
        for kind in ("recall", "precision")
    )
    return Measures(decision, graders, name, leads, recall, precision, threshold_chart(now, name))


def leading_class(now: Assessment, requirements: Sequence[Requirement]) -> str | None:
    """The first that a requirement names, or else the rare one."""
    named = [one.metric.subject for one in requirements if one.metric.takes == "CLASS"]
    return named[0] if named else _rare_class(now)


def threshold_chart(now: Assessment, name: str) -> Chart | None:
    """The precision and recall of a class, once there is an audit."""
    everything = np.ones(len(now.pool), dtype=bool)
    recall = now.estimate(metric_for(f"recall:{name}", now.pool), everything, 0.95, anytime=False)
    points = Curves(now, name).points(_POINTS, 0.95) if recall.audited or now.audit.known.all() else []
    if len(points) < 2:
        return None
    lines = (
        series(kind.title(), {one.value: _cell(getattr(one, kind)) for one in reversed(points)})
        for kind in ("precision", "recall")
    )
    caption = f"An input is flagged if its probability of {name} reaches the threshold."
    if recall.low < recall.high:
        caption += (
            f" The bands are 95 % intervals, from {counted(recall.audited, 'audit label')}, "
            "and hold for one threshold at a time."
        )
    return chart("thresholds", f"Precision and recall of {name}", "Threshold", "Share", lines, caption)


def _decision(now: Assessment, goal: Goal) -> Decision:
    decision = decide(now, goal)
    try:
        check_not_echoed(now)
        check_whole(now, goal, decision)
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


def _cell(found: Audited | None) -> Cell:
    return Cell(value=found.value, low=found.low, high=found.high) if found else Cell()
