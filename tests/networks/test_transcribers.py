"""Capture of tiny random recognisers, against what the library itself makes of them."""

import json
import shutil
import string
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
import transformers as hf
from PIL import Image

import faultsift as fs
from faultsift.datasets.sounds import open_sound

SMALL = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
DECODER = {"d_model": 16, "decoder_layers": 1, "decoder_attention_heads": 2, "decoder_ffn_dim": 16}
ENDS = {"pad_token_id": 0, "bos_token_id": 0, "eos_token_id": 0, "decoder_start_token_id": 1}
CLIPS = {"a.wav": (0.3, 8000), "b.flac": (0.5, 44100), "deep/c.mp3": (0.2, 16000)}


def whisper():
    marks = ["<|startoftranscript|>", "<|notimestamps|>"]
    vocab = {token: at for at, token in enumerate(["<|endoftext|>", marks[0], *"abcdef", marks[1]])}
    tokenizer = hf.WhisperTokenizer(vocab=vocab, merges=[], additional_special_tokens=marks)
    sizes = {name.replace("decoder", "encoder"): size for name, size in DECODER.items()} | DECODER
    config = hf.WhisperConfig(vocab_size=60, max_source_positions=50, init_std=1.0, **sizes, **ENDS)
    model = hf.WhisperForConditionalGeneration(config)
    model.generation_config = hf.GenerationConfig(max_new_tokens=6, no_timestamps_token_id=8, **ENDS)
    model.generation_config.suppress_tokens = list(range(10, 60))
    return model, hf.WhisperProcessor(hf.WhisperFeatureExtractor(chunk_length=1), tokenizer)


def wav2vec2():
    tokens = ["<pad>", "<s>", "</s>", "<unk>", "|", *"ABCDEFGH"]
    Path("vocab.json").write_text(json.dumps({token: at for at, token in enumerate(tokens)}))
    config = hf.Wav2Vec2Config(vocab_size=len(tokens), conv_dim=[8] * 7, initializer_range=1.0, **SMALL)
    tokenizer = hf.Wav2Vec2CTCTokenizer("vocab.json")
    return hf.Wav2Vec2ForCTC(config), hf.Wav2Vec2Processor(hf.Wav2Vec2FeatureExtractor(), tokenizer)


def trocr():
    tokens = ["</s>", "<s>", "<pad>", "<unk>", "<mask>", *string.ascii_lowercase]
    tokenizer = hf.RobertaTokenizer(vocab={token: at for at, token in enumerate(tokens)}, merges=[])
    model = hf.VisionEncoderDecoderModel(
        encoder=hf.ViTModel(hf.ViTConfig(image_size=16, patch_size=8, **SMALL), add_pooling_layer=False),
        decoder=hf.TrOCRForCausalLM(hf.TrOCRConfig(vocab_size=len(tokens), init_std=1.0, **DECODER, **ENDS)),
    )
    model.generation_config = hf.GenerationConfig(max_new_tokens=6, **ENDS)
    return model, hf.TrOCRProcessor(hf.ViTImageProcessorPil(size={"height": 16, "width": 16}), tokenizer)


def saved(build):
    torch.manual_seed(0)
    model, processor = build()
    model.eval().save_pretrained("model")
    processor.save_pretrained("model")
    return model, processor


@pytest.fixture
def clips():
    """Three files, and their samples at 16 kHz."""
    Path("clips/deep").mkdir(parents=True)
    for seed, (name, (seconds, rate)) in enumerate(CLIPS.items()):
        noise = np.random.default_rng(seed).uniform(-1, 1, (int(seconds * rate), 2)) / 4**seed
        soundfile.write(f"clips/{name}", noise, rate)
    return [open_sound(Path("clips", name), 16000)[0] for name in CLIPS]


