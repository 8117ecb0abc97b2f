"""Blind spots: clusters of like inputs on which the model fails, however sure it is.

Each cluster is either ordinary, or a blind spot in which a further share of the inputs fail. Bayes' rule
weighs the two, so a few faults that nothing else foresaw outweigh any confidence.
"""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from faultsift.core.arrays import Bools, Floats, Ints
from faultsift.ranking.sift.arrays import by_value, chunks, expit, logit, sample, squared_distances

_SAMPLE = 2_000
_SIZE = 50
_MOST = 256
_TYPICAL = 8
_CORE = 2.5
_SURE = 0.05
_RATE = 0.9
"""The further share of a blind spot that fails."""
_ORDINARY = 1e-4
"""The chance that an ordinary-looking cluster is a blind spot. That is too small to spend a label on."""
_DISTINCT = 0.03
"""What is added to it for a cluster that is far tighter or further apart than the others."""
_MISGRADED = 0.003
"""The chance that the best grades mark the faults, as a score for harm would."""
_TRIED = 0.0005
_SURVEYED = 0.0025
"""The shares of the pool that may be spent on trying such clusters, and on a survey."""
_SURVEY_SIZES = (8, 30)
_SURVEY_PRIORS = (0.15, 0.01)
"""Of its first cluster and its last, so that it begins at once and is spread over the labels."""

Survey: TypeAlias = Literal["largest", "all"] | None


@dataclass(frozen=True)
class Clusters:
    """A partition of the pool."""

    of_input: Ints
    core: Bools
    """The sure inputs that are about as near to their centre as most. Only they share a cluster's fate."""
    sizes: Ints
    """Of the cores."""
    typical: Ints
    """Clusters × a few: the rows of each core at the most usual distance from its centre."""
    prior: Floats
    """Each cluster's chance of being a blind spot."""

    @classmethod
    def of(cls, points: Floats, doubt: Floats, survey: Survey = None) -> "Clusters":
        """A `survey` tries the largest clusters, or all of them, however ordinary they look."""
        centres = _ward_centres(points[sample(len(points), _SAMPLE)], min(_MOST, len(points) // _SIZE))
        nearest, squares = np.empty(len(points), dtype=np.int64), np.empty(len(points), dtype=np.float32)
        for rows in chunks(len(points), len(centres)):
            to_centres = squared_distances(points[rows], centres)
            nearest[rows], squares[rows] = to_centres.argmin(axis=1), to_centres.min(axis=1)
        sizes = np.bincount(nearest)
        used, of_input = np.flatnonzero(sizes), (np.cumsum(sizes > 0) - 1)[nearest]
        members = by_value(of_input, len(used))
        spreads = np.array([np.median(squares[rows]) for rows in members])
        core = (squares <= _CORE * spreads[of_input] + 1e-6) & (doubt <= max(_SURE, float(np.median(doubt))))
        oddness = np.where(core, np.abs(squares - spreads[of_input]), np.inf)
        typical = np.array([np.resize(rows[np.argsort(oddness[rows])], _TYPICAL) for rows in members])
        sizes = np.bincount(of_input[core], minlength=len(used))
        prior = _prior(centres[used], spreads, math.ceil(_TRIED * len(points)))
        if survey == "all":
            prior = np.maximum(prior, _SURVEY_PRIORS[-1])
        elif survey == "largest":
            largest = np.argsort(-sizes)[: int(np.clip(_SURVEYED * len(points), *_SURVEY_SIZES))]
            prior[largest] = np.maximum(prior[largest], np.geomspace(*_SURVEY_PRIORS, len(largest)))
        return cls(of_input, core, sizes, typical, prior)

    @classmethod
    def lowest(cls, scores: Floats) -> "Clusters":
        """The tenth with the lowest `scores` and the rest. It is tried once the rest yields few faults."""
        rows = np.flatnonzero(core := (scores <= np.quantile(scores, 0.1)) & (scores < scores.max()))
        typical = np.resize(rows[sample(len(rows), _TYPICAL)], (2, _TYPICAL))
        sizes = np.array([0, core.sum()])
        return cls(core.astype(np.int64), core, sizes, typical, np.array([_ORDINARY, _MISGRADED]))

    def posterior(self, rows: Ints, faults: Bools, chances: Floats) -> "BlindSpots":
        """`rows` are the answered inputs, and `chances` what was expected of each of their `faults`."""
        core, count = self.core[rows], len(self.sizes)
        clusters, chances, faults = self.of_input[rows[core]], chances[core[faults]], faults[core]
        passes = np.bincount(clusters[~faults], minlength=count)
        surprise = np.bincount(clusters[faults], np.log1p(_RATE * (1 / np.maximum(chances, 1e-3) - 1)), count)
        blind = expit(logit(self.prior) + surprise + passes * np.log1p(-_RATE))
        fresh = ~np.isin(self.typical, rows)
        scouts = self.typical[np.arange(count), fresh.argmax(axis=1)]
        left = self.sizes - np.bincount(clusters, minlength=count) - 1
        promised = (blind - _ORDINARY).clip(0) * left.clip(0)
        return BlindSpots(self, _RATE * blind, scouts, promised)


@dataclass(frozen=True)
class BlindSpots:
    """What the answers say of each cluster."""

    clusters: Clusters
    rates: Floats
    """The further share of it that is expected to fail."""
    scouts: Ints
    """Its most typical input without an answer."""
    promised: Floats
    """How many more labels it is expected to deserve: the rest of it, if it is a blind spot."""

    def further(self, rows: Ints) -> Floats:
        """The chance that each of `rows` fails for being in a blind spot."""
        return self.rates[self.clusters.of_input[rows]] * self.clusters.core[rows]

    def worth(self, rows: Ints, chances: Floats) -> Floats:
        """For a scout, the faults per label of asking about it and then about what it promises."""
        own = self.clusters.of_input[rows]
        promised = self.promised[own] * (self.scouts[own] == rows)
        return (chances + _RATE * promised) / (1 + promised)


def _ward_centres(points: Floats, count: int) -> Floats:
    """Unlike k-means, Ward's method neither splits a tight cluster nor needs luck to find it."""
    if count < 2:
        return points.mean(axis=0, keepdims=True)
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    distances = np.sqrt(squareform(squared_distances(points, points), checks=False))
    clusters = fcluster(linkage(distances, "ward"), count, "maxclust") - 1
    return np.array([points[rows].mean(axis=0) for rows in by_value(clusters, clusters.max() + 1)])


def _prior(centres: Floats, spreads: Floats, most: int) -> Floats:
    """Higher for up to `most` clusters whose inputs are much nearer to each other than to the next one."""
    between = squared_distances(centres, centres)
    np.fill_diagonal(between, between.max())
    separation = np.log((between.min(axis=1) + 1e-6) / (spreads + 1e-6))
    distinct = _DISTINCT * (separation - np.median(separation) - 1).clip(0, 1)
    distinct[np.argsort(-separation)[most:]] = 0
    return _ORDINARY + distinct
