import re
from pathlib import Path

import pytest

from faultsift.art import ALGORITHMS
from faultsift.core.errors import FaultsiftError
from faultsift.reporting.section import Section
from faultsift.studies.art.claims import claims, finding, questions
from faultsift.studies.art.provenance import PROVENANCE
from faultsift.studies.art.ratios import mean_ratio, mutant_ratio
from faultsift.studies.art.study import ArtStudy
from faultsift.studies.findings import Findings, Measurement
from tests.studies.runner import execute


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    mutation = {"programs": ["tanh"], "runs": 3, "budget": 20, "samples": 1000}
    study = ArtStudy(
        algorithms=["fscs", "dmart", "random"],
        dimensions=[2],
        failure_rates=[0.01],
        runs=1000,
        sequences=20,
        mutation=mutation,
    )
    return execute(study.plan(None), tmp_path_factory.mktemp("art"))


def test_the_section_and_files(folder):
    section = Section.load(folder)
    assert section.metrics["fscs"]["f_ratio_block"] == pytest.approx(0.675, abs=0.06)
    assert {"f-ratios", "beside-the-thesis", "provenance", "points-1", "kills-tanh"} <= {
        block.key for block in section.blocks
    }
    assert len((folder / "files" / "ART_Result_Summary.csv").read_text().splitlines()) == 1 + 3 * 3
    assert "possibly equivalent" in (folder / "files" / "mutants.csv").read_text()


def measured(method, ratio, error=0.005, dimension=2, **fields):
    setting = f"dimension={dimension},failure-rate=0.01,pattern=block"
    figures = {"f_ratio": ratio, "f_ratio_se": error, "f_ratio_sd": 0.5}
    return [Measurement(*figure, method=method, setting=setting, **fields) for figure in figures.items()]


def test_the_thesis_claims_stand_apart_from_our_questions(folder):
    section = Section.load(folder)
    assert [claim.verdict for claim in section.claims] == ["held", "held", "not tested", "not tested"]
    assert len(section.questions) == 4 and section.questions[0].verdict == "held"
    assert all(claim.tolerance for claim in [*section.claims, *section.questions])


@pytest.mark.parametrize(
    ("ratio", "error", "verdict"),
    [
        (0.703, 0.005, "held"),
        (0.704, 0.005, "did not hold"),
        (0.638, 0.005, "did not hold"),
        (0.67, 0.04, "not tested"),
    ],
)
def test_fscs_may_differ_by_the_margin_of_both_means(ratio, error, verdict):
    """1.96 × √(0.005² + 0.5² / 1000) = 0.0325."""
    claim = next(claims(Findings(measured("fscs", ratio, error))))
    assert claim.verdict == verdict
    assert verdict == "not tested" or "0.033" in claim.tolerance


@pytest.mark.parametrize("ratio", [0.914, 1.5])
def test_a_rule_of_ours_decides_no_claim_of_the_thesis(ratio):
    simulated = Findings([*measured("rrt", 0.65), *measured("dmart", ratio)])
    assert [claim.verdict for claim in claims(simulated)] == [
        "not tested",
        "held",
        "not tested",
        "not tested",
    ]
    assert next(questions(simulated, Findings([]))).verdict == ("held" if ratio < 1 else "partly")


@pytest.mark.parametrize(("ratio", "verdict"), [(0.78, "held"), (0.79, "did not hold")])
def test_inverted_fscs_must_win_clearly(ratio, verdict):
    simulated = Findings(
        [*measured("fscs", 0.8, dimension=3), *measured("inverted-fscs", ratio, dimension=3)]
    )
    assert list(claims(simulated))[2].verdict == verdict


def test_the_errors_of_two_dimensions_are_independent():
    simulated = Findings([*measured("fscs", 0.6, 0.03), *measured("fscs", 0.8, 0.04, dimension=3)])
    assert mean_ratio(simulated) == pytest.approx((0.7, 0.025))


def test_a_functions_two_domains_count_once():
    ratios = {"tanh": 0.4, "tanh-narrow": 0.6, "airy": 0.7}
    mutated = Findings(
        each for name, ratio in ratios.items() for each in measured("fscs", ratio, subject=name)
    )
    cell = mutant_ratio(mutated)
    assert (cell.value, cell.high) == pytest.approx((0.6, 0.6 + 12.706 * 0.1), abs=1e-3)
    assert finding(Findings([*measured("fscs", 0.68), *measured("random", 1)]), mutated).endswith(
        "one block, it needed 68. On faults planted in numerical programs, it needed 60."
    )


def test_the_manual_and_the_report_agree_on_where_each_rule_comes_from():
    manual = (Path(__file__).parents[2] / "docs/papers/art.md").read_text()
    marked = dict(re.findall(r"^\| `([\w-]+)` \|.*\| (checked|from memory|ours) \|$", manual, re.M))
    assert marked == {name: provenance.rule for name, provenance in PROVENANCE.items()}
    assert {*PROVENANCE, "random"} == set(ALGORITHMS.names())


@pytest.mark.parametrize(
    "settings", [{"failure_rates": [2]}, {"dimensions": [30]}, {"mutation": {"programs": ["os:abort"]}}]
)
def test_impossible_settings_fail_while_planning(settings):
    with pytest.raises(FaultsiftError):
        ArtStudy(**settings).plan(None)
