"""A ranker, kept in step with a campaign's state."""

import itertools
from collections.abc import Mapping
from functools import cached_property
from typing import Any, cast

import numpy as np

from faultsift.core.arrays import Bools, Floats, Ints
from faultsift.labelling.audit.sampling import Sampler
from faultsift.labelling.storage.state import State
from faultsift.metrics.doubt import grade_columns
from faultsift.outputs.rows import mask_of
from faultsift.ranking.base import RANKERS, Evidence, Ranker
from faultsift.ranking.methods.sift import Sift
from faultsift.ranking.selector import Selector
from faultsift.ranking.sift.words import tokens_of

_ANSWERS_TO_CALIBRATE = 50
_ENOUGH_NOTES = 10
_TELLING = 2
"""A word marks a mode if it is this many times as common in the explained faults as in the pool."""
_EXPLORING = 200
"""After this many answers, nothing is passed over."""


class LiveRanker:
    """Starts its ranker when first asked, and again after a correction, since none can unlearn.

    A ranker's state is its answers and its random numbers. Restoring both gives the order of an unbroken
    pass, with no need to make the earlier choices again.
    """

    def __init__(self, method: str, evidence: Evidence, seed: int) -> None:
        self._method, self._evidence, self._seed = method, evidence, seed
        self._key = f"{method}/{seed}"
        self._selector: Selector | None = None
        self._state_of: tuple[State, int] | None = None
        self._told = 0

    @cached_property
    def _ranker(self) -> Ranker:
        """Found late, so that answers can be read and written without its plugin or its reference."""
        return RANKERS.create(self._method)

    def follow(self, state: State) -> Selector:
        """The ranker's pass, once it has heard every answer in `state`."""
        revisions = state.revisions if self._ranker.adaptive else 0
        selector, self._selector = self._selector, None  # an interrupted pass is not used again
        if selector is None or self._state_of != (state, revisions):
            self._rng = np.random.default_rng(self._seed)
            selector = Selector(self._ranker, self._evidence, cast(int, self._rng))
            self._state_of, self._told = (state, revisions), 0
        if self._ranker.adaptive:
            news = itertools.islice(state.answers.items(), self._told, None)
            for _, together in itertools.groupby(news, key=lambda answer: answer[1][0].event):
                known = {row: replies[-1].label for row, replies in together if replies[-1].label is not None}
                selector.tell(np.fromiter(known, np.int64), state.task.stack(list(known.values())))
            self._told = len(state.answers)
        self._selector = selector
        return selector

    def pick(
        self, state: State, count: int, among: Bools | None
    ) -> tuple[Ints, dict[str, Mapping[str, Any]]]:
        """The best `count` free rows `among` some or all, and the random numbers' state if it changed."""
        if not count:
            return np.empty(0, dtype=np.int64), {}
        selector = self.follow(state)
        offered = state.free() & (state.first == np.arange(len(state.first)))
        if among is not None:
            offered &= mask_of(state.first[among], len(among))
        if isinstance(self._ranker, Sift) and self._ranker.variety:
            fresh = offered & ~self._familiar(state)
            offered = fresh if fresh.sum() >= count else offered
        selector.withhold(np.flatnonzero(selector.available & ~offered))
        selector.release(np.flatnonzero(offered & ~selector.available))
        bits = self._rng.bit_generator
        bits.state = before = state.generators.get(self._key, bits.state)
        rows = selector.next(count)
        return rows, {} if bits.state == before else {self._key: bits.state}

    def audit_sampler(self, state: State, doubts: Floats) -> Sampler:
        """By what is known of where the faults are: Sift's chances, or else `doubts`, grades and opinions."""
        pool, ties = self._evidence.pool, None
        if self.knows_chances(state):
            return Sampler.of_faults(state.first, doubts, self.follow(state).scores())
        if pool.opinions and isinstance(self._ranker, Sift):
            ties = self.follow(state).scores()
        return Sampler.of_faults(state.first, doubts, doubts if grade_columns(pool) else None, ties)

    def knows_chances(self, state: State) -> bool:
        """Whether the ranker's scores are probabilities of a fault that rest on some labels."""
        informed = self._evidence.reference is not None or len(state.answers) >= _ANSWERS_TO_CALIBRATE
        return informed and isinstance(self._ranker, Sift)

    def _familiar(self, state: State) -> Bools:
        """The rows whose reply has a word that marks enough of the faults with a note.

        Sift goes where it has found faults. So it would fill a short campaign with one failure mode, and the
        rarer ones would get no note.
        """
        pool, none = self._evidence.pool, np.zeros(len(state.first), dtype=bool)
        if not pool.task.judges_output or len(state.answers) >= _EXPLORING:
            return none
        noted, labels = none.copy(), state.labels()
        noted[[row for row, replies in state.answers.items() if replies[-1].note]] = True
        noted &= pool.task.labelled(labels) & state.inputs.faults(labels)
        if noted.sum() < _ENOUGH_NOTES:
            return none
        rows, words = self._words
        holders = np.bincount(words)
        counts = np.bincount(words[noted[rows]], minlength=len(holders))
        marks = (counts >= _ENOUGH_NOTES) & (counts > _TELLING * holders / len(pool) * noted.sum())
        return mask_of(rows[marks[words]], len(pool))

    @cached_property
    def _words(self) -> tuple[Ints, Ints]:
        """The row and the number of each distinct word of each reply."""
        pool = self._evidence.pool
        kept = self._evidence.kept("replies", None, lambda: vars(tokens_of(pool, "output").distinct()))
        return np.repeat(np.arange(len(pool), dtype=np.int32), kept["lengths"]), kept["words"]
