"""Boxes in pictures: how they are held, checked and matched.

A detector's boxes lie in one flat array of `BOX`, of which each picture has a slice. Places are as in COCO:
the left and top edges, the width and the height, in pixels.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.core.progress import note
from faultsift.core.wording import counted
from faultsift.outputs.checks import RowError
from faultsift.outputs.rows import spans

BOX = np.dtype([("place", "f8", 4), ("score", "f8"), ("class", "i8")])

Objects: TypeAlias = tuple[tuple[str, float, float, float, float, bool], ...]
"""A picture's label or prediction. Each object has a class's name, a place, and whether it is a crowd."""

NAME_CLASSES = (
    "Name the detector's classes from its number 0 with --columns classes=A,B (columns= in Python), or by "
    "the categories of a COCO file in --images."
)

_EXTRA = -1
_SLIGHTLY, _FAR = 0.01, 0.1
"""Shares of a picture's side. Detectors that do not clip their boxes overshoot slightly, and seldom."""
_SELDOM = 0.03
_MOST_COMPARED = 1000
_SHIFTS = 8
_OTHER_CONVENTIONS: dict[str, Any] = {
    "the centre, the width and the height": [[1, 0, 0, 0], [0, 1, 0, 0], [-0.5, 0, 1, 0], [0, -0.5, 0, 1]],
    "left, top, right and bottom": [[1, 0, -1, 0], [0, 1, 0, -1], [0, 0, 1, 0], [0, 0, 0, 1]],
    "x and y swapped against the others": [[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]],
}
"""The matrices that turn such numbers into places."""


class Shapes(NamedTuple):
    """The objects of many pictures, one picture after another."""

    rows: Ints
    names: Array
    places: Floats
    crowds: Bools

    @classmethod
    def of(cls, pictures: Sequence[Objects] | Array) -> "Shapes":
        table = np.fromiter(chain.from_iterable(chain.from_iterable(pictures)), object).reshape(-1, 6)
        rows = np.repeat(np.arange(len(pictures)), np.fromiter(map(len, pictures), np.int64))
        return cls(rows, table[:, 0], table[:, 1:5].astype(np.float64), table[:, 5].astype(bool))


def as_boxes(places: Any, scores: Any, classes: Any) -> Array:
    boxes = np.empty(len(places), BOX)
    boxes["place"], boxes["score"], boxes["class"] = places, scores, classes
    return boxes


def from_corners(corners: Any) -> Floats:
    """Places from left, top, right and bottom edges, without the false digits of a subtraction."""
    edges = np.array(corners, np.float64).reshape(len(corners), 4)
    return np.hstack([edges[:, :2], edges[:, 2:] - edges[:, :2]]).round(4)


def by_picture(boxes: Array, rows: Ints, count: int) -> Array:
    """For each of `count` pictures, a read-only slice of the `boxes` whose row it is."""
    ordered = boxes.take(np.argsort(rows, kind="stable"))
    ordered.flags.writeable = False
    ends = np.bincount(rows, minlength=count).cumsum().tolist()
    return np.fromiter((ordered[a:b] for a, b in zip([0, *ends], ends, strict=False)), object, count)


def flat(cells: Iterable[Array]) -> tuple[Array, Ints]:
    """The inverse of `by_picture`."""
    parts = [cell.tobytes() for cell in cells]
    counts = np.fromiter(map(len, parts), np.int64) // BOX.itemsize
    return np.frombuffer(b"".join(parts), BOX), np.repeat(np.arange(len(parts)), counts)


def check_boxes(boxes: Array, sizes: Floats, convention: str) -> None:
    """Raise `RowError` for a box that does not follow the `convention`, or whose score is no probability.

    `sizes` has the width and height of each box's picture, or NaN.
    """
    places, scores = boxes["place"], boxes["score"]
    cure = f"Boxes are read here as {convention}. Convert them, or correct this one."
    _refuse(~np.isfinite(places).all(axis=1), "the box has a number that is not finite. Correct it.")
    _refuse((places[:, 2:] < 0).any(axis=1), f"the box has a width or height below zero. {cure}")
    _refuse(~((scores >= 0) & (scores <= 1)), "the score is not from 0 to 1. Give probabilities.")
    if len(places) and places.max() < 2:
        raise RowError(0, f"every box lies within two pixels, as shares of the picture would. {cure}")
    over = (np.maximum(-places[:, :2], places[:, :2] + places[:, 2:] - sizes) - 1) / sizes
    over = np.maximum(over[:, 0], over[:, 1])
    if count := int(np.sum(over > _SLIGHTLY)):
        if len(rows := np.flatnonzero(over > (_SLIGHTLY if count > _SELDOM * len(over) else _FAR))):
            width, height = sizes[rows[0]]
            raise RowError(rows[0], f"the box reaches outside its picture of {width:g}×{height:g}. {cure}")
        note(f"{counted(count, 'box reaches', 'boxes reach')} a little outside the picture.")


def overlaps(one: Floats, other: Floats, crowds: Any = False) -> Floats:
    """The IoU of places, which are broadcast. If the `other` is a crowd, the share of `one` that is in it."""
    ends = np.minimum(one[..., :2] + one[..., 2:], other[..., :2] + other[..., 2:])
    sides = np.maximum(ends - np.maximum(one[..., :2], other[..., :2]), 0)
    shared, own = sides[..., 0] * sides[..., 1], one[..., 2] * one[..., 3]
    whole = np.where(crowds, own, own + other[..., 2] * other[..., 3] - shared)
    return np.where((one == other).all(axis=-1), 1, shared / np.maximum(whole, 1e-300))


