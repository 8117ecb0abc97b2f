from itertools import product

import numpy as np
import pytest

from faultsift.outputs.table import Outputs
from faultsift.ranking.base import Evidence
from faultsift.studies.drt.claims import Scores, box, claims, questions
from faultsift.studies.drt.design import DYNAMIC, METHODS, ON_SUBSET, SWEPT, Design, DrtParams, Setting
from faultsift.studies.drt.diagnosis import diagnosis, diagnosis_questions, diagnosis_tables
from faultsift.studies.drt.experiments import comparison, on_subsets, profile_map, sample_rows, sweep, trials
from faultsift.studies.drt.paper import REPORTED
from faultsift.studies.drt.summary import section
from faultsift.studies.findings import SCORE, Findings, Measurement
from faultsift.studies.leaderboard.evidence import LabelledPool
from tests.ranking.drt.plain import calibrated_pool

DESIGN = DrtParams(
    subjects={"net": "News BERT"}, in_depth=["net"], repeats=4, ks=[8, 1, 4], shares=[0.5, 0.25], tests=10
)


def case(size, seed):
    pool, labels = calibrated_pool(size, seed=seed)
    return LabelledPool(Evidence(pool), labels)


def one_bad_class():
    """Every prediction is equally sure, and those of class 2 are wrong: only clusters can find them."""
    predicted = np.arange(400) % 4
    return LabelledPool(
        Evidence(Outputs(logits=5.0 * np.eye(4)[predicted])), np.where(predicted == 2, 0, predicted)
    )


@pytest.fixture(scope="module")
def found():
    test = case(200, 0)
    return Findings(
        [*comparison(test, case(100, 1), DESIGN), *sweep(test, DESIGN), *on_subsets(test, DESIGN)]
    )


def printed(rows):
    """Rows of the paper's table, as if they were our models."""
    return [
        Measurement(SCORE, value, name, 0, method=method)
        for name, row in rows.items()
        for method, value in zip(METHODS, row.apfd_normalized, strict=True)
    ]


def test_gini_is_measured_as_the_area_under_its_roc_curve(found):
    from sklearn.metrics import roc_auc_score

    test = case(200, 0)
    gini = 1 - (test.evidence.pool.probs.astype(float) ** 2).sum(axis=1)
    ranked = test.faults[np.argsort(-gini)]
    normalised, first, early = (found.mean(m, method="gini") for m in (SCORE, "f_measure", "e_measure"))
    assert normalised == pytest.approx(roc_auc_score(test.faults, gini))
    assert (first, early) == (ranked.argmax() + 1, ranked[:10].sum())


def test_k_is_chosen_on_the_validation_pool_alone():
    tried = trials(case(400, 0), "drt-r", DESIGN)
    assert max(tried, key=tried.get) == Setting(8)
    chosen = Findings(comparison(case(400, 0), one_bad_class(), DESIGN)).where(measure=SCORE)
    assert list(chosen.by("k")) == [None, 4]


def test_weights_that_hide_the_faults_are_not_chosen():
    design = Design(repeats=4, ks=[4], weights=[(1, 1, 0), (1, 1, 0.5)])
    chosen = Findings(comparison(case(100, 0), one_bad_class(), design)).where(measure=SCORE)
    assert list(chosen.by("weights")) == [None, "1:1:0.5"]


def test_a_validation_pool_without_faults_gives_the_usual_setting():
    test = case(50, 0)
    found = comparison(test, LabelledPool(test.evidence, test.evidence.pool.predicted), Design(repeats=2))
    assert {each.setting for each in found} == {"", "k=20,weights=1:1:1"}


def test_drt_r_falls_to_chance_where_the_clusters_are_the_classes():
    rng = np.random.default_rng(0)
    logits = np.column_stack([np.zeros(3000), rng.normal(0, 4, 3000)])
    pool = Outputs(logits=logits)
    test = LabelledPool(Evidence(pool), (rng.random(3000) < pool.probs[:, 1]).astype(int))
    study = DrtParams(subjects={"net": "Reviews BERT"}, repeats=5)
    found = Findings(each._replace(subject="net") for each in [*diagnosis(test, study)])
    found.measurements += printed({"net": REPORTED["Reviews BERT"]})

    [table] = diagnosis_tables(found, study)
    usual, heavy, few, sure, _, paper = (row[1:] for row in table.rows)
    assert (few[0], few[3]) == (pytest.approx(0.5, abs=0.03), 1)
    assert min(usual[0], heavy[0]) > 0.75 and sure[0] < 0.6
    assert sure[2] == pytest.approx(usual[2])  # sharper logits leave Gini's order as it is
    assert paper == [0.5318, 0.8806, 0.8697, None]
    assert [each.verdict for each in diagnosis_questions(found, study)][:2] == ["did not hold", "held"]


def test_a_box_does_not_widen_with_the_gap_between_training_seeds():
    sampled = [Measurement(ON_SUBSET, seed + n / 100, seed=seed) for seed in (0, 1) for n in range(5)]
    assert box(Findings(sampled)) == pytest.approx((0.52, 0.02))


