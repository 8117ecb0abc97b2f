"""Rows that each list their classes: all by name, the best few, the best one, or a class with no score."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from faultsift.core.arrays import Floats, Ints
from faultsift.core.errors import FaultsiftError, listing
from faultsift.outputs.checks import RowError, check_width, shown
from faultsift.outputs.classes import usual_spellings
from faultsift.outputs.readers.names import UNNAMED_CLASS, is_numbered, natural
from faultsift.outputs.readers.raw import Chunks, RawTable
from faultsift.outputs.readers.roles.draft import Column, Draft, Readings
from faultsift.outputs.readers.scores.binary import opposite
from faultsift.outputs.readers.vectors import (
    MARKS,
    as_numbers,
    class_name,
    class_numbers,
    class_values,
    classes_in,
    vectors,
)
from faultsift.outputs.scores import finite, sums_to_one

NO_SCORES = (
    "with no probabilities. Every input counts as certain, so the first ranking is little better than "
    "chance. Give scores if you can."
)

_OTHER = "other"
_UNLISTED_LOGIT = -20
"""Below the least that is listed."""


@dataclass(frozen=True)
class _Entries:
    """Each listed class of each row, with its score, in the file's order."""

    rows: Ints
    names: list[str]
    scores: Floats

    @property
    def best(self) -> Ints:
        """Each row's entry with the largest score."""
        return np.lexsort((-self.scores, self.rows))[np.unique(self.rows, return_index=True)[1]]

    @contextmanager
    def by_row(self) -> Iterator[None]:
        """A block in which an error about an entry is one about its row."""
        try:
            yield
        except RowError as error:
            raise RowError(self.rows[error.row], error.problem) from None


