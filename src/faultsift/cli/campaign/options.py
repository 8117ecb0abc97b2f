"""Options of the commands that open a campaign. Those left out are the ones that it was last given."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from faultsift.core.errors import FaultsiftError, listing, suggest
from faultsift.core.progress import note

if TYPE_CHECKING:
    from faultsift.labelling.campaign import Campaign

File = Annotated[
    Path | None,
    typer.Option(
        "--campaign", help="The campaign's file. By default `NAME.campaign.sqlite`, beside the pool."
    ),
]
Method = Annotated[
    str | None, typer.Option("--method", help="A ranker, with any options. By default the last, or `sift`.")
]
Seed = Annotated[
    int | None,
    typer.Option("--seed", min=0, help="The seed of every random choice. By default the last, or 0."),
]
Baseline = Annotated[
    Path | None,
    typer.Option("--baseline", help="An older model's outputs on the same inputs, to compare with."),
]
NoBaseline = Annotated[
    bool, typer.Option("--no-baseline", help="Forget the baseline, so that the audit covers the whole pool.")
]
Confidence = Annotated[float, typer.Option("--confidence", help="Of the intervals, between 0 and 1.")]
AuditShare = Annotated[
    float | None,
    typer.Option(
        "--audit-share",
        min=0,
        max=1,
        help="The share of inputs drawn at random. By default 0.2, or 1 while a requirement is open.",
    ),
]
Require = Annotated[
    list[str] | None,
    typer.Option(
        "--require",
        help="Such as `'recall:hate >= 0.8'`. Repeatable. A campaign remembers them, until `--require none`.",
    ),
]
Steer = Annotated[
    float,
    typer.Option("--steer", min=0, max=1, help="The share of inputs chosen to test suspected slices."),
]
Blind = Annotated[
    bool,
    typer.Option("--blind", help="Hide attributes, and all that models said but an output that is judged."),
]
Show = Annotated[
    list[str] | None, typer.Option("--show", help="Label blind, but show this attribute. Repeatable.")
]
By = Annotated[str | None, typer.Option("--by", help="Who labels. By default your login name.")]
Ids = Annotated[list[str] | None, typer.Option("--id", help="An input's id. Repeatable.")]

AUDIT_SHARE = 0.2


def share_for(campaign: "Campaign", given: float | None) -> float:
    """The audit's share of what is handed out."""
    from faultsift.labelling.gate.memory import check_kept

    if given is not None:
        return given
    is_open = any(one.verdict == "undecided" for one in check_kept(campaign.assess(), campaign.requirements))
    return 1 if is_open else AUDIT_SHARE


def shown_blind(campaign: "Campaign", blind: bool, show: list[str] | None) -> list[str] | None:
    """The attributes that a blind labeller still sees, or None if labelling is not blind."""
    if not (blind or show):
        return None
    names, show = campaign.pool.content.named("attributes"), show or []
    for name in show:
        if name not in names:
            raise FaultsiftError(f"The pool has no attribute {name!r} to --show. {suggest(name, names)}")
    if hidden := [name for name in names if name not in show]:
        note(f"Hidden, since they may hold a model's view: {listing(hidden)}. To keep one, give --show NAME.")
    return show
