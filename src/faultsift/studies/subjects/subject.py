"""A planned subject, as the studies see it."""

from collections.abc import Mapping
from dataclasses import dataclass

from faultsift.core.errors import FaultsiftError, suggest
from faultsift.core.jobs import Job
from faultsift.ranking.base import Need
from faultsift.studies.subjects.params import AnySubject, OwnSubjectParams, PoolParams, SubjectParams

POOL = "pool"
"""The one pool of a user's own data."""
POOL_FILE = f"{POOL}.parquet"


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
