"""The API of uploads. Each endpoint's docstring is its manual."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, cast

from fastapi import APIRouter, Depends, Query, Request
from pydantic import Field

from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.params import Params
from faultsift.core.wording import counted
from faultsift.outputs.inspection import inspect_file
from faultsift.outputs.pictures import is_media, is_sound
from faultsift.outputs.read import read_outputs
from faultsift.outputs.readers.options import ReadOptions, parse_threshold
from faultsift.outputs.table import Outputs
from faultsift.web.downloads import BYTES
from faultsift.web.labelling.dependencies import Pools
from faultsift.web.labelling.served import PoolDescription
from faultsift.web.labelling.uploads import Upload

_FILE_BODY = {"requestBody": {"content": {"application/octet-stream": BYTES}}}
_OF_CLIPS = "It names clips. If a model wrote down what they say, give --task transcript."
_UNREAD: dict[str, Any] = {
    "columns": [],
    "roles": {},
    "task": None,
    "rows": None,
    "classes": [],
    "first_rows": [],
    "notes": [],
    "readings": [],
}

router = APIRouter(prefix="/api", tags=["Uploading"])

FileName = Annotated[
    str, Query(min_length=1, max_length=255, description="The file's name, with its suffix.")
]


class ReadingRequest(Params):
    columns: str | dict[str, str | list[str]] | None = Field(
        None, description="Columns by role, as for --columns."
    )
    task: str | None = Field(None, max_length=200, description="By default, what the columns show.")
    first_label: Literal[0, 1] = Field(0, description="The number of the first class.")
    tolerance: float | str | None = Field(
        None, description='A regression\'s: a number, or a share such as "10%".'
    )
    threshold: float | list[float] | str | None = Field(None, description="As for --threshold.")
    encoding: str | None = Field(None, max_length=200, description="A text file's.")
    rows: str | None = Field(None, max_length=1000, description="The path to the rows in a nested file.")

    def options(self) -> ReadOptions:
        options = cast(ReadOptions, self.model_dump(exclude_defaults=True))
        if self.threshold is not None:
            options["threshold"] = parse_threshold(self.threshold)
        return options


class NameRequest(Params):
    name: str = Field(min_length=1, max_length=255, description="What the pool is called.")


class BaselineRequest(Params):
    upload: str = Field(description="The key of an upload that has not started.")
    match: Literal["id", "content"] | None = Field(None, description="How its inputs are found in the pool.")
    reading: ReadingRequest | None = Field(None, description="How it is read. By default, as the pool is.")


@dataclass(frozen=True)
class UploadKey:
    key: str


async def _received(request: Request, store: Pools, name: FileName) -> AsyncIterator[Path]:
    with store.receiving(name) as path:
        with path.open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)
        yield path


Received = Annotated[Path, Depends(_received)]


@router.post("/pools", openapi_extra=_FILE_BODY)
def upload_pool(store: Pools, name: FileName, received: Received) -> PoolDescription:
    """Upload a model's outputs, as the request's whole body. The same file again resumes its campaign."""
    return store.start(Upload.of(name, received, store.upload_limit), {}).describe()


@router.post("/uploads", openapi_extra=_FILE_BODY)
def upload_draft(store: Pools, name: FileName, received: Received) -> UploadKey:
    """The same, but nothing starts yet. It may be a zip of one table and its pictures."""
    return UploadKey(store.add_draft(name, received))


@router.post("/uploads/{upload}/reading")
def read_draft(store: Pools, upload: str, reading: ReadingRequest) -> dict[str, Any]:
    """How an upload is read with these options, as by faultsift inspect --json, and its earlier pools."""
    draft = store.draft(upload)
    try:
        found = inspect_file(draft.table, **reading.options())
    except FaultsiftError as error:
        found = {**_UNREAD, "error": str(error)}
    warning, pool = None, None
    if not found["error"]:
        pool = read_outputs(draft.table, need_labels=False, **reading.options())
        warning = _missing_media(draft, pool)
        try:
            pool.task.check_judges()
        except FaultsiftError as error:
            found["error"] = str(error)
    has_clips = any(is_sound(sample) for column in found["columns"] for sample in column["samples"])
    if has_clips and not reading.task and (pool is None or pool.task.judges_output):
        found["notes"] = [*found["notes"], _OF_CLIPS]
    return found | {
        "file": draft.name,
        "error": found["error"] and draft.named(found["error"]),
        "notes": list(map(draft.named, found["notes"])),
        "warning": warning,
        "has_own_roles": draft.is_ours(),
        "pools": store.twins(draft),
    }


@router.post("/uploads/{upload}/start")
def start_draft(store: Pools, upload: str, reading: ReadingRequest) -> PoolDescription:
    """Make a pool of an upload, read with these options."""
    return store.start(store.draft(upload), reading.options()).describe()


@router.post("/pools/{pool}/rename", status_code=204)
def rename_pool(store: Pools, pool: str, wanted: NameRequest) -> None:
    """Give an uploaded pool another name."""
    store.rename(pool, wanted.name)


@router.post("/pools/{pool}/remove", status_code=204)
def remove_pool(store: Pools, pool: str) -> None:
    """Remove an uploaded pool. If it has answers, its folder is kept under "removed" among the uploads."""
    store.remove(pool)


@router.post("/pools/{pool}/baseline")
def set_baseline(store: Pools, pool: str, wanted: BaselineRequest) -> PoolDescription:
    """Compare an uploaded pool with an older model's outputs on the same inputs."""
    own = wanted.reading.options() if wanted.reading else None
    return store.set_baseline(pool, store.draft(wanted.upload), own, match=wanted.match).describe()


def _missing_media(draft: Upload, pool: Outputs) -> str | None:
    pictures = draft.pictures()
    named = [text for text in (() if pool.input is None else pool.input) if text and is_media(text)]
    if not (missing := [text for text in named if not pictures.has(text)]):
        return None
    noun, verb, why = "picture", "shown", pictures.missing
    if is_sound(missing[0]):
        noun, verb, why = "clip", "played", why.replace("image", "clip")
    return f"{len(missing):,} of {counted(len(named), noun)} cannot be {verb}: {listing(missing, 3)}. {why}"
