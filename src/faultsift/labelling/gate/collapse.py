"""Whether the new model has lost much of some class's recall, which a gain in accuracy can hide."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Array, Floats
from faultsift.labelling.audit.ratios import Ratio
from faultsift.labelling.audit.terms import Cells, Terms
from faultsift.labelling.estimates.assessment import Assessment
from faultsift.metrics.base import ClassMetric
from faultsift.metrics.recall import Recall
from faultsift.outputs.table import Outputs

_KEPT = 0.4
"""The new model's share of both models' hits when it has lost a third of the recall."""
_FEWEST_LOST = 5
"""A class is looked at once the new model has taken it from this many inputs. Fewer happen by chance."""


@dataclass(frozen=True)
class Collapse:
    """A class that seems to have lost over a third of its recall."""

    name: str
    proven: bool
    ratio: Ratio
    """The new model's share of both models' hits."""
    bar: float = _KEPT

    @property
    def lost(self) -> float:
        """The estimated share of the baseline's recall."""
        return 1 - self.ratio.value / (1 - self.ratio.value)


def find_collapses(now: Assessment, tail: float) -> Iterator[Collapse]:
    """Those that the labels suggest. The chance that any is wrongly `proven` is at most `tail`."""
    pool, old = now.pool, now.earlier()
    models, said = [(pool, now.labels), (old.outputs, old.labels)], {}
    for name in set(pool.classes) & set(old.outputs.classes) if ClassMetric.suits(pool) else ():
        before = _has(old.outputs, old.outputs.predicted, name)
        after = _has(pool, pool.predicted, name)[old.rows]
        if np.count_nonzero(before > after) >= _FEWEST_LOST:
            places = np.flatnonzero(before + after)
            said[name] = places, before[places], after[places]
    for name, (places, before, after) in sorted(said.items()):
        rows = old.rows[places]
        ours, theirs = (Recall(name).cases(*each)[1].chance[:, 0] for each in models)
        chances, hits = (ours[rows] + theirs[places]) / 2, np.array([after, after + before])[:, None]
        terms = Terms(
            Cells(np.zeros_like(rows), rows, (1, len(pool))),
            now.audit.known,
            hits * _has(pool, now.labels, name)[rows],
            hits * np.where(before == after, 1, chances),
            np.array([0 * hits, hits]),
            np.array([1 - chances, chances]),
        )
        if (ratio := Ratio(terms, now.audit, change=True)).value < _KEPT - 1e-9:
            yield Collapse(name, ratio.proves(1, _KEPT, tail / len(said)), ratio)


def _has(pool: Outputs, labels: Array, name: str) -> Floats:
    counts = pool.task.counts(pool.predicted, labels, pool.classes.index(name))
    return counts.hits + counts.misses
