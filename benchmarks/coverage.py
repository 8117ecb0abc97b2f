"""Coverage criteria and the CAM order against dnn-tip, and KMNC's memory on a large network."""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from dnn_tip import neuron_coverage as peer
from dnn_tip.prioritizers import cam

from benchmarks.harness import Figure, report, seconds
from faultsift.core.arrays import Floats
from faultsift.coverage import profile

SIZE = "10,000 inputs × 1,000 neurons in 4 layers, with a reference as large"
OPTIONS = {
    "nac": {"threshold": 0.75, "scaled": False},
    "nbc": {},
    "snac": {},
    "tknc": {},
    "kmnc": {"sections": 100},
}


def normal_layers(seed: int, inputs: int, layers: int, width: int) -> list[Floats]:
    rng = np.random.default_rng(seed)
    return [rng.standard_normal((inputs, width), dtype=np.float32) for _ in range(layers)]


def ours(name: str, suite: list[Floats], reference: list[Floats], **options: object) -> object:
    return profile(name, suite, reference, **OPTIONS[name] | options).cam()


def theirs(name: str, suite: list[Floats], reference: list[Floats]) -> object:
    """The peer computes no more of the reference's statistics than the criterion reads."""
    lows = [layer.min(axis=0) for layer in reference] if name in ("kmnc", "nbc") else []
    highs = [layer.max(axis=0) for layer in reference] if name in ("kmnc", "nbc", "snac") else []
    unused = [np.zeros_like(high) for high in highs]
    method = {
        "nac": lambda: peer.NAC(0.75),
        "nbc": lambda: peer.NBC(lows, highs, unused, 0),
        "snac": lambda: peer.SNAC(highs, unused, 0),
        "tknc": lambda: peer.TKNC(1),
        "kmnc": lambda: peer.KMNC(lows, highs, 100),
    }[name]()
    return list(cam(*method(suite)))


def cost(work: Callable[[], object], repeats: int = 1) -> tuple[float, float]:
    """The CPU seconds of `work`, and the most megabytes that it held at once."""
    tracemalloc.start()
    try:
        return seconds(work, repeats=repeats), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def speed(name: str, our_time: float, their_time: float, target: float) -> Figure:
    what = f"{name.upper()}{' with 100 sections' if name == 'kmnc' else ''} plus CAM, against dnn-tip"
    method, readings = (
        f"{SIZE}. CPU time on one core, once compiled.",
        f"{our_time:.3f} s against {their_time:.3f} s.",
    )
    return Figure(what, their_time / our_time, "times faster", "at least", target, method, readings)


def figures() -> Iterator[Figure]:
    suite, reference = normal_layers(0, 10_000, 4, 250), normal_layers(1, 10_000, 4, 250)
    for name in ("nac", "nbc", "snac", "tknc"):
        times = (seconds(partial(side, name, suite, reference), repeats=5) for side in (ours, theirs))
        yield speed(name, *times, target=2)

    kmnc = partial(ours, "kmnc", suite, reference)
    our_time, (_, our_memory) = seconds(kmnc, repeats=5), cost(kmnc)
    their_time, their_memory = cost(partial(theirs, "kmnc", suite, reference))
    yield speed("kmnc", our_time, their_time, target=50)
    yield Figure(
        "KMNC with 100 sections plus CAM: memory, as a share of dnn-tip's",
        our_memory / their_memory,
        "of its peak",
        "at most",
        0.1,
        f"Peak allocation beyond the same input: {our_memory:,.0f} MB against {their_memory:,.0f} MB.",
    )

    suite, reference = normal_layers(2, 26_000, 14, 500), normal_layers(3, 2_000, 14, 500)
    time, memory = cost(partial(ours, "kmnc", suite, reference, sections=1000))
    yield Figure(
        "KMNC with 1,000 sections plus CAM on 26,000 inputs × 7,000 neurons: memory",
        memory / 1000,
        "GB",
        "at most",
        2,
        f"Peak allocation beyond the input. It took {time:.1f} s of CPU time.",
    )


if __name__ == "__main__":
    report("coverage", "Neuron coverage", figures())
