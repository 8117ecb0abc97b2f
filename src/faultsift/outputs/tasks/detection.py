"""The detection task."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from faultsift.core.arrays import Array, Floats, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.outputs.arrow import from_matrix, from_vector, to_matrix, to_vector
from faultsift.outputs.boxes import (
    BOX,
    Meeting,
    Objects,
    Shapes,
    as_boxes,
    by_picture,
    check_agreement,
    check_beyond_chance,
    check_boxes,
    check_classes,
    comparable,
    flat,
    from_corners,
)
from faultsift.outputs.checks import RowError, shown
from faultsift.outputs.classes import class_names
from faultsift.outputs.rows import mask_of
from faultsift.outputs.tasks.base import NO_GROUP, TASKS, Label, NoAnswer, Predictions, no_answer
from faultsift.outputs.tasks.objects import ObjectTask

NOTHING = "nothing"
FAULT_TYPES = ("misnamed", "misplaced", "missed", "extra")
CORNERS = "left, top, right and bottom, in pixels"

_NUMBER = r"\d+(?:\.\d*)?(?:e[-+]?\d+)?"
_OBJECT = re.compile(
    rf"(?:^|(?<=;))\s*(.{{1,200}}?) at (-?{_NUMBER}), ?(-?{_NUMBER}) size ({_NUMBER})[x×]({_NUMBER})"
    r"( crowd)?\s*(?:;|$)"
)
_NEAR = 0.1
"""The least IoU at which a box is misplaced, and not an extra one beside a miss."""
_FIELDS = ("left", "top", "width", "height", "score", "class")


@TASKS.register("detection")
@dataclass(frozen=True, eq=False)
class Detection(ObjectTask):
    """Objects in a picture. A fault is a picture with one that is missed, extra, misplaced or misnamed.

    A cell of ``boxes`` is given as torchvision's dict of ``boxes``, ``labels`` and ``scores``, and ``size``
    is the picture's width and height. An answer is such a dict, ``car at 1,2 size 3x4; …`` or ``nothing``.
    """

    holds = ("size", "boxes")
    gives = ("chances",)
    widget = "boxes"
    simple_rule = "product"
    open_classes = True

    threshold: float = 0.5
    """The least score at which a box counts."""
    iou: float = 0.5
    """The least overlap at which it matches an object."""

    def __post_init__(self) -> None:
        for name, value in (("threshold", self.threshold), ("IoU", self.iou)):
            if not isinstance(value, int | float) or not 0 < value <= 1:
                raise FaultsiftError(
                    f"The {name} is {value}. Give one number above 0 and up to 1, such as 0.5."
                )

    @property
    def choices(self) -> tuple[str, ...]:
        return ()

    @classmethod
    def prepared(cls, columns: Mapping[str, Any], classes: Any) -> tuple[Mapping[str, Any], Any]:
        cells = list(columns.get("boxes", ()))
        sizes = np.array(columns.get("size", [np.nan] * 2), np.float64)
        if not cells or sizes.shape not in ((2,), (len(cells), 2)):
            raise FaultsiftError("Give boxes with a dict for each picture, and any size as (width, height).")
        sizes = np.broadcast_to(sizes, (len(cells), 2))
        if classes and all(getattr(cell, "dtype", None) == BOX for cell in cells):
            return {"boxes": cells, "size": sizes}, classes
        places, scores, labels = zip(*(_unpacked(row, cell) for row, cell in enumerate(cells)), strict=True)
        rows = np.repeat(np.arange(len(cells)), list(map(len, places)))
        try:
            numbers, classes = numbered([each for some in labels for each in some], classes)
            boxes = as_boxes(np.vstack(places), np.hstack(scores), numbers)
            check_boxes(boxes, sizes[rows], CORNERS)
        except RowError as error:
            raise RowError(rows[error.row], error.problem) from None
        return {"boxes": by_picture(boxes, rows, len(cells)), "size": sizes}, classes

    @classmethod
    def checked_columns(cls, columns: Mapping[str, Any]) -> dict[str, Array]:
        return {"boxes": np.fromiter(columns["boxes"], object), "size": np.array(columns["size"])}

    def to_arrow(self, pool: Predictions) -> dict[str, pa.Array]:
        (boxes, rows), sizes = flat(boxes_of(pool)), np.asarray(pool.column("size"))
        fields = list(map(from_vector, [*boxes["place"].T, boxes["score"], boxes["class"]]))
        offsets = from_vector(rows.searchsorted(np.arange(len(sizes) + 1)))
        lists = pa.LargeListArray.from_arrays(offsets, pa.StructArray.from_arrays(fields, _FIELDS))
        return {"boxes": lists, "size": from_matrix(sizes)}

    def from_arrow(self, columns: Mapping[str, pa.Array]) -> dict[str, Any]:
        *places, scores, numbers = map(to_vector, (lists := columns["boxes"]).flatten().flatten())
        rows = np.repeat(np.arange(len(lists)), np.diff(to_vector(lists.offsets)))
        cells = by_picture(as_boxes(np.column_stack(places), scores, numbers), rows, len(lists))
        return {"boxes": cells, "size": to_matrix(columns["size"], "size")}

    def parse(self, answer: object, first_label: int = 0) -> Label | NoAnswer:
        if isinstance(answer, Mapping):
            return self._from_dict(answer)
        if isinstance(answer, tuple | list) and all(np.shape(each) == (6,) for each in answer):
            answer = self.show(answer)
        if nothing := no_answer(answer):
            return nothing
        if (text := str(answer).strip()).casefold() == NOTHING:
            return ()
        parts = _OBJECT.split(text)
        between, names, *places, crowds = (parts[at::7] for at in range(7))
        broken = "".join(name for name in names if ";" in name and name not in self.classes)
        if rest := "".join(between) or broken:
            raise FaultsiftError(
                f"{shown(rest)} is no box. Write each with its top left corner, as in "
                f"'{self.classes[0]} at 10,20 size 30x40', with semicolons between them, or write {NOTHING}."
            )
        numbers = (map(float, each) for each in places)
        return tuple(zip(map(self.spelt, names), *numbers, map(bool, crowds), strict=True))

    def spelt(self, name: str) -> str:
        """A class as the detector spells it. One that it lacks stays as it is, and is always missed."""
        if name in self.classes:
            return name
        return next((each for each in self.classes if each.casefold() == name.casefold()), name)

    def show(self, label: Any) -> str:
        texts = (
            f"{name} at {_plain(left)},{_plain(top)} size {_plain(width)}x{_plain(height)}"
            + (" crowd" if crowd else "")
            for name, left, top, width, height, crowd in label
        )
        return "; ".join(texts) or NOTHING

    def brief(self, label: Any) -> str:
        counts = Counter(name + " crowd" * crowd for name, *_, crowd in label)
        return ", ".join(f"{count} {name}" for name, count in sorted(counts.items())) or NOTHING

    def compare(self, predicted: Any, label: Any, of: int | None) -> tuple[float, float, float, float]:
        return tuple(np.ravel(self.count(self.stack([predicted]), self.stack([label]), of)))

    def count(self, predicted: Array, labels: Array, of: int | None) -> Any:
        said, true = Shapes.of(predicted), Shapes.of(labels)
        hits, misses, extras = (
            np.bincount(each.rows, kept & (of is None or each.names == self.classes[of]), len(labels))
            for each, kept in zip((said, true, said), Meeting(said, true).match(self.iou), strict=True)
        )
        return hits, misses, extras, misses + extras

    def check_fit(self, predicted: Array, labels: Array) -> None:
        said, true = comparable(predicted, labels)
        check_agreement(said, true)
        check_beyond_chance(said, true)
        check_classes(said, true)

    def fault_groups(self, predicted: Array, labels: Array) -> Ints:
        """The first of `FAULT_TYPES` that each picture shows. One matching also tells which are faults."""
        types, known = np.full(len(labels), NO_GROUP), np.flatnonzero(self.labelled(labels))
        met = Meeting(Shapes.of(predicted[known]), Shapes.of(labels[known]))
        _, misses, extras = met.match(self.iou)
        left, rows = extras[met.boxes] & misses[met.objects], known[met.said.rows[met.boxes]]
        types[known[met.said.rows[extras]]] = FAULT_TYPES.index("extra")
        types[known[met.true.rows[misses]]] = FAULT_TYPES.index("missed")
        types[rows[left & met.same & (met.shares >= _NEAR)]] = FAULT_TYPES.index("misplaced")
        types[rows[left & ~met.same & (met.shares >= self.iou)]] = FAULT_TYPES.index("misnamed")
        return types

    def name_group(self, group: int) -> str:
        return FAULT_TYPES[group]

    def shapes(self, cells: Array, least: float = 0) -> tuple[Shapes, Floats]:
        """Pictures' boxes with at `least` some score, each picture's surest first, and their scores."""
        boxes, rows = flat(cells)
        kept = np.flatnonzero(boxes["score"] >= least)
        kept = kept[np.lexsort((-boxes["score"][kept], rows[kept]))]
        names = np.array(self.classes, object)[boxes["class"][kept]]
        shapes = Shapes(rows[kept], names, boxes["place"][kept], np.zeros(len(kept), bool))
        return shapes, boxes["score"][kept]

    def predict(self, pool: Predictions, columns: Mapping[str, Array]) -> Array:
        said = self.shapes(cells := columns["boxes"], self.threshold)[0]
        objects = tuple(zip(said.names, *said.places.T.tolist(), said.crowds.tolist(), strict=True))
        edges = said.rows.searchsorted(np.arange(len(cells) + 1)).tolist()
        return np.fromiter((objects[start:stop] for start, stop in pairwise(edges)), object)

    def uncertainty(self, pool: Predictions) -> Floats:
        """That a box which counts is false, or another is true, if the scores are independent chances."""
        boxes, rows = flat(cells := boxes_of(pool))
        right = np.where(boxes["score"] >= self.threshold, boxes["score"], 1 - boxes["score"])
        return 0 - np.expm1(np.bincount(rows, np.log(right.clip(1e-300)), len(cells)))

    def brief_outputs(self, pool: Predictions, rows: Any = slice(None)) -> list[str]:
        said = (boxes["class"][boxes["score"] >= self.threshold] for boxes in boxes_of(pool)[rows])
        return [
            ", ".join(f"{counts[at]} {self.classes[at]}" for at in counts.nonzero()[0].tolist()) or NOTHING
            for counts in map(np.bincount, said)
        ]

    def measures(self, pool: Predictions) -> dict[str, Array]:
        boxes, rows = flat(cells := boxes_of(pool))
        kept = boxes["score"] >= self.threshold
        boxes, rows = boxes[kept], rows[kept]
        sides, (least, most) = np.sqrt(boxes["place"][:, 2:].prod(axis=1)), np.full((2, len(cells)), np.nan)
        np.fmin.at(least, rows, sides)
        np.fmax.at(most, rows, sides)
        found: dict[str, Array] = {"boxes": np.bincount(rows, minlength=len(cells))}
        found |= {"smallest box's side": least, "largest box's side": most}
        for number in np.unique(boxes["class"]) if self.classes[1:] else ():
            has = mask_of(rows[boxes["class"] == number], len(cells))
            found[f"predicted {self.classes[number]}"] = has
        return found

    def agreement(self, old: Predictions, new: Predictions) -> Floats:
        """It halves with each box that only one of them has."""
        return 0.5 ** self.counts(new.predicted, old.predicted).errors

    def _from_dict(self, answer: Mapping[str, Any]) -> Objects:
        try:
            places, _, labels = _unpacked(0, {**answer, "scores": np.ones(len(answer.get("boxes", ())))})
            check_boxes(as_boxes(places, 1, 0), np.full(2, np.nan), CORNERS)
            names = [
                x if isinstance(x, str) else self.classes[numbered([x], self.classes)[0][0]] for x in labels
            ]
        except RowError as error:
            raise FaultsiftError(error.problem) from None
        crowds = map(bool, answer.get("iscrowd", [False] * len(names)))
        return tuple(zip(names, *places.T.tolist(), crowds, strict=True))


def boxes_of(pool: Predictions) -> Array:
    """Each picture's boxes, those below the threshold too."""
    return np.asarray(pool.column("boxes"))


