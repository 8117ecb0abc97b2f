"""``faultsift slices``."""

import shlex
from typing import Annotated, Any

import typer

from faultsift.cli.campaign.options import File
from faultsift.cli.options import Json, Labels, Panel, Pool, reads_tables
from faultsift.cli.printing import print_json, print_table
from faultsift.core.progress import note
from faultsift.outputs.readers.options import ReadOptions

PANEL = Panel.FIND

_HEADERS = ["", "slice", "status", "inputs", "faults / labels", "fault rate", "elsewhere", "examples"]


@reads_tables
def command(
    pool: Pool,
    labels: Labels = None,
    campaign: File = None,
    limit: Annotated[int, typer.Option(min=1, help="The most slices to list, besides tested ones.")] = 8,
    json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Name the groups of inputs in which the model fails much more often.

    The labels are a campaign's, or else --labels laid over the pool's own. They may be few.

    Example: faultsift slices pool.parquet
    """
    from faultsift.explain.slices import slices
    from faultsift.labelling.from_files import answers_for
    from faultsift.outputs.table import Outputs

    with answers_for(pool, campaign, labels, **reading) as answers:
        if isinstance(answers, Outputs):
            found = slices(answers, limit=limit, folder=pool.parent)
        else:
            found = answers.slices(limit=limit)
    rows = found.to_dict("records")
    if json:
        print_json({"slices": rows})
    elif not rows:
        print("No slice stands out. Attributes or `faultsift encode` may show one.")
        print("To search for one, label with `faultsift campaign next --steer 0.5 --count 25`.")
    else:
        print_table(_HEADERS, [_cells(number, row) for number, row in enumerate(rows, 1)], left=3)
    suspected = [number for number, row in enumerate(rows, 1) if _needs_labels(row)]
    if suspected and not isinstance(answers, Outputs):
        place = shlex.join([str(pool), *(["--campaign", str(campaign)] if campaign else [])])
        note(f"To settle a suspicion: faultsift campaign next {place} --slice {suspected[0]} --count 30")


def _needs_labels(row: dict[str, Any]) -> bool:
    return bool(row["status"] == "open" or (row["status"] == "suspected" and row["labelled"] < row["size"]))


def _cells(number: int, row: dict[str, Any]) -> list[str]:
    return [
        str(number),
        row["description"],
        row["status"],
        f"{row['size']:,}",
        f"{row['faults']:,} / {row['labelled']:,}",
        _rate(row["rate"], row["low"], row["high"]),
        _rate(row["elsewhere"], row["elsewhere_low"], row["elsewhere_high"]),
        " ".join(row["examples"][:3]),
    ]


def _rate(rate: float, low: float, high: float) -> str:
    return f"{rate:.0%} ({100 * low:.0f}–{100 * high:.0f})"
