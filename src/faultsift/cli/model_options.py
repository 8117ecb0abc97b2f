"""The options that name a user's model and data, shared by every command that runs a model.

`faultsift.networks.loading.models` turns them into a module and examples. This module does not import torch.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from faultsift.cli.options import Seed
from faultsift.core.decoding import read_text
from faultsift.core.errors import FaultsiftError

Model = Annotated[
    str,
    typer.Option(
        "--model",
        help="`package.module:factory`, `file.py:factory`, the folder of a network that faultsift trained, "
        "a transformers model by name, `name@revision` or folder, or for `capture` a hosted `openai:MODEL`.",
    ),
]
Weights = Annotated[
    Path | None, typer.Option("--weights", help="The model's weights: safetensors, or a torch state dict.")
]
Data = Annotated[
    Path,
    typer.Option(
        "--data",
        exists=True,
        help="An `.npz` of `x` and optionally `y`, a folder of images, or a table of texts or features.",
    ),
]
Encoder = Annotated[
    str | None,
    typer.Option(
        "--encoder",
        help="A model on the hub or in a folder, or `module:function`. By default a small one for the "
        "inputs' kind and language. `NAME+int8` runs it fast on a CPU, without torch.",
    ),
]
Device = Annotated[str, typer.Option("--device", help="`auto`, `cpu`, or a torch device such as `cuda:1`.")]
BatchSize = Annotated[
    int | None, typer.Option("--batch-size", min=1, help="Inputs per batch; halved if they do not fit.")
]
Classes = Annotated[
    str | None,
    typer.Option("--classes", help="Class names in the model's order: `cat,dog`, or a file with one a line."),
]
ImageSize = Annotated[
    str | None,
    typer.Option("--image-size", help="Resize a folder's images: `224`, or height by width `28x56`."),
]
Preprocess = Annotated[
    str | None,
    typer.Option(
        "--preprocess",
        help="`package.module:function` from one PIL image, or a list of texts, to the model's input.",
    ),
]
TextColumn = Annotated[
    str | None, typer.Option("--text-column", help="The table's column of texts, or a pair's two: `a,b`.")
]
LabelColumn = Annotated[str | None, typer.Option("--label-column", help="The table's column of labels.")]


@dataclass(frozen=True)
class Running:
    """The keywords that every function which runs a model takes."""

    batch_size: BatchSize = None
    device: Device = "auto"
    seed: Seed = 0


def parse_classes(classes: str | None) -> list[str] | None:
    """The names that `Classes` gives."""
    if classes is None:
        return None
    if "," in classes:
        return [name.strip() for name in classes.split(",")]
    try:
        lines = read_text(Path(classes)).splitlines()
    except OSError as error:
        raise FaultsiftError(
            f"--classes {classes} is neither a list with commas nor a file with a name on each line."
        ) from error
    return [line.strip() for line in lines if line.strip()]


def parse_image_size(size: str | None) -> tuple[int, int] | None:
    """The height and width that `ImageSize` gives."""
    if size is None:
        return None
    if not (match := re.fullmatch(r"([1-9]\d{0,3})(?:\s*[x×,]\s*([1-9]\d{0,3}))?", size.strip().lower())):
        raise FaultsiftError(
            f"--image-size is {size!r}. Write a side such as 224, or height by width: 28x56."
        )
    return int(match[1]), int(match[2] or match[1])
