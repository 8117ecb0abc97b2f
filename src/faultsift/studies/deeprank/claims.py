"""The paper's claims, which only subjects at its size can refute, and our further questions."""

from collections.abc import Collection, Iterator, Mapping
from functools import partial
from statistics import fmean
from typing import NamedTuple

from faultsift.reporting.claims import judge, span, tally
from faultsift.reporting.section import Claim, Row, Table, table
from faultsift.studies.deeprank.design import (
    ATTACKED,
    BASELINES,
    CONTROL_POOLS,
    COVERAGE_CTM,
    DEEPRANK,
    HELD_OUT,
    RANDOM,
    SIFT,
    UNCERTAINTY,
)
from faultsift.studies.findings import POINTS, Findings, across_data_sets, mean_interval, paired_test

_GAIN = 5
"""The points of accuracy above which a gain counts."""
_AHEAD = "a subject's mean is higher"


class Lead(NamedTuple):
    """How far DeepRank is ahead of other orders, paired by trained network."""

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


def claims(findings: Findings, at_size: Collection[str]) -> Iterator[Claim]:
    """`at_size` names the subjects that are at the paper's size."""
    attacked, above = findings.where(pool=ATTACKED), partial(_claim, at_size)
    yield above(
        "The predicted loss has an R² above 0.94.",
        "0.944 to 0.987",
        attacked.each("subject", "r2"),
        spec=".3f",
        bar=0.94,
        tolerance="a subject's mean R² exceeds 0.94",
    )
    yield above(
        "DeepRank's RAUC is above 0.99.",
        "0.993 to 0.998",
        attacked.each("subject", "rauc", method=DEEPRANK),
        spec=".3f",
        bar=0.99,
        tolerance="a subject's mean RAUC exceeds 0.99",
    )
    yield above(
        "In most cases DeepRank orders faults better than coverage and uncertainty do.",
        "Best on 3 of 4 subjects",
        IN_ORDER.means(findings),
        tolerance=f"{_AHEAD} than for all six baselines",
        most=True,
    )
    yield _uncertainty_over_coverage(attacked, at_size)
    yield above(
        "Retraining on DeepRank's choice raises accuracy on held-out inputs and their attacks.",
        "By 31 to 61 points",
        findings.each("subject", "gain", method=DEEPRANK),
        bar=_GAIN,
        tolerance=f"a subject gains more than {_GAIN} points",
    )
    yield above(
        "In most cases retraining on DeepRank's choice gains more than on any baseline's.",
        "Best on 3 of 4 subjects",
        IN_RETRAINING.means(findings),
        tolerance=f"{_AHEAD} than for all six baselines",
        most=True,
    )


def questions(findings: Findings, at_size: Collection[str]) -> Iterator[Claim]:
    def ask(question: str, values: Mapping[str, float], tolerance: str, bar: float = 0) -> Claim:
        return _claim(at_size, question, "", values, tolerance=tolerance, bar=bar)

    for lead in WITHOUT_ATTACKS:
        question = f"DeepRank's lead over uncertainty carries over to the {lead.pool} pool."
        yield ask(question, lead.means(findings), f"{_AHEAD} than MaxP's and DeepGini's")
    for lead, rival in ((OVER_RANDOM, "a random one"), (OVER_SIFT, "Sift's")):
        if means := lead.means(findings):
            question = f"Retraining on DeepRank's choice gains more than on {rival}."
            yield ask(question, means, _AHEAD)
    held_out = findings.where(pool=HELD_OUT)
    before = held_out.each("subject", "reattacked_accuracy_before")
    after = held_out.each("subject", "reattacked_accuracy", method=DEEPRANK)
    yield ask(
        "Retraining on DeepRank's choice also protects against an attack on the new weights.",
        {subject: 100 * (after[subject] - before[subject]) for subject in after},
        f"a subject gains more than {_GAIN} points under that attack",
        _GAIN,
    )


def _claim(
    at_size: Collection[str],
    claim: str,
    paper: str,
    values: Mapping[str, float],
    *,
    tolerance: str,
    spec: str = "+.1f",
    bar: float = 0,
    most: bool = False,
) -> Claim:
    """The claim that subjects' `values` exceed `bar`. A smaller subject's shortfall refutes nothing."""
    ours = _in_words(values, spec, bar, at_size)
    judged = partial(judge, claim, paper, ours, tolerance=tolerance, most=most)
    cases = {subject: value > bar for subject, value in values.items()}
    if judged(true or subject not in at_size for subject, true in cases.items()).verdict == "held":
        return judged(cases.values(), smaller=True)
    return judged(true for subject, true in cases.items() if true or subject in at_size)


def _uncertainty_over_coverage(attacked: Findings, at_size: Collection[str]) -> Claim:
    subjects = attacked.each("subject", "rauc")
    means = [
        fmean(rauc for name in methods for rauc in attacked.each("subject", "rauc", method=name).values())
        for methods in (UNCERTAINTY, COVERAGE_CTM)
        if subjects
    ]
    return judge(
        "Overall, uncertainty orders faults better than coverage does.",
        "Mean RAUC 0.793 against 0.792",
        "Mean RAUC {:.3f} against {:.3f}".format(*means) if means else "",
        [means[0] > means[1]] if means else [],
        tolerance="the mean over all subjects and methods is higher",
        smaller=any(subject not in at_size for subject in subjects),
    )


def _in_words(values: Mapping[str, float], spec: str, bar: float, at_size: Collection[str]) -> str:
    """How many of the subjects' `values` exceed `bar`, and their range, for each size of subject."""
    parts = []
    for size, whole in (("at the paper's size", True), ("at a smaller size", False)):
        if some := [value for subject, value in values.items() if (subject in at_size) == whole]:
            unit = " points" if "+" in spec else ""
            parts.append(f"{tally(value > bar for value in some)} {size} ({span(some, spec)}{unit})")
    return f"True of {', and '.join(parts)}" if parts else ""
