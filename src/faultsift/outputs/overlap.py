"""How far two replies to one input say the same, by their words and numbers."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from faultsift.core.arrays import Floats

_TERM = re.compile(r"(?:(?<![\w)])-)?\d+(?:,\d{3}\b)*(?:\.\d+)?|[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+")
_ACCENT = re.compile(r"[\u0300-\u036f]")
_SPELLED = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: float(number) for number, word in enumerate(_SPELLED.split())}
_ENDS = 1_500
"""Of a long text, only this many characters at each end are read."""
_STEM = 5
_NAME = 3
"""What a number or a capitalised word counts for, against another word."""
_RARE_NUMBER = 0.5
"""Even the commonest number is taken to be this rare, against a word that occurs once."""
_NEAR_END = 5
_LONG_INPUT = 100

Terms = dict[str | float, float]


def overlap(ones: Sequence[str], others: Sequence[str], inputs: Sequence[str]) -> Floats:
    """For each input, the share of one reply's weight that is in the other: the larger of the two shares.

    So "Paris" agrees with "It is Paris, on the Seine". A term weighs more if it is rare among the replies, a
    name or a number, or near either end, where answers are stated. One that repeats a short input weighs
    next to nothing, while one picked from a long input still counts.
    """
    replies = [_terms(text) for text in (*ones, *others)]
    counts, rarest = Counter(term for terms in replies for term in terms), math.log(len(replies) + 1)
    rarity = {
        term: max(1 - math.log(count) / rarest, _RARE_NUMBER * isinstance(term, float)) ** 2
        for term, count in counts.items()
    }
    shares = np.zeros(len(inputs))
    for row, given in enumerate(map(_terms, inputs)):
        echo = (len(given) / (len(given) + _LONG_INPUT)) ** 2
        pair = replies[row], replies[len(inputs) + row]
        for own, other in (pair, pair[::-1]):
            weights = {term: own[term] * rarity[term] * (echo if term in given else 1) for term in own}
            shared = sum(weight for term, weight in weights.items() if term in other)
            shares[row] = max(shares[row], shared / (sum(weights.values()) or 1))
    return shares


def _terms(text: str) -> Terms:
    """The numbers and the stems of the words, each with its prominence."""
    text = text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]} {text[-_ENDS:]}"
    words = _TERM.findall(_ACCENT.sub("", unicodedata.normalize("NFD", text)))
    terms: Terms = {}
    for place, word in enumerate(words):
        plain = word.casefold()
        term = float(word.replace(",", "")) if word[-1].isdecimal() else _NUMBERS.get(plain, plain[:_STEM])
        weight = _NAME if isinstance(term, float) or word[0].isupper() else 1
        terms[term] = max(terms.get(term, 0), weight / (_NEAR_END + min(place, len(words) - 1 - place)))
    return terms
