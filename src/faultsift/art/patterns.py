"""Random failure regions of an exact volume θ in the unit cube: a block, a strip or scattered points."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np

from faultsift.art.compiled import compiled
from faultsift.core.arrays import Bools, Floats, Ints
from faultsift.core.errors import FaultsiftError, suggest

Pattern: TypeAlias = Literal["block", "strip", "point"]
PATTERNS: tuple[Pattern, ...] = get_args(Pattern)

_SPOTS = 25
_SPLITS = 5
_MOST_OVERLAPS = 1000
_SQUARE = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])


@dataclass(frozen=True)
class Cubes:
    """Failure regions made of disjoint boxes, with corners of shape regions × boxes × d."""

    low: Floats
    high: Floats

    def hits(self, points: Floats, regions: Ints) -> Bools:
        """Whether each of the numbered `regions` holds each point: regions × points."""
        order = np.argsort(points[:, 0])
        ordered, low = points[order], self.low[regions]
        hits = np.zeros((len(regions), len(points)), bool)
        _mark(ordered, order, np.searchsorted(ordered[:, 0], low[:, :, 0]), low, self.high[regions], hits)
        return hits

    def polygons(self, region: int) -> list[Floats]:
        """One region of the plane, as polygons of corners × 2."""
        return [
            low + _SQUARE * (high - low)
            for low, high in zip(self.low[region], self.high[region], strict=True)
        ]


@dataclass(frozen=True)
class Strips:
    """Failure regions where ``low <= weights @ x < high``."""

    weights: Floats
    low: Floats
    high: Floats

    def hits(self, points: Floats, regions: Ints) -> Bools:
        heights = self.weights[regions] @ points.T
        return (self.low[regions, None] <= heights) & (heights < self.high[regions, None])

    def polygons(self, region: int) -> list[Floats]:
        weights = self.weights[region]
        return [_clip(_clip(_SQUARE, weights, self.low[region]), -weights, -self.high[region])]


FailureRegions: TypeAlias = Cubes | Strips


def check_pattern(pattern: str, failure_rate: float) -> None:
    if pattern not in PATTERNS:
        raise FaultsiftError(f"There is no failure pattern {pattern!r}. {suggest(pattern, PATTERNS)}")
    if not 0 < failure_rate < 1:
        raise FaultsiftError(f"The failure rate must lie between 0 and 1, such as 0.01, not {failure_rate}.")
    if pattern == "point" and failure_rate > _SPOTS / 2**_SPLITS:
        raise FaultsiftError(
            f"The point pattern takes a failure rate of at most 25/32, not {failure_rate}. Lower it."
        )


def draw_regions(
    pattern: str, dimension: int, failure_rate: float, count: int, rng: np.random.Generator
) -> FailureRegions:
    """`count` independent regions, each of volume `failure_rate`. On a line, a strip is a block."""
    check_pattern(pattern, failure_rate)
    if pattern == "point":
        return _draw_spots(dimension, failure_rate, count, rng)
    if pattern == "strip" and dimension > 1:
        return _draw_strips(dimension, failure_rate, count, rng)
    side = failure_rate ** (1 / dimension)
    low = rng.random((count, 1, dimension)) * (1 - side)
    return Cubes(low, low + side)


def _draw_strips(dimension: int, failure_rate: float, count: int, rng: np.random.Generator) -> Strips:
    """Strips between two quantiles, θ apart, of αx + (1 − α)y for two random axes; x may be reflected."""
    first = rng.integers(dimension, size=count)
    second = (first + rng.integers(1, dimension, size=count)) % dimension
    alpha = (1 - rng.random(count)) / 2
    reflected = rng.random(count) < 0.5
    start = rng.random(count) * (1 - failure_rate)
    weights = np.zeros((count, dimension))
    weights[np.arange(count), first] = np.where(reflected, -alpha, alpha)
    weights[np.arange(count), second] = 1 - alpha
    low, high = (_quantile(share, alpha) - alpha * reflected for share in (start, start + failure_rate))
    return Strips(weights, low, high)


def _quantile(share: Floats, alpha: Floats) -> Floats:
    """The inverse of the trapezoidal distribution function of αU + (1 − α)V, for α ≤ ½."""
    tail = np.clip(np.minimum(share, 1 - share), 0, None)
    curved = tail < alpha / (2 * (1 - alpha))
    depth = np.where(curved, np.sqrt(2 * alpha * (1 - alpha) * tail), tail * (1 - alpha) + alpha / 2)
    return np.where(share <= 0.5, depth, 1 - depth)


def _draw_spots(dimension: int, failure_rate: float, count: int, rng: np.random.Generator) -> Cubes:
    """25 disjoint cubes. Where they will not fit at random, 25 boxes in separate cells of 32."""
    side = (failure_rate / _SPOTS) ** (1 / dimension)
    low, crowded = np.zeros((count, _SPOTS, dimension)), np.full(count, side > 0.5)
    if side <= 0.5:  # any two larger cubes overlap
        _scatter(low, side, crowded, rng)
    high = low + side
    if crowded.any():
        sides = 2 ** np.bincount(np.arange(_SPLITS) % dimension, minlength=dimension)
        cells = rng.random((crowded.sum(), 2**_SPLITS, 1)).argsort(axis=1)[:, :_SPOTS]
        slots = cells // (sides.cumprod() // sides) % sides
        shrunk = (failure_rate / _SPOTS * 2**_SPLITS) ** (1 / dimension)
        low[crowded] = (slots + rng.random(slots.shape) * (1 - shrunk)) / sides
        high[crowded] = low[crowded] + shrunk / sides
    return Cubes(low, high)


@compiled
def _scatter(low: Floats, side: float, crowded: Bools, rng: np.random.Generator) -> None:
    count, spots, dimension = low.shape
    for region in range(count):
        spot = overlaps = 0
        while spot < spots and overlaps < _MOST_OVERLAPS:
            for axis in range(dimension):
                low[region, spot, axis] = rng.random() * (1 - side)
            clash = False
            for other in range(spot):
                axis = 0
                while axis < dimension and abs(low[region, spot, axis] - low[region, other, axis]) < side:
                    axis += 1
                clash |= axis == dimension
            spot, overlaps = (spot, overlaps + 1) if clash else (spot + 1, 0)
        crowded[region] = spot < spots


@compiled
def _mark(points: Floats, numbers: Ints, starts: Ints, low: Floats, high: Floats, hits: Bools) -> None:
    """`points` are sorted by their first axis, and `starts` gives the first that each box could hold."""
    count, boxes, dimension = low.shape
    for region in range(count):
        for box in range(boxes):
            row = starts[region, box]
            while row < len(points) and points[row, 0] < high[region, box, 0]:
                axis = 1
                while (
                    axis < dimension and low[region, box, axis] <= points[row, axis] < high[region, box, axis]
                ):
                    axis += 1
                if axis == dimension:
                    hits[region, numbers[row]] = True
                row += 1


def _clip(polygon: Floats, weights: Floats, least: float) -> Floats:
    """The part of a convex polygon where ``weights @ x >= least``."""
    corners = []
    for start, stop in zip(polygon, np.roll(polygon, -1, axis=0), strict=True):
        before, after = weights @ start - least, weights @ stop - least
        if before >= 0:
            corners.append(start)
        if before * after < 0:
            corners.append(start + (stop - start) * before / (before - after))
    return np.array(corners)
