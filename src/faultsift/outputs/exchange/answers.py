"""The answers in a labels file, one by one and with their places, before any are reconciled."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np

from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.progress import note
from faultsift.outputs.checks import parsing, shown
from faultsift.outputs.exchange.answer_columns import (
    ANSWER_NAMES,
    BESIDE_NAMES,
    CAMPAIGN_NAMES,
    find_answers,
    given_answers,
    label_of,
    values,
)
from faultsift.outputs.exchange.joining import Joiner, Labellable
from faultsift.outputs.exchange.seen import check_bare_labels, check_seen, pool_seen
from faultsift.outputs.matching.pairing import UNPAIRED
from faultsift.outputs.read import read_outputs
from faultsift.outputs.readers.column import quoted
from faultsift.outputs.readers.names import ID_NAMES, key
from faultsift.outputs.readers.options import ReadOptions
from faultsift.outputs.readers.raw import RawTable
from faultsift.outputs.readers.resolver import Resolver
from faultsift.outputs.readers.tabular import Source, format_of, is_path, name_of, read_table
from faultsift.outputs.storage.format import is_ours, open_parquet
from faultsift.outputs.tasks.base import Label, NoAnswer
from faultsift.outputs.texts import as_text


@dataclass(frozen=True)
class Answer:
    """What one row says. If there is a `problem`, the answer cannot be used."""

    id: str
    """The pool's id, or the file's where the pool has no such id."""
    label: Label | NoAnswer
    """As the pool's task parses it. It is `NoAnswer.EMPTY` only where the text is no answer."""
    text: str
    """The label as it was written."""
    place: str
    """Such as "line 12"."""
    by: str | None = None
    problem: str | None = None
    known: bool = True
    """Whether the id is the pool's."""
    note: str | None = None
    correction: str | None = None
    """What the model should have said."""
    others: Mapping[str, str] = field(default_factory=dict)
    """The row's filled cells in the columns that a campaign adds, such as ``time``."""
    is_tied: bool = False
    """Whether the file shows what was seen, or the user vouches for its ids."""


def read_answers(
    source: Source, pool: Labellable, *, need_answers: bool = True, **options: Unpack[ReadOptions]
) -> list[Answer]:
    """Every answer in a file, in its order. Rows with no label are left out.

    Only a file that cannot be read at all, or with `need_answers` holds none, raises an error: repeats and
    conflicts are returned, and so are unknown ids and wrong answers, with their `Answer.problem`.
    """
    file = LabelsFile(source, pool, options)
    answers = file.answers()
    if not answers:
        empty = f"{file.table.path} holds no answers: {quoted(file.roles['label'])} is empty"
        if need_answers:
            raise FaultsiftError(f"{empty}. Fill it in, or name another column with --columns label=NAME.")
        note(f"{empty}.")
    return answers


