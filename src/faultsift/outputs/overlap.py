"""How far two replies to one input say the same, by their words and numbers."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from faultsift.core.arrays import Floats, Ints
from faultsift.outputs.rows import extended
from faultsift.outputs.tokens import BLOCK, Tokens, is_among, shortened

_TERM = r"(?:(?<![\w)])-)?\d+(?:,\d{3}\b)*(?:\.\d+)?|[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+"
_ACCENT = re.compile(r"[\u0300-\u036f]")
_SPELLED = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: float(number) for number, word in enumerate(_SPELLED.split())}
_STEM = 5
_NAME = 3
"""What a number or a capitalised word counts for, against another word."""
_RARE_NUMBER = 0.5
"""Even the commonest number is taken to be this rare, against a word that occurs once."""
_NEAR_END = 5
_LONG_INPUT = 100

_SHARED: ContextVar["_Terms | None"] = ContextVar("terms", default=None)


def overlap(ones: Sequence[str], others: Sequence[str], inputs: Sequence[str]) -> Floats:
    """For each input, the share of one reply's weight that is in the other: the larger of the two shares.

    So "Paris" agrees with "It is Paris, on the Seine". A term weighs more if it is rare among the replies, a
    name or a number, or near either end, where answers are stated. One that repeats a short input weighs
    next to nothing, while one picked from a long input still counts.
    """
    terms, count = _SHARED.get() or _Terms(), len(inputs)
    one, other, given = terms.add([*ones, *others, *inputs]).reshape(3, count)
    width = len(terms.numbers)
    holders = terms.holders(np.append(one, other))
    is_number = np.array([isinstance(term, float) for term in terms.numbers], bool)
    rarity = np.maximum(
        1 - np.log(np.maximum(holders, 1)) / np.log(max(2 * count + 1, 2)), _RARE_NUMBER * is_number
    )
    shares, differing = 1.0 * ((one == other) & (terms.sizes(one) > 0)), np.flatnonzero(one != other)
    for start in range(0, len(differing), BLOCK):
        rows = differing[start : start + BLOCK]
        first, second, (asked, _) = (terms.of(texts[rows]) for texts in (one, other, given))
        sizes = terms.sizes(given[rows])
        echo = (sizes / (sizes + _LONG_INPUT)) ** 2
        for (own, prominence), (theirs, _) in ((first, second), (second, first)):
            places, held = np.divmod(own, width)
            weights = prominence * rarity[held] ** 2 * np.where(is_among(own, asked), echo[places], 1)
            shared, total = (
                np.bincount(places, each, len(rows)) for each in (weights * is_among(own, theirs), weights)
            )
            shares[rows] = np.maximum(shares[rows], shared / np.where(total, total, 1))
    return shares


@contextmanager
def reading_once() -> Iterator[None]:
    """Within it, no call of `overlap` reads a text that an earlier one has read. That is most of the work."""
    token = _SHARED.set(_Terms())
    try:
        yield
    finally:
        _SHARED.reset(token)


class _Terms:
    """The distinct terms of some texts. Each has a *depth*, the least of its uses: less is more prominent."""

    def __init__(self) -> None:
        self.numbers: dict[str | float, int] = {}
        self._places: dict[str, int] = {}
        self._held = Tokens([], np.empty(0, np.int64), np.empty(0, np.int64))
        """Its words are term × 2¹⁶ + depth, rising within each text."""

    def add(self, texts: list[str]) -> Ints:
        """The place of each text. Only the new ones are read."""
        if new := [text for text in dict.fromkeys(texts) if text not in self._places]:
            self._places |= {text: place for place, text in enumerate(new, len(self._places))}
            self._read(Tokens.of(map(shortened, new), _TERM, _without_accents))
        return np.array([self._places[text] for text in texts], np.int64)

    def sizes(self, places: Ints) -> Ints:
        return self._held.lengths[places]

    def holders(self, places: Ints) -> Ints:
        """For each term, how many of the texts at `places` have it."""
        counts = np.zeros(len(self.numbers), np.int64)
        for start in range(0, len(places), BLOCK):
            counts += np.bincount(
                self._held.take(places[start : start + BLOCK]).words >> 16, None, len(counts)
            )
        return counts

    def of(self, places: Ints) -> tuple[Ints, Floats]:
        """Those of the texts at `places`, as row × all terms + term, rising; and their prominence."""
        held = self._held.take(places)
        return held.rows() * len(self.numbers) + (held.words >> 16), _NAME / (held.words & 0xFFFF)

    def _read(self, tokens: Tokens) -> None:
        terms = list(map(_term, tokens.vocabulary))
        of_word = np.array([self.numbers.setdefault(term, len(self.numbers)) for term in terms], np.int64)
        pairs = zip(tokens.vocabulary, terms, strict=True)
        scales = np.array(
            [1 if isinstance(term, float) or word[0].isupper() else _NAME for word, term in pairs], int
        )
        words, lengths = self._held.words, self._held.lengths
        for block in tokens.blocks():
            rows = block.rows()
            places = np.arange(len(rows)) - block.starts()[rows]
            depths = (_NEAR_END + np.minimum(places, block.lengths[rows] - 1 - places)) * scales[block.words]
            packed = np.sort(rows << 48 | of_word[block.words] << 16 | depths)
            packed = packed[np.diff(packed >> 16, prepend=-1) > 0]
            words = extended(words, packed & (1 << 48) - 1)
            lengths = extended(lengths, np.bincount(packed >> 48, minlength=len(block)))
        self._held = Tokens([], words, lengths)


def _without_accents(text: str) -> str:
    return _ACCENT.sub("", unicodedata.normalize("NFD", text))


def _term(word: str) -> str | float:
    """A number, or a word's stem."""
    plain = word.casefold()
    return float(word.replace(",", "")) if word[-1].isdecimal() else _NUMBERS.get(plain, plain[:_STEM])
