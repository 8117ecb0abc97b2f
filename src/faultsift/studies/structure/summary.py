"""The study's section, with its blocks on activation trees and on generated tests."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from faultsift.core.files import read_json
from faultsift.core.jobs import JobContext
from faultsift.core.wording import counted
from faultsift.coverage.activity import StateCriterion
from faultsift.reporting.claims import judge
from faultsift.reporting.section import Block, Cell, Claim, Row, Section, heatmap, table
from faultsift.studies.coverage_value import METHOD, answer, comparison_table, criterion_title, suites
from faultsift.studies.findings import COUNTED, SHARE, SIZE, Findings, save_section, subject_notes
from faultsift.studies.structure import paper
from faultsift.studies.structure.claims import claims, finding, is_smaller, questions
from faultsift.studies.structure.coverage_blocks import limits_of, sensitivity_blocks, training_set_blocks
from faultsift.studies.structure.params import MULTI, SINGLE, TEST, TREES, GenerationParams

_KEPT = {
    "relevance": "by relevance",
    "activation": "control: by activation",
    "untrained": "control: untrained network",
    "set": "control: no edges",
}
_TREE_SIZES = {"Nodes": "nodes", "Same class": "same", "Other class": "other"}
_GENERATED = {"MLNC": "mlnc", "TTMLNC": "ttmlnc", "TNMLNC": "tnmlnc", "Faults": "faults"}
_FAULTS = {
    SINGLE: "With a single model, a fault is a changed prediction.",
    MULTI: "With several, all subjects share one suite, and a fault is their disagreement.",
}


def run(context: JobContext) -> None:
    study, everything = context.params["study"], Findings.gather(context)
    findings, generation = everything.where(suite=None), GenerationParams(**study["generation"])
    classes = read_json(context.inputs["observed"] / "trees.json")["classes"]
    section = Section(
        key="structure",
        title="Structural coverage",
        summary="The paper has three ideas. Multi-layer coverage counts states: how many of a layer's "
        "neurons are active at once. An activation tree shows which neurons decided an input's class. A "
        "search with a joint objective makes tests that seek a fault and a new state together.",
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
        section.questions.append(value_question(compared, smaller=is_smaller(findings, generation)))
        section.blocks += value_blocks(compared)
    save_section(context, everything, section)


def _notes(study: Mapping[str, Any], findings: Findings) -> Iterator[str]:
    yield (
        "The paper gives no rule for an active neuron, no mapping from an input to a tree and no search "
        "settings. Those are ours, and the figures depend on them. So compare patterns rather than sizes."
    )
    yield StateCriterion.caveat
    if len(study["subjects"]) > 1:
        yield f"Figures with slashes are those of {' / '.join(study['subjects'])}."
    if len(findings.by("seed")) > 1:
        seeds = dict.fromkeys(str(len(found.by("seed"))) for found in findings.by("subject").values())
        yield f"A subject's figures are means over its {' or '.join(seeds)} training seeds."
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
        {"Subject": subject, "Neurons kept": _KEPT[rule], "AUC": (found.cell("auc", SHARE), ".3f")}
        | {title: found.cell(name, SIZE) for title, name in _TREE_SIZES.items()}
        | {"Separated pairs": (found.cell("separated", (0, max(found.values("pairs"), default=0))), ".3g")}
        | {"out of": (found.mean("pairs"), ".3g")}
        for (subject, rule), found in trees.by("subject", "method").items()
    )
    caption = (
        f"Up to {per_class} correctly classified test images a class. AUC is the chance that trees of two "
        "classes are further apart than trees of one. A pair of classes is separated when its TSSOD exceeds "
        "the first's TSSID. Relevance knows the predicted class, and activation does not. With no edges, "
        "trees are compared as sets of neurons."
    )
    options: dict[str, Any] = {"publish": "means", "unpublished": ("Nodes", "out of")}
    yield table("trees", "Do trees tell classes apart?", rows, caption, format=".1f", **options)
    title = "Mean tree edit distance between classes"
    caption = f"The diagonal is TSSID, and the rest TSSOD. The paper's figures are {paper.DISTANCES}."
    for subject, found in trees.by("subject").items():
        means = {
            first: {second: found.mean("distance", classes=f"{x}-{y}") for y, second in enumerate(classes)}
            for x, first in enumerate(classes)
        }
        yield heatmap(f"distances-{subject}", title, "Class", "Class", means, caption, tab=subject)


def _generation_tables(findings: Findings, tests: int) -> Iterator[Block]:
    modes = {
        mode: found.by("method") for mode in _FAULTS if (found := findings.where(pool=mode)).measurements
    }
    means: list[Row] = [
        {"Mode": mode, "Method": method} | {title: found.overall(name) for title, name in _GENERATED.items()}
        for mode, methods in modes.items()
        for method, found in methods.items()
    ]
    means.append(
        {"Method": "the paper's", **{name.upper(): share for name, share in paper.GENERATED.items()}}
    )
    caption = (
        "Means over the subjects. The objective flip is the paper's equation 8. The objective count is ours, "
        "and aims at a state that the training set lacks. With a weight w2 of 0 the search seeks faults "
        "alone. The starting images are untouched, and the noise moves each pixel by the whole budget. "
        + " ".join(_FAULTS[mode] for mode in modes)
    )
    yield table("generated", f"{tests:,} generated tests", means, caption, format=".1%")
    for mode, methods in modes.items():
        rows = (
            {"Method": method, "Subject": subject}
            | {title: found.cell(name, limits_of(name)) for title, name in _GENERATED.items()}
            for method, by_method in methods.items()
            for subject, found in by_method.by("subject").items()
        )
        yield table(f"generated-{mode}", "Subject by subject", rows, format=".1%", tab=mode, publish=False)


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
        yield table(f"value-{measure}", title, rows, caption.strip(), format=".2f", publish=False)
    for (subject, pool), found in pairs.items():
        title = f"Suites chosen for coverage against random ones: {subject}, {pool} pool"
        yield comparison_table(f"value-{subject}-{pool}", title, found, tab=f"{subject}, {pool}")


def value_question(compared: Findings, *, smaller: bool = False) -> Claim:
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
        smaller=smaller,
    )


def _answers(compared: Findings, measure: str) -> Counter[str]:
    return Counter(answer(found, measure) for found in compared.by("subject", "pool", "method").values())


def _gain(found: Findings, measure: str) -> Cell | float:
    """`measure` in the guided suites ÷ that in the random ones."""
    guided, random = (sum(found.values(measure, suite=suite)) for suite in ("guided", "random"))
    return guided / random if random else Cell(status="undefined", reason="No fault at random.")
