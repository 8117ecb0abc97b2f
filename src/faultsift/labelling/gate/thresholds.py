"""One class's precision and recall at any threshold on its probability, and the best that keeps a promise."""

from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Floats, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.labelling.audit.accuracy import Audited, tail_of
from faultsift.labelling.audit.ratios import Ratio
from faultsift.labelling.audit.terms import Cells, Terms
from faultsift.labelling.estimates.assessment import Assessment
from faultsift.labelling.gate.requirements import Requirement, read_requirements
from faultsift.metrics.base import ClassMetric
from faultsift.metrics.precision import Precision
from faultsift.metrics.recall import Recall

_GROWTH = 1.05
"""Each threshold that is tested flags this many times the inputs of the one before."""
_STARTS = np.array([1 / 8, 1 / 3, 2 / 3])
"""Tests of precision begin anew where these shares of the class's expected size are flagged."""


@dataclass(frozen=True)
class Threshold:
    """An input is flagged if its probability of the class is at least `value`."""

    value: float | None
    """None while the labels prove the promise of no threshold."""
    precision: Audited | None = None
    recall: Audited | None = None


class Curves:
    """The inputs in falling order of one class's probability. A threshold flags the first so many."""

    def __init__(self, now: Assessment, name: str) -> None:
        self._now, self._precision, self._recall = now, Precision(name), Recall(name)
        self._scores = now.pool.probs[:, now.pool.classes.index(name)].astype(np.float64)
        self._order = np.argsort(-self._scores, kind="stable")
        self._actual = self._recall.terms(now.pool, now.labels)[1][:, 0]
        self._usual = self._recall.usual(now.pool)[1][:, 0]
        self._chances = self._recall.cases(now.pool, now.labels)[1].chance[:, 0]
        self._counts = np.flatnonzero(np.diff(self._scores[self._order], append=-1)) + 1
        """How many inputs a threshold can flag, since it cannot part equal scores."""

    def points(self, count: int, confidence: float) -> list[Threshold]:
        """At most `count` thresholds, falling. Each one's intervals hold by themselves."""
        first = max(self._chances.sum() / 20, 1)
        return [
            self._at(each, confidence, anytime=False)
            for each in self._near(np.geomspace(first, len(self._order), count))
        ]

    def best(self, promised: ClassMetric, bar: float, confidence: float, *, anytime: bool) -> Threshold:
        """Of the thresholds at which `promised` provably reaches the `bar`, the best in the other metric."""
        other = self._recall if promised == self._precision else self._precision
        known = self._now.audit.known
        proven = self._ratios(promised, self._actual, self._actual + ~known) >= bar - 1e-12
        if not known.all():
            proven |= np.isin(self._counts, self._tested(promised, bar, tail_of(confidence), anytime=anytime))
        if not proven.any():
            return Threshold(None)
        guess = np.where(known, self._actual, self._chances)
        best = np.where(proven, self._ratios(other, guess, guess), -1).argmax()
        return self._at(self._counts[best], confidence, anytime=anytime)

    def _tested(self, promised: ClassMetric, bar: float, tail: float, *, anytime: bool) -> list[int]:
        """The counts that the audit proves, all of them rightly but for a chance of `tail`.

        This is Wiens's fallback procedure. Tests go from the safest threshold on. One that passes hands its
        share of `tail` to the next, and one that does not forfeits it.
        """
        counts = self._near(_GROWTH ** np.arange(np.log(len(self._order)) / np.log(_GROWTH) + 1))
        if promised == self._recall:
            counts, starts = counts[::-1], np.zeros(1, np.int64)
        else:
            starts = counts.searchsorted(_STARTS * self._chances.sum()).clip(max=len(counts) - 1)
        passed, allowed = [], 0.0
        for count, share in zip(
            counts, np.bincount(starts, minlength=len(counts)) / len(starts), strict=True
        ):
            allowed += share * tail
            if allowed and self._ratio(promised, count).proves(-1, bar, allowed, anytime=anytime):
                passed.append(count)
            else:
                allowed = 0
        return passed

    def _ratios(self, metric: ClassMetric, above: Floats, below: Floats) -> Floats:
        """At each count, if the inputs are of the class as these say, `above` the threshold and `below`."""
        hits, passed = (each[self._order].cumsum()[self._counts - 1] for each in (above, below))
        numerator, denominator = metric.ratio(hits, passed[-1] - passed, self._counts - hits)
        return numerator / denominator.clip(min=1e-9)

    def _ratio(self, metric: ClassMetric, count: int) -> Ratio:
        said = (self._scores >= self._scores[self._order[count - 1]]) * 1.0
        actual, usual, *cases = (
            np.array(metric.ratio(said * truth, (1 - said) * truth, said * (1 - truth)))[:, None]
            for truth in (self._actual, said * self._usual, 0, 1)
        )
        chances, audit = np.array([1 - self._chances, self._chances]), self._now.audit
        return Ratio(
            Terms(Cells.of_rows(len(said)), audit.known, actual, usual, np.array(cases), chances), audit
        )

    def _at(self, count: int, confidence: float, *, anytime: bool) -> Threshold:
        """Its value is a short number between the scores on either side."""
        last, following = np.append(self._scores[self._order], 0)[count - 1 : count + 1]
        shortest = (round((last + following) / 2, digits) for digits in range(1, 50))
        value = next((one for one in shortest if following < np.float32(one) < last), last)
        ratios = (self._ratio(metric, count) for metric in (self._precision, self._recall))
        found = (None if np.isnan(one.value) else one.interval(confidence, anytime=anytime) for one in ratios)
        return Threshold(float(value), *found)

    def _near(self, counts: Floats) -> Ints:
        return np.unique(self._counts[self._counts.searchsorted(counts).clip(max=len(self._counts) - 1)])


def can_promise(wanted: Requirement) -> bool:
    """Whether a threshold can be chosen for it."""
    is_whole = wanted.at_least and not (wanted.by or wanted.where or wanted.drop)
    return is_whole and wanted.metric.name in ("precision", "recall")


def find_threshold(now: Assessment, promise: str, confidence: float, *, anytime: bool) -> Threshold:
    """See `Campaign.threshold`."""
    tail_of(confidence)
    for one in read_requirements(str(promise), now.pool):
        if can_promise(one) and isinstance(one.metric, ClassMetric):
            return Curves(now, one.metric.subject).best(one.metric, one.bar, confidence, anytime=anytime)
    raise FaultsiftError(
        f"A threshold cannot promise {promise!r}. Ask for 'precision:CLASS >= 0.9' or 'recall:CLASS >= 0.9'."
    )
