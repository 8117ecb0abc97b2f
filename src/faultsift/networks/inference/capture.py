"""Run a model once over its inputs, and keep what it said."""

import os
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from faultsift.core.errors import FaultsiftError
from faultsift.core.files import StrPath, check_distinct
from faultsift.core.guard import working
from faultsift.core.progress import note, progress
from faultsift.datasets.digests import input_digests
from faultsift.datasets.feed import Chunk, Feed, no_progress
from faultsift.grading.base import Grader
from faultsift.grading.hosted import HostedModel
from faultsift.grading.journal import Journal
from faultsift.grading.run import GraderChoice, find_grader
from faultsift.networks.activations.hooks import ModuleCall, list_calls
from faultsift.networks.inference.checkpoint import ResumeCache
from faultsift.networks.inference.detectors import BoxPredictor, detects, stand_in
from faultsift.networks.inference.encoder import Encoder, EncoderChoice, TextReader
from faultsift.networks.inference.estimators import plain_predictor
from faultsift.networks.inference.hosted import HostedPredictor
from faultsift.networks.inference.predictors import (
    EncodingPredictor,
    Predictor,
    ReplyPredictor,
    TorchPredictor,
)
from faultsift.networks.inference.rows import remembering
from faultsift.networks.inference.tables import Meaning, TableBuilder
from faultsift.networks.inference.transcribers import TranscriptPredictor, transcribes, with_files_found
from faultsift.networks.loading.inputs import Source
from faultsift.networks.loading.models import load_any_model, with_preprocess
from faultsift.networks.loading.pipelines import GivenPipeline
from faultsift.networks.modules.network import Network
from faultsift.networks.pretrained.base import TextModel
from faultsift.networks.pretrained.replies import Decoding, ReplyModel, TextGenerator
from faultsift.networks.pretrained.transcriber import Transcriber
from faultsift.networks.running.device import evaluating, resolve_device
from faultsift.networks.running.logits import task_kind
from faultsift.networks.running.runner import Runner
from faultsift.outputs.parquet import OutputsWriter
from faultsift.outputs.read import read_outputs
from faultsift.outputs.readers.options import Columns
from faultsift.outputs.storage.format import parquet_path
from faultsift.outputs.table import Outputs
from faultsift.outputs.tasks.base import TASKS


def capture(
    model: Any,
    inputs: Any,
    *,
    weights: StrPath | None = None,
    labels: Any = None,
    ids: Any = None,
    classes: Sequence[object] | None = None,
    first_label: int = 0,
    layer: str | None = None,
    layers: bool = False,
    preprocess: Callable[[Any], Any] | str | None = None,
    image_size: int | tuple[int, int] | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
    rows: str | None = None,
    batch_size: int | None = None,
    device: str | torch.device = "auto",
    encode: bool | EncoderChoice = False,
    task: str | None = None,
    tolerance: float | str | None = None,
    threshold: Any = None,
    iou: float | None = None,
    normalise: str | None = None,
    judge: GraderChoice | None = None,
    max_new_tokens: int | None = None,
    samples: int = 0,
    seed: int = 0,
    path: StrPath | None = None,
) -> Outputs:
    """Run `model` over `inputs`, and return what it said for each.

    `model` is a torch module, a transformers model, a scikit-learn estimator, a function of a batch, or a
    name: ``package.module:factory`` with `weights`, a folder, a model on the Hugging Face hub, or
    ``openai:MODEL`` on a server. It is given back in the mode and on the device that it came in.

    `inputs` is an array, a tensor, a data frame, a list of texts or of pictures, a torch ``Dataset`` or
    ``DataLoader``, or the path of an ``.npz`` file, a folder of images or a table. `labels`, `ids` and
    `classes` replace those that the data or the model bring. `columns` names a table's id, input and label,
    and `rows` is the path to the rows of a JSON file.

    The trace is the input of the last linear layer, or else the output of the module named `layer`. With
    `layers`, every layer's neurons are kept too, for coverage. `preprocess` turns one PIL image, or a list of
    texts, into what the model takes; for a transformers model it may be its tokenizer or image processor.
    `encode` adds the `encoded` column, as `faultsift.encode` does: True, or an encoder.

    `task`, `tolerance`, `threshold`, `iou` and `normalise` are as in `Outputs`.
    With a `judge`, a grader as in `faultsift.grade`, the data's labels are the expected outputs, and the pool
    gets grades and no labels. A language model writes up to `max_new_tokens`, and `samples` more replies,
    drawn with `seed`, give the signal ``agreement``.

    With `path` the outputs stream to that Parquet file, and a run that was cut short resumes.
    """
    job = Capture(
        model,
        Source(inputs, labels, ids, image_size, text_column, label_column, columns, encoding, rows),
        Running(weights, preprocess, layer, layers, batch_size, device, encode),
        Meaning(classes, first_label, task, tolerance, threshold, judge, iou, normalise),
        Decoding(max_new_tokens, samples, seed),
    )
    if path is None:
        return job.collect()
    job.save(path)
    return read_outputs(path)


