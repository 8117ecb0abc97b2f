"""The one resolver of columns, for pools, labels and inputs.

What the user states comes first, then what a known tool means, then the columns' names. Values may veto a
reading, but never overrule a name. A file with several readings is refused, with the option for each.
"""

import fnmatch
import glob
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress

from faultsift.core.errors import FaultsiftError, suggest
from faultsift.core.progress import note
from faultsift.outputs.checks import FileError, shown
from faultsift.outputs.readers.cells import follow
from faultsift.outputs.readers.column import MARKS, Column, quoted
from faultsift.outputs.readers.names import (
    INDEX_NAMES,
    key,
    names_a_prediction,
    says_prediction,
    shared_start,
    subject,
)
from faultsift.outputs.readers.options import ANSWER_ROLES, ROLES, Columns, parse_columns
from faultsift.outputs.readers.raw import RawTable

Roles = dict[str, list[str]]
"""Column names by role. An empty list says that no column has the role."""
Readings = dict[str, Mapping[str, Sequence[str]]]
"""Columns by role, under what that would mean."""

ROWS_TO_TELL = 6
"""Fewer rows than this fit a pattern by chance."""

_SINGLE = ("id", "input", "value", "output", "kind", "source", "digest", *ANSWER_ROLES)
_MOST_SPELT = 8


