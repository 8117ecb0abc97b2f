"""The one rule by which a claim is judged."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import partial

from faultsift.core.wording import counted
from faultsift.reporting.section import Claim, Section

RULE = (
    "A claim is checked on each of its cases, such as a model or a setting. It held if it was true of all of "
    "them, or of more than half where the claim speaks of most. Otherwise it held partly if it was true of "
    "at least half, and did not hold if of fewer. A set-up that is much smaller than the paper's refutes "
    "nothing: a claim or question that falls short there was not tested at this size."
)
_QUESTIONS = "The paper does not claim these, so they count for nothing against it."
_COLUMNS = {
    "verdict": "Verdict",
    "claim": "Claim",
    "paper": "The paper",
    "ours": "Ours",
    "tolerance": "Counts as true",
}


def judge(
    claim: str,
    paper: str,
    ours: str,
    cases: Iterable[bool],
    *,
    tolerance: str = "",
    most: bool = False,
    smaller: bool = False,
) -> Claim:
    """The claim with its verdict, by `RULE`. Without `cases` it was not tested.

    A set-up that is much `smaller` than the paper's can bear a claim out, but cannot refute it.
    """
    stated = partial(Claim, claim=claim, paper=paper, ours=ours or "Not measured", tolerance=tolerance)
    if not (outcomes := [bool(case) for case in cases]):
        return stated(verdict="not tested")
    share = sum(outcomes) / len(outcomes)
    if share == 1 or (most and share > 0.5):
        return stated(verdict="held")
    if smaller:
        return stated(verdict="not tested at this size")
    return stated(verdict="partly" if share >= 0.5 else "did not hold")


def claim_tables(section: Section) -> Iterator[tuple[str, list[dict[str, str]], str]]:
    """The title, rows and caption of the paper's claims, and then of our questions. No column is empty."""
    for title, claims, caption in (
        ("The paper's claims", section.claims, RULE),
        ("Our further questions", section.questions, _QUESTIONS),
    ):
        shown = {field: name for field, name in _COLUMNS.items() if any(getattr(c, field) for c in claims)}
        if claims:
            yield title, [{name: getattr(c, field) for field, name in shown.items()} for c in claims], caption


def finding(section: Section) -> str:
    """What a section found, and how many of its paper's claims held."""
    if not section.claims:
        return section.finding
    counts: Counter[str] = Counter(claim.verdict for claim in section.claims)
    wording = {"partly": "held partly", "did not hold": "did not hold", "not tested": "went untested"}
    wording["not tested at this size"] = "could not be tested at this size"
    parts = [f"{counts['held'] or 'none'} held"]
    parts += (f"{counts[verdict]} {words}" for verdict, words in wording.items() if verdict in counts)
    return (
        f"{section.finding} Of {counted(len(section.claims), 'claim')} in its paper, {joined(parts)}.".strip()
    )


def joined(parts: Iterable[str]) -> str:
    """``a, b and c``."""
    *others, last = parts
    return f"{', '.join(others)} and {last}" if others else last


def tally(cases: Iterable[bool]) -> str:
    """``3 of 4``."""
    outcomes = [bool(case) for case in cases]
    return f"{sum(outcomes)} of {len(outcomes)}"


def span(values: Collection[float], spec: str) -> str:
    """``0.94 to 0.99``, or one figure if both ends read alike."""
    return " to ".join(dict.fromkeys(format(end(values), spec) for end in (min, max)))
