"""A class metric's mean over the classes, where there are too many to hold a number for each and each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.metrics.base import Case, ClassMetric, class_chances, least_trusted
from faultsift.outputs.table import Outputs

_MOST_PAIRS = 1_000_000
"""Of a class and a row. Each takes some 300 bytes while a bound is sought."""
_RIVALS = 3
"""How many classes that were not predicted are listed for the average row, at the least."""


class Listing(NamedTuple):
    """Some pairs of a class and a row, and each model's terms for them."""

    ratios: Ints
    rows: Ints
    cases: Sequence[Sequence[Case]]
    """By case and model."""
    actual: Sequence[tuple[Floats, Floats]]
    usual: Sequence[tuple[Floats, Floats]]


@dataclass(frozen=True)
class ClassMean(ClassMetric):
    """An input that is neither of a class nor said to be adds nothing to that class's `ratio`."""

    takes = ""

    def is_wide(self, pool: Outputs) -> bool:
        return len(pool) * len(pool.classes) > _MOST_PAIRS

    def listing(self, models: Sequence[tuple[Outputs, Array]]) -> Listing:
        """For one or two models with their labels: each class's predictions, and its likeliest misses.

        Any other pair may be a miss too, but is given no chance. If a label shows it, it is listed without
        cases, so that the labels change nothing by which they are drawn or weighed.
        """
        numbers = [np.array(self._numbers(pool)) for pool, _ in models]
        found = [_rows_for(models, each) for each in zip(*numbers, strict=True)]
        rows, chances = (np.concatenate(each, axis=-1) for each in zip(*found, strict=True))
        ratios = np.repeat(np.arange(len(found)), [len(each) for each, _ in found])
        cases, actual, usual = [], [], []
        for (pool, labels), own, chance in zip(models, numbers, chances, strict=True):
            said, true = (_is_of(each, own[ratios], rows) * 1.0 for each in (pool.predicted, labels))
            likely, chance = ~np.isnan(chance), np.nan_to_num(chance)
            hits = said * (pool.probs[rows, own[ratios]] >= least_trusted(pool)[rows, 0])
            absent, present = self.ratio(0 * said, 0 * said, said), self.ratio(said, likely - said, 0 * said)
            cases.append([Case(*absent, 1 - chance), Case(*present, chance)])
            actual.append(self.ratio(said * true, (1 - said) * true, said * (1 - true)))
            usual.append(self.ratio(hits, 0 * said, said - hits))
        return Listing(ratios, rows, list(zip(*cases, strict=True)), actual, usual)


def _rows_for(models: Sequence[tuple[Outputs, Array]], numbers: Sequence[int]) -> tuple[Ints, Floats]:
    """One class's rows, and each model's chances for them. Those are NaN where only a label names it."""
    columns = (
        (pool.probs[:, number].copy(), _is_of(pool.predicted, number), _is_of(labels, number))
        for (pool, labels), number in zip(models, numbers, strict=True)
    )
    probs, said, true = map(np.array, zip(*columns, strict=True))
    count, size = said.any(axis=0).sum(), probs.shape[1]
    count = min(size, count + max(count, _RIVALS * size // len(models[0][0].classes), 1))
    likely = np.argpartition(-(probs + 2 * said).max(axis=0), count - 1)[:count]
    others = np.setdiff1d(np.flatnonzero(true.any(axis=0)), likely, assume_unique=True)
    chances = np.full((len(models), count + len(others)), np.nan)
    chances[:, :count] = list(map(class_chances, probs[:, likely], said[:, likely]))
    return np.append(likely, others), chances


def _is_of(labels: Array, numbers: Any, rows: Ints | slice = slice(None)) -> Bools:
    return labels[rows, numbers] > 0 if labels.ndim == 2 else labels[rows] == numbers
