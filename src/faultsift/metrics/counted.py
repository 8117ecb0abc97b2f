"""Ratios of hits, misses and extras where a picture holds any number of objects."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from faultsift.core.arrays import Array, Floats
from faultsift.metrics.base import Case, ClassMetric, Metric, tempered
from faultsift.outputs.boxes import flat
from faultsift.outputs.table import Outputs
from faultsift.outputs.tasks.detection import boxes_of

_UNSEEN = 2
"""Misses have no limit. The bounds allow for this many times the most in a labelled picture."""
_MISSED = 0.05
"""The misses that are expected of each box, beyond what the scores tell."""


@dataclass(frozen=True)
class CountMetric(ClassMetric):
    """One that also suits a detector. It then counts boxes, and without a class those of all classes."""

    @classmethod
    def suits(cls, pool: Outputs) -> bool:
        return super().suits(pool) or ("boxes" in pool.task.holds and bool(cls.takes) > cls.needs_all_labels)

    def resolve(self, pool: Outputs) -> Metric:
        if "boxes" not in pool.task.holds:
            return super().resolve(pool)
        return OfBoxes(self.subject, formula=super().resolve(pool) if self.subject else self)


@dataclass(frozen=True)
class OfBoxes(Metric):
    """The ratio of a class metric, its `formula`, over the boxes of all pictures."""

    takes = "CLASS"

    formula: Any = field(kw_only=True)

    @property
    def name(self) -> str:  # type: ignore[override]
        return str(self.formula.name)

    @property
    def is_bounded(self) -> bool:  # type: ignore[override]
        """Whether misses do not count."""
        return bool(self.formula.ratio(1, 1, 1) == self.formula.ratio(1, 0, 1))

    def assumption(self, pool: Outputs, labels: Array) -> str:
        return f"no unlabelled picture has over {self._room(pool, labels):g} more objects than boxes"

    def terms(self, pool: Outputs, labels: Array) -> tuple[Any, Any]:
        return self.formula.ratio(*pool.task.counts(pool.predicted, labels, self._number(pool))[:3])

    def usual(self, pool: Outputs) -> tuple[Any, Any]:
        said = self._expected(pool)[0]
        return self.formula.ratio(said, 0 * said, 0 * said)

    def in_runs(self, pool: Outputs) -> bool:
        """In a video, an object that is missed stays missed for many frames, and no score shows it."""
        counts = np.fromiter(map(len, boxes_of(pool)), np.float64)
        return bool(len(pool) > 1 and np.mean(np.diff(counts) ** 2) < counts.var())

    def cases(self, pool: Outputs, labels: Array) -> Sequence[Case]:
        """The extremes, and four milder cases that have the mean and variance of the expected errors."""
        (said, misses, extras), room = self._expected(pool), self._room(pool, labels)
        trues = (0 * said, said, said + room)
        cases = [self._case(said, true, is_best) for true, is_best in product(trues, (True, False))]
        missed, added = np.minimum(1 + misses, room), np.minimum(1 + extras, said)
        by_miss, by_extra = (misses / missed).clip(max=0.9), extras / added.clip(min=1)
        for (lost, one), (false, other) in product(
            [(0, 1 - by_miss), (missed, by_miss)], [(0, 1 - by_extra), (added, by_extra)]
        ):
            above, below = self.formula.ratio(said - false, lost, false)
            cases.append(Case(above, below, one * other))
        return cases

    def pairs(self, new: Outputs, old: Outputs, labels: Array) -> Sequence[tuple[Case, Case]]:
        """Both face the same objects, and each finds all that it can or none."""
        ours, theirs, differ = self._expected(new)[0], self._expected(old)[0], new.task.differ(old, new)
        trues = (0 * ours, ours, theirs, np.maximum(ours, theirs) + self._room(new, labels))
        pairs = []
        for (at, true), one, other in product(enumerate(trues), (True, False), (True, False)):
            chance = (1 if one and other else _MISSED) * (1 if at in (1, 2) else _MISSED)
            other_case = self._case(theirs, true, np.where(differ, other, one), chance)
            pairs.append((self._case(ours, true, one, chance), other_case))
        return pairs

    def _case(self, said: Floats, true: Floats, is_best: Any, chance: float = 0) -> Case:
        """At best, the boxes that are left over lie on a crowd."""
        hits = np.where(is_best, np.minimum(said, true), 0)
        above, below = self.formula.ratio(hits, true - hits, np.where(is_best, 0, said))
        return Case(above, below, chance)

    def _number(self, pool: Outputs) -> int | None:
        return pool.classes.index(self.subject) if self.subject else None

    def _room(self, pool: Outputs, labels: Array) -> float:
        return _UNSEEN * max(1, pool.task.counts(pool.predicted, labels, self._number(pool)).misses.max())

    def _expected(self, pool: Outputs) -> tuple[Array, Array, Array]:
        """Each picture's number of boxes that count, and a guess at its misses and its extras."""
        boxes, rows = flat(boxes_of(pool))
        own = boxes["class"] == self._number(pool) if self.subject else np.ones(len(rows), bool)
        kept, chances = boxes["score"] >= pool.task.settings()["threshold"], tempered(boxes["score"])
        said, faint, extras = (
            np.bincount(rows, own * each, len(pool)) for each in (kept, ~kept * chances, kept * (1 - chances))
        )
        return said, faint + _MISSED * (1 + said), extras
