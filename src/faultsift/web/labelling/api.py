"""The labelling API. Each endpoint's docstring is its manual."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import Field

from faultsift.core.params import Params
from faultsift.datasets.sounds import playable
from faultsift.labelling.answers import Label
from faultsift.labelling.campaign import Campaign
from faultsift.labelling.status import Status
from faultsift.web.downloads import BYTES, Csv, download, picture
from faultsift.web.labelling.answers_api import LEASE, AnswerValue, By
from faultsift.web.labelling.dependencies import SIGHTED, Pool, Pools
from faultsift.web.labelling.inputs import Input, show
from faultsift.web.labelling.pools import PoolListing
from faultsift.web.labelling.served import PoolDescription, ServedPool, check_sighted

_PICTURES: dict[int | str, dict[str, object]] = {200: {"content": {"image/png": BYTES, "image/jpeg": BYTES}}}
_SOUNDS: dict[int | str, dict[str, object]] = {200: {"content": {"audio/wav": BYTES}}}


class Search(Params):
    """How the Slices page searches. Its `first` labels are ordinary ones, and the others are `steered`."""

    first: int = 100
    audit_share: float = 0.6
    steered: int = 200
    batch: int = 25
    """Steering is slow, so the page asks for this many at a time."""


SEARCH = Search()

router = APIRouter(prefix="/api/pools", tags=["Labelling"])

Holder = Annotated[str | None, Field(max_length=200, description="Any text that is this client's alone.")]


class NextRequest(Params):
    count: int = Field(1, ge=1, le=1000, description="How many inputs.")
    audit_share: float | None = Field(
        None, ge=0, le=1, description="The share drawn at random. By default the server's."
    )
    steer: float = Field(0, ge=0, le=1, description="The share chosen to search for slices.")
    search: bool = Field(False, description="Whether both shares are those of the Slices page's search.")
    by: By = None
    holder: Holder = None
    keep: list[str] | None = Field(None, description="With it, the holder lets go of all but these first.")
    slice: str | None = Field(None, description="A slice's description, for random inputs of it.")
    alike: bool = Field(False, description="Whether all have one prediction. None is then an audit input.")
    skipped: list[str] | None = Field(None, description="With it, skipped inputs come again, but for these.")


class LabelsRequest(Params):
    labels: dict[str, AnswerValue] = Field(
        description='By id: a class or "none of these"; classes; a number; "pass" or "fail"; or "unsure".'
    )
    by: By = None


class IdsRequest(Params):
    ids: list[str] = Field(description="The inputs' ids.")
    by: By = None


class ReleaseRequest(Params):
    ids: list[str] | None = Field(None, description="The inputs' ids. By default all that are out.")
    by: str | None = Field(None, max_length=200, description="Whose. By default anyone's.")
    holder: Holder = None
    keep: list[str] = Field([], description="Ids that stay out.")


@router.get("")
def list_pools(store: Pools) -> list[PoolListing]:
    """The pools. The one that the server was started on has the key "main"."""
    return store.listings()


@router.get("/{pool}")
def describe_pool(served: Pool) -> PoolDescription:
    """A pool's size, task, classes and ranker. Any request about it may add ?fingerprint= to insist on it."""
    return served.describe()


@router.post("/{pool}/next")
def hand_out(served: Pool, wanted: NextRequest) -> list[Input]:
    """The inputs most worth labelling, with audit inputs mixed in. Nobody else gets them for 15 minutes."""
    if wanted.holder and wanted.keep is not None:
        release(served, ReleaseRequest(ids=None, by=None, holder=wanted.holder, keep=wanted.keep))
    return [show(served, name) for name in _choose(served, wanted)]


@router.get("/{pool}/input")
def read_input(served: Pool, id: Annotated[str, Query(description="The input's id.")]) -> Input:
    """One input, with any answer. It is not handed out."""
    return show(served, id)


@router.post("/{pool}/labels", status_code=204)
def record(served: Pool, answers: LabelsRequest) -> None:
    """Record answers: all or none. They are on disk before the reply. A new one corrects an earlier one."""
    served.campaign.record(answers.labels, by=answers.by)


@router.post("/{pool}/skip", status_code=204)
def skip(served: Pool, named: IdsRequest) -> None:
    """Answer "unsure" for these inputs."""
    served.campaign.skip(named.ids, by=named.by)


@router.post("/{pool}/undo")
def undo(served: Pool, named: IdsRequest) -> list[Input]:
    """Take back the last answer to each of these inputs, and hand them back."""
    return [show(served, name) for name in served.campaign.undo(named.ids, by=named.by, lease=LEASE)]


