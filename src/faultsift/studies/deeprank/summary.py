"""The study's section: the paper's Tables II to IV beside ours, and the controls."""

from collections.abc import Iterator, Mapping
from math import inf

import numpy as np

from faultsift.core.jobs import JobContext
from faultsift.datasets.examples import EXAMPLES_FILE, Examples
from faultsift.ranking.methods.deeprank import DeepRank
from faultsift.reporting.pictures import picture
from faultsift.reporting.section import Example, Gallery, Row, Section, Table, mark_best, table
from faultsift.studies.deeprank import paper
from faultsift.studies.deeprank.claims import claims, leads_table, questions
from faultsift.studies.deeprank.design import (
    ATTACKED,
    CONTROL_POOLS,
    DEEPRANK,
    HELD_OUT,
    NOTHING,
    RANDOM,
    SIFT,
)
from faultsift.studies.findings import (
    POINTS,
    SHARE,
    SIZE,
    Findings,
    Limits,
    mean_of,
    save_section,
    subject_notes,
)

Counterparts = Mapping[str, paper.PaperSubject | None]
"""Our subjects, each with the paper's that it is compared with."""

_SHOWN_SOURCES = 4
_R2 = -inf, 1


def run(context: JobContext) -> None:
    findings, study = Findings.gather(context), context.params["study"]
    subjects, at_size = study["subjects"], study["at_paper_size"]
    section = Section(
        key="deeprank",
        title="DeepRank",
        summary="DeepRank predicts each input's loss from the last hidden layer, and labels the highest "
        "first. The paper tests it on a pool of which two thirds are attacks: pictures altered to fool the "
        "model. We repeat that. We add a clean pool, a shifted one (with noise, blur and the like), and "
        "controls for retraining. A point is a hundredth of accuracy or of RAUC.",
        source=DeepRank.citation,
        notes=[*subject_notes(context), *context.params["sizes"]],
        finding=_finding(findings, at_size),
        claims=[*claims(findings, at_size)],
        questions=[*questions(findings, at_size)],
        blocks=[
            _subjects_table(findings, subjects),
            *(
                _attacks(name, Examples.load(context.inputs[f"pool/{name}"] / EXAMPLES_FILE))
                for name in subjects
            ),
            _fit_table(findings, subjects),
            *(findings.blocks[f"fit-{name}"] for name in subjects),
            rauc_table(findings, subjects),
            *(findings.blocks[f"found-{name}"] for name in subjects),
            *(_control_table(findings, subjects, pool) for pool in CONTROL_POOLS),
            *_retraining_tables(findings.where(pool=HELD_OUT), subjects),
            leads_table(findings, context.params["sources"]),
        ],
        metrics={name: _metrics(findings.where(subject=name)) for name in subjects},
    )
    save_section(context, findings, section)


def _finding(findings: Findings, at_size: list[str]) -> str:
    """From the subjects at the paper's size, or from all if there is none."""
    names = at_size or [*findings.by("subject")]

    def mean(measure: str, spec: str, method: str, pool: str) -> str:
        value = mean_of(findings.mean(measure, subject=name, pool=pool, method=method) for name in names)
        return "undefined" if value is None else format(value, spec)

    def rauc(pool: str) -> str:
        return ", where Gini's was ".join(mean("rauc", ".3f", name, pool) for name in (DEEPRANK, "DeepGini"))

    gains = " ".join(
        f"{choice} gained {mean('gain', '.1f', method, HELD_OUT)}{unit}."
        for method, choice, unit in (
            (DEEPRANK, "Retraining on DeepRank's choice", " points of accuracy"),
            (RANDOM, "A random choice", ""),
            (SIFT, "Sift's choice", ""),
        )
        if findings.values("gain", method=method)
    )
    return (
        f"On a pool of mostly attacked inputs, DeepRank's RAUC was {rauc(ATTACKED)}. On a clean pool it was "
        f"{rauc('clean')}. {gains} These figures are from a set-up "
        f"{'as large as' if at_size else 'smaller than'} the paper's."
    )


def _metrics(found: Findings) -> dict[str, object]:
    return {
        "r2": found.mean("r2", pool=ATTACKED),
        "rmse": found.mean("rmse", pool=ATTACKED),
        "rauc": {pool: found.mean("rauc", pool=pool, method=DEEPRANK) for pool in (ATTACKED, *CONTROL_POOLS)},
        "retraining_gain": found.mean("gain", method=DEEPRANK),
        "retraining_gain_random": found.mean("gain", method=RANDOM),
        "retraining_gain_sift": found.mean("gain", method=SIFT),
    }


