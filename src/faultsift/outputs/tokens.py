"""Many texts as numbered words, made without a Python string for each word."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from faultsift.core.arrays import Bools, Ints
from faultsift.outputs.arrow import from_texts, to_vector

if TYPE_CHECKING:
    from scipy import sparse

_ROW_BITS = 11
BLOCK = 1 << _ROW_BITS
"""How many texts are worked on at once."""
_ENDS = 1_500


@dataclass(frozen=True)
class Tokens:
    """The words of some texts, in order.

    A *phrase* is a word or two that follow each other. A word's number is its place in the vocabulary, and
    the numbers of pairs come after those.
    """

    vocabulary: list[str]
    """Sorted, so that no number depends on the order of the texts."""
    words: Ints
    lengths: Ints
    """How many of the `words` each text has."""

    @classmethod
    def of(cls, texts: Iterable[str], word: str, plain: Callable[[str], str] = str.lower) -> "Tokens":
        """The matches of the pattern `word`, which holds no white space, once the texts are made `plain`.

        Arrow cuts the texts at white space, so that the pattern need see each distinct piece only once.
        """
        import pyarrow.compute as pc

        left, blocks, ends = iter(texts), [], []
        while block := list(islice(left, BLOCK)):
            pieces = pc.ascii_split_whitespace(from_texts(block))
            blocks.append(pieces.flatten().dictionary_encode())
            ends.append(to_vector(pieces.offsets).copy())
        if not blocks:
            return cls([], np.empty(0, np.int32), np.empty(0, np.int64))
        blocks = pa.chunked_array(blocks).unify_dictionaries().chunks
        lines = plain("\n".join([*blocks[0].dictionary.to_pylist(), ""]))
        found = from_texts(re.findall(rf"\n|{word}", lines)).dictionary_encode()
        order = pc.array_sort_indices(found.dictionary)  # a line break comes first
        numbers = np.argsort(to_vector(order)).astype(np.int32)[to_vector(found.indices)] - 1
        vocabulary, breaks = found.dictionary.take(order[1:]).to_pylist(), np.flatnonzero(numbers < 0)
        of_pieces = cls(vocabulary, numbers[numbers >= 0], np.diff(breaks, prepend=-1) - 1)
        words, lengths = [], []
        for encoded, offsets in zip(blocks, ends, strict=True):
            taken = of_pieces.take(to_vector(encoded.indices))
            words.append(taken.words)
            lengths.append(np.diff(taken.starts()[offsets]))
        del blocks, encoded, pieces
        pa.default_memory_pool().release_unused()
        return cls(vocabulary, np.concatenate(words), np.concatenate(lengths))

    def __len__(self) -> int:
        return len(self.lengths)

    def starts(self) -> Ints:
        """Where each text's words begin, and where the last one's end."""
        return np.append(0, np.cumsum(self.lengths))

    def rows(self) -> Ints:
        """The text of each word."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def take(self, rows: Ints) -> "Tokens":
        lengths = self.lengths[rows]
        return Tokens(self.vocabulary, self.words[runs(self.starts()[rows], lengths)], lengths)

    def blocks(self) -> Iterator["Tokens"]:
        """`BLOCK` texts at a time."""
        starts = self.starts()
        for first in range(0, len(self), BLOCK):
            end = min(first + BLOCK, len(self))
            yield Tokens(self.vocabulary, self.words[starts[first] : starts[end]], self.lengths[first:end])

    def distinct(self) -> "Tokens":
        """Each text's words once, in the vocabulary's order."""
        words, lengths = [], []
        for block in self.blocks():
            keys = np.sort(block.rows() << 32 | block.words)
            keys = keys[np.diff(keys, prepend=-1) > 0]
            words.append(keys.astype(np.int32))
            lengths.append(np.bincount(keys >> 32, minlength=len(block)))
        return Tokens(self.vocabulary, np.concatenate(words), np.concatenate(lengths))

    def followed_by(self, other: "Tokens") -> "Tokens":
        """The texts of both, under one vocabulary."""
        numbers = {word: at for at, word in enumerate(sorted({*self.vocabulary, *other.vocabulary}))}
        words = [np.fromiter(map(numbers.get, one.vocabulary), np.int32)[one.words] for one in (self, other)]
        return Tokens(list(numbers), np.concatenate(words), np.append(self.lengths, other.lengths))

    def common(self, least: int, *, pairs: bool = True) -> Ints:
        """The phrases that occur at least `least` times, in rising order. Without `pairs`, only words."""
        totals = np.zeros(len(self.vocabulary), dtype=np.int64)
        np.add.at(totals, self.words, 1)
        is_common = totals >= least
        if not pairs:
            return np.flatnonzero(is_common)
        found = np.concatenate([block._pairs(is_common[block.words])[1] for block in self.blocks()])
        found.sort()
        later = found[least - 1 :]
        repeated = later[later == found[: len(later)]]
        return np.append(np.flatnonzero(is_common), repeated[np.diff(repeated, prepend=-1) > 0])

    def counts(self, phrases: Ints) -> Iterator["sparse.csr_array"]:
        """For each of the `blocks`, texts × `phrases`: how often each occurs. They are some of `common`."""
        from scipy import sparse

        is_paired = np.zeros(len(self.vocabulary), dtype=bool)
        leading, following = np.divmod(phrases[phrases >= len(is_paired)], len(is_paired))
        is_paired[leading - 1] = is_paired[following] = True
        for block in self.blocks():
            rows = block.rows()
            places, pairs = block._pairs(is_paired[block.words])
            keys = np.append(block.words, pairs) << _ROW_BITS | np.append(rows, rows[places])
            keys, counts = np.unique(keys, return_counts=True)
            # Sorted like this, each phrase's texts lie together.
            first, end = (np.searchsorted(keys, each << _ROW_BITS) for each in (phrases, phrases + 1))
            starts = np.append(0, np.cumsum(end - first))
            kept = runs(first, end - first)
            held = counts[kept].astype(np.float32), (keys[kept] % (1 << _ROW_BITS)).astype(np.int32)
            yield sparse.csc_array((*held, starts.astype(np.int32)), (len(block), len(phrases))).tocsr()

    def spell(self, phrase: int) -> str:
        first, second = divmod(phrase, len(self.vocabulary))
        return f"{self.vocabulary[first - 1]} {self.vocabulary[second]}" if first else self.vocabulary[second]

    def _pairs(self, wanted: Bools) -> tuple[Ints, Ints]:
        """Where two `wanted` words follow each other in one text, and the numbers of those pairs."""
        is_first = np.zeros(len(self.words) + 1, dtype=bool)
        is_first[self.starts()] = True
        places = np.flatnonzero(wanted[:-1] & wanted[1:] & ~is_first[1:-1])
        return places, (self.words[places] + np.int64(1)) * len(self.vocabulary) + self.words[places + 1]


def shortened(text: str) -> str:
    """Of a long text, only both ends are read."""
    return text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]} {text[-_ENDS:]}"


def runs(starts: Ints, lengths: Ints) -> Ints:
    """The numbers from each of the `starts` on, as many as its length, one run after another."""
    numbers = np.repeat(starts + lengths - np.cumsum(lengths), lengths)
    numbers += np.arange(len(numbers))
    return numbers


def is_among(values: Ints, rising: Ints) -> Bools:
    """`numpy.isin`, several times faster where both are sorted or nearly so. No value is negative."""
    return np.append(rising, -1)[np.searchsorted(rising, values)] == values
