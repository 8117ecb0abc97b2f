"""Pools of one kind, the means of six contenders on them, and those means in words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from faultsift.core.wording import counted
from faultsift.outputs.tasks.base import TASKS
from faultsift.reporting.claims import joined
from faultsift.studies.findings import mean_of
from faultsift.studies.leaderboard.roles import CONTROLS, NO_ANSWERS, NO_ENCODER, NO_OPINIONS, SIFT, is_rival
from faultsift.studies.leaderboard.standings import SCORE, Standing, gap_closed

RULE, WHOLE, UNANSWERED, UNENCODED = "Simple rule", "Sift", "Sift, no answers", "Sift, no encoder"
UNAIDED, RIVAL, CONTROL = "Sift, no opinions", "Best rival", "Best control"
FAULTS, GAP = "faults", "gap_closed"
HELD_OUT = "held out"

_TASKS = {
    "verdict": "Replies judged pass or fail",
    "multilabel": "Several labels for each input",
    "regression": "Predicted numbers",
    "detection": "Object detection",
    "transcript": "Speech recognition",
}
_AIDS = {"opinions": "second opinions", "grades": "a grader"}
_CLEAR = {FAULTS: 2, SCORE: 0.01}
"""A smaller difference from the simple rule is called no gain."""


class Entry(NamedTuple):
    """One pool's row of the study."""

    standing: Standing
    kind: str
    seen: str
    """Whether Sift was ``tuned on`` its data, or that was ``held out``; empty if neither."""
    figures: dict[str, dict[str, float]]
    """By measure and contender."""
    winners: dict[str, dict[str, str]]
    """By measure: the method behind each contender."""

    @classmethod
    def of(cls, standing: Standing, study: Mapping[str, Any], budget: str) -> "Entry":
        subject, ran = standing.subject, standing.scores
        candidates = {RULE: [standing.baseline], WHOLE: [SIFT], UNANSWERED: [NO_ANSWERS]}
        candidates |= {UNENCODED: [NO_ENCODER], UNAIDED: [NO_OPINIONS] if NO_OPINIONS in ran else []}
        candidates[RIVAL] = [name for name in ran if is_rival(name) and name != standing.baseline]
        candidates[CONTROL] = [name for name in ran if name in CONTROLS]
        figures, winners = {}, {}
        for measure, stored in {SCORE: SCORE, FAULTS: f"faults_at_{budget}"}.items():
            values = standing.findings.each("method", stored)
            best = {role: max(names, key=values.__getitem__) for role, names in candidates.items() if names}
            figures[measure], winners[measure] = {role: values[name] for role, name in best.items()}, best
        gaps = {role: gap_closed(score, figures[SCORE][RULE]) for role, score in figures[SCORE].items()}
        figures[GAP] = {role: gap for role, gap in gaps.items() if gap is not None and role != RULE}
        seen = (
            "tuned on" if subject in study["tuned_on"] else HELD_OUT if subject in study["held_out"] else ""
        )
        return cls(standing, _kind(standing, subject in study["shifted"]), seen, figures, winners)

    @property
    def classifies(self) -> bool:
        return TASKS.get(self.standing.task).one_class


def _aids(standing: Standing) -> list[str]:
    return [words for column, words in _AIDS.items() if column in standing.columns]


def _kind(standing: Standing, shifted: bool) -> str:
    if TASKS.get(standing.task).one_class:
        kind = "Classifiers on data from another source" if shifted else "Classifiers on clean data"
    else:
        kind = _TASKS.get(standing.task, standing.task.capitalize())
    return f"{kind}, with {joined(aids)}" if (aids := _aids(standing)) else kind


def by_kind(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    """Classifiers come first, and kinds of one task stand together."""
    ordered = sorted(entries, key=lambda each: (not each.classifies, each.kind))
    return {one.kind: [each for each in entries if each.kind == one.kind] for one in ordered}


def held_out(group: Sequence[Entry]) -> list[Entry]:
    return [each for each in group if each.seen == HELD_OUT]


def mean(group: Sequence[Entry], measure: str, role: str) -> float | None:
    """None unless `role` has a figure on every pool, so that a row's means are over the same pools."""
    values = [each.figures[measure].get(role) for each in group]
    return None if None in values else mean_of(values)


def in_words(group: Sequence[Entry], budget: str) -> Iterator[str]:
    """What Sift gained on a group, and from what.

    Classifiers are told by their early faults. Other tasks often have so many faults that any order finds
    them early, so they are told by APFD*.
    """
    measure, spec = (FAULTS, ".0f") if group[0].classifies else (SCORE, ".2f")
    ours, unanswered, theirs = (
        format(mean(group, measure, role), spec) for role in (WHOLE, UNANSWERED, RULE)
    )
    names = {"gini": "Gini", "random": "a random order"}
    rules = {names.get(each.standing.baseline, "the simple rule") for each in group}
    rule = rules.pop() if len(rules) == 1 else "the simple rule"
    yield f"{group[0].kind} ({counted(len(group), 'pool')}):"
    if measure == FAULTS:
        yield f"Sift found {ours} faults in the first {budget} labels, where {rule} found {theirs}."
        yield f"With no answers, that is, without learning from those labels, it found {unanswered}."
    else:
        yield f"Sift's APFD* was {ours}, against {theirs} for {rule}. With no answers it was {unanswered}."
    yield from _source_of_gain(group, measure, spec)
    if measure == FAULTS and 0 < len(unseen := held_out(group)) < len(group):
        ours, theirs = (format(mean(unseen, measure, role), spec) for role in (WHOLE, RULE))
        yield (
            f"Only {len(unseen)} of these pools had no part in Sift's design. There it found {ours} faults, "
            f"where {rule} found {theirs}."
        )


def _source_of_gain(group: Sequence[Entry], measure: str, spec: str) -> Iterator[str]:
    """A source is named if more than half of the gain goes with it."""
    whole, rule = (mean(group, measure, role) or 0 for role in (WHOLE, RULE))
    if whole - rule < _CLEAR[measure]:
        yield (
            "So Sift did worse there." if rule - whole >= _CLEAR[measure] else "So Sift gained nothing clear."
        )
        return
    aids = [words.removeprefix("a ") for words in _aids(group[0].standing)] or ["opinions"]
    for role, source in {UNANSWERED: "answers", UNENCODED: "encoder", UNAIDED: joined(aids)}.items():
        without = mean(group, measure, role)
        if without is not None and whole - without > (whole - rule) / 2:
            if role != UNANSWERED:
                yield f"Without the {source} it {'found' if measure == FAULTS else 'was'} {without:{spec}}."
            yield f"So most of the gain depends on the {source}."
