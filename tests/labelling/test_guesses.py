"""Guesses in the training export: better than the model, marked, and never read back as labels."""

import numpy as np
import pandas as pd
import pytest

import faultsift as fs
from faultsift.core.errors import FaultsiftError
from faultsift.outputs.exchange.labels import read_labels
from faultsift.outputs.tasks.base import TASKS
from tests.ranking.test_contract import tables

SIZE = 300
TRUTH = np.random.default_rng(0).integers(3, size=SIZE)
READERS = {"csv": pd.read_csv, "parquet": pd.read_parquet, "jsonl": lambda p: pd.read_json(p, lines=True)}


def pool():
    """The encoder sees the true class far more clearly than the model does."""
    rng = np.random.default_rng(1)
    logits, encoded = (scale * np.eye(3)[TRUTH] + rng.normal(size=(SIZE, 3)) for scale in (1.5, 6))
    return fs.Outputs(logits=logits, encoded=encoded, classes=list("abc"), ids=[f"r{i}" for i in range(SIZE)])


def labelled(audit_shift=0):
    """Thirty answers, and an audit of which half is still out."""
    campaign = fs.Campaign(pool(), method="repair")
    found, audit = campaign.next(30, audit_share=0), campaign.audit(20)
    campaign.record({name: "abc"[TRUTH[int(name[1:])]] for name in found})
    campaign.record({name: "abc"[(TRUTH[int(name[1:])] + audit_shift) % 3] for name in audit[:10]})
    return campaign, set(found), set(audit)


@pytest.mark.parametrize("ending", READERS)
def test_guesses_mend_the_model_are_marked_and_never_come_back(tmp_path, ending):
    campaign, found, audit = labelled()
    campaign.export(path := tmp_path / f"train.{ending}", guesses=True)
    table = READERS[ending](path)
    guessed = table[table["model_labelled"]]
    assert set(table["id"]) == set(campaign.pool.ids) - audit
    assert set(table["id"]) - set(guessed["id"]) == found
    right = guessed["label"] == np.array(list("abc"))[TRUTH[campaign.pool.rows(guessed["id"])]]
    assert right.mean() > 0.9 > 0.8 > np.mean(campaign.pool.predicted == TRUTH)
    assert guessed["confidence"].mean() == pytest.approx(right.mean(), abs=0.1)

    fresh = fs.Campaign(pool())
    fresh.import_labels(path)
    assert {label.id for label in fresh.labels()} == found
    as_pool = fs.read_outputs(path)
    assert set(as_pool.ids[as_pool.task.labelled(as_pool.labels)]) == found
    campaign.export(path, guesses=True)  # they are no answers that writing over the file would lose


def test_either_mark_is_enough(tmp_path):
    campaign, found, _ = labelled()
    campaign.export(tmp_path / "train.csv", guesses=True)
    for mark in ("by", "model_labelled"):
        pd.read_csv(tmp_path / "train.csv")[["id", "label", mark]].to_csv(tmp_path / "cut.csv", index=False)
        (fresh := fs.Campaign(pool())).import_labels(tmp_path / "cut.csv")
        assert {label.id for label in fresh.labels()} == found


def test_the_audits_answers_teach_the_guesses_nothing(tmp_path):
    for shift in (0, 1):
        labelled(shift)[0].export(tmp_path / f"{shift}.csv", guesses=True)
    first, second = (pd.read_csv(tmp_path / f"{shift}.csv")[["label", "confidence"]] for shift in (0, 1))
    assert first.equals(second)


def test_a_folder_cannot_mark_guesses(tmp_path):
    with pytest.raises(FaultsiftError, match=r"Write train\.parquet"):
        fs.Campaign(pool()).export(tmp_path / "train", guesses=True)


@pytest.mark.parametrize("task", TASKS.names())
def test_every_task_has_guesses_before_any_answer(tmp_path, task):
    outputs = tables(task)[0].without_labels()
    fs.Campaign(outputs).export(path := tmp_path / "train.parquet", guesses=True)
    table = pd.read_parquet(path)
    assert len(table) == len(outputs) and table["model_labelled"].all() and table["label"].notna().all()
    assert table["confidence"].between(0, 1).all()
    assert not read_labels(path, outputs)


def test_a_reference_and_a_few_answers_show_where_a_confident_model_is_wrong(tmp_path):
    def attacked(seed):
        """Half of the inputs bear a mark in the trace, and are taken for the next class."""
        rng = np.random.default_rng(seed)
        marked = rng.random(SIZE) < 0.5
        said = np.eye(3)[(TRUTH + marked) % 3]
        trace = np.column_stack([said, marked]) + 0.1 * rng.normal(size=(SIZE, 4))
        return fs.Outputs(logits=8 * said + rng.normal(size=(SIZE, 3)), trace=trace, labels=TRUTH)

    campaign = fs.Campaign(attacked(1).without_labels(), "repair", attacked(2))
    campaign.record({name: int(TRUTH[int(name)]) for name in campaign.next(20, audit_share=0)})
    campaign.export(tmp_path / "train.csv", guesses=True)
    assert np.mean(pd.read_csv(tmp_path / "train.csv").sort_values("id")["label"] == TRUTH) > 0.95


def test_corrected_guesses_are_not_written_over():
    campaign, _, _ = labelled()
    for _ in range(2):
        campaign.export("train.csv", guesses=True)
    pd.read_csv("train.csv").assign(label="a").to_csv("train.csv", index=False)
    with pytest.raises(FaultsiftError, match="has guesses, and has been edited"):
        campaign.export("train.csv", guesses=True)
