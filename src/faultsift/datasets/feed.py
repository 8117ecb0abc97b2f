"""A user's inputs as a stream of chunks, so that no more than one is in memory."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice, takewhile
from typing import Any, Self, TypeAlias

import numpy as np

from faultsift.core.arrays import Array
from faultsift.core.errors import FaultsiftError
from faultsift.datasets.examples import Examples
from faultsift.outputs.chats import as_messages, conversation

Results: TypeAlias = dict[str, Array]
"""What a model makes of a chunk: named arrays, each with a row per input."""
Advance: TypeAlias = Callable[[int], None]
"""Hears how many more inputs are done."""

TEXTS_A_CHUNK = 1024

_VALUES_A_CHUNK = 2**21


class Pair(str):
    """Two texts that are one input. It reads as both, with an empty line between."""

    parts: tuple[str, str]

    def __new__(cls, first: str, second: str) -> Self:
        pair = super().__new__(cls, f"{first}\n\n{second}")
        pair.parts = first, second
        return pair

    def __reduce__(self) -> tuple[Any, ...]:
        return Pair, self.parts


class Chat(str):
    """Messages that are one input. It reads as their conversation."""

    messages: list[dict[str, Any]]


@dataclass(frozen=True, eq=False)
class Chunk:
    """Some consecutive inputs. Each column is None, or has an entry per input."""

    inputs: Any
    """An array, an object array of texts, a data frame, or a mapping of keywords to arrays."""
    ids: Any = None
    labels: Any = None
    """As the user wrote them."""
    paths: Any = None
    pictures: Any = None
    """The PIL images that the inputs were made from, where they have no paths."""
    digests: Any = None
    """Those of the pictures that the inputs were made from."""
    kind: Any = None
    source: Any = None
    attributes: Any = None
    """A data frame or an Arrow table of the user's other columns."""
    encoded: Any = None
    outputs: Any = None
    """The texts that a model gave for them, where those are to be encoded too."""
    start: int = 0
    """How many inputs come before it in its feed."""

    def __len__(self) -> int:
        return count_rows(self.inputs)

    @property
    def is_text(self) -> bool:
        return are_texts(self.inputs)

    @property
    def columns(self) -> dict[str, Any]:
        return {name: column for name, column in vars(self).items() if column is not None and name != "start"}

    @property
    def row_numbers(self) -> range:
        return range(self.start, self.start + len(self))

    def place(self, row: int) -> str:
        """A row, as messages name it."""
        return f"input {self.start + row}" + (f" ({self.ids[row]})" if self.ids is not None else "")

    def part(self, start: int, stop: int) -> "Chunk":
        """Some consecutive rows, as views."""
        columns = {name: take_rows(column, slice(start, stop)) for name, column in self.columns.items()}
        return Chunk(**columns, start=self.start + start)

    def head(self) -> "Chunk":
        """The first input alone."""
        return self.part(0, 1)


@dataclass(frozen=True, eq=False)
class Feed:
    """Chunks of inputs, which can be read once."""

    chunks: Iterator[Chunk]
    total: int | None
    classes: tuple[str, ...] = ()
    """The classes that the data name, in the order in which training tools would number them."""
    numbered: bool = False
    """Whether labels are class numbers for certain, and so never names."""
    from_folders: bool = False
    """Whether labels are the names of subfolders, which need not be classes at all."""
    name: str = "the inputs"
    encoder: str | None = None
    """What made the chunks' `encoded`."""
    reread: Callable[[], Iterator[Chunk]] | None = None
    """Reads a file's chunks once more."""

    def with_texts(self) -> tuple["Feed", Iterator[str]]:
        """The feed to go on with, and all its texts beforehand, if it has any."""
        read = list(islice(self.chunks, 1))
        if read and read[0].is_text and not self.reread:
            read += self.chunks
        ahead = self.reread() if self.reread else read
        texts = (text for chunk in ahead if chunk.is_text for text in chunk.inputs)
        return replace(self, chunks=chain(read, self.chunks)), texts


def no_progress(count: int) -> None:
    """An `Advance` that shows nothing."""


def are_texts(inputs: Any) -> bool:
    """Whether `inputs` is an object array of texts."""
    return isinstance(inputs, np.ndarray) and inputs.dtype == object and inputs.ndim == 1


def first_array(inputs: Any) -> Any:
    """`inputs`, or the first of its parts if it is a mapping or a tuple of arguments."""
    parts = (
        inputs.values() if isinstance(inputs, Mapping) else inputs if isinstance(inputs, tuple) else [inputs]
    )
    return next(iter(parts))


def count_rows(inputs: Any) -> int:
    """How many inputs an array, or a mapping of arrays, holds."""
    first = first_array(inputs)
    return first.shape[0] if hasattr(first, "shape") else len(first)


