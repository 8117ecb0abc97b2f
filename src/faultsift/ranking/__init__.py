"""Which inputs to label first. The names here are what a new ranker is written against."""

from typing import TYPE_CHECKING

from faultsift.core.lazy import lazy_exports

if TYPE_CHECKING:
    from faultsift.ranking.base import ANY_TASK as ANY_TASK
    from faultsift.ranking.base import RANKERS as RANKERS
    from faultsift.ranking.base import Evidence as Evidence
    from faultsift.ranking.base import OrderRanker as OrderRanker
    from faultsift.ranking.base import Probe as Probe
    from faultsift.ranking.base import Ranker as Ranker
    from faultsift.ranking.base import ScoreRanker as ScoreRanker
    from faultsift.ranking.base import Session as Session
    from faultsift.ranking.base import Step as Step
    from faultsift.ranking.base import TasksWith as TasksWith

__all__, __getattr__, __dir__ = lazy_exports(
    __name__,
    dict.fromkeys(
        [
            "ANY_TASK",
            "RANKERS",
            "Evidence",
            "OrderRanker",
            "Probe",
            "Ranker",
            "ScoreRanker",
            "Session",
            "Step",
            "TasksWith",
        ],
        "base",
    ),
)
