"""Rows that each list their classes: all by name, the best few, the best one, or a class with no score."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from faultsift.core.arrays import Floats, Ints
from faultsift.core.errors import FaultsiftError, listing
from faultsift.outputs.checks import RowError, check_width, shown
from faultsift.outputs.classes import usual_spellings
from faultsift.outputs.readers.column import MARKS, Column, class_name, row_numbers
from faultsift.outputs.readers.names import UNNAMED_CLASS, is_numbered, natural
from faultsift.outputs.readers.raw import Chunks, RawTable
from faultsift.outputs.readers.resolver import Readings, Resolver
from faultsift.outputs.readers.scores import NO_SCORES, class_numbers, opposite
from faultsift.outputs.scores import sums_to_one

_UNLISTED_LOGIT = -20
"""Below the least that is listed."""
_ALIKE = 0.85
"""As alike as ``dog`` and ``dogs``."""


class Listed:
    """What a row leaves of 1 is shared evenly by the classes that it does not list."""

    def __init__(self, found: Resolver, chunks: Chunks, first_label: int, *, independent: bool) -> None:
        self._found, self._first, self._independent = found, first_label, independent
        self._scores, self._predicted = sorted(found.scores, key=natural), found.one("predicted")
        self._names = sorted(found.roles.get("names", []), key=natural)
        self._logits = found.scores == found.roles.get("logits")
        (rows, listed, scores), count = self._entries(found.table), len(found.table)
        self._scale = 100 if not self._logits and (scores > 1.5).mean() > 0.1 and scores.min() >= 0 else 1
        first = list(dict.fromkeys(listed))
        whole = len(first) > 1 and len(listed) == count * len(first)
        if whole and not (self._logits or independent):
            whole = sums_to_one(scores.reshape(count, -1) / self._scale).mean() >= 0.5
        in_order = whole and listed == first * count and (np.diff(scores)[np.diff(rows) == 0] > 0).any()
        ordered = found.stated.get("classes") or found.table.classes or (first if in_order else None)
        self.classes: Sequence[str] = ordered or self._all_classes(first, () if whole else chunks())
        order = f" The classes are numbered as {listing(self.classes)}."
        order = "" if ordered or all(map(is_numbered, self.classes)) else order
        if not self._scores:
            found.say(f"{shown(self._predicted)} holds predicted classes, {NO_SCORES}{order}")
        elif not (whole or self._logits):
            given = "class's score" if (most := np.bincount(rows).max()) == 1 else f"{most} classes' scores"
            rest = "count as 0" if independent else "share the rest evenly"
            found.say(
                f"each row has only the top {given}. The others {rest}. Scores for all rank better.{order}"
            )
        elif order:
            found.say(f"it gives its classes in no fixed order.{order}")

    def read(self, table: RawTable) -> dict[str, Any]:
        """Arguments of `Outputs`."""
        rows, listed, numbers = self._entries(table)
        try:
            codes = class_numbers(listed, self.classes, self._first)
        except RowError as error:
            raise RowError(rows[error.row], error.problem) from None
        has = np.zeros((len(table), len(self.classes)), bool)
        has[rows, codes] = True
        if len(twice := np.flatnonzero(has.sum(axis=1) < np.bincount(rows, minlength=len(table)))):
            raise RowError(twice[0], "a class is listed twice. Give each class one score.")
        scores = np.zeros(has.shape)
        scores[rows, codes] = numbers / self._scale
        if self._logits:
            scores[~has] = numbers.min() + _UNLISTED_LOGIT
        read: dict[str, Any] = {"logits" if self._logits else "probs": scores}
        if not self._independent:
            best = np.array(self.classes, object)[codes[_best(rows, numbers)]]
            read["predicted"] = best if self._predicted is None else Column.of(table, self._predicted).classes
        if not (self._logits or self._independent):
            rest = (1 - scores.sum(axis=1)).clip(0) / np.maximum((~has).sum(axis=1), 1)
            read["probs"] = np.where(has, scores, rest[:, None])
        return read

    def _entries(self, table: RawTable) -> tuple[Ints, list[str], Floats]:
        """The row, the class and the score of all that is listed, in the file's order."""
        in_cells = self._scores and self._scores[0].first is not None
        rows, listed, scores = self._in_cells(table) if in_cells else self._in_columns(table)
        if "" in listed or not np.isfinite(scores).all():
            at = listed.index("") if "" in listed else np.isfinite(scores).argmin()
            raise RowError(rows[at], "a class or its score is missing. Fill it in, or remove the row.")
        return rows, listed, scores

    def _in_columns(self, table: RawTable) -> tuple[Ints, list[str], Floats]:
        columns: Sequence[str] = self._names or [str(self._predicted)]
        if self._scores and len(self._scores) != len(columns):
            raise FaultsiftError(f"{len(self._scores)} scores have {len(columns)} classes. Give one each.")
        listed = np.column_stack([Column.of(table, name).classes for name in columns]).ravel().tolist()
        scores = table.matrix(self._scores).ravel() if self._scores else np.ones(len(listed))
        return np.repeat(np.arange(len(table)), len(columns)), listed, scores

    def _in_cells(self, table: RawTable) -> tuple[Ints, list[str], Floats]:
        cells = Column.of(table, self._scores[0]).vectors
        rows, listed, scores = list[int](), list[str](), list[float]()
        for row, classes in enumerate(Column.of(table, self._names[0]).vectors if self._names else cells):
            values = list(cell.values()) if isinstance(cell := cells[row], dict) else cell
            unnamed = not self._names and values and not isinstance(cell, dict)
            if unnamed or len(classes) != len(values) or not (values or self._independent):
                raise RowError(row, f"{self._scores[0]} must list classes, each with one score. Correct it.")
            rows += [row] * len(values)
            listed += map(class_name, classes)
            scores += list(row_numbers(row, values))
        return np.array(rows, np.int64), listed, np.array(scores)

    def _all_classes(self, first: list[str], tables: Iterable[RawTable]) -> list[str]:
        """Every class that a row lists or that a label names, and one more if some score is left over."""
        classes, labels, longest = set(first), set(), 0
        label = None if self._independent else self._found.one("label")
        for table in tables:
            with table.located():
                rows, listed, scores = self._entries(table)
                classes.update(listed)
                check_width("classes", len(classes))
            sizes, sums = np.bincount(rows), np.bincount(rows, scores / self._scale)
            short = (sums < 0.98) & (sums.max() < 1.05)  # larger sums are refused as multi-label scores
            longest = max(longest, sizes[short].max(initial=0))
            if label is not None and label in table.columns:
                labels.update(set(Column.of(table, label).values) - MARKS)
        usual = usual_spellings([*first, *sorted(classes), *sorted(labels - classes)])
        classes, labels = {usual[name] for name in classes}, {usual[name] for name in labels}
        numbers = set(filter(str.isdecimal, labels))
        if labels & classes:
            self._refuse_slips(classes, labels)
            classes |= labels
        elif all(name.startswith(UNNAMED_CLASS) and is_numbered(name) for name in classes):
            check_width(
                "classes", last := max(int(name.removeprefix(UNNAMED_CLASS)) for name in classes | numbers)
            )
            classes = {f"{UNNAMED_CLASS}{number}" for number in range(last + 1)}
        if len(classes) == 1 and not self._independent:
            classes.add(opposite(*classes))
        elif longest >= len(classes) and not (self._logits or self._independent):
            classes.add("other")
        ordered = sorted(classes, key=natural)
        if numbers and not any(map(is_numbered, classes)):
            readings: Readings = {"they count in this order, or else change it": {"classes": ordered}}
            readings["they are not needed"] = {"label": []}
            raise self._found.refusal(
                "The labels are numbers, and the classes have no known order.", readings
            )
        return ordered

    def _refuse_slips(self, classes: set[str], labels: set[str]) -> None:
        """A label that is never predicted would be a fault in every row, so it must look like a class."""
        for label in sorted(filter(str.isalpha, labels - classes)):
            alike = get_close_matches(label, [name for name in classes if name[0] == label[0]], 1, _ALIKE)
            if alike or label.casefold() == "unknown":
                doubt = f"may mean {shown(alike[0])}" if alike else "may mean no label"
                every = sorted(classes | labels, key=natural)
                readings: Readings = {"it is a class of its own": {"classes": every}}
                readings["the labels are not needed"] = {"label": []}
                raise self._found.refusal(
                    f"The label {shown(label)} is never predicted, and {doubt}. If so, correct it.", readings
                )


def _best(rows: Ints, scores: Floats) -> Ints:
    """Each row's entry with the largest score."""
    return np.lexsort((-scores, rows))[np.unique(rows, return_index=True)[1]]
