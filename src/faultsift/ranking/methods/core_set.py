"""Core-set selection."""

from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Ints
from faultsift.ranking.base import ANY_TASK, RANKERS, Evidence, OrderRanker


@RANKERS.register("core-set")
@dataclass(frozen=True, kw_only=True)
class CoreSet(OrderRanker):
    """For retraining: each input is the furthest from those before it."""

    citation = "Sener and Savarese, Active Learning for Convolutional Neural Networks: A Core-Set Approach"
    tasks = ANY_TASK
    seeks_faults = False

    def order(self, evidence: Evidence, rng: np.random.Generator) -> Ints:
        from faultsift.ranking.scoring.points import far_apart, points

        return far_apart([points(evidence)], rng, draw=False)
