"""Learns how far to trust each signal: Bayesian logistic regression over a choice of alternatives."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faultsift.core.arrays import Floats

_STEPS = 25


class Prior(NamedTuple):
    """A normal belief about a signal's weight, held before any answer."""

    mean: float
    deviation: float
    signed: bool = False
    """Whether the signal can only speak for an alternative. If it seems to speak against, that is chance."""


def fit_weights(
    signals: Floats, counts: Floats, priors: Sequence[Prior], close_enough: float = 0.1
) -> Floats:
    """The likeliest weights, if an alternative's probability is the softmax of its weighted signals.

    `signals` is signals × alternatives × cases, and `counts` (alternatives × cases) how often each was true.
    A signed signal whose weight comes out below 0 is left out, and the others are fitted again.
    The fit ends when a step would gain less than half of `close_enough` in the log-posterior.
    """
    mean, deviation, signed = np.array(priors, dtype=np.float64).T
    kept = np.ones(len(priors), dtype=bool)
    while True:
        weights = np.zeros(len(priors), dtype=np.float32)
        weights[kept] = _newton(signals[kept], counts, mean[kept], deviation[kept] ** -2, close_enough)
        if not (reversed_ := signed * weights < 0).any():
            return weights
        kept &= ~reversed_


def _newton(signals: Floats, counts: Floats, mean: Floats, precision: Floats, close_enough: float) -> Floats:
    """It always starts from the priors' means, so the result depends on the cases alone."""
    # With the true alternatives as the origin, the loss is a plain log-sum-exp and no digits cancel.
    totals = counts.sum(axis=0, dtype=np.float32)
    shares = (counts / np.maximum(totals, 1e-6)).astype(np.float32)
    signals = signals - np.einsum("fkn,kn->fn", signals, shares)[:, None]
    flat = signals.reshape(len(signals), -1)

    def judge(weights: Floats) -> tuple[float, Floats]:
        utility = (weights.astype(np.float32) @ flat).reshape(signals.shape[1:])
        peak = utility.max(axis=0)
        odds = np.exp(np.maximum(utility - peak, -30))
        total = odds.sum(axis=0)
        loss = (totals * (peak + np.log(total))).sum(dtype=np.float64) + precision @ (weights - mean) ** 2 / 2
        return float(loss), odds / total

    weights = mean
    loss, probs = judge(weights)
    for _ in range(_STEPS):
        expected = np.einsum("fkn,kn->fn", signals, probs)
        gradient = (totals * expected).sum(axis=1, dtype=np.float64) + precision * (weights - mean)
        centred = ((signals - expected[:, None]) * np.sqrt(totals * probs)).reshape(flat.shape)
        step = np.linalg.solve(centred @ centred.T + np.diag(precision), gradient)
        if gradient @ step < close_enough:
            return (weights - step).astype(np.float32)
        while (trial := judge(weights - step))[0] > loss and np.abs(step).max() > 1e-6:
            step /= 2
        weights, (loss, probs) = weights - step, trial
    return weights.astype(np.float32)


def against_first(utility: Floats) -> tuple[Floats, Floats]:
    """For alternatives × cases: the log-odds against the first, and the others' probabilities without it."""
    peak = utility[1:].max(axis=0)
    odds = np.exp(np.maximum(utility[1:] - peak, -30))
    total = odds.sum(axis=0)
    return peak + np.log(total) - utility[0], odds / total
