"""Bounds that hold however often they are looked at, and whenever the labelling stops.

After Waudby-Smith and Ramdas, "Estimating means of bounded random variables by betting". For each total T
that the pool might have, a gambler bets on every draw that the total is higher. If T is true the game is
fair, so by Ville's inequality the capital ever reaches 1/α with probability at most α. Totals at which it has
are ruled out for good. What was labelled before a round is taken off T, which is their sampling without
replacement.

Our draws come one from each stratum, so a game is a whole round. With stake θ, stratum sizes s and a centre
c, the capital is multiplied by

    ∏ (1 + θ s (y − c)) · exp(−θ Σ (y − c)),

where the product runs over the draws and the sum, which T settles, over all the inputs within reach. Its mean
is at most 1, since the draws are independent and 1 + x ≤ exp(x). The capital is spread over several stakes
and centres, which depend only on earlier rounds. A missing answer is taken at its worst for the gambler.

Where rounds cover different parts of the pool, each cell (see `cells`) has a gambler of its own, and T is
ruled out only if the product of their capitals rules out every way of sharing it among the cells.
"""

from collections.abc import Sequence

import numpy as np

from faultsift.core.arrays import Bools, Floats
from faultsift.labelling.audit.estimation import Quantity
from faultsift.labelling.audit.sampling import GONE, Round, cells

_STAKES = np.array([0.02, 0.055, 0.13, 0.265, 0.53])
_STAKE_SHARES = np.array([0.02, 0.06, 0.15, 0.3, 0.47])
"""For a draw of variance 1. The best stake is near √(8 / labels), so these shares favour small audits."""
_LARGEST_LOSS = 0.97
"""The share of the capital that one draw may cost."""
_CENTRES = np.array([0, 0.5, 1])
_CENTRE_SHARES = np.array([0.88, 0.02, 0.08, 0.02])
"""A centre is a share of the sum of a row's limits. Most of the capital goes on one that follows the earlier
rounds, and the rest on these, which serve a large first round."""
_PRIOR_DRAWS, _PRIOR_RATE, _LEAST_VARIANCE = 10, 0.1, 0.02
"""What the gambler expects before the first round, and the least variance that it believes in."""
_OFFSETS = np.geomspace(1e-4, 1, 80)
"""The totals that are tried lie these shares of the range from the estimate."""
_SLACK = 0.02
"""Added to log(1/α), which covers the error of straight lines between the totals tried."""


def lower_bound(rounds: Sequence[Round], scope: Bools, quantity: Quantity, tail: float) -> float:
    """A total over `scope` that the truth is ever below with probability at most `tail`."""
    cell, covers = cells(rounds, scope)
    certain = float(quantity.low[scope].sum())
    games = [
        _capital(rounds, covers[:, number], cell == number, quantity)
        for number in np.flatnonzero(covers.any(axis=0))
    ]
    if not games:
        return certain
    # The logarithm of a capital is convex in the total, so the least total that is left is found by raising
    # the cells' totals step by step, always where that costs the gamblers most.
    steps = np.concatenate([np.diff(totals) for totals, _ in games])
    losses = np.hstack([-np.diff(logs) for _, logs in games]).clip(min=0)
    excesses = sum(logs[:, 0] for _, logs in games) + np.log(tail) - _SLACK
    raised = 0.0
    for loss, excess in zip(losses, np.atleast_1d(excesses), strict=True):
        order = np.argsort(-loss / steps)
        raised = max(
            raised, np.interp(excess, np.r_[0, loss[order].cumsum()], np.r_[0, steps[order].cumsum()])
        )
    return certain + float(raised)


def _capital(
    rounds: Sequence[Round], played: Bools, member: Bools, quantity: Quantity
) -> tuple[Floats, Floats]:
    """Rising totals of one cell, and the logarithm of the capital at each (columns) after each round."""
    values, lows, highs = (np.append(each, 0) * member for each in (quantity.low, *quantity.limits()))
    least, most, inside = values.sum(), quantity.high[member[:GONE]].sum(), np.flatnonzero(member)
    middles, ranges = lows + highs, (highs - lows)[inside]
    every_middle, row_middles, row_lows = middles.sum(), middles[inside], lows[inside]
    mean_range, distinct = ranges.mean(), len(inside) if np.ptp(row_middles) or np.ptp(row_lows) else 1
    gains, stakes = np.zeros((2, len(rounds), len(_CENTRE_SHARES), len(_STAKES)))
    draws, found, room, squares = _PRIOR_DRAWS * np.array(
        [1, _PRIOR_RATE, 1, _PRIOR_RATE * (1 - _PRIOR_RATE)]
    )
    estimates = []
    for number in np.flatnonzero(played).tolist():
        round_, rate = rounds[number], np.clip(found / room, 0, 1)
        # The totals that are hardest to rule out lie a little below the estimate.
        centres = np.r_[rate - np.sign(every_middle) * np.sqrt(rate * (1 - rate) / draws), _CENTRES].clip(
            0, 1
        )
        if round_.steps is None:
            spans, weight, rows = round_.sizes.max(), round_.sizes.mean() * mean_range, distinct
        else:
            spans, rows = round_.spans()[inside], len(inside)
            weight = ranges @ (spans > 0) / max((1 / spans[spans > 0]).sum(), 1e-100)
        drawn, scaled = values[round_.rows], round_.sizes / (weight or np.inf)
        worst = (spans * (centres[:, None] * row_middles[:rows] - row_lows[:rows])).max(axis=1, keepdims=True)
        wanted = _STAKES / np.sqrt(max(squares / draws, _LEAST_VARIANCE)) / (weight or np.inf)
        stakes[number] = stake = np.minimum(wanted, _LARGEST_LOSS / worst.clip(min=1e-100))
        bets = (drawn - centres[:, None] * middles[round_.rows]) * round_.sizes
        counted, reach = values[round_.outside].sum(), every_middle - middles[round_.outside].sum()
        won = np.log1p(stake[:, :, None] * bets[:, None]).sum(axis=2)
        gains[number] = won + stake * (counted + centres[:, None] * reach)
        estimates.append((counted + drawn @ round_.sizes, round_.used))
        draws += member[round_.rows].sum()
        found += scaled @ (drawn * np.sign(middles[round_.rows]))
        room += scaled @ np.abs(middles[round_.rows])
        squares += scaled**2 @ (drawn - rate * middles[round_.rows]) ** 2
    middle = np.average([total for total, _ in estimates], weights=[used + 1 for _, used in estimates])
    around = middle + np.r_[-_OFFSETS, _OFFSETS] * (most - least)
    totals = np.unique(np.r_[least, around.clip(least, most), most])
    start = np.log(np.outer(_CENTRE_SHARES, _STAKE_SHARES))
    logs = (start + gains.cumsum(axis=0))[..., None] - stakes.cumsum(axis=0)[..., None] * totals
    best = logs.max(axis=(1, 2), keepdims=True)
    return totals, best[:, 0, 0] + np.log(np.exp((logs - best).clip(min=-50)).sum(axis=(1, 2)))
