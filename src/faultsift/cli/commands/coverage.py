"""``faultsift coverage``."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from faultsift.cli import model_options as named
from faultsift.cli.option_groups import input_options
from faultsift.cli.options import Json, Panel, Plugins, with_options
from faultsift.cli.printing import print_json, print_table
from faultsift.core.errors import FaultsiftError
from faultsift.core.plugins import load_plugins
from faultsift.core.progress import note

if TYPE_CHECKING:
    from torch import nn

    from faultsift.coverage.base import Criterion
    from faultsift.coverage.profiles import Profile
    from faultsift.outputs.layers import Layers
    from faultsift.outputs.table import Outputs

PANEL = Panel.MEASURE


@with_options(reading=input_options)
def command(
    suite: Annotated[
        Path | None, typer.Argument(metavar="[SUITE]", help="Outputs that were captured with `--layers`.")
    ] = None,
    reference: Annotated[
        Path | None,
        typer.Option(
            "--reference",
            exists=True,
            help="The training set: its outputs or, with `--model`, also its inputs.",
        ),
    ] = None,
    criterion: Annotated[
        list[str] | None,
        typer.Option(
            "--criterion", help="With any options: `kmnc:sections=100`. Repeatable; `all` by default."
        ),
    ] = None,
    neurons: Annotated[
        Literal["hidden", "all"], typer.Option("--neurons", help="`all` adds pooling and output layers.")
    ] = "hidden",
    model: named.Model = "",
    weights: named.Weights = None,
    data: Annotated[
        Path | None, typer.Option("--data", exists=True, help="The test inputs, for `--model`.")
    ] = None,
    positions: Annotated[
        bool, typer.Option("--positions", help="With `--model`: each position of a channel is a neuron.")
    ] = False,
    *,
    reading: dict[str, Any],
    batch_size: named.BatchSize = None,
    device: named.Device = "auto",
    plugin: Plugins = None,
    json: Json = False,
) -> None:
    """Measure how much of a network a test set covers, in total and by layer.

    Name the test set's outputs, or a model and its data.

    Example: faultsift coverage test.parquet --reference train.parquet
    """
    if (suite is None) != bool(model) or (data is None) == bool(model) or (suite and (weights or positions)):
        raise FaultsiftError("Name either an outputs file alone, or --model with --data and their options.")
    load_plugins(plugin)
    criteria = _criteria(criterion, has_reference=reference is not None, positions=positions)
    needed = reference if any(found.needs_reference for found in criteria.values()) else None

    captured = needed is not None and is_outputs(needed)
    if captured and positions:
        raise FaultsiftError(f"{needed} holds channels' means, and no positions. Give the training inputs.")

    read: Callable[..., Layers] = read_layers
    if model:
        from faultsift.networks.loading.models import load_model

        module = load_model(model, weights)
        read = partial(
            run_layers, module, positions=positions, batch_size=batch_size, device=device, **reading
        )
    layers = read(suite or data or Path(), clean=False)
    values = layers.select(neurons)
    known = (read_layers if captured else read)(needed, clean=True).select(neurons) if needed else None
    if not values:
        raise FaultsiftError("The model has no hidden layer. Add --neurons all to measure its output layer.")
    widths = {
        name: layer.shape[1] for name, layer in zip(layers.selected_names(neurons), values, strict=True)
    }
    figures = {spec: _figures(found.profile(values, known), list(widths)) for spec, found in criteria.items()}
    if json:
        print_json({"inputs": len(values[0]), "layers": widths, "criteria": figures})
    else:
        rows = [[name, f"{width:,}"] for name, width in widths.items()]
        rows += [["total", f"{sum(widths.values()):,}"], ["ceiling", ""]]
        for found in figures.values():
            form = ".3g" if found["ceiling"] is None else ".1%"
            column = [*found["layers"].values(), found["coverage"], found["ceiling"]]
            for row, value in zip(rows, column, strict=True):
                row.append("none" if value is None else format(value, form))
        print_table(["layer", "neurons", *figures], rows, title=f"Coverage by {len(values[0]):,} inputs")
    for caveat in dict.fromkeys(found.caveat for found in criteria.values() if found.caveat):
        note(caveat)


def _criteria(specs: list[str] | None, *, has_reference: bool, positions: bool) -> dict[str, "Criterion"]:
    """The criteria that were named. ``all``, the default, stands for those that can be measured."""
    from faultsift.coverage.base import CRITERIA, item_criteria

    specs = specs or ["all"]
    every = item_criteria() if positions else CRITERIA.names()  # positions are too many for a covariance
    wanted = (name for spec in specs for name in (every if spec == "all" else [spec]))
    criteria = {spec: CRITERIA.create(spec) for spec in wanted}
    unmet = [spec for spec, found in criteria.items() if found.needs_reference and not has_reference]
    if needy := [spec for spec in unmet if spec in specs]:
        raise FaultsiftError(f"{needy[0]} needs the training set. Name it with --reference.")
    if unmet:
        note(f"Skipped {', '.join(unmet)}, which need the training set. Name it with --reference.")
    return {spec: found for spec, found in criteria.items() if spec not in unmet}


def _figures(profile: "Profile", names: list[str]) -> dict[str, Any]:
    by_layer = dict(zip(names, profile.by_layer.tolist(), strict=True))
    return {"coverage": profile.coverage, "ceiling": profile.ceiling, "layers": by_layer}


def is_outputs(path: Path) -> bool:
    """Whether `path` is a file that capture wrote, and so holds no inputs."""
    from faultsift.outputs.storage.format import is_ours, open_parquet

    if path.suffix.lower() not in (".parquet", ".pq") or not path.is_file():
        return False
    with open_parquet(path) as file:
        return is_ours(file)


def read_layers(path: Path, *, clean: bool) -> "Layers":
    """The layers of an outputs file. With `clean`, attacked and corrupted rows are left out."""
    from faultsift.outputs.read import read_outputs

    return _layers(read_outputs(path), path, clean)


def run_layers(
    model: "nn.Module",
    path: Path,
    *,
    clean: bool,
    positions: bool = False,
    batch_size: int | None,
    device: str,
    **reading: Any,
) -> "Layers":
    """The layers of `model` on the inputs at `path`, as in `read_layers`. `reading` is for `load_data`."""
    from faultsift.generation.perturbation.derive import clean_part
    from faultsift.networks.activations.hidden import layers_by_position
    from faultsift.networks.inference.capture import capture
    from faultsift.networks.loading.models import load_data
    from faultsift.outputs.layers import Layers

    if not positions:
        return _layers(
            capture(model, path, layers=True, batch_size=batch_size, device=device, **reading), path, clean
        )
    examples = load_data(path, model, **reading)
    inputs = (clean_part(examples) if clean else examples).inputs
    return Layers.concatenate(list(layers_by_position(model, inputs, batch_size=batch_size, device=device)))


def _layers(outputs: "Outputs", path: Path, clean: bool) -> "Layers":
    from faultsift.coverage.base import layers_of
    from faultsift.ranking.base import Evidence

    return layers_of(Evidence(outputs, outputs).clean_reference() if clean else outputs, str(path))
