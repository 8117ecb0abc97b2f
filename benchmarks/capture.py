"""Capture against a bare batched forward pass, and its memory as the data grow."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from benchmarks.harness import Figure, report, seconds
from faultsift.datasets.examples import Examples, numbered
from faultsift.networks.inference.capture import Capture
from faultsift.networks.loading.saved import build_network

REPEATS = 7
SUBJECTS = [("resnet20:width=8", (3, 32, 32), 1024, 32), ("lenet5", (1, 28, 28), 8192, 128)]
SIZES = (20_000, 200_000)

STREAM = """
import resource, sys, torch
from faultsift.networks.inference.capture import Capture
model = torch.nn.Sequential(torch.nn.Linear(256, 128), torch.nn.ReLU(), torch.nn.Linear(128, 10))
Capture.of(model, sys.argv[1], device="cpu").save(sys.argv[2])
status = dict(line.split(":") for line in open("/proc/self/status")) if sys.platform == "linux" else None
usage = resource.getrusage(resource.RUSAGE_SELF)  # on Linux its peak may be the parent's
print(int(status["VmHWM"].split()[0]) * 1024 if status else usage.ru_maxrss)
"""


def overhead(folder: Path, spec: str, shape: tuple[int, ...], count: int, batch: int) -> Figure:
    images = np.random.default_rng(0).random((count, *shape), dtype=np.float32)
    examples = Examples(images, numbered("image", count), classes=tuple("0123456789"))
    network = build_network(spec, examples, 0).eval()

    def bare() -> None:
        with torch.no_grad():
            torch.cat([network(part) for part in torch.from_numpy(images).split(batch)])

    def ours() -> None:
        Capture.of(network, images, batch_size=batch, device="cpu").save(folder / "pool.parquet")

    # Alternating the two exposes both to the same state of the machine.
    pairs = np.array([(seconds(bare), seconds(ours)) for _ in range(REPEATS)])
    (theirs, mine), ratios = np.median(pairs, axis=0), pairs[:, 1] / pairs[:, 0]
    return Figure(
        f"Time over a bare forward pass, {spec}",
        np.median(ratios),
        "×",
        "at most",
        1.1,
        f"{count:,} images in batches of {batch}, on one thread. The median of {REPEATS} ratios of CPU "
        "times. Capture also takes the trace, hashes each input, keeps its journal and writes Parquet.",
        f"{mine:.2f} s against {theirs:.2f} s; the ratios ranged from {ratios.min():.2f} to "
        f"{ratios.max():.2f}.",
    )


def growth(folder: Path) -> Figure:
    peaks = []
    for count in SIZES:
        np.save(folder / "x.npy", np.random.default_rng(0).random((count, 256), dtype=np.float32))
        command = [sys.executable, "-c", STREAM, folder / "x.npy", folder / "pool.parquet"]
        peaks.append(int(subprocess.run(command, capture_output=True, check=True).stdout))
    return Figure(
        "Peak memory with ten times the data",
        peaks[1] / peaks[0],
        "×",
        "at most",
        1.1,
        f"The resident peak of a process that captures {SIZES[0]:,} and {SIZES[1]:,} inputs of 256 numbers "
        f"from a file, with a trace of 128: {peaks[0] / 1e6:.0f} MB and {peaks[1] / 1e6:.0f} MB. The larger "
        f"run reads {SIZES[1] * 1024 / 1e6:.0f} MB.",
    )


def figures() -> Iterator[Figure]:
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        for subject in SUBJECTS:
            yield overhead(Path(folder), *subject)
        yield growth(Path(folder))


if __name__ == "__main__":
    report("capture", "Capture", figures())
