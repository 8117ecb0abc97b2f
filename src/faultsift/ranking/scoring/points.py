"""One space in which to tell which inputs would teach a model the same thing."""

import numpy as np

from faultsift.core.arrays import Floats, Ints
from faultsift.ranking.base import Evidence
from faultsift.ranking.scoring.embedding import unit
from faultsift.ranking.sift.space import Axes, on_sphere
from faultsift.ranking.sift.words import Words

_MOST_STEPS = 2_000


def points(evidence: Evidence) -> Floats:
    """A unit vector for each input, in which its trace, the encoder's view and its words weigh the same.

    Without any of them the model's outputs stand in.
    """
    return evidence.once(points, lambda: unit(np.hstack([*map(_centred, _views(evidence))])))


def _views(evidence: Evidence) -> list[Floats]:
    pool = evidence.pool
    views = [view for view in (pool.trace, pool.encoded) if view is not None]
    words = evidence.once((Words, True), lambda: Words.of(pool, evidence.reference))  # shared with Sift
    if words := words or Words.of(pool, None, "output"):
        views.append(words.topics())
    if views:
        return views
    if "probs" in pool.task.holds:
        return [np.sqrt(pool.probs.clip(0))]
    numbers = pool.task.uncertainty(pool) if pool.value is None else pool.value
    return [numbers[:, None].astype(np.float32)]


def _centred(view: Floats) -> Floats:
    axes = Axes.of([view])
    return on_sphere(axes.plain(axes.white([view])), lift=1)


def far_apart(factors: list[Floats], rng: np.random.Generator, *, draw: bool) -> Ints:
    """Every row, each the furthest from those before it, or with `draw` drawn by its squared distance.

    A row's vector is the outer product of its `factors`, and the longest comes first. After `_MOST_STEPS`
    the distances are no longer updated.
    """
    shuffled = rng.permutation(len(factors[0]))
    factors = [factor[shuffled] for factor in factors]
    squares = np.prod([np.vecdot(factor, factor) for factor in factors], axis=0, dtype=np.float64)
    nearest, order = np.full(len(squares), np.inf), [int(squares.round(4).argmax())]
    while True:
        dots = np.prod([factor @ factor[order[-1]] for factor in factors], axis=0)
        nearest = np.minimum(nearest, (squares + squares[order[-1]] - 2 * dots).clip(0))
        nearest[order[-1]] = -1
        appeal = nearest / rng.exponential(size=len(nearest)) if draw else nearest
        if len(order) == min(len(nearest), _MOST_STEPS):
            return shuffled[np.append(order, np.argsort(-appeal, kind="stable"))[: len(nearest)]]
        order.append(int(appeal.argmax()))
