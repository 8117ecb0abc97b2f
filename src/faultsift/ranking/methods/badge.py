"""BADGE."""

from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Ints
from faultsift.ranking.base import RANKERS, Evidence, OrderRanker
from faultsift.ranking.scoring.uncertainty import rival_probs


@RANKERS.register("badge")
@dataclass(frozen=True, kw_only=True)
class Badge(OrderRanker):
    """For retraining: k-means++ among the gradients that the predicted classes would give a last layer."""

    citation = (
        "Ash, Zhang, Krishnamurthy, Langford and Agarwal, Deep Batch Active Learning by Diverse, Uncertain "
        "Gradient Lower Bounds"
    )
    seeks_faults = False

    def order(self, evidence: Evidence, rng: np.random.Generator) -> Ints:
        from faultsift.ranking.scoring.points import far_apart, points

        errors = rival_probs(evidence.pool)
        errors[np.arange(len(errors)), evidence.pool.predicted] = -errors.sum(axis=1)
        return far_apart([errors, points(evidence)], rng, draw=True)
