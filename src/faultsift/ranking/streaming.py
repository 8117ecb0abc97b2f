"""Ranks a file that need not fit in memory, with a score that looks at one row at a time."""

from dataclasses import replace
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

_PARTS = ("probs", "logits", "label", "signals")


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
        scored = _Scored(ranker, seed, best=None if labels else budget)
        # Inputs and attributes show whether a labels file's ids are the pool's.
        scored.read(
            pool, for_pool, Needs((*_PARTS, "input", "attributes") if labels else _PARTS, labels=False)
        )
        known = read_labels(labels, scored, **for_labels) if labels else {}
        return scored.top(budget, labelled=np.array([scored.row_of[name] for name in known], np.int64))
    outputs = read_lean(pool, need_labels=False, **for_pool)
    known = read_labels(labels, outputs, **for_labels) if labels else {}
    training = read_lean(reference, **for_reference) if reference else None
    rows, given = outputs.rows(known), outputs.task.stack(list(known.values()))
    return rank_columns(ranker, outputs, training, rows, given, budget=budget, seed=seed)


class _Scored:
    """The rows of a file, at about 50 bytes each, but for those whose ceiling is below the `best` scores."""

    def __init__(self, ranker: RowRanker, seed: int, best: int | None) -> None:
        self._ranker, self._rng, self._best = ranker, np.random.default_rng(seed), best
        self._leading = np.empty(0)
        self._parts: list[Content] = []
        """The rows without their numbers."""
        self._found: list[tuple[Floats, Floats, Array]] = []
        """For each part: its signals, the random numbers that break ties, and its predictions."""

    def read(self, path: StrPath, options: ReadOptions, needs: Needs) -> None:
        has_labels = False
        with progress("Scoring", None) as advance:
            for chunk in (piece.outputs for piece in iter_pieces(path, options, needs)):
                if not self._parts:
                    check_needs(self._ranker, Evidence(chunk))
                has_labels |= chunk.labels is not None
                self._add(chunk)
                advance(len(chunk))
        if has_labels:
            note(IGNORED_LABELS)

    @cached_property
    def content(self) -> Content:
        """What a labels file is joined to. This costs far more than the rest."""
        return replace(joined(replace(each, frames={}) for each in self._parts), frames=self._parts[0].frames)

    @cached_property
    def row_of(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.content.texts["ids"].values)}

    def top(self, budget: int | None, labelled: Ints) -> dict[str, Array]:
        """The columns that `rank_columns` gives for the same file, ties included."""
        signals, ties, predicted = map(np.concatenate, zip(*self._found, strict=True))
        scores = self._ranker.combine(signals)
        rows = np.arange(len(scores))
        if budget is not None and 0 < (kept := budget + len(labelled)) < len(rows):
            rows = np.flatnonzero(scores >= np.partition(scores, -kept)[-kept])
        rows = rows[~np.isin(rows, labelled)]
        rows = rows[np.lexsort((ties[rows], -scores[rows]))][:budget]
        return as_columns(self._ids(rows), self._parts[0].task.show_all(predicted[rows]), scores[rows])

    def _add(self, chunk: Outputs) -> None:
        ties = self._rng.random(len(chunk))
        ceiling = self._ranker.ceiling(chunk) if self._best else None
        if ceiling is not None and len(self._leading) == self._best:
            if not len(rows := np.flatnonzero(ceiling >= self._leading[0])):
                return
            chunk, ties = chunk.take(rows), ties[rows]
        signals = self._ranker.signals_by_parts(chunk)
        if ceiling is not None and self._best:
            self._leading = np.sort(np.append(self._leading, signals))[-self._best :]
        names_only = {name: frame[:0] for name, frame in chunk.content.frames.items()}
        self._parts.append(replace(chunk.content, arrays={}, frames={} if self._parts else names_only))
        self._found.append((signals, ties, chunk.predicted))

    def _ids(self, rows: Ints) -> Array:
        ids, start = np.empty(len(rows), dtype=object), 0
        by_row = np.argsort(rows)
        ordered = rows[by_row]
        for part in self._parts:
            first, last = np.searchsorted(ordered, [start, start + len(part)])
            if last > first:
                ids[by_row[first:last]] = part.texts["ids"].take(ordered[first:last] - start).values
            start += len(part)
        return ids
