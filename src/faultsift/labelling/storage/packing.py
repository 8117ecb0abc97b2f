"""Arrays, masks of rows and audit rounds as the short text that a campaign's file keeps."""

import base64
import zlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from faultsift.core.arrays import Array, Bools
from faultsift.labelling.audit.sampling import Round


def deflated(array: Array, level: int = zlib.Z_DEFAULT_COMPRESSION) -> str:
    return base64.b64encode(zlib.compress(np.ascontiguousarray(array).data, level)).decode()


def inflated(text: str, dtype: Any = np.uint8, size: int = 0) -> Array:
    """A flat array. Given its `size`, a large one is not copied as it grows."""
    return np.frombuffer(
        zlib.decompress(base64.b64decode(text), bufsize=size * np.dtype(dtype).itemsize + 1), dtype
    )


def pack(mask: Bools) -> str:
    """`State.mask` is the inverse."""
    return deflated(np.packbits(mask))


def round_to_json(round_: Round) -> dict[str, Any]:
    steps = None if round_.steps is None else deflated(round_.steps)
    return vars(round_) | {"frame": pack(round_.frame), "steps": steps}


def round_from_json(kept: Mapping[str, Any], mask: Callable[[str], Bools]) -> Round:
    arrays = {name: np.array(kept[name], dtype=np.int64) for name in ("outside", "rows", "strata", "sizes")}
    steps = inflated(kept["steps"]) if kept.get("steps") else None
    return Round(**{**kept, **arrays, "frame": mask(kept["frame"]), "steps": steps})
