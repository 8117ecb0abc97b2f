"""Surprise adequacy: how unlike the reference each input's trace is.

Traces are inputs × neurons. Every score is finite, and higher for a more surprising input.
"""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from faultsift.core.arrays import Floats, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.core.limits import Limited
from faultsift.core.progress import note
from faultsift.outputs.table import Outputs
from faultsift.ranking.base import Evidence, ScoreRanker

CITATION = "Kim, Feldt and Yoo, Guiding Deep Learning System Testing Using Surprise Adequacy"

_QUERY_BLOCK, _REFERENCE_BLOCK = 256, 512  # their distances fit in a core's cache
_NEGLIGIBLE = 1e-10
"""A variance below this share of the largest is rounding error."""


@dataclass(frozen=True, kw_only=True)
class GroupedSurprise(Limited, ScoreRanker):
    """A ranker that compares each input with the clean references of its own group."""

    needs = ("trace", "reference")

    groups: Literal["class", "none"] | int = "class"
    """``class`` for the predicted one, ``none`` for one distribution, or a number of k-means clusters."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(groups := self.groups, int) and groups < 1:
            raise FaultsiftError(
                f"{self.name}: groups must be class, none or a number of clusters, not {groups}."
            )

    @abstractmethod
    def surprise(self, traces: Floats, references: Floats) -> Floats:
        """That of each of one group's `traces`."""

    def score(self, evidence: Evidence) -> Floats:
        pool, reference = evidence.pool, evidence.clean_reference()
        assert pool.trace is not None and reference.trace is not None
        ours, theirs = pool.predicted, reference.predicted
        if self.groups == "none":
            ours, theirs = np.zeros_like(ours), np.zeros_like(theirs)
        elif self.groups != "class":
            from sklearn.cluster import KMeans

            clusters = KMeans(min(self.groups, len(theirs)), n_init=3, random_state=0).fit(reference.trace)
            ours, theirs = clusters.predict(pool.trace), clusters.labels_
        scores = np.full(len(pool), np.nan)
        for group in np.intersect1d(ours, theirs):
            scores[ours == group] = self.surprise(pool.trace[ours == group], reference.trace[theirs == group])
        return _unseen_first(scores)


def distance_surprise(pool: Outputs, reference: Outputs) -> Floats:
    """The distance to the nearest reference of the same class ÷ that reference's distance to another class.

    The divisor is 1 if the reference has no other class, and is kept above 0 where two classes share a trace.
    """
    traces, known, classes = pool.trace, reference.trace, reference.predicted
    assert traces is not None and known is not None
    members = {g: np.flatnonzero(classes == g) for g in np.unique(classes)}
    scores, closest = np.full(len(traces), np.nan), np.zeros(len(traces), dtype=np.int64)
    for group, own in members.items():
        rows = pool.predicted == group
        found, scores[rows] = nearest(traces[rows], known[own])
        closest[rows] = own[found]
    if len(members) > 1:
        anchors, inverse = np.unique(closest, return_inverse=True)
        boundary = np.full(len(anchors), np.inf)
        for group, own in members.items():
            rows = classes[anchors] != group
            _, lengths = nearest(known[anchors[rows]], known[own])
            boundary[rows] = np.minimum(boundary[rows], lengths)
        floor = np.finfo(np.float32).eps * max(float(np.ptp(known)), 1e-30)
        scores /= np.maximum(boundary, floor)[inverse]
    return _unseen_first(scores)


def likelihood_surprise(traces: Floats, references: Floats) -> Floats:
    """−log of a Gaussian kernel density of the references, with Scott's bandwidth and their covariance.

    It is summed in log space, so that far inputs do not all tie at infinity.
    """
    mean, basis, log_volume = whitening(references, ddof=1)
    count, dimensions = len(references), basis.shape[1]
    bandwidth = count ** (-1 / (dimensions + 4))
    points, centres = ((values - mean) @ (basis / bandwidth) for values in (traces, references))
    log_sums = np.full(len(points), -np.inf)
    for rows, _, closeness in _closeness(points, centres):
        peak = closeness.max(axis=1)
        closeness -= peak[:, None]
        np.maximum(closeness, -100, out=closeness)  # underflow is slow, and changes no digit
        log_sum = peak + np.log(np.exp(closeness, out=closeness).sum(axis=1))
        log_sums[rows] = np.logaddexp(log_sums[rows], log_sum)
    normaliser = np.log(count) + log_volume + dimensions * np.log(bandwidth * np.sqrt(2 * np.pi))
    return normaliser + np.square(points).sum(axis=1) / 2 - log_sums


def nearest(queries: Floats, references: Floats) -> tuple[Ints, Floats]:
    """Each query's nearest reference row and its Euclidean distance, by exhaustive search in float64."""
    centre = references.mean(axis=0, dtype=np.float64)
    best = np.full(len(queries), -np.inf)
    found = np.zeros(len(queries), dtype=np.int64)
    for rows, first, closeness in _closeness(queries - centre, references - centre):
        columns = closeness.argmax(axis=1)
        values = closeness[np.arange(len(columns)), columns]
        found[rows] = np.where(values > best[rows], first + columns, found[rows])
        best[rows] = np.maximum(values, best[rows])
    return found, np.linalg.norm(queries.astype(np.float64) - references[found], axis=1)


def _closeness(queries: Floats, references: Floats) -> Iterator[tuple[slice, int, Floats]]:
    """Blocks of q·r − ‖r‖²/2, which is (‖q‖² − ‖q − r‖²)/2, with their query rows and first reference.

    An extra column lets one matrix product do all the work. Each block overwrites the last.
    """
    extended = np.column_stack([queries, np.ones(len(queries))])
    buffer = np.empty(_QUERY_BLOCK * _REFERENCE_BLOCK)
    for first in range(0, len(references), _REFERENCE_BLOCK):
        block = references[first : first + _REFERENCE_BLOCK]
        block = np.column_stack([block, -0.5 * np.einsum("ij,ij->i", block, block)])
        for start in range(0, len(queries), _QUERY_BLOCK):
            rows = slice(start, start + _QUERY_BLOCK)
            out = buffer[: len(extended[rows]) * len(block)].reshape(-1, len(block))
            yield rows, first, np.matmul(extended[rows], block.T, out=out)


def whitening(references: Floats, ddof: int) -> tuple[Floats, Floats, float]:
    """The mean, a map onto the directions of real variance at unit scale, and the log of its shrinkage."""
    mean = references.mean(axis=0, dtype=np.float64)
    centred = references - mean
    variances, directions = np.linalg.eigh(centred.T @ centred / max(len(references) - ddof, 1))
    kept = variances > _NEGLIGIBLE * max(variances[-1], 0)
    deviations = np.sqrt(variances[kept])
    return mean, directions[:, kept] / deviations, float(np.log(deviations).sum())


def _unseen_first(scores: Floats) -> Floats:
    """Put the inputs that no reference could score, marked NaN, above all others."""
    if not (unseen := np.isnan(scores)).any():
        return scores
    note(f"{unseen.sum():,} inputs are of a class that the reference never predicts. They are ranked first.")
    top = scores[~unseen].max(initial=0)
    return np.where(unseen, 2 * top + 1, scores)
