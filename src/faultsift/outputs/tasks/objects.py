"""The base of tasks whose labels are not numbers of one shape: a text, or any number of boxes or spans."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from faultsift.core.arrays import Array, Bools
from faultsift.outputs.tasks.base import Label, NoAnswer, Task, given
from faultsift.outputs.texts import writable

_NUMBERS = frozenset({float, int, bool})


@dataclass(frozen=True, eq=False)
class ObjectTask(Task):
    """Its columns, predictions and labels are arrays of texts or tuples, with None for no label.

    A member writes `parse`, `show`, `predict` and `compare`. A fault is a row with any error.
    """

    @abstractmethod
    def compare(self, predicted: Any, label: Any, of: int | None) -> tuple[float, float, float, float]:
        """One row's hits, misses, extras and errors: of the class numbered `of`, or of everything."""

    @classmethod
    def checked_columns(cls, columns: Mapping[str, Any]) -> dict[str, Array]:
        return {name: _objects(cells) for name, cells in columns.items()}

    def stack(self, labels: Sequence[Label | NoAnswer | None]) -> Array:
        return _objects(given(labels, None))

    def labelled(self, labels: Array) -> Bools:
        return np.array([label is not None for label in labels], bool)

    def count(self, predicted: Array, labels: Array, of: int | None) -> Any:
        rows = [self.compare(*pair, of) for pair in zip(predicted, labels, strict=True)]
        return np.reshape(rows, (-1, 4)).T

    def wrong(self, predicted: Array, labels: Array) -> Bools:
        return self.counts(predicted, labels).errors > 0


def _objects(cells: Any) -> Array:
    """One element a row, however long it is."""
    return np.fromiter(map(frozen, cells), object)


def frozen(cell: Any) -> Any:
    """A label or a cell with tuples for its lists, as it was before it became JSON."""
    if type(cell) in _NUMBERS:
        return cell
    if isinstance(cell, str):
        return writable(cell)
    cell = cell.tolist() if hasattr(cell, "tolist") else cell
    if isinstance(cell, (list, tuple)):  # a box is mostly numbers, which need no call
        return tuple([each if type(each) in _NUMBERS else frozen(each) for each in cell])
    return cell
