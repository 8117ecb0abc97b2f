"""``faultsift run``."""

from enum import StrEnum
from typing import Annotated

import typer

from faultsift.cli.options import Mirror, Panel, Preset

PANEL = Panel.PIPELINE


class Until(StrEnum):
    DATA = "data"
    MODELS = "models"


def command(
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="[STUDY]...", help="Studies to run, or subjects to train. By default, all."),
    ] = None,
    preset: Preset = None,
    cores: Annotated[int | None, typer.Option(min=1, help="How many cores to use. By default, all.")] = None,
    mirror: Mirror = None,
    profile: Annotated[
        str | None, typer.Option(help="`slurm`, or the folder of a Snakemake profile.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count the jobs that would run.")] = False,
    until: Annotated[Until | None, typer.Option(help="Stop before the analysis.")] = None,
    gate: Annotated[
        bool, typer.Option("--gate", help="Exit with the verdict: 0 for pass, 3 for fail, 4 for undecided.")
    ] = False,
) -> None:
    """Run the pipeline in this folder, computing only what has changed.

    It follows params.yaml, which it writes if there is none, and ends with results/report.html.

    Example: faultsift run --preset smoke leaderboard
    """
    from faultsift.core.progress import note
    from faultsift.pipeline.finish import summary
    from faultsift.pipeline.layout import PARAMS_FILE, RunFolders
    from faultsift.pipeline.presets import preset_files
    from faultsift.pipeline.project import write_params
    from faultsift.pipeline.run import run_pipeline

    if preset:
        preset_files(preset)
    if not PARAMS_FILE.exists() and not dry_run:
        write_params(None)
        note(f"Wrote {PARAMS_FILE} with the default settings.")
    run_pipeline(
        targets or (),
        preset=preset,
        cores=cores,
        mirror=mirror,
        profile=profile,
        dry_run=dry_run,
        until=until,
    )
    if not (dry_run or until):
        print(summary(RunFolders(preset).results))
    if gate:
        from faultsift.pipeline.plan import make_plan
        from faultsift.pipeline.verdicts import exit_status

        raise typer.Exit(exit_status(make_plan(preset, targets or (), mirror)))