def take_rows(inputs: Any, rows: slice | Array) -> Any:
    """Some rows of an array, a data frame or a mapping of arrays."""
    if isinstance(inputs, Mapping):
        return {name: take_rows(array, rows) for name, array in inputs.items()}
    return inputs.iloc[rows] if hasattr(inputs, "iloc") else inputs[rows]


def rows_a_chunk(shape: Sequence[int]) -> int:
    """How many inputs of `shape` make a chunk: a power of two, so that batches divide it."""
    fitting = min(4096, max(32, _VALUES_A_CHUNK // max(1, int(np.prod(shape)))))
    return 1 << (fitting.bit_length() - 1)


def in_chunks(whole: Chunk) -> Iterator[Chunk]:
    """Inputs that are already in memory, as views."""
    size = TEXTS_A_CHUNK if whole.is_text else rows_a_chunk(first_array(whole.inputs).shape[1:])
    return (whole.part(start, start + size) for start in range(0, len(whole), size))


def numbered_chunks(feed: Feed) -> Iterator[Chunk]:
    """A feed's chunks, each with its `start`. A feed with none is refused."""
    start = 0
    for chunk in feed.chunks:
        yield replace(chunk, start=start)
        start += len(chunk)
    if not start:
        raise FaultsiftError(f"There is nothing in {feed.name}. Give at least one input.")


def shard_rows(shard: tuple[int, int], total: int) -> slice:
    """For ``(i, n)``, the rows of part i, counted from 0, of n consecutive parts of like size."""
    number, count = shard
    if not 0 <= number < count:
        raise FaultsiftError(f"There is no shard {number} of {count}. Count them from 0.")
    return slice(total * number // count, total * (number + 1) // count)


def within(chunks: Iterable[Chunk], rows: slice) -> Iterator[Chunk]:
    """Some `rows` of numbered chunks. Those without ids get the row numbers that they have in the whole."""
    for chunk in takewhile(lambda chunk: chunk.start < rows.stop, chunks):
        if len(part := chunk.part(max(0, rows.start - chunk.start), rows.stop - chunk.start)):
            yield replace(part, ids=list(map(str, part.row_numbers))) if part.ids is None else part


def regrouped(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """A loader's small batches, joined into chunks wherever they are arrays of one shape."""
    for shape, alike in groupby(chunks, _input_shape):
        if shape is None:
            yield from alike
            continue
        waiting: list[Chunk] = []
        count = 0
        for chunk in alike:
            waiting.append(chunk)
            if (count := count + len(chunk)) >= (TEXTS_A_CHUNK if chunk.is_text else rows_a_chunk(shape)):
                yield _joined(waiting)
                waiting, count = [], 0
        if waiting:
            yield _joined(waiting)


def _input_shape(chunk: Chunk) -> tuple[int, ...] | None:
    return chunk.inputs.shape[1:] if isinstance(chunk.inputs, np.ndarray) else None


def _joined(chunks: Sequence[Chunk]) -> Chunk:
    held: dict[str, Any] = {n: np.concatenate([getattr(c, n) for c in chunks]) for n in chunks[0].columns}
    return Chunk(**held)


def feed_examples(examples: Examples) -> Feed:
    labels = examples.values if examples.labels is None else examples.labels
    whole = Chunk(examples.inputs, examples.ids, labels, kind=examples.kind, source=examples.source)
    return Feed(in_chunks(whole), len(examples), examples.classes, numbered=True)


def joined_texts(columns: Sequence[Any]) -> Array:
    """The texts of one column, or the pairs of two. Further columns join the second."""
    first, *rest = map(as_texts, columns)
    return np.fromiter(map(Pair, first, map("\n\n".join, zip(*rest, strict=True))), object) if rest else first


def model_input(name: str, arrays: Mapping[str, Any], arguments: Sequence[str]) -> Any:
    """The array `name`. If others are named as a model's further `arguments`, all of them by keyword."""
    further = {key: arrays[key] for key in arguments[1:] if key in arrays and key != name}
    return {arguments[0]: arrays[name], **further} if further else arrays[name]


def is_chat(cell: Any) -> bool:
    return isinstance(cell, list | dict) and bool(as_messages(cell))


def as_texts(cells: Any) -> Array:
    """An object array of strings, in which a missing cell is the empty text."""
    return np.fromiter(map(_as_text, cells), object)


def _as_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell if isinstance(cell, Pair | Chat) else str(cell)
    if messages := as_messages(cell):
        chat = Chat(conversation(messages))
        chat.messages = messages
        return chat
    return "" if cell is None or type(cell).__name__ == "NAType" or np.any(cell != cell) else str(cell)
