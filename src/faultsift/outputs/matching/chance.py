"""Whether two columns about the same rows agree more often than they would in another order."""

from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Array

_SURE = 3.0
"""Standard errors that chance exceeds about once in 700."""
_USUAL, _FAINT = 0.5, 0.2
"""Two models on the same inputs usually reach the first kappa, and nearly always the second."""
_BINS = 4
_FIRST_ROWS, _SUREST = 50, 0.99


@dataclass(frozen=True)
class Concordance:
    """Shares of rows, for Cohen's kappa and its test."""

    observed: float
    expected: float
    """By chance."""
    most: float
    """In the best order."""
    error: float
    """Of `observed`, by chance."""

    @classmethod
    def of(cls, one: Array, other: Array) -> "Concordance":
        """Of equal values. Floats agree if they lie in the same quarter of their columns."""
        if not (count := len(one)):
            return cls(0, 0, 0, 0)
        codes = _codes(one, other)
        p, q = (np.bincount(each, minlength=codes.max() + 1) / count for each in codes)
        expected = float(p @ q)
        variance = max(expected + expected**2 - float((p * q) @ (p + q)), 0) / count
        return cls(
            float(np.mean(codes[0] == codes[1])), expected, float(np.minimum(p, q).sum()), variance**0.5
        )

    @property
    def kappa(self) -> float:
        """1 if every row agrees, and about 0 by chance."""
        return 1.0 if self.observed == 1 else (self.observed - self.expected) / (1 - self.expected)

    @property
    def is_beyond_chance(self) -> bool:
        return self.observed - self.expected > _SURE * self.error + 1e-9

    @property
    def is_mere_chance(self) -> bool:
        """Whether there are rows enough to show the usual agreement, and it is not there."""
        room = self.most - self.expected
        is_telling = _USUAL * room > _SURE * self.error + 1e-9
        return is_telling and not self.is_beyond_chance and self.observed - self.expected < _FAINT * room

    def text(self) -> str:
        return f"on {self.observed:.0%} of the rows, where chance gives {self.expected:.0%}"


def chance_stretch(one: Array, other: Array) -> slice | None:
    """The run of rows that most seems to agree by chance alone, if the evidence for that is strong."""
    agree, chance = np.equal(*_codes(one, other)), Concordance.of(one, other).expected
    usual = min(max(agree.mean(), agree[: max(len(agree) // 8, _FIRST_ROWS)].mean()), _SUREST)
    if not 0 < chance < usual:
        return None
    odds = np.append(0, np.log(np.where(agree, chance / usual, (1 - chance) / (1 - usual))).cumsum())
    gains = odds - np.minimum.accumulate(odds)
    stop = int(gains.argmax())
    return slice(int(odds[: stop + 1].argmin()), stop) if gains[stop] > np.log(1000 * len(agree)) else None


def _codes(one: Array, other: Array) -> Array:
    values = np.concatenate([_quarters(each) if each.dtype.kind == "f" else each for each in (one, other)])
    return np.unique(values, return_inverse=True)[1].reshape(2, -1)


def _quarters(values: Array) -> Array:
    return np.searchsorted(np.quantile(values, np.arange(1, _BINS) / _BINS), values)
