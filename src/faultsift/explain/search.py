"""The search among one or two conditions for sets of inputs that fail much more often than the rest."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, rel_entr

from faultsift.core.arrays import Bools, Floats, Ints
from faultsift.explain.conditions import CLUSTERS, SliceConditions, smallest_slice
from faultsift.explain.risk import BINS, Risk, expected_rate, log_likelihood

LIFT = 1.5
"""How many times the pool's rate a slice must reach."""

TOTAL = 10

_PAIRED = (256, 32, 48, 16)
"""How many of the best conditions of each family are tried in pairs."""
_SHORTLIST = 400
_SAME = 0.5
"""The Jaccard index from which two sets are one slice."""
_DOUBT_WEIGHT = 0.5
"""What the model's own doubt about a set counts for, against labels."""
_BROAD, _NARROW = 0.04, 3.0
"""Below this share of the pool a set needs more evidence, by this many times the logarithm of the shortfall.
Narrow sets are the most numerous, and the least useful."""
_PLAINER = 1.5
"""A pair of conditions must beat a single one by these log-odds, or chance would often halve a slice."""
_LEAST_EVIDENCE = 2.5
_LEAST_SCORES = (-7.0, -7.0, -7.0, -2.0)
"""The log-odds that the first slices, and all later ones, need. A weak lead is cheap to settle, as long
as there are labels to come."""


@dataclass(frozen=True)
class Candidate:
    conditions: tuple[int, ...]
    members: Bools
    cost: float
    """The negative logarithm of its prior weight. Over all descriptions the weights come to under `TOTAL`."""
    similar: list[tuple[int, ...]]
    """Other descriptions of nearly the same inputs."""


def search(conditions: SliceConditions, risk: Risk) -> Iterator[Candidate]:
    """The sets with the most evidence, best first. Each is judged on the inputs that earlier ones left."""
    per_input = risk.counts()
    pairs, costs, counts = _candidates(conditions, risk, per_input)
    scores = _score(counts, risk) - costs
    best = np.argsort(-scores, kind="stable")[:_SHORTLIST]
    best = best[scores[best] > _LEAST_SCORES[0]]
    names = [tuple(dict.fromkeys(pair)) for pair in pairs[best].tolist()]
    masks = _members(conditions, pairs[best])
    costs, counts = costs[best], counts[best]
    sizes, left = counts.sum(axis=1), np.ones(len(per_input), bool)
    is_single = pairs[best, 0] == pairs[best, 1]
    first = () if risk.known.all() else _LEAST_SCORES
    for least in itertools.chain(first, itertools.repeat(_LEAST_SCORES[-1])):
        if (scores := _score(counts, risk) - costs).max(initial=-np.inf) <= least:
            return
        top = int((scores + _PLAINER * is_single * (scores > least)).argmax())
        shared = masks[:, masks[top]].sum(axis=1)
        same = shared >= _SAME * (sizes + sizes[top] - shared)
        others = [names[at] for at in np.flatnonzero(same) if _is_new(conditions, names[at], names[top])]
        yield Candidate(names[top], masks[top], float(costs[top]), others)
        rows = np.flatnonzero(masks[top] & left)
        counts = counts - masks[:, rows].astype(np.float32) @ per_input[rows]
        counts[same], left[rows] = 0, False


def _is_new(conditions: SliceConditions, other: tuple[int, ...], named: tuple[int, ...]) -> bool:
    """Whether `other` says something else than `named`. One cluster in place of another does not."""
    both_clusters = all(CLUSTERS in conditions.families[list(each)] for each in (other, named))
    return set(other).isdisjoint(named) and not both_clusters


def leads(conditions: SliceConditions, risk: Risk) -> tuple[Bools, Floats]:
    """The sets likeliest to be bad, however weak the evidence: their members (sets × inputs) and log-odds."""
    pairs, costs, counts = _candidates(conditions, risk, risk.counts())
    sizes, size = counts.sum(axis=1), len(risk.known)
    scores = _surprise(counts, risk) - costs
    useful = np.flatnonzero((sizes >= smallest_slice(size)) & (sizes <= 0.3 * size))
    best = useful[np.argsort(-scores[useful], kind="stable")[:_SHORTLIST]]
    return _members(conditions, pairs[best]), scores[best]


