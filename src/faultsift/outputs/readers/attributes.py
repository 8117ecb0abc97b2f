"""The columns beside a model's output: attributes, signals, grades and labels, each in its own type."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from faultsift.core.errors import FaultsiftError
from faultsift.outputs import arrow
from faultsift.outputs.classes import NO_LABEL, reserved_word
from faultsift.outputs.frames import as_grade
from faultsift.outputs.readers.cells import as_columns, parsed
from faultsift.outputs.readers.column import Column, read_matrix
from faultsift.outputs.readers.names import EXPECTED_NAMES, key, words
from faultsift.outputs.readers.raw import RawTable, as_numbers, loose_number
from faultsift.outputs.texts import as_text

_PASSES = ("pass", "passed", "correct", "is_correct", "ok", "success")
_FAILS = ("fail", "failed", "wrong", "incorrect", "is_wrong")
VERDICT_NAMES = ("verdict", "judgement", "judgment", *_PASSES, *_FAILS)

_YES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_CODE = re.compile(r"^\s*(\+|0\d|\d{16}|\d+_)", re.MULTILINE)
"""Digits that a number would not give back, as in a postcode or a telephone number."""
_TYPES = (pa.null(), pa.bool_(), pa.int64(), pa.float64(), pa.large_string())
"""Each holds the values of those before it."""


def is_plain(table: RawTable, name: str) -> bool:
    """Whether a column has one value in each cell."""
    return not any(isinstance(cell, list | dict) for cell in table.cells(name, 3))


def attribute_types(tables: Iterable[RawTable], names: Sequence[str]) -> dict[str, pa.DataType]:
    """The type that fits each of some untyped columns throughout `tables`."""
    types: dict[str, pa.DataType] = {}
    for table in tables if names else ():
        untyped = [name for name in names if isinstance(table.columns.get(name), list | tuple)]
        if not untyped:
            break
        for name in untyped:
            types[name] = max(types.get(name, pa.null()), _typed(table, name).type, key=_TYPES.index)
    return types


def attribute_columns(table: RawTable, names: Sequence[str], types: Mapping[str, Any]) -> dict[str, Any]:
    """Columns as Arrow or NumPy arrays. One that is not in `types` has the type that fits this chunk."""
    columns: dict[str, Any] = {}
    for name in names:
        column = table.columns[name]
        if key(name) in EXPECTED_NAMES and any(isinstance(cell, list) for cell in table.cells(name)):
            cells = (list(map(as_text, c)) or None if isinstance(c, list) else c for c in table.cells(name))
            columns[name] = arrow.from_texts(list(map(as_text, cells)))  # as JSON, which graders read
        elif isinstance(column, pa.Array | np.ndarray):
            columns[name] = column if isinstance(column, pa.Array) else column.reshape(-1)
        elif types.get(name) == pa.large_string():
            columns[name] = arrow.from_texts(table.texts(name))
        else:
            columns[name] = _typed(table, name).cast(types[name]) if name in types else _typed(table, name)
    return columns


def number_columns(table: RawTable, names: Sequence[str], *, graded: bool) -> dict[str, Any]:
    """Signals, or grades. A column of objects gives one for each of their fields."""
    columns: dict[str, Any] = {}
    for name in names:
        cells = list(map(parsed, table.cells(name)))
        is_object = any(isinstance(cell, dict) for cell in cells)
        columns |= (
            as_columns([cell or {} for cell in cells]) if is_object else {name: as_verdicts(name, cells)}
        )
    if not graded:
        return {name: numbers_or_texts(list(map(as_text, cells))) for name, cells in columns.items()}
    lenient = "grades" in table.roles
    return {
        name: np.array([_grade(c, row, lenient) for row, c in enumerate(columns[name])]) for name in columns
    }


def reason_columns(table: RawTable, names: Sequence[str], grades: Collection[str]) -> dict[str, Any]:
    """Each under the name of its grade, if that is part of its own or there is only one of each."""
    columns = {}
    for name in names:
        fits = (each for each in grades if len(grades) == len(names) == 1 or words(each) <= words(name))
        columns[next((each for each in fits if each not in columns), name)] = table.texts(name)
    return columns


def _grade(cell: object, row: int, lenient: bool) -> float:
    """A tool's score that is neither a verdict nor a number is no grade."""
    if (number := _YES.get(key(cell), loose_number(cell))) is not None:
        return float(number)
    try:
        return as_grade(cell, row)
    except FaultsiftError:
        if lenient:
            return np.nan
        raise


def own_cells(table: RawTable, names: Sequence[str]) -> Any:
    """A column of a plug-in's task: its numbers, or its cells with any lists and objects that they spell."""
    if len(names) > 1:
        return read_matrix(table, names)
    cells = list(map(parsed, table.cells(names[0])))
    return numbers_or_texts(table.texts(names[0])) if Column.of(table, names[0]).is_numeric else cells


def numbers_or_texts(texts: Any) -> Any:
    """`texts` as floats, with NaN for blanks; or as they are, if one is no number."""
    with suppress(TypeError, ValueError):
        return np.array(texts, np.float64)
    with suppress(FaultsiftError):
        return as_numbers(["nan" if reserved_word(text or "") == NO_LABEL else text for text in texts])
    return texts


def as_verdicts(name: str, cells: Sequence[Any]) -> Sequence[Any]:
    """Yes and no as pass and fail, under a name such as ``correct`` that says which is which."""
    if key(name) not in (*_PASSES, *_FAILS):
        return cells
    verdicts = {word: "pass" if yes == (key(name) in _PASSES) else "fail" for word, yes in _YES.items()}
    return [verdicts.get(key(as_text(cell)), cell) for cell in cells]


def class_columns(table: RawTable, classes: Sequence[str], *, bare: bool) -> list[str]:
    """A column for each class, named ``label_cat`` or ``true_cat``, or if `bare` just ``cat``."""
    for form in ("label_{}", "true_{}", "{}_label", "{}_true", "y_{}", *(["{}"] if bare else [])):
        if table.headed and classes and all(table.find(form.format(name)) for name in classes):
            return [str(table.find(form.format(name))) for name in classes]
    return []


def _typed(table: RawTable, name: str) -> pa.Array:
    """A column of text in the narrowest of `_TYPES` that loses nothing of it."""
    texts = table.texts(name)
    if not (distinct := set(filter(None, texts))):
        return pa.nulls(len(texts))
    if len(distinct) <= 2 and set(map(str.lower, distinct)) <= {"true", "false"}:
        return arrow.from_texts(texts).cast(pa.bool_())
    written = "\n".join(distinct)
    is_numeric = Column.of(table, name).is_numeric and not _CODE.search(written)
    if not (is_numeric and isinstance(numbers := numbers_or_texts(texts), np.ndarray)):
        return arrow.from_texts(texts)
    known = ~np.isnan(numbers)
    is_whole = not re.search(r"[.,%]|\d[eE]", written) and not np.isinf(numbers).any()
    return arrow.from_vector(np.where(known, numbers, 0).astype(np.int64 if is_whole else np.float64), known)
