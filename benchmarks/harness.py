"""What every benchmark shares: timing, and the record of a ratio against its target.

Run one with ``python -m benchmarks.NAME``. With ``--publish`` it also writes its figures under
``docs/results/performance``. Public data is downloaded, or read from the mirror that ``FAULTSIFT_MIRROR``
names, which ``make bench MIRROR=FOLDER`` sets.
"""

import os
import platform
import re
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from faultsift.core.files import write_json
from faultsift.datasets.fetch import Downloader
from faultsift.reporting.markdown import format_figure

ROOT = Path(__file__).parents[1]
PUBLISHED = ROOT / "docs" / "results" / "performance"
MIRROR = Path(folder) if (folder := os.environ.get("FAULTSIFT_MIRROR")) else None
STORE = Downloader(ROOT / "data" / "downloads", MIRROR)


@dataclass(frozen=True)
class Figure:
    """A measured value and the bound that it should keep."""

    what: str
    value: float
    unit: str
    bound: Literal["at least", "at most"]
    target: float
    method: str
    """The sizes, the peer and the clock, in a sentence or two for the docs."""
    readings: str = ""
    """The raw figures, such as each pool's. They are printed and stored."""

    @property
    def met(self) -> bool:
        return bool(self.value >= self.target if self.bound == "at least" else self.value <= self.target)


def seconds(
    work: Callable[[], object], *, repeats: int = 1, clock: Callable[[], float] = time.process_time
) -> float:
    """The least time that `work` took. The default clock, CPU time, is steady on a busy machine."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def machine() -> str:
    """The processor and how many of its cores there are."""
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{os.cpu_count()} cores of {named[1] if named else platform.machine()}"


def report(name: str, title: str, figures: Iterable[Figure]) -> None:
    """Print each figure as it is measured, and publish them if asked to."""
    print(title)
    measured = []
    for figure in figures:
        verdict = "met" if figure.met else "MISSED"
        target = f"{figure.bound} {figure.target:,g}"
        print(f"  {figure.what}: {format_figure(figure.value)} {figure.unit} ({target}: {verdict})")
        print(f"    {figure.method} {figure.readings}".rstrip(), flush=True)
        measured.append({**asdict(figure), "met": figure.met})
    if "--publish" in sys.argv:
        record = {"version": 1, "title": title, "machine": machine(), "figures": measured}
        write_json(PUBLISHED / f"{name}.json", record)
