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
from dataclasses import replace
from functools import cached_property

import numpy as np

from faultsift.core.arrays import Bools, Floats
from faultsift.labelling.audit.accuracy import Audit, Audited, Interval, Reading, tail_of
from faultsift.labelling.audit.estimation import Quantity
from faultsift.labelling.audit.sampling import Aim
from faultsift.labelling.audit.terms import Cells, Terms

_LABELS_A_RATIO = 10
"""Until each of several ratios has about this many audit labels, their weights lean on the guesses."""
_FEWEST_FOR_SEVERAL = 30
"""With fewer audit labels in all, only the certain bounds of several ratios are given."""
_PLAUSIBLE = 1.5
"""Standard errors."""
_PRECISION = 1e-5
"""Of a bound, as a share of the range that is certain."""


class Ratio:
    """What an `audit` says of some `terms`. Its rounds of disputes count only for a `change`."""

    def __init__(self, terms: Terms, audit: Audit, *, change: bool = False) -> None:
        self._audit, self._change, cells = audit, change, terms.cells
        self._known, self._exclusive, self._rest = terms.known, terms.exclusive, terms.rest
        varies = (terms.cases != terms.cases[0]).any(axis=(0, 1, 2))
        self.live = (cells.by_row(varies * 1.0) > 0) | (terms.rest.rows if terms.rest else False)
        """The rows whose label can matter."""
        self.open = self.live & ~terms.known
        """Those of them that have none."""
        live, open_ = self.live[cells.rows], self.open[cells.rows]
        self._signs = np.array([1.0, -1.0])[: len(terms.usual[0]), None]
        self._base = cells.by_ratio(np.where(live, terms.usual, terms.cases[0]))
        settled = cells.by_ratio(np.where(open_, 0, np.where(live, terms.actual, terms.cases[0])))
        self._groups, self._cases = _grouped(terms, self.open, settled)
        # From here on, only how far the live rows lie from the usual.
        self._cells, self._varies = cells.among(live), varies[live]
        self._chances, known = terms.chances.compress(live, -1), terms.known[self._cells.rows]
        self._limits, actual = (
            (each - terms.usual).compress(live, -1) for each in (terms.cases, terms.actual)
        )
        self._actual = np.where(known, actual, 0)
        self._expected = np.einsum("otsc,oc->tsc", self._limits, self._chances)
        self._guess = np.where(known, actual, self._expected)

    @cached_property
    def certain(self) -> tuple[float, float]:
        """The bounds that hold whatever the missing labels are. Both are NaN if nothing is counted."""
        above, below = self._cases[:, 0], self._cases[:, 1]
        low, high = (side * _least_ratios(side * above, below, self._groups) for side in (1, -1))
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
    def _kinds(self) -> tuple[Bools, Bools, Bools]:
        """Which of several ratios have a numerator of 0, which surely count some input, and which may."""
        above, below = self._cases[:, 0], self._cases[:, 1]
        sizes = np.array([np.abs(above).max(axis=0), below.min(axis=0), below.max(axis=0)])
        some, sure, possible = self._groups.by_ratio(sizes) > 0
        return ~some & (self._base[0].size > 1), sure, possible

    @cached_property
    def _guessed(self) -> Floats:
        """The totals by the labels, and by the guesses where there are none."""
        return self._base + self._cells.by_ratio(self._guess)

    @cached_property
    def _reading(self) -> Reading:
        spread = self._aim(self._tangent(self._guessed), 0.01).spread
        return Reading(self._audit, self.live, disputes=self._change, spread=spread)

    @property
    def _audited(self) -> int:
        return int(np.count_nonzero(self._known[self._reading.drawn]))

    @cached_property
    def _totals(self) -> Floats:
        """Near enough to weigh several ratios by. With few labels for each, they stay near the guesses."""
        totals, weights = self._guessed, self._reading.sample.row_weights()
        trust = self._audited / (self._audited + _LABELS_A_RATIO * totals.shape[-1])
        surprises = (self._guess - self._expected) * (weights[self._cells.rows] - 1).clip(min=0)
        return self._possible(totals + trust * self._cells.by_ratio(surprises))

    def _pilots(self, side: int) -> list[Floats]:
        """The totals with as many losses as a lower bound allows for, or as few. A change tries both."""
        if self._totals[0].size == 1:
            return [self._totals]
        sample, sizes = self._reading.sample, self._cells.by_row(np.abs(self._actual[1]).sum(axis=0))
        drawn = (sample.weights - 1).clip(min=0) * sizes[sample.rows]
        error = np.sqrt(drawn @ drawn + 1) / (drawn.sum() + 1)
        unseen = self._totals - self._base - self._cells.by_ratio(self._actual)
        ways = (-1, 1) if len(self._signs) > 1 else (-side,)
        return [self._possible(self._totals + np.expm1(way * _PLAUSIBLE * error) * unseen) for way in ways]

    def _possible(self, totals: Floats) -> Floats:
        return totals.clip(
            *self._groups.by_ratio(np.array([self._cases.min(axis=0), self._cases.max(axis=0)]))
        )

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
        cases, actual, guess = self._weighed(weights, self._limits, self._actual, self._guess)
        (least, most), actual = self._extremes(cases, weights), self._cells.by_row(actual)
        low, high = np.where(self._known, actual, least), np.where(self._known, actual, most)
        loss = Quantity(low, high, np.minimum(least, low).clip(max=0), np.maximum(most, high).clip(min=0))
        return loss, self._cells.by_row(guess), float((weights * self._base).sum())

    def _weighed(self, weights: Floats, *terms: Floats) -> list[Floats]:
        """Each cell's loss."""
        by_cell = (-weights).take(self._cells.ratios, axis=-1)
        return [np.einsum("...tsc,tsc->...c", each, by_cell) for each in terms]

    def _extremes(self, cases: Floats, weights: Floats) -> list[Floats]:
        """Each row's least and greatest loss."""
        cells, rest, found = self._cells, self._rest, []
        misses = -(weights * rest.miss).sum(axis=(0, 1)) if rest else np.zeros(cells.shape[0])
        for pick in (np.minimum, np.maximum):
            own, unlisted = pick.reduce(cases), pick(misses, 0)
            if self._exclusive:
                move = pick(cells.by_row(own - cases[0], pick), pick.reduce(unlisted) * self.live)
                found.append(cells.by_row(cases[0]) + move)
            else:
                own = own - unlisted[cells.ratios] * self._varies if rest else own
                found.append(cells.by_row(own) + unlisted.sum() * self.live)
        return found

    def _aim(self, weights: Floats, floor: float) -> Aim:
        (cases,), by_row = self._weighed(weights, self._limits), self._cells.by_row
        means, (least, most) = (cases * self._chances).sum(axis=0), self._extremes(cases, weights)
        variances = by_row(((cases - means) ** 2 * self._chances).sum(axis=0)) + floor * (most - least) ** 2
        return Aim(by_row(means), self.live * (np.sqrt(variances + 1e-6 * variances.max()) + 1e-100))

    def _solve(self, totals: Floats, total: Callable[[Quantity, Floats], float], side: int = 0) -> float:
        """The value at which a `total` of the losses is just what it allows. A bound errs to its `side`."""
        low, high = self.certain
        if not low < high:
            return low

        def spare(value: float) -> float:
            loss, guess, allowed = self._losses(self._tangent(totals, value, side))
            return allowed - total(loss, guess)

        # If no label moves a denominator, `spare` falls as the value rises.
        if not (self._limits[:, 1].any() or (self._rest and self._rest.miss[1].any())):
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


