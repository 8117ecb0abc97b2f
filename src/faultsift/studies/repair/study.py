"""The ``repair`` block of ``params.yaml``."""

from collections.abc import Iterator

from pydantic import Field, PositiveInt

from faultsift.core.errors import FaultsiftError
from faultsift.core.jobs import Job
from faultsift.core.params import Params
from faultsift.ranking.base import RANKERS
from faultsift.studies.base import Study, check_known
from faultsift.studies.deeprank.design import HELD_OUT, RETRAINING, Retraining
from faultsift.studies.leaderboard.study import steps_for, why_skipped
from faultsift.studies.subjects.params import ReadySubjectParams
from faultsift.studies.subjects.plan import Subject, Subjects, TrainedSubject


class Trial(Params):
    subject: str
    """A classifier that the pipeline trains or fits."""
    pool: str = "clean"
    """Where the labels are chosen."""
    held_out: str = HELD_OUT
    """Where the gain is measured."""
    retraining: Retraining = Retraining()
    """Each repeat chooses anew. An estimator is fitted afresh, without `training`; none is attacked again."""


class RepairStudy(Study):
    trials: list[Trial] = Field(min_length=1)
    rivals: list[str] = ["margin", "badge", "core-set", "deeprank", "sift"]
    """Beside ``random``. Each is left out where it lacks something."""
    batches: PositiveInt = 3
    """A ranker hears each batch's labels before it chooses the next."""

    def plan(self, subjects: Subjects) -> Job:
        runs = [(trial, run) for trial in self.trials for run in subjects.captured(trial.subject)]
        jobs = [job for trial, run in runs for job in self._jobs(subjects, trial, run)]
        clean = [(run.subject, trial.pool) for trial, run in runs if run.pools[trial.pool].kinds == ["clean"]]
        return self.summary(subjects, [trial.subject for trial in self.trials], jobs, {"clean": clean})

    def _jobs(self, subjects: Subjects, trial: Trial, run: Subject) -> Iterator[Job]:
        about = {"model": {"subject": run.subject, "seed": run.seed}, "pool": trial.pool}
        about["retraining"] = trial.retraining.model_dump()
        classifies = run.task == "classification"
        if classifies and isinstance(run, TrainedSubject):
            pools, inputs, learner = run.pool_inputs, {"data": run.data, "model": run.model}, {}
        elif classifies and isinstance(run.params, ReadySubjectParams) and run.params.fit:
            pools, inputs = subjects.pools(run.params, None), {"data": subjects.dataset(run.params.dataset)}
            learner = {"estimator": run.params.model}
        else:
            raise FaultsiftError(f"repair needs a classifier that it can retrain. Leave {run.subject} out.")
        for pool in (trial.pool, trial.held_out):
            check_known("repair.trials", pool, pools, f"the pools of {run.subject}")
        inputs |= {"pool": pools[trial.pool], HELD_OUT: pools[trial.held_out]}

        name, methods = f"{run.name}-{trial.pool}", ["repair", "random", *self.rivals]
        methods = [method for method in dict.fromkeys(methods) if not why_skipped(run, method)]
        seen = {"outputs": run.outputs, HELD_OUT: inputs[HELD_OUT], "pool": inputs["pool"]}
        for method in methods:
            seen |= steps_for(run, RANKERS.create(method), [trial.pool])
        params = about | {"methods": methods, "batches": self.batches}
        yield (orders := self.job("choose", name, params, seen, code=[*map(RANKERS.module, methods)]))
        yield Job("deeprank_retrain", name, RETRAINING, about | learner, inputs | {"orders": orders})


STUDY = RepairStudy
