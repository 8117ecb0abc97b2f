"""Each input's chance of being a fault, before any label. It guides an audit, and is in no bound."""

import numpy as np

from faultsift.core.arrays import Floats
from faultsift.metrics.base import tempered
from faultsift.outputs.frames import as_matrix
from faultsift.outputs.table import Outputs

_FAILED, _UNGRADED = 0.5, 0.2
"""Graders fail many good outputs, so one that they fail is open. One that they pass is nearly always good."""


def doubt(pool: Outputs) -> Floats:
    """By the model's own confidence, and by the pool's grades."""
    wrong = pool.content.uncertainty.clip(0, 1)
    if pool.task.one_class:  # the other classes' sum keeps an order where the top one rounds to 1
        total = pool.probs.sum(axis=1, dtype=np.float64)
        wrong = ((total - (1 - wrong)) / total).clip(0, 1)
    graded = [_by_grade(grades) for grades in grade_columns(pool).values()]
    return np.mean([tempered(wrong), *graded] if wrong.any() or not graded else graded, axis=0)


def grade_columns(pool: Outputs) -> dict[str, Floats]:
    """By grader, with NaN where an output has none."""
    frame = pool.content.frames.get("grades")
    return {} if frame is None else dict(zip(frame.column_names, as_matrix(frame).T, strict=True))


def _by_grade(grades: Floats) -> Floats:
    """It grows with the share of the better grades, from 0 for the best to `_FAILED` for the worst."""
    given = np.sort(grades[~np.isnan(grades)])
    better = len(given) - np.searchsorted(given, grades, side="right")
    return np.where(np.isnan(grades), _UNGRADED, _FAILED * (better / max(better.max(), 1)) ** 2)
