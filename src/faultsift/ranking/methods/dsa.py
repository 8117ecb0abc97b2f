"""Distance-based surprise adequacy."""

from dataclasses import dataclass

from faultsift.core.arrays import Floats
from faultsift.ranking.base import RANKERS, Evidence, ScoreRanker
from faultsift.ranking.scoring.surprise import CITATION, distance_surprise


@RANKERS.register("dsa")
@dataclass(frozen=True, kw_only=True)
class Dsa(ScoreRanker):
    """Distance to the nearest training trace of the predicted class, relative to the class boundary.

    The search is exact. With class A at 0 and 1 and class B at 5, an A at 3 scores (3 − 1)/(5 − 1).
    """

    citation = CITATION
    needs = ("trace", "reference")

    def score(self, evidence: Evidence) -> Floats:
        return distance_surprise(evidence.pool, evidence.clean_reference())
