"""What the Snakefile calls, so that it holds rules and no logic."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from faultsift.core.errors import FaultsiftError
from faultsift.core.files import is_disk_full, to_json, write_text
from faultsift.core.jobs import RECORD_FILE, Job
from faultsift.core.keys import code_digest, digest, parse_cache
from faultsift.core.progress import note
from faultsift.pipeline.finish import check_unclaimed, is_finished, summary
from faultsift.pipeline.layout import PARSE_CACHE
from faultsift.pipeline.locks import lock_results
from faultsift.pipeline.plan import STAGES, make_plan, stage_of
from faultsift.pipeline.records import find_damage, read_record
from faultsift.pipeline.sparing import spare_results, take_filled
from faultsift.pipeline.weekly.jobs import GATE_FILE, is_current
from faultsift.pipeline.worker import JobFile

Wildcards = Any

_DVC_FILE = Path("dvc.yaml")


class Pipeline:
    """A plan, as Snakemake's rules see it. `config` may hold ``preset``, ``only`` and ``mirror``.

    `rules` is the Snakefile's object of that name, which knows each rule's outputs.
    """

    def __init__(self, config: Mapping[str, Any], rules: Any = None) -> None:
        self._announce, self._rules = config.get("announce", True), rules
        self._only = str(config["only"]).split(",") if config.get("only") else []
        with _plain_errors(), parse_cache(PARSE_CACHE):
            mirror = Path(config["mirror"]) if config.get("mirror") else None
            self.plan = make_plan(config.get("preset"), self._only, mirror)
            self._jobs = self.plan.jobs
        self._common, self.folders = self.plan.settings.common, self.plan.layout
        self.threads, self.device = self._common.threads, self._common.device
        self.marker = self.folders.results / ".current" / digest([job.key for job in self.plan.goals])[:12]
        """An output of the last rule. It is named by the keys, so that rule runs whenever they change."""
        self._finish_file = self.folders.state / f"finish-{self.marker.name}.json"

    def made_by(self, *rules: str) -> Callable[[Wildcards], list[str]]:
        """An input function: the files that a job reads of the results of `rules`, or of any rule."""

        def files(wildcards: Wildcards) -> list[str]:
            job = self._job(wildcards)
            files = self._outputs(each for each in self._needs(job) if each.rule in rules or not rules)
            # A result that is there stays, even when one of its inputs is made again.
            return [file for file in files if Path(file).exists()] if self._is_there(job) else files

        return files

    def own_files(self, wildcards: Wildcards) -> list[str]:
        """An input function: the files from outside the pipeline that a job reads."""
        return [ancient(str(path)) for path in self._job(wildcards).files.values()]

    def results(self, *stages: str) -> Callable[[Wildcards], list[str]]:
        """An input function that brings about every result of these DVC stages, or of all.

        It names those that no other result will bring about, which keeps the graph of rules readable.
        """
        jobs = self._scheduled(job for job in self._jobs.values() if stage_of(job.rule) in (stages or STAGES))

        def files(wildcards: Wildcards) -> list[str]:
            there = set(filter(self._is_there, jobs))
            implied = {each for job in jobs for each in self._needs(job) if each in there or job not in there}
            return self._outputs(job for job in jobs if job not in implied)

        return files

    def command(self, wildcards: Wildcards) -> str:
        """The shell command that makes a job's result."""
        job_file, mirror = self.folders.job_file(self._job(wildcards)), self._common.mirror
        return _python("worker", job_file, *(["--mirror", mirror] if mirror else []))

    @property
    def finish_command(self) -> str:
        return _python("finish", self._finish_file)

    def cpu(self, *, mem_mb: int, minutes: int) -> dict[str, Callable[..., int] | int]:
        """Resources for a cluster. They double with each attempt."""
        return {
            "mem_mb": lambda wildcards, attempt: mem_mb * 2 ** (attempt - 1),
            "runtime": lambda wildcards, attempt: minutes * 2 ** (attempt - 1),
        }

    def gpu(self, *, mem_mb: int, minutes: int) -> dict[str, Callable[..., int] | int]:
        """Resources for a job that runs a network: as `cpu`, with the GPUs that ``params.yaml`` asks for."""
        gpus = {"gpu": self._common.gpus} if self._common.gpus else {}
        return {**self.cpu(mem_mb=mem_mb, minutes=minutes), **gpus}

    def prepare(self, rules: Iterable[Any]) -> None:
        """Before Snakemake looks at the files: describe the jobs, and remove results that must not serve."""
        with _plain_errors():
            self.folders.logs.mkdir(parents=True, exist_ok=True)
            stages = _DVC_FILE.read_text(encoding="utf-8") if _DVC_FILE.exists() else ""
            for root in (self.folders.root(rule.name) for rule in rules if "key" in rule.wildcard_names):
                if f"{root}:" in stages:  # DVC expects each of its outputs
                    root.mkdir(parents=True, exist_ok=True)
            for job in self._jobs.values():
                _update(self.folders.job_file(job), vars(self._describe(job)))
            _update(self._finish_file, self._describe_finish())
            with suppress(FaultsiftError), lock_results(self.folders):  # a running run's are left alone
                self._discard_outdated()
                self._discard_unsound()

    def start(self) -> None:
        """Refuse a second run in this folder, and one that would replace a user's files."""
        with _plain_errors():
            self._lock = lock_results(self.folders)
            check_unclaimed(self.folders.results, self.plan.sections)
            # Snakemake clears what it is to remake.
            spare_results(self.folders.stored(), self.folders.links())

    def announce(self) -> None:
        if self._announce and self.marker.exists():
            print(summary(self.folders.results))

    def _job(self, wildcards: Wildcards) -> Job:
        if wildcards.key not in self._jobs:  # a cluster's job plans again, on its node
            raise FaultsiftError(
                f"The plan has no {wildcards.name}/{wildcards.key}. If the code or params.yaml changed "
                "during the run, start it again."
            )
        return self._jobs[wildcards.key]

    def _is_there(self, job: Job) -> bool:
        return (self.folders.folder(job) / RECORD_FILE).exists()

    def _scheduled(self, jobs: Iterable[Job]) -> list[Job]:
        """The jobs that Snakemake starts to make these results."""
        return list(dict.fromkeys(self.plan.batch_of.get(job.key, self._jobs[job.key]) for job in jobs))

    def _needs(self, job: Job) -> list[Job]:
        readers = self.plan.parts(job) or [job]
        return self._scheduled(each for reader in readers for each in reader.inputs.values())

    def _outputs(self, jobs: Iterable[Job]) -> list[str]:
        """The files by which Snakemake knows these results. Their times count for nothing."""
        return [
            ancient(str(pattern).format(name=job.slug, key=job.key))
            for job in jobs
            for pattern in getattr(self._rules, job.rule).output
        ]

    def _discard_outdated(self) -> None:
        """Set aside each verdict that does not know today's model, data and answers, and what repeats it."""
        for name, job in self.plan.campaigns.items():
            take_filled(self.folders.results, name)
            if not is_current(job, folder := self.folders.folder(job)):
                reports = self.folders.root("report").glob("[!.]*/*")
                outdated = [
                    folder,
                    *(each for each in reports if name in read_record(each).get("inputs", ())),
                ]
                spare_results(outdated)
                for each in filter(Path.exists, outdated):  # their records still tell our copies from answers
                    shutil.rmtree(aside := each.parents[1] / ".outdated" / each.name, ignore_errors=True)
                    aside.parent.mkdir(exist_ok=True)
                    each.rename(aside)
                (self.folders.results / name / GATE_FILE).unlink(missing_ok=True)

    def _discard_unsound(self) -> None:
        """Remove damaged results, failures and what was made from failures."""
        unsound = set()
        for key, job in self._jobs.items():
            folder = self.folders.folder(job)
            if (damaged := find_damage(folder)) and any(folder.glob("*")):
                note(f"{damaged} is missing or damaged, so {job.rule} {job.name} will run again.")
            if damaged or read_record(folder)["provisional"]:
                unsound |= {job, self.plan.batch_of.get(key, job)}
        spare_results(map(self.folders.folder, unsound))
        for job in unsound:
            shutil.rmtree(self.folders.folder(job), ignore_errors=True)
        if unsound or not is_finished(self._describe_finish()):
            self.marker.unlink(missing_ok=True)

    def _describe(self, job: Job) -> JobFile:
        return JobFile(
            title=f"{job.rule} {job.name}",
            stage=job.stage,
            folder=str(self.folders.folder(job)),
            params=dict(job.params),
            inputs={name: str(self.folders.folder(needed)) for name, needed in job.inputs.items()},
            files={name: str(path) for name, path in job.files.items()},
            modules=job.modules,
            code_digest=code_digest(job.modules),
            plugins=[str(path) for path in self._common.plugins],
            parts=[str(self.folders.job_file(part)) for part in self.plan.parts(job)],
        )

    def _describe_finish(self) -> dict[str, Any]:
        folder = self.folders.folder
        return {
            "results": str(self.folders.results),
            "marker": str(self.marker),
            "report": str(folder(self.plan.report)),
            "studies": {name: str(folder(job)) for name, job in self.plan.sections.items()},
            "links": {
                f"{run.name}/{role}": str(folder(job))
                for run in self.plan.runs
                for role, job in run.results.items()
            },
            "keep_other_links": bool(self._only),
            "jobs": [str(folder(job)) for job in self._jobs.values()],
        }


def _python(module: str, *arguments: object) -> str:
    return shlex.join([sys.executable, "-m", f"faultsift.pipeline.{module}", *map(str, arguments)])


def _update(path: Path, value: object) -> None:
    text = to_json(value)
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        write_text(path, text)


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Snakemake would print a traceback for any exception, SystemExit too."""
    try:
        yield
    except (FaultsiftError, OSError) as error:
        message = "The disk is full. Free some space and run again." if is_disk_full(error) else error
        print(f"error: {message}", file=sys.stderr, flush=True)
        os._exit(1)
