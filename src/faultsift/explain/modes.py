"""Failure modes: faults in groups, by what was said of them and by their replies.

A fault's *remark* is a person's note, or else a grader's reason. Faults are alike as far as their remarks
share rare terms, and are grouped by average linkage. The replies then count through their *odd* words, which
are far commoner among faults than in the pool. Groups with the same odd words are joined if those words go
with like remarks, so a stock phrase joins nothing. A fault with no remark goes to the group whose odd words
it has, or else to a new one. A group that no remark supports stands only if one of its words is *proven*.
"""

import sys
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from faultsift.core.arrays import Bools, Floats, Ints
from faultsift.explain.terms import terms, words

_SAME_REMARKS, _SAME_REPLIES, _NEAR = 0.08, 0.45, 0.25
"""The cosines from which two groups are one by their remarks, and by their replies, and a reply joins one."""
_SURE = 1.5
"""By how many standard errors a word of the replies must go with like remarks."""
_ODD, _CHANCE = 3, 0.03
"""An odd word is so many times commoner among the faults, and would be so by chance no more often."""
_FEWEST = 3
_EVERYWHERE = 0.9
_FILLER = 0.4
"""The least that is left of a term's weight for being filler."""
_MOST_TERMS = _MOST_COMPARED = 2000
_LONGEST_NAME, _NAMING_WORDS = 70, 6


class Mode(NamedTuple):
    description: str
    members: Ints
    """Places among the faults, the most typical first."""


def find_modes(
    notes: Sequence[str],
    reasons: Sequence[str],
    replies: Sequence[str],
    usual: Sequence[str],
    passed: Sequence[str],
) -> list[Mode]:
    """Group some faults. One is left out if nothing sets it apart.

    The `usual` replies are the pool's, and those that `passed` were labelled beside the faults.
    """
    (remarks, said), replied = _remarks(notes, reasons), list(map(_marks, replies))
    (has, rarity, vocabulary), (marks, worths, names) = _held(said), _held(replied)
    noted = _unit(_without_filler(has * rarity))
    is_odd, proven = _odd_words(marks, names, usual, passed)
    marks, names = marks[:, is_odd], list(compress(names, is_odd))
    odd, groups = _unit(marks * worths[is_odd]), _linked(noted, _SAME_REMARKS)
    telling = _goes_with(marks, noted, _SURE)
    for _ in range(2):  # a group's profile is truer once its parts are joined
        profiles = _profiles(odd, groups) * telling
        alone = [group for group, profile in zip(groups, profiles, strict=True) if not profile.any()]
        joined = [np.concatenate([groups[at] for at in each]) for each in _linked(profiles, _SAME_REPLIES)]
        groups = joined + alone
    rest = np.flatnonzero(~noted.any(axis=1))
    likeness = odd[rest] @ (_profiles(odd, groups) * telling).T
    nearest = np.c_[likeness, np.full(len(rest), _NEAR)].argmax(axis=1)
    modes = []
    for number, group in enumerate(groups):
        group = _typical_first(noted, group)
        totals = (noted[group] ** 2).sum(axis=0)
        worth = {vocabulary[at]: totals[at] for at in np.flatnonzero(totals >= totals.max() / 4)}
        name = _name([remarks[row] for row in group], [said[row] for row in group], worth)
        modes.append(Mode(name, np.r_[group, rest[nearest == number]]))
    rest = rest[nearest == len(groups)]
    for each in _linked(odd[rest], _NEAR):
        group = _typical_first(odd, rest[each])
        shared = {names[at] for at in np.flatnonzero((odd[group] > 0).mean(axis=0) >= 0.5)}
        typical = [mark for mark in replied[group[0]] if mark in shared]
        if len(group) >= _FEWEST and not proven.isdisjoint(typical):
            modes.append(Mode(f"replies with: {' '.join(typical[:_NAMING_WORDS])}", group))
    return modes


def _remarks(notes: Sequence[str], reasons: Sequence[str]) -> tuple[list[str], list[dict[str, str]]]:
    """Each fault's remark, and its terms. A reason loses the terms that the notes show to mean nothing."""
    both = terms([*notes, *reasons])
    noted, reasoned = both[: len(notes)], both[len(notes) :]
    (has, _, names), (in_notes, rarity, _) = _held(reasoned), _held(noted)
    trusted = set(compress(names, _goes_with(has, _unit(in_notes * rarity), 2 * _SURE)))
    untried = set(compress(names, has[in_notes.any(axis=1)].sum(axis=0) < 2 * _FEWEST))
    said = [
        {term: word for term, word in other.items() if term in trusted or (term in untried and not own)} | own
        for own, other in zip(noted, reasoned, strict=True)
    ]
    return [note if own else reason for note, own, reason in zip(notes, noted, reasons, strict=True)], said


def _name(remarks: Sequence[str], said: Sequence[dict[str, str]], worth: dict[str, float]) -> str:
    """The remark that says most of a group in the fewest words, and the weighty terms that it lacks."""
    written = Counter(word for remark in remarks for word in set(words(remark)))
    # A rare word costs more, since it may be a slip.
    costs = [sum(1 + 2 / written[word] for word in words(each)) for each in remarks]
    gains = [sum(worth.get(term, 0) for term in each) for each in said]
    best = int(np.argmax(np.array(gains) / (3 + np.array(costs))))
    also = []
    for term in sorted(worth, key=worth.__getitem__, reverse=True)[:_FEWEST]:
        if term not in said[best] and len(used := [each[term] for each in said if term in each]) >= _FEWEST:
            also.append(max(used, key=used.count))
    name = " ".join(remarks[best].split())
    name = name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME].rsplit(' ', 1)[0]}…"
    return f"{name} ({', '.join(also)})" if also else name


