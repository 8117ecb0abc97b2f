"""Columns as matrices of numbers, and as classes."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from faultsift.core.arrays import Array, Floats, Ints
from faultsift.core.errors import FaultsiftError, listing
from faultsift.outputs import arrow
from faultsift.outputs.checks import RowError, check_width, shown
from faultsift.outputs.classes import label_codec, reserved_word
from faultsift.outputs.readers.cells import Vector, vector
from faultsift.outputs.readers.numerals import parse_number
from faultsift.outputs.readers.raw import RawTable
from faultsift.outputs.texts import as_text

MARKS = {"-1", "-2"}
"""As labels they mean "no label" and "none of these", unless the model has such a class."""


def holds_vectors(table: RawTable, name: str) -> bool:
    column = table.columns[name]
    if isinstance(column, np.ndarray) and column.dtype != object:
        return column.size > len(column)
    if isinstance(column, pa.Array) and arrow.is_numeric(column.type):
        return False
    return first_vector(table, name) is not None


def first_vector(table: RawTable, name: str) -> Vector | None:
    """The first list, or scores by class name, among a column's first cells."""
    found = [each for each in map(vector, table.cells(name, 3)) if each is not None]
    return next(filter(None, found), found[0] if found else None)


def vectors(table: RawTable, name: str) -> list[Vector]:
    """A list, or scores by class name, for each row."""
    found = list(map(vector, table.cells(name)))
    if None in found:
        raise RowError(found.index(None), f"{name} is not a list of numbers. Correct it, or remove the row.")
    return [each for each in found if each is not None]


def read_matrix(table: RawTable, names: Sequence[str]) -> Array:
    """N×width numbers from several columns, or from one of lists."""
    name, column = names[0], table.columns[names[0]]
    if len(names) > 1 or not holds_vectors(table, name):
        return table.matrix(names)
    if isinstance(column, np.ndarray):
        return column
    if (
        isinstance(column, pa.Array)
        and arrow.is_list(column.type)
        and arrow.is_numeric(column.type.value_type)
    ):
        return arrow.to_matrix(column, name)
    rows = [list(each.values()) if isinstance(each, dict) else each for each in vectors(table, name)]
    for row, values in enumerate(rows):
        check_width("trace", len(values))
        if len(values) != len(rows[0]):
            raise RowError(
                row,
                f"{name} has {len(values)} values, and {len(rows[0])} in the first row. "
                "Make them equally long.",
            )
    with suppress(TypeError, ValueError, OverflowError):
        return np.array(rows, np.float64)
    return np.array([as_numbers(row, values) for row, values in enumerate(rows)])


def as_numbers(row: int, values: Sequence[Any]) -> list[float]:
    try:
        return [value if type(value) is float else parse_number(value) for value in values]
    except FaultsiftError as error:
        raise RowError(row, str(error)) from None


def class_name(cell: object) -> str:
    """A class as it is named: without spaces around it, the ``.0`` of a float, or fastText's prefix."""
    text = (as_text(cell) or "").strip().removeprefix("__label__")
    return text.partition(".")[0] if text[-1:] == "0" and re.fullmatch(r"-?\d+\.0+", text) else text


def classes_in(table: RawTable, name: str) -> Array:
    """The class that each cell names, or "" if it is empty."""
    texts = table.texts(name)
    names = {text: class_name(text) for text in set(texts)}
    return np.array([names[text] for text in texts], object)


def class_values(table: RawTable, name: str) -> list[str]:
    """The different classes in a column. Blanks and words such as "unsure" are none."""
    return [value for value in dict.fromkeys(map(class_name, table.values(name))) if not reserved_word(value)]


def class_numbers(names: Sequence[str], classes: Sequence[str], first_label: int) -> Ints:
    """The number of each class that a model named, or -1 where it named none."""
    codec, numbers = label_codec(tuple(classes), first_label), {"": -1}
    for name in filter(None, dict.fromkeys(names)):
        with suppress(FaultsiftError):
            numbers[name] = codec.one(name)
        if numbers.get(name, -1) < 0:
            raise RowError(
                names.index(name),
                f"the predicted class {shown(name)} is none of {listing(codec.classes, 12)}. Name the "
                "classes with --columns classes=a,b,c, or go by the scores with --columns predicted=",
            )
    return np.array([numbers[name] for name in names], np.int64)


def one_to_one(first: Array, second: Array) -> bool:
    """Whether two columns are the same but for their names for things."""
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


def above_threshold(scores: Floats, classes: Array) -> str | None:
    """The one of two `classes` that a threshold on `scores` would give, if a threshold parts them."""
    if len(names := list(dict.fromkeys(classes))) == 2:
        for high, low in (names, names[::-1]):
            above, below = scores[classes == high], scores[classes == low]
            if above.min() >= below.max() and above.max() > below.min():
                return str(high)
    return None


def descends(scores: Array) -> bool:
    """Whether every row is in order, largest first, as the best few classes' scores are."""
    return bool((scores[:, :-1] >= scores[:, 1:]).all())
