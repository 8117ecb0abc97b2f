"""The study's section: the paper's tables and figures beside ours."""

from collections.abc import Iterator, Mapping

from faultsift.core.jobs import JobContext
from faultsift.core.wording import counted
from faultsift.ranking.drt.ranker import DrtRanker
from faultsift.reporting.section import (
    Block,
    Cell,
    Chart,
    Row,
    Section,
    Series,
    Table,
    chart,
    mark_best,
    series,
    table,
)
from faultsift.studies.drt.claims import Scores, box, claims, finding, questions
from faultsift.studies.drt.design import DYNAMIC, METHODS, ON_SUBSET, RATES, SWEPT, VALIDATED, DrtParams
from faultsift.studies.drt.diagnosis import diagnosis_questions, diagnosis_tables
from faultsift.studies.drt.paper import REPORTED
from faultsift.studies.findings import (
    SCORE,
    SHARE,
    SHARE_GAINED,
    Findings,
    Limits,
    mean_interval,
    mean_of,
    save_section,
    subject_notes,
)


def run(context: JobContext) -> None:
    findings, study = Findings.gather(context), DrtParams(**context.params["study"])
    left_out = {
        name: ["A model with no faults, or only faults, is left out: APFD* is undefined on it."]
        for name, found in findings.by("subject").items()
        if len(found.each("seed", SCORE)) < len(found.values("inputs"))
    }
    notes = [*subject_notes(context, left_out)]
    if any(row and row.startswith("Tweets") for row in study.subjects.values()):
        notes.append("The paper appears to test on tweets that it also trained on. We never do.")
    save_section(context, findings, section(findings, study, context.params["sources"], notes))


def section(findings: Findings, study: DrtParams, sources: Mapping[str, str], notes: list[str]) -> Section:
    """`sources` names the data set behind each subject."""
    scores = Scores.measured(findings, sources) if findings.values(SCORE) else None
    return Section(
        key="drt",
        title="Dynamic random testing",
        summary="Dynamic random testing (DRT) sorts a pool into k clusters, by uncertainty and predicted "
        "class. It then draws more often from the clusters in which it has found faults. The rates ε and δ "
        "say how much a fault and a pass change those odds. We compare its four variants with fixed scores, "
        "such as Gini, on text classifiers.",
        source=DrtRanker.citation,
        notes=notes,
        finding=finding(scores) if scores else "",
        claims=[*claims(findings, scores)] if scores else [],
        questions=[*questions(findings, scores), *diagnosis_questions(findings, study)] if scores else [],
        blocks=[*_blocks(findings, scores, study)],
        metrics={
            name: {
                "accuracy": _accuracy(found),
                "baseline_accuracy": found.mean("baseline_accuracy"),
                SCORE: {method: _cell(found, SCORE, method).value for method in found.each("method", SCORE)},
            }
            for name, found in findings.by("subject").items()
        },
    )


def _blocks(findings: Findings, scores: Scores | None, study: DrtParams) -> Iterator[Block]:
    measured = {name: found for name, found in findings.by("subject").items() if found.values(SCORE)}
    if scores:
        yield from (_effectiveness(measured, study), _against_gini(scores), _chosen(measured))
        yield from (*_validation_tables(findings, study), *diagnosis_tables(findings, study))
        yield _early(measured, study)
    yield _subjects(findings, study)
    for name, found in measured.items():
        yield from (_every_measure(name, found, study), findings.blocks[f"{name}-profile"])
    if in_depth := {name: found for name, found in measured.items() if name in study.in_depth}:
        yield _sweep_table(in_depth, study)
        yield from (_sweep_chart(name, found, rates) for name, found in in_depth.items() for rates in RATES)
        yield _subsets_table(findings.where(measure=ON_SUBSET), study)
        yield from (_box_chart(name, found.where(measure=ON_SUBSET)) for name, found in in_depth.items())


def _accuracy(found: Findings) -> float:
    return 1 - sum(found.values("faults")) / sum(found.values("inputs"))


def _cell(found: Findings, measure: str, method: str, limits: Limits = SHARE) -> Cell:
    """The mean, with its interval across training seeds, or across repeats if there is one seed."""
    across_seeds = found.cell(measure, limits, method=method)
    if across_seeds.low is None:
        return mean_interval(found.values(measure, method=method), limits)
    return across_seeds


def _across(found: Findings) -> str:
    """What the intervals of `_cell` are across."""
    return "training seeds" if len(found.by("seed")) > 1 else "passes over this one pool"


