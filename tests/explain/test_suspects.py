import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import average_precision_score

import faultsift as fs


def test_with_few_labels_it_is_self_confidence():
    probs = [[0.7, 0.2, 0.1], [0.1, 0.8, 0.1], [0.2, 0.3, 0.5], [0.3, 0.3, 0.4], [0.6, 0.2, 0.2]]
    pool = fs.Outputs(probs=probs, classes="abc", labels=["c", "b", "a", None, "none of these"])
    found = fs.suspects(pool, {"2": "b"})
    assert found.drop(columns="score").to_numpy().tolist() == [
        [1, "0", "c", "a"],
        [2, "2", "b", "c"],
        [3, "4", "none of these", "a"],
        [4, "1", "b", "a"],
    ]
    np.testing.assert_allclose(found.score, [0.9, 0.7, 0.6, 0.2], atol=1e-6)


def test_an_encoder_earns_its_weight():
    rng = np.random.default_rng(0)
    truth, wrong = rng.integers(4, size=600), rng.random(600) < 0.1
    hot, labels = np.eye(4)[truth], (truth + wrong * rng.integers(1, 4, 600)) % 4
    logits, noise = 2 * hot + rng.normal(size=(600, 4)), rng.normal(size=(600, 4))

    def precision(encoded):
        found = fs.suspects(fs.Outputs(logits=logits, labels=labels, encoded=encoded))
        return average_precision_score(wrong[found.id.astype(int)], found.score)

    assert precision(3 * hot + noise) > precision(None) + 0.1
    assert precision(noise) > precision(None) - 0.02


@pytest.mark.parametrize(
    ("pool", "message"),
    [
        (fs.Outputs(probs=[0.2]), "no labels"),
        (fs.Outputs(output=["a"], labels=["pass"]), "not a verdict one"),
    ],
)
def test_refusals(pool, message):
    with pytest.raises(fs.FaultsiftError, match=message):
        fs.suspects(pool)


def rare_class(shift):
    """A calibrated model of a class of 6 %, but for a `shift` of its log-odds, and 3 % of flipped labels."""
    rng = np.random.default_rng(0)
    odds, wrong = rng.normal(-3.6, 1.4, 4000), rng.random(4000) < 0.03
    labels = (rng.random(4000) < expit(odds)) ^ wrong
    found = fs.suspects(fs.Outputs(probs=expit(odds + shift), labels=1 * labels))
    ours = average_precision_score(wrong[found.id.astype(int)], found.score)
    return found, ours, average_precision_score(wrong, np.where(labels, -odds - shift, odds + shift))


def test_a_rare_class_is_not_doubted_for_being_rare():
    found, ours, self_confidence = rare_class(0)
    rare = found[found.label == "1"]
    assert (rare.score >= 0.5).mean() < 0.5
    assert 60 < (found.score >= 0.5).sum() < 180  # about 120 are wrong
    assert ours >= self_confidence - 1e-9
    assert found.score.is_monotonic_decreasing


def test_a_model_trained_on_balanced_classes_finds_as_much():
    _, ours, self_confidence = rare_class(2.8)
    assert ours > rare_class(0)[1] - 0.02
    assert ours > self_confidence + 0.1


def test_a_class_that_is_all_mislabelled_still_leads_the_list():
    truth = np.arange(300) % 3
    found = fs.suspects(fs.Outputs(logits=7.0 * np.eye(3)[truth], labels=np.minimum(truth, 1)))
    assert set(found.suggested[:100]) == {"2"}
    assert (truth[found.id[:100].astype(int)] == 2).all()
