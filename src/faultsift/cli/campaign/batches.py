"""``faultsift campaign next``, ``import`` and ``release``: labelling in a spreadsheet."""

import sys
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from faultsift.cli.campaign.options import (
    AuditShare,
    By,
    File,
    Ids,
    Setup,
    Steer,
    check_baseline,
    check_shown,
    hands_out,
    share_for,
)
from faultsift.cli.options import Json, Plugins, Pool, reads_tables
from faultsift.cli.printing import print_json, printable
from faultsift.core.errors import FaultsiftError
from faultsift.core.guard import check_answers, check_target
from faultsift.core.plugins import load_plugins
from faultsift.core.progress import note
from faultsift.core.wording import counted
from faultsift.outputs.blindness import Blindness
from faultsift.outputs.readers.options import ReadOptions

if TYPE_CHECKING:
    from faultsift.labelling.campaign import Campaign
    from faultsift.labelling.exchange.importing import Imported

_MOST_LISTED = 30


@reads_tables
@hands_out
def next_batch(
    pool: Pool,
    count: Annotated[int, typer.Option(min=1, help="The inputs in the batch.")] = 100,
    out: Annotated[
        Path | None,
        typer.Option(help="`.csv`, `.xlsx` or `.json` (Label Studio). CSV on standard output without it."),
    ] = None,
    audit_share: AuditShare = None,
    steer: Steer = 0,
    again: Annotated[
        bool, typer.Option("--again", help="Write the outstanding inputs once more, and no new ones.")
    ] = False,
    skipped: Annotated[
        bool, typer.Option("--skipped", help="Hand out the inputs that were skipped, or whose baseline was.")
    ] = False,
    suspects: Annotated[
        bool, typer.Option("--suspects", help="Hand out the labels most likely to be wrong, for review.")
    ] = False,
    within: Annotated[
        str | None,
        typer.Option("--slice", help="Test a slice with random inputs: its number or description."),
    ] = None,
    by: By = None,
    *,
    blind: Blindness | None,
    setup: Setup,
    reading: ReadOptions,
) -> None:
    """Write a batch to label, with audit inputs mixed in, and remember it as outstanding.

    Example: faultsift campaign next pool.parquet --count 100 --out batch.xlsx
    """
    from faultsift.labelling.arguments import labeller
    from faultsift.labelling.from_files import open_campaign
    from faultsift.labelling.remembered import changing

    check_baseline(pool, setup.baseline)
    if again + skipped + suspects + bool(within) > 1:
        raise FaultsiftError("--again, --skipped, --suspects and --slice each fill a batch. Give one.")
    with (
        changing(pool, setup.path),
        open_campaign(pool, create=not again, **vars(setup), **reading) as campaign,
    ):
        if blind:
            check_shown(campaign, blind)
        if out:  # asked early, so that nothing is handed out in vain
            check_target(out)
            check_answers(out)
        earlier = campaign.outstanding(by if again else None)
        by = labeller(by)  # somebody holds a batch, and so it outlasts this command
        if again:
            ids = earlier
        elif skipped:
            unsure = sorted(campaign.labels(), key=lambda one: not one.audit)
            undone = campaign.unjudged() + [one.id for one in unsure if one.fault is None]
            ids = _claim(campaign, undone, count, by)
        elif suspects:
            ids = _claim(campaign, campaign.suspects().query("not reviewed")["id"], count, by)
        elif within:
            ids = campaign.audit(count, among=_slice(campaign, within), by=by)
        else:
            ids = campaign.next(count, audit_share=share_for(campaign, audit_share), steer=steer, by=by)
        try:
            _write(out, campaign, ids, blind)
        except BaseException:  # if others are labelling, the campaign cannot be put back
            campaign.release([] if again else ids)
            raise
        needs_both = campaign.baseline and campaign.pool.task.judges_output
        blanks = "label and baseline_label" if needs_both else "the labels"
        advice = f" Fill in {blanks}, then run `faultsift campaign import`." if ids else ""
        note(f"Wrote {counted(len(ids), 'input')}.{advice}")
        if not again and len(ids) < count:
            note(
                "There are no more disputes to hand out. To audit the other inputs, give --no-baseline."
                if campaign.baseline is not None and audit_share == 1 and not (skipped or suspects or within)
                else "There are no more inputs to hand out."
            )
            _note_unjudged(campaign.unjudged())
        if not again and earlier:
            note(
                f"From earlier batches, {len(earlier):,} are still outstanding, and widen the intervals "
                "until they are labelled. --again writes them all."
            )


