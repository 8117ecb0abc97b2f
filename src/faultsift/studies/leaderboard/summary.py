"""The leaderboard's section of the report."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice
from statistics import fmean
from typing import Any

import numpy as np

from faultsift.core.arrays import Bools
from faultsift.core.jobs import JobContext
from faultsift.core.wording import counted
from faultsift.ranking.evaluation.measures import (
    Budget,
    apfd_normalized,
    budget_name,
    labels_in,
    labels_to_find,
)
from faultsift.ranking.rank import DEFAULT_METHOD
from faultsift.reporting.cells import show
from faultsift.reporting.section import (
    DIGITS,
    HEADLINE,
    Block,
    Cell,
    Chart,
    Heatmap,
    Row,
    Section,
    Table,
    chart,
    heatmap,
    mark_best,
    series,
    table,
)
from faultsift.studies.findings import COUNTED, SCORE, SHARE, Findings, save_section, subject_notes
from faultsift.studies.leaderboard.curves import found_curve
from faultsift.studies.leaderboard.roles import CONTROLS, is_sift
from faultsift.studies.leaderboard.standings import RELATED, Standing, across, by_pool, standings
from faultsift.studies.subjects.params import POOL

_COSTS = {"Labels for ½": "labels_for_half", "Labels for 9/10": "labels_for_nine_tenths"}
_CURVE_POINTS = 70
_RIVALS_SHOWN = 2
_GAINS_SHOWN = 12
_Z = 1.959964
_TUNED = " Rankers with a choice of settings take the best on a validation pool. Sift runs with its defaults."


def run(context: JobContext) -> None:
    study, methods, results = context.params["study"], context.params["methods"], list(standings(context))
    batch, repeats = study["protocol"]["batch"], study["protocol"]["repeats"]
    scored = {each.subject for each in results}
    unscored = {subject["name"] for subject in context.params["subjects"]} - scored
    unlabelled = {name: ["Its pool has no labels, so no ranker can be scored on it."] for name in unscored}
    rankers, kinds = rankers_table(results, methods, publish=len(by_pool(results)) < 2), by_pool(results)
    winners = [text for kind, pools in kinds.items() if (text := _winner(kind, pools, methods))]
    section = Section(
        key="leaderboard",
        title="Leaderboard",
        summary=f"This study compares {counted(len(methods), 'ranker')} on {counted(len(results), 'pool')}. "
        "A ranker hears only the labels that it asks for. Those that learn ask in batches of "
        f"{f'{batch:,}' if batch else 'their own choice'}. Each has {counted(repeats, 'run')} for each "
        f"trained model.{_TUNED if any(each.settings for each in results) else ''}",
        finding=winners[0] if winners else "",
        more_findings=winners[1:],
        notes=[*subject_notes(context, unlabelled)],
        blocks=[rankers, *_gains_chart(kinds, methods)],
    )
    if results:
        order = [str(row[0]) for row in rankers.rows]
        section.blocks += _gains_by_pool(
            results, [name for name in order if any(name in e.scores for e in results)]
        )
        section.blocks += [_pools_table(results), *_settings_table(results), _every_score(results, order)]
    section.blocks += pool_blocks(results, study["budgets"])
    for standing in results:
        section.metrics.setdefault(standing.subject, {})[standing.pool] = _metrics(standing)
    save_section(context, Findings(each for standing in results for each in standing.measurements), section)


def _metrics(standing: Standing) -> dict[str, Any]:
    methods: dict[str, Any] = {
        method: {name: found.mean(name) for name in ("apfd", SCORE, "rauc", *_COSTS.values())}
        for method, found in standing.findings.by("method").items()
    }
    methods |= {
        name: {"failed": why.reason} for name, why in standing.absent.items() if why.status == "failed"
    }
    return {"inputs": standing.inputs, "faults": standing.faults, "methods": methods}


def _rule(results: Sequence[Standing]) -> str:
    """What the pools' baselines are called."""
    baselines = {each.baseline for each in results} - {""}
    if baselines <= {"gini"}:
        return "Gini"
    return "a random order" if baselines == {"random"} else "the simple rule"


