"""Capture equals the transformers pipeline, run one input at a time."""

import os
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from huggingface_hub.errors import LocalEntryNotFoundError
from PIL import Image

import faultsift as fs
from faultsift.networks import hub
from faultsift.networks.loading.models import load_model
from tests.networks.hub_models import TEXTS, saved, tiny, tokenizer

PICTURES = [
    Image.fromarray(np.random.default_rng(h).integers(256, size=(h, 40, 3), dtype=np.uint8)) for h in (33, 70)
]
SIDE = {"height": 32, "width": 32}
CROPPED = {"size": {"shortest_edge": 36}, "crop_size": SIDE}
STAGES = {"hidden_sizes": [8, 8], "depths": [1, 1], "num_stages": 2}
IMAGE_MODELS = {
    "vit": ("ViT", {"image_size": 32}, {"size": SIDE}),
    "resnet": ("ConvNext", STAGES, {"size": {"shortest_edge": 32}}),
    "efficientnet": (
        "EfficientNet",
        {"width_coefficient": 0.1, "depth_coefficient": 0.1, "hidden_dim": 128, "initializer_range": 0.3},
        {"size": SIDE, "include_top": True, "rescale_offset": True, "rescale_factor": 1 / 127.5},
    ),
    "mobilevit": ("MobileViT", {"hidden_sizes": [8] * 3, "neck_hidden_sizes": [8] * 7}, CROPPED),
    "dinov2": ("Bit", {"image_size": 32, "patch_size": 16}, CROPPED),
}


def pipeline_logits(task, model, inputs, **parts):
    run = transformers.pipeline(task, model=model, device="cpu", **parts)
    answers = [run(each, top_k=model.config.num_labels, function_to_apply="none") for each in inputs]
    return np.array(
        [[one["score"] for one in sorted(each, key=lambda one: one["label"])] for each in answers]
    )


@pytest.mark.parametrize(
    ("kind", "config", "padding"),
    [
        ("bert", {}, {"padding_side": "left"}),
        ("roberta", {}, {"pad_token": "<unk>"}),
        ("distilbert", {}, {}),
        ("electra", {}, {"pad_token": None}),
        ("xlnet", {}, {"padding_side": "left"}),
        ("fnet", {}, {"model_input_names": ["input_ids"]}),
        ("convbert", {}, {}),
        ("gpt2", {}, {"padding_side": "left", "pad_token": "</s>"}),
        ("gpt2", {"pad_token_id": None}, {}),
        ("llama", {}, {"pad_token": "<unk>"}),
        ("bart", {}, {}),
        ("t5", {}, {}),
    ],
)
def test_a_text_gets_what_it_gets_alone_whatever_the_padding(kind, config, padding):
    model, words = tiny(kind, "ForSequenceClassification", num_labels=3, **config), tokenizer(**padding)
    expected = pipeline_logits("text-classification", model, TEXTS, tokenizer=words)
    assert np.ptp(expected, axis=0).max() > 0.01
    np.testing.assert_allclose(fs.capture(model, TEXTS, preprocess=words).logits, expected, atol=2e-4)


def test_texts_share_batches_where_padding_is_harmless():
    model, sizes = tiny("bart", "ForSequenceClassification"), []
    model.classification_head.register_forward_hook(lambda part, given, logits: sizes.append(len(logits)))
    fs.capture(model, TEXTS, preprocess=tokenizer())
    assert sizes[2:] == [5, 1]


@pytest.mark.parametrize("kind", IMAGE_MODELS)
def test_a_picture_reaches_the_model_as_its_own_processor_makes_it(kind):
    name, config, options = IMAGE_MODELS[kind]
    model, seen = tiny(kind, "ForImageClassification", num_labels=3, **config), []
    processor = getattr(transformers, f"{name}ImageProcessorPil")(**options)
    model.register_forward_pre_hook(
        lambda _, a, given: seen.append(given["pixel_values"].cpu()), with_kwargs=True
    )
    expected = pipeline_logits("image-classification", model, PICTURES, image_processor=processor)
    logits = fs.capture(model, PICTURES, preprocess=processor).logits
    np.testing.assert_allclose(seen[-1], torch.cat(seen[:2]), atol=1e-4)
    np.testing.assert_allclose(logits, expected, atol=1e-3 * np.abs(expected).max())


