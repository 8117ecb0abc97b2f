"""A subject as the studies see it, and the planning of its jobs: its data, training, pools and outputs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from faultsift.core.errors import FaultsiftError, suggest
from faultsift.core.jobs import Job
from faultsift.datasets.base import DATASETS, Source, mirrored_files
from faultsift.datasets.published import published_files
from faultsift.generation.perturbation.derive import check_kind, code_modules, needs_network
from faultsift.networks.base import ARCHITECTURES
from faultsift.ranking.base import Need
from faultsift.studies.subjects.jobs import (
    STAGES,
    capture_jobs,
    encode_jobs,
    encode_outputs,
    fingerprint,
    gather_job,
    grade_job,
    own_outputs,
)
from faultsift.studies.subjects.params import (
    POOL,
    REFERENCE,
    AnySubject,
    DatasetParams,
    OnDatasetParams,
    OwnSubjectParams,
    PoolParams,
    ReadySubjectParams,
    SubjectParams,
)


@dataclass(frozen=True)
class Subject:
    """A model under test. Of one that was made elsewhere, only the outputs can be studied."""

    subject: str
    params: AnySubject
    outputs: Job
    """Its folder holds ``<pool>.parquet`` for each pool, and perhaps ``reference.parquet``."""
    task: str | None
    """None where only the user's files can tell."""
    seed: int

    @property
    def name(self) -> str:
        return self.subject

    @property
    def pools(self) -> Mapping[str, PoolParams]:
        return {POOL: PoolParams()} if isinstance(self.params, OwnSubjectParams) else self.params.pools

    @property
    def ranked_pools(self) -> list[str]:
        """The pools that are on the leaderboard."""
        return [name for name, pool in self.pools.items() if pool.ranked]

    @property
    def offers(self) -> set[Need]:
        """The needs of rankers that its outputs may meet. What a file holds shows only when it is read."""
        params, is_foreign = self.params, not isinstance(self.params, SubjectParams)
        met: dict[Need, object] = {
            "layers": params.layers or f"layers-{POOL}" in self.outputs.files,
            "reference": params.reference,
            "encoded": params.encoder or is_foreign,
            "signals": is_foreign,
        }
        return {"trace", "embedding", *(need for need in met if met[need])}

    @property
    def results(self) -> dict[str, Job]:
        """What users find under ``results/subjects/<name>/``."""
        return {"outputs": self.outputs}


@dataclass(frozen=True)
class TrainedSubject(Subject):
    """A network, trained with one seed."""

    params: SubjectParams
    data: Job
    """Its folder is a saved `Dataset`."""
    model: Job
    """Its folder is a saved network, with ``history.json``."""
    pool_inputs: Mapping[str, Job]

    @property
    def name(self) -> str:
        return f"{self.subject}-s{self.seed}"

    @property
    def results(self) -> dict[str, Job]:
        return {"model": self.model, **({"outputs": self.outputs} if self.pool_inputs else {})}

    def examples(self, pool: str) -> Job:
        """The job whose folder holds ``examples.parquet``: the inputs of a pool, or of ``reference``."""
        if pool not in self.pool_inputs:
            raise FaultsiftError(
                f"The subject {self.subject} has no pool {pool!r}. {suggest(pool, self.pool_inputs)}"
            )
        return self.pool_inputs[pool]