class LabelsFile:
    """A labels file whose columns have their `roles`."""

    def __init__(self, source: Source, pool: Labellable, options: ReadOptions) -> None:
        self._task, self._first_label = pool.content.task, options.get("first_label", 0)
        self._pool, self._joiner, self._trusts_ids = pool, Joiner(pool), options.get("match") == "id"
        with parsing(name_of(source), "labels"):
            self.table = table = self._read(source, options)
            with table.located():
                found = Resolver(table, options.get("columns"))
                for role, aliases in BESIDE_NAMES.items():
                    found.claim(role, aliases)
                self._ids = self._join(found)
                if "value" in self._task.holds and (label := found.one("label")):
                    table.check_marks(label)
                    table.columns[label] = table.amounts(label)
        self.roles = {
            role: list(map(str, found.roles.get(role, ()))) for role in ("id", "label", *BESIDE_NAMES)
        }

    def _join(self, found: Resolver) -> list[str | None]:
        """Give out ``id`` and ``label``, and return the id in each row."""
        table, ids = self.table, list[str | None](self._pool.row_of)
        try:
            named = self._joiner.ids(found)
        except FaultsiftError:
            find_answers(found, self._task, ())
            if any(given_answers(table, found.roles["label"], self._task)):
                raise
            return table.texts("id")  # no answer can land wrongly
        if named is None and len(table.names) == 2 and key(table.names[0]) not in ANSWER_NAMES:
            named = table.texts(table.names[0]) if found.claim("id", table.names[:1]) else None
        find_answers(found, self._task, self._joiner.attributes)
        if named is None and len(table.names) > len(found.roles["label"]):
            raise FaultsiftError(
                f"None of {quoted(table.names)} is named id. Name it with --columns id=NAME."
            )
        if named is None and len(table) != len(ids):
            raise FaultsiftError(
                f"There are {len(table):,} labels without ids, for {len(ids):,} inputs. Add ids."
            )
        return ids if named is None else named

    def answers(self) -> list[Answer]:
        """With a problem where the pool has another input or judged output under the id."""
        found, pool = list(self._answers()), self._pool
        if self._trusts_ids or not found:
            return [replace(answer, is_tied=True) for _, answer in found]
        rows = np.full(len(self.table), UNPAIRED)
        rows[[row for row, _ in found]] = [pool.row_of[one.id] if one.known else UNPAIRED for _, one in found]
        problems, is_tied = check_seen(self.table, rows, pool.content)
        if not (is_tied or any(problems)):
            with self.table.located():
                given = {rows[row]: one.label for row, one in found if not isinstance(one.label, NoAnswer)}
                check_bare_labels(given, pool.content)
        return [replace(one, problem=one.problem or problems[row], is_tied=is_tied) for row, one in found]

    def _answers(self) -> Iterator[tuple[int, Answer]]:
        table, changed = self.table, []
        with parsing(table.path, "labels"), table.located():
            by, notes, corrections = map(self._texts, BESIDE_NAMES)
            kept = {name: table.texts(found) for name in CAMPAIGN_NAMES if (found := table.find_nested(name))}
            for given in given_answers(table, self.roles["label"], self._task):
                row, name = given.row, self._ids[given.row] or ""
                label, problem = label_of(given.answer, self._task, self._first_label)
                if label is NoAnswer.EMPTY and problem is None:
                    continue
                text = "; ".join(as_text(value) or "" for value in values(given.answer))
                others = {column: cell for column, cells in kept.items() if (cell := cells[row])}
                answer = Answer(name, label, text, table.place(row), given.by or by[row], problem)
                answer = replace(answer, note=notes[row], correction=corrections[row], others=others)
                try:
                    if not name:
                        raise FaultsiftError("the label has no id. Give it one, or remove the row.")
                    answer = replace(answer, id=self._joiner.matcher.match(name))
                except FaultsiftError as error:
                    answer = replace(answer, problem=str(error), known=False)
                if answer.id not in (name, name.strip().removeprefix("'")):
                    changed.append(f"{shown(name)} as {shown(answer.id)}")
                yield row, answer
        if changed:
            note(f"{table.path}: a spreadsheet seems to have changed some ids. Read {listing(changed)}.")

    def _texts(self, role: str) -> list[str | None]:
        if not self.roles[role]:
            return [None] * len(self.table)
        name = self.roles[role][0]
        cells = ["\n".join(map(str, values(c))) if isinstance(c, list) else c for c in self.table.cells(name)]
        return replace(self.table, columns={name: cells}).texts(name)

    def _read(self, source: Source, options: ReadOptions) -> RawTable:
        if is_path(source) and "boxes" in self._task.holds:
            from faultsift.outputs.readers.detections import true_boxes

            if (
                boxes := true_boxes(Path(source), self._pool.content, trusts_ids=self._trusts_ids)
            ) is not None:
                return boxes
        form = format_of(Path(source)) if is_path(source) else None
        if form == "parquet" and is_ours(open_parquet(Path(source))):
            stored = read_outputs(source)  # by name, since its class numbers need not be the pool's
            labels = stored.task.unlabelled(len(stored)) if stored.labels is None else stored.labels
            columns = {"id": stored.ids, "label": stored.task.show_all(labels), **pool_seen(stored.content)}
            return RawTable(Path(source), columns, range(len(stored)))
        encoding, rows = options.get("encoding"), options.get("rows")
        read = partial(read_table, source, flat=True, encoding=encoding, rows=rows)
        table = read()
        return read(header=False) if form in ("csv", "excel") and self._is_answer(table) else table

    def _is_answer(self, table: RawTable) -> bool:
        """Whether what was taken for the header is the first row of answers."""
        first = table.names[0]
        if not table.headed or table.find(*ID_NAMES, *ANSWER_NAMES):
            return False
        if len(table.names) == 1:
            return label_of(first, self._task, self._first_label)[1] is None
        return bool(self._joiner.matcher.find(first))