def numbered(labels: Sequence[Any], classes: Iterable[object] | None) -> tuple[Ints, tuple[str, ...]]:
    """The numbers of `labels`, which are names or numbers, and the classes: by default those that occur."""
    distinct = sorted(set(labels), key=lambda each: (isinstance(each, str), each))
    names = list((distinct or ["object"]) if classes is None else classes)
    repeats = Counter(names)  # as N/A is, where COCO's numbers have gaps
    names = [f"{name} {at}" if repeats[name] > 1 else name for at, name in enumerate(names)]
    known: dict[Any, int] = {} if classes is None else {at: at for at in range(len(names))}
    known = {name: at for at, name in enumerate(names)} | known
    for label in distinct:
        if label not in known:
            problem = f"the class {shown(label)} is not among the {len(names)} classes. List them all."
            raise RowError(labels.index(label), problem)
    return np.fromiter(map(known.__getitem__, labels), np.int64), class_names(names, len(names), 0)


def _plain(number: float) -> str:
    return str(float(number)).removesuffix(".0")


def _unpacked(row: int, cell: Any) -> tuple[Floats, Floats, list[Any]]:
    """The places, scores and classes in one of torchvision's dicts, whose values may be tensors."""
    try:
        corners, scores, labels = (
            cell[key].tolist() if hasattr(cell[key], "tolist") else list(cell[key])
            for key in ("boxes", "scores", "labels")
        )
        if len(corners) == len(scores) == len(labels):
            return from_corners(corners), np.array(scores, np.float64), labels
    except (LookupError, TypeError, ValueError):
        pass
    raise RowError(row, f"give a dict of equally many boxes, labels and scores. A box is {CORNERS}.")
