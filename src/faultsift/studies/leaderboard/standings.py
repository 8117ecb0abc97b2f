"""Measures every ranker's orders against the labels."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from faultsift.core.arrays import Bools, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.core.files import read_json
from faultsift.core.jobs import JobContext, failure
from faultsift.outputs.tasks.base import TASKS
from faultsift.ranking.evaluation.evaluate import labelled_part
from faultsift.ranking.evaluation.measures import why_undefined
from faultsift.ranking.evaluation.truth import truth_of
from faultsift.reporting.section import Cell
from faultsift.studies.findings import SCORE, SHARE_GAINED, Findings, Measurement, across_data_sets
from faultsift.studies.leaderboard.evidence import read_for_scoring
from faultsift.studies.leaderboard.orders import CHOSEN_FILE, SKIPPED_FILE
from faultsift.studies.leaderboard.roles import NO_OPINIONS, is_sift

RELATED = (
    "Each data set counts once in a mean, since its pools, models and seeds are related. An interval is "
    "Student's across the data sets, and needs three of them."
)


@dataclass
class Standing:
    """How the rankers did on one pool of one subject, over all training seeds."""

    subject: str
    pool: str
    data: str
    """The source of its inputs. Pools from one source are related."""
    task: str
    truths: list[Bools]
    """Which inputs are faults, for each training seed."""
    columns: Collection[str] = ()
    """What its inputs come with, such as ``encoded``, ``opinions`` and ``grades``."""
    runs: dict[str, list[Bools]] = field(default_factory=dict)
    """For each ranker, the faults in the order of each of its runs."""
    absent: dict[str, Cell] = field(default_factory=dict)
    """Why the other rankers have no runs."""
    settings: list[str] = field(default_factory=list)
    """Each ranker with the options that a validation pool chose, once for each training seed."""
    measurements: list[Measurement] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.subject if self.pool in ("pool", "clean") else f"{self.subject}, {self.pool}"

    @property
    def baseline(self) -> str:
        """The simple rule of its task, or else a random order; empty if neither has a score."""
        rule = TASKS.get(self.task).simple_rule
        return rule if rule and rule in self.scores else "random" if "random" in self.scores else ""

    @property
    def inputs(self) -> int:
        return len(self.truths[0])

    @property
    def faults(self) -> float:
        return float(np.sum(self.truths) / len(self.truths))

    @property
    def undefined(self) -> Cell:
        """What stands in place of a measure that this pool does not allow."""
        return Cell(
            status="undefined", reason=why_undefined(self.inputs, round(self.faults)) or "no ranker ran"
        )

    @cached_property
    def findings(self) -> Findings:
        return Findings(self.measurements)

    @cached_property
    def scores(self) -> dict[str, float]:
        """Each ranker's APFD*, where it is defined, best first."""
        return dict(sorted(self.findings.each("method", SCORE).items(), key=lambda item: -item[1]))

    def best(self, among: Callable[[str], bool]) -> str:
        """The best of some rankers; empty if none of them has a score."""
        return next(filter(among, self.scores), "")

    def gain(self, method: str) -> float:
        """The APFD* of `method`, less the baseline's."""
        return self.scores[method] - self.scores[self.baseline]


def across(results: Sequence[Standing], figures: Iterable[float]) -> Cell:
    """The mean of the pools' `figures`, in which each data set counts once, with its interval across them."""
    return across_data_sets(figures, [each.data for each in results], SHARE_GAINED)


def by_pool(results: Sequence[Standing]) -> dict[str, list[Standing]]:
    """The standings under each pool's name, such as ``clean`` or ``attacked``."""
    return {name: [each for each in results if each.pool == name] for name in [each.pool for each in results]}


def standings(context: JobContext) -> Iterator[Standing]:
    """One for each pool with labels, in a summary that `RankingStudy.compare` planned."""
    for subject in context.params["subjects"]:
        for pool in subject["pools"]:
            if standing := _standing(context, subject, pool):
                yield standing


def require_sift(standing: Standing) -> Standing:
    """`standing`, unless Sift is absent from it: its studies must not leave out a pool where it failed."""
    for method, why in standing.absent.items():
        if is_sift(method) and (method, why.status) != (NO_OPINIONS, "skipped"):
            raise FaultsiftError(f"{method} did not run on {standing.subject}: {why.reason}")
    return standing


def gap_closed(ours: float | None, theirs: float | None) -> float | None:
    """The share of the way from their APFD* to a perfect 1. It is below 0 if they won."""
    return None if ours is None or theirs is None or theirs == 1 else (ours - theirs) / (1 - theirs)


def _standing(context: JobContext, subject: Mapping[str, Any], pool: str) -> Standing | None:
    truths = {}
    for seed, run in subject["runs"]:
        outputs = read_for_scoring(context.inputs[f"outputs/{run}"] / f"{pool}.parquet")
        if outputs.labels is None:
            return None
        truths[seed, run] = truth_of(*labelled_part(outputs))
    faults = [truth.faults for truth in truths.values()]
    columns = {*outputs.content.arrays, *outputs.content.frames}
    standing = Standing(subject["name"], pool, subject["data"], outputs.task.name, faults, columns)
    for method in (name for name in context.params["methods"] if name in subject["methods"]):
        if reason := subject["methods"][method]:
            standing.absent[method] = Cell(status="skipped", reason=reason)
            continue
        folders = [context.inputs[f"orders/{run}/{method}"] for _, run in truths]
        loaded = [_load_orders(folder, pool) for folder in folders]
        if absences := [orders for orders in loaded if isinstance(orders, Cell)]:
            standing.absent[method] = absences[0]
            continue
        standing.settings += filter(None, (read_json(folder / CHOSEN_FILE).get(pool) for folder in folders))
        for ((seed, _), truth), orders in zip(truths.items(), loaded, strict=True):
            for repeat, order in enumerate(np.asarray(orders)):
                standing.runs.setdefault(method, []).append(truth.faults[order])
                standing.measurements += (
                    Measurement(measure, value, standing.subject, seed, pool, method, repeat=repeat)
                    for measure, value in truth.measure(order, context.params["study"]["budgets"]).items()
                )
    return standing


def _load_orders(folder: Path, pool: str) -> Ints | Cell:
    """The orders of a pool's rows, repeats × inputs, or else why there are none."""
    if (folder / SKIPPED_FILE).exists():
        return Cell(status="skipped", reason=(folder / SKIPPED_FILE).read_text(encoding="utf-8"))
    if reason := failure(folder):
        return Cell(status="failed", reason=reason)
    return np.load(folder / f"{pool}.npy", allow_pickle=False)
