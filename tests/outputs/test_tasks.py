import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faultsift import FaultsiftError, Outputs, read_outputs
from faultsift.outputs import checks
from faultsift.outputs.tasks.base import TASKS, NoAnswer, task_from
from faultsift.ranking import Evidence

TAGS = ("joy", "fear", "love")
POOLS = {
    "classification": (
        {"probs": [[0.6, 0.4], [0.7, 0.3], [0.1, 0.9], [0.5, 0.5]], "classes": ["a", "b"]},
        ["a", "b", "none of these", None],
        ["b taken for a", "none of these taken for b"],
    ),
    "detection": (
        {"boxes": [{"boxes": [[0, 0, 4, 4]], "labels": ["a"], "scores": [0.9]}] * 4, "task": "detection"},
        ["A at 0,0 size 4x5", "b at 0,0 size 4x4", "nothing", None],
        ["misnamed", "extra"],
    ),
    "regression": (
        {"value": [0.1, 5, -2, 0], "tolerance": 1},
        [1.1, "3,5", -0.5, None],
        ["too high", "too low"],
    ),
    "multilabel": (
        {
            "probs": [[0.9, 0.5, 0], [0.9, 0, 0], [0, 0.2, 0.6], [0, 0, 0]],
            "classes": TAGS,
            "task": "multilabel",
        },
        [["fear", "joy"], "joy; love", [], None],
        ["love missed", "love added"],
    ),
    "transcript": (
        {"output": ["A cat.", "=5", "", "x"], "task": "transcript"},
        ["a cat", "(nothing)", "not sure", "unsure"],
        ["text where there is none", "nothing written"],
    ),
    "verdict": ({"output": ["4", "=5", "", "x"]}, ["pass", " FAIL", "wrong", "unsure"], ["failed", "failed"]),
}
each_task = pytest.mark.parametrize("name", TASKS.names())


def pool_of(name, **columns):
    arguments, answers, _ = POOLS[name]
    return Outputs(**arguments, labels=answers, **columns)


@each_task
def test_faults_worked_by_hand(name):
    pool = pool_of(name)
    assert pool.task == name
    assert pool.faults.tolist() == [False, True, True, False]
    assert pool.task.labelled(pool.labels).tolist() == [True, True, True, False]
    groups = pool.task.fault_groups(pool.predicted, pool.labels)
    assert [pool.task.name_group(group) for group in groups[groups >= 0]] == POOLS[name][2]


@each_task
def test_a_shown_label_reads_back(name):
    task, labels = pool_of(name).task, pool_of(name).labels
    np.testing.assert_array_equal(task.encode(task.show_all(labels)), labels)
    np.testing.assert_array_equal(task.stack(task.unstack(labels)), labels)
    unsure = "unsure" if "edits" in task.gives else "Not sure"  # which a speaker may have said
    assert [task.parse(text) for text in (" ", None, float("nan"), unsure)] == [
        *[NoAnswer.EMPTY] * 3,
        NoAnswer.UNSURE,
    ]
    assert task_from(task.settings()) == task


@each_task
def test_every_column_is_stored(name, tmp_path, monkeypatch):
    monkeypatch.setattr(checks, "_CHUNK_ROWS", 16)
    attributes = pd.DataFrame(
        {
            "stars": [1, 2, None, 4],
            "shop": pd.Categorical(list("abab")),
            "mixed": [1, "x", None, 2.5],
            "label": pd.to_datetime(["2024-01-02"] * 4),
        },
        index=[9, 8, 7, 6],
    )
    four = pool_of(name, encoded=np.eye(4), attributes=attributes, signals={"score": [1, None, 3, 4]})
    pool = Outputs.concatenate([four] * 10)
    pool.save(tmp_path / "pool.parquet")
    again = read_outputs(tmp_path / "pool.parquet")
    assert again.task == pool.task
    assert again.attributes["mixed"].fillna("-").tolist() == ["1", "x", "-", "2.5"] * 10
    np.testing.assert_array_equal(again.encoded, pool.encoded)
    np.testing.assert_array_equal(again.labels, pool.labels)
    pd.testing.assert_frame_equal(again.to_pandas(), pool.to_pandas())
    assert again.take([1]).to_pandas().loc[0, ["stars", "fault"]].tolist() == [2, True]
    assert "attribute_label" in again.to_pandas()


