"""The range of each neuron on the training set, which DeepGauge's criteria are defined by."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from faultsift.core.arrays import Floats
from faultsift.core.limits import option
from faultsift.coverage.base import Criterion
from faultsift.outputs.rows import spans

DEEPGAUGE = "Ma et al., DeepGauge: Multi-Granularity Testing Criteria for Deep Learning Systems (2018)"


class Range(NamedTuple):
    """The lowest and highest value of each neuron of a layer."""

    low: Floats
    high: Floats


@dataclass(frozen=True, kw_only=True)
class BoundaryCriterion(Criterion):
    """A criterion on values strictly outside the training range."""

    citation = DEEPGAUGE
    needs_reference = True

    deviations: float = option(0.0, 0, 1e9)
    """Widen each neuron's range, at both ends, by this many of its standard deviations."""

    def margin(self, reference: Floats) -> Floats | float:
        """How far each neuron's range is widened."""
        if not self.deviations:
            return 0.0
        mean = reference.mean(axis=0, dtype=np.float64)
        squares = sum(((reference[rows] - mean) ** 2).sum(axis=0) for rows in spans(*reference.shape))
        return self.deviations * np.sqrt(squares / len(reference))
