"""The study's section: the subjects, the two searches, and each subject's suite in detail."""

from collections.abc import Iterator, Mapping
from typing import Any

from faultsift.core.files import read_json
from faultsift.core.jobs import JobContext
from faultsift.reporting.section import Block, Row, Section, Table, table
from faultsift.studies.coverage_value import comparison_table, suites
from faultsift.studies.findings import Findings, save_section, subject_notes
from faultsift.studies.lstm import paper
from faultsift.studies.lstm.claims import Tested, claims, finding, questions
from faultsift.studies.lstm.figures import NOT_ROBUSTNESS, controls_table, search_blocks
from faultsift.studies.lstm.params import Case
from faultsift.studies.lstm.searches import INTERVALS, adversarial_rate, criteria, guided_gains, main_search

Details = Mapping[str, Any]
"""What a job keeps beside its measurements, in ``found.json``."""

_NOTES = (
    "The thresholds of CC and GC are calibrated on each model's training data, where the paper fixes them.",
    f"BC, SC, TC and the guided search come from a later article: {paper.LATER_ARTICLE}. We follow its "
    "authors' release, and do not repeat its experiments.",
)


def run(context: JobContext) -> None:
    findings, given = Findings.gather(context), context.params["study"]["subjects"]
    cases = {name: Case(**{**case, "title": case["title"] or name}) for name, case in given.items()}
    tested = [(case, findings.where(subject=name)) for name, case in cases.items()]
    stored = [read_json(context.inputs[job] / "found.json") for job in context.params["jobs"]]
    details = {name: [each for each in stored if each["subject"] == name] for name in cases}
    cuts = {name: [*_cuts(case, details[name][0])] for name, case in cases.items()}
    section = Section(
        key="lstm",
        title="Coverage-guided testing of LSTMs",
        summary="Inputs from the training set, called seeds, are changed slightly into mutants. An oracle "
        "keeps those that stay within a radius of their seed. A mutant that changes the model's answer is "
        f"adversarial. Coverage criteria watch the LSTM's gates and state. {NOT_ROBUSTNESS}",
        finding=finding(tested),
        source=paper.SOURCE,
        notes=[*subject_notes(context, cuts), *_NOTES, _checks(findings)],
        claims=[*claims(tested)],
        questions=[*questions(tested)],
        blocks=[
            _subjects_table(tested),
            _searches_table(tested),
            *([findings.blocks["release"]] if "release" in findings.blocks else []),
            *(
                block
                for name, case in cases.items()
                for block in _subject_blocks(name, case, findings, details[name])
            ),
        ],
        metrics={name: _metrics(case, findings.where(subject=name)) for name, case in cases.items()},
    )
    save_section(context, findings, section)


def _subjects_table(tested: Tested) -> Table:
    rows = []
    for case, found in tested:
        main = main_search(case, found)
        row: Row = {"Subject": case.title, "Models": (len(found.by("seed")), "d")}
        row |= {"Accuracy": (found.mean("accuracy", pool="test"), ".2%"), "RMSE": found.mean("rmse")}
        row |= {"Mutator": case.mutators[0], "Radius": (main.mean("radius"), "g")}
        row |= {"Tests": (main.mean("tests"), ",.0f")}
        row |= {"Adversarial": (adversarial_rate(case, found), ".1%")}
        row |= {"Perturbation": main.mean("mean_perturbation"), "Area": (main.mean("area"), ".4f")}
        rows.append(row | {"Minimal suite": (found.mean("minimal_tests"), ",.0f")})
    caption = (
        "Accuracy and error are on the test split. Perturbation is the mean distance of the adversarial "
        f"tests. Area is under their count against radius, as a share of tests × radius. {INTERVALS}"
    )
    title = "The subjects, and what random search found"
    return table("subjects", title, rows, caption, unpublished=["Minimal suite"])


def _searches_table(tested: Tested) -> Table:
    rows = []
    for case, found in tested:
        for (mutator, search), each in found.by("method", "search").items():
            if search:
                row: Row = {"Subject": f"{case.title}, {mutator}", "Search": search}
                row |= {"Pairs": len(each.values("tests")), "Mutants": each.mean("attempts")}
                row |= {"Tests": each.mean("tests"), "Seeds": each.mean("seeds")}
                row |= {name.upper(): (each.mean(f"coverage_{name}"), ".1%") for name in criteria(found)}
                row["Gain"] = guided_gains(found)[mutator] if search == "genetic" else None, "+.1%"
                rows.append(
                    row | {"Adversarial": each.mean("adversarial"), "Seeds fooled": each.mean("fooled_seeds")}
                )
    caption = (
        "The two searches of a pair draw the same seeds and make as many mutants. Tests counts the valid "
        "mutants, and Seeds the seeds that gave one. Gain is the guided search's extra coverage, averaged "
        "over the criteria. Seeds fooled counts the seeds with an adversarial mutant, since a guided search "
        f"breeds many from one. {INTERVALS}"
    )
    title = "Guided against random search, on the same seeds and budget"
    return table("searches", title, rows, caption, format=",.0f", publish=False)


def _subject_blocks(name: str, case: Case, findings: Findings, seeds: list[Details]) -> Iterator[Block]:
    found, searches = findings.where(subject=name), [search for each in seeds for search in each["searches"]]
    fault = (
        "A fault is an error above 1, and its type is whether the value is too high or too low."
        if found.values("rmse")
        else "A fault's type is the pair of true and predicted class."
    )
    drawn = (findings.blocks.get(f"{name}-{key}") for key in ("threshold-cc", "threshold-gc", "variants"))
    controls = controls_table(searches, key=f"{name}-controls", title="Coverage of the mutants and controls")
    controls.publish = case.paper
    question = "Do test inputs chosen for coverage hold more faults?"
    for block in (
        controls,
        *search_blocks(seeds[0]["view"], prefix=name),
        *filter(None, drawn),
        comparison_table(f"{name}-value", question, suites(found), f"The pool is the test split. {fault}"),
    ):
        yield block.model_copy(update={"tab": case.title})


def _cuts(case: Case, first: Details) -> Iterator[str]:
    yield from first["notes"]
    if (tests := first["view"]["summary"]["tests"]) < paper.TESTS:
        yield f"A random search makes {tests:,} tests, where the paper makes {paper.TESTS:,}."
    if case.test:
        yield f"Up to {case.test:,} inputs of the test split are used."


def _checks(findings: Findings) -> str:
    valid, tests, still, saved = (
        f"{sum(findings.values(f'replayed_{name}')):,.0f}"
        for name in ("valid", "tests", "still_adversarial", "saved_adversarial")
    )
    return (
        f"Loaded again, {valid} of the {tests} saved tests lie inside their radius, and {still} of the "
        f"{saved} adversarial ones still fool their model. The gate replay was within "
        f"{max(findings.values('replay_error')):.0e} of each LSTM's own output."
    )


def _metrics(case: Case, found: Findings) -> dict[str, Any]:
    main, test = main_search(case, found), found.where(pool="test")
    return {
        **{name: test.mean(name) for name in ("accuracy", "rmse") if test.values(name)},
        "adversarial_rate": main.mean("adversarial_rate"),
        "coverage": {name: main.mean(f"coverage_{name}") for name in criteria(found)},
        "guided_gain": {name: guided_gains(found)[name].value for name in case.mutators},
    }
