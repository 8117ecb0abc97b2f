"""Writes a table's columns in our Parquet format, in row groups of one size."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from types import TracebackType
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from faultsift.core.files import StrPath, atomic_path
from faultsift.outputs import arrow
from faultsift.outputs.checks import FileError, chunk_rows, for_json, located
from faultsift.outputs.content import FRAMES, MESSAGES, TEXTS, VIEWS, Content, Table, joined
from faultsift.outputs.storage.format import CHECKED_KEY, KEY, LAYERS_KEY, VERSION, open_parquet
from faultsift.outputs.storage.layers_file import LayersWriter, layers_path
from faultsift.outputs.texts import IdCheck, Texts


class OutputsWriter:
    """Writes an outputs file from chunks. It appears, whole, when the ``with`` block ends without an error.

    The bytes do not depend on how the rows were cut into chunks. Chunks without ids are numbered through.
    """

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        self.rows = 0
        """How many rows it has been given."""
        self._stack = ExitStack()
        self._first: Content | None = None
        self._waiting: list[Content] = []
        self._ids = IdCheck()
        self._writer: pq.ParquetWriter | None = None
        self._layers: LayersWriter | None = None

    def __enter__(self) -> Self:
        self._partial = self._stack.enter_context(atomic_path(self.path, extends=True))
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if kind is None:
            with self._stack:
                self._finish()
        else:
            self._stack.__exit__(kind, error, traceback)

    def write(self, chunk: Table) -> None:
        """Append rows. Every chunk has the same classes and columns."""
        self.append(chunk.content)

    def append(self, held: Content) -> None:
        """`write`, for a table's columns."""
        if not len(held):
            return
        if self._first is None:
            self._first = held.take([0])
            widths = [held.arrays[name].shape[1] for name in ("logits", *VIEWS) if name in held.arrays]
            widths += [layer.shape[1] for layer in (held.layers.values if held.layers else ())]
            self._group = chunk_rows(len(held.task.classes) + sum(widths))
        with located(self.path):
            self._first.check_joins(held)
        held = held.numbered_from(self.rows)
        for start in range(-(self.rows % self._group), len(held), self._group):
            self._waiting.append(part := held.take(slice(max(start, 0), start + self._group)))
            self.rows += len(part)
            if not self.rows % self._group:
                self._flush()

    def _flush(self) -> None:
        group, self._waiting = joined(self._waiting), []
        table = _to_arrow(group)
        if self._writer is None:
            self._writer = self._open(table.schema, group)
        self._writer.write_table(_cast(table, self._writer.schema, self.path))
        with located(self.path):
            self._ids.add(Texts(group.texts["ids"].values))  # as text, which is how they are read again
        if self._layers and group.layers:
            self._layers.write(group.layers)

    def _open(self, schema: pa.Schema, group: Content) -> pq.ParquetWriter:
        task = group.task.settings()
        about = {
            "version": VERSION,
            "classes": task.pop("classes"),
            "task": task,
            "provenance": dict(group.provenance),
        }
        text = json.dumps(about, sort_keys=True, default=for_json)
        if group.layers:
            partial = self._stack.enter_context(atomic_path(layers_path(self.path)))
            self._layers = LayersWriter(partial, group.layers)
            self._stack.callback(self._layers.close)
        writer = pq.ParquetWriter(
            str(self._partial),
            schema.with_metadata({KEY: text}),
            use_dictionary=["label", "kind"],
            write_statistics=False,
            write_page_checksum=True,
        )
        return self._stack.enter_context(writer)

    def _finish(self) -> None:
        if self._waiting:
            self._flush()
        if self._writer is None:
            raise FileError(f"{self.path}: There are no rows to write. Give at least one input.")
        if self._layers:
            self._writer.add_key_value_metadata({LAYERS_KEY: str(self._layers.checksum)})
        self._writer.add_key_value_metadata({CHECKED_KEY: ""})  # or else the file does not appear
        self._writer.close()
        with located(self.path):
            self._ids.finish(self._written_ids)
        if not self._layers:
            layers_path(self.path).unlink(missing_ok=True)

    def _written_ids(self) -> Iterator[Texts]:
        with open_parquet(self._partial) as file:
            yield from (Texts(batch.column(0)) for batch in file.iter_batches(columns=["id"]))


def _to_arrow(held: Content) -> pa.Table:
    task, labels = held.task, held.labels
    columns = {"id": arrow.from_texts(held.texts["ids"].values.tolist())}
    columns |= task.to_arrow(held)
    columns |= {name: arrow.from_matrix(held.arrays[name]) for name in VIEWS if name in held.arrays}
    if labels.dtype == object:
        columns["label"] = arrow.from_texts(task.show_all(labels))
    elif labels.ndim == 2:
        columns["label"] = arrow.from_matrix(labels)
    else:
        narrow = labels.astype(np.int32) if labels.dtype.kind == "i" else labels
        columns["label"] = arrow.from_vector(narrow, task.labelled(labels))
    for name in (*TEXTS, MESSAGES):
        if (texts := held.text(name)) is not None:
            columns[name] = arrow.from_texts(texts.tolist())
    for name in FRAMES:
        if name in held.frames:
            columns[name] = held.frames[name].to_struct_array().combine_chunks()
    return pa.Table.from_arrays(list(columns.values()), list(columns))


def _cast(table: pa.Table, schema: pa.Schema, path: Path) -> pa.Table:
    """`table` with the types of the rows before it, as where an attribute is empty throughout one chunk."""
    if table.schema.equals(schema):
        return table
    try:
        return table.cast(schema)
    except (ValueError, pa.ArrowException):
        raise FileError(f"{path}: The chunks have different columns. Give all the same ones.") from None
