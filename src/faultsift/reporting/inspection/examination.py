"""What can be said about one pool from its outputs and whatever labels it has."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from faultsift.core.arrays import Floats, Ints
from faultsift.coverage.base import CRITERIA, item_criteria
from faultsift.explain.slices import as_frame, find_slices
from faultsift.explain.suspects import suspects
from faultsift.labelling.audit.accuracy import Accuracy
from faultsift.labelling.campaign import Campaign
from faultsift.labelling.estimates.assessment import Assessment
from faultsift.labelling.explanations.failure_modes import OTHER, failure_modes
from faultsift.labelling.gate.memory import Texts, checked_requirements
from faultsift.outputs.table import Outputs
from faultsift.ranking.base import RANKERS, Evidence
from faultsift.ranking.needs import usable_reference
from faultsift.ranking.selector import Selector
from faultsift.reporting.inspection.measures import Measures, measure

_SUSPECT = 0.5
"""A label is listed as suspect from this score."""


@dataclass(frozen=True)
class Examination:
    pool: Outputs
    """With all the labels that are known."""
    labelled: int
    method: str
    likeliest: Ints
    """The rows to label next. In a pool with every label, those that would have come first."""
    scores: Floats | None
    """Of `likeliest`."""
    accuracy: Accuracy | None
    """A campaign's estimate."""
    slices: pd.DataFrame
    suspects: pd.DataFrame
    """As the functions of these names give them; empty where they do not apply."""
    coverage: dict[str, tuple[float, float]]
    """By criterion: the share covered, and the most that can be."""
    notes: list[str]
    measures: Measures
    modes: pd.DataFrame
    """As `Campaign.failure_modes` gives them; empty if they would add nothing to the types of fault."""

    @property
    def is_complete(self) -> bool:
        return self.labelled == len(self.pool)


def examine(
    pool: Outputs,
    reference: Outputs | None,
    *,
    method: str,
    budget: int,
    seed: int,
    folder: Path | None = None,
    campaign: Campaign | None = None,
    require: Texts | None = None,
) -> Examination:
    """Rank the unlabelled inputs, learning from the labelled ones, and explain the faults among those.

    If the labels are a `campaign`'s, it knows how they were chosen. Pictures are also sought under `folder`.
    """
    usable, path = usable_reference(pool, reference), campaign.path if campaign else None
    labels = pool.content.labels
    known = np.flatnonzero(pool.task.labelled(labels))
    now = campaign.assess() if campaign else Assessment.of_labels(pool, None)
    require = require if require is not None else campaign.requirements if campaign else []
    requirements = checked_requirements(require, now.pool, now.baseline.outputs if now.baseline else None)
    selector = Selector(RANKERS.create(method), Evidence(pool, usable, campaign=path), seed)
    if len(known) < len(pool):
        selector.tell(known, labels[known])
    rows, scores = selector.next(budget), selector.scores()
    del selector  # its set-up may be as large as the pool, and so may the measures
    measures = measure(now, requirements)
    slices = doubted = pd.DataFrame()
    if pool.faults.any():
        slices = (
            campaign.slices()
            if campaign
            else as_frame(pool, find_slices(pool, labels, pictures=folder, seed=seed))
        )
        if pool.task.one_class:
            doubted = suspects(pool, seed=seed).query("score >= @_SUSPECT")
    accuracy, scores = campaign.accuracy() if campaign else None, None if scores is None else scores[rows]
    (coverage, notes), modes = _coverage(Evidence(pool, usable)), _modes(now, campaign)
    return Examination(
        pool, len(known), method, rows, scores, accuracy, slices, doubted, coverage, notes, measures, modes
    )


def _modes(now: Assessment, campaign: Campaign | None) -> pd.DataFrame:
    if not now.pool.task.judges_output and not (campaign and any(each.note for each in campaign.labels())):
        return pd.DataFrame()
    modes = campaign.failure_modes() if campaign else failure_modes(now, np.arange(len(now.pool)), {}, 0.95)
    return modes if (modes["description"] != OTHER).any() else pd.DataFrame()


def _coverage(evidence: Evidence) -> tuple[dict[str, tuple[float, float]], list[str]]:
    layers = evidence.pool.layers
    if layers is None or not layers.select("hidden"):
        advice = "Coverage needs every hidden layer's neurons: capture them with the layers option."
        return {}, [] if evidence.pool.trace is None else [advice]
    known = None if evidence.reference is None else evidence.clean_reference().layers
    coverage, notes = {}, []
    for criterion in map(CRITERIA.create, item_criteria()):
        if known is None and criterion.needs_reference:
            notes.append("Most coverage criteria need a reference that was captured with its layers.")
            continue
        profile = criterion.profile(layers, known)
        coverage[criterion.name] = profile.coverage, profile.ceiling
        notes.append(criterion.caveat)
    return coverage, list(dict.fromkeys(filter(None, notes)))
