"""CSV and TSV, in any ordinary dialect."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from faultsift.outputs.checks import LONGEST_FIELD, FileError, too_long
from faultsift.outputs.readers.formats.base import FORMATS, Format
from faultsift.outputs.readers.formats.grid import LOOK_AHEAD, Row, grid_tables
from faultsift.outputs.readers.names import names_columns
from faultsift.outputs.readers.raw import RawTable, loose_number

_SEPARATORS = "\t;|,"  # the comma comes last: in a tie it is a decimal mark
_FENCE = re.compile(r"```\w*\s*")


@FORMATS.register("csv")
class Delimited(Format):
    """Any file of text that no other format claims."""

    suffixes = (".csv", ".tsv")

    def tables(self, path: Path) -> Iterator[RawTable]:
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_FIELD))
        with self.open_text(path) as file:
            top = list(itertools.islice(file, 10 * LOOK_AHEAD))
            if stated := re.fullmatch(r'"?sep=([^"\r\n])"?\s*', "".join(top[:1])):
                top[0] = "\n"
            filled = [line[:LONGEST_FIELD] for line in top if line.strip() and not _FENCE.fullmatch(line)]
            dialect = _dialect(filled, stated[1] if stated else _separator(filled[:LOOK_AHEAD]))
            rows = _rows(path, itertools.chain(top, file), dialect)
            for table in grid_tables(path, rows, "line", self):
                yield replace(table, has_semicolons=dialect["delimiter"] == ";")


def _rows(path: Path, lines: Iterable[str], dialect: dict[str, Any]) -> Iterator[Row]:
    reader = csv.reader(lines, strict=True, **dialect)
    start = 1
    try:
        for cells in reader:
            if len(cells) != 1 or not _FENCE.fullmatch(cells[0]):
                yield start, tuple(cells)  # the garbage collector passes over tuples of texts
            start = reader.line_num + 1
    except csv.Error as error:
        problem = "a quote is not closed where its field ends. Close it, and double those inside a field."
        raise FileError(f"{path}, line {start}: {too_long() if 'limit' in str(error) else problem}") from None


def _separator(lines: Sequence[str]) -> str:
    """The one under which most rows are as long as the header. `csv.Sniffer` is misled by titles."""

    def fit(separator: str) -> tuple[int, float]:
        rows = list(csv.reader(lines, delimiter=separator))
        widths = [len(cells) for cells in rows]
        alike = [(names_columns(cells), widths.count(len(cells))) for cells in rows if len(cells) > 1]
        is_headed, count = max(alike, default=(False, 0))
        return count if is_headed else 0, count / max(len(rows), 1)

    headed, share = fit(best := max(_SEPARATORS, key=fit))
    if not headed and any(names_columns([line.strip('"\r\n')]) for line in lines):
        return "\t"  # one column
    if headed or share > 0.5:
        return best
    _, *rest = "".join(lines[-1:]).split() or [""]
    return " " if rest and None not in map(loose_number, rest) else "\t"  # as numpy.savetxt writes


def _dialect(lines: Sequence[str], separator: str) -> dict[str, Any]:
    """Spaces after the separator are skipped if every line has them. A TSV's quotes may be only text."""
    spaced = all(f"{separator} " in line for line in lines if separator in line)
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": spaced or separator == " "}
    try:
        list(csv.reader(lines, strict=True, **dialect))
    except csv.Error:
        if separator == "\t" and len({line.count("\t") for line in lines}) == 1:
            dialect["quoting"] = csv.QUOTE_NONE
    return dialect