def _grouped(terms: Terms, open_rows: Bools, settled: Floats) -> tuple[Cells, Floats]:
    """The open cells and their cases. Each ratio has one more for all `settled`, and one for the rest."""
    kept = open_rows[terms.cells.rows]
    cells, count = terms.cells.among(kept), settled.shape[-1]
    parts = [terms.cases.compress(kept, -1), np.broadcast_to(settled, (len(terms.cases), *settled.shape))]
    if terms.rest:
        unlisted = open_rows.sum() - np.bincount(cells.ratios, minlength=count)
        parts.append(np.multiply.outer([0, 1], terms.rest.miss * unlisted))
    ratios = np.append(cells.ratios, np.tile(np.arange(count), len(parts) - 1))
    return Cells(ratios, np.full(len(ratios), -1), cells.shape), np.concatenate(parts, axis=-1)


def _least_ratios(numerators: Floats, denominators: Floats, cells: Cells) -> Floats:
    """The least that each ratio can be, whichever case each row has, by Dinkelbach's iteration."""
    chosen, ratios = denominators.argmax(axis=0), np.full((numerators.shape[1], cells.shape[0]), np.inf)
    while True:
        above, below = (
            cells.by_ratio(np.take_along_axis(each, chosen[None], 0)[0])
            for each in (numerators, denominators)
        )
        found = np.divide(above, below, out=ratios.copy(), where=below > 0)
        if not (found < ratios).any():
            return np.where(np.isinf(ratios), np.nan, ratios)
        ratios = np.minimum(ratios, found)
        chosen = (numerators - np.nan_to_num(ratios, posinf=0)[:, cells.ratios] * denominators).argmin(axis=0)


def _least_mean(ratios: Floats, sure: Bools) -> float:
    """The least mean of the `ratios` that are `sure` to be counted, with any of the others that can be."""
    others = np.sort(ratios[~sure & ~np.isnan(ratios)])
    counts = sure.sum() + np.arange(len(others) + 1)
    return float(
        ((ratios[sure].sum() + np.append(0, others.cumsum())) / counts.clip(min=1))[counts > 0].min()
    )
