"""What can be said about one pool from its outputs and whatever labels it has."""

from pathlib import Path

import numpy as np
import pandas as pd

from faultsift.coverage.base import CRITERIA, item_criteria
from faultsift.explain.slices import as_frame, find_slices
from faultsift.explain.suspects import suspects
from faultsift.labelling.campaign import Campaign
from faultsift.labelling.estimates.assessment import Assessment
from faultsift.labelling.explanations.failure_modes import OTHER, failure_modes
from faultsift.labelling.gate.memory import Texts, checked_requirements
from faultsift.outputs.table import Outputs
from faultsift.ranking.base import RANKERS, Evidence
from faultsift.ranking.needs import usable_reference
from faultsift.ranking.selector import Selector
from faultsift.reporting.inspection.measures import Measures

_SUSPECT = 0.5
"""A label is listed as suspect from this score."""


class Examination:
    """Ranks the unlabelled inputs, learning from the labelled ones, and explains the faults among those.

    `pool` has all the labels that are known. If they are a `campaign`'s, it knows how they were chosen.
    Pictures are also sought under `folder`. A table that does not apply is empty.
    """

    def __init__(
        self,
        pool: Outputs,
        reference: Outputs | None,
        *,
        method: str,
        budget: int,
        seed: int,
        folder: Path | None = None,
        campaign: Campaign | None = None,
        require: Texts | None = None,
    ) -> None:
        usable, path = usable_reference(pool, reference), campaign.path if campaign else None
        labels = pool.content.labels
        known = np.flatnonzero(pool.task.labelled(labels))
        self.pool, self.method, self.folder = pool, method, folder
        self.labelled, self.is_complete = len(known), len(known) == len(pool)
        now = campaign.assess() if campaign else Assessment.of_labels(pool, None)
        require = require if require is not None else campaign.requirements if campaign else []
        requirements = checked_requirements(require, now.pool, now.baseline.outputs if now.baseline else None)

        selector = Selector(RANKERS.create(method), Evidence(pool, usable, campaign=path), seed)
        if not self.is_complete:
            selector.tell(known, labels[known])
        self.likeliest = selector.next(budget)
        """The rows to label next. In a pool with every label, those that would have come first."""
        self.scores = None if (scores := selector.scores()) is None else scores[self.likeliest]
        del selector  # its set-up may be as large as the pool, and so may the measures

        self.measures = Measures(now, requirements)
        self.slices = self.suspects = pd.DataFrame()
        if pool.faults.any():
            self.slices = (
                campaign.slices()
                if campaign
                else as_frame(pool, find_slices(pool, labels, pictures=folder, seed=seed))
            )
            if pool.task.one_class:
                self.suspects = suspects(pool, seed=seed).query("score >= @_SUSPECT")
        self.accuracy = campaign.accuracy() if campaign else None
        self.coverage, self.notes = _coverage(Evidence(pool, usable))
        self.modes = _modes(now, campaign)


def _modes(now: Assessment, campaign: Campaign | None) -> pd.DataFrame:
    """The failure modes; empty if they would add nothing to the types of fault."""
    if not now.pool.task.judges_output and not (campaign and any(each.note for each in campaign.labels())):
        return pd.DataFrame()
    modes = campaign.failure_modes() if campaign else failure_modes(now, np.arange(len(now.pool)), {}, 0.95)
    return modes if (modes["description"] != OTHER).any() else pd.DataFrame()


def _coverage(evidence: Evidence) -> tuple[dict[str, tuple[float, float]], list[str]]:
    """By criterion, the share covered and the most that can be; and what a reader must know of them."""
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
