"""The limits on what is read, and errors that say where in the input they arose."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from faultsift.core.errors import FaultsiftError
from faultsift.core.files import StrPath
from faultsift.core.progress import logger

MOST_CLASSES = 100_000
WIDEST_TRACE = 262_144
LONGEST_FIELD = 10_000_000
"""Characters in one cell."""
MOST_COLUMNS = 2 * MOST_CLASSES + WIDEST_TRACE + 1_000

_CHUNK_NUMBERS = 1 << 21
_CHUNK_ROWS = 1 << 16

_LONGEST_SHOWN = 60


class RowError(FaultsiftError):
    """A problem in one row of an array. Whoever knows where that row came from adds the place."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(int(row), problem)
        self.row = int(row)
        self.problem = problem

    def __str__(self) -> str:
        return f"Row {self.row}: {self.problem}"


class FileError(FaultsiftError):
    """An error whose message already names its file."""


@contextmanager
def located(path: StrPath, place: Callable[[int], str] = "row {}".format) -> Iterator[None]:
    """Put the file's name, and the `place` of a row in it, before any error in the block."""
    try:
        yield
    except FileError:
        raise
    except RowError as error:
        raise FileError(f"{path}, {place(error.row)}: {error.problem}") from None
    except FaultsiftError as error:
        raise FileError(f"{path}: {error}") from None


@contextmanager
def parsing(path: StrPath, form: str) -> Iterator[None]:
    """Report whatever a parser raises in the block as a damaged file. Parsers raise errors of every type."""
    with located(path):
        try:
            yield
        except FaultsiftError:
            raise
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            raise FaultsiftError(f"Cannot open it ({error.strerror or error}). Check the path.") from error
        except UnicodeError as error:
            raise FaultsiftError(
                f"Its text is damaged, or in another encoding ({error}). Give --encoding."
            ) from error
        except Exception as error:
            reason = " ".join(str(error).split())[:200] or type(error).__name__
            raise FaultsiftError(f"This is not a readable {form} file ({reason}). Save it again.") from error


@contextmanager
def collected_notes() -> Iterator[list[str]]:
    """Keep this thread's notes in a list, and do not show them."""
    notes: list[str] = []
    thread = threading.get_ident()

    def keep(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            notes.append(record.getMessage())
        return record.thread != thread

    logger.filters = [keep, *logger.filters]  # the innermost block comes first
    try:
        yield notes
    finally:
        logger.filters = [each for each in logger.filters if each is not keep]


def check_width(name: str, width: int) -> None:
    """Refuse a vector that is past its limit. `name` is "trace" or that of the scores."""
    if name == "trace" and width > WIDEST_TRACE:
        raise FaultsiftError(
            f"The trace is {width:,} wide, and the limit is {WIDEST_TRACE:,}. Pool it, or take a later layer."
        )
    if name != "trace" and width > MOST_CLASSES:
        raise FaultsiftError(
            f"There are {width:,} classes, and the limit is {MOST_CLASSES:,}. "
            "Give a row per input and a column per class."
        )


def too_long() -> str:
    return (
        f"a field is longer than the limit of {LONGEST_FIELD:,} characters. Shorten it, or close its quote."
    )


def chunk_rows(width: int) -> int:
    """How many rows of `width` numbers to hold at once."""
    return max(16, min(_CHUNK_ROWS, _CHUNK_NUMBERS // max(width, 1)))


def for_json(value: Any) -> Any:
    """What JSON holds in place of a value that it has no type for."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def shown(value: object) -> str:
    """A user's value, quoted and short enough for a message."""
    text = str(value)
    return repr(text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "…")
