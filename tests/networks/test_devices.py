"""Work on another device gives what the CPU gives: on one that the CPU poses as, and on any CUDA device."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch
import transformers
from torch import nn

import faultsift as fs
from faultsift.datasets.examples import Examples
from faultsift.generation.lstm.run import generate_tests, measure_coverage
from faultsift.generation.perturbation.attack import attack
from faultsift.networks.activations.trees import activation_trees
from faultsift.networks.gates import Replay
from faultsift.networks.inference.encode import encode_inputs
from faultsift.networks.loading.saved import build_network
from faultsift.networks.running.device import evaluating, exact_cuda
from faultsift.networks.training.loop import train
from faultsift.networks.training.params import Training
from tests.generation.lstm.models import Series, series
from tests.networks.hub_models import TEXTS, saved, tiny, tokenizer
from tests.networks.other_device import OTHER, Posing
from tests.networks.test_capture import IMAGES, make_net

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def posing_device(name):
    return OTHER if name == "auto" else torch.device(name)


@pytest.fixture(params=["posing", pytest.param("cuda", marks=needs_cuda)])
def elsewhere(request, monkeypatch):
    """A block in which ``auto`` is not the CPU."""
    if request.param == "cuda":
        yield nullcontext
        return
    monkeypatch.setattr("faultsift.networks.running.device.resolve_device", posing_device)
    monkeypatch.setattr(torch.__future__, "_overwrite_module_params_on_conversion", True)
    yield Posing


@pytest.fixture
def wants_tf32(request):
    """A caller who has asked for TF32 everywhere, in either of torch's two ways."""
    owners = (torch.backends, torch.backends.cuda.matmul, torch.backends.cudnn.conv, torch.backends.cudnn.rnn)
    before = [owner.fp32_precision for owner in owners]
    if getattr(request, "param", "new") == "new":
        torch.backends.fp32_precision = "tf32"
    else:
        torch.backends.cuda.matmul.allow_tf32 = True
    yield
    torch.backends.cuda.matmul.allow_tf32 = False
    for owner, precision in zip(owners, before, strict=True):
        owner.fp32_precision = precision


def both(elsewhere, work):
    on_cpu = work("cpu")
    with elsewhere():
        return work("auto"), on_cpu


def assert_alike(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=2e-5 * max(1, np.abs(expected).max()))


def test_capture_and_trees(elsewhere):
    net = make_net()
    there, here = both(elsewhere, lambda device: fs.capture(net, IMAGES, layers=True, device=device))
    assert_alike(np.hstack([there.trace, *there.layers.values]), np.hstack([here.trace, *here.layers.values]))
    there, here = both(elsewhere, lambda device: activation_trees(net, IMAGES, device=device).brackets)
    assert there == here
    assert all(type(weight) is nn.Parameter and weight.is_cpu for weight in net.parameters())


def test_a_model_that_needs_the_cpu_is_told_so(elsewhere):
    net, unregistered = nn.Sequential(nn.Linear(6, 2)), torch.ones(2)
    net.register_forward_hook(lambda part, given, logits: logits * unregistered)
    with elsewhere(), pytest.raises(fs.FaultsiftError, match=r"same device.*try --device cpu"):
        fs.capture(net, IMAGES[:, 0, 0])
    assert len(fs.capture(net, IMAGES[:, 0, 0], device="cpu")) == 12


@pytest.mark.parametrize(
    ("kind", "head"),
    [
        ("bart", "SequenceClassification"),
        ("bert", "TokenClassification"),
        ("bert", "QuestionAnswering"),
        ("gpt2", "CausalLM"),
    ],
)
def test_hub_models(elsewhere, kind, head):
    model, texts = tiny(kind, f"For{head}"), [f"Bob ?\n\n{text}" for text in TEXTS]
    options = {"preprocess": tokenizer()} | ({"max_new_tokens": 3} if kind == "gpt2" else {})
    there, here = both(elsewhere, lambda device: fs.capture(model, texts, device=device, **options))
    np.testing.assert_array_equal(there.output, here.output)
    assert_alike(*(pool.logits if pool.classes else pool.signals.to_numpy() for pool in (there, here)))


def test_encoders(elsewhere, tmp_path):
    words = saved(tmp_path / "words", tiny("bert", ""))
    pictures = saved(tmp_path / "pictures", tiny("dinov2", ""), transformers.BitImageProcessorPil())
    assert_alike(*both(elsewhere, lambda device: encode_inputs(TEXTS, words, device=device)))
    assert_alike(*both(elsewhere, lambda device: encode_inputs(IMAGES, pictures, device=device)))


def test_attacks_and_the_lstm_search(elsewhere):
    model = Series()
    examples = Examples(
        series(), range(40), fs.capture(model, series(), device="cpu").predicted, classes="abc"
    )
    methods = ["fgsm", "pgd:steps=2", "cw:steps=3,searches=1"]
    there, here = both(elsewhere, lambda device: attack(model, examples, methods, device=device))
    np.testing.assert_array_equal(there.outputs.predicted, here.outputs.predicted)
    there, here = both(elsewhere, lambda device: measure_coverage(model, series(), series(), device=device))
    assert [each["coverage"] for each in there.values()] == pytest.approx(
        [each["coverage"] for each in here.values()], abs=0.11
    )
    with elsewhere():
        assert len(generate_tests(model, series(), count=10, mutator="gradient").suite) == 10


