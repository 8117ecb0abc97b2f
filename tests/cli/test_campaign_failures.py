"""A command that fails leaves its campaign as it was."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import faultsift as fs
from faultsift.labelling.storage.database import all_or_nothing
from faultsift.ranking.base import RANKERS
from tests.labelling.pools import reviews, two_models

FAILURES = [
    "campaign import pool.parquet missing.csv",
    "campaign import pool.parquet labels.csv missing.csv",
    "campaign import pool.parquet clashing.csv",
    "campaign next pool.parquet --method margin",
    "campaign label pool.parquet --method margin",
    "serve pool.parquet --method margin --port 0",
    "campaign next pool.parquet --seed 3 --no-baseline --require accuracy>=0.5 --out batch.doc",
    "campaign next pool.parquet --method entropy --show nothing",
    "campaign status pool.parquet --no-baseline --confidence 7",
    "campaign carry pool.parquet old.parquet --baseline missing.csv",
    "campaign carry pool.parquet old.parquet --baseline missing.csv --campaign pool.campaign.sqlite",
    "gate pool.parquet --require accuracy>=0.5 --junit pool.parquet",
]


def stored():
    found = {}
    for path in Path().glob("*.sqlite*"):
        with closing(sqlite3.connect(path)) as file:
            found[path] = sorted(file.iterdump())
    return found


@pytest.mark.parametrize("command", FAILURES)
def test_nothing_is_left_behind(cli, monkeypatch, command):
    def lack_a_library(*_):
        raise fs.FaultsiftError("This needs a library.")

    monkeypatch.setattr(RANKERS.get("margin"), "score", lack_a_library)
    monkeypatch.setattr("faultsift.web.server.serve", lambda *_: None)
    for pool, name in zip(two_models("classification", 60), ("old", "pool"), strict=True):
        pool.without_labels().save(f"{name}.parquet")
    Path("labels.csv").write_text("id,label\nr1,cat\n")
    Path("clashing.csv").write_text("id,label\nr1,cat\nr1,dog\n")
    assert cli(*command.split()).code == 1 and not stored()
    cli("campaign", "next", "pool.parquet", "--method", "gini", "--baseline", "old.parquet", "--count", 5)
    before = stored()
    assert cli(*command.split()).code == 1 and stored() == before != {}


def test_another_labellers_answer_is_never_taken_out():
    path = Path("c.sqlite")
    with pytest.raises(KeyboardInterrupt), all_or_nothing(path):
        fs.Campaign(reviews(), "gini", path=path).next(by="ana")
        with closing(sqlite3.connect(path)) as other, other:
            other.execute(
                """INSERT INTO events VALUES (NULL, 1, 'ben', 'answer', '{"ids":["b"],"labels":[0]}')"""
            )
        raise KeyboardInterrupt
    assert [one.by for one in fs.Campaign(reviews(), path=path).labels()] == ["ben"]


def test_a_campaign_that_saw_the_failed_work_forgets_it():
    path = Path("c.sqlite")
    watcher = fs.Campaign(reviews(), "gini", path=path)
    with pytest.raises(KeyboardInterrupt), all_or_nothing(path):
        fs.Campaign(reviews(), path=path).next(by="ana")
        assert watcher.outstanding() == ["a"]
        raise KeyboardInterrupt
    assert watcher.next() == ["a"]
