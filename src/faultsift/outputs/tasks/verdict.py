"""The verdict task."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.outputs.checks import shown
from faultsift.outputs.overlap import overlap
from faultsift.outputs.preambles import without_preambles
from faultsift.outputs.tasks.base import TASKS, Label, NoAnswer, Predictions, Task, no_answer

PASS, FAIL = 0, 1

WORDS = {
    **dict.fromkeys(("pass", "passed", "ok", "correct", "right", "good"), PASS),
    **dict.fromkeys(("fail", "failed", "incorrect", "wrong", "bad"), FAIL),
}
"""Not 1, true or yes: those mean "correct" in one team's files, and "a fault" in another's."""
_ENCODER = 0.25
"""The encoder's part in an agreement. It sees a paraphrase, but hardly tells one name from another."""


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

    def name_group(self, group: int) -> str:
        return "failed"

    def predict(self, pool: Predictions, columns: Mapping[str, Array]) -> Ints:
        return np.full(len(_outputs(pool)), PASS)

    def show_outputs(self, pool: Predictions, rows: Any = slice(None)) -> list[str]:
        return [text or "" for text in _outputs(pool)[rows]]

    def differ(self, old: Predictions, new: Predictions) -> Bools:
        return _outputs(old) != _outputs(new)

    def agreement(self, old: Predictions, new: Predictions) -> Floats:
        """The overlap of their words and numbers, and where both are encoded, their likeness in that view."""
        inputs = new.column("input")
        given = [""] * len(new.predicted) if inputs is None else without_preambles(inputs)
        shares = overlap(self.show_outputs(old), self.show_outputs(new), given) ** 0.75
        one, other = old.column("encoded"), new.column("encoded")
        if one is not None and other is not None and one.shape == other.shape:
            lengths = np.linalg.norm(one, axis=1) * np.linalg.norm(other, axis=1)
            cosines = np.einsum("ij,ij->i", one, other) / np.maximum(lengths, 1e-30)
            shares += _ENCODER * ((2 * cosines - 1).clip(0, 1) - shares)  # half of a vector is the input's
        return np.where(self.differ(old, new), shares, 1.0)


def _outputs(pool: Predictions) -> Array:
    assert pool.output is not None
    return pool.output