@pytest.mark.parametrize("wants_tf32", ["new", "old"], indirect=True)
def test_the_callers_precision_is_set_aside_and_put_back(wants_tf32):
    lstm, matmul = nn.LSTM(2, 2), torch.backends.cuda.matmul
    with evaluating(lstm, "cpu", gradients=True), exact_cuda():
        assert (matmul.fp32_precision, torch.backends.cudnn.rnn.fp32_precision) == ("ieee", "ieee")
        assert torch.are_deterministic_algorithms_enabled() and not torch.backends.cudnn.enabled
    assert matmul.fp32_precision == "tf32"
    assert torch.backends.cudnn.enabled and not torch.are_deterministic_algorithms_enabled()


def photos(count):
    rng = np.random.default_rng(0)
    images = rng.random((count, 3, 32, 32), dtype=np.float32)
    return Examples(images, range(count), rng.integers(10, size=count), classes="0123456789")


def sentences(count):
    rng = np.random.default_rng(0)
    words = rng.integers(200, size=(count, 30))
    texts = [" ".join(f"w{word}" for word in row[: rng.integers(5, 30)]) + f" w{row[0] % 2}" for row in words]
    return Examples(texts, range(count), words[:, 0] % 2, classes="ab")


@pytest.fixture(scope="module")
def resnet():
    network = build_network("resnet20", photos(512), 0)
    train(network, photos(512), None, Training(epochs=20), seed=0)
    return network


@needs_cuda
@pytest.mark.parametrize("wants_tf32", ["new", "old"], indirect=True)
def test_cuda_resumes_with_the_cpus_numbers(resnet, wants_tf32, tmp_path, caplog):
    examples, path, seen = photos(2048), tmp_path / "pool.parquet", []

    def count(module, inputs):
        seen.append(len(inputs[0]))
        if sum(seen) == 1536 + 256:
            raise KeyboardInterrupt

    with resnet.register_forward_pre_hook(count):
        with pytest.raises(KeyboardInterrupt):
            fs.capture(resnet, examples, path=path, batch_size=256)
        pool = fs.capture(resnet, examples, path=path, batch_size=256)
    assert (seen[7:], "Resuming" in caplog.text) == ([1, 256, 256], True)
    np.testing.assert_array_equal(pool.logits, fs.capture(resnet, examples, batch_size=256).logits)
    assert_alike(pool.logits, fs.capture(resnet, examples, device="cpu").logits)


@needs_cuda
def test_cuda_halves_a_batch_that_does_not_fit(caplog):
    net, share = nn.Sequential(nn.Linear(1, 2)), torch.cuda.mem_get_info()[1] // 20

    def allocate(module, inputs):
        inputs[0].new_empty(len(inputs[0]), share, dtype=torch.uint8)

    net.register_forward_pre_hook(allocate)
    assert len(fs.capture(net, np.ones((64, 1)), batch_size=64)) == 64
    assert "did not fit" in caplog.text


@needs_cuda
def test_cuda_carlini_wagner_successes_hold_on_the_cpu(resnet, wants_tf32):
    attacked = attack(resnet, photos(512).take(slice(64)), ["cw:steps=60,searches=3"])
    assert attacked.outputs.faults.all()
    assert fs.capture(resnet, attacked.tests, device="cpu", batch_size=7).faults.all()


@needs_cuda
def test_cuda_gate_replay(wants_tf32):
    torch.manual_seed(0)
    lstm, inputs = nn.LSTM(64, 256, 2, bidirectional=True).cuda(), 3 * torch.randn(50, 32, 64).cuda()
    with torch.no_grad():
        rounded = Replay(lstm, inputs).check(lstm(inputs))
        with evaluating(lstm):
            assert Replay(lstm, inputs).check(lstm(inputs)) < 2e-5 < rounded


@needs_cuda
@pytest.mark.parametrize(
    "spec",
    ["resnet20", "vgg16:width=8", "lenet5", "row-lstm", "word-lstm:tokens=40", "textrnn", "textcnn", "bert"],
)
def test_cuda_training_repeats_and_resumes_exactly(spec, tmp_path):
    examples = sentences(512) if spec.startswith(("word", "text", "bert")) else photos(512)

    def run(checkpoints, steps=np.inf):
        network, taken = build_network(spec, examples, 0), []

        def count(module, inputs):
            taken.append(1)
            if len(taken) > steps:
                raise KeyboardInterrupt

        network.register_forward_pre_hook(count)
        history = train(network, examples, None, Training(epochs=4), seed=0, checkpoints=checkpoints)
        assert history["epochs"][-1]["loss"] < history["epochs"][0]["loss"]
        return torch.cat([weight.flatten() for weight in network.state_dict().values()])

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, steps=20)
    assert torch.equal(run(tmp_path), run(None))


@needs_cuda
def test_cuda_trains_an_lstm_in_float32_and_the_rest_in_mixed_precision():
    network, seen = build_network("row-lstm", photos(8), 0), set()
    network.lstm.register_forward_hook(lambda part, given, result: seen.add(result[0].dtype))
    train(network, photos(8), None, Training(epochs=1), seed=0)
    assert seen == {torch.float32}
    network = build_network("lenet5", photos(8), 0)
    network.register_forward_hook(lambda part, given, result: seen.add(result.dtype))
    train(network, photos(8), None, Training(epochs=1), seed=0)
    assert len(seen) == 2
