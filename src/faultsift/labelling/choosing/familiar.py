"""Replies that look like failures which people's notes have already explained.

Sift goes where it has found faults. So it would fill a short campaign with one failure mode, and the rarer
ones would get no note.
"""

from functools import cached_property

import numpy as np

from faultsift.core.arrays import Bools, Ints
from faultsift.labelling.storage.state import State
from faultsift.outputs.rows import mask_of
from faultsift.ranking.base import Evidence
from faultsift.ranking.sift.words import tokens_of

_ENOUGH_NOTES = 10
_TELLING = 2
"""A word marks a mode if it is this many times as common in the explained faults as in the pool."""
_EXPLORING = 200
"""After this many answers, nothing is passed over."""


class Familiar:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    def rows(self, state: State) -> Bools:
        """Those whose reply has a word that marks enough of the faults with a note."""
        pool, none = self._evidence.pool, np.zeros(len(state.first), dtype=bool)
        if not pool.task.judges_output or len(state.answers) >= _EXPLORING:
            return none
        noted, labels = none.copy(), state.labels()
        noted[[row for row, replies in state.answers.items() if replies[-1].note]] = True
        noted &= pool.task.labelled(labels) & state.inputs.faults(labels)
        if noted.sum() < _ENOUGH_NOTES:
            return none
        rows, words = self._held
        holders = np.bincount(words)
        counts = np.bincount(words[noted[rows]], minlength=len(holders))
        marks = (counts >= _ENOUGH_NOTES) & (counts > _TELLING * holders / len(pool) * noted.sum())
        return mask_of(rows[marks[words]], len(pool))

    @cached_property
    def _held(self) -> tuple[Ints, Ints]:
        """The row and the number of each distinct word of each reply."""
        pool = self._evidence.pool
        kept = self._evidence.kept("replies", None, lambda: vars(tokens_of(pool, "output").distinct()))
        return np.repeat(np.arange(len(pool), dtype=np.int32), kept["lengths"]), kept["words"]
