"""The ``inspection`` block of ``params.yaml``."""

from pydantic import NonNegativeInt, PositiveInt

from faultsift.core.jobs import Job
from faultsift.coverage.base import CRITERIA, item_criteria
from faultsift.ranking.base import RANKERS
from faultsift.ranking.rank import DEFAULT_METHOD
from faultsift.studies.base import Study
from faultsift.studies.subjects.plan import Subjects


class Inspection(Study):
    """Covers every subject that the user brings, labelled or not."""

    method: str = DEFAULT_METHOD
    budget: PositiveInt = 100
    """How many likely faults to list."""
    seed: NonNegativeInt = 0

    def plan(self, subjects: Subjects) -> Job | None:
        RANKERS.create(self.method)
        if not subjects.own:
            return None
        origins = {name: str(params.outputs or ".") for name, params in subjects.own.items()}
        code = [RANKERS.module(self.method), *map(CRITERIA.module, item_criteria())]
        outputs = {name: subjects.captured(name)[0].outputs for name in subjects.own}
        return self.summary(subjects, outputs, params={"origins": origins}, inputs=outputs, code=code)


STUDY = Inspection
