"""From the answers so far to each input's chance of being a fault."""

from itertools import groupby

import numpy as np

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.ranking.sift.arrays import at_candidates, chunks, expit, sample
from faultsift.ranking.sift.candidates import Signals, for_faults
from faultsift.ranking.sift.kernel import ResidualRidge
from faultsift.ranking.sift.neighbours import Votes
from faultsift.ranking.sift.priors import prior_of
from faultsift.ranking.sift.setup import Setup
from faultsift.ranking.sift.stack import Prior, against_first, fit_weights

_CASES = 2_000
"""The most answers that the signals' few weights are fitted to."""
_ANCHORS = 400
"""The inputs among which anchors are sought."""
_SURE = 0.03
_ANCHOR_WEIGHT = 0.3
_RESOLUTION = 4096
"""Log-odds are rounded to its reciprocal, so that equal inputs tie whatever the rounding errors."""


def last_refit(answers: int, bits: int = 7) -> int:
    """How many of the answers the weights and regions know: all up to 128, and then all but 1/64 at most."""
    spare_bits = max(0, answers.bit_length() - bits)
    return answers >> spare_bits << spare_bits


class FaultModel:
    """Two logistic regressions: one chooses among the candidates, and one turns that into odds of a fault.

    Both are fitted to signals that leave out each input's own answer. Answers come mostly from doubtful
    inputs, and a line fitted to those alone goes far astray on the sure ones. So a sample of the sure ones,
    the anchors, count as answered with their first probabilities.
    """

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        views, candidates = setup.views.items(), setup.candidates
        self._votes = {name: Votes(view.graph, candidates) for name, view in views if view.graph is not None}
        self._ridges = {
            name: ResidualRidge(view.features, candidates)
            for name, view in views
            if view.features is not None
        }
        self._fitted = self._counted = 0
        by_outcome, by_fault = self._signals(rows := sample(len(setup.predicted), _ANCHORS))
        names = [*by_outcome, *by_fault, "other outcome"]
        self._weights = {name: np.float32(self._prior(name).mean) for name in names}
        log_odds, rivals = self.predict(rows)
        sure = (chance := expit(log_odds)) < _SURE
        self._anchors, self._anchors_probs = rows[sure], np.vstack([1 - chance, chance * rivals])[:, sure]

    def update(self, rows: Ints, labels: Array) -> None:
        """`rows` and `labels` are all answers so far, in order."""
        if (due := last_refit(len(rows))) != self._fitted:
            self._count_votes(rows[:due], labels[:due])
            self._refit(rows[:due], labels[:due])
        self._count_votes(rows, labels)

    def predict(self, rows: Ints) -> tuple[Floats, Floats]:
        """The log-odds of a fault, and each other candidate's probability if there is one (rivals × rows)."""
        log_odds = np.empty(len(rows))
        rivals = np.empty((len(self._setup.candidates.outcomes) - 1, len(rows)), dtype=np.float32)
        for ridge in self._ridges.values():
            ridge.expect(rows)
        for part in chunks(len(rows), 256):
            by_outcome, by_fault = self._signals(rows[part])
            by_fault["other outcome"], rivals[:, part] = against_first(self._weighed(by_outcome))
            log_odds[part] = self._weighed(by_fault)
        return np.rint(log_odds * _RESOLUTION) / _RESOLUTION, rivals

    def rough_log_odds(self) -> Floats:
        """For every input, at little cost: by its first rival and its fixed signals alone."""
        setup, weights = self._setup, self._weights
        margins = sum(weights[name] * (each[1] - each[0]) for name, each in setup.outcome_signals.items())
        return weights["other outcome"] * margins + self._weighed(setup.fault_signals)

    def _signals(self, rows: Ints) -> tuple[Signals, Signals]:
        by_outcome = {name: each.take(rows, axis=1) for name, each in self._setup.outcome_signals.items()}
        by_fault = {name: each[rows] for name, each in self._setup.fault_signals.items()}
        for view, ridge in self._ridges.items():
            residuals = ridge.predict(rows)
            by_outcome[f"region: {view}"], by_fault[f"faulty region: {view}"] = residuals[:-1], residuals[-1]
        for view, votes in self._votes.items():
            by_outcome[f"votes: {view}"], by_outcome[f"residual votes: {view}"] = votes.shares(rows)
        return by_outcome, by_fault

    def _weighed(self, signals: Signals) -> Floats:
        return np.asarray(sum(self._weights[name] * values for name, values in signals.items()))

    def _count_votes(self, rows: Ints, labels: Array) -> None:
        for votes in self._votes.values():
            votes.add(rows[self._counted :], labels[self._counted :])
        self._counted = len(rows)

    def _refit(self, rows: Ints, labels: Array) -> None:
        self._fitted, setup = len(rows), self._setup
        cases = np.linspace(0, len(rows) - 1, min(len(rows), _CASES)).round().astype(np.int64)
        for ridge in self._ridges.values():
            ridge.fit(rows, labels)
            ridge.expect(np.append(rows[cases], self._anchors))
        rows, labels = rows[cases], labels[cases]
        observed = at_candidates(setup.candidates.observed(rows, labels), setup.candidates.outcomes[:, rows])
        faults = setup.task.faults(setup.predicted[rows], labels)
        anchored = _ANCHOR_WEIGHT * self._anchors_probs

        by_outcome, by_fault = self._signals(np.append(rows, self._anchors))
        self._fit(by_outcome, np.hstack([observed > 0.5, anchored]))
        by_fault["other outcome"] = against_first(self._weighed(by_outcome))[0]
        pass_or_fault = {name: for_faults(values, 2) for name, values in by_fault.items()}
        self._fit(pass_or_fault, np.hstack([[~faults, faults], [anchored[0], anchored[1:].sum(axis=0)]]))

    def _fit(self, signals: Signals, counts: Floats) -> None:
        priors = [self._prior(name) for name in signals]
        self._weights |= zip(
            signals, fit_weights(np.array(list(signals.values())), counts, priors), strict=True
        )

    def _prior(self, signal: str) -> Prior:
        prior, view = prior_of(signal), signal.partition(": ")[2]
        if signal in self._setup.outcome_signals or not view:
            return prior
        trust = self._setup.views[view].trust
        return Prior(prior.mean * trust, prior.deviation * trust**0.5, prior.signed)


class Foresight:
    """The chance that each fault had before it was found, by a model that lags a little behind the answers.

    With hindsight, the model explains any few faults away.
    """

    def __init__(self, setup: Setup) -> None:
        self._model = FaultModel(setup)
        self._chances: Floats = np.empty(0)

    def chances(self, rows: Ints, labels: Array, faults: Bools) -> Floats:
        """For each fault among all answers so far."""
        news = np.flatnonzero(faults)[len(self._chances) :].tolist()
        for known, places in groupby(news, lambda place: last_refit(place // 8, bits=2) * 8):
            self._model.update(rows[:known], labels[:known])
            self._chances = np.append(self._chances, expit(self._model.predict(rows[list(places)])[0]))
        return self._chances
