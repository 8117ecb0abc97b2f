"""Kernel ridge regression, through a few landmarks (the Nyström method)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from faultsift.core.arrays import Array, Floats, Ints
from faultsift.outputs.rows import extended
from faultsift.ranking.sift.arrays import at_candidates, chunks, squared_distances
from faultsift.ranking.sift.candidates import Candidates
from faultsift.ranking.sift.space import Projected

_LANDMARKS = 320
_MOST_HELD = 50_000
"""The most inputs whose features are held. Of a larger pool, a batch reads only a shortlist's."""
_MOST_RECENT = 25_000
"""The most of those that are remembered. One shortlist is much like the last."""
_RESIDUAL_PENALTY = 1.5
_JITTER = 1e-3
_BLOCK = 256
_STRIP = 160
_MANY_OUTCOMES = 96
"""From here on it is cheaper to fetch each input's candidates than to predict every outcome."""


@dataclass(frozen=True)
class Kernel:
    """A Gaussian kernel, approximated by the dot products of features."""

    landmarks: Floats
    width: float
    unmix: Floats

    @classmethod
    def through(cls, landmarks: Floats) -> "Kernel":
        """Its width is the median squared distance between the `landmarks`."""
        between = squared_distances(landmarks.astype(np.float64), landmarks.astype(np.float64))
        apart = between[between > 1e-6]
        width = float(np.median(apart)) if len(apart) else 1.0
        root = np.linalg.cholesky(np.exp(-between / width) + _JITTER * np.eye(len(landmarks)))
        return cls(landmarks, width, _inverse(root).astype(np.float32))

    def features(self, points: Floats) -> Floats:
        """Points × landmarks."""
        features = np.empty((len(points), len(self.landmarks)), dtype=np.float32)
        for rows in chunks(len(points), len(self.landmarks)):
            exponents = squared_distances(points[rows], self.landmarks)
            exponents *= -1 / self.width
            np.exp(np.maximum(exponents, -30, out=exponents), out=exponents)
            _times(self.unmix, exponents, out=features[rows])
        return features


class LazyFeatures(NamedTuple):
    """A kernel and the points whose features it gives. Those would take several times the room."""

    kernel: Kernel
    points: Floats | Projected


class _RecentFeatures:
    """Works out the features of the rows that are read, unless it was asked to `hold` them."""

    def __init__(self, kernel: Kernel, points: Floats | Projected) -> None:
        self._kernel, self._points, self.shape = kernel, points, (len(points), len(kernel.landmarks))
        self._held: Floats = np.empty((0, self.shape[1]), dtype=np.float32)
        self._places = np.full(len(points), -1, dtype=np.int32)

    def hold(self, rows: Ints) -> None:
        if len(rows) > _MOST_RECENT:
            return
        if len(self._held) + len(new := rows[self._places[rows] < 0]) > _MOST_RECENT:
            self._places[:], self._held, new = -1, self._held[:0].copy(), rows
        self._places[new] = len(self._held) + np.arange(len(new))
        self._held = extended(self._held, self._kernel.features(self._points[new]))

    def __getitem__(self, rows: Ints) -> Floats:
        if ((places := self._places[rows]) >= 0).all():
            return self._held[places]
        return self._kernel.features(self._points[rows])


def kernel_features(points: Floats, doubt: Floats) -> Floats | LazyFeatures:
    """Features whose landmarks favour inputs with more `doubt` (0 to 1), since labels are spent there."""
    appeal = np.sqrt(doubt.clip(0), dtype=np.float64)
    appeal += 0.3 * appeal.mean() + 1e-9
    count = min(len(points), _LANDMARKS)
    chosen = np.random.default_rng(0).choice(len(points), count, False, appeal / appeal.sum())
    kernel = Kernel.through(points[chosen])
    return kernel.features(points) if len(points) <= _MOST_HELD else LazyFeatures(kernel, points)


