"""The study's section: Sift beside simple rules, rivals and controls, by kind of pool and pool by pool."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from faultsift.core.jobs import JobContext
from faultsift.core.wording import counted
from faultsift.outputs.tasks.base import TASKS
from faultsift.ranking.evaluation.measures import budget_name
from faultsift.reporting.claims import joined
from faultsift.reporting.section import HEADLINE, Block, Row, Section, Table, chart, mark_best, series, table
from faultsift.studies.findings import SCORE, Findings, mean_of, save_section, subject_notes
from faultsift.studies.leaderboard.roles import (
    CONTROLS,
    NO_ANSWERS,
    NO_ENCODER,
    NO_OPINIONS,
    SIFT,
    is_rival,
    is_sift,
)
from faultsift.studies.leaderboard.standings import Standing, gap_closed, require_sift, standings
from faultsift.studies.leaderboard.summary import pool_blocks, rankers_table
from faultsift.studies.strong.study import CLEAN, NEED_REFERENCE

RULE, WHOLE, UNANSWERED, UNENCODED = "Simple rule", "Sift", "Sift, no answers", "Sift, no encoder"
UNAIDED, RIVAL, CONTROL = "Sift, no opinions", "Best rival", "Best control"
_CONTENDERS = (RULE, WHOLE, UNANSWERED, UNENCODED, UNAIDED, RIVAL, CONTROL)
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

_SUMMARY = (
    "On a well-trained model and ordinary data, a one-line formula is hard to beat. This study tries Sift "
    "there, and on tasks other than classifying, some of whose models are weak. To show where a gain comes "
    "from, Sift also runs with no answers, with no encoder, and with no opinions or grades. A second opinion "
    "is another model's output on the same input. A grader is a program or model that judges each reply."
)
_RULES = (
    "The simple rule is log-probability for replies and speech, the product of the probabilities for labels "
    "and boxes, and the distance to the reference for numbers. Where it cannot run, it is a random order."
)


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


def run(context: JobContext) -> None:
    study, everything = context.params["study"], [*map(require_sift, standings(context))]
    results = [each for each in everything if each.subject in study["subjects"]]
    referenced = [
        each for each in everything if each.subject in study["with_reference"] and each.pool == CLEAN
    ]
    shown = results + [each for each in referenced if each.subject not in study["subjects"]]
    budget = budget_name(study["budgets"][0])
    entries = [Entry.of(each, study, budget) for each in results if each.baseline]
    kinds = _by_kind(entries)
    first, *others = [" ".join(_in_words(group, budget)) for group in kinds.values()] or [""]
    undefined = {
        each.subject: [f"Left out: {each.undefined.reason}."] for each in results if not each.baseline
    }
    section = Section(
        key="strong",
        title="Strong models and other tasks",
        finding=first,
        more_findings=others,
        summary=_SUMMARY,
        notes=[*subject_notes(context, undefined), *_absent(everything)],
        blocks=[*_blocks(kinds, budget)] if entries else [],
    )
    if scored := [each for each in referenced if each.baseline]:
        section.more_findings.append(_against_reference(scored))
        section.blocks.append(_reference_table(scored))
    methods = [name for name in context.params["methods"] if any(name in e.runs | e.absent for e in results)]
    section.blocks += [rankers_table(results, methods), *pool_blocks(shown, study["budgets"])]
    for each in entries:
        section.metrics.setdefault(each.standing.subject, {})[each.standing.pool] = each.figures
    save_section(context, Findings(one for each in shown for one in each.measurements), section)


def _aids(standing: Standing) -> list[str]:
    return [words for column, words in _AIDS.items() if column in standing.columns]


def _kind(standing: Standing, shifted: bool) -> str:
    if TASKS.get(standing.task).one_class:
        kind = "Classifiers on data from another source" if shifted else "Classifiers on clean data"
    else:
        kind = _TASKS.get(standing.task, standing.task.capitalize())
    return f"{kind}, with {joined(aids)}" if (aids := _aids(standing)) else kind


def _by_kind(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    """Classifiers come first, and kinds of one task stand together."""
    ordered = sorted(entries, key=lambda each: (not each.classifies, each.kind))
    return {one.kind: [each for each in entries if each.kind == one.kind] for one in ordered}


def _held_out(group: Sequence[Entry]) -> list[Entry]:
    return [each for each in group if each.seen == HELD_OUT]


def _mean(group: Sequence[Entry], measure: str, role: str) -> float | None:
    """None unless `role` has a figure on every pool, so that a row's means are over the same pools."""
    values = [each.figures[measure].get(role) for each in group]
    return None if None in values else mean_of(values)