class Running(NamedTuple):
    """How the model is loaded and run, and what is kept of its insides."""

    weights: StrPath | None = None
    preprocess: Callable[[Any], Any] | str | None = None
    layer: str | None = None
    layers: bool = False
    batch_size: int | None = None
    device: str | torch.device = "auto"
    encode: bool | EncoderChoice = False
    stores: Mapping[str, Path] = {}
    """Folders that keep the ``model``'s, the ``encoder``'s and the ``judge``'s results for later runs."""


@dataclass(frozen=True, eq=False)
class Capture:
    """A run of `capture`, for callers that want a file and never the whole table in memory."""

    model: Any
    source: Source
    running: Running
    meaning: Meaning
    decoding: Decoding

    @classmethod
    def of(cls, model: Any, inputs: Any, **options: Any) -> "Capture":
        """From the keywords of `capture`, and `Source.shard`."""

        def group(kind: Any) -> Any:
            return kind(**{name: options.pop(name) for name in kind._fields if name in options})

        running, meaning, decoding = group(Running), group(Meaning), group(Decoding)
        if foreign := options.keys() - Source._fields:
            raise FaultsiftError(f"capture takes no --{min(foreign)}. Leave it out.")
        return cls(model, Source(inputs, **options), running, meaning, decoding)

    def collect(self) -> Outputs:
        """All outputs, in memory."""
        with self._opened() as (predictor, feed, pipeline):
            return Outputs.concatenate(self._tables(predictor, feed, pipeline, None))

    def save(self, path: StrPath) -> int:
        """Stream the outputs to a Parquet file, and return how many there are. An empty shard writes none."""
        target = parquet_path(path)
        check_distinct(target, self.source.path)
        with working(), self._opened() as (predictor, feed, pipeline):
            options = [self.running.layer, self.running.layers, *self.decoding]
            cache = ResumeCache(target, predictor.model, options)
            saves_itself = isinstance(predictor, HostedPredictor) or self.running.stores
            with closing(self._tables(predictor, feed, pipeline, None if saves_itself else cache)) as tables:
                if (first := next(tables, None)) is None:
                    return 0
                with OutputsWriter(target) as writer:
                    for table in chain([first], tables):
                        writer.write(table)
        cache.discard()
        return writer.rows

    def calls(self) -> tuple[list[ModuleCall], int | None]:
        """The modules that `layer` may name, and the width of the trace without it."""
        with self._opened() as (predictor, feed, _), torch.no_grad():
            if not isinstance(predictor, TorchPredictor):
                raise FaultsiftError("Only a torch model that gives scores has layers to list.")
            first = next(feed.chunks).head()
            trace = predictor.run(first, no_progress).get("trace")
            calls = list_calls(predictor.view, predictor.runner.batch(predictor.arranged(first)))
        return calls, None if trace is None else trace.shape[1]

    @contextmanager
    def _opened(self) -> Iterator[tuple[Predictor, Feed, GivenPipeline | None]]:
        if (path := self.source.path) and not path.exists():
            raise FaultsiftError(
                f"There is no file or folder {path}. Check the path; in Python, texts go in a list."
            )
        running, meaning = self.running, self.meaning
        task = meaning.task or (
            "regression" if meaning.tolerance is not None else "verdict" if meaning.judge else None
        )
        task = task and TASKS.get(str(task)).name
        model = load_any_model(self.model, running.weights)
        is_ours = isinstance(model, TextGenerator) and model is not self.model
        if is_ours and resolve_device(running.device).type == "cpu":
            model.widen()
        pipeline = GivenPipeline.of(model)
        model, preprocess = with_preprocess(model, running.preprocess, self.source.inputs, meaning.classes)
        if transcribes(model, meaning.task):
            task, own = meaning.task, stand_in if isinstance(model, Transcriber) else preprocess
            feed = with_files_found(self.source.feed(model, own, transcribed=True), path)
        elif detects(model, task):
            task, feed = BoxPredictor.task, self.source.feed(None, stand_in)
        else:
            feed = self.source.feed(model, preprocess, judged=bool(meaning.judge))
        with evaluating(model, running.device) if isinstance(model, nn.Module) else ExitStack():
            if pipeline:
                pipeline.hand_options(model, self.decoding)
                task = task or pipeline.task
            yield self._predictor(model, preprocess, task), feed, pipeline
        if isinstance(model, HostedModel):
            model.finish()
        if self._judge:
            self._judge.finish()

    @cached_property
    def _judge(self) -> Grader | None:
        return None if self.meaning.judge is None else find_grader(self.meaning.judge)

    def _predictor(self, model: Any, preprocess: Any, task: str | None) -> Predictor:
        running, decoding, holds = self.running, self.decoding, task_kind(task).holds
        replies = isinstance(model, ReplyModel | HostedModel)
        scores = isinstance(model, nn.Module) and not (
            replies or isinstance(model, Transcriber) or detects(model, task)
        )
        if (running.layer or running.layers) and not scores:
            raise FaultsiftError(
                "Only a torch model that gives scores has layers to capture. Leave them out."
            )
        if isinstance(model, Transcriber) and not decoding.samples:
            model.new_tokens = decoding.max_new_tokens or model.new_tokens
            return TranscriptPredictor(model, task)
        if isinstance(model, TextGenerator):
            model.configure(decoding)
        elif not isinstance(model, HostedModel) and (decoding.samples or decoding.max_new_tokens):
            raise FaultsiftError("Only a language model takes samples and max-new-tokens. Leave them out.")
        if scores and "output" in holds:
            raise FaultsiftError("The model gives scores, not texts to judge. Leave out the judge and task.")
        if replies and task and "output" not in holds:
            raise FaultsiftError(f"The model replies with texts, so its task is verdict, not {task}.")

        if scores:
            runner = Runner(model, running.batch_size, preprocess)
            return TorchPredictor(runner, task, layer=running.layer, layers=running.layers)
        if isinstance(model, HostedModel):
            return HostedPredictor(model, task, decoding)
        if replies:
            return ReplyPredictor(Runner(model, running.batch_size), task)
        if detects(model, task):
            return BoxPredictor(model, preprocess, running.batch_size)
        return plain_predictor(model, task, running.batch_size, self.meaning.classes)

    def _tables(
        self, predictor: Predictor, feed: Feed, pipeline: GivenPipeline | None, cache: ResumeCache | None
    ) -> Generator[Outputs, None, None]:
        encode, stores = self.running.encode, self.running.stores
        predictor = remembering(predictor, stores.get("model"))
        journal = Journal(stores["judge"] / "grades", self._judge) if self._judge and stores else None
        builder = TableBuilder(predictor, feed, self.meaning, self._judge, journal)
        provenance = {"model": _name(self.model)} | ({"encoder": feed.encoder} if feed.encoder else {})
        encoder = Encoder(None if isinstance(encode, bool) else encode, self.running.device)
        running, total = predictor, 0
        if encode and not (encode is True and feed.encoder):
            feed, texts = feed.with_texts()
            reader = TextReader(texts)
            running = EncodingPredictor(predictor, remembering(encoder, stores.get("encoder")), reader)
        with encoder, progress("Capturing", feed.total) as advance:
            for chunk in feed.chunks:
                digests = input_digests(chunk)
                if isinstance(running, EncodingPredictor):  # before a resumed run tries a single input
                    provenance["encoder"] = running.encoder_name(chunk)
                if cache and (keys := _resume_keys(chunk, digests)):
                    results = cache.run(running, chunk, [provenance.get("encoder", ""), *keys], advance)
                else:
                    results = running.run(chunk, advance)
                if chunk.is_text:
                    builder.counts.update(_odd_texts(predictor.model, chunk))
                outputs = builder.build(chunk, results, digests, provenance)
                if pipeline and not total:
                    pipeline.check(predictor.model, chunk, outputs)
                yield outputs
                total += len(chunk)
        for what, count in (+builder.counts).items():
            note(f"{count:,} of {total:,} texts {what}.")


def _resume_keys(chunk: Chunk, digests: list[str]) -> list[str] | None:
    """Pictures count as the model gets them. A table does not resume, since an estimator has no checksum."""
    if not isinstance(chunk.inputs, np.ndarray | Mapping):
        return None
    return digests if chunk.digests is None else input_digests(Chunk(chunk.inputs))


def _odd_texts(model: object, chunk: Chunk) -> dict[str, int]:
    counts = {"were empty": sum(not text.strip() for text in chunk.inputs)}
    if isinstance(model, TextModel):
        counts[f"were cut to the model's {model.limit:,} tokens"] = model.count_cut(chunk.inputs)
    return counts


def _name(model: object) -> str:
    if isinstance(model, str | os.PathLike):
        return os.fspath(model)
    name = model.blueprint.spec if isinstance(model, Network) else getattr(model, "name_or_path", "")
    return name or getattr(model, "__name__", type(model).__name__)
