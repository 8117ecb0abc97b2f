"""The expected text, anywhere in the output."""

from dataclasses import dataclass

from faultsift.core.errors import listing
from faultsift.grading.base import GRADERS, Case, Grader, plain
from faultsift.outputs.checks import shown


@GRADERS.register("contains")
@dataclass(frozen=True, kw_only=True)
class Contains(Grader):
    """Passes an output that holds the expected text, or one of them, but for case and spacing."""

    needs = ("expected",)
    costly = False

    def grade(self, case: Case) -> tuple[bool, str | None]:
        output, accepted = plain(case.output), case.accepted()
        if any(text and text in output for text in map(plain, accepted)):
            return True, None
        return False, f"It lacks {listing(map(shown, accepted))}."
