"""The ``art`` block of ``params.yaml``."""

from itertools import product
from typing import Any

from pydantic import Field

from faultsift.art.base import ALGORITHMS, expand
from faultsift.art.mutation.experiment import Mutation
from faultsift.art.patterns import PATTERNS, Pattern
from faultsift.art.programs.catalogue import PROGRAMS
from faultsift.art.simulation import Setting, Simulation
from faultsift.core.jobs import Job
from faultsift.core.params import Params
from faultsift.studies.base import Study, check_known
from faultsift.studies.subjects.plan import Subjects


class Mutating(Params):
    programs: list[str] = list(PROGRAMS)
    runs: int = 30
    budget: int = 1000
    samples: int = 100_000
    """Uniform inputs for each mutant's failure rate."""


class ArtStudy(Study):
    algorithms: list[str] = Field(default=["all"], min_length=1)
    dimensions: list[int] = Field(default=[2, 3], min_length=1)
    failure_rates: list[float] = Field(default=[0.01, 0.005, 0.002, 0.001], min_length=1)
    patterns: list[Pattern] = Field(default=list(PATTERNS), min_length=1)
    runs: int = Field(default=1000, ge=2)
    sequences: int | None = Field(default=None, ge=2)
    """How many sequences of tests share a setting's runs; null for up to 200."""
    mutation: Mutating = Mutating()
    seed: int = 0

    def plan(self, subjects: Subjects) -> Job:
        algorithms = expand(self.algorithms)
        grid = list(dict.fromkeys(product(self.dimensions, self.failure_rates, self.patterns)))
        Simulation(
            algorithms, [Setting(*values) for values in grid], self.runs, self.sequences, seed=self.seed
        )
        shared = {"settings": grid, "runs": self.runs, "sequences": self.sequences, "seed": self.seed}

        # A job per category, not per algorithm: starting a process costs more than a small grid does.
        groups: dict[str, list[str]] = {}
        for spec in algorithms:
            groups.setdefault(ALGORITHMS.create(spec).category.name.lower(), []).append(spec)
        inputs = {
            name: self._job("simulate", name, {"algorithms": groups[name], **shared}) for name in groups
        }
        for program in self.mutation.programs:
            check_known("art.mutation.programs", program, PROGRAMS, "the programs")
            params: dict[str, Any] = {"program": program, "algorithms": algorithms, "seed": self.seed}
            params |= self.mutation.model_dump(exclude={"programs"})
            Mutation(**params)
            inputs[f"mutation/{program}"] = self._job("mutate", program, params)
        return self.summary(
            subjects, [], params={"algorithms": algorithms, "groups": [*groups]}, inputs=inputs
        )

    def _job(self, stage: str, name: str, params: dict[str, Any]) -> Job:
        return self.job(stage, name, params, {}, code=[*map(ALGORITHMS.module, params["algorithms"])])


STUDY = ArtStudy
