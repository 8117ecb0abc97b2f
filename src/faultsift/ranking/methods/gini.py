"""DeepGini."""

from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Floats
from faultsift.outputs.table import Outputs
from faultsift.ranking.base import RANKERS
from faultsift.ranking.scoring.uncertainty import RowRanker, gini


@RANKERS.register("gini")
@dataclass(frozen=True, kw_only=True)
class Gini(RowRanker):
    """Gini impurity, 1 − Σp².

    It runs from 0, for a certain prediction, to 1 − 1/classes. (0.5, 0.3, 0.2) scores 0.62.
    """

    citation = (
        "Feng et al., DeepGini: Prioritizing Massive Tests to Enhance the Robustness of Deep Neural Networks"
    )

    def signals(self, chunk: Outputs) -> Floats:
        return gini(chunk)

    def ceiling(self, chunk: Outputs) -> Floats | None:
        if chunk.logits is not None:
            return None
        return 1.001 - np.einsum("ij,ij->i", chunk.probs, chunk.probs)  # with room for float32's rounding
