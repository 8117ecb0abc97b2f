"""The API of answers: saving them, each for the version of its input that was seen, and finding them."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Literal, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from faultsift.core.errors import FaultsiftError, suggest
from faultsift.core.params import Params
from faultsift.labelling.answers import Label
from faultsift.labelling.campaign import Campaign
from faultsift.outputs.checks import shown
from faultsift.outputs.tasks.base import NoAnswer
from faultsift.web.labelling.dependencies import Pool
from faultsift.web.labelling.inputs import BRIEF_TEXT, LONGEST_TEXT, Input, class_numbers, show
from faultsift.web.labelling.served import ServedPool, check_sighted

router = APIRouter(prefix="/api/pools", tags=["Labelling"])

LEASE = 900
"""Seconds until the inputs of a labeller who vanished go to someone else."""

AnswerValue: TypeAlias = str | int | float | list[str | int]
By = Annotated[str | None, Field(max_length=200, description="Who labels. By default the server's user.")]


class VersionedAnswer(Params):
    id: str
    version: int = Field(description="The input's, as it was shown.")
    label: AnswerValue | None = Field(description="The answer, or null to take back this holder's last one.")
    note: str | None = Field(None, max_length=2000, description="A remark on a verdict.")
    correction: str | None = Field(None, max_length=20_000, description="What the model should have said.")
    baseline: Literal["pass", "fail"] | None = Field(
        None, description="The verdict on the baseline's output."
    )


class SaveRequest(Params):
    answers: list[VersionedAnswer] = Field(max_length=1000)
    by: By = None
    holder: str = Field(min_length=1, max_length=200, description="Any text that is this client's alone.")
    serial: int = Field(0, ge=0, description="With a higher one, a holder corrects its own answer unseen.")


class AnswerFilter(BaseModel):
    search: str = Field("", max_length=200, description="A part of the id, a text, a note or an attribute.")
    show: Literal["faults", "right", "skipped", "disputed", "fixed", "broken"] | None = Field(
        None, description="Only these. The last three need a baseline."
    )
    class_name: str | None = Field(
        None, alias="class", description="A class in the answer or the prediction."
    )
    by: str | None = Field(None, description="A labeller.")
    slice: str | None = Field(None, description="A slice's description.")
    offset: int = Field(0, ge=0, description="How many to pass over.")
    count: int = Field(50, ge=1, le=1000, description="How many inputs.")
    full: bool = Field(False, description="Whether long texts are given as for labelling.")


@dataclass(frozen=True)
class Saved:
    """The input as the file now has it, and why the answer was refused, if it was."""

    input: Input
    refused: str | None


@dataclass(frozen=True)
class FoundAnswers:
    total: int
    inputs: list[Input]
    labellers: list[str]


@router.post("/{pool}/answers")
def save_answers(served: Pool, request: SaveRequest) -> list[Saved]:
    """Record or take back answers, but for inputs that changed or went to someone else. Safe to repeat."""
    with served.campaign.transaction():
        refusals = [_save(served.campaign, answer, request) for answer in request.answers]
    return [Saved(show(served, one.id), why) for one, why in zip(request.answers, refusals, strict=True)]


@router.get("/{pool}/answers")
def search_answers(served: Pool, wanted: Annotated[AnswerFilter, Query()]) -> FoundAnswers:
    """The answered inputs that pass every filter, the latest first, a page at a time."""
    found = answers = [answer for answer in served.campaign.labels() if answer.copy_of is None]
    for passes in _tests(served, wanted):
        found = list(filter(passes, found))
    found = sorted(found, key=lambda answer: answer.time)[::-1]
    longest = LONGEST_TEXT if wanted.full else BRIEF_TEXT
    inputs = [show(served, answer.id, longest=longest) for answer in found[wanted.offset :][: wanted.count]]
    return FoundAnswers(len(found), inputs, sorted({answer.by for answer in answers}))


def _save(campaign: Campaign, answer: VersionedAnswer, request: SaveRequest) -> str | None:
    """Why the answer was refused, or None if it is on disk."""
    name, state, holder = answer.id, campaign.state(answer.id), request.holder
    last_holder, _, last_serial = (state.holder or "").rpartition("#")
    is_own, is_stale = last_holder == holder, state.version != answer.version
    if is_own and is_stale and request.serial <= int(last_serial):
        return None  # it was saved before, and the reply was lost
    if not is_own and (is_stale or answer.label is None):
        held = state.answer
        news = f"{held.by} has answered {shown(held.label)}" if held else "its answer has been taken back"
        lost = "Nothing was undone" if answer.label is None else "Your answer was not saved"
        return f"{lost}: since you saw {shown(name)}, {news}."
    if (lease := campaign.leases().get(name)) and lease.holder != holder and answer.label is not None:
        return f"Your answer was not saved: {shown(name)} has gone to {lease.by}."

    by, signed = request.by, f"{holder}#{request.serial}"
    if answer.label is None:
        campaign.undo([name], by=by, holder=signed)
        if campaign.state(name).answer is None:
            campaign.claim([name], by=by, holder=holder, lease=LEASE)
    elif answer.label == NoAnswer.UNSURE.value and (state.answer is None or state.answer.fault is None):
        campaign.skip([name], by=by, holder=signed)
    else:
        if state.answer and not lease:  # then even the same answer is kept, as a second look
            campaign.claim([name], by=by, holder=holder, lease=LEASE)
        campaign.record(
            {name: answer.label},
            by=by,
            holder=signed,
            notes={name: answer.note} if answer.note else {},
            corrections={name: answer.correction} if answer.correction else {},
            baseline={name: answer.baseline} if answer.baseline else {},
        )
    return None


def _tests(served: ServedPool, wanted: AnswerFilter) -> Iterator[Callable[[Label], object]]:
    pool = served.campaign.pool
    if wanted.show not in (None, "skipped") or (wanted.slice, wanted.class_name) != (None, None):
        check_sighted(served.blind)
    if wanted.by is not None:
        yield lambda answer: answer.by == wanted.by
    if wanted.show in ("disputed", "fixed", "broken"):
        yield lambda answer: served.disputed[pool.row_of[answer.id]]
    if wanted.show not in (None, "disputed"):
        fault = {"faults": True, "broken": True, "right": False, "fixed": False}.get(str(wanted.show))
        yield lambda answer: answer.fault is fault
    if wanted.show in ("fixed", "broken") and (now := served.campaign.assess()).baseline:
        judged, faults = now.old_faults
        changed = judged & (faults != now.faults)
        yield lambda answer: changed[pool.row_of[answer.id]]
    if wanted.slice is not None:
        members = set(served.slice_ids(wanted.slice))
        yield lambda answer: answer.id in members
    if wanted.class_name is not None:
        names = _names_class(served, wanted.class_name)
        yield lambda answer: names(answer.label) or names(answer.predicted)
    if words := wanted.search.strip().casefold():
        yield _mentions(served, words)


def _names_class(served: ServedPool, name: str) -> Callable[[str], bool]:
    pool = served.campaign.pool
    if name not in pool.classes:
        raise FaultsiftError(f"There is no class {shown(name)}. {suggest(name, pool.classes)}")
    if "boxes" in pool.task.holds:
        return cache(lambda text: text.startswith(f"{name} at ") or f"; {name} at " in text)
    number = pool.classes.index(name)
    return cache(lambda text: number in class_numbers(pool.task.parse(text)))


def _mentions(served: ServedPool, words: str) -> Callable[[Label], bool]:
    pool = served.campaign.pool
    output = None if served.blind and not pool.task.judges_output else pool.output
    kind = None if served.blind else pool.kind
    columns = [texts for texts in (pool.input, output, kind) if texts is not None]
    in_attributes = np.zeros(len(pool), bool)
    for column in served.attributes.values():
        with suppress(pa.ArrowException):  # lists and the like have no text
            found = pc.match_substring(column.cast(pa.large_string()), words, ignore_case=True)
            in_attributes |= found.fill_null(False).to_numpy()

    def mentions(answer: Label) -> bool:
        row = pool.row_of[answer.id]
        texts = (answer.id, answer.label, answer.note, answer.correction, *(texts[row] for texts in columns))
        return in_attributes[row] or any(words in text.casefold() for text in texts if text)

    return mentions
