"""``faultsift encode``."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from faultsift.cli import model_options as named
from faultsift.cli.options import Json, Panel, Pool, reads_tables
from faultsift.cli.printing import print_json
from faultsift.core.wording import counted
from faultsift.outputs.readers.options import ReadOptions

PANEL = Panel.FIND


@reads_tables
def command(
    pool: Pool,
    encoder: named.Encoder = None,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out",
            help="The file to write. By default POOL if faultsift wrote it, else POOL.encoded.parquet.",
        ),
    ] = None,
    batch_size: named.BatchSize = None,
    device: named.Device = "auto",
    json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Add a pretrained encoder's view of each text or picture, which shows Sift confident mistakes.

    The encoder is fetched once. If a run is cut short, the same command resumes it.

    Example: faultsift encode pool.parquet
    """
    from faultsift.networks.inference.encode import encode_file
    from faultsift.outputs.storage.format import extended_path

    out = out or extended_path(pool, "encoded")
    count = encode_file(
        pool, out, encoder, batch_size=batch_size, device=device, need_labels=False, **reading
    )
    if json:
        print_json({"inputs": count, "out": str(out)})
    else:
        print(
            f"Encoded {counted(count, 'input')}. Next: faultsift rank {shlex.quote(str(out))} --budget 100",
            file=sys.stderr,
        )
