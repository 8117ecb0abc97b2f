"""Our own Parquet format for outputs.

The schema's metadata holds, as JSON under ``faultsift``, the format version, the class names, the rest of
the task and the provenance. ``label`` holds labels in the task's form, with null for none: class numbers, of
which -2 is "none of these"; values; 0 for pass and 1 for fail; or a multi-label row of 0 and 1, all -1 for
none; any other label is text. The task stores its own columns. ``attributes``, ``signals``, ``grades``, their
``reasons`` and ``opinions`` are structs. ``messages`` holds each chat as JSON, and ``input`` as text.

Version 2 lacks grades, opinions and chats. Version 1 also lacks the task, and the columns that came with it:
it is a classifier's, or with ``value`` a regression's.
"""

from pathlib import Path

import pyarrow.parquet as pq

from faultsift.core.errors import FaultsiftError
from faultsift.core.files import StrPath
from faultsift.outputs.checks import parsing

VERSION = 3
KEY = b"faultsift"
LAYERS_KEY = b"faultsift.layers"
CHECKED_KEY = b"faultsift.checked_ids"


def open_parquet(path: Path) -> pq.ParquetFile:
    """A Parquet file that is read page by page, however large its row groups are."""
    with parsing(path, "Parquet"):  # each column has a buffer, and there may be thousands
        return pq.ParquetFile(
            str(path), pre_buffer=False, buffer_size=1 << 12, page_checksum_verification=True
        )


def is_ours(file: pq.ParquetFile) -> bool:
    return KEY in (file.schema_arrow.metadata or {})


def has_checked_ids(file: pq.ParquetFile) -> bool:
    """Whether our writer found the ids distinct, and no other program has written the rows since.

    The mark is in the footer alone. pyarrow drops it from a copy, or else puts it in the schema too.
    """
    return CHECKED_KEY in file.metadata.metadata and CHECKED_KEY not in file.schema_arrow.metadata


def parquet_path(path: StrPath) -> Path:
    """`path`, if outputs may be written there."""
    if Path(path).suffix.lower() not in (".parquet", ".pq"):
        raise FaultsiftError(f"Outputs are written as Parquet. Name a .parquet file, not {path}.")
    return Path(path)


def extended_path(pool: Path, word: str) -> Path:
    """Where a pool goes once it has more columns: in its own place if we wrote it, since nothing is lost."""
    if pool.is_file() and pool.suffix.lower() in (".parquet", ".pq"):
        with open_parquet(pool) as file:
            if is_ours(file):
                return pool
    return (pool if pool.name else pool.resolve()).with_suffix(f".{word}.parquet")
