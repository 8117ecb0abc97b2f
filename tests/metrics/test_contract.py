"""What every metric must do. A new member needs one line in `KNOWN`, with a figure from elsewhere."""

from dataclasses import replace
from pathlib import Path

import jiwer
import numpy as np
import pytest
from sklearn import metrics as peer

import faultsift as fs
from faultsift.metrics.base import METRICS, metric_for
from tests.labelling.pools import TASKS, holds, judge, rare_filter, two_models
from tests.outputs.test_transcripts import sentences

COSTS = '{"cat": {"dog": 10, "cat": -1}}'


def dogs(each):
    return each == 1 if each.ndim == 1 else each[:, 1]


def cost(true, said, pool):
    return np.mean(
        [{(0, 1): 10, (0, 0): -1}.get(pair, pair[0] != pair[1]) for pair in zip(true, said, strict=True)]
    )


KNOWN = {
    "accuracy": lambda true, said, pool: 1 - pool.faults.mean(),
    "precision:dog": lambda true, said, pool: peer.precision_score(dogs(true), dogs(said)),
    "recall:dog": lambda true, said, pool: peer.recall_score(dogs(true), dogs(said)),
    "f1:dog": lambda true, said, pool: peer.f1_score(dogs(true), dogs(said)),
    "macro-f1": lambda true, said, pool: peer.f1_score(true, said, average="macro"),
    "balanced-accuracy": lambda true, said, pool: peer.recall_score(true, said, average="macro"),
    "auc:dog": lambda true, said, pool: peer.roc_auc_score(dogs(true), pool.probs[:, 1]),
    f"cost:{COSTS}": cost,
    "mae": lambda true, said, pool: peer.mean_absolute_error(true, said),
    "rmse": lambda true, said, pool: peer.root_mean_squared_error(true, said),
    "wer": lambda true, said, pool: jiwer.wer(list(true), list(said)),
    "cer": lambda true, said, pool: jiwer.cer(list(true), list(said)),
    "mean:latency": lambda true, said, pool: pool.attributes["latency"].mean(),
}


def models(task):
    rng = np.random.default_rng(0)
    shops = rng.choice(["north", "south"], 600)
    times = np.where(rng.random((2, 600)) < 0.1, np.nan, rng.gamma(4, 50, (2, 600)))
    pairs = zip(two_models(task), times, strict=True)
    return [pool.with_columns(attributes={"shop": shops, "latency": each}) for pool, each in pairs]


MODELS = {task: models(task) for task in TASKS}
MODELS["transcript"] = [
    fs.Outputs(task="transcript", output=said, labels=true, attributes=MODELS["verdict"][0].attributes)
    for said, true in (sentences(600, 0.1), sentences(600, 0.05))
]
every_pair = pytest.mark.parametrize(
    ("text", "task"),
    [
        (text, task)
        for text in KNOWN
        for task in MODELS
        if METRICS.get(text.split(":")[0]).suits(MODELS[task][0])
    ],
)


def known(text, pool):
    return KNOWN[text](pool.labels, pool.predicted, pool)


def test_every_member_has_a_known_figure():
    elsewhere = ["map"]  # against pycocotools, with the detectors
    assert sorted([*(text.split(":")[0] for text in KNOWN), *elsewhere]) == METRICS.names()


@every_pair
def test_with_all_labels_it_is_the_known_figure(text, task):
    old, new = MODELS[task]
    campaign, north = fs.Campaign(new, "random", baseline=old), new.attributes["shop"].to_numpy() == "north"
    for found, truth in (
        (campaign.estimate(text), known(text, new)),
        (campaign.estimate(text, where={"shop": "north"}), known(text, new.take(north))),
        (campaign.change(metric=text), known(text, new) - known(text, old)),
    ):
        assert (found.low, found.value, found.high) == pytest.approx((truth,) * 3, abs=1e-6)
        assert found.supported and "exactly" in found.text()
    bar = known(text, new)
    for sign, step, verdict in ((">=", -1, "pass"), (">=", 1, "fail"), ("<=", 1, "pass"), ("<=", -1, "fail")):
        if (sign == ">=") == metric_for(text, new).higher_is_better:
            assert (
                campaign.decide(require=f"{text} {sign} {bar + step * 1e-4}", allow_missing=True).verdict
                == verdict
            )


@every_pair
def test_its_cases_hold_whatever_a_label_adds(text, task):
    pool = MODELS[task][1]
    metric = metric_for(text, pool)
    if metric.needs_all_labels:
        pool = pool.with_labels({pool.ids[0]: "dog"})
        assert fs.Campaign(pool, "random").decide(require=f"{text} >= 0.01").labels_needed == 599
        return
    numerator, denominator = metric.terms(pool, pool.labels)
    for ratio in (0, 0.5, 1):
        actual = numerator - ratio * denominator
        cases = [
            one.numerator - ratio * one.denominator + 0 * actual for one in metric.cases(pool, pool.labels)
        ]
        assert (np.min(cases, axis=0) <= actual + 1e-9).all() and (
            actual <= np.max(cases, axis=0) + 1e-9
        ).all()


