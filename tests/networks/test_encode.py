import json
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from safetensors.torch import save_file
from torch import nn

import faultsift as fs
from faultsift.networks.inference.encode import encode_inputs
from tests.networks.hub_models import TEXTS, processor_in, saved, tiny, tokenizer
from tests.networks.test_capture import IMAGES, PIXELS, assert_close, make_net, write_folder


def pool_of(inputs, **columns):
    return fs.Outputs(probs=np.linspace(0.1, 0.9, len(inputs)), input=inputs, **columns)


def lengths(inputs):
    return [[len(each), 1] for each in inputs]


def states(model, text):
    with torch.no_grad():
        return model(**tokenizer()(text, return_tensors="pt")).last_hidden_state[0].numpy()


@pytest.fixture(scope="module")
def bert():
    return tiny("bert", "")


@pytest.fixture(scope="module")
def dino(tmp_path_factory):
    model = tiny("dinov2", "", image_size=28)
    processor = transformers.BitImageProcessorPil(size={"shortest_edge": 30}, crop_size=28)
    folder = saved(tmp_path_factory.mktemp("dino"), model, processor)
    return folder, model, processor_in(folder)


def test_a_plain_encoder_gives_the_mean_of_a_texts_states(tmp_path, bert):
    pool = pool_of(TEXTS, labels=[0, 1] * 3)
    encoded = fs.encode(pool, saved(tmp_path, bert))
    assert_close(encoded.encoded, [states(bert, text).mean(axis=0) for text in TEXTS])
    assert (pool.encoded, encoded.labels.tolist()) == (None, [0, 1] * 3)
    assert encoded.provenance["encoder"] == str(tmp_path)


def with_steps(folder, **steps):
    listed = [{"path": "", "type": "sentence_transformers.models.Transformer"}]
    for name, settings in steps.items():
        (folder / name).mkdir()
        (folder / name / "config.json").write_text(json.dumps(settings))
        listed.append({"path": name, "type": f"sentence_transformers.models.{name}"})
    (folder / "modules.json").write_text(json.dumps(listed))
    return folder


@pytest.mark.parametrize(
    ("settings", "pooled"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda s: s[0]),
        ({"pooling_mode_max_tokens": True, "pooling_mode_lasttoken": True}, lambda s: [*s.max(0), *s[-1]]),
        ({"pooling_mode": "mean_sqrt_len_tokens"}, lambda s: s.sum(0) / len(s) ** 0.5),
        ({"pooling_mode": ["weightedmean"]}, lambda s: np.average(s, 0, np.arange(len(s)) + 1)),
    ],
)
def test_a_sentence_transformers_pooling_is_respected(tmp_path, bert, settings, pooled):
    folder = with_steps(saved(tmp_path, bert), Pooling=settings)
    assert_close(encode_inputs(TEXTS, folder), [pooled(states(bert, text)) for text in TEXTS])


def test_its_prompt_length_dense_layer_and_norm_are_too(tmp_path, bert):
    dense = {"in_features": 16, "out_features": 2, "bias": False, "activation_function": "torch.nn.Tanh"}
    folder = with_steps(saved(tmp_path, bert), Pooling={"pooling_mode": "cls"}, Dense=dense, Normalize={})
    save_file({"linear.weight": torch.eye(2, 16)}, folder / "Dense/model.safetensors")
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 4, "do_lower_case": true}')
    prompts = {"prompts": {"query": "very "}, "default_prompt_name": "query"}
    (folder / "config_sentence_transformers.json").write_text(json.dumps(prompts))
    expected = np.tanh(states(bert, "very good")[0, :2])
    assert_close(encode_inputs(["GOOD film film"], folder), [expected / np.linalg.norm(expected)])


def test_what_cannot_be_encoded_is_named(tmp_path, bert, dino):
    for attempt, message in [
        (lambda: fs.encode(fs.Outputs(probs=[0.5]), lengths), "no `input` column"),
        (lambda: fs.encode(pool_of(TEXTS), dino[0]), "The inputs are texts"),
        (lambda: fs.encode(pool_of(["gone.png"]), dino[0]), "None of 1 pictures"),
        (lambda: fs.encode(pool_of(TEXTS), with_steps(saved(tmp_path, bert), LSTM={})), "a LSTM step"),
        (lambda: fs.encode(pool_of(TEXTS), lambda texts: [[1]]), "1 rows for 6 inputs"),
        (lambda: fs.capture(nn.Linear(6, 2), IMAGES[:, 0, 0], encode=True), "neither texts nor pictures"),
    ]:
        with pytest.raises(fs.FaultsiftError, match=message):
            attempt()


def test_a_verdict_pool_is_seen_by_its_input_and_its_output():
    pool = fs.encode(fs.Outputs(input=["", "a"], output=["b", ""]), lengths)
    assert_close(pool.encoded, [[0, 1, 0.5**0.5, 0.5**0.5], [0.5**0.5, 0.5**0.5, 0, 1]])
    captured = fs.capture(lambda texts: ["b", ""][: len(texts)], ["", "a"], encode=lengths)
    assert_close(captured.encoded, pool.encoded)


def test_a_small_picture_is_seen_at_168_pixels_and_a_large_one_as_the_processor_says(tmp_path, dino, caplog):
    folder, model, processor = dino
    small = Image.fromarray(PIXELS[0].transpose(1, 2, 0))
    large = small.resize((200, 120))
    small.save(tmp_path / "small.png")
    large.save(tmp_path / "large.png")
    pool_of(["small.png", "gone.png", "large.png"]).save(tmp_path / "pool.parquet")
    vectors = fs.encode(tmp_path / "pool.parquet", folder).encoded
    enlarged = processor(small.resize((168, 168)), do_resize=False, do_center_crop=False, return_tensors="pt")
    with torch.no_grad():
        expected = [
            model(**each).pooler_output[0] for each in (enlarged, processor(large, return_tensors="pt"))
        ]
    np.testing.assert_allclose(vectors[[0, 2]], np.stack(expected), atol=1e-4)
    assert not vectors[1].any()
    assert "gone.png cannot be read" in caplog.text


