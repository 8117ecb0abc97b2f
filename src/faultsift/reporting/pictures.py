"""Images and clips for a gallery, held in the page itself."""

import base64
import io
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from faultsift.core.arrays import Floats
from faultsift.datasets.pictures import on_white, open_picture
from faultsift.datasets.sounds import playable
from faultsift.outputs.boxes import match
from faultsift.outputs.table import Outputs

BOX_LEGEND = (
    "Green boxes are right, red ones are wrong, and yellow ones were missed. Blue ones have no label yet."
)

SECONDS = 30
_THUMBNAIL, _WITH_BOXES, _READABLE = 160, (480, 270), 640


def picture(image: Floats) -> str:
    """A C×H×W image in [0, 1] as the address of a PNG. With other than 3 channels it is grey."""
    planes = np.moveaxis(image, 0, -1) if len(image) == 3 else image.mean(axis=0)
    return _address(Image.fromarray(np.rint(planes.clip(0, 1) * 255).astype(np.uint8)))


def thumbnail(name: str, folders: Sequence[Path] = (), row: Outputs | None = None) -> str | None:
    """The picture at `name`, or at `name` under one of `folders`, made small; None if it cannot be read.

    Any boxes of its `row` are drawn on it.
    """
    for path in (Path(name), *(folder / name for folder in folders)):
        with suppress(OSError):
            if row is not None and "boxes" in row.task.holds:
                return _address(_with_boxes(on_white(open_picture(path)), row), "jpeg")
            if row is not None and "edits" in row.task.gives:
                return _address(on_white(open_picture(path, _READABLE)), "jpeg")
            return _address(on_white(open_picture(path, _THUMBNAIL)))
    return None


def clip(name: str, folders: Sequence[Path] = ()) -> str | None:
    """As `thumbnail`, the first `SECONDS` of a clip."""
    for path in (Path(name), *(folder / name for folder in folders)):
        with suppress(OSError):
            return f"data:audio/mpeg;base64,{base64.b64encode(playable(path, 'mp3', SECONDS)).decode()}"
    return None


def _with_boxes(image: Image.Image, row: Outputs) -> Image.Image:
    """In the colours of `BOX_LEGEND`."""
    said, label = row.predicted[0], row.content.labels[0]
    marks = [(each, "deepskyblue") for each in said]
    if label is not None:
        hits, misses, extras = match(said, label, row.task.settings()["iou"])
        marks = [(said[at], "springgreen") for at in hits] + [(said[at], "tomato") for at in extras]
        marks += [(label[at], "gold") for at in misses]
    small, size = ImageOps.contain(image, _WITH_BOXES), np.asarray(row.column("size"))[0]
    scale, pen = small.size / np.where(np.isnan(size), image.size, size), ImageDraw.Draw(small)
    for (name, *place, _), colour in marks:
        left, top, width, height = np.tile(scale, 2) * place
        pen.rectangle((left, top, left + width, top + height), outline=colour, width=2)
        pen.text((left + 3, top + 1), name, colour, font_size=12, stroke_width=2, stroke_fill="black")
    return small


def _address(image: Image.Image, form: str = "png") -> str:
    file = io.BytesIO()
    image.save(file, form)
    return f"data:image/{form};base64,{base64.b64encode(file.getvalue()).decode()}"
