"""MNIST, and the IDX format in which it and its look-alikes are published."""

import gzip
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from faultsift.core.arrays import Array
from faultsift.datasets.base import DATASETS, Corpus, Source
from faultsift.datasets.examples import Examples, numbered
from faultsift.datasets.fetch import Downloader, Remote

_URL = "https://ossci-datasets.s3.amazonaws.com/mnist/"
_SHA256 = {
    "t10k-images-idx3": "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
    "t10k-labels-idx1": "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
    "train-images-idx3": "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
    "train-labels-idx1": "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
}


def idx_files(folder: str, url: str, sha256: Mapping[str, str]) -> tuple[Remote, ...]:
    """The four files of MNIST's layout. `sha256` is keyed by their names without ``-ubyte.gz``."""
    stems = (f"{split}-{part}" for split in ("train", "t10k") for part in ("images-idx3", "labels-idx1"))
    return tuple(
        Remote(f"{folder}/{stem}-ubyte.gz", f"{url}{stem}-ubyte.gz", f"sha256:{sha256[stem]}")
        for stem in stems
    )


@DATASETS.register("mnist")
@dataclass(frozen=True, kw_only=True)
class Mnist(Source):
    """MNIST: 60,000 + 10,000 handwritten digits, 1×28×28."""

    citation = "LeCun, Cortes and Burges, The MNIST Database of Handwritten Digits"
    modality = "image"
    files: ClassVar[tuple[Remote, ...]] = idx_files("mnist", _URL, _SHA256)
    classes: ClassVar[tuple[str, ...]] = tuple("0123456789")

    def load(self, store: Downloader) -> Corpus:
        return Corpus(self._split(store, "train", self.files[:2]), self._split(store, "test", self.files[2:]))

    def _split(self, store: Downloader, name: str, files: tuple[Remote, ...]) -> Examples:
        images, labels = (_read_idx(store.fetch(file)) for file in files)
        return Examples(images[:, None], numbered(name, len(images)), labels, classes=self.classes)


def _read_idx(path: Path) -> Array:
    """A gzipped IDX file of unsigned bytes."""
    content = gzip.decompress(path.read_bytes())
    if len(content) < 4 or content[:3] != b"\0\0\x08":
        raise ValueError(f"{path.name} is not an IDX file of bytes")
    shape = np.frombuffer(content, ">u4", count=content[3], offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + shape.nbytes).reshape(shape)
