"""The study's section: three measures of six contenders, pool by pool and on average."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from faultsift.core.jobs import JobContext
from faultsift.core.wording import counted
from faultsift.outputs.tasks.base import TASKS
from faultsift.ranking.evaluation.measures import budget_name
from faultsift.reporting.build import Row, chart, mark_best, series, table
from faultsift.reporting.section import HEADLINE, Block, Section, Table
from faultsift.studies.findings import Findings, mean_of, save_section, subject_notes
from faultsift.studies.leaderboard.roles import CONTROLS, NO_ANSWERS, NO_ENCODER, SIFT, is_sift
from faultsift.studies.leaderboard.standings import SCORE, Standing, gap_closed, require_sift, standings
from faultsift.studies.leaderboard.summary import pool_blocks, rankers_table
from faultsift.studies.sift.targets import WORST_LOSS, WORST_LOSS_UNANSWERED, target

RULE, WHOLE, UNANSWERED, UNENCODED = "Simple rule", "Sift", "Sift, no answers", "Sift, no encoder"
RIVAL, CONTROL = "Best rival", "Best control"
CONTENDERS = (RULE, WHOLE, UNANSWERED, UNENCODED, RIVAL, CONTROL)
FAULTS, GAP = "faults", "gap_closed"
CLEAN, SHIFTED, OTHER = "Classifiers on clean data", "Classifiers under a natural shift", "Other tasks"

_METHOD = (
    "The simple rule is Gini for a classifier, log-probability for verdicts, the product of the classes' "
    "probabilities for several labels, and the distance to the reference for a regression; where it cannot "
    "run, it is a random order. The best rival and control are chosen for each pool and measure with "
    "hindsight."
)


class Entry(NamedTuple):
    """One pool's row of the study."""

    standing: Standing
    group: str
    seen: str
    """Whether Sift was ``tuned on`` its data, or that was ``held out``; empty if neither."""
    figures: dict[str, dict[str, float]]
    """By measure and contender."""
    winners: dict[str, dict[str, str]]
    """By measure: the method behind each contender."""


def run(context: JobContext) -> None:
    study, results = context.params["study"], [*map(require_sift, standings(context))]
    budget = budget_name(study["budgets"][0])
    entries = [_entry(each, study, budget) for each in results if each.baseline]
    groups = dict(_groups(entries))
    measures = {
        SCORE: ("APFD*", ".3f"),
        FAULTS: (f"Faults in the first {budget} labels", ".1f"),
        GAP: ("Share of the gap closed", ".1%"),
    }
    undefined = {
        each.subject: [f"Left out: {each.undefined.reason}."] for each in results if not each.baseline
    }
    section = Section(
        key="strong",
        title="Strong models",
        finding=" ".join(_finding(groups, budget)),
        summary="Users bring good models and ordinary data, and there a one-line formula is hard to beat. "
        "Here Sift meets such models with an encoder's view of their inputs. The gap runs from the APFD* of "
        f"a pool's simple rule to a perfect 1. {_METHOD}",
        notes=[*subject_notes(context, undefined), *_absent(results)],
        blocks=[*_blocks(entries, groups, measures, budget)] if entries else [],
    )
    section.blocks += [
        rankers_table(results, context.params["methods"]),
        *pool_blocks(results, study["budgets"]),
    ]
    for each in entries:
        section.metrics.setdefault(each.standing.subject, {})[each.standing.pool] = each.figures
    save_section(context, Findings(one for each in results for one in each.measurements), section)


def _absent(results: Sequence[Standing]) -> Iterator[str]:
    ran = {method for each in results for method in each.runs}
    if absent := sorted({method for each in results for method in each.absent} - ran):
        yield f"These rankers ran on no pool, most for want of a reference or a trace: {', '.join(absent)}."


def _entry(standing: Standing, study: Mapping[str, Any], budget: str) -> Entry:
    subject, others = standing.subject, [name for name in standing.scores if not is_sift(name)]
    candidates = {RULE: [standing.baseline], WHOLE: [SIFT], UNANSWERED: [NO_ANSWERS], UNENCODED: [NO_ENCODER]}
    candidates[RIVAL] = [name for name in others if name not in (standing.baseline, *CONTROLS)]
    candidates[CONTROL] = [name for name in others if name in CONTROLS]
    figures, winners = {}, {}
    for measure, stored in {SCORE: SCORE, FAULTS: f"faults_at_{budget}"}.items():
        values = standing.findings.each("method", stored)
        best = {role: max(names, key=values.__getitem__) for role, names in candidates.items() if names}
        figures[measure], winners[measure] = {role: values[name] for role, name in best.items()}, best
    gaps = {role: gap_closed(score, figures[SCORE][RULE]) for role, score in figures[SCORE].items()}
    figures[GAP] = {role: gap for role, gap in gaps.items() if gap is not None and role != RULE}
    classifies = TASKS.get(standing.task).one_class
    group = OTHER if not classifies else SHIFTED if subject in study["shifted"] else CLEAN
    seen = "tuned on" if subject in study["tuned_on"] else "held out" if subject in study["held_out"] else ""
    return Entry(standing, group, seen, figures, winners)


def _groups(entries: Sequence[Entry]) -> Iterator[tuple[str, list[Entry]]]:
    """The sets of pools that are averaged: each group, and then its part that Sift was not tuned on."""
    for name in (CLEAN, SHIFTED, OTHER):
        if group := [each for each in entries if each.group == name]:
            yield name, group
        if 0 < len(unseen := _unseen(group)) < len(group):
            yield f"{name}, not tuned on", unseen


