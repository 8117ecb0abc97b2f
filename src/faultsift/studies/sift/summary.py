"""Sift's section of the report."""

from collections.abc import Iterator, Mapping, Sequence

from faultsift.core.jobs import JobContext
from faultsift.core.wording import counted
from faultsift.ranking.evaluation.measures import budget_name
from faultsift.reporting.build import Row, chart, series, table
from faultsift.reporting.claims import tally
from faultsift.reporting.section import Chart, Section, Series, Table
from faultsift.studies.findings import COUNTED, Findings, mean_of, save_section
from faultsift.studies.leaderboard.roles import NO_ANSWERS, TRACE_ONLY, is_sift
from faultsift.studies.leaderboard.standings import Standing, require_sift, standings
from faultsift.studies.sift import stress_tests
from faultsift.studies.sift.headline import SIFTS, headline, headline_table
from faultsift.studies.sift.pools import COMPARED, PoolResult, mean_counts
from faultsift.studies.sift.targets import targets

_AGAINST = "A lead over each pool's best rival is a harder test than the leaderboard's lead over Gini alone."


def run(context: JobContext) -> None:
    study, results = context.params["study"], [*map(require_sift, standings(context))]
    results = [each for each in results if set(COMPARED) <= each.scores.keys()]
    pools = list(_pools(context, results))
    unseen = [each for each in results if each.subject not in study["tuned_on"]]
    budgets = [*map(budget_name, study["budgets"])]
    conditions = {
        "": "as on the leaderboard",
        "batches": f"in batches of {study['batch']:,}",
        "near-duplicates": f"with {study['near_duplicates']:.0%} near-duplicates",
        "wrong-answers": f"with {study['wrong_answers']:.0%} wrong answers",
    }
    goals = list(targets(pools, conditions, budgets))
    met = f"It met {tally(goal['Met'] == 'yes' for goal in goals)} targets."
    caption = (
        "The gap runs from the APFD* of the best other ranker on a pool to a perfect 1. That ranker may be "
        "a control, which always has the earlier layers and the texts. Means are over the pools of subjects "
        "that Sift was not tuned on."
    )
    section = Section(
        key="sift",
        title="Sift",
        finding=" ".join([*headline(unseen), _AGAINST, met]),
        summary="Sift learns from every label. Here it meets the best other ranker on each pool, and Gini "
        "under the conditions of real labelling; then each of its parts is switched off in turn.",
        notes=[*_notes(study["tuned_on"])],
        blocks=[
            headline_table(unseen),
            table("targets", "Targets", goals, caption),
            _pools_chart(pools),
            _pools_table(pools),
            _budgets_table([each for each in pools if not each.tuned_on], conditions, budgets),
        ],
    )
    if study["variants"] and study["ablated"] != []:
        middle = budget_name(sorted(study["budgets"])[len(budgets) // 2])
        section.blocks.append(_ablation_table(pools, study["variants"], middle))
    for each in pools:
        figures = {"gap_closed": each.gap_closed(), "over_gini": each.lead("sift", "gini")}
        section.metrics.setdefault(each.subject, {})[each.pool] = figures
    save_section(context, Findings(one for each in pools for one in each.findings.measurements), section)


def _pools(context: JobContext, results: Sequence[Standing]) -> Iterator[PoolResult]:
    trials = Findings.gather(context)
    for standing in results:
        subject, pool = standing.subject, standing.pool
        rival = next(method for method in standing.scores if not is_sift(method))
        plain = (each for each in standing.measurements if each.method in (*COMPARED, *SIFTS.values(), rival))
        found = Findings([*plain, *trials.where(subject=subject, pool=pool).measurements])
        tuned_on = subject in context.params["study"]["tuned_on"]
        yield PoolResult(subject, pool, context.params["modalities"][subject], tuned_on, rival, found)


def _notes(tuned: Sequence[str]) -> Iterator[str]:
    also = f", and on {' and '.join(tuned)}" if tuned else ""
    yield (
        "Sift was designed on other small networks, trained on MNIST, Fashion-MNIST, CIFAR-10, tweets, "
        f"AG News and film reviews{also}. So the other subjects are new to it, but their data sets "
        "may not be. How far it trusts its critic in a pool unlike the reference was chosen on the "
        "validation pools of the preset full."
    )
    yield (
        "Where a pool holds several versions of one input, an answer for one helps Sift with the rest. It "
        "finds them by their neurons: it never reads which input a version came from, or how it was made."
    )
    yield (
        "Where a network reads only part of a long text, Sift reads more, and some of its gain comes from "
        "that. The figures for the last layer alone use no text."
    )
    yield (
        f"Near-duplicates replace inputs at random, about {stress_tests.COPIES} for each original. They are "
        f"made from the outputs: each lies {stress_tests.DRIFT:.0%} of the way from its original to a random "
        "input, and has the original's text. A wrong answer is any other class. Each condition and variant "
        "runs once for each subject, with its first training seed."
    )
    yield "The leaderboard names the stand-ins among the subjects and their data."


def _pools_table(pools: Sequence[PoolResult]) -> Table:
    rows = (
        {"Subject": each.subject, "Pool": each.pool, "Tuned on": "yes" if each.tuned_on else "no"}
        | {"Gini": each.value("gini"), "Best other": each.rival, "Its APFD*": each.value(each.rival)}
        | {"Sift": each.value("sift"), "With no answers": each.value(NO_ANSWERS)}
        | {"Gap closed": (each.gap_closed(), ".0%")}
        | {"With the trace only": (each.gap_closed(TRACE_ONLY), ".0%")}
        for each in pools
    )
    caption = "APFD* on each pool. The last column is for Sift without earlier layers, texts or an encoder."
    return table("pools", "Sift against the best other ranker", rows, caption)


def _pools_chart(pools: Sequence[PoolResult]) -> Chart:
    dots = []
    for name in dict.fromkeys(each.pool for each in pools):
        group = [each for each in pools if each.pool == name]
        dots.append(
            Series(name=name, x=[e.value(e.rival) for e in group], y=[e.value("sift") for e in group])
        )
    least = min((each.value(each.rival) or 0 for each in pools), default=0.5)
    dots.append(series("equal", {least: least, 1: 1}, style="guide"))
    title = "Each pool: Sift against the best other ranker"
    axes = "APFD* of the best other ranker", "APFD* of Sift"
    return chart(
        "against-the-best", title, *axes, dots, "Sift won on the pools above the diagonal.", mark="scatter"
    )


def _budgets_table(
    unseen: Sequence[PoolResult], conditions: Mapping[str, str], budgets: Sequence[str]
) -> Table:
    rows: list[Row] = []
    for condition, name in conditions.items():
        for budget in budgets:
            rows.append({"Condition": name, "Budget": budget})
            for what, title in COUNTED.items():
                ours, theirs = mean_counts(unseen, f"{what}_at_{budget}", condition)
                rows[-1] |= {f"{title}: Sift": ours, f"{title}: Gini": theirs}
    caption = (
        f"Means over {counted(len(unseen), 'pool')} of subjects that Sift was not tuned on. Faults are "
        "counted by the true labels, whatever was answered."
    )
    return table("budgets", "Small budgets", rows, caption, format=",.1f")


def _ablation_table(pools: Sequence[PoolResult], variants: Sequence[str], budget: str) -> Table:
    """What is lost without each part, on the pools where the variants ran."""
    ablated = [each for each in pools if (set(variants) - {TRACE_ONLY}) & each.findings.by("method").keys()]
    rows = []
    for variant in variants:
        row: Row = {"Variant": variant}
        for name in dict.fromkeys(each.pool for each in ablated):
            row[f"APFD*, {name}"] = mean_of(
                each.lead(variant, "sift") for each in ablated if each.pool == name
            )
        types = mean_of(each.lead(variant, "sift", f"kinds_at_{budget}") for each in ablated)
        rows.append(row | {f"Fault types at {budget}": (types, "+.1f")})
    names = ", ".join(dict.fromkeys(each.subject for each in ablated))
    caption = (
        f"The mean change from the whole of Sift, on {names}. Below 0, the missing part helps. A part that "
        "has nothing to read, such as the words of a picture, changes nothing."
    )
    return table("ablation", "What each part earns", rows, caption, format="+.4f")
