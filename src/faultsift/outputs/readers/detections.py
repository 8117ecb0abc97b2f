"""A detector's files as a pool, and files of true boxes as a table of labels."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from faultsift.core.arrays import Array, Floats, Ints
from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.progress import note
from faultsift.outputs.boxes import (
    NAME_CLASSES,
    Objects,
    as_boxes,
    by_picture,
    check_agreement,
    check_boxes,
    comparable,
)
from faultsift.outputs.checks import FileError, RowError, located, parsing, shown
from faultsift.outputs.content import Content
from faultsift.outputs.readers import box_files as files
from faultsift.outputs.readers.options import JUDGING, ReadOptions, parse_columns
from faultsift.outputs.readers.raw import RawTable
from faultsift.outputs.readers.tabular import json_head, read_table
from faultsift.outputs.table import Outputs
from faultsift.outputs.tasks.detection import Detection, boxes_of, numbered

_DATA_SET = re.compile(r'\s*\{.*"(images|annotations|categories)"\s*:\s*\[', re.DOTALL)
_NO_ATTRIBUTES = {"file_name", "width", "height", "coco_url", "flickr_url"}


def read_detections(path: Path, kind: str, options: ReadOptions) -> Outputs:
    """A row for each picture in ``images``, and each other that has a file. The `kind` is `boxes_in`'s."""
    stated = parse_columns(options.get("columns")).get("classes")
    names = list(map(str.strip, stated.split(","))) if isinstance(stated, str) else stated
    judging: Any = {"task": Detection.name} | {key: options.get(key) for key in JUDGING}
    if kind == "dicts":
        return _from_dicts(path, names, judging)
    found = files.read_folder(path, scored=True) if path.is_dir() else files.read_coco(path)
    images = Path(options.get("images") or path)
    if images != path:
        listed = files.read_pictures(images) if images.is_dir() else files.read_coco(images, boxes=False)
        found.pictures, found.categories = _joined(found, listed), found.categories or listed.categories
    elif not found.pictures or found.convention == files.SHARES:
        raise FileError(
            f"{path} holds a detector's boxes, and leaves out the pictures in which it found none. Name them "
            "all with --images (images= in Python): their folder, or a COCO file such as instances.json."
        )
    pictures, categories = found.pictures, dict(enumerate(names)) if names else found.categories
    with located(path, found.place):
        if None in found.scores:
            raise RowError(found.scores.index(None), "the box has no score. True boxes go in --labels.")
        named = _named(found, categories)
        order = {name: name for name in categories.values()} or None
        if order and (unknown := [each for each in set(named) if each not in order]):
            problem = f"the class {shown(unknown[0])} is none of {listing(categories)}. Number them alike."
            raise RowError(named.index(unknown[0]), problem)
        (numbers, classes), sizes = numbered(named, order), files.sizes_of(pictures)
        boxes, rows = _checked(found, sizes, found.scores, numbers)
    columns = dict.fromkeys(key for each in pictures.values() for key in each if key not in _NO_ATTRIBUTES)
    return Outputs(
        boxes=by_picture(boxes, rows, len(pictures)),
        size=sizes,
        classes=classes,
        ids=list(pictures),
        input=_paths(pictures, images, path),
        attributes={key: [each.get(key) for each in pictures.values()] for key in columns} or None,
        provenance={
            "categories": {name: number for number, name in categories.items()},
            "yolo": found.convention == files.SHARES,
        },
        **judging,
    )


