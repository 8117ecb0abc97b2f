"""Where the pictures and clips that a pool names are looked for."""

import os
import posixpath
import shutil
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from faultsift.core.files import atomic_path
from faultsift.outputs.pictures import is_media


class PictureSource(Protocol):
    @property
    def missing(self) -> str:
        """What a labeller is told about a picture that is not found."""

    def find(self, text: str) -> Path | None:
        """The file of the picture that an input names."""

    def has(self, text: str) -> bool:
        return self.find(text) is not None


@dataclass(frozen=True)
class FolderPictures(PictureSource):
    """Paths start from each of `folders` in turn. With none, no path is ever looked at."""

    folders: Sequence[Path] = ()

    @property
    def missing(self) -> str:
        if self.folders:
            return "No such image is in the working folder or beside the pool."
        return "An uploaded table brings no images. Zip it with them, or start the server on the file."

    def find(self, text: str) -> Path | None:
        # Unlike Path.is_file, this takes a text that is too long to be a name.
        return next(filter(os.path.isfile, (folder / text for folder in self.folders)), None)


class ZipPictures(PictureSource):
    """The pictures in an uploaded zip. Each is unpacked beside it when first asked for, under a number."""

    missing = "The zip holds no such image, or several that it could be."

    def __init__(self, path: Path, table: str) -> None:
        """Paths start from the folder of the member `table`."""
        self._archive, self._folder = zipfile.ZipFile(path), path.with_name("pictures")
        self._start = posixpath.dirname(table)
        self._by_name: dict[str, dict[tuple[str, ...], int]] = defaultdict(dict)
        for number, member in enumerate(self._archive.namelist()):
            if is_media(member):
                parts = _parts(member)
                self._by_name[parts[-1]][parts] = number

    def has(self, text: str) -> bool:
        return self._number(text) is not None

    def find(self, text: str) -> Path | None:
        if (number := self._number(text)) is None:
            return None
        path = self._folder / f"{number}.{_parts(text)[-1].rpartition('.')[2]}"
        if not path.exists():
            try:
                member = self._archive.open(self._archive.infolist()[number])
                with member, atomic_path(path) as partial, partial.open("wb") as file:
                    shutil.copyfileobj(member, file)
            except Exception:  # decompressors raise errors of every type
                return None
        return path

    def _number(self, text: str) -> int | None:
        """A zip seldom keeps whole paths, so one may be the end of the other, if only one picture fits."""
        wanted = _parts(text)
        named = self._by_name.get(wanted[-1], {})
        exact = _parts(posixpath.join(self._start, text))
        fitting = [exact] if exact in named else [parts for parts in named if self._fits(parts, wanted)]
        return named[fitting[0]] if len(fitting) == 1 else None

    def _fits(self, parts: tuple[str, ...], wanted: tuple[str, ...]) -> bool:
        start = _parts(self._start) if self._start else ()
        own = parts[len(start) :] if parts[: len(start)] == start else parts
        return own[-len(wanted) :] == wanted or wanted[-len(own) :] == own


def _parts(path: str) -> tuple[str, ...]:
    return tuple(posixpath.normpath(path.replace("\\", "/")).split("/"))
