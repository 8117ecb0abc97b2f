"""The area under one class's ROC curve."""

from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Array, Floats
from faultsift.metrics.base import METRICS
from faultsift.metrics.recall import Recall
from faultsift.outputs.table import Outputs


@METRICS.register("auc")
@dataclass(frozen=True)
class Auc(Recall):
    """The chance that an input of the class scores above one that is not. It needs every label."""

    needs_all_labels = True

    def terms(self, pool: Outputs, labels: Array) -> tuple[Floats, Floats]:
        """The pairs that each input of the class wins, a tie being half, and the pairs that it is in."""
        inside, scores = super().terms(pool, labels)[1][:, 0], pool.probs[:, pool.classes.index(self.subject)]
        others = np.sort(scores[inside == 0])
        won = (others.searchsorted(scores, "left") + others.searchsorted(scores, "right")) / 2
        return inside * won, inside * len(others)
