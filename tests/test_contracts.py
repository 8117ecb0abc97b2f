"""What every task and grader must do, from a file to a report. A new member is tested at once.

A new task needs one line in `MODELS`. The last two there come from plug-in files.
"""

import ast
import csv
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import faultsift as fs
from faultsift.core.plugins import load_plugins
from faultsift.grading.base import GRADERS
from faultsift.outputs.tasks.base import TASKS
from faultsift.outputs.texts import writable
from faultsift.ranking import RANKERS
from tests.chat_server import asked, serving
from tests.plugins import DICTATION, SPANS, forget_plugins_later
from tests.web.serving import client

SIZE = 40
WRONG = np.arange(SIZE) % 4 == 0
CUT = "so good \ud83d"
"""With half an emoji."""
MODELS = {  # a task's arguments for one row; a right and a wrong answer; the wrong one's four counts
    "classification": ({"probs": [0.8, 0.2]}, {"classes": ["a", CUT]}, "a", CUT, [0, 1, 1, 1]),
    "multilabel": ({"probs": [0.8, 0.2]}, {"classes": ["a", CUT]}, "a", f"a; {CUT}", [1, 1, 0, 1]),
    "regression": ({"value": 2.0}, {"tolerance": 0.5}, "2.25", "5", [0, 1, 1, 3]),
    "verdict": ({"output": CUT}, {}, "pass", "fail", [0, 1, 1, 1]),
    "transcript": ({"output": CUT}, {}, "So good!", "so very good", [2, 1, 0, 1]),
    "detection": (
        {"boxes": {"boxes": [[0, 0, 4, 4], [5, 5, 9, 9]], "labels": [0, 1], "scores": [0.9, 0.2]}},
        {"classes": ["a", CUT]},
        "a at 0,0 size 4x5",
        "a at 0,0 size 4x4; so good ? at 5,5 size 4x4",
        [1, 1, 0, 1],
    ),
    "spans": ({"spans": [[0, 2, 0.9], [3, 4, 0.2]]}, {}, "0-2", "3-4 5-6", [0, 2, 1, 3]),
    "dictation": ({"output": CUT}, {}, CUT, "so good", [2, 0, 1, 1]),
}


@pytest.fixture(params=dict.fromkeys([*TASKS.names(), *MODELS]))
def task(request, monkeypatch):
    forget_plugins_later(monkeypatch)
    load_plugins([SPANS, DICTATION])
    return request.param


