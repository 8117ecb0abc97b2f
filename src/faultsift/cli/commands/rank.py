"""``faultsift rank``."""

from pathlib import Path
from typing import Annotated

import typer

from faultsift.cli.options import Labels, Method, Out, Panel, Pool, Reference, Seed, reads_tables
from faultsift.core.errors import FaultsiftError
from faultsift.core.progress import note
from faultsift.core.wording import counted
from faultsift.outputs.readers.options import ReadOptions

PANEL = Panel.FIND


@reads_tables
def command(
    pool: Pool,
    method: Method = "sift",
    reference: Reference = None,
    labels: Labels = None,
    campaign: Annotated[
        Path | None, typer.Option(help="A campaign's file, whose answers serve in place of --labels.")
    ] = None,
    budget: Annotated[int | None, typer.Option(min=0, help="The most inputs to list.")] = None,
    seed: Seed = 0,
    out: Out = None,
    *,
    reading: ReadOptions,
) -> None:
    """List inputs, likeliest fault first, as CSV: rank,id,predicted,score.

    Inputs in --labels or --campaign are learned from and left out. The pool's own labels are ignored.

    Example: faultsift rank pool.parquet --labels labels.csv --budget 100 --out next.csv
    """
    from faultsift.outputs.exchange.export import write_csv
    from faultsift.ranking.base import RANKERS
    from faultsift.ranking.rank import rank_columns
    from faultsift.ranking.streaming import rank_file

    ranker = RANKERS.create(method)
    if campaign is None:
        if labels is None:
            _mention_campaign(pool)
        write_csv(out, rank_file(ranker, pool, labels, reference, budget=budget, seed=seed, **reading))
        return
    if labels is not None:
        raise FaultsiftError("--labels and --campaign are two sources of answers. Give one.")

    from faultsift.labelling.from_files import open_campaign
    from faultsift.outputs.read import per_file, read_outputs

    for_pool, for_reference = per_file(reading, pool, reference)
    known = read_outputs(reference, **for_reference) if reference else None
    with open_campaign(pool, campaign, create=False, ranking=False, remember=False, **for_pool) as opened:
        answered = opened.labelled()
        rows = answered.rows(label.id for label in opened.labels())
    given = answered.content.labels[rows]
    columns = rank_columns(
        ranker, answered.without_labels(), known, rows, given, budget=budget, seed=seed, campaign=opened.path
    )
    write_csv(out, columns)


def _mention_campaign(pool: Path) -> None:
    from faultsift.labelling.storage.places import campaign_path

    if (beside := campaign_path(pool)).is_file():
        from faultsift.labelling.from_files import count_answers  # which costs an import of all that labels

        if count := count_answers(beside):
            note(f"{beside} has {counted(count, 'answer')}. To rank with its answers, give --campaign.")
