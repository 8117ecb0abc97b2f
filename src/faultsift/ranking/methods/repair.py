"""Repair, the ranker that chooses what to label for retraining."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.outputs.table import Outputs
from faultsift.ranking.base import ANY_TASK, RANKERS, Evidence, Ranker, Session, growing_batches
from faultsift.ranking.methods.sift import Sift
from faultsift.ranking.scoring.uncertainty import rival_probs

_WIDTH = 0.3
"""Likeness falls by a factor of e for each such drop in the cosine."""
_SHORTLIST = 3_000
_ROUND = 500
"""The most inputs that are chosen from one shortlist."""
_MOST_SPREAD = 5_000
"""The rest of a longer batch is drawn by need alone."""
_MOST_TAKEN = 20_000


@RANKERS.register("repair")
@dataclass(frozen=True, kw_only=True)
class Repair(Ranker):
    """For retraining: spreads the labels over the likely faults, so that each teaches something new.

    Each input has a need, from Sift's chance that it is a fault. The next to be labelled is the one that is
    most like the needy inputs which no earlier one resembles. This is greedy facility location.
    """

    tasks = ANY_TASK
    seeks_faults = False

    def start(self, evidence: Evidence, rng: np.random.Generator) -> Session:
        from faultsift.ranking.scoring.points import points

        sift = Sift(variety=False).start(evidence, rng)
        return _Spreading(evidence.pool, sift, points(evidence), 1 - rng.random(len(evidence.pool)))

    def hint(self, pool: Outputs) -> str | None:
        return Sift().hint(pool)

    def batch_sizes(self) -> Iterator[int]:
        return growing_batches()


class _Spreading(Session):
    """What it proposes follows from the answers and from which rows are left, so a campaign can resume."""

    def __init__(self, pool: Outputs, sift: Session, points: Floats, luck: Floats) -> None:
        self._sift, self._points, self._luck = sift, points, luck
        self._closeness: Floats | float = 1.0
        if pool.task.one_class:
            rivals = rival_probs(pool)
            best = rivals.max(axis=1)
            self._closeness = best / np.maximum(1 - rivals.sum(axis=1), best)

    def learn(self, rows: Ints, labels: Array) -> None:
        self._sift.learn(rows, labels)

    def propose(self, available: Bools, count: int) -> Ints:
        chance = self._sift.scores()
        assert chance is not None
        # A close call is cheap to mend. A confident output counts only once it is all but surely wrong.
        need = chance * (self._closeness**2 + chance**3) + 1e-30
        priority = need / self._luck
        left, taken = np.argsort(-priority), np.flatnonzero(~available)
        left, taken = left[available[left]], taken[np.argsort(self._luck[taken])[:_MOST_TAKEN]]
        chosen = np.empty(0, dtype=np.int64)
        while wanted := min(min(count, _MOST_SPREAD) - len(chosen), _ROUND):
            # Priority sampling: with these weights the shortlist stands for all that are left.
            rows = left[:_SHORTLIST]
            weights = np.maximum(need[rows], priority[left[_SHORTLIST:]].max(initial=0))
            places = cover(self._points[rows], weights, self._points[np.append(taken, chosen)], wanted)
            chosen, left = np.append(chosen, rows[places]), np.delete(left, places)
        return np.append(chosen, left)[:count]


def cover(points: Floats, weights: Floats, taken: Floats, count: int) -> list[int]:
    """`count` of the unit vectors `points`, each the one that adds most to the weighted sum of every point's
    likeness to its nearest among those chosen and those `taken`. Ties go to the earlier.
    """
    nearest = np.full(len(points), -1, dtype=np.float32)
    for start in range(0, len(taken), _ROUND):
        nearest = np.maximum(nearest, (taken[start : start + _ROUND] @ points.T).max(axis=0))
    likeness, covered = (np.exp((cosines - 1) / _WIDTH) for cosines in (points @ points.T, nearest))
    weights = (weights / weights.max()).clip(1e-12).astype(np.float32)

    def entry(place: int) -> tuple[float, int]:
        return -float(np.maximum(likeness[place] - covered, 0) @ weights), place

    queue, chosen = sorted(map(entry, range(len(points)))), list[int]()
    while len(chosen) < count:
        # Gains only shrink, so one that is still the best when brought up to date is the best of all.
        fresh = entry(heapq.heappop(queue)[1])
        if queue and fresh > queue[0]:
            heapq.heappush(queue, fresh)
        else:
            chosen.append(fresh[1])
            covered = np.maximum(covered, likeness[fresh[1]])
    return chosen
