"""Named columns from a user's file, before any has a role."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from faultsift.core.arrays import Floats
from faultsift.outputs import arrow
from faultsift.outputs.checks import LONGEST_FIELD, RowError, located, shown, too_long
from faultsift.outputs.formulas import unguard
from faultsift.outputs.readers.names import key
from faultsift.outputs.texts import Texts, as_text

_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d?\d?([{other}\s']\d{{3}})+(\{mark}\d*)?") for mark, other in (".,", ",.")
}
"""Numbers with thousands marks, by their decimal mark."""


@dataclass(frozen=True)
class RawTable:
    """Rows of a file. A column is a sequence of cells, a NumPy array or an Arrow array."""

    path: Path
    columns: dict[str, Any]
    positions: Sequence[int]
    """Where each row is in the file, counted in `unit`."""
    unit: str = "row"
    headed: bool = True
    """False if the file names no columns. They are then "0", "1" and so on."""
    guarded: bool = False
    """Whether formula-like text may stand behind an apostrophe."""
    classes: Sequence[str] | None = None
    """Class names that the file holds apart from its columns."""
    batch: Any = None
    """The same columns as an Arrow record batch, which gives thousands of them side by side in one call."""
    nested: Mapping[str, Any] | None = None
    """The columns as the file has them, which paths lead into."""
    roles: Mapping[str, list[str]] = field(default_factory=dict)
    """Those that its columns have, since a known tool wrote it."""
    has_semicolons: bool = False
    """Whether those part its fields, as they do where a dot is the thousands mark."""

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def place(self, row: int) -> str:
        """Where a row is, as its file's editor would count: "line 12"."""
        return f"{self.unit} {self.positions[row]}"

    def located(self) -> AbstractContextManager[None]:
        """A block whose errors name this file, and the place of their row."""
        return located(self.path, self.place)

    def find(self, *aliases: str) -> str | None:
        """The column named by the first of `aliases` that names one, whatever its case and spacing."""
        for alias in aliases:
            if alias in self.columns:
                return alias
            if key(alias) in self._by_key:
                return self._by_key[key(alias)]
        return None

    def find_nested(self, *aliases: str) -> str | None:
        """Like `find`, or else a field of that name inside an object: ``meta.id``."""
        inner = {key(name.rpartition(".")[2]): name for name in reversed(self.names) if "." in name[1:]}
        return self.find(*aliases) or next((inner[alias] for alias in aliases if alias in inner), None)

    def cells(self, name: str, count: int | None = None) -> Sequence[Any]:
        """The first `count` cells of a column, or all, as Python values."""
        column = self.columns[name][:count]
        if isinstance(column, np.ndarray) and column.size == len(column):
            column = column.reshape(-1)
        return column.tolist() if hasattr(column, "tolist") else column

    def records(self) -> list[dict[str, Any]]:
        """Each row's cells by name."""
        names = self.names
        return [dict(zip(names, cells, strict=True)) for cells in zip(*map(self.cells, names), strict=True)]

    def texts(self, name: str) -> list[str | None]:
        """A column as text, exactly as written. An empty cell is None."""
        texts = [as_text(cell) or None for cell in self.cells(name)]
        if max(map(len, filter(None, texts)), default=0) > LONGEST_FIELD:
            raise RowError([len(text or "") > LONGEST_FIELD for text in texts].index(True), too_long())
        return [text and unguard(text) for text in texts] if self.guarded else texts

    def lazy_texts(self, name: str) -> Texts:
        """Like `texts`, without making strings of a typed column until they are used."""
        column = self.columns[name]
        if isinstance(column, pa.Array) and (arrow.is_text(column.type) or pa.types.is_integer(column.type)):
            return Texts(column)
        if isinstance(column, np.ndarray) and column.dtype.kind in "iuUSf" and column.size == len(column):
            return Texts(column.reshape(-1))
        return Texts(np.array(self.texts(name), object))

    def matrix(self, names: Sequence[str]) -> Floats:
        """Several columns side by side, as N×len(names) floats."""
        if self.batch is not None and len(names) > 1:
            with suppress(pa.ArrowException, KeyError):
                return self.batch.select(list(names)).to_tensor(null_to_nan=True).to_numpy()
        typed = [column for column in map(self.typed, names) if column is not None]
        if len(typed) == len(names):
            return np.column_stack(typed)
        columns = [self.cells(name) for name in names]
        with suppress(TypeError, ValueError, OverflowError):
            if (plain := np.array(columns, np.float64)).ndim == 2 and not np.isnan(plain).any():
                return plain.T
        cells = [cell for row in zip(*columns, strict=True) for cell in row]
        with located(
            self.path, lambda at: f"{self.place(at // len(names))}, column {shown(names[at % len(names)])}"
        ):
            return as_numbers(cells).reshape(-1, len(names))

    def check_marks(self, name: str, count: int | None = None) -> None:
        """Among semicolons, refuse a number such as 2.753 unless another of its `cells` shows the mark."""
        if self.has_semicolons:
            as_numbers([cell if _readings(cell) else "0" for cell in self.cells(name, count)])

    def amounts(self, name: str) -> Sequence[Any]:
        """`cells`, with floats for the numbers if those show one decimal mark."""
        cells = self.cells(name)
        readings = [_readings(cell) if isinstance(cell, str) else {} for cell in cells]
        marks = [*{mark for each in readings if len(each) == 1 for mark in each}]
        if len(marks) != 1:
            return cells
        return [each.get(marks[0], cell) for cell, each in zip(cells, readings, strict=True)]

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {key(name): name for name in reversed(self.names)}

    def typed(self, name: str) -> Floats | None:
        """A column's numbers, if the file stores them as numbers."""
        column = self.columns[name]
        if isinstance(column, pa.Array) and arrow.is_numeric(column.type):
            return arrow.to_vector(column)
        if isinstance(column, np.ndarray) and column.size == len(column) and column.dtype.kind in "iuf":
            return column.reshape(-1)
        return None


