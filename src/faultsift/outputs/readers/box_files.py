"""The files in which tools keep boxes: COCO's, YOLO's and Pascal VOC's, and lists of pictures."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import msgspec
import numpy as np

from faultsift.core.arrays import Floats
from faultsift.core.decoding import read_text
from faultsift.core.errors import FaultsiftError
from faultsift.core.guard import note_read
from faultsift.outputs.boxes import from_corners
from faultsift.outputs.checks import FileError, parsing
from faultsift.outputs.pictures import is_picture
from faultsift.outputs.readers.tabular import CLASS_LIST, box_files
from faultsift.outputs.tasks.detection import CORNERS

SHARES = "YOLO's: the centre, the width and the height, as shares of the picture"
COCO = "COCO's: left, top, width and height, in pixels"

_BY_CLASS = re.compile(r"comp\d+_det_[a-z]+_(.+)")
_TURNED = (5, 6, 7, 8)
"""The EXIF orientations that swap width and height."""


@dataclass
class Listing:
    """The pictures that a file names, and its boxes. The lists have an entry for each box."""

    pictures: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By id, each with any ``file_name``, ``width``, ``height`` and attributes."""
    categories: dict[Any, str] = field(default_factory=dict)
    owners: list[Any] = field(default_factory=list)
    classes: list[Any] = field(default_factory=list)
    scores: list[float | None] = field(default_factory=list)
    crowds: list[bool] = field(default_factory=list)
    places: Floats = field(default_factory=lambda: np.empty((0, 4)))
    convention: str = COCO
    place: Callable[[int], str] = lambda at: f"record {at + 1}"


class _Box(msgspec.Struct, gc=False):
    image_id: int | str
    category_id: int | str
    bbox: tuple[float, float, float, float]
    score: float | None = None
    iscrowd: bool | int = False


class _Pictures(msgspec.Struct):
    images: list[dict[str, Any]]
    categories: list[dict[str, Any]] = []


class _DataSet(_Pictures):
    annotations: list[_Box] | None = None


def _text(path: Path) -> str:
    note_read(path)
    return read_text(path)


def read_coco(path: Path, *, boxes: bool = True) -> Listing:
    """A list of results, or a data set. Without `boxes`, only a data set's pictures and categories."""
    with parsing(path, "COCO"):
        kind: Any = list[_Box] | _DataSet if boxes else _Pictures
        read, found = msgspec.json.decode(_text(path), type=kind, strict=False), Listing()
        if not isinstance(read, list):
            found.pictures = {str(each.pop("id")): each for each in read.images}
            if len(found.pictures) < len(read.images):
                raise FaultsiftError("Two pictures have the same id. Give each its own.")
            found.categories = {each["id"]: str(each["name"]) for each in read.categories}
            found.place = lambda at: f"annotation {at + 1}"
            if (read := read.annotations if boxes else []) is None:
                raise FaultsiftError("It has no annotations. Give a file with boxes.")
    found.owners, found.classes, found.scores, found.crowds = (
        list(map(attrgetter(name), read)) for name in ("image_id", "category_id", "score", "iscrowd")
    )
    found.places = np.fromiter(chain.from_iterable(map(attrgetter("bbox"), read)), np.float64).reshape(-1, 4)
    return found


def read_pictures(folder: Path) -> Listing:
    """The pictures in a folder, by their names without an ending. Only their headers are read."""
    from PIL import ExifTags, Image

    found = Listing()
    for path in sorted(each for each in folder.glob("[!.]*") if is_picture(each.name)):
        with parsing(path, "picture"), Image.open(path) as picture:
            is_turned = picture.getexif().get(ExifTags.Base.Orientation) in _TURNED
            width, height = picture.size[::-1] if is_turned else picture.size
        if path.stem in found.pictures:
            raise FileError(f"{path}: Another picture has this name but for its ending. Rename one.")
        found.pictures[path.stem] = {"file_name": path.name, "width": width, "height": height}
    if not found.pictures:
        raise FileError(
            f"{folder}: The folder holds no pictures. Name theirs, or a COCO file that lists them."
        )
    return found


def read_folder(folder: Path, *, scored: bool) -> Listing:
    """A file for each picture, or for each class as in VOC's results. YOLO's places stay shares."""
    found, numbers, lines, conventions = Listing(), [], [], set()
    for path in box_files(folder):
        by_class, is_xml = _BY_CLASS.fullmatch(path.stem), path.suffix == ".xml"
        about = {} if by_class else found.pictures.setdefault(path.stem, {})
        with parsing(path, "Pascal VOC" if is_xml else "YOLO or text"):
            for line, name, score, place, crowd in _xml(path, about) if is_xml else _lines(path, scored):
                is_yolo = not (is_xml or by_class) and name.isdecimal()
                conventions.add(SHARES if is_yolo else CORNERS)
                found.owners.append(name if by_class else path.stem)
                found.classes.append(by_class[1] if by_class else int(name) if is_yolo else name)
                found.scores.append(None if score is None else float(score))
                found.crowds.append(crowd)
                numbers.append(list(map(float, place)))
                lines.append(f"{path.name}, {line}")
    if len(conventions) > 1:
        raise FileError(f"{folder}: Some lines start with a class's number, and some with a name. Use one.")
    found.convention, found.place = min(conventions, default=CORNERS), lines.__getitem__
    found.places = np.array(numbers) if found.convention == SHARES else from_corners(numbers)
    if (names := folder / CLASS_LIST).is_file():
        found.categories = dict(enumerate(map(str.strip, _text(names).strip().splitlines())))
    return found


def sizes_of(pictures: Mapping[str, Mapping[str, Any]]) -> Floats:
    """Each picture's width and height, or NaN."""
    sides = [[each.get(side) or np.nan for side in ("width", "height")] for each in pictures.values()]
    return np.array(sides, np.float64).reshape(-1, 2)


def _xml(path: Path, about: dict[str, Any]) -> Iterator[tuple[Any, ...]]:
    root = ElementTree.fromstring(_text(path))
    about |= {side: float(root.findtext(f"size/{side}") or 0) for side in ("width", "height")}
    for at, each in enumerate(root.findall("object"), 1):
        place = [each.findtext(f"bndbox/{edge}") for edge in ("xmin", "ymin", "xmax", "ymax")]
        name, hard = ((each.findtext(tag) or "").strip() for tag in ("name", "difficult"))
        yield f"object {at}", name, each.findtext("score") or each.findtext("confidence"), place, hard == "1"


def _lines(path: Path, scored: bool) -> Iterator[tuple[Any, ...]]:
    """A line has a class and a place. YOLO puts a score last, and the others put it second."""
    for at, line in enumerate(_text(path).splitlines(), 1):
        if not line.strip():
            continue
        parts = re.fullmatch(rf"(\S.*?)((?:\s+[-+\d.e]+){{{4 + scored}}})(\s+difficult)?", line.strip())
        if not parts or re.search(r"(^\d+\s)|\s\d*\.\d+$", parts[1]):
            wanted = "a score (in YOLO, save_conf=True)" if scored else "no score"
            raise FileError(f"{path}, line {at}: give a class and the four numbers of a box, with {wanted}.")
        numbers = parts[2].split()
        is_yolo = parts[1].isdecimal() and not _BY_CLASS.fullmatch(path.stem)
        score = numbers.pop(-1 if is_yolo else 0) if scored else None
        yield f"line {at}", parts[1], score, numbers, bool(parts[3])