class Subjects:
    """Plans subjects as studies ask for them."""

    def __init__(
        self,
        datasets: Mapping[str, DatasetParams],
        subjects: Mapping[str, AnySubject],
        seeds: Sequence[int],
        source: str = "params.yaml",
        mirror: Path | None = None,
    ) -> None:
        self.datasets, self.seeds, self.mirror = datasets, seeds, mirror
        self.trained = {name: each for name, each in subjects.items() if isinstance(each, SubjectParams)}
        self.own = {name: each for name, each in subjects.items() if isinstance(each, OwnSubjectParams)}
        self.planned: dict[str, Sequence[Subject]] = {}
        self._all, self._source = subjects, source
        self._prepared: dict[str, Job] = {}

    def captured(self, subject: str) -> Sequence[Subject]:
        """The runs of a subject of any sort, for analyses that need only its outputs."""
        if subject not in self._all:
            raise FaultsiftError(
                f"{self._source}: there is no subject {subject!r}. {suggest(subject, self._all)}"
            )
        if subject not in self.planned:
            with self.at(f"subjects.{subject}"):
                if isinstance(params := self._all[subject], SubjectParams):
                    seeds = self.seeds[: params.most_seeds]
                    self.planned[subject] = [self._trained(subject, params, seed) for seed in seeds]
                else:
                    self.planned[subject] = [self._foreign(subject, params)]
        return self.planned[subject]

    def runs(self, subject: str) -> list[TrainedSubject]:
        """One run for each training seed."""
        if subject in self._all and subject not in self.trained:
            raise FaultsiftError(
                f"{self._source}: this study needs a subject that the pipeline trains. "
                f"Leave {subject} out of it."
            )
        return [run for run in self.captured(subject) if isinstance(run, TrainedSubject)]

    def dataset(self, name: str) -> Job:
        """The job that prepares a data set."""
        if name not in self._prepared:
            mirrored, params = mirrored_files(self._origin(name).files, self.mirror), self.datasets[name]
            settings = {**params.model_dump(exclude={"note"}), "mirrored": mirrored}
            code = [DATASETS.module(params.source)]
            self._prepared[name] = Job("prepare", name, f"{STAGES}.prepare:run", settings, code=code)
        return self._prepared[name]

    def source_of(self, subject: str) -> str:
        """The data set behind a subject, however it is cut. Figures from one source are related."""
        params = self._all[subject]
        source = self.datasets[params.dataset].source if isinstance(params, OnDatasetParams) else subject
        return source.partition(":")[0]

    def notes(self, subject: str) -> list[str]:
        """What ``params.yaml`` says about a subject and its data. The prepared data set has more."""
        params = self._all[subject]
        about_data = self.datasets[params.dataset].note if isinstance(params, OnDatasetParams) else ""
        return [note for note in (about_data, params.note) if note]

    def other(self, subject: str) -> Job:
        """The plain outputs of a user's own subject that another one names."""
        if subject not in self.own:
            raise FaultsiftError(f"There is no subject {subject!r} of your own. {suggest(subject, self.own)}")
        return own_outputs(subject, self.own[subject])

    def _foreign(self, name: str, params: OwnSubjectParams | ReadySubjectParams) -> Subject:
        implied = "verdict" if params.judge else "regression" if params.tolerance is not None else None
        task = params.task or implied
        if isinstance(params, ReadySubjectParams):
            return Subject(name, params, self._ready(name, params), task or "classification", 0)
        outputs = grade_job(self.other(name), params, {each: self.other(each) for each in params.opinions})
        return Subject(name, params, outputs, task, 0)

    def _origin(self, dataset: str) -> Source:
        if dataset not in self.datasets:
            raise FaultsiftError(f"There is no {dataset!r} under datasets. {suggest(dataset, self.datasets)}")
        return DATASETS.create(self.datasets[dataset].source)

    def _trained(self, subject: str, params: SubjectParams, seed: int) -> TrainedSubject:
        name, data, origin = f"{subject}-s{seed}", self.dataset(params.dataset), self._origin(params.dataset)
        architecture = ARCHITECTURES.create(params.architecture)
        if architecture.modality != origin.modality:
            raise FaultsiftError(
                f"{params.architecture} takes {architecture.modality} inputs, and {params.dataset} holds "
                f"{origin.modality} inputs. Choose another architecture."
            )
        settings = {
            "architecture": params.architecture,
            "training": params.training.model_dump(),
            "seed": seed,
        }
        settings["pretrained"] = architecture.pretrained and fingerprint(architecture.pretrained)
        code = [ARCHITECTURES.module(params.architecture)]
        model = Job("train", name, f"{STAGES}.train:run", settings, {"data": data}, code=code)
        pools = self.pools(params, model)
        shards = capture_jobs(name, params, list(pools), {"model": model, **_as_inputs(pools)})
        outputs = gather_job(name, list(pools), shards, self._encoded(params, pools))
        return TrainedSubject(subject, params, outputs, origin.task, seed, data, model, pools)

    def _ready(self, name: str, params: ReadySubjectParams) -> Job:
        pools = self.pools(params, None)
        if params.published:
            mirrored = mirrored_files(published_files(params.published), self.mirror)
            settings = {"published": params.published, "mirrored": mirrored}
            return gather_job(
                name, list(pools), [], self._encoded(params, pools), settings, {}, _as_inputs(pools)
            )
        training = {"data": self.dataset(params.dataset)} if params.fit else {}
        shards = capture_jobs(name, params, list(pools), {**training, **_as_inputs(pools)})
        if self._origin(params.dataset).modality == "sound":
            if params.encoder:
                raise FaultsiftError("The pipeline encodes no clips. Leave out `encoder`.")
            clips = {"clips": self.datasets[params.dataset].source}
            shards = [replace(job, params={**job.params, **clips}) for job in shards]
        # The view of a verdict covers what the model said, too.
        encoded = encode_outputs(shards, params, "text") if params.judge else self._encoded(params, pools)
        return gather_job(name, list(pools), shards, encoded)

    def pools(self, params: OnDatasetParams, model: Job | None) -> dict[str, Job]:
        """The jobs that make a subject's pools and its reference."""
        pools = {**params.pools, **({REFERENCE: params.reference} if params.reference else {})}
        return {name: self._pool(name, pool, params.dataset, model) for name, pool in pools.items()}

    def _pool(self, name: str, pool: PoolParams, dataset: str, model: Job | None) -> Job:
        """Only attacks need the network. Any other pool is shared by the subjects of its data set."""
        for kind in pool.kinds:
            check_kind(kind, self._origin(dataset).modality)
        inputs = {"data": self.dataset(dataset)}
        if any(map(needs_network, pool.kinds)):
            if model is None:
                raise FaultsiftError(
                    f"The pool {name} is attacked, which needs an architecture. Leave it out."
                )
            inputs["model"] = model
        return Job(
            "attack" if "model" in inputs else "derive",
            f"{inputs.get('model', inputs['data']).name}-{name}",
            f"{STAGES}.derive:run",
            {**pool.model_dump(exclude={"ranked"}), "seed": self.datasets[dataset].seed},
            inputs,
            code=[module for kind in pool.kinds for module in code_modules(kind)],
        )

    def _encoded(self, params: OnDatasetParams, pools: Mapping[str, Job]) -> dict[str, list[Job]]:
        """The jobs depend on the pool alone, so all its subjects share them."""
        modality = self._origin(params.dataset).modality
        return {
            name: encode_jobs(pool.name, params, {}, {"examples": pool}, {}, modality, pool.inputs["data"])
            for name, pool in pools.items()
        }

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        """Errors in the block name this `place` in the settings."""
        try:
            yield
        except FaultsiftError as error:
            raise FaultsiftError(f"{self._source}: {place}: {error}") from None


def _as_inputs(pools: Mapping[str, Job]) -> dict[str, Job]:
    return {f"pool-{name}": job for name, job in pools.items()}
