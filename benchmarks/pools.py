"""Made-up labelled pools of any size, for every task. Each has texts, attributes and some faults."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from faultsift.core.arrays import Floats
from faultsift.outputs.table import Outputs

_LATENT, _VOCABULARY = 16, 5_000


def made_up(task: str, rows: int, *, classes: int = 10, model: int = 0) -> Outputs:
    """Every `model` has the same inputs and true answers, and errors of its own."""
    world, own = np.random.default_rng(0), np.random.default_rng(1 + model)
    latent = world.standard_normal((rows, _LATENT), dtype=np.float32)
    attributes = {"shop": world.choice(list("abcdef"), rows), "age": world.integers(18, 90, rows)}
    columns = {"input": texts(world, rows, 20), "ids": [f"row-{row}" for row in range(rows)]}
    seen = latent + 0.15 * own.standard_normal(latent.shape, dtype=np.float32)
    said = MAKERS[task](latent, seen, classes, world, own)
    return Outputs(task=task, attributes=attributes, **columns | said)


def texts(rng: Generator, rows: int, words: int) -> list[str]:
    """Of about so many `words`, which follow Zipf's law."""
    vocabulary = np.array(["".join(each) for each in rng.choice(list("abdeiklmnorstu"), (_VOCABULARY, 6))])
    lengths = rng.integers(words // 2, words * 3 // 2 + 1, rows)
    drawn = vocabulary.astype(object)[(_VOCABULARY ** rng.random(lengths.sum())).astype(int) - 1]
    return [" ".join(each) for each in np.split(drawn, lengths.cumsum()[:-1])]


def _classification(latent: Floats, seen: Floats, classes: int, world: Generator, _: Generator) -> Any:
    weights = world.standard_normal((_LATENT, classes), dtype=np.float32)
    return {"logits": seen @ weights, "trace": seen, "labels": (latent @ weights).argmax(axis=1)}


def _multilabel(latent: Floats, seen: Floats, classes: int, world: Generator, _: Generator) -> Any:
    """An input has about two classes."""
    weights = world.standard_normal((_LATENT, classes), dtype=np.float32)
    least = np.quantile(latent[:1000] @ weights, 1 - 2 / classes).astype(np.float32)
    probs = 1 / (1 + np.exp((least - seen @ weights).clip(max=30) * 2))
    return {"probs": probs, "labels": (latent @ weights > least).astype(np.int8)}


def _regression(latent: Floats, seen: Floats, *_: Any) -> Any:
    return {"value": seen.sum(axis=1), "trace": seen, "labels": latent.sum(axis=1), "tolerance": 1.0}


def _verdict(latent: Floats, seen: Floats, _: int, world: Generator, own: Generator) -> Any:
    replies = np.where(own.random(len(seen)) < 0.8, texts(world, len(seen), 40), texts(own, len(seen), 40))
    labels = np.where(latent[:, 0] > 1, "fail", "pass")
    return {"output": replies, "labels": labels, "grades": {"judge": -seen[:, 0] - seen[:, 1]}}


def _detection(latent: Floats, _: Floats, classes: int, world: Generator, own: Generator) -> Any:
    """A picture has up to six objects."""
    rows, boxes, labels = len(latent), [], []
    corners = np.tile(world.uniform(10, 400, (rows, 6, 2)), 2) + np.array([0, 0, 60, 40])
    found, scores = corners + own.normal(0, 2, corners.shape), own.beta(5, 1, (rows, 6))
    kinds = world.integers(classes, size=(rows, 6))
    for row, count in enumerate(world.integers(7, size=rows)):
        labels.append({"boxes": corners[row, :count].round(), "labels": kinds[row, :count]})
        boxes.append(labels[-1] | {"boxes": found[row, :count].round(1), "scores": scores[row, :count]})
    names, paths = [f"class {each}" for each in range(classes)], [f"{row}.jpg" for row in range(rows)]
    return {"boxes": boxes, "size": (640, 480), "classes": names, "labels": labels, "input": paths}


def _transcript(_: Floats, seen: Floats, __: int, world: Generator, own: Generator) -> Any:
    truths = texts(world, len(seen), 15)
    said = [
        text.partition(" ")[2] if slip else text for text, slip in zip(truths, seen[:, 0] > 1, strict=True)
    ]
    signals = {"avg_logprob": -np.exp(seen[:, 0] + own.standard_normal(len(seen)))}
    paths = [f"{row}.wav" for row in range(len(seen))]
    return {"output": said, "labels": truths, "signals": signals, "input": paths}


MAKERS: dict[str, Callable[..., Any]] = {
    "classification": _classification,
    "multilabel": _multilabel,
    "regression": _regression,
    "verdict": _verdict,
    "detection": _detection,
    "transcript": _transcript,
}
"""From what the inputs are and what a model sees of them, the arguments of its `Outputs`."""
