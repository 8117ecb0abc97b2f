import csv

import numpy as np
import pytest

import faultsift as fs
from faultsift.outputs.batches import write_batch
from tests.labelling.pools import TASKS, holds, judge, truths, two_models


@pytest.mark.parametrize("task", TASKS)
def test_a_campaign_counts_estimates_and_survives_an_export(task, tmp_path):
    _, pool = two_models(task)
    campaign = fs.Campaign(pool.without_labels(), path=tmp_path / "c.sqlite")
    ids = [name for _ in range(2) for name in judge(campaign, pool, campaign.next(80, audit_share=0.75))]
    status = campaign.status(0.999)
    assert status.faults == pool.faults[pool.rows(ids)].sum() == sum(one.faults for one in campaign.kinds())
    assert status.accuracy.supported and holds(status.accuracy, 1 - pool.faults.mean())
    assert {one.id: one.label for one in campaign.labels()} == truths(pool, ids)
    assert fs.Campaign(pool.without_labels(), path=tmp_path / "c.sqlite").status(0.999) == status

    campaign.export(tmp_path / "answers.csv")
    again = fs.Campaign(pool.without_labels(), seed=5)
    assert again.import_labels(tmp_path / "answers.csv", by="cy").added == 160
    assert again.labels() == campaign.labels()
    assert again.accuracy(0.999).low == pytest.approx(status.accuracy.low)
    assert len(again.undo(by="cy")) == 160


def test_an_export_without_its_audit_file_says_so(tmp_path, caplog):
    _, pool = two_models("classification")
    campaign = fs.Campaign(pool.without_labels(), "gini")
    judge(campaign, pool, campaign.audit(40))
    campaign.export(tmp_path / "answers.csv")
    (tmp_path / "answers.audit.json").unlink()
    campaign.import_labels(tmp_path / "answers.csv")
    assert "audit count" not in caplog.text
    again = fs.Campaign(pool.without_labels(), "gini")
    again.import_labels(tmp_path / "answers.csv")
    assert "40 answers of an audit count here only as labels" in caplog.text and not again.accuracy().audited


def test_a_regressions_answers_and_mean_error():
    campaign = fs.Campaign(fs.Outputs(value=[1, 2, -3, 4], tolerance=0.5), "random")
    campaign.record({"0": -1, "1": "2,25", "2": -3, "3": 5.0})
    assert [(one.label, one.fault) for one in campaign.labels()] == [
        ("-1", True),
        ("2.25", False),
        ("-3", False),
        ("5", True),
    ]
    assert campaign.accuracy().error.value == (2 + 0.25 + 0 + 1) / 4
    _, pool = two_models("regression")
    campaign = fs.Campaign(pool.without_labels(), "random")
    assert campaign.accuracy().error is None
    judge(campaign, pool, campaign.audit(200))
    error = campaign.accuracy().error
    assert holds(error, np.abs(pool.value - pool.labels).mean()) and error.high < 1.6 * error.low


def test_a_verdict_keeps_its_note_and_right_output(tmp_path):
    pool = fs.Outputs(output=["=1+1", "4", "5"], input=["1+1?", "2+2?", "2+2?"])
    campaign = fs.Campaign(pool.without_labels(), "random")
    campaign.record({"0": "fail", "1": "pass"}, notes={"0": "=a formula"}, corrections={"0": "2"})
    assert campaign.next(3) == ["2"]  # the same prompt with another reply is no copy
    campaign.export(path := tmp_path / "answers.csv")
    first = next(csv.DictReader(path.read_text().splitlines()))
    assert (first["predicted"], first["note"], first["correction"]) == ("'=1+1", "'=a formula", "2")
    other = fs.Campaign(pool.without_labels(), "random")
    other.import_labels(path)
    assert other.labels() == campaign.labels()
    with pytest.raises(fs.FaultsiftError, match="no label for '2'"):
        campaign.record({}, notes={"2": "odd"})


@pytest.mark.parametrize(
    ("task", "right", "wrong"), [("regression", "1.5", "many"), ("multilabel", "cat; owl", "cat; emu")]
)
def test_a_wrong_answer_is_left_out_and_an_empty_file_is_an_error(task, right, wrong, tmp_path):
    campaign, path = fs.Campaign(two_models(task)[0], "random"), tmp_path / "batch.csv"
    write_batch(path, campaign.pool, [0, 1])
    with pytest.raises(fs.FaultsiftError, match="holds no answers"):
        campaign.import_labels(path)
    path.write_text(f"id,label\nr0,{wrong}\nr1,{right}\n")
    account = campaign.import_labels(path)
    assert (account.added, [one.place for one in account.problems]) == (1, ["line 2"])


def test_added_columns_leave_a_pool_the_same_and_other_outputs_do_not(tmp_path):
    for task in TASKS:
        (old, pool), path = two_models(task, 40), tmp_path / f"{task}.sqlite"
        judge(fs.Campaign(pool, "random", path=path), pool, ["r1"])
        richer = pool.with_columns(encoded=np.eye(40), attributes={"stars": np.arange(40)})
        assert len(fs.Campaign(richer, path=path).labels()) == 1
        with pytest.raises(fs.FaultsiftError, match="campaign carry"):
            fs.Campaign(old, path=path)
