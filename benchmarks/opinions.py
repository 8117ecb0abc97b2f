"""What other models' opinions and a grader add to Sift, and what bad ones cost."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np

import faultsift as fs
from benchmarks.harness import STORE, Figure, report
from faultsift.datasets.base import DATASETS
from faultsift.datasets.fetch import Downloader
from faultsift.datasets.published import load_published, published_outputs
from faultsift.ranking.base import RANKERS, Evidence
from faultsift.ranking.evaluation.measures import apfd_normalized
from faultsift.ranking.evaluation.simulate import simulate

SYSTEMS = ("gpt4", "chatgpt", "gpt35")
REPEATS = 2


def replies(name: str, store: Downloader) -> fs.Outputs:
    return published_outputs(name, DATASETS.create(name.partition("/")[0]).load(store).train, store)


def unseen(pool: fs.Outputs) -> fs.Outputs:
    """The half of the questions that Sift was not designed on."""
    return pool.take([zlib.crc32(text.encode()) % 2 == 1 for text in pool.input])


def measure(pool: fs.Outputs) -> np.ndarray:
    """APFD*, and the faults in the first 100 labels."""
    sift, evidence = RANKERS.create("sift"), Evidence(pool)
    runs = [pool.faults[simulate(sift, evidence, pool.labels, seed=seed)] for seed in range(REPEATS)]
    return np.mean([(apfd_normalized(faults), faults[:100].sum()) for faults in runs], axis=0)


def gains(what: str, pools: Sequence[fs.Outputs], faults: int, score: float | None) -> Iterator[Figure]:
    found = np.array(list(map(measure, pools)))
    how = f"Sift on {len(pools[0]):,} inputs, over {REPEATS} seeds."
    if len(pools) > 1:
        how += f" The mean of {len(pools)} models' replies."
    each = "; ".join(f"APFD* {apfd:.3f} and {count:.0f} faults" for apfd, count in found)
    apfd, count = found.mean(axis=0)
    yield Figure(f"{what}: the first 100 labels", count, "faults", "at least", faults, how, f"{each}.")
    if score:
        yield Figure(f"{what}: APFD*", 1000 * apfd, "thousandths", "at least", 1000 * score, how)


def spoilt(pool: fs.Outputs, rng: np.random.Generator) -> dict[str, fs.Outputs]:
    """The pool with one more opinion or grade that knows nothing new."""
    rows = np.arange(count := len(pool))

    def opinion(share: float) -> fs.Outputs:
        said = pool.take(np.where(rng.random(count) < share, rng.permutation(count), rows))
        columns = {"probs": said.probs} if said.output is None else {"output": said.output}
        return pool.with_opinion(fs.Outputs(**columns), "bad")

    def grade(values: np.ndarray) -> fs.Outputs:
        return pool.with_columns(grades={"bad": values})

    return {
        "a copy": opinion(0),
        "a copy with 30 % noise": opinion(0.3),
        "a shuffled opinion": opinion(1),
        "random scores": grade(rng.random(count)),
        "random verdicts": grade(rng.random(count) > 0.3),
    }


def costs(what: str, pools: Sequence[fs.Outputs]) -> Figure:
    rng, losses = np.random.default_rng(0), []
    for pool in pools:
        before, bad = measure(pool)[0], spoilt(pool, rng)
        losses.append([1000 * (before - measure(each)[0]) for each in bad.values()])
    means = np.mean(losses, axis=0)
    each = "; ".join(f"{name} {loss:.1f}" for name, loss in zip(bad, means, strict=True))
    how = f"The worst of five that know nothing new, added one at a time: {each}."
    return Figure(
        f"{what}: APFD* lost to a bad opinion or grade", means.max(), "thousandths", "at most", 5, how
    )


def figures(store: Downloader) -> Iterator[Figure]:
    heard = [replies(f"evouna/{name}", store) for name in SYSTEMS]
    graded = [replies(f"evouna/{name}+grader", store) for name in SYSTEMS]
    bare = [pool.with_columns(reasons=None) for pool in graded]
    for what, pools, faults, score in (
        ("four opinions", heard, 80, 0.84),
        ("with the grader", graded, 90, 0.93),
        ("with its grades but not its reasons", bare, 90, 0.93),
    ):
        yield from gains(f"EVOUNA, {what}", pools, faults, score)
        yield from gains(f"EVOUNA's unseen half, {what}", list(map(unseen, pools)), faults, score)
    own, other = (
        fs.Outputs(probs=probs, labels=labels)
        for probs, labels in (load_published(name, store) for name in ("cifar10", "cifar10_vgg16"))
    )
    yield from gains("CIFAR-10 with VGG-16's opinion", [own.with_opinion(other)], 85, None)
    yield costs("CIFAR-10", [own])
    yield costs("EVOUNA with four opinions", heard)
    yield costs("EVOUNA's texts alone", [pool.with_columns(opinions=None) for pool in heard])


if __name__ == "__main__":
    report("opinions", "Opinions and grades", figures(STORE))
