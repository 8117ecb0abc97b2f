"""What every registered ranker must do, for each task that it suits. A new one is tested at once."""

from functools import cache

import numpy as np
import pytest
import torch

import faultsift as fs
from faultsift.networks.blueprint import Blueprint
from faultsift.networks.modules.convnets import ConvNet
from faultsift.ranking import RANKERS, Evidence, Probe
from faultsift.ranking.evaluation.simulate import simulate
from faultsift.ranking.selector import Selector
from tests.pools import made_up

CASES = [(name, task) for name in RANKERS.names() for task in RANKERS.get(name).tasks]


def as_task(table, task):
    """The same made-up model as a regression, a multi-label model, a detector or a writer of text."""
    views = {"trace": table.trace, "layers": table.layers, "encoded": table.trace[:, ::-1] ** 2}
    match task:
        case "regression":
            return fs.Outputs(value=table.predicted, tolerance=0.5, labels=table.labels * 1.0, **views)
        case "multilabel":
            return fs.Outputs(
                probs=table.probs, task=task, labels=np.eye(3, dtype=int)[table.labels], **views
            )
        case "detection":
            boxes = [{"boxes": [[0, 0, 9, 9]] * 3, "labels": [0, 1, 2], "scores": row} for row in table.probs]
            labels = [f"{label} at 0,0 size 9x9" for label in table.labels]
            return fs.Outputs(task=task, boxes=boxes, labels=labels, **views)
        case "transcript":
            said, truth = (list(map(str, each)) for each in (table.predicted, table.labels))
            signals = {"logprob_sum": table.log_probs.max(1)}
            return fs.Outputs(task=task, output=said, signals=signals, labels=truth, **views)
        case "verdict":
            verdicts, signals = (
                np.where(table.faults, "fail", "pass"),
                {"logprob_sum": table.log_probs.max(1)},
            )
            return fs.Outputs(
                output=list(map(str, table.predicted)), signals=signals, labels=verdicts, **views
            )
    return table.with_columns(encoded=views["encoded"])


@cache
def tables(task):
    return as_task(made_up(90, layers=True), task), as_task(made_up(150, seed=1, layers=True), task)


def evidence_for(ranker, pool):
    """A probe gets a small network, and the traces as its pictures."""
    reference, computed = tables(pool.task.name)[1], {}
    for step in ranker.steps():
        if isinstance(step, Probe):
            torch.manual_seed(0)
            layers = [torch.nn.Flatten(), torch.nn.Linear(6, 8), torch.nn.Dropout(), torch.nn.Linear(8, 3)]
            network = ConvNet(
                Blueprint("", ("a", "b", "c"), (1, 2, 3)), dict(zip("abcd", layers, strict=True))
            )
            asked, known = (table.trace.reshape(-1, 1, 2, 3) for table in (pool, reference))
            computed[step] = {**step.measure(network.eval(), asked), **step.measure_reference(network, known)}
    return Evidence(pool, reference, computed)


@pytest.fixture(scope="module", params=CASES, ids="-".join)
def case(request):
    name, task = request.param
    ranker, pool = RANKERS.create(name), tables(task)[0]
    return ranker, evidence_for(ranker, pool), pool.labels


def test_it_sees_no_label_and_cannot_change_the_pool():
    pool = Evidence(*tables("classification")).pool
    assert pool.labels is None
    assert not any(array.flags.writeable for array in (pool.logits, pool.trace, pool.encoded))


def test_it_asks_for_each_input_once_and_repeats_from_its_seed(case):
    ranker, evidence, labels = case
    order = simulate(ranker, evidence, labels, seed=3)
    assert sorted(order) == list(range(len(labels)))
    assert simulate(ranker, evidence_for(ranker, evidence.pool), labels, seed=3).tolist() == order.tolist()


def test_simulation_gives_the_order_of_live_labelling(case):
    ranker, evidence, labels = case
    selector, asked = Selector(ranker, evidence, seed=1), []
    while len(rows := selector.next(15)):
        selector.tell(rows, labels[rows])
        asked += rows.tolist()
    assert simulate(ranker, evidence, labels, seed=1, batch=15).tolist() == asked


def test_labels_that_it_has_not_asked_for_change_nothing(case):
    ranker, evidence, labels = case
    order = simulate(ranker, evidence, labels, seed=0, batch=15)
    changed = labels.copy()
    changed[order[30:]] = np.roll(changed[order[30:]], 1, axis=0)
    assert simulate(ranker, evidence, changed, seed=0, batch=15)[:45].tolist() == order[:45].tolist()


def test_ties_do_not_follow_the_file(case):
    ranker, evidence, _ = case
    alike = evidence.pool.take(np.zeros(60, dtype=int))
    if alike.task == "classification":  # and saturated
        alike = fs.Outputs(probs=np.tile([1.0, 0, 0], (60, 1)), trace=alike.trace, layers=alike.layers)
    tied = evidence_for(ranker, alike)
    first, second = (Selector(ranker, tied, seed) for seed in (0, 1))
    is_sampled = any(isinstance(step, Probe) for step in ranker.steps())  # by a seed of its own
    assert first.next(60).tolist() != (list(range(60)) if is_sampled else second.next(60).tolist())
    assert first.scores() is None or np.isfinite(first.scores()).all()


def test_it_ranks_a_single_input(case):
    ranker, evidence, _ = case
    assert Selector(ranker, evidence_for(ranker, evidence.pool.take([5])), seed=0).next(3).tolist() == [0]


@pytest.mark.parametrize("name", [name for name, task in CASES if task == "classification"])
class TestOnAClassifier:
    def test_per_class_serves_the_predicted_classes_in_turn(self, name):
        ranker, pool = RANKERS.create(f"{name}:per-class"), tables("classification")[0]
        order = simulate(ranker, evidence_for(ranker, pool), pool.labels, seed=0, batch=16)
        assert pool.predicted[order[:12]].tolist() == [0, 1, 2] * 4
        assert sorted(order) == list(range(len(pool)))

    def test_the_stored_prediction_may_be_far_from_the_largest_score(self, name):
        ranker, plain = RANKERS.create(name), tables("classification")[0]
        stated = np.where(np.arange(len(plain)) % 4, plain.predicted, plain.logits.argmin(axis=1))
        pool = fs.Outputs(logits=300 * plain.logits, predicted=stated, trace=plain.trace, layers=plain.layers)
        selector = Selector(ranker, evidence_for(ranker, pool), seed=0)
        selector.tell(np.arange(20), plain.labels[:20])
        assert sorted(selector.next(len(pool))) == list(range(20, len(pool)))
        assert selector.scores() is None or np.isfinite(selector.scores()).all()
