"""A transformers model that finds objects."""

from typing import Any

import torch
from PIL import Image

from faultsift.networks.pretrained.base import Pretrained

_FAINTEST = 0.05
"""Boxes with a lower score are left out."""


class Detector(Pretrained):
    """It sees one picture at a time, since padding would change its boxes."""

    def __init__(self, model: Any, processor: Any) -> None:
        names = model.config.id2label
        super().__init__(model, tuple(names.get(at, str(at)) for at in range(max(names) + 1)), ())
        self.processor = processor

    def detect(self, picture: Image.Image) -> dict[str, torch.Tensor]:
        """The library's own post-processing, with the boxes clipped to the picture."""
        inputs = self.processor(images=picture, return_tensors="pt").to(self.model.device, self.model.dtype)
        (found,) = self.processor.post_process_object_detection(
            self.model(**inputs), threshold=_FAINTEST, target_sizes=[picture.size[::-1]]
        )
        corners = found["boxes"].float().cpu().clamp(min=0)
        return {**found, "boxes": corners.minimum(torch.tensor(picture.size * 2))}
