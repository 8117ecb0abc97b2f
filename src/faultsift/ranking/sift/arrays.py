"""Arithmetic that Sift's parts share.

Only the set-up of a large pool imports SciPy, which takes longer to load than a small one takes to rank.
"""

from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np

from faultsift.core.arrays import Floats, Ints
from faultsift.core.progress import track

T = TypeVar("T")

_CHUNK_VALUES = 1 << 20
_SLOW = 5_000


def chunks(count: int, width: int) -> Iterator[slice]:
    """Slices over `count` rows of `width` values, small enough to stay in the processor's cache."""
    step = max(8, _CHUNK_VALUES // width)
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def tracked(steps: Iterable[T], description: str, inputs: int) -> Iterable[T]:
    """The `steps`, showing progress if there are enough `inputs` for anyone to wait."""
    return track(steps, description) if inputs >= _SLOW else steps


def sample(count: int, most: int) -> Ints:
    """Up to `most` of `count` rows, always the same. Files are often sorted, so they are drawn at random."""
    return np.random.default_rng(0).choice(count, min(count, most), replace=False)


def by_value(values: Ints, count: int) -> list[Ints]:
    """The places of each value from 0 to `count` − 1."""
    order = np.argsort(values.astype(np.min_scalar_type(count)), kind="stable")
    return np.split(order, np.cumsum(np.bincount(values, minlength=count))[:-1])


def at_candidates(values: Floats, candidates: Ints) -> Floats:
    """Candidates × inputs, out of inputs × outcomes."""
    return np.take(values, candidates + values.shape[1] * np.arange(len(values)))


def softmax(scores: Floats, axis: int = 1) -> Floats:
    """Probabilities along `axis`, none so small that arithmetic on it is slow."""
    weights = np.exp(np.maximum(scores - scores.max(axis=axis, keepdims=True), -40))
    weights /= weights.sum(axis=axis, keepdims=True)
    return weights


def expit(log_odds: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-log_odds))


def logit(chances: Floats) -> Floats:
    return np.log(chances) - np.log1p(-chances)


def falling(values: Floats) -> Floats:
    """The nearest sequence that never rises: neighbours that do are pooled, and get their mean."""
    means: list[float] = []
    counts: list[int] = []
    for mean in values.tolist():
        count = 1
        while means and means[-1] < mean:
            count += (pooled := counts.pop())
            mean += (means.pop() - mean) * pooled / count
        means.append(mean)
        counts.append(count)
    return np.repeat(means, counts)


def tamed(values: Floats) -> Floats:
    """`values` near 0, and their logarithm far from it."""
    return np.sign(values) * np.log1p(np.abs(values))


def standardised(values: Floats) -> Floats:
    return ((values - values.mean()) / (values.std() + 1e-2)).clip(-5, 5)


def normal_scores(values: Floats, among: Floats) -> Floats:
    """Where `values` rank `among` others, as quantiles of a normal distribution. A missing one gets 0."""
    from statistics import NormalDist

    among = np.sort(among[~np.isnan(among)])
    distinct, places = np.unique(values, return_inverse=True)
    ranks = np.searchsorted(among, distinct, "left") + np.searchsorted(among, distinct, "right")
    scores = np.fromiter(map(NormalDist().inv_cdf, ((ranks + 1) / (2 * len(among) + 2)).tolist()), float)
    return np.where(np.isnan(values), 0, scores[places])


def squared_distances(points: Floats, others: Floats) -> Floats:
    """Points × others."""
    squares = points @ (-2 * others.T)
    squares += np.einsum("ij,ij->i", points, points)[:, None]
    squares += np.einsum("ij,ij->i", others, others)
    return np.maximum(squares, 0, out=squares)
