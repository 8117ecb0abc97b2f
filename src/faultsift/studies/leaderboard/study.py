"""The ``leaderboard`` block of ``params.yaml``."""

from pydantic import Field

from faultsift.core.jobs import Job
from faultsift.ranking.evaluation.evaluate import ALL
from faultsift.studies.leaderboard.jobs import RankingStudy
from faultsift.studies.subjects.plan import Subjects


class Leaderboard(RankingStudy):
    position = 0

    subjects: list[str] | None = None
    """Null for every subject with a ranked pool."""
    methods: list[str] = Field(default=[ALL], min_length=1)

    def plan(self, subjects: Subjects) -> Job:
        names = [*subjects.own, *subjects.trained] if self.subjects is None else self.subjects
        return self.compare(subjects, names, self.methods)


STUDY = Leaderboard
