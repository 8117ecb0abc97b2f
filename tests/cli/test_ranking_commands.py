import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

import faultsift as fs
from tests.pools import made_up

BAD_RANKERS = Path(__file__).parents[1] / "bad_rankers.py"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pool.csv").write_text(
        "id,prob_cat,prob_dog,label\na,0.9,0.1,cat\n007,0.4,0.6,cat\nc,0.8,0.2,dog\n=A1,0.3,0.7,dog\n"
    )
    made_up(layers=True).save("pool.parquet")
    made_up(200, seed=1, layers=True).save("reference.parquet")


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_rank_writes_csv_and_notes_apart(cli):
    result = cli("rank", "pool.csv", "--method", "maxp", "--budget", 2)
    assert result.out.startswith("rank,id,predicted,score")
    assert [(row["id"], round(float(row["score"]), 3)) for row in rows(result.out)] == [
        ("007", 0.4),
        ("'=A1", 0.3),
    ]
    assert "own labels are ignored" in result.err


@pytest.mark.parametrize("method", ["gini", "sift", "d-drt-p:k=3"])
def test_rank_agrees_with_python(cli, method):
    Path("labels.csv").write_text("id,label\n5,1\n2,0\n")
    assert (
        cli(
            "rank",
            "pool.parquet",
            "--method",
            method,
            "--labels",
            "labels.csv",
            "--seed",
            2,
            "--out",
            "o.csv",
        ).code
        == 0
    )
    expected = fs.rank(fs.read_outputs("pool.parquet"), method, {5: 1, 2: 0}, seed=2)
    assert [row["id"] for row in rows(Path("o.csv").read_text())] == expected["id"].tolist()


def test_labels_from_one_need_the_option(cli):
    Path("labels.csv").write_text("id,label\n0,3\n")
    assert "--first-label" in cli("rank", "pool.parquet", "--labels", "labels.csv").err
    assert len(rows(cli("rank", "pool.parquet", "--labels", "labels.csv", "--first-label", 1).out)) == 119


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rank", "missing.csv"], "missing.csv"),
        (["rank", "pool.csv", "--out", "pool.csv"], "would be lost"),
        (["evaluate", "pool.csv", "--method", "deeprank"], "deeprank needs a labelled reference"),
        (["rank", "pool.csv", "--out", "next.xlsx"], "would hold CSV"),
        (["compare", "pool.csv", "pool.csv", "--labels-out", "labels.JSON"], "would hold CSV"),
        (["compare", "pool.csv", "pool.csv", "--out", "a.csv", "--labels-out", "./a.csv"], "are both a.csv"),
        (["methods", "rankerz"], "Did you mean 'rankers'"),
    ],
)
def test_errors_are_messages(cli, arguments, message):
    result = cli(*arguments)
    assert (result.code, result.out) == (1, "")
    assert message in result.err


def test_evaluate_on_a_case_worked_by_hand(cli):
    result = cli("evaluate", "pool.csv", "--method", "gini", "--json").json()
    assert (result["inputs"], result["faults"]) == (4, 2)
    gini = result["methods"]["gini"]  # the faults come first and third
    assert (gini["apfd"], gini["apfd_normalized"], gini["rauc"]) == pytest.approx((0.625, 0.75, 6 / 7))
    assert "0.750" in cli("evaluate", "pool.csv", "--method", "gini").out


def test_evaluate_defaults_to_sift_and_skips_what_cannot_run(cli):
    options = ["--reference", "reference.parquet", "--repeats", 2, "--batch", 40, "--json"]
    assert list(cli("evaluate", "pool.parquet", *options).json()["methods"]) == ["sift"]
    everything = cli("evaluate", "pool.csv", "--method", "all", "--json").json()
    assert "random" in everything["methods"]
    assert "dsa" in everything["skipped"]


def test_evaluate_reports_undefined_measures(cli):
    Path("labels.csv").write_text("id,label\n007,dog\nc,cat\n")
    result = cli("evaluate", "pool.csv", "--labels", "labels.csv", "--method", "gini", "--json").json()
    assert result["methods"]["gini"]["apfd"] is None
    assert result["undefined"] == "the pool has no faults"


@pytest.mark.parametrize(
    ("pool", "reference", "shared"),
    [("pool", "pool", 120), ("hashed", "part", 7), ("pool", "part", 0)],
)
def test_evaluate_notes_a_reference_that_gives_the_answers_away(cli, pool, reference, shared):
    hashed = made_up(digest=[f"digest {row}" for row in range(120)])
    hashed.save("hashed.parquet")
    hashed.take(range(7)).save("part.parquet")
    result = cli("evaluate", f"{pool}.parquet", "--reference", f"{reference}.parquet", "--method", "gini")
    assert result.code == 0
    assert (f"holds {shared} of the pool's inputs" in result.err) == bool(shared) == bool(result.err)


