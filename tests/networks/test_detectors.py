"""Capturing a detector."""

from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import faultsift as fs

SIZES = [(64, 48), (40, 80)]


@pytest.fixture
def pictures():
    Path("photos/day").mkdir(parents=True)
    rng = np.random.default_rng(0)
    made = [Image.fromarray(rng.integers(256, size=(high, wide, 3), dtype=np.uint8)) for wide, high in SIZES]
    for number, picture in enumerate(made):
        picture.save(f"photos/day/{number}.png")
    return made


def test_a_transformers_detector_equals_its_own_post_processing(pictures, cli):
    import transformers

    torch.manual_seed(0)
    small = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    names = {0: "N/A", 1: "cat", 2: "N/A"}
    config = transformers.YolosConfig(**small, image_size=[32, 32], num_detection_tokens=5, id2label=names)
    model = transformers.YolosForObjectDetection(config).eval()
    processor = transformers.YolosImageProcessorPil(size={"shortest_edge": 32, "longest_edge": 64})
    model.save_pretrained("yolos"), processor.save_pretrained("yolos")
    done = cli("capture", "--model", "yolos", "--data", "photos", "--iou", 0.7, "--out", "pool.parquet")
    assert done.code == 0, done.err
    pool = fs.read_outputs("pool.parquet")
    assert pool.classes == ("N/A 0", "cat", "N/A 2") and pool.task.iou == 0.7 and pool.labels is None
    for picture, boxes in zip(pictures, pool.column("boxes"), strict=True):
        said = model(**processor(images=picture, return_tensors="pt"))
        (expected,) = processor.post_process_object_detection(said, 0.05, [picture.size[::-1]])
        corners = np.hstack([boxes["place"][:, :2], boxes["place"][:, :2] + boxes["place"][:, 2:]])
        assert len(boxes) == 5 and boxes["class"].tolist() == expected["labels"].tolist()
        np.testing.assert_allclose(corners, expected["boxes"].detach(), atol=1e-3)
        np.testing.assert_allclose(boxes["score"], expected["scores"].detach(), atol=1e-6)


class Frames(torch.nn.Module):
    def forward(self, images):
        corners = [torch.tensor([[0, 0, each.shape[2], each.shape[1]]]) for each in images]
        return [
            {"boxes": each, "labels": torch.tensor([1]), "scores": torch.tensor([0.9])} for each in corners
        ]


def frames(pictures):
    return [{"boxes": [[0, 0, *each.size]], "labels": ["frame"], "scores": [0.9]} for each in pictures]


@pytest.mark.parametrize("model", [Frames(), frames])
def test_a_module_or_a_function_sees_each_picture_at_its_own_size(model, pictures):
    options = {"task": "detection", "classes": ["none", "frame"], "batch_size": 2}
    labels = [{"boxes": [[0, 0, 64, 48]], "labels": [1]}, "nothing"]
    for inputs in (pictures, "photos", [f"photos/day/{number}.png" for number in range(2)]):
        pool = fs.capture(model, inputs, labels=labels, **options)
        assert pool.task.show_outputs(pool) == ["frame at 0,0 size 64x48", "frame at 0,0 size 40x80"]
        assert pool.faults.tolist() == [False, True]
    encoded = fs.capture(model, "photos", encode=lambda batch: [each.size for each in batch], **options)
    assert encoded.encoded.shape == (2, 2)
    with pytest.raises(fs.FaultsiftError, match="return a dict of boxes"):
        fs.capture(len, pictures, **options)