Chunks: TypeAlias = Callable[[], Iterable[RawTable]]
"""Reads a whole file once more."""


def arrow_columns(table: Any) -> dict[str, pa.Array]:
    """The columns of an Arrow table or batch, each as one plain array."""
    columns = {}
    for name, held in zip(table.schema.names, table.columns, strict=True):
        column = held.combine_chunks() if isinstance(held, pa.ChunkedArray) else held
        if isinstance(column, pa.ExtensionArray) and pa.types.is_nested(column.type.storage_type):
            column = column.storage
        columns[name] = column.dictionary_decode() if isinstance(column, pa.DictionaryArray) else column
    return columns


def loose_number(cell: object) -> float | None:
    """A reading of `cell`, or None if it is no number."""
    return next(iter(_readings(cell).values()), None)


def as_numbers(cells: Sequence[Any]) -> Floats:
    """Cells as floats. One that reads two ways, such as 1,234, follows the decimal mark of the others."""
    mark = next((next(iter(each)) for each in map(_readings, cells) if len(each) == 1), None)
    with suppress(TypeError, ValueError):
        if mark == "," and "." not in "".join(cells):
            return np.array([cell.replace(",", ".") for cell in cells], np.float64)
    numbers = np.empty(len(cells))
    for row, readings in enumerate(map(_readings, cells)):
        if not readings:
            what = f"{shown(cells[row])} is not a number" if as_text(cells[row]) else "a number is missing"
            raise RowError(row, f"{what}. Correct it, or remove the row.")
        if mark is None and readings["."] != readings[","] and not np.isnan(readings["."]):
            cure = "Save the numbers without thousands marks, or with one more decimal."
            raise RowError(row, f"{shown(cells[row])} may have a decimal or a thousands mark. {cure}")
        numbers[row] = readings.get(mark or ".", next(iter(readings.values())))
    return numbers


def _readings(cell: object) -> dict[str, float]:
    """A cell's value under each decimal mark that makes sense of it."""
    if isinstance(cell, float):
        return {".": cell, ",": cell}
    if cell is None or isinstance(cell, list | dict) or "_" in str(cell):
        return {}
    text = unicodedata.normalize("NFKC", str(cell)).strip().replace("−", "-")
    readings, scale = {}, 100 if text.endswith("%") else 1
    for mark, other in (".,", ",."):
        plain = (
            re.sub(rf"[{other}\s']", "", text) if _GROUPED[mark].fullmatch(text) else text.removesuffix("%")
        )
        if other not in plain:
            with suppress(ValueError):
                readings[mark] = float(plain.replace(mark, ".")) / scale
    return readings
