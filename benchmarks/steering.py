"""How often the Slices page's search finds a planted slice, and how often it confirms a false one.

It asks the app's routes what the page asks, with the default ranker, and stops where the page advises.

python -m benchmarks.steering [--publish]
"""

import logging
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.harness import Figure, report
from faultsift.web.labelling.api import SEARCH
from tests.explain.planted import WAYS, overlap, planted
from tests.web.serving import client

RUNS, SIZE = 20, 5000
POOL = "/api/pools/main"
AHEAD = 2
"""The page asks for more while it still holds this many inputs."""


def label(web: Any, truth: dict[str, int], total: int, **asked: object) -> None:
    """Give `total` answers, and then leave the page."""
    held: list[str] = []
    while total:
        held += [one["id"] for one in web.post(f"{POOL}/next", json={"keep": held, **asked}).json()]
        count = min(len(held) - AHEAD, total)
        web.post(f"{POOL}/labels", json={"labels": {name: truth[name] for name in held[:count]}})
        held, total = held[count:], total - count
    web.post(f"{POOL}/release", json={})


def run(way: str, seed: int) -> tuple[bool, bool]:
    """Whether one of the first three slices is the planted one, and whether any is confirmed.

    With an odd seed, the first labels are given on the Label page, before the search is begun.
    """
    with TemporaryDirectory() as folder:
        pool, inside = planted(way, seed, SIZE, folder=Path(folder))
        truth = dict(zip(pool.ids, pool.labels.tolist(), strict=True))
        plain = SEARCH.first * (seed % 2)
        with client(Path(folder), pool.without_labels(), seed=seed) as web:
            label(web, truth, plain, count=10, audit_share=0.2)
            label(web, truth, SEARCH.first - plain + SEARCH.steered, count=SEARCH.batch, search=True)
            found, served = web.get(f"{POOL}/slices").json(), web.app.state.store.get("main")
            best = [pool.rows(served.slice_ids(one["description"])) for one in found[:3]]
    return any(overlap(rows, inside) >= 0.5 for rows in best), any(one["confirmed"] for one in found)


def figures() -> Iterator[Figure]:
    found = {way: sum(run(way, 100 + seed)[0] for seed in range(RUNS)) for way in WAYS}
    how = (
        f"The app's search, {SEARCH.first + SEARCH.steered} labels, {RUNS} pools of {SIZE:,} for each way of "
        f"planting: {', '.join(f'{way} {count}' for way, count in found.items())}. "
        "A twentieth fails five times as often."
    )
    share = 100 * min(found.values()) / RUNS
    yield Figure(
        "Planted slices among the first three, planted in the worst way", share, "%", "at least", 80, how
    )
    false = sum(run("none", 100 + seed)[1] for seed in range(RUNS))
    yield Figure(
        "Runs that confirm a slice of shuffled faults",
        100 * false / RUNS,
        "%",
        "at most",
        5,
        f"{RUNS} such campaigns.",
    )


if __name__ == "__main__":
    logging.getLogger("faultsift").setLevel(logging.ERROR)
    report("steering", "Steering labels into suspected slices", figures())
