"""The report on one model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from faultsift.core.errors import FaultsiftError
from faultsift.core.files import StrPath, write_text
from faultsift.core.guard import working
from faultsift.core.progress import note
from faultsift.labelling.campaign import Campaign
from faultsift.labelling.gate.memory import Texts
from faultsift.outputs.table import Outputs
from faultsift.ranking.arguments import check_tables, given_labels, whole
from faultsift.ranking.rank import DEFAULT_METHOD
from faultsift.reporting.inspection.blocks import blocks, finding
from faultsift.reporting.inspection.examination import Examination
from faultsift.reporting.inspection.inputs import InputViewer
from faultsift.reporting.page import render_report
from faultsift.reporting.section import Section


def report(
    pool: Outputs,
    labels: Any = None,
    reference: Outputs | None = None,
    *,
    campaign: Campaign | None = None,
    require: Texts | None = None,
    method: str = DEFAULT_METHOD,
    budget: int = 100,
    seed: int = 0,
    out: StrPath = "report.html",
    folder: StrPath | None = None,
    title: str = "Report",
    notes: Sequence[str] = (),
) -> Path:
    """Write a page on one model: accuracy, slices, likeliest faults, fault types, suspect labels, coverage.

    Args:
        pool: The model's outputs, for any task.
        labels: Answers by id, laid over the pool's own labels.
        reference: The model's outputs on labelled inputs, such as its training set.
        campaign: A campaign on `pool`, whose answers and audit are used in place of all other labels.
        require: Requirements to check, as for `Campaign.decide`. By default the campaign's.
        method: The ranker that lists the likeliest faults.
        budget: How many of those to list.
        seed: The seed of every random choice.
        out: The HTML file to write, which is returned. It opens offline.
        folder: Where the relative paths of pictures start, if not in the working folder.
        title: The page's heading.
        notes: Further remarks for its reader.
    """
    check_tables(pool, reference)
    if campaign is not None and labels is not None:
        raise FaultsiftError("Both labels and a campaign were given. Import the labels into it, or give one.")
    if campaign is not None and not _same_outputs(pool, campaign.pool):
        raise FaultsiftError("The campaign is on another pool. Give the pool that it was made for.")
    folder = folder or (campaign.folder if campaign else None)
    known = given_labels(pool, labels) if campaign is None else campaign.assess().labels
    pool, budget, seed = pool.with_labels(known, encoded=True), whole("budget", budget), whole("seed", seed)
    options: dict[str, Any] = {"method": method, "budget": budget, "seed": seed, "require": require}
    pictures = None if folder is None else Path(folder)
    content = section(Examination(pool, reference, folder=pictures, campaign=campaign, **options))
    content.notes[:0] = notes
    model = pool.provenance.get("model")
    subtitle = f"The outputs of {model}." if model else "A model's outputs."
    page = render_report([content], title=title, subtitle=subtitle)
    with working(privacy=pool.content.privacy):
        write_text(out, page)
    return Path(out)


def section(exam: Examination) -> Section:
    viewer = InputViewer(exam.pool, exam.folder)
    content = list(blocks(exam, viewer))
    if warning := viewer.warning():
        note(warning)
    contents = (
        "What the labels show."
        if exam.is_complete
        else "What to label first, and what the labels so far show."
    )
    return Section(
        key="inspection",
        title="Faults",
        finding=finding(exam),
        summary=f"{contents} A fault is an input on which the model is wrong.",
        notes=[*filter(None, [warning]), *exam.notes],
        blocks=content,
        spell_out=False,
    )


def _same_outputs(first: Outputs, second: Outputs) -> bool:
    ours, theirs = first.predicted, second.predicted
    return np.array_equal(first.ids, second.ids) and (ours is theirs or np.array_equal(ours, theirs))
