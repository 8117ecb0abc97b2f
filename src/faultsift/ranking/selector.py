"""The one driver of rankers. Simulation, ``rank`` and live labelling all go through it."""

import numpy as np

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.outputs.layers import read_only
from faultsift.ranking.base import Evidence, Ranker
from faultsift.ranking.needs import check_needs


class Selector:
    """Runs one pass of a ranker: keeps track of the inputs that are left, and checks what it proposes."""

    def __init__(self, ranker: Ranker, evidence: Evidence, seed: int) -> None:
        check_needs(ranker, evidence)
        self._ranker = ranker
        self._pool = evidence.pool
        self._available = np.ones(len(evidence.pool), dtype=bool)
        self._session = ranker.start(evidence, np.random.default_rng(seed))

    @property
    def available(self) -> Bools:
        """Which rows have been neither handed out, answered nor withheld."""
        return read_only(self._available.view())

    def next(self, count: int) -> Ints:
        """Hand out the next `count` rows, or as many as are left."""
        count = min(count, int(np.count_nonzero(self._available)))
        if count <= 0:
            return np.empty(0, dtype=np.int64)
        rows = self._by_class(count) if self._ranker.per_class else self._propose(self._available, count)
        self._available[rows] = False
        return rows

    def tell(self, rows: Ints, labels: Array) -> None:
        """Pass on the labels of `rows`, whether or not they were handed out. Tell each row once."""
        if len(rows):
            self.withhold(rows)
            self._session.learn(np.array(rows, dtype=np.int64), self._pool.task.checked(labels))

    def withhold(self, rows: Ints) -> None:
        """Do not hand out `rows`."""
        self._available[np.asarray(rows, dtype=np.int64)] = False

    def release(self, rows: Ints) -> None:
        """Make unanswered `rows` available again."""
        self._available[np.asarray(rows, dtype=np.int64)] = True

    def scores(self) -> Floats | None:
        """Every row's present score, higher for a likelier fault; None if the ranker gives only an order."""
        scores = self._session.scores()
        if scores is not None and np.isnan(scores).any():
            raise FaultsiftError(
                f"The ranker {self._ranker.name} gave NaN as a score. Scores must be finite."
            )
        return scores

    def _propose(self, allowed: Bools, count: int) -> Ints:
        rows = np.asarray(self._session.propose(read_only(allowed.view()), count))
        name = self._ranker.name
        is_whole = rows.shape == (count,) and rows.dtype.kind in "iu"
        if not is_whole or rows.min() < 0 or rows.max() >= len(allowed):
            raise FaultsiftError(
                f"The ranker {name} was asked for {count:,} row numbers below {len(allowed):,}, "
                f"and gave {np.array2string(rows, threshold=6)}."
            )
        ordered = np.sort(rows)
        repeated = np.concatenate([rows[~allowed[rows]], ordered[1:][ordered[1:] == ordered[:-1]]])
        if len(repeated):
            raise FaultsiftError(
                f"The ranker {name} repeated the id {self._pool.ids[repeated[0]]!r}. "
                "Propose only available inputs, each once."
            )
        return rows.astype(np.int64)

    def _by_class(self, count: int) -> Ints:
        """Serve the predicted classes in turn, starting with those that have had the fewest turns."""
        predicted = self._pool.task.output_groups(self._pool)
        width = int(predicted.max()) + 1
        taken = np.bincount(predicted[~self._available], minlength=width)
        left = np.minimum(np.bincount(predicted[self._available], minlength=width), count)
        classes = np.repeat(np.arange(width), left)
        turns = np.arange(len(classes)) + (taken - (np.cumsum(left) - left))[classes]
        served = classes[np.argsort(turns, kind="stable")[:count]]
        rows = np.empty(count, dtype=np.int64)
        for chosen, places in zip(*np.unique(served, return_counts=True), strict=True):
            rows[served == chosen] = self._propose(self._available & (predicted == chosen), int(places))
        return rows
