"""From the rows of a CSV file or a sheet to named columns: finding the header, and checking each row."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.progress import note
from faultsift.outputs.checks import MOST_COLUMNS, FileError, chunk_rows, shown
from faultsift.outputs.readers.formats.base import Format
from faultsift.outputs.readers.names import key, names_columns, says_only_score
from faultsift.outputs.readers.raw import RawTable, loose_number
from faultsift.outputs.readers.tools import headings_apart
from faultsift.outputs.texts import as_text

Row: TypeAlias = tuple[int, Sequence[Any]]
"""A row's number in its file, and its cells."""

LOOK_AHEAD = 30
_SUMMARIES = {"total", "totals", "grand_total", "sum", "summe", "gesamt", "somme", "suma", "totale", "totaal"}
_SUMMARIES |= {"average", "mean", "avg", "mittelwert", "durchschnitt", "moyenne", "promedio"}
_UNIT = re.compile(r"[^\w\s]{1,3}|[(\[][^\d]{1,20}[)\]]|[kcm]?[gms][23²³]?|min|h|°[CF]|USD|EUR|GBP|pcs|years")
_JUDGED_CELLS = 64
_MOST_SUMMARIES = 2


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _first_table_row(rows: Sequence[Row]) -> int:
    """The index of the header, or else of the first data. Titles and export details may come before."""
    filled = [sum(not is_blank(cell) for cell in cells) for _, cells in rows]
    usual = Counter(reversed(filled)).most_common(1)[0][0]
    named = [
        i
        for i, (_, cells) in enumerate(rows)
        if _is_header(cells)
        and (filled[i] >= max(usual - 1, min(usual, 2)) or (filled[i] > 3 and len(cells) >= usual))
    ]
    full = next(i for i, (_, cells) in enumerate(rows) if filled[i] + is_blank(cells[0]) >= usual)
    if named and not any(_has_fraction(cells) for _, cells in rows[full : named[0]] if len(cells) > 2):
        return named[0]
    return full


def grid_tables(path: Path, rows: Iterable[Row], unit: str, form: Format) -> Iterator[RawTable]:
    """The table in `rows`, read as `form` says. Rows of a CSV file ("line") must be equally long."""
    filled = (row for row in rows if not all(map(is_blank, row[1])))
    top = list(itertools.islice(filled, LOOK_AHEAD))
    if not top:
        raise FaultsiftError("The file is empty. Give at least one row.")
    start = _first_table_row(top) if form.header else 0
    number, first = top[start]
    if len(first) > MOST_COLUMNS:
        raise FaultsiftError(f"There are more columns than the limit of {MOST_COLUMNS:,}. Give fewer.")
    if start:
        note(f"{path}: the table starts at {unit} {number}. What is above it is ignored.")
    headed = form.header and (
        _is_header(first) or not _is_data(first, [cells for _, cells in top[start + 1 :]])
    )
    if headed and unit == "line":
        first = _continued(first, [cells for _, cells in top[start + 1 :]])
    width = max((i + 1 for i, cell in enumerate(first) if not is_blank(cell)))
    if not headed:
        width = max(width, len(first) if unit == "line" else max(len(cells) for _, cells in top[start:]))
    kept = _named(first[:width]) if headed else {str(index): index for index in range(width)}

    below = top[start + headed :]
    if headed and len(below) > 1 and _is_units(below[0][1], [cells for _, cells in below[1:]]):
        note(f"{path}: {unit} {below.pop(0)[0]} holds units, and is ignored.")
    body = itertools.chain(below, filled)
    size = None if form.whole else chunk_rows(8 * width)
    chunk = list(itertools.islice(body, size))
    while True:
        following = list(itertools.islice(body, size))
        if not following and form.rows != "*":
            for _ in range(_count_summaries(chunk)):
                note(f"{path}: {unit} {chunk.pop()[0]} holds totals or means, and is ignored.")
        cells = [row if len(row) == width else _fitted(path, unit, at, row, width) for at, row in chunk]
        columns = list(zip(*cells, strict=True)) or [()] * width
        named = {name: columns[index] for name, index in kept.items()}
        yield RawTable(path, named, [at for at, _ in chunk], unit, headed, guarded=unit == "line")
        if not (chunk := following):
            return


def _is_header(cells: Sequence[Any]) -> bool:
    return names_columns(cells) and not _has_fraction(cells)


