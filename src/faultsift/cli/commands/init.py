"""``faultsift init``."""

from pathlib import Path
from typing import Annotated

import typer

from faultsift.cli.options import Panel

PANEL = Panel.PIPELINE


def command(
    preset: Annotated[
        str | None, typer.Option(help="`smoke`, `quick`, `full`, `paper` or a YAML file.")
    ] = None,
    dvc: Annotated[bool, typer.Option("--dvc", help="Also write dvc.yaml, for `dvc repro`.")] = False,
    model: Annotated[str | None, typer.Option(help="Your model, as for `faultsift capture`.")] = None,
    data: Annotated[Path | None, typer.Option(help="The inputs to run it on.")] = None,
    weights: Annotated[Path | None, typer.Option(help="Its weights, if it is a torch module.")] = None,
    outputs: Annotated[Path | None, typer.Option(help="Ready outputs, in place of a model and data.")] = None,
    task: Annotated[str | None, typer.Option(help="What the model does, such as `transcript`.")] = None,
    images: Annotated[
        Path | None, typer.Option(help="With a detector's outputs: all pictures, as a folder or a COCO file.")
    ] = None,
    require: Annotated[
        list[str] | None, typer.Option(help="What the gate asks, such as `accuracy >= 0.9`. Repeatable.")
    ] = None,
) -> None:
    """Set this folder up for the week's run on your model, or else write params.yaml for the studies.

    With --preset, an existing params.yaml keeps its device, mirror and plug-ins, and is backed up first.

    Example: faultsift init --model model.py:load --data inputs.csv --require 'accuracy >= 0.9'
    """
    from faultsift.core.errors import FaultsiftError
    from faultsift.core.progress import note
    from faultsift.pipeline.layout import PARAMS_FILE
    from faultsift.pipeline.project import write_dvc_files, write_params, write_project

    if model or data or weights or outputs or task or images or require:
        if preset:
            raise FaultsiftError("A preset is for the studies. Leave it out, or give it alone.")
        written = write_project(model, data, weights, outputs, require or (), task=task, images=images)
        print(f"Wrote {', '.join(map(str, written))}.")
        note("Next: `faultsift run` or `snakemake --cores 8`; or `git init`, `dvc init` and `dvc repro`.")
        return
    if preset or not (dvc and PARAMS_FILE.exists()):
        backup = write_params(preset)
        print(f"Wrote {PARAMS_FILE}" + (f"; the old one is {backup}." if backup else "."))
    for path in write_dvc_files() if dvc else ():
        print(f"Wrote {path}.")
