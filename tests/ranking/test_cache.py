"""Sift's set-up is kept beside the campaign, and nothing that happens to it there changes a result."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from benchmarks.pools import MAKERS, made_up
from faultsift.labelling.campaign import Campaign
from faultsift.outputs.layers import Layers
from faultsift.outputs.table import Outputs
from faultsift.ranking import base, cache
from faultsift.ranking.base import RANKERS, Evidence
from faultsift.ranking.selector import Selector
from faultsift.ranking.sift import setup

FILE = Path("pool.campaign.sqlite")
POOL = made_up("verdict", 120)


@pytest.fixture(autouse=True)
def set_ups(monkeypatch, _in_an_empty_folder):
    """Counts those that were worked out. Small pools are kept too."""
    FILE.touch()
    monkeypatch.setattr(base, "_WORTH_KEEPING", 0)
    monkeypatch.setattr(setup, "_worked_out", counted := Mock(wraps=setup._worked_out))
    return counted


def scores(pool=POOL, campaign=FILE, method="sift", reference=None):
    selector = Selector(RANKERS.create(method), Evidence(pool, reference, campaign=campaign), 0)
    rows = selector.next(20)
    selector.tell(rows, pool.labels[rows])
    return selector.scores().tolist()


def entries():
    return sorted(cache.cache_folder(FILE).glob(".sift-*"))


@pytest.mark.parametrize("task", MAKERS)
def test_a_kept_set_up_gives_the_very_same_scores(task, set_ups):
    first, later = (scores(made_up(task, 120)) for _ in range(2))
    assert set_ups.call_count == 1
    assert first == later == scores(made_up(task, 120), campaign=None)


def flipped(content, place):
    return content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]


def test_a_damaged_entry_is_made_again(set_ups):
    scores(made_up("verdict", 120, model=1))
    others = entries()[0].read_bytes()
    shutil.rmtree(cache.cache_folder(FILE))
    expected, whole = scores(), (entry := entries()[0]).read_bytes()
    for damaged in (b"", whole[:-1], whole + b" ", others, *(flipped(whole, at) for at in (3, 30, 99_999))):
        entry.write_bytes(damaged)
        assert scores() == expected
        assert entry.read_bytes() == whole


def test_a_place_that_cannot_be_written_changes_nothing():
    cache.cache_folder(FILE).write_text("a file in the folder's place")
    assert scores() == scores(campaign=None)


def test_a_disk_that_is_nearly_full_is_left_to_the_answers(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: Mock(free=1_000))
    scores()
    assert not entries()


def test_writers_at_once_leave_one_whole_entry(set_ups):
    with ThreadPoolExecutor(3) as threads:
        results = list(threads.map(lambda _: scores(), range(3)))
    made = set_ups.call_count
    assert results == [scores()] * 3 and set_ups.call_count == made
    assert len(list(cache.cache_folder(FILE).iterdir())) == 2


def test_every_change_is_set_up_anew_and_two_entries_stay(set_ups, monkeypatch):
    pool, logits = made_up("classification", 40), np.random.default_rng(0).normal(size=(40, 10))
    changed = [
        pool,
        pool.with_columns(input=[*pool.input[:-1], "other words"]),
        pool.with_columns(trace=pool.trace[::-1]),
        *(pool.with_columns(grades={"judge": each}) for each in logits.T[:2]),
        *(pool.with_opinion(made_up("classification", 40, model=model)) for model in (1, 2)),
        *(
            Outputs(logits=pool.logits, labels=pool.labels, layers=Layers(["fc"], ["dense"], [each]))
            for each in (logits, -logits)
        ),
    ]
    for each in changed:
        scores(each)
    for labels in (pool.labels, pool.labels[::-1]):
        scores(pool, reference=pool.with_labels(labels, encoded=True))
    scores(pool, method="sift:regions=false")
    monkeypatch.setattr(cache, "_code", lambda: b"the next release")
    scores(pool, method="sift:regions=false")
    assert set_ups.call_count == len(changed) + 4
    assert len(entries()) == 2


def test_answers_and_attributes_are_not_in_it(set_ups):
    scores()
    scores(POOL.with_labels(1 - POOL.labels, encoded=True).with_columns(attributes=None))
    assert set_ups.call_count == 1


def test_it_is_as_private_as_the_campaign():
    for mode in (0o640, 0o600):
        FILE.chmod(mode)
        scores()
        assert entries()[0].stat().st_mode & 0o777 == mode


def test_git_passes_over_it_even_where_all_else_is_tracked():
    Path(".gitignore").write_text("!/**\n")
    scores()
    subprocess.run(["git", "init", "-q"], check=True)
    untracked = subprocess.check_output(["git", "ls-files", "--others", "--exclude-standard"], text=True)
    assert untracked.split() == [".gitignore", FILE.name]


def test_the_commands_on_a_campaign_share_one_set_up(cli, set_ups):
    POOL.without_labels().save("pool.parquet")
    assert cli("campaign", "next", "pool.parquet", "--count", "5").code == 0
    with Campaign(POOL.without_labels(), path=FILE) as campaign:
        campaign.record(dict.fromkeys(campaign.outstanding(), "pass"))
    for command in (["campaign", "next"], ["rank"], ["report"]):
        assert cli(*command, "pool.parquet", "--campaign", str(FILE)).code == 0
    assert set_ups.call_count == 1


@pytest.mark.parametrize("rows", [30, 1_000])
def test_a_small_pool_and_a_later_batch_need_no_heavy_library(cli, rows):
    made_up("verdict", rows).without_labels().save("pool.parquet")
    assert cli("campaign", "next", "pool.parquet", "--count", "5").code == 0
    script = (
        "import sys, faultsift as fs\n"
        f"fs.Campaign(fs.read_outputs('pool.parquet'), path='{FILE}').next(5)\n"
        "print({'scipy', 'sklearn', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
