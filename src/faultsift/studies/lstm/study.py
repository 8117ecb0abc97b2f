"""The ``lstm`` block of ``params.yaml``, and its jobs."""

from pydantic import Field, PositiveInt

from faultsift.core.jobs import Job
from faultsift.coverage.lstm.base import LSTM_CRITERIA
from faultsift.coverage.lstm.meter import DEFAULT_CRITERIA, create_criteria
from faultsift.datasets.base import mirrored_files
from faultsift.generation.lstm.base import MUTATORS
from faultsift.studies.base import Study
from faultsift.studies.lstm.params import Case
from faultsift.studies.subjects.plan import Subjects, TrainedSubject


class LstmStudy(Study):
    subjects: dict[str, Case] = Field(min_length=1)
    count: PositiveInt = 2000
    """Valid tests in each random search."""
    repeats: PositiveInt = 5
    """Searches of each kind on each trained model, each with its own random seed."""
    more_mutants: list[PositiveInt] = []
    """Both searches are also run with so many mutants of each seed, and so on fewer seeds."""
    calibration: PositiveInt = 2000
    """Training inputs that calibrate the thresholds."""
    suite_size: PositiveInt = 40
    suite_repeats: PositiveInt = 100
    """The suites of test inputs that are chosen for coverage and compared with random ones."""

    def plan(self, subjects: Subjects) -> Job:
        jobs = [self._explore(run, subjects) for name in self.subjects for run in subjects.runs(name)]
        return self.summary(subjects, self.subjects, jobs)

    def _explore(self, run: TrainedSubject, subjects: Subjects) -> Job:
        case = self.subjects[run.subject]
        with subjects.at(f"lstm.subjects.{run.subject}"):
            for mutator in case.mutators:
                case.settings(mutator)
            for spec in case.variants:
                create_criteria([spec], short=case.window, long=case.span)
        code = [*map(MUTATORS.module, (*case.mutators, "gradient"))]
        code += map(LSTM_CRITERIA.module, (*DEFAULT_CRITERIA, *case.variants))
        params = {"case": case.model_dump(exclude={"title"}), **self.model_dump(exclude={"subjects"})}
        if case.synonyms == "wordnet":
            params["mirrored"] = mirrored_files("wordnet", subjects.mirror)
        return self.job("explore", run, params, {"model": run.model, "data": run.data}, code=code)


STUDY = LstmStudy
