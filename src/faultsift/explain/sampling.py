"""What labels prove about a slice, given how they were chosen.

A slice is confirmed by any of three tests against the rest of the pool. The first two allow for every
description that was tried, and the third needs no such allowance.

1. Its known faults are too many, even if every unlabelled input passes. Any labels will do for this.
2. The audit's weighted labels in it hold too many.
3. Labels drawn at random inside it, after it was named, hold more than random labels of the pool do. This is
   Fisher's exact test, at a level that falls as the sample grows, so that it may be extended at will.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import betainc, betaincinv, expit

from faultsift.core.arrays import Bools, Floats, Ints

Status = Literal["suspected", "open", "confirmed", "cleared"]
"""A slice is open from when it is sampled until it is confirmed or cleared."""

_ERROR = 0.0125
"""The chance of a false confirmation from each of the first two tests, and from the bound on the rest."""
_TAIL = 0.025
_LEVEL, _PLANNED = 0.015, 30
"""The third test's level at this many labels inside a slice. It falls in proportion with more or fewer,
which keeps false confirmations under 5 % for someone who looks after every label."""
_CLEARED = 0.1
"""A slice is cleared when its labels would be this rare if it failed twice as often as the rest."""
_QUANTILES = expit(np.linspace(-16, 16, 401))


@dataclass(frozen=True)
class SliceSample:
    """Labels that were drawn at random inside a slice, to settle it."""

    description: str
    rows: Ints
    """The slice's inputs, in order."""
    free: Ints
    """Those that had no label when the drawing began."""
    drawn: Ints


@dataclass(frozen=True)
class Sampling:
    """How a pool's labels were chosen."""

    chosen: Bools
    """The rows that a ranker or a person picked."""
    weights: Floats | None = None
    """How many inputs each row stands for in the audit: its Horvitz-Thompson weight, or 0."""
    samples: Sequence[SliceSample] = ()
    """Oldest first."""
    control: SliceSample | None = None
    """A sample of the whole pool, with which all of them are compared."""
    disputed: Bools | None = None
    """The rows on which a baseline differs."""


@dataclass(frozen=True)
class Tally:
    """Evidence on a fault rate, as the plain sample that would be worth as much."""

    failed: float = 0
    passed: float = 0
    unknown: float = 0
    """These count against either bound."""

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.failed + other.failed, self.passed + other.passed, self.unknown + other.unknown)

    @property
    def count(self) -> float:
        return self.failed + self.passed

    @property
    def is_patchy(self) -> bool:
        return self.unknown > self.count / 10

    def low(self, tail: float) -> float:
        """Clopper and Pearson's lower bound."""
        if self.failed < 1e-9:
            return 0.0
        return float(betaincinv(self.failed, self.passed + self.unknown + 1, tail))

    def high(self, tail: float) -> float:
        return 1 - self.flipped().low(tail)

    def flipped(self) -> "Tally":
        return Tally(self.passed, self.failed, self.unknown)


@dataclass(frozen=True)
class Measure:
    """What is known of some inputs' fault rate: from a `census` of their labels, and from `random` ones."""

    census: Tally
    random: Tally

    @property
    def low(self) -> float:
        return min(max(self.census.low(_TAIL), self._usable.low(_TAIL)), self._certain[1])

    @property
    def high(self) -> float:
        return max(min(self.census.high(_TAIL), self._usable.high(_TAIL)), self._certain[0])

    def rate(self, guess: float, weight: float) -> float:
        """The estimate, in which a `guess` counts for `weight` random labels."""
        rate = (self.random.failed + weight * guess) / (self.random.count + weight)
        return float(np.clip(np.clip(rate, *self._certain), self.low, self.high))

    @property
    def _usable(self) -> Tally:
        return self.random if self.census.unknown else Tally()

    @property
    def _certain(self) -> tuple[float, float]:
        size = self.census.count + self.census.unknown
        return self.census.failed / size, 1 - self.census.passed / size


@dataclass(frozen=True)
class Proof:
    here: Measure
    rest: Measure
    status: Status