def true_boxes(path: Path, pool: Content, *, trusts_ids: bool) -> RawTable | None:
    """The labels in a COCO file, or in a folder of YOLO's or VOC's files. None for any other file or pool."""
    if not isinstance(task := pool.task, Detection) or not (
        path.is_dir() or _DATA_SET.match(json_head(path))
    ):
        return None
    found = files.read_folder(path, scored=False) if path.is_dir() else files.read_coco(path)
    pictures, sizes = found.pictures, files.sizes_of(found.pictures)
    inputs, ids = pool.text("input"), pool.texts["ids"].values
    stems = [] if inputs is None else list(map(_stem, inputs))
    if stems and not trusts_ids:
        _check_names(pictures, {name for name, stem in zip(ids, stems, strict=True) if stem}, set(stems))
    if path.is_dir():
        own = np.asarray(pool.column("size"))
        known = dict(zip(ids, own, strict=True)) | dict(zip(stems, own, strict=False))
        sizes = np.reshape([known.get(*each) for each in zip(pictures, sizes, strict=True)], (-1, 2))
    with located(path, found.place):
        boxes, rows = _checked(found, sizes, 1, 0)
    names = _true_classes(path, found, task, pool.provenance)
    labels: list[Any] = [[] for _ in pictures]
    for row, name, place, crowd in zip(rows, names, boxes["place"].tolist(), found.crowds, strict=True):
        labels[row].append((name, *place, crowd))
    row_of = {name: row for each in (ids, stems) for row, name in enumerate(each)}
    keys = [_stem(each.get("file_name")) if stems else "" for each in pictures.values()]
    found_in = [row_of.get(key or name, row_of.get(name)) for key, name in zip(keys, pictures, strict=True)]
    shared = [row for row in found_in if row is not None]
    true = [label for row, label in zip(found_in, labels, strict=True) if row is not None]
    check_agreement(*comparable(pool.predicted[shared], true))
    if len(shared) >= len(pool) and not trusts_ids:
        _check_finished(boxes_of(pool)[shared], true, task.threshold)
    columns: dict[str, Any] = {"id": list(pictures), "label": list(map(task.show, labels))}
    if any(paths := [each.get("file_name") for each in pictures.values()]):
        columns["input"] = paths
    return RawTable(path, columns, range(1, len(pictures) + 1), "picture")


def _true_classes(path: Path, found: files.Listing, task: Detection, about: Mapping[str, Any]) -> list[str]:
    """Each true box's class as the pool spells it. `about` is the pool's provenance."""
    ours = {number: name for name, number in about.get("categories", {}).items()}
    ours = ours or ({} if all(map(str.isdecimal, task.classes)) else dict(enumerate(task.classes)))
    by_number = not ours and set(task.classes).isdisjoint(map(task.spelt, found.categories.values()))
    categories = {} if by_number else found.categories or ours
    if by_number and found.convention == files.COCO and (about.get("yolo") or "0" in task.classes):
        categories = _counted_from_zero(path, found, task.classes)
    names = list(map(str, _named(found, categories)))
    names = list(map({name: task.spelt(name) for name in set(names)}.__getitem__, names))
    if strange := sorted(set(names).difference(task.classes)):
        is_foreign = set(task.classes).isdisjoint([*names, *found.categories.values()])
        if is_foreign and found.convention != files.SHARES:
            raise FaultsiftError(
                f"Its classes are {listing(strange)}, and the pool's {listing(task.classes)}. Rename them."
            )
        note(f"{path}: the detector has no class {listing(strange)}, so all such objects count as missed.")
    return names


def _counted_from_zero(path: Path, found: files.Listing, classes: Sequence[str]) -> dict[int, str]:
    """The detector's class for each id of a COCO file, if its `classes` fit only one way to count."""
    ids = [int(each) for each in dict.fromkeys([*found.categories, *found.classes]) if str(each).isdecimal()]
    if ids == list(range(len(ids))):
        return {}
    ways = [enumerate(ids), enumerate(sorted(ids)), ((at, at) for at in ids), ((at - 1, at) for at in ids)]
    readings = {tuple(way.get(int(name)) for name in classes) for way in map(dict, ways)}
    fitting = [reading for reading in readings if None not in reading]
    if len(fitting) != 1:
        raise FaultsiftError(
            f"Its categories have the ids {listing(ids)}, and the pool's classes only the numbers "
            f"{listing(classes)}, so it is not clear which is which. {NAME_CLASSES}"
        )
    numbers = dict(zip(fitting[0], classes, strict=True))
    meanings = (f"{number} as {found.categories.get(at, at)}" for at, number in numbers.items())
    note(f"{path}: read the detector's class {listing(meanings)}.")
    return {at: numbers.get(at) or found.categories.get(at, f"category {at}") for at in ids}


def _named(found: files.Listing, categories: Mapping[Any, str]) -> list[Any]:
    """Each box's class. YOLO counts from 0 through the `categories`, whatever their ids."""
    if found.convention == files.SHARES:
        categories = dict(enumerate(categories.values()))
    names = {str(number): name for number, name in categories.items()} | dict(categories)
    return [names.get(each, each) for each in found.classes]


