"""Which input each row of a labels file is about. Labelling tools add ids of their own."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import Protocol

from faultsift.outputs.checks import shown
from faultsift.outputs.content import Content
from faultsift.outputs.exchange.ids import IdMatcher
from faultsift.outputs.readers.column import Column
from faultsift.outputs.readers.names import ID_NAMES, INDEX_NAMES, INPUT_NAMES, OUR_ID, key, says_id, words
from faultsift.outputs.readers.raw import RawTable
from faultsift.outputs.readers.resolver import Resolver

_TOOL_WORDS = {"annotation", "annotator", "user", "worker", "project", "task", "server", "session", "job"}
_OTHER_NAMES = ("key", "name", "file", "uuid", "data", "source_ref")
_FILE_NAME = re.compile(r"[^\n]{1,1000}\.\w{2,5}")


class Labellable(Protocol):
    """What labels are joined to: an `Outputs` table, or what is kept of a streamed file."""

    @property
    def content(self) -> Content: ...

    @property
    def row_of(self) -> Mapping[str, int]: ...


def is_from_studio(table: RawTable) -> bool:
    return table.unit == "task" or table.columns.keys() >= {"annotation_id", "lead_time"}


def numbers_its_rows(table: RawTable) -> bool:
    """Whether this is an export of Label Studio or doccano, whose ``id`` is the tool's own."""
    return is_from_studio(table) or ("Comments" in table.columns and table.unit != "row")


class Joiner:
    """Finds the pool's ids in a table: in a column of ids, or else by the inputs' texts or file names."""

    def __init__(self, pool: Labellable) -> None:
        self._pool, self.matcher = pool, IdMatcher(pool.row_of)
        self.attributes = getattr(pool.content.frames.get("attributes"), "column_names", [])

    def ids(self, found: Resolver) -> list[str | None] | None:
        """Give out ``id``, and return the pool's id for each row. None if no column names the inputs."""
        table = found.table
        if not found.give("id", found.named([OUR_ID], nested=True)[:1]) and "id" not in found.stated:
            candidates = self._candidates(found)
            ids = {name: list(map(self.matcher.find, table.texts(name))) for name in candidates}
            known = {name: len(set(filter(None, ids[name]))) for name in candidates}
            shows, by_input = self._by_inputs(found, candidates)
            least = max(1, len(set(filter(None, by_input))) / 2, *known.values())
            fitting = [name for name in candidates if known[name] >= least and _agrees(ids[name], by_input)]
            different = {tuple(ids[name]): [name] for name in reversed(fitting)}
            is_named = found.choose("id", list(different.values())[::-1], "the pool's id")
            if not is_named and found.give("id", shows):
                found.say(f"no column holds the pool's ids, so the inputs are found by {shown(shows[0])}.")
                return [a or b for a, b in zip(by_input, table.texts(shows[0]), strict=True)]
            if not fitting and numbers_its_rows(table) and "id" in table.columns:
                cause = "The column 'id' is the labelling tool's own count. Give it tasks with an input_id."
                raise found.refusal(cause, {"its numbers are the pool's ids": {"id": ["id"]}})
            found.give("id", [] if fitting else candidates[:1])
        return None if (name := found.one("id")) is None else table.texts(name)

    def _candidates(self, found: Resolver) -> list[Column]:
        """The columns that may hold ids, the likeliest first."""
        usual, table = found.named(ID_NAMES), found.table
        free = [n for n in found.free if n not in (*self.attributes, *usual, "image.id")]
        others = [n for n in free if says_id(n) or key(n.rpartition(".")[2]) in (*ID_NAMES, *_OTHER_NAMES)]
        others = [n for n in others if not words(n) & _TOOL_WORDS]
        named = [name for name in usual + others if name != "id" or not numbers_its_rows(table)]
        for index in () if usual else found.named(INDEX_NAMES)[:1]:
            named += [] if named and table.texts(index) == list(map(str, range(len(table)))) else [index]
        return named

    def _by_inputs(self, found: Resolver, candidates: list[Column]) -> tuple[list[Column], list[str | None]]:
        """The column whose texts or file names are most often those of one input, and those inputs' ids."""
        table = found.table
        # A tool's count 1, 2, 3 must not be taken for 1.jpg. FiftyOne, which lists classes, means that.
        names = found.named(INPUT_NAMES, nested=True)
        names += [each for each in candidates if table.classes or not each.is_numeric]
        ids = {name: [text and self._by_input(text) for text in table.texts(name)] for name in names}
        best = max(ids, key=lambda name: sum(map(bool, ids[name])), default=None)
        if best is None or 2 * sum(map(bool, ids[best])) < max(len(table), 1):
            return [], [None] * len(table)
        return [best], ids[best]

    def _by_input(self, text: str) -> str | None:
        if text in self._pool.row_of and not text.isdecimal():
            return text
        if text in self._aliases or not _FILE_NAME.fullmatch(text):
            return self._aliases.get(text)
        parts = PurePosixPath(text.replace("\\", "/")).parts
        uploaded = re.sub(r"^[0-9a-f]{8}-", "", parts[-1])  # as Label Studio renames a file
        tails = (*("/".join(parts[start:]) for start in range(len(parts))), uploaded)
        return next((self._exact[tail] for tail in tails if tail in self._exact), None)

    @cached_property
    def _exact(self) -> dict[str, str | None]:
        """Ids by themselves and by their inputs; None where several inputs are alike."""
        texts = self._pool.content.texts
        ids = texts["ids"].values
        inputs = zip(texts["input"].values, ids, strict=True) if "input" in texts else ()
        return _unique([*((name, name) for name in ids if _FILE_NAME.fullmatch(name)), *inputs])

    @cached_property
    def _aliases(self) -> dict[str, str | None]:
        """`_exact`, and files by their names without a folder or an ending."""
        paths = [
            (PurePosixPath(text), name) for text, name in self._exact.items() if _FILE_NAME.fullmatch(text)
        ]
        return (
            _unique([(short, name) for path, name in paths for short in (path.name, path.stem)]) | self._exact
        )


def _unique(pairs: Sequence[tuple[str | None, str | None]]) -> dict[str, str | None]:
    found: dict[str, str | None] = {}
    for text, name in pairs:
        if text:
            found[text] = name if found.get(text, name) == name else None
    return found


def _agrees(ids: Sequence[str | None], by_input: Sequence[str | None]) -> bool:
    """Whether most rows show the input that their id names."""
    agree = [a == b for a, b in zip(ids, by_input, strict=True) if a and b]
    return 2 * sum(agree) >= len(agree)
