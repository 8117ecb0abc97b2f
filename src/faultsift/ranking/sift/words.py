"""What Sift reads in texts: the TF-IDF of their words and word pairs."""

import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from faultsift.core.arrays import Floats, Ints
from faultsift.outputs.preambles import without_preambles
from faultsift.outputs.table import Outputs
from faultsift.outputs.tokens import Tokens, shortened
from faultsift.ranking.sift.arrays import tracked
from faultsift.ranking.sift.opinions import FEWEST_EXAMPLES, GUESS_WEIGHT, MOST_EXAMPLES
from faultsift.ranking.sift.sparse_fits import leading_axes, ridge

if TYPE_CHECKING:
    from scipy import sparse

_FOLDS = 4
_MOST_TARGETS = 200
_TARGETS_AT_ONCE = 8
_WORK = 100_000_000
"""The most characters × targets that are learned from each. A fit takes time in proportion."""
_TOPICS = 64
_FEW_WORDS = 500_000
"""Beyond this many, pairs of words would double the time to find topics, and make them no better."""
_TOPICS_WORDS = 2_000_000
"""The most from which topics are learned."""

_WORD = r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]{2,}"
"""Chinese and Japanese put no spaces between words, so each of their characters counts as one."""
_ADDRESS = re.compile(r"[^\s/\\]*+[/\\]\S*+|data:.*", re.IGNORECASE | re.DOTALL)
_SUFFIX = re.compile(r"\.[a-z][a-z0-9]{1,4}\Z", re.IGNORECASE)

