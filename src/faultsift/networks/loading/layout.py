"""Inputs in the layout that a torch module takes: bytes in [0, 1], and channels first."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import torch

from faultsift.core.arrays import Array
from faultsift.core.errors import FaultsiftError
from faultsift.core.progress import note
from faultsift.datasets.feed import Chunk
from faultsift.networks.loading.inputs import image_channels
from faultsift.networks.modules.network import Network
from faultsift.networks.running.logits import call
from faultsift.networks.running.runner import Runner


class InputLayout:
    """Images are rearranged only if their shape suggests it and the model refuses them as they are."""

    def __init__(self, runner: Runner) -> None:
        self._runner, self._model = runner, runner.model
        self._arrange: Callable[[Array], Array] | None = None

    def arranged(self, chunk: Chunk) -> Any:
        wants_text = isinstance(self._model, Network) and self._model.modality == "text"
        if chunk.is_text != wants_text and not (chunk.is_text and self._runner.preprocess):
            raise FaultsiftError(
                "The model takes texts, and the inputs are numbers or images. Give a table of texts."
                if wants_text
                else "The inputs are texts, and the model takes tensors. Give a function that encodes a "
                "list of texts with --preprocess (preprocess= in Python)."
            )
        if chunk.is_text or isinstance(chunk.inputs, Mapping):
            return chunk.inputs
        inputs = chunk.inputs if isinstance(chunk.inputs, np.ndarray) else _numbers(chunk.inputs)
        self._arrange = self._arrange or self._choose(inputs)
        return self._arrange(_scaled(inputs))

    def _choose(self, inputs: Array) -> Callable[[Array], Array]:
        if inputs.dtype == np.uint8:
            note("The inputs are bytes, and are divided by 255. Give floats to scale them another way.")
        channels = image_channels(self._model)
        channels_last = inputs.ndim == 4 and inputs.shape[3] == channels != inputs.shape[1]
        if not channels_last and not (inputs.ndim == 3 and channels == 1):
            return np.asarray
        if not isinstance(self._model, Network):
            with suppress(RuntimeError, ValueError, IndexError), torch.no_grad():
                call(self._model, self._runner.batch(_scaled(inputs[[0, 0]])))
                return np.asarray
        return partial(np.transpose, axes=(0, 3, 1, 2)) if channels_last else partial(np.expand_dims, axis=1)


def _numbers(frame: Any) -> Array:
    try:
        array = frame.to_numpy()
        return frame.to_numpy(np.float32, na_value=np.nan) if array.dtype == object else array
    except (TypeError, ValueError) as error:
        raise FaultsiftError(
            f"The table's columns are not all numbers ({error}). For texts, give --text-column and "
            "--preprocess; for categories, capture a function that prepares them and calls the model."
        ) from error


def _scaled(inputs: Array) -> Array:
    return np.divide(inputs, 255, dtype=np.float32) if inputs.dtype == np.uint8 else inputs
