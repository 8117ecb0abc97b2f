"""``faultsift gate``."""

import shlex
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from faultsift.cli.campaign.options import Baseline, Confidence, File, Require
from faultsift.cli.options import Json, Labels, Panel, Plugins, Pool, reads_tables
from faultsift.cli.printing import print_json, printable
from faultsift.outputs.readers.options import ReadOptions

PANEL = Panel.FIND

_LARGEST_BATCH = 200
"""More labels than this are asked for in steps, since the first may settle it."""


@reads_tables
def command(
    pool: Pool,
    require: Require = None,
    accuracy: Annotated[float | None, typer.Option(help="The least accuracy that passes: 0.9.")] = None,
    baseline: Baseline = None,
    drop: Annotated[
        float | None, typer.Option(help="The largest drop in accuracy from the baseline that passes: 0.01.")
    ] = None,
    keep_fixed: Annotated[
        bool, typer.Option("--keep-fixed", help="Fail if a fault that an earlier model fixed is back.")
    ] = False,
    allow_collapse: Annotated[
        bool,
        typer.Option("--allow-collapse", help="Let --drop pass a class that lost a third of its recall."),
    ] = False,
    allow_missing: Annotated[
        bool, typer.Option("--allow-missing", help="Inputs that only one model has were left out on purpose.")
    ] = False,
    allow_perfect: Annotated[
        bool, typer.Option("--allow-perfect", help="Believe labels that all equal the model's predictions.")
    ] = False,
    confidence: Confidence = 0.95,
    file: File = None,
    labels: Labels = None,
    junit: Annotated[Path | None, typer.Option(help="Write the checks as JUnit XML.")] = None,
    markdown: Annotated[Path | None, typer.Option(help="Write the checks as Markdown.")] = None,
    plugins: Plugins = None,
    json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Decide whether a model is good enough. The exit status is 0 for pass, 3 for fail and 4 for undecided.

    It reads the pool's campaign. Without one, or with --labels, it counts the labels and estimates nothing.

    Example: faultsift gate pool.parquet --accuracy 0.9 --require 'recall:hate >= 0.8'
    """
    from faultsift.core.errors import FaultsiftError
    from faultsift.core.files import check_distinct, write_text
    from faultsift.core.plugins import load_plugins
    from faultsift.core.progress import note
    from faultsift.labelling.from_files import assess_files, find_campaign, kept_options
    from faultsift.labelling.gate.decision import EXIT_CODES
    from faultsift.labelling.gate.distrust import check_not_echoed
    from faultsift.labelling.gate.memory import ask
    from faultsift.labelling.storage.database import Database

    campaign = None if labels else find_campaign(pool, file)
    texts = require or (kept_options(campaign).get("require", []) if campaign else [])
    if baseline and drop is None and not any(text.lstrip().startswith("drop") for text in texts):
        raise FaultsiftError("--baseline needs --drop, which says how far below it passes. Give --drop 0.01.")
    for path in (junit, markdown):
        check_distinct(path, pool, baseline, labels, find_campaign(pool, file))
    load_plugins(plugins)
    now = assess_files(pool, file, labels, baseline, **reading)
    if not allow_perfect:
        check_not_echoed(now)
    checks: dict[str, Any] = {
        "keep_fixed": keep_fixed,
        "allow_collapse": allow_collapse,
        "allow_missing": allow_missing,
        "confidence": confidence,
    }
    with closing(Database(campaign)) as database:
        decision = ask(now, database, texts, accuracy, drop, **checks)
    if junit:
        write_text(junit, decision.to_junit())
    if markdown:
        write_text(markdown, decision.to_markdown())
    if json:
        print_json(decision.to_json())
    else:
        print(f"{decision.headline()}.")
        for check in decision.checks:
            print(printable(f"  {check.verdict:<10} {check.name}: {check.summary}"))
    if decision.verdict == "undecided":
        if not campaign:  # nothing remembers what was asked
            texts += [f"accuracy >= {accuracy}"] * (accuracy is not None)
            texts += [f"drop(accuracy) <= {drop}"] * (drop is not None)
        flags: list[tuple[str, object]] = [
            ("campaign", file),
            ("baseline", baseline),
            *(("plugin", path) for path in plugins or ()),
            *((name.replace("_", "-"), _typed(value)) for name, value in reading.items()),
        ]
        flags += [("require", text) for text in ([] if campaign else texts)]
        flags += [
            ("audit-share", 1),
            ("count", min(decision.labels_needed, _LARGEST_BATCH)),
            ("out", "batch.csv"),
        ]
        words = [str(word) for name, value in flags if value for word in (f"--{name}", value)]
        command = shlex.join(["faultsift", "campaign", "next", str(pool), *words])
        again = "without --labels" if labels else "again"
        note(f"Get labels with `{command}`. Fill them in, run `faultsift campaign import`, and ask {again}.")
    raise typer.Exit(EXIT_CODES[decision.verdict])


def _typed(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)
