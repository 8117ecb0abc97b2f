"""One class's recall."""

from dataclasses import dataclass

from faultsift.core.arrays import Floats
from faultsift.metrics.base import METRICS
from faultsift.metrics.counted import CountMetric


@METRICS.register("recall")
@dataclass(frozen=True)
class Recall(CountMetric):
    """The share of a class's inputs that the model finds."""

    def ratio(self, hits: Floats, misses: Floats, extras: Floats) -> tuple[Floats, Floats]:
        return hits, hits + misses