def _check_names(pictures: Mapping[str, Mapping[str, Any]], ids: set[str], stems: set[str]) -> None:
    """Data sets number their pictures alike, so an id proves nothing against a file's name."""
    for name, each in pictures.items():
        if name in ids and (stem := _stem(each.get("file_name"))) and stem not in stems:
            raise FaultsiftError(
                f"Its picture {name} is {shown(each['file_name'])}, and the pool's is another. "
                "If the files were only renamed, give --match id."
            )


def _check_finished(cells: Array, labels: Sequence[Objects], threshold: float) -> None:
    """Tools list every picture, annotated yet or not. A detector is seldom as sure where there is nothing."""
    surest = np.array([said["score"].max(initial=0) for said in cells])
    is_empty = np.array([not true for true in labels])
    usual = threshold if is_empty.all() else max(threshold, float(np.median(surest[~is_empty])))
    if (sure := int(np.sum(surest[is_empty] >= usual))) >= max(10, is_empty.sum() / 5, len(cells) / 20):
        raise FaultsiftError(
            f"It gives {is_empty.sum():,} pictures no object, and the detector is sure of one in {sure:,} of "
            "them. Leave out the pictures that nobody has annotated yet. If all are done, and they are the "
            "pool's own pictures, give --match id."
        )


def _stem(path: str | None) -> str:
    return (path or "").replace("\\", "/").rpartition("/")[2].rsplit(".", 1)[0]


def _from_dicts(path: Path, classes: Any, judging: Mapping[str, Any]) -> Outputs:
    with parsing(path, "JSON"), (table := read_table(path)).located():
        records = table.records()
        ids = table.columns.get("id", table.columns.get("image_id"))
        sizes = files.sizes_of({str(at): each for at, each in enumerate(records)})
        inputs = table.columns.get("file_name", table.columns.get("input"))
        return Outputs(boxes=records, size=sizes, ids=ids, input=inputs, classes=classes, **judging)


def _joined(found: files.Listing, listed: files.Listing) -> dict[str, dict[str, Any]]:
    """The `listed` pictures, and any others that were `found` in files of their own."""
    aliases = _aliases(listed.pictures) if found.pictures else {}
    return listed.pictures | {name: each for name, each in found.pictures.items() if name not in aliases}


def _aliases(pictures: Mapping[str, Mapping[str, Any]]) -> dict[Any, int]:
    """Rows by id, and by a file's name with and without its ending. COCO numbers 000042.jpg as 42."""
    rows: dict[Any, int] = {}
    for row, each in enumerate(pictures.values()):
        if name := each.get("file_name"):
            rows[name] = rows[_stem(name)] = row
    rows |= {int(name): row for row, name in enumerate(pictures) if name.isdecimal()}
    return rows | {name: row for row, name in enumerate(pictures)}


def _checked(found: files.Listing, sizes: Floats, scores: Any, numbers: Any) -> tuple[Array, Ints]:
    """The boxes in pixels, and the row of each one's picture."""
    try:
        rows = np.fromiter(map(_aliases(found.pictures).__getitem__, found.owners), np.int64)
    except KeyError as error:
        problem = f"the picture {shown(error.args[0])} is not in the list of pictures. Give its own list."
        raise RowError(found.owners.index(error.args[0]), problem) from None
    places, sizes = found.places, sizes[rows]
    if found.convention == files.SHARES:
        if (unknown := np.isnan(sizes[:, 0])).any():
            raise RowError(int(unknown.argmax()), "its picture's size is unknown. Give it with --images.")
        places = np.hstack([(places[:, :2] - places[:, 2:] / 2) * sizes, places[:, 2:] * sizes]).round(4)
    check_boxes(boxes := as_boxes(places, scores, numbers), sizes, found.convention)
    return boxes, rows


def _paths(pictures: Mapping[str, Mapping[str, Any]], images: Path, pool: Path) -> list[str | None] | None:
    """From beside the `pool`. A COCO file's pictures are sought beside it, and where COCO keeps them."""
    names = [each.get("file_name") for each in pictures.values()]
    if not any(names):
        return None
    split, above = images.name.split(".")[0].rpartition("_")[2], images.absolute().parent
    folders = [images, above, above / "images", above.parent / split, above.parent / "images" / split]
    folder = next((each for each in folders if (each / next(filter(None, names))).is_file()), None)
    start = "." if folder is None else os.path.relpath(folder, pool.absolute().parent)
    return names if start == "." else [name and os.path.join(start, name) for name in names]  # noqa: PTH118
