"""Pictures whose given boxes are probably wrong: those that differ from the detector where it seldom errs."""

import numpy as np
from sklearn.isotonic import IsotonicRegression

from faultsift.core.arrays import Array, Bools, Floats
from faultsift.outputs.boxes import Meeting, Shapes
from faultsift.outputs.table import Outputs
from faultsift.outputs.tasks.detection import Detection, boxes_of

_NOISE = 0.03
"""The share of given boxes that is taken to be wrong, or missing."""
_ENOUGH = 100
"""With this many boxes, how often they differ counts as much as what was expected."""
_MISSED = 0.2


def doubted_boxes(pool: Outputs, labels: Array) -> Floats:
    """For each picture, the chance that a difference from its `labels` is their mistake.

    A sure box with no object may be one that was overlooked. A large object with no box, however faint, may
    not be there. A misplaced or misnamed object shows as both.
    """
    task, true = pool.task, Shapes.of(labels)
    assert isinstance(task, Detection)
    said, scores = task.shapes(boxes_of(pool))
    hits, misses, extras = Meeting(said, true).match(task.iou)
    boxes, objects, doubts = hits | extras, ~true.crowds, np.zeros(len(pool))
    for rows, ease, differs, expected in (
        (said.rows[boxes], scores[boxes], extras[boxes], 1 - scores[boxes]),
        (true.rows[objects], true.places[objects, 2:].prod(axis=1), misses[objects], _MISSED),
    ):
        if len(rows):
            np.maximum.at(doubts, rows, differs * _NOISE / (_NOISE + _rate(ease, differs, expected)))
    return doubts


def _rate(ease: Floats, differs: Bools, expected: Floats | float) -> Floats:
    """How often the detector errs in cases as easy as each. It falls as they get easier."""
    seen = IsotonicRegression(increasing=False).fit_transform(ease, differs * 1.0)
    return expected + (seen - expected) * len(ease) / (len(ease) + _ENOUGH)