def _members(conditions: SliceConditions, pairs: Ints) -> Bools:
    masks = [conditions.holds(one) & conditions.holds(other) for one, other in pairs.tolist()]
    return np.array(masks, bool).reshape(len(pairs), conditions.members.shape[0])


def _candidates(conditions: SliceConditions, risk: Risk, per_input: Floats) -> tuple[Ints, Floats, Floats]:
    """Every condition and the likelier pairs: their two numbers, their cost and their summed counts."""
    singles = conditions.members.T @ per_input
    costs = np.log(np.bincount(conditions.families)[conditions.families]) + 1
    promise = np.argsort(costs - _evidence(singles, risk), kind="stable")
    leaders = [promise[conditions.families[promise] == at][:most] for at, most in enumerate(_PAIRED)]
    tried = np.sort(np.concatenate(leaders))
    is_cluster = conditions.families[tried] == CLUSTERS  # where two overlap has no name that a person can use
    first, second = np.nonzero(np.triu(~np.outer(is_cluster, is_cluster), 1))
    members, places = conditions.members[:, tried].tocsr(), per_input.argmax(axis=1)
    together = np.zeros((len(first), per_input.shape[1]), np.float32)
    for place in np.unique(places):
        rows = np.flatnonzero(places == place)
        for start in range(0, len(rows), 16_384):
            block = members[rows[start : start + 16_384]].toarray()
            together[:, place] += (block.T @ block)[first, second]
    alone = np.arange(len(costs))
    pairs = np.vstack([np.column_stack([alone, alone]), np.column_stack([tried[first], tried[second]])])
    counts = np.vstack([singles, together])
    costs = np.append(costs, costs[tried[first]] + costs[tried[second]] - 2)
    costs += _NARROW * np.log(np.maximum(_BROAD * len(per_input) / np.maximum(counts.sum(axis=1), 1), 1))
    return pairs, costs, counts


def _surprise(counts: Floats, risk: Risk) -> Floats:
    """The log Bayes factor for a bad slice, from its labels alone."""
    ratios = log_likelihood(counts, risk.raised()) - log_likelihood(counts, risk.levels[None])
    return logsumexp(ratios, axis=1, b=1 / ratios.shape[1])


def _evidence(counts: Floats, risk: Risk) -> Floats:
    """`_surprise`, and what the model's doubt about the set adds while some of it is unlabelled."""
    sizes, unlabelled = counts.sum(axis=1), counts[:, :BINS].sum(axis=1)
    doubt = (counts.reshape(len(counts), 3, BINS).sum(axis=1) @ risk.levels) / np.maximum(sizes, 1)
    bar = min(LIFT * risk.rate, (1 + risk.rate) / 2)
    divergence = np.where(doubt > bar, rel_entr(doubt, bar) + rel_entr(1 - doubt, 1 - bar), 0)
    return np.logaddexp(_surprise(counts, risk), 0) + _DOUBT_WEIGHT * (unlabelled > 0) * sizes * divergence


def _score(counts: Floats, risk: Risk) -> Floats:
    """`_evidence`, for sets of a useful size whose likeliest rate is well above the pool's."""
    sizes, effects = counts.sum(axis=1), np.vstack([risk.levels, risk.raised()])
    likeliest = log_likelihood(counts, effects).argmax(axis=1)
    rates = np.take_along_axis(expected_rate(counts, effects), likeliest[:, None], axis=1)[:, 0]
    size = len(risk.known)
    elsewhere = (risk.rate * size - rates * sizes) / np.maximum(size - sizes, 1)
    useful = (sizes >= smallest_slice(size)) & (sizes <= 0.6 * size) & (rates > 0)
    useful &= rates >= np.minimum(LIFT * elsewhere, (1 + elsewhere) / 2)
    evidence = _evidence(counts, risk)
    return np.where(useful & (evidence >= _LEAST_EVIDENCE), evidence, -np.inf)
