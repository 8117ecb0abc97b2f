"""The simple rule for multi-label models."""

from dataclasses import dataclass

from faultsift.core.arrays import Floats
from faultsift.ranking.base import RANKERS, Evidence, ScoreRanker, TasksWith


@RANKERS.register("product")
@dataclass(frozen=True, kw_only=True)
class Product(ScoreRanker):
    """1 − the product, over the classes, of the probability that each is rightly given or left out.

    With a threshold of 0.5, (0.9, 0.2) scores 1 − 0.9 × 0.8 = 0.28.
    """

    tasks = TasksWith("chances")

    def score(self, evidence: Evidence) -> Floats:
        return evidence.pool.task.uncertainty(evidence.pool)
