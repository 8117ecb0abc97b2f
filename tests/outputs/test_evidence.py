"""Grades, chats and other models' opinions in a table and in its file."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import faultsift as fs

CALL = {"id": "1", "type": "function", "function": {"name": "weather", "arguments": '{"in": "Oslo"}'}}
CHAT = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": [{"type": "text", "text": "Rain?"}], "context": ["Oslo is wet."]},
    {"role": "assistant", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "1", "content": "rain"},
]
READABLE = """\
system: Be brief.

user: Rain?
[context] Oslo is wet.

assistant: [calls weather({"in": "Oslo"})]

tool: rain"""


def saved(pool, folder):
    pool.save(folder / "pool.parquet")
    return fs.read_outputs(folder / "pool.parquet")


def test_grades_are_numbers_and_never_labels(tmp_path):
    grades = {"judge": ["pass", "FAIL", None], "flag": [True, False, None], "stars": ["4.5", 1, "pass"]}
    pool = fs.Outputs(output=list("abc"), grades=grades, reasons={"judge": [None, "rude", None]})
    for table in (pool, saved(pool, tmp_path)):
        expected = {"judge": [1, 0, np.nan], "flag": [1, 0, np.nan], "stars": [4.5, 1, 1]}
        pd.testing.assert_frame_equal(table.grades, pd.DataFrame(expected))
        assert table.reasons["judge"][1] == "rude" and table.labels is None
        assert table.take([1]).grades["judge"].tolist() == [0]


def test_a_word_that_is_no_grade_is_refused():
    with pytest.raises(fs.FaultsiftError, match="Row 1: 'meh' is not a grade"):
        fs.Outputs(output=["a", "b"], grades={"judge": ["pass", "meh"]})


@pytest.mark.parametrize("column", [list, pd.Series])
def test_a_chat_stays_structured_and_reads_as_a_conversation(tmp_path, column):
    inputs = [CHAT, CHAT[:1], "plain", {"messages": CHAT[:1], "context": ["x", "y"]}]
    pool = fs.Outputs(input=column(inputs), output=[{"role": "assistant", "content": "Yes."}] * 4)
    for table in (pool, saved(pool, tmp_path)):
        assert list(table.input) == [
            READABLE,
            "system: Be brief.",
            "plain",
            "context: x\ny\n\nsystem: Be brief.",
        ]
        assert table.messages[:3] == [CHAT, CHAT[:1], None] and table.output[0] == "Yes."
        assert table.take([1]).messages == [CHAT[:1]]
    assert pool.with_columns(input=list("abcd")).messages is None


def test_chats_that_differ_only_in_a_picture_are_not_copies():
    chats = [[{"role": "user", "content": [{"type": "image_url", "image_url": url}]}] for url in "ab"]
    assert len(set(fs.Outputs(input=chats, output=["x", "x"]).input)) == 2


@pytest.mark.parametrize(
    "chat",
    [
        [
            {"from": "human", "value": "Hi"},
            {"from": "gpt", "tool_calls": [{"function": "f", "arguments": {}}]},
        ],
        [{"type": "human", "content": "Hi"}, {"type": "ai", "tool_calls": [{"name": "f", "args": {}}]}],
        [{"role": "user", "content": "Hi"}, {"type": "function_call", "name": "f", "arguments": "{}"}],
        [
            {"role": "user", "content": "Hi"},
            {"role": "x", "content": [{"type": "tool_use", "name": "f", "input": {}}]},
        ],
    ],
)
def test_other_tools_spellings_of_a_chat(chat):
    assert re.fullmatch(r"\w+: Hi\n\n\w+: \[calls f\({}\)\]", fs.Outputs(input=[chat], output=["x"]).input[0])


def test_a_record_is_shown_as_json():
    record = {"role": "manager", "text": "Why?", "hard": True}
    assert json.loads(fs.Outputs(input=[record], output=["x"]).input[0]) == record


def test_a_binary_threshold_decides_the_prediction(tmp_path):
    pool = fs.Outputs(probs=[0.1, 0.3, 0.8], classes=["ok", "hate"], threshold=0.3)
    assert saved(pool, tmp_path).predicted.tolist() == pool.predicted.tolist() == [0, 1, 1]
    assert fs.read_outputs(tmp_path / "pool.parquet", threshold=0.9).predicted.tolist() == [0, 0, 0]
    named = fs.Outputs(probs=pool.probs, classes=pool.classes, threshold={"ok": 0.8})
    assert named.predicted.tolist() == [0, 1, 1]
    with pytest.raises(fs.FaultsiftError, match="one probability above 0"):
        fs.Outputs(probs=pool.probs, threshold=[0.2, 0.3])


def test_stated_sets_of_classes_are_kept_until_a_threshold_is_given(tmp_path):
    pool = fs.Outputs(probs=[[0.9, 0.4]], classes=["a", "b"], task="multilabel", predicted=[["b"]])
    assert saved(pool, tmp_path).predicted.tolist() == [[0, 1]]
    assert fs.read_outputs(tmp_path / "pool.parquet", threshold=0.3).predicted.tolist() == [[1, 1]]


def test_an_opinion_is_matched_by_id_and_by_class_name(tmp_path):
    pool = fs.Outputs(ids=["x", "y"], probs=[[0.9, 0.1], [0.2, 0.8]], classes=["cat", "dog"])
    rows = {"ids": ["z", "y", "x"], "probs": [[1, 0], [0.4, 0.6], [0.25, 0.75]], "labels": ["cat"] * 3}
    other = fs.Outputs(**rows, classes=["dog", "cat"], threshold={"dog": 0.3})
    both = pool.with_opinion(other, name="old").with_opinion(pool)
    for table in (both, saved(both, tmp_path)):
        assert list(table.opinions) == ["old", "opinion 2"]
        old = table.opinions["old"]
        np.testing.assert_allclose(old.probs, [[0.75, 0.25], [0.6, 0.4]])
        assert old.predicted.tolist() == [0, 1] and old.labels is None
        assert table.take([1]).opinions["old"].ids.tolist() == ["y"]


def test_an_opinion_follows_its_inputs_when_row_numbers_do_not():
    pool, other = (fs.Outputs(input=list(order), output=list(order.upper())) for order in ("ab", "ba"))
    assert pool.with_opinion(other, "x").opinions["x"].output.tolist() == ["A", "B"]


def test_an_opinion_may_lack_inputs_and_has_no_say_on_one_that_changed(tmp_path):
    pool = fs.Outputs(input=["one", "two", "three"], probs=[0.1, 0.2, 0.3])
    both = pool.with_opinion(fs.Outputs(input=["four", "two"], probs=[0.8, 0.7]), "old")
    for table in (both, saved(both, tmp_path), fs.Outputs.concatenate([both, pool])):
        assert table.opinions["old"].ids.tolist() == ["1"]
        np.testing.assert_allclose(table.opinions["old"].probs, [[0.3, 0.7]])
        assert table.take([0, 2]).opinions == {}


def test_an_opinion_under_another_prompt_is_on_the_same_inputs():
    asked = ["red apples", "green pears", "blue plums"]
    pool, other = (
        fs.Outputs(input=[f"{ask} {each}" for each in asked], output=asked) for ask in ("Q", "Say")
    )
    assert len(pool.with_opinion(other, "x").opinions["x"]) == 3


def test_an_opinion_whose_labels_show_other_rows_is_refused_unless_its_ids_are_vouched_for():
    pool, other = (fs.Outputs(probs=[0.2] * 20, labels=labels * 10) for labels in ([0, 1], [1, 0]))
    with pytest.raises(fs.FaultsiftError, match="their labels differ"):
        pool.with_opinion(other)
    assert len(pool.with_opinion(other, "x", match="id").opinions["x"]) == 20


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"ids": ["5", "6"], "output": ["a", "b"]}, "no input in common"),
        ({"input": ["four", "three"], "output": ["a", "b"]}, "no input in common"),
        ({"value": [1, 2]}, "a regression table and the pool a verdict one"),
    ],
)
def test_an_opinion_on_something_else_is_refused(other, message):
    with pytest.raises(fs.FaultsiftError, match=message):
        fs.Outputs(input=["one", "two"], output=["a", "b"]).with_opinion(fs.Outputs(**other))
