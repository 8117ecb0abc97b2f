"""A new task, metric, grader and file format, each in one file, used from the command line."""

import csv
from pathlib import Path

import pytest

from faultsift.outputs.readers.formats.base import FORMATS
from tests.plugins import HERE, SPANS, forget_plugins_later

PLUGINS = [SPANS, HERE / "found_spans.py", HERE / "capitals.py", HERE / "tags_format.py"]
WRONG = [f"t{row}" for row in range(0, 40, 5)]
"""Here the tagger also marks a verb, with little confidence. So 40 of its 48 spans are right."""


@pytest.fixture
def run(cli, monkeypatch):
    """Each command starts without the plug-ins, as a process of its own would."""

    def run(*arguments, code=0):
        with monkeypatch.context() as patch:
            forget_plugins_later(patch, FORMATS)
            result = cli(*arguments, *(word for path in PLUGINS for word in ("--plugin", path)))
        assert result.code == code, result.err
        return result

    return run


def test_from_a_new_format_to_the_gate_and_the_report(run, cli):
    lines = (f"t{row} | Ada saw {row} | 0:3:0.99 4:7:{0.01 if row % 5 else 0.6}" for row in range(40))
    Path("tagged.tags").write_text("\n".join(lines))
    ranked = csv.DictReader(run("rank", "tagged.tags", "--task", "spans", "--budget", 8).out.splitlines())
    assert {(row["id"], row["predicted"]) for row in ranked} == {(name, "0-3 4-7") for name in WRONG}
    strict = run("rank", "tagged.tags", "--task", "spans", "--threshold", 0.7).out
    assert "4-7" not in strict

    graded = run(
        "grade", "tagged.tags", "--task", "spans", "--grader", "capitals", "--out", "p.parquet", "--json"
    )
    assert graded.json()["mean"] == 0.8
    assert "--plugin" in cli("rank", "p.parquet").err

    proved, disproved = "span-precision >= 0.8", "span-precision >= 0.85"
    run("campaign", "next", "p.parquet", "--count", 40, "--require", proved, "--out", "batch.csv")
    run("gate", "p.parquet", "--require", proved, code=4)
    with Path("batch.csv").open(encoding="utf-8-sig") as batch:
        answers = [f"{row['id']},0-3" for row in csv.DictReader(batch)]
    Path("answers.csv").write_text("\n".join(["id,label", *answers]))
    run("campaign", "import", "p.parquet", "answers.csv")
    assert run("campaign", "status", "p.parquet", "--json").json()["faults"] == 8
    assert "83.33%" in run("gate", "p.parquet", "--require", proved).out
    assert "0-3 4-7" in run("campaign", "export", "p.parquet").out

    run("report", "p.parquet", "--campaign", "p.campaign.sqlite")
    page = Path("report.html").read_text()
    assert all(text in page for text in ("right on 80.0% of 40", "0-3 4-7", "span-precision", "capitals"))
    run("gate", "p.parquet", "--require", disproved, code=3)
    assert "capitals" in run("methods", "graders").out
