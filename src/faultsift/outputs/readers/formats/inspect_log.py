"""Inspect's ``.eval`` logs."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from faultsift.outputs.readers.formats.base import FORMATS, Format
from faultsift.outputs.readers.names import natural


@FORMATS.register("inspect")
class InspectLog(Format):
    """A zip archive, perhaps packed with Zstandard, that holds a JSON file for each sample."""

    suffixes = (".eval",)

    def records(self, path: Path) -> Iterator[Any]:
        if sys.version_info >= (3, 14):
            import zipfile
        else:
            from backports.zstd import zipfile

        with zipfile.ZipFile(path) as archive:
            for name in sorted(set(archive.namelist()), key=natural):
                if name.startswith("samples/") and name.endswith(".json"):
                    yield json.loads(archive.read(name))
