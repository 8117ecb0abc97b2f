"""The checked columns of an outputs table, and how they are cut and joined."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Protocol, TypeVar

import numpy as np
import pyarrow as pa

from faultsift.core.arrays import Array, Floats, Ints
from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.guard import Privacy
from faultsift.outputs import chats, scores
from faultsift.outputs.arrow import from_vector
from faultsift.outputs.checks import for_json
from faultsift.outputs.frames import as_frame, as_grades, as_numbers, concatenate
from faultsift.outputs.layers import Layers, read_only
from faultsift.outputs.rows import extended
from faultsift.outputs.tasks.base import Task
from faultsift.outputs.texts import Texts, as_text

T = TypeVar("T")

VIEWS = ("trace", "encoded")
TEXTS = ("kind", "input", "output", "source", "digest")
FRAMES = ("attributes", "signals", "grades", "reasons", "opinions")
MESSAGES = "messages"
"""The column of text that keeps, as JSON, the chats of which ``input`` is the readable form."""
_APART = ("ids", "labels")
"""Nothing that the model said depends on these."""


@dataclass(frozen=True)
class Content:
    """Columns with a row for each id. Those that the table lacks are left out."""

    task: Task
    arrays: Mapping[str, Array]
    texts: Mapping[str, Texts]
    frames: Mapping[str, pa.Table] = field(default_factory=dict)
    layers: Layers | None = None
    provenance: Mapping[str, Any] = field(default_factory=dict)
    privacy: Privacy = frozenset()
    """Who may not read the file that it came from, and so may not read what is made from it."""
    _derived: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)

    def __post_init__(self) -> None:
        arrays = {
            name: read_only(array)
            for name, array in self.arrays.items()
            if name != "labels" or self.task.labelled(array).any()
        }
        object.__setattr__(self, "arrays", arrays)
        basis = [self.task, *(each for name, each in {**arrays, **self.texts}.items() if name not in _APART)]
        if list(map(id, basis)) != list(map(id, self._derived.get("basis", ()))):
            object.__setattr__(self, "_derived", {"basis": basis})

    def __len__(self) -> int:
        return len(self.texts["ids"].source)

    def once(self, name: str, compute: Callable[[], T]) -> T:
        """Something that follows from what the model said. It lasts through changes of labels and ids."""
        if name not in self._derived:
            self._derived[name] = compute()
        return self._derived[name]

    @property
    def probs(self) -> Floats:
        if "probs" in self.arrays:
            return self.arrays["probs"]
        return self.once("probs", lambda: read_only(self.task.probabilities(self.arrays.get("logits"))))

    @property
    def predicted(self) -> Array:
        if "predicted" in self.arrays:
            return self.arrays["predicted"]

        def predict() -> Array:
            said: Any = self.task.predict(self, self.arrays)
            return read_only(self.task.stack(said) if isinstance(said, list) else said)

        return self.once("predicted", predict)

    @property
    def shown(self) -> list[str]:
        """All that the model said, as text. It is kept only for objects, which are slow to write out."""
        if self.predicted.dtype != object:
            return self.task.show_outputs(self)
        return self.once("shown", lambda: self.task.show_outputs(self))

    @property
    def uncertainty(self) -> Floats:
        """See `Task.uncertainty`."""
        return self.once("uncertainty", lambda: read_only(self.task.uncertainty(self)))

    @property
    def labels(self) -> Array:
        """A row for every input, whether or not any has a label."""
        if "labels" in self.arrays:
            return self.arrays["labels"]
        return np.broadcast_to(none := self.task.unlabelled(1), (len(self), *none.shape[1:]))

    @property
    def output(self) -> Array | None:
        return self.text("output")

    def text(self, name: str) -> Array | None:
        return self.texts[name].values if name in self.texts else None

    def column(self, name: str) -> Array | None:
        return self.arrays[name] if name in self.arrays else self.text(name)

    def named(self, frame: str) -> dict[str, Any]:
        """The Arrow columns of the attributes, the grades or another frame, by name."""
        held = self.frames.get(frame)
        return {} if held is None else dict(zip(held.column_names, held.columns, strict=True))

    def with_columns(self, columns: Mapping[str, Any]) -> "Content":
        """With these views, texts and frames set, or removed where they are None."""
        arrays, texts, frames = dict(self.arrays), dict(self.texts), dict(self.frames)
        for name, values in columns.items():
            if name not in (*VIEWS, *TEXTS, *FRAMES, MESSAGES, "ids") or (
                values is None and name in (*self.task.holds, "ids")
            ):
                raise FaultsiftError(f"{name} cannot be changed like this. Make a new Outputs table.")
            for held in (arrays, texts, frames):
                held.pop(name, None)
            if name == "input":
                texts.pop(MESSAGES, None)
            if values is None:
                continue
            if name in (*TEXTS, MESSAGES, "ids"):
                texts |= _texts(name, values, len(self))
            elif name in VIEWS:
                arrays[name] = read_only(scores.finite(scores.as_matrix(values, name), name), values)
                check_rows(name, arrays[name].shape, len(self))
            elif (frame := _frame(name, values)).num_columns:
                frames[name] = frame
                check_rows(name, frame.shape, len(self))
        return replace(self, arrays=arrays, texts=texts, frames=frames)

    def take(self, rows: Any) -> "Content":
        if isinstance(rows, slice):
            numbers = np.arange(*rows.indices(len(self)))
        else:
            numbers = np.arange(len(self))[rows if len(rows) else slice(0)]
        if len(numbers) == len(self) and (np.diff(numbers) == 1).all():
            return self
        picked = rows if isinstance(rows, slice) else numbers
        part = replace(
            self,
            arrays={name: array[picked] for name, array in self.arrays.items()},
            texts={name: texts.take(numbers) for name, texts in self.texts.items()},
            frames={name: _rows_of(frame, numbers) for name, frame in self.frames.items()},
            layers=self.layers and self.layers.take(picked),
        )
        for name in self._derived.keys() & {"predicted", "uncertainty"}:
            part._derived[name] = read_only(self._derived[name][picked])
        return part

    def without_scores(self) -> "Content":
        """For a model that is only compared with: what it predicted, and how surely, but no `probs`."""
        arrays = {name: each for name, each in self.arrays.items() if name not in ("probs", "logits")}
        lean = replace(self, arrays={**arrays, "predicted": self.predicted})
        lean._derived["uncertainty"] = self.uncertainty
        return lean

    def numbered_from(self, start: int) -> "Content":
        if not self.texts["ids"].from_zero:
            return self
        return replace(self, texts={**self.texts, "ids": Texts(range(start, start + len(self)))})

    def check_joins(self, other: "Content") -> None:
        if self.task.classes != other.task.classes:
            raise FaultsiftError(
                f"One part has the classes {listing(self.task.classes)}, and another "
                f"{listing(other.task.classes)}. Join only outputs of one model."
            )
        if self._layout() != other._layout():
            raise FaultsiftError(
                f"One part holds {self._layout()}, and another {other._layout()}. Give all the same columns."
            )
        if self.task is not other.task and self.task != other.task:
            raise FaultsiftError("The parts differ in task, tolerance or thresholds. Give all the same.")
        ours, theirs = self.provenance.get("encoder"), other.provenance.get("encoder")
        if "encoded" in self.arrays and ours and theirs and ours != theirs:
            raise FaultsiftError(
                f"One part was encoded by {ours}, and another by {theirs}. Encode all with one --encoder."
            )

    def _layout(self) -> str:
        main = next((name for name in reversed(self.task.holds) if name in self.arrays), "output")
        views = [f"{name} of width {self.arrays[name].shape[1]}" for name in VIEWS if name in self.arrays]
        return ", ".join([main, *views, *(["layers"] if self.layers else [])])


class Table(Protocol):
    """An `Outputs` table, for the modules that it uses itself."""

    @property
    def content(self) -> Content: ...


def joined(parts: Iterable[Content]) -> Content:
    """The rows of all `parts`, of which none is held once it is copied. Ids are not checked for repeats."""
    parts = iter(parts)
    first, second = next(parts), next(parts, None)
    if second is None:
        return first
    arrays: dict[str, Array] = {}
    bare, held = [], []
    for part in chain([first, second], parts):
        first.check_joins(part)
        arrays |= {name: extended(arrays.get(name), array) for name, array in part.arrays.items()}
        bare.append(replace(part, arrays={}))
        held.append(set(part.arrays))
    layers, lengths = [part.layers for part in bare if part.layers], list(map(len, bare))
    whole = replace(
        first,
        arrays={name: array for name, array in arrays.items() if all(name in each for each in held)},
        texts={name: _joined_texts(bare, name) for name in _names(part.texts for part in bare)},
        frames={
            name: concatenate([part.frames.get(name) for part in bare], lengths)
            for name in _names(part.frames for part in bare)
        },
        layers=Layers.concatenate(layers) if layers else None,
    )
    for name in [name for name in arrays if name not in whole.arrays]:
        filled = np.array(getattr(whole, name), order="C")  # probabilities, predictions or labels
        filled[np.repeat([name in each for each in held], lengths)] = arrays.pop(name)
        whole = replace(whole, arrays={**whole.arrays, name: filled})
    return whole


def _rows_of(frame: pa.Table, rows: Ints) -> pa.Table:
    if len(rows) == 1:  # as every reader asks, and `take` would import pyarrow.compute
        return frame.slice(rows[0], 1)
    return frame.take(from_vector(rows))


def _names(columns: Iterable[Mapping[str, Any]]) -> list[str]:
    return list(dict.fromkeys(name for held in columns for name in held))


def _joined_texts(parts: Sequence[Content], name: str) -> Texts:
    if name == "ids" and all(part.texts[name].from_zero for part in parts):
        return Texts(range(sum(map(len, parts))))
    found = [part.texts[name].values if name in part.texts else np.full(len(part), None) for part in parts]
    return Texts(np.concatenate(found))


def _texts(name: str, values: Any, count: int) -> dict[str, Texts]:
    """A column of text. Chats become readable, and those that are inputs are also kept as they came."""
    if name in ("input", "output") and not isinstance(values, str | Texts):
        values = values.tolist() if hasattr(values, "tolist") else list(values)
        found = [] if set(map(type, values)) <= {str} else list(map(chats.as_messages, values))
        if any(found):
            show = chats.conversation if name == "input" else chats.reply
            shown = (show(chat) if chat else as_text(each) for chat, each in zip(found, values, strict=True))
            kept = (chat and json.dumps(chat, default=for_json) for chat in found)
            columns = {name: shown, MESSAGES: kept} if name == "input" else {name: shown}
            return {key: Texts.of(each, count, name) for key, each in columns.items()}
    return {name: Texts.of(values, count, name)}


def _frame(name: str, values: Any) -> pa.Table:
    if name == "grades":
        return as_grades(values)
    return as_numbers(values, name) if name == "signals" else as_frame(values, name)


def check_rows(name: str, shape: tuple[int, ...], count: int) -> None:
    if shape[0] != count:
        raise FaultsiftError(
            f"The shapes disagree: {name} {shape}, for {count:,} inputs. Give each a row per input."
        )
