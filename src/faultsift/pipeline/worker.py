"""Runs one job: ``python -m faultsift.pipeline.worker JOB_FILE``, which is every rule's command.

The stage writes into a hidden folder, which is renamed when it is whole. So a kill leaves no half result.
"""

import argparse
import gc
import logging
import os
import pkgutil
import shutil
import signal
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from faultsift.core.errors import FaultsiftError, describe
from faultsift.core.files import is_disk_full, read_json, write_json, write_text
from faultsift.core.guard import note_read, set_access, working
from faultsift.core.jobs import FAILURE_FILE, JobContext, failure
from faultsift.core.keys import code_digest, parse_cache
from faultsift.core.plugins import load_plugins
from faultsift.core.progress import write_line
from faultsift.pipeline.layout import DOWNLOADS, PARSE_CACHE, STORES
from faultsift.pipeline.locks import own_gpu, try_lock
from faultsift.pipeline.records import find_damage, read_record, write_record
from faultsift.pipeline.sparing import spare_results

WORK_FOLDER = ".work"

_PROCESS = os.getpid()
_REFUSED = 75
_CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL)


class _Reported(Exception):
    """A child process has stopped, and has said why."""


@dataclass(frozen=True)
class JobFile:
    """All that a worker needs to know of a `Job`, as JSON values."""

    title: str
    stage: str
    folder: str
    params: dict[str, Any]
    inputs: dict[str, str]
    """The result folders that it reads."""
    files: dict[str, str]
    modules: list[str]
    code_digest: str
    plugins: list[str]
    parts: list[str]
    """The files of the jobs that it runs first, in its own process."""


@dataclass(frozen=True)
class Worker:
    """Makes results, with the settings that change none of them."""

    threads: int
    device: str
    mirror: Path | None

    def run(self, job: JobFile) -> None:
        load_plugins(map(Path, job.plugins))
        parts = [JobFile(**read_json(path)) for path in job.parts]
        if read_record(Path(job.folder)) and find_damage(Path(job.folder)):  # Snakemake was told to force it
            spare_results(Path(part.folder) for part in parts)
            for part in parts:
                shutil.rmtree(part.folder, ignore_errors=True)
        self._make_apart(parts)
        self._make(job, partial(_call_stage, job))

    def _make_apart(self, jobs: Sequence[JobFile]) -> None:
        """Run `jobs` in a child process, where an error or a segmentation fault fails only its own job.

        A kill, a full disk or a lack of memory says nothing about the code, so those end the run.
        """

        def make_pending() -> None:
            for job in _unfinished(jobs):
                self._make(job, partial(_try_stage, job))

        while _unfinished(jobs):
            if not (child := os.fork()):
                code = _REFUSED
                try:
                    code = _REFUSED if _exit_code(make_pending, jobs) else 0
                finally:
                    sys.stdout.flush()
                    os._exit(code)
            code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            if code == _REFUSED:
                raise _Reported
            if code < 0 and -code not in _CRASHES:
                raise FaultsiftError("It was stopped, perhaps for lack of memory. Free some and run again.")
            for job in _unfinished(jobs)[:1]:
                ending = signal.Signals(-code).name if code < 0 else f"exit code {code}"
                self._make(job, partial(_record_failure, f"its process died with {ending}"))

    def _make(self, job: JobFile, stage: Callable[[JobContext], None]) -> None:
        folder = Path(job.folder)
        scratch = folder.parents[1] / WORK_FOLDER / folder.name
        lock = scratch.with_suffix(".lock")
        with try_lock(lock, wait=True) or nullcontext():  # waits for the orphan of a killed run
            if find_damage(folder):
                _check_inputs(job)
                context = self._context(job, scratch)
                try:
                    _run_recorded(job, stage, context)
                    spare_results([folder])
                    shutil.rmtree(folder, ignore_errors=True)
                    folder.parent.mkdir(exist_ok=True)
                    context.out.rename(folder)
                finally:
                    shutil.rmtree(context.out, ignore_errors=True)
                shutil.rmtree(scratch)
            else:
                write_line(f"{job.title}: {folder} is up to date")
            lock.unlink(missing_ok=True)

    def _context(self, job: JobFile, scratch: Path) -> JobContext:
        out, checkpoints = scratch / "out", scratch / "checkpoints"
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir(parents=True)
        checkpoints.mkdir(exist_ok=True)
        inputs = {name: Path(path) for name, path in (job.inputs | job.files).items()}
        with working(privacy=frozenset().union(*map(note_read, inputs.values()))):
            set_access(out)
        stores = {
            role: scratch.parents[2] / STORES / key for role, key in job.params.get("stores", {}).items()
        }
        return JobContext(
            job.params, inputs, out, checkpoints, DOWNLOADS, self.mirror, self.device, self.threads, stores
        )