def _settings(found: Findings, method: str) -> str:
    """The k and the weights that `method` ran with, for each training seed."""
    chosen = found.where(measure=SCORE, method=method).by("seed", "k", "weights")
    return ", ".join(f"{k} ({weights})" for _, k, weights in chosen)


def _subjects(findings: Findings, study: DrtParams) -> Table:
    rows = []
    for name, found in findings.by("subject").items():
        baseline, paper = found.mean("baseline_accuracy"), REPORTED.get(study.subjects[name] or "")
        row: Row = {"Subject": name, "Test texts": (found.mean("inputs"), ",d")}
        row |= {"Faults": (found.mean("faults"), ",.0f"), "Accuracy": _accuracy(found), "Baseline": baseline}
        row["Points over it"] = None if baseline is None else 100 * (_accuracy(found) - baseline), "+.1f"
        rows.append(row | {"Paper's accuracy": paper and 1 - paper.faults / paper.inputs})
    caption = (
        "The baseline is TF-IDF with logistic regression, on the same training texts and tokens. A sound "
        "network is within about 3 points of it, or better. The paper's accuracy follows from its Table 1."
    )
    unpublished = ("Faults", "Points over it")
    return table("subjects", "The models under test", rows, caption, format=".1%", unpublished=unpublished)


def _effectiveness(measured: dict[str, Findings], study: DrtParams) -> Table:
    rows: list[Row] = []
    for name, found in measured.items():
        rows.append({"Subject": name, "From": "ours", **mark_best(found.each("method", SCORE))})
        if paper := study.subjects[name]:
            printed = dict(zip(METHODS, REPORTED[paper].apfd_normalized, strict=True))
            rows.append({"Subject": name, "From": "paper", **mark_best(printed)})
    caption = (
        f"Means of {study.repeats} passes for each training seed, hearing one answer at a time. ε and δ are "
        "divided by k. Each method's k and weights are chosen on a "
        "validation pool. The paper's models differ from ours, so compare methods along a row."
    )
    title = "APFD*, beside the paper's Table 2"
    return table("effectiveness", title, rows, caption, format=".4f", unpublished=("random", "gini-entropy"))


def _against_gini(scores: Scores) -> Table:
    leads = {method: scores.lead([method]) for method in METHODS if method != "gini"}
    rows = (
        {"Method": method, "Gain in APFD*": (scores.gain(method), "+.4f"), "p": scores.p(method)}
        | {"Better on": (int((lead > 0).sum()), "d"), "Worse on": (int((lead < 0).sum()), "d")}
        for method, lead in leads.items()
    )
    caption = (
        "Each subject gives one difference, averaged over its training seeds. Subjects of one data set are "
        "related, so they count once, by their mean. The interval and p are from a two-sided paired t-test "
        "across the data sets, which needs at least two. They are not corrected for the number of rows."
    )
    title = (
        f"Against Gini, on {counted(len(scores.sources), 'subject')} of "
        f"{counted(len(set(scores.sources)), 'data set')}"
    )
    return table("against-gini", title, rows, caption, publish=False)


def _chosen(measured: dict[str, Findings]) -> Table:
    rows = []
    for name, found in measured.items():
        gini = found.each("seed", SCORE, method="gini")
        gains = [score - gini[seed] for seed, score in found.each("seed", SCORE, method="d-drt-p").items()]
        row: Row = {"Subject": name, "Seeds": (len(gains), "d")}
        row["D-DRT-P's gain over Gini"] = mean_interval(gains, SHARE_GAINED), "+.4f"
        rows.append(row | {f"{m.upper()}'s setting": _settings(found, m) for m in ("d-drt-p", "drt-r")})
    caption = (
        "The interval is across training seeds, which share one test pool. A setting is k, and in brackets "
        "the weights of Gini, entropy and the predicted class; each seed has its own."
    )
    title = "Each subject's gain, and the settings that were chosen"
    return table("chosen", title, rows, caption, publish=False)


def _validation_tables(findings: Findings, study: DrtParams) -> Iterator[Table]:
    rows = [
        {"Weights": weights} | {f"k = {k}": tried.overall(VALIDATED, k=k) for k in study.ks}
        for weights, tried in findings.where(measure=VALIDATED, method="d-drt-p").by("weights").items()
    ]
    caption = (
        "Mean APFD* over the subjects' validation pools, by k and by the weights of Gini, entropy and the "
        "predicted class. With one cluster D-DRT-P would be Gini itself; the paper asks for at least two."
    )
    if rows:
        yield table("validation", "D-DRT-P's settings on the validation pools", rows, caption, publish=False)


