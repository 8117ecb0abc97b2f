import gc
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import log_softmax, softmax

from faultsift.core.errors import FaultsiftError
from faultsift.outputs.checks import MOST_CLASSES, WIDEST_TRACE
from faultsift.outputs.layers import Layers
from faultsift.outputs.table import NO_CLASS, NO_LABEL, Outputs

PROBS = [[0.7, 0.2, 0.1], [0.1, 0.8, 0.1], [0.25, 0.25, 0.5]]
PETS = ("cat", "dog", "bird")


def test_defaults():
    pool = Outputs(probs=PROBS)
    assert (pool.ids.tolist(), pool.classes) == (["0", "1", "2"], ("0", "1", "2"))
    assert pool.predicted.tolist() == [0, 1, 2]
    assert pool.probs.dtype == np.float32
    assert [pool.logits, pool.trace, pool.labels, pool.value, pool.kind, pool.layers] == [None] * 6


@given(arrays(np.float32, (5, 4), elements=st.floats(-500, 500, width=32)))
def test_softmax_agrees_with_scipy(logits):
    pool = Outputs(logits=logits)
    np.testing.assert_allclose(pool.probs, softmax(logits.astype(float), axis=1), atol=1e-7)
    np.testing.assert_allclose(pool.log_probs, log_softmax(logits.astype(float), axis=1), atol=1e-12)


def test_log_probs_keep_their_digits_where_the_softmax_saturates():
    assert Outputs(logits=[[60, 0]]).log_probs[0, 0] == pytest.approx(-math.exp(-60), rel=1e-12, abs=0)
    logs = Outputs(probs=[[1, 1e-20], [1, 0]]).log_probs
    assert logs[0, 0] == pytest.approx(-1e-20, rel=1e-6, abs=0)
    assert np.isfinite(logs).all()


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([[0.70002, 0.3]], [[0.700006, 0.299994]]),
        ([[1.00001, 0.0]], [[1, 0]]),
        ([[0.33, 0.33, 0.33]], [[1 / 3] * 3]),
        ([[0.12] * 8], [[0.125] * 8]),
        ([[70, 30], [0, 100]], [[0.7, 0.3], [0, 1]]),
        ([0.2, 0.9], [[0.8, 0.2], [0.1, 0.9]]),
        ([[20], [90]], [[0.8, 0.2], [0.1, 0.9]]),
        (pd.Series([[0.2, 0.8], [0.5, 0.5]]), [[0.2, 0.8], [0.5, 0.5]]),
        (np.array([[[0.25, 0.75]]], np.float16), [[0.25, 0.75]]),
    ],
)
def test_near_probabilities_are_renormalised(given, expected):
    np.testing.assert_allclose(Outputs(probs=given).probs, expected, atol=1e-6)


def test_one_logit_is_a_binary_model():
    np.testing.assert_allclose(Outputs(logits=[math.log(3)]).probs, [[0.25, 0.75]], atol=1e-7)


