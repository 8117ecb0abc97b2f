"""One pass of Sift over a pool: which inputs are worth a label next."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.ranking.base import Session
from faultsift.ranking.sift.arrays import chunks, expit, falling, logit
from faultsift.ranking.sift.clusters import BlindSpots
from faultsift.ranking.sift.model import FaultModel, Foresight
from faultsift.ranking.sift.setup import Setup

_NOVELTY = 0.25
"""What the first fault of a (predicted, true) pair is worth beyond any other fault."""
_SHORTLIST = 5_000
"""Of a pool several times this size, only so many likely inputs are scored in full for a batch."""
_BLAS = ThreadpoolController().select(user_api="blas")
"""A refit is made of products so small that threads would spend longer in waiting for each other."""
_WORTH_COUNTING = 0.05


class _Appraisal(NamedTuple):
    chance: Floats
    """Of a fault."""
    worth: Floats
    """Of a label."""


class SiftSession(Session):
    """Its state follows from the sequence of answers alone, however they were grouped, and is worked out
    only when asked for. So a campaign can be rebuilt by replaying it, at the cost of one fit.
    """

    def __init__(self, setup: Setup, rng: np.random.Generator, *, variety: bool) -> None:
        count = len(setup.predicted)
        self._setup = setup
        self._variety = variety
        self._model, self._foresight = FaultModel(setup), Foresight(setup)
        self._ties: Floats = rng.random(count)
        self._unanswered = np.ones(count, dtype=bool)
        self._rows: Ints = np.empty(0, dtype=np.int64)
        self._labels = setup.task.unlabelled(0)
        self._faults: Bools = np.empty(0, dtype=bool)
        self._found: Ints = np.empty(0, dtype=np.int64)
        self._blind_spots: list[BlindSpots] | None = None
        self._whole: _Appraisal | None = None

    def learn(self, rows: Ints, labels: Array) -> None:
        faults = self._setup.task.faults(self._setup.predicted[rows], labels)
        self._rows, self._labels = np.append(self._rows, rows), np.concatenate([self._labels, labels])
        self._faults = np.append(self._faults, faults)
        self._found = np.concatenate([self._found, *self._pairs(rows[faults], labels[faults])])
        self._unanswered[rows] = False
        self._blind_spots = self._whole = None

    def propose(self, available: Bools, count: int) -> Ints:
        if np.count_nonzero(available) > 8 * (size := _SHORTLIST + 4 * count):
            rows = self._shortlist(available, size)
            worth = self._appraise(rows).worth
        else:
            rows = np.flatnonzero(available)
            worth = self._of_unanswered().worth[rows]
        best = worth >= np.partition(worth, -count)[-count]
        return self._best_first(rows[best], worth[best])[:count]

    def scores(self) -> Floats:
        """The probability of a fault, falling along the order in which inputs are proposed.

        Where an input has been put ahead of likelier ones, they all get their mean probability.
        """
        whole, rows = self._of_unanswered(), np.flatnonzero(self._unanswered)
        chance, order = whole.chance.copy(), self._best_first(rows, whole.worth[rows])
        chance[self._rows] = self._appraise(self._rows).chance
        chance[order] = falling(chance[order])
        return chance

    def outcome_probs(self) -> Floats:
        """Inputs × outcomes: what each answer is expected to show. For a classifier, its class."""
        self._updated()
        log_odds, rivals = self._model.predict(rows := np.arange(len(self._unanswered)))
        chance, candidates = expit(log_odds), self._setup.candidates
        return replace(candidates, probs=np.vstack([1 - chance, chance * rivals])).expected(rows)

    def _best_first(self, rows: Ints, worth: Floats) -> Ints:
        return rows[np.lexsort((self._ties[rows], -worth))]

    def _of_unanswered(self) -> _Appraisal:
        """With a place for every input."""
        if self._whole is None:
            chance, worth = np.zeros((2, len(self._unanswered)))
            rows = np.flatnonzero(self._unanswered)
            chance[rows], worth[rows] = self._appraise(rows)
            self._whole = _Appraisal(chance, worth)
        return self._whole

    def _updated(self) -> list[BlindSpots]:
        """Brings the model up to date, and gives what the answers say of each view's clusters."""
        if self._blind_spots is None:
            with _BLAS.limit(limits=1):
                self._model.update(self._rows, self._labels)
                foreseen = self._foresight.chances(self._rows, self._labels, self._faults)
            self._blind_spots = [
                view.clusters.posterior(self._rows, self._faults, foreseen)
                for view in self._setup.views.values()
                if view.clusters
            ]
        return self._blind_spots

    def _appraise(self, rows: Ints) -> _Appraisal:
        blind_spots = self._updated()
        with _BLAS.limit(limits=1):
            log_odds, rivals = self._model.predict(rows)
        chance = expit(log_odds.clip(-700))
        chance += (1 - chance) * np.max([each.further(rows) for each in blind_spots], axis=0, initial=0)
        explored = blind_spots if len(self._rows) else []  # exploring pays only where answers come back
        worth = np.max([chance, *(each.worth(rows, chance) for each in explored)], axis=0)
        if self._variety:
            outcomes = self._setup.candidates.outcomes.take(rows, axis=1).astype(np.int64)
            pairs = outcomes[0] * self._setup.candidates.width + outcomes[1:]
            worth += _NOVELTY * novelty(
                pairs, rivals * chance.astype(np.float32), self._found, self._ties[rows]
            )
        return _Appraisal(chance, worth)

    def _pairs(self, rows: Ints, labels: Array) -> Iterator[Ints]:
        """For faults, the numbers of their (predicted, observed) pairs of outcomes."""
        candidates = self._setup.candidates
        for part in chunks(len(rows), candidates.width):
            faults, outcomes = np.nonzero(candidates.observed(rows[part], labels[part]) > 0.5)
            yield candidates.outcomes[0, rows[part][faults]].astype(np.int64) * candidates.width + outcomes

    def _shortlist(self, available: Bools, size: int) -> Ints:
        """The `size` likeliest inputs by a rough score, and the scouts and the neighbours of faults.

        The score is corrected in each cluster by how far off it is for the typical inputs.
        """
        blind_spots = self._updated()
        rough = self._model.rough_log_odds()
        corrected, listed = rough, np.zeros(len(available), dtype=bool)
        for each in blind_spots:
            clusters = each.clusters
            typical = clusters.typical.ravel()
            shifts = logit(self._appraise(typical).chance.clip(1e-9, 1 - 1e-9)) - rough[typical]
            shift = shifts.reshape(clusters.typical.shape).mean(axis=1).astype(np.float32)
            corrected = corrected + (shift / len(blind_spots))[clusters.of_input]
            listed[each.scouts] = True
        for view in self._setup.views.values():
            if view.graph is not None:
                listed[view.graph.edges(self._rows[self._faults][-size // 50 :])[1]] = True
        listed[np.argpartition(np.where(available, -corrected, np.inf), size)[:size]] = True
        return np.flatnonzero(listed & available)


def novelty(confusions: Ints, chances: Floats, found: Ints, ties: Floats) -> Floats:
    """How much news each input promises, from 0 to 1. Without it Sift would mine one rich vein to its end.

    `confusions` (rivals × inputs) numbers the (predicted, true) pair that each input may turn out to be,
    `chances` says how likely that is, and `found` lists the pair of every fault so far. A pair is worth
    1/(1 + n)², where n counts its faults found and those expected from likelier inputs. So a batch holds
    the best few inputs of each pair. `ties` holds a random number from 0 to 1 for each input.
    """
    places = np.flatnonzero(chances > _WORTH_COUNTING)
    pairs, chance, inputs = confusions.ravel()[places], chances.ravel()[places], places % len(ties)
    order = np.argsort(2.0 * pairs - np.round(chance.astype(np.float64), 4) + 1e-5 * ties[inputs])
    pairs, chance, inputs = pairs[order], chance[order], inputs[order]
    firsts = np.flatnonzero(np.diff(pairs, prepend=-1))
    ahead = np.cumsum(chance, dtype=np.float64) - chance
    found = np.sort(found)
    seen = np.searchsorted(found, pairs[firsts], "right") - np.searchsorted(found, pairs[firsts], "left")
    counts = ahead + np.repeat(seen - ahead[firsts], np.diff(firsts, append=len(pairs)))
    return np.bincount(inputs, chance / (1 + counts) ** 2, minlength=len(ties)).astype(np.float64)
