"""A user's file as text, whatever its encoding."""

import gzip
import io
from pathlib import Path
from typing import IO, Any

from faultsift.core.errors import FaultsiftError
from faultsift.core.progress import note

_HEAD = 1 << 22
_SEVEN_BIT = ("iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext")
"""Their files are valid UTF-8 too, which is far likelier."""


def open_text(path: Path, encoding: str | None = None) -> IO[str]:
    """The file as text, gzipped or not, with its line ends as they are.

    A stated `encoding` overrules any guess. It spares a file in Unicode, since a command may read two.
    """
    from chardet import EncodingEra, detect

    file: Any = gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # noqa: SIM115
    guess = detect(
        file.read(_HEAD),
        encoding_era=EncodingEra.MODERN_WEB,
        exclude_encodings=_SEVEN_BIT,
        max_bytes=_HEAD,
        compat_names=False,
    )
    file.seek(0)
    found = guess["encoding"] or "ascii"
    if found.startswith("utf"):
        encoding = found
    elif found != "ascii" and not encoding:
        note(f"{path} is not UTF-8, and is read as {found}. If it looks wrong, give --encoding.")
        encoding = found
    try:
        return io.TextIOWrapper(file, encoding or "utf-8", newline="")
    except LookupError:
        file.close()
        raise FaultsiftError(f"There is no encoding {encoding!r}. Give one such as cp1252.") from None


def read_text(path: Path) -> str:
    """A whole file, whose lines end in a line feed."""
    try:
        with open_text(path) as file:
            return file.read().replace("\r\n", "\n")
    except UnicodeError as error:
        raise FaultsiftError(f"{path} is damaged, or no text ({error}). Save it as UTF-8.") from None
