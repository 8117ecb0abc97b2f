"""Pictures whose given boxes are probably wrong: those that differ from the detector where it seldom errs."""

import numpy as np
from sklearn.isotonic import IsotonicRegression

from faultsift.core.arrays import Array, Bools, Floats
from faultsift.outputs.boxes import match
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
    task, said, true = pool.task, [], []
    assert isinstance(task, Detection)
    for row, (boxes, label) in enumerate(zip(boxes_of(pool), labels, strict=True)):
        found, scores = match(task.objects(boxes), label, task.iou), np.sort(boxes["score"])[::-1]
        said += [(row, scores[at], at in found.extras) for at in (*found.hits, *found.extras)]
        true += [(row, each[3] * each[4], at in found.misses) for at, each in enumerate(label) if not each[5]]
    doubts = np.zeros(len(pool))
    for cases, are_boxes in ((said, True), (true, False)):
        if cases:
            rows, ease, differs = map(np.array, zip(*cases, strict=True))
            usual = _rate(ease, differs, 1 - ease if are_boxes else _MISSED)
            np.maximum.at(doubts, rows, differs * _NOISE / (_NOISE + usual))
    return doubts


def _rate(ease: Floats, differs: Bools, expected: Floats | float) -> Floats:
    """How often the detector errs in cases as easy as each. It falls as they get easier."""
    seen = IsotonicRegression(increasing=False).fit_transform(ease, differs * 1.0)
    return expected + (seen - expected) * len(ease) / (len(ease) + _ENOUGH)
