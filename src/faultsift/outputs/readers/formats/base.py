"""The interface of a file format, and their registry."""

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

_UNICODE = ("ascii", "utf_8", "utf_8_sig", "utf_16", "utf_16_le", "utf_16_be", "utf_32")
_LEGACY = ("cp1251", "cp1252", "cp1253", "cp1254", "cp932", "gb18030", "cp949")
"""With cp1250 or Big5 among these, a table with a few Western accents is often taken for one of them."""
_HEAD = 1 << 22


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
        """The file as text, gzipped or not, with its line ends as they are.

        The stated `encoding` overrules any guess. It spares a file in Unicode, since a command may read two.
        """
        import chardet

        file: Any = gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # noqa: SIM115
        found = chardet.detect(
            file.read(_HEAD), max_bytes=_HEAD, include_encodings=_UNICODE + _LEGACY, compat_names=False
        )
        file.seek(0)
        encoding = found["encoding"] or "ascii"
        if not encoding.startswith("utf"):
            if not self.encoding and encoding != "ascii":
                note(f"{path} is not UTF-8, and is read as {encoding}. If it looks wrong, give --encoding.")
            encoding = self.encoding or encoding.replace("ascii", "utf-8")
        try:
            return io.TextIOWrapper(file, encoding, newline="")
        except LookupError:
            file.close()
            raise FaultsiftError(f"There is no encoding {encoding!r}. Give one such as cp1252.") from None


FORMATS: Registry[Format] = Registry("file format", "faultsift.outputs.readers.formats", "formats")
