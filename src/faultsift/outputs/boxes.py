"""Boxes in pictures: how they are held, checked and matched.

A detector's boxes lie in one flat array of `BOX`, of which each picture has a slice. Places are as in COCO:
the left and top edges, the width and the height, in pixels.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.core.progress import note
from faultsift.core.wording import counted
from faultsift.outputs.checks import RowError

BOX = np.dtype([("place", "f8", 4), ("score", "f8"), ("class", "i8")])

Objects: TypeAlias = tuple[tuple[str, float, float, float, float, bool], ...]
"""A picture's label or prediction. Each object has a class's name, a place, and whether it is a crowd."""

EXTRA = -1

_SLIGHTLY, _FAR = 0.01, 0.1
"""Shares of a picture's side. Detectors that do not clip their boxes overshoot slightly, and seldom."""
_SELDOM = 0.03
_OTHER_CONVENTIONS = {
    "the centre, the width and the height": [[1, 0, 0, 0], [0, 1, 0, 0], [-0.5, 0, 1, 0], [0, -0.5, 0, 1]],
    "left, top, right and bottom": [[1, 0, -1, 0], [0, 1, 0, -1], [0, 0, 1, 0], [0, 0, 0, 1]],
    "x and y swapped against the others": [[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]],
}
"""The matrices that turn such numbers into places."""


class Matching(NamedTuple):
    """Places in a prediction and in its label. A box on a crowd is none of these."""

    hits: list[int]
    misses: list[int]
    extras: list[int]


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


def overlaps(ours: Floats, theirs: Floats, crowds: Any = False) -> Floats:
    """The IoU of each of `ours` with each of `theirs`. With a crowd, the share of ours that is in it."""
    one, other = ours[:, None], theirs[None]
    ends = np.minimum(one[..., :2] + one[..., 2:], other[..., :2] + other[..., 2:])
    sides = np.maximum(ends - np.maximum(one[..., :2], other[..., :2]), 0)
    shared, own = sides[..., 0] * sides[..., 1], one[..., 2] * one[..., 3]
    whole = np.where(crowds, own, own + other[..., 2] * other[..., 3] - shared)
    return np.where((one == other).all(axis=2), 1, shared / np.maximum(whole, 1e-300))


def check_agreement(pictures: Sequence[tuple[Floats, Floats]]) -> None:
    """Refuse a detector's places and the true ones if they meet only when one side is read another way."""

    def hits(of_said: Any, of_true: Any) -> int:
        return sum((overlaps(a @ of_said, b @ of_true) >= 0.5).any(axis=0).sum() for a, b in pictures)

    as_read = hits(same := np.eye(4), same)
    for name, turn in _OTHER_CONVENTIONS.items():
        for whose, count in (("detector's", hits(turn, same)), ("true", hits(same, turn))):
            if count >= 10 + 3 * as_read:
                raise FaultsiftError(
                    f"Boxes meet {as_read:,} of its objects, but {count:,} if the {whose} boxes give {name}. "
                    "Convert those to their format's convention."
                )


def places_of(objects: Objects) -> Floats:
    return np.array([each[1:5] for each in objects], np.float64).reshape(-1, 4)


def compared(said: Objects, true: Objects) -> tuple[Floats, Bools]:
    """The `overlaps` of each pair, and whether their classes are the same."""
    same = np.array([[one[0] == other[0] for other in true] for one in said], bool)
    found = overlaps(places_of(said), places_of(true), [each[5] for each in true])
    return found, same.reshape(found.shape)


def assign(shares: Floats, crowds: Sequence[bool], iou: float) -> list[int]:
    """The column of `shares` that each row takes, or `EXTRA`. This is COCO's rule.

    Each box in turn takes the free object that it overlaps most, or else a crowd, which has room for all.
    """
    taken, free = [EXTRA] * len(shares), [True] * len(crowds)
    rows, columns = np.nonzero(shares >= iou)
    for at in np.lexsort((-columns, -shares[rows, columns], np.array(crowds, bool)[columns], rows)).tolist():
        if taken[rows[at]] == EXTRA and free[column := int(columns[at])]:
            taken[rows[at]], free[column] = column, crowds[column]
    return taken


@lru_cache(maxsize=1 << 14)
def match(said: Objects, true: Objects, iou: float) -> Matching:
    """Compare a prediction, which lists its surest box first, with a label."""
    (shares, same), crowds = compared(said, true), [each[5] for each in true]
    taken = assign(shares * same, crowds, iou)
    return Matching(
        [at for at, column in enumerate(taken) if column != EXTRA and not crowds[column]],
        [at for at, crowd in enumerate(crowds) if not crowd and at not in taken],
        [at for at, column in enumerate(taken) if column == EXTRA],
    )


def _refuse(wrong: Any, problem: str) -> None:
    if wrong.any():
        raise RowError(int(wrong.argmax()), problem)
