"""The ``sift`` block of ``params.yaml``."""

from typing import Annotated

from pydantic import Field, PositiveInt

from faultsift.core.jobs import Job
from faultsift.ranking.base import RANKERS
from faultsift.ranking.evaluation.evaluate import ALL
from faultsift.studies.base import check_known
from faultsift.studies.leaderboard.roles import SIFTS
from faultsift.studies.leaderboard.study import RankingStudy
from faultsift.studies.sift.trials import COMPARED
from faultsift.studies.subjects.plan import Subjects, TrainedSubject

Share = Annotated[float, Field(ge=0, lt=1)]

_PARTS = ("layers", "encoded", "words", "trace", "reference", "regions", "neighbours", "clusters", "variety")


class SiftStudy(RankingStudy):
    subjects: list[str] | None = None
    """Null for every trained subject with a ranked pool."""
    tuned_on: list[str] = []
    """Subjects that Sift's design has seen. They are shown, but count towards no mean."""
    rivals: list[str] = [ALL]
    batch: PositiveInt = 250
    near_duplicates: Share = 0.3
    wrong_answers: Share = 0.05
    variants: list[str] = [f"sift:{part}=false" for part in _PARTS]
    """The ablation: Sift with parts switched off."""
    ablated: list[str] | None = None
    """The subjects on which the variants run, with their first training seed; null for all."""

    def plan(self, subjects: Subjects) -> Job:
        names = subjects.trained if self.subjects is None else self.subjects
        ranked = [name for name in names if subjects.runs(name)[0].ranked_pools]
        for name in [*self.tuned_on, *(self.ablated or ())]:
            check_known("sift", name, ranked, "its subjects")
        for variant in self.variants:
            RANKERS.create(variant)
        trials = [self._trials(subjects.runs(name)[0]) for name in ranked]
        return self.compare(subjects, ranked, self.rivals, trials, [*COMPARED, *SIFTS.values()])

    def _trials(self, run: TrainedSubject) -> Job:
        variants = self.variants if self.ablated is None or run.subject in self.ablated else []
        params = self.model_dump(include={"budgets", "batch", "near_duplicates", "wrong_answers"})
        params |= {"pools": run.ranked_pools, "seed": self.protocol.seed}
        params["variants"] = variants
        code = [RANKERS.module(method) for method in (*COMPARED, *variants)]
        return self.job("trials", run, params, {"outputs": run.outputs}, code=code)


STUDY = SiftStudy
