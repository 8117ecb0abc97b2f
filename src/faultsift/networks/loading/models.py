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


def load_model(model: StrPath, weights: StrPath | None = None) -> nn.Module:
    """`load_any_model`, for work that needs a torch classifier or regression."""
    found = load_any_model(model, weights)
    if not isinstance(found, nn.Module) or isinstance(found, ReplyModel | Transcriber):
        raise FaultsiftError(
            f"{model} is not a torch model that gives scores, which this needs. `faultsift capture` takes it."
        )
    return found


def load_any_model(model: StrPath, weights: StrPath | None = None) -> Any:
    """The model that a user names; a torch module is in evaluation mode.

    `model` is ``package.module:name`` or ``file.py:name``, a folder that faultsift's training wrote, or a
    transformers model by name or folder. The last two give a `Network`, which encodes raw inputs.
    ``openai:MODEL`` is a model on a server.
    `weights` is a safetensors file or a torch state dict, which is read without unpickling anything else.
    """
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
    labels: Any = None,
    ids: Any = None,
    classes: Sequence[object] | None = None,
    first_label: int = 0,
    image_size: int | tuple[int, int] | None = None,
    preprocess: Callable[[Any], Any] | str | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
) -> Examples:
    """All of `data` in memory, laid out as `model` takes it, with labels as its class numbers.

    `data` and the options are as in `capture`, which streams instead.
    """
    model, function = with_preprocess(model, preprocess, data)
    feed = Source(data, labels, ids, image_size, text_column, label_column).feed(model, function)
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
    if inspect.isclass(model) or (_is_function(model) and not _needs_argument(model)):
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


def _is_function(thing: object) -> bool:
    return inspect.isroutine(thing) or isinstance(thing, partial)


def _needs_argument(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind()
    except (TypeError, ValueError):
        return True
    return False
