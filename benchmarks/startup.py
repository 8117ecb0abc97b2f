"""Commands on 30 rows, where starting is all the work, against importing what any of them must."""

import os
import resource
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Figure, report, seconds
from benchmarks.pools import made_up

ROWS = 30
PEER = "import numpy, pyarrow.parquet"
COMMANDS = {
    "rank": ("rank {}", 2.5),
    "gate": ("gate {} --accuracy 0.1", 2.5),
    "campaign next": ("campaign next {}", 2.5),
    "slices": ("slices {}", 6),
    "report": ("report {}", 8),
}
FILES = [f"{task}.{suffix}" for task in ("classification", "verdict") for suffix in ("csv", "parquet")]
_ROUNDS = 3
_ENVIRONMENT = {"PYTHONDONTWRITEBYTECODE": "", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def write_pool(path: Path) -> None:
    """One of `FILES`: a classifier's outputs or replies, with texts, attributes and labels."""
    pool = made_up(path.stem, ROWS, classes=3)
    if path.suffix == ".parquet":
        pool.save(path)
        return
    frame = pool.to_pandas().drop(columns=["fault", "predicted", "confidence"], errors="ignore")
    if "probs" in pool.task.holds:
        frame[[f"prob_{name}" for name in pool.classes]] = pool.probs
    frame.to_csv(path, index=False)


def _children() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _run(arguments: list[str]) -> float:
    """The CPU time of Python with some `arguments`, in a folder of its own."""
    with TemporaryDirectory() as folder:
        for name in set(arguments).intersection(FILES):
            write_pool(Path(folder, name))
        command, environment = [sys.executable, *arguments], os.environ | _ENVIRONMENT
        return seconds(
            lambda: subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True),
            clock=_children,
        )


def figures() -> Iterator[Figure]:
    method = f"The slowest of CSV and Parquet, for a classifier and for replies, against `{PEER}`; CPU time."
    for name, (command, target) in COMMANDS.items():
        runs = [["-c", PEER], *(["-m", "faultsift", *command.format(file).split()] for file in FILES)]
        rounds = [list(map(_run, runs)) for _ in range(_ROUNDS)]
        peer, *ours = map(min, zip(*rounds, strict=True))
        readings = f"{', '.join(f'{each:.2f}' for each in ours)} s against {peer:.2f} s."
        what = f"`{name}` on {ROWS} rows"
        yield Figure(what, max(ours) / peer, "times as long", "at most", target, method, readings)


if __name__ == "__main__":
    report("startup", "Starting a command", figures())
