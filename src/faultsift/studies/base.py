"""The interface of a study, and the jobs that every study plans alike."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from faultsift.core.errors import FaultsiftError, suggest
from faultsift.core.jobs import Job
from faultsift.core.params import Params
from faultsift.studies.subjects.plan import Subjects, TrainedSubject


class Study(Params):
    """A block of ``params.yaml`` that plans the jobs which it describes.

    Each package under ``studies`` with a ``study`` module that defines ``STUDY`` is found by its name.
    """

    @abstractmethod
    def plan(self, subjects: Subjects) -> Job | None:
        """The study's `summary`, or None if there is nothing to study.

        Planning is quick: it reads no data, and imports neither torch nor pandas. It raises
        `FaultsiftError` for settings that could not work.
        """

    def job(
        self,
        stage: str,
        about: TrainedSubject | str,
        params: Mapping[str, Any],
        inputs: Mapping[str, Job],
        **more: Any,
    ) -> Job:
        """A job that runs the study's module `stage`, for one trained model or under a name."""
        if isinstance(about, TrainedSubject):
            params, about = {"model": {"subject": about.subject, "seed": about.seed}, **params}, about.name
        return Job(f"{self.name}_{stage}", about, self._stage(stage), params, inputs, **more)

    def summary(
        self,
        subjects: Subjects,
        names: Iterable[str],
        jobs: Iterable[Job] = (),
        params: Mapping[str, Any] | None = None,
        inputs: Mapping[str, Job] | None = None,
        **more: Any,
    ) -> Job:
        """The job that makes the section from what `jobs` recorded about the subjects in `names`.

        Its stage finds the study's own settings under ``study``, beside any further `params` and `inputs`.
        """
        recorded = {f"{job.rule}/{job.name}": job for job in jobs}
        notes = {name: subjects.notes(name) for name in names}
        runs = (run for name in notes for run in subjects.captured(name))
        data = {f"data/{run.subject}": run.data for run in runs if isinstance(run, TrainedSubject)}
        params = {
            "study": self.model_dump(),
            "notes": [*notes.items()],
            "jobs": [*recorded],
            **(params or {}),
        }
        inputs = {**recorded, **data, **(inputs or {})}
        return Job("summarise", self.name, self._stage("summary"), params, inputs, **more)

    @property
    def name(self) -> str:
        return type(self).__module__.split(".")[-2]

    def _stage(self, module: str) -> str:
        return f"faultsift.studies.{self.name}.{module}:run"


def check_known(setting: str, name: str | None, known: Collection[str], what: str) -> None:
    """Refuse a `setting` that gives a `name` which is not among the `known` ones."""
    if name is not None and name not in known:
        raise FaultsiftError(f"{setting}: {name!r} is not among {what}. {suggest(name, known)}")
