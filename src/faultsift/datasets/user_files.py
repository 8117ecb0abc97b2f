"""A user's inputs in a file: arrays in ``.npz`` or ``.npy``, or a table of texts or of features."""

from collections.abc import Iterator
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
    rows_a_chunk,
)
from faultsift.datasets.tables import LABELS, TableOptions, feed_frame
from faultsift.outputs.checks import located, parsing
from faultsift.outputs.readers.attributes import attribute_columns, attribute_types, is_plain
from faultsift.outputs.readers.formats.arrays import Numpy
from faultsift.outputs.readers.names import ID_NAMES
from faultsift.outputs.readers.raw import RawTable
from faultsift.outputs.readers.resolver import Resolver
from faultsift.outputs.readers.roles.replies import settle_transcripts
from faultsift.outputs.readers.tabular import format_of, iter_tables, read_table

_INPUTS = ("inputs", "input", "x", "images", "image", "data", "texts", "text", "x_test", "arr_0")
_COLUMNS = {"ids": ID_NAMES, "labels": LABELS, **{name: (name,) for name in ("classes", "kind", "source")}}


class MediaTable(TableOptions):
    """A table whose inputs are the paths of clips or pictures, and whose texts are the right transcripts."""

    def resolve(self, table: RawTable) -> Resolver:
        stated = {"id": self.id_column, "input": self.text_column, "label": self.label_column}
        found = Resolver(table, {role: name for role, name in stated.items() if name})
        settle_transcripts(found, has_output=False)
        if not found.one("input"):
            raise FaultsiftError("No column holds paths of clips or pictures. Add one, such as path.")
        found.claim("id", ID_NAMES)
        return found


def feed_file(path: Path, options: TableOptions) -> Feed:
    """The inputs in a file, with its ids and labels where it has them. Features are read whole."""
    form = format_of(path)
    if form == "numpy":
        return _feed_arrays(path)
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

    return Feed(chunks(), None, name=str(path))


def _cells(table: RawTable, name: str) -> list[Any]:
    """A column as text, but for cells that list several classes or answers."""
    if name not in table.names:
        return [None] * len(table)
    return [
        cell if isinstance(cell, list) else text
        for cell, text in zip(table.cells(name), table.texts(name), strict=True)
    ]


def _feed_arrays(path: Path) -> Feed:
    with parsing(path, "NumPy"):
        arrays = Numpy().arrays(path)
        held, columns = {name.lower(): name for name in arrays}, {}
        for role, aliases in _COLUMNS.items():
            if name := next((held.pop(alias) for alias in aliases if alias in held), None):
                columns[role] = arrays[name]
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
        classes = tuple(map(str, columns.pop("classes", ())))
        for role, column in columns.items():
            if len(column) != shape[0]:
                raise FaultsiftError(f"It has {shape[0]:,} inputs and {len(column):,} {role}. Give one each.")
    return Feed(_array_chunks(arrays[member], columns), shape[0], classes, name=str(path))


def _array_chunks(inputs: Array, columns: dict[str, Any]) -> Iterator[Chunk]:
    size = rows_a_chunk(inputs.shape[1:])
    for start in range(0, len(inputs), size):
        rows = inputs[start : start + size]
        rows = as_texts(rows) if rows.dtype.kind == "U" else np.array(rows, rows.dtype.newbyteorder("="))
        yield from in_chunks(Chunk(rows, **{role: c[start : start + size] for role, c in columns.items()}))
