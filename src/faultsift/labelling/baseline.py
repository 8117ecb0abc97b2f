"""An older model's outputs, set beside the pool's."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

import numpy as np

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.labelling.audit.sampling import Sampler, deviation
from faultsift.labelling.same_inputs import check_comparable, left_out, pair_baseline
from faultsift.labelling.storage.state import State
from faultsift.metrics.doubt import doubt, grade_columns
from faultsift.outputs.matching.marks import checksum
from faultsift.outputs.matching.pairing import UNPAIRED, Match
from faultsift.outputs.rows import mask_of, spans, taken
from faultsift.outputs.table import Outputs
from faultsift.outputs.tasks.base import Label, NoAnswer, Task

_FEWEST_VALUES = 20
_FLOOR = 0.02
"""The least chance that a dispute is taken to have of being a fault of one model only."""


class Baseline:
    """Joins two models' outputs by their inputs, and their classes by name. Rows are the new `pool`'s."""

    def __init__(self, old: Outputs, pool: Outputs, match: Match | None = None) -> None:
        check_comparable(old.task, pool.task)
        self._pool, paired = pool, pair_baseline(old, pool, match)
        shared = np.flatnonzero(paired != UNPAIRED)
        self.old_rows = shared[np.argsort(paired[shared], kind="stable")]
        self.rows = paired[self.old_rows]
        self.outputs = old.take(self.old_rows).with_task(old.task if old.classes else pool.task)
        self.outputs = self.outputs.with_columns(ids=pool.ids[self.rows])
        """The old model's for `rows`, under the new pool's ids."""
        self.missing: list[str] = old.ids[left_out(paired, len(pool))].tolist()
        """The old model's inputs that the new one may have failed on, since it has no output for them."""
        self.has_other_scale = match is None and _lie_apart(self.outputs.value, pool.value, self.rows)
        """Whether the middle halves of two regressions' values do not even overlap."""
        self._renamed = old.classes != pool.classes
        self.disputed = np.zeros(len(pool), dtype=bool)
        """Where one model may be right and the other wrong."""
        for some in spans(len(self.rows), len(pool.classes) // 16):
            self.disputed[self.rows[some]] = self._differ(self.outputs.take(some), pool.take(self.rows[some]))

    @cached_property
    def with_opinion(self) -> Outputs:
        """The new pool, with the old model as an opinion on the classes that it has now."""
        old, pool, task = self.outputs, self._pool, self._pool.task
        if self._renamed and not (task.one_class or task.many_classes):
            return pool
        if self._renamed:
            columns = [old.classes.index(name) if name in old.classes else -1 for name in task.classes]
            probs = np.pad(old.probs, ((0, 0), (0, 1)))[:, columns].clip(1e-12)
            probs = probs / probs.sum(axis=1, keepdims=True) if task.one_class else probs
            old = Outputs(task=task, probs=probs, ids=old.ids)
        return pool.with_opinion(old, "baseline", "id")

    def own_labels(self, labels: Array, verdicts: Mapping[str, int]) -> Array:
        """The pool's `labels` as they apply to `outputs`.

        A verdict is on one output. Where the outputs differ, the old one's comes from `verdicts`, or else
        from the old pool's own labels.
        """
        old, task = self.outputs, self.outputs.task
        own = labels[self.rows] if task.judges_output else taken(labels, self.rows)
        if task.judges_output:
            places = np.flatnonzero(self.disputed[self.rows])
            given = task.unstack(old.content.labels[places])
            keys = map(verdict_key, old.ids[places], task.show_outputs(old, places))
            own[places] = task.stack(list(map(verdicts.get, keys, given)))
        elif self._renamed:
            own = translate(own, self._pool.task, task)
            if old.labels is not None:  # only the old pool can name a class that the new one lacks
                theirs = task.labelled(old.labels)
                theirs &= ~self._pool.task.labelled(translate(old.labels, task, self._pool.task))
                own[theirs] = old.labels[theirs]
        return own

    def unjudged(self, state: State) -> Ints:
        """The rows that are labelled and not out, and still need a verdict on the old output."""
        if not (task := self._pool.task).judges_output:
            return self.rows[:0]
        labels = state.known_labels()
        rows = self.rows[~task.labelled(self.own_labels(labels, state.verdicts))]
        is_done = task.labelled(labels) & ~state.free() & ~mask_of(list(state.leases), len(labels))
        return rows[is_done[rows] & (state.first[rows] == rows)]

    def sampler(self, first: Ints) -> Sampler:
        """Strata run from the likeliest broken to the likeliest fixed, and are wide among close values."""
        new, old, task = self._pool.take(self.rows), self.outputs, self._pool.task
        risks, chances = np.zeros((2, len(self._pool)))
        is_close = "allowance" in task.gives  # two values may differ, and both pass
        risks[self.rows] = new.predicted - old.predicted if is_close else doubt(new) - doubt(old)
        chances[self.rows] = 1 - task.agreement(old, new) if is_close else 1
        spread: Floats = np.sqrt(chances.clip(_FLOOR, 1)) / 2
        if task.judges_output and grade_columns(new) and grade_columns(old):  # one that both pass is settled
            spread[self.rows] = np.hypot(deviation(doubt(new)), deviation(doubt(old))) / 2**0.5
        return Sampler(first, risks, spread, spread)

    def _differ(self, old: Outputs, new: Outputs) -> Bools:
        if not self._renamed:
            return new.task.differ(old, new)
        said = translate(old.predicted, old.task, new.task)
        return ~new.task.labelled(said) | new.task.faults(new.predicted, said)


def _lie_apart(old: Floats | None, new: Floats | None, rows: Ints) -> bool:
    if old is None or new is None or len(rows) < _FEWEST_VALUES:
        return False
    lows, highs = np.quantile([old, new[rows]], [0.25, 0.75], axis=1)
    return bool(lows.max() > highs.min() and (lows < highs).all())


def verdict_key(name: str, output: str | None) -> str:
    """What a verdict is kept under: the input's id, and the output that was judged."""
    return f"{checksum(output)}:{name}"


def with_copies(state: State) -> dict[str, int]:
    """A campaign's verdicts. A copy of an input is never handed out, and shares those of the first."""
    ids, first, by_id = state.inputs.ids, state.first, defaultdict(list)
    if not state.verdicts or not len(copies := np.flatnonzero(first != np.arange(len(first)))):
        return dict(state.verdicts)
    for key, verdict in state.verdicts.items():
        output, _, name = key.partition(":")
        by_id[name].append((output, verdict))
    shared = {f"{output}:{ids[row]}": one for row in copies for output, one in by_id[ids[first[row]]]}
    return shared | state.verdicts


def translate(labels: Array, source: Task, target: Task) -> Array:
    """`labels` for another list of classes, by name. One with a class that `target` lacks is no label."""
    found: dict[Label | None, Label | None] = {None: None}
    held = source.unstack(labels)
    for label in set(held) - {None}:
        found[label] = reread(source.show(label), target)  # type: ignore[arg-type]
    return target.stack([found[label] for label in held])


def reread(text: str, task: Task) -> Label | None:
    """The label that another task showed as `text`, if this one has it. A name is never read as an index."""
    with suppress(FaultsiftError):
        if not isinstance(label := task.parse(text), NoAnswer) and (
            not task.classes or len(task.show(label)) == len(text)
        ):
            return label
    return None
