"""Any file of rows, or a data frame, as named columns."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

from faultsift.core.decoding import open_text
from faultsift.core.errors import FaultsiftError
from faultsift.core.guard import note_read
from faultsift.core.progress import note
from faultsift.outputs.checks import parsing
from faultsift.outputs.frames import as_frame
from faultsift.outputs.readers.cells import flattened
from faultsift.outputs.readers.formats.base import EMPTY, FORMATS
from faultsift.outputs.readers.guessed import without_guesses
from faultsift.outputs.readers.options import ReadOptions, parse_columns
from faultsift.outputs.readers.raw import RawTable, arrow_columns
from faultsift.outputs.readers.tools import as_tool_means

Source: TypeAlias = Any
"""A path, a pandas DataFrame or an Arrow table."""

CLASS_LIST = "classes.txt"

_BOXES = {"dicts": {"boxes", "labels", "scores"}, "results": {"image_id", "category_id", "bbox"}}
_UNREAD = {".pt", ".pth", ".pkl", ".pickle", ".joblib", ".h5", ".hdf5", ".mat", ".feather", ".arrow", ".zip"}
_UNREAD |= {".xls", ".ods", ".numbers"}


def read_table(source: Source, **options: Any) -> RawTable:
    """A whole file, as `iter_tables` reads it."""
    (table,) = iter_tables(source, whole=True, **options)
    return table


def iter_tables(source: Source, *, flat: bool = False, **options: Any) -> Iterator[RawTable]:
    """A file in at least one chunk. The `options` are the fields of `Format`.

    If `flat`, each field of an object is a column, and a known tool's records are read as it means them.
    """
    form = format_of(Path(source)) if is_path(source) else None
    if form:
        note_read(Path(source))
    with parsing(name_of(source), form or "data"):
        tables = FORMATS.get(form)(**options).tables(Path(source)) if form else iter([_frame_table(source)])
        yield from map(without_guesses, map(flattened, as_tool_means(tables)) if flat else tables)


def is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def name_of(source: Source) -> Path:
    """What messages call it."""
    return Path(source if is_path(source) else type(source).__name__)


def format_of(path: Path) -> str:
    """The name of a file's format, by its ending or else by its first bytes."""
    with parsing(path, "data"):
        if not path.is_file():
            raise FaultsiftError("There is no such file. Check the path.")
        with path.open("rb") as file:
            start = file.read(64)
        if not start:
            raise FaultsiftError(EMPTY)
        if start.startswith(b"version https://git-lfs"):
            raise FaultsiftError("This is a Git LFS pointer. Fetch the file with `git lfs pull`.")
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        if suffix in (".csv", ".parquet"):  # the usual cases need not load the other formats
            return suffix.removeprefix(".")
        formats = list(map(FORMATS.get, FORMATS.names()))
        found = [each for each in formats if suffix in each.suffixes]
        if not found and suffix in _UNREAD:
            raise FaultsiftError(
                "Pickles, which can run code, and some other formats are never read. "
                "Save it as .csv, .xlsx, .npz, .safetensors or .parquet."
            )
    found += [each for each in formats if each.start and re.match(each.start, start, re.DOTALL)]
    return found[0].name if found else "csv"


def boxes_in(source: Source, options: ReadOptions) -> str | None:
    """How a detector's boxes are held: as COCO's ``results``, torchvision's ``dicts`` or in a ``folder``.

    These are no `Format`, since their rows are the pictures, which another file or folder lists.
    """
    if not is_path(source) or options.get("task") not in (None, "detection"):
        return None
    if (path := Path(source)).is_dir():
        return "folder" if box_files(path) and not any(path.glob("*.parquet")) else None
    if parse_columns(options.get("columns")).keys() - {"classes"}:
        return None
    head = json_head(path)
    with suppress(ValueError):
        first = json.JSONDecoder().raw_decode(head, head.index("{"))[0]
        return next((kind for kind, fields in _BOXES.items() if first.keys() >= fields), None)
    return "results" if options.get("images") and head.strip() == "[]" else None


def box_files(folder: Path) -> list[Path]:
    """Pascal VOC's files, or else YOLO's."""
    paths = [path for path in sorted(folder.glob("[!.]*")) if path.name != CLASS_LIST]
    return [path for path in paths if path.suffix == ".xml"] or [p for p in paths if p.suffix == ".txt"]


def json_head(path: Path) -> str:
    """How a JSON file starts. It is empty for any other file."""
    with suppress(OSError, ValueError, EOFError):  # the file's own reader will tell
        if {".json", ".jsonl"} & set(map(str.lower, path.suffixes)):
            with open_text(path, "utf-8") as file:
                return file.read(1 << 18)
    return ""


def _frame_table(frame: Any) -> RawTable:
    """A pandas DataFrame or an Arrow table. An index that is not the row numbers is a column."""
    if not hasattr(frame, "columns"):
        raise FaultsiftError(
            "Give a path, a DataFrame or an Arrow table. For arrays, use Outputs(probs=...)."
        )
    columns, index = arrow_columns(as_frame(frame, "columns")), getattr(frame, "index", None)
    if index is not None and (index.name or index.tolist() != list(range(len(index)))):
        if index.nlevels > 1 or not index.is_unique:
            note("The data frame's index has repeats or several levels, and is dropped.")
        else:
            is_id = index.name is not None and columns.keys().isdisjoint((index.name, "id"))
            columns = {"id" if is_id else "": index.tolist()} | columns
    return RawTable(name_of(frame), columns, range(len(frame)))
