"""A data set that has been split, and the folder that holds it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias, get_args

from faultsift.core.files import StrPath, check_version, read_json, write_json
from faultsift.datasets.examples import Examples

Split: TypeAlias = Literal["train", "validation", "test"]

_VERSION = 1
_HEADER = "dataset.json"


@dataclass(frozen=True, eq=False)
class Dataset:
    """Three shuffled splits with no input in common."""

    train: Examples
    validation: Examples
    test: Examples
    notes: tuple[str, ...] = ()
    """What a reader of results must know: stand-ins, and copies that differ from upstream's."""
    sensitive: bool = False
    """Whether the inputs may offend, so that reports should not show them unasked."""

    def save(self, folder: StrPath) -> None:
        """Write one file of examples per split, and ``dataset.json``."""
        sizes = {split: len(getattr(self, split)) for split in get_args(Split)}
        for split in sizes:
            getattr(self, split).save(Path(folder, f"{split}.parquet"))
        header = {"version": _VERSION, "sizes": sizes, "notes": self.notes, "sensitive": self.sensitive}
        write_json(Path(folder, _HEADER), header)

    @classmethod
    def load(cls, folder: StrPath) -> Self:
        header = _header(folder)
        splits = {split: load_split(folder, split) for split in get_args(Split)}
        return cls(**splits, notes=tuple(header["notes"]), sensitive=header["sensitive"])


def load_split(folder: StrPath, split: str) -> Examples:
    """The ``train``, ``validation`` or ``test`` split of a saved data set."""
    return Examples.load(Path(folder, f"{split}.parquet"))


def load_notes(folder: StrPath) -> list[str]:
    """The notes of a saved data set."""
    return _header(folder)["notes"]


def _header(folder: StrPath) -> dict[str, Any]:
    """A saved data set's ``sizes``, ``notes`` and ``sensitive``, without reading its examples."""
    header = read_json(path := Path(folder, _HEADER))
    check_version(header.get("version"), _VERSION, path)
    return header