_TOKENS: WeakKeyDictionary[Outputs, dict[str, Tokens]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Words:
    """A pool's texts, and those of them and of the reference's that are learned from."""

    tokens: Tokens
    """The pool's texts, and then the `labelled` ones."""
    folds: Ints
    guessed: Ints
    """The pool's rows that are learned from."""
    labelled: Ints
    """The reference's."""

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
        tokens = tokens_of(pool, column, texts)
        if len(labelled):
            tokens = tokens.followed_by(Tokens.of((known[row] for row in labelled), _WORD))
        words = cls(tokens, checksums % _FOLDS, guessed, labelled)
        return words if words._topical.weights.any() else None  # or no word is in two texts

    def opinion(self, guesses: Floats, truths: Floats | None) -> Floats | None:
        """Ridge regression to the pool's `guesses` and the reference's `truths`; None if they are too wide.

        No text's own guess counts towards its row.
        """
        if guesses.shape[1] > _MOST_TARGETS:
            return None
        targets = guesses[self.guessed]
        if truths is not None:
            targets = np.vstack([targets, truths[self.labelled]])
        reader = self._topical if self._is_brief else _Reader.of(self.tokens, self._examples, pairs=True)
        used = np.ones((len(self._examples), _FOLDS), dtype=np.float32)
        used[: len(self.guessed)] = GUESS_WEIGHT * (self.folds[self.guessed, None] != np.arange(_FOLDS))
        places, blocks = reader.read(len(guesses))
        read, opinion = list(blocks), np.empty(guesses.shape, dtype=np.float32)
        for start in tracked(range(0, targets.shape[1], _TARGETS_AT_ONCE), "Learning words", len(places)):
            some = slice(start, start + _TARGETS_AT_ONCE)
            weights = np.repeat(used, targets[:, some].shape[1], axis=1)
            slopes, levels = ridge(reader.examples, np.tile(targets[:, some], _FOLDS), weights)
            said = np.vstack([block @ slopes for block in read]) + levels
            opinion[:, some] = said.reshape(len(said), _FOLDS, -1)[places, self.folds]
        return opinion

    def topics(self) -> Floats:
        """A unit vector for each text, by latent semantic analysis."""
        axes = leading_axes(self._topical.examples, _TOPICS)
        places, blocks = self._topical.read(len(self.folds))
        topics = np.vstack([block @ axes for block in blocks])[places]
        return topics / np.maximum(np.linalg.norm(topics, axis=1, keepdims=True), 1e-12)

    @property
    def _examples(self) -> Ints:
        return np.append(self.guessed, len(self.folds) + np.arange(len(self.labelled)))

    @property
    def _is_brief(self) -> bool:
        return bool(self.tokens.lengths[self._examples].sum() <= _FEW_WORDS)

    @cached_property
    def _topical(self) -> "_Reader":
        few = np.cumsum(self.tokens.lengths[self._examples]) <= _TOPICS_WORDS
        return _Reader.of(self.tokens, self._examples[few], pairs=self._is_brief)


@dataclass(frozen=True)
class _Reader:
    """The phrases of some examples, and how rare each is among them."""

    tokens: Tokens
    rows: Ints
    """Of the examples."""
    phrases: Ints
    weights: Floats
    """0 for a phrase that only one text holds."""
    examples: "sparse.csr_array"
    """Their TF-IDF."""

    @classmethod
    def of(cls, tokens: Tokens, rows: Ints, *, pairs: bool) -> "_Reader":
        from scipy import sparse

        examples = tokens.take(rows)
        phrases = examples.common(2, pairs=pairs)
        counts = sparse.vstack(list(examples.counts(phrases)), format="csr")
        holders = np.bincount(counts.indices, minlength=len(phrases))
        weights = ((holders > 1) * (1 + np.log((1 + len(examples)) / (1 + holders)))).astype(np.float32)
        return cls(tokens, rows, phrases, weights, _weighted(counts, weights))

    def read(self, count: int) -> tuple[Ints, Iterator["sparse.csr_array"]]:
        """The TF-IDF of the first `count` texts: each one's place in some blocks, and those blocks."""
        others = np.setdiff1d(np.arange(count), self.rows)
        counted = tracked(self.tokens.take(others).counts(self.phrases), "Weighing words", len(others))
        blocks = chain([self.examples], (_weighted(counts, self.weights) for counts in counted))
        return np.argsort(np.append(self.rows, others))[:count], blocks


def _weighted(counts: "sparse.csr_array", weights: Floats) -> "sparse.csr_array":
    """Rows of unit length, in place of the `counts`."""
    counts.data = (1 + np.log(counts.data)) * weights[counts.indices]
    norms = np.sqrt(counts.power(2).sum(axis=1))
    counts.data /= np.repeat(np.maximum(norms, 1e-12), np.diff(counts.indptr))
    return counts


def prose(table: Outputs, column: str = "input") -> list[str]:
    """Each row's text, or none at all if most are not texts.

    A file's name or address counts as empty: its folder often names the true class.
    """
    if (values := getattr(table, column)) is None:
        return []
    values = without_preambles(values) if column == "input" else values
    texts = ["" if _is_address(text := shortened((value or "").strip())) else text for value in values]
    return texts if 2 * sum(map(bool, texts)) > len(texts) else []


def tokens_of(table: Outputs, column: str, texts: list[str] | None = None) -> Tokens:
    """The words of a `column`, whose `prose` may be at hand as `texts`. They are kept while `table` lives."""
    kept = _TOKENS.setdefault(table, {})
    if column not in kept:
        texts = texts or prose(table, column) or [""] * len(table)
        kept[column] = Tokens.of(tracked(texts, f"Reading the {column}s", len(texts)), _WORD)
    return kept[column]


def _is_address(text: str) -> bool:
    return bool(_ADDRESS.fullmatch(text) or (_SUFFIX.search(text[-6:]) and "\n" not in text))


def _checksums(texts: Iterable[str]) -> Ints:
    """They stand in for random numbers, and are equal for copies and in any order of the rows."""
    return np.array([zlib.crc32(text.encode(errors="replace")) for text in texts], dtype=np.int64)


def _examples(texts: list[str], checksums: Ints, targets: int) -> Ints:
    """The rows to learn from: as many as there is time for."""
    lengths = np.array([len(text) for text in texts], dtype=np.int64)
    rows = np.argsort(checksums, kind="stable")
    rows = rows[lengths[rows] > 0][:MOST_EXAMPLES]
    return rows[np.cumsum(lengths[rows]) * targets <= _WORK]
