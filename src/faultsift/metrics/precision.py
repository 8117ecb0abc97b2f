"""One class's precision."""

from dataclasses import dataclass

from faultsift.core.arrays import Floats
from faultsift.metrics.base import METRICS
from faultsift.metrics.counted import CountMetric


@METRICS.register("precision")
@dataclass(frozen=True)
class Precision(CountMetric):
    """The share of a class's predictions that are right."""

    def ratio(self, hits: Floats, misses: Floats, extras: Floats) -> tuple[Floats, Floats]:
        return hits, hits + extras
