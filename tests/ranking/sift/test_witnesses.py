"""Sift with other models' opinions and with grades."""

from dataclasses import dataclass

import numpy as np
import pytest

import faultsift as fs
from faultsift.outputs.tasks.base import TASKS
from faultsift.outputs.tasks.objects import ObjectTask
from faultsift.ranking.base import RANKERS, Evidence
from faultsift.ranking.evaluation.simulate import simulate
from faultsift.ranking.selector import Selector
from faultsift.ranking.sift.witnesses import Witnesses

SIZE = 600
SIFT = RANKERS.create("sift")


def first_order(pool):
    return Selector(SIFT, Evidence(pool), 0).next(len(pool))


def found(pool, count=50):
    return pool.faults[first_order(pool)[:count]].sum()


def model(task, seed, wrong=0.15):
    """Models of one task share their truth. Each errs at random, and its scores do not show where."""
    truth, rng = np.random.default_rng(0).integers(8, size=SIZE), np.random.default_rng(seed)
    said = (truth + (rng.random(SIZE) < wrong) * rng.integers(1, 8, SIZE)) % 8
    if task == "verdict":
        asked = [f"Which shelf holds item {row + 100}?" for row in range(SIZE)]
        labels = np.where(said == truth, "pass", "fail")
        return fs.Outputs(input=asked, output=[f"It is on shelf {each}." for each in said], labels=labels)
    if task == "regression":
        return fs.Outputs(value=said + rng.normal(0, 0.05, SIZE), labels=truth, tolerance=0.5)
    probs = np.eye(8)[said] * 0.8 + 0.025
    return fs.Outputs(probs=probs, task=task, labels=truth if task == "classification" else np.eye(8)[truth])


@pytest.mark.parametrize("task", ["classification", "multilabel", "regression", "verdict"])
def test_opinions_and_grades_find_faults_before_any_label(task):
    pool = model(task, 1)
    assert found(pool) < 20
    assert found(pool.with_opinion(model(task, 2)).with_opinion(model(task, 3))) >= 42
    scores = np.random.default_rng(4).normal(size=SIZE) - 2 * pool.faults
    assert found(pool.with_columns(grades={"judge: 1 to 5": scores})) >= (
        pool.faults[np.argsort(scores)[:50]].sum() - (task != "verdict") * 3
    )


def test_a_task_needs_only_its_agreement(monkeypatch):
    @dataclass(frozen=True, eq=False)
    class Letters(ObjectTask):
        name, holds = "letters", ("output",)

        def parse(self, answer, first_label=0):
            return answer

        def show(self, label):
            return label

        def predict(self, pool, columns):
            return pool.output

        def compare(self, predicted, label, of):
            return 0, 0, 0, predicted != label

        def agreement(self, old, new):
            return np.array(
                [len({*a} & {*b}) / len({*a, *b}) for a, b in zip(old.output, new.output, strict=True)]
            )

    registry = type(TASKS)
    get = registry.get
    monkeypatch.setattr(registry, "get", lambda self, name: Letters if name == "letters" else get(self, name))
    truth, *said = (
        [f"x{each}" for each in model("classification", seed, wrong).predicted]
        for seed, wrong in ((0, 0), (1, 0.15), (2, 0.02))
    )
    pool, other = (fs.Outputs(task="letters", output=each, labels=truth) for each in said)
    assert found(pool.with_opinion(other)) >= 40


@pytest.mark.parametrize("task", ["classification", "verdict"])
def test_a_copy_of_the_model_and_a_constant_grade_change_nothing(task):
    pool = model(task, 1)
    heard = pool.with_opinion(pool).with_columns(grades={"judge": ["pass"] * SIZE, "none": [None] * SIZE})
    orders = [simulate(SIFT, Evidence(each), pool.labels, seed=0, batch=200) for each in (pool, heard)]
    assert np.array_equal(*orders)


def test_noise_gets_no_share_and_a_repeated_opinion_gets_half():
    pool, other = model("verdict", 1), model("verdict", 2)
    noise = fs.Outputs(output=np.random.default_rng(5).permutation(other.output))
    heard = pool.with_opinion(other).with_opinion(other).with_opinion(noise)
    shares = [each.share for each in Witnesses.of(heard).opinions]
    np.testing.assert_allclose(shares, [0.5, 0.5, 0], atol=0.08)


def test_a_grade_that_sound_opinions_do_not_bear_out_is_not_believed():
    pool = model("verdict", 1).with_opinion(model("verdict", 2)).with_opinion(model("verdict", 3))
    assert found(pool.with_columns(grades={"judge": np.where(pool.faults, "pass", "fail")})) >= 42


def test_answers_turn_a_reversed_grade_round():
    pool = model("verdict", 1)
    order = simulate(
        SIFT, Evidence(pool.with_columns(grades={"harm": pool.faults * 1.0})), pool.labels, seed=0
    )
    assert pool.faults[order[:200]].sum() == pool.faults.sum()


def test_an_opinion_on_a_part_speaks_for_that_part():
    pool = model("verdict", 1)
    first = first_order(pool.with_opinion(model("verdict", 2, 0).take(slice(300, None))))[:30]
    assert pool.faults[first].all() and first.min() >= 300


def test_a_signal_of_unknown_direction_and_a_system_prompt_leave_the_first_order_alone():
    pool = model("verdict", 1)
    assert np.array_equal(first_order(pool), first_order(pool.with_columns(signals={"x": 5.0 - pool.faults})))
    rules = " ".join(f"Rule {number} is that each shelf matters." for number in range(200))
    pool, other = pool.with_opinion(model("verdict", 2)), pool.with_opinion(model("verdict", 2))
    other = other.with_columns(input=[f"{rules}\n{text}\n{rules}" for text in pool.input])
    assert np.array_equal(first_order(pool), first_order(other))
