"""``faultsift generate``."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from faultsift.cli import model_options as named
from faultsift.cli.option_groups import Pictures, input_options, range_options
from faultsift.cli.options import Json, Panel, with_options
from faultsift.cli.printing import print_json, print_table, printable
from faultsift.core.progress import note

if TYPE_CHECKING:
    from faultsift.generation.joint.generate import JointTests

PANEL = Panel.MEASURE


@dataclass(frozen=True)
class JointFlags:
    """The fields of `JointSettings`."""

    objective: Annotated[
        Literal["count", "flip"],
        typer.Option(help="Aim at a state that the reference lacks, or flip every neuron."),
    ] = "count"
    w1: Annotated[float, typer.Option(help="The weight of causing a fault.")] = 1.0
    w2: Annotated[float, typer.Option(help="The weight of `--objective`.")] = 1.0
    steps: Annotated[int, typer.Option(help="Signed gradient steps.")] = 20
    step_size: Annotated[float, typer.Option(help="The size of each step.")] = 0.02
    epsilon: Annotated[float, typer.Option(help="The most that any value may change.")] = 0.2
    threshold: Annotated[float, typer.Option(help="A scaled neuron is active above this.")] = 0.25


@with_options(settings=JointFlags, reading=input_options, ends=range_options, running=named.Running)
def command(
    model: Annotated[
        list[str],
        typer.Option("--model", help="A model, named as for `capture`. Repeat it to seek disagreement."),
    ],
    data: named.Data,
    out: Annotated[Path, typer.Option("--out", help="The folder for the tests and their outputs.")],
    weights: Annotated[
        list[Path] | None, typer.Option("--weights", help="Each model's weights, in order.")
    ] = None,
    reference: Annotated[
        Path | None,
        typer.Option(
            "--reference", exists=True, help="Training inputs, whose states are known. Default: `--data`."
        ),
    ] = None,
    count: Annotated[int, typer.Option(min=1, max=1_000_000, help="How many tests to generate.")] = 800,
    pictures: Pictures = True,
    *,
    settings: JointFlags,
    reading: dict[str, Any],
    ends: dict[str, Any],
    running: named.Running,
    json: Json = False,
) -> None:
    """Generate tests that cause a fault and reach a new layer state at once.

    With one model a fault is a changed prediction; with several, their disagreement.

    Example: faultsift generate --model my.nets:build --weights net.safetensors --data test.npz --out tests
    """
    from faultsift.generation.joint.generate import generate

    tests = generate(
        model,
        data,
        weights=weights,
        reference=reference,
        count=count,
        out=out,
        pictures=pictures,
        **vars(running),
        **vars(settings),
        **ends,
        **reading,
    )
    _print(model, tests, out, json)


def _print(models: list[str], suite: "JointTests", out: Path, json: bool) -> None:
    from faultsift.coverage.activity import StateCriterion
    from faultsift.generation.joint.generate import STATE_CRITERIA

    count, faults, set_aside = len(suite.faults), int(suite.faults.sum()), suite.set_aside
    coverage = list(zip(models, suite.starting_coverage, suite.coverage, strict=True))
    if json:
        figures = [{"model": name, "starts": starts, "tests": tests} for name, starts, tests in coverage]
        print_json(
            {"tests": count, "faults": faults, "set_aside": set_aside, "coverage": figures, "out": str(out)}
        )
    else:
        rows = (
            [name, what, *(f"{shares[criterion]:.1%}" for criterion in STATE_CRITERIA)]
            for name, starts, tests in coverage
            for what, shares in (("starting inputs", starts), ("generated tests", tests))
        )
        print_table(["model", "suite", *STATE_CRITERIA], rows, left=2)
        print(
            f"\n{faults:,} of the {count:,} tests in {printable(str(out))} are faults ({faults / count:.1%})."
        )
        if set_aside:
            note(f"{set_aside:,} inputs were faults already, and were set aside.")
    note(StateCriterion.caveat)
