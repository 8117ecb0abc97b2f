"""Predictions that were pasted in as labels stop a pass, and honest labels of a good model do not."""

import numpy as np
import pytest

import faultsift as fs
from tests.labelling.pools import MADE_UP, answer, judge, two_models, with_errors


@pytest.mark.parametrize("share", [1, 0.5])
def test_a_pasted_batch_stops_a_pass_until_it_is_put_right(share):
    pool, truth = with_errors(3000, margin=1)
    campaign = fs.Campaign(pool, "gini")
    ids = campaign.next(300, audit_share=share)
    answer(campaign, pool.predicted, ids)
    for each in (campaign, campaign.carry(pool)):
        with pytest.raises(fs.FaultsiftError, match="pasted"):
            each.decide(accuracy=0.88)
    assert np.mean(truth == pool.predicted) < 0.86
    assert campaign.decide(accuracy=0.88, allow_perfect=True).verdict == "pass"
    answer(campaign, truth, ids)
    assert campaign.decide(accuracy=0.7).verdict == "pass"


def test_honest_batches_do_not_hide_a_pasted_one():
    pool, truth = with_errors(3000)
    campaign = fs.Campaign(pool, "gini")
    answer(campaign, truth, campaign.audit(300))
    answer(campaign, pool.predicted, campaign.next(50))
    with pytest.raises(fs.FaultsiftError, match="Of 50 labels, none differs"):
        campaign.decide(accuracy=0.7)


@pytest.mark.parametrize("recipe", [*MADE_UP.values(), {"margin": 30}, {"margin": 5, "sharpness": 0.02}])
def test_honest_labels_pass_however_sure_the_model_is(recipe):
    pool, truth = with_errors(2000, **recipe)
    campaign = fs.Campaign(pool, "gini")
    answer(campaign, truth, campaign.next(200, audit_share=0.5))
    assert campaign.decide(accuracy=0.3).verdict == "pass"


def test_a_model_that_has_learnt_the_answers_may_agree_with_them():
    pool, truth = with_errors(1000)
    campaign = fs.Campaign(pool, "gini")
    rows, logits = pool.rows(answer(campaign, truth, campaign.next(100))), pool.logits.copy()
    logits[rows] = 0.1 * np.eye(3)[truth[rows]]
    assert campaign.carry(fs.Outputs(logits=logits)).decide(accuracy=0.05).verdict == "pass"


def test_a_regression_is_never_right_to_the_last_digit_unless_its_values_are_round():
    pool = two_models("regression")[0]
    campaign = fs.Campaign(pool.without_labels(), "random")
    ids = campaign.audit(100)
    campaign.record(dict(zip(ids, pool.task.show_outputs(pool, pool.rows(ids)), strict=True)))
    judge(campaign, pool, ids[:10])
    with pytest.raises(fs.FaultsiftError, match="to the last digit"):
        campaign.decide(accuracy=0.5)
    prices = np.round(np.random.default_rng(0).uniform(1, 500, 300), 2)
    campaign = fs.Campaign(fs.Outputs(value=prices, tolerance=1), "random")
    campaign.record({name: prices[int(name)] for name in campaign.audit(100)})
    assert campaign.decide(accuracy=0.5).verdict == "pass"


def test_a_very_good_model_that_understates_its_confidence_passes():
    rng = np.random.default_rng(0)
    truth = rng.integers(10, size=2000)
    pool = fs.Outputs(logits=rng.normal(size=(2000, 10)) + 6 * np.eye(10)[truth])
    campaign = fs.Campaign(pool, "random")
    answer(campaign, truth, campaign.audit(200))
    assert campaign.status().faults == 0 and pool.probs.max(axis=1).mean() < 0.95
    assert campaign.decide(accuracy=0.9).verdict == "pass"


def test_honest_labels_pass_where_the_scores_say_nothing_of_the_faults():
    rng = np.random.default_rng(0)
    pool = fs.Outputs(probs=rng.dirichlet([1, 1], 2000))
    truth, campaign = pool.predicted ^ (rng.random(2000) < 0.04), fs.Campaign(pool, "gini")
    for _ in range(15):
        answer(campaign, truth, campaign.next(20, audit_share=0.3))
    assert campaign.decide(accuracy=0.8).verdict == "pass"
