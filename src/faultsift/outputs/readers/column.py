"""One column of a user's file, read as numbers, lists or classes."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa

from faultsift.core.arrays import Array, Floats
from faultsift.core.errors import listing
from faultsift.outputs import arrow
from faultsift.outputs.checks import RowError, check_width, shown
from faultsift.outputs.classes import reserved_word, usual_spellings
from faultsift.outputs.pictures import is_media
from faultsift.outputs.readers.cells import Vector, said, turns, vector
from faultsift.outputs.readers.raw import RawTable, as_numbers, loose_number
from faultsift.outputs.scores import as_array
from faultsift.outputs.texts import as_text

MARKS = {"-1", "-2"}
"""As labels they mean "no label" and "none of these", unless the model has such a class."""

_SAMPLE = 200
_FIRST_CHATS = 10
_MOST_RESPELT = 1000
"""A column with more different texts is not looked through for other spellings."""


class Column(str):
    """A column's name, with what its cells in one chunk show."""

    table: RawTable

    @classmethod
    def of(cls, table: RawTable, name: str) -> Self:
        column = cls(name)
        column.table = table
        return column

    @cached_property
    def numbers(self) -> Floats:
        """Its first cells as floats, with NaN for those that are no numbers."""
        if (typed := self.table.typed(self)) is not None:
            return typed[:_SAMPLE].astype(np.float64)
        return np.array(list(map(loose_number, self.table.cells(self, _SAMPLE))), np.float64)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether it is meant to hold numbers, though some of its cells may not."""
        if (count := int(np.count_nonzero(~np.isnan(self.numbers)))) in (0, len(self.numbers)):
            return count > 0
        filled = (bool((as_text(cell) or "").strip()) for cell in self.table.cells(self, _SAMPLE))
        return 3 * count >= sum(filled)

    @cached_property
    def has_fractions(self) -> bool:
        """Whether it holds numbers that are not all whole, as scores do and ids and labels do not."""
        return bool((self.numbers > np.floor(self.numbers)).any()) and self.is_numeric

    def lies_within(self, top: float = 1) -> bool:
        """Whether its numbers are between 0 and `top`, but for a few."""
        numbers = self.numbers[np.isfinite(self.numbers)]
        return len(numbers) > 0 and bool((np.abs(numbers / top - 0.5) <= 0.501).mean() > 0.9)

    @cached_property
    def first(self) -> Vector | None:
        """Its first list, or scores by class name. None if it holds single values."""
        found = [vector(cell) for cell in self.table.cells(self, 3) if cell is not None and cell != ""]
        return None if None in found or not found else next(filter(None, found), found[0])

    @cached_property
    def first_numbers(self) -> Floats:
        """Those in `first`, with NaN for what is none."""
        cells = self.first.values() if isinstance(self.first, dict) else self.first or ()
        return np.array([loose_number(c[0] if isinstance(c, list) and c else c) for c in cells], np.float64)

    @property
    def lists_numbers(self) -> bool:
        return isinstance(self.first, list) and not np.isnan(self.first_numbers).all()

    @property
    def is_text(self) -> bool:
        """Whether it could hold words or chats, since it holds no scores."""
        return not (self.has_fractions or self.lists_numbers or isinstance(self.first, dict))

    @property
    def names_files(self) -> bool:
        """Whether it starts with the path of a picture or a clip."""
        return any(isinstance(cell, str) and is_media(cell) for cell in self.table.cells(self, 3))

    @cached_property
    def turns(self) -> tuple[list[Any], list[Any]]:
        """The prompt's messages and the reply's in the most complete of its first chats."""
        cells = () if self.is_numeric else map(said, self.table.cells(self, _FIRST_CHATS))
        chats = [turns(chat) for chat in cells if isinstance(chat, list)]
        return max(chats, key=lambda chat: (bool(chat[1]), bool(chat[0])), default=([], []))

    @cached_property
    def vectors(self) -> list[Any]:
        """A list, or scores by class name, for each row."""
        if None in (found := list(map(vector, self.table.cells(self)))):
            raise RowError(found.index(None), f"{self} is not a list. Correct it, or remove the row.")
        return found

    @cached_property
    def classes(self) -> Array:
        """The class in each row, in its commonest spelling; "" where there is none."""
        texts = self.table.texts(self)
        names = {text: class_name(text) for text in set(texts)}
        if len(names) <= _MOST_RESPELT:
            usual = usual_spellings([names[text] for text in texts])
            names = {text: usual[name] for text, name in names.items()}
        return np.array([names[text] for text in texts], object)

    @cached_property
    def values(self) -> list[str]:
        """Its different classes. It has none if it holds lists or fractions."""
        if self.first is not None or self.has_fractions:
            return []
        return [name for name in dict.fromkeys(self.classes) if not reserved_word(name)]

    @property
    def is_distinct(self) -> bool:
        """Whether it could name the rows."""
        plain = self.first is None and not self.has_fractions
        return plain and len(set(self.table.texts(self)) - {None}) == len(self.table)


def read_matrix(table: RawTable, names: Sequence[str]) -> Array:
    """N×width numbers from several columns, or from one of lists."""
    name, held = Column.of(table, names[0]), table.columns[names[0]]
    if len(names) > 1 or name.first is None:
        return table.matrix(names)
    if isinstance(held, np.ndarray):
        return held
    if isinstance(held, pa.Array) and arrow.is_list(held.type) and arrow.is_numeric(held.type.value_type):
        return arrow.to_matrix(held, name)
    rows = [list(each.values()) if isinstance(each, dict) else each for each in name.vectors]
    check_width("trace", len(rows[0]))
    with suppress(TypeError, ValueError, OverflowError):
        return np.array(rows, np.float64)
    return as_array([row_numbers(row, values) for row, values in enumerate(rows)], name)


def row_numbers(row: int, values: Sequence[Any]) -> Any:
    """The numbers in one row's list."""
    try:
        return values if all(type(value) is float for value in values) else as_numbers(values)
    except RowError as error:
        raise RowError(row, error.problem) from None


def class_name(cell: object) -> str:
    """A class as it is named: without spaces around it, the ``.0`` of a float, or fastText's prefix."""
    text = (as_text(cell) or "").strip().removeprefix("__label__")
    return text.partition(".")[0] if text[-1:] == "0" and re.fullmatch(r"-?\d+\.0+", text) else text


def quoted(columns: Iterable[str]) -> str:
    return listing(map(shown, columns), 12)


def best(columns: Sequence[Column], merit: Callable[[Column], Any]) -> list[Column]:
    """Those that tie for the greatest merit."""
    greatest = max(map(merit, columns), default=None)
    return [each for each in columns if merit(each) == greatest]


def sample_of(columns: Sequence[Column]) -> Floats:
    """The first rows of some columns, side by side."""
    return np.nan_to_num(np.column_stack([column.numbers for column in columns]), posinf=0, neginf=0)


def one_to_one(first: Array, second: Array) -> bool:
    """Whether two columns are the same but for their names for things."""
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


def above_threshold(scores: Floats, classes: Array) -> str | None:
    """The one of two `classes` that a threshold on `scores` would give, if a threshold parts them."""
    names = list(dict.fromkeys(classes))
    for high, low in (names, names[::-1]) if len(names) == 2 else ():
        above, below = scores[classes == high], scores[classes == low]
        if above.min() >= below.max() and above.max() > below.min():
            return str(high)
    return None


def descends(scores: Array) -> bool:
    """Whether every row is in order, largest first, as the best few classes' scores are."""
    return bool((scores[:, :-1] >= scores[:, 1:]).all())
