"""What capture asks of a model, and how a torch module answers."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Any, Protocol

from torch import Tensor, nn

from faultsift.datasets.feed import Advance, Chunk, Results, no_progress
from faultsift.networks.activations.hooks import find_layer, read_layer, read_plain_head
from faultsift.networks.activations.neurons import NeuronRecorder
from faultsift.networks.inference.encoder import Encoder, TextReader
from faultsift.networks.loading.layout import InputLayout
from faultsift.networks.running.logits import LogitsView, declared_task
from faultsift.networks.running.runner import Runner


class Predictor(Protocol):
    model: Any
    task: str | None
    """None where the columns tell. It may become known only with the first results."""

    def run(self, chunk: Chunk, advance: Advance) -> Results:
        """Columns of the outputs table by name. Also ``signal:NAME``, ``attribute:NAME``, each layer's values
        as ``ROLE:NAME``, and ``count:WHAT`` for the inputs that a note should count.
        """


class ReplyPredictor:
    """Collects the replies of a model that generates, answers or tags."""

    def __init__(self, runner: Runner, task: str | None) -> None:
        self.runner, self.model, self.task = runner, runner.model, task

    def run(self, chunk: Chunk, advance: Advance) -> Results:
        return self.runner.collect(InputLayout(self.runner).arranged(chunk), self.model.reply, advance)  # type: ignore


class TorchPredictor:
    """Reads a torch module's scores, its trace and, with `layers`, all its neurons."""

    def __init__(
        self, runner: Runner, task: str | None, *, layer: str | None = None, layers: bool = False
    ) -> None:
        self.runner, self.model, self.task = runner, runner.model, task or declared_task(runner.model)
        self.view = LogitsView(self.model, self.task)
        self._layer, self._layers = layer, layers
        self.arranged = InputLayout(runner).arranged
        linear = [part for part in self.model.modules() if type(part) is nn.Linear]
        self._head = linear[-1] if linear and linear[-1].out_features > 1 and not layers else None
        if layer is not None:
            find_layer(self.model, layer)

    def run(self, chunk: Chunk, advance: Advance) -> Results:
        alone = chunk.is_text and bool(self._layers or self._layer)  # padding would enter a layer's mean
        return self.runner.collect(self.arranged(chunk), self._read, advance, alone=alone)

    def _read(self, inputs: Any) -> dict[str, Tensor]:
        batch, recorder = self.runner.batch(inputs), NeuronRecorder(self.model) if self._layers else None
        with recorder or nullcontext():
            logits, trace = self._forward(batch)
        tensors = {"value" if self.view.regression else "logits": logits}
        if trace is not None:
            tensors["trace"] = trace
        if recorder is not None:
            tensors |= {f"{layer.role}:{layer.name}": layer.values for layer in recorder.layers(logits)}
        return tensors

    def _forward(self, batch: Any) -> tuple[Tensor, Tensor | None]:
        if self._layer:
            return read_layer(self.view, batch, self._layer)
        if self._head is not None:
            if found := read_plain_head(self.model, self._head, batch):
                return found
            self._head = None
        return self.view.with_trace(batch)


class EncodingPredictor:
    """Adds an encoder's view to another predictor's results."""

    def __init__(self, predictor: Predictor, encoder: Encoder, reader: TextReader) -> None:
        self.model, self.task = predictor.model, predictor.task
        self._predictor, self._encoder, self._reader = predictor, encoder, reader

    def encoder_name(self, chunk: Chunk) -> str:
        return self._encoder.name(self._reader.sample if chunk.is_text else chunk)

    def run(self, chunk: Chunk, advance: Advance) -> Results:
        seen = self._reader.chunk(chunk.inputs) if chunk.is_text else chunk
        self._encoder.load_for(seen)  # first, so that a missing encoder costs no run of the model
        results = self._predictor.run(chunk, advance)
        if not results.keys() & {"logits", "probs", "value", "boxes"}:
            seen = replace(seen, outputs=results["output"])
        return results | self._encoder.run(seen, no_progress)
