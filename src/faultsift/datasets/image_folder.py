"""A folder of a user's images."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from faultsift.core.arrays import Array
from faultsift.core.errors import FaultsiftError
from faultsift.core.progress import note
from faultsift.datasets.digests import picture_digest
from faultsift.datasets.feed import Chunk, Feed, as_texts, in_chunks, rows_a_chunk, shard_rows
from faultsift.datasets.pictures import as_planes, eight_bit, open_picture
from faultsift.outputs.pictures import PICTURE_SUFFIXES
from faultsift.outputs.scores import as_array

_MOST_NAMED = 10


@dataclass(frozen=True)
class ImageFormat:
    """How a picture becomes a model's input."""

    channels: int | None = None
    """1 for grey, 3 for colour, 4 with transparency. None is colour, unless `settled` finds it grey."""
    size: tuple[int, int] | None = None
    """Height and width. None leaves each picture as it is."""
    preprocess: Callable[[Image.Image], Any] | None = None
    """Replaces the scaling to C×H×W in [0, 1]."""

    def settled(self, first: Image.Image) -> "ImageFormat":
        """This format, with the channels of the `first` picture if nothing else decides them."""
        grey = self.preprocess is None and Image.getmodebase(first.mode) == "L"
        return ImageFormat(self.channels or (1 if grey else 3), self.size, self.preprocess)

    def convert(self, picture: Image.Image) -> Array:
        picture = eight_bit(picture).convert({1: "L", 4: "RGBA"}.get(self.channels or 3, "RGB"))
        if self.size and self.size != (picture.height, picture.width):
            picture = picture.resize(self.size[::-1], Image.Resampling.BILINEAR)
        if self.preprocess is not None:
            return as_array(self.preprocess(picture), "the preprocessed image")
        return as_planes(picture)


def feed_folder(folder: Path, form: ImageFormat, shard: tuple[int, int] | None = None) -> Feed:
    """The images below `folder`, in the order of their paths, which are their ids.

    The name of the subfolder that holds an image, at any depth, is its label. An image that cannot be read
    is reported and skipped. With a `shard`, only its images are read.
    """
    names = sorted(_image_names(folder))
    if not names:
        raise FaultsiftError(f"{folder} holds no images. Name a folder of PNG or JPEG files.")
    classes = tuple(sorted({label for label in map(_label, names) if label}))
    if shard is not None:
        form = form if form.channels else form.settled(next(_open_all(folder, names))[1])
        names = names[shard_rows(shard, len(names))]
    chunks = chunk_pictures(_open_all(folder, names), form, folder)
    return Feed(chunks, len(names), classes, from_folders=True, name=str(folder))


def feed_paths(folder: Path, suffixes: tuple[str, ...], shard: tuple[int, int] | None = None) -> Feed:
    """The paths of the clips or pictures below `folder`, for a model that reads them itself."""
    if not (names := sorted(_image_names(folder, suffixes))):
        raise FaultsiftError(f"{folder} holds nothing that the model reads. Add {', '.join(suffixes)} files.")
    names = names if shard is None else names[shard_rows(shard, len(names))]
    whole = Chunk(as_texts(str(folder.resolve() / name) for name in names), list(map(_printable, names)))
    return Feed(in_chunks(whole), len(names), name=str(folder))


def chunk_pictures(
    pictures: Iterable[tuple[str, Image.Image]], form: ImageFormat, folder: Path | None = None
) -> Iterator[Chunk]:
    """Named pictures as chunks. With a `folder`, the names are paths in it."""
    rows: list[tuple[str, Array, str]] = []
    first: tuple[str, tuple[int, ...]] | None = None
    for name, picture in pictures:
        form = form if first else form.settled(picture)
        array = form.convert(picture)
        first = first or (name, array.shape)
        if array.shape != first[1]:
            raise FaultsiftError(
                f"The image {name} has shape {array.shape}, and {first[0]} has {first[1]}. Give the "
                "size that the model takes with --image-size (image_size= in Python)."
            )
        rows.append((name, array, picture_digest(picture)))
        if len(rows) % 32 == 0 and len(rows) >= rows_a_chunk(array.shape):
            yield _chunk(rows, folder)
            rows = []
    if rows:
        yield _chunk(rows, folder)


def _chunk(rows: list[tuple[str, Array, str]], folder: Path | None) -> Chunk:
    names, arrays, digests = map(list, zip(*rows, strict=True))
    if folder is None:
        return Chunk(np.stack(arrays), digests=digests)
    root = folder.resolve()
    ids, paths = [_printable(name) for name in names], [_printable(str(root / name)) for name in names]
    return Chunk(np.stack(arrays), ids, [_label(name) for name in names], paths, digests=digests)


def _label(name: str) -> str | None:
    return _printable(name.partition("/")[0]) if "/" in name else None


def _printable(name: str) -> str:
    """A file's name as text, whatever bytes it holds."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _image_names(folder: Path, suffixes: tuple[str, ...] = PICTURE_SUFFIXES) -> Iterator[str]:
    for place, folders, files in os.walk(folder, followlinks=True):
        here = Path(place)
        above = {here.resolve(), *(parent.resolve() for parent in here.parents)}
        folders[:] = [
            name
            for name in folders
            if not name.startswith((".", "__MACOSX")) and (here / name).resolve() not in above
        ]
        for name in files:
            if not name.startswith(".") and name.lower().endswith(suffixes):
                yield (here / name).relative_to(folder).as_posix()


def _open_all(folder: Path, names: list[str]) -> Iterator[tuple[str, Image.Image]]:
    skipped = 0
    for name in names:
        try:
            picture = open_picture(folder / name)
        except OSError as error:
            if (skipped := skipped + 1) <= _MOST_NAMED:
                note(f"Skipped {_printable(str(folder / name))}, which cannot be read: {error}")
        else:
            yield name, picture
    if names and skipped == len(names):
        raise FaultsiftError(
            f"None of the {skipped:,} images in {folder} can be read. Save them as PNG or JPEG."
        )
    if skipped > 1:
        note(f"Skipped {skipped:,} of {len(names):,} images in all.")