@every_pair
def test_few_labels_bound_it_and_more_narrow_it(text, task):
    old, new = MODELS[task]
    campaign = fs.Campaign(new.without_labels(), "random", baseline=old)
    truths, widths = (known(text, new), known(text, new) - known(text, old)), []
    for count in (0, 120, 600):
        judge(campaign, new, campaign.audit(count, metric=text))
        found = campaign.estimate(text, confidence=0.999), campaign.change(0.999, metric=text)
        if count or METRICS.get(text.split(":")[0]).is_bounded:
            assert all(map(holds, found, truths)) and holds(campaign.estimate(text, anytime=True), truths[0])
        widths.append([one.high - one.low for one in found])
    assert widths[1][0] <= widths[0][0] and widths[2] == [0, 0]


def test_the_accuracy_is_the_same_figure_as_a_metric_like_any_other():
    pool = MODELS["classification"][1]
    campaign = fs.Campaign(pool.without_labels(), "gini")
    judge(campaign, pool, campaign.audit(100))
    for anytime in (False, True):
        ours = campaign.accuracy(anytime=anytime)
        plain = campaign.assess().measure(metric_for("accuracy", pool))
        theirs = plain.estimate(np.ones(600, dtype=bool), 0.95, anytime=anytime)
        assert (theirs.low, theirs.value, theirs.high) == pytest.approx((ours.low, ours.value, ours.high))


def test_classes_that_never_occur_count_as_in_scikit_learn():
    true, said = [0, 0, 1, 1, 3], [0, 2, 1, 0, 0]
    campaign = fs.Campaign(fs.Outputs(probs=np.eye(5)[said], labels=true), "random")
    assert campaign.estimate("macro-f1").value == pytest.approx(peer.f1_score(true, said, average="macro"))
    assert campaign.estimate("balanced-accuracy").value == pytest.approx((1 / 2 + 1 / 2 + 0) / 3)
    assert campaign.estimate("precision:3").value == 0
    assert campaign.decide(require="precision:3 >= 0.5").verdict == "fail"


@pytest.mark.parametrize("seed", range(8))
def test_without_an_audit_the_bounds_are_the_extremes_of_every_labelling(seed):
    rng = np.random.default_rng(seed)
    pool = fs.Outputs(probs=rng.dirichlet([1, 1], 9), ids=list("abcdefghi"))
    first = [0, 1, *rng.integers(2, size=3)]
    campaign = fs.Campaign(pool, "random")
    campaign.record(dict(zip("abcde", first, strict=True)))
    for text, score in (("recall:1", peer.recall_score), ("f1:1", peer.f1_score)):
        scores = [score([*first, *rest], pool.predicted) for rest in np.ndindex(2, 2, 2, 2)]
        assert (campaign.estimate(text).low, campaign.estimate(text).high) == pytest.approx(
            (min(scores), max(scores))
        )


def test_a_baseline_may_list_its_classes_in_another_order():
    old, new = MODELS["classification"]
    turned = fs.Outputs(probs=old.probs[:, ::-1], classes=old.classes[::-1], ids=old.ids)
    for text in ("f1:cat", "macro-f1", f"cost:{COSTS}"):
        changes = [fs.Campaign(new, "random", baseline=each).change(metric=text) for each in (old, turned)]
        assert changes[1] == replace(
            changes[0], **{key: pytest.approx(changes[0].value) for key in ("low", "value", "high")}
        )


def test_a_table_of_costs_outlives_its_file():
    Path("costs.yaml").write_text("cat:\n  dog: 10\n  cat: -1\n")
    pool = MODELS["classification"][1]
    campaign = fs.Campaign(pool, "random", require="cost:costs.yaml <= 5")
    Path("costs.yaml").unlink()
    assert campaign.decide().checks[0].interval.value == pytest.approx(known(f"cost:{COSTS}", pool))


@pytest.mark.parametrize("hidden", [0, 1])
def test_a_class_that_is_never_predicted_may_or_may_not_occur(hidden):
    two = rare_filter(3000, share=0.5, skill=3)
    labels = np.where(np.arange(3000) < hidden, 2, two.labels)
    pool = fs.Outputs(probs=np.c_[two.probs * 0.999, np.full(3000, 0.001)], labels=labels)
    campaign = fs.Campaign(pool.without_labels(), "random")
    judge(campaign, pool, campaign.audit(300, metric="macro-f1"))
    found = campaign.estimate("macro-f1")
    assert holds(found, peer.f1_score(labels, pool.predicted, average="macro")) and found.low > 0.55