def _early(measured: dict[str, Findings], study: DrtParams) -> Table:
    rows = (
        {"Subject": name, "Measure": title, **found.each("method", measure)}
        for name, found in measured.items()
        for title, measure in (("F", "f_measure"), ("E", "e_measure"))
    )
    caption = (
        "F is the mean position of the first fault: lower is better. E is the mean number of faults in the "
        f"first {study.tests:,} tests: higher is better. The paper reports neither."
    )
    return table("early", "F-measure and E-measure", rows, caption, format=".1f", publish=False)


def _every_measure(name: str, found: Findings, study: DrtParams) -> Table:
    rows = []
    for method in METHODS:
        row: Row = {"Method": method, "k (weights)": _settings(found, method) if method in DYNAMIC else None}
        row |= {"APFD*": _cell(found, SCORE, method), "APFD": _cell(found, "apfd", method)}
        row["F-measure"] = _cell(found, "f_measure", method, (1, found.mean("inputs") or 1)), ".1f"
        row[f"E-measure at {study.tests:,}"] = _cell(found, "e_measure", method, (0, study.tests)), ".1f"
        rows.append(row)
    caption = f"Means with 95 % intervals across {_across(found.where(measure=SCORE))}."
    return table(f"{name}-measures", "Every measure", rows, caption, format=".4f", tab=name, publish=False)


def _sweep_table(in_depth: dict[str, Findings], study: DrtParams) -> Table:
    def mean(**fields: object) -> float | None:
        return mean_of(found.mean(SWEPT, **fields) for found in in_depth.values())

    rows = (
        {"Method": method, "ε and δ": rates}
        | mark_best({f"k = {k}": mean(method=method, rates=rates, k=k) for k in study.ks})
        for method in DYNAMIC
        for rates in RATES
    )
    caption = (
        f"Means over the test pools of {', '.join(in_depth)}, with equal weights, and with "
        f"ε = {study.epsilon:g} and δ = {study.delta:g} either fixed or divided by k."
    )
    return table("sweep", "APFD* by the number of clusters", rows, caption, publish=False)


def _sweep_chart(name: str, found: Findings, rates: str) -> Chart:
    """The paper's Figure 3."""
    swept = found.where(measure=SWEPT, rates=rates)
    by_k = swept.by("k")
    lines = [
        series(method, {k: _cell(each, SWEPT, method) for k, each in by_k.items()}) for method in DYNAMIC
    ]
    lines.append(series("gini", dict.fromkeys(by_k, found.mean(SCORE, method="gini")), style="guide"))
    title = f"The number of clusters, with ε and δ {'fixed' if rates == 'fixed' else 'divided by k'}"
    caption = f"Means with 95 % intervals across {_across(swept)}."
    return chart(f"{name}-sweep-{rates}", title, "k", "APFD*", lines, caption, tab=name, log_x=True)


def _subsets_table(sampled: Findings, study: DrtParams) -> Table:
    rows = []
    for (name, size), found in sampled.by("subject", "size").items():
        boxes = {method: "{:.3f} ({:.3f})".format(*box(each)) for method, each in found.by("method").items()}
        rows.append({"Subject": name, "Texts": (size, ",d"), **boxes})
    caption = (
        f"The median, and in brackets the interquartile range, over {study.repeats} test sets of each size, "
        "averaged over training seeds. The sets are drawn from the pool with its share of faults, and each "
        f"is divided afresh into {study.usual.k} clusters. Larger sets overlap more, which also narrows "
        "their spread."
    )
    return table("subsets", "APFD on smaller test sets", rows, caption, publish=False)


def _box_chart(name: str, sampled: Findings) -> Chart:
    """The paper's Figure 4, for the first training seed."""
    boxes = []
    for method, found in next(iter(sampled.by("seed").values())).by("method").items():
        points = [
            (size, value) for size, each in found.by("size").items() for value in each.values(ON_SUBSET)
        ]
        sizes = [f"{size:,} texts" for size, _ in points]
        boxes.append(Series(name=method, x=sizes, y=[round(value, 5) for _, value in points]))
    title = "Smaller test sets with the same share of faults"
    return chart(f"{name}-subsets", title, "Test set", "APFD", boxes, mark="box", tab=name)
