"""Columns of text, such as ids, whose Python strings are made only when someone looks at them."""

import json
import math
from collections import deque
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import filterfalse
from typing import Any

import numpy as np
import pyarrow as pa

from faultsift.core.arrays import Array, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.outputs.arrow import from_vector, is_text, to_vector
from faultsift.outputs.checks import RowError, for_json, shown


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
        return Texts(self.source.take(from_vector(rows)))


def _are_writable(texts: list[Any]) -> bool:
    try:
        deque(map(str.encode, filterfalse(str.isascii, texts)), maxlen=0)
    except UnicodeEncodeError:
        return False
    return True


class IdCheck:
    """Finds a repeated id in a stream, in eight bytes a row. Only ids with equal hashes are read again."""

    def __init__(self) -> None:
        self._hashes = bytearray()

    def add(self, ids: Texts) -> None:
        """Take the next rows' ids, refusing one that is missing."""
        self._hashes += _hashes(ids).data

    def finish(self, again: Callable[[], Iterable[Texts]]) -> None:
        """Refuse the first id that was repeated. `again` yields the same ids once more."""
        hashes = np.frombuffer(self._hashes, np.int64)
        hashes.sort()
        suspects = hashes[1:][hashes[1:] == hashes[:-1]]
        if not len(suspects):
            return
        seen, start = set(), 0
        for ids in again():
            for row in np.flatnonzero(np.isin(_hashes(ids), suspects)).tolist():
                if (name := ids.values[row]) in seen:
                    raise RowError(
                        start + row, f"the id {shown(name)} is a duplicate. Give every input its own."
                    )
                seen.add(name)
            start += len(ids.source)


def check_ids(ids: Texts) -> None:
    """Refuse ids that are missing or repeated."""
    check = IdCheck()
    check.add(ids)
    check.finish(lambda: [ids])


def _hashes(ids: Texts) -> Ints:
    """A whole number stands for itself. Strings that are made from Arrow's are not kept."""
    source = ids.source
    if isinstance(source, range):
        return np.arange(source.start, source.stop, dtype=np.int64)
    if isinstance(source, pa.Array) and pa.types.is_integer(source.type) and not source.null_count:
        source = to_vector(source)
    if isinstance(source, np.ndarray) and source.dtype.kind in "iu":
        return source.astype(np.int64)
    names = (source if isinstance(source, pa.Array) and is_text(source.type) else ids.values).tolist()
    if not all(names):
        raise RowError(list(map(bool, names)).index(False), "the id is missing. Give every input one.")
    return np.fromiter(map(hash, names), np.int64, len(names))
