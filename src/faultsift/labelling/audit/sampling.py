"""The audit's sample: one input at random from each of many strata of similar risk."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.outputs.matching.pairing import UNPAIRED

_FLOOR = 0.01
"""Added to every input's variance, so that faults are found where the model is surest too."""
_DECAY = 0.2
"""The share of the pool, from the least sure down, over which the cap on the model's doubt falls by e."""
_STREAM = 0xA0D17
_STEP, _LEFT_OUT = 2**0.5, 255
_TIER = 2.0
"""Inputs that several aims want alike, to within this factor, are sorted together."""
_LEVEL = 1.3
"""Parts of the pool whose audits differ in density by less than this factor are sampled together."""

GONE = UNPAIRED
"""The row of a draw whose input has left the pool."""


@dataclass(frozen=True)
class Round:
    """One sample of the inputs that were free at one time. Its draws are in the order of handing out."""

    frame: Bools
    """The rows that it speaks for: not those that came later, nor those that it set out to leave alone."""
    outside: Ints
    """The rows of the frame that were answered or out by then. They are counted, not estimated."""
    rows: Ints
    strata: Ints
    """Each draw's stratum, numbered from the riskiest."""
    sizes: Array
    """How many inputs each draw stands for."""
    precision: float
    """Its density, allowing for the share of the frame that it takes in. Rounds are averaged by this."""
    used: int
    """How many of its draws are in the audit so far."""
    disputes: bool = False
    """Whether it was drawn where the model differs from a baseline."""
    steps: Array | None = None
    """For a round aimed at some metrics: how many times each row's stratum is √2 smaller than the largest."""

    @property
    def drawn(self) -> Ints:
        return self.rows[: self.used]

    def spans(self) -> Floats:
        """For each row, a size that its stratum does not exceed; 0 beyond the round's reach."""
        spans = np.floor(self.sizes.max() / _STEP ** np.arange(256) + 1e-6)
        spans = self.frame * (spans[0] if self.steps is None else spans[self.steps])
        spans[self.outside] = 0
        return spans

    def leaves_out(self, scope: Bools) -> bool:
        """Whether it was aimed away from some of the rows in `scope`."""
        return self.steps is not None and bool((self.steps[scope] == _LEFT_OUT).any())

    def without(self, unseen: Bools) -> "Round":
        """The same round, as if its `unseen` draws were still to be handed out."""
        late = np.append(unseen, False)[self.rows] | (np.arange(len(self.rows)) >= self.used)
        order, used = np.argsort(late, kind="stable"), int(np.count_nonzero(~late))
        return replace(
            self, rows=self.rows[order], strata=self.strata[order], sizes=self.sizes[order], used=used
        )


@dataclass(frozen=True)
class Aim:
    """Where one figure is least known."""

    risks: Floats
    """How far each row is expected to move it."""
    spread: Floats
    """The standard deviation of that. It is 0 for a row whose label cannot matter."""
    weight: float = 1
    """Its claim on the audit, against other aims."""


