"""``faultsift opinion``."""

from pathlib import Path
from typing import Annotated

import typer

from faultsift.cli.options import Json, Panel, Pool, reads_tables
from faultsift.cli.printing import print_json, printable
from faultsift.outputs.readers.options import ReadOptions

PANEL = Panel.FIND


@reads_tables
def command(
    pool: Pool,
    others: Annotated[
        list[Path], typer.Argument(metavar="OTHER...", help="Other models' outputs on the same inputs.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            help="The file to write. By default POOL if faultsift wrote it, else POOL.opinions.parquet."
        ),
    ] = None,
    json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Keep other models' outputs in a pool, each under its file's name, and say how often they differ.

    Example: faultsift opinion pool.parquet old.parquet
    """
    from faultsift.core.files import check_distinct
    from faultsift.outputs.checks import located
    from faultsift.outputs.read import per_file, read_outputs
    from faultsift.outputs.storage.format import extended_path, parquet_path

    own, *theirs = per_file(reading, pool, *others)
    outputs = read_outputs(pool, need_labels=False, **own)
    check_distinct(out := parquet_path(out or extended_path(pool, "opinions")), *others)
    stems = [path.stem for path in others]
    names = stems if len(set(stems)) == len(stems) else list(map(str, others))
    for path, name, options in zip(others, names, theirs, strict=True):
        with located(path):
            other = read_outputs(path, need_labels=False, **options)
            outputs = outputs.with_opinion(other, name, reading.get("match"))
    outputs.save(out)
    differ = {
        name: outputs.task.differ(each, outputs.take(outputs.rows(each.ids)))
        for name, each in outputs.opinions.items()
    }
    if json:
        counts = {name: int(each.sum()) for name, each in differ.items()}
        print_json({"inputs": len(outputs), "differ": counts, "out": str(out)})
        return
    for name, each in differ.items():
        print(printable(f"{name} differs on {each.sum():,} of {len(each):,}."))
    print(printable(f"Wrote {out}."))
