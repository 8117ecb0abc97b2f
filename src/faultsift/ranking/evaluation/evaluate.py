"""Score rankers on a pool whose labels are known."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from faultsift.core.arrays import Array, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.core.progress import note, track
from faultsift.outputs.table import Outputs
from faultsift.ranking.base import RANKERS, Evidence, Ranker
from faultsift.ranking.evaluation.measures import Measures
from faultsift.ranking.evaluation.simulate import simulate

ALL = "all"


def expand(methods: Sequence[str]) -> list[str]:
    """`methods`, with every registered ranker that seeks faults in place of ``all``."""
    seekers = [name for name in RANKERS.names() if RANKERS.get(name).seeks_faults] if ALL in methods else []
    return list(dict.fromkeys(name for spec in methods for name in (seekers if spec == ALL else [spec])))


def labelled_part(pool: Outputs) -> tuple[Outputs, Array]:
    """The rows of `pool` that have a label, and their labels."""
    if pool.labels is None:
        raise FaultsiftError(
            "The pool has no labels, so no order can be scored. Add a label column or give --labels; "
            "to choose what to label, use `faultsift rank`."
        )
    rows = np.flatnonzero(pool.task.labelled(pool.labels))
    if len(rows) == len(pool):
        return pool, pool.labels
    note(
        f"Scoring the {len(rows):,} labelled inputs, and leaving out {len(pool) - len(rows):,} with no label."
    )
    return pool.take(rows), pool.labels[rows]


def repeated_orders(
    ranker: Ranker, evidence: Evidence, labels: Array, *, repeats: int, seed: int, batch: int | None
) -> list[Ints]:
    """One simulated order for each of the seeds `seed`, `seed` + 1, …"""
    seeds = track(range(seed, seed + repeats), ranker.name)
    return [simulate(ranker, evidence, labels, seed=each, batch=batch) for each in seeds]


def average(runs: Sequence[Measures]) -> Measures:
    """Each measure's mean over the runs in which it is defined."""
    defined = {name: [value for run in runs if (value := run[name]) is not None] for name in runs[0]}
    return {name: fmean(values) if values else None for name, values in defined.items()}
