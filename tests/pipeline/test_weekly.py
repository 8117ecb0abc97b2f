"""The week's run on small cases. Its real jobs run in forks of this process, which spares their imports."""

import csv
import json
import multiprocessing
import shutil
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import numpy as np
import pytest

import faultsift as fs
import faultsift.pipeline.report
import faultsift.pipeline.weekly.stage
import faultsift.studies.subjects.capture
from faultsift.core import keys
from faultsift.core.errors import FaultsiftError
from faultsift.labelling.from_files import open_campaign
from faultsift.pipeline import worker
from faultsift.pipeline.finish import finish
from faultsift.pipeline.plan import make_plan
from faultsift.pipeline.presets import dump_yaml, read_yaml
from faultsift.pipeline.verdicts import pool_to_serve, promote
from faultsift.pipeline.workflow import Pipeline

MODEL = """
from pathlib import Path

def count(what, rows):
    with open("calls.txt", "a") as log:
        log.write(f"{what}\\n" * rows)

def predict(texts):
    count("model", len(texts))
    every = int(Path("settings", "wrong.txt").read_text())  # read anew in each call
    numbers = [int(text.split()[1]) for text in texts]
    return [[0.2, 0.8] if (number % 2) ^ (number % every == 0) else [0.9, 0.1] for number in numbers]

def reply(texts):
    count("model", len(texts))
    return [text.upper() for text in texts]

def encode(texts):
    count("encoder", len(texts))
    return [[len(text), int(text.split()[1])] for text in texts]

def judge(output):
    count("grader", 1)
    return output.endswith("0")
"""
BATCH, LABELS = Path("results/model/to-label.csv"), Path("labels/model")


@pytest.fixture(autouse=True)
def _files():
    Path("model.py").write_text(MODEL)
    Path("settings").mkdir()
    Path("settings/wrong.txt").write_text("10")
    data(range(100))
    yield
    keys.file_digest.cache_clear()


def data(numbers):
    Path("data.csv").write_text("id,text\n" + "".join(f"{number},item {number}\n" for number in numbers))


def settings(campaign=None, others=None, **subject):
    subject = (
        subject if "outputs" in subject else {"model": "model.py:predict", "data": "data.csv", **subject}
    )
    subject["campaign"] = {"method": "random", "batch": 20, **(campaign or {})}
    Path("params.yaml").write_text(dump_yaml({"subjects": {"model": subject, **(others or {})}}))


def fresh(function, *arguments):
    """As in a new process, which has not seen the files before."""
    keys.file_digest.cache_clear()
    return function(*arguments)


def run():
    """The rules that had work to do; None if one failed."""
    pipeline = fresh(Pipeline, {})
    pipeline.prepare([])
    jobs, folders, done = pipeline.plan.jobs, pipeline.folders, []
    order = TopologicalSorter({key: [each.key for each in job.inputs.values()] for key, job in jobs.items()})
    for job in (jobs[key] for key in order.static_order() if not folders.folder(jobs[key]).exists()):
        arguments = [str(folders.job_file(job))]
        child = multiprocessing.get_context("fork").Process(
            target=lambda a=arguments: sys.exit(worker.main(a))
        )
        child.start()
        child.join()
        if child.exitcode:
            return None
        done.append(job.rule)
    finish(pipeline._describe_finish())
    return done


def calls():
    lines = Path("calls.txt").read_text().split()
    Path("calls.txt").write_text("")
    return {what: lines.count(what) for what in set(lines)}


def gate():
    return json.loads(Path("results/model/gate.json").read_text())


def batch():
    return list(csv.DictReader(BATCH.read_text("utf-8-sig").splitlines()))


def fill(path, rows=None, wrong=()):
    rows = [row | {"label": (int(row["id"]) + (row["id"] in wrong)) % 2} for row in rows or batch()]
    with Path(path).open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def campaign():
    return open_campaign(Path("results/subjects/model/outputs/pool.parquet"), create=False)


def answers():
    with campaign() as opened:
        return {one.id: one.label for one in opened.labels()}


