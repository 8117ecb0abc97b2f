"""What could explain the paper's DRT-R, which on reviews is hardly better than a random order.

DRT-R picks at random within a cluster, so it knows only what the clusters tell. If they are just the
predicted classes, they tell nothing of uncertainty. Each condition here might make them so.
"""

from collections.abc import Iterator, Mapping
from functools import partial

from faultsift.outputs.table import Outputs
from faultsift.ranking.base import Evidence
from faultsift.reporting.claims import judge, tally
from faultsift.reporting.section import Claim, Row, Table, table
from faultsift.studies.drt.design import METHODS, STATIC, Design, DrtParams, Setting
from faultsift.studies.drt.paper import REPORTED
from faultsift.studies.findings import SCORE, Findings, Measurement, mean_of
from faultsift.studies.leaderboard.evidence import LabelledPool

_MEASURE, _MATCH = "diagnosis_apfd_normalized", "diagnosis_class_match"
_HEAVY, _SHARPER = 100.0, 30
_CAUSES = {
    "heavy": f"A class weight of {_HEAVY:g}",
    "few": "One cluster for each class",
    "sure": f"An overconfident model, with logits {_SHARPER} times as large",
}
_SHOWN = ("drt-r", "drt-p", "gini")
_NEAR_PAPER, _NEAR_GINI = 0.05, 0.02


def diagnosis(test: LabelledPool, design: Design) -> Iterator[Measurement]:
    """APFD* under each condition, and how nearly the clusters are then the predicted classes."""
    from sklearn.metrics import adjusted_rand_score

    pool = test.evidence.pool
    sharper = LabelledPool(Evidence(Outputs(logits=_SHARPER * pool.log_probs)), test.labels)
    for cause, (case, setting) in {
        "none": (test, design.usual),
        "heavy": (test, design.usual._replace(class_weight=_HEAVY)),
        "few": (test, Setting(len(pool.classes))),
        "sure": (sharper, design.usual),
    }.items():
        measured = partial(Measurement, setting=f"cause={cause}")
        for method in _SHOWN:
            ranker = STATIC.get(method) or design.ranker(method, setting)
            yield measured(_MEASURE, case.score(ranker, design.seeds), method=method)
        clusters = case.evidence.result(design.ranker("drt-r", setting).clustering())["cluster"]
        yield measured(_MATCH, adjusted_rand_score(pool.predicted, clusters))


def diagnosis_questions(findings: Findings, study: DrtParams) -> Iterator[Claim]:
    if not (printed := _printed(findings, study)):
        return
    for cause, title in _CAUSES.items():
        ours = {name: findings.each("method", _MEASURE, subject=name, cause=cause) for name in printed}
        cases = [
            abs(scores["drt-r"] - printed[name]["drt-r"]) < _NEAR_PAPER
            and abs(scores["drt-p"] - scores["gini"]) < _NEAR_GINI
            for name, scores in ours.items()
        ]
        yield judge(
            f"This would explain the paper's low DRT-R: {title.lower()}.",
            "",
            f"true of {tally(cases)} subjects",
            cases,
            tolerance=f"DRT-R comes within {_NEAR_PAPER} of the paper's APFD*, while DRT-P stays within "
            f"{_NEAR_GINI} of Gini, as it does there",
        )


def diagnosis_tables(findings: Findings, study: DrtParams) -> Iterator[Table]:
    if not (printed := _printed(findings, study)):
        return

    def mean(measure: str, **fields: object) -> float | None:
        return mean_of(findings.mean(measure, subject=name, **fields) for name in printed)

    rows: list[Row] = [
        {"Condition": title}
        | {method: mean(_MEASURE, cause=cause, method=method) for method in _SHOWN}
        | {"Clusters match classes": (mean(_MATCH, cause=cause), ".2f")}
        for cause, title in {"none": f"k = {study.usual.k} and equal weights", **_CAUSES}.items()
    ]
    for title, figures in (
        ("Ours, as chosen on validation", [findings.each("method", SCORE, subject=name) for name in printed]),
        ("The paper", [*printed.values()]),
    ):
        rows.append({"Condition": title} | {m: mean_of(each[m] for each in figures) for m in _SHOWN})
    caption = (
        f"Mean APFD* on {', '.join(printed)}. Rows two to four each change one thing in the first. DRT-R "
        "picks at random within a cluster. So it falls to chance where the clusters are just the predicted "
        "classes, and their match (the adjusted Rand index) is 1. What caused the paper's figure is unknown: "
        "it states neither its k and weights nor how confident its models were."
    )
    yield table("diagnosis", "Why the paper's DRT-R is near chance", rows, caption)


def _printed(findings: Findings, study: DrtParams) -> Mapping[str, Mapping[str, float]]:
    """The paper's APFD* by method, for each subject that was diagnosed."""
    return {
        name: dict(zip(METHODS, REPORTED[str(study.subjects[name])].apfd_normalized, strict=True))
        for name in findings.where(measure=_MEASURE).by("subject")
    }
