"""Replies that look like failures which people's notes have already explained.

Sift goes where it has found faults. So it would fill a short campaign with one failure mode, and the rarer
ones would get no note.
"""

from functools import cached_property

import numpy as np
from scipy import sparse

from faultsift.core.arrays import Bools
from faultsift.labelling.storage.state import State
from faultsift.outputs.table import Outputs
from faultsift.ranking.sift.words import WORD, prose

_ENOUGH_NOTES = 10
_TELLING = 2
"""A word marks a mode if it is this many times as common in the explained faults as in the pool."""
_EXPLORING = 200
"""After this many answers, nothing is passed over."""


class Familiar:
    def __init__(self, pool: Outputs) -> None:
        self._pool = pool

    def rows(self, state: State) -> Bools:
        """Those whose reply has a word that marks enough of the faults with a note."""
        pool, none = self._pool, np.zeros(len(self._pool), dtype=bool)
        if not pool.task.judges_output or len(state.answers) >= _EXPLORING:
            return none
        noted, labels = none.copy(), state.labels()
        noted[[row for row, replies in state.answers.items() if replies[-1].note]] = True
        noted &= pool.task.labelled(labels) & state.inputs.faults(labels)
        if noted.sum() < _ENOUGH_NOTES or self._words is None:
            return none
        counts, usual = noted.astype(np.int64) @ self._words, self._words.mean(axis=0)
        marks = (counts >= _ENOUGH_NOTES) & (counts > _TELLING * usual * noted.sum())
        return np.asarray(self._words @ marks.astype(np.int64) > 0)

    @cached_property
    def _words(self) -> sparse.csr_array | None:
        """Which reply has which word. None if they have no words."""
        from sklearn.feature_extraction.text import CountVectorizer

        reader = CountVectorizer(tokenizer=WORD.findall, token_pattern=None, binary=True)
        try:
            return sparse.csr_array(reader.fit_transform(prose(self._pool, "output")))
        except ValueError:
            return None
