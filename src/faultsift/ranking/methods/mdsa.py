"""Mahalanobis-distance surprise adequacy."""

from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Floats
from faultsift.ranking.base import RANKERS
from faultsift.ranking.scoring.surprise import GroupedSurprise, whitening


@RANKERS.register("mdsa")
@dataclass(frozen=True, kw_only=True)
class Mdsa(GroupedSurprise):
    """Squared Mahalanobis distance to the training traces of the predicted class.

    Against traces at −2 and 2, one at 6 scores 9. Directions of no variance are ignored.
    """

    citation = "Kim, Ju, Feldt and Yoo, Reducing DNN Labelling Cost Using Surprise Adequacy"
    settings = ("groups=none",)

    def surprise(self, traces: Floats, references: Floats) -> Floats:
        mean, basis, _ = whitening(references, ddof=0)
        return np.square((traces - mean) @ basis).sum(axis=1)