def comparable(predicted: Iterable[Objects], labels: Iterable[Objects | None]) -> tuple[Shapes, Shapes]:
    """The boxes and objects of some pictures that have both, from all over the pool, less crowds."""
    pairs = [(boxes, objects) for boxes, objects in zip(predicted, labels, strict=True) if boxes and objects]
    pairs = pairs[:: len(pairs) // _MOST_COMPARED + 1]
    said, true = Shapes.of([boxes for boxes, _ in pairs]), Shapes.of([objects for _, objects in pairs])
    return said, Shapes._make(column[~true.crowds] for column in true)


def check_agreement(said: Shapes, true: Shapes) -> None:
    """Refuse a detector's boxes and the true ones if they meet only when one side is read another way."""
    as_read = Meeting(said, true).found()
    for name, turn in _OTHER_CONVENTIONS.items():
        for whose, met in (
            ("detector's", Meeting(said._replace(places=said.places @ turn), true)),
            ("true", Meeting(said, true._replace(places=true.places @ turn))),
        ):
            if (count := met.found()) >= 10 + 3 * as_read:
                raise FaultsiftError(
                    f"Boxes meet {as_read:,} of the objects, but {count:,} if the {whose} boxes give {name}. "
                    "Convert those to their format's convention."
                )


def check_beyond_chance(said: Shapes, true: Shapes) -> None:
    """Refuse boxes that meet few objects, and as many in other pictures. A weak detector still beats those.

    There must be boxes enough to rule out that a tenth of them are right. Under a fixed camera good boxes
    meet the objects of any picture, but then they meet many.
    """
    if (count := len(np.unique(said.rows))) <= _SHIFTS:
        return
    shifts = np.linspace(0, count, _SHIFTS + 1, endpoint=False, dtype=int)
    own, *others = (Meeting(said._replace(rows=(said.rows + by) % count), true).found() for by in shifts)
    chance, most = np.mean(others), min(len(said.rows), len(true.rows))
    noise = 3 * np.sqrt(chance + 1)
    if own - chance <= min(noise, most / 10 - noise) and own < most / 4:
        raise FaultsiftError(
            f"In {count:,} pictures, boxes meet {own:,} of {len(true.rows):,} objects, where chance gives "
            f"{chance:,.0f}. The labels may be of other pictures, or one side may be at another scale."
        )


def check_classes(said: Shapes, true: Shapes) -> None:
    """Refuse boxes that lie on the objects, but hardly ever have their class."""
    met = Meeting(said, true)
    if (count := met.found()) >= 10 + 10 * (same := met.found(met.same)):
        raise FaultsiftError(
            f"Boxes meet {count:,} objects, and have the class of {same:,}. The classes may be numbered in "
            f"another way. {NAME_CLASSES}"
        )


class Meeting:
    """The pairs of a box that was `said` and a `true` object that overlap. Surer boxes must come first."""

    def __init__(self, said: Shapes, true: Shapes) -> None:
        self.said, self.true, found = said, true, []
        starts = true.rows.searchsorted(said.rows)
        counts = true.rows.searchsorted(said.rows, "right") - starts
        for some in spans(len(counts), counts.max(initial=1)):
            boxes = some.start + np.repeat(np.arange(len(sizes := counts[some])), sizes)
            objects = np.repeat(starts[some] + sizes - sizes.cumsum(), sizes) + np.arange(len(boxes))
            shares = overlaps(said.places[boxes], true.places[objects], true.crowds[objects])
            found.append([each[shares > 0] for each in (boxes, objects, shares)])
        self.boxes, self.objects, self.shares = map(np.concatenate, zip(*found, strict=True))
        self.same: Bools = said.names[self.boxes] == true.names[self.objects]

    def found(self, among: Bools | bool = True) -> int:
        """How many objects have a box on them, of any class. Only the pairs `among` these count."""
        return len(np.unique(self.objects[among & (self.shares >= 0.5)]))

    def match(self, iou: float) -> tuple[Bools, Bools, Bools]:
        """Which boxes are hits, which objects are missed, and which boxes are extra. This is COCO's rule.

        Each box in turn takes the free object that it overlaps most, or else a crowd, which has room for all.
        A box on a crowd is neither a hit nor extra.
        """
        close, crowds = self.same & (self.shares >= iou), self.true.crowds
        boxes, objects = self.boxes[close], self.objects[close]
        order = np.lexsort((-objects, -self.shares[close], crowds[objects], boxes))
        taken, free, stays = [_EXTRA] * len(self.said.rows), [True] * len(crowds), crowds.tolist()
        for box, at in zip(boxes[order].tolist(), objects[order].tolist(), strict=True):
            if taken[box] == _EXTRA and free[at]:
                taken[box], free[at] = at, stays[at]
        chosen = np.array(taken, np.int64)
        return ~np.append(crowds, True)[chosen], np.array(free, bool) & ~crowds, chosen == _EXTRA


def match(said: Objects, true: Objects, iou: float) -> list[list[int]]:
    """For one picture, the places of the hits, the misses and the extras of `Meeting.match`."""
    return [
        np.flatnonzero(each).tolist() for each in Meeting(Shapes.of([said]), Shapes.of([true])).match(iou)
    ]


def _refuse(wrong: Any, problem: str) -> None:
    if wrong.any():
        raise RowError(int(wrong.argmax()), problem)
