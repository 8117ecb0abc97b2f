import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import faultsift as fs
from faultsift.labelling.choosing.assignment import Assigner
from tests.labelling.pools import answer, reviews, with_errors

WORKER = """
import sys
import faultsift as fs
from tests.labelling.pools import answer, with_errors

pool, truth = with_errors(int(sys.argv[3]))
campaign = fs.Campaign(pool, "gini", path=sys.argv[1])
print("ready", flush=True)
sys.stdin.readline()
while ids := campaign.next(5, audit_share=0.2, by=sys.argv[2]):
    print(*answer(campaign, truth, ids, by=sys.argv[2]), flush=True)
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "c.sqlite"


def worker(path, name, size):
    return subprocess.Popen(
        [sys.executable, "-c", WORKER, path, name, str(size)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])},
    )


def go(workers):
    assert [one.stdout.readline() for one in workers] == ["ready\n"] * len(workers)
    for one in workers:
        one.stdin.close()


def execute(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def test_two_processes_are_never_handed_the_same_input(path):
    with worker(path, "ana", 300) as ana, worker(path, "ben", 300) as ben:
        go([ana, ben])
        given = [(name, by) for by, one in (("ana", ana), ("ben", ben)) for name in one.stdout.read().split()]
    assert (ana.returncode, ben.returncode, len(given)) == (0, 0, 300)
    assert {(label.id, label.by) for label in fs.Campaign(with_errors(300)[0], path=path).labels()} == set(
        given
    )


def test_recorded_labels_survive_a_kill(path):
    with worker(path, "ana", 20_000) as process:
        go([process])
        recorded = [name for _ in range(6) for name in process.stdout.readline().split()]
        process.kill()
    campaign = fs.Campaign(with_errors(20_000)[0], path=path)
    assert [label.id for label in campaign.labels()][:30] == recorded
    assert len(campaign.next(5)) == 5


@pytest.mark.parametrize("shared", [True, False])
def test_eight_clients_lose_and_duplicate_nothing(path, shared):
    pool, truth = with_errors(120)
    common = fs.Campaign(pool, "gini", path=path)

    def client(by):
        campaign, done = common if shared else fs.Campaign(pool, path=path), []
        while ids := campaign.next(2, audit_share=0.3, by=by, lease=600):
            done += answer(campaign, truth, ids, by=by)
        return done

    with ThreadPoolExecutor(8) as threads:
        done = [name for ids in threads.map(client, "abcdefgh") for name in ids]
    assert sorted(done) == sorted(pool.ids)
    assert common.accuracy().value == pytest.approx(np.mean(truth == pool.predicted))


def test_an_interrupted_assignment_leaves_no_trace(path, monkeypatch):
    campaign = fs.Campaign(reviews(), "gini", path=path)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Assigner, "_draw", interrupt)
        campaign.next(4, audit_share=0.5)
    assert campaign.outstanding() == []
    assert campaign.next(2) == ["a", "b"]


@given(
    st.lists(
        st.tuples(st.sampled_from(["next", "audit", "record", "skip", "undo", "release"]), st.integers(0, 9))
    )
)
def test_any_history_keeps_its_books(steps):
    pool, truth = with_errors(40, input=[f"text {row % 31}" for row in range(40)])
    campaign, out, answered = fs.Campaign(pool, "gini"), set(), set()
    for action, number in steps:
        if action in ("next", "audit"):
            ids = getattr(campaign, action)(number)
            again = set(ids) & answered
            assert again <= {one.id for one in campaign.labels() if one.audit and one.fault is None}
            assert len(set(ids) - out) == len(ids) == min(number, 31 - len(out | answered) + len(again))
            out |= set(ids)
        elif action == "undo":
            campaign.undo()
            answered = {one.id for one in campaign.labels() if not one.copy_of}
        else:
            ids = sorted(out)[:number]
            answer(campaign, truth, ids) if action == "record" else getattr(campaign, action)(ids)
            out -= set(ids)
            answered |= set() if action == "release" else set(ids)
        status = campaign.status()
        assert (set(campaign.outstanding()), status.spent) == (out, len(answered))
        assert 0 <= status.accuracy.low <= status.accuracy.value <= status.accuracy.high <= 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda pool: pool.take([0, 1]), "another number of inputs"),
        (lambda pool: pool.take([1, 0, 2, 3, 4, 5]), "other ids"),
        (lambda pool: fs.Outputs(probs=pool.probs, ids=pool.ids), "other classes"),
        (lambda pool: fs.Outputs(probs=1 - pool.probs, ids=pool.ids, classes=pool.classes), "predictions"),
        (lambda pool: pool.with_columns(input=pool.input[::-1]), "other texts"),
        (
            lambda pool: fs.Outputs(
                logits=2 * pool.log_probs, ids=pool.ids, classes=pool.classes, input=pool.input
            ),
            "other probabilities",
        ),
    ],
)
def test_another_pool_is_refused(path, change, message):
    fs.Campaign(reviews(), path=path)
    with pytest.raises(fs.FaultsiftError, match=f"c.sqlite belongs to another pool.*{message}"):
        fs.Campaign(change(reviews()), path=path)


def test_the_method_is_remembered_and_may_change(path):
    with fs.Campaign(reviews(), "margin", seed=4, path=path) as first:
        first.record({"a": "bad"})
    with pytest.raises(fs.FaultsiftError, match="Open it again"):
        first.status()
    again = fs.Campaign(reviews(), path=path)
    assert (again.method, again.seed) == ("margin", 4)
    assert fs.Campaign(reviews(), "gini", path=path).next() == ["b"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.write_text("id,label\n" * 50), "not a database"),
        (lambda path: execute(path, "CREATE TABLE t (a)"), "another program's"),
        (lambda path: (fs.Campaign(reviews(), path=path), execute(path, "PRAGMA user_version=4")), "Upgrade"),
        (
            lambda path: (
                fs.Campaign(reviews(), path=path).next(),
                execute(path, "UPDATE events SET details = '{}'"),
            ),
            "damaged at event 1",
        ),
    ],
)
def test_other_files_are_refused_and_left_alone(path, make, message):
    make(path)
    before = path.read_bytes()
    with pytest.raises(fs.FaultsiftError, match=message):
        fs.Campaign(reviews(), path=path).status()
    assert path.read_bytes() == before


def test_a_version_1_file_opens_whole(path):
    execute(path, (Path(__file__).parent / "fixtures" / "version-1.sql").read_text())
    campaign = fs.Campaign(reviews(), path=path)
    assert (campaign.method, campaign.seed) == ("gini", 7)
    assert [astuple(label)[:8] for label in campaign.labels()] == [
        ("a", "good", "bad", True, "ben", "2026-01-01T00:00:00+00:00", False, None),
        ("e", "good", "bad", True, "ben", "2026-01-01T00:00:00+00:00", False, "a"),
        ("b", "unsure", "good", None, "ana", "2026-01-01T00:00:00+00:00", False, None),
        ("c", "none of these", "bad", True, "ben", "2026-01-01T00:00:00+00:00", True, None),
    ]
    assert (campaign.outstanding("ben"), campaign.next(5)) == (["d"], ["f"])
    accuracy = campaign.accuracy()
    assert (accuracy.audited, accuracy.unanswered) == (1, 2)
    assert (accuracy.low, accuracy.high) == pytest.approx((0, 0.5))
    assert campaign.undo(["a"]) == ["a"] and campaign.labels()[0].label == "bad"


def test_a_version_1_file_that_may_only_be_read_is_left_as_it_is(path, monkeypatch):
    execute(path, (Path(__file__).parent / "fixtures" / "version-1.sql").read_text())
    before, connect = path.read_bytes(), sqlite3.connect
    monkeypatch.setattr("os.access", lambda *_: False)  # permissions do not bind a superuser
    monkeypatch.setattr(
        "sqlite3.connect",
        lambda file, **more: connect(f"file:{file}" + "?mode=ro" * (file == path), uri=True, **more),
    )
    assert fs.Campaign(reviews(), path=path).status().spent == 3 and path.read_bytes() == before


def test_a_version_2_file_opens_whole(path):
    execute(path, (Path(__file__).parent / "fixtures" / "version-2.sql").read_text())
    pool = fs.Outputs(output=["a", "B", "c", "d"], input=list("wxyz"))
    campaign = fs.Campaign(pool, path=path, baseline=fs.Outputs(output=list("abc"), input=list("wxy")))
    assert [(one.id, one.label, one.by, one.audit, one.note) for one in campaign.labels()] == [
        ("0", "fail", "ana", True, "rude"),
        ("2", "unsure", "ana", True, None),
        ("1", "pass", "ben", True, None),
    ]
    status = campaign.status()
    assert (status.change.value, [one.inputs for one in status.batches]) == (1 / 3, [3, 1])
    assert (status.accuracy.low, status.accuracy.high, campaign.outstanding("cy")) == (0.25, 0.75, ["3"])
