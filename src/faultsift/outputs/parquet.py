"""Outputs in our own Parquet format, written and read a chunk at a time."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from faultsift.core.errors import FaultsiftError
from faultsift.core.files import check_version
from faultsift.outputs import arrow
from faultsift.outputs.checks import FileError, check_width, chunk_rows, located, parsing
from faultsift.outputs.classes import class_names
from faultsift.outputs.content import FRAMES, MESSAGES, TEXTS
from faultsift.outputs.storage.format import (
    KEY,
    LAYERS_KEY,
    VECTORS,
    VERSION,
    largest,
)
from faultsift.outputs.storage.layers_file import stored_layers
from faultsift.outputs.storage.writer import ContentWriter
from faultsift.outputs.table import NO_LABEL, Outputs
from faultsift.outputs.tasks.base import task_from
from faultsift.outputs.texts import Texts


class OutputsWriter(ContentWriter):
    """Writes an outputs file from chunks. It appears, whole, when the ``with`` block ends without an error.

    The bytes do not depend on how the rows were cut into chunks. Chunks without ids are numbered through.
    """

    def write(self, chunk: Outputs) -> None:
        """Append rows. Every chunk has the same classes and columns."""
        self.append(chunk.content)


def read_chunks(
    path: Path, file: pq.ParquetFile, wanted: Collection[str], first_label: int
) -> Iterator[Outputs]:
    """The `wanted` columns of one of our files, and its ids. Ids are not checked for duplicates."""
    start = 0
    with parsing(path, "Parquet"), located(path, lambda row: f"row {start + row}"):
        schema = file.schema_arrow
        about = json.loads(schema.metadata[KEY])
        try:
            check_version(about["version"], VERSION, path)
        except FaultsiftError as error:
            raise FileError(str(error)) from None
        names = _columns_to_read(schema.names, wanted)
        usual = {"name": "regression" if "value" in names else "classification"}
        numbered = class_names(about["classes"], len(about["classes"]), first_label)
        task = task_from({**about.get("task", usual), "classes": numbered})
        widths = {n: getattr(schema.field(n).type, "list_size", 1) for n in names if n in VECTORS}
        for name, width in widths.items():
            check_width(name, width)
        checksum = file.metadata.metadata.get(LAYERS_KEY) if "layers" in wanted else None
        layers = stored_layers(path, int(checksum), file.metadata.num_rows) if checksum else None
        for batch in file.iter_batches(chunk_rows(sum(widths.values())), columns=names, use_threads=False):
            found: dict[str, Any] = {n: arrow.to_matrix(batch.column(n), n) for n in widths}
            found |= {n: Texts(batch.column(n)) for n in TEXTS if n in names}
            found |= {n: pa.Table.from_struct_array(batch.column(n)) for n in FRAMES if n in names}
            if "predicted" in names and (stated := batch.column("predicted")).null_count < len(batch):
                codes = arrow.to_vector(stated, NO_LABEL)
                codes = np.where(codes == NO_LABEL, largest(found), codes)
                found["predicted"] = np.array(task.classes, object)[codes]
            chunk = Outputs(
                ids=Texts(batch.column("id")) if "id" in names else None,
                value=arrow.to_vector(batch.column("value")) if "value" in names else None,
                task=task,
                provenance=about["provenance"],
                layers=layers and layers.take(slice(start, start + len(batch))),
                **found,
            )
            if MESSAGES in names:
                chunk = chunk.with_columns(messages=Texts(batch.column(MESSAGES)))
            if "label" in names and (labels := batch.column("label")).null_count < len(batch):
                chunk = _with_labels(chunk, labels, first_label)
            yield chunk
            start += len(batch)


def _with_labels(chunk: Outputs, labels: pa.Array, first_label: int) -> Outputs:
    """`chunk` with its stored labels, or with the answers that another program has put in their place."""
    if arrow.is_numeric(labels.type):
        return chunk.with_labels(arrow.to_vector(labels, chunk.task.unlabelled(1)[0]), encoded=True)
    if pa.types.is_fixed_size_list(labels.type):
        return chunk.with_labels(arrow.to_matrix(labels, "label"), encoded=True)
    return chunk.with_labels(labels.to_pylist(), first_label=first_label)


def _columns_to_read(held: Collection[str], wanted: Collection[str]) -> list[str]:
    """The `wanted` columns among those `held`, with the ids and at least one of scores."""
    wanted = [*wanted, MESSAGES] if "input" in wanted else wanted
    names = [name for name in held if name in wanted or name in ("id", "value", "output", "predicted")]
    if "probs" not in names and "logits" not in names:
        names += [name for name in ("probs", "logits") if name in held][:1]
    return names
