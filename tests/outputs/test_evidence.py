"""Grades, chats and other models' opinions in a table and in its file."""

import json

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


def test_a_record_is_shown_as_json():
    record = {"question": "Why?", "hard": True}
    assert json.loads(fs.Outputs(input=[record], output=["x"]).input[0]) == record
