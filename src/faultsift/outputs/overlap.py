"""How far two replies to one input say the same, by their words and numbers."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from faultsift.core.arrays import Bools, Floats, Ints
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


def overlap(ones: Sequence[str], others: Sequence[str], inputs: Sequence[str]) -> Floats:
    """For each input, the share of one reply's weight that is in the other: the larger of the two shares.

    So "Paris" agrees with "It is Paris, on the Seine". A term weighs more if it is rare among the replies, a
    name or a number, or near either end, where answers are stated. One that repeats a short input weighs
    next to nothing, while one picked from a long input still counts.
    """
    tokens = Tokens.of(map(shortened, chain(ones, others, inputs)), _TERM, _without_accents)
    terms, numbers = list(map(_term, tokens.vocabulary)), dict[str | float, int]()
    of_word = np.array([numbers.setdefault(term, len(numbers)) for term in terms], np.int64)
    is_number = np.array([isinstance(term, float) for term in numbers], bool)
    is_name = is_number[of_word] | np.array([word[0].isupper() for word in tokens.vocabulary], bool)
    count, width = len(inputs), max(1, len(numbers))

    def read(part: int) -> Iterator[tuple[Ints, Floats]]:
        blocks = tokens.blocks(part * count, (part + 1) * count)
        return (_prominence(block, of_word, is_name, width) for block in blocks)

    holders = sum(np.bincount(keys % width, minlength=len(numbers)) for keys, _ in chain(read(0), read(1)))
    rarity = np.maximum(
        1 - np.log(np.maximum(holders, 1)) / np.log(max(2 * count + 1, 2)), _RARE_NUMBER * is_number
    )
    shares = np.zeros(BLOCK * (count // BLOCK + 1)).reshape(-1, BLOCK)
    for best, one, other, (given, _) in zip(shares, read(0), read(1), read(2), strict=False):
        sizes = np.bincount(given // width, minlength=BLOCK)
        echo = (sizes / (sizes + _LONG_INPUT)) ** 2
        for (own, prominence), (theirs, _) in ((one, other), (other, one)):
            rows, held = np.divmod(own, width)
            weights = prominence * rarity[held] ** 2 * np.where(is_among(own, given), echo[rows], 1)
            shared, total = (
                np.bincount(rows, each, BLOCK) for each in (weights * is_among(own, theirs), weights)
            )
            np.maximum(best, shared / np.where(total, total, 1), out=best)
    return shares.ravel()[:count]


def _without_accents(text: str) -> str:
    return _ACCENT.sub("", unicodedata.normalize("NFD", text))


def _term(word: str) -> str | float:
    """A number, or a word's stem."""
    plain = word.casefold()
    return float(word.replace(",", "")) if word[-1].isdecimal() else _NUMBERS.get(plain, plain[:_STEM])


def _prominence(texts: Tokens, of_word: Ints, is_name: Bools, width: int) -> tuple[Ints, Floats]:
    """Each text's distinct terms, as text × `width` + term in rising order, and their greatest prominence."""
    rows = texts.rows()
    places = np.arange(len(rows)) - texts.starts()[rows]
    depths = _NEAR_END + np.minimum(places, texts.lengths[rows] - 1 - places)
    depths *= np.where(is_name[texts.words], 1, _NAME)
    packed = np.sort((rows * width + of_word[texts.words]) << 16 | depths)
    packed = packed[np.diff(packed >> 16, prepend=-1) > 0]
    return packed >> 16, _NAME / (packed & 0xFFFF)
