"""Paired comparisons. A subject's seeds are averaged, and the subjects of one data set are related."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Floats
from faultsift.reporting.section import Cell
from faultsift.studies.drt.design import METHODS, SCORE
from faultsift.studies.drt.paper import REPORTED
from faultsift.studies.findings import SHARE_GAINED, Findings
from faultsift.studies.statistics import paired_test, related_interval

_DECIMALS = 4
"""Those of the paper's table. They decide what is a tie, in ours too."""


@dataclass(frozen=True)
class Scores:
    """Each method's mean APFD* on some subjects, and the data set behind each subject."""

    by_method: dict[str, Floats]
    sources: list[str]

    @classmethod
    def measured(cls, findings: Findings, sources: Mapping[str, str]) -> "Scores":
        subjects = findings.where(measure=SCORE).by("subject")
        rows = [[found.mean(SCORE, method=method) for method in METHODS] for found in subjects.values()]
        return cls._of(np.array(rows), [sources[name] for name in subjects])

    @classmethod
    def printed(cls) -> "Scores":
        """The paper's Table 2."""
        rows = [row.apfd_normalized for row in REPORTED.values()]
        return cls._of(np.array(rows), [name.split()[0] for name in REPORTED])

    @classmethod
    def _of(cls, rows: Floats, sources: list[str]) -> "Scores":
        return cls(dict(zip(METHODS, rows.round(_DECIMALS).T, strict=True)), sources)

    def lead(self, first: Sequence[str], second: Sequence[str] = ("gini",)) -> Floats:
        """How far the worst of `first` is ahead of the best of `second`, on each subject."""
        worst = np.min([self.by_method[method] for method in first], axis=0)
        return (worst - np.max([self.by_method[method] for method in second], axis=0)).round(_DECIMALS)

    def gain(self, method: str) -> Cell:
        """The mean lead over Gini, with its 95 % interval across data sets."""
        return related_interval(self.lead([method]), self.sources, SHARE_GAINED)

    def p(self, method: str) -> float | None:
        return paired_test(self.lead([method]), self.sources)