def list_parts(context: JobContext) -> None:
    """The stage of a job that has parts: it says where their results are."""
    write_json(context.out / "index.json", {name: str(path) for name, path in context.inputs.items()})


def _unfinished(jobs: Sequence[JobFile]) -> list[JobFile]:
    return [job for job in jobs if find_damage(Path(job.folder))]


def _check_inputs(job: JobFile) -> None:
    for folder in job.inputs.values():
        if damaged := find_damage(Path(folder)):
            raise FaultsiftError(f"{damaged} is missing or damaged. `faultsift run` makes it again.")
    with parse_cache(PARSE_CACHE):
        if code_digest(job.modules) != job.code_digest:
            raise FaultsiftError("Its code has changed since it was planned. Start the run again.")


def _run_recorded(job: JobFile, stage: Callable[[JobContext], None], context: JobContext) -> None:
    start, cpu_start = time.monotonic(), sum(os.times()[:4])
    if os.getpid() == _PROCESS:  # starting Python counts too, but once
        cpu_start -= time.process_time()
    stage(context)
    seconds, reason = time.monotonic() - start, failure(context.out)
    after_failure = any(read_record(Path(folder))["provisional"] for folder in job.inputs.values())
    fields = {
        **{name: getattr(job, name) for name in ("title", "stage", "params")},
        "inputs": job.inputs | job.files,
        "provisional": reason is not None or after_failure,
        "seconds": round(seconds, 2),
        "cpu_seconds": round(sum(os.times()[:4]) - cpu_start, 2),
    }
    write_record(context.out, fields)
    if not job.parts:
        write_line(f"{job.title}: " + (f"FAILED: {reason}" if reason else f"{seconds:.1f} s"))


def _call_stage(job: JobFile, context: JobContext) -> None:
    pkgutil.resolve_name(job.stage)(context)


def _try_stage(job: JobFile, context: JobContext) -> None:
    try:
        _call_stage(job, context)
    except (Exception, SystemExit) as error:
        if isinstance(error, MemoryError) or is_disk_full(error):
            raise
        write_text(context.out / "traceback.txt", traceback.format_exc())
        _record_failure(describe(error), context)


def _record_failure(reason: str, context: JobContext) -> None:
    write_text(context.out / FAILURE_FILE, reason)


def _exit_code(work: Callable[[], None], jobs: Sequence[JobFile]) -> int:
    """Do `work`, which makes `jobs`, and say what stopped it."""
    try:
        work()
    except KeyboardInterrupt:
        return 130
    except _Reported:
        return 1
    except Exception as error:
        job = (_unfinished(jobs) or jobs)[0]
        if is_disk_full(error):
            place = Path(job.folder).parents[2]
            message = f"The disk that holds {place} is full. Free some (`faultsift prune`), and run again."
        else:
            message = str(error) if isinstance(error, FaultsiftError) else traceback.format_exc()
        write_line(f"error: {job.title}: {message}")
        return 1
    return 0


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Make one result of the faultsift pipeline.")
    parser.add_argument("job", type=Path, help="a file that Snakemake wrote when it planned")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--device", default="cpu", help="a GPU is waited for until no other job uses it")
    parser.add_argument("--mirror", type=Path)
    options = parser.parse_args(arguments)
    logging.basicConfig(format="note: %(message)s")
    for library in ("OMP", "OPENBLAS", "MKL"):  # as under Snakemake, so that a pasted command gives the same
        os.environ[f"{library}_NUM_THREADS"] = str(options.threads)
    if not options.job.is_file():
        parser.error(f"there is no {options.job}. Run `snakemake --dry-run` in the folder of the run.")
    job = JobFile(**read_json(options.job))
    with own_gpu(options.device) as device:
        return _exit_code(partial(Worker(options.threads, device, options.mirror).run, job), [job])


if __name__ == "__main__":
    gc.set_threshold(100_000)  # importing torch would otherwise spend a fifth of its time collecting
    status = main()
    gc.freeze()  # and leaving, half a second
    sys.exit(status)
