"""The thesis's claims and our further questions, each with a verdict computed from our figures."""

import math
from collections.abc import Iterator, Mapping

from faultsift.reporting.claims import judge, span, tally
from faultsift.reporting.section import Cell, Claim
from faultsift.studies.art import thesis
from faultsift.studies.art.provenance import CHECKED
from faultsift.studies.art.ratios import Z, mean_ratio, mutant_ratio, with_interval
from faultsift.studies.findings import Findings, mean_of

Evidence = tuple[str, list[bool]]
"""Our figures in words, and whether each case bears the claim out."""

_WHEN = {
    "block": "Where the failing inputs form one block",
    "strip": "Where the failing inputs form a narrow strip",
    "point": "Where the failing inputs are scattered",
}
_BELOW_ONE = "The 95% interval of an algorithm's mean F-ratio lies wholly below 1."


def claims(simulated: Findings) -> Iterator[Claim]:
    """Only algorithms whose rule we could check decide these."""
    yield _fscs(simulated.where(method="fscs", dimension=2, failure_rate=0.01, pattern="block"))
    checked = {name: ratio for name, ratio in _simulated_ratios(simulated).items() if name in CHECKED}
    yield judge(
        "Adaptive random testing finds a failure sooner than random testing.",
        "Stated, with figures for FSCS and DMART only",
        *_below_one(checked),
        tolerance=f"{_BELOW_ONE} The mean is over every setting, and only checked rules count.",
    )
    yield judge(
        "Inverted FSCS improves on FSCS in higher dimensions.",
        "Stated, without figures",
        *_inverted(simulated),
        tolerance="Its mean F-ratio is lower by more than the 95% margin of the difference, in each "
        "dimension above two.",
    )
    ours = simulated.values("f_ratio", method="dmart")
    yield judge(
        "DMART has the 24 F-ratios of the thesis's table.",
        span([ratio for ratio, _ in thesis.DMART.values()], ".3f"),
        f"{span(ours, '.3f')}, by a rule of our own" if ours else "",
        [],
        tolerance="It cannot be judged: the thesis gives neither its rule nor its parameters, so ours is "
        "another algorithm.",
    )


def questions(simulated: Findings, mutated: Findings) -> Iterator[Claim]:
    for pattern, found in simulated.by("pattern").items():
        yield judge(
            f"On the {pattern} pattern, every algorithm clearly beats random testing.",
            "",
            *_below_one(_simulated_ratios(found)),
            tolerance=_BELOW_ONE,
        )
    yield judge(
        "On mutants of numerical programs, every algorithm clearly beats random testing.",
        "",
        *_below_one(_mutant_ratios(mutated)),
        tolerance=f"{_BELOW_ONE} Only mutants with 0.001 ≤ θ ≤ 0.05 count.",
    )


def finding(simulated: Findings, mutated: Findings) -> str:
    ratios = {_WHEN[name]: _simulated_ratios(found) for name, found in simulated.by("pattern").items()}
    ratios["On faults planted in numerical programs"] = _mutant_ratios(mutated)
    means = [
        f"{when}, it needed {100 * mean:.0f}."
        for when, cells in ratios.items()
        if (mean := mean_of(cell.value for cell in cells.values())) is not None
    ]
    opening = "We counted the average algorithm's tests until a failure, for every 100 of random testing."
    return " ".join([opening, *means]) if means else ""


def _fscs(found: Findings) -> Claim:
    """The thesis gives no error for its mean, so that is worked out from the scatter of our own runs."""
    claim = f"FSCS has an F-ratio of {thesis.FSCS_F_RATIO} on a block in the plane (θ = 0.01)."
    paper = f"{thesis.FSCS_F_RATIO}, the mean of {thesis.RUNS:,} runs"
    ours, scatter = mean_ratio(found), found.mean("f_ratio_sd")
    tolerance = "The two means differ by no more than chance allows at 95%"
    if ours is None or scatter is None:
        return judge(claim, paper, "", [], tolerance=f"{tolerance}.")
    their_error = scatter / math.sqrt(thesis.RUNS)
    gap, margin = abs(ours.value - thesis.FSCS_F_RATIO), Z * math.hypot(ours.error, their_error)
    measured = f"{ours.value:.3f} ± {Z * ours.error:.3f}, a difference of {gap:.3f}"
    rough = ours.error > 2 * their_error  # almost any figure would pass
    return judge(
        claim,
        paper,
        f"{measured}, from too few runs to tell" if rough else measured,
        [] if rough else [gap <= margin],
        tolerance=f"{tolerance}: {margin:.3f}. The thesis's own mean is uncertain by ±{Z * their_error:.3f}, "
        "if its runs scatter as ours do.",
    )


def _inverted(simulated: Findings) -> Evidence:
    texts, cases = [], []
    for dimension, found in simulated.by("dimension").items():
        inverted, plain = (mean_ratio(found, method=name) for name in ("inverted-fscs", "fscs"))
        if dimension > 2 and inverted and plain:
            texts.append(f"{inverted.value:.3f} against {plain.value:.3f} in {dimension} dimensions")
            cases.append(plain.value - inverted.value > Z * math.hypot(inverted.error, plain.error))
    return "; ".join(texts), cases


def _simulated_ratios(simulated: Findings) -> dict[str, Cell]:
    methods = simulated.by("method")
    return {name: with_interval(mean_ratio(found)) for name, found in methods.items() if name != "random"}


def _mutant_ratios(mutated: Findings) -> dict[str, Cell]:
    return {name: mutant_ratio(found) for name, found in mutated.by("method").items() if name != "random"}


def _below_one(ratios: Mapping[str, Cell]) -> Evidence:
    known = [
        (cell.value, cell.low, cell.high)
        for cell in ratios.values()
        if cell.value is not None and cell.low is not None and cell.high is not None
    ]
    if all(low <= 1 <= high for _, low, high in known):
        return "No algorithm can be told from random testing in so few runs" if known else "", []
    below = [high < 1 for _, _, high in known]
    ends = span([value for value, _, _ in known], ".3f")
    return f"F-ratios of {ends}; {tally(below)} clearly below 1", below
