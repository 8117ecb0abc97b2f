"""Likelihood-based surprise adequacy."""

from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Floats
from faultsift.core.limits import option
from faultsift.ranking.base import RANKERS
from faultsift.ranking.scoring.surprise import CITATION, GroupedSurprise, likelihood_surprise


@RANKERS.register("lsa")
@dataclass(frozen=True, kw_only=True)
class Lsa(GroupedSurprise):
    """Negative log density of the trace among the training traces of the predicted class."""

    citation = CITATION
    settings = ("components=10",)

    neurons: int = option(300, 1)
    """How many neurons are used: those that vary most within the group."""
    components: int | None = option(None, 1)
    """Fit a mixture of this many Gaussians (multimodal LSA), in place of a kernel on every reference."""

    def surprise(self, traces: Floats, references: Floats) -> Floats:
        kept = np.sort(np.argsort(references.var(axis=0, dtype=np.float64), kind="stable")[-self.neurons :])
        traces, references = traces[:, kept].astype(np.float64), references[:, kept].astype(np.float64)
        if self.components is None or len(references) < max(self.components, 2):
            return likelihood_surprise(traces, references)

        from sklearn.mixture import GaussianMixture

        return -GaussianMixture(self.components, random_state=0).fit(references).score_samples(traces)
