"""Opinions in a campaign: from the command that adds them to what a labeller sees."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest

import faultsift as fs


def classifier(said, classes=("cat", "dog"), **columns):
    return fs.Outputs(probs=np.eye(len(classes))[said], classes=classes, **columns)


def test_a_labeller_sees_opinions_and_they_are_never_read_as_answers(cli, monkeypatch):
    names = list("abcd")
    classifier([0, 1, 0, 1], ids=names).save("pool.parquet")
    classifier([0, 1, 1], ids=names[:3]).save("old.parquet")
    assert "old differs on 1 of 3." in cli("opinion", "pool.parquet", "old.parquet").out
    cli("campaign", "next", "pool.parquet", "--count", "4", "--out", "batch.csv")
    rows = list(csv.DictReader(io.StringIO(Path("batch.csv").read_text("utf-8-sig"))))
    assert {row["id"]: row["opinion_old"] for row in rows} == {"a": "cat", "b": "dog", "c": "dog", "d": ""}
    cli("campaign", "import", "pool.parquet", "batch.csv")
    assert cli("campaign", "status", "pool.parquet", "--json").json()["outstanding"] == 4

    monkeypatch.setattr("sys.stdin", io.StringIO("\n" * 4))
    assert (
        "Opinion of old:\n  cat"
        in cli("campaign", "label", "pool.parquet", "--campaign", "other.campaign").out
    )


@pytest.mark.parametrize("classes", [("cat", "dog"), ("cat", "dog", "fox")])
def test_a_baseline_on_part_of_the_pool_is_an_opinion(classes):
    said = np.arange(200) % 2
    before = np.where(np.isin(np.arange(200), [10, 51, 120]), 1 - said, said)[:150]
    campaign = fs.Campaign(classifier(said), baseline=classifier(before, classes))
    assert sorted(campaign.next(3, audit_share=0)) == ["10", "120", "51"]
    assert len(campaign.pool.opinions["baseline"]) == 150
