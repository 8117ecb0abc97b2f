"""BERT and DINOv2 encoders with 8-bit weights, built from their usual files and run by ONNX Runtime.

Nothing here imports torch. Each input runs alone, since a layer's values are scaled to 8 bits by their range:
in a batch, an input's vector would depend on its neighbours.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from PIL import Image
from threadpoolctl import threadpool_info

from faultsift.core.arrays import Array, Floats
from faultsift.core.errors import FaultsiftError, describe
from faultsift.core.files import read_json
from faultsift.core.tensors import read_tensors
from faultsift.datasets.feed import Advance
from faultsift.datasets.pictures import as_planes
from faultsift.networks.loading import onnx_bytes
from faultsift.networks.loading.encoder_names import INT8, model_settings, needed_file

SMALL = 168
"""DINOv2 takes any size, and sees pictures of up to this many pixels whole, at this size."""

_LEVELS = 64
"""The largest weight. With more, the sums of pairs of products overflow on processors without VNNI."""
_RUNTIME = "com.microsoft"


class Graph:
    """An ONNX graph under construction, from the value ``x``. Each step returns the name of its result."""

    def __init__(self, weights: Mapping[str, Array], config: Mapping[str, Any]) -> None:
        self._weights, self._config = weights, config
        self._nodes: list[bytes] = []
        self._constants: list[bytes] = []

    def step(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        """One operator. An empty name skips an optional input."""
        return self._node(kind, inputs, 1, attributes)[0]

    def linear(self, x: str, *layers: str, scale: Any = 1) -> str:
        """The results of `layers` side by side, times `scale`. Each output's weights have their own unit."""
        matrix, bias = (
            scale * np.concatenate([self._weights[f"{layer}.{part}"] for layer in layers]).T
            for part in ("weight", "bias")
        )
        units = np.abs(matrix).max(axis=0).clip(min=1e-12) / _LEVELS
        whole = np.rint(matrix / units).astype(np.int8)
        return self.step("DynamicQuantizeMatMul", x, whole, units, "", bias, domain=_RUNTIME)

    def norm(self, x: str, layer: str) -> str:
        scale, bias = self._weights[f"{layer}.weight"], self._weights[f"{layer}.bias"]
        return self.step("LayerNormalization", x, scale, bias, epsilon=self._config["layer_norm_eps"])

    def attention(self, x: str, layer: str) -> str:
        joined = self.linear(x, f"{layer}.query", f"{layer}.key", f"{layer}.value")
        parts, heads = self._node("Split", [joined], 3, {"axis": 2}), self._config["num_attention_heads"]
        return self.step("MultiHeadAttention", *parts, num_heads=heads, domain=_RUNTIME)

    def perceptron(self, x: str, first: str, second: str, scale: Any = 1) -> str:
        return self.linear(self.step("Gelu", self.linear(x, first), domain=_RUNTIME), second, scale=scale)

    def compiled(self, result: str) -> Callable[[Floats], Floats]:
        """The function from ``x`` to `result`, both without the batch's axis. A call uses one thread."""
        import onnxruntime

        model = onnx_bytes.model(self._nodes, self._constants, "x", result)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        return lambda x: session.run(None, {"x": x[None]})[0][0]

    def _node(self, kind: str, inputs: Iterable[str | Array], count: int, attributes: Any) -> list[str]:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        results = [f"{kind}{len(self._nodes)}.{place}" for place in range(count)]
        self._nodes.append(onnx_bytes.node(kind, names, results, **attributes))
        return results

    def _constant(self, values: Array) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(onnx_bytes.tensor(name, values))
        return name


class Quantised:
    """Gives inputs their vectors, several at a time on as many threads."""

    def __call__(self, inputs: Array, advance: Advance) -> Floats:
        vectors = []
        with ThreadPoolExecutor(thread_count()) as threads:
            for vector in threads.map(self._vector, inputs):
                vectors.append(vector)
                advance(1)
        return np.stack(vectors)

    def _vector(self, one: Any) -> Floats:
        raise NotImplementedError


class QuantisedBert(Quantised):
    """The mean of a text's last states, as a sentence-transformers model gives it."""

    def __init__(self, name: str, config: Mapping[str, Any]) -> None:
        from tokenizers import Tokenizer

        steps = [step["type"].rpartition(".")[2] for step in model_settings(name, "modules.json")]
        reading = model_settings(name, "sentence_bert_config.json")
        pooling = model_settings(name, "1_Pooling/config.json")
        modes = {key for key, on in pooling.items() if key.startswith("pooling_mode_") and on}
        if (
            steps not in (["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"])
            or (modes != {"pooling_mode_mean_tokens"} and pooling.get("pooling_mode") != "mean")
            or reading.get("do_lower_case")
            or model_settings(name, "config_sentence_transformers.json").get("default_prompt_name")
        ):
            raise ValueError("it does not just take the mean of a text's states")
        self._unit_length, weights = "Normalize" in steps, _weights(name)
        self._words = weights["embeddings.word_embeddings.weight"]
        places = weights["embeddings.position_embeddings.weight"][: reading.get("max_seq_length")]
        self._places = places + weights["embeddings.token_type_embeddings.weight"][0]
        self._tokenizer = Tokenizer.from_file(str(needed_file(name, "tokenizer.json")))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(len(self._places))

        graph = Graph(weights, config)
        x = graph.norm("x", "embeddings.LayerNorm")
        for layer in _layers(config):
            attended = graph.attention(x, f"{layer}.attention.self")
            change = graph.linear(attended, f"{layer}.attention.output.dense")
            x = graph.norm(graph.step("Add", x, change), f"{layer}.attention.output.LayerNorm")
            change = graph.perceptron(x, f"{layer}.intermediate.dense", f"{layer}.output.dense")
            x = graph.norm(graph.step("Add", x, change), f"{layer}.output.LayerNorm")
        self._states = graph.compiled(x)

    def _vector(self, one: str) -> Floats:
        tokens = self._tokenizer.encode(one.encode(errors="replace").decode()).ids
        mean = self._states(self._words[tokens] + self._places[: len(tokens)]).mean(axis=0)
        return mean / np.linalg.norm(mean) if self._unit_length else mean


