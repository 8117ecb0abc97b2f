"""Every job of a run, with its key. Snakemake's rules ask the plan what each result needs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import faultsift.reporting
from faultsift.core.errors import FaultsiftError, describe, suggest
from faultsift.core.jobs import RECORD_FILE, Job
from faultsift.core.keys import digest
from faultsift.core.plugins import load_plugins
from faultsift.core.progress import note
from faultsift.pipeline.layout import RunFolders
from faultsift.pipeline.settings import PipelineParams, load_settings, study_names
from faultsift.pipeline.weekly.jobs import answers_now, campaign_job
from faultsift.studies.subjects.plan import Subject

STAGES = ("data", "models", "analysis")
"""DVC's stages."""

_MODEL_RULES = ("train", "derive", "attack", "capture", "encode", "gather", "grade")
_REPORT = Path(faultsift.reporting.__file__).parent
_RESERVED = (
    "benchmarks",
    "cache",
    "campaigns",
    "figures",
    "logs",
    "plan",
    "plots",
    "sections",
    "subjects",
    "tables",
)


@dataclass(frozen=True)
class RunPlan:
    settings: PipelineParams
    layout: RunFolders
    sections: Mapping[str, Job]
    """The last job of each campaign and study in the report, in the report's order."""
    runs: Sequence[Subject]
    """The trained networks that the studies use, or that were asked for."""

    @property
    def campaigns(self) -> dict[str, Job]:
        """By subject."""
        return {name: job for name, job in self.sections.items() if job.rule == "campaign"}

    @cached_property
    def report(self) -> Job:
        return Job(
            "report",
            "report",
            "faultsift.pipeline.report:run",
            {"studies": list(self.sections), "preset": Path(self.layout.preset or "").stem},
            self.sections,
            files={"templates": _REPORT / "templates", "static": _REPORT / "static"},
        )

    @cached_property
    def goals(self) -> list[Job]:
        return [self.report, *(job for run in self.runs for job in run.results.values())]

    @cached_property
    def batch_of(self) -> dict[str, Job]:
        """The job that runs each job that may fail, by their keys. Its inputs are all that it runs.

        Those are the rankers' own, and most take less time than starting Python does. So one process runs all
        of a rule's for a subject, though each is cached by itself.
        """
        groups: dict[tuple[str, str], dict[str, Job]] = defaultdict(dict)
        for key, job in sorted(upstream(self.goals).items()):
            if job.may_fail:
                subject = job.inputs.get("outputs") or job.inputs["model"]
                groups[job.rule, subject.name][f"{job.name}/{key}"] = job
        stage = "faultsift.pipeline.worker:list_parts"
        batches = (Job(rule, name, stage, inputs=parts) for (rule, name), parts in groups.items())
        return {part.key: batch for batch in batches for part in batch.inputs.values()}

    @cached_property
    def jobs(self) -> dict[str, Job]:
        """Every job, by key."""
        return upstream([*self.goals, *self.batch_of.values()])

    def parts(self, job: Job) -> list[Job]:
        """The jobs that `job` runs in its own process."""
        return [part for part in job.inputs.values() if self.batch_of.get(part.key) is job]

    def listing(self, stages: Sequence[str] = STAGES) -> str:
        """The folder of every result of `stages`, one a line, with a digest of a campaign's answers."""
        jobs = (job for job in self.jobs.values() if stage_of(job.rule) in stages)
        answers = {job: f" {digest(answers_now(name))[:12]}" for name, job in self.campaigns.items()}
        return "".join(sorted(f"{self.layout.folder(job)}{answers.get(job, '')}\n" for job in jobs))


def stage_of(rule: str) -> str:
    """The DVC stage that runs a rule."""
    return "data" if rule == "prepare" else "models" if rule in _MODEL_RULES else "analysis"


def make_plan(preset: str | None = None, targets: Sequence[str] = (), mirror: Path | None = None) -> RunPlan:
    """Validate the settings and plan `targets`: studies or subjects, and by default every study.

    Other studies stay in the report if their results are there already.
    """
    if preset and Path(preset).stem in (*_RESERVED, *study_names()):
        raise FaultsiftError(f"results/{Path(preset).stem} has another use. Rename the preset {preset}.")
    settings, layout = load_settings(preset, mirror), RunFolders(preset)
    common = settings.common
    for target in targets:
        if target not in (known := [*settings.blocks, *common.subjects]):
            raise FaultsiftError(
                f"{settings.source} has no study or subject {target!r}. {suggest(target, known)}"
            )
    load_plugins(common.plugins)
    subjects = settings.subjects()

    def is_wanted(name: str) -> bool:
        return not targets or name in targets

    def is_there(goal: Job) -> bool:
        return all((layout.folder(job) / RECORD_FILE).exists() for job in upstream([goal]).values())

    sections = {}
    for name, campaign in sorted((name, own.campaign) for name, own in subjects.own.items() if own.campaign):
        if name in (*_RESERVED, *study_names()):
            raise FaultsiftError(f"{settings.source}: results/{name} has another use. Rename that subject.")
        if is_there(goal := campaign_job(name, campaign, subjects)) or is_wanted(name):
            sections[name] = goal
    for name in settings.blocks:
        try:
            if (job := settings.study(name).plan(subjects)) and (is_wanted(name) or is_there(job)):
                sections[name] = job
        except Exception as error:
            if is_wanted(name):
                raise
            note(f"The study {name} was not asked for, and could not run: {describe(error)}")

    used = upstream(sections.values())
    runs = [
        run
        for name in common.subjects
        if is_wanted(name) or name in subjects.planned
        for run in subjects.captured(name)
        if is_wanted(name) or all(job.key in used for job in run.results.values())
    ]
    if not (sections or runs):
        raise FaultsiftError(
            f"{settings.source} would produce nothing, since it has no subject and no study that needs none. "
            "Add a subject, or remove it and run `faultsift init --model M --data D`."
        )
    return RunPlan(settings, layout, sections, runs)


def upstream(goals: Iterable[Job]) -> dict[str, Job]:
    """`goals` and all that they need, by key."""
    jobs: dict[str, Job] = {}
    pending = list(goals)
    while pending:
        job = pending.pop()
        if job.key not in jobs:
            jobs[job.key] = job
            pending.extend(job.inputs.values())
    return jobs
