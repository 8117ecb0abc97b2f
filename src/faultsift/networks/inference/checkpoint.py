"""What a run has computed so far, kept beside its file so that a killed run can resume."""

from __future__ import annotations

import shutil
import sys
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

import numpy as np

from faultsift.core.arrays import Array
from faultsift.core.files import atomic_path
from faultsift.core.keys import digest
from faultsift.core.progress import note
from faultsift.datasets.feed import Advance, Chunk, Results, no_progress

if TYPE_CHECKING:
    from torch import nn

    from faultsift.networks.inference.predictors import Predictor

_VERSION = 2
_ROUNDING = 1e-3
"""The share of their largest value by which two runs' results may differ, for a model outside torch."""


class ResumeCache:
    """Results by the contents of their inputs, the model's weights and the options.

    So a change to any of these only makes entries go unused. Code cannot be hashed, so the first entry that
    is found is checked against the model itself.
    """

    def __init__(self, output: Path, model: Any, options: object) -> None:
        self.folder = output.with_name(f".{output.name}.resume")
        torch = sys.modules.get("torch")  # encoding needs none
        checksum, self._rounding = (
            _weights(model) if torch and isinstance(model, torch.nn.Module) else (0, _ROUNDING)
        )
        self._key = digest([_VERSION, checksum, options])
        self._checked = not self.folder.exists()

    def run(self, predictor: Predictor, chunk: Chunk, digests: list[str], advance: Advance) -> Results:
        """What `predictor` makes of the inputs with `digests`: from an earlier run, if that got so far."""
        file = self.folder / f"{digest([self._key, ''.join(digests)])[:32]}.npz"
        if (results := read_arrays(file)) and (self._checked or self._check(predictor, chunk, results)):
            advance(len(chunk))
            return results
        results = predictor.run(chunk, advance)
        with atomic_path(file) as partial:
            np.savez(partial, allow_pickle=False, **{name: plain_array(a) for name, a in results.items()})
        return results

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _check(self, predictor: Predictor, chunk: Chunk, stored: Results) -> bool:
        self._checked, fresh = True, predictor.run(chunk.head(), no_progress)
        if list(fresh) == list(stored) and all(self._alike(fresh[name], stored[name][:1]) for name in fresh):
            note(f"Resuming from {self.folder}.")
            return True
        note("The model has changed since the run that was interrupted, so this one starts afresh.")
        self.discard()
        return False

    def _alike(self, fresh: Array, stored: Array) -> bool:
        if fresh.shape != stored.shape or fresh.dtype.kind != "f":
            return np.array_equal(plain_array(fresh), stored)
        slack = self._rounding * max(0.1, np.abs(np.nan_to_num(stored)).max())
        return np.allclose(fresh, stored, rtol=0, atol=slack, equal_nan=True)


def plain_array(array: Array) -> Array:
    """Texts as an array that needs no pickle."""
    return array.astype(str) if array.dtype == object else array


def read_arrays(file: Path) -> Results | None:
    """None if the file is missing or damaged."""
    try:
        with np.load(file, allow_pickle=False) as archive:
            return dict(archive)
    except (OSError, ValueError, EOFError, BadZipFile):
        return None


def _weights(model: nn.Module) -> tuple[int, float]:
    """Their checksum, and the rounding of their type."""
    import torch

    from faultsift.networks.running.device import dtype_of, rounding_of

    checksum = 0
    for tensor in model.state_dict().values():
        if isinstance(tensor, torch.Tensor) and tensor.layout == torch.strided and not tensor.is_quantized:
            checksum = zlib.crc32(
                tensor.cpu().contiguous().reshape(-1).view(torch.uint8).numpy().data, checksum
            )
    return checksum, rounding_of(dtype_of(model))
