"""The API that says what the model gets wrong. Each endpoint's docstring is its manual."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Query

from faultsift.labelling.explanations.worse_groups import find_worsenings
from faultsift.web.labelling.dependencies import SIGHTED, Pool
from faultsift.web.labelling.inputs import BRIEF_TEXT, Input, show

_EXAMPLES = 4
_EXAMPLE_TEXT = 300

router = APIRouter(prefix="/api/pools", tags=["Explaining"], dependencies=SIGHTED)

Count = Annotated[int, Query(ge=1, le=1000, description="How many.")]


@dataclass(frozen=True)
class ShownFaultType:
    name: str
    predicted: str
    label: str
    faults: int
    examples: list[Input]


@dataclass(frozen=True)
class ShownFaultTypes:
    total: int
    kinds: list[ShownFaultType]


@dataclass(frozen=True)
class ShownSlice:
    """`rate` is the share that fails, from `low` to `high`, and `elsewhere` that of the other inputs.

    `status` is "suspected" until random labels are drawn for it, and then "open", "confirmed" or "cleared".
    """

    description: str
    size: int
    labelled: int
    faults: int
    rate: float
    low: float
    high: float
    elsewhere: float
    elsewhere_low: float
    elsewhere_high: float
    status: str
    confirmed: bool
    similar: list[str]
    examples: list[Input]


@dataclass(frozen=True)
class ShownSuspect:
    input: Input
    label: str
    suggested: str
    score: float
    reviewed: bool


@dataclass(frozen=True)
class ShownSuspects:
    total: int
    suspects: list[ShownSuspect]


@router.get("/{pool}/kinds")
def fault_types(served: Pool, count: Count = 20) -> ShownFaultTypes:
    """The commonest fault types, with examples."""
    found = served.campaign.kinds()
    shown = [
        ShownFaultType(
            one.name,
            one.predicted,
            one.label,
            one.faults,
            [show(served, name, longest=_EXAMPLE_TEXT) for name in one.examples[:_EXAMPLES]],
        )
        for one in found[:count]
    ]
    return ShownFaultTypes(len(found), shown)


@router.get("/{pool}/modes")
def failure_modes(served: Pool) -> list[dict[Any, Any]]:
    """The faults found, grouped by notes, graders' reasons and replies, with their shares of all faults."""
    return served.campaign.failure_modes().to_dict("records")


@router.get("/{pool}/slices")
def slices(
    served: Pool, fresh: Annotated[bool, Query(description="If not, the last list will do.")] = True
) -> list[ShownSlice]:
    """Groups of inputs on which the model fails much more often, the worst first."""
    return [
        ShownSlice(
            **{str(name): value for name, value in one.items() if name not in ("ids", "examples")},
            examples=[show(served, name, longest=_EXAMPLE_TEXT) for name in one["examples"][:_EXAMPLES]],
        )
        for one in served.slices(fresh=fresh)
    ]


@router.get("/{pool}/suspects")
def suspects(
    served: Pool,
    offset: Annotated[int, Query(ge=0, description="How many to pass over.")] = 0,
    count: Count = 20,
) -> ShownSuspects:
    """The labels most likely to be wrong, each with a suggested class."""
    if served.campaign.given is None and not served.campaign.status().labelled:
        return ShownSuspects(0, [])
    found = served.campaign.suspects()
    shown = [
        ShownSuspect(
            show(served, one.id, longest=BRIEF_TEXT), one.label, one.suggested, one.score, one.reviewed
        )
        for one in found.iloc[offset : offset + count].itertuples()
    ]
    return ShownSuspects(len(found), shown)


@router.get("/{pool}/worse")
def worsenings(served: Pool) -> list[str]:
    """The classes and slices in which the model is worse than the baseline, once the audit can tell."""
    campaign = served.campaign
    if not campaign.change().supported:
        return []
    found = find_worsenings(campaign.assess(), 0.95, campaign.seed, served.pictures.find)
    return [one.text() for one in found]
