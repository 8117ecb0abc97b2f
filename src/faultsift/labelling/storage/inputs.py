"""What a campaign's file keeps of its pool, so that the answers can be exported or carried without it."""

import base64
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.labelling.storage.packing import deflated, inflated
from faultsift.outputs.exchange.seen import seen_column
from faultsift.outputs.matching.marks import OWN, Marks, checksums, combined
from faultsift.outputs.matching.own_labels import trusted_labels
from faultsift.outputs.matching.pairing import Sketch
from faultsift.outputs.pictures import is_media
from faultsift.outputs.table import Outputs
from faultsift.outputs.tasks.base import Task
from faultsift.outputs.tasks.objects import frozen

_ROUNDING = 1e-3
"""How far a model's confidence in one input may move with its place in a batch."""
_MOST_SAMPLES = 5
"""A text on more rows than this is a template, unless a digest, a picture or scores vouch for it."""


@dataclass(frozen=True, eq=False)
class Inputs:
    """A pool's inputs, and what the model said of each."""

    task: Task
    sketch: Sketch
    first: Ints
    """See `first_copies`."""
    predicted: Array | None
    """None if the file has never been opened with its pool since it was upgraded."""
    output: Array | None = None
    given: Array | None = None
    """The pool's own labels, if it is at hand."""
    failing: Sequence[int] = ()
    """The rows that those showed to be faults, if it is not."""

    @classmethod
    def of(cls, pool: Outputs) -> "Inputs":
        sketch, given = Sketch.of(pool), trusted_labels(pool)
        return cls(pool.task, sketch, first_copies(pool, sketch), pool.predicted, pool.output, given)

    @classmethod
    def from_json(cls, task: Task, kept: Mapping[str, Any]) -> "Inputs":
        predicted, output = kept["predicted"], kept["output"]
        if isinstance(predicted, Mapping):
            shape = predicted["shape"]
            predicted = inflated(predicted["data"], kept["dtype"], math.prod(shape)).reshape(shape)
        elif predicted is not None and kept["dtype"] == "object":
            predicted = task.stack(list(map(frozen, predicted)))
        elif predicted is not None:
            predicted = np.array(predicted, kept["dtype"])
        sketch = Sketch(np.array(kept["ids"], dtype=object), _decoded(kept["marks"]), _decoded(kept["hints"]))
        first = np.array(kept["first"], dtype=np.int64)
        output = None if output is None else np.array(output, dtype=object)
        return cls(task, sketch, first, predicted, output, None, kept.get("failing", ()))

    def to_json(self) -> dict[str, Any]:
        assert self.predicted is not None
        kept = {name: getattr(self, name) for name in ("ids", "first", "predicted", "output")}
        parts = {"marks": _encoded(self.sketch.marks), "hints": _encoded(self.sketch.hints)}
        if self.predicted.ndim > 1:  # a list of lists would be many times its size
            kept["predicted"] = {"shape": self.predicted.shape, "data": deflated(self.predicted, 1)}
        failing = self.failing if self.given is None else np.flatnonzero(self.faults(self.given))
        return kept | parts | {"dtype": self.predicted.dtype.name, "failing": failing}

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def ids(self) -> Array:
        return self.sketch.ids

    @cached_property
    def row_of(self) -> Mapping[str, int]:
        return {name: row for row, name in enumerate(self.ids.tolist())}

    def said(self, rows: Any) -> list[str]:
        """What the model said of some rows, as text."""
        if self.predicted is None:
            return [""] * len(rows)
        return self.task.show_outputs(self, rows)  # type: ignore[arg-type]  # which reads no probabilities

    def seen(self, rows: Any) -> dict[str, list[str]]:
        """See `seen_column`."""
        return seen_column(self.sketch.marks, self.output if self.task.judges_output else None, rows)

    def faults(self, labels: Array, rows: Any = slice(None)) -> Bools:
        """By the `labels` of some `rows`, or of all."""
        if self.predicted is None:
            return np.zeros(len(labels), dtype=bool)
        return self.task.faults(self.predicted[rows], labels)

    def judged(self, labelled: Bools, faults: Bools, given: Array | None) -> tuple[Bools, Bools]:
        """The rows that answers show to be `labelled` and `faults`, with those that the `given` labels do."""
        if given is None:
            return labelled, faults
        return labelled | self.task.labelled(given), np.where(labelled, faults, self.faults(given))


def first_copies(pool: Outputs, sketch: Sketch) -> Ints:
    """For each row, the first row that is the very same input; itself if there is none before it.

    Copies have one digest, or failing that one text or picture, and the same attributes. The model must also
    have said the same of them, since otherwise it saw something that the pool does not show. Equal outputs or
    equal features alone prove nothing: two customers can be alike, and end differently.
    """
    rows, marks = np.arange(len(pool)), sketch.marks
    attributes = [mark for name, mark in marks.items() if name.startswith(OWN)]
    none = np.zeros(len(pool), dtype=np.uint64)
    shown, digests = marks.get("text", none) | marks.get("path", none), marks.get("digest", none)
    content = np.where(digests != 0, combined([digests]), shown) if shown.any() or not attributes else none
    if len(np.unique(content[content != 0])) == np.count_nonzero(content):
        return rows
    if "digest" not in marks:  # ids that name pictures are content too
        attributes.append(checksums(name * is_media(name) for name in pool.ids))
    alike = np.where(content != 0, first_equal(combined([content, *attributes])), rows)
    said = sketch.hints["said"]
    first = first_equal(combined([alike.astype(np.uint64), first_equal(said).astype(np.uint64) + 1]))
    doubts: Floats = sketch.hints.get("doubt", none * 0.0)
    first = np.where(np.abs(doubts - doubts[first]) <= _ROUNDING, first, rows)
    sizes, varies = np.bincount(alike)[alike], np.bincount(alike, first != alike)[alike] > 0
    has_picture = any(is_media(str(column[0])) for column in pool.content.named("attributes").values())
    is_vouched = ((doubts != 0) | (said.dtype.kind == "f") | has_picture | ("path" in marks)) & ~varies
    if np.count_nonzero(varies & (digests == 0)) > max(len(pool) / 2, 2 * _MOST_SAMPLES):
        return rows
    return np.where((digests != 0) | is_vouched | (sizes <= _MOST_SAMPLES), first, rows)


def first_equal(values: Array) -> Ints:
    """For each row, the first with the same value."""
    _, firsts, codes = np.unique(values, return_index=True, return_inverse=True)
    return firsts[codes]


def _encoded(marks: Marks) -> dict[str, tuple[str, str]]:
    return {name: (one.dtype.str, base64.b64encode(one.tobytes()).decode()) for name, one in marks.items()}


def _decoded(kept: Mapping[str, tuple[str, str]]) -> Marks:
    return {name: np.frombuffer(base64.b64decode(text), dtype) for name, (dtype, text) in kept.items()}