def _in_words(group: Sequence[Entry], budget: str) -> Iterator[str]:
    """What Sift gained on a group, and from what.

    Classifiers are told by their early faults. Other tasks often have so many faults that any order finds
    them early, so they are told by APFD*.
    """
    measure, spec = (FAULTS, ".0f") if group[0].classifies else (SCORE, ".2f")
    ours, unanswered, theirs = (
        format(_mean(group, measure, role), spec) for role in (WHOLE, UNANSWERED, RULE)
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
    if measure == FAULTS and 0 < len(unseen := _held_out(group)) < len(group):
        ours, theirs = (format(_mean(unseen, measure, role), spec) for role in (WHOLE, RULE))
        yield (
            f"Only {len(unseen)} of these pools had no part in Sift's design. There it found {ours} faults, "
            f"where {rule} found {theirs}."
        )


def _source_of_gain(group: Sequence[Entry], measure: str, spec: str) -> Iterator[str]:
    """A source is named if more than half of the gain goes with it."""
    whole, rule = (_mean(group, measure, role) or 0 for role in (WHOLE, RULE))
    if whole - rule < _CLEAR[measure]:
        yield (
            "So Sift did worse there." if rule - whole >= _CLEAR[measure] else "So Sift gained nothing clear."
        )
        return
    aids = [words.removeprefix("a ") for words in _aids(group[0].standing)] or ["opinions"]
    for role, source in {UNANSWERED: "answers", UNENCODED: "encoder", UNAIDED: joined(aids)}.items():
        without = _mean(group, measure, role)
        if without is not None and whole - without > (whole - rule) / 2:
            if role != UNANSWERED:
                yield f"Without the {source} it {'found' if measure == FAULTS else 'was'} {without:{spec}}."
            yield f"So most of the gain depends on the {source}."


def _absent(results: Sequence[Standing]) -> Iterator[str]:
    ran = {method for each in results for method in each.runs}
    absent = {method for each in results for method in each.absent if not is_sift(method)} - ran
    if absent:
        yield f"These rankers need something that no pool here has: {', '.join(sorted(absent))}."


def _blocks(kinds: Mapping[str, Sequence[Entry]], budget: str) -> Iterator[Block]:
    early, (kind, first) = f"Faults in the first {budget} labels", next(iter(kinds.items()))
    bars = (
        series(role, {each.standing.name: each.figures[FAULTS][role] for each in first})
        for role in (WHOLE, UNANSWERED, UNENCODED, RULE)
    )
    yield chart(HEADLINE, early, "", "Faults", bars, f"{kind}. Higher is better.", mark="bar")
    groups = {}
    for kind, group in kinds.items():
        groups[kind] = group
        if 0 < len(_held_out(group)) < len(group):
            groups[f"{kind}, {HELD_OUT}"] = _held_out(group)
    for measure, title, spec in ((FAULTS, early, ".1f"), (SCORE, "APFD*", ".3f")):
        rows = (
            {"Pools": f"{name} ({len(group)})"}
            | mark_best({r: _mean(group, measure, r) for r in _CONTENDERS})
            for name, group in groups.items()
        )
        shown = measure == FAULTS
        yield table(f"mean-{measure}", f"{title}, on average", rows, _RULES, format=spec, publish=shown)
        yield _by_pool([each for group in kinds.values() for each in group], measure, title, spec)


def _by_pool(entries: Sequence[Entry], measure: str, title: str, spec: str) -> Table:
    rows = []
    for each in entries:
        row: Row = {"Pool": each.standing.name, "Data": each.seen or None, "Right": _right(each.standing)}
        row |= mark_best({role: each.figures[measure].get(role) for role in _CONTENDERS})
        winners = each.winners[measure]
        rows.append(row | {"The rival": winners.get(RIVAL), "The control": winners.get(CONTROL)})
    caption = (
        "Data says whether Sift was tuned on the pool's data set, or whether that was held out of its "
        "design. Right is the share of inputs on which the model makes no mistake."
    )
    options: dict[str, Any] = {"publish": measure == SCORE, "unpublished": ("The rival", "The control")}
    return table(f"pools-{measure}", f"{title}, pool by pool", rows, caption, format=spec, **options)


def _right(standing: Standing) -> tuple[float, str]:
    return 1 - standing.faults / standing.inputs, ".0%"


def _against_reference(pools: Sequence[Standing]) -> str:
    best = [each.scores.get(each.best(NEED_REFERENCE.__contains__), 0) for each in pools]
    sift, unanswered, gini = (
        sum(each.scores[method] > bar for each, bar in zip(pools, best, strict=True))
        for method in (SIFT, NO_ANSWERS, "gini")
    )
    ran = [name for method, name in NEED_REFERENCE.items() if any(method in each.scores for each in pools)]
    if not ran:
        return "No rival that needs a reference could run."
    return (
        f"Rivals that need a reference ({counted(len(pools), 'pool')}): Sift beat all of "
        f"{joined(ran)} on {sift}. With no answers it did so on {unanswered}. Gini did so on {gini}."
    )


def _reference_table(pools: Sequence[Standing]) -> Table:
    titles = {"gini": "Gini", SIFT: WHOLE, NO_ANSWERS: UNANSWERED, **NEED_REFERENCE}
    rows = (
        {"Pool": each.name, "Right": _right(each)}
        | mark_best({title: each.absent.get(name) or each.scores.get(name) for name, title in titles.items()})
        for each in pools
    )
    caption = (
        "Clean pools of networks that come with a trace and a labelled reference, which all rankers may use. "
        "A rival's settings are chosen on a validation pool, where there is one."
    )
    return table("reference", "APFD* of the rivals that need a reference", rows, caption)
