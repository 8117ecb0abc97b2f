"""The tutorial's four weeks, word for word, from an installed wheel in an empty folder."""

import csv
import json
import os
import re
import shutil
import signal
import subprocess
import time

import numpy as np

import faultsift as fs
from examples.shop import review
from faultsift.labelling.from_files import export_campaign
from tests.docs.runner import commands, examples, first_missing
from tests.pipeline.project import CHECKOUT, Project

PAGE = (CHECKOUT / "docs/tutorials/weekly.md").read_text()
CAMPAIGN = "labels/model/pool.campaign.sqlite"


def installed(tmp_path):
    checkout, site = Project.checkout(tmp_path / "checkout"), tmp_path / "site"
    checkout.run(
        f"python -m pip install -q --no-index --no-deps --no-build-isolation --no-compile -t {site} ."
    )
    project = Project(tmp_path / "team", site)
    project.env["PATH"] = f"{site / 'bin'}{os.pathsep}{project.env['PATH']}"
    return project


def play(project, week, before_a_run=lambda: None):
    printed = {}
    for _, code, shown in examples(PAGE.split("\n## Week ")[week]):
        outputs = []
        for command in commands(code):
            if command.startswith("faultsift run"):
                before_a_run()
            printed[command] = project.run(command, shell=True)
            outputs.append(printed[command])
            assert "lay where the pipeline deletes" not in printed[command]
            if " && cd " in command:
                project.folder = (project.folder / command.split()[-1]).resolve()
        assert first_missing(shown, "".join(outputs)) is None, f"{code}\n{''.join(outputs)}"
    return printed


def kill_while_it_carries(project):
    campaign = project.folder / CAMPAIGN
    before, command = campaign.stat().st_mtime_ns, ["snakemake", "--cores", "2"]
    with subprocess.Popen(command, cwd=project.folder, env=project.env, start_new_session=True) as run:
        while campaign.stat().st_mtime_ns == before and run.poll() is None:
            time.sleep(0.005)
        os.killpg(run.pid, signal.SIGKILL)
    assert not (project.folder / "results/model/gate.json").exists()  # last week's said "pass"


def rows_captured(project):
    stores = project.folder.glob("results/cache/rows/kept/*")
    return sorted(sorted(len(np.load(part)["keys"]) for part in store.glob("*.npz")) for store in stores)


def true_accuracy(project):
    pool = fs.read_outputs(project.folder / "results/subjects/model/outputs/pool.parquet")
    return np.mean(np.take(pool.classes, pool.predicted) == [review(int(id_))[1] for id_ in pool.ids])


def answers(*files):
    rows = (row for file in files for row in csv.DictReader(file.read_text("utf-8-sig").splitlines()))
    return {row["id"]: row["label"] for row in rows}


def test_four_weeks(tmp_path):
    project = installed(tmp_path)
    shutil.copy(CHECKOUT / "examples/shop.py", project.folder)
    (project.folder / "model.py").write_text(re.search(r"```py\n(.*?)```", PAGE, re.S)[1])

    play(project, 1)
    assert len((project.folder / "params.yaml").read_text().splitlines()) < 20
    accuracy = project.metrics()["model"]["accuracy"]
    truth = true_accuracy(project)
    assert round(truth, 2) == 0.92 and 0.75 <= accuracy["low"] < truth < accuracy["high"]

    play(project, 2, lambda: kill_while_it_carries(project))
    assert true_accuracy(project) < truth - 0.02
    assert rows_captured(project) == [[24, 76, 1000], [76, 1024]]
    assert all(
        (project.folder / "results/model" / name).is_file() for name in ("report.html", "to-label.csv")
    )
    assert "To release it anyway" in project.run("faultsift promote", code=1)

    printed = play(project, 3)
    assert true_accuracy(project) > truth - 0.02
    assert "model.accuracy.low" in printed["dvc metrics diff"]
    assert len(rows_captured(project)) == 1
    assert '"series": "change in accuracy"' in project.run("dvc plots diff --json")

    play(project, 4)
    export_campaign(project.folder / CAMPAIGN, None, tmp_path / "kept.csv")
    assert answers(tmp_path / "kept.csv") == answers(*project.folder.glob("labels/model/*.csv"))
    assert len(answers(tmp_path / "kept.csv")) == 200
    history = list(
        csv.DictReader((project.folder / "results/tables/model/history.csv").read_text().splitlines())
    )
    assert [step["Verdict"] for step in history[:3]] == ["pass", "fail", "pass"]
    assert [step["Drift"] != "none" for step in history] == [False, False, False, True]
    assert json.loads((project.folder / "results/model/gate.json").read_text())["left_out"] == []
