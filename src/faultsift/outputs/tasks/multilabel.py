"""The multilabel task."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.core.errors import FaultsiftError, listing
from faultsift.outputs import scores
from faultsift.outputs.arrow import from_matrix, to_matrix
from faultsift.outputs.checks import RowError
from faultsift.outputs.classes import NO_CLASS, NO_CLASS_TEXT, NO_LABEL, label_codec, reserved_word
from faultsift.outputs.rows import by_rows
from faultsift.outputs.tasks.base import TASKS, Counts, Label, NoAnswer, Predictions, Task, no_answer

_SEPARATORS = re.compile(r"[;|,\n]")


@TASKS.register("multilabel")
@dataclass(frozen=True, eq=False)
class Multilabel(Task):
    """A set of classes for each input. A fault is any class that is missed or added.

    A label is a tuple of class numbers; an array is N×C of 0 and 1, with rows of `NO_LABEL` for none.
    """

    holds = ("probs", "logits")
    gives = ("chances",)
    widget = "some-classes"
    simple_rule = "product"
    many_classes = True

    threshold: Any = 0.5
    """The least probability at which a class is predicted: one for all, one each, or some by class name.
    It is held as one each."""

    def __post_init__(self) -> None:
        stated = self.threshold
        if isinstance(stated, Mapping):
            by_number = {self._class(name, 0): value for name, value in stated.items()}
            stated = [by_number.get(number, 0.5) for number in range(len(self.classes))]
        with suppress(TypeError, ValueError):
            each = np.broadcast_to(np.asarray(stated, np.float64), len(self.classes))
            if ((each > 0) & (each <= 1)).all():
                return object.__setattr__(self, "threshold", tuple(each.tolist()))
        raise FaultsiftError(
            f"The threshold is {listing(np.ravel(stated))}. Give one probability above 0, "
            f"or one for each of the {len(self.classes)} classes."
        )

    @classmethod
    def checked_columns(cls, columns: Mapping[str, Any]) -> dict[str, Array]:
        arrays = {name: scores.finite(scores.as_matrix(each, name), name) for name, each in columns.items()}
        if (probs := arrays.get("probs")) is not None and (probs.min() < 0 or probs.max() > 1):
            if (outside := np.abs(probs - 0.5) > 0.501).any():
                row, column = np.argwhere(outside)[0]
                if probs.min() >= 0 and probs.max() <= 100:
                    cure = "If these are percentages, divide them by 100."
                else:
                    cure = "If these are logits, give them as logits."
                raise RowError(row, f"{probs[row, column]:g} is not a probability. {cure}")
            arrays["probs"] = probs.clip(0, 1)
        return arrays

    def checked_predictions(self, predicted: Any, first_label: int) -> Array:
        if not (known := self.labelled(matrix := self.encode(predicted, first_label))).all():
            raise RowError(
                int(known.argmin()), "the predicted classes are missing. Fill them in, or remove the row."
            )
        return matrix

    def to_arrow(self, pool: Predictions) -> dict[str, Any]:
        probs, predicted = from_matrix(pool.probs), from_matrix(pool.predicted)
        return {"probs": probs, **super().to_arrow(pool), "predicted": predicted}

    def from_arrow(self, columns: Mapping[str, Any]) -> dict[str, Any]:
        stated = {"predicted": to_matrix(columns["predicted"], "predicted")} if "predicted" in columns else {}
        return super().from_arrow(columns) | stated

    def parse(self, answer: object, first_label: int = 0) -> Label | NoAnswer:
        if isinstance(answer, Iterable) and not isinstance(answer, str | bytes):
            items = answer.tolist() if hasattr(answer, "tolist") else list(answer)
        elif answer in self.classes:
            items = [answer]
        elif nothing := no_answer(answer):
            return nothing
        else:
            items = _split(str(answer))
        if len(items) == len(self.classes) and not isinstance(answer, set | frozenset):
            if all(item in (0, 1) for item in items):  # a row of the 0/1 matrix
                return tuple(np.flatnonzero(items).tolist())
            if all(item == NO_LABEL or item != item for item in items):
                return NoAnswer.EMPTY
        return tuple(sorted({self._class(item, first_label) for item in items}))

    def _class(self, name: object, first_label: int) -> int:
        number = label_codec(self.classes, first_label).one(name)
        if number < 0:
            raise FaultsiftError(f"{name!r} is not a class. Give it alone, or leave it out.")
        return number

    def show(self, label: Any) -> str:
        names = [self.classes[number] for number in label]
        if not self._ambiguous.isdisjoint(names):
            return json.dumps(names, ensure_ascii=False)
        return "; ".join(names) or (NO_CLASS_TEXT if NO_CLASS_TEXT not in self.classes else "[]")

    @cached_property
    def _ambiguous(self) -> set[str]:
        """The names that would not be read back from a plain list."""
        return {name for name in self.classes if _SEPARATORS.search(name) or name.startswith("[")}

    def stack(self, labels: Sequence[Label | NoAnswer | None]) -> Array:
        matrix = np.full((len(labels), len(self.classes)), NO_LABEL, np.int8)
        for row, label in zip(matrix, labels, strict=True):
            if isinstance(label, tuple | list):
                row[:] = 0
                row[list(label)] = 1
        return matrix

    def unstack(self, labels: Array) -> list[Label | None]:
        rows, columns = np.divmod(np.flatnonzero(labels > 0), len(self.classes))
        numbers, edges = columns.tolist(), rows.searchsorted(np.arange(len(labels) + 1)).tolist()
        known = zip(self.labelled(labels).tolist(), pairwise(edges), strict=True)
        return [tuple(numbers[start:stop]) if is_known else None for is_known, (start, stop) in known]

    def labelled(self, labels: Array) -> Bools:
        return labels[:, 0] != NO_LABEL

    def encode(self, answers: Any, first_label: int = 0) -> Array:
        if hasattr(answers, "columns"):  # a data frame with a column for each class
            named = set(map(str, answers.columns)) == set(self.classes)
            answers = (answers.rename(columns=str)[list(self.classes)] if named else answers).to_numpy()
        answers = answers.toarray() if hasattr(answers, "toarray") else answers
        if len(shape := getattr(answers, "shape", [])) == 2 and shape[1] != len(self.classes):
            raise FaultsiftError(
                f"The labels have shape {shape}. Give a 0/1 column for each of the {len(self.classes)} "
                "classes, or a list of classes for each input."
            )
        is_matrix = isinstance(answers, np.ndarray) and answers.ndim == 2 and answers.dtype.kind in "biuf"
        if is_matrix and by_rows(_is_coded, answers).all():
            return answers.astype(np.int8)
        return super().encode(answers, first_label)

    def wrong(self, predicted: Array, labels: Array) -> Bools:
        return by_rows(lambda said, true: (said != true).any(axis=1), predicted, labels)

    def mistakes(self, predicted: Array, labels: Array) -> Ints:
        """The first class that was missed, or else the first that was added."""
        return by_rows(lambda a, b: np.hstack([b > a, b < a]).argmax(axis=1), predicted, labels)

    def name_group(self, group: int) -> str:
        added, number = divmod(group, len(self.classes))
        return f"{self.classes[number]} {'added' if added else 'missed'}"

    def counts(self, predicted: Array, labels: Array, of: int | None = None) -> Counts:
        columns = slice(None) if of is None else [of]
        return super().counts(predicted[:, columns], labels[:, columns])

    def count(self, predicted: Array, labels: Array, of: int | None) -> Any:
        said, true = predicted > 0, labels > 0
        return [each.sum(axis=1) for each in (said & true, true & ~said, said & ~true, said != true)]

    def probabilities(self, logits: Any) -> Floats:
        return by_rows(lambda some: np.exp(-np.logaddexp(0, -some)), logits)

    def predict(self, pool: Predictions, columns: Mapping[str, Array]) -> Array:
        return (pool.probs >= np.array(self.threshold, np.float32)).view(np.int8)

    def uncertainty(self, pool: Predictions) -> Floats:
        return 1 - by_rows(_all_right, pool.probs, pool.predicted)

    def output_groups(self, pool: Predictions) -> Ints:
        bits = np.packbits(pool.predicted, axis=1)
        return np.unique(np.ascontiguousarray(bits).view(f"V{bits.shape[1]}"), return_inverse=True)[1].ravel()

    def agreement(self, old: Predictions, new: Predictions) -> Floats:
        """The share of the classes that either gives which both give."""
        both, *_, one = self.counts(old.predicted, new.predicted)
        return 1 - one / np.maximum(both + one, 1)


def _is_coded(matrix: Array) -> Bools:
    """Which rows are in the form of labels already."""
    return ((matrix == 0) | (matrix == 1)).all(axis=1) | (matrix == NO_LABEL).all(axis=1)


def _all_right(probs: Floats, said: Array) -> Floats:
    chances = np.subtract(1 - said, probs, dtype=np.float64)
    return np.abs(chances, out=chances).prod(axis=1)


def _split(text: str) -> list[Any]:
    """The classes in ``a; b``, ``a,b``, a JSON list or Python's ``['a', 'b']``."""
    text = text.strip()
    if reserved_word(text) == NO_CLASS:
        return []
    if text[0] + text[-1] in ("[]", "()", "{}"):
        with suppress(ValueError):
            return list(json.loads(text))
        return [name for part in text[1:-1].split(",") if (name := part.strip().strip("'\""))]
    return [part for part in _SEPARATORS.split(text) if part.strip()]
