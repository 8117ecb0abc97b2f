"""Raw inputs with what is known about them, and their file format."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from faultsift.core.arrays import Array, Floats, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.core.files import StrPath, atomic_path, check_version

Modality: TypeAlias = Literal["image", "text", "sound"]
"""`Examples` hold sounds as texts: the paths of their files."""

EXAMPLES_FILE = "examples.parquet"

_VERSION = 1
_METADATA = b"faultsift.examples"
_COLUMNS: dict[str, type] = {
    "ids": object,
    "labels": np.int64,
    "values": np.float32,
    "kind": object,
    "source": object,
    "answers": object,
}
_BYTES_A_GROUP = 32 * 2**20


@dataclass(frozen=True, eq=False)
class Examples:
    """N inputs of a model. The arrays are read-only views, so nothing can change them through this."""

    inputs: Array
    """float32 images, N×C×H×W in [0, 1], an object array of N texts, or a table of N×d numbers.

    uint8 images are divided by 255. Other integers, such as a user's token numbers, become int64.
    """
    ids: Array
    labels: Ints | None = None
    """Numbers into `classes`; -1 where unlabelled."""
    values: Floats | None = None
    """The targets of a regression."""
    classes: tuple[str, ...] = ()
    kind: Array | None = None
    """How each input was made: ``clean``, ``fgsm``, …"""
    source: Array | None = None
    """The id of the input that each was derived from."""
    answers: Array | None = None
    """The truth as text, where it is neither one class nor a number: an expected output, or ``joy;love``."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "inputs", _read_only(_as_inputs(self.inputs)))
        object.__setattr__(self, "classes", tuple(str(name) for name in self.classes))
        object.__setattr__(self, "ids", [str(name) for name in self.ids])
        for name, column in self._columns().items():
            if len(column) != len(self):
                raise FaultsiftError(f"{len(self):,} inputs came with {len(column):,} {name}. Give one each.")
            object.__setattr__(self, name, _read_only(np.asarray(column, dtype=_COLUMNS[name])))

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def modality(self) -> Modality:
        return "text" if self.inputs.dtype == object else "image"

    def take(self, rows: Array | Sequence[int] | slice) -> Self:
        """The examples at these row numbers, or under this mask or slice."""
        index = rows if isinstance(rows, slice | np.ndarray) else np.asarray(rows, dtype=np.int64)
        columns: dict[str, Any] = {name: column[index] for name, column in self._columns().items()}
        return replace(self, inputs=self.inputs[index], **columns)

    @classmethod
    def concatenate(cls, parts: Sequence["Examples"]) -> Self:
        """One part after another. A part without kinds is ``clean`` and its own source."""
        if len({(part.classes, part.inputs.shape[1:]) for part in parts}) != 1:
            raise FaultsiftError("Examples can be joined only if they have the same classes and shape.")
        columns: dict[str, Any] = {
            name: np.concatenate([part._column_or_default(name) for part in parts])
            for name in _COLUMNS
            if any(getattr(part, name) is not None for part in parts)
        }
        return cls(np.concatenate([part.inputs for part in parts]), classes=parts[0].classes, **columns)

    def save(self, path: StrPath) -> None:
        """Write a Parquet file that `load` reads back exactly. Equal examples give equal bytes."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        header: dict[str, object] = {"version": _VERSION, "classes": self.classes}
        if self.modality == "text":
            inputs, size = pa.array(self.inputs, pa.large_string()), 1024
        else:
            pixels = _narrowest(self.inputs)
            header |= {"shape": pixels.shape[1:], "dtype": pixels.dtype.str}
            size = pixels.itemsize * int(np.prod(pixels.shape[1:]))
            inputs = pa.Array.from_buffers(pa.binary(size), len(self), [None, pa.py_buffer(pixels)])
        columns = {
            name: pa.array(column, pa.string() if column.dtype == object else None)
            for name, column in self._columns().items()
        }
        table = pa.table({"inputs": inputs, **columns}, metadata={_METADATA: json.dumps(header)})
        with atomic_path(path) as partial:
            rows = max(1, _BYTES_A_GROUP // size)
            pq.write_table(table, partial, row_group_size=rows, use_dictionary=False, write_statistics=False)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read what `save` wrote."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            with pq.ParquetFile(path) as file:
                header = json.loads((file.schema_arrow.metadata or {})[_METADATA])
                check_version(header["version"], _VERSION, path)
                table = file.read()
        except (OSError, KeyError, pa.ArrowException) as error:
            raise FaultsiftError(f"{path} is not a file of examples ({error}). Make it again.") from error
        if "shape" in header:
            inputs = _pixels(table["inputs"].chunks, np.dtype(header["dtype"])).reshape(-1, *header["shape"])
        else:
            inputs = np.array(table["inputs"].to_pylist(), dtype=object)
        columns: dict[str, Any] = {n: table[n].to_pylist() for n in _COLUMNS if n in table.column_names}
        return cls(inputs, classes=tuple(header["classes"]), **columns)

    @staticmethod
    def is_file(path: StrPath) -> bool:
        """Whether `save` wrote this file."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            return _METADATA in (pq.read_schema(path).metadata or {})
        except (OSError, pa.ArrowException):
            return False

    def _columns(self) -> dict[str, Array]:
        return {name: column for name in _COLUMNS if (column := getattr(self, name)) is not None}

    def _column_or_default(self, name: str) -> Array:
        if (column := getattr(self, name)) is not None:
            return column
        if name == "source":
            return self.ids
        return np.full(
            len(self), {"labels": -1, "values": np.nan, "kind": "clean", "answers": ""}[name], _COLUMNS[name]
        )


def numbered(prefix: str, count: int) -> Array:
    """The ids ``prefix-0``, ``prefix-1``, …"""
    return np.array([f"{prefix}-{row}" for row in range(count)], dtype=object)


def _as_inputs(inputs: Any) -> Array:
    if not isinstance(inputs, np.ndarray) and all(isinstance(item, str) for item in inputs):
        return np.array(list(inputs), dtype=object)
    array = np.asarray(inputs)
    if array.dtype.kind in "OUT":
        return array.astype(object, copy=False)
    if array.dtype == np.uint8:
        return np.divide(array, 255, dtype=np.float32, order="C")
    return array.astype(np.int64 if array.dtype.kind in "iu" else np.float32, copy=False)


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def _narrowest(images: Floats) -> Array:
    """The images as bytes if that loses nothing, and otherwise as they are."""
    if images.dtype != np.float32:
        return np.ascontiguousarray(images)
    narrow = np.empty(images.shape, np.uint8)
    for start in range(0, len(images), 1024):
        block = images[start : start + 1024]
        narrow[start : start + 1024] = np.fmin(np.fmax(np.rint(block * 255), 0), 255)
        if not np.array_equal(_as_inputs(narrow[start : start + 1024]), block):
            return np.ascontiguousarray(images)
    return narrow


def _pixels(chunks: Sequence[Any], dtype: np.dtype[Any]) -> Array:
    """The flat values held in Arrow arrays of fixed-size binary."""
    parts = [np.empty(0, dtype)]
    for chunk in filter(len, chunks):
        size = chunk.type.byte_width
        parts.append(np.frombuffer(chunk.buffers()[1].slice(chunk.offset * size, len(chunk) * size), dtype))
    return np.concatenate(parts)
