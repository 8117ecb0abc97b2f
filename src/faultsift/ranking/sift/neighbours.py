"""What an input's nearest neighbours, and the answers for them, say about it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from faultsift.core.arrays import Array, Floats, Ints
from faultsift.outputs.rows import by_rows
from faultsift.outputs.tokens import runs
from faultsift.ranking.sift.arrays import at_candidates, by_value, chunks, sample
from faultsift.ranking.sift.candidates import Candidates

_NEIGHBOURS = 24
_YARDSTICK = 10
"""Distances are measured against that of the tenth neighbour, so that weights adapt to the density."""
_SHARPNESS = 4.0
_ABSTAINING = 0.5
"""The weight of an imagined neighbour who says nothing. A lone far answer then counts for little."""
_FEW_OUTCOMES = 64
"""Up to here a dense matrix of probabilities is several times faster than a sparse one."""
_FEW_INPUTS = 100
"""Below this, no matrix is sparse."""
EXACT_UP_TO = 15_000
ABSENT = 4.0
"""The distance that fills a place for which no neighbour was found."""

_CELL = 700
_PROBES = (3, 8)
_SEARCHES = 2_000_000
"""Points × cells searched, as far as `_PROBES` allows."""
_COLUMNS = 2048
"""The most targets that are compared at once. Their numbers take the lowest bits of the distances."""


@dataclass(frozen=True)
class Graph:
    """Each input's neighbours and their weights, one input after another."""

    starts: Ints
    neighbours: Ints
    weights: Floats

    def edges(self, rows: Ints) -> tuple[Ints, Ints, Floats]:
        """For each edge from one of `rows`: that row's place among them, the neighbour and the weight."""
        counts = self.starts[rows + 1] - self.starts[rows]
        edges = runs(self.starts[rows], counts)
        return np.repeat(np.arange(len(rows)), counts), self.neighbours[edges], self.weights[edges]

    def matrix(self) -> Any:
        """Inputs × inputs."""
        return _matrix(self.weights, self.neighbours, self.starts, len(self.starts) - 1)


def neighbour_graph(points: Floats) -> Graph:
    """Symmetric weights between unit vectors: 0.1 for a tenth neighbour, about 5 for a copy, 0 for itself."""
    one_way = _one_way(*nearest_neighbours(points, _NEIGHBOURS))
    del points  # of a large pool, they take as much room as the graph
    both = one_way + one_way.T
    if isinstance(both, np.ndarray):
        rows, neighbours = np.nonzero(both)
        return Graph(np.searchsorted(rows, np.arange(len(both) + 1)), neighbours, both[rows, neighbours])
    return Graph(both.indptr, both.indices, both.data)


def _one_way(found: Ints, distances: Floats) -> Any:
    """Inputs × inputs: half the weight of each one's nearest."""

    def weigh(some: Floats) -> Floats:
        some = np.maximum(some, 1e-5)
        weights = np.exp(_SHARPNESS * (1 - np.minimum(some / some[:, [_YARDSTICK - 1]], 5))) / 10
        return np.where(some >= ABSENT, 0, weights / 2)

    starts = np.arange(0, found.size + 1, _NEIGHBOURS, dtype=np.int32)
    return _matrix(by_rows(weigh, distances).ravel(), found.ravel(), starts, len(found))


def neighbours_probs(graph: Graph, candidates: Candidates) -> Floats:
    """Candidates × inputs: the mean probability that an input's neighbours give each of its candidates."""
    outcomes, weights = candidates.outcomes, graph.matrix()
    starts = np.arange(0, outcomes.size + 1, len(outcomes), dtype=np.int32)
    held = _matrix(candidates.probs.T.ravel(), outcomes.T.ravel(), starts, candidates.width)
    if candidates.width <= _FEW_OUTCOMES:
        sums = at_candidates(weights @ _dense(held), outcomes)
    else:
        parts = chunks(outcomes.shape[1], candidates.width)
        sums = np.hstack([at_candidates(_dense(weights[rows] @ held), outcomes[:, rows]) for rows in parts])
    return sums / np.maximum(weights.sum(axis=1), 1e-6)


def _matrix(values: Floats, columns: Ints, starts: Ints, width: int) -> Any:
    """A matrix from its compressed rows. A small one is dense, which spares it SciPy."""
    count = len(starts) - 1
    if count < _FEW_INPUTS:
        dense = np.zeros((count, width), dtype=values.dtype)
        np.add.at(dense, (np.repeat(np.arange(count), np.diff(starts)), columns), values)
        return dense
    from scipy import sparse

    return sparse.csr_array((values, columns, starts), shape=(count, width))


