"""``faultsift compare``."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from faultsift.cli.campaign.options import Confidence, File, advise_audit
from faultsift.cli.options import Json, Out, Panel, Plugins, Seed, csv_path, reads_tables
from faultsift.cli.printing import print_json, printable
from faultsift.core.errors import FaultsiftError
from faultsift.core.plugins import load_plugins
from faultsift.outputs.readers.options import ReadOptions

PANEL = Panel.FIND


@reads_tables
def command(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The old model's outputs.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The new model's outputs on the same inputs.")],
    labels: Annotated[
        Path | None, typer.Option(help="The labels that were made for OLD: `id,label`.")
    ] = None,
    file: File = None,
    method: Annotated[
        str | None,
        typer.Option(help="List the disputes by this ranker, which gives no estimate of the change."),
    ] = None,
    reference: Annotated[
        Path | None, typer.Option(help="The new model's outputs on labelled inputs, for the ranker.")
    ] = None,
    budget: Annotated[int | None, typer.Option(min=0, help="The most disputed inputs to list.")] = None,
    seed: Seed = 0,
    confidence: Confidence = 0.95,
    out: Out = None,
    labels_out: Annotated[
        Path | None, typer.Option(callback=csv_path, help="Write the labels that carry over to NEW.")
    ] = None,
    plugins: Plugins = None,
    json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Estimate a new model's change in accuracy, and list what changed as CSV: change,id,old,new,label,score.

    It lists the inputs that are newly broken, those that are fixed, and then the unlabelled ones that the two
    dispute, in random order. Label the first of those and run it again. NEW's campaign counts too.
    Replies need a verdict each, so label those in a campaign.

    Example: faultsift compare november.parquet december.parquet --labels labels.csv
    """
    from faultsift.labelling.comparison import compare
    from faultsift.labelling.from_files import open_campaign, read_shared_labels
    from faultsift.labelling.remembered import as_baseline, find_campaign, judged_alike
    from faultsift.labelling.storage.places import campaign_path
    from faultsift.outputs.exchange.export import write_csv
    from faultsift.outputs.exchange.seen import pool_seen
    from faultsift.outputs.read import per_file, read_lean

    if out and labels_out and out.resolve() == labels_out.resolve():
        raise FaultsiftError(f"--out and --labels-out are both {out}. Give each a file of its own.")
    load_plugins(plugins)
    found = find_campaign(new, file)
    for_new, for_old, for_labels, for_reference = per_file(reading, new, old, labels, reference, baseline=old)
    for_old = as_baseline(old, campaign_path(new, file), judged_alike(old, new, for_old))
    before, campaign = read_lean(old, **for_old).as_former(), None
    if found:
        campaign = open_campaign(new, found, no_baseline=True, ranking=False, remember=False, **for_new)
    after = campaign.pool if campaign else read_lean(new, **judged_alike(new, old, for_new))
    if campaign and campaign.given is not None:
        after = after.with_labels(campaign.given, encoded=True)
    result = compare(
        before,
        after,
        read_shared_labels(labels, before, after, **for_labels) if labels else None,
        campaign=campaign,
        method=method,
        reference=read_lean(reference, **for_reference) if reference else None,
        budget=budget,
        seed=seed,
        confidence=confidence,
        match=reading.get("match"),
    )

    if labels_out:
        write_csv(
            labels_out,
            {"id": list(result.labels), "label": list(result.labels.values())}
            | pool_seen(after.content, after.rows(result.labels)),
        )
    if out or not json:
        write_csv(out, result.columns)
    if json:
        guessed = {} if result.change.supported else dict.fromkeys(("value", "fixed", "broken"))
        groups = {name: getattr(result, name) for name in ("broken", "fixed", "disputed")}
        worse = list(map(asdict, result.worse))
        print_json({"change": asdict(result.change) | guessed, "worse": worse, **result.counts, **groups})
    print(*map(printable, result.lines()), sep="\n", file=sys.stderr)
    if not result.disputed or result.change.supported:
        return
    if after.task.judges_output:  # each reply needs its own verdict, and a campaign asks for both
        flags = [("campaign", file), ("baseline", old), *(("plugin", path) for path in plugins or ())]
        advise_audit(new, flags, reading, 100, "again")
    else:
        cure = "Leave out --method and --reference, label" if method or reference else "Label"
        which = "the first 100 disputes" if len(result.disputed) > 100 else "the disputes"
        print(f"{cure} {which} listed, and run this again with --labels.", file=sys.stderr)
