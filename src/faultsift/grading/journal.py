"""The grades of a run so far, kept beside its file so that a run that is cut short pays for none twice."""

import json
from contextlib import suppress
from pathlib import Path

from faultsift.core.keys import digest
from faultsift.core.progress import note
from faultsift.grading.base import Case, Grader
from faultsift.outputs.checks import for_json

_VERSION = 1

Graded = tuple[float, str | None]
"""A grade, NaN for none, and its reason."""


class Journal:
    """A line of JSON for each grade, under a digest of the grader and the case. A torn line is skipped."""

    def __init__(self, out: Path, grader: Grader) -> None:
        self.path = out.with_name(f".{out.name}.grading")
        self._grader = digest([_VERSION, grader.fingerprint()])
        self._known: dict[str, Graded] = {}
        if self.path.exists():
            note(f"Resuming from {self.path}.")
            for line in self.path.read_bytes().splitlines():
                with suppress(ValueError, TypeError):
                    key, value, reason = json.loads(line)
                    self._known[key] = value, reason

    def find(self, case: Case) -> Graded | None:
        return self._known.get(self._key(case))

    def add(self, case: Case, graded: Graded) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a", encoding="ascii") as file:
            file.write("\n" + json.dumps([self._key(case), *graded]))

    def _key(self, case: Case) -> str:
        return digest([self._grader, json.dumps(case, default=for_json)])
