"""The interface of a file format, and their registry."""

import codecs
import gzip
import io
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, ClassVar

from faultsift.core.errors import FaultsiftError
from faultsift.core.progress import note
from faultsift.core.registry import Registry
from faultsift.outputs.checks import chunk_rows
from faultsift.outputs.readers.cells import as_columns
from faultsift.outputs.readers.raw import RawTable

EMPTY = "The file is empty. Give at least one row."

_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1250", "cp1251", "cp1252", "cp1253", "cp1254"]
_ENCODINGS += ["cp932", "gb18030", "cp949", "big5"]
_HEAD = 1 << 22
_SURE = 0.04
"""Below this confidence, chardet often takes a few Western words for another script."""


@dataclass(frozen=True)
class Format:
    """A kind of file. A member gives its `records`, or overrides `tables` if it has whole columns."""

    name: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]] = ()
    start: ClassVar[bytes | None] = None
    """A pattern for the first bytes, which tells the format where a file's ending does not."""

    encoding: str | None = None
    rows: str | None = None
    """The path to the rows, for a format that nests them."""
    header: bool = True
    """If false, the first row of a grid is data, whatever it looks like."""
    whole: bool = False
    """Whether to give one chunk."""
    skip: Callable[[str], bool] | None = None
    """Tells the columns that need not be read."""

    def records(self, path: Path) -> Iterable[Any]:
        """A dict for each row."""
        raise NotImplementedError

    def tables(self, path: Path) -> Iterator[RawTable]:
        """The file in at least one chunk."""
        return self.chunks(path, enumerate(self.records(path), 1), "record")

    def chunks(self, path: Path, records: Iterator[tuple[int, Any]], unit: str) -> Iterator[RawTable]:
        """Tables of records, each of which comes with its place in the file."""
        if (first := next(records, None)) is None:
            raise FaultsiftError(EMPTY)
        size = None if self.whole else chunk_rows(len(str(first[1])))
        records = itertools.chain([first], records)
        while chunk := list(itertools.islice(records, size)):
            yield RawTable(path, as_columns([record for _, record in chunk]), [at for at, _ in chunk], unit)

    def open_text(self, path: Path) -> IO[str]:
        """The file as text, gzipped or not, with its line ends as they are."""
        file: Any = gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # noqa: SIM115
        head, encoding = file.read(_HEAD), self.encoding
        file.seek(0)
        if _is_utf8(head):
            encoding = encoding if encoding and head.isascii() else "utf-8"
        elif encoding is None or head.startswith(codecs.BOM_UTF16):
            import chardet

            found = chardet.detect(head, max_bytes=_HEAD, include_encodings=_ENCODINGS, compat_names=False)
            encoding = found["encoding"] or "utf-8"
            if found["confidence"] < _SURE and head.decode(encoding, "replace") != head.decode(
                "cp1252", "replace"
            ):
                file.close()
                raise FaultsiftError(
                    "It is not UTF-8, and has too few words to tell its encoding. Save it as UTF-8, or give "
                    f"--encoding: cp1252 for Western European text, or perhaps {encoding}."
                )
            if not encoding.startswith("utf"):
                note(f"{path} is not UTF-8, and is read as {encoding}. If it looks wrong, give --encoding.")
        try:
            name = codecs.lookup(encoding).name
        except LookupError:
            raise FaultsiftError(f"There is no encoding {encoding!r}. Give one such as cp1252.") from None
        return io.TextIOWrapper(file, "utf-8-sig" if name == "utf-8" else name, newline="")


def _is_utf8(head: bytes) -> bool:
    try:
        return "\0" not in codecs.getincrementaldecoder("utf-8")().decode(head)[:8]
    except UnicodeError:
        return False


FORMATS: Registry[Format] = Registry("file format", "faultsift.outputs.readers.formats", "formats")
