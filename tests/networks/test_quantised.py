"""The default encoders, with tiny models in their place. torch's vectors are the known answer."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

import faultsift as fs
from faultsift.labelling.carry.drift import find_drift
from faultsift.networks.hub import DEFAULT_ENCODERS
from faultsift.networks.inference.encode import encode_inputs, sample_chunk
from faultsift.networks.loading import encoder_names, quantised
from tests.networks.hub_models import TEXTS, saved, tiny
from tests.networks.test_encode import pool_of
from tests.pipeline.test_subjects import MODELS, plan
from tests.studies.runner import execute

KNOWN = "a good bad film very the was is it in my card has not come yet die man"
GERMAN = ["ein sehr guter film", "die Karte ist noch nicht angekommen", "schlechter film"] * 2


def unusual(model):
    """A new model's biases are 0 and its scales 1, which would hide a step that is left out."""
    with torch.no_grad():
        for values in model.parameters():
            values += 0.3 * torch.randn_like(values) * (values.ndim == 1)
    return model


def sentence_model(folder, *steps, mode="mean_tokens", **options):
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "initializer_range": 0.2}
    saved(folder, unusual(tiny("bert", "", **sizes | options)))
    listed = [{"path": "1_Pooling", "type": step} for step in ("Transformer", "Pooling", *steps)]
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps({f"pooling_mode_{mode}": True}))
    (folder / "modules.json").write_text(json.dumps(listed))
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 8}')
    (folder / "vocab.txt").write_text(KNOWN.replace(" ", "\n"))
    return str(folder)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    new = tmp_path_factory.mktemp
    dino = tiny("dinov2", "", image_size=70, patch_size=14, num_hidden_layers=2, initializer_range=0.2)
    processor = transformers.BitImageProcessorPil(size={"shortest_edge": 32}, crop_size=28)
    return {
        "text": sentence_model(new("english"), "Normalize"),
        "other": sentence_model(new("multilingual"), num_hidden_layers=1),
        "image": str(saved(new("dino"), unusual(dino), processor)),
    }


@pytest.fixture
def defaults(models, monkeypatch):
    for kind in DEFAULT_ENCODERS:
        monkeypatch.setitem(DEFAULT_ENCODERS, kind, models[kind])
    monkeypatch.setattr(encoder_names, "MULTILINGUAL", models["other"])
    return models


def unrounded(graph, x, *layers, scale=1):
    matrix, bias = (
        scale * np.concatenate([graph._weights[f"{layer}.{part}"] for layer in layers]).T
        for part in ("weight", "bias")
    )
    return graph.step("Add", graph.step("MatMul", x, matrix), bias)


def assert_like_torch(inputs, name, monkeypatch):
    """Near with 8 bits, and the same without, so that rounding hides no wrong step."""
    expected = encode_inputs(inputs, name)
    assert np.linalg.norm(encode_inputs(inputs, f"{name}+int8") - expected) < 0.04 * np.linalg.norm(expected)
    monkeypatch.setattr(quantised.Graph, "linear", unrounded)
    np.testing.assert_allclose(encode_inputs(inputs, f"{name}+int8"), expected, atol=5e-3)


@pytest.mark.parametrize("kind", ["text", "other"])
def test_texts_get_torchs_vectors_but_for_rounding(models, kind, monkeypatch):
    assert_like_torch([*TEXTS, "", "half \ud83d"], models[kind], monkeypatch)


def test_small_and_large_pictures_do_too(models, tmp_path, monkeypatch):
    rng, paths = np.random.default_rng(0), []
    for size in [(32, 32), (180, 90), (100, 20), (90, 180)]:
        paths.append(str(tmp_path / f"{len(paths)}.png"))
        Image.fromarray(rng.integers(0, 256, (3, 3, 3), np.uint8)).resize(size).save(paths[-1])
    assert_like_torch(paths, models["image"], monkeypatch)


def test_a_vector_owes_nothing_to_other_inputs_or_to_threads(models, monkeypatch):
    name = f"{models['text']}+int8"
    alone = np.concatenate([encode_inputs([text], name) for text in TEXTS])
    monkeypatch.setattr(quantised, "thread_count", lambda: 3)
    np.testing.assert_array_equal(encode_inputs(TEXTS * 20, name), np.tile(alone, (20, 1)))


def test_a_model_without_that_form_is_refused(models, tmp_path):
    for folder in (models["image"], sentence_model(tmp_path, mode="cls_token")):
        with pytest.raises(fs.FaultsiftError, match=r"cannot encode texts.*leave out \+int8"):
            encode_inputs(TEXTS, f"{folder}+int8")


@pytest.mark.parametrize(
    ("text", "is_foreign"),
    [
        ("My card has not come yet!", False),
        ("my crad has not come", False),
        ("@some_one https://t.co/xQz 1,250 good", False),
        ("CC(=O)Oc1ccccc1C(=O)O", False),
        ("Man hat die Karte verloren.", True),
        ("カードが2週間届きません。", True),
        ("मेरा कार्ड नहीं आया", True),
    ],
)
def test_a_text_is_foreign_by_its_unknown_words(text, is_foreign):
    assert encoder_names.foreign_share([text, ""], set(KNOWN.split())) == is_foreign


