"""A pool as the server holds it: its campaign, its pictures, and what is worked out about it."""

import copy
import threading
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from starlette.exceptions import HTTPException

from faultsift.core.arrays import Bools
from faultsift.labelling.campaign import Campaign
from faultsift.outputs.blindness import Blindness
from faultsift.outputs.pictures import is_media
from faultsift.web.labelling.pictures import PictureSource

ORIGINAL = "original"
"""The attribute that holds the input from which another was made."""


@dataclass(frozen=True)
class PoolDescription:
    """`audit_share` holds where a request gives none. `choices` are the answers to pick from."""

    key: str
    name: str
    inputs: int
    classes: list[str]
    method: str
    audit_share: float
    task: str
    choices: list[str]
    tolerance: float | str | None
    baseline: bool
    fingerprint: str
    blind: bool


def check_sighted(blind: Blindness | None) -> None:
    if blind:
        raise HTTPException(403, "This would show what the model said, and labelling is blind.")


class ServedPool:
    blind: Blindness | None = None

    def __init__(
        self, key: str, name: str, file: Path, campaign: Campaign, pictures: PictureSource, audit_share: float
    ) -> None:
        self.key, self.name, self.campaign = key, name, campaign
        self.pictures, self.audit_share = pictures, audit_share
        self.attributes = campaign.pool.content.named("attributes")
        """The Arrow columns of those that may be sent."""
        campaign.find_picture = pictures.find
        self.date = datetime.fromtimestamp(file.stat().st_mtime, UTC)
        self.fingerprint = self._fingerprint()
        self._slices: list[dict[Hashable, Any]] | None = None
        self._known_slices: dict[str, list[str]] = {}
        self._slicing = threading.Lock()

    def describe(self) -> PoolDescription:
        pool = self.campaign.pool
        return PoolDescription(
            key=self.key,
            name=self.name,
            inputs=len(pool),
            classes=list(pool.classes),
            method=self.campaign.method,
            audit_share=self.audit_share,
            task=pool.task.name,
            choices=list(pool.task.choices),
            tolerance=pool.task.settings().get("tolerance"),
            baseline=self.campaign.baseline is not None,
            fingerprint=self.fingerprint,
            blind=bool(self.blind),
        )

    def blinded(self, blind: Blindness | None) -> "ServedPool":
        """The same for a blind labeller: as the server is told to be, or else with no attribute."""
        view, blind = copy.copy(self), blind or Blindness()
        view.blind, view.disputed = blind, self.disputed
        view.attributes = {name: column for name, column in self.attributes.items() if name in blind.show}
        return view

    def _fingerprint(self) -> str:
        """It outlasts a restart, but not a change of the inputs, the predictions or the campaign's file."""
        pool = self.campaign.pool
        digest = xxhash.xxh3_64(repr((str(self.campaign.path), pool.task.settings())).encode())
        said = pool.predicted  # the bytes of an array of objects are their addresses
        digest.update(ascii(said.tolist()).encode() if said.dtype == object else said.tobytes())
        for texts in (pool.ids, pool.input, pool.output):
            for text in () if texts is None else texts:
                digest.update(f"{text}\0".encode(errors="replace"))
        return digest.hexdigest()

    @cached_property
    def disputed(self) -> Bools:
        """The rows on which the baseline said something else."""
        baseline = self.campaign.assess().baseline
        return baseline.disputed if baseline else np.zeros(len(self.campaign.pool), bool)

    def text(self, row: int, *, original: bool = False) -> str | None:
        """An input's text or its picture's path, or that of the input that it was made from."""
        pool = self.campaign.pool
        if not original:
            return None if pool.input is None else pool.input[row]
        if ORIGINAL in self.attributes:
            text = self.attributes[ORIGINAL][row].as_py()
            return text if isinstance(text, str) else None
        source = row if pool.source is None else pool.row_of.get(pool.source[row], row)
        return None if source == row else self.text(source)

    def picture_file(self, row: int, *, original: bool = False) -> Path | None:
        text = self.text(row, original=original) if 0 <= row < len(self.campaign.pool) else None
        return self.pictures.find(text) if text and is_media(text) else None

    def slices(self, *, fresh: bool = True) -> list[dict[Hashable, Any]]:
        """The rows of `Campaign.slices` now, or unless `fresh`, when they were last looked for."""
        with self._slicing:
            if fresh or self._slices is None:
                self._slices = self.campaign.slices().to_dict("records")
                self._known_slices |= {found["description"]: found["ids"] for found in self._slices}
            return self._slices

    def slice_ids(self, description: str) -> list[str]:
        """A slice that was once listed stays known, since a page may still show it."""
        if description not in self._known_slices:
            self.slices()
        if (found := self._known_slices.get(description)) is None:
            raise HTTPException(404, "There is no such slice now. Choose one from the list of slices.")
        return found
