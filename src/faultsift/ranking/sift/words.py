"""What Sift reads in texts: the TF-IDF of their words and word pairs."""

import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from faultsift.core.arrays import Bools, Floats, Ints
from faultsift.outputs.preambles import without_preambles
from faultsift.outputs.table import Outputs
from faultsift.ranking.sift.opinions import FEWEST_EXAMPLES, GUESS_WEIGHT, MOST_EXAMPLES

_FOLDS = 4
_RIDGE = 1.0
_MOST_TARGETS = 200
_WORK = 100_000_000
"""The most characters × targets that are learned from each. A fit takes time in proportion."""
_ENDS = 1_500
"""Of a long text, only this many characters at each end are read."""
_CHUNK = 20_000
_TOPICS = 64

WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]{2,}")
"""Chinese and Japanese put no spaces between words, so each of their characters counts as one."""
_ADDRESS = re.compile(r"[^\s/\\]*+[/\\]\S*+|[^\n]*\.[a-z][a-z0-9]{1,4}|data:.*", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Words:
    """A pool's texts, and a vocabulary made from some of them and of the reference's."""

    texts: list[str]
    folds: Ints
    reader: Any
    guessed: Ints
    """The pool's rows that are learned from."""
    labelled: Ints
    """The reference's."""
    examples: sparse.csr_matrix
    """The TF-IDF of both."""

    @classmethod
    def of(cls, pool: Outputs, reference: Outputs | None, column: str = "input") -> "Words | None":
        """None if the `column` holds no texts, or too few."""
        if not (texts := prose(pool, column)):
            return None
        known = [] if reference is None else prose(reference, column)
        checksums, targets = _checksums(texts), int(np.clip(len(pool.classes), 2, _MOST_TARGETS))
        guessed, labelled = _examples(texts, checksums, targets), _examples(known, _checksums(known), targets)
        if len(guessed) + len(labelled) < FEWEST_EXAMPLES:
            return None

        from sklearn.feature_extraction.text import TfidfVectorizer

        reader = TfidfVectorizer(
            tokenizer=WORD.findall, token_pattern=None, ngram_range=(1, 2), min_df=2, sublinear_tf=True
        )
        try:
            examples = reader.fit_transform(
                [*(texts[row] for row in guessed), *(known[row] for row in labelled)]
            )
        except ValueError:  # no word occurs twice
            return None
        return cls(texts, checksums % _FOLDS, reader, guessed, labelled, examples)

    def opinion(self, guesses: Floats, truths: Floats | None) -> Floats | None:
        """Ridge regression to the pool's `guesses` and the reference's `truths`; None if they are too wide.

        No text's own guess counts towards its row.
        """
        if guesses.shape[1] > _MOST_TARGETS:
            return None
        targets = guesses[self.guessed]
        if truths is not None:
            targets = np.vstack([targets, truths[self.labelled]])
        weights = np.repeat([GUESS_WEIGHT, 1.0], [len(self.guessed), len(self.labelled)])
        folds = np.append(self.folds[self.guessed], np.full(len(self.labelled), -1))
        fits = [_fit(self.examples, targets, weights, folds != fold) for fold in range(_FOLDS)]
        opinion = np.empty(guesses.shape, dtype=np.float32)
        for rows, words in self._read():
            for fold, (slopes, level) in enumerate(fits):
                held_out = self.folds[rows] == fold
                opinion[rows[held_out]] = words[held_out] @ slopes + level
        return opinion

    def topics(self) -> Floats:
        """A unit vector for each text, by latent semantic analysis."""
        from sklearn.preprocessing import normalize
        from sklearn.utils.extmath import randomized_svd

        axes = randomized_svd(self.examples.astype(np.float32), _TOPICS, n_iter=2, random_state=0)[2].T
        topics = np.empty((len(self.texts), axes.shape[1]), dtype=np.float32)
        for rows, words in self._read():
            topics[rows] = words @ axes
        return normalize(topics)

    def _read(self) -> Iterator[tuple[Ints, sparse.csr_matrix]]:
        """The rows of the whole pool, some at a time, and their TF-IDF."""
        yield self.guessed, self.examples[: len(self.guessed)]
        others = np.setdiff1d(np.arange(len(self.texts)), self.guessed)
        for start in range(0, len(others), _CHUNK):
            rows = others[start : start + _CHUNK]
            yield rows, self.reader.transform([self.texts[row] for row in rows])


def prose(table: Outputs, column: str = "input") -> list[str]:
    """Each row's text, or none at all if most are not texts.

    A file's name or address counts as empty: its folder often names the true class.
    """
    if (values := getattr(table, column)) is None:
        return []
    values = without_preambles(values) if column == "input" else values
    short = (
        text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]} {text[-_ENDS:]}" for text in map(_text, values)
    )
    texts = ["" if _ADDRESS.fullmatch(text) else text for text in short]
    return texts if 2 * sum(map(bool, texts)) > len(texts) else []


def _text(value: str | None) -> str:
    return (value or "").strip()


def _checksums(texts: Iterable[str]) -> Ints:
    """They stand in for random numbers, and are equal for copies and in any order of the rows."""
    return np.array([zlib.crc32(text.encode(errors="replace")) for text in texts], dtype=np.int64)


def _examples(texts: list[str], checksums: Ints, targets: int) -> Ints:
    """The rows to learn from: as many as there is time for."""
    lengths = np.array([len(text) for text in texts], dtype=np.int64)
    rows = np.argsort(checksums, kind="stable")
    rows = rows[lengths[rows] > 0][:MOST_EXAMPLES]
    return rows[np.cumsum(lengths[rows]) * targets <= _WORK]


def _fit(words: sparse.csr_matrix, targets: Floats, weights: Floats, used: Bools) -> tuple[Floats, Floats]:
    """The slopes (words × classes) and intercepts of a ridge regression on the `used` rows."""
    from sklearn.linear_model import Ridge

    if not used.any():
        return np.zeros((words.shape[1], targets.shape[1])), np.zeros(targets.shape[1])
    ridge = Ridge(_RIDGE, solver="sparse_cg", tol=1e-3).fit(words[used], targets[used], weights[used])
    return ridge.coef_.reshape(targets.shape[1], -1).T, ridge.intercept_
