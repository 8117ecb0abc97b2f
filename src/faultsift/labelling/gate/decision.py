"""Pass, fail or undecided: whether a model is good enough, from bounds that may be looked at any time."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, TypeAlias
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from faultsift.core.arrays import Ints
from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.wording import counted
from faultsift.labelling.audit.accuracy import Audited, Change, tail_of
from faultsift.labelling.audit.sampling import Aim
from faultsift.labelling.estimates.assessment import Assessment
from faultsift.labelling.gate.collapse import find_collapses
from faultsift.labelling.gate.requirements import Requirement

Outcome: TypeAlias = Literal["pass", "fail", "undecided"]
Range: TypeAlias = tuple[int, int]

EXIT_CODES = {"pass": 0, "fail": 3, "undecided": 4}
_FEWEST_MORE = 20
"""The bounds move only when a round of the audit is complete."""
_FIRST_LABELS = 5
"""The bounds that are certain are about as wide as those after this many labels."""
_NARROWING = 1.8
"""A watched interval needs this power of a factor in labels to narrow by that factor."""
_FARTHER, _NEARER, _TYPICAL = 0.2, 0.4, 0.2
"""How much farther from the bar than the value the truth may well be, and how much nearer, in shares of the
interval's margin; and the value's typical error."""
GATE_FLOOR = 0.01
"""The least chance that an audit for a gate allows any outcome. A proof needs labels everywhere."""


@dataclass(frozen=True)
class Check:
    """One requirement."""

    name: str
    verdict: Outcome
    summary: str
    labels_needed: int
    """The geometric middle of `labels_range`. 0 once it is settled."""
    interval: Audited | None = None
    """For several segments, that of the worst."""
    labels_range: Range = (0, 0)
    """The fewest and the most further labels that it is likely to take."""


@dataclass(frozen=True)
class Decision:
    """It fails if any check does, and passes if all do."""

    verdict: Outcome
    labels_needed: int
    checks: list[Check]
    labels_range: Range = (0, 0)

    def headline(self) -> str:
        if self.verdict == "undecided" and self.labels_needed:
            return f"Undecided, and needs {_more_labels(self.labels_range)}"
        return self.verdict.capitalize()

    def to_json(self) -> dict[str, Any]:
        """As JSON values."""
        return asdict(self, dict_factory=_finite)

    def to_markdown(self) -> str:
        lines = [
            f"### faultsift gate: {self.headline()}",
            "",
            "| Check | Verdict | Evidence |",
            "|---|---|---|",
        ]
        lines += (f"| {_inert(one.name)} | {one.verdict} | {_inert(one.summary)} |" for one in self.checks)
        return "\n".join(lines) + "\n"

    def to_junit(self) -> str:
        """A test case for each check. An undecided one is an error, which no CI takes for a pass."""
        counts, suites = Counter(check.verdict for check in self.checks), Element("testsuites")
        suite = SubElement(suites, "testsuite", name="faultsift gate", tests=str(len(self.checks)))
        suite.attrib |= {"failures": str(counts["fail"]), "errors": str(counts["undecided"])}
        for check in self.checks:
            case = SubElement(suite, "testcase", classname="faultsift.gate", name=check.name)
            if check.verdict != "pass":
                tag = "failure" if check.verdict == "fail" else "error"
                SubElement(case, tag, type=check.verdict, message=check.summary)
            SubElement(case, "system-out").text = check.summary
        indent(suites)
        return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(suites, encoding="unicode")}\n'

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


@dataclass(frozen=True)
class Goal:
    """All that a gate is asked."""

    requirements: Sequence[Requirement]
    keep_fixed: bool = False
    allow_collapse: bool = False
    allow_missing: bool = False
    allow_perfect: bool = False
    confidence: float = 0.95

    @property
    def bars_collapse(self) -> bool:
        return not self.allow_collapse and any(one.drop and one.is_plain for one in self.requirements)


def decide(now: Assessment, goal: Goal) -> Decision:
    """See `Campaign.decide`."""
    checks = [_joined(now, one, goal.confidence) for one in goal.requirements]
    if goal.bars_collapse:
        checks += [check for check, _ in _collapses(now, goal.confidence)]
    if goal.keep_fixed:
        checks.append(_check_fixed(now))
    if not checks:
        raise FaultsiftError(
            "There is nothing to decide. Give --require, --accuracy, --drop or --keep-fixed."
        )
    if (verdict := _worst(checks)) != "undecided":
        return Decision(verdict, 0, checks)
    fewest, most = zip(*(check.labels_range for check in checks), strict=True)
    # A label often serves several checks.
    needed = max(fewest), max(*most, min(sum(most), int(np.count_nonzero(~now.audit.known))))
    return Decision(verdict, _middle(needed), checks, needed)


def open_aims(now: Assessment, goal: Goal) -> list[Aim]:
    """Where the open checks are least known. None if the audit's default suits them all."""
    found = [
        (one, aim) for one in goal.requirements for _, aim in _segments(now, one, goal.confidence) if aim
    ]
    aims = [aim for _, aim in _collapses(now, goal.confidence) if aim] if goal.bars_collapse else []
    if not aims and all(one.is_plain and one.drop == bool(now.baseline) for one, _ in found):
        return []
    return aims + [aim for _, aim in found]


