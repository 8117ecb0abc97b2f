"""What models said of a data set's inputs, as others published it: CIFAR-10's, or ``SOURCE/SYSTEM``."""

import pickletools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from faultsift.core.arrays import Array
from faultsift.core.errors import FaultsiftError, suggest
from faultsift.datasets.base import DATASETS
from faultsift.datasets.examples import Examples
from faultsift.datasets.fetch import Downloader, Remote
from faultsift.datasets.replies import PublishedSource
from faultsift.outputs.table import Outputs

_LABEL_ERRORS = (
    "https://raw.githubusercontent.com/cleanlab/label-errors/6d5d6b31a13216290afc40e5c6319399c4d15c06/"
)
_CALIBRATION = "https://raw.githubusercontent.com/p-lambda/verified_calibration/ee81c346895e3377653bd347c429a95bd631058d/"


@dataclass(frozen=True)
class _Release:
    files: tuple[Remote, ...]
    read: Callable[..., tuple[Array, Array]]
    """From the files to the probabilities and the labels, in the order of the data set's own file."""


def _read_arrays(probs: Path, labels: Path) -> tuple[Array, Array]:
    return np.load(probs), np.load(labels)


def _read_pickled_pair(path: Path) -> tuple[Array, Array]:
    """The file is a pickle. It is never loaded: its two runs of raw bytes are taken out."""
    probs, labels = (data for op, data, _ in pickletools.genops(path.read_bytes()) if op.name == "BINBYTES")
    return np.frombuffer(probs, "<f4").reshape(-1, 10), np.frombuffer(labels, "<i8")  # type: ignore[arg-type]


_RELEASES = {
    # Northcutt, Athalye and Mueller, Pervasive Label Errors in Test Sets Destabilize Machine Learning
    # Benchmarks
    "cifar10": _Release(
        (
            Remote(
                "published_outputs/cifar10_test_set_pyx.npy",
                _LABEL_ERRORS + "cross_validated_predicted_probabilities/cifar10_test_set_pyx.npy",
                "git:ef7b08cc19f21eebee8ef8e51f050630d89819cf",
            ),
            Remote(
                "published_outputs/cifar10_test_set_original_labels.npy",
                _LABEL_ERRORS + "original_test_labels/cifar10_test_set_original_labels.npy",
                "git:3c3c8fd55b232c670a268468cc9016aac5f8d638",
            ),
        ),
        _read_arrays,
    ),
    # Kumar, Liang and Ma, Verified Uncertainty Calibration
    "cifar10_vgg16": _Release(
        (
            Remote(
                "published_outputs/cifar_probs.dat",
                _CALIBRATION + "data/cifar_probs.dat",
                "git:43ee65a22d310329365276c8dd77b48b4951f0e8",
            ),
        ),
        _read_pickled_pair,
    ),
}


def _source_of(name: str) -> PublishedSource | None:
    spec, _, system = name.partition("/")
    if not system or not isinstance(source := DATASETS.create(spec), PublishedSource):
        return None
    source.system(system)
    return source


def published_files(name: str) -> tuple[Remote | str, ...]:
    """Upstream's files, and last what a mirror may hold instead: the arrays ``probs`` and ``label``."""
    if source := _source_of(name):
        return source.files
    if name not in _RELEASES:
        raise FaultsiftError(f"There are no published outputs {name!r}. {suggest(name, _RELEASES)}")
    return *_RELEASES[name].files, f"published_outputs/{name}.npz"


def load_published(name: str, downloader: Downloader) -> tuple[Array, Array]:
    """The probabilities and the labels of the whole test set."""
    if converted := downloader.mirrored(str(published_files(name)[-1])):
        with np.load(converted) as arrays:
            return arrays["probs"], arrays["label"]
    return _RELEASES[name].read(*map(downloader.fetch, _RELEASES[name].files))


def fetch_published(name: str, downloader: Downloader) -> None:
    """Download all that `published_outputs` will read."""
    if source := _source_of(name):
        published_outputs(name, source.load(downloader).train, downloader)
    else:
        load_published(name, downloader)


def published_outputs(name: str, examples: Examples, downloader: Downloader) -> Outputs:
    """The outputs on `examples`, which are joined to them by their ids ``test-ROW``."""
    if source := _source_of(name):
        return source.outputs(name.partition("/")[2], examples, downloader)
    probs, labels = load_published(name, downloader)
    row_of = {f"test-{row}": row for row in range(len(labels))}
    rows = [row_of[each] for each in examples.ids if each in row_of]
    if examples.labels is None or not np.array_equal(labels[rows], examples.labels):
        raise FaultsiftError(
            f"The outputs {name} are not those of this pool. Use clean inputs from CIFAR-10's test split. "
            "A mirror's JPEG copy needs cifar10_jpeg/test_upstream_row.npy."
        )
    return Outputs(probs=probs[rows], ids=examples.ids, classes=examples.classes).with_labels(
        examples.labels, encoded=True
    )