def _marks(reply: str) -> list[str]:
    """A reply's distinct words, in order, and its shape. Equal words share their memory."""
    marks = list(map(sys.intern, dict.fromkeys(words(reply)))) or ["[nothing]"]
    return [*marks, "[no full stop]"] if reply.rstrip()[-1:].isalnum() else marks


def _held(rows: Sequence[Collection[str]]) -> tuple[Bools, Floats, list[str]]:
    """Which of the commonest terms each row has, their weights by rarity, and those terms."""
    names = [term for term, _ in Counter(chain.from_iterable(rows)).most_common(_MOST_TERMS)]
    numbers, has = {name: at for at, name in enumerate(names)}, np.zeros((len(rows), len(names)), dtype=bool)
    for marked, row in zip(has, rows, strict=True):
        marked[[numbers[term] for term in row if term in numbers]] = True
    shares = has.sum(axis=0) / max(has.any(axis=1).sum(), 1)
    return has, np.where(shares < _EVERYWHERE, np.log(1 + 1 / shares), 0.1), names


def _without_filler(weights: Floats) -> Floats:
    """A term such as "again" keeps the same company as remarks that lack it, and so counts for little."""
    has = (weights[weights.any(axis=1)] > 0) * 1.0
    counts, together = has.sum(axis=0), has.T @ has
    beside = together / counts[:, None]
    elsewhere = (counts - together) / (len(has) - counts[:, None]).clip(min=1)
    elsewhere *= beside < _EVERYWHERE  # the rest of its own phrase says nothing
    sameness = (beside * elsewhere).sum(axis=1) / (elsewhere**2).sum(axis=1).clip(min=1e-9)
    return weights * np.where(counts >= _FEWEST, (1 - sameness).clip(min=_FILLER), 1)


def _odd_words(
    has: Bools, names: list[str], usual: Sequence[str], passed: Sequence[str]
) -> tuple[Bools, set[str]]:
    """Which of the faults' words are odd, and those that are proven.

    A proven word is odd even though all were tried. It also sets the faults apart from the passes, since a
    ranker's liking for long replies, or for one topic, makes words common among both.
    """
    from scipy.special import bdtrc

    def holders(texts: Sequence[str]) -> Ints:
        seen = Counter(mark for text in texts for mark in _marks(text))
        return np.array([seen[name] for name in names], np.int64)

    counts, rates = has.sum(axis=0), (holders(usual) + 1) / (len(usual) + 2)
    by_chance = bdtrc(counts - 1, len(has), rates)
    is_odd = (by_chance < _CHANCE) & (counts > _ODD * len(has) * rates) & (counts > 1)
    among_labelled = bdtrc(counts - 1, counts + holders(passed), len(has) / max(len(has) + len(passed), 1))
    is_proven = is_odd & (by_chance * len(names) < _CHANCE) & (among_labelled < _CHANCE)
    return is_odd, set(compress(names, is_proven))


def _goes_with(has: Bools, noted: Floats, sure: float) -> Bools:
    """For each word, whether the faults that have it have remarks more alike than chance would make them."""
    rows = np.flatnonzero(noted.any(axis=1))[:_MOST_COMPARED]
    if len(rows) < _FEWEST:
        return np.zeros(has.shape[1], dtype=bool)
    alike, has = noted[rows] @ noted[rows].T, has[rows]
    pairs, counts = ~np.eye(len(alike), dtype=bool), has.sum(axis=0)
    excess = (((alike - alike[pairs].mean()) * pairs @ has) * has).sum(axis=0)
    return excess > 1e-9 + sure * alike[pairs].std() * np.sqrt(2 * counts * (counts - 1))


def _linked(vectors: Floats, least: float) -> list[Ints]:
    """The rows that are not zero, in groups. Two are joined if their mean dot product is at `least` this."""
    from scipy.cluster.hierarchy import fcluster, linkage

    rows = np.flatnonzero(vectors.any(axis=1))
    if len(rows) < 2:
        return [rows] if len(rows) else []
    some = vectors[rows[:: 1 + len(rows) // _MOST_COMPARED]]
    distances = (1 - some @ some.T)[np.triu_indices(len(some), 1)].clip(min=0)
    numbers = fcluster(linkage(distances, "average"), 1 - least, "distance") - 1
    if len(some) < len(rows):  # of very many, each goes to the nearest group of a sample
        alike = vectors[rows] @ np.array([some[numbers == at].mean(axis=0) for at in np.unique(numbers)]).T
        numbers = np.where(alike.max(axis=1) >= least, alike.argmax(axis=1), len(some) + rows)
    return [rows[numbers == number] for number in np.unique(numbers)]


def _profiles(vectors: Floats, groups: Sequence[Ints]) -> Floats:
    totals = [vectors[each].sum(axis=0) for each in groups]
    return _unit(np.reshape(totals, (len(groups), vectors.shape[1])))


def _typical_first(vectors: Floats, group: Ints) -> Ints:
    return group[np.argsort(-vectors[group] @ vectors[group].sum(axis=0), kind="stable")]


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)
