"""The pools that the server holds: the one that it was started on, and those uploaded to it."""

import hashlib
import json
import secrets
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from starlette.exceptions import HTTPException

from faultsift.core.errors import FaultsiftError
from faultsift.core.files import check_version, read_json, write_json
from faultsift.labelling.opening import count_answers, open_campaign
from faultsift.labelling.storage.places import campaign_path
from faultsift.outputs.readers.options import ReadOptions
from faultsift.web.labelling.pictures import FolderPictures, PictureSource, ZipPictures
from faultsift.web.labelling.served import ServedPool
from faultsift.web.labelling.unpacking import plain_name, table_in, unpack

SERVED = "main"
"""The key of the pool that the server was started on."""

_VERSION = 1
_MANIFEST = "upload.json"
"""Written last, so a folder without one is an upload that failed."""
_MOST_DRAFTS = 8


@dataclass(frozen=True)
class PoolListing:
    """`date` is when it was uploaded, or else when its file was written. `labels` counts its answers."""

    key: str
    name: str
    uploaded: bool
    date: datetime
    labels: int


@dataclass(frozen=True)
class Upload:
    """A file that was `received` under a `name`. Its `table` is the file itself, unless that is a zip."""

    name: str
    received: Path
    table: Path

    def named(self, message: str) -> str:
        """`message`, with the user's name for the file in place of the server's."""
        return message.replace(str(self.table), self.name).replace(str(self.received), self.name)


class PoolStore:
    """Each upload has a folder in `uploads`, named by its content and reading, with its campaign."""

    def __init__(
        self, uploads: Path, served: ServedPool | None, *, upload_limit: int, audit_share: float
    ) -> None:
        self.upload_limit = upload_limit
        self.has_served = served is not None
        self._uploads, self._audit_share = uploads.absolute(), audit_share
        self._open_pools = {SERVED: served} if served else {}
        self._drafts: dict[str, Upload] = {}
        self._opening = threading.Lock()

    def listings(self) -> list[PoolListing]:
        """The served pool, and then the uploads, the newest first."""
        listings = []
        for key, manifest in self._manifests().items():
            with suppress(FaultsiftError):  # opening it says what is wrong
                upload, date = _read_manifest(manifest), datetime.fromtimestamp(manifest.stat().st_mtime, UTC)
                listings.append(
                    PoolListing(key, upload.name, True, date, count_answers(campaign_path(upload.table)))
                )
        listings.sort(key=lambda listing: listing.date, reverse=True)
        if served := self._open_pools.get(SERVED):
            listings.insert(
                0, PoolListing(SERVED, served.name, False, served.date, served.campaign.status().spent)
            )
        return listings

    def get(self, key: str) -> ServedPool:
        """An upload is opened when it is first asked for."""
        if key not in self._open_pools:
            if (manifest := self._manifests().get(key)) is None:
                raise HTTPException(404, "There is no such pool. Upload it, or start the server on it.")
            with self._opening:
                if key not in self._open_pools:
                    self._open_pools[key] = self._open(key, _read_manifest(manifest), {})
        return self._open_pools[key]

    @contextmanager
    def receiving(self, name: str) -> Iterator[Path]:
        """Where to write a file for `add` or `add_draft`."""
        try:
            self._uploads.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".", dir=self._uploads) as folder:
                yield Path(folder, plain_name(name))
        except OSError as error:
            raise FaultsiftError(
                f"Cannot keep the upload in {self._uploads}: {error.strerror}. Change --uploads."
            ) from error

    def add_draft(self, name: str, received: Path) -> str:
        """Hold a file while the user sees how it is read, and return its key. The latest few are held."""
        table = unpack(name, received, self.upload_limit)
        folder = received.parent.replace(received.parent.with_name(f"{received.parent.name}.draft"))
        key = secrets.token_hex(8)
        with self._opening:
            self._drafts[key] = Upload(name, folder / received.name, folder / table.name)
            for old in list(self._drafts)[:-_MOST_DRAFTS]:
                shutil.rmtree(self._drafts.pop(old).table.parent, ignore_errors=True)
        return key

    def draft(self, key: str) -> Upload:
        if (upload := self._drafts.get(key)) is None:
            raise HTTPException(404, "The server no longer has that upload. Upload the file again.")
        return upload

    def add(self, name: str, received: Path) -> ServedPool:
        """Start a campaign on a file as it is read by default."""
        return self.start(Upload(name, received, unpack(name, received, self.upload_limit)), {})

    def start(self, upload: Upload, reading: ReadOptions) -> ServedPool:
        """Keep an upload, and start its campaign. The same file, read in the same way, resumes that."""
        with upload.received.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        if reading:
            digest.update(json.dumps(reading, sort_keys=True).encode())
        folder = self._uploads / (key := digest.hexdigest()[:16])
        with self._opening:
            if not (folder / _MANIFEST).exists():
                shutil.rmtree(folder, ignore_errors=True)
                kept = Upload(upload.name, folder / upload.received.name, folder / upload.table.name)
                try:
                    shutil.copytree(upload.table.parent, folder)
                    served = self._open(key, kept, reading)
                    files = {"file": kept.table.name, "received": kept.received.name}
                    write_json(folder / _MANIFEST, {"version": _VERSION, "name": upload.name, **files})
                except BaseException:
                    shutil.rmtree(folder, ignore_errors=True)
                    raise
                self._open_pools[key] = served
        return self.get(key)

    def close(self) -> None:
        for served in self._open_pools.values():
            served.campaign.close()
        for upload in self._drafts.values():
            shutil.rmtree(upload.table.parent, ignore_errors=True)

    def _manifests(self) -> dict[str, Path]:
        return {manifest.parent.name: manifest for manifest in self._uploads.glob(f"*/{_MANIFEST}")}

    def _open(self, key: str, upload: Upload, reading: ReadOptions) -> ServedPool:
        """A campaign remembers its `reading`."""
        try:
            campaign = open_campaign(upload.table, **reading)
        except FaultsiftError as error:
            raise FaultsiftError(upload.named(str(error))) from error
        pictures: PictureSource = FolderPictures()
        if upload.received != upload.table:
            pictures = ZipPictures(upload.received, table_in(upload.name, upload.received))
        return ServedPool(key, upload.name, upload.table, campaign, pictures, self._audit_share)


def _read_manifest(manifest: Path) -> Upload:
    stored = read_json(manifest)
    check_version(stored.get("version"), _VERSION, manifest)
    return Upload(
        stored["name"], *map(manifest.with_name, (stored.get("received", stored["file"]), stored["file"]))
    )
