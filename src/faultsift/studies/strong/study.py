"""The ``strong`` block of ``params.yaml``."""

from pydantic import Field

from faultsift.core.jobs import Job
from faultsift.outputs.tasks.base import TASKS
from faultsift.ranking.evaluation.evaluate import ALL
from faultsift.studies.base import check_known
from faultsift.studies.leaderboard.roles import CONTROLS, NO_ANSWERS, NO_ENCODER, NO_OPINIONS, SIFT
from faultsift.studies.leaderboard.study import Budget, Protocol, RankingStudy
from faultsift.studies.subjects.plan import Subjects

CLEAN = "clean"
NEED_REFERENCE = {"datis": "DATIS", "fast": "FAST", "deeprank": "DeepRank", "dsa": "DSA", "prima": "PRIMA"}


class StrongStudy(RankingStudy):
    subjects: list[str] = Field(min_length=1)
    tuned_on: list[str] = []
    """Subjects whose data Sift's design has seen. They are marked."""
    held_out: list[str] = []
    """Subjects whose data sets were kept out of all design and tuning. Their means are shown apart."""
    shifted: list[str] = []
    """Subjects whose pool is from another source than their training data."""
    with_reference: list[str] = []
    """Subjects on whose pool ``clean`` Sift is also shown beside the rivals that need a reference."""
    rivals: list[str] = [ALL]
    protocol: Protocol = Protocol(repeats=1)
    budgets: list[Budget] = Field(default=[100, 0.1], min_length=1)
    """The first is the headline's."""

    def plan(self, subjects: Subjects) -> Job:
        for name in [*self.tuned_on, *self.held_out, *self.shifted]:
            check_known("strong", name, self.subjects, "its subjects")
        for name in self.held_out:
            check_known("strong.held_out", name, {*self.subjects} - {*self.tuned_on}, "those not tuned on")
        rules = dict.fromkeys([*(TASKS.get(name).simple_rule for name in TASKS.names()), "random"])
        for name in self.with_reference:
            check_known(
                "strong.with_reference", CLEAN, subjects.captured(name)[0].ranked_pools, f"{name}'s pools"
            )
        always = [SIFT, NO_ANSWERS, NO_ENCODER, NO_OPINIONS, *rules, *CONTROLS]
        further = [name for name in self.with_reference if name not in self.subjects]
        only = dict.fromkeys(further, (SIFT, NO_ANSWERS, "gini", *NEED_REFERENCE))
        return self.compare(subjects, [*self.subjects, *only], self.rivals, also=always, only=only)


STUDY = StrongStudy
