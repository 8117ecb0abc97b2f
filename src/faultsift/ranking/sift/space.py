"""The coordinates in which Sift compares inputs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Floats, Ints
from faultsift.ranking.sift.arrays import chunks, sample

_AXES = 128
_SAMPLE = (256, 20_000)
_SAMPLE_VALUES = 1 << 23
_EXACT_WIDTH = 512
"""The axes of wider vectors are found by a randomised range finder."""
_NOISE = 1e-4
"""Added to every variance, as a share of their mean, so that dead directions are not blown up."""


@dataclass(frozen=True)
class Axes:
    """The leading principal axes of some vectors."""

    mean: Floats
    basis: Floats
    """Width × axes, scaled to give each coordinate a variance of about 1."""
    deviations: Floats
    """Along each axis, in units that give them a sum of 1."""

    @classmethod
    def of(cls, blocks: Sequence[Floats]) -> "Axes":
        """The axes of `blocks` side by side. Whatever their units, the first weighs as much as the rest."""
        widths = [block.shape[1] for block in blocks]
        rows = sample(len(blocks[0]), int(np.clip(_SAMPLE_VALUES // sum(widths), *_SAMPLE)))
        points = np.hstack([block[rows] for block in blocks])
        mean = points.mean(axis=0, dtype=np.float64).astype(np.float32)
        points -= mean
        squares = np.einsum("ij,ij->j", points, points, dtype=np.float64) / len(points)
        sizes = np.sqrt(np.add.reduceat(squares, np.cumsum(widths) - widths))
        sizes[1:] *= np.sqrt(len(blocks) - 1)
        units = np.repeat(np.where(sizes > 1e-30, sizes, 1), widths).astype(np.float32)
        points /= units
        variances, basis = _principal(points)
        deviations = np.sqrt(variances + (_NOISE * variances.mean() or 1.0)).astype(np.float32)
        basis /= deviations
        basis /= units[:, None]
        return cls(mean, basis, deviations / deviations.sum())

    def white(self, blocks: Sequence[Floats]) -> Floats:
        """Coordinates in which all axes count alike. They show what is peculiar to an input."""
        points = np.empty((len(blocks[0]), self.basis.shape[1]), dtype=np.float32)
        for rows in chunks(len(points), len(self.mean)):
            np.matmul(np.hstack([block[rows] for block in blocks]) - self.mean, self.basis, out=points[rows])
        return np.clip(points, -1e3, 1e3, out=points)

    def softened(self, white: Floats, out: Floats | None = None) -> Floats:
        """Coordinates halfway back to the original scale, in which classes stay apart. Norms are about 1."""
        return np.multiply(white, np.sqrt(self.deviations), out=out)

    def plain(self, white: Floats) -> Floats:
        """Coordinates in their original proportions. Norms are about 4."""
        return white * (4 * self.deviations / np.linalg.norm(self.deviations))


@dataclass(frozen=True)
class Projected:
    """The softened coordinates of some `vectors`, worked out for the rows that are read."""

    axes: Axes
    vectors: Floats

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: Ints) -> Floats:
        white = np.empty((len(rows), self.axes.basis.shape[1]), dtype=np.float32)
        for part in chunks(len(rows), len(self.axes.mean)):
            white[part] = self.axes.white([self.vectors[rows[part]]])
        return self.axes.softened(white, out=white)


def _principal(points: Floats) -> tuple[Floats, Floats]:
    """The variances along the leading axes of centred `points`, and those axes as columns."""
    count, width = points.shape
    if width <= _EXACT_WIDTH:
        squares, directions = _leading(points.T @ points)
        return squares / count, directions
    probes = np.random.default_rng(0).standard_normal((count, min(count, 3 * _AXES)), dtype=np.float32)
    sketch = np.linalg.qr(points @ (points.T @ probes))[0].T @ points
    squares, mixtures = _leading(sketch @ sketch.T)
    return squares / count, sketch.T @ (mixtures / np.sqrt(squares + 1e-6, dtype=np.float32))


def _leading(gram: Floats) -> tuple[Floats, Floats]:
    values, vectors = np.linalg.eigh(gram.astype(np.float64))
    return values[::-1][:_AXES].clip(0), vectors[:, ::-1][:, :_AXES].astype(np.float32)


def on_sphere(points: Floats, lift: float = 2.0) -> Floats:
    """Unit vectors. An extra coordinate, `lift`, keeps lengths apart where there are only a few axes."""
    points = np.column_stack([points, np.full(len(points), lift, dtype=np.float32)])
    points /= np.sqrt(np.einsum("ij,ij->i", points, points))[:, None]
    return points
