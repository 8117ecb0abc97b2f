"""The transcript task, for speech recognition and OCR."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.core.errors import FaultsiftError, listing
from faultsift.outputs.checks import shown
from faultsift.outputs.classes import UNSURE_TEXT
from faultsift.outputs.tasks.base import TASKS, Label, NoAnswer, Predictions
from faultsift.outputs.tasks.objects import ObjectTask
from faultsift.outputs.texts import as_text

_WRITTEN = {"": "(nothing)", UNSURE_TEXT: f'"{UNSURE_TEXT}"'}
"""The two texts that would read as no answer. Any other, such as "skip" or "null", may have been said."""
_READ = {written: text for text, written in _WRITTEN.items()}
_TOLERANCE = re.compile(r"(?:wer:|(cer:))?\s*(\d*\.?\d+)\s*(%?)")
_MARK = re.compile(r"(?P<kept>(?<=\d)[.,:/-](?=\d)|(?<!\w)-(?=\d)|[%&#@])|[^\w\s]")
_MISTAKES = ("wrong words", "words left out", "words added", "nothing written", "text where there is none")


@TASKS.register("transcript")
@dataclass(frozen=True, eq=False)
class Transcript(ObjectTask):
    """The text in a clip or a picture. A fault is a row whose error rate is above the tolerance.

    A label is the right text, as it was written. Both texts are `normalised` before they are compared.
    """

    holds = ("output",)
    gives = ("edits",)
    simple_rule = "log-prob"

    tolerance: float | str = "0%"
    """The highest word error rate that passes, as ``0.1`` or ``"10%"``. For characters, ``"cer:10%"``."""
    normalise: str = "basic"

    def __post_init__(self) -> None:
        found = _TOLERANCE.fullmatch(str(self.tolerance).strip().lower())
        if not found or (percent := float(found[2]) * (1 if found[3] else 100)) >= 100:
            raise FaultsiftError(
                f"The tolerance is {shown(self.tolerance)}. Give a word error rate below 1, such as 10%, or "
                "one of characters, such as cer:5%."
            )
        object.__setattr__(self, "tolerance", f"{found[1] or ''}{percent:.10g}%")
        if self.normalise not in _NORMALISERS:
            raise FaultsiftError(
                f"There is no normalisation {shown(self.normalise)}. Choose from: {listing(_NORMALISERS)}."
            )

    def normalised(self, text: str) -> str:
        """What is compared of a text: its words, with one space between."""
        return _normalised(self.normalise, text)

    def edits(self, said: Array, true: Array, *, characters: bool = False) -> tuple[Floats, Floats]:
        """Each row's fewest substitutions, deletions and insertions, and its `true` text's length.

        They count words, or characters with the spaces. Both are 0 where `true` is None.
        """
        units: Callable[[str], Any] = str if characters else str.split
        found = np.zeros((2, len(true)))
        for row in np.flatnonzero(self.labelled(true)):
            ours, theirs = units(self.normalised(said[row])), units(self.normalised(true[row]))
            found[:, row] = Levenshtein.distance(theirs, ours), len(theirs)
        return found[0], found[1]

    def parse(self, answer: object, first_label: int = 0) -> Label | NoAnswer:
        if isinstance(answer, list | tuple | dict):
            raise FaultsiftError(f"the answer {shown(answer)} is not one text. Give the right transcript.")
        text = (as_text(answer) or "").strip()
        return NoAnswer(text) if text in _WRITTEN else _READ.get(text, text)

    def show(self, label: Any) -> str:
        return _WRITTEN.get(label, label)

    def predict(self, pool: Predictions, columns: Mapping[str, Array]) -> Array:
        assert pool.output is not None
        return self.stack([(text or "").strip() for text in pool.output])

    def compare(self, predicted: Any, label: Any, of: int | None) -> tuple[float, float, float, float]:
        said, true = self.normalised(predicted).split(), self.normalised(label).split()
        steps = Levenshtein.editops(true, said)
        hits = len(true) - sum(step.tag != "insert" for step in steps)
        return hits, len(true) - hits, len(said) - hits, len(steps)

    def fault_rule(self) -> str:
        unit, _, rate = str(self.tolerance).rpartition(":")
        return (
            f"A fault is an output whose {'character' if unit else 'word'} error rate is above {rate}, with "
            f'the normalisation "{self.normalise}".'
        )

    def wrong(self, predicted: Array, labels: Array) -> Bools:
        unit, _, percent = str(self.tolerance).removesuffix("%").rpartition(":")
        errors, lengths = self.edits(predicted, labels, characters=bool(unit))
        return errors > float(percent) / 100 * lengths + 1e-9

    def mistakes(self, predicted: Array, labels: Array) -> Ints:
        hits, misses, extras, _ = self.counts(predicted, labels)
        return np.select([hits + misses == 0, hits + extras == 0, misses == 0, extras == 0], [4, 3, 2, 1], 0)

    def name_group(self, group: int) -> str:
        return _MISTAKES[group]

    def differ(self, old: Predictions, new: Predictions) -> Bools:
        return self.edits(old.predicted, new.predicted)[0] > 0

    def agreement(self, old: Predictions, new: Predictions) -> Floats:
        """Half of it is for being the same, and half for the share of words that need no edit."""
        errors, lengths = self.edits(old.predicted, new.predicted)
        return np.where(errors > 0, (1 - errors / np.maximum(lengths, errors).clip(min=1)) / 2, 1.0)


def _basic(text: str) -> str:
    """In lower case and without punctuation, but for what changes a meaning, as in ``-3.5%``."""

    def replaced(mark: re.Match[str]) -> str:
        if mark["kept"] or not unicodedata.category(mark[0]).startswith(("P", "Cf")):
            return mark[0]
        return "" if mark[0] in "'’" or unicodedata.category(mark[0]) == "Cf" else " "

    return _MARK.sub(replaced, unicodedata.normalize("NFKC", text).lower())


@cache
def _english() -> Callable[[str], str]:
    from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

    return EnglishTextNormalizer({})


_NORMALISERS: dict[str, Callable[[str], str]] = {
    "basic": _basic,
    "english": lambda text: _english()(text.replace("’", "'")),
    "none": lambda text: unicodedata.normalize("NFC", text),
}


@lru_cache(2**20)
def _normalised(name: str, text: str) -> str:
    return " ".join(_NORMALISERS[name](text).split())
