"""No command writes over people's work or widens who may read it, and each may repeat itself."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer

import faultsift as fs
from faultsift.cli.app import build_app
from tests.generation.toys import toy_images
from tests.labelling.pools import reviews

TOY = "--model tests.generation.toys:toy_model --data images.npz"
RECIPES = {
    "art generate --out": ("--dimension 2 --count 3", "x.csv"),
    "art simulate --out": ("--algorithm random --runs 2", "x.csv"),
    "attack --out": (f"{TOY} --method fgsm", "x/outputs.parquet"),
    "behaviour --out": (
        "--model tests.generation.test_behaviour:model --classes bad,good --data texts.csv --tests negation",
        "x/cases.csv",
    ),
    "campaign export --out": ("pool.parquet", "x.csv"),
    "campaign next --out": ("pool.parquet --count 1", "x.csv"),
    "capture --out": (TOY, "x.parquet"),
    "compare --labels-out": ("pool.parquet pool.parquet --labels labels.csv", "x.csv"),
    "compare --out": ("pool.parquet pool.parquet", "x.csv"),
    "encode --out": ("replies.csv --encoder tests.cli.test_overwriting:lengths", "x.parquet"),
    "gate --junit": ("pool.parquet --accuracy 0.01", "x.csv"),
    "gate --markdown": ("pool.parquet --accuracy 0.01", "x.csv"),
    "generate --out": (f"{TOY} --count 2 --steps 2", "x/outputs.parquet"),
    "grade --out": ("replies.csv --grader exact", "x.parquet"),
    "lstm --output": ("--model tests.generation.lstm.models:Series --data series.npz", "x.csv"),
    "opinion --out": ("pool.parquet pool.parquet", "x.parquet"),
    "plan --out": ("--preset smoke", "x.csv"),
    "plan --stages": ("--preset smoke", "x/data.txt"),
    "rank --out": ("pool.parquet --method gini", "x.csv"),
    "report --out": ("pool.parquet --method gini", "x.csv"),
    "sample --out": ("digits --size 3", "x.parquet"),
    "suspects --out": ("pool.parquet", "x.csv"),
}
"""For each option that names something to write: the other arguments, and the file that is made."""


def writers(command=None, words=()):
    """Every option of the command line that names something to write."""
    command = command or typer.main.get_command(build_app())
    for name, inner in getattr(command, "commands", {}).items():
        yield from writers(inner, (*words, name))
    for option in command.params:
        if option.type.name == "path" and re.search(
            "^(out|.*_out|output|stages) |[wW]rite", f"{option.name} {option.help}"
        ):
            yield " ".join((*words, option.opts[0]))


def lengths(texts):
    return np.array([[len(text), 1.0] for text in texts])


@pytest.fixture
def run(cli):
    reviews().save("pool.parquet")
    with fs.Campaign(reviews(), "gini", path="pool.campaign.sqlite") as campaign:
        campaign.record({"b": "bad", "d": "good"})
    return lambda line: cli(*line.split())


def fill(path):
    """Answer for the first row, as a person would."""
    sheet = Path(path).suffix == ".xlsx"
    table = (pd.read_excel if sheet else pd.read_csv)(path, dtype=str)
    table["label"] = table.get("label", pd.Series(dtype=str))
    table.loc[0, "label"] = "good" if table.loc[0, "label"] == "bad" else "bad"
    (table.to_excel if sheet else table.to_csv)(path, index=False)


def is_refused(result, path, before):
    return result.code == 1 and "would be lost" in result.err and Path(path).read_bytes() == before


@pytest.mark.parametrize("writer", list(writers()))
def test_every_writer(run, writer):
    arguments, target = RECIPES[writer]
    np.savez("images.npz", x=toy_images())
    np.savez("series.npz", x=np.zeros((4, 2, 2)))
    Path("texts.csv").write_text("text\nThe film was dull.\n")
    Path("replies.csv").write_text("id,input,output,expected\na,Two and two?,4,4\n")
    Path("labels.csv").write_text("id,label\nb,bad\n")
    for source in Path().iterdir():
        source.chmod(0o600)
    command, _, option = writer.rpartition(" ")
    line, target = f"{command} {arguments} {option} {target.partition('/')[0]}", Path(target)
    target.parent.mkdir(exist_ok=True)

    answers = pd.DataFrame({"id": ["c"], "label": ["good"]})
    campaign = Path("pool.campaign.sqlite").read_bytes()
    batch = answers.to_parquet() if target.suffix == ".parquet" else answers.to_csv(index=False).encode()
    for work in (campaign, batch):
        target.write_bytes(work)
        assert is_refused(result := run(line), target, work), result.err

    if command != "lstm":  # which sets its earlier run aside
        target.unlink()
        assert run(line).code == 0
        has_source = command.split()[0] not in ("art", "plan", "sample")
        assert target.stat().st_mode & 0o077 == (0 if has_source else usual())
        assert run(line).code == 0


def usual():
    Path("usual").touch()
    return Path("usual").stat().st_mode & 0o077


def test_a_journal_and_a_file_that_is_read_are_refused(run):
    assert (
        "belongs to a campaign"
        in run("gate pool.parquet --accuracy 0.5 --markdown pool.campaign.sqlite-journal").err
    )
    Path("known.csv").write_text("id,bad,good,label\nz,0.9,0.1,bad\n")
    os.link("known.csv", "linked.csv")
    assert run("campaign next pool.parquet --count 1 --reference known.csv").code == 0
    assert "one of the inputs" in run("campaign next pool.parquet --out linked.csv").err


@pytest.mark.parametrize(
    "line",
    [
        "campaign next pool.parquet --count 1 --out x.xlsx",
        "campaign export pool.parquet --out x.csv",
        "rank pool.parquet --method gini --out x.csv",
        "suspects pool.parquet --out x.csv",
    ],
)
def test_an_edited_output_is_kept_until_it_is_imported(run, line):
    path = line.split()[-1]
    run(line)
    fill(path)
    before = Path(path).read_bytes()
    assert is_refused(run(line), path, before)
    assert run(f"campaign import pool.parquet {path} --overwrite").code == 0
    assert run(line).code == 0


def test_an_export_follows_corrections_but_is_kept_from_a_campaign_that_lacks_its_answers(run):
    export = "campaign export pool.parquet --out x.csv"
    shutil.copy("pool.campaign.sqlite", "older.sqlite")
    with fs.Campaign(reviews(), path="pool.campaign.sqlite") as campaign:
        campaign.export("x.csv")
        campaign.undo(["b"])
        campaign.record({"c": "good", "d": "bad"})
    assert run(export).code == 0 and list(pd.read_csv("x.csv")["id"]) == ["d", "c"]
    before = Path("x.csv").read_bytes()
    Path("older.sqlite").replace("pool.campaign.sqlite")
    assert is_refused(run(export), "x.csv", before)


@pytest.mark.parametrize("text", ["c;good\nf;bad\n", "id,mood\nc,good\n", "id,label,note\nc,,Looks odd\n"])
def test_answers_count_however_they_are_saved(run, text):
    Path("x.csv").write_text(text, encoding="utf-16")
    assert is_refused(run("rank pool.parquet --method gini --out x.csv"), "x.csv", text.encode("utf-16"))


def test_tasks_for_label_studio_are_replaced_but_not_its_annotations(run):
    line = "campaign next pool.parquet --count 1 --out x.json"
    Path("x.json").write_text('[{"data": {"input_id": "c", "text": "dull", "predicted": "bad"}}]')
    assert run(line).code == 0
    result = '{"result": [{"from_name": "label", "value": {"choices": ["good"]}}]}'
    Path("x.json").write_text(f'[{{"data": {{"input_id": "c"}}, "annotations": [{result}]}}]')
    assert is_refused(run(line), "x.json", Path("x.json").read_bytes())


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664], ids=oct)
def test_a_pool_keeps_its_mode_and_passes_on_its_privacy(run, mode):
    Path("pool.parquet").chmod(mode)
    assert run("encode pool.parquet --encoder tests.cli.test_overwriting:lengths").code == 0
    assert Path("pool.parquet").stat().st_mode & 0o777 == mode

    pool = fs.read_outputs("pool.parquet")
    pool.take([0, 1]).save("part.parquet")
    fs.report(pool, method="gini", out="report.html")
    with fs.Campaign(pool, "gini", path="own.sqlite") as campaign:
        campaign.export("answers.csv")
        campaign.carry(pool, path="carried.sqlite").close()
    for name in ("part.parquet", "report.html", "own.sqlite", "answers.csv", "carried.sqlite"):
        assert Path(name).stat().st_mode & 0o044 == mode & usual() & 0o044, name
