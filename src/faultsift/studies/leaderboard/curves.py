"""Faults found against labels spent."""

from collections.abc import Sequence

import numpy as np

from faultsift.core.arrays import Bools, Ints
from faultsift.reporting.section import Series, series


def found_curve(name: str, runs: Sequence[Bools], spent: Ints, style: str) -> Series:
    """The mean over `runs`, each given as its faults in ranked order, after each number of labels `spent`."""
    found = np.mean([np.append(0, np.cumsum(faults))[spent] for faults in runs], axis=0)
    return series(name, dict(zip(spent.tolist(), found.round(2), strict=True)), style=style)
