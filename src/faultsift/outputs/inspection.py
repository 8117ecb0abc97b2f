"""How a file is read, as plain data."""

from contextlib import suppress
from typing import Any, Unpack

from faultsift.core.errors import FaultsiftError
from faultsift.outputs.checks import collected_notes
from faultsift.outputs.content import FRAMES
from faultsift.outputs.exchange.answers import LabelsFile
from faultsift.outputs.exchange.joining import Labellable
from faultsift.outputs.read import Needs, first_table, iter_pieces
from faultsift.outputs.readers.cells import follow
from faultsift.outputs.readers.options import ROLES, ReadOptions
from faultsift.outputs.readers.raw import RawTable
from faultsift.outputs.readers.resolver import AmbiguousError, spelt
from faultsift.outputs.readers.tabular import Source
from faultsift.outputs.tasks.base import NoAnswer
from faultsift.outputs.texts import as_text

_FIRST_ROWS = 5
_LONGEST_SAMPLE = 60


def inspect_file(
    source: Source, pool: Labellable | None = None, **options: Unpack[ReadOptions]
) -> dict[str, Any]:
    """How an outputs file is read, or with its `pool` a labels file, as JSON values.

    There are the ``columns``, each with its ``role`` and ``samples``; the same as ``roles``, and as the
    ``option`` that states them; the ``task``, ``classes``, number of ``rows``, ``first_rows`` and ``notes``.
    A file that is refused has an ``error``, and perhaps the ``readings`` that it allows. Only one that is no
    table at all raises it.
    """
    table = first_table(source, options)
    found: dict[str, Any] = {"file": str(table.path), "task": None, "rows": None, "classes": [], "roles": {}}
    found |= {"first_rows": [], "error": None, "readings": []}
    with collected_notes() as notes:
        try:
            found |= _outputs(source, table, options) if pool is None else _answers(source, pool, options)
        except FaultsiftError as error:
            readings = error.readings if isinstance(error, AmbiguousError) else {}
            found["error"] = str(error)
            found["readings"] = [{"meaning": meaning, "columns": text} for meaning, text in readings.items()]
    for names in found["roles"].values():
        table.columns.update({path: follow(table, path) for path in names if path not in table.columns})
    role_of = {name: role for role, names in found["roles"].items() for name in names}
    spare = None if found["error"] else "ignore"
    columns = [{"name": n, "role": role_of.get(n, spare), "samples": _samples(table, n)} for n in table.names]
    unstated = ("attributes", "ignore", "reasons", "opinions")
    stated = {role: names for role, names in found["roles"].items() if role not in unstated}
    return found | {"columns": columns, "option": spelt(table, stated), "notes": notes}


def _outputs(source: Source, table: RawTable, options: ReadOptions) -> dict[str, Any]:
    pieces = iter_pieces(source, options, Needs())
    first = next(pieces)
    pool = first.outputs
    shown = pool.take(slice(_FIRST_ROWS)).with_columns(attributes=None, signals=None).to_pandas()
    rows = shown.astype(object).where(shown.notna(), None).to_dict("records")
    roles = first.roles or _own_roles(table)
    if not table.names and (attributes := pool.content.frames.get("attributes")):  # those of pictures
        table.columns.update(attributes[:_FIRST_ROWS].to_pydict())
        roles = {"attributes": table.names}
    return {
        "task": pool.task.name,
        "rows": len(pool) + sum(len(piece.outputs) for piece in pieces),
        "classes": list(pool.classes),
        "roles": roles,
        "first_rows": rows,
    }


def _own_roles(table: RawTable) -> dict[str, list[str]]:
    """Our own format names each column by its role."""
    roles = {
        role: [name for name in table.names if name.partition(".")[0] == role] for role in (*ROLES, *FRAMES)
    }
    return {role: names for role, names in roles.items() if names}


def _answers(source: Source, pool: Labellable, options: ReadOptions) -> dict[str, Any]:
    file, task = LabelsFile(source, pool, options), pool.content.task
    answers = list(file.answers())
    rows = [
        {
            "id": each.id,
            "label": each.label.value if isinstance(each.label, NoAnswer) else task.show(each.label),
            "by": each.by,
            "problem": each.problem,
        }
        for each in answers[:_FIRST_ROWS]
    ]
    roles = {role: names for role, names in file.roles.items() if names}
    return {
        "task": task.name,
        "rows": len(answers),
        "classes": list(task.classes),
        "roles": roles,
        "first_rows": rows,
    }


def _samples(table: RawTable, name: str) -> list[str]:
    with suppress(Exception):  # a damaged column is refused where it is read
        return [(as_text(cell) or "")[:_LONGEST_SAMPLE] for cell in table.cells(name, 3)]
    return []
