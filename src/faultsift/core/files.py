"""Atomic writes: a file is either whole or absent."""

import errno
import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

import faultsift.core.guard as guard
from faultsift.core.errors import FaultsiftError

StrPath: TypeAlias = str | os.PathLike[str]


_NO_ROOM = 2**16
"""Fewer free bytes than this explain any failed write."""


class DiskFull(FaultsiftError):
    """A write failed for want of space."""


def is_disk_full(error: BaseException) -> bool:
    """Whether `error` reports a full disk. Native libraries say so only in their message."""
    codes = (errno.ENOSPC, errno.EDQUOT)
    return (
        isinstance(error, DiskFull)
        or getattr(error, "errno", None) in codes
        or any(os.strerror(code) in str(error) for code in codes)
    )


@contextmanager
def atomic_path(path: StrPath, *, extends: bool = False) -> Iterator[Path]:
    """Yield a temporary path, with the same suffix, that replaces `path` when the block succeeds.

    `core.guard` may refuse, and has the last word on who can read the file. One that exists keeps its mode.
    With `extends`, what is written holds all of the pool that was read, and may take its place.
    """
    target = Path(path)
    if target.is_dir():
        raise FaultsiftError(f"{target} is a folder. Name a file to write.")
    if target.exists() and not target.is_file():  # a pipe or a device, which must not be replaced
        yield target
        return
    guard.check_target(target, extends=extends)
    final = target.resolve()  # write through a link
    partial = final.with_name(f".{final.stem}.{secrets.token_hex(4)}.partial{target.suffix}")
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        partial.touch(exist_ok=False)
        usual = partial.stat()  # what the umask and the folder give a new file
        partial.unlink()
        partial.touch(0o600, exist_ok=False)
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        guard.check_answers(target, partial)
        guard.set_access(partial, final.stat() if final.exists() else usual)
        partial.replace(final)
        guard.note_written(final)
    except Exception as error:
        # Some writers, such as torch's, do not say why they failed.
        if is_disk_full(error) or (os.path.lexists(partial) and shutil.disk_usage(partial).free < _NO_ROOM):
            raise DiskFull(f"Cannot write {target}: the disk is full. Free some space.") from error
        if not isinstance(error, OSError):
            raise
        reason = error.strerror or error
        raise FaultsiftError(f"Cannot write {target}: {reason}. Choose another place.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_text(path: StrPath, text: str) -> None:
    """Write UTF-8 text atomically, with its line ends as they are and "?" for half an emoji."""
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8", errors="replace", newline="")


def write_json(path: StrPath, value: object) -> None:
    """Write strict JSON atomically. NumPy values become plain ones; write None for what is undefined."""
    write_text(path, to_json(value) + "\n")


def to_json(value: object) -> str:
    """Strict, indented JSON, with NumPy values as plain ones."""
    return json.dumps(value, indent=2, allow_nan=False, ensure_ascii=False, default=lambda v: v.tolist())


def read_json(path: StrPath) -> Any:
    """Read a JSON file that faultsift wrote."""
    try:
        return json.loads(Path(path).read_text(encoding="utf-8"))
    except ValueError as error:
        raise FaultsiftError(f"{path} is not valid JSON ({error}). Restore it or make it again.") from error


def check_version(found: object, supported: int, path: StrPath) -> None:
    """Refuse a stored file whose format is newer than this release reads."""
    if not isinstance(found, int) or not 1 <= found <= supported:
        raise FaultsiftError(
            f"{path} has format version {found!r}, and this release reads up to {supported}. "
            "Upgrade faultsift."
        )


def check_distinct(out: Path | None, *inputs: Path | None) -> None:
    """Refuse to write over a file that is being read."""
    if out and out.exists() and any(path and path.exists() and out.samefile(path) for path in inputs):
        raise FaultsiftError(f"{out} is one of the inputs, and would be lost. Write to another file.")
