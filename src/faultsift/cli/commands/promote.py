"""``faultsift promote``."""

from typing import Annotated

import typer

from faultsift.cli.options import Panel

PANEL = Panel.PIPELINE


def command(
    subject: Annotated[str | None, typer.Argument(help="Needed if several have a campaign.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Release it even if it has not passed.")] = False,
) -> None:
    """Release the model that has passed the gate. Later runs compare with it.

    Example: faultsift promote
    """
    from faultsift.pipeline.plan import make_plan
    from faultsift.pipeline.verdicts import promote

    record = promote(make_plan(), subject, force=force)
    print(f"Released {record.stem}. Commit {record.parent}/, so that every clone has this baseline.")