@router.post("/{pool}/release")
def release(served: Pool, held: ReleaseRequest) -> list[str]:
    """Let inputs that are out and unanswered be handed out again. Returns their ids."""
    with served.campaign.transaction():
        leases, kept = served.campaign.leases(), set(held.keep)
        ids = [name for name in (leases if held.ids is None else held.ids) if name not in kept]
        if held.holder is not None:
            ids = [name for name in ids if name in leases and leases[name].holder == held.holder]
        return served.campaign.release(ids, by=held.by)


@router.get("/{pool}/status")
def status(
    served: Pool,
    anytime: Annotated[
        bool, Query(description="Whether intervals hold however often they are read.")
    ] = False,
) -> Status:
    """Counts, the curve of faults against answers, the accuracy and any change, with 95 % intervals."""
    found = served.campaign.status(anytime=anytime)
    return replace(found, graders=[], curve=[]) if served.blind else found


@router.get("/{pool}/labels", dependencies=SIGHTED)
def list_labels(served: Pool) -> list[Label]:
    """The answers that hold, in the order that they were first given."""
    return served.campaign.labels()


@router.get("/{pool}/labels.csv", response_class=Csv, dependencies=SIGHTED)
def export_labels(served: Pool) -> Response:
    """The same as a CSV file, which other commands take as their labels."""
    return download("labels.csv", served.campaign.export)


@router.get("/{pool}/coco.json")
def export_boxes(served: Pool) -> Response:
    """A detector's answers as a COCO file."""
    if "boxes" not in served.campaign.pool.task.holds:
        raise HTTPException(404, "This pool has no boxes. Export its labels.csv.")
    return download("coco.json", served.campaign.export, "application/json")


@router.get("/{pool}/images/{row}", response_class=Response, responses=_PICTURES)
def image(served: Pool, row: int) -> Response:
    """The image of the input in this row. An upload has only those in its zip."""
    return _picture(served.picture_file(row))


@router.get("/{pool}/images/{row}/original", response_class=Response, responses=_PICTURES)
def original_image(served: Pool, row: int) -> Response:
    """The image that this row's was made from."""
    return _picture(served.picture_file(row, original=True))


@router.get("/{pool}/sounds/{row}", response_class=Response, responses=_SOUNDS)
def sound(served: Pool, row: int) -> Response:
    """The clip of the input in this row. An upload has only those in its zip."""
    return _sound(served.picture_file(row))


@router.get("/{pool}/sounds/{row}/original", response_class=Response, responses=_SOUNDS)
def original_sound(served: Pool, row: int) -> Response:
    """The clip that this row's was made from."""
    return _sound(served.picture_file(row, original=True))


def _choose(served: ServedPool, wanted: NextRequest) -> list[str]:
    campaign, pool = served.campaign, served.campaign.pool
    taker: dict[str, Any] = {"by": wanted.by, "holder": wanted.holder, "lease": LEASE}
    if wanted.alike or wanted.slice is not None:
        check_sighted(served.blind)
    if wanted.slice is not None:
        return campaign.audit(wanted.count, among=served.slice_ids(wanted.slice), **taker)
    if wanted.skipped is not None:
        with campaign.transaction():
            passed = {*wanted.skipped, *campaign.leases()}
            unsure = (one.id for one in campaign.labels() if one.fault is None and one.copy_of is None)
            return campaign.claim([name for name in unsure if name not in passed][: wanted.count], **taker)
    if wanted.search:
        status = campaign.status()
        is_begun = status.labelled + status.given + len(wanted.keep or ()) >= SEARCH.first
        return campaign.next(wanted.count, audit_share=SEARCH.audit_share, steer=int(is_begun), **taker)
    if not wanted.alike:
        share = served.audit_share if wanted.audit_share is None else wanted.audit_share
        owed = []
        if share == 1 and campaign.asked.keep_fixed:
            owed = campaign.claim(_once_fixed(campaign)[: wanted.count], **taker)
        return owed + campaign.next(wanted.count - len(owed), audit_share=share, steer=wanted.steer, **taker)
    if not (first := campaign.next(1, **taker)):
        return []
    groups = pool.task.output_groups(pool)
    alike = pool.ids[groups == groups[pool.row_of[first[0]]]].tolist()
    return first + campaign.next(wanted.count - 1, among=alike, **taker)


def _once_fixed(campaign: Campaign) -> list[str]:
    """The fixed faults on which the last gate waits for a new answer. No audit would draw just those."""
    out = campaign.leases()
    fixed = (name for name in campaign.assess().fixed or () if name in campaign.pool.row_of)
    return [name for name in fixed if name not in out and campaign.state(name).answer is None]


def _sound(path: Path | None) -> Response:
    if path:
        with suppress(OSError):
            return Response(playable(path, "wav"), media_type="audio/wav")
    raise HTTPException(404, "This input has no clip that can be read. WAV, FLAC, MP3 and Ogg can be.")


def _picture(path: Path | None) -> Response:
    if path:
        with suppress(OSError):
            return picture(path)
    raise HTTPException(404, "This input has no image that can be read.")