def rankers_table(results: Sequence[Standing], methods: Sequence[str], *, publish: bool = False) -> Table:
    """A row for each ranker, best first."""
    ranked: list[tuple[float, Row]] = []
    unranked: list[Row] = []
    rule = _rule(results)
    for method in methods:
        pools = [each for each in results if method in each.scores]
        absences = [each.absent[method] for each in results if method in each.absent]
        if (failures := [cell for cell in absences if cell.status == "failed"]) or not pools:
            unranked.append(
                {"Ranker": method, "APFD*": (failures or absences or [Cell(status="undefined")])[0]}
            )
            continue
        mean, gain = fmean(each.scores[method] for each in pools), _gain(pools, method)
        row: Row = {"Ranker": method, "APFD*": Cell(value=mean)}
        row[f"Gain over {rule}"] = None if all(each.baseline == method for each in pools) else gain, "+.3f"
        for title, cost in _COSTS.items():
            shares = ((each.findings.mean(cost, method=method) or 0) / each.inputs for each in pools)
            row[title] = fmean(shares), ".1%"
        wins = sum(round(max(each.scores.values()) - each.scores[method], DIGITS) == 0 for each in pools)
        row |= {"Pools": (len(pools), "d"), "Best on": (wins, "d")}
        ranked.append(((gain.value or 0) if any(each.baseline for each in results) else mean, row))
    caption = (
        "Figures are means over the pools on which a ranker ran, so compare rankers by their gain over "
        f"{rule}. {RELATED} Labels are the share of a pool that must be labelled to find half, and nine "
        "tenths, of its faults."
    )
    rows = [row for _, row in sorted(ranked, key=lambda item: -item[0])]
    return table("rankers", "Rankers, over all pools", [*rows, *unranked], caption, publish=publish)


def _gain(results: Sequence[Standing], method: str) -> Cell:
    pools = [each for each in results if each.baseline and method in each.scores]
    return across(pools, (each.gain(method) for each in pools))


def _gains_by_pool(results: Sequence[Standing], methods: Sequence[str]) -> Iterator[Table]:
    """Attacked pools would otherwise hide how the rankers do on ordinary data."""
    if len(kinds := by_pool(results)) > 1:
        gains = {
            kind: mark_best({name: _gain(pools, name) for name in methods}) for kind, pools in kinds.items()
        }
        rows = ({"Ranker": name} | {kind: each[name] for kind, each in gains.items()} for name in methods)
        caption = (
            f"A ranker's APFD* minus that of {_rule(results)}, on the pools where it could run. Coverage "
            f"needs every layer's neurons, and mc-dropout a network with dropout. Each data set counts once."
        )
        yield table("gains", "Gains on each kind of pool", rows, caption, format="+.3f", publish="means")


def _settings_table(results: Sequence[Standing]) -> Iterator[Table]:
    rows: dict[str, Row] = {}
    for kind, pools in by_pool(results).items():
        counts = Counter(spec for each in pools for spec in each.settings)
        for spec, count in counts.most_common():
            name, _, options = spec.partition(":")
            total = sum(each for other, each in counts.items() if other.partition(":")[0] == name)
            shown = f"{options or 'the default'} ({count} of {total})"
            rows.setdefault(name, {"Ranker": name}).setdefault(kind, shown)
    caption = (
        "For each trained model and kind of pool, these rankers took the setting that did best on a "
        "validation pool of that kind. The commonest choice is shown. The others, Sift among them, run with "
        "their defaults."
    )
    if rows:
        title, ordered = "Settings chosen on validation pools", (rows[name] for name in sorted(rows))
        yield table("settings", title, ordered, caption, publish=False)


def _gains(results: Sequence[Standing], methods: Sequence[str]) -> dict[str, Cell]:
    """The gains over the baseline, best first, of the other rankers that never failed."""
    failed = {method for each in results for method, why in each.absent.items() if why.status == "failed"}
    others = {method for each in results for method in each.scores if method != each.baseline} - failed
    gains = {method: _gain(results, method) for method in methods if method in others}
    defined = {method: gain.value for method, gain in gains.items() if gain.value is not None}
    return {method: gains[method] for method in sorted(defined, key=lambda method: -defined[method])}


