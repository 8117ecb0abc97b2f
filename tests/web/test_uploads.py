"""Uploads that are looked at before they start, and zips."""

import gzip
import io
import json
import zipfile

import pytest
from PIL import Image

from tests.web.serving import client

TABLE = b"key,first,second,truth\na,0.9,0.1,1\nb,0.2,0.8,2\n"


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def png(width):
    Image.new("L", (width, 1)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def draft(web, content, name):
    return f"/api/uploads/{web.post('/api/uploads', params={'name': name}, content=content).json()['key']}"


def test_a_reading_is_kept_and_each_has_its_own_campaign(tmp_path):
    reading = {"columns": {"id": "key", "probs": ["second", "first"], "label": "truth"}, "first_label": 1}
    with client(tmp_path) as web:
        address = draft(web, TABLE, "pets.csv")
        refused = web.post(f"{address}/reading", json={"columns": "id=nothing"}).json()
        assert "nothing" in refused["error"] and str(tmp_path) not in json.dumps(refused)
        assert web.post(f"{address}/reading", json=reading).json()["classes"] == ["second", "first"]
        assert web.get("/api/pools").json() == []
        key = web.post(f"{address}/start", json=reading).json()["key"]
        assert web.post(f"{address}/start", json=reading).json()["key"] == key
        other = web.post(f"{address}/start", json={"columns": "probs=first,second,ignore=truth"}).json()[
            "key"
        ]
    assert {path.name for path in (tmp_path / "uploads").iterdir()} == {key, other}

    with client(tmp_path) as web:
        assert web.get(f"/api/pools/{key}/input?id=a").json()["predicted"] == "first"
        assert web.get(f"/api/pools/{key}").json()["classes"] == ["second", "first"]
        assert web.post(f"{address}/start", json={}).status_code == 404


def test_an_upload_of_the_first_release_opens(tmp_path):
    (folder := tmp_path / "uploads/0123456789abcdef").mkdir(parents=True)
    (folder / "pool.csv").write_text("id,cat,dog\na,0.9,0.1\n")
    (folder / "upload.json").write_text('{"version": 1, "name": "pets.csv", "file": "pool.csv"}')
    with client(tmp_path) as web:
        assert web.get(f"/api/pools/{folder.name}").json()["name"] == "pets.csv"


def test_a_zip_gives_only_its_own_pictures(tmp_path):
    (tmp_path / "outside.png").write_bytes(png(9))
    widths = {
        "cats/1.png": 1,
        "C:\\data\\dogs\\1.png": 2,
        "2.png": 3,
        "1.png": None,  # it could be either
        "foxes/1.png": None,
        str(tmp_path / "outside.png"): None,
        "../../outside.png": None,
        "up.png": 4,
    }
    table = "input,cat,dog\n" + "".join(f"{path},0.5,0.5\n" for path in widths)
    pictures = {"set/cats/1.png": 1, "set/dogs/1.png": 2, "set/dogs/2.png": 3, "../up.png": 4}
    members = {"set/outputs.csv": table, "__MACOSX/set/._outputs.csv": "", "README.txt": ""}
    content = zipped(members | {name: png(width) for name, width in pictures.items()})
    with client(tmp_path) as web:
        key = web.post("/api/pools?name=set.zip", content=content).json()["key"]
    with client(tmp_path) as web:
        replies = [web.get(f"/api/pools/{key}/images/{row}") for row in range(len(widths))]
    found = [Image.open(io.BytesIO(reply.content)).width if reply.is_success else None for reply in replies]
    assert found == list(widths.values()) and not list(tmp_path.rglob("up.png"))


def test_the_same_table_is_one_pool_however_its_reading_is_spelt(tmp_path):
    with client(tmp_path) as web:
        address = draft(web, b"id,prediction,note\na,1.5,x\nb,2.5,y\n", "prices.csv")
        stated = {"id": "id", "value": ["prediction"], "attributes": ["note"]}
        readings = [
            {"tolerance": "1"},
            {"tolerance": "1.0"},
            {"tolerance": 1, "columns": stated},
            {"tolerance": 2},
        ]
        pools = [web.post(f"{address}/start", json=reading).json() for reading in readings]
        assert [pool["name"] for pool in pools] == ["prices.csv"] * 3 + ["prices.csv (2)"]
        assert len(web.get("/api/pools").json()) == 2


def test_the_same_file_goes_on_with_its_threshold(tmp_path):
    with client(tmp_path) as web:
        address = draft(web, b"id,prob_fraud,prob_ok\na,0.3,0.7\nb,0.1,0.9\n", "cards.csv")
        readings = [{"threshold": "fraud=0.2"}, {}, {"threshold": "fraud=0.5"}]
        keys = [web.post(f"{address}/start", json=reading).json()["key"] for reading in readings]
        said = [web.get(f"/api/pools/{key}/input?id=a").json()["predicted"] for key in keys]
        assert (said, len(set(keys))) == (["fraud", "fraud", "ok"], 2)


@pytest.mark.parametrize("other", ["metadata.json", "labels.csv"])
def test_a_zip_may_hold_other_tables_beside_the_outputs(tmp_path, other):
    beside = {"metadata.json": '{"name": "pets", "version": 2}', "labels.csv": "id,label\na,cat\n"}
    content = zipped(
        {other: beside[other], "set/out.csv": "input,cat,dog\na.png,0.5,0.5\n", "set/a.png": png(3)}
    )
    with client(tmp_path) as web:
        key = web.post("/api/pools?name=set.zip", content=content).json()["key"]
    with client(tmp_path) as web:
        assert web.get(f"/api/pools/{key}/images/0").is_success
    assert not (tmp_path / "uploads" / key).stat().st_mode & 0o077


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (zipped({"a.png": ""}), "holds no table"),
        (zipped({"a.csv": TABLE, "b.csv": TABLE}), "several tables: a.csv, b.csv"),
        (zipped({"a.csv": TABLE})[:-9], "not a whole zip"),
        (zipped({"a.csv": TABLE, "b.png": bytes(200_000)}), "unpacks to over"),
        (zipped({"a.csv.gz": gzip.compress(bytes(200_000))}), "unpacks to over"),
        (bytes(10_001), "at most 0.01 MB"),
    ],
    ids=range(6),
)
def test_a_bad_zip_is_explained_and_leaves_nothing(tmp_path, content, words):
    with client(tmp_path, upload_limit=10_000) as web:
        assert words in web.post("/api/uploads?name=set.zip", content=content).json()["error"]
        assert not list(tmp_path.glob("uploads/*"))
