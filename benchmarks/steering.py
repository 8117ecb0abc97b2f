"""How often 300 labels, some of them steered, find a planted slice; and how often they confirm a false one.

python -m benchmarks.steering [--publish]
"""

import logging
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Figure, report
from faultsift.labelling.campaign import Campaign
from tests.explain.planted import WAYS, overlap, planted
from tests.labelling.pools import judge

RUNS = 20


def run(way: str, seed: int) -> tuple[bool, bool]:
    """Whether one of the first three slices is the planted one, and whether any is confirmed."""
    with TemporaryDirectory() as folder:
        pool, inside = planted(way, seed, folder=Path(folder))
        campaign = Campaign(pool.without_labels(), "gini", seed=seed)
        judge(campaign, pool, campaign.next(100, audit_share=0.6))
        for _ in range(8):
            judge(campaign, pool, campaign.next(25, steer=1))
        found = campaign.slices()
    return any(overlap(pool.rows(ids), inside) >= 0.5 for ids in found["ids"][:3]), found["confirmed"].any()


def figures() -> Iterator[Figure]:
    found = {way: sum(run(way, 100 + seed)[0] for seed in range(RUNS)) for way in WAYS}
    how = (
        f"The worst way of planting, over {RUNS} pools of 5,000 in which a twentieth fails five times as "
        "often. Each had 40 likeliest, 60 audit and then 200 steered labels, 25 at a time: "
        f"{'; '.join(f'{way} {count}' for way, count in found.items())}."
    )
    yield Figure(
        "Planted slices among the first three", 100 * min(found.values()) / RUNS, "%", "at least", 80, how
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