def _winner(kind: str, pools: Sequence[Standing], methods: Sequence[str]) -> str:
    """Which ranker came first on one kind of pool, and by how much."""
    if not (gains := _gains(pools, methods)):
        return ""
    (first, gain), rule = next(iter(gains.items())), _rule(pools)
    where = f"On {_counted(kind, pools)},"
    if (gain.value or 0) <= 0:
        return f"{where} no ranker beat {rule}. The nearest was {first}, at {show(gain, '+.3f')} in APFD*."
    text = f"{where} the ranker {first} came first. Its APFD* was {show(gain, '.3f')} above that of {rule}."
    if second := next((name for name in gains if name != first and not is_sift(name)), None):
        role = "the control " if second in CONTROLS else ""
        text += f" The best other method was {role}{second}, at {gains[second].value:+.3f}."
    return text


def _counted(kind: str, pools: Sequence[Standing]) -> str:
    return counted(len(pools), "pool" if kind == POOL else f"{kind} pool")


def _gains_chart(kinds: Mapping[str, Sequence[Standing]], methods: Sequence[str]) -> Iterator[Chart]:
    """On the first kind of pool, which the finding speaks of."""
    kind, pools = next(iter(kinds.items()), (POOL, ()))
    if gains := dict(islice(_gains(pools, methods).items(), _GAINS_SHOWN)):
        name, title = f"Gain over {_rule(pools)}", f"The best rankers on {_counted(kind, pools)}"
        yield chart(
            HEADLINE, title, "", f"{name}, in APFD*", [series(name, gains)], "Higher is better.", mark="bar"
        )


def _pools_table(results: Sequence[Standing]) -> Table:
    rows = []
    for each in results:
        best, second = [*each.scores, None, None][:2]
        row: Row = {"Subject": each.subject, "Pool": each.pool, "Inputs": (each.inputs, ",d")}
        row |= {"Faults": (each.faults, ",.0f"), "Accuracy": (1 - each.faults / each.inputs, ".1%")}
        row |= {"Best": best or each.undefined, "APFD*": best and each.scores[best]}
        row |= {"Second": second, "Its APFD*": second and each.scores[second]}
        rows.append(
            row | {"Simple rule": each.baseline or None, "The rule's APFD*": each.scores.get(each.baseline)}
        )
    caption = "Each pool, its best ranker by APFD*, and its task's simple rule."
    return table(
        "pools", "Pools", rows, caption, unpublished=("Faults", "Second", "Its APFD*", "Simple rule")
    )


def _every_score(results: Sequence[Standing], methods: Sequence[str]) -> Heatmap:
    rows = {
        f"{each.subject}, {each.pool}": {name: each.scores.get(name) for name in methods} for each in results
    }
    caption = "Stronger colour is better. In a gap the ranker could not run. The tabs below have intervals."
    return heatmap("every-score", "APFD* of every ranker on every pool", "", "", rows, caption, format=".2f")


def pool_blocks(results: Sequence[Standing], budgets: Sequence[Budget]) -> Iterator[Block]:
    """A tab for each subject, with the curves and the table of each of its pools."""
    for _, group in groupby(results, key=lambda standing: standing.subject):
        pools = list(group)
        yield from map(_pool_curves, pools)
        yield from (_pool_table(standing, budgets) for standing in pools)


