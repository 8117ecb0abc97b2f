"""Outputs in our own Parquet format, written and read a chunk at a time."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from faultsift.core.errors import FaultsiftError
from faultsift.core.files import check_version
from faultsift.outputs import arrow
from faultsift.outputs.checks import FileError, check_width, chunk_rows, located, parsing
from faultsift.outputs.classes import class_names
from faultsift.outputs.content import FRAMES, MESSAGES, TEXTS, VIEWS
from faultsift.outputs.storage.format import KEY, LAYERS_KEY, VERSION
from faultsift.outputs.storage.layers_file import stored_layers
from faultsift.outputs.storage.writer import OutputsWriter
from faultsift.outputs.table import Outputs
from faultsift.outputs.tasks.base import Task, task_from
from faultsift.outputs.texts import Texts

__all__ = ["OutputsWriter", "read_chunks"]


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
        usual = {"name": "regression" if "value" in schema.names else "classification"}
        numbered = class_names(about["classes"], len(about["classes"]), first_label)
        task = task_from({**about.get("task", usual), "classes": numbered})
        names = _columns_to_read(schema.names, wanted, task)
        widths = {
            n: getattr(schema.field(n).type, "list_size", 1) for n in names if n in (*task.holds, *VIEWS)
        }
        for name, width in widths.items():
            check_width(name, width)
        checksum = file.metadata.metadata.get(LAYERS_KEY) if "layers" in wanted else None
        layers = stored_layers(path, int(checksum), file.metadata.num_rows) if checksum else None
        for batch in file.iter_batches(chunk_rows(sum(widths.values())), columns=names, use_threads=False):
            found = task.from_arrow(dict(zip(batch.column_names, batch.columns, strict=True)))
            found |= {n: arrow.to_matrix(batch.column(n), n) for n in VIEWS if n in names}
            found |= {n: Texts(batch.column(n)) for n in TEXTS if n in names}
            chunk = Outputs(
                ids=Texts(batch.column("id")) if "id" in names else None,
                task=task,
                provenance=about["provenance"],
                layers=layers and layers.take(slice(start, start + len(batch))),
                **found,
            )
            others = {n: pa.Table.from_struct_array(batch.column(n)) for n in FRAMES if n in names}
            others |= {MESSAGES: Texts(batch.column(MESSAGES))} if MESSAGES in names else {}
            chunk = chunk.with_columns(**others)
            if "label" in names and (labels := batch.column("label")).null_count < len(batch):
                chunk = _with_labels(chunk, labels, first_label)
            yield chunk
            start += len(batch)
    pa.default_memory_pool().release_unused()


def _with_labels(chunk: Outputs, labels: pa.Array, first_label: int) -> Outputs:
    """`chunk` with its stored labels, or with the answers that another program has put in their place."""
    if arrow.is_numeric(labels.type):
        return chunk.with_labels(arrow.to_vector(labels, chunk.task.unlabelled(1)[0]), encoded=True)
    if pa.types.is_fixed_size_list(labels.type):
        return chunk.with_labels(arrow.to_matrix(labels, "label"), encoded=True)
    return chunk.with_labels(labels.to_pylist(), first_label=first_label)


def _columns_to_read(held: Collection[str], wanted: Collection[str], task: Task) -> list[str]:
    """The `wanted` columns among those `held`, with the ids and what the model said.

    Probabilities and logits say the same, so one of them is enough.
    """
    twins = [name for name in ("probs", "logits") if name in held]
    wanted = {*wanted, "id", "output", "predicted", *set(task.holds).difference(twins)}
    wanted |= {MESSAGES} if "input" in wanted else set()
    wanted |= set(twins[:1] if wanted.isdisjoint(twins) else ())
    return [name for name in held if name in wanted]
