import gzip
import json
import pickle

import numpy as np
import pytest

from faultsift import FaultsiftError
from faultsift.datasets.base import DATASETS
from faultsift.datasets.examples import Examples
from faultsift.datasets.fetch import Downloader
from faultsift.datasets.published import fetch_published, published_files, published_outputs

PROBS = np.random.default_rng(0).dirichlet(np.ones(10), 40).astype(np.float32)
LABELS = np.arange(40) % 10


def pictures(labels):
    return Examples(np.zeros((2, 3, 1, 1)), ["test-17", "test-3"], labels, classes=tuple("abcdefghij"))


@pytest.mark.parametrize("stored", ["arrays", "pickle", "converted"])
def test_outputs_are_joined_to_their_pictures_by_id(tmp_path, stored):
    name = "cifar10" if stored == "arrays" else "cifar10_vgg16"
    *upstream, converted = published_files(name)
    (tmp_path / converted).parent.mkdir()
    if stored == "arrays":
        for file, array in zip(upstream, (PROBS, LABELS), strict=True):
            np.save(tmp_path / file.path, array)
    elif stored == "pickle":
        (tmp_path / upstream[0].path).write_bytes(pickle.dumps((PROBS, LABELS[:, None]), protocol=3))
    else:
        np.savez(tmp_path / converted, probs=PROBS, label=LABELS)
    mirror = Downloader(tmp_path / "downloads", tmp_path)

    outputs = published_outputs(name, pictures([7, 3]), mirror)
    np.testing.assert_allclose(outputs.probs, PROBS[[17, 3]], atol=1e-6)
    assert list(outputs.labels) == [7, 3]
    with pytest.raises(FaultsiftError, match="not those of this pool"):
        published_outputs(name, pictures([3, 7]), mirror)


def test_a_systems_replies_come_with_the_others_as_opinions_and_with_grades(tmp_path):
    def asked(question, gold, **changes):
        systems = DATASETS.get("evouna").systems
        replies = {f"answer_{name}": "Ada" for name in systems} | {f"judge_{name}": True for name in systems}
        return {"question": question, "golden_answer": gold, "improper": False, **replies, **changes}

    rows = [
        asked("Who?", "King/Ada"),
        asked("What?", "", improper=True),
        asked("Where?", "Bath", answer_gpt4="York", judge_gpt4=False),
    ]
    (tmp_path / "evouna").mkdir()
    (tmp_path / "evouna/NQ.json.gz").write_bytes(gzip.compress(json.dumps(rows).encode()))
    questions = DATASETS.create("evouna").load(mirror := Downloader(tmp_path, tmp_path)).train
    pool = published_outputs("evouna/gpt4+grader", questions, mirror)
    assert (pool.output.tolist(), pool.faults.tolist()) == (["Ada", "York"], [False, True])
    assert pool.grades["contains"].tolist() == [1, 0]
    assert list(pool.opinions) == ["chatgpt", "gpt35", "fid", "newbing"]
    assert published_outputs("evouna/fid", questions, mirror).grades is None
    fetch_published("evouna/fid", mirror)
    with pytest.raises(FaultsiftError, match=r"has no gsm8k/example_model_solutions\.jsonl"):
        fetch_published("gsm8k/6b_finetuning", mirror)
    with pytest.raises(FaultsiftError, match="no system 'gpt5'"):
        published_files("evouna/gpt5")


def test_kitti_has_crowds_and_the_other_detector_as_an_opinion(tmp_path):
    lines = {
        "truth": "0 0 Car 0 0 0 10 10 50 50 1\n0 1 Van 0 0 0 60 10 90 50 1\n1 2 Cyclist 0 0 0 5 5 9 9 1\n",
        "pointrcnn": "0,2,10,10,50,50,0.1\n0,2,60,10,90,50,3\n1,2,10,10,50,50,-0.1\n",
        "rrc": "0,10,10,50,50,0.1\n1,10,10,50,50,0.9\n",
    }
    for file in published_files("kitti/rrc")[:-3]:
        (path := tmp_path / file.path).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(lines[path.parent.name])
    frames = DATASETS.create("kitti").load(mirror := Downloader(tmp_path, tmp_path)).train
    pool = published_outputs("kitti/pointrcnn", frames.take(np.array([1, 0])), mirror)
    assert pool.task.show_all(pool.labels) == [
        "car at 10,10 size 40x40; car at 60,10 size 30x40 crowd",
        "nothing",
    ]
    assert not pool.faults.any() and pool.task.agreement(pool.opinions["rrc"], pool).tolist() == [0.25, 0.5]
