"""The outputs table: what one model said about each input."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.files import StrPath
from faultsift.core.guard import working
from faultsift.outputs.checks import shown
from faultsift.outputs.classes import NO_CLASS, NO_LABEL
from faultsift.outputs.content import MESSAGES, Content, check_rows, joined
from faultsift.outputs.layers import Layers, read_only
from faultsift.outputs.matching.pairing import Match
from faultsift.outputs.opinions import add_opinion, stored_opinions
from faultsift.outputs.said import what_was_said
from faultsift.outputs.tasks.base import Task
from faultsift.outputs.texts import Texts, as_text, check_ids

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["NO_CLASS", "NO_LABEL", "Outputs"]


class _Column:
    """The table's column of this attribute's name, or None."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, table: "Outputs | None", owner: type) -> Array | None:
        return None if table is None else table.column(self._name)

    def __set__(self, table: "Outputs", values: object) -> None:
        raise AttributeError(f"{self._name} cannot be set. Use with_columns, or make a new table.")


class Outputs:
    """A model's outputs, one row per input. It cannot be changed, and its arrays are read-only.

    What the model said settles the `task`:

    - a classifier's `probs` or `logits` (N×C, or N for a binary model), with `predicted` if its own class is
      not always the largest score, or for two classes a `threshold`;
    - the same with ``task="multilabel"`` and a `threshold`, or the sets of classes that were `predicted`;
    - a regression's `value` (N), with a `tolerance` such as ``0.5`` or ``"10%"``;
    - with ``task="detection"``, ``boxes`` as torchvision's dicts, the pictures' ``size`` and an ``iou``;
    - with ``task="transcript"``, a recogniser's `output`, a `tolerance` and how to ``normalise``;
    - any model's `output` as text, with any numeric `signals` that may tell of failure.

    A plug-in's task is named by `task`, and takes its own columns and options as further keywords.

    `labels` are answers as people give them: class names, class numbers counted from `first_label` or one-hot
    rows; lists of classes or a 0/1 matrix; numbers; "pass" or "fail". None is no label.

    `trace` is the last hidden layer, and `encoded` a view of the input that owes nothing to the model (both
    N×width). `attributes` are the user's own columns, which rankers never see. Without `ids`, rows are
    numbered from 0. `kind` says how an input was made ("clean", "fgsm"), `source` is the id of the input that
    it was made from, and `input` is its text, its image's path or a chat's list of messages. Inputs with the
    same `digest` have the very same content.

    `grades` are automatic verdicts by the grader's name: "pass" and "fail", or numbers where higher is
    better. `reasons` has, under the same names, what a grader said of each. They are evidence, never labels.
    """

    logits = _Column()
    value = _Column()
    output = _Column()
    trace = _Column()
    encoded = _Column()
    input = _Column()
    kind = _Column()
    source = _Column()
    digest = _Column()

    def __init__(
        self,
        *,
        probs: Any = None,
        logits: Any = None,
        trace: Any = None,
        labels: Any = None,
        ids: Any = None,
        classes: Iterable[object] | None = None,
        value: Any = None,
        kind: Any = None,
        input: Any = None,
        source: Any = None,
        digest: Any = None,
        layers: Layers | None = None,
        provenance: Mapping[str, Any] | None = None,
        first_label: int = 0,
        encoded: Any = None,
        attributes: Any = None,
        predicted: Any = None,
        output: Any = None,
        signals: Any = None,
        grades: Any = None,
        reasons: Any = None,
        task: Task | str | None = None,
        tolerance: float | str | None = None,
        threshold: Any = None,
        **more: Any,
    ) -> None:
        if layers is not None and not isinstance(layers, Layers):
            raise FaultsiftError(
                f"layers must be a Layers object, not a {type(layers).__name__}. Use faultsift.capture with "
                "layers=True, or give the arrays to faultsift.coverage.profile."
            )
        named = {"probs": probs, "logits": logits, "value": value, "output": output}
        options = {"tolerance": tolerance, "threshold": threshold}
        task, arrays = what_was_said(task, named | options | more, classes, first_label)
        count = len(next(iter(arrays.values()), getattr(output, "source", output)))
        if not count or (not arrays and isinstance(output, str)):
            raise FaultsiftError("output has no rows. Give a list with a text for each input.")
        id_texts = Texts(range(count)) if ids is None else Texts.of(ids, count, "ids")
        if not isinstance(ids, Texts):  # readers check theirs across a whole file
            check_ids(id_texts)
        held = Content(task, arrays, {"ids": id_texts}, layers=layers, provenance=dict(provenance or {}))
        if predicted is not None and threshold is None:
            stated = task.checked_predictions(predicted, first_label)
            check_rows("predicted", stated.shape, count)
            if not np.array_equal(stated, held.predicted):
                held = replace(held, arrays={**arrays, "predicted": stated})
        columns = {"trace": trace, "encoded": encoded, "attributes": attributes, "signals": signals}
        columns |= {"grades": grades, "reasons": reasons}
        columns |= {"kind": kind, "input": input, "output": output, "source": source, "digest": digest}
        self._content = held.with_columns({key: each for key, each in columns.items() if each is not None})
        if labels is not None:
            self._content = self.with_labels(labels, first_label=first_label)._content

    def __len__(self) -> int:
        return len(self._content)

    def __repr__(self) -> str:
        held = self._content
        parts = [*held.arrays, *held.texts, *held.frames, *(["layers"] if self.layers else [])]
        about = f"{len(self.classes):,} classes" if self.task.one_class else self.task
        return f"<Outputs: {len(self):,} inputs, {about}; {', '.join(parts)}>"

    def _repr_html_(self) -> str:
        import html

        first = self.take(slice(5)).to_pandas().to_html(index=False, na_rep="", max_cols=16)
        return f"<p>{html.escape(repr(self)[1:-1])}</p>{first}"

    @property
    def content(self) -> Content:
        """The columns as they are held, for code that stores them."""
        return self._content

    @property
    def task(self) -> Task:
        """What the model does, and so what an answer and a fault are."""
        return self._content.task

    @property
    def ids(self) -> Array:
        """N strings."""
        return self._content.texts["ids"].values

    @property
    def classes(self) -> tuple[str, ...]:
        """The class names, in the order of the columns. Regressions and verdicts have none."""
        return self.task.classes

    @property
    def probs(self) -> Floats:
        """N×C float32 probabilities."""
        return self._content.probs

    @cached_property
    def log_probs(self) -> Floats:
        """N×C finite float64 logarithms of `probs`, exact where the softmax saturates."""
        return read_only(self.task.log_probabilities(self))

    @property
    def predicted(self) -> Array:
        """What the model said, in the form of `labels`. For a classifier, each input's class number."""
        return self._content.predicted

    @cached_property
    def faults(self) -> Bools:
        """Which inputs have a label that shows a fault."""
        return read_only(self.task.faults(self.predicted, self._content.labels))

    @property
    def labels(self) -> Array | None:
        """The truth in the task's form, such as class numbers; None if no input has a label."""
        return self._content.arrays.get("labels")

    @property
    def messages(self) -> list[list[dict[str, Any]] | None] | None:
        """The inputs that are chats, as lists of messages. `input` has the same as readable text."""
        kept = self._content.text(MESSAGES)
        return None if kept is None else [chat and json.loads(chat) for chat in kept]

    @property
    def attributes(self) -> "pd.DataFrame | None":
        """A copy of the user's own columns."""
        return self._frame("attributes")

    @property
    def signals(self) -> "pd.DataFrame | None":
        """A copy of the signals, as float64 with NaN where one is missing."""
        return self._frame("signals")

    @property
    def grades(self) -> "pd.DataFrame | None":
        """A copy of the grades, as float64: 1 for pass, 0 for fail, and NaN where one is missing."""
        return self._frame("grades")

    @property
    def reasons(self) -> "pd.DataFrame | None":
        """A copy of the graders' reasons, under the names of their grades."""
        return self._frame("reasons")

    @property
    def layers(self) -> Layers | None:
        return self._content.layers

    @property
    def provenance(self) -> dict[str, Any]:
        """JSON values that say where the outputs came from."""
        return dict(self._content.provenance)

    @property
    def opinions(self) -> dict[str, "Outputs"]:
        """What other models said, by the names that `with_opinion` gave them, under this table's ids."""
        return {name: Outputs(**arguments) for name, arguments in stored_opinions(self._content)}

    def column(self, name: str) -> Array | None:
        """A column of numbers or texts by its name, such as one of a plug-in's task."""
        return self._content.column(name)

    def take(self, rows: Any) -> "Outputs":
        """The table of some `rows`: numbers, a mask or a slice."""
        return _table(self._content.take(rows))

    def numbered_from(self, start: int) -> "Outputs":
        """The same table as a later chunk of a longer one: without ids, its rows count from `start`."""
        return _table(self._content.numbered_from(start))

    def with_columns(self, **columns: Any) -> "Outputs":
        """The same table with `encoded`, `attributes`, `signals`, `grades`, `trace` or a column of text set.

        None removes one.
        """
        held = {*self._content.arrays, *self._content.texts, *self._content.frames}
        if all(values is None and name not in held for name, values in columns.items()):
            return self
        return _table(self._content.with_columns(columns))

    def with_opinion(
        self, other: "Outputs", name: str | None = None, match: Match | None = None
    ) -> "Outputs":
        """The same table with what the `other` model said of its inputs, found by content or else by id.

        The `name` is by default the other's model, or a number. It replaces an opinion of that name.
        The other may lack some inputs. `match` is as for a campaign's baseline.
        """
        if not isinstance(other, Outputs):
            raise FaultsiftError(
                f"An opinion is an Outputs table, not a {type(other).__name__}. Read it first."
            )
        return _table(add_opinion(self, other, name, match))

    def with_provenance(self, **entries: Any) -> "Outputs":
        """The same table, with more to say about where it came from."""
        return self._with(provenance=self.provenance | entries)

    def with_task(self, task: Task) -> "Outputs":
        """The same table under another tolerance, other thresholds or other names for its classes."""
        if (task.name, len(task.classes)) != (self.task.name, len(self.classes)):
            raise FaultsiftError(f"This {self.task} table cannot become that {task} one. Make a new table.")
        if task == self.task:
            return self
        arrays = dict(self._content.arrays)
        if task.settings() | {"classes": self.classes} != self.task.settings():
            arrays.pop("predicted", None)  # a new threshold decides anew
        return self._with(task=task, arrays=arrays)

    def without_labels(self) -> "Outputs":
        """The same table, sharing its arrays, with no way to reach the labels."""
        if self.labels is None:
            return self
        return self._with(arrays={k: array for k, array in self._content.arrays.items() if k != "labels"})

    def as_former(self) -> "Outputs":
        """As much as a comparison or a carry reads of an earlier model: of a multi-label one, no scores."""
        return _table(self._content.without_scores()) if self.task.many_classes else self

    def with_labels(self, labels: Any, *, first_label: int = 0, encoded: bool = False) -> "Outputs":
        """The same table with other labels: one per row, or a mapping from ids.

        They are answers, unless they are `encoded` in the task's form already. A class is matched by name
        first, and by its index only where no name is a number.
        """
        if isinstance(labels, Mapping) and not labels:
            return self.without_labels()
        values = list(labels.values()) if isinstance(labels, Mapping) else labels
        codes = self.task.checked(values) if encoded else self.task.encode(values, first_label)
        if isinstance(labels, Mapping):
            codes, known = self.task.unlabelled(len(self)), codes
            codes[self.rows(labels)] = known
        if codes.shape != (len(self), *self.task.stack([]).shape[1:]):
            raise FaultsiftError(f"There are {len(codes):,} labels for {len(self):,} inputs. Give one each.")
        return self._with(arrays={**self._content.arrays, "labels": codes})

    def rows(self, ids: Iterable[object]) -> Ints:
        """The row number of each id."""
        names = [as_text(name) for name in ids]
        if unknown := [shown(name) for name in names if name not in self.row_of]:
            raise FaultsiftError(f"No input has the id {listing(unknown)}. Check that they are this pool's.")
        return np.array([self.row_of[str(name)] for name in names], np.int64)

    @cached_property
    def row_of(self) -> Mapping[str, int]:
        """Row numbers by id."""
        return {name: row for row, name in enumerate(self.ids.tolist())}

    def to_pandas(self) -> "pd.DataFrame":
        """A row per input, as people read it: texts, the prediction, label and fault, signals, attributes.

        Vectors are left out. An attribute whose name is taken gets the prefix ``attribute_``.
        """
        import pandas as pd

        table, task, value = self._content, self.task, self._content.arrays.get("value")
        columns: dict[str, Any] = {"id": table.text("ids")}
        columns |= {name: table.text(name) for name in table.texts if name not in ("ids", "digest", MESSAGES)}
        if value is not None:
            columns["value"] = value
        elif "output" not in task.holds:
            columns |= {"predicted": task.show_outputs(table), "confidence": 1 - table.uncertainty}
        if (labels := table.arrays.get("labels")) is not None:
            columns["label"] = task.show_all(labels) if value is None else labels
            with suppress(FaultsiftError):  # a regression without a tolerance
                faults = pd.Series(task.faults(table.predicted, labels), dtype="boolean")
                columns["fault"] = faults.where(task.labelled(labels))
        for frame in ("signals", "grades", "attributes"):
            for name, column in table.frames[frame].to_pandas().items() if frame in table.frames else ():
                columns[f"{frame[:-1]}_{name}" if name in columns else str(name)] = column
        return pd.DataFrame(columns)

    def save(self, path: StrPath) -> None:
        """Write the table as Parquet, and its layers beside it."""
        from faultsift.outputs.storage.writer import OutputsWriter

        with working(privacy=self._content.privacy), OutputsWriter(path) as writer:
            writer.write(self)

    @classmethod
    def concatenate(cls, parts: Iterable["Outputs"], *, check: bool = True) -> "Outputs":
        """One table of the rows of all `parts`. If none has ids, the rows are numbered through.

        Repeated ids are refused, unless the caller has made that `check` already.
        """
        tables = iter(parts)
        if (first := next(tables, None)) is None:
            raise FaultsiftError("There are no rows. Give at least one input.")
        whole = _table(joined(table._content for table in chain([first], tables)))
        if check:
            check_ids(whole.content.texts["ids"])
        return whole

    def _frame(self, name: str) -> "pd.DataFrame | None":
        frames = self._content.frames
        return frames[name].to_pandas() if name in frames else None

    def _with(self, **changes: Any) -> "Outputs":
        return _table(replace(self._content, **changes))


def _table(held: Content) -> Outputs:
    table = object.__new__(Outputs)
    table._content = held
    return table
