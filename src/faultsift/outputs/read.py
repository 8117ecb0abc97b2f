"""Outputs from any supported file or data frame, whole or in chunks."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, fields, replace
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

from faultsift.core.errors import FaultsiftError
from faultsift.core.files import StrPath
from faultsift.core.guard import note_read
from faultsift.core.progress import progress
from faultsift.outputs.checks import collected_notes, located, parsing
from faultsift.outputs.content import FRAMES, TEXTS, VIEWS
from faultsift.outputs.parquet import read_chunks
from faultsift.outputs.readers.assembly import Assembler
from faultsift.outputs.readers.attributes import attribute_types
from faultsift.outputs.readers.names import key, own_role
from faultsift.outputs.readers.options import JUDGING, Columns, ReadOptions, Threshold, parse_columns
from faultsift.outputs.readers.raw import RawTable
from faultsift.outputs.readers.resolver import Roles, select
from faultsift.outputs.readers.scores import check_threshold
from faultsift.outputs.readers.tabular import Source, boxes_in, format_of, is_path, iter_tables, name_of
from faultsift.outputs.storage.format import has_checked_ids, is_ours, open_parquet
from faultsift.outputs.table import Outputs
from faultsift.outputs.tasks.base import Task
from faultsift.outputs.texts import IdCheck, Texts

PARTS = ("probs", "logits", "label", "layers", *VIEWS, *TEXTS, *FRAMES)
_PATIENCE = 1.0
"""Seconds of reading before progress is shown."""


@dataclass(frozen=True)
class Needs:
    """What a caller needs of a file."""

    parts: Collection[str] = PARTS
    """The columns to read, beside the ids and the scores."""
    labels: bool = True
    """Whether labels that cannot be read are refused, or only noted."""
    same_types: bool = False
    """Whether an attribute has one type in all chunks, which takes a second pass over a text file."""


@dataclass(frozen=True)
class Piece:
    """Some rows of a file, and how they were read."""

    outputs: Outputs
    path: Path
    place: Callable[[int], str]
    roles: Roles | None = None
    """None in our own format, whose columns are named by their roles."""


def read_outputs(
    path: Source,
    *,
    columns: Columns | None = None,
    rows: str | None = None,
    encoding: str | None = None,
    task: str | None = None,
    tolerance: float | str | None = None,
    threshold: Threshold | None = None,
    iou: float | None = None,
    normalise: str | None = None,
    images: StrPath | None = None,
    first_label: int = 0,
    need_labels: bool = True,
    match: str | None = None,
) -> Outputs:
    """Read a model's outputs from a file, a folder of Parquet files, a DataFrame or an Arrow table.

    A file that can be read in two ways is refused, with the `columns` for each.

    Args:
        columns: Columns by role, as in ``{"id": "key", "probs": "p*"}``. Other roles are recognised.
            In a nested file, a column may be a path such as ``choices[0].message.content``.
        rows: The path to the rows of a JSON file, such as ``results.results``.
        encoding: That of a text file. By default it is recognised.
        task: ``"classification"``, ``"multilabel"``, ``"regression"``, ``"verdict"`` or another's name.
        tolerance: How far off a regression's value or a transcript may be, as in ``0.5`` or ``"10%"``.
        threshold: The probability from which a model gives a class, by name if need be, or a detector a box.
        iou: The least overlap at which a detector's box matches an object.
        normalise: How transcripts are compared: ``"basic"``, ``"english"`` or ``"none"``.
        images: For a detector's boxes, the folder of all pictures or a COCO file that lists them.
        first_label: With 1, numeric labels and classes without names are counted from 1.
        need_labels: If false, labels that cannot be read are left out with a note.
        match: For the readers that join this file to another, which take the same options.
    """
    options = ReadOptions(columns=columns, rows=rows, encoding=encoding, first_label=first_label)
    options |= ReadOptions(task=task, tolerance=tolerance, threshold=threshold, iou=iou, normalise=normalise)
    options["images"] = None if images is None else str(images)
    return read_resolved(path, need_labels=need_labels, **options)[0]


def read_lean(path: Source, *, need_labels: bool = True, **options: Unpack[ReadOptions]) -> Outputs:
    """`read_outputs` for a pool that will not be saved again: a multi-label one leaves its logits out."""
    return read_resolved(path, need_labels=need_labels, lean=True, **options)[0]


def read_resolved(
    path: Source, *, need_labels: bool = True, lean: bool = False, **options: Unpack[ReadOptions]
) -> tuple[Outputs, ReadOptions]:
    """`read_outputs`, and options that state the task and the roles it found, to read this file so again."""
    pieces = iter_pieces(path, options, Needs(labels=need_labels))
    first = next(pieces)
    tables = _tables_of(chain([first], pieces))
    pool = Outputs.concatenate(map(_without_logits, tables) if lean else tables, check=False)
    for file in filter(is_path, [path, *files_of(path)]):
        pool = pool._with(privacy=pool.content.privacy | note_read(Path(file)))
    options.pop("match", None)
    if first.roles is None:
        return pool, options
    found = {role: names for role, names in first.roles.items() if role != "attributes"}
    columns = {"id": [], "predicted": [], **parse_columns(options.get("columns")), **found}
    return pool, {**options, "columns": columns, "task": pool.task.name}


def _without_logits(table: Outputs) -> Outputs:
    if not table.task.many_classes or table.logits is None:
        return table
    arrays = {name: each for name, each in table.content.arrays.items() if name != "logits"}
    return table._with(arrays={**arrays, "probs": table.probs})


def _tables_of(pieces: Iterator[Piece]) -> Iterator[Outputs]:
    """Their outputs, with progress once the file turns out to be long."""
    started, rows = time.monotonic(), 0
    with ExitStack() as stack:
        advance = None
        for piece in pieces:
            rows += len(piece.outputs)
            if advance is None and time.monotonic() - started > _PATIENCE:
                advance = stack.enter_context(progress(f"Reading {piece.path.name}", None))
            if advance is not None:
                advance(rows)
                rows = 0
            yield piece.outputs


def iter_outputs(
    path: Source, *, columns: Columns | None = None, first_label: int = 0, **options: Any
) -> Iterator[Outputs]:
    """Read outputs in chunks of about two million numbers, keeping only eight bytes for each row passed.

    The options are those of `read_outputs`. A chunk's ids become strings only when they are used, so take the
    rows that matter first. A repeated id is refused after the last chunk.
    """
    needs = Needs(labels=options.pop("need_labels", True), same_types=True)
    if unknown := options.keys() - ReadOptions.__annotations__:
        raise TypeError(f"iter_outputs() got an unexpected keyword argument {min(unknown)!r}")
    given: Any = {**options, "first_label": first_label, "columns": parse_columns(columns)}
    return (piece.outputs for piece in iter_pieces(path, given, needs))


def iter_pieces(source: Source, options: ReadOptions, needs: Needs) -> Iterator[Piece]:
    """The chunks of `iter_outputs`, with where each came from."""
    if kind := boxes_in(source, options):
        from faultsift.outputs.readers.detections import read_detections

        yield Piece(read_detections(Path(source), kind, options), Path(source), "picture {}".format)
        return
    files = files_of(source)
    if len(files) == 1 and _is_ours(files[0], has_checked_ids):
        yield from _pieces(files, options, needs)
        return
    ids = IdCheck()
    for piece in _pieces(files, options, needs):
        with located(piece.path, piece.place):
            ids.add(piece.outputs.content.texts["ids"])
        yield piece

    start = 0

    def again() -> Iterator[Texts]:
        nonlocal piece, start
        for piece in _pieces(files, options, Needs(parts=())):
            yield piece.outputs.content.texts["ids"]
            start += len(piece.outputs)

    def place(row: int) -> str:
        return (f"{piece.path.name}, " if len(files) > 1 else "") + piece.place(row - start)

    with located(name_of(source), place), collected_notes():
        ids.finish(again)


def per_file(options: ReadOptions, *paths: StrPath | None, baseline: Path | None = None) -> list[ReadOptions]:
    """One command's options for each of the files that it reads, the pool's first.

    A role goes to every file that has its columns. One that fits no file goes to the first, to be refused.
    So does the path to the rows. ``id=`` also numbers the rows of the `baseline`, which is among the `paths`.
    """
    shares = [options.copy() for _ in paths]
    files = {at: Path(path) for at, path in enumerate(paths) if path}
    if len(files) > 1 and options.get("rows"):
        having = [at for at, path in files.items() if _has_rows(path, options)] or [0]
        for at in files.keys() - having:
            del shares[at]["rows"]
    if len(files) > 1 and (columns := parse_columns(options.get("columns"))):
        tables = {at: first_table(path, shares[at]) for at, path in files.items()}
        holders = {
            role: [at for at in tables if _has(tables[at], role, spec)] for role, spec in columns.items()
        }
        if baseline and not columns.get("id", True) and not _is_ours(files_of(baseline)[0]):
            holders["id"] = [0, paths.index(baseline)]
        for at, share in enumerate(shares):
            share["columns"] = {role: spec for role, spec in columns.items() if at in (holders[role] or [0])}
    return shares


def states_predictions(path: Path, options: ReadOptions) -> bool:
    """Whether a classifier's file says what it predicted, by a column or by a threshold of its own."""
    with collected_notes():
        first = next(iter_pieces(path, options | {"threshold": None}, Needs(parts=(), labels=False)))
    if not (pool := first.outputs).task.one_class:
        return False
    is_stated = "predicted" in (first.roles or ()) or "threshold" in pool.task.settings()
    return is_stated or bool((pool.predicted != pool.probs.argmax(axis=1)).any())


