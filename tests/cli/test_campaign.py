import csv
import io
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import faultsift as fs
from tests.labelling.pools import reviews, truths, two_models, with_errors

PLUGIN = """
from dataclasses import dataclass
from faultsift.ranking.base import RANKERS, ScoreRanker

@RANKERS.register("surest-first")
@dataclass(frozen=True, kw_only=True)
class SurestFirst(ScoreRanker):
    "The surest first."

    def score(self, evidence):
        return evidence.pool.probs.max(axis=1)
"""
GREEDY = ("--method", "gini", "--audit-share", 0)


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reviews().save("pool.parquet")
    return lambda command, *more, pool="pool.parquet": cli("campaign", command, pool, *more)


def rows(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def ids(result):
    assert result.code == 0, result.err
    return [row["id"] for row in rows(result.out)]


def test_a_round_in_a_spreadsheet(run, tmp_path):
    pool, truth = with_errors(400)
    pool.save("big.parquet")
    where, batch = ("--campaign", "work/c.sqlite"), tmp_path / "batch.csv"
    assert run("next", "--count", 100, "--seed", 1, "--out", batch, *where, pool="big.parquet").code == 0
    asked = [int(row["id"]) for row in rows(batch.read_text())]
    batch.write_text("id;label\n" + "".join(f"{row};{truth[row]}\n" for row in asked[:90]))
    assert "not imported" in run("next", "--out", batch, *where, pool="big.parquet").err
    assert run("import", batch, "--by", "ana", "--json", *where, pool="big.parquet").json()[0]["added"] == 90

    status = run("status", "--json", "--confidence", 0.9, *where, pool="big.parquet").json()
    assert (
        status["faults"]
        == (truth != pool.predicted)[asked[:90]].sum()
        == sum(k["faults"] for k in status["kinds"])
    )
    assert (status["outstanding"], status["labellers"]) == (10, {"ana": 90})
    assert status["accuracy"]["audited"] + status["accuracy"]["unanswered"] == 20
    text = run("status", *where, pool="big.parquet").out
    assert "95% confidence" in text and "Faults left" in text and "Types of fault" in text
    later = run("next", "--out", batch, *where, pool="big.parquet")
    assert "10 are still outstanding" in later.err
    assert not {int(row["id"]) for row in rows(batch.read_text())} & set(asked)


def test_outstanding_inputs_are_written_again_or_released(run, tmp_path):
    first = run("next", "--count", 3, "--by", "ana", *GREEDY)
    assert rows(first.out)[2] == {
        "id": "c",
        "input": "'=dull",
        "predicted": "bad",
        "label": "",
        "seen": "s-4e65b2f0d",
    }
    assert ids(run("next", "--again")) == ["a", "b", "c"]
    assert run("release", "--by", "ben").out == "Released 0.\n"
    assert run("release", "--id", "b").out == "Released 1.\n"
    assert "End it in .csv" in run("next", "--out", "batch.pdf").err
    assert ids(run("next", *GREEDY)) == ["b", "d", "f"]
    assert run("next", "--again", "--out", "tasks.json").code == 0
    assert len(json.loads((tmp_path / "tasks.json").read_text())) == 5
    for name in ("empty.xlsx", "empty.xlsx", "tasks.json"):
        assert "no more inputs" in run("next", "--out", name).err


def test_a_batch_says_when_only_the_disputes_have_run_out(run):
    fs.Outputs(probs=[0.9, 0.8, 0.7]).save("old.parquet")
    fs.Outputs(probs=[0.9, 0.2, 0.7]).save("new.parquet")
    disputes = ("next", "--baseline", "old.parquet", "--audit-share", 1)
    assert ids(run(*disputes, pool="new.parquet")) == ["1"]
    notes = run(*disputes, pool="new.parquet").err
    assert "no more disputes" in notes and "--no-baseline" in notes and "Fill in" not in notes
    assert sorted(ids(run("next", "--no-baseline", "--audit-share", 1, pool="new.parquet"))) == ["0", "2"]


@pytest.mark.parametrize(("count", "cost"), [(1, "by 1 point\n"), (100, "by 100 points\n")])
def test_the_status_says_what_unanswered_audit_inputs_cost(run, count, cost):
    fs.Outputs(probs=[0.9] * 100).save("pool.parquet")
    run("next", "--method", "gini", "--audit-share", 1, "--count", count)
    assert cost in run("status").out


def test_conflicts_overwriting_undo_and_export(run, tmp_path):
    (tmp_path / "one.csv").write_text("id,label\na,2\nb,2\n")
    (tmp_path / "two.csv").write_text("id,label\nb,bad\nc,bad\n")
    assert run("import", "one.csv", "--by", "ana", "--first-label", 1).code == 0
    refused = run("import", "two.csv", "--by", "ben")
    assert (
        refused.code == 1
        and "1 added" in refused.out
        and "line 2, id b: 'bad' here, but 'ana'" in refused.out
    )
    assert "1 corrected" in run("import", "two.csv", "--by", "ben", "--overwrite").out
    assert run("undo", "--by", "ben").out == "Undid 1: b.\n"
    assert run("undo", "--id", "c").out == "Undid 1: c.\n"
    assert run("export", "--out", "all.csv").code == 0
    assert (tmp_path / "all.csv").read_text() == run("export").out
    assert [(row["id"], row["label"]) for row in rows(run("export").out)] == [
        (name, "good") for name in "aeb"
    ]


def test_an_import_numbers_labels_as_the_campaign_remembers(run, tmp_path):
    for name, options in (("b", ("--first-label", 1)), ("c", ()), ("d", ("--first-label", 0))):
        (tmp_path / "answers.csv").write_text(f"id,label\n{name},1\n")
        assert run("import", "answers.csv", *options).code == 0
    assert [row["label"] for row in rows(run("export").out)] == ["bad", "bad", "good"]


def test_labelling_in_the_terminal(run, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("/u\ng\npurple\n\n/u\n/n\n?\n/q\n"))
    assert "'purple' is not one class" in run("label", "--by", "ana", *GREEDY).out
    assert [row["label"] for row in rows(run("export").out)] == ["good", "good", "none of these", "unsure"]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n\n"))
    assert "id d" in run("label", "--count", 1, *GREEDY).out
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    last = run("label", *GREEDY)
    assert "awful" in last.out and "\x1b" not in last.out and "0 outstanding" in last.out


def test_blind_labelling_shows_nothing_that_a_model_said(run, tmp_path, monkeypatch):
    pool = fs.Outputs(probs=[[0.9, 0.1], [0.6, 0.4]], classes=["cat", "dog"], input=["purrs", "barks"])
    pool = pool.with_columns(attributes={"explanation": ["a cat"] * 2, "legs": [4, 4]})
    pool.with_opinion(pool, "other").save("pool.parquet")
    monkeypatch.setattr("sys.stdin", io.StringIO("/q\n\ndog\n"))
    shown = run("label", "--show", "legs").out
    assert "legs: 4" in shown and "cat" not in shown
    shown = run("label", "--blind", "--count", "1").out.partition("Recorded: dog")
    assert shown[1] and "is no answer" in shown[0] and "cat" not in shown[0] and "fault" not in shown[0]

    batch = run("next", "--blind").out
    assert list(rows(batch)[0]) == ["id", "input", "label", "seen"]
    assert list(rows(run("next", "--again", "--show", "legs").out)[0]) == [
        "id",
        "input",
        "label",
        "legs",
        "seen",
    ]
    assert "Did you mean 'legs'" in run("next", "--show", "leg").err
    (tmp_path / "batch.csv").write_text(batch.replace(",,", ",dog,"))
    run("import", "batch.csv")
    assert [row["label"] for row in rows(run("export").out)] == ["dog", "dog"]


def test_the_reference_and_method_are_remembered_and_needed_only_to_hand_out(run, tmp_path):
    pool, truth = with_errors(50, trace=with_errors(50, seed=1)[0].logits)
    pool.save("traced.parquet")
    pool.with_labels(truth).save("reference.parquet")
    options = ("--count", 2, "--audit-share", 0)
    first = ids(
        run("next", "--method", "mdsa", "--reference", "reference.parquet", *options, pool="traced.parquet")
    )
    assert len({*first, *ids(run("next", *options, pool="traced.parquet"))}) == 4
    (tmp_path / "reference.parquet").unlink()
    assert "Give --reference" in run("next", pool="traced.parquet").err
    assert run("status", "--json", pool="traced.parquet").json()["method"] == "mdsa"


def test_a_plugins_ranker(run, tmp_path, monkeypatch):
    from faultsift.ranking.base import RANKERS

    RANKERS.names()
    monkeypatch.setattr(RANKERS, "_members", dict(RANKERS._members))
    (tmp_path / "surest.py").write_text(PLUGIN)
    assert ids(run("next", "--count", 1, "--plugin", "surest.py", "--method", "surest-first")) == ["f"]


def test_nothing_of_the_users_is_written_over(run, tmp_path):
    assert "There is no campaign" in run("status").err
    assert not list(tmp_path.glob("*.sqlite"))
    run("next", "--count", 1)
    pool = (tmp_path / "pool.parquet").read_bytes()
    for command in ("next", "export"):
        assert run(command, "--out", "pool.parquet").code == 1
        assert "would be lost" in run(command, "--out", "pool.campaign.sqlite").err
    assert (tmp_path / "pool.parquet").read_bytes() == pool
    assert run("status", "--json").json()["outstanding"] == 1


def test_a_correction_that_is_not_imported_is_not_written_over(run, tmp_path):
    (batch := tmp_path / "batch.csv").write_text("id,label\na,good\n")
    run("import", batch)
    batch.write_text("id,label\na,bad\n")
    assert "not imported" in run("next", "--out", batch).err and batch.read_text() == "id,label\na,bad\n"
    run("import", batch, "--overwrite")
    assert run("next", "--out", batch).code == 0


@pytest.mark.parametrize("version", [1, 2])
def test_answers_come_out_when_the_pool_is_overwritten(run, tmp_path, version):
    with closing(sqlite3.connect("pool.campaign.sqlite")) as database:
        database.executescript((Path(__file__).parents[1] / "labelling/fixtures/version-1.sql").read_text())
    whole = rows(run("export").out) if version == 2 else None
    fs.Outputs.concatenate([reviews(), fs.Outputs(probs=[0.2], ids=["g"], classes=["bad", "good"])]).save(
        "pool.parquet"
    )
    assert "campaign carry" in run("status").err
    exported = rows(run("export").out)
    assert [(row["id"], row["label"], row["by"]) for row in exported if not row["copy_of"]] == [
        ("a", "good", "ben"),
        ("b", "unsure", "ana"),
        ("c", "none of these", "ben"),
    ]
    carried = run("carry", "pool.parquet")
    if version == 1:
        assert "needs its own pool" in carried.err
    else:
        assert "Batch 2" in carried.out and exported == whole == rows(
            run("export", pool="pool.campaign.sqlite").out
        )


def test_carry_gate_and_compare(run, cli, tmp_path):
    old, new = two_models("classification", 2000)
    old.without_labels().save("old.parquet")
    new.without_labels().save("new.parquet")

    def label(pool, *options):
        asked = ids(run("next", "--method", "gini", "--audit-share", 1, *options, pool=pool))
        fs.Outputs(probs=new.probs, ids=new.ids, classes=new.classes).with_labels(truths(new, asked)).save(
            "a.parquet"
        )
        assert run("import", "a.parquet", pool=pool).code == 0

    assert cli("gate", "old.parquet", "--accuracy", 0.7).code == 4
    label("old.parquet", "--count", 200)
    assert run("carry", "new.parquet", "--baseline", "old.parquet", pool="old.parquet").code == 0
    assert "may hold answers" in run("carry", "new.parquet", pool="old.parquet").err
    assert [cli("gate", "new.parquet", "--accuracy", bar).code for bar in (0.7, 0.99)] == [0, 3]
    undecided = cli("gate", "new.parquet", "--drop", 0, "--json", "--junit", "g.xml", "--markdown", "g.md")
    assert undecided.code == 4 and json.loads(undecided.out)["labels_needed"] > 0
    assert 'errors="1"' in Path("g.xml").read_text() and "Undecided" in Path("g.md").read_text()
    label("new.parquet", "--count", 200)
    assert cli("gate", "new.parquet", "--drop", 0).code == 0
    change = run("status", "--json", pool="new.parquet").json()["change"]
    assert cli("compare", "old.parquet", "new.parquet", "--json").json()["change"] == change
    assert run("status", "--no-baseline", "--json", pool="new.parquet").json()["change"] is None
    new.save("labelled.parquet")
    assert "exactly" in cli("gate", "labelled.parquet", "--accuracy", 0.7).out


@pytest.mark.parametrize(
    ("task", "typed", "labels"),
    [
        ("regression", "\nmany\n-1\n?\n", ["-1", "unsure"]),
        ("multilabel", "o, c\n/n\n", ["cat; owl", "none of these"]),
        ("verdict", "\nf\ntoo long\n4\n", ["pass", "fail"]),
    ],
)
def test_every_task_in_the_terminal(run, monkeypatch, task, typed, labels):
    two_models(task, 20)[0].with_columns(attributes={"stars": [4] * 20}).save("pool.parquet")
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    assert "stars: 4" in run("label", "--method", "random").out
    exported = rows(run("export").out)
    assert [row["label"] for row in exported] == labels
    assert exported[1].get("note") == ("too long" if task == "verdict" else None)


def test_a_batch_of_verdicts_asks_about_the_baseline_too(run, tmp_path):
    for name, outputs in (("old", ["a", "b"]), ("new", ["a", "=B"])):
        fs.Outputs(output=outputs).save(f"{name}.parquet")
    options = ("--baseline", "old.parquet", "--audit-share", 1, "--method", "random")
    (row,) = rows(run("next", *options, pool="new.parquet").out)
    assert (row["output"], row["baseline"]) == ("'=B", "b")
    row |= {"label": "pass", "baseline_label": "fail"}
    (tmp_path / "batch.csv").write_text(f"{','.join(row)}\n{','.join(row.values())}\n")
    assert run("import", "batch.csv", pool="new.parquet").code == 0
    assert "+50.00%, exactly; 1 fixed and 0 broken" in run("status", pool="new.parquet").out


def test_how_a_table_is_read_is_remembered_and_its_odd_labels_block_nothing(run, tmp_path):
    (tmp_path / "p.csv").write_text("key,guess,truth\nx,1.0,?\ny,2.0,lots\n")
    reading = ("--columns", "id=key,value=guess,label=truth", "--tolerance", "10%", "--method", "random")
    assert sorted(ids(run("next", *reading, pool="p.csv"))) == ["x", "y"]
    (tmp_path / "a.csv").write_text("name,mine,theirs\nx,1.05,7\ny,3,7\n")
    assert run("import", "a.csv", "--columns", "id=name,label=mine", pool="p.csv").code == 0
    assert run("status", "--json", pool="p.csv").json()["faults"] == 1


def test_columns_that_only_the_reference_has_are_remembered_for_it_alone(run, tmp_path):
    (tmp_path / "p.csv").write_text("id,prob_a,prob_b\nx,.6,.4\ny,.1,.9\n")
    (tmp_path / "r.csv").write_text("id,prob_a,prob_b,checked\nu,.6,.4,b\nv,.1,.9,b\n")
    options = ("--reference", "r.csv", "--columns", "label=checked")
    assert ids(run("next", "--count", 1, *options, *GREEDY, pool="p.csv")) == ["x"]
    assert run("status", pool="p.csv").code == 0 and ids(run("next", *GREEDY, pool="p.csv")) == ["y"]


def test_skipped_and_suspect_inputs_fill_a_batch(run, tmp_path):
    reviews().with_labels(["bad", "good", "bad", "good", "bad", "good"]).save("pool.parquet")
    (tmp_path / "a.csv").write_text("id,label\na,?\n")
    run("import", "a.csv")
    assert ids(run("next", "--skipped")) == ["a"]
    assert ids(run("next", "--suspects", "--count", 1)) == ["f"]
    assert "No slice is '1'. None stands out" in run("next", "--slice", 1).err
    assert run("import", "a.csv").code == 0 and ids(run("next", "--again")) == ["f"]
    assert [row["input"] for row in rows(run("export", "--given").out)][:3] == ["so-so", "fine", "'=dull"]
