"""``faultsift suspects``."""

from typing import Annotated

import typer

from faultsift.cli.campaign.options import File
from faultsift.cli.options import Labels, Out, Panel, Pool, reads_tables
from faultsift.outputs.readers.options import ReadOptions

PANEL = Panel.FIND


@reads_tables
def command(
    pool: Pool,
    labels: Labels = None,
    campaign: File = None,
    budget: Annotated[int | None, typer.Option(min=0, help="The most labels to list.")] = None,
    out: Out = None,
    *,
    reading: ReadOptions,
) -> None:
    """List the given labels, likeliest wrong first, as CSV: rank,id,label,suggested,score.

    The labels are the pool's own, with a campaign's answers or --labels laid over them.

    Example: faultsift suspects pool.parquet --budget 50
    """
    from faultsift.explain.suspects import suspects
    from faultsift.labelling.from_files import answers_for
    from faultsift.outputs.exchange.export import write_csv
    from faultsift.outputs.table import Outputs

    with answers_for(pool, campaign, labels, **reading) as answers:
        found = suspects(answers) if isinstance(answers, Outputs) else answers.suspects()
    write_csv(out, dict(found[:budget].items()))
