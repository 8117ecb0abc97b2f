"""``faultsift report``."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from faultsift.cli.campaign.options import Require
from faultsift.cli.options import Labels, Method, Panel, Pool, Reference, Seed, reads_tables
from faultsift.outputs.readers.options import ReadOptions

PANEL = Panel.FIND


@reads_tables
def command(
    pool: Pool,
    method: Method = "sift",
    reference: Reference = None,
    labels: Labels = None,
    budget: Annotated[int, typer.Option(min=1, max=10_000, help="How many likely faults to list.")] = 100,
    seed: Seed = 0,
    out: Annotated[Path, typer.Option("--out", help="The HTML file to write.")] = Path("report.html"),
    campaign: Annotated[
        Path | None, typer.Option("--campaign", help="A campaign's file, whose answers and audit are used.")
    ] = None,
    require: Require = None,
    *,
    reading: ReadOptions,
) -> None:
    """Write a page on one model: accuracy, slices, likeliest faults, suspect labels and coverage.

    It uses the pool's own labels and those in --labels, or else a campaign's. The page is one file, and
    opens offline.

    Example: faultsift report pool.parquet --reference reference.parquet
    """
    from faultsift.core.errors import FaultsiftError
    from faultsift.core.progress import note
    from faultsift.core.wording import counted
    from faultsift.labelling.from_files import count_answers, open_campaign
    from faultsift.labelling.remembered import as_remembered, find_campaign
    from faultsift.outputs.exchange.labels import read_labelled
    from faultsift.outputs.read import per_file, read_lean
    from faultsift.reporting.inspection.report import report

    if campaign and labels:
        raise FaultsiftError("Give --labels or --campaign, not both. A campaign can import a labels file.")
    reading = reading if campaign else as_remembered(pool, reading)
    for_pool, _, for_reference = per_file(reading, pool, labels, reference)
    notes = []
    if not campaign and (beside := find_campaign(pool)) and (count := count_answers(beside)):
        notes.append(f"{beside} has {counted(count, 'answer')}, not used here. To use them, give --campaign.")
        note(notes[0])
    known = read_lean(reference, **for_reference) if reference else None
    write = partial(
        report,
        reference=known,
        require=require or None,
        method=method,
        budget=budget,
        seed=seed,
        out=out,
        folder=pool.parent,
        title=pool.name,
    )
    if campaign:
        with open_campaign(pool, campaign, create=False, ranking=False, remember=False, **for_pool) as opened:
            write(opened.pool, campaign=opened)
    else:
        write(read_labelled(pool, labels, lean=True, **reading), notes=notes)
    print(f"Report: {out}")
