"""A transformers pipeline: its options are followed, and its own results check ours."""

import copy
import sys
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from faultsift.core.errors import FaultsiftError, describe
from faultsift.core.progress import note
from faultsift.datasets.feed import Chunk, Pair
from faultsift.datasets.pictures import open_picture
from faultsift.networks.pretrained.base import TextModel, encodable
from faultsift.networks.pretrained.replies import Decoding, Tagger, TextGenerator
from faultsift.networks.pretrained.transcriber import Transcriber
from faultsift.networks.running.device import rounding_of
from faultsift.outputs.table import Outputs

_ZERO_SHOT, _SPEECH = "ZeroShotClassification", "AutomaticSpeechRecognition"
_KINDS = ("TextClassification", "ImageClassification", "TokenClassification", "TextGeneration", _ZERO_SHOT)
_CHECKED = 8
_CURE = "Capture a function that calls the pipeline, and returns each class's score or a text."


class GivenPipeline:
    """Capture runs a pipeline's model itself, to batch it and to see its trace and log-probabilities."""

    def __init__(self, pipeline: Any, kind: str) -> None:
        self._pipeline, self._kind = pipeline, kind
        self._options = pipeline._preprocess_params | pipeline._forward_params | pipeline._postprocess_params
        self._options |= getattr(pipeline, "_generate_kwargs", {})

    @classmethod
    def of(cls, model: Any) -> "GivenPipeline | None":
        """None for any other model, and for a pipeline that is the user's own function."""
        if "transformers.pipelines" not in sys.modules:
            return None
        own = [each for each in type(model).__mro__ if each.__module__.startswith("transformers.pipelines.")]
        if not own or own[0].__module__.endswith(".base"):
            return None
        if (kind := own[0].__name__.removesuffix("Pipeline")) not in (*_KINDS, _SPEECH):
            raise FaultsiftError(f"A {own[0].__name__} is not supported. {_CURE}")
        return cls(model, kind)

    @property
    def task(self) -> str | None:
        """The task that its options state."""
        squash = getattr(self._options.get("function_to_apply"), "value", None)
        many = self._pipeline.model.config.num_labels > 1
        if self._options.get("multi_label") or (squash == "sigmoid" and many):
            return "multilabel"
        return "classification" if squash in ("sigmoid", "softmax") else None

    def parts(self, classes: Sequence[object] | None = None) -> tuple[Any, Any]:
        """The model to run, and its tokenizer or image processor."""
        if self._kind == _ZERO_SHOT:
            return ZeroShot(self._pipeline, self._options.get("candidate_labels"), classes), None
        if self._kind == _SPEECH:
            parts = {name: getattr(self._pipeline, name) for name in ("feature_extractor", "tokenizer")}
            return Transcriber(self._pipeline.model, SimpleNamespace(**parts)), None
        return self._pipeline.model, self._pipeline.tokenizer or self._pipeline.image_processor

    def hand_options(self, model: Any, decoding: Decoding) -> None:
        """Make `model`, which was made of `parts`, run as the pipeline does."""
        options = self._options
        if isinstance(model, Transcriber):
            model.follow(self._beside(model), options)
        elif isinstance(model, Tagger):
            model.pipeline = self._beside(model)
        elif isinstance(model, TextGenerator):
            if options.get("max_length") and not (options.get("max_new_tokens") or decoding.max_new_tokens):
                raise FaultsiftError("The pipeline's max_length counts the prompt. Give it max_new_tokens.")
            config = options.get("generation_config")
            stated = options | (config.to_diff_dict() if config else {})
            if stated.get("do_sample"):
                note("The pipeline samples, and capture takes the likeliest reply. --samples draws others.")
            model.rules.update(**{name: stated[name] for name in stated.keys() & vars(model.rules)})
            model.configure(Decoding(stated.get("max_new_tokens")))
        elif isinstance(model, TextModel) and options.get("truncation", True) and options.get("max_length"):
            model.limit = min(model.limit, options["max_length"])

    def check(self, model: Any, chunk: Chunk, outputs: Outputs) -> None:
        """Stop unless the first `outputs` are the pipeline's own. Those of one that is run always are."""
        if self._kind == _ZERO_SHOT or isinstance(model, Tagger | Transcriber):
            return
        if not (chunk.is_text or chunk.paths or chunk.pictures):  # tensors, which a pipeline does not take
            return
        compare = self._replies if isinstance(model, TextGenerator) else self._scores
        for row in range(min(_CHECKED, len(chunk))):
            try:
                differing = compare(model, chunk.part(row, row + 1), outputs.take([row]))
            except Exception as error:  # a subclass may raise or return anything
                raise FaultsiftError(
                    f"The pipeline's result for {chunk.place(row)} cannot be had ({describe(error)}). {_CURE}"
                ) from error
            if differing:
                theirs, mine = differing
                raise FaultsiftError(
                    f"For {chunk.place(row)} the pipeline gives {theirs!r} and faultsift {mine!r}, so it has "
                    f"an option or a step that faultsift does not follow. {_CURE}"
                )

    def _scores(self, model: Any, one: Chunk, ours: Outputs) -> tuple[Any, Any] | None:
        options: dict[str, Any] = {"top_k": model.config.num_labels}
        given: Any
        if one.is_text:
            if not one.inputs[0].strip():
                return None
            texts = encodable(one.inputs[0].parts if isinstance(one.inputs[0], Pair) else one.inputs)
            given = dict(zip(("text", "text_pair"), texts, strict=False)) if len(texts) > 1 else texts[0]
            options |= {"truncation": self._options.get("truncation") or True, "max_length": model.limit}
        else:
            given = one.pictures[0] if one.pictures else open_picture(Path(one.paths[0]))
        result = self._beside(model)(given, function_to_apply="none", **options)
        names = [model.config.id2label[number] for number in range(model.config.num_labels)]
        scores: Any = ours.value if ours.logits is None else ours.logits[0, -len(names) :]
        theirs = sorted((each["label"], each["score"]) for each in result)
        mine = sorted(zip(names, np.ravel(scores).tolist(), strict=True))
        slack = rounding_of(model.model.dtype) * max(1, *(abs(score) for _, score in mine))
        pairs = zip(theirs, mine, strict=True)
        return next(((a, b) for a, b in pairs if a[0] != b[0] or abs(a[1] - b[1]) > slack), None)

    def _replies(self, model: Any, one: Chunk, ours: Outputs) -> tuple[Any, Any] | None:
        if not one.inputs[0].strip() or model.count_cut(one.inputs):
            return None
        options = {"do_sample": False, "num_return_sequences": 1, "max_new_tokens": model.new_tokens}
        given = model.chat(one.inputs[0]) or encodable(one.inputs)[0]
        result = self._beside(model)(given, return_full_text=False, tokenizer=model.tokenizer, **options)
        theirs, mine = result[0]["generated_text"].strip(), ours.task.show_outputs(ours)[0]
        if theirs == mine or theirs == model.reply(one.inputs)["output"][0]:  # a batch rounds differently
            return None
        return theirs, mine

    def _beside(self, model: Any) -> Any:
        """The pipeline, sending its inputs to where its model is now."""
        pipeline = copy.copy(self._pipeline)
        pipeline.device = model.model.device
        return pipeline


class ZeroShot:
    """A zero-shot pipeline as a function from texts to a score for each candidate label."""

    def __init__(self, pipeline: Any, candidates: list[str] | None, classes: Sequence[object] | None) -> None:
        named = None if classes is None else list(map(str, classes))
        self._pipeline, self._labels = pipeline, candidates or named
        if not self._labels or named not in (None, self._labels):
            raise FaultsiftError(
                "A zero-shot pipeline needs candidate labels: its own, or --classes (classes= in Python)."
            )

    def __call__(self, texts: list[str]) -> pd.DataFrame:
        results = (self._pipeline(text or " ", candidate_labels=self._labels) for text in encodable(texts))
        rows = [dict(zip(each["labels"], each["scores"], strict=True)) for each in results]
        return pd.DataFrame(rows, columns=self._labels)
