"""The mark on labels that a model guessed. No reader takes those for the truth."""

from dataclasses import replace

from faultsift.outputs.readers.names import key
from faultsift.outputs.readers.raw import RawTable

MODEL_LABELLED = "model_labelled"
GUESSER = "model:faultsift"
"""The author of a guess. It marks the row too, in case the other column is dropped."""


def guessed_rows(table: RawTable) -> set[int]:
    """The rows that bear either mark."""
    marks = {MODEL_LABELLED: {"true", "1", "1.0"}, "by": {GUESSER}}
    return {
        row
        for column, cells in marks.items()
        if (name := table.find_nested(column))
        for row, cell in enumerate(table.cells(name))
        if str(cell).strip().lower() in cells
    }


def without_guesses(table: RawTable) -> RawTable:
    """`table` with its guessed labels emptied."""
    names = [name for name in table.names if key(name) == "label"]
    if not names or not (rows := guessed_rows(table)):
        return table
    emptied = {
        name: [None if row in rows else cell for row, cell in enumerate(table.cells(name))] for name in names
    }
    return replace(table, columns=table.columns | emptied, batch=None)
