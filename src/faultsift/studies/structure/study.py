"""The ``structure`` block of ``params.yaml``."""

from itertools import zip_longest

from pydantic import Field, PositiveInt

from faultsift.core.errors import FaultsiftError
from faultsift.core.jobs import Job
from faultsift.core.options import split_spec
from faultsift.coverage.base import CRITERIA, item_criteria
from faultsift.generation.attacks.base import ATTACKS
from faultsift.generation.joint.settings import JointSettings
from faultsift.networks.base import ARCHITECTURES
from faultsift.studies.base import Study, check_known
from faultsift.studies.structure.paper import GENERATED, MODELS
from faultsift.studies.structure.params import GenerationParams, SensitivityParams, TreeParams, ValueParams
from faultsift.studies.subjects.plan import Subjects, TrainedSubject


class Structure(Study):
    subjects: dict[str, str | None] = Field(min_length=1)
    """Image subjects on one data set, simplest first, each with the paper's model to compare with."""
    criteria: list[str] | None = Field(default=None, min_length=1)
    """Null for every registered criterion."""
    every: PositiveInt = 1000
    """Coverage of the training set is sampled after every so many images."""
    trees: TreeParams = TreeParams()
    sensitivity: SensitivityParams = SensitivityParams()
    generation: GenerationParams = GenerationParams()
    value: ValueParams = ValueParams()

    def plan(self, subjects: Subjects) -> Job:
        by_seed = [[*filter(None, runs)] for runs in zip_longest(*map(subjects.runs, self.subjects))]
        criteria = self.criteria or item_criteria()
        self._check(by_seed[0], criteria)
        jobs = []
        for runs in by_seed:
            observed = {run.subject: self._observe(run) for run in runs}
            jobs += [self._measure(run, observed[run.subject], criteria) for run in runs]
            jobs += [*observed.values(), self._generate(runs, observed)]
        return self.summary(subjects, self.subjects, jobs, inputs={"observed": self._observe(by_seed[0][0])})

    def _check(self, runs: list[TrainedSubject], criteria: list[str]) -> None:
        for run in runs:
            if ARCHITECTURES.create(run.params.architecture).modality != "image":
                raise FaultsiftError(f"structure.subjects: {run.subject} does not take images. Leave it out.")
            check_known("structure.subjects", self.subjects[run.subject], MODELS, "the paper's models")
        if len(datasets := sorted({run.params.dataset for run in runs})) > 1:
            raise FaultsiftError(f"structure.subjects use the data sets {datasets}. Keep those of one.")
        for spec in criteria:
            CRITERIA.create(spec)
        for spec in self.generation.methods:
            JointSettings.parse(spec)
        attacks = [ATTACKS.create(spec).name for spec in self.sensitivity.attacks]
        if len(set(attacks)) < len(attacks):
            raise FaultsiftError("structure.sensitivity.attacks names an attack twice. Name each once.")

    def _observe(self, run: TrainedSubject) -> Job:
        params = self.model_dump(include={"trees", "sensitivity"})
        inputs = {"data": run.data, "model": run.model}
        code = [*map(ATTACKS.module, self.sensitivity.attacks), *map(CRITERIA.module, GENERATED)]
        return self.job("observe", run, params, inputs, code=code)

    def _measure(self, run: TrainedSubject, observed: Job, criteria: list[str]) -> Job:
        pools = run.ranked_pools if run.params.layers else []
        params = {"criteria": criteria, "pools": pools, **self.model_dump(include={"every", "value"})}
        params["attacks"] = [split_spec(spec)[0] for spec in self.sensitivity.attacks]
        inputs = {"observed": observed, **({"outputs": run.outputs} if pools else {})}
        return self.job(
            "measure", run, params, inputs, code=[*map(CRITERIA.module, (*criteria, "nac", "mlnc"))]
        )

    def _generate(self, runs: list[TrainedSubject], observed: dict[str, Job]) -> Job:
        params = {"subjects": list(observed), "seed": runs[0].seed, **self.generation.model_dump()}
        params["together"] = len(runs) == len(self.subjects) > 1  # a seed that some lack makes no such suite
        inputs = {"data": runs[0].data}
        for run in runs:
            inputs |= {f"model/{run.subject}": run.model, f"observed/{run.subject}": observed[run.subject]}
        return self.job(
            "generate", f"s{runs[0].seed}", params, inputs, code=[*map(CRITERIA.module, GENERATED)]
        )


STUDY = Structure