def test_the_sweep_meets_the_table_at_the_chosen_k(found):
    [k] = found.where(measure=SCORE, method="d-drt-p").by("k")
    assert found.values(SWEPT, method="d-drt-p", k=k, rates="divided") == found.values(
        SCORE, method="d-drt-p"
    )
    assert found.values(SWEPT, rates="fixed") != found.values(SWEPT, rates="divided")


def test_the_profile_moves_to_the_faults():
    profile = profile_map(one_bad_class(), DESIGN, "net")
    [bad] = np.array(profile.values)[[" 2," in name for name in profile.row_names]]
    assert np.sum(profile.values, axis=0) == pytest.approx(100, abs=0.2)
    assert (bad[0], bad[-1]) == (25, 0) and bad.max() > 90


@pytest.mark.parametrize(
    ("faults", "size", "expected"), [(20, 50, 10), (1, 10, 1), (99, 10, 9), (30, 100, 30)]
)
def test_smaller_test_sets_keep_the_share_of_faults(faults, size, expected):
    mask = np.arange(100) < faults
    rows = sample_rows(mask, size, np.random.default_rng(0))
    assert (len(set(rows)), mask[rows].sum()) == (size, expected)


def test_the_section_holds_every_experiment(found):
    counts = [Measurement("inputs", 200), Measurement("faults", 30), Measurement("baseline_accuracy", 0.8)]
    twice = [
        each._replace(subject="net", seed=seed) for seed in (0, 1) for each in (*counts, *found.measurements)
    ]
    made = section(Findings(twice, [profile_map(case(200, 0), DESIGN, "net")]), DESIGN, {"net": "news"}, [])
    blocks = {block.key: block for block in made.blocks}
    ours, paper = ([cell.value for cell in row[2:]] for row in blocks["effectiveness"].rows)
    assert ours == pytest.approx([np.mean(found.values(SCORE, method=method)) for method in METHODS])
    assert paper == [0.4998, 0.8334, 0.8308, 0.8324, 0.7445, 0.8335, 0.7445, 0.8334]
    assert blocks["subjects"].rows[0][3:6] == pytest.approx([0.85, 0.8, 5])
    assert blocks["net-subsets"].series[0].x == ["50 texts"] * 4 + ["100 texts"] * 4
    assert blocks["chosen"].rows[0][2].value == pytest.approx(ours[-1] - ours[1])
    assert all(claim.tolerance for claim in (*made.claims, *made.questions))
    assert blocks["net-sweep-fixed"].series[0].x == [1, 4, 8]


def test_the_papers_own_table_gets_the_verdicts_that_a_reader_would_give():
    # D-DRT-P beats Gini on 7 of 9, and trails it by 0.0001 on one. The gain is within chance.
    found = Findings(printed(REPORTED))
    scores = Scores.measured(found, {name: name.split()[0] for name in REPORTED})
    assert [claim.verdict for claim in claims(found, scores)] == ["held", "partly", "held", "held"] + [
        "not tested"
    ] * 4
    assert [question.verdict for question in questions(found, scores)] == ["did not hold"]


def test_verdicts_on_k_and_on_sizes_follow_the_figures():
    def judged(fixed, divided, heights):
        measured = []
        for method, (rates, curve) in product(DYNAMIC, {"fixed": fixed, "divided": divided}.items()):
            for k, value in zip((2, 4, 20, 100), curve, strict=True):
                measured.append(Measurement(SWEPT, value, method=method, setting=f"k={k},rates={rates}"))
        for (size, boxes), sign in product(enumerate(heights), (-1, -1, 1, 1)):
            for method, height in zip(("gini", *DYNAMIC), boxes, strict=True):
                measured.append(
                    Measurement(ON_SUBSET, 0.8 + sign * height, method=method, setting=f"size={size}")
                )
        found, scores = Findings(measured), Scores.printed()
        return [each.verdict for each in (*[*claims(found, scores)][4:], [*questions(found, scores)][1])]

    boxes = np.array([0.01, 0.05, 0.02, 0.05, 0.02])
    assert judged([0, 0.8, 0.9, 0.7], [0, 0.8, 0.9, 0.899], [boxes, boxes / 2]) == ["held"] * 5
    rising = [0, 0.7, 0.8, 0.9]
    assert judged(rising, rising, [0.06 - boxes, 0.07 - boxes]) == ["did not hold"] * 5
    # A peak at the paper's least k is one only for our question, which starts lower.
    early = judged([0, 0.9, 0.8, 0.7], [0, 0.9, 0.8, 0.7], [boxes])
    assert (early[0], early[-1]) == ("did not hold", "held")


def test_a_model_without_faults_is_listed_and_not_measured():
    made = section(
        Findings([Measurement("inputs", 200, "net"), Measurement("faults", 0, "net")]), DESIGN, {}, []
    )
    assert [block.key for block in made.blocks] == ["subjects"]
    assert made.metrics["net"] == {"accuracy": 1, "baseline_accuracy": None, "apfd_normalized": {}}
