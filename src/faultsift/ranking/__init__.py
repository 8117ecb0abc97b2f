"""Which inputs to label first. The names here are what a new ranker is written against."""

from faultsift.ranking.base import (
    ANY_TASK,
    RANKERS,
    Evidence,
    OrderRanker,
    Probe,
    Ranker,
    ScoreRanker,
    Session,
    Step,
    TasksWith,
)

__all__ = [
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
]
