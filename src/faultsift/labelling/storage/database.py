"""A campaign's file: its settings and a log of events that only grows, in SQLite.

Every state is a replay of the log, so processes that share the file agree, and nothing is ever overwritten.
Only a command that fails takes its own events out again.
"""

import json
import os
import sqlite3
import time
import weakref
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from faultsift.core.errors import FaultsiftError
from faultsift.core.files import StrPath, check_version
from faultsift.core.guard import CAMPAIGN_MARK, create, note_read
from faultsift.core.progress import note

VERSION = 3
"""See `upgrade` for the earlier ones."""

Checkpoint = tuple[int, dict[str, str | bytes]]
"""The number of a file's last event, and its settings as they are stored."""

_APPLICATION = int.from_bytes(CAMPAIGN_MARK, "big")
_PATIENCE = 120.0
"""Seconds to wait for another process to finish writing."""
_SCHEMA = (
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE events (number INTEGER PRIMARY KEY, time REAL NOT NULL, who TEXT NOT NULL, "
    "action TEXT NOT NULL, details TEXT NOT NULL)",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {VERSION}",
)
_CURES = {
    "SQLITE_BUSY": "Another process is holding it. Try again.",
    "SQLITE_FULL": "Free some space.",
    "SQLITE_NOTADB": "Name a campaign's file, or a new one.",
    "SQLITE_CORRUPT": "Restore it from a copy.",
}
_WRITTEN: ContextVar[set[float | str]] = ContextVar("written")
"""Within `all_or_nothing`, the times of the events and the names of the settings that the block wrote."""


@dataclass(frozen=True)
class Event:
    """One thing that happened. Events are numbered from 1, and `details` are JSON values."""

    number: int
    time: float
    by: str
    action: str
    details: Mapping[str, Any]


class Database:
    """The file at `path`, made if it is missing; or memory, without a path. Use it one thread at a time."""

    _stamp: tuple[int, ...]
    _is_writable: bool

    def __init__(self, path: StrPath | None) -> None:
        self.path = None if path is None else Path(path).absolute()
        self.name = "the campaign" if path is None else str(path)
        if self.path is not None:
            if self.path.is_dir():
                raise FaultsiftError(f"{path} is a folder. Name a file for the campaign.")
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(OSError):  # SQLite's own error has the cure
                create(self.path)
                if self.path.stat().st_size:
                    note_read(self.path)
        self.openings = 0
        """Grows whenever the file is found changed by others, who may even have replaced it."""
        self._connect()
        self._prepare()

    def close(self) -> None:
        self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Shut other writers out. What the block wrote is on disk when it ends, or else none of it is."""
        with self._explained():
            nested = self._db.in_transaction
        if nested:
            yield
            return
        self._run("BEGIN IMMEDIATE" if self._is_writable else "BEGIN")
        try:
            yield
            self._run("COMMIT")
            if (stamp := self._stamp_now())[:1] != self._stamp[:1]:
                raise FaultsiftError(f"{self.name} was replaced while it was being written. Try again.")
            self._stamp = stamp
        except BaseException:
            self._db.rollback()
            raise

    def settings(self) -> dict[str, Any]:
        """What `remember` was given."""
        rows = self._run("SELECT name, value FROM settings WHERE name != 'inputs'")
        with self._explained():
            return {name: json.loads(value) for name, value in rows}

    def inputs(self) -> dict[str, Any]:
        """What `remember_inputs` was given. It is large, so it is compressed, and read only on demand."""
        rows = self._run("SELECT value FROM settings WHERE name = 'inputs'")
        with self._explained():
            return json.loads(zlib.decompress(rows[0][0]))

    def remember_inputs(self, inputs: Mapping[str, Any]) -> None:
        with self.writing():
            self._set("inputs", zlib.compress(_json(inputs).encode(), 1))

    def last_carry(self) -> int:
        """The number of the event with which the campaign came to its present pool; 0 if it began there."""
        return self._run("SELECT max(number) FROM events WHERE action = 'carry'")[0][0] or 0

    def time_of(self, number: int) -> float | None:
        """When event `number` happened, which tells it from that of a copy that went its own way."""
        return self._run("SELECT max(time) FROM events WHERE number = ?", number)[0][0]

    def times(self) -> list[float]:
        return [at for (at,) in self._run("SELECT time FROM events ORDER BY number")]

    def copy_to(self, other: "Database") -> None:
        with other._explained():
            self._follow()
            self._db.backup(other._db)
        _WRITTEN.get(set()).update(self.times())

    def remember(self, **settings: object) -> None:
        """Keep JSON values by name. If none is news, the file stays as git knows it."""
        with self.writing():
            for name, value in settings.items():
                self._set(name, _json(value))

    def append(self, by: str, action: str, **details: object) -> None:
        _WRITTEN.get(set()).add(now := time.time())
        self._run("INSERT INTO events VALUES (NULL, ?, ?, ?, ?)", now, by, action, _json(details))

    def events(self, after: int) -> list[Event]:
        """The events that follow number `after`."""
        rows = self._run("SELECT * FROM events WHERE number > ? ORDER BY number", after)
        with self._explained():
            return [Event(number, at, by, action, json.loads(text)) for number, at, by, action, text in rows]

    def checkpoint(self) -> Checkpoint:
        last = self._run("SELECT max(number) FROM events")[0][0] or 0
        return last, dict(self._run("SELECT name, value FROM settings"))

    def revert(self, before: Checkpoint | None, written: set[float | str]) -> None:
        """Take out what was `written` since a checkpoint; without one, the whole file."""
        last, settings = before or (0, {})
        with self.writing():
            if not written.issuperset(event.time for event in self.events(after=last)):
                return
            if before is None and self.path:
                self.path.unlink()
                return
            self._run("DELETE FROM events WHERE number > ?", last)
            for name in (each for each in written if isinstance(each, str)):
                self._run("DELETE FROM settings WHERE name = ?", name)
                if name in settings:
                    self._set(name, settings[name])

    def _set(self, name: str, value: str | bytes) -> None:
        """A file that may only be read goes without."""
        if self._is_writable and self._run("SELECT value FROM settings WHERE name = ?", name) != [(value,)]:
            _WRITTEN.get(set()).add(name)
            self._run("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value)

    def _connect(self) -> None:
        before = self._stamp_now()
        with self._explained():
            # The default journal, not a write-ahead log: a campaign stays one file, safe to copy when idle.
            self._db = sqlite3.connect(
                self.path or ":memory:", timeout=_PATIENCE, isolation_level=None, check_same_thread=False
            )
        self._closer = weakref.finalize(self, self._db.close)
        self._stamp = before or self._stamp_now()
        self._is_writable = self.path is None or os.access(self.path, os.W_OK)

    def _stamp_now(self) -> tuple[int, ...]:
        """Which file is at the path, and then how it stands. Empty if there is none."""
        with suppress(OSError):
            if self.path:
                return (status := self.path.stat()).st_ino, status.st_size, status.st_ctime_ns
        return ()

    def _follow(self) -> None:
        """Go on with the file that is at the path now. SQLite would stay with one that git has replaced."""
        if self._db.in_transaction or (stamp := self._stamp_now()) == self._stamp:
            return
        if not (stamp and self.path):
            raise FaultsiftError(f"{self.name} was moved or removed while it was open. Put it back.")
        old, close_old, is_replaced = self._db, self._closer, stamp[0] != self._stamp[0]
        self._connect()
        self.openings += 1
        self._prepare()
        last = "SELECT number, time FROM events WHERE action = 'answer' ORDER BY number DESC LIMIT 1"
        for number, at in old.execute(last).fetchall() if is_replaced else ():
            if self.time_of(number) != at:
                kept = self.path.with_suffix(f".replaced-{time.time_ns()}.sqlite")
                kept.touch(self.path.stat().st_mode)
                with closing(sqlite3.connect(kept)) as copy:
                    old.backup(copy)
                note(f"{self.name} was replaced by a file without its last answers. They are kept in {kept}.")
        close_old()

    def _prepare(self) -> None:
        if self._is_blank():
            with self.writing():
                for statement in _SCHEMA if self._is_blank() else ():
                    self._run(statement)
        if self._run("PRAGMA application_id") != [(_APPLICATION,)]:
            raise FaultsiftError(f"{self.name} is another program's database. {_CURES['SQLITE_NOTADB']}")
        check_version(self._version(), VERSION, self.name)
        if self._version() < VERSION:
            self._upgrade()

    def _version(self) -> int:
        return self._run("PRAGMA user_version")[0][0]

    def _upgrade(self) -> None:
        """A file that may only be read is upgraded in memory, and stays as it is."""
        from faultsift.labelling.storage.upgrade import upgrade

        if not self._is_writable:
            memory = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
            self._db.backup(memory)
            self._db = memory
        with self.writing(), self._explained():
            if self._version() < VERSION:
                upgrade(self._db)
                self._run(f"PRAGMA user_version = {VERSION}")
        self._run(f"PRAGMA query_only = {not self._is_writable}")

    def _is_blank(self) -> bool:
        return not self._run("SELECT 1 FROM sqlite_master LIMIT 1")

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._explained():
            self._follow()
            return self._db.execute(statement, values).fetchall()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.ProgrammingError, json.JSONDecodeError, zlib.error) as error:
            cure = "Open it again." if isinstance(error, sqlite3.Error) else _CURES["SQLITE_CORRUPT"]
            raise FaultsiftError(f"Cannot use {self.name} ({error}). {cure}") from error
        except sqlite3.Error as error:
            cure = _CURES.get(getattr(error, "sqlite_errorname", ""), "Check the path and its permissions.")
            raise FaultsiftError(f"Cannot use {self.name}: {error}. {cure}") from error


@contextmanager
def all_or_nothing(path: Path) -> Iterator[None]:
    """If the block fails, put the campaign at `path` back as it was, or remove it if it is new.

    One transaction would lock other labellers out for as long as a ranker's set-up takes. If they have added
    an event meanwhile, it may rest on the block's, and all stays.
    """
    before = None
    if path.exists():
        with Database(path) as database:
            before = database.checkpoint()
    token = _WRITTEN.set(written := set[float | str]())
    try:
        yield
    except BaseException:
        if path.is_file():
            with suppress(FaultsiftError, OSError), Database(path) as database:
                database.revert(before, written)
        raise
    finally:
        _WRITTEN.reset(token)


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), default=lambda array: array.tolist())
