"""``faultsift campaign status``, ``export``, ``undo`` and ``carry``."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from faultsift.cli.campaign.options import Baseline, By, Confidence, File, Ids, NoBaseline, check_baseline
from faultsift.cli.options import Json, Plugins, Pool, Reference, csv_path, reads_tables
from faultsift.cli.printing import print_json, print_table, printable
from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.guard import note_read
from faultsift.core.plugins import load_plugins
from faultsift.outputs.readers.options import ReadOptions

if TYPE_CHECKING:
    from faultsift.labelling.status import Status

_TYPES_SHOWN = 10


@reads_tables
def status(
    pool: Pool,
    confidence: Confidence = 0.95,
    anytime: Annotated[
        bool, typer.Option("--anytime", help="Wider intervals, which hold however often you look.")
    ] = False,
    file: File = None,
    baseline: Baseline = None,
    no_baseline: NoBaseline = False,
    json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Print the faults found and their types, the model's accuracy, and the faults probably left.

    Example: faultsift campaign status pool.parquet
    """
    from faultsift.labelling.from_files import open_campaign
    from faultsift.labelling.gate.memory import check_kept
    from faultsift.labelling.remembered import changing

    check_baseline(pool, baseline)
    options: Any = {"baseline": baseline, "no_baseline": no_baseline, **reading}
    with changing(pool, file), open_campaign(pool, file, create=False, ranking=False, **options) as campaign:
        state, types = campaign.status(confidence, anytime), campaign.kinds()
        checks = check_kept(campaign.assess(), campaign.requirements, confidence)
        has_modes = campaign.pool.task.judges_output or any(each.note for each in campaign.labels())
        modes = campaign.failure_modes(confidence).to_dict("records") if types and has_modes else []
    if json:
        found = {
            "kinds": list(map(asdict, types)),
            "failure_modes": modes,
            "require": [one.name for one in checks],
        }
        print_json({"method": campaign.method, **asdict(state), **found})
        return
    print_status(state)
    for check in checks:
        print(printable(f"{'Required':<14}{check.name}: {check.summary}"))
    if modes:
        print()
        _print_modes(modes, state.accuracy.supported)
    if types and not campaign.pool.task.judges_output:
        print()
        print_table(
            ["mistake", "for example", "faults"],
            [[one.name, ", ".join(one.examples[:3]), f"{one.faults:,}"] for one in types[:_TYPES_SHOWN]],
            title=f"Types of fault: {len(types):,}" + (", the commonest" if types[_TYPES_SHOWN:] else ""),
            left=2,
        )


def export(
    pool: Pool,
    out: Annotated[
        Path | None,
        typer.Option(
            help="CSV, or standard output. With --inputs also `.jsonl`, `.parquet` or an image folder. "
            "For a detector, `.json` is COCO's format."
        ),
    ] = None,
    inputs: Annotated[
        bool, typer.Option("--inputs", help="Training data: each input's text or path, label and attributes.")
    ] = False,
    given: Annotated[
        bool, typer.Option("--given", help="The same with the pool's own labels too, as corrected.")
    ] = False,
    with_audit: Annotated[
        bool,
        typer.Option("--with-audit", help="Train on the audit too. The next model then needs a new one."),
    ] = False,
    guesses: Annotated[
        bool, typer.Option("--guesses", help="Add a guess for each unlabelled input, marked model-labelled.")
    ] = False,
    absent: Annotated[
        bool, typer.Option("--all", help="Also the answers for inputs that only earlier pools had.")
    ] = False,
    file: File = None,
    plugins: Plugins = None,
) -> None:
    """Write the answers as CSV: id,label,predicted,fault,by,time,audit,copy_of,seen.

    Without --inputs this needs only the campaign's file, which may be named in place of the pool.

    Example: faultsift campaign export pool.parquet --out answers.csv
    """
    from faultsift.labelling.from_files import export_campaign, open_campaign
    from faultsift.labelling.remembered import changing

    load_plugins(plugins)
    note_read(pool)  # which is then never written over
    inputs = inputs or guesses
    is_json = out is not None and out.suffix.lower() == ".json" and not absent
    if not (inputs or given or is_json):
        export_campaign(pool, file, csv_path(out), absent=absent)
    elif absent:
        raise FaultsiftError(
            "--all has answers for inputs that are gone, so it takes no --inputs or --given."
        )
    else:
        with changing(pool, file), open_campaign(pool, file, create=False, ranking=guesses) as campaign:
            if is_json and not (inputs or given or "boxes" in campaign.pool.task.holds):
                csv_path(out)
            campaign.export(out, inputs=inputs, given=given, with_audit=with_audit, guesses=guesses)


def undo(pool: Pool, ids: Ids = None, by: By = None, file: File = None, plugins: Plugins = None) -> None:
    """Take back a labeller's last answer or import, or the last answer to each --id.

    Example: faultsift campaign undo pool.parquet --by ana
    """
    from faultsift.labelling.from_files import open_campaign

    load_plugins(plugins)
    with open_campaign(pool, file, create=False, ranking=False) as campaign:
        undone = campaign.undo(ids or None, by=by)
    print(
        printable(f"Undid {len(undone):,}: {listing(undone)}.") if undone else "Nothing to undo. Check --by."
    )


@reads_tables
def carry(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The campaign's pool. It may be gone by now.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="A grown, shrunk or re-captured pool.")],
    new_audit: Annotated[
        bool, typer.Option("--new-audit", help="Give up the audit, if the new model was trained on it.")
    ] = False,
    allow_missing: Annotated[
        bool, typer.Option("--allow-missing", help="The inputs that NEW lacks were left out on purpose.")
    ] = False,
    file: File = None,
    reference: Reference = None,
    baseline: Baseline = None,
    *,
    reading: ReadOptions,
) -> None:
    """Take a campaign to another pool, with every answer and its audit.

    The campaign beside OLD is copied to beside NEW. One that --campaign names is carried in its own file.

    Example: faultsift campaign carry november.parquet december.parquet
    """
    from faultsift.labelling.from_files import carry_campaign, open_campaign
    from faultsift.labelling.remembered import changing

    check_baseline(new, baseline)
    with changing(new, file):
        path = carry_campaign(old, new, file, new_audit=new_audit, allow_missing=allow_missing, **reading)
        with open_campaign(
            new, path, reference=reference, baseline=baseline, ranking=False, match=reading.get("match")
        ) as campaign:
            state = campaign.status()
    print_status(state)


def _print_modes(modes: list[Any], supported: bool) -> None:
    """Without enough of an audit, a share would be only that among the faults found."""
    rows = [
        [one["description"], ", ".join(one["examples"][:3]), f"{one['faults']:,}"]
        + ([f"{one['share']:.0%} ({one['low']:.0%} to {one['high']:.0%})"] if supported else [])
        for one in modes
    ]
    title = "Failure modes" if supported else "Failure modes; more audit labels will give their shares"
    headers = ["mode", "for example", "faults", "share of all faults"]
    print_table(headers[: len(rows[0])], rows, title=title, left=2)


def print_status(state: "Status") -> None:
    for name, text in state.lines().items():
        print(f"{name:<14}{printable(text)}")