def test_a_bad_ranker_fails_its_own_row():
    methods = [f"--method={name}" for name in ("crashes", "gives-nan", "repeats", "gini")]
    command = [
        sys.executable,
        "-m",
        "faultsift",
        "evaluate",
        "pool.csv",
        "--plugin",
        BAD_RANKERS,
        *methods,
        "--json",
    ]
    results = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["methods"]
    assert "oops" in results["crashes"]["failed"]
    assert "nan" in results["gives-nan"]["failed"]
    assert "repeated the id 'a'" in results["repeats"]["failed"]
    assert results["gini"]["apfd"] == 0.625


def test_methods_lists_needs_and_options(cli):
    families = cli("methods", "--json").json()
    rankers = {member["name"]: member for member in families["rankers"]}
    assert set(rankers["dsa"]["needs"]) == {"trace", "reference"}
    assert rankers["gini-entropy"]["options"]["w"] == 0.5
    assert all(member["description"] for members in families.values() for member in members)
    assert "Gini impurity" in cli("methods", "rankers").out


def test_compare_carries_labels_over_by_id_and_class_name(cli):
    Path("old.csv").write_text(
        "id,prob_cat,prob_dog\nfixed,1,0\nbroken,1,0\nsame,0,1\nsure,1,0\nunsure,1,0\ngone,1,0\n"
    )
    Path("new.csv").write_text(
        "id,prob_dog,prob_cat\nsure,.9,.1\nunsure,.6,.4\nsame,1,0\nbroken,1,0\nfixed,1,0\n"
    )
    Path("labels.csv").write_text("id,label\nfixed,dog\nbroken,cat\nsame,cat\ngone,cat\n")
    arguments = ["compare", "old.csv", "new.csv", "--labels", "labels.csv", "--method", "gini"]
    listed = rows(cli(*arguments, "--labels-out", "carried.csv").out)
    assert [list(row.values())[:5] for row in listed] == [
        ["broken", "broken", "cat", "dog", "cat"],
        ["fixed", "fixed", "cat", "dog", "dog"],
        ["disputed", "unsure", "cat", "dog", ""],
        ["disputed", "sure", "cat", "dog", ""],
    ]
    carried = {row["id"]: row["label"] for row in rows(Path("carried.csv").read_text())}
    assert carried == {"same": "cat", "broken": "cat", "fixed": "dog"}
    counts = cli(*arguments, "--budget", 1, "--json").json()
    assert (counts["shared"], counts["old_faults"], counts["new_faults"], counts["disputed"]) == (
        5,
        2,
        2,
        ["unsure"],
    )
    assert "no name in common" in cli("compare", "old.csv", "pool.parquet").err


def test_compare_lets_a_labels_file_correct_both_pools(cli):
    Path("old.csv").write_text("id,prob_cat,prob_dog,label\na,1,0,cat\nb,1,0,cat\n")
    Path("new.csv").write_text("id,prob_dog,prob_cat,label\na,1,0,cat\nb,1,0,cat\n")
    Path("labels.csv").write_text("id,label\na,dog\n")
    result = cli("compare", "old.csv", "new.csv", "--labels", "labels.csv", "--json").json()
    assert (result["fixed"], result["broken"]) == (["a"], ["b"])


@pytest.mark.parametrize("column", ["input", "digest"])
@pytest.mark.parametrize("order", [[0, 1, 2], [1, 0, 2], [1, 2, 0]])
def test_compare_pairs_row_numbers_by_their_content(cli, column, order):
    old = made_up(3, **{column: list("abc")})
    old.save("old.parquet")
    old.take(order).with_columns(ids=range(3)).save("new.parquet")
    old.with_columns(**{column: list("xyz")}).save("other.parquet")
    result = cli("compare", "old.parquet", "new.parquet", "--json").json()
    assert (result["shared"], result["change"]["disputed"]) == (3, 0)
    assert "do not seem to match" in cli("compare", "old.parquet", "other.parquet").err
    assert cli("compare", "old.parquet", "other.parquet", "--match", "id", "--json").json()["shared"] == 3


def test_rank_learns_from_a_campaign_and_points_one_out(cli, tmp_path):
    (pool := tmp_path / "pool.csv").write_text("id,a,b\nx,0.5,0.5\ny,0.6,0.4\nz,0.9,0.1\n")
    (tmp_path / "labels.csv").write_text("id,label\nx,b\n")
    assert cli("campaign", "import", pool, tmp_path / "labels.csv").code == 0
    assert "has 1 answer." in cli("rank", pool, "--method", "gini").err
    ranked = cli("rank", pool, "--method", "gini", "--campaign", tmp_path / "pool.campaign.sqlite")
    assert [line.split(",")[1] for line in ranked.out.splitlines()] == ["id", "y", "z"]


@pytest.mark.parametrize("method", ["gini", "sift"])
def test_a_label_that_is_no_class_does_not_block_ranking(cli, tmp_path, method):
    (pool := tmp_path / "pool.csv").write_text("id,prob_a,prob_b,label\nx,0.5,0.5,a\ny,0.6,0.4,c\n")
    ranked = cli("rank", pool, "--method", method)
    assert (ranked.code, len(ranked.out.splitlines())) == (0, 3)
    assert "line 3: the label 'c' is not a class" in ranked.err
    assert "none of these" in cli("evaluate", pool).err
