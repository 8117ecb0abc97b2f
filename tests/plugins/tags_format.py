"""A file format."""

from dataclasses import dataclass

from faultsift.outputs.readers.formats.base import FORMATS, Format


@FORMATS.register("tags")
@dataclass(frozen=True)
class Tags(Format):
    """Lines of ``id | text | start:end:score …``."""

    suffixes = (".tags",)

    def records(self, path):
        for line in path.read_text().splitlines():
            name, text, spans = line.split(" | ")
            yield {
                "id": name,
                "input": text,
                "spans": [list(map(float, each.split(":"))) for each in spans.split()],
            }
