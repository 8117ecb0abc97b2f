"""Slices: their speed, how often a planted one is found, and how seldom an imagined one is confirmed."""

import itertools
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import faultsift as fs
from benchmarks.harness import Figure, report, seconds
from tests.explain.planted import WAYS, overlap, planted

POOLS, DRAWS = 5, 5


def large_pool(size: int) -> fs.Outputs:
    """Texts of 40 words, 20 attributes, a view of 384 numbers and 500 labels."""
    rng = np.random.default_rng(0)
    weights = 1 / np.arange(3, 30_003)
    vocabulary = np.array([f"word{number}" for number in range(len(weights))], object)
    texts = map(" ".join, vocabulary[rng.choice(len(weights), (size, 40), p=weights / weights.sum())])
    attributes = {f"number_{at}": rng.normal(size=size) for at in range(10)}
    attributes |= {f"group_{at}": vocabulary[rng.integers(2 + 3 * at, size=size)] for at in range(10)}
    encoded = rng.standard_normal((size, 384), np.float32)
    encoded += rng.standard_normal((30, 384), np.float32)[rng.integers(30, size=size)]
    probs = rng.beta(0.3, 0.3, size)
    labels = np.where(np.arange(size) < 500, rng.random(size) < probs, -1)
    return fs.Outputs(probs=probs, labels=labels, input=list(texts), attributes=attributes, encoded=encoded)


def time_one(size: int) -> None:
    fs.slices(large_pool(1000))  # the imports
    pool = large_pool(size)
    print(seconds(lambda: fs.slices(pool)), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6)


def speed() -> Iterator[Figure]:
    def run(size: int) -> list[float]:
        command = [sys.executable, "-m", "benchmarks.slices", "--size", str(size)]
        return list(map(float, subprocess.check_output(command).split()))

    (small, _), (large, memory) = run(10_000), run(100_000)
    what = "100,000 texts of 40 words, with 20 attributes and a view of 384 numbers"
    yield Figure("Slices of 100,000 texts", large, "s", "at most", 10, f"{what}; CPU time.")
    yield Figure("Their memory", memory, "GB", "at most", 2, "The peak of the whole process, with the pool.")
    method = f"{large:.1f} s against {small:.1f} s for 10,000."
    yield Figure("Ten times the inputs", large / small, "× the time", "at most", 12, method)


def redrawn(pool: fs.Outputs, inside: np.ndarray, seed: int) -> np.ndarray:
    """Other labels for the same inputs: faults as often as the model expects, and five times that inside."""
    doubt = pool.task.uncertainty(pool)
    extra = inside * 4 * doubt.mean() / (1 - doubt.mean())
    return pool.predicted ^ (np.random.default_rng(seed).random(len(pool)) < 1 - (1 - doubt) * (1 - extra))


def campaign_slices(pool: fs.Outputs, truth: np.ndarray, seed: int):
    campaign = fs.Campaign(pool.without_labels(), seed=seed)
    for take in [campaign.next] * 4 + [campaign.audit] * 6:
        campaign.record({id_: truth[pool.row_of[id_]] for id_ in take(50)})
    return campaign.slices()


def recovery() -> Iterator[Figure]:
    shuffled = []
    method = (
        f"{POOLS * DRAWS} campaigns on made-up pools of 5,000 that fail a tenth of the time, with 200 of "
        "Sift's labels and 300 audit labels. The slice holds 5 % and fails five times as often, whatever the "
        "model's doubt. It is found if one of the first three has a Jaccard index of 0.5 with it."
    )
    for way in WAYS:
        hits = []
        for number in range(POOLS):
            with tempfile.TemporaryDirectory() as folder:
                pool, inside = planted(way, 100 + number, folder=Path(folder))
                pool = pool.without_labels()
                for seed in range(number * DRAWS, (number + 1) * DRAWS):
                    truth = redrawn(pool, inside, seed)
                    faults, found = truth != pool.predicted, campaign_slices(pool, truth, seed)
                    hits.append(any(overlap(pool.rows(ids), inside) >= 0.5 for ids in found.ids[:3]))
                mixed = pool.predicted ^ np.random.default_rng(seed).permutation(faults)
                shuffled.append(campaign_slices(pool, mixed, seed).confirmed.any())
                shuffled.append(fs.slices(pool, mixed).confirmed.any())
        yield Figure(f"A slice planted by {way} is found", 100 * np.mean(hits), "%", "at least", 90, method)
        method = "As above."
    method = f"{len(shuffled)} runs: half after such a campaign, and half with every label."
    yield Figure("Shuffled faults confirm a slice", 100 * np.mean(shuffled), "%", "at most", 5, method)


def against_sliceline() -> Iterator[Figure]:
    from sliceline import Slicefinder

    ours, theirs = [], []
    for way, seed in itertools.product(("attribute", "pair"), range(10)):
        pool, inside = planted(way, 200 + seed)
        pool = pool.with_columns(input=None, encoded=None)
        ours.append(max(overlap(pool.rows(ids), inside) for ids in fs.slices(pool).ids[:3]))
        table = pool.attributes.assign(age=lambda frame: pd.qcut(frame.age, 10)).astype(str)
        finder = Slicefinder(alpha=0.95, k=3, max_l=2, min_sup=50, verbose=False)
        members = finder.fit(table, pool.faults.astype(float)).transform(table).T[:3]
        theirs.append(max(overlap(np.flatnonzero(each), inside) for each in members))
    method = (
        f"The best Jaccard index among the first three slices, over {len(ours)} fully labelled pools: "
        f"{np.mean(ours):.3f} against {np.mean(theirs):.3f} for SliceLine with α = 0.95."
    )
    yield Figure(
        "With every label, against SliceLine", np.mean(ours) / np.mean(theirs), "×", "at least", 1, method
    )


if __name__ == "__main__":
    if "--size" in sys.argv:
        time_one(int(sys.argv[-1]))
    else:
        report("slices", "Slices", itertools.chain(speed(), against_sliceline(), recovery()))
