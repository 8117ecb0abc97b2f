"""From a user's columns to outputs tables, a chunk at a time."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from faultsift.core.errors import FaultsiftError
from faultsift.outputs.checks import shown
from faultsift.outputs.content import TEXTS, VIEWS
from faultsift.outputs.readers import attributes
from faultsift.outputs.readers.cells import all_said, parsed, turns
from faultsift.outputs.readers.column import Column, class_name, quoted, read_matrix
from faultsift.outputs.readers.listed import Listed
from faultsift.outputs.readers.names import EXPECTED_NAMES, INDEX_NAMES, key
from faultsift.outputs.readers.options import ROLES, ReadOptions
from faultsift.outputs.readers.raw import Chunks, RawTable
from faultsift.outputs.readers.resolver import Readings, Resolver
from faultsift.outputs.readers.roles.pool import resolve_pool
from faultsift.outputs.readers.roles.replies import settle_transcripts
from faultsift.outputs.readers.scores import EveryClass
from faultsift.outputs.table import Outputs
from faultsift.outputs.tasks.base import TASKS, Task

_OPTIONAL = ("label", "attributes", "signals", "grades", "reasons", *TEXTS)
"""The roles whose field a record may leave out."""
_AMOUNTS_TRIED = 1000


class Assembler:
    """Settles the `roles` of a file's columns on its first chunk, and makes outputs of every chunk."""

    def __init__(self, table: RawTable, chunks: Chunks, options: ReadOptions, *, need_labels: bool) -> None:
        if not len(table):
            raise FaultsiftError("There are no rows. Give at least one input.")
        self._options, self._need_labels, self._first = options, need_labels, options.get("first_label", 0)
        self._task: Task | str | None = options.get("task")
        self._kind = kind = TASKS.get(str(self._task)) if self._task else None
        self._own = [name for name in (kind.holds if kind else ()) if name not in ROLES]
        self.types: dict[str, Any] = {}
        """The attributes' types, where each chunk should not have its own."""
        self._found = found = Resolver(table, options.get("columns"), self._own)
        if kind and "edits" in kind.gives:
            settle_transcripts(found, has_output=True)
        truths = resolve_pool(found, kind, has_tolerance=options.get("tolerance") is not None)
        if (value := found.one("value")) and (need_labels or not kind):  # a campaign states its task
            table.check_marks(value, _AMOUNTS_TRIED)
        self._scores = self._score_reader(lambda: map(found.with_paths, chunks()))
        if self._scores and "label" not in found.settled:
            self._settle_truth(self._made(table, {}), truths)
        if "id" not in found.roles and table.headed and len(table) > 1 and not table.roles:
            for name in [each for each in found.free if each.is_distinct][:1]:
                found.say(
                    f"the rows are numbered from 0. If {shown(name)} holds ids, give --columns id={name}."
                )
        kept = [name for name in found.free if key(name) not in (*INDEX_NAMES, "rank")]
        kept = [name for name in kept if key(name) in EXPECTED_NAMES or attributes.is_plain(table, name)]
        found.roles["attributes"] = found.roles.get("attributes", []) + (kept if table.headed else [])
        self.roles = {r: list(map(str, found.roles[r])) for r in (*ROLES, *self._own) if found.roles.get(r)}

    def outputs(self, table: RawTable, parts: Collection[str]) -> Outputs:
        """One chunk, with its ids, its scores and those of `parts` that it has. Ids are not checked."""
        unwanted = {"ignore", *_OPTIONAL, *VIEWS} - {*parts, "output"}
        roles = {role: names for role, names in self.roles.items() if role not in unwanted}
        self._found.with_paths(table)
        for role, names in roles.items():
            missing = [name for name in names if name not in table.columns]
            if missing and (role not in _OPTIONAL or table.unit == "row"):
                raise FaultsiftError(f"The column {shown(missing[0])} is missing. Give every part the same.")
            table.columns.update(dict.fromkeys(missing, [None] * len(table)))
        given: dict[str, Any] = {r: read_matrix(table, roles[r]) for r in roles.keys() & {*VIEWS, "value"}}
        given |= {role: table.lazy_texts(roles[role][0]) for role in roles.keys() & {*TEXTS, "id"}}
        given |= {role: self._words(table, role) for role in roles.keys() & {"input", "output"}}
        given |= {role: attributes.own_cells(table, roles[role]) for role in roles.keys() & self._own}
        given["ids"] = given.pop("id", None)
        if "attributes" in roles:
            given["attributes"] = attributes.attribute_columns(table, roles["attributes"], self.types)
        for role in roles.keys() & {"signals", "grades"}:
            given[role] = attributes.number_columns(table, roles[role], graded=role == "grades")
        if "reasons" in roles:
            given["reasons"] = attributes.reason_columns(table, roles["reasons"], given.get("grades", ()))
        chunk = self._made(table, given)
        try:
            with table.located():
                return self._labelled(chunk, table, roles["label"]) if "label" in roles else chunk
        except FaultsiftError as error:
            if self._need_labels:
                raise
            del self.roles["label"]
            self._found.say(f"its labels are not read{str(error).removeprefix(str(table.path))}")
            return chunk

    def _score_reader(self, chunks: Chunks) -> EveryClass | Listed | None:
        found, scores = self._found, self._found.roles.get("probs") or self._found.roles.get("logits")
        classifies = self._kind is None or "probs" in self._kind.holds
        if not (classifies and (found.scores or found.roles.get("predicted"))):
            return None
        is_listed = not scores or found.roles.get("names") or isinstance(scores[0].first, dict)
        independent = self._kind is not None and self._kind.many_classes
        return (Listed if is_listed else EveryClass)(found, chunks, self._first, independent=independent)

    def _made(self, table: RawTable, given: dict[str, Any]) -> Outputs:
        if self._scores is not None:
            given = {**given, **self._scores.read(table), "classes": self._scores.classes}
        elif self._own:
            given["classes"] = self._found.stated.get("classes")
        given |= {name: self._options.get(name) for name in ("tolerance", "threshold", "normalise")}
        chunk = Outputs(task=self._task, first_label=self._first, **given)
        self._task = chunk.task  # so that thousands of classes are not compared for every chunk
        return chunk

    def _words(self, table: RawTable, role: str) -> Any:
        """The inputs or the outputs. A chat that holds both is cut after the user's last message."""
        name = self.roles[role][0]
        if (cells := all_said(table, name)) is None:
            return table.lazy_texts(name)
        if role == "input" and self.roles.get("output") != [name]:
            return cells
        return [turns(cell)[role == "output"] or None if isinstance(cell, list) else cell for cell in cells]

    def _labelled(self, chunk: Outputs, table: RawTable, names: Sequence[str]) -> Outputs:
        """`chunk` with the labels in a column, or in a 0/1 column for each class."""
        column, task = Column.of(table, names[0]), chunk.task
        labels: Any
        if len(names) > 1 or (task.one_class and len(column.first or ()) > 1):
            labels = read_matrix(table, names)
        elif "edits" in task.gives:  # "[noise]" is a text
            labels = table.texts(column)
        elif column.first is not None or (self._own and not table.guarded):
            labels = list(map(parsed, table.cells(column)))
            if task.one_class:  # tools that allow several labels write one as a list of one
                labels = [
                    class_name(*cell or [None]) if type(cell) is list and not cell[1:] else cell
                    for cell in labels
                ]
        elif task.judges_output:
            labels = attributes.as_verdicts(column, table.texts(column))
        elif chunk.value is not None:
            table.check_marks(column, _AMOUNTS_TRIED)
            labels = attributes.numbers_or_texts(table.texts(column))
        else:
            labels = table.lazy_texts(column).values
            labels = column.classes if str(labels[0]).startswith("__label__") else labels
        return chunk.with_labels(labels, first_label=self._first)

    def _settle_truth(self, chunk: Outputs, truths: list[Column]) -> None:
        """Of the columns that are named like the truth, take the one that holds classes. Refuse several."""
        found = self._found
        truths = [n for n in truths if n in (*found.free, found.one("label")) and any(found.table.texts(n))]
        different: dict[bytes, Column] = {}
        for each in truths if chunk.task.one_class else ():
            with suppress(FaultsiftError):
                if (labels := self._labelled(chunk, found.table, [each]).labels) is not None:
                    different.setdefault(labels.tobytes(), each)
        if len(truths := [*different.values()] or truths[:1]) > 1:
            first, *rivals = truths
            copy = different.get(chunk.predicted.tobytes())  # of the predictions, so the least likely
            likeliest = sorted(truths, key=lambda each: each == copy)
            readings: Readings = {f"{shown(each)} is the truth": {"label": [each]} for each in likeliest}
            if not found.one("predicted"):
                readings[f"{shown(first)} is the model's class"] = {"predicted": [first], "label": rivals[:1]}
            raise found.refusal(f"{quoted(truths)} are all named like the truth, and differ.", readings)
        hot = attributes.class_columns(found.table, chunk.classes, bare=chunk.task.many_classes)
        if not found.give("label", truths or found.named(hot)):
            classes = set(map(key, chunk.classes)) - {"0", "1"}
            holders = (n for n in found.free if n.values[1:] and classes.issuperset(map(key, n.values)))
            if classes and (name := next(holders, None)):
                found.say(f"{shown(name)} holds classes. If they are the truth, give --columns label={name}.")
