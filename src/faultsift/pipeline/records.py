"""The record that each result keeps of its files, by which damage is noticed."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from xxhash import xxh3_64

from faultsift.core.errors import FaultsiftError
from faultsift.core.files import read_json, write_json
from faultsift.core.jobs import RECORD_FILE

FORMAT_VERSION = 2


def write_record(folder: Path, fields: Mapping[str, object]) -> None:
    """Write `fields`, with the size and checksum of every file in `folder`."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    files = {path.relative_to(folder).as_posix(): [path.stat().st_size, checksum(path)] for path in paths}
    write_json(folder / RECORD_FILE, {"version": FORMAT_VERSION, **fields, "files": files})


def read_record(folder: Path) -> dict[str, Any]:
    """A result's record. Empty if it has none that this release wrote."""
    with suppress(OSError, FaultsiftError):
        record = read_json(folder / RECORD_FILE)
        if isinstance(record, dict) and record.get("version") == FORMAT_VERSION:
            return record
    return {}


def find_damage(folder: Path) -> Path | None:
    """A file of the result in `folder` that is missing, or is not as its job wrote it."""
    if not (record := read_record(folder)):
        return folder / RECORD_FILE
    damaged = find_difference(folder, record["files"], checked=(folder / RECORD_FILE).stat().st_mtime_ns)
    if not damaged:
        with suppress(OSError):  # the record's time says when its files were last found whole
            os.utime(folder / RECORD_FILE)
    return damaged


def find_difference(folder: Path, files: Mapping[str, Any], checked: int = 0) -> Path | None:
    """Which of a record's `files` differs in `folder`. One untouched since `checked` is not read."""
    for name, (size, kept) in files.items():
        if not (path := folder / name).is_file() or (status := path.stat()).st_size != size:
            return path
        if status.st_ctime_ns >= checked and checksum(path) != kept:
            return path
    return None


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_64).hexdigest()
