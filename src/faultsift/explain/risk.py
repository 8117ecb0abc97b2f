"""Each input's chance of being a fault if no slice were special, and the ways in which one may be.

Labels are chosen as likely faults, so a slice's raw rate is inflated. Given this chance it is not: what
counts is how far a slice's labels hold more faults than their chances promised.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit, rel_entr

from faultsift.core.arrays import Bools, Floats, Ints
from faultsift.explain.conditions import SliceConditions
from faultsift.explain.sampling import Sampling
from faultsift.outputs.frames import as_matrix
from faultsift.outputs.table import Outputs
from faultsift.ranking.sift.candidates import for_faults
from faultsift.ranking.sift.stack import Prior, fit_weights

_EDGES = expit(np.arange(-6, 2.5, 0.75))
"""Chances are put in bins, so that a set of inputs is summed up in a few counts."""
BINS = len(_EDGES) + 1

_SURE = 1e-4
_PRIOR_DRAWS = 30
"""How many audit labels the regression's own level counts for."""
_CROWDED = 12
"""The log-likelihood ratio from which a condition holds more than its share of the labels."""
_SHIFTS = np.log([2, 2.7, 3.7, 5, 7, 10, 15, 25, 60])
_EXTRA = np.array([1, 1.5, 2.2, 3.2, 4.5, 6.5, 10, 20])


class RiskModel:
    """A logistic regression on the model's doubt and signals, which starts from taking it at its word."""

    def __init__(self, pool: Outputs, known: Bools, faults: Bools, sampling: Sampling) -> None:
        self.known, self.faults, self.sampling = known, faults, sampling
        doubt, chosen = pool.content.uncertainty, sampling.chosen & (known & ~sampling.chosen).any()
        signals = as_matrix(pool.content.frames["signals"]).T if "signals" in pool.content.frames else ()
        ranks = [
            np.nan_to_num(pd.Series(each, dtype=float).rank() / len(pool) - 0.5) for each in (doubt, *signals)
        ]
        odds = logit(doubt.clip(_SURE, 1 - _SURE)) if doubt.any() else np.zeros(len(pool))
        disputed = [] if sampling.disputed is None else [2.0 * sampling.disputed]
        by_doubt = [np.ones(len(pool)), odds, np.maximum(odds + 3, 0)]
        self._features = np.column_stack([*by_doubt, *(3 * rank for rank in ranks), *disputed, chosen])
        self._guide = np.argsort(doubt)[np.linspace(0, len(pool) - 1, 50).astype(int)]
        self._stated = doubt[self._guide] if doubt.any() else np.full(len(self._guide), 0.1)

    def chances(self, say: Floats) -> tuple[Floats, Floats]:
        """Each input's chance, and the same allowing for its having been picked as a likely fault."""
        features, guide, heard = self._features, self._guide, say > 0
        unpicked = features * (np.arange(features.shape[1]) < features.shape[1] - 1)
        cases = np.vstack([features[heard], unpicked[guide]]).T
        failed = np.append(say[heard] * self.faults[heard], 0.2 * self._stated + 1e-3)
        passed = np.append(say[heard] * ~self.faults[heard], 0.2 * (1 - self._stated))
        priors = [Prior(0, 100), *[Prior(0, 1)] * (len(cases) - 1)]
        signals = np.array([for_faults(each, 2) for each in cases])
        weights = fit_weights(signals, np.array([passed, failed]), priors, close_enough=1e-4)
        return expit(unpicked @ weights), expit(features @ weights)

    def rate(self, rows: Bools) -> float:
        """The fault rate of `rows`, from no labels but theirs."""
        guesses = 0 if self.known[rows].all() else self.chances(1.0 * (self.known & rows))[0]
        return float(np.where(self.known, self.faults, guesses)[rows].mean())

    def say(self, conditions: SliceConditions) -> Floats:
        """How much each label tells of the pool at large. Many in one slice must not pass for the rule."""
        say = 1.0 * self.known
        for sample in self.sampling.samples:
            say[sample.drawn] = 0
        size, labels = len(say), say.sum()
        sizes, held = np.diff(conditions.members.indptr), conditions.members.T @ say
        inside, outside = labels * sizes / size, labels * (1 - sizes / size)
        crowding = rel_entr(held, inside) + rel_entr(labels - held, outside)
        crowding[(held * size <= 2 * labels * sizes) | (sizes > 0.3 * size)] = 0
        if crowding.max(initial=0) > _CROWDED:
            at = int(crowding.argmax())
            say[conditions.holds(at)] *= (labels - held[at]) / (size - sizes[at]) * sizes[at] / held[at]
        return say


