"""The time of all that users call on a pool, for every task, and the memory that a wide pool needs.

``--task`` and ``--call`` choose some of them, and ``--rows`` sets the usual size. ``--only`` runs one half.
Each case is forked from a process that has done the imports, so start-up is not in its time.
"""

import argparse
import gc
import importlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, chdir, contextmanager, suppress
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

from threadpoolctl import threadpool_limits

from benchmarks.calls import CALLS, write_files
from benchmarks.harness import Figure, report, seconds
from benchmarks.pools import MAKERS, made_up
from faultsift.core.progress import logger
from faultsift.outputs.tasks.base import TASKS

TINY, CLASSES = 30, 10
WIDE_ROWS, WIDE_CLASSES = 100_000, 1_000
WIDE_CALLS = (
    "rank",
    "status",
    "next",
    "import",
    "gate",
    "macro-f1",
    "carry",
    "compare",
    "report",
    "slices",
    "export",
)
UNFELT, NOTICED = 0.02, 0.5
"""Seconds. A smaller time counts as the first in a growth, and as the second in what is usual for a call."""
LIBRARIES = ("pandas", "scipy.optimize", "scipy.sparse", "scipy.stats", "sklearn.linear_model", "rich.table")
"""They are loaded before their threads are limited, and only a large pool would ask for some."""

Times = dict[tuple[str, str, str], list[float]]
"""By task, call and way, the CPU seconds on each size of pool."""


def forked(function: Callable[..., Any], *arguments: object) -> Any:
    """Its result, from a process whose caches end with it."""
    with ProcessPoolExecutor(1, get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


@contextmanager
def files(task: str, rows: int, classes: int) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        with chdir(folder):
            forked(write_files, task, rows, classes)
        yield Path(folder)


@contextmanager
def copy_of(folder: Path) -> Iterator[None]:
    """Work in one. Tables and caches are only ever replaced, so they can be links."""

    def copy(source: str, target: str) -> object:
        return (shutil.copy2 if source.endswith(".sqlite") else os.link)(source, target)

    with tempfile.TemporaryDirectory() as own, chdir(own):
        shutil.copytree(folder, own, copy_function=copy, dirs_exist_ok=True)
        yield


def timed(folder: Path, call: str, way: str) -> float:
    """A case that had to import something is run again, once that is imported here for all later ones."""
    for _ in range(2):
        with copy_of(folder):
            taken, modules = forked(_run, call, way)
        if not (new := [name for name in modules if name not in sys.modules]):
            break
        for name in new:
            with suppress(ImportError):  # it was made up by another
                importlib.import_module(name)
        gc.freeze()  # or a fork's first collection copies every page
    return float(taken)


def _run(call: str, way: str) -> tuple[float, list[str]]:
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return seconds(CALLS[call].prepared(way)), list(sys.modules)


def time_task(task: str, calls: Sequence[str], sizes: Sequence[int]) -> Times:
    times, kind = Times(), made_up(task, TINY).task
    with ExitStack() as stack:
        folders = [stack.enter_context(files(task, rows, CLASSES)) for rows in sizes]
        for call in (call for call in calls if CALLS[call].suits(kind)):
            for way in CALLS[call].ways():
                times[task, call, way] = found = [timed(folder, call, way) for folder in folders]
                cells = "".join(f"{each:9.2f}" for each in found)
                print(f"  {f'{task} {call} {way}':<36}{cells}{growth(found):9.1f}", flush=True)
    return times


def growth(times: Sequence[float]) -> float:
    return times[-1] / max(times[-2], UNFELT)


def speed(tasks: Sequence[str], calls: Sequence[str], rows: int) -> Iterator[Figure]:
    sizes, times = (TINY, rows, 10 * rows), Times()
    print(f"  {'CPU seconds':<36}", *(f"{size:8,}" for size in sizes), "  growth", flush=True)
    for task in tasks:
        times |= time_task(task, calls, sizes)
    method = (
        f"{len(times)} commands, functions and routes on {len(tasks)} tasks, in CPU time after the imports."
    )
    case = max(times, key=lambda case: growth(times[case]))
    yield Figure(
        f"Ten times {rows:,} inputs, the worst growth",
        growth(times[case]),
        "× the time",
        "at most",
        12,
        method,
        readings=f"{' '.join(case)}: {times[case][-2]:.2f} s to {times[case][-1]:.2f} s.",
    )
    usual = {case: median(times[each][-1] for each in times if each[1:] == case[1:]) for case in times}
    gaps = {case: times[case][-1] / max(usual[case], NOTICED) for case in times}
    case = max(gaps, key=gaps.__getitem__)
    yield Figure(
        f"The worst outlier on {sizes[-1]:,} inputs",
        gaps[case],
        f"× that call's median over the tasks, or {NOTICED} s",
        "at most",
        4,
        method,
        readings=f"{' '.join(case)}: {times[case][-1]:.2f} s against {usual[case]:.2f} s.",
    )


def memory(calls: Sequence[str]) -> Iterator[Figure]:
    peaks, scores = {}, 4 * WIDE_ROWS * WIDE_CLASSES
    with files("multilabel", WIDE_ROWS, WIDE_CLASSES) as folder:
        for call in calls:
            with copy_of(folder):
                command = [sys.executable, "-m", "faultsift", *shlex.split(str(CALLS[call].command))]
                child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
                _, status, used = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            assert child.returncode in (0, 3, 4), command
            peaks[call] = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
            print(
                f"  {call:<10}{peaks[call] / 1e9:6.2f} GB{used.ru_utime + used.ru_stime:6.1f} s", flush=True
            )
    call = max(peaks, key=peaks.__getitem__)
    yield Figure(
        f"{WIDE_ROWS:,} inputs × {WIDE_CLASSES:,} labels, the most memory",
        peaks[call] / scores,
        "× the scores",
        "at most",
        3,
        f"The peak of the whole process, over {len(peaks)} commands.",
        readings=f"{call}: {peaks[call] / 1e9:.2f} GB.",
    )


def figures(wanted: argparse.Namespace) -> Iterator[Figure]:
    assert set(MAKERS) == set(TASKS.names()), "every task needs a pool"
    for name in LIBRARIES:
        importlib.import_module(name)
    logger.disabled = True
    threadpool_limits(1)
    tasks, calls = wanted.task or list(MAKERS), wanted.call or list(CALLS)
    if wanted.only != "memory":
        yield from speed(tasks, calls, wanted.rows)
    if wanted.only != "time" and "multilabel" in tasks and (wide := [c for c in WIDE_CALLS if c in calls]):
        yield from memory(wide)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", choices=MAKERS, action="append")
    parser.add_argument("--call", choices=CALLS, action="append")
    parser.add_argument("--rows", type=int, default=2_000)
    parser.add_argument("--only", choices=("time", "memory"))
    report("commands", "Commands, functions and routes", figures(parser.parse_known_args()[0]))
