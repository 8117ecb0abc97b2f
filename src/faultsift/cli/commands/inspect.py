"""``faultsift inspect``."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from faultsift.cli.options import Json, Panel, reads_tables
from faultsift.cli.printing import print_json, print_table, printable
from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.progress import note
from faultsift.core.wording import counted
from faultsift.outputs.readers.options import ReadOptions

PANEL = Panel.FIND

_LONGEST_CELL = 40


@reads_tables
def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A model's outputs, or a labels file.")],
    pool: Annotated[Path | None, typer.Option(help="For a labels file, the pool that it is about.")] = None,
    json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Show how a file is read: each column's role, the classes, the first rows and what is ignored.

    --columns gives roles to columns: id, input, label, predicted, confidence, probs, logits, names, value,
    output, signals, grades, trace, encoded, attributes or ignore. A role takes names, `p*`, `first..last`
    or a path such as `choices[0].text`.

    Example: faultsift inspect predictions.csv --columns 'id=key,predicted=predict,probs=p*'
    """
    from faultsift.outputs.inspection import inspect_file
    from faultsift.outputs.read import per_file, read_outputs

    for_file, for_pool = per_file(reading, file, pool)
    outputs = read_outputs(pool, need_labels=False, **for_pool) if pool else None
    found = inspect_file(file, outputs, **for_file)
    for message in found["notes"]:
        note(message)
    if json:
        print_json(found)
    elif found["error"]:
        rows = [[each["name"], _cell(", ".join(each["samples"]))] for each in found["columns"][:30]]
        if rows:
            print_table(["column", "first values"], rows, left=2)
    else:
        _show(found)
    if found["error"]:
        raise FaultsiftError(found["error"])


def _show(found: dict[str, Any]) -> None:
    print(printable(f"{found['file']}: {found['task']}, {counted(found['rows'], 'row')}"))
    if found["classes"]:
        print(
            printable(
                f"{counted(len(found['classes']), 'class', 'classes')}: {listing(found['classes'], 20)}"
            )
        )
    roles = {role: names for role, names in found["roles"].items() if role != "ignore"}
    roles["ignored"] = [each["name"] for each in found["columns"] if each["role"] == "ignore"]
    print()
    print_table(
        ["role", "columns"],
        [
            [role, listing([name or "(no name)" for name in names], 10) or "(none)"]
            for role, names in roles.items()
        ],
        left=2,
    )
    if rows := found["first_rows"]:
        print()
        print_table(list(rows[0]), [list(map(_cell, row.values())) for row in rows], left=len(rows[0]))
    if found["option"]:
        print("\nTo state this reading: --columns", printable(shlex.quote(found["option"])))


def _cell(value: object) -> str:
    text = f"{value:.4g}" if isinstance(value, float) else "" if value is None else str(value)
    return text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 1] + "…"
