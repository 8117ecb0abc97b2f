"""The interface of a task, and their registry. Only a task compares a label with a prediction.

An *answer* is what a person gives. `Task.parse` makes it a *label*, and many labels form an array with a row
per input. A table's `predicted` has the same form, so the two can be set side by side.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from enum import Enum
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, TypeAlias

import numpy as np
import pyarrow as pa

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.core.registry import Registry
from faultsift.outputs.arrow import from_array, to_array
from faultsift.outputs.checks import RowError
from faultsift.outputs.classes import NO_LABEL, UNSURE, UNSURE_TEXT, reserved_word
from faultsift.outputs.rows import by_rows, spans
from faultsift.outputs.texts import as_text

Label: TypeAlias = int | float | str | tuple[Any, ...]
"""One input's truth: a class's or a verdict's number, a value, a text, or several things such as classes."""

Widget: TypeAlias = Literal["one-class", "some-classes", "number", "pass-fail", "text", "boxes"]

NO_GROUP = -1


class NoAnswer(Enum):
    """An answer that gives no label. Its value is how it is written."""

    EMPTY = ""
    UNSURE = UNSURE_TEXT


class Counts(NamedTuple):
    """How each row's prediction compares with its label. All are 0 in a row without one."""

    hits: Floats
    """How many things were both predicted and true."""
    misses: Floats
    """True, but not predicted."""
    extras: Floats
    """Predicted, but not true."""
    errors: Floats
    """How far off the row is: wrong classes, a distance, edits."""


class Predictions(Protocol):
    """What a task reads of an outputs table."""

    @property
    def predicted(self) -> Array: ...

    @property
    def probs(self) -> Floats: ...

    @property
    def output(self) -> Array | None: ...

    def column(self, name: str) -> Array | None: ...


