"""What users call on a pool: each command, its Python function and its route, and the files they work on."""

import csv
import io
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from fastapi.testclient import TestClient

import faultsift as fs
from benchmarks.pools import made_up
from faultsift.cli.app import main
from faultsift.labelling.from_files import open_campaign
from faultsift.outputs.tasks.base import Task
from faultsift.web.access import Access
from faultsift.web.app import create_app
from faultsift.web.labelling.pictures import FolderPictures
from faultsift.web.labelling.pools import SERVED, PoolStore
from faultsift.web.labelling.served import ServedPool

POOL, NEW, ANSWERS, UNSTARTED = "pool.parquet", "new.parquet", "answers.csv", "unstarted.parquet"
REQUIRED = "accuracy >= 0.5"
MOST_ANSWERS = 500


def write_files(task: str, rows: int, classes: int) -> None:
    """Here, a pool with a campaign under way, further answers, and the next model's labelled outputs."""
    made_up(task, rows, classes=classes, model=1).save(NEW)
    pool = made_up(task, rows, classes=classes)
    pool.without_labels().save(POOL)
    Path(UNSTARTED).hardlink_to(POOL)
    truth, count = dict(zip(pool.ids, pool.task.show_all(pool.labels), strict=True)), rows // 5
    with open_campaign(Path(POOL), require=[REQUIRED]) as campaign:
        handed = campaign.next(min(count, MOST_ANSWERS), audit_share=0.5)
        campaign.record({name: truth.pop(name) for name in handed})
    with Path(ANSWERS).open("w", newline="") as file:
        csv.writer(file).writerows([("id", "label"), *list(truth.items())[: len(handed)]])


@dataclass(frozen=True)
class Call:
    """One job, in each of the ways that offer it."""

    command: str | None
    function: Callable[..., object] | None = None
    """Its parameters are named after `_ARGUMENTS`, which are made before the clock starts."""
    route: str | None = None
    body: Callable[[], Any] | None = None
    """With one, the route is posted to. Bytes are an upload, and go to a route of the server's own."""
    typed: str = ""
    """What the command reads from its terminal."""
    suits: Callable[[Task], bool] = lambda _: True

    def ways(self) -> list[str]:
        return [way for way in ("command", "function", "route") if getattr(self, way)]

    def prepared(self, way: str) -> Callable[[], object]:
        """The work itself, in a folder from `write_files`."""
        if way == "command":
            sys.stdin = io.StringIO(self.typed)
            return partial(_run, shlex.split(str(self.command)))
        if way == "function" and self.function:
            names = self.function.__code__.co_varnames[: self.function.__code__.co_argcount]
            return partial(self.function, *(_ARGUMENTS[name]() for name in names))
        method, body = ("POST", self.body()) if self.body else ("GET", None)
        if isinstance(body, bytes):
            request = partial(_client().post, f"/api/{self.route}", content=body)
        else:
            request = partial(_client().request, method, f"/api/pools/{SERVED}/{self.route}", json=body)
        return lambda: request().raise_for_status()


def _run(words: list[str]) -> None:
    try:
        main(words)
    except SystemExit as end:
        if end.code not in (0, 3, 4):  # a gate may fail, or be undecided
            raise


def _campaign() -> fs.Campaign:
    (campaign := open_campaign(Path(POOL))).next(0)  # the ranker is set up, as it is in a running app
    return campaign


def _client() -> TestClient:
    """No socket is opened."""
    served = ServedPool(SERVED, POOL, Path(POOL), _campaign(), FolderPictures([Path()]), 0.0)
    store = PoolStore(Path("uploads"), served, upload_limit=10**9, audit_share=0.0)
    return TestClient(create_app(store, Access()), base_url="http://127.0.0.1")


def _answers() -> dict[str, str]:
    with Path(ANSWERS).open(newline="") as file:
        return {row["id"]: row["label"] for row in csv.DictReader(file)}


