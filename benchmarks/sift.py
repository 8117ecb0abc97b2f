"""Sift's time and memory, and its neighbour search beside faiss."""

import os
import resource
import time
from collections.abc import Callable, Iterator
from multiprocessing import get_context
from statistics import median
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import Figure, report, seconds
from faultsift.core.arrays import Ints
from faultsift.outputs.table import Outputs
from faultsift.ranking.base import RANKERS, Evidence
from faultsift.ranking.evaluation.simulate import simulate
from faultsift.ranking.selector import Selector
from faultsift.ranking.sift.neighbours import nearest_neighbours
from faultsift.ranking.sift.space import Axes, on_sphere

T = TypeVar("T")

LATENT = 48
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
"""A waiting thread spins, which would count as work."""
CLOCK = "CPU time on one thread"


def apart(work: Callable[..., T], *arguments: object) -> T:
    """Done in a new process, which has one thread and its own peak of memory."""
    os.environ.update(ONE_THREAD)
    with get_context("spawn").Pool(1) as process:
        return process.apply(work, arguments)


def made_up(count: int, width: int, classes: int, seed: int) -> Outputs:
    """A classifier of overlapping Gaussian classes, whose trace is a layer of rectified units."""
    model, rng = np.random.default_rng(0), np.random.default_rng(seed)
    centres = 0.55 * model.standard_normal((classes, LATENT), dtype=np.float32)
    labels = rng.integers(classes, size=count)
    latent = centres[labels] + rng.standard_normal((count, LATENT), dtype=np.float32)
    trace = latent @ model.standard_normal((LATENT, width), dtype=np.float32)
    logits = latent @ centres.T
    logits -= (centres**2).sum(axis=1) / 2
    np.maximum(trace, 0, out=trace)
    logits.flags.writeable = trace.flags.writeable = False  # so that the table need not copy them
    return Outputs(logits=logits, trace=trace if width else None).with_labels(labels, encoded=True)


def measure(count: int, width: int, classes: int, references: int) -> dict[str, float]:
    """Set-up to the first input; a single label; the slowest of three batches of 50 after 2,000 labels."""
    pool = made_up(count, width, classes, seed=1)
    reference = made_up(references, width, classes, seed=2) if references else None
    labels = pool.labels
    assert labels is not None
    start = time.process_time()
    selector = Selector(RANKERS.create("sift"), Evidence(pool, reference), seed=0)
    rows = selector.next(1)
    set_up = time.process_time() - start

    def answer(count: int) -> float:
        nonlocal rows
        start = time.process_time()
        selector.tell(rows, labels[rows])
        rows = selector.next(count)
        return time.process_time() - start

    one = median(answer(1) for _ in range(5))
    answer(2_000)
    answer(50)
    batch = max(answer(50) for _ in range(3))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return {"set_up": set_up, "one": one, "batch": batch, "memory": peak}


def whole_simulation() -> float:
    pool, reference = made_up(10_000, 84, 10, seed=1), made_up(10_000, 84, 10, seed=2)
    sift, evidence = RANKERS.create("sift"), Evidence(pool, reference)
    Selector(sift, evidence, seed=0)
    return seconds(lambda: simulate(sift, evidence, pool.content.labels, seed=0))


def usual_sizes() -> Iterator[Figure]:
    method = f"100,000 inputs × 512 trace values, 10 classes, 50,000 references; {CLOCK}"
    usual, wide = (apart(measure, 100_000, 512, classes, 50_000) for classes in (10, 1_000))
    yield Figure("Set-up", usual["set_up"], "s", "at most", 30, method)
    yield Figure("Next batch of 50, after 2,000 labels", usual["batch"], "s", "at most", 0.5, method)
    yield Figure("Next input after one label", 1000 * usual["one"], "ms", "at most", 100, method)
    for key, what in ("set_up", "Set-up"), ("batch", "Next batch"):
        ratio, readings = wide[key] / usual[key], f"{wide[key]:.3g} s against {usual[key]:.3g} s"
        yield Figure(f"{what}, 1,000 classes over 10", ratio, "×", "at most", 10, method, readings)
    method = "10,000 inputs × 84 trace values, labelled to the end after the set-up"
    yield Figure("A whole simulation", apart(whole_simulation), "s", "at most", 2, method)


def extreme_sizes() -> Iterator[Figure]:
    million, method = apart(measure, 1_000_000, 64, 10, 0), "64 trace values and no reference"
    yield Figure("Set-up for a million inputs", million["set_up"], "s", "at most", 30, method)
    yield Figure("Next batch for a million inputs", million["batch"], "s", "at most", 0.5, method)
    method = "Peak of the process, pool included"
    yield Figure("Memory for a million inputs", million["memory"], "GiB", "at most", 4, method)
    for what, sizes in (
        ("40 inputs × 262,144 trace values", (40, 262_144, 10, 0)),
        ("30 inputs × 100,000 classes", (30, 0, 100_000, 0)),
        ("8,000 inputs × 5,000 classes", (8_000, 0, 5_000, 0)),
    ):
        yield Figure(f"Memory for {what}", apart(measure, *sizes)["memory"], "GiB", "at most", 1, method)


def beside_faiss(count: int = 60_000, neighbours: int = 24) -> Iterator[Figure]:
    """faiss gets the fewest probes with which it finds as many of the true neighbours."""
    import faiss

    trace = made_up(count, 64, 10, seed=1).trace
    assert trace is not None
    points = on_sphere(Axes.of([trace]).white([trace]))
    exact = np.argsort(-points[:300] @ points.T, axis=1)[:, 1 : neighbours + 1]

    def tried(search: Callable[[], Ints]) -> tuple[float, float]:
        start = time.process_time()
        with threadpool_limits(1):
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
    method = f"The {neighbours} nearest of {count:,} points, beside an inverted file that finds as many"
    readings = (
        f"{ours:.3g} s for {recall:.0%}, against {peer[0]:.3g} s for {peer[1]:.0%} with {probes} probes"
    )
    yield Figure("Neighbour search, over faiss's", ours / peer[0], "×", "at most", 1, method, readings)


def figures() -> Iterator[Figure]:
    yield from usual_sizes()
    yield from extreme_sizes()
    yield from beside_faiss()


if __name__ == "__main__":
    report("sift", "Sift", figures())
