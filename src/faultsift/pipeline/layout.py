"""Where a run keeps its files, relative to the folder that it runs in."""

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


class RunFolders:
    """The run that ``params.yaml`` describes is DVC's. A preset's lies apart, where DVC does not look."""

    def __init__(self, preset: str | None = None) -> None:
        self.preset = preset
        self.results = Path("results", Path(preset).stem) if preset else Path("results")
        self.cache = self.results / "cache"
        self.logs = self.results / "logs"
        self.benchmarks = self.results / "benchmarks"
        self.state = STATE / self.results
        """The run's lock, and the files that describe its jobs."""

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
