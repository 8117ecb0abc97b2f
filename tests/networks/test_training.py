import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import faultsift as fs
from faultsift.datasets.examples import Examples
from faultsift.datasets.fetch import Downloader
from faultsift.datasets.prepare import prepare
from faultsift.networks.loading.saved import build_network, load_network, save_network
from faultsift.networks.running.device import resolve_device
from faultsift.networks.training.loop import augment, evaluate, rate_factor, shuffled_batches, train
from faultsift.networks.training.params import Training


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    return prepare(
        "digits", Downloader(tmp_path_factory.mktemp("none")), train=400, validation=60, test=100, seed=0
    )


def same_weights(one, other):
    pairs = zip(one.state_dict().values(), other.state_dict().values(), strict=True)
    return all(torch.equal(*pair) for pair in pairs)


def test_a_lenet_learns_the_digits_and_is_saved_whole(digits, tmp_path):
    network, state = build_network("lenet1", digits.train, 0), torch.get_rng_state()
    training = Training(epochs=4, batch_size=16, learning_rate=0.01)
    history = train(network, digits.train, digits.validation, training, seed=0)
    save_network(network, tmp_path)
    loaded = load_network(tmp_path)
    assert evaluate(loaded, digits.test)["accuracy"] > 0.85
    assert evaluate(loaded, digits.validation) == pytest.approx(history["validation"])
    assert same_weights(network, loaded)
    assert json.loads(json.dumps(history)) == history
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(
    "options",
    [
        {"shift": 2, "flip": True, "clip": 1.0, "schedule": "one-cycle"},
        {"optimizer": "sgd", "label_smoothing": 0.1, "weight_decay": 0, "keep": "last"},
    ],
)
def test_a_resumed_run_ends_like_an_unbroken_one(digits, tmp_path, options):
    training, examples = Training(epochs=3, batch_size=16, **options), digits.train.take(slice(32))

    def run(checkpoints, steps=np.inf):
        network, taken = build_network("resnet20:width=2", examples, 0), []

        def count(module, inputs):
            taken.append(module.training)
            if sum(taken) > steps:
                raise KeyboardInterrupt

        network.register_forward_pre_hook(count)
        history = train(
            network, examples, digits.test.take(slice(8)), training, seed=1, checkpoints=checkpoints
        )
        return network, history, sum(taken)

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, steps=5)
    resumed, unbroken = run(tmp_path), run(None)
    assert same_weights(resumed[0], unbroken[0])
    assert resumed[1] == unbroken[1]
    assert (resumed[2], unbroken[2]) == (2, 6)


def test_a_checkpoint_of_other_settings_is_not_used(digits, tmp_path):
    examples, networks = digits.train.take(slice(16)), []
    for seed, checkpoints in [(0, tmp_path), (1, tmp_path), (1, None)]:
        networks.append(build_network("lenet1", examples, 0))
        train(
            networks[-1], examples, None, Training(epochs=2, batch_size=4), seed=seed, checkpoints=checkpoints
        )
    assert same_weights(networks[1], networks[2])
    assert not same_weights(networks[0], networks[1])


def test_the_best_epoch_is_kept(digits):
    misleading = replace(digits.validation, labels=(digits.validation.labels + 1) % 10)
    network = build_network("lenet1", digits.train, 0)
    history = train(network, digits.train, misleading, Training(learning_rate=0.01), seed=0)
    assert history["kept"] < 3
    assert evaluate(network, misleading) == history["epochs"][history["kept"] - 1]["validation"]


def test_a_regression_learns(digits):
    ink = digits.train.inputs[:, 0, :14].mean(axis=(1, 2)) * 10 - 2
    examples = Examples(digits.train.inputs, digits.train.ids, values=ink)
    training = Training(epochs=3, batch_size=16, learning_rate=0.01)
    history = train(build_network("lenet1", examples, 0), examples, examples, training, seed=0)
    assert history["validation"]["rmse"] < ink.std() / 2


