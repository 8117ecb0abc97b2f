"""Sift's time and memory, and its neighbour search beside faiss."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import sift_workload
from benchmarks.harness import Figure, report, seconds
from benchmarks.sift_workload import made_up
from faultsift.core.arrays import Ints
from faultsift.ranking.base import RANKERS, Evidence
from faultsift.ranking.evaluation.simulate import simulate
from faultsift.ranking.selector import Selector
from faultsift.ranking.sift.neighbours import nearest_neighbours
from faultsift.ranking.sift.space import Axes, on_sphere

ROOT = Path(__file__).parents[1]
CLOCK = "CPU time on one thread"


def measured(*sizes: int) -> dict[str, float]:
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    environment = {**os.environ, **threads, "PYTHONPATH": str(ROOT / "src")}
    command = [sys.executable, sift_workload.__file__, *map(str, sizes)]
    return dict(json.loads(subprocess.check_output(command, env=environment)))


def extreme_sizes() -> Iterator[Figure]:
    million, method = measured(1_000_000, 64, 10, 0), f"64 trace values and no reference; {CLOCK}"
    yield Figure("Set-up for a million inputs", million["set_up"], "s", "at most", 15, method)
    yield Figure("Next batch for a million inputs", million["batch"], "s", "at most", 0.055, method)
    yield Figure("Memory for a million inputs", million["memory"], "GiB", "at most", 8, "peak of the process")
    for what, most, sizes in (
        ("40 inputs × 262,144 trace values", 2.4, (40, 262_144, 10, 0)),
        ("30 inputs × 100,000 classes", 0.95, (30, 0, 100_000, 0)),
        ("8,000 inputs × 5,000 classes", 0.58, (8_000, 0, 5_000, 0)),
    ):
        memory = measured(*sizes)["memory"]
        yield Figure(
            f"Memory for {what}", memory, "GiB", "at most", most, "peak of the process, pool included"
        )


def usual_sizes() -> Iterator[Figure]:
    sizes = f"100,000 inputs × 512 trace values with 50,000 references; {CLOCK}"
    usual, wide = (measured(100_000, 512, classes, 50_000) for classes in (10, 1_000))
    yield Figure("Set-up", usual["set_up"], "s", "at most", 30, f"10 classes, {sizes}")
    method = "the same; slowest of three batches of 50 after 2,000 labels, each learned from"
    yield Figure("Next batch", usual["batch"], "s", "at most", 0.5, method)
    method = "the same; median of the first five labels, each of which causes a whole refit"
    yield Figure("Next input after one label", 1000 * usual["one"], "ms", "at most", 100, method)
    for key, what in ("set_up", "Set-up"), ("batch", "Next batch"):
        method = f"{wide[key]:.3g} s against {usual[key]:.3g} s; {sizes}"
        yield Figure(f"{what}, 1,000 classes over 10", wide[key] / usual[key], "×", "at most", 10, method)

    pool, reference = made_up(10_000, 84, 10, seed=1), made_up(10_000, 84, 10, seed=2)
    sift, evidence, labels = RANKERS.create("sift"), Evidence(pool, reference), pool.labels
    assert labels is not None
    set_up = seconds(lambda: Selector(sift, evidence, seed=0))
    run = seconds(lambda: simulate(sift, evidence, labels, seed=0))
    method = f"10,000 inputs × 84 trace values, labelled to the end; after a set-up of {set_up:.1f} s"
    yield Figure("A whole simulation", run, "s", "at most", 2, method)


def beside_faiss(count: int = 60_000, neighbours: int = 24) -> Iterator[Figure]:
    """faiss gets the fewest probes with which it finds as many of the true neighbours."""
    import faiss

    trace = made_up(count, 64, 10, seed=1).trace
    assert trace is not None
    points = on_sphere(Axes.of([trace]).white([trace]))
    exact = np.argsort(-points[:300] @ points.T, axis=1)[:, 1 : neighbours + 1]

    def tried(search: Callable[[], Ints]) -> tuple[float, float]:
        start = time.process_time()
        with threadpool_limits(1):  # a waiting thread spins, which would count as work
            found = search()
        return time.process_time() - start, float(np.mean(list(map(np.isin, exact, found))))

    def inverted_file() -> Ints:
        width = points.shape[1]
        index = faiss.IndexIVFFlat(faiss.IndexFlatIP(width), width, count // 200, faiss.METRIC_INNER_PRODUCT)
        index.cp.niter, index.nprobe = 3, probes
        index.train(points[: count // 5])
        index.add(points)
        return np.asarray(index.search(points, neighbours + 1)[1])

    ours, recall = tried(lambda: nearest_neighbours(points, neighbours)[0])
    probes = 12
    while (peer := tried(inverted_file))[1] < recall:
        probes += 2
    method = (
        f"{ours:.3g} s for {recall:.0%} of the {neighbours} nearest, against {peer[0]:.3g} s for "
        f"{peer[1]:.0%} by an inverted file with {probes} probes; {count:,} points × 65; {CLOCK}"
    )
    yield Figure("Neighbour search, over faiss's", ours / peer[0], "×", "at most", 1, method)


def figures() -> Iterator[Figure]:
    yield from usual_sizes()
    yield from extreme_sizes()
    yield from beside_faiss()


if __name__ == "__main__":
    report("sift", "Sift", figures())
