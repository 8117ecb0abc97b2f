"""Subjects of every sort, with their jobs run in this process."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import faultsift as fs
from faultsift.pipeline.plan import make_plan
from faultsift.pipeline.presets import defaults, dump_yaml
from faultsift.studies.leaderboard.evidence import read_for_scoring
from faultsift.studies.subjects.models import hash_words, name_topic
from tests.studies.runner import execute

MODELS = "faultsift.studies.subjects.models"
ENCODER = f"{MODELS}:hash_words"
TEXTS = ["rain and wind", "goal", "garlic oven", "storm goal match", "the", "butter", "frost"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def plan(subjects, **more):
    Path("params.yaml").write_text(
        dump_yaml({**defaults(), "inspection": None, "subjects": subjects, **more})
    )
    return make_plan()


def pool_of(run, pool="pool"):
    return fs.read_outputs(execute(run.outputs, Path.cwd()) / f"{pool}.parquet")


@pytest.mark.parametrize("shards", [1, 3, 9])
def test_a_users_model_is_captured_and_encoded_in_shards_that_read_as_one_table(shards):
    expected = ["weather", "sport", "cooking", "weather", "sport", "cooking", "weather"]
    pd.DataFrame({"key": list("abcdefg"), "said": TEXTS, "wanted": expected}).to_csv("pool.csv", index=False)
    columns = {"id": "key", "input": "said", "label": "wanted"}
    subject = {"model": f"{MODELS}:name_topic", "data": "pool.csv", "judge": "exact", "columns": columns}
    planned = plan({"mine": {**subject, "encoder": ENCODER, "shards": shards}})
    assert sum(job.rule in ("capture", "encode") for job in planned.jobs.values()) == 2 * shards

    pool = pool_of(planned.runs[0])
    assert (pool.task, pool.labels, list(pool.ids[pool.grades["exact"] == 0])) == (
        "verdict",
        None,
        ["d", "e"],
    )
    pool.save("judged.parquet")
    scored = read_for_scoring(Path("judged.parquet"))
    assert (scored.grades, list(scored.ids[scored.faults])) == (None, ["d", "e"])
    assert list(pool.output) == name_topic(TEXTS)["output"]
    np.testing.assert_allclose(pool.encoded[:, :64], hash_words(TEXTS), atol=1e-6)


def test_ready_outputs_are_read_by_their_columns_labelled_and_encoded_in_shards():
    table = pd.DataFrame({"key": list("abcdefg"), "text": TEXTS, "guess": np.arange(7.0)})
    table.to_csv("outputs.csv", index=False)
    Path("labels.csv").write_text("key,truth\na,0.5\nc,9\n")
    subject = {"outputs": "outputs.csv", "labels": "labels.csv", "columns": "id=key,value=guess,label=truth"}
    (run,) = plan({"mine": {**subject, "tolerance": 1, "encoder": ENCODER, "shards": 2}}).runs
    pool = pool_of(run)
    assert (run.task, pool.task, list(pool.ids[pool.faults])) == ("regression", "regression", ["c"])
    np.testing.assert_allclose(pool.encoded, hash_words(TEXTS), atol=1e-6)


def test_the_subjects_of_a_data_set_share_its_encoding():
    shared = {"dataset": "toy", "fit": True, "encoder": ENCODER, "pools": {"clean": {}}}
    subjects = {name: {**shared, "model": f"{MODELS}:{name}"} for name in ("tfidf", "character_tfidf")}
    planned = plan(
        subjects, datasets={"toy": {"source": "toy-text", "train": 200, "validation": 1, "test": 100}}
    )
    assert [job.name for job in planned.jobs.values() if job.rule == "encode"] == ["toy-clean"]
    pool = pool_of(planned.runs[0], "clean")
    assert pool.classes == ("weather", "cooking", "sport")
    assert 0 < pool.faults.mean() < 0.4
    np.testing.assert_allclose(pool.encoded, hash_words(pool.input), atol=1e-6)


def test_a_new_revision_on_the_hub_reruns_what_used_that_model(monkeypatch):
    Path("pool.csv").touch()
    commits = {"someone/model": "a", "someone/encoder": "a"}
    monkeypatch.setattr("faultsift.studies.subjects.jobs.pinned", lambda name: f"{name}@{commits[name]}")

    def rules_after(name):
        subjects = {"mine": {"model": "someone/model", "data": "pool.csv", "encoder": "someone/encoder"}}
        before = set(plan(subjects).jobs)
        commits[name] = "b"
        return {job.rule for key, job in plan(subjects).jobs.items() if key not in before}

    assert rules_after("someone/encoder") == {"encode", "gather"}
    assert rules_after("someone/model") == {"capture", "encode", "gather"}