@pytest.mark.parametrize("rate", [8000, 16000, 44100, 48000])
def test_a_clip_keeps_its_tone_and_loses_what_the_models_rate_cannot_hold(rate):
    def tone(pitch, rate):
        return np.sin(2 * np.pi * pitch * np.arange(rate) / rate) * (2 * pitch < rate)

    soundfile.write("a.wav", np.c_[tone(440, rate), tone(12000, rate)], rate, "FLOAT")
    samples, _ = open_sound(Path("a.wav"), 16000)
    assert samples.dtype == np.float32
    np.testing.assert_allclose(samples[50:-50], tone(440, 16000)[50:-50] / 2, atol=1e-4)


def check_generated(pool, model, processor, inputs):
    for row, given in enumerate(inputs):
        result = model.generate(**given, return_dict_in_generate=True, output_logits=True)
        logs = model.compute_transition_scores(result.sequences, result.logits, normalize_logits=True)
        assert pool.output[row] == processor.decode(result.sequences[0], skip_special_tokens=True).strip()
        assert pool.signals["logprob_sum"][row] == pytest.approx(logs.sum().item(), abs=1e-4)
    assert any(pool.output) and pool.task == "transcript"


def test_whisper_on_a_folder_as_a_pipeline_and_past_its_window(clips, cli):
    model, processor = saved(whisper)
    assert cli("capture", "--model", "model", "--data", "clips", "--out", "pool.parquet").code == 0
    pool = fs.read_outputs("pool.parquet")
    assert pool.ids.tolist() == list(CLIPS) and pool.labels is None
    inputs = [processor(each, sampling_rate=16000, return_tensors="pt") for each in clips]
    check_generated(pool, model, processor, inputs)

    parts = {"tokenizer": processor.tokenizer, "feature_extractor": processor.feature_extractor}
    soundfile.write("long.wav", np.tile(clips[1], 7), 16000)
    windows = []
    with model.get_encoder().register_forward_hook(lambda *_: windows.append(1)):
        fs.capture(model, [Path("long.wav")], preprocess=processor)
    assert len(windows) >= 2 * 4  # three and a half windows, which are read again for the check
    pipeline = hf.pipeline("automatic-speech-recognition", model, **parts, max_new_tokens=4)
    assert fs.capture(pipeline, "clips").output.tolist() == [pipeline(each)["text"].strip() for each in clips]


def test_wav2vec2_on_a_table_and_an_unreadable_clip(clips, cli):
    saved(wav2vec2)
    rows = "".join(f"{name},the text,Ana\n" for name in CLIPS)
    Path("clips/list.csv").write_text(f"path,sentence,speaker\n{rows}")
    pool = fs.capture("model", "clips/list.csv", tolerance="10%", normalise="none")
    pipeline = hf.pipeline("automatic-speech-recognition", "model")
    assert pool.output.tolist() == [pipeline(each)["text"].strip() for each in clips] and all(pool.output)
    assert set(pool.labels) == {"the text"} and list(pool.attributes) == ["speaker"]
    assert (pool.task.tolerance, pool.task.normalise) == ("10%", "none") and (pool.signals < 0).all(axis=None)

    Path("clips/b.flac").write_text("no sound")
    result = cli("capture", "--model", "model", "--data", "clips/list.csv", "--out", "pool.parquet")
    assert result.code == 1 and "b.flac', which is input 1" in " ".join(result.err.split())


def test_trocr_on_a_folder_and_on_pictures():
    model, processor = saved(trocr)
    pictures = [Image.new("RGB", (20 + 9 * at, 12), name) for at, name in enumerate(["red", "white"])]
    Path("lines").mkdir()
    for at, picture in enumerate(pictures):
        picture.save(f"lines/{at}.png")
    inputs = [processor(each, return_tensors="pt") for each in pictures]
    check_generated(fs.capture("model", "lines"), model, processor, inputs)
    check_generated(fs.capture(model, pictures, preprocess=processor), model, processor, inputs)


def test_a_function_gets_paths_and_a_clip_is_known_by_its_sound(clips):
    shutil.copy("clips/a.wav", "clips/z.wav")
    pool = fs.capture(lambda paths: [Path(path).stem for path in paths], "clips", task="transcript")
    assert pool.output.tolist() == ["a", "b", "c", "z"] and pool.task == "transcript"
    assert pool.digest[0] == pool.digest[3] and len(set(pool.digest)) == 3