def _subjects_table(findings: Findings, subjects: Counterparts) -> Table:
    attacks = findings.where(measure="success_rate").by("method")
    rows = (
        {"Subject": subject, "Compared with": subjects[subject]}
        | {
            f"Accuracy, {pool}": found.cell("accuracy", SHARE, pool=pool)
            for pool in (*CONTROL_POOLS, ATTACKED)
        }
        | {
            f"{attack.upper()} success": found.cell("success_rate", SHARE, method=attack)
            for attack in attacks
        }
        | {"Attacked pool": (found.mean("inputs", pool=ATTACKED), ",.0f")}
        for subject, found in findings.by("subject").items()
    )
    caption = "An attack's success rate counts only the inputs that were classified rightly before it."
    return table("subjects", "Subjects and attacks", rows, caption, format=".1%", publish="means")


def _attacks(subject: str, pool: Examples) -> Gallery:
    assert pool.kind is not None and pool.source is not None and pool.labels is not None
    versions = [np.flatnonzero(pool.source == source) for source in pool.source[:_SHOWN_SOURCES]]
    examples = [
        Example(
            caption=f"Label: {pool.classes[pool.labels[rows[0]]]}", images=[*map(picture, pool.inputs[rows])]
        )
        for rows in versions
    ]
    title = "What the attacks look like"
    caption = f"The first images of the attacked pool, each as {', '.join(pool.kind[versions[0]])}."
    return Gallery(key=f"attacks-{subject}", title=title, caption=caption, tab=subject, examples=examples)


def _fit_table(findings: Findings, subjects: Counterparts) -> Table:
    rows = []
    for subject, found in findings.by("subject").items():
        row: Row = {"Subject": subject}
        for measure, name, spec, limits in (("r2", "R²", ".3f", _R2), ("rmse", "RMSE", ".2f", SIZE)):
            row[name] = found.cell(measure, limits, pool=ATTACKED), spec
            row[f"{name}, paper"] = paper.published(paper.FIT, subjects[subject]).get(measure), spec
        rows.append(row | {f"R², {pool} pool": found.cell("r2", _R2, pool=pool) for pool in CONTROL_POOLS})
    caption = (
        "Predicted against actual cross-entropy, in natural logarithms, on the attacked pool unless another "
        "is named. An R² below 0 is worse than predicting the pool's mean."
    )
    return table("fit", "The fit of the loss (the paper's Table II)", rows, caption, publish="means")


def rauc_table(findings: Findings, subjects: Counterparts) -> Table:
    caption = (
        "1 is the best order. Chance is well above 0.5 where most inputs are faults: see the Random row. "
        "Every order runs over the whole pool, except the one marked per class. The paper's coverage rows "
        "stand beside CTM, since its TKNC scores exactly chance, as CTM must."
    )
    rows = _by_method(findings.where(pool=ATTACKED), "rauc", SHARE, subjects, paper.RAUC)
    return table("rauc", "RAUC on the attacked pool (the paper's Table III)", rows, caption, publish="means")


def _control_table(findings: Findings, subjects: Counterparts, pool: str) -> Table:
    caption = "The same rankers and reference, without attacks."
    rows = _by_method(findings.where(pool=pool), "rauc", SHARE, subjects, {})
    return table(f"rauc-{pool}", f"Control: RAUC on the {pool} pool", rows, caption, publish=False)


def _retraining_tables(held_out: Findings, subjects: Counterparts) -> Iterator[Table]:
    title = "Accuracy gained by retraining (the paper's Table IV)"
    caption = (
        "Points of accuracy gained on the held-out pool after adding the top of each order of the attacked "
        f"pool. No image has a version in both. {RANDOM} and {NOTHING} are controls."
    )
    if held_out.values("gain", method=SIFT):
        caption += " Sift has the same reference and as many labels, which it hears while it chooses."
    rows = _by_method(held_out, "gain", POINTS, subjects, paper.GAIN)
    yield table("retraining", title, rows, caption, format="+.1f", publish="means")
    again = "The held-out pool's attacks were made for the old weights. Here its last attack is run again."
    for measure, where, caption in (
        ("clean_accuracy", "on clean inputs", "The clean part of the held-out pool."),
        ("reattacked_accuracy", "under a fresh attack", again),
    ):
        if rows := _by_method(held_out, measure, SHARE, subjects, {}):
            before = {name: held_out.cell(f"{measure}_before", SHARE, subject=name) for name in subjects}
            rows.insert(0, {"Order": "Before retraining", **before})
            title = f"Control: accuracy {where} after retraining"
            yield table(measure.replace("_", "-"), title, rows, caption, format=".1%", publish=False)


def _by_method(
    findings: Findings, measure: str, limits: Limits, subjects: Counterparts, figures: paper.Figures
) -> list[Row]:
    """A row per method and a column per subject, each followed by the paper's where there is one."""
    rows: dict[str, Row] = {name: {"Order": name} for name in findings.where(measure=measure).by("method")}
    for subject, counterpart in subjects.items():
        ours = mark_best(
            {method: findings.cell(measure, limits, subject=subject, method=method) for method in rows}
        )
        theirs = paper.published(figures, counterpart)
        for method, row in rows.items():
            row |= {subject: ours[method], f"{subject}, paper": theirs.get(method)}
    return list(rows.values())
