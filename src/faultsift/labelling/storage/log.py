"""A state that keeps in step with a campaign's file, for any number of threads and processes."""

import threading
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from faultsift.core.arrays import Ints
from faultsift.core.errors import FaultsiftError
from faultsift.labelling.storage.database import Database, Event
from faultsift.labelling.storage.inputs import Inputs
from faultsift.labelling.storage.state import COLUMNS, CarriedAway, Lease, Reply, State
from faultsift.outputs.tasks.base import task_from

_ELSEWHERE = "has been carried to another pool. Open it with that one."


class EventLog:
    """The state changes only by reading the log, so what is in memory is what another process would see.

    Make it within a transaction of the `database`, in which the `inputs` are known to be the file's.
    """

    def __init__(self, database: Database, inputs: Inputs) -> None:
        self.database = database
        self._lock = threading.RLock()
        self._state = State(inputs, database.last_carry())
        self._pool, self._openings = database.settings().get("pool"), database.openings
        self._last_time: float | None = None

    @classmethod
    def without_pool(cls, database: Database) -> "EventLog":
        """The log on the inputs that the file keeps."""
        with database.writing():
            if "pool" not in (settings := database.settings()):
                raise FaultsiftError(f"{database.name} holds no campaign. Name a campaign's file.")
            return cls(database, Inputs.from_json(task_from(settings["task"]), database.inputs()))

    @contextmanager
    def reading(self) -> Iterator[State]:
        """The state, up to date, for this thread alone."""
        with self._lock:
            self._catch_up()
            yield self._state

    @contextmanager
    def editing(self) -> Iterator[State]:
        """The same, with other processes shut out too. If the block fails, nothing that it logged is kept."""
        with self._lock:
            seen = None
            try:
                with self.database.writing():
                    self._catch_up()
                    seen = self._state.seen
                    yield self._state
            except BaseException:
                if seen not in (None, self._state.seen):
                    self._forget()
                raise

    def write(self, by: str, action: str, **details: object) -> None:
        """Add an event. Call it, and those below, while `editing`."""
        self.database.append(by, action, **details)
        self._catch_up()

    def append(self, by: str, action: str, rows: Ints | Sequence[int], **details: object) -> list[str]:
        """Add an event about `rows`, unless there are none, and return their ids."""
        if ids := [self._state.inputs.ids[row] for row in rows]:
            self.write(by, action, ids=ids, **details)
        return ids

    def hand(self, rows: Ints | Sequence[int], lease: Lease, **details: object) -> list[str]:
        details |= {"until": lease.until, "holder": lease.holder, "sitting": lease.sitting}
        return self.append(lease.by, "hand", rows, **details)

    def release_sitting(self, name: str) -> None:
        """Free what is still out under a sitting's `name`. If nothing is, the file is not touched."""
        with self._lock:
            if any(lease.sitting == name for lease in self._state.leases.values()):
                with self.editing() as state:
                    rows = [row for row, one in state.leases.items() if one.sitting == name]
                    self.append("", "release", rows)

    def answer(self, by: str, replies: Mapping[int, Reply], **details: object) -> None:
        """Add one event with the `replies`, by row."""
        columns = {name: [getattr(one, field) for one in replies.values()] for name, field in COLUMNS.items()}
        held = {name: column for name, column in columns.items() if name == "labels" or any(column)}
        self.append(by, "answer", list(replies), **held, **details)

    def close(self) -> None:
        with self._lock:
            self.database.close()

    def _catch_up(self) -> None:
        events, name = self.database.events(after=self._state.seen), self.database.name
        if self._openings != self.database.openings:
            events = self._rejoin()
        try:
            self._state.apply(events)
            self._last_time = events[-1].time if events else self._last_time
        except CarriedAway:
            raise FaultsiftError(f"{name} {_ELSEWHERE}") from None
        except BaseException as error:
            number = self._state.seen + 1
            self._forget()
            if isinstance(error, LookupError | AttributeError | TypeError | ValueError | zlib.error):
                raise FaultsiftError(
                    f"{name} is damaged at event {number}. Restore it from a copy."
                ) from error
            raise

    def _rejoin(self) -> list[Event]:
        """The events to apply once others have changed the file: all, if it now has another past."""
        database, openings = self.database, self.database.openings
        if (database.last_carry(), database.settings().get("pool")) != (self._state.start, self._pool):
            raise FaultsiftError(f"{database.name} {_ELSEWHERE}")
        if database.time_of(self._state.seen) != self._last_time:
            self._forget()
        self._openings = openings
        return database.events(after=self._state.seen)

    def _forget(self) -> None:
        self._state = State(self._state.inputs, self._state.start)
