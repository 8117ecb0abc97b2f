"""The ``leaderboard`` block of ``params.yaml``, and the jobs that run rankers, which all studies share."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Annotated, Any

from pydantic import Field, NonNegativeInt, PositiveInt, StrictFloat, StrictInt

from faultsift.core.errors import FaultsiftError
from faultsift.core.jobs import Job
from faultsift.core.params import Params
from faultsift.ranking.base import RANKERS, Probe, Ranker
from faultsift.ranking.evaluation.evaluate import ALL, expand
from faultsift.ranking.evaluation.measures import BUDGETS
from faultsift.ranking.needs import lacking
from faultsift.studies.base import Study
from faultsift.studies.leaderboard.evidence import step_input
from faultsift.studies.leaderboard.roles import NO_ANSWERS, UNAIDED, UNANSWERED, ranker_of
from faultsift.studies.subjects.params import REFERENCE
from faultsift.studies.subjects.plan import Subject, Subjects, TrainedSubject

Budget = Annotated[StrictInt, Field(ge=1)] | Annotated[StrictFloat, Field(gt=0, le=1)]

_STAGES = "faultsift.studies.leaderboard"


class Protocol(Params):
    """How every ranker is simulated."""

    repeats: PositiveInt = 3
    batch: PositiveInt | None = None
    """Labels between a ranker's updates; null lets each ranker choose."""
    seed: NonNegativeInt = 0
    validation: dict[str, str] = {}
    """For a ranked pool, the pool on which a ranker's setting is chosen, where the subject has one."""


class RankingStudy(Study):
    """A study that compares rankers. Studies with the same protocol share their runs."""

    protocol: Protocol = Protocol()
    budgets: list[Budget] = Field(default=list(BUDGETS), min_length=1)
    """Where faults and fault types are counted: numbers of labels, or shares of the pool."""

    def compare(
        self,
        subjects: Subjects,
        names: Sequence[str],
        named: Sequence[str],
        jobs: Sequence[Job] = (),
        also: Sequence[str] = (),
        only: Mapping[str, Sequence[str]] | None = None,
    ) -> Job:
        """The summary that compares rankers on the ranked pools of some subjects. It reads `standings`.

        Each ranker meets the pools whose task it suits. One that is `named` must be able to run on some pool;
        those that come with ``all`` or as `also` need not. A subject in `only` meets just its own rankers.
        """
        methods = expand([*also, *named, *([NO_ANSWERS] if ALL in named else [])])
        inputs: dict[str, Job] = {}
        described: dict[str, dict[str, Any]] = {}
        for name in (name for name in names if subjects.captured(name)[0].ranked_pools):
            runs = subjects.captured(name)
            own = (only or {}).get(name, methods)
            reasons = {method: why_skipped(runs[0], method) for method in own if suits(runs[0], method)}
            for run in runs:
                inputs[f"outputs/{run.name}"] = run.outputs
                for method in (method for method, reason in reasons.items() if not reason):
                    inputs[f"orders/{run.name}/{method}"] = rank_job(run, method, self.protocol)
            seeds = [[run.seed, run.name] for run in runs]
            described[name] = {"name": name, "runs": seeds, "pools": runs[0].ranked_pools, "methods": reasons}
            described[name]["data"] = subjects.source_of(name)
        if not described:
            raise FaultsiftError(
                f"{self.name} has no subject with a ranked pool. Add one, or set it to null."
            )
        for method in (method for method in named if method != ALL):
            if all(why := [each["methods"].get(method, "suits another task") for each in described.values()]):
                raise FaultsiftError(
                    f"{self.name} names {method}, which {why[0]}. No subject will do: leave it out, or give "
                    "one `layers: true` or a `reference`."
                )
        suited = dict.fromkeys(name for each in described.values() for name in each["methods"])
        ordered = [name for name in dict.fromkeys([*methods, *suited]) if name in suited]
        params = {"subjects": list(described.values()), "methods": ordered}
        return self.summary(subjects, described, jobs, params, inputs)


class Leaderboard(RankingStudy):
    subjects: list[str] | None = None
    """Null for every subject with a ranked pool."""
    methods: list[str] = Field(default=[ALL], min_length=1)

    def plan(self, subjects: Subjects) -> Job:
        names = [*subjects.own, *subjects.trained] if self.subjects is None else self.subjects
        return self.compare(subjects, names, self.methods)


def suits(run: Subject, method: str) -> bool:
    """A user's file may have any task, which shows only when it is read."""
    return run.task is None or run.task in RANKERS.create(ranker_of(method)).tasks


def why_skipped(run: Subject, method: str) -> str | None:
    """What `method` needs that `run` does not offer, or None."""
    ranker = RANKERS.create(ranker_of(method))
    if not isinstance(run, TrainedSubject) and any(isinstance(step, Probe) for step in ranker.steps()):
        return "needs a network that the pipeline trained"
    return lacking(ranker, run.offers)


def rank_job(run: Subject, method: str, protocol: Protocol) -> Job:
    """The job that simulates `method` on the ranked pools of `run`."""
    spec, pools = ranker_of(method), run.ranked_pools
    ranker = RANKERS.create(spec)
    params = {"method": spec, "pools": pools, **protocol.model_dump()}
    params |= {"answers": not method.endswith(UNANSWERED), "opinions": not method.endswith(UNAIDED)}
    params["validation"] = _validation(run, protocol) if spec == ranker.name and ranker.settings else {}
    return Job(
        "rank",
        f"{run.name}-{method.replace(' ', '-')}",
        f"{_STAGES}.orders:run",
        params,
        {"outputs": run.outputs, **steps_for(run, ranker, pools)},
        code=[*_modules(ranker)],
        may_fail=True,
    )


def _modules(ranker: Ranker) -> Iterator[str]:
    """The module of `ranker`, and those of the rankers that its options name."""
    yield type(ranker).__module__
    for value in vars(ranker).values():
        if isinstance(value, str) and value.partition(":")[0] in RANKERS.names():
            yield from _modules(RANKERS.create(value))


def _validation(run: Subject, protocol: Protocol) -> dict[str, str]:
    """The part of ``protocol.validation`` that `run` has the pools for."""
    pools = run.pools
    found = {pool: other for pool, other in protocol.validation.items() if pool in pools and other in pools}
    for pool, other in found.items():
        if pools[pool].split == pools[other].split:
            raise FaultsiftError(
                f"protocol.validation: {run.subject} draws both {pool} and {other} from its "
                f"{pools[pool].split} split. Choose settings on a pool with `split: validation`."
            )
    return found


def steps_for(run: Subject, ranker: Ranker, pools: Sequence[str]) -> dict[str, Job]:
    """The cached steps of `ranker`, as inputs for a job that also has ``"outputs": run.outputs``."""
    jobs = {}
    for step in ranker.steps():
        cls, inputs = type(step), {"outputs": run.outputs}
        stage = "probe" if isinstance(step, Probe) else "step"
        if isinstance(step, Probe) and isinstance(run, TrainedSubject):
            seen = [*pools, REFERENCE] if step.uses_reference else pools
            inputs = {"model": run.model, **{f"pool-{pool}": run.examples(pool) for pool in seen}}
        jobs[step_input(step)] = Job(
            stage,
            f"{run.name}-{cls.__name__}",
            f"{_STAGES}.{stage}:run",
            {
                "class": f"{cls.__module__}:{cls.__name__}",
                "fields": asdict(step),
                "pools": list(pools) if step.uses_pool else [],
            },
            inputs,
            code=[cls.__module__],
            may_fail=True,
        )
    return jobs


STUDY = Leaderboard
