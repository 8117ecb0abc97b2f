"""A grader."""

from dataclasses import dataclass

from faultsift.grading.base import GRADERS, Grader


@GRADERS.register("capitals")
@dataclass(frozen=True, kw_only=True)
class Capitals(Grader):
    """Passes an output with a span for each capital letter of the input."""

    def grade(self, case):
        capitals = sum(map(str.isupper, case.input))
        return case.output.count("-") == capitals, f"{capitals} capitals"