def first_table(source: Source, options: ReadOptions) -> RawTable:
    """The first rows of a pool or a labels file, under the names that ``--columns`` takes."""
    with collected_notes():
        if boxes_in(source, options):
            return RawTable(Path(source), {}, ())  # its format gives every field a role
        return next(_tables(files_of(source)[:1], options))


def files_of(source: Source) -> list[Source]:
    """The Parquet files of a folder, or else the source itself."""
    if not is_path(source) or not (folder := Path(source)).is_dir() or boxes_in(folder, {}):
        return [source]
    with parsing(folder, "Parquet"):
        files = sorted(file for file in folder.glob("[!._]*") if file.suffix.lower() == ".parquet")
        if not files:
            raise FaultsiftError("The folder holds no Parquet files. Name a file, or a folder of them.")
        return [file for file in files if open_parquet(file).metadata.num_rows] or files


def _has(table: RawTable, role: str, spec: str | Sequence[str]) -> bool:
    with suppress(FaultsiftError):
        return role == "classes" or bool(select(table, spec, role))
    return False


def _has_rows(path: Path, options: ReadOptions) -> bool:
    with suppress(FaultsiftError):
        return format_of(path) == "json" and len(first_table(path, options)) > 0
    return False


def _pieces(files: Sequence[Source], options: ReadOptions, needs: Needs) -> Iterator[Piece]:
    """The chunks of all files, numbered through and alike in their classes and vectors."""
    first: Outputs | None = None
    rows = 0
    for piece in (_stored if _is_ours(files[0]) else _assembled)(files, options, needs):
        with located(piece.path):
            if first is None and piece.outputs.task.one_class:
                check_threshold(piece.outputs, options.get("threshold"))
            first = first or piece.outputs.take(slice(1))
            first.content.check_joins(piece.outputs.content)
        yield replace(piece, outputs=piece.outputs.numbered_from(rows))
        rows += len(piece.outputs)
    if first is None:
        raise FaultsiftError(f"{files[0]}: There are no rows. Give at least one input.")