@dataclass(frozen=True, eq=False)
class Task(ABC):
    """What a model does. Like a NumPy dtype, a task equals its name."""

    name: ClassVar[str]
    holds: ClassVar[tuple[str, ...]]
    """The columns of which its table has at least one. ``output`` is text; the rest are its own."""
    gives: ClassVar[tuple[str, ...]] = ()
    """What else it has: a ``distribution``, independent ``chances``, an ``allowance``, ``edits``."""
    widget: ClassVar[Widget] = "text"
    """How the app, the terminal and a batch ask for an answer."""
    simple_rule: ClassVar[str] = "random"
    """The ranker that others have to beat."""
    one_class: ClassVar[bool] = False
    """Whether a label is one class's number, and a row of `probs` sums to 1."""
    many_classes: ClassVar[bool] = False
    """Whether a label is a set of classes, each with a probability of its own."""
    open_classes: ClassVar[bool] = False
    """Whether labels and predictions hold classes by name, so that two tables' lists of them may differ."""
    judges_output: ClassVar[bool] = False
    """Whether an answer is about the output that was seen. Otherwise it holds for any model."""

    classes: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.name

    def __eq__(self, other: object) -> bool:
        return self.settings() == other.settings() if isinstance(other, Task) else self.name == other

    def __hash__(self) -> int:
        return hash(self.name)

    def settings(self) -> dict[str, Any]:
        """The values from which `task_from` makes it again, fit for JSON."""
        return {"name": self.name, **asdict(self)}

    @property
    def choices(self) -> tuple[str, ...]:
        """What a labeller picks from, in the order of their numbers. Empty where answers are typed."""
        return self.classes

    @property
    def is_typed(self) -> bool:
        """Whether an answer is free text, which only `parse` understands."""
        return not self.choices and self.widget != "number"

    @property
    def output_title(self) -> str:
        """The heading over what the model said."""
        return "output" if "output" in self.holds else "predicted"

    # Its columns, and their storage

    @classmethod
    def prepared(cls, columns: Mapping[str, Any], classes: Any) -> tuple[Mapping[str, Any], Any]:
        """A caller's own columns and the classes, for a task in which each depends on the other."""
        return columns, classes

    @classmethod
    def checked_columns(cls, columns: Mapping[str, Any]) -> dict[str, Array]:
        """A caller's values for those of its own columns that were given, as arrays with a row per input."""
        return {name: np.array(values) for name, values in columns.items()}

    def checked_predictions(self, predicted: Any, first_label: int) -> Array:
        """Predictions that the caller states, where the columns would give others."""
        raise FaultsiftError(f"A {self} table works out its own predictions. Leave predicted out.")

    def to_arrow(self, pool: Predictions) -> dict[str, pa.Array]:
        """The columns for its file, which `from_arrow` reads."""
        held = {name: pool.column(name) for name in self.holds if name != "output"}
        return {name: from_array(array) for name, array in held.items() if array is not None}

    def from_arrow(self, columns: Mapping[str, pa.Array]) -> dict[str, Any]:
        """Arguments of `Outputs`, from some rows of its file."""
        own = [name for name in self.holds if name in columns and name != "output"]
        return {name: to_array(columns[name], name) for name in own}

    # Answers and labels

    @abstractmethod
    def parse(self, answer: object, first_label: int = 0) -> Label | NoAnswer:
        """One answer as a label. An error's message starts in lower case, so that a place can go first."""

    @abstractmethod
    def show(self, label: Label) -> str:
        """A label or a prediction as text that `parse` reads back."""

    def brief(self, label: Any) -> str:
        """A label for a caption. It may leave out what `parse` would need."""
        return self.show(label)

    def stack(self, labels: Sequence[Label | NoAnswer | None]) -> Array:
        """Parsed labels as one array. By default they are whole numbers, with `NO_LABEL` for none."""
        return np.array(given(labels, NO_LABEL), np.int64)

    def labelled(self, labels: Array) -> Bools:
        """Which rows hold a label."""
        return labels != NO_LABEL

    def encode(self, answers: Any, first_label: int = 0) -> Array:
        """The array of labels for many answers. A wrong one raises `RowError`."""
        labels = []
        for row, answer in enumerate(answers.tolist() if hasattr(answers, "tolist") else answers):
            try:
                labels.append(self.parse(answer, first_label))
            except FaultsiftError as error:
                raise RowError(row, str(error)) from None
        return self.stack(labels)

    def checked(self, labels: Any) -> Array:
        """An array of labels that the caller cannot change, from one or from a list of parsed labels."""
        if not isinstance(labels, np.ndarray):
            return self.stack(labels)
        is_shared = labels.flags.writeable or labels.base is not None
        return labels.astype(self.stack([]).dtype, order="C", copy=is_shared)

    def unlabelled(self, count: int) -> Array:
        """A writable array of `count` rows with no label."""
        return self.stack([None]).repeat(count, axis=0)

    def unstack(self, labels: Array) -> list[Label | None]:
        """The inverse of `stack`, with None where there is no label."""
        known = self.labelled(labels)
        return [label if is_known else None for label, is_known in zip(labels.tolist(), known, strict=True)]

    def show_all(self, labels: Array) -> list[str | None]:
        """Each row's label as text, or None."""
        parts = (self.unstack(labels[rows]) for rows in spans(len(labels), labels[:1].size))
        return [None if label is None else self.show(label) for part in parts for label in part]

    # Faults

    def check_judges(self) -> None:  # noqa: B027
        """Refuse, with the cure, if something must be stated before a fault can be told."""

    def check_fit(self, predicted: Array, labels: Array) -> None:  # noqa: B027
        """Refuse, with the likely causes, predictions and labels that do not seem to belong together."""

    def fault_rule(self) -> str:
        """A sentence on what a fault is, where that is the user's choice."""
        return ""

    def faults(self, predicted: Array, labels: Array) -> Bools:
        """Which rows have a label that shows a fault."""
        return self.labelled(labels) & self.wrong(predicted, labels)

    def counts(self, predicted: Array, labels: Array, of: int | None = None) -> Counts:
        """Each row's hits, misses, extras and errors: of the class numbered `of`, or of everything."""
        known, counts = np.flatnonzero(self.labelled(labels)), np.zeros((4, len(labels)))
        for rows in (known[span] for span in spans(len(known), labels[:1].size)):
            counts[:, rows] = self.count(predicted[rows], labels[rows], of)
        return Counts(*counts)

    def fault_groups(self, predicted: Array, labels: Array) -> Ints:
        """A number that faults of the same mistake share; `NO_GROUP` where there is no fault."""
        return np.where(self.faults(predicted, labels), self.mistakes(predicted, labels), NO_GROUP)

    def name_group(self, group: int) -> str:
        """One of `fault_groups` in words: ``cat taken for dog``, ``too high``."""
        return "wrong"

    def wrong(self, predicted: Array, labels: Array) -> Bools:
        """`faults`, with any value where there is no label."""
        return predicted != labels

    def mistakes(self, predicted: Array, labels: Array) -> Ints:
        """`fault_groups`, with any number where there is no fault."""
        return np.zeros(len(labels), np.int64)

    def count(self, predicted: Array, labels: Array, of: int | None) -> Any:
        """The four `counts` of rows that all have labels. By default a row is one thing, right or wrong."""
        wrong = self.wrong(predicted, labels)
        return ~wrong, wrong, wrong, wrong

    # The model's side

    @abstractmethod
    def predict(self, pool: Predictions, columns: Mapping[str, Array]) -> Array:
        """A table's `predicted`, from its own `columns` or the ``output``."""

    def probabilities(self, logits: Floats | None) -> Floats:
        """A table's `probs`, where it does not hold them."""
        raise FaultsiftError(f"This {self} table has no classes. Give a classifier's outputs.")

    def log_probabilities(self, pool: Predictions) -> Floats:
        """A table's `log_probs`."""
        return np.log(np.maximum(pool.probs, np.finfo(np.float32).tiny), dtype=np.float64)

    def uncertainty(self, pool: Predictions) -> Floats:
        """The model's own chance that each output is wrong. All zeros if the model gives none."""
        return np.zeros(len(pool.predicted))

    def show_outputs(self, pool: Predictions, rows: Any = slice(None)) -> list[str]:
        """What the model said for some rows, as text."""
        said = pool.predicted
        numbers = np.arange(*rows.indices(len(said))) if isinstance(rows, slice) else np.array(rows, int)
        parts = (self.show_all(said[numbers[span]]) for span in spans(len(numbers), said[:1].size))
        return [text or "" for part in parts for text in part]

    def brief_outputs(self, pool: Predictions, rows: Any = slice(None)) -> list[str]:
        """`show_outputs`, as `brief` as a ranked list needs."""
        return self.show_outputs(pool, rows)

    def measures(self, pool: Predictions) -> dict[str, Array]:
        """Numbers or flags that describe each row's output, by the names that slices give them."""
        return {}

    def output_groups(self, pool: Predictions) -> Ints:
        """A number from 0 that inputs with the same prediction share. All 0 where predictions are free."""
        return np.zeros(len(pool.predicted), np.int64)

    def differ(self, old: Predictions, new: Predictions) -> Bools:
        """The rows on which one of two models may be right and the other wrong."""
        return by_rows(lambda a, b: (a != b).any(axis=tuple(range(1, a.ndim))), old.predicted, new.predicted)

    def agreement(self, old: Predictions, new: Predictions) -> Floats:
        """How alike two models' outputs are: from 0, for nothing in common, to 1 for the same."""
        return 1.0 - self.differ(old, new)


TASKS: Registry[Task] = Registry("task", "faultsift.outputs.tasks", "tasks")


def task_from(settings: Mapping[str, Any]) -> Task:
    """The task that `Task.settings` described."""
    options = {key: tuple(value) if isinstance(value, list) else value for key, value in settings.items()}
    try:
        kind = TASKS.get(str(options.pop("name")))
    except FaultsiftError as error:
        raise FaultsiftError(f"{error} If it is a plug-in's, give that file with --plugin.") from None
    return kind(**options)


def no_answer(answer: object) -> NoAnswer | None:
    """What an answer means if it is blank, or says "unsure" in one of the usual ways."""
    text = as_text(answer)
    if text is None:
        return NoAnswer.EMPTY
    word = reserved_word(text)
    return NoAnswer.UNSURE if word == UNSURE else NoAnswer.EMPTY if word == NO_LABEL else None


def given(labels: Iterable[Label | NoAnswer | None], missing: Any) -> list[Any]:
    """`labels`, with `missing` in place of each that is none."""
    return [missing if label is None or isinstance(label, NoAnswer) else label for label in labels]
