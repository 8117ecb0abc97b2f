"""Predictions that were pasted in as labels stop a pass, and honest labels of a good model do not."""

import numpy as np
import pandas as pd
import pytest

import faultsift as fs
from tests.labelling.pools import MADE_UP, answer, judge, two_models, with_errors


def corrected(pool, truth, rows, count):
    """The predictions, with the first `count` faults among `rows` put right."""
    labels, faults = pool.predicted.copy(), rows[(truth != pool.predicted)[rows]][:count]
    labels[faults] = truth[faults]
    return labels


@pytest.mark.parametrize(("share", "corrections"), [(1, 0), (1, 4), (0.5, 10)])
def test_a_pasted_batch_stops_a_pass_until_it_is_put_right(share, corrections):
    pool, truth = with_errors(3000, margin=1)
    campaign = fs.Campaign(pool, "gini")
    ids = campaign.next(300, audit_share=share)
    answer(campaign, corrected(pool, truth, pool.rows(ids), corrections), ids)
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
    with pytest.raises(fs.FaultsiftError, match="Of 50 labels, 0 differ"):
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


def test_a_file_of_predictions_with_a_few_corrected_stops_the_gate(cli):
    pool, truth = with_errors(1000)
    pool.save("pool.parquet")
    labels = corrected(pool, truth, np.arange(1000), 5)
    pd.DataFrame({"id": pool.ids, "label": labels}).to_csv("labels.csv", index=False)
    gate = ("gate", "pool.parquet", "--labels", "labels.csv", "--accuracy", 0.95)
    assert "Of 1,000 labels, 5 differ" in cli(*gate).err and cli(*gate, "--allow-perfect").code == 0
