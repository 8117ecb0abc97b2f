"""The mean of one of the user's own columns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Array, Bools, Floats
from faultsift.metrics.base import METRICS, Case, Metric, check_subject
from faultsift.outputs.readers.names import MEASURE_WORDS, words
from faultsift.outputs.table import Outputs

_BURDENS = MEASURE_WORDS | {"delay", "memory", "loss", "error", "errors"}


@METRICS.register("mean")
@dataclass(frozen=True)
class Mean(Metric):
    """The mean of an attribute, such as latency or price, over the inputs that have it. It needs no label."""

    takes = "ATTRIBUTE"
    higher_is_better = is_share = False

    @property
    def has_direction(self) -> bool:
        """More latency is worse, but more of a score or a rating may well be better."""
        return bool(words(self.subject) & _BURDENS)

    @classmethod
    def suits(cls, pool: Outputs) -> bool:
        return bool(_numbers(pool))

    def resolve(self, pool: Outputs) -> Metric:
        check_subject(self, "numeric attribute", list(_numbers(pool)))
        return self

    def terms(self, pool: Outputs, labels: Array) -> tuple[Floats, Bools]:
        values = _numbers(pool)[self.subject]
        return np.where(np.isnan(values), 0, values), ~np.isnan(values)

    def cases(self, pool: Outputs, labels: Array) -> Sequence[Case]:
        return [Case(*self.terms(pool, labels), 1)]


def _numbers(pool: Outputs) -> dict[str, Floats]:
    """Its attributes and signals that hold numbers."""
    frames = [frame for frame in (pool.signals, pool.attributes) if frame is not None]
    columns = {
        str(name): column.to_numpy(np.float64, na_value=np.nan)
        for frame in frames
        for name, column in frame.select_dtypes(["number", "bool"]).items()
    }
    return {
        name: each for name, each in columns.items() if not (np.isnan(each).all() or np.isinf(each).any())
    }
