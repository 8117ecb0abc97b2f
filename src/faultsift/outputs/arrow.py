"""Arrow arrays to and from NumPy, through their buffers.

pyarrow's own conversions import pandas, which takes longer than reading most tables.
"""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from faultsift.core.arrays import Array, Bools
from faultsift.outputs.checks import RowError, check_width, for_json

_DTYPES = {pa.from_numpy_dtype(dtype).id: dtype for dtype in map(np.dtype, "bhiqBHIQefd")}


def is_numeric(kind: pa.DataType) -> bool:
    return kind.id in _DTYPES


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def is_list(kind: pa.DataType) -> bool:
    return bool(pa.types.is_fixed_size_list(kind) or pa.types.is_list(kind) or pa.types.is_large_list(kind))


def present(array: pa.Array) -> Bools:
    """Which entries are not null."""
    if not array.null_count:
        return np.ones(len(array), bool)
    bits = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].astype(bool)


def to_vector(array: pa.Array, null: float = np.nan) -> Array:
    """A numeric array, not copied unless it has nulls."""
    dtype = _DTYPES[array.type.id]
    if not len(array):
        return np.empty(0, dtype)
    values = np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)
    values.flags.writeable = False
    return np.where(present(array), values, null) if array.null_count else values


def to_matrix(array: pa.Array, name: str) -> Array:
    """An array of equally long numeric lists, as N×width."""
    if array.null_count:
        raise RowError(int(present(array).argmin()), f"{name} is missing. Fill it in, or remove the row.")
    if pa.types.is_fixed_size_list(array.type):
        width = array.type.list_size
    else:
        widths = np.diff(to_vector(array.offsets))
        width = int(widths[0])
        if len(odd := np.flatnonzero(widths != width)):
            raise RowError(
                odd[0],
                f"{name} has {widths[odd[0]]} values, and {width} in the first row. Make them equally long.",
            )
    check_width(name, width)
    return to_vector(array.flatten()).reshape(len(array), width)


def from_vector(values: Array, valid: Bools | None = None) -> pa.Array:
    values = np.ascontiguousarray(values)
    buffers = [_validity(valid), pa.py_buffer(values)]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def from_matrix(values: Array) -> pa.Array:
    """N×width numbers as fixed-size lists."""
    flat = from_vector(values.reshape(-1))
    kind = pa.list_(pa.field("element", flat.type, nullable=False), values.shape[1])
    return pa.Array.from_buffers(kind, len(values), [None], children=[flat])


def from_array(values: Array) -> pa.Array:
    """A number, a vector or an object for each row. Objects, whose shapes may vary, are kept as JSON."""
    if values.dtype == object:
        return from_texts([json.dumps(cell, default=for_json) for cell in values])
    return from_vector(values) if values.ndim == 1 else from_matrix(values)


def to_array(array: pa.Array, name: str) -> Any:
    """The inverse of `from_array`."""
    if is_text(array.type):
        return list(map(json.loads, array.to_pylist()))
    return to_matrix(array, name) if is_list(array.type) else to_vector(array)


def from_texts(texts: Sequence[str | None]) -> pa.Array:
    encoded = [text.encode(errors="replace") if text else b"" for text in texts]
    offsets = np.zeros(len(encoded) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, encoded), np.int64, len(encoded)), out=offsets[1:])
    valid = np.array([text is not None for text in texts], bool) if None in texts else None
    buffers = [_validity(valid), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers)


def _validity(valid: Bools | None) -> pa.Buffer | None:
    return None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