def round_generator(seed: int, *number: int) -> np.random.Generator:
    """The random numbers of a campaign's audit round, which are independent of its ranker's."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(_STREAM, *number)))


class Sampler:
    """Sorts inputs by their `risks`, cuts them into strata of equal `spread`, and draws one from each.

    Copies (see `first_copies`) stay in one stratum, so no content is drawn twice. Wrong risks make the
    estimate less precise, but never biased. Rounds are weighed against each other by the `expected` spread,
    which must owe nothing to the answers, since none may decide its own weight.
    """

    def __init__(
        self, first: Ints, risks: Floats, spread: Floats, expected: Floats, *, aimed: bool = False
    ) -> None:
        self._order = np.lexsort((first, -risks[first]))
        self._first, self._spread, self._aimed = first, spread[first], aimed
        self.risks, self.expected = risks, expected

    @classmethod
    def of_faults(
        cls, first: Ints, doubts: Floats, chances: Floats | None = None, ties: Floats | None = None
    ) -> "Sampler":
        """By `chances` of a fault, or without any by `doubts`. Strata are narrow where the outcome is open.

        Each holds an equal share of √(p(1 − p) + floor), which is Neyman's allocation with a floor. Inputs of
        equal chances are sorted by `ties`.
        """
        chances = _capped(doubts) if chances is None else chances
        risks = chances if ties is None else np.lexsort((ties, chances)).argsort() * 1.0
        return cls(first, risks, deviation(chances), deviation(doubts))

    @classmethod
    def of_aims(cls, first: Ints, aims: Sequence[Aim]) -> "Sampler":
        """Draws each input as densely as any aim asks. Its `expected` is 0 where none does."""
        wanted = np.array([aim.weight * aim.spread / aim.spread.sum() for aim in aims])
        chief, spread = wanted.argmax(axis=0), np.zeros(len(first))
        np.maximum.at(spread, first, wanted.max(axis=0))
        spread = spread[first] / spread.max()
        risks = np.array([aim.risks for aim in aims])[chief, np.arange(len(first))]
        tiers = np.floor(np.log(spread.clip(min=1e-9)) / np.log(_TIER)) * (len(aims) > 1)
        order = np.lexsort((risks, chief, tiers))
        return cls(first, order.argsort() * 1.0, spread, spread, aimed=True)

    def draw(self, frame: Bools, free: Bools, count: int, rng: np.random.Generator) -> Round:
        """One `free` row from each of `count` strata of the `frame`, or all if there are fewer.

        They are shuffled, so that the first few are a fair sample too.
        """
        rows = self._order[(frame & free)[self._order]]
        bounds = np.append(np.flatnonzero(np.diff(self._first[rows], prepend=-1)), len(rows))
        distinct = len(bounds) - 1
        count = min(count, distinct)
        edges = bounds[_equal_parts(np.append(0, self._spread[rows].cumsum())[bounds], count)]
        strata = rng.permutation(count)
        starts, ends = edges[strata], edges[strata + 1]
        drawn = rows[rng.integers(starts, ends)]
        variance = self.expected[rows].sum() ** 2 * max(1 - count / distinct, 1e-9) / count
        precision = float(self.expected[frame].sum() / variance)
        round_ = Round(frame, np.flatnonzero(frame & ~free), drawn, strata, ends - starts, precision, count)
        if not self._aimed:
            return round_
        sizes, steps = np.diff(edges), np.where(self.expected > 0, 0, _LEFT_OUT).astype(np.uint8)
        steps[rows] = np.repeat(np.log(sizes.max() / sizes) / np.log(_STEP), sizes)
        return replace(round_, steps=steps)

    def thinnest(self, rounds: Sequence[Round], free: Bools) -> tuple[Bools, int]:
        """The part of the pool that `rounds` cover most thinly, and the draws that bring it level."""
        cell, covers = cells(rounds, np.ones(len(free), dtype=bool))
        density = (np.array([round_.precision for round_ in rounds]) @ covers)[cell[:GONE]]
        ahead = np.isin(cell[:GONE], cell[:GONE][free]) & (density > _LEVEL * density[free].min())
        if not ahead.any():
            return ~ahead, len(free)
        return ~ahead, int((density[ahead].min() - density[free].min()) * self.expected[~ahead].sum())


def cells(rounds: Sequence[Round], scope: Bools) -> tuple[Ints, Bools]:
    """Cut the rows in `scope` into cells that lie wholly in or out of each round's frame.

    Returns each row's cell, and which rounds cover which cells. Rows out of scope are in a last cell that no
    round covers, and so is one more row at the end, which stands for `GONE`.
    """
    rows = np.flatnonzero(scope)
    number = np.zeros(len(rows), dtype=np.int64)
    for frame in {id(round_.frame): round_.frame for round_ in rounds}.values():
        split = 2 * number + frame[rows]
        number = (np.cumsum(np.bincount(split) > 0) - 1)[split]
    members = np.zeros(number.max(initial=-1) + 1, dtype=np.int64)
    members[number] = rows
    cell = np.full(len(scope) + 1, len(members))
    cell[rows] = number
    covers = np.array([[*round_.frame[members], False] for round_ in rounds], dtype=bool)
    return cell, covers.reshape(len(rounds), len(members) + 1)


def _capped(doubts: Floats) -> Floats:
    """Label smoothing or a strong penalty makes a model doubt everything, and spread its audit too evenly."""
    caps = np.empty(len(doubts))
    caps[np.argsort(-doubts, kind="stable")] = np.exp(-np.arange(len(doubts)) / len(doubts) / _DECAY) / 2
    return np.minimum(doubts, caps)


def _equal_parts(totals: Floats, count: int) -> Ints:
    """The `count` + 1 distinct places that cut rising `totals` into parts as equal as can be."""
    steps, last = np.arange(count + 1), len(totals) - 1
    cuts = np.rint(np.interp(steps * totals[-1] / count, totals, np.arange(last + 1))).astype(np.int64)
    return np.maximum.accumulate(cuts - steps).clip(0, last - count) + steps


def deviation(chances: Floats) -> Floats:
    return np.sqrt(chances * (1 - chances) + _FLOOR)
