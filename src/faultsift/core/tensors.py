"""The arrays of a safetensors file, mapped into memory. The library's NumPy reader knows no bfloat16."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from faultsift.core.arrays import Array
from faultsift.core.errors import FaultsiftError

_TYPES = {
    "BOOL": "?",
    "BF16": "<u2",
    **{f"F{8 * size}": f"<f{size}" for size in (2, 4, 8)},
    **{f"{kind.upper()}{8 * size}": f"<{kind}{size}" for kind in "iu" for size in (1, 2, 4, 8)},
}


def read_tensors(path: Path | str) -> tuple[dict[str, Any], dict[str, str]]:
    """The read-only arrays by name, in the file's order, and its metadata."""
    data = np.asarray(np.memmap(path, mode="r"))
    start = 8 + int.from_bytes(data[:8], "little")
    if start > len(data):
        raise FaultsiftError("It is cut short, or is not in the safetensors format. Save it again.")
    header = json.loads(data[8:start].tobytes())
    metadata, arrays = header.pop("__metadata__", None) or {}, {}
    for name, about in sorted(header.items(), key=lambda item: item[1]["data_offsets"]):
        if about["dtype"] not in _TYPES:
            raise FaultsiftError(f"The array {name!r} is of the type {about['dtype']}. Save it as float32.")
        stored = data[start:][slice(*about["data_offsets"])]
        array = stored.view(_TYPES[about["dtype"]]).reshape(about["shape"])
        arrays[name] = _Bfloats(array) if about["dtype"] == "BF16" else array
    return arrays, metadata


class _Bfloats:
    """The upper halves of float32 numbers, which are made whole when they are sliced."""

    def __init__(self, halves: Array) -> None:
        self._halves, self.shape = halves, halves.shape

    def __getitem__(self, rows: slice) -> Array:
        return (self._halves[rows].astype(np.uint32) << 16).view(np.float32)
