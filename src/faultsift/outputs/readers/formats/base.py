"""The interface of a file format, and their registry."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, ClassVar

from faultsift.core.decoding import open_text
from faultsift.core.errors import FaultsiftError
from faultsift.core.registry import Registry
from faultsift.outputs.checks import chunk_rows
from faultsift.outputs.readers.cells import as_columns
from faultsift.outputs.readers.raw import RawTable

EMPTY = "The file is empty. Give at least one row."


@dataclass(frozen=True)
class Format:
    """A kind of file. A member gives its `records`, or overrides `tables` if it has whole columns."""

    name: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]] = ()
    start: ClassVar[bytes | None] = None
    """A pattern for the first bytes, which tells the format where a file's ending does not."""

    encoding: str | None = None
    rows: str | None = None
    """The path to the rows, for a format that nests them. In a grid, ``*`` keeps rows of totals and means."""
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
        return open_text(path, self.encoding)


FORMATS: Registry[Format] = Registry("file format", "faultsift.outputs.readers.formats", "formats")
