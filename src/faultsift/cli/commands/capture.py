"""``faultsift capture``."""

import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from faultsift.cli import model_options as named
from faultsift.cli.option_groups import input_options
from faultsift.cli.options import Json, Panel, reads_tables, with_options
from faultsift.cli.printing import print_json, print_table
from faultsift.core.errors import FaultsiftError
from faultsift.core.wording import counted
from faultsift.outputs.readers.options import ReadOptions

PANEL = Panel.FIND


@reads_tables
@with_options(inputs=input_options, running=named.Running)
def command(
    model: named.Model,
    data: named.Data,
    weights: named.Weights = None,
    out: Annotated[Path | None, typer.Option("--out", help="The Parquet file to write.")] = None,
    layer: Annotated[
        str | None,
        typer.Option("--layer", help="The module whose output is the trace, if not the last hidden one."),
    ] = None,
    layers: Annotated[
        bool, typer.Option("--layers", help="Keep every layer's neurons, for coverage.")
    ] = False,
    list_layers: Annotated[
        bool, typer.Option("--list-layers", help="List the modules that `--layer` may name, and stop.")
    ] = False,
    encode: Annotated[
        bool, typer.Option("--encode", help="Add a pretrained encoder's view, as `faultsift encode` does.")
    ] = False,
    encoder: named.Encoder = None,
    judge: Annotated[
        str | None,
        typer.Option(
            "--judge",
            help="Grade against the label column: `exact`, `contains`, `openai:MODEL` or `module:function`.",
        ),
    ] = None,
    max_new_tokens: Annotated[
        int | None,
        typer.Option(
            "--max-new-tokens",
            min=1,
            help="A language model's longest reply. For a local one, 128 without it.",
        ),
    ] = None,
    samples: Annotated[
        int,
        typer.Option("--samples", min=0, help="Sample this many more replies, for the signal `agreement`."),
    ] = 0,
    json: Json = False,
    *,
    inputs: dict[str, Any],
    reading: ReadOptions,
    running: named.Running,
) -> None:
    """Run a model over its inputs once, and save its outputs for the other commands.

    The outputs stream to disk. If a run is cut short, the same command resumes it.

    Example: faultsift capture --model my.nets:build --weights net.pt --data photos --out pool.parquet
    """
    if out is None and not list_layers:
        raise FaultsiftError("There is nowhere to put the outputs. Add --out pool.parquet.")

    from faultsift.networks.inference.capture import Capture

    job = Capture.of(
        model,
        data,
        weights=weights,
        layer=layer,
        layers=layers,
        encode=encoder or encode,
        judge=judge,
        max_new_tokens=max_new_tokens,
        samples=samples,
        **vars(running),
        **inputs,
        **reading,
    )
    if out is None or list_layers:
        calls, width = job.calls()
        if json:
            print_json({"layers": [asdict(each) for each in calls], "trace_width": width})
            return
        rows = ([each.name, each.type, "×".join(map(str, each.shape))] for each in calls)
        print_table(["layer", "type", "output"], rows, left=2)
        if width:
            print(f"Without --layer, the trace is the {width:,} inputs of the last layer.", file=sys.stderr)
    elif json:
        print_json({"inputs": job.save(out), "out": str(out)})
    else:
        count = job.save(out)
        print(
            f"Wrote {counted(count, 'output')}. Next: faultsift rank {shlex.quote(str(out))} --budget 100",
            file=sys.stderr,
        )