def prove(
    inside: Bools, cost: float, known: Bools, faults: Bools, sampling: Sampling, sample: SliceSample | None
) -> Proof:
    """Test the slice `inside`, which is one of exp(`cost`) that might have been named."""
    audited_here, audited_rest, audited_pool = (
        audit_tally(rows, known, faults, sampling.weights) for rows in (inside, ~inside, np.ones_like(inside))
    )
    control = sampling.control
    others = _sample_tally(~inside, known, faults, control.free, control.drawn) if control else Tally()
    rest = Measure(_census(~inside, known, faults), _joined(audited_rest, others))
    # With no random labels: those that were picked are, if anything, faults more often than the others.
    picked = Tally(rest.census.failed, rest.census.passed)
    bar = min(rest.census.high(_ERROR), (rest.random if rest.random.count else picked).high(_ERROR))

    here, strict = Measure(_census(inside, known, faults), audited_here), _ERROR * np.exp(-cost)
    confirmed = max(here.census.low(strict), audited_here.low(strict)) > bar
    if sample is None:
        return Proof(here, rest, "confirmed" if confirmed else "suspected")

    drawn = np.union1d(sample.drawn, np.intersect1d(control.drawn, sample.free) if control else sample.drawn)
    here = Measure(here.census, _sample_tally(inside, known, faults, sample.free, drawn))
    # The earlier labels named the slice, so they count only at the least rate that the search cannot explain.
    fresh = _sample_tally(inside, known, faults, sample.free, drawn, np.exp(-cost))
    # The audit may have named the slice, which flatters the rest. It does not flatter the whole pool.
    usual = [_joined(audited_pool, others), rest.census]
    number = 1 + [each is sample for each in sampling.samples].index(True)
    progress = max(known[drawn].sum(), 1) / _PLANNED
    level = _LEVEL / number * min(progress, 1 / progress)
    if confirmed or any(_p_value(fresh, each) <= level for each in usual):
        return Proof(here, rest, "confirmed")
    is_cleared = any(
        _p_value(own.flipped(), other.flipped(), doubled=True) <= _CLEARED
        for own in (here.random, here.census)
        for other in (rest.random, rest.census)
    )
    return Proof(here, rest, "cleared" if is_cleared else "open")


def audit_tally(rows: Bools, known: Bools, faults: Bools, weights: Floats | None) -> Tally:
    """The audit's evidence on `rows`, with an effective sample size after Korn and Graubard."""
    if weights is None or not (weights[rows & known] > 1).any():
        return Tally()
    drawn = weights > 1
    heaviest = max(np.average(weights[each], weights=weights[each]) for each in (drawn, drawn & rows))
    scale = min(1, rows.sum() / weights[rows].sum()) / heaviest
    return Tally(*(scale * weights[rows & part].sum() for part in (faults, known & ~faults, ~known)))


def _census(rows: Bools, known: Bools, faults: Bools) -> Tally:
    return Tally(*(int((rows & part).sum()) for part in (faults, known & ~faults, ~known)))


def _sample_tally(
    rows: Bools, known: Bools, faults: Bools, free: Ints, drawn: Ints, tail: float = 0
) -> Tally:
    """The labelled draws stand for the `free` ones among `rows`, and the others had labels already.

    With a `tail`, those others count at the lower bound of their rate.
    """
    free, drawn = free[rows[free]], drawn[(rows & known)[drawn]]
    if not len(drawn):
        return Tally()
    part = len(drawn) / len(free)
    earlier, found = rows.sum() - len(free), faults[rows].sum() - faults[free].sum()
    if tail:
        found = earlier * Tally(found, earlier - found).low(tail)
    failed = faults[drawn].sum() + part * found
    return Tally(failed, max(part * rows.sum() - failed, 0))


def _joined(audited: Tally, sampled: Tally) -> Tally:
    """An audit that misses much of the pool would only widen the bounds."""
    return sampled if audited.is_patchy and sampled.count else audited + sampled


def _p_value(higher: Tally, lower: Tally, *, doubled: bool = False) -> float:
    """Fisher's one-sided test, in Altham's form, which takes counts that are not whole.

    If `doubled`, the tallies are of passes, and the `lower` is taken to have twice its faults.
    """
    if higher.failed < 1e-9 or lower.passed < 1e-9:
        return 1.0
    bars = betaincinv(lower.failed + lower.unknown + 1, lower.passed, _QUANTILES[1:])
    if doubled:
        bars = np.maximum(2 * bars - 1, bars / 2)
    return float(np.diff(_QUANTILES) @ betainc(higher.failed, higher.passed + higher.unknown + 1, bars))
