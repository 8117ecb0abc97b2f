"""Which pictures the server opens to look for slices."""

import io

import numpy as np
import pytest
from PIL import Image

from faultsift.datasets import pictures
from tests.web.serving import client
from tests.web.test_uploads import zipped

DARK = np.arange(100) % 5 == 0


def picture(row):
    Image.new("L", (4, 4), row // 5 if DARK[row] else 100 + row).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.mark.parametrize("is_zip", [False, True])
def test_an_upload_is_sliced_by_its_own_pictures_and_no_others(tmp_path, monkeypatch, is_zip):
    opened, open_picture = [], pictures.open_picture
    monkeypatch.setattr(
        pictures, "open_picture", lambda path, side: opened.append(path) or open_picture(path, side)
    )
    rows = [f"{tmp_path}/{row}.png,0.8,0.2,{'dog' if DARK[row] else 'cat'}\n" for row in range(100)]
    name, content = "set.csv", "input,cat,dog,label\n" + "".join(rows)
    for row in range(100):
        (tmp_path / f"{row}.png").write_bytes(picture(row))
    if is_zip:
        name, content = (
            "set.zip",
            zipped({name: content} | {f"{row}.png": picture(row) for row in range(100)}),
        )
    with client(tmp_path) as web:
        key = web.post(f"/api/pools?name={name}", content=content).json()["key"]
        found = web.get(f"/api/pools/{key}/slices").json()
    assert [(one["description"][:12], one["status"]) for one in found] == [
        ("brightness ≤", "confirmed")
    ] * is_zip
    assert len(opened) == 100 * is_zip and all(path.parent != tmp_path for path in opened)
