"""The one decoder of users' pictures, for models and for people."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from faultsift.core.arrays import Array
from faultsift.outputs.pictures import PICTURE_SUFFIXES


def open_picture(path: Path, largest: int | None = None) -> Image.Image:
    """A picture, decoded and turned the right way up. Whatever is wrong with the file is an OSError.

    With `largest` it is for showing: 8 bits deep, over its own range, and no longer than that on any side.
    """
    if not path.is_file():
        raise OSError("it is not a file")
    formats = {form for suffix, form in Image.registered_extensions().items() if suffix in PICTURE_SUFFIXES}
    try:
        with Image.open(path, formats=sorted(formats)) as file:
            if file.width * file.height > (Image.MAX_IMAGE_PIXELS or np.inf):
                raise OSError(f"it has {file.width:,}×{file.height:,} pixels, which is too many")
            if largest:
                file.draft(None, (largest, largest))
            picture = ImageOps.exif_transpose(file)
    except Exception as error:  # decoders raise errors of every type
        raise OSError(str(error)) from error
    if largest:
        picture = eight_bit(picture, stretch=True)
        picture.thumbnail((largest, largest))
    return picture


def eight_bit(picture: Image.Image, *, stretch: bool = False) -> Image.Image:
    """`picture` in the mode L, RGB or RGBA. Pillow alone would clip deeper greys at 255."""
    if picture.mode[0] in "IF":
        return Image.fromarray(as_bytes(np.asarray(picture), stretch=stretch))
    grey = Image.getmodebase(picture.mode) == "L"
    return picture.convert("RGBA" if picture.has_transparency_data else "L" if grey else "RGB")


def as_planes(picture: Image.Image) -> Array:
    """A picture of 8 bits as C×H×W in [0, 1]."""
    return np.divide(np.atleast_3d(np.asarray(picture)).transpose(2, 0, 1), 255, dtype=np.float32, order="C")


def on_white(picture: Image.Image) -> Image.Image:
    """`picture` in the mode RGB as a person sees it: white where it is transparent."""
    picture = eight_bit(picture, stretch=True)
    if picture.mode == "RGBA":
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    return picture.convert("RGB")


def as_bytes(pixels: Array, *, stretch: bool = False) -> Array:
    """Pixels as 0 to 255, from the narrowest usual range that holds them: up to 1, 255 or 65,535.

    Pixels outside all of these, or any with `stretch`, are spread over their own range.
    """
    values = np.nan_to_num(pixels.astype(np.float64), posinf=0, neginf=0)
    low, high = values.min(), values.max()
    tops = (1, 255) if pixels.dtype.kind in "fb" else (65535,) if pixels.itemsize == 2 else (255, 65535)
    if low >= 0 and high <= tops[-1] and not (stretch and low < high):
        low, high = 0, next(top for top in tops if high <= top)
    return np.rint(255 * (values - low) / (high - low or 1)).astype(np.uint8)
