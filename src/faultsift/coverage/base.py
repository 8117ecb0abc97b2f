"""The interface of a coverage criterion, and the registry that finds them.

A criterion is a frozen dataclass whose fields are its options. It looks at one layer at a time, and says in
a few lines of NumPy which items each input covers. Checks, chunks, packing and orders are shared.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from faultsift.core.arrays import Bools, Floats
from faultsift.core.errors import FaultsiftError
from faultsift.core.limits import Limited
from faultsift.core.registry import Registry
from faultsift.coverage.hits import Hits, OneOf, pack
from faultsift.coverage.profiles import Profile
from faultsift.outputs.layers import Layers
from faultsift.outputs.rows import by_rows, spans
from faultsift.outputs.table import Outputs

LayerValues: TypeAlias = Sequence[ArrayLike] | Layers


@dataclass(frozen=True, kw_only=True)
class Criterion(Limited, ABC):
    """A list of things that a suite should make a network do. Its docstring's first line describes it."""

    name: ClassVar[str]
    citation: ClassVar[str] = ""
    needs_reference: ClassVar[bool] = False
    averages_layers: ClassVar[bool] = False
    """Whether coverage is the mean of the layers' shares, rather than the share of all their items."""
    counts_items: ClassVar[bool] = True
    """False if the figure is no share of items, so that it has no ceiling and gives no order."""
    caveat: ClassVar[str] = ""
    """What must be said wherever the figure is shown."""

    def learn(self, reference: Floats) -> Any:
        """What `cover` must know of one layer's values on the training set (inputs × neurons)."""
        return None

    @abstractmethod
    def cover(self, values: Floats, learned: Any) -> Bools | OneOf:
        """The items of one layer that each row of `values` (inputs × neurons) covers, as inputs × items."""

    def total(self, items: int, learned: Any) -> int:
        """What a layer's covered items are counted out of."""
        return items

    def reachable(self, items: int, learned: Any) -> int:
        """How many of a layer's items an ordinary input can cover."""
        return items

    def profile(self, layers: LayerValues, reference: LayerValues | None = None) -> Profile:
        """Measure a suite. See `faultsift.coverage.profile`."""
        tables = as_tables(layers, "layers")
        learned = self._learn_layers(reference, [table.shape[1] for table in tables])
        hits = tuple(map(self._cover_layer, tables, learned))
        return Profile(
            hits,
            tuple(self.total(layer.items, known) for layer, known in zip(hits, learned, strict=True)),
            tuple(self.reachable(layer.items, known) for layer, known in zip(hits, learned, strict=True)),
            self.averages_layers,
        )

    def _learn_layers(self, reference: LayerValues | None, widths: list[int]) -> list[Any]:
        if not self.needs_reference:
            return [None] * len(widths)
        if reference is None:
            raise FaultsiftError(
                f"{self.name} needs a reference. Give the layers' values on the training set."
            )
        tables = as_tables(reference, "reference")
        if (found := [table.shape[1] for table in tables]) != widths:
            raise FaultsiftError(
                f"The reference's layers have {found} neurons, and the suite's have {widths}. "
                "Capture both from the same network."
            )
        if not len(tables[0]):
            raise FaultsiftError(f"The reference is empty. {self.name} needs one training input or more.")
        return [self.learn(table) for table in tables]

    def _cover_layer(self, values: Floats, learned: Any) -> Hits:
        def packed(some: Floats) -> Hits:
            return pack(self.cover(some, learned))

        return replace(packed(values[:1]), data=by_rows(lambda some: packed(some).data, values))


CRITERIA: Registry[Criterion] = Registry("criterion", "faultsift.coverage.criteria", "criteria")


def item_criteria() -> list[str]:
    """The names of the criteria that count items."""
    return [name for name in CRITERIA.names() if CRITERIA.get(name).counts_items]


def profile(
    criterion: str, layers: LayerValues, reference: LayerValues | None = None, **options: object
) -> Profile:
    """Measure which of a criterion's items each input of a suite covers.

    `criterion` is a name such as ``"kmnc"``, with any `options` as keywords or as in ``"kmnc:sections=100"``.
    `layers` holds an array of inputs × neurons for each layer, read after its activation; in an array with
    more axes, every position is a neuron. Of the ``layers`` of an outputs table, the hidden ones are used.
    `reference` holds the same on the training set. No array is changed.
    """
    return CRITERIA.create(criterion, **options).profile(layers, reference)


def layers_of(outputs: Outputs, what: str = "The table") -> Layers:
    """The layers of an outputs table, which must have them."""
    if outputs.layers is None:
        raise FaultsiftError(
            f"{what} has no layers, and coverage needs every layer's neurons. "
            "Make it with `faultsift capture --layers`, and keep the layers file beside it."
        )
    return outputs.layers


def as_tables(layers: LayerValues, what: str) -> list[Floats]:
    """Each layer as a read-only array of finite inputs × neurons."""
    given = layers.select("hidden") if isinstance(layers, Layers) else layers
    if isinstance(given, np.ndarray) and given.ndim == 2:
        given = [given]
    if given is None or not len(given):
        raise FaultsiftError(
            f"{what} holds no layer. Give a list with an array of inputs × neurons for each."
        )
    tables = [_as_table(layer, f"{what}[{number}]") for number, layer in enumerate(given)]
    if len(set(lengths := [len(table) for table in tables])) > 1:
        raise FaultsiftError(f"The arrays in {what} have {lengths} rows. Give each a row for every input.")
    return tables


def _as_table(layer: ArrayLike, what: str) -> Floats:
    try:
        table = np.asarray(layer)
        if table.dtype not in (np.float32, np.float64):
            table = table.astype(np.float64)
    except (TypeError, ValueError, RuntimeError) as error:
        raise FaultsiftError(f"{what} is not an array of numbers ({error}). Give inputs × neurons.") from None
    if table.ndim < 2 or 0 in table.shape[1:]:
        raise FaultsiftError(f"{what} has shape {table.shape}. Give inputs × neurons, with a neuron or more.")
    table = table.reshape(len(table), int(np.prod(table.shape[1:])))
    table.flags.writeable = False  # of our view alone
    for rows in spans(*table.shape):
        if not (finite := np.isfinite(table[rows])).all():
            row, neuron = np.argwhere(~finite)[0] + (rows.start, 0)
            raise FaultsiftError(
                f"{what} holds {table[row, neuron]} at row {row}, neuron {neuron}. Values must be finite."
            )
    return table
