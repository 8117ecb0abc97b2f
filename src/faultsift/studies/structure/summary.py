"""The study's section, with its blocks on activation trees and on generated tests."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from faultsift.core.files import read_json
from faultsift.core.jobs import JobContext
from faultsift.core.wording import counted
from faultsift.coverage.activity import StateCriterion
from faultsift.reporting.build import Row, heatmap, table
from faultsift.reporting.claims import judge
from faultsift.reporting.section import Block, Cell, Claim, Section
from faultsift.studies.coverage_value import METHOD, answer, comparison_table, criterion_title, suites
from faultsift.studies.findings import COUNTED, Findings, save_section, subject_notes
from faultsift.studies.structure import paper
from faultsift.studies.structure.claims import claims, finding, questions
from faultsift.studies.structure.coverage_blocks import sensitivity_blocks, training_set_blocks
from faultsift.studies.structure.params import MULTI, SINGLE, TEST, TREES, GenerationParams

_KEPT = {
    "relevance": "by relevance",
    "activation": "control: by activation",
    "untrained": "control: untrained network",
    "set": "control: no edges",
}
_GENERATED = {"MLNC": "mlnc", "TTMLNC": "ttmlnc", "TNMLNC": "tnmlnc", "Faults": "faults"}
_FAULTS = {
    SINGLE: "A fault is a changed prediction.",
    MULTI: "All subjects share one suite, each test aimed at one of them. A fault is their disagreement.",
}


def run(context: JobContext) -> None:
    study, everything = context.params["study"], Findings.gather(context)
    findings, generation = everything.where(suite=None), GenerationParams(**study["generation"])
    classes = read_json(context.inputs["observed"] / "trees.json")["classes"]
    section = Section(
        key="structure",
        title="Structural coverage",
        summary="Multi-layer coverage counts how many neurons of a layer are active at once, activation "
        "trees show which neurons decided a class, and a joint objective generates tests that seek a fault "
        "and a new state together.",
        finding=finding(findings, generation),
        source=paper.SOURCE,
        notes=[*subject_notes(context), *_notes(study, findings)],
        claims=claims(findings, generation),
        questions=questions(findings, generation),
        blocks=[
            *_tree_blocks(findings.where(pool=TREES), classes, study["trees"]["per_class"]),
            *training_set_blocks(findings),
            *sensitivity_blocks(findings, study["subjects"]),
            *_generation_tables(findings, generation.tests),
            everything.blocks["generated-tests"],
        ],
        metrics={
            subject: _metrics(found, generation.methods[0])
            for subject, found in findings.by("subject").items()
        },
    )
    if (compared := suites(everything)).measurements:
        section.questions.append(value_question(compared))
        section.blocks += value_blocks(compared)
    save_section(context, everything, section)


def _notes(study: Mapping[str, Any], findings: Findings) -> Iterator[str]:
    yield (
        "The paper gives no threshold, no mapping from an input to a tree and no search settings, so those "
        "are ours: compare patterns rather than sizes."
    )
    yield StateCriterion.caveat
    if len(study["subjects"]) > 1:
        yield f"Figures with slashes are those of {' / '.join(study['subjects'])}."
    if len(findings.by("seed")) > 1:
        seeds = " / ".join(str(len(found.by("seed"))) for found in findings.by("subject").values())
        yield f"Figures are means over {seeds} training seeds, and intervals are over those seeds."
    sensitivity = study["sensitivity"]
    yield f"Each attack adds up to {sensitivity['size']:,} inputs: {'; '.join(sensitivity['attacks'])}."


def _metrics(found: Findings, method: str) -> dict[str, float | None]:
    generated = found.where(pool=SINGLE, method=method)
    return {
        "tree_auc": found.mean("auc", method="relevance"),
        "separated_pairs": found.mean("separated", method="relevance"),
        "test_mlnc": found.mean("mlnc", pool=TEST, method=""),
        **{f"generated_{name}": generated.mean(name) for name in _GENERATED.values()},
    }


def _tree_blocks(trees: Findings, classes: list[str], per_class: int) -> Iterator[Block]:
    rows = (
        {"Subject": subject, "Neurons kept": _KEPT[rule], "AUC": (found.cell("auc"), ".3f")}
        | {"Nodes": found.cell("nodes"), "Same class": found.cell("same"), "Other class": found.cell("other")}
        | {"Separated pairs": (found.cell("separated"), ".3g"), "out of": (found.cell("pairs"), ".3g")}
        for (subject, rule), found in trees.by("subject", "method").items()
    )
    caption = (
        f"Up to {per_class} correctly classified test images a class. AUC is the chance that two trees of "
        "two classes are further apart than two of one class. A pair of classes (x, y) is separated when "
        "TSSOD(x, y) > TSSID(x), which untrained networks often manage too. Relevance knows the predicted "
        "class, and activation does not. Without edges, the distance is the number of neurons that only one "
        "of the two trees keeps."
    )
    yield table("trees", "Do trees tell classes apart?", rows, caption, format=".1f")
    title = "Mean tree edit distance between classes"
    caption = f"The diagonal is TSSID, and the rest TSSOD. The paper's figures are {paper.DISTANCES}."
    for subject, found in trees.by("subject").items():
        means = {
            first: {second: found.mean("distance", classes=f"{x}-{y}") for y, second in enumerate(classes)}
            for x, first in enumerate(classes)
        }
        yield heatmap(f"distances-{subject}", title, "Class", "Class", means, caption, tab=subject)


def _generation_tables(findings: Findings, tests: int) -> Iterator[Block]:
    theirs = {"Method": "the paper's", "Subject": "mean of its three"}
    for mode, fault in _FAULTS.items():
        rows: list[Row] = [
            {"Method": method, "Subject": subject, **{t: found.cell(name) for t, name in _GENERATED.items()}}
            for method, by_method in findings.where(pool=mode).by("method").items()
            for subject, found in by_method.by("subject").items()
        ]
        caption = (
            f"{fault} The second objective is flip, the paper's equation 8, or count, which is ours and "
            "aims at a state that the training set lacks. w2 is its weight, so w2=0 seeks faults alone. The "
            "starting images are those that the tests are made from, untouched. The noise moves "
            "every pixel by the whole budget, in a random direction, within the range."
        )
        if rows:
            rows.append(theirs | {name.upper(): share for name, share in paper.GENERATED.items()})
            title = f"{tests:,} generated tests, {mode} mode"
            yield table(f"generated-{mode}", title, rows, caption, format=".1%", tab=mode)


def value_blocks(compared: Findings) -> Iterator[Block]:
    pairs = compared.by("subject", "pool")
    for measure, name in COUNTED.items():
        rows = []
        for criterion, found in compared.by("method").items():
            row: Row = {"Criterion": criterion_title(criterion)}
            row |= {f"× random, {pool}": _gain(each, measure) for pool, each in found.by("pool").items()}
            answers = _answers(found, measure)
            rows.append(row | {a.capitalize(): (answers[a], "d") for a in ("more", "no difference", "fewer")})
        caption = (
            f"The {name.lower()} in {counted(max(compared.by('size')), 'input')} chosen for coverage, as a "
            "multiple of those in random ones, over all subjects; then the answers for "
            f"{counted(len(pairs), 'pair')} of a subject and a pool. {METHOD if measure == 'faults' else ''}"
        )
        title = f"Does more coverage mean more {name.lower()}?"
        yield table(f"value-{measure}", title, rows, caption.strip(), format=".2f")
    for (subject, pool), found in pairs.items():
        title = f"Suites chosen for coverage against random ones: {subject}, {pool} pool"
        yield comparison_table(
            f"value-{subject}-{pool}", title, found, tab=f"{subject}, {pool}", publish=False
        )


def value_question(compared: Findings) -> Claim:
    faults, types = (_answers(compared, measure) for measure in COUNTED)
    steady = [
        name for name, found in compared.by("method").items() if set(_answers(found, "faults")) == {"more"}
    ]
    return judge(
        "Inputs that are chosen for coverage hold more faults than random ones.",
        "",
        f"more faults in {faults['more']} of {faults.total()} comparisons, and fewer in {faults['fewer']}; "
        f"more fault types in {types['more']}, and fewer in {types['fewer']}. "
        f"{', '.join(map(criterion_title, steady)) or 'No criterion'} gave more faults on every subject and "
        "pool.",
        [each == "more" for each in faults.elements()],
        tolerance="For a subject, pool and criterion, the 95 % interval of the extra faults lies above 0.",
    )


def _answers(compared: Findings, measure: str) -> Counter[str]:
    return Counter(answer(found, measure) for found in compared.by("subject", "pool", "method").values())


def _gain(found: Findings, measure: str) -> Cell | float:
    """`measure` in the guided suites ÷ that in the random ones."""
    guided, random = (sum(found.values(measure, suite=suite)) for suite in ("guided", "random"))
    return guided / random if random else Cell(status="undefined", reason="No fault at random.")
