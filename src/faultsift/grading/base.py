"""The interface of a grader, and their registry."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from faultsift.core.registry import Registry
from faultsift.outputs.texts import as_text


class Case(NamedTuple):
    """One output to grade. What the pool lacks is None."""

    output: str
    expected: Any = None
    """The right output, or a list of right ones."""
    input: str | None = None
    messages: list[dict[str, Any]] | None = None
    """The input as a chat."""

    def accepted(self) -> list[str]:
        """Each right output as text. A cell of text may list them in JSON."""
        many = isinstance(self.expected, list | tuple | set | np.ndarray)
        texts = [as_text(each) or "" for each in (self.expected if many else [self.expected])]
        if not many and texts[0].startswith('["'):
            with suppress(ValueError):
                listed = [as_text(each) or "" for each in json.loads(texts[0])]
                return listed + texts if "[" in self.output else listed  # the output may be that very list
        return texts


@dataclass(frozen=True, kw_only=True)
class Grader(ABC):
    """A way to grade outputs without a person. The first line of its docstring describes it to users."""

    name: ClassVar[str]
    needs: ClassVar[tuple[str, ...]] = ()
    """``("expected",)`` if it cannot grade without the right output."""
    argument: ClassVar[str | None] = None
    """The option that takes all the text after the colon, as the model would in ``server:MODEL``."""
    batch_size: ClassVar[int] = 64
    """The most cases that `grade_batch` gets at once."""
    costly: ClassVar[bool] = True
    """Whether each grade is worth saving at once, for a run that is cut short."""

    @abstractmethod
    def grade(self, case: Case) -> Any:
        """True or "pass", False or "fail", a number that is higher for better, or None for no grade.

        A pair of that and a text also gives the reason.
        """

    def grade_batch(self, cases: Sequence[Case]) -> Iterable[Any]:
        """`grade` for each of `cases`, in their order. A grader that can work side by side does so here."""
        return map(self.grade, cases)

    def finish(self) -> None:  # noqa: B027
        """Called once the grades of a whole run are kept."""

    @property
    def title(self) -> str:
        """What its grades are called, unless the user names them."""
        return self.name

    def fingerprint(self) -> str:
        """What decides its grades, beside the case. Saved grades are used only under the same."""
        return repr(self)


GRADERS: Registry[Grader] = Registry("grader", "faultsift.grading.graders", "graders")


def plain(text: str) -> str:
    """`text` without differences of case or spacing, and without a final full stop."""
    return " ".join(text.casefold().split()).removesuffix(".")