def pool_of(task, **columns):
    row, options, *_ = MODELS[task]
    return fs.Outputs(
        task=task,
        **{name: [cell] * SIZE for name, cell in row.items()},
        **options,
        ids=[f"{CUT}{number}" for number in range(SIZE)],
        input=[f"{'hard' if wrong else 'easy'} {CUT} {number}" for number, wrong in enumerate(WRONG)],
        attributes={CUT: [CUT, "plain"] * (SIZE // 2)},
        encoded=np.random.default_rng(0).normal(size=(SIZE, 4)) + 5 * WRONG[:, None] * [1, -1, 0, 0],
        provenance={"model": CUT},
        **columns,
    )


def truth_of(task):
    return dict(
        zip(pool_of(task).ids, np.where(WRONG, MODELS[task][3], MODELS[task][2]).tolist(), strict=True)
    )


def test_it_counts_and_survives_its_file(task):
    answers = [*list(truth_of(task).values())[:-1], None]
    pool = pool_of(task, labels=answers, grades={CUT: WRONG}, reasons={CUT: [CUT] * SIZE})
    pool.with_opinion(pool, CUT).save("pool.parquet")
    again = fs.read_outputs("pool.parquet")
    assert again.task == pool.task and again.faults.tolist() == WRONG.tolist()
    pd.testing.assert_frame_equal(again.to_pandas(), pool.to_pandas())
    counts = np.array(again.task.counts(again.predicted, again.labels))
    assert counts[:, 0].tolist() == MODELS[task][4] and not counts[:, -1].any()
    (opinion,) = again.opinions.values()
    assert (again.task.agreement(opinion, pool) == 1).all() and not again.task.differ(opinion, pool).any()


def test_sift_learns_where_it_fails(task):
    pool, truth = pool_of(task), truth_of(task)
    assert task in RANKERS.get(pool.task.simple_rule).tasks
    assert len(fs.rank(pool, "random")) == SIZE
    first = fs.rank(pool, labels=dict(list(truth.items())[:20]), budget=5)
    assert WRONG[pool.rows(first["id"])].all()


def test_it_is_labelled_gated_and_reported(task, cli):
    pool, truth = pool_of(task), truth_of(task)
    pool.save("pool.parquet")
    for batch in ("unused.xlsx", "unused.json"):
        assert cli("campaign", "next", "pool.parquet", "--count", 2, "--out", batch).code == 0
    assert cli("campaign", "release", "pool.parquet").code == 0
    assert cli("campaign", "next", "pool.parquet", "--count", SIZE, "--out", "batch.csv").code == 0
    batch = pd.read_csv("batch.csv", dtype=str)
    batch.assign(label=[writable(truth[name]) for name in batch["id"]]).to_csv("batch.csv", index=False)
    assert cli("campaign", "import", "pool.parquet", "batch.csv").code == 0

    assert cli("campaign", "status", "pool.parquet", "--json").json()["faults"] == WRONG.sum()
    assert [cli("gate", "pool.parquet", "--accuracy", least).code for least in (0.7, 0.8)] == [0, 3]
    assert cli("report", "pool.parquet", "--campaign", "pool.campaign.sqlite").code == 0
    assert "right on 75.0% of 40 inputs" in Path("report.html").read_text()
    exported = csv.DictReader(cli("campaign", "export", "pool.parquet").out.splitlines())
    labelled = pool.with_labels({row["id"]: row["label"] for row in exported})
    assert labelled.faults.tolist() == WRONG.tolist()

    pool.take(slice(None, None, -1)).save("next.parquet")
    assert cli("campaign", "carry", "pool.parquet", "next.parquet").code == 0
    assert cli("campaign", "status", "next.parquet", "--json").json()["faults"] == WRONG.sum()
    assert cli("compare", "pool.parquet", "next.parquet").code == 0


def test_it_works_in_memory_and_in_the_app(task, tmp_path):
    pool, truth = pool_of(task), truth_of(task)
    campaign = fs.Campaign(pool, baseline=pool)
    campaign.record(truth, by=CUT)
    assert campaign.accuracy().value == 0.75 and campaign.change().value == 0
    page = fs.report(pool, campaign=campaign, title=CUT, notes=[CUT]).read_text()
    assert "so good ?" in page

    app = client(tmp_path, pool)
    assert f"{pool.task.widget}-widget" in app.get("/").text
    (shown,) = app.post("/api/pools/main/next", json={"count": 1, "holder": "me"}).json()
    answer = {"id": shown["id"], "version": shown["version"], "label": MODELS[task][3]}
    body = json.dumps({"holder": "me", "by": "Ana", "answers": [answer]})
    saved = app.post("/api/pools/main/answers", content=body, headers={"content-type": "application/json"})
    assert saved.status_code == 200, saved.text
    assert app.get("/api/pools/main/status").json()["faults"] == 1


@pytest.fixture(params=[*GRADERS.names(), "operator:eq"])
def grader(request, monkeypatch):
    """One that names a model asks a server on this machine, which fails the hard inputs."""
    if request.param not in GRADERS.names() or not GRADERS.get(request.param).argument:
        yield request.param
        return
    with serving(monkeypatch) as server:
        server.answer = lambda body: f"Verdict: {'fail' if 'hard' in asked(body) else 'pass'}"
        yield f"{request.param}:model"


def test_a_grade_is_stored_and_never_counts_as_a_label(grader, cli):
    pool = pool_of("verdict").with_columns(attributes={"expected": np.where(WRONG, "other", CUT).tolist()})
    pool.save("pool.parquet")
    assert cli("grade", "pool.parquet", "--grader", grader, "--name", "auto", "--json").json()["mean"] == 0.75
    graded = fs.read_outputs("pool.parquet")
    assert graded.labels is None and graded.grades["auto"].tolist() == (~WRONG).tolist()
    campaign = fs.Campaign(graded)
    assert len(fs.rank(graded)) == SIZE and campaign.status().faults == 0
    assert cli("campaign", "next", "pool.parquet", "--count", 1).code == 0
    assert cli("gate", "pool.parquet", "--accuracy", 0.5).code == 4
    campaign.record(dict.fromkeys(graded.ids, "fail"))
    page = fs.report(graded, campaign=campaign).read_text()
    assert "right on 0.0%" in page and "Grade by auto" in page


def test_at_most_five_comparisons_with_a_tasks_name_stand_outside_the_tasks():
    names, package = set(TASKS.names()), Path(fs.__file__).parent
    classes = {TASKS.get(name).__name__ for name in names}

    def compares(node):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("isinstance", "issubclass"):
            return any(getattr(each, "id", "") in classes for each in ast.walk(node.args[1]))
        if isinstance(node, ast.Dict):
            return sum(getattr(key, "value", None) in names for key in node.keys) > 1
        is_test = isinstance(node, ast.Compare | ast.MatchValue)
        return is_test and any(
            isinstance(each, ast.Constant) and each.value in names for each in ast.walk(node)
        )

    found = []
    in_pages = re.compile(rf"""(?:[=!]=|\bcase|\bin) *[\[(]?["'](?:{"|".join(names)})["']""")
    for path in package.rglob("*"):
        if path.suffix == ".py" and path.parent != package / "outputs" / "tasks":
            found += [
                f"{path}:{node.lineno}" for node in ast.walk(ast.parse(path.read_text())) if compares(node)
            ]
        elif path.suffix in (".js", ".html"):
            found += [f"{path}: {text}" for text in in_pages.findall(path.read_text())]
    assert len(found) <= 5, "\n".join(found)
