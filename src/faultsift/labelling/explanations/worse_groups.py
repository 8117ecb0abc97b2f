"""Where a new model is worse than its baseline: classes, types of mistake, and slices."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from faultsift.core.arrays import Bools
from faultsift.labelling.audit.estimation import Quantity
from faultsift.labelling.baseline import Baseline
from faultsift.labelling.estimates.assessment import Assessment
from faultsift.outputs.rows import mask_of, taken
from faultsift.outputs.table import Outputs

if TYPE_CHECKING:
    from faultsift.explain.conditions import Pictures

_FEWEST_BROKEN = 3
_SHOWN = 5
_MEASURED = 50
"""Of many classes, only those that lose most among the labels are measured."""


@dataclass(frozen=True)
class Worsening:
    """A group of inputs in which more was broken than fixed. The counts are estimates for the whole pool."""

    description: str
    broken: float
    fixed: float
    low: float
    high: float
    """Bounds on broken less fixed, which make no allowance for the many groups that were tried."""

    def text(self) -> str:
        counts = f"{self.broken:,.0f} broken and {self.fixed:,.0f} fixed"
        if self.high - self.low < 1e-6:
            return f"{self.description}: {counts}"
        return f"{self.description}: about {counts} (a net loss of {self.low:,.0f} to {self.high:,.0f})"


def find_worsenings(
    now: Assessment, confidence: float, seed: int, pictures: "Pictures" = None
) -> list[Worsening]:
    """The worst few classes, and then the worst few slices."""
    assert now.baseline is not None
    loss, disputed = now.loss, now.baseline.disputed

    def measure(description: str, rows: Bools) -> Worsening:
        change = now.audit.change(
            Quantity(loss.low * rows, loss.high * rows, -1, 1), disputed, 1, confidence, anytime=False
        )
        return Worsening(description, change.broken, change.fixed, -change.high, -change.low)

    found = []
    for groups in (_classes(now, now.baseline, loss), _slices(now, loss, seed, pictures)):
        measured = [
            measure(name, rows) for name, rows in groups if (loss.low[rows] == 1).sum() >= _FEWEST_BROKEN
        ]
        # A loss must be at least half of its margin, or chance would name every other class.
        worse = [one for one in measured if one.broken - one.fixed >= max(1, -one.low)]
        found += sorted(worse, key=lambda one: one.fixed - one.broken)[:_SHOWN]
    return found


def _classes(now: Assessment, baseline: Baseline, loss: Quantity) -> Iterator[tuple[str, Bools]]:
    """The rows that may be of each true class; or for other tasks, that may show each mistake."""
    pool, task, old = now.pool, now.pool.task, baseline.outputs
    if task.one_class:
        groups, name = now.labels, lambda group: f"the class {task.show(group)}"
    elif not task.judges_output and old.classes == pool.classes:
        groups, name = task.fault_groups(pool.predicted, now.labels), task.name_group
        before = task.fault_groups(old.predicted, taken(now.labels, baseline.rows))
        groups[baseline.rows] = np.maximum(groups[baseline.rows], before)
    else:
        return
    broken, fixed = (Counter(groups[rows].tolist()) for rows in (loss.low == 1, loss.high == -1))
    losses = Counter({one: size - fixed[one] for one, size in broken.items() if size >= _FEWEST_BROKEN})
    for group in sorted(dict(losses.most_common(_MEASURED))):
        yield name(group), (groups == group) | (loss.low < loss.high)


def _slices(now: Assessment, loss: Quantity, seed: int, pictures: "Pictures") -> Iterator[tuple[str, Bools]]:
    """Those in which broken inputs gather."""
    pool, attributes = now.pool, now.pool.attributes
    if (loss.low == 1).sum() < _FEWEST_BROKEN or all(
        one is None for one in (pool.input, pool.encoded, attributes)
    ):
        return
    from faultsift.explain.leaks import made_from_truth
    from faultsift.explain.slices import find_slices

    if attributes is not None:
        attributes = attributes.drop(columns=made_from_truth(pool, now.labels))
    changes = Outputs(output=[""] * len(pool), input=pool.input, encoded=pool.encoded, attributes=attributes)
    verdicts = np.where(loss.low == 1, "fail", np.where(loss.high < 1, "pass", ""))
    for one in find_slices(changes, changes.task.encode(verdicts), pictures=pictures, seed=seed):
        if one.confirmed:
            yield one.description, mask_of(one.rows, len(pool))