_ARGUMENTS: dict[str, Callable[[], object]] = {
    "pool": lambda: fs.read_outputs(POOL),
    "new": lambda: fs.read_outputs(NEW),
    "campaign": _campaign,
    "answers": _answers,
}

CALLS = {
    "inspect": Call(f"inspect {POOL}", lambda: fs.read_outputs(POOL)),
    "grade": Call(
        f"grade {NEW} --grader contains --expected shop --out out.parquet",
        lambda new: fs.grade(new, "contains", expected=new.attributes["shop"]),
        suits=lambda task: "output" in task.holds,
    ),
    "opinion": Call(f"opinion {POOL} {NEW} --out out.parquet", lambda pool, new: pool.with_opinion(new)),
    "rank": Call(f"rank {UNSTARTED} --out out.csv", lambda pool: fs.rank(pool)),
    "evaluate": Call(
        f"evaluate {NEW} --method random --repeats 1", lambda new: fs.evaluate(new, ["random"], repeats=1)
    ),
    "start": Call(
        f"campaign next {UNSTARTED} --count 20 --out out.csv", lambda pool: fs.Campaign(pool).next(20)
    ),
    "upload": Call(None, None, f"pools?name={UNSTARTED}", lambda: Path(UNSTARTED).read_bytes()),
    "label": Call(f"campaign label {POOL} --count 10", typed="?\n" * 10),
    "next": Call(
        f"campaign next {POOL} --count 20 --out out.csv",
        lambda campaign: campaign.next(20),
        "next",
        lambda: {"count": 20},
    ),
    "import": Call(
        f"campaign import {POOL} {ANSWERS}",
        lambda campaign, answers: campaign.record(answers),
        "labels",
        lambda: {"labels": _answers()},
    ),
    "undo": Call(f"campaign undo {POOL}", lambda campaign: campaign.undo()),
    "release": Call(f"campaign release {POOL}", lambda campaign: campaign.release(), "release", dict),
    "status": Call(f"campaign status {POOL}", lambda campaign: campaign.status(), "status"),
    "review": Call(None, lambda campaign: campaign.labels(), "answers"),
    "export": Call(
        f"campaign export {POOL} --out out.csv", lambda campaign: campaign.export("out.csv"), "labels.csv"
    ),
    "guesses": Call(
        f"campaign export {POOL} --guesses --out out.csv",
        lambda campaign: campaign.export("out.csv", guesses=True),
        suits=lambda task: task.one_class,
    ),
    "gate": Call(
        f"gate {POOL} --require '{REQUIRED}'",
        lambda campaign: campaign.decide(require=[REQUIRED]),
        "decision",
    ),
    "macro-f1": Call(
        f"gate {POOL} --require 'macro-f1 >= 0.5'",
        lambda campaign: campaign.decide(require=["macro-f1 >= 0.5"]),
        suits=lambda task: task.one_class or task.many_classes,
    ),
    "threshold": Call(
        None,
        lambda campaign: campaign.threshold("precision:1 >= 0.8"),
        "thresholds",
        suits=lambda task: task.one_class or task.many_classes,
    ),
    "carry": Call(f"campaign carry {POOL} {NEW}", lambda campaign, new: campaign.carry(new)),
    "compare": Call(f"compare {POOL} {NEW} --out out.csv", lambda pool, new: fs.compare(pool, new)),
    "kinds": Call(None, lambda campaign: campaign.kinds(), "kinds"),
    "modes": Call(None, lambda campaign: campaign.failure_modes(), "modes"),
    "slices": Call(f"slices {POOL}", lambda campaign: campaign.slices(), "slices"),
    "suspects": Call(
        f"suspects {NEW} --out out.csv",
        lambda new: fs.suspects(new),
        "suspects",
        suits=lambda task: task.one_class or "boxes" in task.holds,
    ),
    "report": Call(
        f"report {POOL} --campaign pool.campaign.sqlite --out out.html",
        lambda campaign: fs.report(campaign.pool, campaign=campaign, out="out.html"),
    ),
}