def test_a_pool_grown_by_a_tenth_captures_encodes_and_grades_that_tenth():
    subject = {"model": "model.py:reply", "encoder": "model.py:encode", "graders": ["model.py:judge"]}
    settings(**subject, opinions=["other"], others={"other": {"model": "model.py:reply", "data": "data.csv"}})
    run()
    assert calls() == {"model": 100, "encoder": 200, "grader": 100}  # an input's and an output's vector

    data(numbers := np.random.default_rng(0).permutation(110))
    run()
    assert calls() == {"model": 10, "encoder": 20, "grader": 10}
    pool = fs.read_outputs("results/subjects/model/outputs/pool.parquet")
    assert list(pool.output) == list(pool.opinions["other"].output) == [f"ITEM {n}" for n in numbers]
    assert pool.grades["judge"].tolist() == (numbers % 10 == 0).tolist()
    assert pool.encoded[:, 1] / pool.encoded[:, 0] == pytest.approx(
        numbers / [len(f"item {n}") for n in numbers]
    )
    assert run() == []


def test_a_key_has_the_files_that_the_code_names_and_the_libraries_that_it_needs(tmp_path, monkeypatch):
    from faultsift.studies.subjects import sources

    def install(name, version, needs=""):
        (folder := tmp_path / f"{name}-0.dist-info").mkdir(exist_ok=True)
        (folder / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n{needs}")
        (folder / "RECORD").write_text(f"{name[:3]}/__init__.py,,\n")

    def key():
        sources._installed.cache_clear()
        return fresh(make_plan).runs[0].outputs.key

    monkeypatch.syspath_prepend(tmp_path)
    Path("model.py").write_text(f"{MODEL}\nimport eng\n")
    settings()
    install("engine", 1, "Requires-Dist: kernels>=1")
    install("kernels", 1)
    seen = [key()]
    install("linter", 1)
    Path("calls.txt").write_text("a log")
    assert key() == seen[0]
    for change in (
        lambda: install("kernels", 2),
        lambda: install("engine", 2),
        lambda: Path("settings/wrong.txt").write_text("5"),
    ):
        change()
        seen.append(key())
    sources._installed.cache_clear()
    assert len(set(seen)) == 4


def test_the_released_model_runs_on_new_data_as_it_was(cli):
    settings()
    run()
    assert gate()["verdict"] == "undecided"
    assert "faultsift promote --force" in gate()["checks"][0]["summary"]
    assert fresh(cli, "promote", "--force").code == 0

    Path("settings/wrong.txt").write_text("3")
    data(range(110))
    assert "not up to date" in fresh(cli, "promote", "--force").err
    calls()
    run()
    assert calls() == {"model": 110 + 10}
    with campaign() as opened:
        assert opened.baseline.predicted.tolist() == [(n % 2) ^ (n % 10 == 0) for n in range(110)]
    for number in range(3):  # 45 inputs are disputed
        if gate()["verdict"] == "undecided":
            fill(LABELS / f"{number}.csv")
            run()
    assert gate()["verdict"] == "fail"

    shutil.rmtree("released/model")
    with pytest.raises(FaultsiftError, match="is not as it was released"):
        fresh(make_plan)


def test_answers_merge_from_files_the_app_and_another_clone():
    settings({"require": ["accuracy >= 0.85"]})
    run()
    rows, file = batch(), LABELS / "pool.campaign.sqlite"
    stored, disputed = file.read_bytes(), rows[5]["id"]
    shutil.rmtree("results")
    run()
    assert (batch(), file.read_bytes()) == (rows, stored)  # so a clone's run gives git nothing to merge

    fill(LABELS / "ana.csv", rows[:6], wrong=[disputed])
    fill(LABELS / "ben.csv", rows[5:10])
    fill(BATCH, rows[10:15])
    shutil.copy(file, LABELS / "theirs.sqlite")
    with open_campaign(
        Path("results/subjects/model/outputs/pool.parquet"), LABELS / "theirs.sqlite"
    ) as theirs:
        theirs.record({rows[15]["id"]: int(rows[15]["id"]) % 2})
    assert run() == ["campaign", "report"]
    (conflict,) = gate()["left_out"]
    assert f"ben.csv, line 2, id {disputed}" in conflict
    assert [row["id"] for row in batch()[:4]] == [row["id"] for row in rows[16:]]

    fill(LABELS / "ana.csv", rows[:6])
    with open_campaign(fresh(pool_to_serve)[0]) as served:
        assert not served.outstanding()
        served.record({rows[16]["id"]: int(rows[16]["id"]) % 2})
    run()
    assert gate()["left_out"] == []
    assert answers() == {row["id"]: str(int(row["id"]) % 2) for row in rows[:17]}


def scores(seed, size=200):
    probs = np.random.default_rng(seed).dirichlet([1, 1], size)
    fs.Outputs(probs=probs).save("scores.parquet")


def test_ready_outputs_that_do_not_match_stop_the_run_until_the_settings_say_why(capfd):
    scores(0)
    settings(outputs="scores.parquet")
    run()
    fill(LABELS / "ana.csv")
    run()
    promote(fresh(make_plan), None, force=True)

    scores(1)
    assert run() is None
    assert "`match: id` under `campaign` in params.yaml" in capfd.readouterr().err
    assert not Path("results/model/gate.json").exists()
    settings({"match": "id"}, outputs="scores.parquet")
    run()
    assert len(answers()) == 20
    assert "change in accuracy" in json.loads(Path("results/metrics.json").read_text())["model"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "model.py:predict"], "--model and --data"),
        (["--model", "model.py:predict", "--data", "gone.csv"], "gone.csv does not exist"),
        (["--model", "gone.py:predict", "--data", "data.csv"], "gone.py does not exist"),
        (["--outputs", "data.csv", "--preset", "smoke"], "for the studies"),
    ],
)
def test_init_refuses_before_it_writes(cli, arguments, message):
    result = cli("init", *arguments)
    assert (result.code, message in result.err, Path("params.yaml").exists()) == (1, True, False)