@reads_tables
def import_answers(
    pool: Pool,
    answers: Annotated[
        list[Path], typer.Argument(metavar="ANSWERS…", help="Filled-in batches, or any tables of `id,label`.")
    ],
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Correct earlier answers that differ.")
    ] = False,
    by: By = None,
    file: File = None,
    json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Record answers. Conflicts and unusable rows are listed, with exit status 1, while the rest goes in.

    Example: faultsift campaign import pool.parquet batch.xlsx --by ana
    """
    from faultsift.labelling.from_files import open_campaign
    from faultsift.labelling.remembered import changing, kept_options
    from faultsift.labelling.storage.places import campaign_path
    from faultsift.outputs.read import per_file

    kept = kept_options(campaign_path(pool, file))
    for_pool, *for_answers = per_file({"first_label": kept.get("first_label", 0), **reading}, pool, *answers)
    # A campaign that exists knows how its pool is read, and the options are then the answers' alone.
    with (
        changing(pool, file),
        open_campaign(pool, file, ranking=False, **{} if kept else for_pool) as campaign,
    ):
        accounts = [
            (path, campaign.import_labels(path, by=by, overwrite=overwrite, **options))
            for path, options in zip(answers, for_answers, strict=True)
        ]
        outstanding, unjudged = len(campaign.outstanding()), campaign.unjudged()
        is_refused = any(account.conflicts or account.problems for _, account in accounts)
        if is_refused and not kept and not any(account.added for _, account in accounts):
            _print_accounts(accounts, json)
            raise typer.Exit(1)  # and so no empty campaign stays
    _print_accounts(accounts, json)
    if outstanding:
        note(f"Inputs still outstanding: {outstanding:,}.")
    _note_unjudged(unjudged)
    raise typer.Exit(int(is_refused))


def release(
    pool: Pool,
    ids: Ids = None,
    by: Annotated[str | None, typer.Option(help="Only what this labeller was handed.")] = None,
    file: File = None,
    plugins: Plugins = None,
) -> None:
    """Give up waiting for outstanding inputs, so that they are handed out again.

    Example: faultsift campaign release pool.parquet --by ana
    """
    from faultsift.labelling.from_files import open_campaign

    load_plugins(plugins)
    with open_campaign(pool, file, create=False, ranking=False) as campaign:
        print(f"Released {len(campaign.release(ids or None, by=by)):,}.")


def _print_accounts(accounts: list[tuple[Path, "Imported"]], json: bool) -> None:
    if json:
        print_json([{"file": str(path), **asdict(account)} for path, account in accounts])
    for path, account in () if json else accounts:
        rejections = [*account.conflicts, *account.problems]
        print(
            f"{path}: {account.added:,} added, {account.corrected:,} corrected, "
            f"{account.unchanged:,} unchanged, {len(rejections):,} left out."
        )
        for at, one in enumerate(rejections[:_MOST_LISTED]):
            reason = "likewise." if at and rejections[at - 1].reason == one.reason else one.reason
            print(printable(f"  {one.place}, id {one.id}: {reason}"))
        if rejections[_MOST_LISTED:]:
            print(f"  and {len(rejections) - _MOST_LISTED:,} more, which --json lists.")
    if any(account.conflicts for _, account in accounts):
        note("Keep one label for each input. To replace an earlier answer, import with --overwrite.")


def _note_unjudged(ids: list[str]) -> None:
    if ids:
        note(
            f"Labelled inputs with no verdict in baseline_label: {len(ids):,}. The change needs both. "
            "Fill it in and import the batch again, or get them with `faultsift campaign next --skipped`."
        )


def _claim(campaign: "Campaign", ids: Iterable[str], count: int, by: str | None) -> list[str]:
    """The first `count` of `ids` that are not out."""
    out = campaign.leases()
    return campaign.claim([name for name in ids if name not in out][:count], by=by)


def _slice(campaign: "Campaign", name: str) -> list[str]:
    """The ids of the slice with this description, or this number from 1."""
    found = campaign.slices()
    for number, (description, ids) in enumerate(zip(found["description"], found["ids"], strict=True), 1):
        if name in (description, str(number)):
            note(f"Drawing from the slice, and from the rest as needed to compare: {printable(description)}")
            return list(ids)
    advice = "`faultsift slices` lists them" if len(found) else "None stands out yet. Search with --steer 0.5"
    raise FaultsiftError(f"No slice is {name!r}. {advice}.")


def _write(out: Path | None, campaign: "Campaign", ids: list[str], blind: Blindness | None) -> None:
    from faultsift.labelling.exchange.importing import baseline_columns
    from faultsift.outputs.batches import write_batch

    with TemporaryDirectory() as folder:
        path = out or Path(folder, "batch.csv")
        extra = baseline_columns(campaign.assess(), ids) if campaign.baseline else {}
        write_batch(path, campaign.pool, campaign.pool.rows(ids), extra, blind=blind)
        if out is None:
            sys.stdout.write(path.read_bytes().decode("utf-8-sig"))