@dataclass(frozen=True)
class Risk:
    known: Bools
    faults: Bools
    chances: Floats
    """Each input's chance, before its label."""
    rate: float
    """The pool's estimated fault rate."""
    bins: Ints
    """Each input's bin. A label that was picked as a likely fault may lie in a higher one for that."""
    levels: Floats
    """Each bin's mean chance."""

    @classmethod
    def fit(cls, model: RiskModel, say: Floats) -> "Risk":
        """`say` is how much each label counts in the regression, from 0 to 1."""
        known, faults = model.known, model.faults
        if known.all():  # nothing is left to infer, and a slice is judged by its plain rate
            chances = picked = np.full(len(known), (faults.sum() + 0.5) / (len(known) + 1))
        else:
            chances, picked = model.chances(say)
            chances = _levelled(chances, known, faults, model.sampling.weights)
            picked = np.where(known, picked, chances)
        bins = np.digitize(picked, _EDGES)
        levels = np.bincount(bins, picked, BINS) / np.maximum(np.bincount(bins, minlength=BINS), 1)
        rate = float(np.where(known, faults, chances).mean())
        return cls(known, faults, chances, max(rate, 0.5 / len(known)), bins, levels.clip(_SURE, 1 - _SURE))

    def counts(self) -> Floats:
        """Inputs × (3 × `BINS`): a 1 for the input's bin among the unlabelled, the passes or the faults."""
        places = self.bins + BINS * (self.known.astype(int) + self.faults)
        return np.eye(3 * BINS, dtype=np.float32)[places]

    def shifted(self, shifts: Floats) -> Floats:
        """Shifts × bins: the chances after their log-odds are moved."""
        return expit(logit(self.levels) + shifts[:, None])

    def raised(self) -> Floats:
        """Effects × bins: the chances in a bad slice.

        Either its odds are multiplied, or a share of it fails whatever the model's doubt.
        """
        extra = -np.expm1(-_EXTRA * self.rate)[:, None]
        return np.vstack([self.shifted(_SHIFTS), 1 - (1 - self.levels) * (1 - extra)]).clip(max=1 - _SURE)


def _levelled(chances: Floats, known: Bools, faults: Bools, weights: Floats | None) -> Floats:
    """`chances`, moved to agree with the audit on how many faults are left.

    The audit too draws more where a ranker expects faults, which only its weights allow for.
    """
    if weights is None or not (draws := int(np.count_nonzero(weights[known] > 1))):
        return chances
    from scipy.optimize import brentq

    odds = logit(chances.clip(_SURE, 1 - _SURE))
    audited = (weights[faults].sum() / weights[known].sum() * len(known) - faults.sum()) / (~known).sum()
    target = np.average([np.clip(audited, 0, 1), expit(odds[~known]).mean()], weights=[draws, _PRIOR_DRAWS])
    return expit(odds + brentq(lambda shift: expit(odds[~known] + shift).mean() - target, -40, 40))


def log_likelihood(counts: Floats, chances: Floats) -> Floats:
    """Sets × effects, from sets' summed `Risk.counts` and effects × bins of `chances`."""
    return counts[..., BINS:] @ np.hstack([np.log1p(-chances), np.log(chances)]).T


def expected_rate(counts: Floats, chances: Floats) -> Floats:
    """Sets × effects: the known faults and those expected among the unlabelled, as a share of the set."""
    faults = counts[..., 2 * BINS :].sum(axis=-1, keepdims=True) + counts[..., :BINS] @ chances.T
    return faults / np.maximum(counts.sum(axis=-1, keepdims=True), 1)
