"""A table's cells as text."""

from typing import NamedTuple

from faultsift.core.wording import written
from faultsift.reporting.section import Cell, Table

Value = Cell | int | float | str | None


class Shown(NamedTuple):
    """A cell, ready to print."""

    text: str
    interval: str = ""
    best: bool = False
    status: str | None = None
    reason: str = ""

    def __str__(self) -> str:
        detail = (
            f": {self.reason}" if self.status == "failed" else f" {self.interval}" if self.interval else ""
        )
        return self.text + detail


def shown_rows(table: Table) -> list[list[Shown]]:
    return [
        [show(value, column.format) for value, column in zip(row, table.columns, strict=True)]
        for row in table.rows
    ]


def text_columns(table: Table) -> list[bool]:
    """For each column, whether it holds words rather than numbers."""
    return [
        any(isinstance(row[index], str) for row in table.rows)
        and all(isinstance(row[index], str | None) or _has_status(row[index]) for row in table.rows)
        for index in range(len(table.columns))
    ]


def show(value: Value, spec: str) -> Shown:
    if value is None:
        return Shown("")
    if isinstance(value, str):
        return Shown(value)
    if not isinstance(value, Cell):
        return Shown(_number(value, spec))
    if value.value is None:
        return Shown(value.status or "", status=value.status, reason=value.reason)
    has_interval = value.low is not None and value.high is not None
    interval = f"[{_number(value.low or 0, spec)}, {_number(value.high or 0, spec)}]" if has_interval else ""
    return Shown(_number(value.value, spec), interval, value.best, value.status, value.reason)


def _number(value: float, spec: str) -> str:
    return written(round(value) if spec.endswith("d") else value, spec)


def _has_status(value: Value) -> bool:
    return isinstance(value, Cell) and value.value is None