class QuantisedDino(Quantised):
    """The last state of a picture's class token."""

    def __init__(self, name: str, config: Mapping[str, Any]) -> None:
        processor = model_settings(name, "preprocessor_config.json")
        self._edge, self._crop = processor["size"]["shortest_edge"], processor["crop_size"]["height"]
        self._mean, self._spread = (
            np.array(processor[key], np.float32)[:, None, None] for key in ("image_mean", "image_std")
        )
        weights = _weights(name)
        self._states = {side: _dino(weights, config, side) for side in {SMALL, self._crop}}

    def prepare_picture(self, picture: Image.Image) -> Array:
        """A small picture whole, or the middle of a large one: C×H×W in [0, 1]."""
        if max(picture.size) <= SMALL:
            return as_planes(picture.resize((SMALL, SMALL), Image.Resampling.BICUBIC))
        x, y, half = picture.width / 2, picture.height / 2, min(picture.size) * self._crop / self._edge / 2
        middle, size = (x - half, y - half, x + half, y + half), (self._crop, self._crop)
        return as_planes(picture.resize(size, Image.Resampling.BICUBIC, middle, reducing_gap=3))

    def _vector(self, one: Floats) -> Floats:
        return self._states[one.shape[-1]]((one - self._mean) / self._spread)[0].copy()


def load_quantised(name: str, modality: str) -> Quantised:
    """The 8-bit form of the encoder of ``text`` or ``image`` inputs in a folder or on the hub."""
    config = read_json(needed_file(name, "config.json"))
    kind, encoder = ("bert", QuantisedBert) if modality == "text" else ("dinov2", QuantisedDino)
    try:
        if (config["model_type"], config["hidden_act"]) != (kind, "gelu"):
            raise ValueError(f"it is a {config['model_type']} model with {config['hidden_act']}")
        return encoder(name, config)
    except FaultsiftError:
        raise
    except Exception as error:  # tokenizers and ONNX Runtime raise no narrower type
        inputs = "texts" if modality == "text" else "pictures"
        raise FaultsiftError(
            f"{name}{INT8} cannot encode {inputs} ({describe(error)}). Only DINOv2 and the BERT models of "
            f"sentence-transformers have that form. Name another encoder, or leave out {INT8}."
        ) from error


def thread_count() -> int:
    """As many as NumPy may use, so that ``OMP_NUM_THREADS`` and a job's limit hold."""
    return min((pool["num_threads"] for pool in threadpool_info()), default=os.cpu_count() or 1)


def _dino(weights: Mapping[str, Array], config: Mapping[str, Any], side: int) -> Callable[[Floats], Floats]:
    graph, patch, width = Graph(weights, config), config["patch_size"], config["hidden_size"]
    projection = (weights[f"embeddings.patch_embeddings.projection.{part}"] for part in ("weight", "bias"))
    places, trained = weights["embeddings.position_embeddings"], config["image_size"] // patch
    grid, shape = places[0, 1:].T.reshape(1, width, trained, trained), [1, width, *[side // patch] * 2]
    stretched = graph.step("Resize", grid, "", "", np.array(shape), mode="cubic")
    x = graph.step("Add", graph.step("Conv", "x", *projection, strides=[patch, patch]), stretched)
    x = graph.step("Transpose", graph.step("Reshape", x, np.array([1, width, -1])), perm=[0, 2, 1])
    x = graph.step("Concat", weights["embeddings.cls_token"] + places[:, :1], x, axis=1)
    for layer in _layers(config):
        first, second = (weights[f"{layer}.layer_scale{number}.lambda1"] for number in (1, 2))
        attended = graph.attention(graph.norm(x, f"{layer}.norm1"), f"{layer}.attention.attention")
        x = graph.step("Add", x, graph.linear(attended, f"{layer}.attention.output.dense", scale=first))
        normed = graph.norm(x, f"{layer}.norm2")
        x = graph.step("Add", x, graph.perceptron(normed, f"{layer}.mlp.fc1", f"{layer}.mlp.fc2", second))
    return graph.compiled(graph.norm(x, "layernorm"))


def _layers(config: Mapping[str, Any]) -> list[str]:
    return [f"encoder.layer.{number}" for number in range(config["num_hidden_layers"])]


def _weights(name: str) -> dict[str, Array]:
    stored, _ = read_tensors(needed_file(name, "model.safetensors"))
    return {key: values[:].astype(np.float32, copy=False) for key, values in stored.items()}
