"""The one way to run a torch module: inputs to tensors on its device, in batches, with plain errors."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from faultsift.core.arrays import Array
from faultsift.core.errors import FaultsiftError, describe
from faultsift.datasets.feed import (
    Advance,
    Results,
    are_texts,
    count_rows,
    first_array,
    no_progress,
    take_rows,
)
from faultsift.networks.modules.network import Network
from faultsift.networks.running.batch_size import Batches
from faultsift.networks.running.device import device_of, dtype_of

T = TypeVar("T")


_TEXTS_A_BATCH = 32
_VALUES_A_BATCH = 2**17
_GPU_FACTOR = 8


class Runner:
    """Runs `model` where it is, so use it inside `evaluating`.

    Without a `batch_size` the first inputs decide one. `preprocess` encodes a list of texts for a model that
    does not encode its own.
    """

    def __init__(
        self, model: nn.Module, batch_size: int | None = None, preprocess: Callable[[Any], Any] | None = None
    ) -> None:
        self.model, self.device, self.preprocess = model, device_of(model), preprocess
        self._dtype = dtype_of(model)
        self._batches = None if batch_size is None else Batches(batch_size)

    def batch(self, inputs: Any) -> Any:
        """Inputs as the model's argument, on its device: floats in its own type, and a copy."""
        if are_texts(inputs):
            own = self.preprocess is None or isinstance(self.model, Network)
            inputs = self.model.encode(inputs) if own else self.preprocess(list(inputs))  # type: ignore
        return self._moved(inputs)

    def map(self, inputs: Any, work: Callable[[slice], T], *, alone: bool = False) -> Iterator[T]:
        """What `work` makes of the rows of each batch of `inputs`; with `alone`, of each single row."""
        if self._batches is None and count_rows(inputs):
            self._batches = Batches(self._default_size(first_array(inputs)))
        batches = self._batches if self._batches and not alone else Batches(1)
        try:
            yield from batches.run(count_rows(inputs), work)
        except FaultsiftError:
            raise
        except (RuntimeError, ValueError, TypeError, IndexError, AssertionError) as error:
            raise model_failure(inputs, error, self.device) from error

    def collect(
        self,
        inputs: Any,
        work: Callable[[Any], Mapping[str, Any]],
        advance: Advance = no_progress,
        *,
        alone: bool = False,
    ) -> Results:
        """The tensors or arrays that `work` makes of batches of `inputs`, joined, and without gradients."""
        order, together = None, 0 if alone else count_rows(inputs)
        if are_texts(inputs):
            own = self.model if isinstance(self.model, Network) else None
            lone = own.runs_alone(inputs) if own is not None and not alone else np.full(len(inputs), alone)
            order = np.lexsort((-self._lengths(inputs), lone))  # longest first, to run out of memory early
            inputs, together = inputs[order], len(inputs) - int(lone.sum())

        @torch.no_grad()
        def arrays(some: Any, rows: slice) -> Results:
            results = {name: _as_array(values) for name, values in work(take_rows(some, rows)).items()}
            advance(rows.stop - rows.start)
            return results

        batched, single = take_rows(inputs, slice(together)), take_rows(inputs, slice(together, None))
        parts = [
            *self.map(batched, partial(arrays, batched)),
            *self.map(single, partial(arrays, single), alone=True),
        ]
        if len({tuple((name, a.shape[1:]) for name, a in part.items()) for part in parts}) > 1:
            raise FaultsiftError(
                "The model's layers differ between batches. Leave out --layers, or choose another --layer."
            )
        back = slice(None) if order is None else np.argsort(order)
        return {name: np.concatenate([part[name] for part in parts])[back] for name in parts[0]}

    def _moved(self, batch: Any) -> Any:
        if isinstance(batch, Mapping):
            return {name: self._moved(part) for name, part in batch.items()}
        if isinstance(batch, tuple):
            return tuple(map(self._moved, batch))
        tensor = batch.clone() if isinstance(batch, Tensor) else torch.from_numpy(np.array(batch))
        whole = torch.bool if tensor.dtype == torch.bool else torch.int64
        return tensor.to(self.device, self._dtype if tensor.is_floating_point() else whole)

    def _lengths(self, texts: Array) -> Array:
        lengths = self.model.lengths(texts) if isinstance(self.model, Network) else None
        return np.array([len(text) for text in texts]) if lengths is None else lengths

    def _default_size(self, inputs: Array) -> int:
        fitting = min(256, max(8, _VALUES_A_BATCH // max(1, inputs[:1].size)))
        size = 1 << (fitting.bit_length() - 1) if inputs.dtype.kind in "fu" else _TEXTS_A_BATCH
        return size * (1 if self.device.type == "cpu" else _GPU_FACTOR)


def model_failure(inputs: Any, error: Exception, device: torch.device | None = None) -> FaultsiftError:
    """The error to show when a user's model raises `error` on `inputs`."""
    is_array = isinstance(inputs, np.ndarray) and not are_texts(inputs)
    shape = f" of shape {inputs.shape} and type {inputs.dtype}" if is_array else ""
    elsewhere = device is not None and device.type != "cpu"
    return FaultsiftError(
        f"The model failed on inputs{shape} ({describe(error)}). "
        + (f"It ran on {device}, so try --device cpu (device= in Python). " if elsewhere else "")
        + "Check that the inputs are prepared as in training"
        + ("; --image-size and --preprocess can help." if device is not None and is_array else ".")
    )


def _as_array(values: Any) -> Array:
    return values.to("cpu", torch.float32, copy=True).numpy() if isinstance(values, Tensor) else values
