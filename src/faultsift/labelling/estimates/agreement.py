"""A grader, measured against people's answers."""

import math
from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Bools
from faultsift.core.errors import FaultsiftError, suggest
from faultsift.labelling.audit.accuracy import Interval
from faultsift.labelling.estimates.assessment import Assessment
from faultsift.metrics.doubt import grade_columns

_EXAMPLES = 5


@dataclass(frozen=True)
class Mistakes(Interval):
    """How many outputs a grader got wrong, `among` those to which it gave one verdict."""

    among: int
    supported: bool
    """Whether there are labels enough to show `value`."""
    examples: list[str]
    """The ids of the first few that have been found."""

    def text(self) -> str:
        if self.low == self.high:
            return f"{self.value:,.0f}"
        bounds = f"{math.floor(self.low):,} to {math.ceil(self.high):,}"
        return f"about {self.value:,.0f} ({bounds})" if self.supported else bounds


@dataclass(frozen=True)
class Agreement:
    """A grader's mistakes on the whole pool, as numbers of outputs."""

    grader: str
    missed: Mistakes
    """The faults that it passes."""
    false_alarms: Mistakes
    """The good outputs that it fails."""
    ungraded: int
    passing: float | None
    """The least score that counts as a pass. None if it gives verdicts."""

    def sentences(self) -> list[str]:
        bar = "" if self.passing is None else f" with at least {self.passing:g}"
        found = [
            (self.missed, f"{self.grader} passes {self.missed.among:,}{bar}. Faults among them"),
            (self.false_alarms, f"It fails {self.false_alarms.among:,}. Good outputs among them"),
        ]
        return [
            f"{start}: {one.text()}" + (f", such as {', '.join(one.examples[:3])}." if one.examples else ".")
            for one, start in found
        ] + ([f"It left {self.ungraded:,} ungraded."] if self.ungraded else [])


def agreement(now: Assessment, name: str | None, passing: float | None, confidence: float) -> Agreement:
    """See `Campaign.agreement`."""
    columns = grade_columns(now.pool)
    if not columns:
        raise FaultsiftError("The pool has no grades. Add some with `faultsift grade` (fs.grade).")
    if name is None and len(columns) == 1:
        (name,) = columns
    if name not in columns:
        raise FaultsiftError(f"The pool has no grader {name!r}. {suggest(str(name), columns)}")
    grades = columns[name]
    given = grades[~np.isnan(grades)]
    if passing is None and not np.isin(given, (0, 1)).all():
        passing = 0.5 if given.min() >= 0 and given.max() <= 1 else float(given.min() + given.max()) / 2
    bar = 0.5 if passing is None else passing
    is_audited = now.accuracy(confidence, anytime=False).supported

    def mistakes(scope: Bools, *, are_faults: bool) -> Mistakes:
        size, found = int(scope.sum()), scope & now.audit.known & (now.faults == are_faults)
        counts = np.zeros(3)
        if size:
            right = now.accuracy(confidence, anytime=False, scope=scope)
            shares = np.array([right.value, right.low, right.high])
            counts = (size * (1 - shares[[0, 2, 1]] if are_faults else shares)).round(6)
        value, low, high = counts.tolist()
        return Mistakes(
            value, low, high, size, is_audited or low == high, now.pool.ids[found][:_EXAMPLES].tolist()
        )

    missed, false_alarms = mistakes(grades >= bar, are_faults=True), mistakes(grades < bar, are_faults=False)
    return Agreement(str(name), missed, false_alarms, len(grades) - len(given), passing)


def agreements(now: Assessment, confidence: float) -> list[Agreement]:
    """That of each of the pool's graders."""
    return [agreement(now, name, None, confidence) for name in grade_columns(now.pool)]
