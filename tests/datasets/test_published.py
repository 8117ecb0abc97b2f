import gzip
import json
import pickle

import numpy as np
import pytest

from faultsift import FaultsiftError
from faultsift.datasets.base import DATASETS
from faultsift.datasets.examples import Examples
from faultsift.datasets.fetch import Downloader
from faultsift.datasets.published import published_files, published_outputs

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
    with pytest.raises(FaultsiftError, match="no system 'gpt5'"):
        published_files("evouna/gpt5")
