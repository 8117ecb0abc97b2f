"""A regression's mean absolute error."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Array, Floats
from faultsift.metrics.base import METRICS, Case, Metric
from faultsift.outputs.table import Outputs

_UNSEEN = 2.0
"""Errors have no limit. The bounds allow for this many times the largest seen."""


@METRICS.register("mae")
@dataclass(frozen=True)
class Mae(Metric):
    """The mean distance of the model's value from the true one."""

    higher_is_better = is_share = is_bounded = False

    @classmethod
    def suits(cls, pool: Outputs) -> bool:
        return pool.value is not None

    def terms(self, pool: Outputs, labels: Array) -> tuple[Floats, int]:
        return np.abs(pool.predicted - labels), 1

    def assumption(self, pool: Outputs, labels: Array) -> str:
        return "no unlabelled input is off by over twice the largest error so far"

    def cases(self, pool: Outputs, labels: Array) -> Sequence[Case]:
        return [new for new, _ in self.pairs(pool, pool, labels)[1:3]]

    def pairs(self, new: Outputs, old: Outputs, labels: Array) -> Sequence[tuple[Case, Case]]:
        """The truth is one model's value, or far beyond both."""
        known = new.task.labelled(labels)
        far = _UNSEEN * np.abs(new.predicted - labels)[known].max(initial=0) or 1
        seen, worst = (self.terms(new, truth)[0][known].sum() for truth in (labels, new.predicted + far))
        chance = seen / worst if worst else 0.5
        low, high = np.sort([new.predicted, old.predicted], axis=0).astype(np.float64)
        truths = (low - far, chance), (low, 1 - chance), (high + far, chance), (high, 1 - chance)
        return [(Case(*self.terms(new, at), odds), Case(*self.terms(old, at), odds)) for at, odds in truths]
