"""Which items each input covers in one layer, in two compact forms.

A table of inputs × items is far too large to hold as it is: 26,000 inputs on 7,000 neurons with 1,000
sections each would take 182 GB. `Bits` packs any such table, and `Slots` stores one small number for each
group of items of which an input covers at most one.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from faultsift.core.arrays import Array, Bools, Ints
from faultsift.outputs.rows import spans


class OneOf(NamedTuple):
    """Coverage in which an input covers at most one of `size` items in each column."""

    choices: Ints
    """Inputs × columns: the item, from 0 to ``size - 1``, or -1 for none."""
    size: int


@dataclass(frozen=True, eq=False)
class Hits(ABC):
    """A table of inputs × items, with a row of `data` for each input."""

    data: Array
    items: int

    @abstractmethod
    def counts(self) -> Ints:
        """How many items each input covers."""

    @abstractmethod
    def covered(self) -> Bools:
        """Whether some input covers each item."""

    @abstractmethod
    def growth(self) -> Ints:
        """How many items the first 1, 2, … inputs cover together."""

    @classmethod
    @abstractmethod
    def greedy(cls, layers: Sequence[Self], priority: Ints, limit: int) -> Ints:
        """Up to `limit` rows, each adding the most items; ties go to the row that `priority` lists first."""

    def take(self, rows: Ints) -> Self:
        return replace(self, data=self.data[rows])


class Bits(Hits):
    """One bit an item, in 64-bit words."""

    @classmethod
    def pack(cls, table: Bools) -> Self:
        rows, items = table.shape
        data = np.zeros((rows, -(-items // 64) * 8), np.uint8)
        data[:, : -(-items // 8)] = np.packbits(table, axis=1)
        return cls(data.view(np.uint64), items)

    def counts(self) -> Ints:
        return np.bitwise_count(self.data).sum(axis=1, dtype=np.int64)

    def covered(self) -> Bools:
        union = np.bitwise_or.reduce(self.data, axis=0)
        return np.unpackbits(union.view(np.uint8), count=self.items).view(np.bool_)

    def growth(self) -> Ints:
        return np.bitwise_count(np.bitwise_or.accumulate(self.data, axis=0)).sum(axis=1, dtype=np.int64)

    @classmethod
    def greedy(cls, layers: Sequence[Self], priority: Ints, limit: int) -> Ints:
        from faultsift.coverage.greedy import greedy_bits

        return greedy_bits(np.hstack([layer.data for layer in layers]), priority, limit)


class Slots(Hits):
    """One code a column: 0 for no item, or else 1 + the item's number within the column."""

    @classmethod
    def pack(cls, table: OneOf) -> Self:
        dtype = np.uint16 if table.size <= np.iinfo(np.uint16).max else np.uint32
        return cls((table.choices + 1).astype(dtype), table.choices.shape[1] * table.size)

    @property
    def _codes(self) -> int:
        """How many codes a column has, counting 0."""
        return self.items // self.data.shape[1] + 1

    def counts(self) -> Ints:
        return np.count_nonzero(self.data, axis=1)

    def covered(self) -> Bools:
        seen = np.zeros((self.data.shape[1], self._codes), np.bool_)
        starts = np.arange(0, seen.size, self._codes)
        for rows in spans(*self.data.shape):
            seen.ravel()[self.data[rows] + starts] = True
        return seen[:, 1:].ravel()

    def growth(self) -> Ints:
        inputs, columns = self.data.shape
        first = np.full((columns, self._codes), inputs)
        starts, numbers = np.arange(0, first.size, self._codes), np.arange(inputs)
        for rows in spans(inputs, columns):
            np.minimum.at(first.ravel(), (self.data[rows] + starts).ravel(), numbers[rows].repeat(columns))
        return np.bincount(first[:, 1:].ravel(), minlength=inputs + 1)[:inputs].cumsum()

    @classmethod
    def greedy(cls, layers: Sequence[Self], priority: Ints, limit: int) -> Ints:
        from faultsift.coverage.greedy import greedy_slots

        codes = np.hstack([layer.data for layer in layers])
        sizes = np.concatenate([np.full(layer.data.shape[1], layer._codes) for layer in layers])
        holders = np.empty(codes.shape[::-1], np.uint16 if len(codes) <= 1 << 16 else np.uint32)
        return greedy_slots(codes, np.concatenate([[0], sizes.cumsum()]), holders, priority, limit)


def pack(table: Bools | OneOf) -> Hits:
    """The compact form of what a criterion reports."""
    return Slots.pack(table) if isinstance(table, OneOf) else Bits.pack(table)
