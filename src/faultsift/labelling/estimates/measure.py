"""One metric on one pool, or its change from a baseline, within any segment."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.labelling.audit.accuracy import Audit, Audited, tail_of
from faultsift.labelling.audit.ratios import Ratio
from faultsift.labelling.audit.sampling import Aim
from faultsift.labelling.audit.terms import Cells, Rest, Terms
from faultsift.metrics.base import Case, Metric, metric_for
from faultsift.metrics.class_means import ClassMean, Listing
from faultsift.outputs.rows import mask_of, taken
from faultsift.outputs.table import Outputs

_ENOUGH_FOR_A_LIMIT = 100
"""Audit labels that show, 19 times in 20, any kind of error that 3 % of the inputs have."""


@dataclass(frozen=True)
class Estimate(Audited):
    """A metric on the pool or a segment, or the new model's less the baseline's."""

    metric: str
    form: str
    """The format in which it is shown."""
    defined: bool = True
    """False if it counts no input, as the recall of a class that does not occur. It is then 0."""
    assumes: str = ""
    """What the bounds take for granted, where an input's share in the metric has no limit."""

    def text(self, form: str = "") -> str:
        text = super().text(form or self.form)
        return f"{text}, assuming that {self.assumes}" if self.assumes else text


@dataclass(frozen=True)
class Earlier:
    """A baseline's outputs and labels for some `rows` of the pool."""

    outputs: Outputs
    labels: Array
    rows: Ints
    disputed: Bools


class Measure:
    """Sets a `metric`'s terms out for the audit. With an `old` model, they are those of the change."""

    def __init__(
        self, metric: Metric, pool: Outputs, labels: Array, audit: Audit, old: Earlier | None = None
    ) -> None:
        self._metric, self._pool, self._labels, self._audit, self._old = metric, pool, labels, audit, old
        if old is not None:
            check_change(metric, pool, old.outputs)
        self._sign = 1 if metric.higher_is_better else -1
        self._form = "+" * bool(old) + ((".2%" if old else ".1%") if metric.is_share else ".4g")
        self._terms = None if metric.needs_all_labels else self._all_terms()

    def estimate(self, scope: Bools, confidence: float, *, anytime: bool) -> Estimate:
        tail_of(confidence)
        ratio = None if self._terms is None else self._ratio(scope)
        if ratio is None or math.isnan(ratio.certain[0]):
            certain = None if ratio else self._once_complete(scope)
            value, low, high = certain or (0.0, 0.0, 0.0)
            found = Audited(value, low, high, confidence, anytime, low == high, 0, 0, 0, 0.0)
            return Estimate(**vars(found), metric=str(self._metric), form=self._form, defined=bool(certain))
        found = ratio.interval(confidence, anytime=anytime)
        low, value, high = found.low, found.value, found.high
        enough = found.audited >= (_ENOUGH_FOR_A_LIMIT if anytime else 1)
        assumes = ""
        if not self._metric.is_bounded and ratio.open.any() and (self._metric.is_share or not self._old):
            if enough or self._old:
                assumes = self._metric.assumption(self._pool, self._labels)
            else:
                low = 0 if self._metric.is_share and self._sign > 0 else -math.inf
        if self._old:
            figures = [self._sign * each * self._slope(scope, value) for each in (low, value, high)]
        else:
            figures = [self._metric.finish(self._sign * each) for each in (low, value, high)]
        low, value, high = (each + 0.0 for each in sorted(figures))
        found = replace(found, value=value, low=low, high=high)
        return Estimate(**vars(found), metric=str(self._metric), form=self._form, assumes=assumes)

    def aim(self, scope: Bools, floor: float) -> Aim:
        """Where it is least known. No row's outcome is taken to have a chance below `floor`."""
        if self._terms is None:
            return Aim(np.zeros(len(scope)), scope * 1.0)
        if math.isnan((ratio := self._ratio(scope)).certain[0]):
            return Aim(*np.zeros((2, len(scope))))
        aim = ratio.aim(floor)
        return replace(aim, risks=np.arange(len(scope)) * 1.0) if self._metric.in_runs(self._pool) else aim

    def _ratio(self, scope: Bools) -> Ratio:
        assert self._terms is not None
        return Ratio(self._terms.within(scope), self._audit, change=self._old is not None)

    def _all_terms(self) -> Terms:
        metric, pool, old = self._metric, self._pool, self._old
        rows = np.arange(len(pool)) if old is None else old.rows
        models = [(pool.take(rows), taken(self._labels, rows)), *([(old.outputs, old.labels)] if old else [])]

        def stacked(terms: Sequence[Sequence[Any]]) -> Floats:
            return np.array([[self._sign * one[0] for one in terms], [one[1] for one in terms]], np.float64)

        rest = None
        if isinstance(metric, ClassMean) and metric.is_wide(pool):
            found, miss = metric.listing(models), metric.ratio(np.zeros(1), np.ones(1), np.zeros(1))
            rest = Rest(mask_of(rows, len(pool)), stacked([miss] * len(models)))
        else:
            found = _listing(metric, models)
        cells = Cells(found.ratios, rows[found.rows], (int(found.ratios.max(initial=0)) + 1, len(pool)))
        known = np.ones(len(pool), dtype=bool)
        known[rows] = np.all([model.task.labelled(labels) for model, labels in models], axis=0)
        chances = np.array([sum(one.chance for one in case) for case in found.cases]) + 1e-12
        chances /= chances.sum(axis=0)
        limits, usual = np.array([stacked(case) for case in found.cases]), stacked(found.usual)
        if old is not None:  # where the two differ, both cannot be right
            differ = old.disputed[found.rows]
            usual[..., differ] = np.einsum("otsc,oc->tsc", limits[..., differ], chances[..., differ])
        return Terms(
            cells, known, stacked(found.actual), usual, limits, chances, pool.task.one_class, rest
        ).merged()

    def _slope(self, scope: Bools, change: float) -> float:
        """Turns a change of the ratio into one of the figure, which may be its root."""
        if (finish := self._metric.finish)(4) == 4:
            return 1
        alone = Measure(self._metric, self._pool, self._labels, self._audit)
        new = self._sign * alone._ratio(scope).value
        step = self._sign * change if abs(change) > 1e-9 else 1e-9
        return (finish(new) - finish(new - step)) / step

    def _once_complete(self, scope: Bools) -> tuple[float, float, float] | None:
        """The value and the bounds of a metric that needs every label. None if it counts no input."""
        models = [(self._pool.take(scope), self._labels[scope])]
        if old := self._old:
            models.append((old.outputs.take(scope[old.rows]), old.labels[scope[old.rows]]))
        if not all(model.task.labelled(labels).all() for model, labels in models):
            return (0.0, -1.0, 1.0) if old else (0.5, 0.0, 1.0)
        totals = [[np.sum(each) for each in self._metric.terms(*model)] for model in models]
        if not all(below for _, below in totals):
            return None
        figures = [self._metric.finish(float(above / below)) for above, below in totals]
        value = float(figures[0] - sum(figures[1:]))
        return value, value, value


