"""Class names, and the rule that turns people's labels into class numbers.

A label matches a class name first, ignoring case and spaces around it. It counts as an index only where no
name is a number.
"""

import html
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from faultsift.core.arrays import Array, Ints
from faultsift.core.errors import FaultsiftError, listing, suggest
from faultsift.core.progress import note
from faultsift.outputs.checks import RowError, shown
from faultsift.outputs.scores import as_array
from faultsift.outputs.texts import writable

NO_LABEL = -1
NO_CLASS = -2
"""The answer "none of these classes", which is always a fault."""
UNSURE = -3
"""The answer of someone who looked and could not tell. A table holds it as `NO_LABEL`."""

NO_CLASS_TEXT = "none of these"
UNSURE_TEXT = "unsure"

_WORDS = {
    **dict.fromkeys(
        ("", "-", "nan", "na", "n/a", "#n/a", "<na>", "null", "unlabelled", "unlabeled"), NO_LABEL
    ),
    **dict.fromkeys(("todo", "tbd"), NO_LABEL),
    **dict.fromkeys((NO_CLASS_TEXT, "none of these classes", "none of the above", "no class"), NO_CLASS),
    **dict.fromkeys((UNSURE_TEXT, "not sure", "?", "don't know", "skip", "skipped"), UNSURE),
}
_NUMBER = re.compile(r"[+-]?\d{1,18}([.,]\d+)?(e[+-]?\d{1,2})?")
_MARKUP = re.compile(r"</?(b|i|em|strong|span|p)>|\x1b\[[\d;]*m")
_TRUTH = {"false": 0.0, "true": 1.0}


def numbered(count: int, first: int = 0) -> tuple[str, ...]:
    """The names of classes that have none."""
    return tuple(map(str, range(first, first + count)))


def class_names(classes: Iterable[object] | None, count: int, first_label: int = 0) -> tuple[str, ...]:
    """`count` distinct names. Classes that are only numbered are numbered from `first_label`."""
    names = numbered(count) if classes is None else tuple(writable(str(name)) for name in classes)
    if len(names) != count:
        raise FaultsiftError(f"There are {len(names)} class names for {count} columns. Give one name each.")
    if len(set(names)) < count:
        twice = [shown(name) for name, times in Counter(names).items() if times > 1]
        raise FaultsiftError(f"Several classes are named {listing(twice)}. Give each its own name.")
    return numbered(count, first_label) if first_label and names == numbered(count) else names


