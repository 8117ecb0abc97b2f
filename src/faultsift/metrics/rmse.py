"""A regression's root mean squared error."""

from dataclasses import dataclass

from faultsift.core.arrays import Array, Floats
from faultsift.metrics.base import METRICS
from faultsift.metrics.mae import Mae
from faultsift.outputs.table import Outputs


@METRICS.register("rmse")
@dataclass(frozen=True)
class Rmse(Mae):
    """The root of the mean squared error, which large errors sway more than `mae`."""

    def terms(self, pool: Outputs, labels: Array) -> tuple[Floats, int]:
        return (pool.predicted - labels) ** 2, 1

    def finish(self, ratio: float) -> float:
        return float(max(ratio, 0) ** 0.5)
