"""A chat with a long system prompt, retrieved context and a tool call, wherever people read it."""

import csv
import html
import json
import re
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import faultsift as fs
from faultsift.outputs.abridging import abridged

RULES = " ".join(f"Rule {number} says to be kind to everyone." for number in range(1000))


def chat(row, rules=RULES):
    call = {"id": "1", "type": "function", "function": {"name": "track", "arguments": f'{{"order": {row}}}'}}
    return [
        {"role": "system", "content": rules},
        {"role": "user", "content": f"Where is order {row}?", "context": [f"It left on day {row}."]},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": f"Depot {row}. " + "Scanned. " * 600},
    ]


def reads_well(text, row=0):
    turns = (
        f"user: Where is order {row}?",
        f"[context] It left on day {row}.",
        f'[calls track({{"order": {row}}})]',
    )
    return all(turn in text for turn in (*turns, f"tool: Depot {row}."))


@pytest.fixture
def pool():
    replies = [f"{'Let me think. ' * 100}It comes on day {row}." for row in range(4)]
    judged = {"grades": {"judge": [0, 1, 0, 1]}, "reasons": {"judge": ["It guesses the day.", None] * 2}}
    return fs.Outputs(input=list(map(chat, range(4))), output=replies, **judged)


@pytest.mark.parametrize("name", ["batch.csv", "batch.xlsx", "batch.json"])
def test_a_batch_shows_the_conversation(pool, cli, name):
    pool.save("pool.parquet")
    assert cli("campaign", "next", "pool.parquet", "--count", 4, "--out", name).code == 0
    if name.endswith("json"):
        texts = [task["data"]["text"] for task in json.loads(Path(name).read_text())]
    else:
        table = pd.read_csv(name) if name.endswith("csv") else pd.read_excel(name)
        texts = table["input"].tolist()
        table.assign(label="fail").drop(columns="seen").to_csv("filled.csv", index=False)
        assert cli("campaign", "import", "pool.parquet", "filled.csv").code == 0
        assert cli("campaign", "status", "pool.parquet", "--json").json()["faults"] == 4
    assert all(any(reads_well(text, row) for text in texts) for row in range(4))


def test_the_terminal_shows_the_conversation(pool, cli, monkeypatch):
    pool.take([0]).save("pool.parquet")
    monkeypatch.setattr("builtins.input", lambda _: "/q")
    assert reads_well(cli("campaign", "label", "pool.parquet").out)


def test_training_data_keeps_the_structure(pool):
    campaign = fs.Campaign(pool)
    campaign.record({"1": "pass"})
    for name in ("train.jsonl", "train.parquet", "train.csv"):
        campaign.export(name, inputs=True)
    assert json.loads(Path("train.jsonl").read_text())["messages"] == chat(1)
    assert fs.Outputs(input=pd.read_parquet("train.parquet")["messages"], output=["x"]).messages == [chat(1)]
    assert json.loads(
        next(csv.DictReader(Path("train.csv").read_text().splitlines(True)))["messages"]
    ) == chat(1)


def test_chats_whose_fields_differ_in_type_are_json_in_parquet():
    chats = [[{"role": "user", "content": content}] for content in ("Hi", [{"type": "text", "text": "Ho"}])]
    campaign = fs.Campaign(fs.Outputs(input=chats, output=["a", "b"]))
    campaign.record({"0": "pass", "1": "pass"})
    campaign.export("train.parquet", inputs=True)
    assert list(map(json.loads, pd.read_parquet("train.parquet")["messages"])) == chats


def folded(pool):
    """What a report shows before any click."""
    return html.unescape(re.sub("<details>.*?</details>", "", fs.report(pool).read_text(), flags=re.S))


def test_a_report_shows_the_question_the_answer_and_the_graders_reason(pool):
    page = folded(pool)
    assert all(reads_well(page, row) and f"It comes on day {row}." in page for row in range(4))
    assert "fail: It guesses the day." in page and "Rule 100 " not in page


@pytest.mark.parametrize("template", ["{0} {1}", "{1} {0}", "{0} {1} {0}"])
def test_a_report_finds_the_question_anywhere_in_a_shared_prompt(template):
    prompts = [template.format(RULES[:3000], f"What is {row} squared?") for row in range(5)]
    page = folded(fs.Outputs(input=prompts, output=list("abcde")))
    assert all(f"What is {row} squared?" in page for row in range(5))


@given(st.lists(st.integers(0, 900), max_size=30), st.integers(80, 2000))
def test_an_abridged_chat_fits_and_keeps_its_last_question(sizes, length):
    turns = [f"tool: {'x' * size}" for size in sizes]
    turns.insert(len(turns) // 2, "user: Why?")
    short = abridged(text := "\n\n".join(turns), length)
    assert len(short) <= length and "user: Why?" in short
    assert short == text or len(text) > length
