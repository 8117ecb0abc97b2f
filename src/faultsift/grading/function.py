"""A user's own function as a grader."""

import inspect
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from faultsift.grading.base import Case, Grader


@dataclass(frozen=True, kw_only=True)
class FunctionGrader(Grader):
    """A parameter named after a field of `Case` gets that. Others get the output, and then the expected."""

    name = "function"

    function: Callable[..., Any]

    def grade(self, case: Case) -> Any:
        by_place, by_name = self._arguments
        named = {name: getattr(case, name) for name in by_name}
        return self.function(*(getattr(case, name) for name in by_place), **named)

    @cached_property
    def _arguments(self) -> tuple[list[str], list[str]]:
        """The fields that are passed by place, and by name."""
        parameters = inspect.signature(self.function).parameters.values()
        named = [each.name for each in parameters if each.name in Case._fields]
        spare = [name for name in ("output", "expected") if name not in named]
        by_place = []
        for each in parameters:
            if each.kind is each.VAR_POSITIONAL:
                by_place += spare
            elif each.kind < each.VAR_POSITIONAL and each.name in named:
                by_place.append(each.name)
            elif each.kind < each.VAR_POSITIONAL and spare and each.default in (each.empty, None):
                by_place.append(spare.pop(0))
            else:
                break
        return by_place, [name for name in named if name not in by_place]

    @property
    def title(self) -> str:
        name = getattr(self.function, "__name__", "")
        return name if name.isidentifier() else self.name

    def fingerprint(self) -> str:
        """Its name and its file's code. A closure, or a function with no file, is never known again."""
        try:
            code = inspect.getsource(inspect.getmodule(self.function))  # type: ignore[arg-type]
        except (OSError, TypeError):
            code = ""
        name = getattr(self.function, "__qualname__", "")
        return name + code if code and name.isidentifier() else secrets.token_hex()