def _is_ours(source: Source, also: Callable[[Any], bool] = is_ours) -> bool:
    if not is_path(source) or format_of(path := Path(source)) != "parquet":
        return False
    with open_parquet(path) as file:
        return is_ours(file) and also(file)


def _stored(files: Sequence[Source], options: ReadOptions, needs: Needs) -> Iterator[Piece]:
    """The chunks of files in our own format, under any tolerance or threshold that is given."""
    given = [
        role for role, spec in parse_columns(options.get("columns")).items() if spec not in (role, [role])
    ]
    for path in map(Path, files):
        start, task = 0, None
        note_read(path)
        with parsing(path, "Parquet"), open_parquet(path) as file:
            if not is_ours(file):
                raise FaultsiftError("faultsift wrote its folder's first file, but not this one. Part them.")
            if given:
                raise FaultsiftError(
                    f"faultsift wrote it, and its columns have roles. Leave out {given[0]}=."
                )
            for outputs in read_chunks(path, file, needs.parts, options.get("first_label", 0)):
                task = task or _task_with(outputs.task, options)
                chunk = outputs if task is outputs.task else outputs.with_task(task)
                yield Piece(chunk, path, lambda row: f"row {start + row}")  # noqa: B023
                start += len(outputs)


def _task_with(task: Task, options: ReadOptions) -> Task:
    if options.get("task") not in (None, task.name):
        raise FaultsiftError(f"This is a {task} table, not a {options['task']} one. Leave out --task.")
    settings: dict[str, Any] = {name: options.get(name) for name in JUDGING if options.get(name) is not None}
    if foreign := settings.keys() - {each.name for each in fields(task)}:
        raise FaultsiftError(f"A {task} table takes no {min(foreign)}. Leave it out.")
    return replace(task, **settings) if settings else task


def _tables(files: Sequence[Source], options: ReadOptions, skip: Any = None) -> Iterator[RawTable]:
    encoding, rows = options.get("encoding"), options.get("rows")
    for file in files:
        yield from iter_tables(file, flat=True, encoding=encoding, rows=rows, skip=skip)


def _assembled(files: Sequence[Source], options: ReadOptions, needs: Needs) -> Iterator[Piece]:
    unread = set() if options.get("columns") else set(VIEWS).difference(needs.parts)

    def skip(name: str) -> bool:
        return (own_role(name) or key(name)) in unread

    def again() -> Iterator[RawTable]:
        chunks = _tables(files, options, skip)
        while True:
            with collected_notes():
                table = next(chunks, None)
            if table is None:
                return
            yield table

    assembler = None
    for table in _tables(files, options, skip):
        with parsing(table.path, "outputs"), table.located():
            if assembler is None:
                assembler = Assembler(table, again, options, need_labels=needs.labels)
                if needs.same_types:
                    assembler.types = attribute_types(again(), assembler.roles.get("attributes", []))
            outputs = assembler.outputs(table, needs.parts)
        yield Piece(outputs, table.path, table.place, assembler.roles)