class Ridge:
    """A ridge regression, from the sums of its features' products with themselves and with the targets."""

    def __init__(self, gram: Floats, moments: Floats, penalty: float = 0.3) -> None:
        unmix = _inverse(np.linalg.cholesky(gram + penalty * np.eye(len(gram))))
        self.weights: Floats = (unmix.T @ (unmix @ moments)).astype(np.float32)
        self._unmix = unmix.astype(np.float32)

    def leverage(self, features: Floats) -> Floats:
        """How much of each fitted value is due to that example's own target."""
        whitened = _times(self._unmix, features, out=np.empty_like(features))
        return np.minimum(np.einsum("ij,ij->i", whitened, whitened), 0.99)


class ResidualRidge:
    """How the model is wrong in each region: predicts each candidate's residual, and that of a fault."""

    def __init__(self, features: Floats | LazyFeatures, candidates: Candidates) -> None:
        self._features = _RecentFeatures(*features) if isinstance(features, LazyFeatures) else features
        count, width = self._features.shape
        self._candidates = candidates
        self._summed = 0
        self._gram: Floats = np.zeros((width, width))
        self._moments: Floats = np.zeros((width, candidates.width + 1))
        self._ridge: Ridge | None = None
        self._fitted = np.zeros(count, dtype=bool)
        self._own = np.zeros((len(candidates.outcomes) + 1, count), dtype=np.float32)

    def fit(self, rows: Ints, labels: Array) -> None:
        """`rows` and `labels` are all answers so far, in order."""
        # Whole blocks are summed once and at fixed places, so that rounding depends on the answers alone.
        while self._summed + _BLOCK <= len(rows):
            block = slice(self._summed, self._summed + _BLOCK)
            self._gram, self._moments = self._with(rows[block], labels[block])
            self._summed += _BLOCK
        if len(rows):
            self._ridge = Ridge(*self._with(rows[self._summed :], labels[self._summed :]), _RESIDUAL_PENALTY)

    def expect(self, rows: Ints) -> None:
        """Hear of `rows` that are about to be predicted, and will probably be again."""
        if self._ridge is not None and isinstance(self._features, _RecentFeatures):
            self._features.hold(rows)

    def predict(self, rows: Ints) -> Floats:
        """(Candidates + 1) × rows. For an answered input it is what it would be without that answer."""
        columns = self._columns(rows)
        if self._ridge is None:
            return np.zeros(columns.shape, dtype=np.float32)
        features, by_target = self._features[rows], np.ascontiguousarray(self._ridge.weights.T)
        if self._candidates.width < _MANY_OUTCOMES:
            predicted = at_candidates(features @ by_target.T, columns)
        else:
            predicted = np.array([np.vecdot(by_target[each], features) for each in columns])
        if len(own := np.flatnonzero(self._fitted[rows])):
            leverage = self._ridge.leverage(features[own])
            predicted[:, own] = (predicted[:, own] - leverage * self._own[:, rows[own]]) / (1 - leverage)
        return predicted

    def _with(self, rows: Ints, labels: Array) -> tuple[Floats, Floats]:
        features, residuals = self._features[rows], self._candidates.residuals(rows, labels)
        targets = np.column_stack([residuals, -at_candidates(residuals, self._candidates.outcomes[0, rows])])
        self._fitted[rows], self._own[:, rows] = True, at_candidates(targets, self._columns(rows))
        return self._gram + features.T @ features, self._moments + features.T @ targets

    def _columns(self, rows: Ints) -> Ints:
        """Which targets matter for each of `rows`: its candidates, then the fault."""
        return np.vstack([self._candidates.outcomes[:, rows], np.full(len(rows), self._candidates.width)])


def _inverse(lower: Floats) -> Floats:
    """Of a triangular matrix, by halves. A general inverse takes several times as long."""
    if (half := len(lower) // 2) < 24:
        return np.tril(np.linalg.inv(lower))
    inverse = np.zeros_like(lower)
    inverse[:half, :half] = first = _inverse(lower[:half, :half])
    inverse[half:, half:] = second = _inverse(lower[half:, half:])
    inverse[half:, :half] = -second @ lower[half:, :half] @ first
    return inverse


def _times(lower: Floats, vectors: Floats, out: Floats) -> Floats:
    """A triangular matrix times each of the `vectors`, passing over most of its zeros."""
    for start in range(0, len(lower), _STRIP):
        end = start + _STRIP
        np.matmul(vectors[:, :end], lower[start:end, :end].T, out=out[:, start:end])
    return out
