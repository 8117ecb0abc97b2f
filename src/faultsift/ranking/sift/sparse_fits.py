"""Fits to a sparse matrix of texts × phrases.

Both work with a number for each text, since there are far more phrases, and go through the matrix phrase by
phrase, so that those numbers stay in the processor's cache. scikit-learn would take longer to import.
"""

from typing import TYPE_CHECKING

import numpy as np

from faultsift.core.arrays import Floats

if TYPE_CHECKING:
    from scipy import sparse

_TOLERANCE = 1e-3
_MOST_STEPS = 200
_SPARE_AXES = 10


def ridge(examples: "sparse.csr_array", targets: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The slopes (phrases × fits) and intercepts of ridge regressions with a penalty of 1.

    `targets` and `weights` are examples × fits. The fits share their products with the matrix and nothing
    else: each takes its own steps of conjugate gradients.
    """
    by_phrase = examples.tocsc()
    roots, totals = np.sqrt(weights), np.maximum(weights.sum(axis=0), 1e-12)

    def mean(values: Floats) -> Floats:
        return (weights * values).sum(axis=0) / totals

    def centred(values: Floats) -> Floats:
        return (roots * (values - mean(values))).astype(np.float32)

    direction = residual = centred(targets)
    solution, left = np.zeros_like(residual), (residual**2).sum(axis=0)
    enough = _TOLERANCE**2 * left + 1e-20
    for _ in range(_MOST_STEPS):
        if not (going := left > enough).any():
            break
        image = centred(by_phrase @ (by_phrase.T @ (roots * direction))) + direction
        step = going * left / np.maximum((direction * image).sum(axis=0), 1e-30)
        solution, residual, before = solution + step * direction, residual - step * image, left
        left = (residual**2).sum(axis=0)
        direction = residual + going * left / np.maximum(before, 1e-30) * direction
    slopes = examples.T @ (roots * solution)
    return slopes, mean(targets - examples @ slopes)


def leading_axes(examples: "sparse.csr_array", count: int) -> Floats:
    """Phrases × up to `count`: the leading right singular vectors, by a randomised range finder."""
    shape = examples.shape[0], count + _SPARE_AXES
    mixtures = np.random.default_rng(0).standard_normal(shape, dtype=np.float32)
    by_phrase = examples.tocsc()
    for _ in range(2):
        mixtures = _orthonormal((by_phrase @ (by_phrase.T @ mixtures)).astype(np.float64)).astype(np.float32)
    return _orthonormal(by_phrase.T @ mixtures, count)


def _orthonormal(columns: Floats, count: int | None = None) -> Floats:
    """A basis of the leading `count` directions of `columns`, or of all that are more than rounding."""
    squares, turns = np.linalg.eigh((columns.T @ columns).astype(np.float64))
    kept = np.flatnonzero(squares > 100 * np.finfo(columns.dtype).eps * squares[-1])[::-1][:count]
    return columns @ (turns[:, kept] / np.sqrt(squares[kept])).astype(columns.dtype)
