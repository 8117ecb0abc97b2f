"""A user's inputs in a file: arrays in ``.npz`` or ``.npy``, or a table of texts or of features."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from faultsift.core.arrays import Array
from faultsift.core.errors import FaultsiftError, listing
from faultsift.datasets.examples import Examples
from faultsift.datasets.feed import (
    Chunk,
    Feed,
    as_texts,
    feed_examples,
    in_chunks,
    joined_texts,
    model_input,
    rows_a_chunk,
)
from faultsift.datasets.tables import LABELS, TableOptions, feed_frame
from faultsift.outputs.checks import located, parsing
from faultsift.outputs.readers.attributes import attribute_columns, attribute_types, is_plain
from faultsift.outputs.readers.formats.arrays import Numpy
from faultsift.outputs.readers.names import ID_NAMES
from faultsift.outputs.readers.raw import RawTable
from faultsift.outputs.readers.tabular import format_of, iter_tables, read_table

_INPUTS = ("inputs", "input", "x", "images", "image", "data", "texts", "text", "x_test", "arr_0")
_COLUMNS = {"ids": ID_NAMES, "labels": LABELS, **{name: (name,) for name in ("classes", "kind", "source")}}


def feed_file(path: Path, options: TableOptions) -> Feed:
    """The inputs in a file, with its ids and labels where it has them. Features are read whole."""
    form = format_of(path)
    if form == "numpy":
        return _feed_arrays(path, options.arguments)
    if form == "parquet" and Examples.is_file(path):
        return feed_examples(Examples.load(path))
    tables = partial(iter_tables, path, encoding=options.encoding, rows=options.rows)
    with located(path):
        first = next(tables())
        found = options.resolve(first)
        ids, label, texts = found.one("id"), found.one("label"), found.roles.get("input", [])
        others = [name for name in first.names if name not in (ids, label, *texts) and is_plain(first, name)]
        if not texts:
            whole = found.with_paths(read_table(path, encoding=options.encoding, rows=options.rows))
            frame = pa.table(attribute_columns(whole, others, {})).to_pandas()
            frame = frame.assign(**{str(name): _cells(whole, name) for name in (ids, label) if name})
            return feed_frame(frame, options, str(path))

    def chunks() -> Iterator[Chunk]:
        types = attribute_types(tables(), others)
        for table in map(found.with_paths, tables()):
            with table.located():
                inputs = joined_texts([_cells(table, name) for name in texts])
                held = attribute_columns(table, [name for name in others if name in table.names], types)
                names, labels = (name and _cells(table, name) for name in (ids, label))
            yield from in_chunks(Chunk(inputs, names, labels, attributes=pa.table(held) if held else None))

    return Feed(chunks(), None, name=str(path), reread=chunks)


def _cells(table: RawTable, name: str) -> list[Any]:
    """A column as text, but for cells that list several classes or answers."""
    if name not in table.names:
        return [None] * len(table)
    return [
        cell if isinstance(cell, list) else text
        for cell, text in zip(table.cells(name), table.texts(name), strict=True)
    ]


def _feed_arrays(path: Path, arguments: Sequence[str]) -> Feed:
    with parsing(path, "NumPy"):
        arrays = Numpy().arrays(path)
        held, columns = {name.lower(): name for name in arrays}, {}
        for role, aliases in _COLUMNS.items():
            if name := next((held.pop(alias) for alias in aliases if alias in held), None):
                columns[role] = name
        member = next((held[a] for a in (*_INPUTS, *(held if len(held) == 1 else ())) if a in held), None)
        if member is None:
            raise FaultsiftError(
                f"Which of the arrays {listing(held.values())} holds the inputs? Call that one `x`."
            )
        shape, dtype = arrays[member].shape, arrays[member].dtype
        if dtype.kind not in "biufU" or not shape:
            raise FaultsiftError(
                f"Its inputs have type {dtype} and shape {shape}. Save one array of numbers or strings, "
                "with a row per input. Pickled objects are never read."
            )
        classes = tuple(map(str, arrays[columns.pop("classes")] if "classes" in columns else ()))
        for role, name in columns.items():
            if (count := len(arrays[name])) != shape[0]:
                raise FaultsiftError(f"It has {shape[0]:,} inputs and {count:,} {role}. Give one each.")

    def chunks() -> Iterator[Chunk]:
        size = rows_a_chunk(shape[1:])
        for start in range(0, shape[0], size):
            # A file is mapped anew each time, or all its pages would stay resident.
            whole = Numpy().arrays(path) if isinstance(arrays[member], np.memmap) else arrays
            rows = slice(start, start + size)
            read = {
                name: _loaded(whole[name][rows]) for name in held.values() if name in (member, *arguments)
            }
            known: dict[str, Any] = {role: whole[name][rows] for role, name in columns.items()}
            yield from in_chunks(Chunk(model_input(member, read, arguments), **known))

    return Feed(chunks(), shape[0], classes, name=str(path))


def _loaded(rows: Array) -> Array:
    return as_texts(rows) if rows.dtype.kind == "U" else np.array(rows, rows.dtype.newbyteorder("="))