def _listing(metric: Metric, models: Sequence[tuple[Outputs, Array]]) -> Listing:
    """Every pair of a ratio and a row."""
    (new, labels), *others = models
    cases: Sequence[Sequence[Case]]
    cases = (
        metric.pairs(new, others[0][0], labels) if others else [[one] for one in metric.cases(new, labels)]
    )
    actual, usual = [metric.terms(*each) for each in models], [metric.usual(model) for model, _ in models]
    ratios, rows = np.indices(shape := (np.size(actual[0][0]) // len(new), len(new))).reshape(2, -1)

    def flat(terms: Sequence[Any]) -> Any:
        return [
            np.broadcast_to(np.transpose(each), shape).astype(np.float64, order="C").ravel() for each in terms
        ]

    cases = [[Case(*flat(one)) for one in case] for case in cases]
    return Listing(ratios, rows, cases, list(map(flat, actual)), list(map(flat, usual)))


def check_change(metric: Metric, new: Outputs, old: Outputs) -> None:
    """Refuse a metric that does not mean the same for both models."""
    if metric.name == "accuracy":
        return
    if set(new.classes) != set(old.classes) and metric.takes not in ("CLASS", "ATTRIBUTE"):
        raise FaultsiftError(
            f"The two models' classes differ, so their {metric.name} does. Compare one class."
        )
    try:
        metric_for(metric, old)
    except FaultsiftError as error:
        raise FaultsiftError(f"The baseline has no {metric}. {error}") from None
