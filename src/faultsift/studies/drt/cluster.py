"""The stage that clusters a trained model's pools, once for every setting. It reads no label."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from faultsift.core.jobs import JobContext
from faultsift.ranking.base import Arrays, Evidence, Step
from faultsift.ranking.drt.clustering import Clustering
from faultsift.studies.drt.design import Setting
from faultsift.studies.leaderboard.evidence import LabelledPool, load_pool


def run(context: JobContext) -> None:
    for pool, settings in context.params["pools"].items():
        evidence = load_pool(context, pool).evidence
        for setting in map(Setting._make, settings):
            clusters = Clustering(*setting).compute(evidence)
            np.savez(_file(context.out, pool, setting), allow_pickle=False, **clusters)


def load_clustered(context: JobContext, pool: str, settings: Iterable[Setting]) -> LabelledPool:
    """A pool, with the clusterings that this stage left in the input ``clusters``."""
    computed: dict[Step, Arrays] = {}
    for setting in settings:
        with np.load(_file(context.inputs["clusters"], pool, setting), allow_pickle=False) as arrays:
            computed[Clustering(*setting)] = dict(arrays)
    plain = load_pool(context, pool)
    return LabelledPool(Evidence(plain.evidence.pool, computed=computed), plain.labels)


def _file(folder: Path, pool: str, setting: Setting) -> Path:
    return folder / f"{pool}-{'-'.join(map(str, setting))}.npz"
