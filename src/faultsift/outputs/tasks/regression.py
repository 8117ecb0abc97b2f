"""The regression task."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.outputs import scores
from faultsift.outputs.checks import shown
from faultsift.outputs.tasks.base import TASKS, Label, NoAnswer, Predictions, Task, given, no_answer

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@TASKS.register("regression")
@dataclass(frozen=True, eq=False)
class Regression(Task):
    """A number for each input. A fault is one that is further off than the tolerance.

    A label is the true value; an array has NaN where there is none.
    """

    holds = ("value",)
    gives = ("allowance",)
    widget = "number"
    simple_rule = "distance"

    tolerance: float | str | None = None
    """The largest error that passes: a number, or a share of the true value such as ``"10%"``."""

    def __post_init__(self) -> None:
        if self.tolerance is not None:
            text = str(self.tolerance).strip()
            try:
                amount = _number(text.removesuffix("%"))
            except FaultsiftError:
                amount = -1
            if amount < 0:
                raise FaultsiftError(
                    f"The tolerance is {shown(text)}. Give a number, 0 or more, or a share such as 10%."
                )
            object.__setattr__(self, "tolerance", f"{amount:g}%" if text.endswith("%") else amount)

    @classmethod
    def checked_columns(cls, columns: Mapping[str, Any]) -> dict[str, Array]:
        scores.finite(matrix := scores.as_matrix(columns["value"], "value"), "value")
        if matrix.shape[1] > 1:
            raise FaultsiftError(f"value has shape {matrix.shape}. Give one number per input.")
        return {"value": matrix.ravel()}

    def parse(self, answer: object, first_label: int = 0) -> Label | NoAnswer:
        if isinstance(answer, Real) and not isinstance(answer, bool) and math.isfinite(answer):
            return float(answer)
        return no_answer(answer) or _number(str(answer))

    def show(self, label: Any) -> str:
        return f"{label:.15g}"

    def stack(self, labels: Sequence[Label | NoAnswer | None]) -> Floats:
        return np.array(given(labels, np.nan), np.float64)

    def labelled(self, labels: Array) -> Bools:
        return ~np.isnan(labels)

    def encode(self, answers: Any, first_label: int = 0) -> Floats:
        return super().encode(np.ravel(answers) if getattr(answers, "shape", ())[1:] == (1,) else answers)

    def check_judges(self) -> None:
        if self.tolerance is None:
            raise FaultsiftError(
                "A regression needs a tolerance, which says how far off is a fault. "
                "Give --tolerance 0.5 or --tolerance 10% (tolerance= in Python)."
            )

    def fault_rule(self) -> str:
        if self.tolerance is None:
            return ""
        amount = self.tolerance if isinstance(self.tolerance, str) else f"{self.tolerance:,.12g}"
        return f"A fault is an output that is more than {amount} off."

    def allowance(self, values: Array) -> Floats:
        """The largest error that passes, for each of some true `values`."""
        self.check_judges()
        if isinstance(self.tolerance, str):
            return float(self.tolerance.removesuffix("%")) / 100 * np.abs(values, dtype=np.float64)
        return np.full(len(values), self.tolerance, np.float64)

    def wrong(self, predicted: Array, labels: Array) -> Bools:
        rounding = np.spacing(np.abs(predicted)) + 2 * np.spacing(np.abs(labels))  # 1.1 is within 1 of 0.1
        return np.abs(predicted - labels) > self.allowance(labels) + rounding

    def mistakes(self, predicted: Array, labels: Array) -> Ints:
        return (predicted > labels).astype(np.int64)

    def name_group(self, group: int) -> str:
        return ("too low", "too high")[group]

    def count(self, predicted: Array, labels: Array, of: int | None) -> Any:
        return *super().count(predicted, labels, of)[:3], np.abs(predicted - labels)

    def agreement(self, old: Predictions, new: Predictions) -> Floats:
        """It falls evenly with the gap, to 0 where no true value would let both pass."""
        gaps = np.abs(new.predicted - old.predicted)
        return 1 - np.minimum(gaps / np.maximum(2 * self.allowance(new.predicted), 1e-30), 1)

    def predict(self, pool: Predictions, columns: Mapping[str, Array]) -> Floats:
        return columns["value"]

    def show_outputs(self, pool: Predictions, rows: Any = slice(None)) -> list[str]:
        return [str(value).removesuffix(".0") for value in pool.predicted[rows]]  # the shortest exact digits


def _number(text: str) -> float:
    plain = text.strip().replace("−", "-")
    if _THOUSANDS.fullmatch(plain):
        raise FaultsiftError(
            f"the answer {shown(text)} could be {plain.replace(',', '.')} or {plain.replace(',', '')}. "
            "Write it as one of those."
        )
    if _NUMBER.fullmatch(plain) and math.isfinite(number := float(plain.replace(",", "."))):
        return number
    raise FaultsiftError(f"the answer {shown(text)} is not a number. Give the true value, such as 2.5.")