class AmbiguousError(FileError):
    """A file that can be read in several ways. `readings` has the ``--columns`` of each, by its meaning."""

    def __init__(self, message: str, readings: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.readings = dict(readings or {})


class Resolver:
    """The `roles` of a table's columns so far. `more` are further roles, such as a plug-in task's."""

    def __init__(self, table: RawTable, columns: Columns | None, more: Collection[str] = ()) -> None:
        self.table, own = table, set(table.names)
        self.stated = _stated(table, columns, more)
        self.columns = {name: Column.of(table, name) for name in table.names}
        self._paths = self.columns.keys() - own
        taken = {name for names in self.stated.values() for name in names}
        known = {role: [name for name in names if name not in taken] for role, names in table.roles.items()}
        self.settled = known | self.stated
        """The roles that no name can change."""
        self.roles = {
            r: [self.columns[n] for n in names] for r, names in self.settled.items() if r != "classes"
        }

    @property
    def free(self) -> list[Column]:
        """The columns that have no role."""
        taken = {name for names in self.roles.values() for name in names}
        return [column for column in self.columns.values() if column not in taken]

    @property
    def numeric(self) -> list[Column]:
        """The free columns that could hold scores."""
        return [each for each in self.free if each.is_numeric and key(each) not in (*INDEX_NAMES, "rank")]

    @property
    def predictions(self) -> list[Column]:
        """The free columns that are named as a prediction."""
        return list(filter(names_a_prediction, self.free))

    @property
    def scores(self) -> list[Column]:
        """The columns of a classifier's scores."""
        return self.roles.get("probs") or self.roles.get("logits") or self.roles.get("confidence", [])

    def named(self, aliases: Iterable[str], *, nested: bool = False) -> list[Column]:
        """The free columns of these names, in order. If `nested`, also fields such as ``meta.id``."""
        free: dict[str | None, Column] = {column: column for column in self.free}
        aliases = list(aliases)
        inner = {key(n.rpartition(".")[2]): n for n in self.free[::-1] if "." in n[1:]} if nested else {}
        found = dict.fromkeys([*map(self.table.find, aliases), *map(inner.get, aliases)])
        return [free[name] for name in found if name in free]

    def texts(self, aliases: Iterable[str]) -> list[Column]:
        """The free columns and fields of these names that could hold words."""
        return [each for each in self.named(aliases, nested=True) if each.is_text]

    def one(self, role: str) -> Column | None:
        """The column of a role, if it has exactly one."""
        return columns[0] if len(columns := self.roles.get(role, [])) == 1 else None

    def seen(self, *roles: str) -> list[str]:
        """The classes that occur among the predictions and the labels, or in the columns of `roles`."""
        columns = filter(None, map(self.one, roles or ("predicted", "label")))
        marks = MARKS.difference(predicted.values if (predicted := self.one("predicted")) else ())
        return list(dict.fromkeys(name for column in columns for name in column.values if name not in marks))

    def give(self, role: str, columns: Sequence[Column]) -> bool:
        """Give columns a role, unless it is settled. Whether it now has any."""
        if columns and role not in self.settled:
            self.roles[role] = list(columns)
        return bool(self.roles.get(role))

    def claim(
        self, role: str, aliases: Iterable[str], fits: Callable[[Column], object] = lambda each: True
    ) -> bool:
        """Give a role to the first column of these names whose values allow it."""
        return self.give(role, list(filter(fits, self.named(aliases)))[:1])

    def choose(self, role: str, candidates: Sequence[Sequence[Column]], what: str) -> bool:
        """Give a role to the one set of columns that could have it, and refuse several."""
        if len(candidates) > 1 and role not in self.settled:
            readings: Readings = {f"{what} is {quoted(each)}": {role: each} for each in candidates}
            raise self.refusal(f"It is not clear which column holds {what}.", readings)
        return self.give(role, candidates[0] if candidates else [])

    def with_paths(self, table: RawTable) -> RawTable:
        """Another chunk of the same file, which gains a column for each path that was stated."""
        table.columns.update({path: follow(table, path) for path in self._paths - table.columns.keys()})
        return table

    def say(self, message: str) -> None:
        note(f"{self.table.path}: {message}")

    def refusal(self, cause: str, readings: Readings) -> AmbiguousError:
        """The error that gives the `cause`, and the option for each of the `readings`, ready to paste."""
        first = list(readings.items())[:_MOST_SPELT]
        options = {meaning: spelt(self.table, {**self.stated, **roles}) for meaning, roles in first}
        lines = "".join(f"\n  --columns {shlex.quote(text)}    if {it}" for it, text in options.items())
        return AmbiguousError(f"{self.table.path}: {cause} Say so (columns= in Python):{lines}", options)


def _stated(table: RawTable, columns: Columns | None, more: Collection[str]) -> Roles:
    roles: Roles = {}
    for role, spec in parse_columns(columns).items():
        if role not in (known := (*ROLES, *ANSWER_ROLES, "classes", *more)):
            raise FaultsiftError(f"No column can have the role {role!r}. {suggest(role, known)}")
        if role == "classes":
            roles[role] = [name.strip() for name in spec.split(",")] if isinstance(spec, str) else list(spec)
        else:
            roles[role] = select(table, spec, role)
        if role in _SINGLE and role not in more and len(roles[role]) > 1:
            raise FaultsiftError(f"{role} is one column, not {quoted(roles[role])}. Name one.")
    exact = {names[0] for role, names in roles.items() if role != "classes" and len(names) == 1}
    for role in roles.keys() - {"names", "classes"}:
        if len(roles[role]) > 1:  # a pattern such as p* leaves alone what is named for another role
            roles[role] = [name for name in roles[role] if name not in exact]
    return roles


def select(table: RawTable, spec: str | Sequence[str], role: str) -> list[str]:
    """The columns that names, patterns (``p*``), ranges (``cat..dog``) and paths (``a[0].b``) stand for.

    A path becomes a column of `table`.
    """
    if isinstance(spec, str):
        is_one = table.find(spec) or ("," in spec and _reach(table, spec))
        parts = [spec] if is_one else re.split(r",(?![^\[({]*[\])}])", spec)
        spec = [part.strip() for part in parts if spec]
    found: list[str] = []
    for pattern in spec:
        first, _, last = (table.find(end) if end else None for end in pattern.partition(".."))
        if (name := table.find(pattern)) is not None:
            found.append(name)
        elif first and last:
            found += table.names[table.names.index(first) : table.names.index(last) + 1]
        elif matches := fnmatch.filter(table.names, pattern):
            scores = [name for name in matches if role in ("probs", "logits") and _may_be_score(table, name)]
            found += scores or matches
        elif _reach(table, pattern):
            found.append(pattern)
        else:
            raise FaultsiftError(
                f"There is no column {shown(pattern)} for {role}. {suggest(pattern, table.names)}"
            )
    return list(dict.fromkeys(found))


def _reach(table: RawTable, path: str) -> bool:
    with suppress(FaultsiftError):
        cells = follow(table, path)
        if any(cell is not None for cell in cells):
            table.columns[path] = cells
    return path in table.columns


def _may_be_score(table: RawTable, name: str) -> bool:
    """Lets ``p*`` pass over ``predict`` and ``path``."""
    column = Column.of(table, name)
    return column.is_numeric and (column.has_fractions or bool(subject(name)) or not says_prediction(name))


def spelt(table: RawTable, roles: Mapping[str, Sequence[str]]) -> str:
    """`roles` as ``--columns`` takes them."""

    def pattern(names: list[str]) -> str:
        if len(names) > _MOST_SPELT:
            for short in (f"{glob.escape(shared_start(names))}*", f"{names[0]}..{names[-1]}"):
                if "," not in short and select(table, short, "") == names:
                    return short
        if len(names) == 1 and len(parse_columns(f"_={names[0]}")) == 1:
            return names[0]
        return ",".join(re.sub("[,=]", "?", glob.escape(n)) if "," in n or "=" in n else n for n in names)

    return ",".join(f"{r}={','.join(n) if r == 'classes' else pattern(list(n))}" for r, n in roles.items())