def _unseen(entries: Sequence[Entry]) -> list[Entry]:
    return [each for each in entries if each.seen != "tuned on"]


def _mean(group: Sequence[Entry], measure: str, role: str) -> float | None:
    """None unless `role` has a figure wherever Sift has, so that a row's means are over the same pools."""
    values = [each.figures[measure].get(role) for each in group if WHOLE in each.figures[measure]]
    return None if None in values else mean_of(values)


def _times_the_rule(group: Sequence[Entry], role: str) -> float:
    return (_mean(group, FAULTS, role) or 0) / (_mean(group, FAULTS, RULE) or 1)


def _finding(groups: Mapping[str, Sequence[Entry]], budget: str) -> Iterator[str]:
    """A whole sentence on the first group with no tuned-on pool, and the same figures for the others."""
    unseen = {name: group for name, group in groups.items() if _unseen(group) == group}
    for place, (name, group) in enumerate(unseen.items()):
        which = f"{name} ({counted(len(group), 'pool')})"
        ours, theirs = (f"{_mean(group, FAULTS, role):.0f}" for role in (WHOLE, RULE))
        gap = f"{_mean(group, GAP, WHOLE) or 0:.0%}"
        if place:
            yield f"{which}: {ours} against {theirs}, and {gap}."
        else:
            yield (
                f"{which}: on average Sift found {ours} faults in the first {budget} labels against the "
                f"simple rule's {theirs}, and closed {gap} of the gap from that rule to a perfect order."
            )


def _blocks(
    entries: Sequence[Entry],
    groups: Mapping[str, Sequence[Entry]],
    measures: Mapping[str, tuple[str, str]],
    budget: str,
) -> Iterator[Block]:
    title = measures[FAULTS][0]
    bars = (
        series(role, {each.standing.name: each.figures[FAULTS].get(role) for each in _unseen(entries)})
        for role in (WHOLE, UNANSWERED, RULE, RIVAL, CONTROL)
    )
    caption = (
        "The simple rule is Gini for a classifier. Rivals are published methods, and controls are stock "
        "classifiers that get all that Sift gets. Pools that Sift was tuned on are left out."
    )
    if _unseen(entries):
        yield chart(HEADLINE, title, "", "Faults", bars, caption, mark="bar")
    for measure, (title, spec) in measures.items():
        rows = (
            {"Pools": f"{name} ({len(group)})"} | mark_best({r: _mean(group, measure, r) for r in CONTENDERS})
            for name, group in groups.items()
        )
        yield table(f"mean-{measure}", f"{title}, on average", rows, format=spec)
    yield table("targets", "Targets", _targets(groups, budget))
    yield from (_by_pool(entries, measure, *shown) for measure, shown in measures.items())


def _by_pool(entries: Sequence[Entry], measure: str, title: str, spec: str) -> Table:
    rows = []
    for each in sorted(entries, key=lambda each: each.seen == "held out"):
        row: Row = {"Pool": each.standing.name, "Data": each.seen or None}
        if measure == SCORE:
            row |= {"Task": each.standing.task + (", shifted" if each.group == SHIFTED else "")}
            row |= {"Right": (1 - each.standing.faults / each.standing.inputs, ".0%")}
        row |= mark_best({role: each.figures[measure].get(role) for role in CONTENDERS})
        winners = each.winners.get(measure, {})
        rows.append(row | {"The rival": winners.get(RIVAL), "The control": winners.get(CONTROL)})
    return table(f"pools-{measure}", f"{title}, pool by pool", rows, format=spec)


def _targets(groups: Mapping[str, Sequence[Entry]], budget: str) -> Iterator[Row]:
    for name, group in groups.items():
        if SHIFTED not in name and (gap := _mean(group, GAP, WHOLE)) is not None:
            goal = 0.25 if CLEAN in name else 0.1
            yield target(f"{name}: gap closed", f"{goal:.0%}", f"{gap:.1%}", gap >= goal)
        others = [score for role in (RIVAL, CONTROL) if (score := _mean(group, SCORE, role)) is not None]
        if CLEAN in name and others:
            lead = (_mean(group, SCORE, WHOLE) or 0) - max(others)
            yield target(f"{name}: APFD* less the best rival's or control's", "0", f"{lead:+.4f}", lead >= 0)
        for role, goal in {WHOLE: 1.35, UNANSWERED: 1.25}.items() if CLEAN in name else ():
            times = _times_the_rule(group, role)
            yield target(
                f"{name}: faults at {budget} ÷ Gini's ({role})", f"{goal}", f"{times:.2f}", times >= goal
            )
    classifiers = [*groups.get(CLEAN, ()), *groups.get(SHIFTED, ())]
    for name, group, role, loss in (
        ("Classifiers", classifiers, WHOLE, WORST_LOSS),
        ("Classifiers", classifiers, UNANSWERED, WORST_LOSS_UNANSWERED),
        (OTHER, groups.get(OTHER, ()), WHOLE, 0),
    ):
        if leads := [
            (each.figures[SCORE][role] - each.figures[SCORE][RULE], each.standing.name) for each in group
        ]:
            (lead, pool), what = min(leads), f"{name}: APFD* less the simple rule's, at worst ({role})"
            yield target(what, f"{-loss:g}", f"{lead:+.4f} ({pool})", lead >= -loss)
