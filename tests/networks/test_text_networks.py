import shutil

import numpy as np
import pytest
import torch

from faultsift.core.errors import FaultsiftError
from faultsift.datasets.fetch import Downloader
from faultsift.datasets.prepare import prepare
from faultsift.networks.base import ARCHITECTURES
from faultsift.networks.inference.capture import capture
from faultsift.networks.loading.saved import build_network, load_network, save_network
from faultsift.networks.training.loop import train
from faultsift.networks.training.params import Training

SPECS = {
    "textcnn": "textcnn:embedding=16,filters=8,vocabulary=50,dropout=0.1",
    "textrnn": "textrnn:embedding=16,units=8,word-dropout=0.1,keep=end",
    "scratch": "bert:embedding=16,tokens=16,word-dropout=0",
    "pretrained": "bert:model={folder},tokens=16,dropout=0",
}
AWKWARD = np.array(["", "rain", "oven and garlic [PAD] ☂", "goal " * 5000], dtype=object)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    store = Downloader(tmp_path_factory.mktemp("downloads"))
    return prepare("toy-text", store, train=480, validation=200, test=20, seed=0)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, data):
    """A tiny BERT, saved as a model hub holds one."""
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("bert")
    words = ["[UNK]", "[CLS]", "[SEP]", "[MASK]", "[PAD]", *sorted(set(" ".join(data.train.inputs).split()))]
    BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2, "num_hidden_layers": 2}
    torch.manual_seed(0)
    config = BertConfig(vocab_size=len(words), max_position_embeddings=16, pad_token_id=4, **sizes)
    BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module", params=SPECS)
def trained(request, data, folder):
    network = build_network(SPECS[request.param].format(folder=folder), data.train, seed=0)
    training = Training(epochs=3, batch_size=32, learning_rate=0.015)
    return network, train(network, data.train, data.validation, training, seed=0, device="cpu")


def logits(network, texts):
    with torch.no_grad():
        return network(network.encode(texts)).numpy()


def test_it_learns(trained):
    assert trained[1]["validation"]["accuracy"] > 0.65


def test_a_text_does_not_depend_on_its_batch_however_short_or_long(trained):
    network, _ = trained
    alone = np.concatenate([logits(network, AWKWARD[row : row + 1]) for row in range(len(AWKWARD))])
    assert np.isfinite(alone).all()
    assert logits(network, AWKWARD) == pytest.approx(alone, abs=1e-4)


def test_it_is_saved_and_captured_with_its_last_hidden_layer(trained, data, tmp_path):
    network, _ = trained
    save_network(network, tmp_path)
    outputs = capture(load_network(tmp_path), data.test, device="cpu")
    assert outputs.logits == pytest.approx(logits(network, data.test.inputs), abs=1e-4)
    assert network.output(torch.tensor(outputs.trace)).detach().numpy() == pytest.approx(
        outputs.logits, abs=1e-4
    )


def test_textrnn_is_a_packed_bidirectional_lstm(data):
    network = build_network(SPECS["textrnn"], data.train, seed=0).eval()
    peer = torch.nn.LSTM(16, 8, batch_first=True, bidirectional=True)
    backwards = {f"{name}_reverse": weight for name, weight in network.backwards.state_dict().items()}
    peer.load_state_dict(network.forwards.state_dict() | backwards)
    tokens, rnn = network.encode(data.test.inputs), torch.nn.utils.rnn
    lengths = (tokens > 0).sum(dim=1)
    packed = rnn.pack_padded_sequence(
        network.embedding(tokens), lengths, batch_first=True, enforce_sorted=False
    )
    states, _ = rnn.pad_packed_sequence(peer(packed)[0], batch_first=True)
    torch.testing.assert_close(network(tokens), network.output(states.sum(dim=1) / lengths[:, None]))


def test_a_pretrained_encoder_keeps_its_marks_when_a_text_is_shortened(data, folder):
    network = build_network(f"bert:model={folder},tokens=6,keep=both", data.train, seed=0)
    texts = np.array(["rain cloud storm wind frost oven", "goal"], dtype=object)
    read = [" ".join(network.tokenizer.convert_ids_to_tokens(row)) for row in network.encode(texts).tolist()]
    assert read == ["[CLS] rain wind frost oven [SEP]", "[CLS] goal [SEP] [PAD] [PAD] [PAD]"]
    assert network.lengths(texts).tolist() == [6, 3]


def test_frozen_layers_stay_as_they_were_and_the_result_loads_without_its_origin(data, folder, tmp_path):
    origin = shutil.copytree(folder, tmp_path / "origin")
    network = build_network(f"bert:model={origin},tokens=16,frozen=1", data.train, seed=0)
    before = {name: weight.clone() for name, weight in network.state_dict().items()}
    train(network, data.test, None, Training(epochs=1), seed=0, device="cpu")
    save_network(network, tmp_path / "saved")
    shutil.rmtree(origin)
    after = load_network(tmp_path / "saved").state_dict()
    changed = [name for name in before if not torch.equal(before[name], after[name])]
    assert {name.startswith("output") for name in changed} == {True, False}
    assert all(name.startswith(("output", "encoder.encoder.layer.1.")) for name in changed)


@pytest.mark.parametrize(
    ("options", "message"),
    [("tokens=17", "reads 16 tokens at most"), ("tokens=16,frozen=3", "has 2 layers")],
)
def test_options_beyond_the_encoder_are_refused(data, folder, options, message):
    with pytest.raises(FaultsiftError, match=message):
        build_network(f"bert:model={folder},{options}", data.train, seed=0)


def test_pickled_weights_are_not_loaded(data, folder, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(FaultsiftError, match="Cannot load the model"):
        build_network(f"bert:model={tmp_path},tokens=16", data.train, seed=0)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("textcnn:filters=0", "filters must be at least 1"),
        ("textrnn:word-dropout=1", "word-dropout must be from 0 to 0.999"),
        ("textrnn:tokens=1", "tokens must be at least 3"),
        ("bert:frozen=1", "needs a pretrained encoder"),
        ("bert:embedding=7", "must be even"),
    ],
)
def test_bad_options_are_refused_when_planning(spec, message):
    with pytest.raises(FaultsiftError, match=message):
        ARCHITECTURES.create(spec)