def _pool_table(standing: Standing, budgets: Sequence[Budget]) -> Table:
    scores: Row = mark_best({method: apfd_interval(runs) for method, runs in standing.runs.items()})
    rows: list[Row] = []
    for method in standing.scores | standing.runs:
        found, runs = standing.findings.where(method=method), standing.runs[method]
        cells = {"APFD*": (scores[method], ".3f"), "APFD": (found.cell("apfd", SHARE), ".3f")}
        cells |= {
            "RAUC": (found.cell("rauc", SHARE), ".3f"),
            "First fault": (found.cell("f_measure", (1, standing.inputs)), ",.1f"),
        }
        for title, share in zip(_COSTS, (0.5, 0.9), strict=True):
            cells[title] = labels_interval(runs, share), ",.0f"
        for what, title in COUNTED.items():
            for budget in budgets:
                at, limits = budget_name(budget), (0, labels_in(budget, standing.inputs))
                cells[f"{title} at {at}"] = found.cell(f"{what}_at_{at}", limits), ",.1f"
        shown = {
            title: (standing.undefined if cell.status else cell, spec)
            for title, (cell, spec) in cells.items()
        }
        rows.append({"Ranker": method, **shown})
    rows += [{"Ranker": method, "APFD*": why} for method, why in standing.absent.items()]
    title = f"{standing.pool}: {counted(standing.faults, 'fault')} among {counted(standing.inputs, 'input')}"
    caption = "The intervals of APFD* and of labels say how they would vary on another pool from this source."
    key = f"{standing.subject}-{standing.pool}"
    return table(key, title, rows, caption, tab=standing.subject, publish=False)


def _pool_curves(standing: Standing) -> Chart:
    """Faults found against labels spent. All but the best rankers and the baselines wait in the legend."""
    spent = np.unique(np.rint(np.linspace(0, 1, _CURVE_POINTS) ** 2 * standing.inputs).astype(np.int64))
    methods = list(standing.scores | standing.runs)
    fixed = [
        method for method in dict.fromkeys([DEFAULT_METHOD, standing.baseline, "random"]) if method in methods
    ]
    shown = [*fixed, *[method for method in methods if method not in fixed][:_RIVALS_SHOWN]]
    curves = [found_curve(method, standing.runs[method], spent, "normal") for method in shown]
    curves.append(
        found_curve("best possible", [np.sort(each)[::-1] for each in standing.truths], spent, "guide")
    )
    curves += (
        found_curve(name, standing.runs[name], spent, "hidden") for name in methods if name not in shown
    )
    key, title = f"{standing.subject}-{standing.pool}-curves", f"{standing.pool}: faults found"
    return chart(key, title, "Labels spent", "Faults found", curves, tab=standing.subject)


def apfd_interval(runs: Sequence[Bools]) -> Cell:
    """The mean APFD* of several runs, each given as its faults in ranked order.

    APFD* is the chance that a fault comes before a pass, an AUC. So the variance is DeLong's, plus that of
    the mean over the runs; the interval is symmetric in log-odds, which keeps it inside (0, 1).
    """
    defined = [(value, faults) for faults in runs if (value := apfd_normalized(faults)) is not None]
    if not defined:
        return Cell(status="undefined")
    values = np.array([value for value, _ in defined])
    mean = float(values.mean())
    variance = np.mean([delong_variance(faults) for _, faults in defined]) + _variance_of_mean(values)
    if variance == 0 or not 0 < mean < 1:
        return Cell(value=mean)
    spread = np.exp(min(_Z * np.sqrt(variance) / (mean * (1 - mean)), 50))
    low, high = mean / (mean + (1 - mean) * spread), mean / (mean + (1 - mean) / spread)
    return Cell(value=mean, low=low, high=high)


def delong_variance(faults: Bools) -> float:
    """The sampling variance of an order's AUC (DeLong, DeLong and Clarke-Pearson)."""
    passes_before = np.cumsum(~faults)[faults] / np.count_nonzero(~faults)
    faults_before = np.cumsum(faults)[~faults] / np.count_nonzero(faults)
    return _variance_of_mean(passes_before) + _variance_of_mean(faults_before)


def labels_interval(runs: Sequence[Bools], share: float) -> Cell:
    """The mean number of labels that find `share` of the faults: a quantile, with its binomial interval."""
    bounds = []
    for faults in runs:
        if count := np.count_nonzero(faults):
            margin = _Z * np.sqrt(share * (1 - share) / count)
            shares = np.clip([share, share - margin, share + margin], 1 / count, 1)
            bounds.append([labels_to_find(faults, each) for each in shares])
    if not bounds:
        return Cell(status="undefined")
    value, low, high = np.mean(np.array(bounds, dtype=np.float64), axis=0)
    return Cell(value=value, low=low, high=high)


def _variance_of_mean(values: np.ndarray) -> float:
    return float(values.var(ddof=1) / len(values)) if len(values) > 1 else 0.0
