"""A detector's mean average precision."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Array, Bools, Floats
from faultsift.metrics.base import METRICS, Case, Metric
from faultsift.outputs.boxes import Meeting, Shapes
from faultsift.outputs.table import Outputs
from faultsift.outputs.tasks.detection import Detection, boxes_of

_IOUS, _RECALLS = np.linspace(0.5, 0.95, 10), np.linspace(0, 1, 101)
_MOST_BOXES = 100


@METRICS.register("map")
@dataclass(frozen=True)
class Map(Metric):
    """COCO's mAP: over the classes, IoUs from 0.5 to 0.95, and all scores. It needs every label."""

    needs_all_labels = True

    @classmethod
    def suits(cls, pool: Outputs) -> bool:
        return "boxes" in pool.task.holds

    def terms(self, pool: Outputs, labels: Array) -> tuple[float, int]:
        """The sum of the classes' average precisions, and the number of classes that have objects."""
        ids = [name.zfill(20) if name.isdecimal() else name for name in pool.ids]
        order = np.argsort(ids)  # equal scores go by their pictures' ids
        said, scores = Detection(pool.classes).shapes(boxes_of(pool)[order])
        met = Meeting(said, true := Shapes.of(labels[order]))
        hits, _, extras = (np.transpose(each) for each in zip(*map(met.match, _IOUS), strict=True))
        objects, total = Counter(true.names[~true.crowds]), 0.0
        for name, count in objects.items():
            rows = said.rows[own := np.flatnonzero(said.names == name)]
            if len(own := own[np.arange(len(own)) - rows.searchsorted(rows) < _MOST_BOXES]):
                total += _average_precision(count, scores[own], hits[own], extras[own])
        return total, len(objects)

    def cases(self, pool: Outputs, labels: Array) -> Sequence[Case]:
        return [Case(0, 1, 0.5), Case(1, 1, 0.5)]


def _average_precision(count: int, scores: Floats, hits: Bools, extras: Bools) -> float:
    """Of one class with `count` objects. `hits` and `extras` are boxes × IoUs."""
    order = np.argsort(-scores, kind="stable")
    right, wrong = hits[order].cumsum(axis=0).T, extras[order].cumsum(axis=0).T
    best = np.maximum.accumulate((right / np.maximum(right + wrong, 1))[:, ::-1], axis=1)[:, ::-1]
    curves = zip(np.pad(best, ((0, 0), (0, 1))), right / count, strict=True)
    return float(np.mean([precisions[recalls.searchsorted(_RECALLS)] for precisions, recalls in curves]))
