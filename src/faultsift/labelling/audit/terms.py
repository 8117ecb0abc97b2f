"""What each row adds to a metric's ratios, or may add, in the form that an audit reads."""

from dataclasses import dataclass, replace

import numpy as np

from faultsift.core.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Cells:
    """Pairs of a ratio and a row. Values by cell have it as their last axis."""

    ratios: Ints
    rows: Ints
    shape: tuple[int, int]
    """How many ratios and rows there are."""

    @classmethod
    def of_rows(cls, count: int) -> "Cells":
        """One ratio, over all rows."""
        return cls(np.zeros(count, dtype=np.intp), np.arange(count), (1, count))

    def among(self, kept: Bools) -> "Cells":
        return Cells(self.ratios[kept], self.rows[kept], self.shape)

    def by_ratio(self, values: Floats, join: np.ufunc = np.add) -> Floats:
        return _joined(join, values, self.ratios, self.shape[0])

    def by_row(self, values: Floats, join: np.ufunc = np.add) -> Floats:
        return _joined(join, values, self.rows, self.shape[1])


@dataclass(frozen=True)
class Rest:
    """The pairs that are too many to list. Each adds nothing, or else a `miss`."""

    rows: Bools
    miss: Floats
    """By numerator or denominator and by model, as for one cell."""


@dataclass(frozen=True)
class Terms:
    """A metric's cells. The last three axes are numerator or denominator, model and cell.

    The metric is the first model's mean ratio, less the second's if there are two. Higher is better.
    """

    cells: Cells
    known: Bools
    """By row."""
    actual: Floats
    """Read where `known`."""
    usual: Floats
    """See `Metric.usual`."""
    cases: Floats
    chances: Floats
    """By case and cell."""
    exclusive: bool = False
    """Whether a row leaves the first case in one ratio at most, as an input has only one class."""
    rest: Rest | None = None
    """A cell whose cases are all the same counts among it, and says what a label showed there."""

    def within(self, scope: Bools) -> "Terms":
        if scope.all():
            return self
        kept, rest = scope[self.cells.rows], self.rest and replace(self.rest, rows=self.rest.rows & scope)
        parts = (each.compress(kept, -1) for each in (self.actual, self.usual, self.cases, self.chances))
        actual, usual, cases, chances = parts
        return Terms(self.cells.among(kept), self.known, actual, usual, cases, chances, self.exclusive, rest)

    def merged(self) -> "Terms":
        """Two models' ratios over the same denominators are one ratio, whose bounds are tighter."""
        if len(self.usual[0]) == 1 or (self.cases[:, 1, 0] != self.cases[:, 1, 1]).any():
            return self
        actual, usual, cases = map(_difference, (self.actual, self.usual, self.cases))
        rest = self.rest and replace(self.rest, miss=_difference(self.rest.miss))
        return replace(self, actual=actual, usual=usual, cases=cases, rest=rest)


def _difference(terms: Floats) -> Floats:
    return np.stack([terms[..., 0, :1, :] - terms[..., 0, 1:, :], terms[..., 1, :1, :]], axis=-3)


def _joined(join: np.ufunc, values: Floats, groups: Ints, count: int) -> Floats:
    """Each group starts from 0."""
    found = np.zeros((*values.shape[:-1], count))
    for place in np.ndindex(values.shape[:-1]):
        join.at(found[place], groups, values[place])
    return found
