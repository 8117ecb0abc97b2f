"""A mean over many classes lists few pairs of a class and a row, and is as sound as one that lists all."""

import tracemalloc

import numpy as np
import pytest
from sklearn import metrics as peer

import faultsift as fs
from faultsift.metrics import class_means
from faultsift.metrics.base import metric_for
from tests.labelling.pools import holds, judge

PEERS = {"macro-f1": peer.f1_score, "balanced-accuracy": peer.recall_score}
every_kind = pytest.mark.parametrize(
    ("text", "task"), [(text, task) for text in PEERS for task in ("classification", "multilabel")]
)


def model(task, seed, rows=600, classes=20):
    """A tenth of its scores say nothing of the truth, so some misses are of classes that seem far off."""
    true, own = np.random.default_rng(0).integers(classes, size=rows), np.random.default_rng(1 + seed)
    logits = own.normal(-4, 1.5, (rows, classes)).astype(np.float32)
    logits[np.arange(rows), true] += 7 * (own.random(rows) < 0.9)
    labels = true if task == "classification" else true[:, None] == np.arange(classes)
    return fs.Outputs(task=task, logits=logits, labels=labels, attributes={"half": np.arange(rows) % 2})


def known(text, pool):
    return PEERS[text](pool.labels, pool.predicted, average="macro")


@every_kind
def test_its_certain_bounds_are_those_of_all_pairs(text, task, monkeypatch):
    def bounds():
        campaign = fs.Campaign(new.without_labels(), "random", baseline=old.take(slice(50, None)))
        judge(campaign, new, new.ids[:550])
        found = (
            campaign.estimate(text),
            campaign.estimate(text, where={"half": 1}),
            campaign.change(metric=text),
        )
        return np.array([(one.low, one.high) for one in found])

    old, new = model(task, 0), model(task, 1)
    whole = bounds()
    monkeypatch.setattr(class_means, "_MOST_PAIRS", 0)
    assert bounds() == pytest.approx(whole)


@every_kind
def test_an_audit_bounds_it_and_all_labels_give_the_known_figure(text, task, monkeypatch):
    monkeypatch.setattr(class_means, "_MOST_PAIRS", 0)
    old, new = model(task, 0), model(task, 1)
    campaign = fs.Campaign(new.without_labels(), "random", baseline=old)
    truths = known(text, new), known(text, new) - known(text, old)
    for count, width in ((300, 0.5), (600, 0)):
        judge(campaign, new, campaign.audit(count, metric=text))
        found = campaign.estimate(text), campaign.change(metric=text)
        assert all(map(holds, found, truths)) and all(one.high - one.low <= width for one in found)


@pytest.mark.parametrize("task", ["classification", "multilabel"])
def test_labels_do_not_change_the_pairs_that_have_a_chance(task):
    pool = model(task, 0)
    listings = [
        metric_for("macro-f1", pool).listing([(pool, labels)])
        for labels in (pool.labels, pool.task.unlabelled(len(pool)))
    ]
    chances = [each.cases[1][0].chance for each in listings]
    assert len(chances[0]) > len(chances[1])
    assert np.array_equal(chances[0][chances[0] > 0], chances[1])


@pytest.mark.parametrize("task", ["classification", "multilabel"])
def test_a_decision_on_a_thousand_classes_takes_little_more_room_than_the_scores(task):
    pool = model(task, 0, rows=3_000, classes=1_000)
    campaign = fs.Campaign(pool.without_labels(), "random")
    judge(campaign, pool, campaign.audit(50))
    campaign.decide(require="recall:0 >= 0.5")  # for its imports
    tracemalloc.start()
    try:
        campaign.decide(require="macro-f1 >= 0.5")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1.5 * pool.probs.nbytes
