"""Users' own models, files and rankers in the real pipeline."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.pipeline.project import CHECKOUT, Project, small_smoke
from tests.pools import made_up

NETWORK = """
from torch import nn

def build():
    return nn.Sequential(nn.Linear(6, 8), nn.ReLU(), nn.Linear(8, 3))
"""


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def own(subjects, methods, **more):
    values = {**small_smoke(), "subjects": subjects, "inspection": {"method": "gini", "budget": 5}, **more}
    values["leaderboard"]["methods"] = methods
    return values


def test_bad_rankers_fail_their_own_rows_and_are_tried_again(project):
    folder = project.folder
    np.savez(folder / "ready.npz", probs=made_up().probs, label=made_up().labels)
    np.save(folder / "unlabelled.npy", made_up().probs)
    made_up(seed=1).save(folder / "reference.parquet")
    shutil.copy(CHECKOUT / "tests/bad_rankers.py", folder)
    shutil.copy(CHECKOUT / "examples/new_ranker.py", folder)
    subjects = {"ready": {"outputs": "ready.npz", "reference": "reference.parquet"}}
    bad = ["crashes", "crashes:hard", "gives-nan", "repeats"]
    plugins = ["bad_rankers.py", "new_ranker.py"]
    project.write_params(own(subjects, ["neighbours", "mdsa", *bad], plugins=plugins))

    log = project.run("faultsift run")
    methods = project.metrics()["leaderboard"]["ready"]["pool"]["methods"]
    assert [method for method, figures in methods.items() if "failed" in figures] == bad
    assert "SIGSEGV" in methods["crashes:hard"]["failed"]
    assert methods["neighbours"]["apfd_normalized"] > 0.7
    assert "FAILED" in log
    assert "Traceback" not in log
    page = (folder / "results/report.html").read_text()
    assert "&lt;b&gt;oops" in page
    assert "needs a trace" in page  # mdsa is skipped

    subjects["unlabelled"] = {"outputs": "unlabelled.npy"}
    project.write_params(own(subjects, ["neighbours", "crashes"], plugins=plugins))
    again = project.computed("faultsift run")
    assert {job for job in again if job.startswith("rank ready")} == {"rank ready-crashes"}
    assert len((folder / "results/inspection/unlabelled.csv").read_text().splitlines()) == 6
    assert list(project.metrics()["leaderboard"]) == ["ready"]


def test_new_weights_rerun_the_capture_under_dvc(project):
    import torch
    from safetensors.torch import save_file

    def save_weights(seed):
        torch.manual_seed(seed)
        namespace = {}
        exec(NETWORK, namespace)
        save_file(namespace["build"]().state_dict(), project.folder / "net.safetensors")

    save_weights(0)
    (project.folder / "nets.py").write_text(NETWORK)
    np.savez(project.folder / "test.npz", x=made_up().trace, y=made_up().labels)
    subject = {"model": "nets:build", "weights": "net.safetensors", "data": "test.npz", "layers": True}
    project.write_params(own({"mine": subject}, ["gini"]))
    for command in ("git init -q", "dvc init -q", "faultsift init --dvc"):
        project.run(command)

    assert "capture mine" in project.computed("dvc repro")
    assert "tknc" in (project.folder / "results/tables/inspection/mine-coverage.csv").read_text()
    assert "'models' didn't change" in project.run("dvc repro")
    save_weights(1)
    assert {"capture mine", "rank mine-gini"} <= project.computed("dvc repro")


def test_answers_outlive_a_rerun_a_repair_and_pruning(project, cli, monkeypatch):
    monkeypatch.chdir(project.folder)
    np.save("scores.npy", made_up().probs)
    Path("scores.npy").chmod(0o600)
    project.write_params(own({"ready": {"outputs": "scores.npy"}}, ["gini"]))
    project.run("faultsift run")
    assert not Path("results/report.html").stat().st_mode & 0o077

    pool = Path("results/subjects/ready/outputs/pool.parquet")
    Path("answers.csv").write_text("id,label\n7,1\n")
    assert cli("campaign", "import", pool, "answers.csv").code == 0
    (report,) = Path("results/cache/report/report").glob("*/report.html")
    report.write_text("damaged")
    filled = [pool.with_name("batch.csv"), report.with_name("more.csv"), Path("results/inspection/ready.csv")]
    for number, path in enumerate(filled):
        path.write_text(f"id,label\n{number},1\n")

    np.save("scores.npy", 0.7 * made_up().probs + 0.3 * made_up(seed=1).probs)
    advice = re.search("faultsift (campaign carry .*)", project.run("faultsift run"))[1]
    assert "Deleted 0" not in project.run("faultsift prune")
    kept = {path.read_text() for path in Path("results/campaigns").rglob("*.csv")}
    assert kept == {f"id,label\n{number},1\n" for number in range(3)}
    assert cli(*advice.split()).code == 0
    assert "\n7,1," in cli("campaign", "export", pool).out
    assert cli("campaign", "status", pool).code == 0
