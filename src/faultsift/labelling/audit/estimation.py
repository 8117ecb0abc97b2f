"""The pool's total of some quantity, such as its faults, from the audit.

Each round estimates the total over its frame without bias: the inputs outside its sample's reach are counted,
and each draw stands for its stratum. That holds however the inputs outside were chosen, and whatever is
labelled later. For each input, the rounds that cover it are averaged by their expected precision, which
leaves a count plus a weighted sum of answers.

The bounds carry Clopper and Pearson's over to unequal weights, as Fay and Feuer did for Poisson counts: each
is a quantile of a beta distribution with the sum's mean and variance, after one more answer, of the greatest
weight, has gone against it. So an audit that happens to see no fault still allows for some. A quantity with
two signs has each part bounded so, and the two joined as Newcombe did for paired proportions.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Bools, Floats, Ints
from faultsift.labelling.audit.sampling import GONE, Round, cells

_CAUTION = 0.7
"""How much the imagined answer counts. At equal weights 1 is Clopper and Pearson's interval, which is wider
than it need be, and 0.5 is Jeffreys', which often falls short of its confidence.
"""


@dataclass(frozen=True)
class Quantity:
    """What is known of a number that each input has. Higher is worse for the model."""

    low: Floats
    high: Floats
    """The two are equal where the number is known."""
    least: float | Floats
    most: float | Floats
    """The limits of any input's number, or of each one's, before its label is known. They include 0."""

    def limits(self) -> tuple[Floats, Floats]:
        return np.broadcast_to(self.least, len(self.low)), np.broadcast_to(self.most, len(self.low))

    def negated(self) -> "Quantity":
        return Quantity(-self.high, -self.low, -self.most, -self.least)


class Sample:
    """The draws of all `rounds` that are in the audit, weighted to give totals over the rows in `scope`.

    Where rounds have different aims, the rows' expected `spread` tells which of them suit this total.
    """

    def __init__(self, rounds: Sequence[Round], scope: Bools, spread: Floats | None = None) -> None:
        cell, covers = cells(rounds, scope)
        if any(round_.steps is not None for round_ in rounds):
            variances = scope * (1.0 if spread is None else spread**2)
            shares = covers * np.array([_aimed_precision(round_, cell, variances) for round_ in rounds])
        else:
            shares = covers * np.array([_precision(round_) for round_ in rounds], dtype=np.float64)[:, None]
        shares /= np.maximum(shares.sum(axis=0), np.finfo(float).tiny)
        self.counted = (scope & (covers.sum(axis=0) == 0)[cell[:GONE]]).astype(np.float64)
        """Each row's weight where it is not left to a draw. Rows that no round covers count in full."""
        for round_, share in zip(rounds, shares, strict=True):
            self.counted[round_.outside] += share[cell[round_.outside]]
        self._reach = (scope - self.counted).clip(min=0)

        # The draws of each round run from its riskiest stratum to its safest.
        self._round = np.repeat(np.arange(len(rounds)), [round_.used for round_ in rounds])
        ordered = [np.c_[r.rows, r.sizes][np.argsort(r.strata[: r.used])] for r in rounds]
        rows, self._sizes = np.concatenate([np.empty((0, 2)), *ordered]).T
        self.rows = rows.astype(np.int64)
        self._shares = shares[self._round, cell[self.rows]]
        self._part = np.array([round_.used / len(round_.rows) for round_ in rounds])[self._round]
        self._within = self._sizes / np.bincount(self._round, self._sizes)[self._round]
        self.weights = self._shares * self._within * np.array([r.sizes.sum() for r in rounds])[self._round]
        """How many inputs each draw stands for. Part of a round is scaled up to all of its reach."""
        largest = np.array([one.sizes.max() * len(one.rows) / one.used - 1 for one in rounds])
        plain = np.array([one.steps is None for one in rounds], dtype=bool)
        self._heaviest = (shares * largest[:, None])[plain].max(axis=0, initial=0)[cell[:GONE]]
        """The most unseen inputs that each row might have stood for."""
        for round_, share in itertools.compress(zip(rounds, shares, strict=True), ~plain):
            weights = round_.spans() * len(round_.rows) / round_.used - 1
            self._heaviest = np.maximum(self._heaviest, share[cell[:GONE]] * weights)

    def total(self, counted: Floats, drawn: Floats) -> float:
        """The estimate, from every row's value for where it is `counted`, and for where it is `drawn`."""
        return float(self.counted @ counted + self.weights @ drawn[self.rows])

    def row_weights(self) -> Floats:
        """How many inputs each row stands for. A draw whose input has left weighs nothing."""
        return self.counted + np.bincount(self.rows.clip(min=0), self.weights, len(self.counted))

    def upper_bound(self, quantity: Quantity, tail: float) -> float:
        """A total that the truth exceeds with probability `tail`, whatever the missing answers are."""
        values, (least, most) = quantity.high[self.rows], quantity.limits()
        above, below = values.clip(min=0), (-values).clip(min=0)
        rise = self._margin(above, most, tail, upwards=True)
        fall = self._margin(below, -least, tail, upwards=False)
        correlation = 1.0
        if rise and fall:
            units = np.maximum(most, -least)[self.rows]
            whole, one, other = (self._variance(part, units) for part in (values, above, below))
            correlation = (whole - one - other) / (2 * np.sqrt(one * other)) if one * other else 0
        margin = np.sqrt(rise**2 + fall**2 + 2 * np.clip(correlation, 0, 1) * rise * fall)
        return self.total(quantity.high, quantity.high) + float(margin)

    def _margin(self, values: Floats, most: Floats, tail: float, *, upwards: bool) -> float:
        """How far the estimated total of the draws' `values` may be off. A row's is from 0 to its `most`."""
        from scipy.special import betaincinv

        room, heaviest = self._reach @ most, (self._heaviest * most).max()
        if heaviest <= 0 or room <= 1e-9 * heaviest:
            return 0
        share = self.weights @ values / room
        rate = max(share if upwards else 1 - share, 0)
        if rate > 1 - 1e-12:
            return 0
        step = (1 - rate) * heaviest / (room + heaviest)
        mean = rate + _CAUTION * step
        spread = self._variance(values, most[self.rows]) / room**2 + _CAUTION * step**2
        trials = np.clip(mean * (1 - mean) / spread - 1, 1, 1e10)
        return float(room * max(betaincinv(mean * trials, (1 - mean) * trials, 1 - tail) - rate, 0))

    def _variance(self, values: Floats, units: Floats) -> float:
        """One draw cannot show a stratum's variance, so its neighbours' disagreement does."""
        values, alone = self._shares * values, (self._shares * units) ** 2 / 4
        paired = np.r_[False, np.diff(self._round) == 0, False]
        steps = paired * np.r_[0, np.diff(values) ** 2 / 2, 0]
        neighbours = np.add(paired[:-1], paired[1:], dtype=np.int64)
        local = np.where(neighbours, (steps[:-1] + steps[1:]) / neighbours.clip(min=1), alone)
        between = (values - np.bincount(self._round, self._within * values)[self._round]) ** 2
        each = self._part * (1 - 1 / self._sizes) * local + (1 - self._part) * between
        return float((self._sizes / self._part) ** 2 @ each)


def _precision(round_: Round) -> float:
    """Leaving strata out forfeits most of what a round gains by covering much of its reach."""
    part, covered = round_.used / len(round_.rows), len(round_.rows) / round_.sizes.sum()
    if part == 1:
        return round_.precision
    return float(round_.precision * part * max(1 - covered, 1e-9) / (1 - part * covered))


def _aimed_precision(round_: Round, cell: Ints, variances: Floats) -> Floats:
    """For each cell, the inverse of the variance that the round is expected to have there."""
    spans = round_.spans()
    if round_.steps is None:
        spans *= round_.sizes.mean() / round_.sizes.max()
    unseen = (spans * len(round_.rows) / round_.used - 1).clip(min=1e-9)
    return 1 / np.bincount(cell, np.append(variances * unseen, 1)).clip(min=1e-100)
