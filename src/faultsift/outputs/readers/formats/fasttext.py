"""The lines that fastText's ``predict-prob`` prints."""

from collections.abc import Iterator
from pathlib import Path

from faultsift.outputs.readers.formats.base import FORMATS, Format


@FORMATS.register("fasttext")
class FastText(Format):
    """A line for each input, with classes and their scores."""

    start = rb"__label__[^\s,;]+[ \r\n]"

    def records(self, path: Path) -> Iterator[str]:
        with self.open_text(path) as file:
            yield from filter(None, map(str.strip, file))
