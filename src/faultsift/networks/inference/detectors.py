"""How capture runs a detector: a transformers model, a torch module such as torchvision's, or a function."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import nn

from faultsift.core.arrays import Array
from faultsift.core.errors import FaultsiftError, describe, listing
from faultsift.datasets.digests import picture_digest
from faultsift.datasets.feed import Advance, Chunk, Results
from faultsift.datasets.pictures import as_bytes, as_planes, eight_bit, open_picture
from faultsift.networks.pretrained.detector import Detector
from faultsift.networks.running.device import device_of
from faultsift.outputs.checks import for_json
from faultsift.outputs.tasks.base import TASKS
from faultsift.outputs.tasks.detection import Detection

_KEYS = ("boxes", "labels", "scores")


def detects(model: Any, task: str | None) -> bool:
    if task:
        return "boxes" in TASKS.get(task).holds
    return isinstance(model, Detector) or type(model).__module__.startswith("torchvision.models.detection")


def stand_in(picture: Image.Image) -> Array:
    """What a chunk holds of a picture, since pictures of different sizes do not stack."""
    return np.frombuffer(picture_digest(picture).encode(), np.uint8)


class BoxPredictor:
    """Gives a function a list of PIL images, and a torch module a list of 3×H×W tensors in [0, 1].

    Each returns a dict for each picture, as torchvision's detectors do.
    """

    task: str | None = Detection.name

    def __init__(self, model: Any, preprocess: Any, batch_size: int | None) -> None:
        self.model, self._preprocess, self._batch = model, preprocess, batch_size or 1

    def run(self, chunk: Chunk, advance: Advance) -> Results:
        cells, sizes = [], []
        for start in range(0, len(chunk), self._batch):
            pictures = [
                eight_bit(one).convert("RGB") for one in _pictures(chunk.part(start, start + self._batch))
            ]
            try:
                found = [{key: each[key] for key in _KEYS} for each in self._detect(pictures)]
                cells += [json.dumps(each, default=for_json) for each, _ in zip(found, pictures, strict=True)]
            except Exception as error:
                raise FaultsiftError(
                    f"The detector failed on {chunk.place(start)} ({describe(error)}). It must take a list "
                    "of pictures, and return a dict of boxes, labels and scores for each."
                ) from error
            sizes += [picture.size for picture in pictures]
            advance(len(pictures))
        return {"boxes": np.array(cells, object), "size": np.array(sizes, np.float64)}

    def _detect(self, pictures: list[Image.Image]) -> Any:
        with torch.no_grad():
            if isinstance(self.model, Detector):
                return list(map(self.model.detect, pictures))
            if not isinstance(self.model, nn.Module):
                return self.model(list(map(self._preprocess, pictures)) if self._preprocess else pictures)
            tensors = map(torch.as_tensor, map(self._preprocess or as_planes, pictures))
            return self.model([each.to(device_of(self.model)) for each in tensors])


def _pictures(chunk: Chunk) -> list[Image.Image]:
    if chunk.pictures is not None:
        return list(chunk.pictures)
    if chunk.paths is not None or chunk.is_text:
        paths = chunk.inputs if chunk.paths is None else chunk.paths
        try:
            return [open_picture(Path(path)) for path in paths]
        except OSError as error:
            raise FaultsiftError(
                f"Cannot read {listing(paths)} ({error}). Give the paths of pictures."
            ) from None
    if np.ndim(chunk.inputs) != 4 or np.shape(chunk.inputs)[1] != 3:
        raise FaultsiftError("A detector takes a folder, a list of pictures or an N×3×H×W array. Give one.")
    return [Image.fromarray(each.transpose(1, 2, 0)) for each in as_bytes(np.asarray(chunk.inputs))]