def test_divergence_is_reported(digits):
    training = Training(epochs=1, optimizer="sgd", learning_rate=1e20)
    with pytest.raises(fs.FaultsiftError, match="diverged"):
        train(build_network("lenet1", digits.train, 0), digits.train, None, training, seed=0)


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [("constant", [1, 1, 1, 1]), ("linear", [1, 0.75, 0.5, 0.25]), ("one-cycle", [1, 0.8536, 0.5, 0.1464])],
)
def test_schedules_worked_by_hand(schedule, expected):
    factors = [rate_factor(Training(schedule=schedule, warmup=0.34), step, 6) for step in range(6)]
    assert factors == pytest.approx([0.5, 1, *expected], abs=1e-4)


@given(st.integers(1, 300), st.integers(1, 9), st.booleans())
def test_batches_hold_every_row_once(count, size, bucketed):
    rng = np.random.default_rng(0)
    batches = shuffled_batches(count, size, rng.integers(50, size=count) if bucketed else None, rng)
    assert sorted(np.concatenate(batches)) == list(range(count))
    assert max(map(len, batches)) <= size


def test_bucketing_leaves_little_padding():
    lengths = np.random.default_rng(0).integers(1, 200, size=5000)
    batches = shuffled_batches(5000, 32, lengths, np.random.default_rng(0))
    assert sum(lengths[rows].max() * len(rows) for rows in batches) < 1.05 * lengths.sum()


def test_augmentation_moves_each_image_within_its_limit():
    images = np.zeros((200, 1, 7, 7), np.float32)
    images[:, 0, 3, 1] = 1
    _, _, rows, columns = np.nonzero(augment(images, 1, True, np.random.default_rng(0)))
    assert (set(rows), set(columns)) == ({2, 3, 4}, {0, 1, 2, 4, 5, 6})


@pytest.mark.parametrize(
    ("spec", "shape", "neurons"),
    [
        ("lenet1", (1, 28, 28), 42),
        ("lenet4", (1, 28, 28), 138),
        ("lenet5", (3, 32, 32), 258),
        ("resnet20:width=2", (3, 32, 32), 2 + 6 * (2 + 4 + 8) + 8 + 10),
        ("vgg16:width=1", (1, 28, 28), 66 + 23 + 16 + 10),
    ],
)
def test_architectures_have_their_neurons(spec, shape, neurons):
    examples = Examples(np.zeros((2, *shape), np.float32), "ab", classes="0123456789")
    layers = fs.capture(build_network(spec, examples, 0), examples, layers=True).layers
    assert sum(values.shape[1] for values in layers.select("all")) == neurons


def test_resnet20_has_the_published_number_of_weights():
    examples = Examples(np.zeros((1, 3, 32, 32)), "a", classes="0123456789")
    assert sum(weight.numel() for weight in build_network("resnet20", examples, 0).parameters()) == 269_722


def test_mistakes_are_named(digits, tmp_path):
    with pytest.raises(fs.FaultsiftError, match="takes image inputs"):
        build_network("lenet1", Examples(["text"], "a"), 0)
    with pytest.raises(fs.FaultsiftError, match="width must be"):
        build_network("vgg16:width=0", digits.train, 0)
    for name in ("gpu", "cuda:99"):
        with pytest.raises(fs.FaultsiftError, match="Use auto"):
            resolve_device(name)
    save_network(build_network("lenet1", digits.train, 0), tmp_path)
    (tmp_path / "weights.safetensors").write_bytes(b"cut")
    with pytest.raises(fs.FaultsiftError, match="does not fit lenet1"):
        load_network(tmp_path)


def test_planning_does_not_import_torch():
    code = (
        "import sys; from faultsift.networks.base import *; from faultsift.datasets.base import *;"
        "[ARCHITECTURES.create(name) for name in ARCHITECTURES.names()];"
        "[DATASETS.module(name) for name in DATASETS.names()]; sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
