"""JSON and JSON Lines."""

import itertools
import json
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from faultsift.core.errors import FaultsiftError
from faultsift.outputs.checks import FileError, shown
from faultsift.outputs.readers.cells import query, step, vector
from faultsift.outputs.readers.formats.base import FORMATS, Format
from faultsift.outputs.readers.names import BARE, names_columns
from faultsift.outputs.readers.raw import RawTable
from faultsift.outputs.readers.tools import TOOLS

_USUAL_ROWS = ("samples", "records", "rows", "items", "data", "results", "predictions")
_REMARKS = ("//", "#", "```")


@FORMATS.register("json")
class Json(Format):
    """A value a line, an array of records, an object of columns, or an object that holds the rows."""

    suffixes = (".json", ".jsonl", ".ndjson")
    start = rb"\s*[\[{]"

    def tables(self, path: Path) -> Iterator[RawTable]:
        with self.open_text(path) as file:
            lines = ((at, line) for at, line in enumerate(file, 1) if line.strip() and not _is_remark(line))
            top = list(itertools.islice(lines, 2))
            records = ((at, _parsed(path, line, at)) for at, line in itertools.chain(top, lines))
            if _is_by_line(path, [line for _, line in top], self.rows):
                if not self.rows:
                    yield from self.chunks(path, records, "line")
                    return
                document = [record for _, record in records]
            else:
                file.seek(0)
                document = _parsed(path, "".join("\n" if _is_remark(line) else line for line in file), 1)
        classes = None
        if isinstance(document, dict) and isinstance(document.get("labels"), dict) and "classes" in document:
            classes, labels = document["classes"], document["labels"]  # FiftyOne's
            document = [{"id": name, "label": label} for name, label in labels.items()]
        rows = _rows_at(document, self.rows) if self.rows else _rows(document)
        for table in self.chunks(path, enumerate(rows, 1), "record"):
            yield replace(table, classes=classes)


def _is_remark(line: str) -> bool:
    return line.lstrip().startswith(_REMARKS)


def _is_by_line(path: Path, top: list[str], rows: str | None) -> bool:
    """Whether a file that starts with these lines holds a record on each, and not one document."""
    if len(top) == 1 and (rows or ".json" in map(str.lower, path.suffixes)):
        return False
    with suppress(FileError):
        first = _parsed(path, top[0], 1) if top else None
        return len(top) != 1 or not _holds_records(first)
    return False


def _parsed(path: Path, text: str, line: int) -> Any:
    try:
        return json.loads(text.rstrip().removesuffix(","))
    except json.JSONDecodeError as error:
        place = f"line {line + error.lineno - 1}, character {error.colno}"
        raise FileError(f"{path}, {place}: this is not JSON ({error.msg}). Correct it.") from None


def _holds_records(value: Any) -> bool:
    """Whether this is a list of rows, and not one row's scores."""
    if not (isinstance(value, list) and value and isinstance(value[0], list | dict)):
        return False
    return not isinstance(vector(value), dict) or not {"id", "text"}.isdisjoint(value[0])


def _rows_at(document: Any, path: str) -> list[Any]:
    if isinstance(found := query(path, document), list | dict) and found:
        return _rows(found)
    raise FaultsiftError(f"There are no rows at {shown(path)}. {_offer(_lists_in(document))}")


def _lists_in(value: Any, path: str = "") -> list[str]:
    """The paths to all lists of rows inside an object. Those that join the lists of many rows end in []."""
    if isinstance(value, dict):
        return [found for name in value for found in _lists_in(value[name], f"{path}.{step(name)}")]
    if not (path and _holds_records(value)):
        return []
    return [path[1:], *(f"{each.removesuffix('[]')}[]" for each in _lists_in(value[0], f"{path}[]"))]


def _offer(paths: list[str]) -> str:
    options = "".join(f"\n  --rows {shlex.quote(path)}" for path in sorted(paths, key=len)[:8])
    return f"Say where they are (rows= in Python):{options}" if paths else "Leave out --rows."


def _rows(document: Any) -> list[Any]:
    if not isinstance(document, dict) or "annotations" in document:
        return document if isinstance(document, list) else [document]
    if document.keys() >= {"columns", "data"}:  # as DataFrame.to_json(orient="split") writes
        rows = zip(document.get("index") or range(len(document["data"])), document["data"], strict=True)
        return [dict(zip(["", *document["columns"]], [at, *row], strict=True)) for at, row in rows]
    values, named = list(document.values()), names_columns(list(document))
    keyed = len(values) > 1 and all(isinstance(v, dict) and v.keys() & values[0].keys() for v in values)
    if named and keyed:  # as DataFrame.to_json writes
        return [{name: column.get(row) for name, column in document.items()} for row in values[0]]
    if named and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    for path in (*(path for tool in TOOLS for path in tool.rows), *_USUAL_ROWS):
        if isinstance(found := query(path, document), list) and found and isinstance(found[0], list | dict):
            return found
    paths = [] if keyed else _lists_in(document)
    if sum(not path.endswith("[]") for path in paths) > 1:
        raise FaultsiftError(f"It is not clear where the rows are. {_offer(paths)}")
    if paths or named:
        return query(paths[0], document) if paths else [document]
    return [{"id": at, **(row if isinstance(row, dict) else {BARE: row})} for at, row in document.items()]
