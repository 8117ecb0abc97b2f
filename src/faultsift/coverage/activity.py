"""When a neuron is active, and the states of a layer that follow from that."""

import math
from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Bools, Floats, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.coverage.base import Criterion
from faultsift.outputs.rows import by_rows

THRESHOLD = 0.25


@dataclass(frozen=True, kw_only=True)
class ActivityCriterion(Criterion):
    """A criterion on which neurons are above a threshold."""

    threshold: float = THRESHOLD
    scaled: bool = True
    """First scale each input's values in a layer to [0, 1]. A constant layer then has none active."""

    def __post_init__(self) -> None:
        if not (0 <= self.threshold < 1 if self.scaled else math.isfinite(self.threshold)):
            raise FaultsiftError(
                f"{self.name}: threshold must be at least 0 and below 1, not {self.threshold!r}. "
                "With scaled=false it may be any finite number."
            )

    def active(self, values: Floats) -> Bools:
        """Inputs × neurons: whether each is above the threshold."""
        if not self.scaled:
            return values > self.threshold
        low, high = values.min(axis=1, keepdims=True), values.max(axis=1, keepdims=True)
        return values > low + self.threshold * (high - low)


@dataclass(frozen=True, kw_only=True)
class StateCriterion(ActivityCriterion):
    """A criterion on layer activation states. An input's state in a layer is its number of active neurons."""

    citation = "Chen, Lv, Dong and Li, on multi-layer neuron coverage (2025)"
    averages_layers = True
    caveat = (
        "The multi-layer criteria level off early and are a weak sign of faults: mere noise moves them too."
    )

    def states(self, values: Floats) -> Ints:
        """Each input's state, from 0 to the number of neurons."""
        return np.count_nonzero(self.active(values), axis=1)

    def learn(self, reference: Floats) -> Bools:
        """Whether the reference produces each state."""
        return np.bincount(by_rows(self.states, reference), minlength=reference.shape[1] + 1) > 0

    def possible(self, neurons: int) -> Bools:
        """Whether each state can occur. Scaling leaves one neuron off and, unless all are equal, one on."""
        states = np.arange(neurons + 1)
        return (states >= min(1, neurons - 1)) & (states < neurons) if self.scaled else states >= 0
