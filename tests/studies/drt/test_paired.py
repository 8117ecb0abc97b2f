import pytest

from faultsift.studies.drt.claims import Scores, finding, questions
from faultsift.studies.drt.design import METHODS
from faultsift.studies.findings import SCORE, Findings, Measurement


def scores(gains):
    """Subjects named after their data set's letter, with D-DRT-P's gain over Gini for each training seed."""
    measured = [
        Measurement(SCORE, 0.8 + gain * (method == "d-drt-p"), name, seed, method=method)
        for name, seeds in gains.items()
        for seed, gain in enumerate(seeds)
        for method in METHODS
    ]
    return Scores.measured(Findings(measured), {name: name[0] for name in gains})


def test_seeds_count_once_in_a_subject_and_subjects_once_in_a_data_set():
    found = scores({"a1": [0.01, 0.02, 0.03], "a2": [0.0], "b": [0.02], "c": [0.03, 0.03]})
    assert found.lead(["d-drt-p"]) == pytest.approx([0.02, 0, 0.02, 0.03])
    # The data sets give 0.01, 0.02 and 0.03, so t² = 12 with two degrees of freedom.
    gain = found.gain("d-drt-p")
    assert (gain.value, gain.high - gain.value) == pytest.approx((0.02, 4.3027 * 0.01 / 3**0.5), abs=1e-6)
    assert found.p("d-drt-p") == pytest.approx(1 - (12 / 14) ** 0.5)


@pytest.mark.parametrize(("names", "verdicts"), [(("a1", "a2", "a3"), []), (("a", "b", "c"), ["held"])])
def test_models_of_one_data_set_prove_nothing(names, verdicts):
    found = scores(dict(zip(names, ([0.010], [0.011], [0.012]), strict=True)))
    assert [question.verdict for question in questions(Findings([]), found)] == verdicts


def test_the_papers_wins_are_counted_from_its_table():
    assert "wins on 7 of 9. But 5 of those wins are by 0.0013 or less" in finding(scores({"a": [0.01]}))
