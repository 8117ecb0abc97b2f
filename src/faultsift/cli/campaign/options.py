"""Options of the commands that open a campaign. Those left out are the ones that it was last given."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from faultsift.cli.options import Reference, with_options
from faultsift.core.errors import FaultsiftError, listing, suggest
from faultsift.core.progress import note
from faultsift.outputs.blindness import Blindness
from faultsift.outputs.readers.options import ReadOptions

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
By = Annotated[str | None, typer.Option("--by", help="Who labels. By default your login name.")]
Ids = Annotated[list[str] | None, typer.Option("--id", help="An input's id. Repeatable.")]

AUDIT_SHARE = 0.2


@dataclass(frozen=True)
class Setup:
    """The arguments of `open_campaign` that the commands which hand inputs out all take."""

    require: Require = None
    path: File = None
    baseline: Baseline = None
    no_baseline: NoBaseline = False
    method: Method = None
    reference: Reference = None
    seed: Seed = None


def _blindness(
    blind: Annotated[
        bool,
        typer.Option(
            "--blind", help="Hide attributes, and all that models said but an output that is judged."
        ),
    ] = False,
    show: Annotated[
        list[str] | None, typer.Option("--show", help="Label blind, but show this attribute. Repeatable.")
    ] = None,
) -> Blindness | None:
    return Blindness(tuple(show or ())) if blind or show else None


hands_out = with_options(blind=_blindness, setup=Setup)
"""Gives a command the options behind its parameters ``blind`` and ``setup``."""


def share_for(campaign: "Campaign", given: float | None) -> float:
    """The audit's share of what is handed out."""
    from faultsift.labelling.gate.memory import check_kept

    if given is not None:
        return given
    is_open = any(one.verdict == "undecided" for one in check_kept(campaign.assess(), campaign.requirements))
    return 1 if is_open else AUDIT_SHARE


def check_baseline(pool: Path, baseline: Path | None) -> None:
    """Refuse the pool's own path. A copy or a link may be a model that has not changed."""
    if baseline and baseline.absolute() == pool.absolute():
        raise FaultsiftError(
            f"{baseline} is given as both the new model and its baseline. Name the older model's outputs."
        )


def advise_audit(
    pool: Path, flags: Iterable[tuple[str, object]], reading: ReadOptions, count: int, again: str
) -> None:
    """Print the command that hands out a batch of the audit, with those `flags` that have a value."""
    flags = [*flags, *((name.replace("_", "-"), _typed(value)) for name, value in reading.items())]
    flags += [("audit-share", 1), ("count", count), ("out", "batch.csv")]
    words = [str(word) for name, value in flags if value for word in (f"--{name}", value)]
    command = shlex.join(["faultsift", "campaign", "next", str(pool), *words])
    note(f"Get labels with `{command}`. Fill them in, run `faultsift campaign import`, and ask {again}.")


def _typed(value: object) -> str:
    if isinstance(value, dict):
        return ",".join(f"{name}={each}" for name, each in value.items())
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def check_shown(campaign: "Campaign", blind: Blindness) -> None:
    """Refuse to show an attribute that the pool lacks, and name those that stay hidden."""
    names = campaign.pool.content.named("attributes")
    for name in blind.show:
        if name not in names:
            raise FaultsiftError(f"The pool has no attribute {name!r} to --show. {suggest(name, names)}")
    if hidden := [name for name in names if name not in blind.show]:
        note(f"Hidden, since they may hold a model's view: {listing(hidden)}. To keep one, give --show NAME.")
