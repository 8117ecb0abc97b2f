"""Strong neuron activation coverage."""

from dataclasses import dataclass

from faultsift.core.arrays import Bools, Floats
from faultsift.coverage.base import CRITERIA
from faultsift.coverage.ranges import BoundaryCriterion


@CRITERIA.register("snac")
@dataclass(frozen=True, kw_only=True)
class StrongActivation(BoundaryCriterion):
    """The share of neurons that some input drives above their training range."""

    def learn(self, reference: Floats) -> Floats:
        return reference.max(axis=0) + self.margin(reference)

    def cover(self, values: Floats, learned: Floats) -> Bools:
        return values > learned
