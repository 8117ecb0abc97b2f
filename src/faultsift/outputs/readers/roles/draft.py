"""The roles found so far, the columns that are left, and what is known of each."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from faultsift.core.arrays import Array, Floats
from faultsift.core.errors import listing
from faultsift.core.progress import note
from faultsift.outputs.checks import shown
from faultsift.outputs.classes import reserved_word, usual_spellings
from faultsift.outputs.readers.cells import Vector
from faultsift.outputs.readers.names import INDEX_NAMES, SCORE_NAMES, VECTOR_PREFIX, key
from faultsift.outputs.readers.raw import RawTable
from faultsift.outputs.readers.selection import AmbiguousError, Roles, ambiguous
from faultsift.outputs.readers.vectors import MARKS, classes_in, first_vector, holds_vectors

ROWS_TO_TELL = 6
"""Fewer rows than this fit a pattern by chance."""

_MOST_RESPELT = 1000
"""A column with more different texts is not looked through for other spellings."""

Readings = dict[str, Mapping[str, Sequence[str]]]
"""Columns by role, under what that would mean."""


class Column(str):
    """A column's name, with what its cells in the first chunk show."""

    table: RawTable

    @classmethod
    def of(cls, table: RawTable, name: str) -> Self:
        column = cls(name)
        column.table = table
        return column

    @cached_property
    def is_index(self) -> bool:
        return key(self) in (*INDEX_NAMES, "rank")

    @cached_property
    def own_role(self) -> str | None:
        """The role that its name has in our own tables: ``probs`` for ``prob`` and for ``prob_cat``."""
        if match := VECTOR_PREFIX.fullmatch(self):
            return next(role for role, prefix in match.groupdict().items() if prefix)
        return next((role for role, aliases in SCORE_NAMES.items() if key(self) in aliases), None)

    @cached_property
    def is_numeric(self) -> bool:
        return self.table.is_numeric(self)

    @cached_property
    def has_fractions(self) -> bool:
        return self.table.has_fractions(self)

    @property
    def numbers(self) -> Floats:
        """Those of its first rows."""
        return self.table.sample(self)

    def lies_within(self, top: float = 1) -> bool:
        """Whether its numbers are between 0 and `top`, but for a few."""
        numbers = self.numbers[np.isfinite(self.numbers)]
        return len(numbers) > 0 and bool((np.abs(numbers / top - 0.5) <= 0.501).mean() > 0.9)

    @cached_property
    def holds_vectors(self) -> bool:
        return holds_vectors(self.table, self)

    @cached_property
    def first(self) -> Vector | None:
        """Its first list, or scores by class name."""
        return first_vector(self.table, self)

    @cached_property
    def values(self) -> list[str]:
        """Its different classes. It has none if it holds lists or fractions."""
        if self.holds_vectors or self.has_fractions:
            return []
        return [name for name in dict.fromkeys(self.classes) if not reserved_word(name)]

    @cached_property
    def classes(self) -> Array:
        """The class in each row."""
        names = classes_in(self.table, self)
        if len(set(names)) > _MOST_RESPELT:
            return names
        usual = usual_spellings(names.tolist())
        return np.array([usual[name] for name in names], object)

    @property
    def is_distinct(self) -> bool:
        """Whether it could name the rows."""
        plain = not (self.holds_vectors or self.has_fractions)
        return plain and len(self.table.values(self)) == len(self.table)


class Draft:
    """The columns of `table` by role. What the user `stated` is never changed."""

    def __init__(self, table: RawTable, stated: Roles, task: str | None, first_label: int) -> None:
        self.table, self.stated, self.task, self.first_label = table, stated, task, first_label
        self.columns = {name: Column.of(table, name) for name in table.names}
        self.roles = {role: [self.columns[n] for n in stated[role]] for role in stated.keys() - {"classes"}}
        self.other_truths: list[Column] = []
        """Columns that are also named like the truth."""

    @property
    def free(self) -> list[Column]:
        """The columns that have no role."""
        taken = {*self.other_truths, *(name for names in self.roles.values() for name in names)}
        return [column for column in self.columns.values() if column not in taken]

    @property
    def numeric(self) -> list[Column]:
        """The free columns that could hold scores."""
        return [column for column in self.free if column.is_numeric and not column.is_index]

    @property
    def scores(self) -> list[Column]:
        """The columns of a classifier's scores."""
        return self.roles.get("probs") or self.roles.get("logits") or self.roles.get("confidence", [])

    def named(self, aliases: Iterable[str], *, nested: bool = False) -> list[Column]:
        """The free columns that have one of these names, in their order."""
        free = set(self.free)
        found = map(self.table.find_nested if nested else self.table.find, aliases)
        return [self.columns[name] for name in dict.fromkeys(found) if name is not None and name in free]

    def one(self, role: str) -> Column | None:
        """The column of a role, if it has exactly one."""
        columns = self.roles.get(role, [])
        return columns[0] if len(columns) == 1 else None

    def seen(self, *roles: str) -> list[str]:
        """The classes that occur among the predictions and the labels, or in the columns of `roles`."""
        columns = filter(None, map(self.one, roles or ("predicted", "label")))
        marks = MARKS.difference(predicted.values if (predicted := self.one("predicted")) else ())
        return list(dict.fromkeys(name for column in columns for name in column.values if name not in marks))

    def give(self, role: str, columns: Sequence[Column]) -> bool:
        """Give columns a role, unless the user has settled it. Whether there were any."""
        if columns and role not in self.stated:
            self.roles[role] = list(columns)
        return bool(columns)

    def say(self, message: str) -> None:
        note(f"{self.table.path}: {message}")

    def refusal(self, cause: str, readings: Readings) -> AmbiguousError:
        return ambiguous(self.table, self.stated, cause, readings)


def quoted(columns: Iterable[str]) -> str:
    return listing(map(shown, columns), 12)


def sample_of(columns: Sequence[Column]) -> Floats:
    """The first rows of some columns, side by side."""
    return np.nan_to_num(np.column_stack([column.numbers for column in columns]), posinf=0, neginf=0)