def _segments(now: Assessment, wanted: Requirement, confidence: float) -> list[tuple[Check, Aim | None]]:
    """A check of each segment, under its name, and the aim of each that is open.

    All must pass, so a wrong pass is no likelier than for one. Any may fail, so each needs more proof to.
    """
    metric, scopes = wanted.metric, wanted.segments(now.pool)
    checks: list[tuple[Check, Aim | None]] = []
    at_least = wanted.at_least
    bar = -wanted.bar if wanted.drop and at_least else wanted.bar
    for name, scope in scopes.items():
        found = now.estimate(metric, scope, confidence, anytime=True, change=wanted.drop)
        if not (found.inputs if isinstance(found, Change) else getattr(found, "defined", True)):
            continue
        verdict = _verdict(found, bar, at_least=at_least)
        if verdict == "fail" and len(scopes) > 1:
            surer = 1 - (1 - confidence) / len(scopes)
            found = now.estimate(metric, scope, surer, anytime=True, change=wanted.drop)
            verdict = _verdict(found, bar, at_least=at_least)
        if verdict != "undecided":
            checks.append((Check(name, verdict, found.text(), 0, found), None))
            continue
        aim = now.aim(metric, scope, GATE_FLOOR, change=wanted.drop)
        unknown = (aim.spread > 0) & ~now.audit.known
        if isinstance(found, Change):
            unknown = scope & (now.loss.low < now.loss.high)
        left = int(unknown.sum())
        needed, claim = ((left, left), left**0.5) if metric.needs_all_labels else _outlook(found, bar, left)
        checks.append((_open(name, found.text(), needed, found), replace(aim, weight=claim)))
    return checks


def _verdict(found: Audited, bar: float, *, at_least: bool) -> Outcome:
    low, high, bar = (found.low, found.high, bar) if at_least else (-found.high, -found.low, -bar)
    return "pass" if low >= bar - 1e-12 else "fail" if high < bar - 1e-12 else "undecided"


def _outlook(found: Audited, bar: float, left: int) -> tuple[Range, float]:
    """How many of the labels that are `left` an open check needs, and its claim on the audit.

    The claim is the root of a typical need, so that a check at its very bar starves no other.
    """
    margin = found.value - found.low if found.value >= bar else found.high - found.value
    gap = abs(found.value - bar) / max(margin, 1e-12)

    def labels_to_narrow(share: float) -> int:
        """Until the margin is this `share` of what it is."""
        wanted = max(found.audited, _FIRST_LABELS) * (1 / share) ** _NARROWING
        more = (wanted - found.audited) * left / (left + wanted)  # a sample without replacement needs fewer
        return min(max(int(float(f"{more:.2g}")), _FEWEST_MORE, found.unanswered), left)

    claim = labels_to_narrow(math.hypot(gap, _TYPICAL)) ** 0.5
    if not found.supported:  # the value is a guess, and the truth may lie at the very bar
        return (labels_to_narrow(1), left), claim
    most = labels_to_narrow(gap - _NEARER) if gap > _NEARER else left
    return (labels_to_narrow(gap + _FARTHER), most), claim


def _open(name: str, summary: str, needed: Range, found: Audited | None = None) -> Check:
    return Check(name, "undecided", summary, _middle(needed), found, needed)


def _middle(needed: Range) -> int:
    return round(math.sqrt(needed[0] * needed[1]))


