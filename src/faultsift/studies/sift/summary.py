"""Sift's section of the report."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from faultsift.core.jobs import JobContext
from faultsift.core.wording import counted
from faultsift.ranking.evaluation.measures import budget_name
from faultsift.reporting.claims import joined, tally
from faultsift.reporting.section import Chart, Row, Section, Series, Table, chart, series, table
from faultsift.studies.findings import COUNTED, SCORE, Findings, mean_of, paired_test, save_section
from faultsift.studies.leaderboard.roles import (
    CONTROLS,
    NO_ANSWERS,
    SIFT,
    SIFTS,
    TRACE_ONLY,
    is_rival,
    is_sift,
)
from faultsift.studies.leaderboard.standings import (
    RELATED,
    Standing,
    across,
    by_pool,
    gap_closed,
    require_sift,
    standings,
)
from faultsift.studies.sift.trials import COMPARED, COPIES, DRIFT


def run(context: JobContext) -> None:
    study, results = context.params["study"], [*map(require_sift, standings(context))]
    results = [each for each in results if set(COMPARED) <= each.scores.keys()]
    unseen = [each for each in results if each.subject not in study["tuned_on"]]
    plain = (
        measured
        for each in results
        for measured in each.measurements
        if measured.method in (*COMPARED, *SIFTS.values(), _best_other(each))
    )
    findings = Findings([*plain, *Findings.gather(context).measurements])
    section = Section(
        key="sift",
        title="Sift",
        finding=headline(unseen),
        summary="This study asks where Sift's lead on the leaderboard's pools comes from. It also tries Sift "
        "under the conditions of real labelling, and switches each of its parts off in turn.",
        notes=[*_notes(study["tuned_on"])],
        blocks=[
            headline_table(unseen),
            _pools_chart(results),
            _pools_table(results, study["tuned_on"]),
            _budgets_table(unseen, findings, study),
        ],
    )
    if study["variants"] and study["ablated"] != []:
        section.blocks.append(_ablation_table(findings, study))
    for each in results:
        figures = {"gap_closed": _gap_closed(each, SIFT), "over_gini": each.gain(SIFT)}
        section.metrics.setdefault(each.subject, {})[each.pool] = figures
    save_section(context, findings, section)


def headline_table(results: Sequence[Standing]) -> Table:
    caption = (
        "With the last layer, Sift has the probabilities, the trace and the reference, as most rivals do. "
        "With everything it also has the earlier layers or the texts, as the controls do. Gini counts as a "
        f"rival. {RELATED}"
    )
    rows = (row for kind, pools in by_pool(results).items() for row in _rows(kind, pools))
    return table("split", "Sift beside each pool's best rival", rows, caption, unpublished=["p"])


def headline(results: Sequence[Standing]) -> str:
    """How often Sift is ahead, with all that it can use and with less."""

    def ahead(method: str) -> int:
        return sum(_lead(each, method) > 0 for each in results)

    return (
        f"Sift found faults sooner than the pool's best rival on {ahead(SIFT)} of "
        f"{counted(len(results), 'pool')}. With no answers it did so on {ahead(NO_ANSWERS)}. With the "
        f"answers, but without earlier layers or texts, it did so on {ahead(TRACE_ONLY)}."
    )


def _rows(kind: str, pools: Sequence[Standing]) -> Iterator[Row]:
    contenders = {"Gini": ["gini"] * len(pools)}
    for role, among in {"Best rival": is_rival, "Best control": CONTROLS.__contains__}.items():
        if all(best := [each.best(among) for each in pools]):
            name, count = Counter(best).most_common(1)[0]
            contenders[f"{role} ({name} on {count})"] = best
    contenders |= {title: [method] * len(pools) for title, method in SIFTS.items()}
    for title, methods in contenders.items():
        yield {"Pools": kind, "Ranker": title} | _figures(pools, methods)


def _figures(pools: Sequence[Standing], methods: Sequence[str]) -> Row:
    data, pairs = [each.data for each in pools], list(zip(pools, methods, strict=True))
    row: Row = {"APFD*": across(pools, (each.scores[method] for each, method in pairs)).value}
    if any(leads := [_lead(each, method) for each, method in pairs]):
        row |= {
            "Lead over the best rival": (across(pools, leads), "+.3f"),
            "p": paired_test(leads, data),
        }
        row["Ahead on"] = tally(lead > 0 for lead in leads)
    return row


def _lead(pool: Standing, method: str) -> float:
    return pool.scores[method] - pool.scores[pool.best(is_rival)]


def _best_other(pool: Standing) -> str:
    return pool.best(lambda method: not is_sift(method))


def _gap_closed(pool: Standing, method: str) -> float | None:
    return gap_closed(pool.scores[method], pool.scores[_best_other(pool)])


def _notes(tuned: Sequence[str]) -> Iterator[str]:
    yield (
        "Sift was designed on other small networks. They were trained on MNIST, Fashion-MNIST, CIFAR-10, "
        "tweets, AG News and film reviews, so those data sets are not new to it. How far it trusts a "
        "reference that is unlike the pool was chosen on the validation pools of the preset full."
    )
    if tuned:
        yield f"Sift was also tuned on {joined(tuned)}, which count towards no mean."
    yield (
        "Where a pool holds several versions of one input, an answer for one helps Sift with the rest. It "
        "finds them by their neurons. It never reads which input a version came from."
    )
    yield "Where a network reads only part of a long text, Sift reads more. Some of its gain comes from that."
    yield "The leaderboard names the stand-ins among the subjects and their data."


def _pools_table(results: Sequence[Standing], tuned: Sequence[str]) -> Table:
    rows = (
        {"Subject": each.subject, "Pool": each.pool, "Tuned on": "yes" if each.subject in tuned else None}
        | {"Gini": each.scores["gini"], "Best other": (other := _best_other(each))}
        | {"Its APFD*": each.scores[other], "Sift": each.scores[SIFT]}
        | {"With no answers": each.scores[NO_ANSWERS], "Gap closed": (_gap_closed(each, SIFT), ".0%")}
        | {"With the trace only": (_gap_closed(each, TRACE_ONLY), ".0%")}
        for each in results
    )
    caption = (
        "APFD* on each pool. The gap runs from the best other ranker's APFD* to a perfect 1. The last column "
        "is for Sift without earlier layers, texts or an encoder."
    )
    return table("pools", "Sift against the best other ranker", rows, caption, publish=False)


def _pools_chart(results: Sequence[Standing]) -> Chart:
    dots = [
        Series(name=name, x=[e.scores[_best_other(e)] for e in pools], y=[e.scores[SIFT] for e in pools])
        for name, pools in by_pool(results).items()
    ]
    least = min((each.scores[_best_other(each)] for each in results), default=0.5)
    dots.append(series("equal", {least: least, 1: 1}, style="guide"))
    title = "Each pool: Sift against the best other ranker"
    axes = "APFD* of the best other ranker", "APFD* of Sift"
    return chart(
        "against-the-best", title, *axes, dots, "Sift won on the pools above the diagonal.", mark="scatter"
    )


def _budgets_table(unseen: Sequence[Standing], findings: Findings, study: Mapping[str, Any]) -> Table:
    conditions = {
        "": "ordinary",
        "batches": f"batches of {study['batch']:,}",
        "near-duplicates": f"{study['near_duplicates']:.0%} near-duplicates",
        "wrong-answers": f"{study['wrong_answers']:.0%} wrong answers",
    }
    rows: list[Row] = []
    for condition, name in conditions.items():
        pools = [findings.where(subject=each.subject, pool=each.pool, setting=condition) for each in unseen]
        for budget in map(budget_name, study["budgets"]):
            means = {
                f"{title}: {method.title()}": mean_of(
                    each.mean(f"{what}_at_{budget}", method=method) for each in pools
                )
                for what, title in COUNTED.items()
                for method in COMPARED
            }
            rows.append({"Condition": name, "Labelled": budget, **means})
    caption = (
        f"Means over {counted(len(unseen), 'pool')}, counted by the true labels. A fault's type is its pair "
        "of true and predicted class. A wrong answer is any other class. Near-duplicates replace inputs at "
        f"random, about {COPIES} for each original. Each has its original's text, and outputs that lie "
        f"{DRIFT:.0%} of the way to a random input's. Those conditions use the first training seed."
    )
    return table("budgets", "Small budgets, under real conditions", rows, caption, format=",.1f")


def _ablation_table(findings: Findings, study: Mapping[str, Any]) -> Table:
    """What is lost without each part, on the pools and with the training seed where the variants ran."""
    variants, budget = study["variants"], budget_name(sorted(study["budgets"])[len(study["budgets"]) // 2])
    ablated = {
        key: found
        for key, found in findings.where(setting="").by("subject", "pool", "seed").items()
        if (set(variants) - {TRACE_ONLY}) & found.by("method").keys()
    }

    def change(variant: str, measure: str, kind: str | None = None) -> float | None:
        pools = (
            found.each("method", measure) for (_, pool, _), found in ablated.items() if kind in (pool, None)
        )
        return mean_of(each[variant] - each[SIFT] for each in pools if variant in each)

    rows = (
        {"Variant": variant}
        | {f"APFD*, {pool}": change(variant, SCORE, pool) for _, pool, _ in ablated}
        | {f"Fault types at {budget}": (change(variant, f"kinds_at_{budget}"), "+.1f")}
        for variant in variants
    )
    caption = (
        f"The mean change from the whole of Sift, on {', '.join(dict.fromkeys(key[0] for key in ablated))}. "
        "Below 0, the missing part helps. A part that has nothing to read changes nothing."
    )
    return table("ablation", "What each part earns", rows, caption, format="+.4f")
