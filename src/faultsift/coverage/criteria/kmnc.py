"""k-multisection neuron coverage."""

from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Floats
from faultsift.core.limits import option
from faultsift.coverage.base import CRITERIA, Criterion
from faultsift.coverage.hits import OneOf
from faultsift.coverage.ranges import DEEPGAUGE, Range


@CRITERIA.register("kmnc")
@dataclass(frozen=True, kw_only=True)
class Multisection(Criterion):
    """The share of equal sections of each neuron's training range that some input falls in.

    The top of the range belongs to the last section, and a value outside it to none. A constant neuron can
    therefore reach only its last section.
    """

    citation = DEEPGAUGE
    needs_reference = True

    sections: int = option(1000, 1, 65_535)

    def learn(self, reference: Floats) -> Range:
        return Range(reference.min(axis=0), reference.max(axis=0))

    def cover(self, values: Floats, learned: Range) -> OneOf:
        low, high = learned
        span = high.astype(np.float64) - low
        place = values.astype(np.float64)
        place -= low.astype(np.float64)
        place *= self.sections
        place /= np.where(span > 0, span, 1)
        section = np.clip(place, 0, self.sections - 1, out=place).astype(np.int32)
        section[values == high] = self.sections - 1
        section[(values < low) | (values > high)] = -1
        return OneOf(section, self.sections)

    def reachable(self, items: int, learned: Range) -> int:
        return int(np.where(learned.high > learned.low, self.sections, 1).sum())
