"""The pools that the server holds: the one that it was started on, and those uploaded to it."""

import filecmp
import secrets
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import chain, count
from pathlib import Path
from typing import Unpack

from starlette.exceptions import HTTPException

from faultsift.core.errors import FaultsiftError
from faultsift.core.files import check_version, read_json, write_json
from faultsift.labelling.campaign import Campaign
from faultsift.labelling.from_files import count_answers, open_campaign
from faultsift.labelling.remembered import judged_alike
from faultsift.labelling.storage.places import campaign_path
from faultsift.outputs.blindness import Blindness
from faultsift.outputs.read import read_outputs
from faultsift.outputs.readers.options import ReadOptions
from faultsift.outputs.table import Outputs
from faultsift.ranking.cache import cache_folder
from faultsift.web.labelling.served import ServedPool
from faultsift.web.labelling.uploads import Upload, plain_name

SERVED = "main"
"""The key of the pool that the server was started on."""

_VERSION = 1
_MANIFEST = "upload.json"
"""Written last, so a folder without one is an upload that failed."""
_MOST_DRAFTS = 8
_REMOVED = "removed"


@dataclass(frozen=True)
class PoolListing:
    """`date` is when it was uploaded, or else when its file was written. `labels` counts its answers."""

    key: str
    name: str
    uploaded: bool
    date: datetime
    labels: int