def test_init_keeps_the_files_that_a_folder_has(cli):
    Path(".gitignore").write_text("*.csv")
    Path("Snakefile").write_text("mine")
    assert cli("init", "--outputs", Path("data.csv").absolute()).code == 0
    assert read_yaml(Path("params.yaml"))["subjects"]["model"]["outputs"] == "data.csv"
    assert Path("Snakefile").read_text() == "mine"
    assert Path(".gitignore").read_text().startswith("*.csv\n/results/")
    assert "exists already" in cli("init", "--outputs", "data.csv").err


def test_short_settings_give_a_report_or_an_error():
    Path("params.yaml").write_text("subjects: {mine: {outputs: data.csv}}")
    assert list(fresh(make_plan).sections) == ["inspection"]
    Path("params.yaml").write_text("version: 1")
    with pytest.raises(FaultsiftError, match="would produce nothing"):
        make_plan()


NETWORK = """
from torch import nn

def build():
    return nn.Sequential(nn.Flatten(), nn.Linear(3 * 4 * 4, 2))
"""


def test_a_released_network_keeps_its_weights_and_a_replaced_picture_is_captured_again():
    import torch
    from PIL import Image
    from safetensors.torch import save_file

    def weights(sign):
        weight = sign * torch.tensor([[-1.0], [1.0]]).repeat(1, 48)
        save_file({"1.weight": weight, "1.bias": sign * torch.tensor([24.0, -24.0])}, "net.safetensors")

    def picture(number, shade):
        Image.new("RGB", (4, 4), (shade, shade, number)).save(f"data/{number}.png")

    Path("data").mkdir()
    Path("net.py").write_text(NETWORK)
    weights(1)
    for number in range(1, 5):
        picture(number, 255)
    settings({"match": "id"}, model="net.py:build", weights="net.safetensors", data="data")
    run()
    promote(fresh(make_plan), None, force=True)

    weights(-1)
    picture(0, 255)
    picture(2, 0)
    run()
    with campaign() as opened:
        assert opened.baseline.predicted.tolist() == [1, 1, 0, 1, 1]
        assert opened.pool.predicted.tolist() == [0, 0, 1, 0, 0]
    assert len(list(Path("data").iterdir())) == 5


def test_a_gate_that_stops_still_leaves_the_report_and_says_what_to_set():
    def save(rows):
        probs = np.tile([[0.9, 0.1], [0.2, 0.8]], (100, 1))
        fs.Outputs(probs=probs, input=[f"item {n}" for n in range(200)]).take(rows).save("scores.parquet")

    save(slice(0, 50))
    settings(outputs="scores.parquet")
    run()
    promote(fresh(make_plan), None, force=True)
    save(slice(0, 200))
    run()
    assert gate()["verdict"] == "undecided"
    assert "`allow_missing: true` under `campaign`" in gate()["checks"][0]["summary"]
    assert Path("results/model/report.html").exists()
    settings({"allow_missing": True}, outputs="scores.parquet")
    run()
    assert gate()["verdict"] == "pass"
