"""A unit of cached work, as it is planned (`Job`) and as its stage sees it (`JobContext`)."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from faultsift.core.keys import code_digest, digest, file_digest

RECORD_FILE = "job.json"
"""What made a result, and the checksums of its files."""
FAILURE_FILE = "failure.txt"


@dataclass(frozen=True, eq=False)
class Job:
    """Work whose result is a folder named by a key, so that it is fresh exactly when it exists."""

    rule: str
    """The Snakemake rule that runs it."""
    name: str
    """What it is about, for people: ``mnist-lenet1-s0``."""
    stage: str
    """``module:function``, a function that takes a `JobContext`."""
    params: Mapping[str, Any] = field(default_factory=dict)
    """JSON values that decide the result."""
    inputs: Mapping[str, "Job"] = field(default_factory=dict)
    files: Mapping[str, Path] = field(default_factory=dict)
    """Files or folders from outside the pipeline. Their checksums enter the key."""
    code: Sequence[str] = ()
    """The modules of the methods that the stage picks by name. What they and the stage import counts too."""
    may_fail: bool = False
    """Whether a crash is a result, which later jobs read with `failure`, instead of the end of the run.
    It serves that run alone. Such a job has the input ``outputs`` or ``model``."""

    @property
    def modules(self) -> list[str]:
        """Where the code that it runs starts."""
        return [self.stage.partition(":")[0], *self.code]

    @cached_property
    def key(self) -> str:
        """A digest of everything that decides the result."""
        return digest(
            [
                self.rule,
                self.name,
                self.stage,
                self.params,
                {name: job.key for name, job in self.inputs.items()},
                {name: file_digest(path) for name, path in self.files.items()},
                code_digest(self.modules),
            ]
        )[:12]

    @property
    def stores(self) -> Mapping[str, str]:
        """By role, the keys of what it shares with the jobs that differ from it only in their data."""
        return self.params.get("stores", {})

    @property
    def slug(self) -> str:
        """The name, made safe for a path and a shell."""
        return re.sub(r"[^A-Za-z0-9.-]+", "_", self.name)[:120]


@dataclass(frozen=True)
class JobContext:
    """What a stage is given."""

    params: Mapping[str, Any]
    inputs: Mapping[str, Path]
    """The result folder of each input job, and the path of each outside file."""
    out: Path
    """An empty folder for the result. It takes its final name when the stage returns."""
    checkpoints: Path
    """A folder that outlives a killed attempt, and goes when the stage succeeds."""
    downloads: Path
    mirror: Path | None
    device: str
    """``auto``, ``cpu`` or a torch device name."""
    threads: int
    stores: Mapping[str, Path] = field(default_factory=dict)
    """For each of `Job.stores`, a folder in which jobs keep what they made of single inputs."""


def failure(folder: Path) -> str | None:
    """Why the job that made `folder` failed, if it was allowed to and did."""
    path = folder / FAILURE_FILE
    return path.read_text(encoding="utf-8") if path.exists() else None
