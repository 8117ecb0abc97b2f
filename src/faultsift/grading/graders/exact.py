"""Exact match."""

from dataclasses import dataclass

from faultsift.core.errors import listing
from faultsift.grading.base import GRADERS, Case, Grader, plain
from faultsift.outputs.checks import shown


@GRADERS.register("exact")
@dataclass(frozen=True, kw_only=True)
class Exact(Grader):
    """Passes the expected text, or one of them, but for case, spacing and a final full stop."""

    needs = ("expected",)
    costly = False

    def grade(self, case: Case) -> tuple[bool, str | None]:
        if plain(case.output) in map(plain, accepted := case.accepted()):
            return True, None
        return False, f"It is not {listing(map(shown, accepted))}."
