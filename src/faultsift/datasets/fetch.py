"""Getting files: from a local mirror, from upstream, or out of a wheel on the package index."""

import gzip
import hashlib
import os
import subprocess
import sys
import tarfile
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from faultsift.core.errors import FaultsiftError
from faultsift.core.files import atomic_path, is_disk_full
from faultsift.core.progress import progress

_PAUSES = (1.0, 4.0, 10.0)
"""Seconds to wait before each further attempt."""
_TIMEOUT = 60
_UV_INDEX_VARIABLES = ("UV_DEFAULT_INDEX", "UV_INDEX_URL")


@dataclass(frozen=True)
class Remote:
    """A file that its makers publish."""

    path: str
    """Its place in a mirror and among the downloads: ``mnist/t10k-images-idx3-ubyte.gz``."""
    url: str
    checksum: str
    """``sha256:…``, ``md5:…``, ``git:…`` for the SHA-1 of a git blob, or ``tar:…`` for the `contents_digest`
    of an archive that its server packs anew, as GitHub does."""
    copies: Mapping[str, str] = field(default_factory=dict)
    """Checksums of known copies that differ from upstream's, each with a sentence that says how."""


@dataclass(frozen=True)
class Wheel:
    """A wheel that is read as an archive. It is never installed, and none of its code runs."""

    name: str
    version: str
    sha256: str


class Downloader:
    """The files of data sets. With a `mirror`, nothing is downloaded from upstream."""

    def __init__(self, downloads: Path, mirror: Path | None = None) -> None:
        self.downloads = Path(downloads)
        self.mirror = None if mirror is None else Path(mirror)
        self.notes: list[str] = []
        """A sentence for each file handed out that is not upstream's."""

    def mirrored(self, path: str) -> Path | None:
        """The mirror's file at `path`, unchecked; None if there is none."""
        if self.mirror is None:
            return None
        if not self.mirror.is_dir():
            raise FaultsiftError(f"The mirror {self.mirror} is not a folder. Correct the `mirror` setting.")
        return file if (file := self.mirror / path).is_file() else None

    def fetch(self, remote: Remote) -> Path:
        """A local copy of `remote`. A download must match its checksum; a mirror's that does not is noted."""
        if file := self.mirrored(remote.path):
            if not matches(file, remote.checksum):
                known = (how for checksum, how in remote.copies.items() if matches(file, checksum))
                self.notes.append(next(known, f"The mirror's copy of {remote.path} differs from upstream's."))
            return file
        target = self.downloads / remote.path
        if target.is_file() and matches(target, remote.checksum):
            return target
        if self.mirror is not None:
            raise FaultsiftError(
                f"The mirror {self.mirror} has no {remote.path}. Put {remote.url} there, or remove the "
                "`mirror` setting to have it downloaded."
            )
        _download(remote, target)
        return target

    def read_wheel(self, wheel: Wheel, member: str) -> bytes:
        """The file `member` of a wheel, from the package index that pip or uv is set to use."""
        path = f"wheels/{wheel.name}-{wheel.version}.whl"
        file = self.mirrored(path) or self.downloads / path
        if not (file.is_file() and matches(file, f"sha256:{wheel.sha256}")):
            file = self.downloads / path
            _download_wheel(wheel, path, file)
        with zipfile.ZipFile(file) as archive:
            return archive.read(member)


def matches(path: Path, checksum: str) -> bool:
    """Whether a file has the checksum, written as in `Remote`."""
    algorithm, _, expected = checksum.partition(":")
    if algorithm == "tar":
        try:
            return contents_digest(read_tar(path)) == expected
        except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile):
            return False
    start = hashlib.new("sha1" if algorithm == "git" else algorithm, usedforsecurity=False)
    if algorithm == "git":
        start.update(b"blob %d\0" % path.stat().st_size)
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: start).hexdigest() == expected


def read_tar(path: Path) -> dict[str, bytes]:
    """The files of a small archive, by their paths below its top folder."""
    with tarfile.open(path) as archive:
        files = ((each.name, archive.extractfile(each)) for each in archive if each.isfile())
        return {name.removeprefix("./").partition("/")[2]: file.read() for name, file in files if file}


def contents_digest(files: Mapping[str, bytes]) -> str:
    """The SHA-256 of what ``sha256sum`` prints for these files, in the order of their names."""
    lines = (f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n" for name in sorted(files))
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def _download(remote: Remote, target: Path) -> None:
    import pooch

    with atomic_path(target) as partial:
        for pause in (*_PAUSES, None):
            try:
                with _Bar(f"Downloading {target.name}") as bar:
                    download = pooch.HTTPDownloader(progressbar=bar, chunk_size=2**18, timeout=_TIMEOUT)
                    download(remote.url, str(partial), None)
                if matches(partial, remote.checksum):
                    return
                reason = "what arrived does not match its checksum"
            except OSError as error:
                if is_disk_full(error) or isinstance(error, PermissionError):
                    raise
                status = getattr(getattr(error, "response", None), "status_code", None)
                reason = f"the server answered {status}" if status else f"{type(error).__name__}"
                if status in (401, 403, 404, 410):
                    break
            if pause is not None:
                time.sleep(pause)
        raise FaultsiftError(
            f"Cannot download {remote.url}: {reason}. Try again, or get the file another way, save it as "
            f"FOLDER/{remote.path} and name FOLDER in the `mirror` setting."
        )


class _Bar(ExitStack):
    """Our progress display, behind the tqdm interface that pooch drives."""

    def __init__(self, description: str) -> None:
        super().__init__()
        self.total = 0
        self._description = description
        self._advance: Callable[[int], None] | None = None

    def update(self, size: int) -> None:
        self._advance = self._advance or self.enter_context(progress(self._description, self.total or None))
        self._advance(size)

    def reset(self) -> None:
        self._advance = lambda size: None  # pooch resets only to fill the bar at the end


def _python_with_pip(folder: Path, cure: str) -> Path:
    """This Python, or else that of a new environment in `folder`: those that uv makes have no pip."""
    if find_spec("pip"):
        return Path(sys.executable)
    if subprocess.run([sys.executable, "-m", "venv", folder], capture_output=True, check=False).returncode:
        raise FaultsiftError(f"This environment has no pip, and its Python can make none that has. {cure}")
    return folder / "bin" / "python"


def _download_wheel(wheel: Wheel, path: str, target: Path) -> None:
    requirement = f"{wheel.name}=={wheel.version}"
    by_hand = f"save the wheel as FOLDER/{path} and name FOLDER in the `mirror` setting."
    cure = f"Try again, or {by_hand}"
    with tempfile.TemporaryDirectory() as folder:
        options = ["--quiet", "--no-deps", "--only-binary", ":all:", "--ignore-requires-python"]
        if index := next(filter(None, map(os.environ.get, _UV_INDEX_VARIABLES)), None):
            options += ["--index-url", index]
        python = _python_with_pip(Path(folder, "venv"), f"Install pip, or {by_hand}")
        command = [str(python), "-m", "pip", "download", *options, "--dest", folder, requirement]
        result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        files = list(Path(folder).glob("*.whl"))
        if result.returncode or not files:
            reason = (result.stderr.strip().splitlines() or ["no wheel arrived"])[-1]
            raise FaultsiftError(f"pip cannot download {requirement}: {reason.rstrip('.')}. {cure}")
        if not matches(files[0], f"sha256:{wheel.sha256}"):
            raise FaultsiftError(f"The wheel of {requirement} does not match its checksum. {cure}")
        with atomic_path(target) as partial:
            partial.write_bytes(files[0].read_bytes())
