"""Files as responses."""

import io
import tempfile
from collections.abc import Callable
from pathlib import Path

from starlette.responses import Response

from faultsift.datasets.pictures import open_picture

BYTES = {"schema": {"type": "string", "format": "binary"}}
"""A file, in the API's schema."""

_LONGEST_SIDE = 1280


class Csv(Response):
    media_type = "text/csv"


def download(name: str, write: Callable[[Path], object], kind: str = "text/csv") -> Response:
    """What `write` puts at the path that it is given, for the browser to save as `name`."""
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, name))
        return Response(
            path.read_bytes(),
            media_type=kind,
            headers={"Content-Disposition": f'attachment; filename="{name}"'},
        )


def picture(path: Path) -> Response:
    """A picture no larger than a screen needs. It is encoded anew, so only its pixels leave the machine."""
    image = open_picture(path, _LONGEST_SIDE)
    image.info.clear()
    form = "jpeg" if path.suffix.lower().startswith(".j") and image.mode != "RGBA" else "png"
    image.save(file := io.BytesIO(), form, quality=92, compress_level=1)
    return Response(file.getvalue(), media_type=f"image/{form}")