@each_task
def test_rankers_see_no_attributes(name):
    pool = pool_of(name, attributes={"answer": [1, 2, 3, 4]})
    evidence = Evidence(pool, pool)
    assert (evidence.pool.attributes, evidence.reference.attributes, evidence.pool.labels) == (None,) * 3


def test_a_stated_prediction_overrules_the_largest_score(tmp_path):
    pool = Outputs(probs=[0.3, 0.1, 0.9], classes=["1", "0"], predicted=["0", "1", "0"], labels=[0, 0, 0])
    pool.save(tmp_path / "pool.parquet")
    plain = Outputs(probs=[0.2], classes=["1", "0"], ids=["more"])
    assert Outputs.concatenate([pool, plain]).predicted.tolist() == [1, 0, 1, 0]
    for table in (pool, read_outputs(tmp_path / "pool.parquet")):
        assert (table.predicted.tolist(), table.faults.tolist()) == ([1, 0, 1], [False, True, False])
        np.testing.assert_allclose(table.task.uncertainty(table), [0.7, 0.1, 0.1], atol=1e-6)


def test_a_relative_tolerance_is_a_share_of_the_true_value():
    pool = Outputs(value=[110, 100, 0.1, -90], labels=[100, 90, 0, -100], tolerance="10 %")
    assert pool.faults.tolist() == [False, True, True, False]


@given(st.integers(-(10**6), 10**6), st.integers(0, 1000), st.sampled_from([np.float32, np.float64]))
def test_an_error_of_just_the_tolerance_passes(hundredths, tolerance, dtype):
    labels = [(hundredths + step) / 100 for step in (tolerance, -tolerance, tolerance + 1)]
    pool = Outputs(value=np.full(3, hundredths / 100, dtype), labels=labels, tolerance=tolerance / 100)
    assert pool.faults.tolist() == [False, False, True]


@pytest.mark.parametrize(
    "answer",
    [["love", "joy"], {0, 2}, "Joy, love", "joy|love", '["joy","love"]', "['joy', 'love']", [1, 0, 1]],
)
def test_ways_to_write_a_set(answer):
    assert pool_of("multilabel").task.parse(answer) == (0, 2)


def test_multilabel_logits_thresholds_and_a_matrix_of_labels():
    logits = np.log([[3, 1 / 3, 1], [1 / 9, 9, 1]])
    labels = pd.DataFrame({"love": [0, 0], "joy": [1, 1], "fear": [1, 1]})
    threshold = {"fear": 0.2, "love": 0.6}
    pool = Outputs(logits=logits, classes=TAGS, task="multilabel", threshold=threshold, labels=labels)
    assert pool.task.show_outputs(pool) == ["joy; fear", "fear"]
    assert pool.faults.tolist() == [False, True]
    np.testing.assert_allclose(
        pool.task.uncertainty(pool), [1 - 0.75 * 0.25 * 0.5, 1 - 0.81 * 0.5], atol=1e-6
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"value": [1, 2], "labels": [1, "two"]}, "Row 1: the answer 'two' is not a number"),
        ({"value": [1], "labels": ["1,234"]}, "could be 1.234 or 1234"),
        ({"value": [1], "labels": [float("inf")]}, "not a number"),
        ({"value": [1], "tolerance": -1}, "tolerance is '-1'"),
        ({"value": [[1, 2]]}, "one number per input"),
        ({"probs": [0.5], "tolerance": 1}, "takes no tolerance"),
        ({"probs": [0.5], "task": "regression"}, "holds value"),
        ({"probs": [0.5], "task": "multi-label"}, "Did you mean 'multilabel'"),
        ({"probs": [0.5, 0.2], "predicted": [1, None]}, "Row 1: the predicted class is missing"),
        ({**POOLS["multilabel"][0], "labels": [[], ["joy", "rage"], [], []]}, "Row 1: the label 'rage'"),
        ({**POOLS["multilabel"][0], "threshold": [0.5, 0.5]}, "one for each of the 3"),
        ({"probs": [[0.5, 2]], "task": "multilabel"}, "Row 0: 2 is not a probability"),
        ({"output": ["a"], "labels": [1]}, "Write pass or fail"),
        ({"output": "a"}, "a text for each input"),
        ({"output": ["a"], "signals": {"s": ["x"]}}, "'s' is not numeric"),
        ({"output": ["a"], "attributes": {"s": [1, 2]}}, "shapes disagree"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(FaultsiftError, match=message):
        Outputs(**arguments)


def test_a_notebook_shows_text_as_text():
    assert "&lt;b&gt;" in Outputs(output=["<b>"])._repr_html_()
