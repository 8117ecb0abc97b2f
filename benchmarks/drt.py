"""A simulated pass of dynamic random testing, against the plain Python loop kept in the tests."""

from collections.abc import Iterator

from benchmarks.harness import Figure, report, seconds
from faultsift.ranking.base import RANKERS, Evidence
from faultsift.ranking.evaluation.simulate import simulate
from tests.ranking.drt.plain import calibrated_pool, plain_pass

INPUTS = 12_007
"""The paper's largest test set."""
PASSES = 20


def measure(name: str) -> Figure:
    pool, labels = calibrated_pool(INPUTS)
    ranker, evidence = RANKERS.create(name), Evidence(pool)
    plain = plain_pass(ranker, evidence, labels)
    if simulate(ranker, evidence, labels, seed=0).tolist() != plain(0):
        raise AssertionError(f"{name} and the plain loop gave different orders.")
    slow = seconds(lambda: plain(0), repeats=5)
    fast = (
        seconds(lambda: [simulate(ranker, evidence, labels, seed=seed) for seed in range(PASSES)], repeats=5)
        / PASSES
    )
    return Figure(
        f"{name}, against the plain Python loop",
        slow / fast,
        "times faster",
        "at least",
        100,
        f"One pass over {INPUTS:,} inputs in 20 clusters, an answer at a time, giving the same order; both "
        "are given the clustering and the scores.",
        f"CPU time: {fast * 1e3:.2f} ms against {slow * 1e3:.0f} ms.",
    )


def figures() -> Iterator[Figure]:
    return map(measure, ["drt-r", "drt-p", "d-drt-r", "d-drt-p"])


if __name__ == "__main__":
    report("drt", "Dynamic random testing", figures())
