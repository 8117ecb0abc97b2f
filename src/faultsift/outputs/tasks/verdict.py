"""The verdict task."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.outputs.checks import shown
from faultsift.outputs.classes import NO_LABEL
from faultsift.outputs.tasks.base import TASKS, Label, NoAnswer, Predictions, Task, given, no_answer

PASS, FAIL = 0, 1

WORDS = {
    **dict.fromkeys(("pass", "passed", "ok", "correct", "right", "good"), PASS),
    **dict.fromkeys(("fail", "failed", "incorrect", "wrong", "bad"), FAIL),
}
"""Not 1, true or yes: those mean "correct" in one team's files, and "a fault" in another's."""


@TASKS.register("verdict")
@dataclass(frozen=True, eq=False)
class Verdict(Task):
    """Any output that a person can judge. A fault is one that they fail.

    A label is `PASS` or `FAIL`; an array has `NO_LABEL` for none. Every prediction is `PASS`.
    """

    holds = ("output",)
    widget = "pass-fail"
    simple_rule = "log-prob"
    judges_output = True

    @property
    def choices(self) -> tuple[str, ...]:
        return ("pass", "fail")

    def parse(self, answer: object, first_label: int = 0) -> Label | NoAnswer:
        if nothing := no_answer(answer):
            return nothing
        if (word := str(answer).strip().casefold()) not in WORDS:
            raise FaultsiftError(f"the answer {shown(answer)} is not a verdict. Write pass or fail.")
        return WORDS[word]

    def show(self, label: Any) -> str:
        return self.choices[label]

    def stack(self, labels: Sequence[Label | NoAnswer | None]) -> Ints:
        return np.array(given(labels, NO_LABEL), np.int64)

    def labelled(self, labels: Array) -> Bools:
        return labels != NO_LABEL

    def name_group(self, group: int) -> str:
        return "failed"

    def predict(self, pool: Predictions, columns: Mapping[str, Array]) -> Ints:
        return np.full(len(_outputs(pool)), PASS)

    def show_outputs(self, pool: Predictions, rows: Any = slice(None)) -> list[str]:
        return [text or "" for text in _outputs(pool)[rows]]

    def differ(self, old: Predictions, new: Predictions) -> Bools:
        return _outputs(old) != _outputs(new)

    def agreement(self, old: Predictions, new: Predictions) -> Floats:
        """The share of the words that either output has which both have."""
        words = (
            [set(re.findall(r"\w+", text.casefold())) for text in self.show_outputs(each)]
            for each in (old, new)
        )
        shares = [len(one & other) / max(len(one | other), 1) for one, other in zip(*words, strict=True)]
        return np.where(self.differ(old, new), shares, 1.0)


def _outputs(pool: Predictions) -> Array:
    assert pool.output is not None
    return pool.output
