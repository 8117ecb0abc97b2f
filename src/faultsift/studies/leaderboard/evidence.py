"""A pool as rankers meet it, built from the results of earlier jobs."""

import pkgutil
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from faultsift.core.arrays import Array, Bools, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.core.jobs import JobContext, failure
from faultsift.core.keys import digest
from faultsift.outputs.read import read_outputs
from faultsift.outputs.table import Outputs
from faultsift.ranking.base import Arrays, Evidence, Ranker, Step
from faultsift.ranking.evaluation.evaluate import labelled_part
from faultsift.ranking.evaluation.measures import apfd_normalized
from faultsift.ranking.evaluation.simulate import simulate
from faultsift.ranking.needs import UnmetNeed, check_task, lacking, offered_by, usable_reference


@dataclass(frozen=True)
class LabelledPool:
    """What rankers may see of a pool, and apart from it the labels by which their orders are measured."""

    evidence: Evidence
    labels: Array

    @cached_property
    def faults(self) -> Bools:
        pool = self.evidence.pool
        return pool.task.faults(pool.predicted, self.labels)

    def order(self, ranker: Ranker, seed: int, batch: int | None = None) -> Ints:
        """The rows, as `ranker` asks for them while it hears their labels."""
        return simulate(ranker, self.evidence, self.labels, seed=seed, batch=batch)

    def one_pass(self, ranker: Ranker, seed: int) -> Bools:
        """The faults in that order."""
        return self.faults[self.order(ranker, seed)]

    def score(self, ranker: Ranker, seeds: Iterable[int]) -> float | None:
        """The mean APFD* of a pass for each of `seeds`, if the pool has both faults and passes."""
        scores = [apfd_normalized(self.one_pass(ranker, seed)) for seed in seeds]
        return None if None in scores else fmean(score or 0 for score in scores)


def load_pool(context: JobContext, pool: str, rankers: Collection[Ranker] = ()) -> LabelledPool:
    """One of the pools of the input ``outputs``, with the cached steps of `rankers`."""
    outputs = read_for_scoring(context.inputs["outputs"] / f"{pool}.parquet")
    reference = load_reference(context.inputs["outputs"])
    if outputs.labels is None:
        raise UnmetNeed("needs labels to be scored")
    outputs, labels = labelled_part(outputs)
    computed = {}
    for ranker in rankers:
        check_task(ranker, outputs.task)
        if reason := lacking(ranker, offered_by(outputs, reference if "reference" in ranker.needs else None)):
            raise UnmetNeed(reason)
        for step in ranker.steps():
            if folder := context.inputs.get(step_input(step)):
                computed[step] = _load_step(folder, step, pool)
    return LabelledPool(Evidence(outputs, usable_reference(outputs, reference), computed), labels)


def read_for_scoring(path: Path) -> Outputs:
    """A pool on which to simulate labelling. Where it has no labels, its judge plays the labeller.

    The judge's grades are then the answers, so no ranker may see them.
    """
    pool = read_outputs(path)
    grades = pool.content.named("grades").get(pool.provenance.get("judge", ""))
    if pool.labels is not None or grades is None:
        return pool
    values = grades.to_pylist()
    if any(grade == grade and grade not in (0, 1) for grade in values):  # scores, and no verdicts
        return pool
    verdicts = [{1: "pass", 0: "fail"}.get(grade) for grade in values]
    return pool.with_columns(grades=None, reasons=None).with_labels(verdicts)


@lru_cache(maxsize=1)
def load_reference(outputs: Path) -> Outputs | None:
    path = outputs / "reference.parquet"
    return read_for_scoring(path) if path.exists() else None


def step_input(step: Step) -> str:
    """The name under which a job finds the result of `step` among its inputs."""
    return f"step-{type(step).__name__}-{digest(asdict(step))[:8]}"


def step_file(folder: Path, step: Step, pool: str) -> Path:
    return folder / f"{pool if step.uses_pool else 'reference'}.npz"


def restore_step(params: Mapping[str, Any]) -> Any:
    """The step that a job's parameters describe."""
    fields = {
        key: tuple(value) if isinstance(value, list) else value for key, value in params["fields"].items()
    }
    return pkgutil.resolve_name(params["class"])(**fields)


def _load_step(folder: Path, step: Step, pool: str) -> Arrays:
    if reason := failure(folder):
        raise FaultsiftError(f"The step {type(step).__name__} failed: {reason}")
    with np.load(step_file(folder, step, pool), allow_pickle=False) as arrays:
        return dict(arrays)
