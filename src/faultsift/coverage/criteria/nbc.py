"""Neuron boundary coverage."""

from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Bools, Floats
from faultsift.coverage.base import CRITERIA
from faultsift.coverage.ranges import BoundaryCriterion, Range


@CRITERIA.register("nbc")
@dataclass(frozen=True, kw_only=True)
class NeuronBoundary(BoundaryCriterion):
    """The share of the ends of neurons' training ranges that some input goes beyond.

    A layer's items are its neurons' lower ends, then their upper ones. A ReLU whose range starts at 0 can
    never go below it.
    """

    def learn(self, reference: Floats) -> Range:
        margin = self.margin(reference)
        return Range(reference.min(axis=0) - margin, reference.max(axis=0) + margin)

    def cover(self, values: Floats, learned: Range) -> Bools:
        return np.hstack([values < learned.low, values > learned.high])
