"""Whether doing as the Slices page says settles a slice, and whether the intervals hold.

python -m benchmarks.confirming [--publish]
"""

import logging
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.harness import Figure, report
from faultsift.labelling.campaign import Campaign
from tests.explain.journey import begin, follow, orders
from tests.explain.planted import overlap, planted
from tests.labelling.pools import judge

RUNS = 100
FIRST_SEED = 1000
"""The tests of a slice were designed on lower seeds."""


def journey(seed: int, *, baseline: bool, named: bool = False, **kind: bool) -> dict[str, float]:
    """What became of the outlet. If it is `named`, the user tests it whatever the page lists first."""
    pool, old, inside = orders(seed, **kind)
    campaign = begin(pool, old if baseline else None, seed)
    lists = list(follow(campaign, pool, pool.ids[inside] if named else None))
    every = pd.concat(lists)
    rests = [np.delete(pool.faults, pool.rows(ids)).mean() for ids in every["ids"]]
    confirmed = lists[-1]["ids"][lists[-1]["confirmed"]]
    return {
        "confirmed": any(overlap(pool.rows(ids), inside) >= 0.5 for ids in confirmed),
        "any": every["confirmed"].any(),
        "cleared": (lists[-1]["status"] == "cleared").any(),
        "held": ((every["elsewhere_low"] <= rests) & (rests <= every["elsewhere_high"])).mean(),
    }


def journeys(runs: int = RUNS, **options: bool) -> pd.Series:
    return 100 * pd.DataFrame(journey(FIRST_SEED + seed, **options) for seed in range(runs)).mean()


def advice(baseline: bool) -> Iterator[Figure]:
    side = "with a baseline" if baseline else "without a baseline"
    found = journeys(2 * RUNS, baseline=baseline)
    method = (
        f"{2 * RUNS} campaigns on made-up pools of 1,200, in which 112 inputs fail 69 % of the time against "
        "15.5 %, and the model is less sure of them. Each has 60 labels with the default settings, and then "
        "twice 30 for the first slice that is suspected or open."
    )
    if baseline:
        method = "As without a baseline."
    yield Figure(f"The slice is confirmed, {side}", found["confirmed"], "%", "at least", 90, method)
    method = "For every slice listed before, between and after those labels."
    yield Figure("The interval for elsewhere holds", found["held"], "%", "at least", 90, method)
    found = journeys(baseline=baseline, named=True, doubted=False)
    method = f"In {RUNS} runs the model is as sure there as anywhere, and the user tests it, listed or not."
    yield Figure("A slice of confident faults is confirmed", found["confirmed"], "%", "at least", 90, method)
    found = journeys(baseline=baseline, shuffled=True)
    method = f"{RUNS} runs follow the same advice. In {found['cleared']:.0f} % a slice is cleared by then."
    yield Figure("Shuffled faults confirm a slice", found["any"], "%", "at most", 5, method)


def held(seed: int) -> Iterator[bool]:
    """For each slice that one campaign confirms."""
    pool = planted(("attribute", "pair")[seed % 2], 300 + seed)[0].with_columns(input=None, encoded=None)
    campaign = Campaign(pool.without_labels(), "gini", seed=seed)
    judge(campaign, pool, campaign.next(200))
    judge(campaign, pool, campaign.audit(300))
    for suspect in campaign.slices()["ids"][:1]:
        judge(campaign, pool, campaign.audit(50, among=suspect))
    for each in campaign.slices().query("confirmed").itertuples():
        yield each.low <= pool.faults[pool.rows(each.ids)].mean() <= each.high


def figures() -> Iterator[Figure]:
    yield from advice(baseline=False)
    yield from advice(baseline=True)
    outcomes = [outcome for seed in range(RUNS) for outcome in held(seed)]
    method = (
        f"The {len(outcomes)} slices that {RUNS} campaigns confirmed, on made-up pools of 5,000 with a slice "
        "planted by one or two attributes. Each had 200 likeliest and 300 audit labels, and then 50 random "
        "ones for its first suspect."
    )
    yield Figure("A confirmed slice's interval holds", 100 * np.mean(outcomes), "%", "at least", 90, method)


if __name__ == "__main__":
    logging.getLogger("faultsift").setLevel(logging.ERROR)
    report("confirming", "Confirming a suspected slice", figures())
