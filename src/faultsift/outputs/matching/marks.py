"""Checksums of what each input is, which survive a change of file format."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa

from faultsift.core.arrays import Array
from faultsift.outputs.arrow import is_text, to_vector
from faultsift.outputs.content import Content
from faultsift.outputs.pictures import is_media
from faultsift.outputs.texts import Texts, as_text

Marks: TypeAlias = Mapping[str, Array]
"""By name, a checksum for each row, or 0 where the row has no such part.

The names are ``text``, ``digest``, a picture's ``path`` and ``file name``, and each attribute's behind `OWN`.
"""

OWN = ":"
_MOST_ATTRIBUTES = 32
"""Further ones share one checksum."""
_OF_THE_RUN = re.compile(
    r"(.*_)?(latency|elapsed|tokens|correct|error|err|loss|residual|confidence|entropy|margin|perplexity)(_.*)?"
    r"|(pred|predicted|prediction|prob|logprob|inference|scored|run|request|response|finish)(_.*)?"
    r"|(model_.*|.*_ms|score|rank|timestamp|unnamed_\d+)"
)
"""Attributes that tell of a model's run, and not of its input."""
_MAY_VARY = re.compile(r"(.*_)?(price|cost|usd|duration|seconds|time|date|at|model|version|score)(_.*)?")
_INPUT_MARKS: WeakKeyDictionary[Texts, dict[str, Array]] = WeakKeyDictionary()
"""They cost a hash a row, and one command asks for them several times."""
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def marks_of(content: Content) -> dict[str, Array]:
    """The parts that a table's inputs have."""
    marks: dict[str, Array] = {}
    if (inputs := content.texts.get("input")) is not None:
        if inputs not in _INPUT_MARKS:
            _INPUT_MARKS[inputs] = _input_marks(inputs.values)
        marks |= _INPUT_MARKS[inputs]
    if (digests := content.text("digest")) is not None:
        marks["digest"] = checksums(digests)
    if len(content.frames.get("attributes", ())) == len(content):  # a streamed file keeps only their names
        marks |= attribute_marks(content.named("attributes"))
    return {name: mark for name, mark in marks.items() if mark.any()}


def attribute_marks(columns: Mapping[str, pa.ChunkedArray]) -> dict[str, Array]:
    names = sorted(name for name in columns if not _OF_THE_RUN.fullmatch(_plain(name)))
    marks = {OWN + name: _values(columns[name]) for name in names[:_MOST_ATTRIBUTES]}
    if rest := names[_MOST_ATTRIBUTES:]:
        title = f"{OWN}{rest[0]} to {rest[-1]}, {len(rest)} columns"
        marks[title] = combined(_values(columns[name]) for name in rest)
    return {name: (mark >> 32).astype(np.uint32) | 1 for name, mark in marks.items()}


def may_vary(name: str) -> bool:
    """Whether the same inputs may differ in this part throughout, as when a folder of pictures has moved."""
    return name in ("path", "digest") or bool(name.startswith(OWN) and _MAY_VARY.fullmatch(_plain(name)))


def checksum(text: str | None) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=6).hexdigest() if text else ""


def checksums(texts: Iterable[str | None]) -> Array:
    return np.array([int(checksum(text) or "0", 16) for text in texts], dtype=np.uint64)


def combined(marks: Iterable[Array]) -> Array:
    """One checksum of several."""
    total: Array = np.zeros(1, dtype=np.uint64)
    for mark in marks:
        total = (total ^ (total >> 29) ^ mark ^ (mark.astype(np.uint64) >> 32)) * _MIXER
    return total


def _input_marks(inputs: Array) -> dict[str, Array]:
    pictures = np.array([bool(text) and is_media(text) for text in inputs], dtype=bool)
    whole = checksums(inputs)
    marks = {"text": whole * ~pictures, "path": whole * pictures, "file name": np.zeros_like(whole)}
    marks["file name"][pictures] = checksums(re.split(r"[/\\]", path)[-1] for path in inputs[pictures])
    return marks


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def _values(column: pa.ChunkedArray) -> Array:
    """A number has one checksum, be it text, whole, or of single or double precision."""
    with suppress(pa.ArrowException):
        numbers = to_vector(column.cast(pa.float64(), safe=False).combine_chunks())
        with np.errstate(over="ignore", invalid="ignore"):
            numbers = np.where(numbers % 1 == 0, numbers, numbers.astype(np.float32)) + 0.0
        return combined([np.where(np.isnan(numbers), np.nan, numbers).view(np.uint64)])
    if is_text(column.type):
        coded = column.combine_chunks().dictionary_encode(null_encoding="encode")
        return combined([checksums(coded.dictionary.to_pylist())[to_vector(coded.indices)]])
    return combined([checksums(map(as_text, column.to_pylist()))])
