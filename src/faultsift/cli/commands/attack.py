"""``faultsift attack``."""

import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from faultsift.cli import model_options as named
from faultsift.cli.option_groups import Pictures, input_options, range_options
from faultsift.cli.options import Json, Panel, Plugins, with_options
from faultsift.cli.printing import print_json, print_table

PANEL = Panel.MEASURE

_COLUMNS = {
    "successes": ("successes", ","),
    "success_rate": ("rate", ".1%"),
    "norm": ("norm", ""),
    "budget": ("budget", ".4g"),
    "largest_change": ("largest change", ".4g"),
    "median_successful_change": ("median success", ".4g"),
}


@with_options(reading=input_options, ends=range_options, running=named.Running)
def command(
    model: named.Model,
    data: named.Data,
    weights: named.Weights = None,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--method",
            help="An attack, a corruption or `clean`, with any options: `pgd:epsilon=0.03`. Repeatable. "
            "By default, pgd.",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", help="A folder for the tests and the model's outputs on them.")
    ] = None,
    eight_bit: Annotated[
        bool,
        typer.Option("--eight-bit", help="Keep to 256 levels of the range, so that PNG files are exact."),
    ] = False,
    only_successes: Annotated[
        bool, typer.Option("--only-successes", help="Write only the tests that fooled the model.")
    ] = False,
    pictures: Pictures = True,
    *,
    reading: dict[str, Any],
    ends: dict[str, Any],
    running: named.Running,
    plugins: Plugins = None,
    json: Json = False,
) -> None:
    """Attack or corrupt inputs, and count how often the model is fooled.

    Budgets are in the inputs' own units. Inputs that the model already gets wrong are counted apart.

    Example: faultsift attack --model my.nets:build --weights net.pt --data test.npz --out attacked
    """
    from faultsift.core.plugins import load_plugins
    from faultsift.generation.perturbation.attack import attack
    from faultsift.generation.saving import OUTPUTS

    load_plugins(plugins)
    methods = methods or ["pgd"]
    attacked = attack(
        model,
        data,
        methods,
        weights=weights,
        out=out,
        only_successes=only_successes,
        pictures=pictures,
        eight_bit=eight_bit,
        **vars(running),
        **ends,
        **reading,
    )
    written = 0 if out is None else int(attacked.successes.sum()) if only_successes else len(attacked.tests)
    inputs = len(attacked.originals)
    wrong = attacked.figures[methods[0]]["already_wrong"]
    if json:
        print_json(
            {"inputs": inputs, "already_wrong": wrong, "written": written, "methods": attacked.figures}
        )
    else:
        print_table(
            ["method", *(title for title, _ in _COLUMNS.values())],
            [[method, *_cells(figures)] for method, figures in attacked.figures.items()],
            title=f"{inputs:,} inputs, of which {wrong:,} were already wrong",
        )
    if out is not None:
        following = f"Next: faultsift rank {shlex.quote(str(out / OUTPUTS))} --budget 100"
        done = (
            f"Wrote {written:,} tests. {following}"
            if written
            else "Nothing succeeded, so nothing was written."
        )
        print(done, file=sys.stderr)


def _cells(figures: Mapping[str, Any]) -> list[str]:
    return [
        "-" if figures.get(name) is None else format(figures[name], spec)
        for name, (_, spec) in _COLUMNS.items()
    ]