class Listed:
    """What a row leaves of 1 is shared evenly by the classes that it does not list."""

    def __init__(self, draft: Draft, chunks: Chunks) -> None:
        self._draft, self._independent = draft, draft.task == "multilabel"
        self._scores, self._names = (
            sorted(each, key=natural) for each in (draft.scores, draft.roles.get("names", []))
        )
        self._logits = draft.scores == draft.roles.get("logits")
        self._in_cells = bool(self._scores) and self._scores[0].holds_vectors
        self._predicted = draft.one("predicted")
        first, count = self._entries(draft.table), len(draft.table)
        percent = not self._logits and (first.scores > 1.5).mean() > 0.1 and first.scores.min() >= 0
        self._scale = 100 if percent else 1
        found = list(dict.fromkeys(first.names))
        whole = len(found) > 1 and len(first.names) == count * len(found)
        if whole and not (self._logits or self._independent):
            whole = sums_to_one(first.scores.reshape(count, -1) / self._scale).mean() >= 0.5
        by_score = (np.diff(first.scores)[np.diff(first.rows) == 0] <= 0).all()
        given = draft.stated.get("classes") or draft.table.classes
        has_order = bool(given) or (whole and not by_score and first.names == found * count)
        self.classes: Sequence[str] = given or (
            found if has_order else self._all_classes(found, () if whole else chunks())
        )
        self._say(first, whole=whole, has_order=has_order)

    def read(self, table: RawTable) -> dict[str, Any]:
        entries = self._entries(table)
        with entries.by_row():
            codes = class_numbers(entries.names, self.classes, self._draft.first_label)
        listed = np.zeros((len(table), len(self.classes)), bool)
        listed[entries.rows, codes] = True
        if len(twice := np.flatnonzero(listed.sum(axis=1) < np.bincount(entries.rows, minlength=len(table)))):
            raise RowError(twice[0], "a class is listed twice. Give each class one score.")
        scores = np.zeros(listed.shape)
        scores[entries.rows, codes] = entries.scores / self._scale
        if self._logits:
            scores[~listed] = entries.scores.min() + _UNLISTED_LOGIT
        elif not self._independent:
            rest = (1 - scores.sum(axis=1)).clip(0) / np.maximum((~listed).sum(axis=1), 1)
            scores = np.where(listed, scores, rest[:, None])
        found: dict[str, Any] = {"logits" if self._logits else "probs": scores}
        if self._predicted is not None and not self._independent:
            found["predicted"] = classes_in(table, self._predicted)
        elif not self._independent:
            found["predicted"] = np.array(self.classes, object)[codes[entries.best]]
        return found

    def _entries(self, table: RawTable) -> _Entries:
        entries = self._in_lists(table) if self._in_cells else self._in_columns(table)
        with entries.by_row():
            if "" in entries.names:
                raise RowError(
                    entries.names.index(""), "the class is missing. Fill it in, or remove the row."
                )
            finite(np.append(entries.scores, 0)[:, None], "the score")
        return entries

    def _in_columns(self, table: RawTable) -> _Entries:
        columns: Sequence[str] = self._names or [str(self._predicted)]
        if self._scores and len(self._scores) != len(columns):
            raise FaultsiftError(f"{len(self._scores)} scores have {len(columns)} classes. Give one each.")
        names = np.column_stack([classes_in(table, name) for name in columns]).ravel().tolist()
        scores = table.matrix(self._scores).ravel() if self._scores else np.ones(len(names))
        return _Entries(np.repeat(np.arange(len(table)), len(columns)), names, scores)

    def _in_lists(self, table: RawTable) -> _Entries:
        cells = vectors(table, self._scores[0])
        rows: list[int] = []
        names: list[str] = []
        scores: list[float] = []
        for row, listed in enumerate(vectors(table, self._names[0]) if self._names else cells):
            values = list(cell.values()) if isinstance(cell := cells[row], dict) else cell
            unnamed = not self._names and values and not isinstance(cell, dict)
            if unnamed or len(listed) != len(values) or not (values or self._independent):
                raise RowError(row, f"{self._scores[0]} must list classes, each with one score. Correct it.")
            rows += [row] * len(values)
            names += map(class_name, listed)
            scores += as_numbers(row, values)
        return _Entries(np.array(rows, np.int64), names, np.array(scores))

    def _all_classes(self, first: list[str], tables: Iterable[RawTable]) -> list[str]:
        """Every class that a row lists or that a label names, and one more if some score is left over."""
        found, labels, longest = set(first), set(), 0
        label = self._draft.one("label")
        for table in tables:
            with table.located():
                entries = self._entries(table)
                found.update(entries.names)
                check_width("classes", len(found))
            sizes, sums = np.bincount(entries.rows), np.bincount(entries.rows, entries.scores / self._scale)
            short = (sums < 0.98) & (sums.max() < 1.05)  # larger sums are refused as multi-label scores
            longest = max(longest, sizes[short].max(initial=0))
            if label is not None and label.values and label in table.columns and not self._independent:
                labels.update(set(class_values(table, label)) - MARKS)
        if self._predicted is not None and not (self._names or self._in_cells):
            found = set(usual_spellings([*self._predicted.classes, *sorted(found)]).values())
        usual = usual_spellings([*sorted(found), *sorted(labels - found)])
        labels, numbers = (
            {usual[name] for name in labels - found} | labels & found,
            set(filter(str.isdecimal, labels)),
        )
        if labels & found:
            found |= labels
        elif all(name.startswith(UNNAMED_CLASS) and is_numbered(name) for name in found):
            last = max(int(name.removeprefix(UNNAMED_CLASS)) for name in found | numbers)
            check_width("classes", last)
            found = {f"{UNNAMED_CLASS}{number}" for number in range(last + 1)}
        if len(found) == 1 and not self._independent:
            found.add(opposite(*found))
        elif longest >= len(found) and not (self._logits or self._independent):
            found.add(_OTHER)
        classes = sorted(found, key=natural)
        if label is not None and numbers and not any(is_numbered(name) for name in found):
            self._check_numbering(label, classes)
        return classes

    def _check_numbering(self, label: Column, classes: list[str]) -> None:
        """Labels that are numbers count the classes in an order which the file does not give."""
        draft = self._draft
        entries = self._entries(draft.table)
        numbers = {name: str(at) for at, name in enumerate(classes, draft.first_label)}
        right = label.classes == [numbers[entries.names[at]] for at in entries.best]
        if not set(label.values) <= set(numbers.values()) or right.mean() <= 0.5:
            readings: Readings = {"they count in this order, or else change it": {"classes": classes}}
            readings["they are not needed"] = {"label": []}
            raise draft.refusal("The labels are numbers, and the classes have no known order.", readings)

    def _say(self, first: _Entries, *, whole: bool, has_order: bool) -> None:
        has_order = has_order or all(is_numbered(name) for name in self.classes)
        order = "" if has_order else f" The classes are numbered as {listing(self.classes)}."
        if not self._scores:
            self._draft.say(f"{shown(self._predicted)} holds predicted classes, {NO_SCORES}{order}")
        elif not whole:
            most = np.bincount(first.rows).max()
            given = "the top class's score" if most == 1 else f"the top {most} classes' scores"
            rest = "The others count as 0." if self._independent else "The others share the rest evenly."
            self._draft.say(f"each row has only {given}. {rest} Scores for all classes rank better.{order}")
        elif order:
            self._draft.say(f"it gives its classes in no fixed order.{order}")
