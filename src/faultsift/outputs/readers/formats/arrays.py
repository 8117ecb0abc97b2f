"""Named arrays with a row for each input, as NumPy and safetensors save them. Nothing is unpickled."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from faultsift.core.arrays import Array
from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.tensors import read_tensors
from faultsift.outputs.checks import check_width, chunk_rows, shown
from faultsift.outputs.readers.formats.base import FORMATS, Format
from faultsift.outputs.readers.names import BARE, key
from faultsift.outputs.readers.raw import RawTable
from faultsift.outputs.texts import as_text


@FORMATS.register("numpy")
class Numpy(Format):
    """One array, which is mapped into memory, or an archive of several, which are loaded."""

    suffixes: ClassVar[tuple[str, ...]] = (".npy", ".npz")
    start: ClassVar[bytes | None] = rb"\x93NUMPY|PK.*\.npy"

    def arrays(self, path: Path) -> dict[str, Array]:
        if isinstance(held := np.load(path, mmap_mode="r"), np.ndarray):
            return {name: held[name] for name in held.dtype.names or ()} or {BARE: held}
        arrays = {}
        with held:
            for name in (name for name in held if not (self.skip and self.skip(name))):
                try:
                    arrays[name] = held[name]
                except ValueError as error:
                    raise FaultsiftError(
                        f"The array {shown(name)} is damaged, or holds Python objects, which are never "
                        "unpickled. Save it with .astype(str) or .astype(float)."
                    ) from error
        return arrays

    def tables(self, path: Path) -> Iterator[RawTable]:
        arrays = {name: array for name, array in self.arrays(path).items() if getattr(array, "shape", ())}
        classes = None
        for name in [name for name in arrays if key(name) in ("classes", "class_names")]:
            classes = [as_text(item) or "" for item in arrays.pop(name)[:].ravel().tolist()]
        if len(counts := {array.shape[0] for array in arrays.values()}) != 1:
            shapes = listing(f"{name} {array.shape}" for name, array in arrays.items()) or "none"
            raise FaultsiftError(f"Its arrays are {shapes}. Give each a row per input.")
        count, width = counts.pop(), sum(math.prod(array.shape[1:]) for array in arrays.values())
        check_width("scores", width if len(arrays) == 1 else 0)
        size = max(count, 1) if self.whole else chunk_rows(width)
        for start in range(0, max(count, 1), size):
            end = min(count, start + size)
            columns = {name: np.asarray(array[start:end]) for name, array in arrays.items()}
            yield RawTable(path, columns, range(start, end), classes=classes)


@FORMATS.register("safetensors")
class Safetensors(Numpy):
    """Its metadata may name the classes."""

    suffixes = (".safetensors",)
    start = None

    def arrays(self, path: Path) -> dict[str, Any]:
        arrays, metadata = read_tensors(path)
        if classes := metadata.get("classes"):
            arrays["classes"] = np.array(json.loads(classes), str)
        return arrays