def test_a_timm_model_is_taken_from_a_folder(tmp_path):
    timm = pytest.importorskip("timm")
    model = timm.create_model("resnet10t", num_classes=3).eval()
    timm.models._hub.save_for_hf(model, tmp_path, safe_serialization=True)
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    with torch.no_grad():
        expected = model(torch.stack([prepare(picture) for picture in PICTURES]))
    np.testing.assert_allclose(fs.capture(tmp_path, PICTURES).logits, expected, atol=1e-4)
    pool = fs.capture(tmp_path, PICTURES, encode=tmp_path)
    np.testing.assert_allclose(pool.encoded, pool.trace, atol=1e-4)


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


def test_bin_weights_load_as_tensors_and_never_as_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = tiny("bert", "ForSequenceClassification")
    expected = fs.capture(saved(tmp_path, model), TEXTS).logits
    (tmp_path / "model.safetensors").unlink()
    torch.save(model.state_dict(), "pytorch_model.bin")
    np.testing.assert_allclose(fs.capture(tmp_path, TEXTS).logits, expected, atol=1e-5)
    torch.save({"weight": Trap()}, "pytorch_model.bin")
    with pytest.raises(fs.FaultsiftError, match="Cannot load the model"):
        load_model(tmp_path)
    assert not (tmp_path / "sprung").exists()


def test_a_revision_is_asked_for_and_no_conversion(monkeypatch):
    class Loader:
        def from_pretrained(name, revision, trust_remote_code):
            return name, revision, trust_remote_code, os.environ["DISABLE_SAFETENSORS_CONVERSION"]

    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    assert hub.from_pretrained(Loader, "owner/name@refs/pr/1") == ("owner/name", "refs/pr/1", False, "1")
    assert "DISABLE_SAFETENSORS_CONVERSION" not in os.environ


@pytest.fixture
def offline(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    return tmp_path


def test_a_fetched_model_is_pinned_and_loads_by_revision_without_a_network(offline):
    commit, model = "a1" * 20, offline / "models--owner--name"
    saved(model / "snapshots" / commit, tiny("bert", "ForSequenceClassification"))
    (model / "refs").mkdir()
    (model / "refs/v2").write_text(commit)
    assert hub.pinned("owner/name@v2") == hub.pinned(f"owner/name@{commit}") == f"owner/name@{commit}"
    assert [hub.pinned(name) for name in ("owner/other", "nets:build")] == ["owner/other", "nets:build"]
    assert len(fs.capture("owner/name@v2", TEXTS)) == len(TEXTS)


def test_without_a_network_it_says_what_to_fetch(offline):
    with pytest.raises(fs.FaultsiftError, match="hf download sentence-transformers/all-MiniLM-L6-v2 "):
        fs.encode(fs.Outputs(probs=[0.2], input=["a text"]))


def test_an_encoder_is_refused_offline_until_its_steps_are_known(offline, monkeypatch):
    commit = "a1" * 20
    folder = saved(offline / "models--owner--name/snapshots" / commit, tiny("bert", ""))
    pool, name = fs.Outputs(probs=[0.2], input=["good"]), f"owner/name@{commit}"
    with pytest.raises(fs.FaultsiftError, match=r"modules\.json.*hf download owner/name"):
        fs.encode(pool, name)

    def from_a_mirror(repository, file, revision):
        if (folder / file).exists():
            return folder / file
        cause = OSError()
        cause.response = SimpleNamespace(status_code=404)
        raise LocalEntryNotFoundError("not here") from cause

    with monkeypatch.context() as online:
        online.setattr("huggingface_hub.hf_hub_download", from_a_mirror)
        assert hub.model_file(name, "modules.json") is None
    assert fs.encode(pool, name).encoded.shape == (1, 16)
