"""Any metric's value and bounds, from the audit.

"The ratio is at least r" means "the total of numerator − r × denominator is at least 0", which the audit can
bound. The interval is the values of r that it cannot rule out, as in Fieller's method. Each row is taken as
what it would add if the model were right, which is known, and a loss from that, which is sampled.

A mean or a difference of ratios is tested as one such total, with each ratio weighted by its estimated
denominator. The error in that is the product of the errors in the denominators and in the ratios. To keep it
small, a bound takes its weights from where the totals would be if the truth lay at that bound.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from faultsift.core.arrays import Bools, Floats
from faultsift.labelling.audit.accuracy import Audit, Audited, Interval, Reading, tail_of
from faultsift.labelling.audit.estimation import Quantity
from faultsift.labelling.audit.sampling import Aim

_LABELS_A_RATIO = 10
"""Until each of several ratios has about this many audit labels, their weights lean on the guesses."""
_FEWEST_FOR_SEVERAL = 30
"""With fewer audit labels in all, only the certain bounds of several ratios are given."""
_PLAUSIBLE = 1.5
"""Standard errors."""
_PRECISION = 1e-5
"""Of a bound, as a share of the range that is certain."""


@dataclass(frozen=True)
class Terms:
    """A metric's rows. The last four axes are numerator or denominator, model, ratio and row.

    The metric is the first model's mean ratio, less the second's if there are two. Higher is better.
    """

    known: Bools
    actual: Floats
    """Read where `known`."""
    usual: Floats
    """See `Metric.usual`."""
    cases: Floats
    chances: Floats
    """By case, ratio and row."""
    exclusive: bool = False
    """Whether a row leaves the first case in one ratio at most, as an input has only one class."""

    def within(self, scope: Bools) -> "Terms":
        if scope.all():
            return self
        actual, usual, cases = (np.where(scope, each, 0) for each in (self.actual, self.usual, self.cases))
        return replace(self, actual=actual, usual=usual, cases=cases)

    def merged(self) -> "Terms":
        """Two models' ratios over the same denominators are one ratio, whose bounds are tighter."""
        if len(self.usual[0]) == 1 or (self.cases[:, 1, 0] != self.cases[:, 1, 1]).any():
            return self
        actual, usual, cases = (
            np.stack([each[..., 0, :1, :, :] - each[..., 0, 1:, :, :], each[..., 1, :1, :, :]], axis=-4)
            for each in (self.actual, self.usual, self.cases)
        )
        return replace(self, actual=actual, usual=usual, cases=cases)


