"""The study's section: Sift beside simple rules, rivals and controls, by kind of pool and pool by pool."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from faultsift.core.jobs import JobContext
from faultsift.core.wording import counted
from faultsift.ranking.evaluation.measures import budget_name
from faultsift.reporting.build import Row, chart, mark_best, series, table
from faultsift.reporting.claims import joined
from faultsift.reporting.section import HEADLINE, Block, Section, Table
from faultsift.studies.findings import Findings, save_section, subject_notes
from faultsift.studies.leaderboard.roles import NO_ANSWERS, SIFT, is_sift
from faultsift.studies.leaderboard.standings import SCORE, Standing, require_sift, standings
from faultsift.studies.leaderboard.summary import pool_blocks, rankers_table
from faultsift.studies.strong.groups import (
    CONTROL,
    FAULTS,
    HELD_OUT,
    RIVAL,
    RULE,
    UNAIDED,
    UNANSWERED,
    UNENCODED,
    WHOLE,
    Entry,
    by_kind,
    held_out,
    in_words,
    mean,
)
from faultsift.studies.strong.study import CLEAN, NEED_REFERENCE

_CONTENDERS = (RULE, WHOLE, UNANSWERED, UNENCODED, UNAIDED, RIVAL, CONTROL)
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


def run(context: JobContext) -> None:
    study, everything = context.params["study"], [*map(require_sift, standings(context))]
    results = [each for each in everything if each.subject in study["subjects"]]
    referenced = [
        each for each in everything if each.subject in study["with_reference"] and each.pool == CLEAN
    ]
    shown = results + [each for each in referenced if each.subject not in study["subjects"]]
    budget = budget_name(study["budgets"][0])
    entries = [Entry.of(each, study, budget) for each in results if each.baseline]
    kinds = by_kind(entries)
    first, *others = [" ".join(in_words(group, budget)) for group in kinds.values()] or [""]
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
        if 0 < len(held_out(group)) < len(group):
            groups[f"{kind}, {HELD_OUT}"] = held_out(group)
    for measure, title, spec in ((FAULTS, early, ".1f"), (SCORE, "APFD*", ".3f")):
        rows = (
            {"Pools": f"{name} ({len(group)})"} | mark_best({r: mean(group, measure, r) for r in _CONTENDERS})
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
