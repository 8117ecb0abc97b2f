"""An uploaded file: how large it really is, its table and its pictures."""

import gzip
import mimetypes
import re
import shutil
import zipfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from starlette.exceptions import HTTPException

from faultsift.core.errors import FaultsiftError, listing
from faultsift.outputs.inspection import inspect_file
from faultsift.outputs.storage.format import is_ours, open_parquet
from faultsift.web.guard import MEGABYTE
from faultsift.web.labelling.pictures import FolderPictures, PictureSource, ZipPictures

_UNPACKED = 10
"""A compressed upload may unpack to this many times the limit on uploads."""
_LEAST_PER_VALUE = 4
"""Bytes in memory, however well a Parquet file has encoded it."""
_MOST_TABLES = 20
_SUFFIX = re.compile(r"\.[a-z0-9]{1,12}(\.gz)?\Z")
_NO_TABLE = re.compile("image/|audio/|video/|application/(pdf|msword|.*wordprocessingml)")
_TABLE = re.compile(
    r"(.*/)?[^./][^/]*\.(csv|tsv|parquet|xlsx|json|jsonl|npy|npz|safetensors)(\.gz)?", re.IGNORECASE
)


@dataclass(frozen=True)
class Upload:
    """A file that was `received` under a `name`. Its `table` is the file itself, or a zip's `member`."""

    name: str
    received: Path
    table: Path
    member: str | None = None

    @classmethod
    def of(cls, name: str, received: Path, upload_limit: int) -> "Upload":
        """A zip's table is put beside it. Of several, it is the one that holds a model's outputs."""
        if _NO_TABLE.match(mimetypes.guess_type(received)[0] or ""):
            raise FaultsiftError(
                f"{name} is no table. Upload one with a row for each input and what the model said of it. "
                "Pictures and clips go in a zip with that table."
            )
        _check_size(name, received, upload_limit)
        if received.suffix != ".zip":
            return cls(name, received, received)
        members = _tables(name, received)
        if len(members) > 1:
            read = (
                one
                for one in members[:_MOST_TABLES]
                if _has_outputs(_unpack(name, received, one, upload_limit))
            )
            members = list(read) or [one for one in members if not one.endswith(".json")] or members
        if len(members) != 1:
            found = f"several tables: {listing(members)}" if members else "no table"
            raise FaultsiftError(
                f"{name} holds {found}. Zip one table of outputs with the pictures that it names."
            )
        return cls(name, received, _unpack(name, received, members[0], upload_limit), members[0])

    def within(self, folder: Path) -> "Upload":
        return replace(self, received=folder / self.received.name, table=folder / self.table.name)

    def named(self, message: str) -> str:
        """`message`, with the user's name for the file in place of the server's."""
        return message.replace(str(self.table), self.name).replace(str(self.received), self.name)

    def is_ours(self) -> bool:
        """Whether faultsift wrote its table."""
        with suppress(Exception), open_parquet(self.table) as file:
            return is_ours(file)
        return False

    def pictures(self) -> PictureSource:
        if self.received == self.table:
            return FolderPictures()
        return ZipPictures(self.received, self.member or _tables(self.name, self.received)[0])


def plain_name(name: str) -> str:
    """What a user's file is called on the server. Only a plain suffix of its `name` reaches the disk."""
    suffix = _SUFFIX.search(name.lower())
    return f"pool{suffix[0] if suffix else ''}"


def _check_size(name: str, path: Path, upload_limit: int) -> None:
    if _unpacks_beyond(path, most := _UNPACKED * upload_limit):
        raise HTTPException(
            413,
            f"{name} unpacks to over {most / MEGABYTE:,g} MB. "
            "Start the server on the file itself, with: faultsift serve FILE",
        )


def _tables(name: str, path: Path) -> list[str]:
    try:
        with zipfile.ZipFile(path) as archive:
            return list(filter(_TABLE.fullmatch, archive.namelist()))
    except Exception as error:
        raise FaultsiftError(f"{name} is not a whole zip file. Zip it again.") from error


def _unpack(name: str, received: Path, member: str, upload_limit: int) -> Path:
    table = received.with_name(plain_name(member))
    try:
        with zipfile.ZipFile(received) as archive, archive.open(member) as packed, table.open("wb") as file:
            shutil.copyfileobj(packed, file)
    except Exception as error:  # decompressors raise errors of every type
        raise FaultsiftError(
            f"Cannot unpack {member} from {name}. Zip it again, with no password."
        ) from error
    _check_size(name, table, upload_limit)
    return table


def _has_outputs(table: Path) -> bool:
    """Whether this trial copy, which is then removed, can be read as it stands."""
    try:
        return not inspect_file(table)["error"]
    except FaultsiftError:
        return False
    finally:
        table.unlink()


def _unpacks_beyond(path: Path, most: int) -> bool:
    """Whether a ZIP, gzip or Parquet file holds over `most` bytes. A damaged one is left to its reader."""
    with suppress(Exception), zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > most:
            return True
    with suppress(Exception), gzip.open(path) as stream:
        stream.seek(most)
        return bool(stream.read(1))
    with suppress(Exception), open_parquet(path) as file:
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        parts = (group.column(number) for group in groups for number in range(group.num_columns))
        return sum(max(p.total_uncompressed_size, _LEAST_PER_VALUE * p.num_values) for p in parts) > most
    return False