def test_arrays_and_files_of_the_same_pictures_get_the_same_view_at_capture(tmp_path, dino):
    folder = write_folder(tmp_path, ["a.png", "b.png"])
    later = fs.encode(fs.capture(make_net(), folder), dino[0]).encoded
    for data in (folder, IMAGES[:2], PIXELS[:2].transpose(0, 2, 3, 1)):
        assert_close(fs.capture(make_net(), data, encode=dino[0]).encoded, later)
    pictures = [Image.fromarray(image.transpose(1, 2, 0)) for image in PIXELS[:2]]
    pool = fs.capture(make_net(), pictures, preprocess=lambda picture: IMAGES[5], encode=dino[0])
    assert_close(pool.encoded, later)


def test_a_normalised_array_is_seen_as_its_picture(dino):
    image = IMAGES[:1].copy()
    image[0, 0, 0, :2] = 0, 1
    assert_close(*(encode_inputs(each, dino[0]) for each in (image, image * 2.5)))


def test_an_object_with_an_encode_method_is_an_encoder():
    assert encode_inputs(["ab"], SimpleNamespace(encode=lengths)).tolist() == [[2, 1]]


def test_an_interrupted_run_resumes_and_leaves_the_pool_whole(tmp_path):
    path, seen = tmp_path / "pool.parquet", []
    pool_of(["x" * (row % 7) for row in range(3000)]).save(path)

    def counting(texts):
        seen.append(len(texts))
        if len(seen) == 3:
            raise KeyboardInterrupt
        return lengths(texts)

    with pytest.raises(KeyboardInterrupt):
        fs.encode(path, counting, path=path)
    assert fs.read_outputs(path).encoded is None
    pool = fs.encode(path, counting, path=path)
    assert seen[3:] == [1, 952]
    assert (pool.encoded[:, 0].tolist(), pool.ids[-1]) == ([row % 7 for row in range(3000)], "2999")
    assert list(tmp_path.iterdir()) == [path]


def test_a_campaign_goes_on_once_its_pool_is_encoded(tmp_path):
    pool_of(TEXTS).save(path := tmp_path / "pool.parquet")
    fs.Campaign(fs.read_outputs(path), path=tmp_path / "campaign").record({"0": 1})
    assert len(fs.Campaign(fs.encode(path, lengths, path=path), path=tmp_path / "campaign").labels()) == 1


def test_the_command_replaces_our_own_file_and_no_other(cli, tmp_path):
    options = ["--encoder", f"{__name__}:lengths", "--batch-size", 2, "--device", "cpu", "--json"]
    (tmp_path / "pool.csv").write_text("id,text,prob_a,prob_b\n007,good,0.2,0.8\n")
    out = cli("encode", tmp_path / "pool.csv", *options).json()["out"]
    assert out == str(tmp_path / "pool.encoded.parquet")
    assert cli("encode", out, *options).json() == {"inputs": 1, "out": out}
    pool = fs.read_outputs(out)
    assert (pool.ids.tolist(), pool.encoded.tolist()) == (["007"], [[4, 1]])
    assert ".parquet" in cli("encode", out, *options, "--out", tmp_path / "pool.csv").err


def test_a_masked_autoencoder_sees_the_whole_picture(tmp_path):
    processor = transformers.ViTImageProcessorPil(size={"height": 32, "width": 32})
    folder = saved(tmp_path, tiny("vit_mae", "", image_size=32, patch_size=8), processor)
    vectors = encode_inputs(IMAGES[[0, 0, 1]], folder)
    np.testing.assert_allclose(vectors[0], vectors[1], atol=1e-5)
    assert np.abs(vectors[0] - vectors[2]).max() > 0.01


def test_the_paths_of_sounds_are_not_encoded_as_texts():
    paths = ["calls/first call.wav", "calls/2.FLAC"]
    with pytest.raises(fs.FaultsiftError, match=r"name files, such as calls/"):
        fs.capture(lambda paths: paths, paths, encode=True)
    with pytest.raises(fs.FaultsiftError, match="name files"):
        fs.encode(pool_of(paths))
    assert fs.encode(pool_of(paths), lengths).encoded[:, 0].tolist() == [20, 12]


def test_capture_encodes_the_pictures_whose_paths_a_function_takes(tmp_path, dino):
    paths = [str(write_folder(tmp_path, ["cat/a.png"]) / "cat/a.png")]
    pool = fs.capture(lambda paths: [[0.2, 0.8]], paths, encode=dino[0])
    assert_close(pool.encoded, encode_inputs(paths, dino[0]))


def test_an_encoder_reads_past_a_shared_preamble():
    asked = [f"Where is order {row}?" for row in range(10)]
    rules = "You answer for a large shop, " * 4 + "always. "
    pool = fs.Outputs(probs=[0.5] * 10, input=[rules + each for each in asked])
    encoded = fs.encode(pool, lambda texts: [[len(text), 1] for text in texts])
    assert encoded.encoded[:, 0].tolist() == list(map(len, asked))
    assert encoded.input.tolist() == pool.input.tolist()
    captured = fs.capture(lambda texts: [[0.5, 0.5]] * len(texts), list(pool.input), encode=lengths)
    assert_close(captured.encoded, encoded.encoded)
