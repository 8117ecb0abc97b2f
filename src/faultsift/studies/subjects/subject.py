"""A planned subject, as the studies see it."""

from collections.abc import Mapping
from dataclasses import dataclass

from faultsift.core.errors import FaultsiftError, suggest
from faultsift.core.jobs import Job
from faultsift.ranking.base import Need
from faultsift.studies.subjects.params import OwnSubjectParams, ReadySubjectParams, SubjectParams

POOL = "pool"
"""The one pool of a user's own data."""
POOL_FILE = f"{POOL}.parquet"


@dataclass(frozen=True)
class OwnSubject:
    """A model that was made elsewhere. Only its outputs can be studied."""

    subject: str
    params: OwnSubjectParams | ReadySubjectParams
    outputs: Job
    """Its folder holds ``<pool>.parquet`` for each pool, and perhaps ``reference.parquet``."""
    seed = 0

    @property
    def name(self) -> str:
        return self.subject

    @property
    def task(self) -> str | None:
        """None where only the user's files can tell."""
        params = self.params
        implied = "verdict" if params.judge else "regression" if params.tolerance is not None else None
        return params.task or implied or (None if isinstance(params, OwnSubjectParams) else "classification")

    @property
    def ranked_pools(self) -> list[str]:
        return [POOL] if isinstance(self.params, OwnSubjectParams) else _ranked(self.params)

    @property
    def offers(self) -> set[Need]:
        """The needs that its outputs may meet. What a file really holds shows only when it is read."""
        met: dict[Need, object] = {
            "layers": self.params.layers or f"layers-{POOL}" in self.outputs.files,
            "reference": self.params.reference,
        }
        return {"trace", "embedding", "encoded", "signals", *(need for need in met if met[need])}

    @property
    def results(self) -> dict[str, Job]:
        return {"outputs": self.outputs}


@dataclass(frozen=True)
class TrainedSubject:
    """A network, trained with one seed."""

    subject: str
    seed: int
    params: SubjectParams
    task: str
    data: Job
    """Its folder is a saved `Dataset`."""
    model: Job
    """Its folder is a saved network, with ``history.json``."""
    outputs: Job
    """Its folder holds ``<pool>.parquet`` for each pool, and ``reference.parquet``."""
    pool_inputs: Mapping[str, Job]

    @property
    def name(self) -> str:
        return f"{self.subject}-s{self.seed}"

    @property
    def ranked_pools(self) -> list[str]:
        """The pools that are on the leaderboard."""
        return _ranked(self.params)

    @property
    def offers(self) -> set[Need]:
        """The needs of rankers that its outputs meet."""
        params = self.params
        met: dict[Need, object] = {
            "layers": params.layers,
            "reference": params.reference,
            "encoded": params.encoder,
        }
        return {"trace", "embedding", *(need for need in met if met[need])}

    @property
    def results(self) -> dict[str, Job]:
        """What users find under ``results/subjects/<name>/``."""
        return {"model": self.model, **({"outputs": self.outputs} if self.pool_inputs else {})}

    def examples(self, pool: str) -> Job:
        """The job whose folder holds ``examples.parquet``: the inputs of a pool, or of ``reference``."""
        if pool not in self.pool_inputs:
            raise FaultsiftError(
                f"The subject {self.subject} has no pool {pool!r}. {suggest(pool, self.pool_inputs)}"
            )
        return self.pool_inputs[pool]


def _ranked(params: SubjectParams | ReadySubjectParams) -> list[str]:
    return [name for name, pool in params.pools.items() if pool.ranked]
