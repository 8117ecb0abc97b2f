"""Ranks a file that need not fit in memory, with a score that looks at one row at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Unpack

import numpy as np

from faultsift.core.arrays import Array, Floats, Ints
from faultsift.core.files import StrPath
from faultsift.core.progress import note, progress
from faultsift.outputs.content import Content, joined
from faultsift.outputs.exchange.labels import read_labels
from faultsift.outputs.read import Needs, iter_pieces, per_file, read_lean
from faultsift.outputs.readers.options import ReadOptions
from faultsift.outputs.table import Outputs
from faultsift.ranking.base import Evidence, Ranker
from faultsift.ranking.needs import check_needs
from faultsift.ranking.rank import IGNORED_LABELS, as_columns, rank_columns
from faultsift.ranking.scoring.uncertainty import RowRanker

_NUMBERS_AT_ONCE = 2**17  # so that the float64 temporaries stay in the processor's cache
_PARTS = ("probs", "logits", "label", "signals")


@dataclass(frozen=True)
class ScoredFile:
    """A score, a prediction and an id for each row of a file: about 40 bytes a row."""

    rows: Ints
    """Those that were scored."""
    scores: Floats
    predicted: Ints
    """Places in `said`."""
    said: Sequence[str]
    chunks: list[Content]
    """The rows without their numbers."""

    @cached_property
    def content(self) -> Content:
        """What a labels file is joined to. This costs far more than the rest."""
        return replace(
            joined([replace(each, frames={}) for each in self.chunks]), frames=self.chunks[0].frames
        )

    @cached_property
    def row_of(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.content.texts["ids"].values)}

    def top(self, budget: int | None, *, seed: int, labelled: Ints) -> dict[str, Array]:
        """The columns that `rank_columns` gives for the same file, ties included."""
        ties = np.random.default_rng(seed).random(sum(map(len, self.chunks)))
        places = np.arange(len(self.scores))
        if budget is not None and 0 < (kept := budget + len(labelled)) < len(places):
            places = np.flatnonzero(self.scores >= np.partition(self.scores, -kept)[-kept])
        places = places[~np.isin(self.rows[places], labelled)]
        places = places[np.lexsort((ties[self.rows[places]], -self.scores[places]))][:budget]
        return as_columns(
            self._ids(self.rows[places]), self.predicted[places], self.said, self.scores[places]
        )

    def _ids(self, rows: Ints) -> Array:
        ids, start = np.empty(len(rows), dtype=object), 0
        by_row = np.argsort(rows)
        ordered = rows[by_row]
        for chunk in self.chunks:
            first, last = np.searchsorted(ordered, [start, start + len(chunk)])
            if last > first:
                ids[by_row[first:last]] = chunk.texts["ids"].take(ordered[first:last] - start).values
            start += len(chunk)
        return ids


def rank_file(
    ranker: Ranker,
    pool: StrPath,
    labels: StrPath | None,
    reference: StrPath | None,
    *,
    budget: int | None,
    seed: int,
    **options: Unpack[ReadOptions],
) -> dict[str, Array]:
    """The columns of `rank`, from files. The pool is streamed if the ranker allows it."""
    for_pool, for_labels, for_reference = per_file(options, pool, labels, reference)
    if isinstance(ranker, RowRanker) and not ranker.per_class and reference is None:
        scored = score_file(
            ranker, pool, best=None if labels else budget, for_labels=labels is not None, **for_pool
        )
        known = read_labels(labels, scored, **for_labels) if labels else {}
        return scored.top(
            budget, seed=seed, labelled=np.array([scored.row_of[name] for name in known], np.int64)
        )
    outputs = read_lean(pool, need_labels=False, **for_pool)
    known = read_labels(labels, outputs, **for_labels) if labels else {}
    training = read_lean(reference, **for_reference) if reference else None
    rows, given = outputs.rows(known), outputs.task.stack(list(known.values()))
    return rank_columns(ranker, outputs, training, rows, given, budget=budget, seed=seed)


def score_file(
    ranker: RowRanker,
    path: StrPath,
    *,
    best: int | None = None,
    for_labels: bool = False,
    **options: Unpack[ReadOptions],
) -> ScoredFile:
    """Score the rows of an outputs file, a chunk at a time.

    Rows that cannot be among the `best` so many may be skipped. `for_labels` also keeps what shows whether a
    labels file's ids are the pool's.
    """
    scorer, has_labels = _Scorer(ranker, best), False
    chunks: list[Content] = []
    needs = Needs((*_PARTS, "input", "attributes") if for_labels else _PARTS, labels=False)
    with progress("Scoring", None) as advance:
        for chunk in (piece.outputs for piece in iter_pieces(path, options, needs)):
            if not chunks:
                check_needs(ranker, Evidence(chunk, None))
            has_labels |= chunk.labels is not None
            names_only = {name: frame[:0] for name, frame in chunk.content.frames.items()}
            chunks.append(replace(chunk.content, arrays={}, frames={} if chunks else names_only))
            scorer.add(chunk)
            advance(len(chunk))
    if has_labels:
        note(IGNORED_LABELS)
    rows, signals, predicted = (np.concatenate(each) for each in zip(*scorer.found, strict=True))
    return ScoredFile(rows, ranker.combine(signals), predicted, scorer.said or chunk.classes, chunks)


class _Scorer:
    """Scores chunks, without the rows whose ceiling is below the `best` scores so far."""

    def __init__(self, ranker: RowRanker, best: int | None) -> None:
        self.found: list[tuple[Ints, Floats, Ints]] = []
        """Rows of the file, their signals, and their predictions."""
        self.said: list[str] = []
        """The predictions as text, where they are not classes."""
        self._ranker, self._best = ranker, best
        self._leading, self._start = np.empty(0), 0

    def add(self, chunk: Outputs) -> None:
        ceiling = self._ranker.ceiling(chunk) if self._best else None
        rows, before = np.arange(len(chunk)), len(self.found)
        if ceiling is not None and len(self._leading) == self._best:
            rows = rows[ceiling >= self._leading[0]]
        step = max(1, _NUMBERS_AT_ONCE // max(len(chunk.classes), 1))
        for at in range(0, len(rows), step):
            some = rows[at : at + step]
            part = chunk.take(slice(at, at + step) if len(rows) == len(chunk) else some)
            self.found.append((self._start + some, self._ranker.signals(part), self._predicted(part)))
        if ceiling is not None and self._best:
            new = (signals for _, signals, _ in self.found[before:])
            self._leading = np.sort(np.concatenate([self._leading, *new]))[-self._best :]
        self._start += len(chunk)

    def _predicted(self, part: Outputs) -> Ints:
        if part.task.one_class:
            return part.predicted.astype(np.int32)
        self.said += part.task.show_outputs(part)
        return np.arange(len(self.said) - len(part), len(self.said))
