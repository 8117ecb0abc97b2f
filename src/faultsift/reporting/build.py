"""Tables and plots from named values."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeAlias, TypeVar

from faultsift.reporting.section import Cell, Chart, Heatmap, Series, Table, TableColumn

K = TypeVar("K")

Row: TypeAlias = dict[str, Any]
"""Each column's title and value. A value with a format of its own is a pair, such as ``(0.93, ".1%")``."""

DIGITS = 9
"""Figures that agree to this many decimals are ties: the rest is rounding."""


def table(
    key: str,
    title: str,
    rows: Iterable[Row],
    caption: str = "",
    *,
    format: str = ".3f",
    unpublished: Collection[str] = (),
    **options: Any,
) -> Table:
    """A table with a column for each title in `rows`, leaving out those that hold nothing.

    The `unpublished` columns stand in the run's own report alone.
    """
    formats: dict[str, str] = {}
    values: list[Row] = []
    for row in rows:
        pairs = {name: entry if isinstance(entry, tuple) else (entry, format) for name, entry in row.items()}
        formats |= {name: spec for name, (_, spec) in pairs.items() if name not in formats}
        values.append({name: value for name, (value, _) in pairs.items() if value is not None})
    names = [name for name in formats if any(name in row for row in values)]
    columns = [
        TableColumn(title=name, format=formats[name], publish=name not in unpublished) for name in names
    ]
    cells = [[row.get(name) for name in names] for row in values]
    return Table(key=key, title=title, caption=caption, columns=columns, rows=cells, **options)


def chart(
    key: str, title: str, x: str, y: str, series: Iterable[Series], caption: str = "", **options: Any
) -> Chart:
    """A chart whose axes are called `x` and `y`."""
    return Chart(key=key, title=title, caption=caption, x_title=x, y_title=y, series=[*series], **options)


def series(name: str, points: Mapping[Any, Cell | float | None], **options: Any) -> Series:
    """A series through `points`, with the intervals of those that have one."""
    cells = [point if isinstance(point, Cell) else Cell(value=point) for point in points.values()]
    if any(cell.low is not None for cell in cells):
        options |= {"low": [cell.low for cell in cells], "high": [cell.high for cell in cells]}
    return Series(name=name, x=list(points), y=[cell.value for cell in cells], **options)


def heatmap(
    key: str, title: str, x: str, y: str, rows: Mapping[str, Row], caption: str = "", **options: Any
) -> Heatmap:
    """A heat map of `rows`, each of which has a value for every column."""
    options |= {"row_names": list(rows), "column_names": list(next(iter(rows.values())))}
    values = [list(row.values()) for row in rows.values()]
    return Heatmap(key=key, title=title, caption=caption, x_title=x, y_title=y, values=values, **options)


def mark_best(figures: Mapping[K, Cell | float | None], *, lowest: bool = False) -> dict[K, Cell | None]:
    """`figures` with the best marked, unless all are equal."""
    cells = {
        name: Cell(value=each) if isinstance(each, int | float) else each for name, each in figures.items()
    }
    values = {
        name: round(cell.value, DIGITS) for name, cell in cells.items() if cell and cell.value is not None
    }
    best = (min if lowest else max)(values.values()) if len(set(values.values())) > 1 else None
    return {
        name: cell and cell.model_copy(update={"best": name in values and values[name] == best})
        for name, cell in cells.items()
    }