def _has_fraction(cells: Sequence[Any]) -> bool:
    numbers = map(loose_number, cells[:_JUDGED_CELLS])
    return any(number is not None and number % 1 > 0 for number in numbers)


def _is_units(cells: Sequence[Any], below: Sequence[Sequence[Any]]) -> bool:
    """Whether a row holds only units, one of which stands above numbers."""
    marks = {at: str(cell).strip() for at, cell in enumerate(cells) if not is_blank(cell)}
    numbers = (loose_number(row[at]) for at in marks for row in below[:3] if at < len(row))
    return all(map(_UNIT.fullmatch, marks.values())) and any(number is not None for number in numbers)


def _is_data(cells: Sequence[Any], below: Sequence[Sequence[Any]]) -> bool:
    """Whether a first row without known names is data. Whole numbers that rise can name classes."""
    written = [as_text(cell) or "" for cell in cells[:_JUDGED_CELLS] if loose_number(cell) is not None]
    if not written:
        return False
    if not all(text.strip().isdecimal() for text in written):
        return True
    numbers = list(map(int, written))
    return numbers != sorted(set(numbers)) or not (is_blank(cells[0]) or any(map(_has_fraction, below)))


def _continued(header: Sequence[str], below: Sequence[Sequence[str]]) -> list[str]:
    """A header in which one name, such as Weka's ``distribution``, stands over several columns of scores."""
    names, first = list(header), 0
    for at, name in enumerate(header if below and all(len(row) == len(header) for row in below) else ()):
        first = first if is_blank(name) else at
        cells = (row[each].lstrip("*") for row in below for each in (first, at))
        if first < at and says_only_score(header[first]) and None not in map(loose_number, cells):
            names[first], names[at] = f"{header[first]}_0", f"{header[first]}_{at - first}"
    return names


def _named(header: Sequence[Any]) -> dict[str, int]:
    """Each name's position. Of the columns without a name, only the last before the first name is kept."""
    names = [(as_text(cell) or "").strip().removeprefix("# ") for cell in header]
    names = headings_apart(names)
    if twice := [shown(name) for name, times in Counter(names).items() if name and times > 1]:
        raise FaultsiftError(f"Several columns are named {listing(twice)}. Give each its own name.")
    first = next((index for index, name in enumerate(names) if name), 0)
    return {name: index for index, name in enumerate(names) if name or index == first - 1}


def _fitted(path: Path, unit: str, number: int, cells: Sequence[Any], width: int) -> Sequence[Any]:
    """A row of another length, where nothing is lost or shifted by making it `width` long."""
    if len(cells) > width and all(map(is_blank, cells[width:])):
        return cells[:width]
    if unit != "line":  # a sheet's cells cannot shift, and remarks often stand beside the table
        return [*cells[:width], *[None] * (width - len(cells))]
    if width == 2 and len(cells) == 1 and not any(mark in cells[0] for mark in ",;\t"):
        return [cells[0], ""]  # an id whose label is still to be typed
    cure = "Put quotes around fields that hold the separator." if len(cells) > width else "Complete the row."
    raise FileError(f"{path}, line {number}: there are {len(cells)} fields, and {width} columns. {cure}")


def _count_summaries(chunk: Sequence[Row]) -> int:
    """How many of the last rows are called a total or a mean, and are that of the rows above them."""
    for count in range(min(_MOST_SUMMARIES, len(chunk) - 2), 0, -1):
        if all(_summarises(cells, chunk[:-count]) for _, cells in chunk[-count:]):
            return count
    return 0


def _summarises(cells: Sequence[Any], above: Sequence[Row]) -> bool:
    filled = {at: cell for at, cell in enumerate(cells) if not is_blank(cell)}
    given = {at: loose_number(cell) for at, cell in filled.items() if key(cell).rstrip(":") not in _SUMMARIES}
    if not 0 < len(given) < len(filled):
        return False
    if any(filled[at] in row for at in filled.keys() - given for _, row in above):  # "average" may be a class
        return False
    for at, number in given.items():
        numbers = [n for _, row in above if at < len(row) and (n := loose_number(row[at])) is not None]
        summaries = sum(numbers), sum(numbers) / max(len(numbers), 1)
        if number is None or not any(abs(number - each) <= 0.01 * (1 + abs(each)) for each in summaries):
            return False
    return True
