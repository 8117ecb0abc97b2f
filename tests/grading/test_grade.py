"""Graders, and the code that they share."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import faultsift as fs
from faultsift.grading.base import GRADERS, Case, Grader
from faultsift.grading.run import find_grader

POOL = fs.Outputs(
    ids=list("xyz"), input=["a?", "b?", "c?"], output=["A", "so b", "d"], labels=["fail", None, None]
)
CALLS = []


def grades(pool):
    return pool.grades.iloc[:, -1].fillna(-1).tolist()


def flaky(output):
    CALLS.append(output)
    if len(CALLS) == 3:
        raise ConnectionError("cut off")
    return output.islower(), f"saw {output}"


@pytest.mark.parametrize(
    ("name", "output", "expected", "passes"),
    [
        ("exact", " New  York.", "new york", True),
        ("exact", "7", [6, 7.0], True),
        ("exact", "7", '["six", "7"]', True),
        ("exact", "1", "[1, 2]", False),
        ("exact", "New York City", "York", False),
        ("contains", "In New York City", ["Rome", "new york"], True),
        ("contains", "Rome", ["", "York"], False),
    ],
)
def test_the_built_in_graders(name, output, expected, passes):
    value, reason = find_grader(name).grade(Case(output, expected))
    assert (value, reason is None) == (passes, passes)


@pytest.mark.parametrize(
    "expected",
    [
        ["a", "b", None],
        {"y": "b", "x": "a"},
        pd.Series(["b", "a"], ["y", "x"]),
        pd.Series(["a", "b", ""]),
        "want",
        None,
    ],
)
def test_expected_outputs_come_by_place_by_id_or_from_an_attribute(expected):
    pool = POOL.with_columns(attributes={"want" if expected is not None else "Expected": ["a", "b", None]})
    graded = fs.grade(pool, "exact", expected=expected)
    assert grades(graded) == [1, 0, -1] and graded.reasons["exact"][1] == "It is not 'b'."
    np.testing.assert_array_equal(graded.labels, POOL.labels)


@pytest.mark.parametrize(
    ("function", "found"),
    [
        (lambda said: said == "A", [1, 0, 0]),
        (lambda said, right: "pass" if right in said else "fail", [0, 1, 0]),
        (lambda said, least=2: len(said) >= least, [0, 1, 0]),
        (lambda input, output: input[0] in output.lower(), [1, 1, 0]),
        (
            lambda *, expected, messages: None if expected == "a" else np.float32(messages or 0.5),
            [-1, 0.5, 0.5],
        ),
    ],
)
def test_a_function_gets_what_it_asks_for(function, found):
    assert grades(fs.grade(POOL, function, expected=list("abc"))) == found


def test_a_run_that_was_cut_short_pays_for_no_grade_twice():
    CALLS.clear()
    with pytest.raises(fs.FaultsiftError, match=r"The input 'z': the grader failed .*cut off"):
        fs.grade(POOL, flaky, path="out.parquet")
    with Path(".out.parquet.grading").open("a") as journal:
        journal.write('\n["torn')
    fs.grade(POOL, flaky, path="out.parquet")
    pool = fs.read_outputs("out.parquet")
    assert CALLS == ["A", "so b", "d", "d"] and not Path(".out.parquet.grading").exists()
    assert grades(pool) == [0, 1, 1] and pool.reasons["flaky"].tolist() == ["saw A", "saw so b", "saw d"]


def test_another_graders_saved_grades_are_not_used():
    CALLS.clear()
    with pytest.raises(fs.FaultsiftError):
        fs.grade(POOL, flaky, path="out.parquet")
    assert grades(fs.grade(POOL, lambda output: 7, path="out.parquet")) == [7, 7, 7]


def test_a_grader_can_take_a_model_after_its_colon_and_work_in_batches(monkeypatch):
    monkeypatch.setattr(GRADERS, "_members", {name: GRADERS.get(name) for name in GRADERS.names()})

    @GRADERS.register("server")
    @dataclass(frozen=True, kw_only=True)
    class Server(Grader):
        argument, batch_size = "model", 2
        model: str = ""
        rubric: str = ""
        grade = None

        def grade_batch(self, cases):
            return [(len(cases), f"{self.model} {self.rubric}")] * len(cases)

    pool = fs.grade(POOL, "server:Org/Big:8b,q4", rubric="Be fair.")
    assert grades(pool) == [2, 2, 1] and pool.reasons["server"][0] == "Org/Big:8b,q4 Be fair."


@pytest.mark.parametrize(
    ("grader", "options", "message"),
    [
        ("exact", {}, "needs the expected outputs"),
        ("exakt", {}, "Did you mean 'exact'"),
        ("exact", {"expected": ["a"]}, "1 expected outputs for 3 inputs"),
        ("exact", {"expected": "gold"}, "no attribute 'gold'"),
        ("exact", {"rubric": "x"}, "no option 'rubric'"),
        (lambda output: "so-so", {}, "The input 'x': 'so-so' is not a grade"),
        (lambda output: 1, {"path": "out.csv"}, r"Name a \.parquet file"),
    ],
)
def test_mistakes_are_named(grader, options, message):
    with pytest.raises(fs.FaultsiftError, match=message):
        fs.grade(POOL, grader, **options)


@pytest.mark.parametrize("column", ["expected", "reference", "ground_truth"])
def test_the_command_adds_to_our_file_and_leaves_a_users_alone(cli, column):
    text = f"id,prompt,reply,{column}\nq1,2+2?,It is 4,4\nq2,Emma?,Dickens,Austen\nq3,Hi,Hello,\n"
    Path("replies.csv").write_text(text)
    assert "graded 2 of 3 outputs: 1 pass" in cli("grade", "replies.csv", "--grader", "contains").out
    said = json.loads(cli("grade", "replies.graded.parquet", "--grader", "exact", "--json").out)
    assert (said["mean"], said["out"], Path("replies.csv").read_text()) == (0, "replies.graded.parquet", text)
    pool = fs.read_outputs("replies.graded.parquet")
    assert list(pool.grades) == ["contains", "exact"] and pool.labels is None


def test_a_file_may_list_several_right_outputs():
    rows = [{"prompt": "2+2?", "output": "4", "expected": each} for each in ([4, 5], ["four"], "4", [])]
    Path("replies.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert grades(fs.grade(fs.read_outputs("replies.jsonl"), "exact")) == [1, 0, 1, -1]


def test_the_opinion_command(cli):
    POOL.save("pool.parquet")
    Path("old.csv").write_text("id,prompt,reply\nz,c?,d\ny,b?,B\nx,a?,A\n")
    assert "old differs on 1 of 3" in cli("opinion", "pool.parquet", "old.csv").out
    assert fs.read_outputs("pool.parquet").opinions["old"].output.tolist() == ["A", "B", "d"]


def test_the_command_says_why_outputs_got_no_grade(cli):
    Path("replies.csv").write_text("prompt,reply\n2+2?,It is 4\nEmma?,Dickens\n")
    Path("unsure.py").write_text("def judge(output):\n    return None, 'no verdict'\n")
    said = cli("grade", "replies.csv", "--grader", "unsure.py:judge").err
    assert "2 outputs got no grade. The first reason: no verdict" in said


@pytest.mark.parametrize("column", ["judge", "llm_judge_verdict", "grader_label"])
def test_verdicts_under_a_judges_name_are_grades_and_no_labels(column):
    Path("replies.csv").write_text(
        f"prompt,reply,{column},judge_model\n2+2?,It is 4,pass,big\nEmma?,Dickens,fail,big\n"
    )
    pool = fs.read_outputs("replies.csv")
    assert pool.grades.to_dict("list") == {column: [1, 0]} and pool.labels is None