class LabelCodec:
    """Turns labels into class numbers, for one list of classes."""

    def __init__(self, classes: Sequence[str], first_label: int = 0) -> None:
        if first_label not in (0, 1):
            raise FaultsiftError(f"first_label is {first_label!r}. Give 0 or 1.")
        self._first = first_label
        self.classes = class_names(classes, len(classes), first_label)
        self._exact = {name: index for index, name in enumerate(self.classes)}
        self._loose: dict[str | float, list[int]] = {}
        for index, name in enumerate(self.classes):
            self._loose.setdefault(_key(name), []).append(index)
        self._by_index = not any(isinstance(key, float) for key in self._loose)

    def one(self, label: object) -> int:
        """A class number, `NO_LABEL`, `NO_CLASS` or `UNSURE`."""
        if label is None or (isinstance(label, float | np.floating) and math.isnan(label)):
            return NO_LABEL
        text = label.decode(errors="replace") if isinstance(label, bytes) else writable(str(label))
        if text in self._exact:
            return self._exact[text]
        key = _key(text)
        if key in _TRUTH and key not in self._loose and len(self.classes) == 2:
            key = _TRUTH[str(key)] + self._first
        match self._loose.get(key, []):
            case [index]:
                return index
            case [_, _, *_] as several:
                names = listing(shown(self.classes[index]) for index in several)
                raise FaultsiftError(f"the label {shown(text)} could be any of {names}. Spell it exactly.")
        if isinstance(key, str) and key in _WORDS:
            return _WORDS[key]
        if isinstance(key, float) and key.is_integer():
            if key == NO_LABEL and isinstance(label, str) and len(self.classes) == 2:
                note(
                    "A label of -1 means unlabelled. If it is your negative class, write that class instead."
                )
            if key in (NO_LABEL, NO_CLASS):
                return int(key)
            if self._by_index and 0 <= key - self._first < len(self.classes):
                return int(key) - self._first
        if len(bare := self._loose.get(_key(_undecorated(text)), [])) == 1 and isinstance(key, str):
            return bare[0]
        raise FaultsiftError(f"the label {shown(text)} is not a class. {self._cure(key)}")

    def many(self, labels: Any) -> Ints:
        """Class numbers, `NO_LABEL` or `NO_CLASS`, from a label or a one-hot row per input."""
        array = self._flat(labels)
        if array.dtype.kind in "biuf":
            distinct, first_rows, inverse = np.unique(array, return_index=True, return_inverse=True)
            codes = np.empty(len(distinct), np.int64)
            for position in np.argsort(first_rows):
                codes[position] = self._at(first_rows[position], distinct[position])
            return codes[inverse]
        known: dict[str | None, int] = {}
        codes = np.empty(len(array), np.int64)
        for row, label in enumerate(array.tolist()):
            key = label if label is None or isinstance(label, str) else repr(label)
            if key not in known:
                known[key] = self._at(row, label)
            codes[row] = known[key]
        return codes

    def _at(self, row: int, label: object) -> int:
        try:
            code = self.one(label)
        except FaultsiftError as error:
            raise RowError(row, str(error)) from None
        return NO_LABEL if code == UNSURE else code

    def _flat(self, labels: Any) -> Array:
        array = as_array(labels if hasattr(labels, "__len__") else list(labels), "labels")
        if array.ndim == 2 and array.shape[1] == 1:
            array = array[:, 0]
        if array.ndim == 1:
            return array
        if array.ndim != 2 or array.shape[1] != len(self.classes) or array.dtype.kind not in "biuf":
            raise FaultsiftError(
                f"The labels have shape {array.shape}. Give one label per input, or one-hot rows of "
                f"{len(self.classes)}."
            )
        hot = array == 1
        if len(bad := np.flatnonzero((hot.sum(axis=1) > 1) | (~hot & (array != 0)).any(axis=1))):
            raise RowError(
                bad[0], 'the label is not one-hot. For multi-label answers, give task="multilabel".'
            )
        return np.array([*self.classes, None], object)[np.where(hot.any(axis=1), hot.argmax(axis=1), -1)]

    def _cure(self, key: str | float) -> str:
        count = len(self.classes)
        if key == "none":
            return f"Write {NO_CLASS_TEXT!r}, or leave it empty for no label."
        if isinstance(key, str):
            if self.classes == numbered(count, self._first):
                return f"The classes have no names, only the numbers {listing(self.classes)}. Name them."
            lacking = f"For a class that the model lacks, write {NO_CLASS_TEXT!r}."
            return f"{suggest(key[:100], self.classes)} {lacking}"
        if not self._by_index and self.classes != numbered(count, self._first):
            return f"The classes are named {listing(self.classes, 12)}."
        span = f"Classes are numbered from {self._first} to {count - 1 + self._first}."
        if key == count and not self._first:
            return f"{span} If your labels start at 1, pass --first-label 1 (first_label=1 in Python)."
        return f"{span} Leave out --first-label." if key == 0 else span


@lru_cache(maxsize=8)
def label_codec(classes: tuple[str, ...], first_label: int = 0) -> LabelCodec:
    """The codec of `classes`, which is costly to make where they are many."""
    return LabelCodec(classes, first_label)


def reserved_word(text: str) -> int | None:
    """`NO_LABEL`, `NO_CLASS` or `UNSURE`, if `text` is one of the ways to write them."""
    return _WORDS.get(str(_key(text)))


def usual_spellings(names: Sequence[str]) -> dict[str, str]:
    """For each of `names`, the commonest way in which they spell it. A single letter keeps its case."""
    usual: dict[str | float, str] = {}
    return {
        name: usual.setdefault(_key(_undecorated(name)), name) if len(name) > 1 else name
        for name, _ in Counter(names).most_common()
    }


def _undecorated(text: str) -> str:
    """A label without the marks that pasting and typing leave: ``**cat**``, ``<b>cat</b>``, ``cat.``"""
    bare = html.unescape(_MARKUP.sub("", text)).strip().rstrip(".\0") or text
    return quoted[2] if (quoted := re.fullmatch(r"(\*\*|[`\"'])(.+)\1", bare)) else bare


def _key(text: str) -> str | float:
    """What two spellings of one label share."""
    folded = " ".join(
        unicodedata.normalize("NFKC", text).casefold().replace("−", "-").replace("’", "'").split()
    )
    return float(folded.replace(",", ".")) if _NUMBER.fullmatch(folded) else folded
