import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta

import faultsift as fs
from faultsift.labelling.audit.accuracy import Audit
from faultsift.labelling.audit.sampling import Round, Sampler, round_generator
from faultsift.metrics.doubt import doubt
from tests.labelling.pools import MADE_UP, answer, with_errors


def estimate(size, rounds, faults, unanswered=(), confidence=0.95, anytime=False):
    """The accuracy once every draw, and everything outside a round, has its answer."""
    known = np.zeros(size, dtype=bool)
    for round_ in rounds:
        known[round_.rows] = known[round_.outside] = True
    known[list(unanswered)] = False
    faults = known & np.isin(np.arange(size), faults)
    frame, skipped = np.ones(size, dtype=bool), np.isin(np.arange(size), list(unanswered))
    audit = Audit([replace(round_, frame=frame) for round_ in rounds], known, skipped, ~frame)
    return audit.accuracy(faults, np.full(size, 0.5), confidence, anytime=anytime)


def round_of(rows, sizes, outside=(), precision=1.0):
    count = len(rows)
    arrays = np.array(outside, dtype=int), np.array(rows), np.arange(count), np.array(sizes)
    return Round(None, *arrays, precision, count)


def test_two_rounds_worked_by_hand():
    first = round_of([2, 50], [18, 80], outside=[0, 1], precision=1)  # 1 counted + 18
    second = round_of([3, 60], [6, 90], outside=[0, 1, 2, 50], precision=3)  # 2 counted + 6
    accuracy = estimate(100, [first, second], faults=[0, 2, 3])
    assert accuracy.value == pytest.approx(1 - (19 / 4 + 8 * 3 / 4) / 100)
    assert accuracy.faults_left.value == pytest.approx(10.75 - 3)
    assert accuracy.audited == 4


def test_the_mean_over_every_possible_sample_is_the_truth():
    faults, strata = [0, 1, 3, 4, 8], [range(1, 3), range(3, 6), range(6, 12)]
    rounds = [round_of(rows, [2, 3, 6], outside=[0]) for rows in itertools.product(*strata)]
    assert np.mean([estimate(12, [round_], faults).value for round_ in rounds]) == pytest.approx(7 / 12)


@pytest.mark.parametrize("seen", [0, 2, 20, 200])
def test_equal_weights_give_about_clopper_and_pearsons_interval(seen):
    faults = np.linspace(2, 197, seen).astype(int) if seen < 200 else np.arange(200)
    accuracy = estimate(200_000, [round_of(range(200), [1000] * 200)], faults)
    exact = beta.ppf(0.025, 200 - seen, seen + 1), beta.ppf(0.975, 201 - seen, seen)
    assert accuracy.low == pytest.approx(np.nan_to_num(exact[0], nan=0), abs=0.005)
    assert accuracy.high == pytest.approx(np.nan_to_num(exact[1], nan=1), abs=0.005)


def test_an_unanswered_input_allows_for_either_answer():
    rounds = [round_of(range(50), [20] * 50)]
    open_, passed, failed = (
        estimate(1000, rounds, [3], [9]),
        estimate(1000, rounds, [3]),
        estimate(1000, rounds, [3, 9]),
    )
    assert (open_.low, open_.high) == pytest.approx((failed.low, passed.high))
    assert open_.low < passed.low and (open_.audited, open_.unanswered) == (49, 1)
    none = estimate(1000, rounds, [], range(50))
    assert (none.low, none.high) == (0, 1)


def test_more_confidence_is_wider():
    low, high = (
        estimate(1000, [round_of(range(50), [20] * 50)], [3, 9, 30], confidence=c) for c in (0.8, 0.99)
    )
    assert high.low < low.low < low.value == high.value < low.high < high.high


@given(
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 20), st.booleans()), max_size=40), st.integers(1, 30)
)
def test_strata_cover_the_free_rows_and_draw_no_content_twice(inputs, count):
    chances, contents, out = map(np.array, zip((0.5, 99, False), *inputs, strict=True))
    first = np.array([contents.tolist().index(content) for content in contents])
    free = ~out[first]
    drawn = Sampler.of_faults(first, chances).draw(free | True, free, count, np.random.default_rng(0))
    assert drawn.sizes.sum() == free.sum() and drawn.sizes.min() > 0 and free[drawn.rows].all()
    assert len(set(first[drawn.rows])) == len(drawn.rows) == min(count, len(set(first[free])))


@pytest.mark.parametrize("name", MADE_UP)
def test_the_interval_holds_after_greedy_labels(name):
    pool, truth = with_errors(4000, **MADE_UP[name])
    doubts, faults = doubt(pool), np.flatnonzero(truth != pool.predicted)
    sampler, free = Sampler.of_faults(np.arange(4000), doubts), doubts < np.sort(doubts)[-300]
    runs = [
        estimate(4000, [sampler.draw(free | True, free, 200, round_generator(s, 0))], faults)
        for s in range(400)
    ]
    assert np.mean([run.low <= 1 - len(faults) / 4000 <= run.high for run in runs]) >= 0.94


@pytest.mark.parametrize("sharpness", [0.2, 1, 2])
def test_the_audit_beats_a_plain_sample_however_the_model_is_calibrated(sharpness):
    pool, truth = with_errors(4000, margin=5.5, sharpness=sharpness)
    faults, sampler = truth != pool.predicted, Sampler.of_faults(np.arange(4000), doubt(pool))
    rounds = [sampler.draw(faults | True, faults | True, 200, round_generator(s, 0)) for s in range(300)]
    estimates = [round_.sizes @ faults[round_.rows] / 4000 for round_ in rounds]
    assert np.mean((estimates - faults.mean()) ** 2) < 0.65 * faults.var() / 200


def test_mixing_audit_and_greedy_labels_adds_no_bias():
    pool, truth = with_errors(300, hidden=0.1)
    exact, runs = np.mean(truth == pool.predicted), []
    for seed in range(100):
        campaign = fs.Campaign(pool, "gini", seed=seed)
        for _ in range(5):
            answer(campaign, truth, campaign.next(26, audit_share=0.5))
        runs.append(campaign.accuracy())
    values = np.array([run.value for run in runs])
    assert abs(values.mean() - exact) < 3 * values.std() / 10
    assert np.mean([run.low <= exact <= run.high for run in runs]) >= 0.94


def test_an_audit_of_everything_is_exact():
    pool, truth = with_errors(90)
    campaign = fs.Campaign(pool)
    answer(campaign, truth, campaign.audit(7))
    assert len(answer(campaign, truth, campaign.audit(200))) == 83
    accuracy = campaign.accuracy()
    assert accuracy.low == accuracy.high == pytest.approx(np.mean(truth == pool.predicted))
    assert accuracy.faults_left.high == 0


def test_a_batch_that_stays_out_is_named_as_the_cause_of_a_wide_interval():
    pool, truth = with_errors(1000)
    campaign = fs.Campaign(pool, "gini")
    abandoned = campaign.next(500)
    answer(campaign, truth, campaign.audit(100))
    assert "too many inputs are unanswered or beyond the audit" in campaign.accuracy().text()
    answer(campaign, truth, abandoned)
    assert campaign.accuracy().supported
