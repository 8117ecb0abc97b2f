"""The sample of the repository Cartucho/mAP: indoor photographs' true boxes, and a detector's."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import numpy as np

from faultsift.core.errors import FaultsiftError, suggest
from faultsift.datasets.base import DATASETS, Corpus
from faultsift.datasets.examples import Examples
from faultsift.datasets.fetch import Downloader, Remote, contents_digest, read_tar
from faultsift.datasets.replies import PublishedSource
from faultsift.outputs.exchange.labels import read_labelled
from faultsift.outputs.table import Outputs

_ARCHIVE = Remote(
    "rooms/mAP.tar.gz",
    "https://github.com/Cartucho/mAP/archive/3605865a350859e60c7b711838d09c4e0012c774.tar.gz",
    "tar:bb16d8288a27ea56417af8e30f39e8486880821be50bd17bccb2234e8369e705",
)
_FOLDERS = _SAID, _TRUE = "detection-results", "ground-truth"
_FOLDERS_DIGEST = "4b9cc3847e26e1bb5a340cc3991cf1dfb65dc13cc2222b9f8a71787dd6f84a1d"


@DATASETS.register("rooms")
@dataclass(frozen=True, kw_only=True)
class Rooms(PublishedSource):
    """The names of 85 indoor photographs, with their objects' boxes and a detector's."""

    citation = "The sample of Cartucho's mAP"
    files = (_ARCHIVE, *(f"rooms/{folder}" for folder in _FOLDERS))
    systems = ("detector",)

    only: str | None = None
    """The one class whose boxes are kept. With all classes, every picture is a fault."""

    def load(self, store: Downloader) -> Corpus:
        files = _box_files(store)
        pool, is_upstreams = self._read(files), contents_digest(files) == _FOLDERS_DIGEST
        notes = () if is_upstreams else ("The mirror's boxes of rooms differ from upstream's.",)
        return Corpus(Examples(np.asarray(pool.input), pool.ids), notes=notes)

    def outputs(self, name: str, examples: Examples, store: Downloader) -> Outputs:
        pool = self._read(_box_files(store))
        return pool.take(pool.rows(examples.ids))

    def _read(self, files: dict[str, bytes]) -> Outputs:
        if self.only:
            found = {line.split()[0].decode() for each in files.values() for line in _boxes(each, None)}
            if self.only not in found:
                raise FaultsiftError(f"rooms has no class {self.only!r}. {suggest(self.only, found)}")
        with TemporaryDirectory(prefix="rooms-") as root:
            for folder in _FOLDERS:
                Path(root, folder).mkdir()
            for name, content in files.items():
                Path(root, name).write_bytes(b"\n".join(_boxes(content, self.only)))
            pool = read_labelled(Path(root, _SAID), Path(root, _TRUE))
        return pool.with_columns(input=[f"{each}.jpg" for each in pool.ids])


def _boxes(content: bytes, only: str | None) -> list[bytes]:
    lines = filter(bytes.strip, content.splitlines())
    return [line for line in lines if only in (None, line.split()[0].decode())]


def _box_files(store: Downloader) -> dict[str, bytes]:
    """By ``FOLDER/PICTURE.txt``. A mirror may hold the two folders unpacked."""
    if store.mirror and (store.mirror / "rooms" / _TRUE).is_dir():
        paths = (path for folder in _FOLDERS for path in store.mirror.glob(f"rooms/{folder}/[!.]*.txt"))
        return {f"{path.parent.name}/{path.name}": path.read_bytes() for path in paths}
    files = {name.removeprefix("input/"): each for name, each in read_tar(store.fetch(_ARCHIVE)).items()}
    return {name: each for name, each in files.items() if str(PurePosixPath(name).parent) in _FOLDERS}
