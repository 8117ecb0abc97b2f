"""A ranker's costly set-up, kept in a hidden folder beside a campaign's file.

An entry is named by all that it was made from. It holds a checksum, a line of JSON and NumPy arrays. One that
is missing, damaged or cannot be written is worked out again, so it never changes a result.
"""

import hashlib
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from io import BufferedIOBase
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from xxhash import xxh3_128

from faultsift.core.arrays import Array
from faultsift.core.guard import set_access, working
from faultsift.outputs.checks import for_json
from faultsift.outputs.table import Outputs

Tree: TypeAlias = dict[str, Any]
"""Arrays of numbers, JSON values and further trees."""

_VERSION = 1
_ENTRIES = 2
"""How many are kept under one name: the campaign's, and that of a report with other settings."""
_CHECKSUM = 16
_ARRAY = "\0array"
_PACKAGE = Path(__file__).parents[1]


def cache_folder(campaign: Path) -> Path:
    """``.pool.campaign.sqlite.cache`` for ``pool.campaign.sqlite``."""
    real = campaign.resolve()
    return real.with_name(f".{real.name}.cache")


def cached(
    campaign: Path, name: str, tables: Sequence[Outputs], settings: object, compute: Callable[[], Tree]
) -> Tree:
    """``compute()``, or what it gave before under this `name` for the same `tables`, `settings` and code.

    Only those may read it who may read the `campaign` and the tables' files.
    """
    digest = xxh3_128(_code() + repr(settings).encode())
    for part in chain.from_iterable(map(_parts, tables)):
        digest.update(xxh3_128(part).digest())
    key, privacy = digest.hexdigest(), frozenset().union(*(table.content.privacy for table in tables))
    path = cache_folder(campaign) / f".{name}-{key}"
    found = _read(path)
    tree = compute() if found is None else found
    with suppress(OSError), working(privacy=privacy):
        like = campaign.stat()
        if found is None:
            _write(path, tree)
        os.utime(path)
        entries = path.parent.glob(f".{name}-{'?' * len(key)}")
        for unused in sorted(entries, key=lambda entry: entry.stat().st_mtime_ns)[:-_ENTRIES]:
            unused.unlink()
        for entry in path.parent.glob(".*-*"):
            set_access(entry, like)
    return tree


def _parts(table: Outputs) -> Iterator[Any]:
    """All that is in a `table`, as buffers."""
    from faultsift.outputs.arrow import from_texts

    held, layers = table.content, table.layers
    plugin = getattr(sys.modules.get(type(held.task).__module__), "__file__", None)
    yield Path(plugin).read_bytes() if plugin and Path(plugin).is_file() else b""
    names = [sorted(each) for each in (held.arrays, held.texts, held.frames)]
    about = [len(table), names, held.task.settings(), held.provenance, layers and layers.roles]
    yield json.dumps(about, default=for_json).encode()
    for array in (*(held.arrays[name] for name in names[0]), *(layers.values if layers else ())):
        yield from _array_parts(array)
    for name in names[1]:
        for block in np.array_split(held.texts[name].values, len(table) // 1_000 + 1):
            yield from (buffer or b"" for buffer in from_texts(block.tolist()).buffers())
    for name in names[2]:
        yield held.frames[name].schema.serialize()
        yield from (batch.serialize() for batch in held.frames[name].to_batches(1_000))


def _array_parts(array: Array) -> Iterator[Any]:
    yield f"{array.dtype}{array.shape}".encode()
    if array.dtype == object:
        yield json.dumps(array.tolist(), default=for_json).encode()
    else:
        yield np.ascontiguousarray(array).view(np.uint8)


@cache
def _code() -> bytes:
    """The sources as they stand, since `core.keys` takes longer to parse them than a cache would save."""
    files = [file for part in ("ranking", "outputs") for file in sorted((_PACKAGE / part).rglob("*.py"))]
    scipy = find_spec("scipy")
    files += Path(scipy.origin).parent.glob("version.py") if scipy and scipy.origin else ()
    return f"{_VERSION} {sys.version} {np.__version__}".encode() + b"".join(map(Path.read_bytes, files))


def _checksum(file: BufferedIOBase, name: str) -> bytes:
    """It covers the entry's `name`, so that no other entry can pass for it."""
    file.seek(_CHECKSUM)
    return hashlib.file_digest(file, lambda: xxh3_128(name.encode())).digest()


def _read(path: Path) -> Tree | None:
    with suppress(OSError), path.open("rb") as file:
        if file.read(_CHECKSUM) == _checksum(file, path.name):
            file.seek(_CHECKSUM)
            return json.loads(
                file.readline(),
                object_hook=lambda tree: np.load(file, allow_pickle=False) if _ARRAY in tree else tree,
            )
    return None


def _write(path: Path, tree: Tree) -> None:
    arrays: list[Array] = []

    def set_aside(value: Array | np.generic) -> Mapping[str, int]:
        arrays.append(np.asarray(value))
        return {_ARRAY: len(arrays)}

    outline = json.dumps(tree, default=set_aside)
    if shutil.disk_usage(path.parents[1]).free < 4 * sum(array.nbytes for array in arrays):
        return  # the answers need the room more
    path.parent.mkdir(exist_ok=True)
    (path.parent / ".gitignore").write_text("*\n")
    for left in path.parent.glob(".partial*"):  # by a process that was killed, or is slower than this one
        left.unlink(missing_ok=True)
    handle, partial = tempfile.mkstemp(prefix=".partial", dir=path.parent)
    try:
        with os.fdopen(handle, "w+b") as file:
            file.write(bytes(_CHECKSUM) + outline.encode() + b"\n")
            for array in arrays:
                np.save(file, array, allow_pickle=False)
            checksum = _checksum(file, path.name)
            file.seek(0)
            file.write(checksum)
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)
