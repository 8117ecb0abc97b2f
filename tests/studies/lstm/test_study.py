from pathlib import Path

import pytest

from faultsift.core.errors import FaultsiftError
from faultsift.pipeline.plan import make_plan
from faultsift.reporting.section import Section
from faultsift.studies.findings import Findings, Measurement, load_runs
from faultsift.studies.lstm.claims import claims, questions
from faultsift.studies.lstm.params import Case
from faultsift.studies.lstm.searches import guided_gains
from tests.studies.runner import execute

PRESET = """
seeds: [0, 1]
datasets:
  digits: {source: digits, train: 200, validation: 20, test: 60}
  words: {source: toy-text, train: 100, validation: 20, test: 60}
subjects:
  rows: {dataset: digits, architecture: "row-lstm:units=8,dense=8", training: {learning_rate: 0.03}}
  texts:
    dataset: words
    architecture: word-lstm:tokens=14,units=6,embedding=4
    training: {epochs: 1}
    most_seeds: 1
lstm:
  subjects:
    rows: {mutators: [noise], paper: true, window: 2-6}
    texts: {mutators: [words], count: 20, repeats: 3, test: 40}
  count: 24
  repeats: 1
  more_mutants: [8]
  suite_size: 5
  suite_repeats: 3
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("study"))
        Path("tiny.yaml").write_text(PRESET)
        folder = execute(make_plan("tiny.yaml", ["lstm"]).sections["lstm"], Path.cwd())
        return folder, Findings(load_runs(folder)).where(subject="rows")


def test_the_section_has_every_figure_and_the_suites(results):
    folder, _ = results
    section = Section.load(folder)
    parts = ("controls", "coverage", "hits-cc", "radius", "threshold-cc", "threshold-gc", "variants", "value")
    keys = {block.key for block in section.blocks}
    assert keys >= {
        "subjects",
        "searches",
        "release",
        *(f"{s}-{p}" for s in ("rows", "texts") for p in parts),
    }
    assert "68 of the 68 saved tests lie inside their radius" in section.notes[-1]
    assert (folder / "files/texts-s0/suite/outputs.parquet").is_file()


def test_both_searches_get_the_same_seeds_and_budget(results):
    for search in ("random", "genetic"):
        assert results[1].values("attempts", search=search) == [24] * 4
        assert results[1].each("method", "seeds", search=search) == {"noise": 6, "noise, 8 mutants a seed": 3}


def test_every_model_counts_and_every_verdict_has_its_tolerance(results):
    section = Section.load(results[0])
    subjects, searches = section.blocks[:2]
    assert [row[:2] for row in subjects.rows] == [["rows", 2], ["texts", 1]]
    assert [row[2] for row in searches.rows] == [2] * 4 + [3] * 4
    assert all(claim.tolerance for claim in section.claims + section.questions)
    assert not any("guided" in claim.claim for claim in section.claims)
    assert f"{section.metrics['rows']['adversarial_rate']:.1%} of tests on rows" in section.finding


@pytest.mark.parametrize(
    ("accuracies", "gain", "verdicts"),
    [
        ((0.983, 0.99), 0.1, ["held", "held"]),
        ((0.981, 0.99), 0, ["partly", "did not hold"]),
        ((0.9, 0.9), -0.1, ["did not hold"] * 2),
    ],
)
def test_verdicts_follow_the_figures(results, accuracies, gain, verdicts):
    def changed(each):
        if each.measure.startswith("coverage_"):
            return each._replace(value=0.5 + gain * (each.setting == "search=genetic"))
        if each.measure == "tests":
            return each._replace(value=2000)
        return each._replace(value=accuracies[each.seed]) if each.measure == "accuracy" else each

    tested = [(Case(mutators=["noise"], paper=True), Findings(map(changed, results[1].measurements)))]
    assert [next(judged(tested)).verdict for judged in (claims, questions)] == verdicts


@pytest.mark.parametrize(
    ("gains", "half"),
    [([[0.1, 0.2, 0.3]], 4.303 * 0.1 / 3**0.5), ([[0.1, 0.2], [0.25, 0.25]], 12.706 * 0.05)],
    ids=["over one model's searches", "over the models"],
)
def test_the_interval_of_a_gain(gains, half):
    found = Findings(
        Measurement("coverage_cc", value, seed=seed, method="noise", setting=f"search={name}", repeat=repeat)
        for seed, repeats in enumerate(gains)
        for repeat, gain in enumerate(repeats)
        for name, value in (("random", repeat / 4), ("genetic", repeat / 4 + gain))
    )
    cell = guided_gains(found)["noise"]
    assert (cell.value, cell.high) == pytest.approx((0.2, 0.2 + half), abs=1e-3)


@pytest.mark.parametrize("preset", ["smoke", "quick", "full", "paper"])
def test_every_preset_plans(preset, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "lstm_explore/lstm-mnist-s0" in make_plan(preset, ["lstm"]).sections["lstm"].inputs


def test_a_mistake_is_found_while_planning(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tiny.yaml").write_text(PRESET.replace("[noise]", "[nois]"))
    with pytest.raises(FaultsiftError, match=r"lstm\.subjects\.rows: .* Did you mean 'noise'"):
        make_plan("tiny.yaml", ["lstm"])