def _more_labels(needed: Range) -> str:
    fewest, most = needed
    return f"{f'{fewest:,} to' if fewest < most else 'about'} {counted(most, 'more label')}"


def _joined(now: Assessment, wanted: Requirement, confidence: float) -> Check:
    """One check for all the segments, which tells of the worst."""
    checks = [check for check, _ in _segments(now, wanted, confidence)]
    name = _printable(wanted.title or str(wanted))
    if not checks:
        return Check(name, "fail", f"There is no {_printable(str(wanted.metric))}: it counts no input.", 0)
    verdict = _worst(checks)
    alike = [one for one in checks if one.verdict == verdict]
    alike.sort(key=lambda one: one.interval.value if one.interval else 0, reverse=not wanted.at_least)
    summary, found = alike[0].summary, alike[0].interval
    if wanted.drop and not wanted.title:  # or a gain of +3% would read as a drop of 3%
        summary = f"the change is {summary}"
    if wanted.by:
        state = {"pass": "pass", "fail": "fail", "undecided": "are open"}[verdict]
        others = f" Also {listing(one.name for one in alike[1:])}" if alike[1:] and verdict != "pass" else ""
        if empty := sorted(wanted.segments(now.pool).keys() - {one.name for one in checks}):
            state += f". It counts no input in {listing(empty)}"
        summary = f"{len(alike)} of {len(checks)} segments {state}. The worst, {alike[0].name}: {summary}"
        summary = _printable(f"{summary}.{others}" if others else summary)
    if verdict != "undecided" or found is None:
        return Check(name, verdict, summary, 0, found)
    needed = sum(one.labels_range[0] for one in alike), sum(one.labels_range[1] for one in alike)
    summary += f". It needs {_more_labels(needed)}"
    if found.unanswered:
        summary += f", beginning with the {found.unanswered:,} of the audit that have none"
    return _open(name, f"{summary}.", needed, found)


def _collapses(now: Assessment, confidence: float) -> Iterator[tuple[Check, Aim | None]]:
    """A class that seems to have collapsed holds the gate up, until labels prove it or clear it."""
    for one in find_collapses(now, tail_of(confidence)):
        name = _printable(f"The class {one.name} keeps two thirds of its recall")
        lost = f"{'about ' if one.ratio.open.any() else ''}{one.lost:.0%}"
        if one.proven:
            summary = f"It has lost {lost}. If that is intended, give --allow-collapse."
            yield Check(name, "fail", summary, 0), None
        else:
            found = one.ratio.interval(confidence, anytime=True)
            needed, claim = _outlook(found, one.bar, int(one.ratio.open.sum()))
            summary = f"It seems to have lost {lost}. It needs {_more_labels(needed)}."
            yield _open(name, summary, needed), replace(one.ratio.aim(GATE_FLOOR), weight=claim)


def _worst(checks: Sequence[Check]) -> Outcome:
    verdicts = {check.verdict for check in checks}
    return "fail" if "fail" in verdicts else "undecided" if "undecided" in verdicts else "pass"


def _check_fixed(assessment: Assessment) -> Check:
    name, pool = "Fixed faults stay fixed", assessment.pool
    if assessment.fixed is None:
        raise FaultsiftError(
            "--keep-fixed needs a campaign, which knows what was fixed. Name it with --campaign."
        )
    rows = pool.rows(one for one in assessment.fixed if one in pool.row_of)

    def among(some: Ints, state: str) -> str:
        return f"{len(some):,} of {len(rows):,} {state}: {listing(map(repr, pool.ids[some]))}."

    if len(back := rows[assessment.faults[rows]]):
        return Check(name, "fail", among(back, "are back"), 0)
    if len(unknown := rows[~assessment.audit.known[rows]]):
        return _open(name, among(unknown, "need a new answer"), (len(unknown), len(unknown)))
    return Check(name, "pass", f"All {len(rows):,} are." if len(rows) else "No fault has been fixed yet.", 0)


def _finite(fields: list[tuple[str, object]]) -> dict[str, object]:
    """JSON has no infinity, so a missing bound is null."""
    return {name: None if isinstance(value, float) and math.isinf(value) else value for name, value in fields}


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _inert(text: str) -> str:
    """Users' ids and names as text that Markdown does not act on."""
    return re.sub(r"[\\`*_\[\]|&~@#!$]|[<>](?!= )", lambda found: f"&#{ord(found[0])};", text)
