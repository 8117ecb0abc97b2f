"""The share of the inputs that are no faults."""

from collections.abc import Sequence
from dataclasses import dataclass

from faultsift.core.arrays import Array, Bools
from faultsift.metrics.base import METRICS, Case, Metric
from faultsift.metrics.doubt import doubt
from faultsift.outputs.table import Outputs


@METRICS.register("accuracy")
@dataclass(frozen=True)
class Accuracy(Metric):
    """The share of inputs that the model gets right. For verdicts it is the pass rate."""

    def terms(self, pool: Outputs, labels: Array) -> tuple[Bools, int]:
        return ~pool.task.faults(pool.predicted, labels), 1

    def cases(self, pool: Outputs, labels: Array) -> Sequence[Case]:
        doubts = doubt(pool)
        return [Case(1, 1, 1 - doubts), Case(0, 1, doubts)]
