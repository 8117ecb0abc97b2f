"""Results on standard output."""

import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from typing import Any, TextIO

from faultsift.core.files import to_json

_UNLIMITED_WIDTH = 10_000

_json_stream: ContextVar[TextIO | None] = ContextVar("json_stream", default=None)


class _Pipe(io.FileIO):
    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def outlasting(stream: TextIO) -> TextIO:
    """`stream`, whose reader may leave early, as `head` does. The command still ends with its own status."""
    if not isinstance(stream, io.TextIOWrapper) or stream.isatty():
        return stream
    pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    by_line = stream.line_buffering or stream.write_through
    return io.TextIOWrapper(pipe, stream.encoding, stream.errors, line_buffering=by_line)


@contextmanager
def only_json() -> Iterator[None]:
    """Keep standard output for `print_json`. What a user's model or plug-in prints goes to standard error."""
    token = _json_stream.set(sys.stdout)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _json_stream.reset(token)


def print_json(value: object) -> None:
    print(to_json(value), file=_json_stream.get())


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[str]], *, title: str = "", left: int = 1
) -> None:
    """Print formatted cells as plain text, the first `left` columns aligned left and the rest right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, header in enumerate(headers):
        table.add_column(Text(header), justify="left" if position < left else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH)
    if title:
        console.print(Text(printable(title), style="bold"))
    console.print(table)


def printable(text: str) -> str:
    """Users' text without the control characters that a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)
