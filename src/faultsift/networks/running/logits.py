"""Any classifier as a function from a batch to logits, and to its last hidden layer."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from faultsift.core.errors import FaultsiftError, listing
from faultsift.datasets.feed import count_rows
from faultsift.networks.modules.network import Network
from faultsift.outputs.tasks.base import TASKS, Task

_KEYS = ("logits", "logit", "scores", "out", "output", "outputs", "probs", "probabilities", "pred", "preds")
_SQUASHES = ("softmax", "log_softmax", "sigmoid", "sigmoid_")
_WEIGHTED = ("linear", "conv1d", "conv2d", "conv3d")
_HEADS_KEPT = 4
_TASKS = {"regression": "regression", "multi_label_classification": "multilabel"}
_MULTI_LABEL = (
    "The model has a multi-label head. Capture it with --task multilabel (task= in Python); attacks and "
    "searches need a softmax over the classes."
)


class LogitsView(nn.Module):
    """`model` as a differentiable function from a batch to N×C logits, or to N×1 values for a regression.

    A batch is a tensor, a tuple of arguments or a mapping of keywords. The model may return a tensor, a
    tuple, a dict or a transformers output. If it ends in a softmax, a log-softmax or one sigmoid, the logits
    are what went into that. One column is the second class's logit of a binary model. Only with the `task`
    ``multilabel`` may it have a sigmoid for each class.
    """

    def __init__(self, model: nn.Module, task: str | None = None) -> None:
        super().__init__()
        self.model: nn.Module = model.model if isinstance(model, LogitsView) else model
        kind = task_kind(task or declared_task(self.model))
        self.regression, self._multilabel = "value" in kind.holds, kind.many_classes
        if task is None and kind.many_classes:
            raise FaultsiftError(_MULTI_LABEL)

    def forward(self, batch: Any) -> Tensor:
        if isinstance(self.model, Network):
            return self._widened(self.model(batch))
        return self._run(batch, _Head(trace=False))

    def with_trace(self, batch: Any) -> tuple[Tensor, Tensor | None]:
        """The logits, and the N×width input of the layer that made them; None if there is no such layer."""
        head = _Head(trace=True)
        logits = self._run(batch, head)
        return logits, head.trace(logits)

    def _run(self, batch: Any, head: "_Head") -> Tensor:
        with head:
            result = call(self.model, batch)
        scores = _as_rows(_find_scores(result), count_rows(batch))
        return self._widened(scores if self.regression else head.unsquashed(scores, self._multilabel))

    def _widened(self, scores: Tensor) -> Tensor:
        binary = scores.shape[1] == 1 and not self.regression and not self._multilabel
        return torch.cat([torch.zeros_like(scores), scores], dim=1) if binary else scores


def call(model: nn.Module, batch: Any) -> Any:
    """Whatever `model` returns for a tensor, a tuple of arguments or a mapping of keywords."""
    if isinstance(batch, Mapping):
        return model(**batch)
    return model(*batch) if isinstance(batch, tuple) else model(batch)


def classes_of(model: object) -> tuple[str, ...] | None:
    """The class names that a model declares, as ``classes``, ``classes_`` or ``config.id2label``."""
    names = getattr(model, "classes", getattr(model, "classes_", None))
    if names is None and (by_number := getattr(getattr(model, "config", None), "id2label", None)):
        names = [by_number[key] for key in sorted(by_number, key=int)]
        if len(names) == 1 or names == [f"LABEL_{number}" for number in range(len(names))]:
            return None
    if names is None or isinstance(names, str | Mapping) or not hasattr(names, "__len__") or not len(names):
        return None
    if np.ndim(next(iter(names))):  # scikit-learn's classes for each of several labels
        return None
    texts = [str(name) for name in names]
    # ImageNet has two classes called "crane", and two called "maillot".
    repeated = {name for name in set(texts) if texts.count(name) > 1} if len(set(texts)) < len(texts) else ()
    return tuple(f"{name} ({number})" if name in repeated else name for number, name in enumerate(texts))


def task_kind(task: str | None) -> type[Task]:
    """The task of this name. Without one, scores are a classifier's."""
    return TASKS.get(task or "classification")


def declared_task(model: object) -> str | None:
    """``regression`` or ``multilabel``, if a model says that it is one."""
    if isinstance(model, Network) and not model.classes:
        return "regression"
    return _TASKS.get(getattr(getattr(model, "config", None), "problem_type", ""))


