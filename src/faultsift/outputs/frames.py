"""A table's named columns of the user's own: attributes, signals and grades. All are Arrow tables."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from faultsift.core.arrays import Floats
from faultsift.core.errors import FaultsiftError, listing
from faultsift.outputs.arrow import from_texts, from_vector, is_text, to_vector
from faultsift.outputs.checks import RowError, shown
from faultsift.outputs.tasks.verdict import PASS, WORDS
from faultsift.outputs.texts import as_text, writable


def as_frame(columns: Any, name: str) -> pa.Table:
    """A copy of a DataFrame, a Series, an Arrow table, a mapping of columns or a matrix.

    Rows count by position, and an index is dropped. A column of mixed types becomes text.
    """
    if isinstance(columns, pa.Table):
        named = list(zip(columns.column_names, columns.columns, strict=True))
    elif hasattr(columns, "to_frame"):
        named = [(name if columns.name is None else columns.name, columns)]
    elif hasattr(columns, "items"):
        named = list(columns.items())
    elif hasattr(columns, "to_arrow"):
        return as_frame(columns.to_arrow(), name)
    elif (matrix := np.asarray(columns)).ndim in (1, 2) and matrix.dtype.kind in "biuf":
        named = [(f"{name}_{at}", column) for at, column in enumerate(np.atleast_2d(matrix.T))]
    else:
        raise FaultsiftError(f"{name} is a {type(columns).__name__}. Give a DataFrame, or columns by name.")
    names = [writable(str(key)) for key, _ in named]
    if twice := [shown(key) for key, times in Counter(names).items() if times > 1]:
        raise FaultsiftError(f"Several {name} are named {listing(twice)}. Give each its own name.")
    arrays = [_column(values) for _, values in named]
    if len({len(array) for array in arrays}) > 1:
        raise FaultsiftError(f"The {name} differ in length. Give each one value per input.")
    return pa.Table.from_arrays(arrays, names)


def as_numbers(columns: Any, name: str) -> pa.Table:
    """`as_frame`, for numbers that are finite or missing."""
    frame, vectors = as_frame(columns, name), []
    for key, column in zip(frame.column_names, frame.columns, strict=True):
        which = f"{name.removesuffix('s')} {shown(key)}"
        try:
            vector = to_vector(column.cast(pa.float64(), safe=False).combine_chunks())
        except pa.ArrowException:
            raise FaultsiftError(
                f"The {which} is not numeric. Give numbers, or make it an attribute."
            ) from None
        if (infinite := np.isinf(vector)).any():
            raise RowError(int(infinite.argmax()), f"the {which} is infinite. Cap it.")
        vectors.append(from_vector(vector))
    return pa.Table.from_arrays(vectors, frame.column_names)


def as_grades(columns: Any) -> pa.Table:
    """`as_numbers`, with 1 for "pass" or true and 0 for "fail" or false."""
    if isinstance(columns, list | tuple | np.ndarray) and np.ndim(columns) == 1:
        columns = {"grade": columns}
    frame = as_frame(columns, "grades")
    numbers = {
        name: np.array([as_grade(cell, row) for row, cell in enumerate(column.to_pylist())])
        if is_text(column.type)
        else column
        for name, column in zip(frame.column_names, frame.columns, strict=True)
    }
    return as_numbers(numbers, "grades")


def as_grade(value: object, row: int) -> float:
    """One grade as a number that is higher for a better output; NaN if there is none."""
    word = (as_text(value) or "").strip().casefold() or "nan"
    if word in WORDS or word in ("true", "false"):
        return float(word == "true" or WORDS.get(word) == PASS)
    try:
        return float(word)
    except ValueError:
        raise RowError(
            row, f"{shown(value)} is not a grade. Give pass, fail, or a number that is higher for better."
        ) from None


def as_matrix(signals: pa.Table) -> Floats:
    return np.column_stack([to_vector(column.combine_chunks()) for column in signals.columns])


def concatenate(frames: Sequence[pa.Table | None], lengths: Sequence[int]) -> pa.Table:
    """The rows of all `frames`. Missing columns are null, and those whose types clash become text."""
    columns = {}
    for name in dict.fromkeys(name for frame in frames if frame is not None for name in frame.column_names):
        parts = [
            frame.select([name])
            if frame is not None and name in frame.column_names
            else pa.table({name: pa.nulls(length)})
            for frame, length in zip(frames, lengths, strict=True)
        ]
        try:
            columns[name] = pa.concat_tables(parts, promote_options="permissive").column(0)
        except pa.ArrowException:
            columns[name] = _as_texts([value for part in parts for value in part.column(0).to_pylist()])
    return pa.Table.from_arrays(list(columns.values()), list(columns))


def _column(values: Any) -> pa.Array | pa.ChunkedArray:
    """What readers give, floats and lists of texts, is spared ``pa.array``, which imports pandas."""
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype == np.float64:
        return from_vector(values.copy(), ~np.isnan(values))
    if isinstance(values, list) and set(map(type, values)) - {type(None)} == {str}:
        return _as_texts(values)
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        try:
            values = pa.array(values.copy() if hasattr(values, "copy") else values, from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
            return _as_texts(values)
    if pa.types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    return values.cast(pa.large_string()) if pa.types.is_string(values.type) else values


def _as_texts(values: Any) -> pa.Array:
    return from_texts([as_text(value) for value in values])
