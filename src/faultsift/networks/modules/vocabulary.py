"""Texts as rows of word numbers, for networks that learn their own embeddings."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, TypeVar

import numpy as np

from faultsift.core.arrays import Ints
from faultsift.core.limits import option

T = TypeVar("T")

PADDING, UNKNOWN = 0, 1
_RESERVED = 2

Keep: TypeAlias = Literal["start", "end", "both"]
"""Which part of a long text is read. ``both`` takes a quarter from its start and the rest from its end."""

_WORD = re.compile(r"\w+(?:'\w+)?|[!?]|[\U0001F300-\U0001FAFF]")


@dataclass(frozen=True, kw_only=True)
class TextOptions:
    """The options that every classifier of texts has."""

    tokens: int = option(128, 3)
    """The most tokens read of a text."""
    keep: Keep = "start"
    """Which part of a longer text is read."""
    vocabulary: int = option(20_000, 3)
    """The most words known."""
    embedding: int = option(64, 1)
    """The width of a word's vector."""
    dropout: float = option(0.5, 0, 0.999)
    word_dropout: float = option(0.3, 0, 0.999)
    """The share of words blanked in training. It guards against overfitting on little data."""


def split_words(text: str) -> list[str]:
    """The lower-case words of `text`. ``!``, ``?`` and emoji count as words; other marks are dropped."""
    return _WORD.findall(text.lower().replace("’", "'"))


def shorten(tokens: list[T], limit: int, keep: Keep) -> list[T]:
    """At most `limit` of `tokens`."""
    if len(tokens) <= limit:
        return tokens
    first = {"start": limit, "end": 0, "both": limit // 4}[keep]
    return tokens[:first] + tokens[len(tokens) - (limit - first) :]


class Vocabulary:
    """Known words, numbered from 2. `words` is all that must be stored."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self._numbers = {word: number for number, word in enumerate(self.words, _RESERVED)}

    @classmethod
    def fit(cls, texts: Iterable[str], size: int) -> "Vocabulary":
        """The commonest words of the training `texts`, up to `size` numbers in all.

        A word seen once stays unknown, so that the network meets unknown words in training too.
        """
        counts = Counter(word for text in texts for word in split_words(text))
        ranked = sorted((word for word, count in counts.items() if count > 1), key=lambda w: (-counts[w], w))
        return cls(ranked[: max(size - _RESERVED, 0)])

    def __len__(self) -> int:
        """How many numbers there are, padding and the unknown word included."""
        return len(self.words) + _RESERVED

    def encode(
        self,
        texts: Collection[str],
        limit: int,
        *,
        keep: Keep = "start",
        pad: Literal["after", "before"] = "after",
    ) -> Ints:
        """An int64 row of `limit` numbers for each text. A text with no words reads as one unknown word."""
        rows = np.full((len(texts), limit), PADDING, dtype=np.int64)
        for row, text in zip(rows, texts, strict=True):
            words = shorten(split_words(text), limit, keep)
            numbers = [self._numbers.get(word, UNKNOWN) for word in words] or [UNKNOWN]
            start = 0 if pad == "after" else limit - len(numbers)
            row[start : start + len(numbers)] = numbers
        return rows