@given(arrays(float, (4, 7), elements=st.floats(0.001, 1)), st.integers(2, 6))
def test_checking_twice_changes_nothing(weights, decimals):
    once = Outputs(probs=(weights / weights.sum(axis=1, keepdims=True)).round(decimals)).probs
    np.testing.assert_array_equal(Outputs(probs=once).probs, once)
    np.testing.assert_allclose(once.sum(axis=1), 1, atol=1e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "probs or logits"),
        ({"probs": [[0.5, 0.5], [2.5, -1.5]]}, "Row 1: 2.5 is not a probability"),
        ({"probs": [[0.5, 0.5], [0.5, 0.5], [0.5, 0.2]]}, "Row 2: the probabilities sum to 0.7, not 1"),
        ({"probs": [[0.9, 0.8], [0.7, 0.1]]}, "Multi-label"),
        ({"probs": [[0.5, 0.5], [np.nan, 1]]}, "Row 1: probs holds nan"),
        ({"logits": [[0, 1], [0, np.inf]]}, "Row 1: logits holds inf"),
        ({"probs": [[0.5, 0.5], [1]]}, "Row 1: probs has 1 values"),
        ({"probs": np.empty((0, 3))}, "no rows"),
        ({"probs": [["a", "b"]]}, "not numbers"),
        ({"probs": PROBS, "ids": ["a", "b", "a"]}, "'a' is a duplicate"),
        ({"probs": PROBS, "ids": [1, "1", 2]}, "'1' is a duplicate"),
        ({"probs": PROBS, "ids": ["a", None, "c"]}, "Row 1: the id is missing"),
        ({"probs": PROBS, "ids": ["a"]}, "1 values for 3 inputs"),
        ({"probs": PROBS, "trace": np.ones((2, 4))}, "shapes disagree"),
        ({"probs": PROBS, "labels": [0]}, "1 labels for 3 inputs"),
        ({"probs": PROBS, "classes": ["a", "b"]}, "2 class names for 3 columns"),
        ({"probs": PROBS, "classes": ["a", "b", "a"]}, "named 'a'"),
        ({"probs": PROBS, "labels": [1, 2, 3]}, "Row 2: the label '3' .* --first-label 1"),
        ({"probs": PROBS, "labels": [0, 1, 2], "first_label": 1}, "the label '0' .* from 1 to 3"),
        ({"probs": PROBS, "labels": [0, 1.5, 2]}, "'1.5' is not a class"),
        ({"probs": PROBS, "classes": PETS, "labels": ["cat", "dgo", "cat"]}, "Did you mean 'dog'"),
        ({"probs": PROBS, "labels": [[1, 1, 0]] * 3}, "multi-label"),
        ({"logits": np.zeros((1, MOST_CLASSES + 1))}, "limit is 100,000"),
        ({"logits": [[0, 1]], "trace": np.zeros((1, WIDEST_TRACE + 1))}, "limit is 262,144"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(FaultsiftError, match=message):
        Outputs(**arguments)


@pytest.mark.parametrize(
    ("classes", "labels", "first", "expected"),
    [
        (PETS, ["dog", "dog", "cat"], 0, [1, 1, 0]),
        (PETS, [" DOG ", "Bird", "ｃａｔ"], 0, [1, 2, 0]),
        (PETS, [2.0, "1", "0,0"], 0, [2, 1, 0]),
        (PETS, [3, 2, 1], 1, [2, 1, 0]),
        (PETS, [[0, 0, 1], [0, 0, 0], [1, 0, 0]], 0, [2, NO_LABEL, 0]),
        (PETS, [None, "None of these", "unsure"], 0, [NO_LABEL, NO_CLASS, NO_LABEL]),
        (PETS, pd.array([1, None, 2], "Int64"), 0, [1, NO_LABEL, 2]),
        (None, [3, 2, 1], 1, [2, 1, 0]),
        (("2", "1", "0"), [0, 2.0, "1"], 0, [2, 0, 1]),
        (("-1", "0", "1"), [-1, 0, 1], 0, [0, 1, 2]),
        (("NA", "unsure", "EU"), ["NA", "unsure", ""], 0, [0, 1, NO_LABEL]),
        (("a", "A", "b"), ["A", "a", "B"], 0, [1, 0, 2]),
    ],
)
def test_labels(classes, labels, first, expected):
    assert Outputs(probs=PROBS, classes=classes, labels=labels, first_label=first).labels.tolist() == expected
    assert Outputs(probs=PROBS, classes=classes).task.encode(labels, first).tolist() == expected


def test_a_label_is_no_index_where_a_name_is_a_number():
    pool = Outputs(probs=[0.2, 0.9], classes=[3, 7])
    with pytest.raises(FaultsiftError, match="named 3, 7"):
        pool.with_labels([0, 1])
    assert pool.with_labels([0, 1], encoded=True).labels.tolist() == [0, 1]
    assert pool.with_labels({1: 3}).labels.tolist() == [NO_LABEL, 0]


def test_truth_values_label_a_binary_model():
    assert Outputs(probs=[0.2, 0.9], labels=[True, False]).labels.tolist() == [1, 0]


def test_it_cannot_be_changed_through_either_side():
    logits, trace = np.zeros((2, 2), np.float32), np.ones((2, 3), np.float32)
    pool = Outputs(logits=logits, trace=trace, labels=[0, 1], layers=Layers(["a"], ["dense"], [trace]))
    logits[:], trace[:] = 5, 5
    assert (pool.logits.max(), pool.trace.max(), pool.layers.values[0].max()) == (0, 1, 1)
    for table in (pool, pool.take([1])):
        for name in ("ids", "probs", "logits", "log_probs", "trace", "labels", "predicted"):
            assert not getattr(table, name).flags.writeable
    with pytest.raises(AttributeError):
        pool.labels = None


def test_nothing_reachable_holds_the_labels():
    pool = Outputs(probs=PROBS, labels=[2, 1, 0])
    seen, waiting = set(), [pool.without_labels()]
    while waiting:
        if id(item := waiting.pop()) not in seen and not isinstance(item, type):
            seen.add(id(item))
            waiting += gc.get_referents(item)
    assert id(pool.probs) in seen
    assert id(pool.labels) not in seen


def test_take_and_concatenate():
    layers = Layers(["c", "p"], ["conv", "pool"], [np.arange(3.0)[:, None], np.ones((3, 2))])
    pool = Outputs(probs=PROBS, ids=["a", "b", "c"], labels=[2, None, 0], kind="clean", layers=layers)
    parts = [pool.take([2]), pool.take(np.array([False, True, False])), pool.take(slice(1)), pool.take([])]
    assert parts[1].labels is None
    joined = Outputs.concatenate(parts)
    assert (joined.ids.tolist(), joined.labels.tolist()) == (["c", "b", "a"], [0, NO_LABEL, 2])
    assert [array.ravel().tolist() for array in joined.layers.select("hidden")] == [[2, 1, 0]]
    assert len(joined.layers.select("all")) == 2
    assert joined.rows(["a", "c"]).tolist() == [2, 0]
    with pytest.raises(FaultsiftError, match="'x', 'y'"):
        joined.rows(["a", "x", "y"])
    with pytest.raises(FaultsiftError, match="duplicate"):
        Outputs.concatenate([pool, pool])
    assert Outputs.concatenate([Outputs(probs=PROBS)] * 2).ids.tolist() == list("012345")


def test_a_regression_has_values_and_no_classes():
    pool = Outputs(value=[1.5, -2])
    assert (pool.value.tolist(), pool.classes) == ([1.5, -2], ())
    with pytest.raises(FaultsiftError, match="regression"):
        _ = pool.probs
