"""Rankers that order a pool by a coverage criterion.

Such a ranker inherits from its criterion and from one of the two orders here. So it has the criterion's
options, and its cache key covers the criterion's file.
"""

from dataclasses import dataclass, fields
from typing import ClassVar, Literal

import numpy as np

from faultsift.core.arrays import Floats, Ints
from faultsift.coverage.base import Criterion, layers_of
from faultsift.coverage.profiles import Profile
from faultsift.ranking.base import ANY_TASK, Evidence, Need, OrderRanker, Ranker, ScoreRanker


@dataclass(frozen=True, kw_only=True)
class _CoverageRanker(Ranker, Criterion):
    needs: ClassVar[tuple[Need, ...]] = ("layers",)
    tasks = ANY_TASK
    settings: ClassVar[tuple[str, ...]] = ("neurons=all",)

    neurons: Literal["hidden", "all"] = "hidden"
    """``all`` adds the pooling and output layers to the convolutions and dense layers."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.needs = ("layers", "reference") if cls.needs_reference else ("layers",)

    def _pool_profile(self, evidence: Evidence) -> Profile:
        def measure() -> Profile:
            pool = layers_of(evidence.pool, "The pool").select(self.neurons)
            if not self.needs_reference:
                return self.profile(pool)
            return self.profile(
                pool, layers_of(evidence.clean_reference(), "The reference").select(self.neurons)
            )

        options = (getattr(self, field.name) for field in fields(self) if field.name != "per_class")
        return evidence.once((type(self).cover, *options), measure)  # both orders share it


@dataclass(frozen=True, kw_only=True)
class TotalOrder(_CoverageRanker, ScoreRanker):
    """CTM: an input's score is the number of items that it covers."""

    def score(self, evidence: Evidence) -> Floats:
        return self._pool_profile(evidence).counts.astype(np.float64)


@dataclass(frozen=True, kw_only=True)
class AdditionalOrder(_CoverageRanker, OrderRanker):
    """CAM: the input that adds the most uncovered items comes next. When none adds any, CTM takes over."""

    def order(self, evidence: Evidence, rng: np.random.Generator) -> Ints:
        return self._pool_profile(evidence).cam(rng)
