"""The classification task."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from faultsift.core.arrays import Array, Floats, Ints
from faultsift.core.errors import FaultsiftError, listing
from faultsift.outputs import scores
from faultsift.outputs.arrow import from_matrix, from_vector, to_vector
from faultsift.outputs.checks import RowError
from faultsift.outputs.classes import NO_CLASS, NO_CLASS_TEXT, NO_LABEL, UNSURE, label_codec
from faultsift.outputs.rows import by_rows
from faultsift.outputs.tasks.base import TASKS, Label, NoAnswer, Predictions, Task


@TASKS.register("classification")
@dataclass(frozen=True, eq=False)
class Classification(Task):
    """One class for each input. A fault is another class, or none of them.

    A label is a class's number or `NO_CLASS`; an array has `NO_LABEL` where there is none.
    """

    holds = ("probs", "logits")
    gives = ("distribution",)
    widget = "one-class"
    simple_rule = "gini"
    one_class = True

    threshold: Any = None
    """For two classes, the least probability at which the second is predicted, or one given by its name. It
    is held as one for each class, None for the other. Without it the likeliest class is predicted."""

    def __post_init__(self) -> None:
        if (stated := self.threshold) is None:
            return
        if len(self.classes) != 2:
            raise FaultsiftError(
                f"A threshold needs two classes, not {len(self.classes):,}. "
                'Give task="multilabel", or the predicted classes.'
            )
        if isinstance(stated, Mapping):
            by_number = {self.parse(name): value for name, value in stated.items()}
            stated = [by_number.get(0), by_number.get(1)]
        match [None, *each] if len(each := np.ravel(stated).tolist()) == 1 else each:
            case [None, int(least) | float(least)] | [int(least) | float(least), None] as pair if (
                0 < least <= 1
            ):
                object.__setattr__(self, "threshold", tuple(pair))
            case _:
                raise FaultsiftError(f"The threshold is {listing(each)}. Give one probability above 0.")

    @classmethod
    def checked_columns(cls, columns: Mapping[str, Any]) -> dict[str, Array]:
        checks = {"probs": scores.checked_probs, "logits": scores.checked_logits}
        return {name: checks[name](values) for name, values in columns.items()}

    def settings(self) -> dict[str, Any]:
        return {key: value for key, value in super().settings().items() if value is not None}

    def fault_rule(self) -> str:
        if self.threshold is None:
            return ""
        chosen = int(self.threshold[0] is None)
        return f"The model predicts {self.classes[chosen]} from {self.threshold[chosen]:g}."

    def checked_predictions(self, predicted: Any, first_label: int) -> Ints:
        if ((codes := self.encode(predicted, first_label)) < 0).any():
            raise RowError(
                int(codes.argmin()), "the predicted class is missing. Fill it in, or remove the row."
            )
        return codes

    def to_arrow(self, pool: Predictions) -> dict[str, pa.Array]:
        """``predicted`` is null where it is the largest score."""
        stated = pool.predicted != _largest(pool.probs, pool.column("logits"))
        predicted = from_vector(pool.predicted.astype(np.int32), stated)
        return {"probs": from_matrix(pool.probs), **super().to_arrow(pool), "predicted": predicted}

    def from_arrow(self, columns: Mapping[str, pa.Array]) -> dict[str, Any]:
        found = super().from_arrow(columns)
        if (stated := columns.get("predicted")) is not None and stated.null_count < len(stated):
            codes = to_vector(stated, NO_LABEL)
            codes = np.where(codes == NO_LABEL, _largest(found.get("probs"), found.get("logits")), codes)
            found["predicted"] = np.array(self.classes, object)[codes]
        return found

    def parse(self, answer: object, first_label: int = 0) -> Label | NoAnswer:
        code = label_codec(self.classes, first_label).one(answer)
        return {NO_LABEL: NoAnswer.EMPTY, UNSURE: NoAnswer.UNSURE}.get(code, code)

    def show(self, label: Any) -> str:
        return NO_CLASS_TEXT if label == NO_CLASS else self.classes[label]

    def encode(self, answers: Any, first_label: int = 0) -> Ints:
        return label_codec(self.classes, first_label).many(answers)

    def checked(self, labels: Any) -> Ints:
        codes = super().checked(labels)
        if ((codes < NO_CLASS) | (codes >= len(self.classes))).any():
            raise FaultsiftError(f"Class numbers must be below {len(self.classes)}. Check the labels.")
        return codes

    def mistakes(self, predicted: Array, labels: Array) -> Ints:
        return predicted * (len(self.classes) - NO_CLASS) + labels - NO_CLASS

    def name_group(self, group: int) -> str:
        predicted, label = divmod(group, len(self.classes) - NO_CLASS)
        return f"{self.show(label + NO_CLASS)} taken for {self.show(predicted)}"

    def count(self, predicted: Array, labels: Array, of: int | None) -> Any:
        if of is None:
            return super().count(predicted, labels, of)
        said, true = predicted == of, labels == of
        return said & true, true & ~said, said & ~true, said != true

    def predict(self, pool: Predictions, columns: Mapping[str, Array]) -> Ints:
        if self.threshold is None:
            return _largest(columns.get("probs"), columns.get("logits"))
        chosen = int(self.threshold[0] is None)
        return np.where(pool.probs[:, chosen] >= np.float32(self.threshold[chosen]), chosen, 1 - chosen)

    def probabilities(self, logits: Any) -> Floats:
        return by_rows(scores.softmax, logits)

    def log_probabilities(self, pool: Predictions) -> Floats:
        if (logits := pool.column("logits")) is None:
            return by_rows(scores.log_of_probs, pool.probs)
        return by_rows(scores.log_softmax, logits)

    def uncertainty(self, pool: Predictions) -> Floats:
        return 1 - np.take_along_axis(pool.probs, pool.predicted[:, None], axis=1)[:, 0].astype(np.float64)

    def show_outputs(self, pool: Predictions, rows: Any = slice(None)) -> list[str]:
        return np.array(self.classes, object)[pool.predicted[rows]].tolist()

    def output_groups(self, pool: Predictions) -> Ints:
        return pool.predicted


def _largest(probs: Any, logits: Any) -> Ints:
    """NumPy's argmax copies an array that is read-only."""
    return by_rows(lambda some: some.argmax(axis=1), probs if logits is None else logits)
