"""Where a run keeps its files, relative to the folder that it runs in."""

from dataclasses import dataclass
from pathlib import Path

from faultsift.core.jobs import Job

_PACKAGE = Path(__file__).parents[1]
_KEY = "[0-9a-f]" * 12

WORKFLOW_ROOT = _PACKAGE / "_bundle" if (_PACKAGE / "_bundle").is_dir() else _PACKAGE.parents[1]
"""The folder with the Snakefile: inside an installed package, or else the checkout."""

PARAMS_FILE = Path("params.yaml")
DOWNLOADS = Path("data/downloads")
STATE = Path(".snakemake/faultsift")
PARSE_CACHE = STATE / "parsed.json"
REPORT_FILE = "report.html"
SUMMARY_FILE = "summary.txt"
STORES = Path("rows/kept")
"""Within the cache, the folder of the jobs' stores."""


@dataclass(frozen=True)
class RunFolders:
    """The run that ``params.yaml`` describes is DVC's. A preset's lies apart, where DVC does not look."""

    preset: str | None = None

    @property
    def results(self) -> Path:
        return Path("results", Path(self.preset).stem) if self.preset else Path("results")

    @property
    def cache(self) -> Path:
        return self.results / "cache"

    @property
    def logs(self) -> Path:
        return self.results / "logs"

    @property
    def benchmarks(self) -> Path:
        return self.results / "benchmarks"

    @property
    def state(self) -> Path:
        """The run's lock, and the files that describe its jobs."""
        return STATE / self.results

    def root(self, rule: str) -> Path:
        """The folder with every result of `rule`."""
        return Path("data/prepared") if rule == "prepare" and not self.preset else self.cache / rule

    def stored(self) -> list[Path]:
        """The folder of every result and of every unfinished job, whatever its key."""
        roots = {*self.cache.glob("*"), self.root("prepare")}
        return sorted(folder for root in roots for folder in root.glob(f"*/{_KEY}") if folder.is_dir())

    def links(self) -> list[Path]:
        """The plain names of the subjects' present results."""
        return list(self.results.glob("subjects/*/*"))

    def folder(self, job: Job) -> Path:
        return self.root(job.rule) / job.slug / job.key

    def job_file(self, job: Job) -> Path:
        return self.state / f"{job.rule}-{job.slug}-{job.key}.json"
