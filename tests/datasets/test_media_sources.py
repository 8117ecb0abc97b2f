import io
import tarfile
from pathlib import Path

import numpy as np
import pytest
import soundfile

from faultsift import FaultsiftError
from faultsift.datasets.base import DATASETS
from faultsift.datasets.fetch import Downloader, contents_digest, matches
from faultsift.datasets.published import published_outputs

BOXES = {
    "ground-truth/a.txt": b"chair 10 10 50 50\nsofa 60 10 90 50\n",
    "ground-truth/b.txt": b"chair 10 10 50 50\n",
    "detection-results/a.txt": b"chair 0.9 10 10 50 50\n",
    "detection-results/b.txt": b"sofa 0.8 10 10 50 50\n",
}


def pack(path, top, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(f"{top}/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


def clip(length):
    soundfile.write(file := io.BytesIO(), np.full(length, 0.1), 8000, format="wav")
    return file.getvalue()


def test_an_archives_checksum_covers_its_files_and_not_their_packing(tmp_path):
    checksum = f"tar:{contents_digest(BOXES)}"
    whole = pack(tmp_path / "a.tar.gz", "any", dict(reversed(BOXES.items())))
    assert matches(whole, checksum)
    assert not matches(pack(tmp_path / "b.tar.gz", "any", BOXES | {"ground-truth/b.txt": b""}), checksum)
    whole.write_bytes(whole.read_bytes()[:100])
    assert not matches(whole, checksum)


@pytest.mark.parametrize("packed", [True, False])
def test_rooms_has_all_boxes_or_those_of_one_class(tmp_path, packed):
    if packed:
        files = {f"input/{name}": content for name, content in BOXES.items()}
        pack(tmp_path / "rooms/mAP.tar.gz", "mAP-1", files | {"requirements.txt": b"numpy"})
    else:
        for name, content in BOXES.items():
            (path := tmp_path / "rooms" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    corpus = DATASETS.create("rooms").load(mirror := Downloader(tmp_path / "downloads", tmp_path))
    assert list(corpus.train.inputs) == ["a.jpg", "b.jpg"] and "differ" in corpus.notes[0]
    assert published_outputs("rooms/detector", corpus.train, mirror).faults.tolist() == [True, True]
    chairs = published_outputs("rooms:only=chair/detector", corpus.train.take([1, 0]), mirror)
    assert dict(zip(chairs.ids, chairs.faults, strict=True)) == {"a": False, "b": True}
    with pytest.raises(FaultsiftError, match="no class 'chairs'"):
        published_outputs("rooms:only=chairs/detector", corpus.train, mirror)


@pytest.mark.parametrize("top", ["recordings", "digits-1/recordings"])
def test_spoken_digits_are_the_first_ten_takes_under_names_that_tell_no_answer(tmp_path, top):
    files = {"7_ann_0.wav": clip(800), "0_bob_9.wav": clip(900), "3_ann_10.wav": clip(1000)}
    pack(tmp_path / "spoken_digits/recordings.tar.gz", top, files)
    clips = DATASETS.create("spoken-digits").load(Downloader(tmp_path / "downloads", tmp_path)).train
    heard = {word: Path(path).read_bytes() for word, path in zip(clips.answers, clips.inputs, strict=True)}
    assert heard == {"seven": files["7_ann_0.wav"], "zero": files["0_bob_9.wav"]}
    assert not any("_ann_" in text for text in (*clips.ids, *clips.inputs))
