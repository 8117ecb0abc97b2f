"""How far DeepRank is ahead of other orders, paired by trained network."""

from collections.abc import Collection, Mapping
from statistics import fmean
from typing import NamedTuple

from faultsift.reporting.build import Row, table
from faultsift.reporting.section import Table
from faultsift.studies.deeprank.methods import (
    ATTACKED,
    BASELINES,
    CONTROL_POOLS,
    DEEPRANK,
    HELD_OUT,
    RANDOM,
    SIFT,
    UNCERTAINTY,
)
from faultsift.studies.findings import POINTS, Findings, mean_interval
from faultsift.studies.statistics import across_data_sets, paired_test


class Lead(NamedTuple):
    title: str
    pool: str
    measure: str
    rivals: Collection[str]

    def by_seed(self, findings: Findings) -> dict[str, list[float]]:
        """For each subject, the points by which each training seed leads the rival with the best mean."""
        scale, leads = 100 if self.measure == "rauc" else 1, {}
        for subject, found in findings.where(pool=self.pool, measure=self.measure).by("subject").items():
            means = found.each("method", self.measure)
            if rivals := [name for name in self.rivals if name in means]:
                best = max(rivals, key=means.__getitem__)
                ours, theirs = (found.each("seed", self.measure, method=name) for name in (DEEPRANK, best))
                leads[subject] = [scale * (ours[seed] - theirs[seed]) for seed in ours]
        return leads

    def means(self, findings: Findings) -> dict[str, float]:
        return {subject: fmean(seeds) for subject, seeds in self.by_seed(findings).items()}


IN_ORDER = Lead("RAUC over the best baseline's, attacked pool", ATTACKED, "rauc", BASELINES)
WITHOUT_ATTACKS = [
    Lead(f"RAUC over uncertainty's, {pool} pool", pool, "rauc", UNCERTAINTY) for pool in CONTROL_POOLS
]
IN_RETRAINING = Lead("Retraining, over the best baseline", HELD_OUT, "gain", BASELINES)
OVER_RANDOM = Lead("Retraining, over a random choice", HELD_OUT, "gain", [RANDOM])
OVER_SIFT = Lead("Retraining, over Sift's choice", HELD_OUT, "gain", [SIFT])


def leads_table(findings: Findings, sources: Mapping[str, str]) -> Table:
    """`sources` names the data set behind each subject."""
    rows = []
    for lead in (IN_ORDER, *WITHOUT_ATTACKS, IN_RETRAINING, OVER_RANDOM, OVER_SIFT):
        if means := lead.means(findings):
            values, groups = means.values(), [sources[name] for name in means]
            row: Row = {"DeepRank's lead": lead.title}
            row |= {name: mean_interval(seeds, POINTS) for name, seeds in lead.by_seed(findings).items()}
            row["All"] = across_data_sets(values, groups, POINTS) if len(means) > 1 else None
            rows.append(row | {"p": (paired_test(values, groups), ".3f")})
    caption = (
        "In points: hundredths of RAUC, or of accuracy after retraining. A subject's interval is across its "
        "training seeds, where it has several. Under All, the subjects of one data set count "
        "once, by their mean. p is from a two-sided paired t-test across data sets, and so is the interval, "
        "where there are at least three."
    )
    return table("leads", "DeepRank's lead over other orders", rows, caption, format="+.1f", publish=False)
