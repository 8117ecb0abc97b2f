"""The simple rule for generated text."""

from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Floats
from faultsift.core.errors import suggest
from faultsift.outputs.frames import as_matrix
from faultsift.ranking.base import RANKERS, Evidence, ScoreRanker, TasksWith
from faultsift.ranking.needs import UnmetNeed


@RANKERS.register("log-prob")
@dataclass(frozen=True, kw_only=True)
class LogProb(ScoreRanker):
    """The outputs that the model itself found least likely: minus their summed token log-probability.

    An input that lacks the signal counts as the median of the others.
    """

    needs = ("signals",)
    tasks = TasksWith("output")

    signal: str = "logprob_sum"
    """Any signal that is lower for a likelier failure."""

    def score(self, evidence: Evidence) -> Floats:
        signals = evidence.pool.content.frames["signals"]
        if self.signal not in signals.column_names:
            raise UnmetNeed(
                f"log-prob needs the signal {self.signal}. Name another as log-prob:signal=NAME. "
                + suggest(self.signal, signals.column_names)
            )
        values = as_matrix(signals.select([self.signal]))[:, 0].astype(np.float64)
        known = ~np.isnan(values)
        return -np.nan_to_num(values, nan=np.median(values[known]) if known.any() else 0)
