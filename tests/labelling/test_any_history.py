"""Whatever a team does, in whatever order, through the command line: no answer is lost or moves."""

import csv
import io
import os
import tempfile
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import faultsift as fs
from faultsift.cli.app import main
from faultsift.labelling.from_files import open_log

SIZE = 24
CAMPAIGN = ("--campaign", "review.sqlite")
seeds = st.integers(0, 99)


def run(*words):
    with (
        redirect_stdout(out := io.StringIO()),
        redirect_stderr(io.StringIO()),
        pytest.raises(SystemExit) as stop,
    ):
        main(list(map(str, words)))
    return stop.value.code or 0, out.getvalue()


class Team(RuleBasedStateMachine):
    """Input n has one true class, and each reply to it one true verdict. Notes say what was seen."""

    @initialize(kind=st.sampled_from(["texts", "table", "verdicts"]))
    def start(self, kind):
        self.home, self.folder = Path.cwd(), tempfile.TemporaryDirectory()
        os.chdir(self.folder.name)
        self.kind, self.items, self.version, self.prefix = kind, list(range(SIZE)), 0, None
        self.batches, self.imported, self.files = {}, set(), {}
        self.write()
        assert run("campaign", "next", "pool.parquet", "--count", 1, "--method", "random", *CAMPAIGN)[0] == 0
        run("campaign", "release", "pool.parquet", *CAMPAIGN)

    def teardown(self):
        with suppress(AttributeError):
            os.chdir(self.home)
            self.folder.cleanup()

    def seen(self, item):
        return f"{item}/{self.version * (item % 2)}" if self.kind == "verdicts" else f"{item}/"

    def truth(self, seen):
        item, version = (int(part or 0) for part in seen.split("/"))
        return ("pass", "fail")[(item + version) % 3 == 0] if self.kind == "verdicts" else "ab"[item % 3 == 0]

    def write(self):
        items = np.array(self.items)
        ids = None if self.prefix is None else [f"{self.prefix}{item}" for item in items]
        if self.kind == "verdicts":
            said = {"output": [f"reply {self.seen(item)}" for item in items]}
        else:
            wrong = (items + self.version) % 7 == 0
            said = {
                "probs": np.where((items % 3 == 0) ^ wrong, 0.6 + items / 300, 0.1 + items / 300),
                "classes": "ab",
            }
            said["classes"] = ["a", "b"]
        shown = (
            {"attributes": {"amount": items * 1.37, "shop": items % 4}}
            if self.kind == "table"
            else {"input": [f"text {item}" for item in items]}
        )
        self.pool = fs.Outputs(ids=ids, **said, **shown)
        self.pool.save("pool.parquet")

    def carry(self):
        self.write()
        carry = ("campaign", "carry", "pool.parquet", "pool.parquet", *CAMPAIGN)
        assert run(*carry)[0] == 0 or run(*carry, "--match", "content")[0] == 0

    @rule(count=st.integers(1, SIZE), share=st.sampled_from([0, 0.5, 1]))
    def hand_out(self, count, share):
        path = f"batch{len(self.files)}.csv"
        assert (
            run(
                "campaign",
                "next",
                "pool.parquet",
                "--count",
                count,
                "--audit-share",
                share,
                "--out",
                path,
                *CAMPAIGN,
            )[0]
            == 0
        )
        batch = pd.read_csv(path, dtype=str, encoding="utf-8-sig")
        seen = [self.seen(self.items[self.pool.row_of[name]]) for name in batch["id"]]
        batch.assign(label=list(map(self.truth, seen)), note=seen).to_csv(path, index=False)
        self.files[path] = Path(path).read_bytes()
        if seen:
            self.batches[path] = seen

    @precondition(lambda self: self.batches)
    @rule(seed=seeds)
    def take_in(self, seed):
        path = sorted(self.batches)[seed % len(self.batches)]
        run("campaign", "import", "pool.parquet", path, *CAMPAIGN)
        self.imported |= set(self.batches.pop(path))

    @rule(seed=seeds)
    def reorder(self, seed):
        self.items = np.random.default_rng(seed).permutation(self.items).tolist()
        self.carry()

    @rule(prefix=st.sampled_from([None, "x", "y"]))
    def rename(self, prefix):
        self.prefix = prefix
        self.carry()

    @rule(seed=seeds)
    def drop_and_add(self, seed):
        self.items = np.flatnonzero(np.random.default_rng(seed).random(SIZE + 8) < 0.75).tolist()
        self.carry()

    @rule(version=st.integers(0, 2))
    def retrain(self, version):
        self.version = version
        self.carry()

    @rule(seed=seeds)
    def export(self, seed):
        """Sometimes onto a batch that has not been imported."""
        targets = ["answers.csv", "review.sqlite", *self.batches]
        code, _ = run(
            "campaign",
            "export",
            "pool.parquet",
            "--all",
            "--out",
            target := targets[seed % len(targets)],
            *CAMPAIGN,
        )
        if code == 0 and target in self.batches:
            assert set(self.batches.pop(target)) <= self.imported

    @rule()
    def prune(self):
        run("prune")

    @invariant()
    def no_answer_is_lost(self):
        exported = csv.DictReader(io.StringIO(run("campaign", "export", "review.sqlite", "--all")[1]))
        assert {row.get("note") for row in exported} >= self.imported
        assert all(Path(path).read_bytes() == self.files[path] for path in self.batches)
        with open_log(Path("review.sqlite")) as log, log.reading() as state:
            assert state.inputs.ids.tolist() == self.pool.ids.tolist()

    @invariant()
    def each_answer_is_on_what_was_seen_and_exact_means_true(self):
        seen = [self.seen(item) for item in self.items]
        with fs.Campaign(self.pool, path="review.sqlite") as campaign:
            assert all(one.note == seen[self.pool.row_of[one.id]] for one in campaign.labels())
            assert self.kind == "table" or {one.note for one in campaign.labels()} == self.imported & set(
                seen
            )
            accuracy = campaign.accuracy()
        if accuracy.high - accuracy.low < 1e-9:
            assert accuracy.value == pytest.approx(
                1 - self.pool.with_labels(list(map(self.truth, seen))).faults.mean()
            )


Team.TestCase.settings = settings(max_examples=int(os.environ.get("HISTORIES", 8)), stateful_step_count=14)
test_any_history = Team.TestCase
