"""One class's F1 score."""

from dataclasses import dataclass

from faultsift.core.arrays import Floats
from faultsift.metrics.base import METRICS
from faultsift.metrics.counted import CountMetric


@METRICS.register("f1")
@dataclass(frozen=True)
class F1(CountMetric):
    """The harmonic mean of a class's precision and recall."""

    def ratio(self, hits: Floats, misses: Floats, extras: Floats) -> tuple[Floats, Floats]:
        return 2 * hits, 2 * hits + misses + extras
