"""What every writer asks first: may this file be replaced, and who may read the new one?

`core.files.atomic_path` asks, so no writer has checks of its own. Readers report to the `Work` in hand.
"""

import hashlib
import json
import os
import pkgutil
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import Context, ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypeAlias

from xxhash import xxh3_128

from faultsift.core.errors import FaultsiftError

CAMPAIGN_MARK = b"sift"
"""A campaign's SQLite application id."""

Privacy: TypeAlias = frozenset[tuple[int, int]]
"""The mode and the group of each source that not everyone may read."""

_NO_TABLES = {".html", ".md", ".png", ".svg", ".pdf", ".tex", ".yaml", ".pt", ".safetensors", ".npz"}
_NO_TABLE_STARTS = (b'{\n  "', b"<")
_FIND_LOSS = "faultsift.outputs.exchange.overwriting:find_loss"


class Keeper(Protocol):
    """A campaign, in which the answers of a file may be safe."""

    def holds(self, file: Path) -> bool: ...

    def history(self) -> list[float]:
        """The times of its events."""


@dataclass
class Work:
    """One command or call, and what it has read so far."""

    name: str = ""
    privacy: Privacy = frozenset()
    sources: list[Path] = field(default_factory=list)
    keepers: list[Keeper] = field(default_factory=list)


_WORK: ContextVar[Work | None] = ContextVar("work", default=None)


def work() -> Work:
    """The work in hand. Outside `working`, nothing is remembered."""
    return _WORK.get() or Work()


@contextmanager
def working(name: str = "", privacy: Privacy = frozenset()) -> Iterator[Work]:
    """Begin a piece of work, or go on with the one in hand."""
    token = _WORK.set(now := _WORK.get() or Work(name))
    now.privacy |= privacy
    try:
        yield now
    finally:
        _WORK.reset(token)


def note_read(path: Path) -> Privacy:
    """Note that the work in hand reads `path`. It will not replace it, nor write anything more readable."""
    privacy: Privacy = frozenset()
    with suppress(OSError):
        if not (status := path.stat()).st_mode & stat.S_IROTH:
            privacy = frozenset({(status.st_mode, status.st_gid)})
        if path.resolve() not in work().sources:
            work().sources.append(path.resolve())
        work().privacy |= privacy
    return privacy


def set_access(path: Path, like: os.stat_result | None = None) -> None:
    """Let `path` be used as it is now, or `like` another file, but not by whoever may not read a source."""
    like, privacy = like or path.stat(), work().privacy
    groups = {group for _, group in privacy} or {like.st_gid}
    for owners in ((-1, min(groups)), (like.st_uid, -1)) if os.name == "posix" else ():
        with suppress(OSError):
            os.chown(path, *owners)
    mode = like.st_mode & ~stat.S_IRWXO if privacy else like.st_mode
    if groups != {path.stat().st_gid} or not all(source & stat.S_IRGRP for source, _ in privacy):
        mode &= ~stat.S_IRWXG
    with suppress(OSError):  # some file systems have no modes
        path.chmod(stat.S_IMODE(mode))


def create(path: Path) -> None:
    """Make an empty file, unless there is one, that is no more readable than the sources of the work."""
    with suppress(FileExistsError):
        path.touch(exist_ok=False)
        set_access(path)


def is_campaign(path: Path) -> bool:
    """Whether a file's header is that of a campaign."""
    header = _start(path)
    return header.startswith(b"SQLite format 3") and header[68:] == CAMPAIGN_MARK


def check_target(path: Path, *, extends: bool = False) -> None:
    """Refuse a file that nothing may replace. A writer that `extends` the first source may replace that."""
    if is_campaign(Path(re.sub("-(journal|wal|shm)$", "", str(path.resolve())))):
        raise FaultsiftError(f"{path} belongs to a campaign, which would be lost. Write to another file.")
    sources = work().sources[1:] if extends else work().sources
    if path.exists() and any(source.exists() and path.samefile(source) for source in sources):
        raise FaultsiftError(f"{path} is one of the inputs, and would be lost. Write to another file.")


def check_answers(path: Path, new: Path | None = None) -> None:
    """Refuse to replace `path`, by `new` or else by a file with no answers, if people's would be lost."""
    now = work()
    if not _may_be_table(path, new or path) or _is_own_output(path):
        return
    others = [new, *now.sources] if new else now.sources
    # Looking at these files is no part of the work.
    loss = Context().run(pkgutil.resolve_name(_FIND_LOSS), path, others, now.keepers, _is_edited(path))
    if loss:
        raise FaultsiftError(f"{path} {loss}")


def note_written(path: Path) -> None:
    """Leave a receipt, by which the same command will know its own output as long as nobody edits it."""
    is_scratch = not work().name and any(part.startswith(".") for part in path.parts)
    if not is_scratch and _may_be_table(path, path):
        with suppress(OSError, RuntimeError, ValueError):  # with no receipt, the content alone decides
            latest = [time for keeper in work().keepers for time in keeper.history()[-1:]]
            _receipt(path).parent.mkdir(0o700, parents=True, exist_ok=True)
            _receipt(path).write_text(json.dumps([1, work().name, _digest(path), latest]))


def _is_own_output(path: Path) -> bool:
    """Whether this command wrote `path` as it stands, from campaigns that still have all they had then."""
    with suppress(OSError, RuntimeError, ValueError):
        version, name, digest, latest = json.loads(_receipt(path).read_text())
        times = {time for keeper in work().keepers for time in keeper.history()}
        return (version, name, digest) == (1, work().name, _digest(path)) and times.issuperset(latest)
    return False


def _is_edited(path: Path) -> bool:
    """Whether a command wrote `path`, and somebody has changed it since."""
    with suppress(OSError, RuntimeError, ValueError):
        return json.loads(_receipt(path).read_text())[2] != _digest(path)
    return False


def state_folder() -> Path:
    """Where the user's own account keeps what one run leaves for the next."""
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state", "faultsift")


def _receipt(path: Path) -> Path:
    return state_folder() / "written" / hashlib.sha256(os.fsencode(path.resolve())).hexdigest()


def _may_be_table(path: Path, new: Path) -> bool:
    """Pages, pictures, arrays and our own documents, replaced by their like, need no closer look."""
    start = _start(path)
    alike = any(start.startswith(each) and _start(new).startswith(each) for each in _NO_TABLE_STARTS)
    return bool(start) and not alike and path.suffix.lower() not in _NO_TABLES


def _start(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(72)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_128).hexdigest()