class PoolStore:
    """Each upload has a folder in `uploads`, with its campaign."""

    def __init__(
        self,
        uploads: Path,
        served: ServedPool | None,
        *,
        upload_limit: int,
        audit_share: float,
        blind: Blindness | None = None,
    ) -> None:
        self.upload_limit, self.blind = upload_limit, blind
        self.has_served = served is not None
        self._uploads, self._audit_share = uploads.absolute(), audit_share
        self._open_pools = {SERVED: served} if served else {}
        self._drafts: dict[str, Upload] = {}
        self._opening = threading.RLock()

    def listings(self) -> list[PoolListing]:
        """The served pool, and then the uploads, the newest first."""
        listings = []
        for key, upload in self._kept().items():
            with suppress(FaultsiftError, OSError):
                date = datetime.fromtimestamp(upload.table.stat().st_mtime, UTC)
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
            with self._opening:
                if key not in self._open_pools:
                    self._open_pools[key] = self._open(key, self._upload(key))
        return self._open_pools[key]

    @contextmanager
    def receiving(self, name: str) -> Iterator[Path]:
        """Where to write a file for `Upload.of` or `add_draft`."""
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
        upload = Upload.of(name, received, self.upload_limit)
        folder = received.parent.replace(received.parent.with_name(f"{received.parent.name}.draft"))
        key = secrets.token_hex(8)
        with self._opening:
            self._drafts[key] = upload.within(folder)
            for old in list(self._drafts)[:-_MOST_DRAFTS]:
                shutil.rmtree(self._drafts.pop(old).table.parent, ignore_errors=True)
        return key

    def draft(self, key: str) -> Upload:
        if (upload := self._drafts.get(key)) is None:
            raise HTTPException(404, "The server no longer has that upload. Upload the file again.")
        return upload

    def twins(self, upload: Upload) -> list[PoolListing]:
        """The pools that were made of the very same file."""
        kept = self._kept()
        uploaded = (one for one in self.listings() if one.uploaded)
        return [
            one for one in uploaded if filecmp.cmp(kept[one.key].received, upload.received, shallow=False)
        ]

    def start(self, upload: Upload, reading: ReadOptions) -> ServedPool:
        """Keep an upload, and start its campaign. The same file, read as the same table, resumes it."""
        with self._opening:
            for twin in self.twins(upload):
                with suppress(FaultsiftError):
                    alike = judged_alike(upload.table, self._upload(twin.key).table, reading)
                    pool = read_outputs(upload.table, need_labels=False, **alike)
                    if _is_same(self.get(twin.key).campaign, pool):
                        return self.get(twin.key)
            taken = {listing.name for listing in self.listings()}
            names = chain([upload.name], (f"{upload.name} ({number})" for number in count(2)))
            folder = self._uploads / (key := secrets.token_hex(8))
            kept = replace(upload.within(folder), name=next(name for name in names if name not in taken))
            try:
                shutil.copytree(upload.table.parent, folder)
                served = self._open(key, kept, **reading)
                _write_manifest(kept)
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise
            self._open_pools[key] = served
        return served

    def rename(self, key: str, name: str) -> None:
        _write_manifest(replace(self._upload(key), name=name))
        if served := self._open_pools.get(key):
            served.name = name

    def remove(self, key: str) -> None:
        """The folder of a pool that has answers is only moved aside."""
        with self._opening:
            table = self._upload(key).table
            if served := self._open_pools.pop(key, None):
                served.campaign.close()
            shutil.rmtree(cache_folder(campaign_path(table)), ignore_errors=True)
            if count_answers(campaign_path(table)):
                (self._uploads / _REMOVED).mkdir(exist_ok=True)
                table.parent.rename(self._uploads / _REMOVED / key)
            else:
                shutil.rmtree(table.parent)

    def set_baseline(
        self, key: str, baseline: Upload, own: ReadOptions | None = None, **reading: Unpack[ReadOptions]
    ) -> ServedPool:
        """The campaign remembers it, with its `own` reading. One that is refused changes nothing."""
        with self._opening:
            upload = self._upload(key)
            if filecmp.cmp(upload.table, baseline.table, shallow=False):
                raise FaultsiftError(f"{baseline.name} is this pool's own file. Choose the older model's.")
            file = upload.table.with_name(f"baseline-{secrets.token_hex(4)}-{baseline.table.name}")
            shutil.copyfile(baseline.table, file)
            try:
                self._open_pools[key] = self._open(key, upload, file, own, **reading)
            except FaultsiftError as error:
                file.unlink()
                raise FaultsiftError(replace(baseline, table=file).named(str(error))) from error
        return self.get(key)

    def close(self) -> None:
        for served in self._open_pools.values():
            served.campaign.close()
        for upload in self._drafts.values():
            shutil.rmtree(upload.table.parent, ignore_errors=True)

    def _manifests(self) -> dict[str, Path]:
        return {manifest.parent.name: manifest for manifest in self._uploads.glob(f"*/{_MANIFEST}")}

    def _kept(self) -> dict[str, Upload]:
        kept = {}
        for key, manifest in self._manifests().items():
            with suppress(FaultsiftError):  # opening it says what is wrong
                kept[key] = _read_manifest(manifest)
        return kept

    def _upload(self, key: str) -> Upload:
        if (manifest := self._manifests().get(key)) is None:
            raise HTTPException(404, "There is no such pool. Upload it, or start the server on it.")
        return _read_manifest(manifest)

    def _open(
        self,
        key: str,
        upload: Upload,
        baseline: Path | None = None,
        own: ReadOptions | None = None,
        **reading: Unpack[ReadOptions],
    ) -> ServedPool:
        """A campaign remembers its `reading`, and the baseline's `own`."""
        try:
            campaign = open_campaign(upload.table, baseline=baseline, baseline_reading=own, **reading)
        except FaultsiftError as error:
            raise FaultsiftError(upload.named(str(error))) from error
        return ServedPool(key, upload.name, upload.table, campaign, upload.pictures(), self._audit_share)


def _is_same(campaign: Campaign, pool: Outputs) -> bool:
    own = campaign.pool if campaign.given is None else campaign.pool.with_labels(campaign.given, encoded=True)
    return own.task == pool.task and own.to_pandas().equals(pool.to_pandas())


def _write_manifest(upload: Upload) -> None:
    files = {"file": upload.table.name, "received": upload.received.name, "member": upload.member}
    write_json(upload.table.with_name(_MANIFEST), {"version": _VERSION, "name": upload.name, **files})


def _read_manifest(manifest: Path) -> Upload:
    stored = read_json(manifest)
    check_version(stored.get("version"), _VERSION, manifest)
    received, table = map(manifest.with_name, (stored.get("received", stored["file"]), stored["file"]))
    return Upload(stored["name"], received, table, stored.get("member"))