def _dense(matrix: Any) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


class Votes:
    """Weighted tallies of the answers around each input. An input's own answer is never among them."""

    def __init__(self, graph: Graph, candidates: Candidates) -> None:
        self._graph = graph
        self._candidates = candidates
        self._weight = np.full(len(graph.starts) - 1, _ABSTAINING, dtype=np.float32)
        self._tallies = np.zeros((2, *candidates.outcomes.shape), dtype=np.float32)

    def add(self, rows: Ints, labels: Array) -> None:
        """Count more answers. They are added one by one, so their grouping cannot change the rounding."""
        for part in chunks(len(rows), 16 * self._candidates.width):
            voters, neighbours, weights = self._graph.edges(rows[part])
            np.add.at(self._weight, neighbours, weights)
            observed = self._candidates.observed(rows[part], labels[part])
            ballots = observed, observed - self._candidates.expected(rows[part])
            for tallies, ballot in zip(self._tallies, ballots, strict=True):
                for tally, outcomes in zip(tallies, self._candidates.outcomes, strict=True):
                    np.add.at(tally, neighbours, weights * ballot[voters, outcomes[neighbours]])

    def shares(self, rows: Ints) -> Floats:
        """2 × candidates × rows: the share of votes for each outcome, and that less the share expected."""
        return self._tallies.take(rows, axis=2) / self._weight[rows]


def nearest_neighbours(points: Floats, count: int) -> tuple[Ints, Floats]:
    """For unit vectors: the rows of the `count` nearest others, and their cosine distances, least first.

    Beyond `EXACT_UP_TO` points, each looks only in the few k-means cells nearest to it. That finds
    near-copies all but always, and misses some of the looser neighbours.
    """
    # A distance and its row share one integer, since NumPy selects values far faster than their places.
    best = np.full((len(points), count + 1), int(np.float32(ABSENT).view(np.int32)) << 32)
    for seekers, members in _cells(points):
        targets, columns = points[members], np.arange(len(members), dtype=np.int32)
        for part in chunks(len(seekers), 4 * len(members)):
            rows = seekers[part]
            distances = points[rows] @ targets.T
            keys = np.subtract(1, distances, out=distances).view(np.int32)
            keys &= -_COLUMNS
            keys |= columns
            keys.partition(min(count, len(members) - 1), axis=1)
            keys = keys[:, : count + 1]
            found = (keys & -_COLUMNS).astype(np.int64) << 32 | members[keys & (_COLUMNS - 1)]
            best[rows] = np.sort(np.hstack([best[rows], found]), axis=1)[:, : count + 1]
    found, distances = best.astype(np.int32), np.right_shift(best, 32, out=best).astype(np.int32)
    del best
    itself = found == np.arange(len(points))[:, None]
    itself[:, -1] = True
    others = np.arange(count + 1) != itself.argmax(axis=1)[:, None]
    return found[others].reshape(-1, count), distances[others].reshape(-1, count).view(np.float32)


def _cells(points: Floats) -> Iterator[tuple[Ints, Ints]]:
    """The rows that search each cell, and the rows in it. Those are shuffled, lest ties follow the file."""
    shuffled = sample(len(points), len(points))
    if len(points) <= EXACT_UP_TO:
        for start in range(0, len(points), _COLUMNS):
            yield np.arange(len(points)), shuffled[start : start + _COLUMNS]
        return
    count = len(points) // _CELL
    centres, examples = points[shuffled[:count]], points[shuffled[: 40 * count]]
    for _ in range(3):
        np.add.at(centres, _closest(examples, centres, 1)[:, 0], examples)
        centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    probes = min(count, int(np.clip(_SEARCHES // len(points), *_PROBES)))
    probed = _closest(points, centres, probes)
    cells = zip(by_value(probed.ravel(), count), by_value(probed[shuffled, 0], count), strict=True)
    for places, inside in cells:
        for start in range(0, min(len(inside), 2 * _COLUMNS), _COLUMNS):
            yield places // probes, shuffled[inside[start : start + _COLUMNS]]


def _closest(points: Floats, centres: Floats, count: int) -> Ints:
    """Points × `count` centres, the closest first."""
    closest = np.empty((len(points), count), dtype=np.int64)
    for rows in chunks(len(points), 4 * len(centres)):
        similar = points[rows] @ centres.T
        for place in range(count):
            closest[rows, place] = best = similar.argmax(axis=1)
            similar[np.arange(len(best)), best] = -np.inf
    return closest
