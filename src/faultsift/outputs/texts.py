"""Columns of text, such as ids, whose Python strings are made only when someone looks at them."""

import json
import math
from collections import deque
from functools import cached_property
from itertools import filterfalse
from typing import Any

import numpy as np

from faultsift.core.arrays import Array, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.outputs.checks import RowError, for_json, shown

MISSING_ID = "the id is missing. Give every input one."


def writable(text: str) -> str:
    """`text` with "?" for half an emoji, which a cut can leave and no file or terminal can hold."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def as_text(value: object) -> str | None:
    """A cell as text, or None if it is missing. Nested values become JSON.

    7.0 is "7": whole numbers become floats by accident.
    """
    if value is None or type(value) is str:
        return value and writable(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float | np.floating):
        return None if math.isnan(value) else str(int(value)) if value.is_integer() else str(value)
    if isinstance(value, dict | list):
        return writable(json.dumps(value, ensure_ascii=False, default=for_json))
    return None if type(value).__name__ == "NAType" else writable(str(value))


class Texts:
    """One text, or None, per row. The source is a range of row numbers, a NumPy array or an Arrow array."""

    def __init__(self, source: Any) -> None:
        self.source = source

    @classmethod
    def of(cls, values: Any, count: int, name: str) -> "Texts":
        """A copy of a caller's `count` values. One string stands for every row."""
        if isinstance(values, str):
            return cls(np.full(count, values, object))
        if not isinstance(values, Texts):
            array = np.array(values.tolist() if hasattr(values, "tolist") else list(values), object)
            values = cls(array[:, 0] if array.shape[1:] == (1,) else array)
        if (shape := getattr(values.source, "shape", (len(values.source),))) != (count,):
            found = f"{shape[0]:,} values" if len(shape) == 1 else f"shape {shape}"
            raise FaultsiftError(f"{name} has {found} for {count:,} inputs. Give one value each.")
        return values

    @property
    def from_zero(self) -> bool:
        """Whether these are row numbers that stand in for ids, and may be numbered on."""
        return isinstance(self.source, range) and self.source.start == 0

    @cached_property
    def values(self) -> Array:
        """A read-only object array."""
        source = self.source
        items: list[str | None]
        if isinstance(source, range):
            items = list(map(str, source))
        else:
            items = source.tolist()
            if not set(map(type, items)) <= {str} or not _are_writable(items):
                items = list(map(as_text, items))
        array = np.array(items, object)
        array.flags.writeable = False
        return array

    def take(self, rows: Ints) -> "Texts":
        if isinstance(self.source, range):
            return Texts(rows + self.source.start)
        if isinstance(self.source, np.ndarray):
            return Texts(self.source[rows])
        if "values" in vars(self):
            return Texts(self.values[rows])
        from faultsift.outputs.arrow import from_vector

        return Texts(self.source.take(from_vector(rows)))


def _are_writable(texts: list[Any]) -> bool:
    try:
        deque(map(str.encode, filterfalse(str.isascii, texts)), maxlen=0)
    except UnicodeEncodeError:
        return False
    return True


def check_ids(ids: Texts) -> None:
    """Refuse ids that are missing or repeated."""
    if isinstance(ids.source, range):
        return
    distinct = set(ids.values.tolist())
    if len(distinct) == len(ids.values) and distinct.isdisjoint((None, "")):
        return
    seen = set()
    for row, name in enumerate(ids.values):
        if not name:
            raise RowError(row, MISSING_ID)
        if name in seen:
            raise repeated_id(row, name)
        seen.add(name)


def repeated_id(row: int, name: str) -> RowError:
    return RowError(row, f"the id {shown(name)} is a duplicate. Give every input its own.")
