"""Mean F-ratios, with their standard errors."""

import math
from typing import NamedTuple

from faultsift.art.programs.catalogue import PROGRAMS
from faultsift.reporting.section import Cell
from faultsift.studies.findings import SIZE, Findings, related_interval

Z = 1.96


class MeanRatio(NamedTuple):
    value: float
    error: float


def mean_ratio(findings: Findings, **fields: object) -> MeanRatio | None:
    """The mean over the matching settings.

    Those of one dimension share sequences, so their errors add as if fully correlated: an upper bound.
    """
    if (value := findings.mean("f_ratio", **fields)) is None:
        return None
    errors = findings.each("dimension", "f_ratio_se", **fields).values()
    return MeanRatio(value, math.hypot(*errors) / max(len(errors), 1))


def mutant_ratio(findings: Findings, **fields: object) -> Cell:
    """The mean over the programs that have mutants in the band. One function's domains count as one program.

    The interval is across the programs. Of a single program, it is across its runs.
    """
    values = findings.each("subject", "f_ratio", **fields)
    functions = [PROGRAMS[program].function for program in values]
    if len(set(functions)) > 1:
        return related_interval(values.values(), functions, SIZE)
    return with_interval(mean_ratio(findings, **fields))


def with_interval(ratio: MeanRatio | None) -> Cell:
    if ratio is None:
        return Cell(status="undefined", reason="No mutant has a failure rate from 0.001 to 0.05.")
    return Cell(
        value=ratio.value, low=max(0, ratio.value - Z * ratio.error), high=ratio.value + Z * ratio.error
    )
