"""XML, as CVAT exports it."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from faultsift.outputs.readers.formats.base import FORMATS, Format


@FORMATS.register("xml")
class Xml(Format):
    """The commonest elements under the root, with their attributes and those of their children."""

    suffixes = (".xml",)

    def records(self, path: Path) -> Iterator[dict[str, Any]]:
        from xml.etree import ElementTree

        with self.open_text(path) as file:
            root = ElementTree.parse(file).getroot()
        tags = Counter(element.tag for element in root if element.attrib)
        for element in root.findall(max(tags, key=tags.__getitem__, default="*")):
            record: dict[str, Any] = {f"{element.tag}.{name}": value for name, value in element.items()}
            for name, value in (item for child in element for item in child.items()):
                record.setdefault(name, []).append(value)
            yield record