class Ratio:
    """What an `audit` says of some `terms`. Its rounds of disputes count only for a `change`."""

    def __init__(self, terms: Terms, audit: Audit, *, change: bool = False) -> None:
        self._terms, self._audit, self._change = terms, audit, change
        self.live = (terms.cases != terms.cases[0]).any(axis=(0, 1, 2, 3))
        """The rows whose label can matter."""
        self.open = self.live & ~terms.known
        """Those of them that have none."""
        self._signs = np.array([1.0, -1.0])[: len(terms.usual[0]), None]
        self._settled = np.where(self.live, terms.actual, terms.cases[0]).sum(axis=-1, where=~self.open)
        self._base = np.where(self.live, terms.usual, terms.cases[0]).sum(axis=-1)
        # From here on, only how far the live rows lie from the usual.
        self._known, self._chances = terms.known[self.live], terms.chances.compress(self.live, -1)
        self._limits, self._actual = (
            (each - terms.usual).compress(self.live, -1) for each in (terms.cases, terms.actual)
        )
        self._expected = np.einsum("otskn,okn->tskn", self._limits, self._chances)
        self._guess = np.where(self._known, self._actual, self._expected)

    @cached_property
    def certain(self) -> tuple[float, float]:
        """The bounds that hold whatever the missing labels are. Both are NaN if nothing is counted."""
        low, high = (side * _least_ratios(side * self._cases[:, 0], self._cases[:, 1]) for side in (1, -1))
        sure = self._kinds[1]
        if np.isnan(low).all(axis=1).any():
            return math.nan, math.nan
        lows = [_least_mean(*each) for each in zip(low, sure, strict=True)]
        highs = [-_least_mean(*each) for each in zip(-high, sure, strict=True)]
        return lows[0] - sum(highs[1:]), highs[0] - sum(lows[1:])

    @cached_property
    def value(self) -> float:
        return self._solve(self._totals, self._reading.value)

    def bound(self, side: int, tail: float, *, anytime: bool) -> float:
        """The lower bound if `side` is -1, and the upper if 1."""
        if self._audited < (1 if self._base[0].size == 1 else _FEWEST_FOR_SEVERAL):
            return self.certain[side > 0]
        total = self._reading.lower if side > 0 else self._reading.upper
        pilots = self._pilots(side)
        bounds = [
            self._solve(one, lambda loss, _: total(loss, tail, anytime=anytime), side) for one in pilots
        ]
        return max(bounds) if side > 0 else min(bounds)

    def proves(self, side: int, bar: float, tail: float, *, anytime: bool = True) -> bool:
        """Whether that `bound` lies beyond the `bar`. It takes one test, and not a search."""
        loss, _, allowed = self._losses(self._weights(bar))
        if side > 0:
            return self._reading.lower(loss, tail, anytime=anytime) > allowed + 1e-9
        return self._reading.upper(loss, tail, anytime=anytime) <= allowed + 1e-9

    def interval(self, confidence: float, *, anytime: bool) -> Audited:
        low, high = (self.bound(side, tail_of(confidence), anytime=anytime) for side in (-1, 1))
        loss = self._losses(self._weights(self.value))[0]
        found = self._reading.described(Interval(self.value, low, high), loss, confidence, anytime=anytime)
        return replace(found, supported=found.supported or low == high)

    def aim(self, floor: float) -> Aim:
        """Where the value is least known. Each row's variance is raised as if by a chance of `floor`."""
        # At either end of its range, a ratio would take no interest in one kind of row.
        middle = np.clip(self.value, *np.interp([0.05, 0.95], [0, 1], self.certain))
        return self._aim(self._weights(float(middle)), floor)

    @cached_property
    def _cases(self) -> Floats:
        """Those of the open rows, and as one more row the totals of all others."""
        cases = self._terms.cases.compress(self.open, -1)
        return np.concatenate([cases, np.broadcast_to(self._settled, cases.shape[:-1])[..., None]], axis=-1)

    @cached_property
    def _kinds(self) -> tuple[Bools, Bools, Bools]:
        """Which of several ratios have a numerator of 0, which surely count some input, and which may."""
        above, below = self._cases[:, 0], self._cases[:, 1]
        zero = ~above.any(axis=(0, -1)) & (self._base[0].size > 1)
        return zero, below.min(axis=0).max(axis=-1) > 0, below.max(axis=(0, -1)) > 0

    @cached_property
    def _reading(self) -> Reading:
        spread = self._aim(self._tangent(self._base + self._guess.sum(axis=-1)), 0.01).spread
        return Reading(self._audit, self.live, disputes=self._change, spread=spread)

    @property
    def _audited(self) -> int:
        return int(np.count_nonzero(self._terms.known[self._reading.drawn]))

    @cached_property
    def _totals(self) -> Floats:
        """Near enough to weigh several ratios by. With few labels for each, they stay near the guesses."""
        totals, sample = self._base + self._guess.sum(axis=-1), self._reading.sample
        weights = sample.counted + np.bincount(sample.rows.clip(min=0), sample.weights, len(self.live))
        trust = self._audited / (self._audited + _LABELS_A_RATIO * totals.shape[-1])
        totals += trust * (self._guess - self._expected) @ (weights[self.live] - 1).clip(min=0)
        return self._possible(totals)

    def _pilots(self, side: int) -> list[Floats]:
        """The totals with as many losses as a lower bound allows for, or as few. A change tries both."""
        if self._totals[0].size == 1:
            return [self._totals]
        sample, sizes = self._reading.sample, np.zeros(len(self.live))
        sizes[self.live] = np.abs(np.where(self._known, self._actual[1], 0)).sum(axis=(0, 1))
        drawn = (sample.weights - 1).clip(min=0) * sizes[sample.rows]
        error = np.sqrt(drawn @ drawn + 1) / (drawn.sum() + 1)
        unseen = self._totals - self._base - self._guess.sum(axis=-1, where=self._known)
        ways = (-1, 1) if len(self._signs) > 1 else (-side,)
        return [self._possible(self._totals + np.expm1(way * _PLAUSIBLE * error) * unseen) for way in ways]

    def _possible(self, totals: Floats) -> Floats:
        return totals.clip(self._cases.min(axis=0).sum(axis=-1), self._cases.max(axis=0).sum(axis=-1))

    def _tangent(self, totals: Floats, value: float | None = None, side: int = 0) -> Floats:
        """Weights under which the terms total 0 if the metric is `value`, by default that of the `totals`.

        A class that is never found adds 0 if it occurs at all, which only a bound against it assumes.
        """
        zero, sure, possible = self._kinds
        free = ~zero & (sure | (totals[1] >= np.minimum(0.5, (totals[1] * ~zero).max(axis=1, keepdims=True))))
        count = (free | (zero & (sure | (possible & (side * self._signs < 0))))).sum(axis=1, keepdims=True)
        weights, ratios = np.array([free / count.clip(min=1), totals[0]]) / totals[1].clip(min=1e-9)
        if value is not None:  # the rarest ratios are the least known, and take most of the difference
            shares = weights * count / max(weights.sum(), 1e-100)
            ratios = ratios + self._signs * shares * (value - (self._signs * weights * totals[0]).sum())
        return self._signs * weights * np.array([np.ones_like(ratios), -ratios])

    def _weights(self, value: float) -> Floats:
        return self._tangent(self._totals, value)

    def _losses(self, weights: Floats) -> tuple[Quantity, Floats, float]:
        """The rows' losses, their guesses, and the total at which the weighted terms come to 0."""
        cases = -np.einsum("otskn,tsk->okn", self._limits, weights)
        actual, guess = (-np.einsum("tskn,tsk->n", each, weights) for each in (self._actual, self._guess))
        least, most = self._extremes(cases)
        low, high = np.where(self._known, actual, least), np.where(self._known, actual, most)
        columns = np.zeros((5, len(self.live)))
        columns[:, self.live] = (
            low,
            high,
            np.minimum(least, low).clip(max=0),
            np.maximum(most, high).clip(min=0),
            guess,
        )
        return Quantity(*columns[:4]), columns[4], float((weights * self._base).sum())

    def _extremes(self, cases: Floats) -> tuple[Floats, Floats]:
        if not self._terms.exclusive:
            return cases.min(axis=0).sum(axis=0), cases.max(axis=0).sum(axis=0)
        first, moves = cases[0].sum(axis=0), cases - cases[0]
        return first + moves.min(axis=(0, 1)), first + moves.max(axis=(0, 1))

    def _aim(self, weights: Floats, floor: float) -> Aim:
        cases = -np.einsum("otskn,tsk->okn", self._limits, weights)
        means, (least, most) = (cases * self._chances).sum(axis=0), self._extremes(cases)
        variances = ((cases - means) ** 2 * self._chances).sum(axis=(0, 1)) + floor * (most - least) ** 2
        risks, spread = np.zeros((2, len(self.live)))
        risks[self.live] = means.sum(axis=0)
        spread[self.live] = np.sqrt(variances + 1e-6 * variances.max(initial=0)) + 1e-100
        return Aim(risks, spread)

    def _solve(self, totals: Floats, total: Callable[[Quantity, Floats], float], side: int = 0) -> float:
        """The value at which a `total` of the losses is just what it allows. A bound errs to its `side`."""
        low, high = self.certain
        if not low < high:
            return low

        def spare(value: float) -> float:
            loss, guess, allowed = self._losses(self._tangent(totals, value, side))
            return allowed - total(loss, guess)

        if not self._limits[:, 1].any():  # no label moves a denominator, so `spare` falls as the value rises
            return float(np.clip(low + spare(low), low, high))
        if spare(low) <= 1e-12:
            return low
        if spare(high) >= -1e-12:
            return high
        from scipy.optimize import brentq

        step = _PRECISION * (high - low)
        # SciPy holds its function in a reference cycle, which would keep this ratio's arrays alive.
        root = brentq(lambda value, function: function(value), low, high, args=(spare,), xtol=step)
        return float(np.clip(root + side * step, low, high))


def _least_ratios(numerators: Floats, denominators: Floats) -> Floats:
    """The least that each ratio can be, whichever case each row has, by Dinkelbach's iteration."""
    chosen, ratios = denominators.argmax(axis=0), np.full(numerators.shape[1:-1], np.inf)
    while True:
        above, below = (
            np.take_along_axis(each, chosen[None], 0)[0].sum(axis=-1) for each in (numerators, denominators)
        )
        found = np.divide(above, below, out=ratios.copy(), where=below > 0)
        if not (found < ratios).any():
            return np.where(np.isinf(ratios), np.nan, ratios)
        ratios = np.minimum(ratios, found)
        chosen = (numerators - np.nan_to_num(ratios, posinf=0)[..., None] * denominators).argmin(axis=0)


def _least_mean(ratios: Floats, sure: Bools) -> float:
    """The least mean of the `ratios` that are `sure` to be counted, with any of the others that can be."""
    others = np.sort(ratios[~sure & ~np.isnan(ratios)])
    counts = sure.sum() + np.arange(len(others) + 1)
    return float(
        ((ratios[sure].sum() + np.append(0, others.cumsum())) / counts.clip(min=1))[counts > 0].min()
    )
