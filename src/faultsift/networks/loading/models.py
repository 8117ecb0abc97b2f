"""The one way to name a user's model and data, which every command shares."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from faultsift.core.errors import FaultsiftError, describe
from faultsift.core.files import StrPath
from faultsift.core.functions import FUNCTION_NAME, load_function
from faultsift.core.progress import note
from faultsift.datasets.examples import Examples
from faultsift.grading.hosted import PREFIX, HostedModel
from faultsift.networks.hub import is_hub_name
from faultsift.networks.loading.class_names import ClassMapping
from faultsift.networks.loading.inputs import Source, is_raw
from faultsift.networks.loading.layout import InputLayout
from faultsift.networks.loading.pipelines import GivenPipeline
from faultsift.networks.loading.pretrained import is_transformers, load_pretrained, wrap_pretrained
from faultsift.networks.loading.saved import HEADER, load_network
from faultsift.networks.loading.weights import load_weights
from faultsift.networks.pretrained.replies import ReplyModel
from faultsift.networks.pretrained.transcriber import Transcriber
from faultsift.networks.running.device import device_of, evaluating
from faultsift.networks.running.logits import LogitsView, classes_of
from faultsift.networks.running.runner import Runner
from faultsift.outputs.texts import Texts, check_ids

READING = ("classes", "first_label", "image_size", "preprocess", "text_column", "label_column")
"""The options of `load_data` that say how a user's data are read."""


def load_model(model: Any, weights: StrPath | None = None) -> nn.Module:
    """`load_any_model`, for work that needs a torch classifier or regression."""
    found = load_any_model(model, weights)
    if not isinstance(found, nn.Module) or isinstance(found, ReplyModel | Transcriber):
        name = f"A {type(model).__name__}" if found is model else model
        raise FaultsiftError(
            f"{name} is not a torch model that gives scores, which this needs. `faultsift capture` takes it, "
            "and so does `faultsift behaviour` if it classifies texts."
        )
    return found


def load_any_model(model: Any, weights: StrPath | None = None) -> Any:
    """The model that a user holds or names. A torch module that is named is in evaluation mode.

    A name is ``package.module:name`` or ``file.py:name``, a folder that faultsift's training wrote, or a
    transformers model by name or folder. The last two give a `Network`, which encodes raw inputs.
    ``openai:MODEL`` is a model on a server.
    `weights` is a safetensors file or a torch state dict, which is read without unpickling anything else.
    """
    if not isinstance(model, str | os.PathLike):
        if weights is not None:
            raise FaultsiftError("`weights` goes with a model's name. Load them into a model that you hold.")
        return model
    name = os.fspath(model)
    module: Any
    if name.startswith(PREFIX):
        module = HostedModel(name.removeprefix(PREFIX))
    elif FUNCTION_NAME.fullmatch(name):
        module = _build(name)
    elif Path(name, HEADER).is_file():
        module = load_network(name)
    elif Path(name).is_file():
        raise FaultsiftError(
            f"{name} is a file, and a model needs its code. Name a function that builds it, as in "
            "--model package.module:factory, and give its weights with --weights."
        )
    elif Path(name, "config.json").is_file() or is_hub_name(name):
        module = load_pretrained(name)
    else:
        raise FaultsiftError(
            f"There is no model at {name}. Name a folder with {HEADER} or config.json, a Hugging Face model, "
            "or package.module:factory."
        )
    if not isinstance(module, nn.Module):
        if weights is not None:
            raise FaultsiftError(f"{name} is no torch module, so it takes no --weights. Leave them out.")
        return module
    if weights is not None:
        load_weights(module, Path(weights))
    elif FUNCTION_NAME.fullmatch(name):
        note(f"No weights are given, so the model is used as {name} builds it.")
    return module.eval()


def load_data(
    data: Any,
    model: nn.Module,
    *,
    classes: Sequence[object] | None = None,
    first_label: int = 0,
    preprocess: Callable[[Any], Any] | str | None = None,
    **source: Any,
) -> Examples:
    """All of `data` in memory, laid out as `model` takes it, with labels as its class numbers.

    `data` and the options, among them the fields of `Source`, are as in `capture`, which streams instead.
    """
    if isinstance(data, Examples) and source.get("labels") is None:
        return data
    model, function = with_preprocess(model, preprocess, data)
    feed = Source(data, **source).feed(model, function)
    chunks = list(feed.chunks)
    if isinstance(chunks[0].inputs, Mapping):
        raise FaultsiftError("Each input is several tensors, which only capture takes. Give one array.")
    with evaluating(model, device_of(model)):
        runner, view = Runner(model, preprocess=function), LogitsView(model)
        layout = InputLayout(runner)
        first = layout.arranged(chunks[0].head())
        width = runner.collect(first, lambda part: {"logits": view(runner.batch(part))})["logits"].shape[1]
    mapping = None if view.regression else ClassMapping(feed, width, classes, classes_of(model), first_label)
    parts = [
        Examples(
            layout.arranged(chunk),
            np.array(chunk.row_numbers) if chunk.ids is None else chunk.ids,
            labels=mapping.labels(chunk) if mapping else None,
            classes=mapping.classes if mapping else (),
            kind=chunk.kind,
            source=chunk.source,
        )
        for chunk in chunks
    ]
    examples = Examples.concatenate(parts)
    check_ids(Texts.of(examples.ids, len(examples), "ids"))
    return examples


def with_preprocess(model: Any, preprocess: Any, data: Any, classes: Any = None) -> tuple[Any, Any]:
    """A model and what is left of `preprocess`, once a transformers model is joined to its own.

    That happens only for raw texts and pictures: tensors are taken to be encoded already.
    """
    preprocess = load_function(preprocess) if isinstance(preprocess, str) else preprocess
    if pipeline := GivenPipeline.of(model):
        model, own = pipeline.parts(classes)
        preprocess = preprocess or own
    if not is_transformers(model) or not is_raw(data):
        return model, preprocess
    if preprocess is None or hasattr(preprocess, "save_pretrained"):
        return wrap_pretrained(model, preprocess), None
    return model, preprocess


def _build(reference: str) -> Any:
    """What a factory builds. A function that needs an argument is the model itself, as is any object."""
    model = load_function(reference)
    is_function = inspect.isroutine(model) or isinstance(model, partial)
    if inspect.isclass(model) or (is_function and not _needs_argument(model)):
        try:
            model = model()
        except Exception as error:
            raise FaultsiftError(
                f"{reference} failed ({describe(error)}). It must build the model with no arguments."
            ) from error
    if not any(hasattr(model, name) for name in ("__call__", "predict", "predict_proba")):
        raise FaultsiftError(
            f"{reference} gave a {type(model).__name__}. Return a torch module, an estimator or a function."
        )
    return model


def _needs_argument(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind()
    except (TypeError, ValueError):
        return True
    return False