def test_the_default_follows_the_language_of_the_whole_pool(defaults):
    for texts, kind in [(TEXTS * 2 + GERMAN[:1], "text"), (TEXTS * 180 + GERMAN * 90, "other")]:
        pool = fs.encode(pool_of(texts), device="cpu")
        assert pool.provenance["encoder"] == f"{defaults[kind]}+int8"
        np.testing.assert_array_equal(pool.encoded[:6], encode_inputs(TEXTS, pool.provenance["encoder"]))
    captured = fs.capture(lambda texts: [[0.2, 0.8]] * len(texts), GERMAN, encode=True, device="cpu")
    assert captured.provenance["encoder"] == f"{defaults['other']}+int8"


def test_a_file_that_is_sorted_by_language_is_judged_whole(defaults, tmp_path, monkeypatch):
    monkeypatch.setattr(quantised.QuantisedBert, "_vector", lambda self, text: np.ones(2, np.float32))
    texts = ["good film"] * 1100 + GERMAN * 100
    pool_of(texts).save(path := tmp_path / "pool.parquet")
    pool = fs.read_outputs(path)
    parts = [pool.take(slice(1100)), pool.take(slice(1100, None))]
    monkeypatch.setattr("faultsift.networks.inference.encode.iter_outputs", lambda path: iter(parts))
    (table := tmp_path / "inputs.csv").write_text("\n".join(["text", *texts]))
    found = [fs.encode(path, device="cpu")]
    for data in (table, texts, iter([texts[:1100], texts[1100:]])):
        found.append(fs.capture(lambda texts: [[0.2, 0.8]] * len(texts), data, encode=True, device="cpu"))
    for each in found:
        assert (each.provenance["encoder"], each.input.tolist()) == (f"{defaults['other']}+int8", texts)


@pytest.mark.parametrize("pairs", [400, 600])
def test_texts_that_alternate_with_their_translations_are_half_foreign(pairs):
    sample = sample_chunk(pool_of(["a very good film", GERMAN[0]] * pairs)).inputs
    assert encoder_names.foreign_share(sample, set(KNOWN.split())) == pytest.approx(0.5, abs=0.08)


def test_the_command_imports_no_torch(models, tmp_path):
    Path(pool := tmp_path / "pool.csv").write_text("text,prob_a,prob_b\ngood film,0.2,0.8\n")
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['torch', 'transformers', 'matplotlib', 'snakemake']));"
        f"from faultsift.networks import hub; hub.DEFAULT_ENCODERS['text'] = {models['text']!r};"
        "from faultsift.cli.app import main; main()"
    )
    subprocess.run([sys.executable, "-c", code, "encode", pool], check=True)
    assert fs.read_outputs(tmp_path / "pool.encoded.parquet").encoded.shape == (1, 32)


def test_vectors_that_were_made_differently_are_never_mixed(defaults, caplog):
    plain = pool_of(TEXTS * 40, labels=[0, 1] * 120)
    old, new = fs.encode(plain, defaults["text"]), fs.encode(plain, device="cpu")
    fs.rank(old, budget=3, reference=new.take(slice(60)))
    assert f"left out. Encode it with --encoder {defaults['text']}." in caplog.text
    with pytest.raises(fs.FaultsiftError, match=r"\+int8.*Encode all with one --encoder"):
        fs.Outputs.concatenate([old.take([0]), new.take([1])])
    moved = new.with_columns(encoded=new.encoded + 1)
    assert (find_drift(new, moved), find_drift(old, moved)) == (["the encoder's view"], [])


def test_a_run_does_not_resume_from_another_encoders_vectors(defaults, tmp_path, monkeypatch):
    pool, path = pool_of(TEXTS), tmp_path / "pool.parquet"
    with monkeypatch.context() as killed:
        killed.setattr("faultsift.networks.inference.checkpoint.ResumeCache.discard", lambda self: None)
        killed.setattr("faultsift.networks.inference.checkpoint.ResumeCache._check", lambda *given: True)
        fs.encode(pool, defaults["text"], path=path)
        resumed = fs.encode(pool, path=path, device="cpu")
    np.testing.assert_array_equal(resumed.encoded, fs.encode(pool, device="cpu").encoded)


@pytest.mark.parametrize("source", ["outputs", "data"])
def test_a_subjects_shards_and_reference_get_one_encoder(defaults, tmp_path, monkeypatch, source):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("faultsift.studies.subjects.jobs.ALL_DEFAULTS", list(defaults.values()))
    for name, texts in {"pool": TEXTS + GERMAN, "reference": TEXTS}.items():
        rows = "".join(f"{name}{row},{text},0.2,0.8,b\n" for row, text in enumerate(texts))
        Path(f"{name}.csv").write_text(f"id,text,prob_a,prob_b,label\n{rows}")
    model = {"model": f"{MODELS}:name_topic", "judge": "exact"} if source == "data" else {}
    subject = {source: "pool.csv", "reference": "reference.csv", "encoder": "auto", "shards": 2, **model}
    folder = execute(plan({"mine": subject}).runs[0].outputs, tmp_path)
    pool, reference = (fs.read_outputs(folder / f"{name}.parquet") for name in ("pool", "reference"))
    assert pool.provenance["encoder"] == reference.provenance["encoder"] == f"{defaults['other']}+int8"
    np.testing.assert_array_equal(pool.encoded[:6], reference.encoded)
