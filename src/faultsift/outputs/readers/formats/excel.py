"""Excel workbooks."""

import datetime
import itertools
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from faultsift.core.errors import FaultsiftError
from faultsift.core.progress import note
from faultsift.outputs.checks import shown
from faultsift.outputs.readers.formats.base import FORMATS, Format
from faultsift.outputs.readers.formats.grid import LOOK_AHEAD, Row, grid_tables, is_blank
from faultsift.outputs.readers.names import names_columns
from faultsift.outputs.readers.raw import RawTable

LARGEST_WORKBOOK = 2 << 30
"""Bytes, once unpacked."""


@FORMATS.register("excel")
class Excel(Format):
    """The table on the first sheet that names a known column, or else on the first that holds one."""

    suffixes = (".xlsx", ".xlsm")

    def tables(self, path: Path) -> Iterator[RawTable]:
        import openpyxl

        with path.open("rb") as file:
            if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > LARGEST_WORKBOOK:
                raise FaultsiftError("The workbook unpacks to more than the limit of 2 GiB. Save it as CSV.")
            with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            merits = {sheet: _merit(sheet) for sheet in book.worksheets}
            sheet = max(merits, key=merits.__getitem__)
            if sum(merit == merits[sheet] for merit in merits.values()) > 1:
                note(f"{path}: only the sheet {shown(sheet.title)} is read.")
            yield from grid_tables(path, _rows(sheet), "row", self)


def _rows(sheet: Any) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    def plain(cell: object) -> object:
        if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
            return cell.date().isoformat()
        return unescape(cell) if isinstance(cell, str) else cell

    sheet.reset_dimensions()  # some programs state them wrongly
    for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        if not all(map(is_blank, cells)):
            yield number, list(map(plain, cells))


def _merit(sheet: Any) -> tuple[bool, bool, bool, bool]:
    rows = [cells for _, cells in itertools.islice(_rows(sheet), LOOK_AHEAD)]
    wide = [cells for cells in rows if sum(not is_blank(cell) for cell in cells) > 1]
    visible = bool(rows) and sheet.sheet_state == "visible"
    return any(map(names_columns, wide)), visible, len(wide) > 1, len(rows) > 1
