"""Hashes of inputs, each 64 bits of XXH3 in hexadecimal. Answers are tied to them, so they must not change.

One input has one digest, whatever the model, the batch and the file's format.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from PIL import Image
from xxhash import xxh3_64, xxh3_64_hexdigest

from faultsift.datasets.feed import Chunk, Pair, as_texts
from faultsift.datasets.pictures import eight_bit, open_picture
from faultsift.datasets.sounds import open_sound
from faultsift.outputs.pictures import is_picture, is_sound

_STRIP = 2**16


def input_digests(chunk: Chunk) -> list[str]:
    """Each input's digest. A table's row is all its columns, since another model may read others."""
    inputs = chunk.inputs
    if chunk.digests is not None:
        return chunk.digests
    if chunk.is_text:
        return [xxh3_64_hexdigest(_content(text)) for text in inputs]
    if isinstance(inputs, Mapping):
        rows = (dict(zip(inputs, row, strict=True)) for row in zip(*inputs.values(), strict=True))
        return [xxh3_64_hexdigest(b"".join(map(_content, _unpadded(row)))) for row in rows]
    if hasattr(inputs, "tocsr"):
        matrix = inputs.tocsr().sorted_indices()
        matrix.eliminate_zeros()
        entries = np.column_stack([matrix.indices, matrix.data]).astype(np.float64)
        return [xxh3_64_hexdigest(row.tobytes()) for row in np.split(entries, matrix.indptr[1:-1])]
    if isinstance(inputs, np.ndarray) and inputs.dtype != object:
        flat: Any = np.ascontiguousarray(inputs).reshape(len(chunk), -1)
        return list(map(xxh3_64_hexdigest, flat))
    frame = inputs if isinstance(inputs, pd.DataFrame) else pd.DataFrame(np.reshape(inputs, (len(chunk), -1)))
    columns = dict(frame.items()) | ({} if chunk.attributes is None else dict(chunk.attributes.items()))
    cells = (cell_texts(columns[name]) for name in sorted(columns, key=str))
    return list(map(xxh3_64_hexdigest, pc.binary_join_element_wise(*cells, b"\0").to_pylist()))


def picture_digest(picture: Image.Image) -> str:
    """Of a picture at its own size, in the fewest channels that hold it, before any model's preparation."""
    bands = [band.tobytes() for band in eight_bit(picture).split()]
    if len(bands) == 4 and not bands[3].strip(b"\xff"):
        bands.pop()
    hasher = xxh3_64()
    for band in bands[:1] if bands == bands[:1] * 3 else bands:
        for strip in np.array_split(np.frombuffer(band, np.uint8), 1 + len(band) // _STRIP):
            hasher.update(np.divide(strip, 255, dtype=np.float32).data)  # as an array of it would be hashed
    return hasher.hexdigest()


def cell_texts(column: pd.Series) -> pa.Array:
    """A column as bytes that owe nothing to its type. A fraction keeps a float32's digits, as files do."""
    if column.dtype.kind == "O":
        column = column.astype(object).convert_dtypes()
    if column.dtype.kind in "biuf":
        values = column.to_numpy(np.float64, na_value=np.nan)
        with np.errstate(over="ignore"):
            values = np.where(values == np.rint(values), values, values.astype(np.float32))
        return pa.array(values, from_pandas=True).cast(pa.string()).fill_null("").cast(pa.binary())
    if column.dtype.kind == "M":
        column = column.map(lambda time: str(time).removesuffix(" 00:00:00"), na_action="ignore")
    return pa.array(map(_content, column.astype(object).where(column.notna(), "")), pa.binary())


def _unpadded(row: dict[str, Any]) -> list[Any]:
    if np.ndim(mask := row.get("attention_mask", 0)) != 1:
        return list(row.values())
    return [part[mask != 0] if np.shape(part) == np.shape(mask) else part for part in row.values()]


def _content(cell: Any) -> bytes:
    """The path of a picture or a clip stands for its content, which may be replaced under its name."""
    if isinstance(cell, str) and is_picture(cell):
        with suppress(OSError):
            cell = open_picture(Path(cell))
    elif isinstance(cell, str) and is_sound(cell):
        with suppress(OSError):
            cell = open_sound(Path(cell))[0]
    if isinstance(cell, Image.Image):
        return picture_digest(cell).encode()
    if isinstance(cell, np.ndarray | np.number | np.bool_) and cell.dtype != object:
        return cell.tobytes()
    if isinstance(cell, Pair) and "\n\n" in cell.parts[0] + "\n":  # joined, it would be ambiguous
        cell = "\0".join(cell.parts)
    return (cell if isinstance(cell, str) else as_texts([cell])[0]).encode(errors="surrogatepass")