class _Head(TorchFunctionMode):
    """Watches the end of a forward pass. Modules and plain functions look alike from here."""

    def __init__(self, *, trace: bool) -> None:
        super().__init__()
        self._squashes: deque[tuple[str, Tensor, Tensor]] = deque(maxlen=_HEADS_KEPT)
        self._layers: deque[tuple[str, Tensor, Tensor]] = deque(maxlen=_HEADS_KEPT if trace else 0)
        self._saw_layers = False

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        name = getattr(func, "__name__", "")
        given: Any = (
            args[0].clone() if name == "sigmoid_" else args[0] if args else (kwargs or {}).get("input")
        )
        result = func(*args, **(kwargs or {}))
        if name in _WEIGHTED:
            self._saw_layers = True
            if self._layers and self._layers[-1][2].ndim > 2:
                self._layers.pop()  # a feature map, which is large and has now been superseded
            self._layers.append((name, given, result))
        elif name in _SQUASHES and result.squeeze().ndim <= 2:  # attention's softmax has more axes
            self._squashes.append((name, given, result))
        return result

    def unsquashed(self, scores: Tensor, multilabel: bool) -> Tensor:
        """The logits behind N×C `scores`."""
        for name, given, result in reversed(self._squashes):
            if result.numel() != scores.numel() or not torch.equal(result.reshape(scores.shape), scores):
                continue
            if name.startswith("sigmoid") != multilabel and scores.shape[1] > 1:
                raise FaultsiftError(
                    "A softmax gives one class. Leave out the task." if multilabel else _MULTI_LABEL
                )
            if name == "softmax" and not _are_probabilities(scores):
                raise FaultsiftError("The model's softmax does not run over its classes. Give it dim=1.")
            return given.reshape(scores.shape)
        if multilabel:  # a compiled model hides its layers, and its sigmoid too
            hidden = not self._saw_layers and bool(((scores >= 0) & (scores <= 1)).all())
            return scores.float().logit(1e-7) if hidden else scores
        if scores.shape[1] > 1 and _are_probabilities(scores):  # an ensemble's mean, or a compiled softmax
            return scores.float().clamp(min=torch.finfo(torch.float32).tiny).log()
        return scores

    def trace(self, logits: Tensor) -> Tensor | None:
        count, width = logits.shape
        layers = [layer for layer in reversed(self._layers) if layer[2].shape[0] == count]
        exact = (
            layer for layer in layers if layer[2].shape == logits.shape and torch.equal(layer[2], logits)
        )
        if (found := next(exact, layers[0] if layers else None)) is None:
            return None
        name, given, result = found
        if name != "linear":
            return given.flatten(2).mean(dim=2)
        if given.ndim == 2:
            return given
        given, result = given.flatten(1, -2), result.flatten(1, -2)
        if result.shape[2] > width:
            return given.mean(dim=1)
        # The head ran at every position, and the model kept one, as decoders keep their last token.
        position = (result - logits[:, None, -result.shape[2] :]).abs().sum(dim=2).argmin(dim=1)
        return given[torch.arange(count), position]


def _are_probabilities(scores: Tensor) -> bool:
    slack = max(1e-4, 4 * torch.finfo(scores.dtype).eps)
    return bool((scores >= 0).all() and ((scores.float().sum(dim=1) - 1).abs() <= slack).all())


def _find_scores(result: Any) -> Tensor:
    if isinstance(result, Tensor):
        return result
    if isinstance(getattr(result, "logits", None), Tensor):
        return result.logits
    if isinstance(result, Mapping):
        for key in [*_KEYS, *(result if len(result) == 1 else ())]:
            if result.get(key) is not None:
                return _find_scores(result[key])
        raise FaultsiftError(
            f"The model returns {listing(result)}, and no `logits`. Give a model with a classification head."
        )
    if isinstance(result, tuple | list):
        tensors = [item for item in result if isinstance(item, Tensor) and item.ndim]  # a loss has no axis
        if scores := [item for item in tensors if item.is_floating_point()]:
            # Whole numbers of the same shape are the classes from max or topk, which are then refused.
            return next(
                (t for t in tensors if t.dtype == torch.int64 and t.shape == scores[0].shape), scores[0]
            )
    raise FaultsiftError(
        f"The model returns a {type(result).__name__} without scores. Make it return logits."
    )


def _as_rows(scores: Tensor, count: int) -> Tensor:
    if not scores.is_floating_point():
        raise FaultsiftError(
            "The model returns its top class only, which is not enough. Make it return every class's score."
        )
    if count == 1 and scores.ndim < 2:  # squeezed
        return scores.reshape(1, -1)
    if scores.ndim == 0 or len(scores) != count or sum(size > 1 for size in scores.shape[1:]) > 1:
        raise FaultsiftError(
            f"The model gives shape {tuple(scores.shape)} for {count} inputs. Give a classifier with a row "
            "of scores per input."
        )
    return scores.reshape(count, -1)
