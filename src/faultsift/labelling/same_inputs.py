"""Whether two models' outputs can be set side by side: on the same inputs, and with the same classes."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import product
from typing import Any

import numpy as np

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.progress import note
from faultsift.core.wording import counted
from faultsift.labelling.storage.inputs import Inputs
from faultsift.outputs.matching.pairing import (
    UNPAIRED,
    Match,
    Mismatch,
    Pairing,
    Sketch,
    are_reworded,
    by_attributes,
    pair,
    refusing,
)
from faultsift.outputs.rows import spans
from faultsift.outputs.table import Outputs
from faultsift.outputs.tasks.base import Task

_FEWEST_ROWS = 5
_OWN_NAME = 0.2
"""A class keeps its name if two models agree on this share of its rows."""
_ALIKE = 0.85
_MOST_TRIED = 2_000
"""Of a multi-label model's classes that disagree with their namesakes, so many are tried in pairs."""


def check_comparable(old: Task, new: Task) -> None:
    if old.name != new.name:
        raise FaultsiftError(f"The old pool is a {old} one and the new a {new} one. Give two of one task.")
    if new.classes and not set(old.classes) & set(new.classes):
        raise FaultsiftError(
            f"The old model's classes ({listing(old.classes)}) and the new one's ({listing(new.classes)}) "
            "have no name in common. Give both the same class names."
        )


def pair_pools(
    old: Inputs | Outputs,
    new: Inputs | Outputs,
    before: Sketch,
    after: Sketch,
    match: Match | None,
    *,
    strict: bool,
) -> Pairing:
    """`pair` two pools' sketches; `Mismatch` too if a class has two names. If `strict`, one may be new."""
    pairing = pair(before, after, "id")
    try:
        pairing = pair(before, after, match, strict=strict)
    finally:  # other names also make predictions and labels disagree, and are then the better reason
        if match != "id" and new.task.classes:
            for one, other in _renamed(old, new, pairing.rows):
                if not strict or one in new.task.classes or other in old.task.classes:
                    raise Mismatch(f"what the old model calls {one!r}, the new one calls {other!r}")
    return pairing


def pair_baseline(old: Outputs, new: Outputs, match: Match | None) -> Ints:
    """Each of the `old` pool's rows in the `new` one, or `UNPAIRED`."""
    before, after = Sketch.of(old), Sketch.of(new)
    by_id = pair(before, after, "id").rows
    # A tool such as promptfoo gives each run ids of its own, and keeps the template's variables.
    partners = by_id if (by_id != UNPAIRED).any() else by_attributes(before, after)
    if match is None and are_reworded(old.input, new.input, partners):
        before = replace(before, ids=np.where(partners == UNPAIRED, old.ids, new.ids[partners]), marks={})
    with refusing("The baseline and the pool", match):
        rows = pair_pools(old, new, before, after, match, strict=False).rows
        if not (count := int((rows != UNPAIRED).sum())) and (by_id != UNPAIRED).any():
            raise Mismatch("every id names another input")
    if not count:
        raise FaultsiftError(
            f"The two pools have no id in common (old: {listing(old.ids[:3])}; new: {listing(new.ids[:3])}). "
            "Give each input the same id in both.\n"
            "  --columns id=    numbers the rows, if both files list the inputs in the same order"
        )
    if count < max(len(old), len(new)):
        note(f"The pools share {counted(count, 'input')}, of {len(old):,} old and {len(new):,} new.")
    return rows


def _renamed(old: Any, new: Any, rows: Ints) -> Iterator[tuple[str, str]]:
    """The old and the new name of classes that seem to be one, given the `old` pool's `rows` in the `new`."""
    ours, theirs, shared = old.task.classes, new.task.classes, np.flatnonzero(rows != UNPAIRED)
    gone, came = sorted(set(ours) - set(theirs)), sorted(set(theirs) - set(ours))
    if not old.task.one_class:
        yield from zip(gone, came, strict=False)
        yield from _swapped(old, new, shared, rows[shared]) if old.task.many_classes else ()
        return
    before, after = old.task.show_outputs(old, shared), new.task.show_outputs(new, rows[shared])
    pairs, olds, news = Counter(zip(before, after, strict=True)), Counter(before), Counter(after)
    for (one, other), count in pairs.most_common():
        has_name = pairs[one, one] >= _OWN_NAME * olds[one] or pairs[other, other] >= _OWN_NAME * news[other]
        if count >= _FEWEST_ROWS and 2 * count > max(olds[one], news[other]) and not has_name:
            yield one, other
    for one, other in product(gone, came):
        if not one[-1:].isdigit() and SequenceMatcher(None, one.lower(), other.lower()).ratio() > _ALIKE:
            yield one, other


def _swapped(old: Any, new: Any, old_rows: Ints, new_rows: Ints) -> Iterator[tuple[str, str]]:
    """Of a multi-label model's classes, those that go with another's column and not with their own."""
    ours, theirs = old.task.classes, new.task.classes

    def total(count: Callable[[Array, Array], Array]) -> Any:
        parts = spans(len(old_rows), len(ours) // 8)
        return sum(count(old.predicted[old_rows[some]], new.predicted[new_rows[some]]) for some in parts)

    def kappa(both: Array, one: Array, other: Array) -> Floats:
        chance = one * other / max(len(old_rows), 1)
        return (both - chance) / np.maximum((one + other) / 2 - chance, 1e-9)

    names, here, there = np.intersect1d(ours, theirs, return_indices=True)
    olds, news = np.split(total(lambda a, b: np.append(a.sum(axis=0), b.sum(axis=0))), [len(ours)])
    own = kappa(total(lambda a, b: (a.take(here, 1) & b.take(there, 1)).sum(axis=0)), olds[here], news[there])
    kept = names[own >= _OWN_NAME]
    left, right = (
        np.flatnonzero((counts >= 2 * _FEWEST_ROWS) & ~np.isin(classes, kept))[:_MOST_TRIED]
        for classes, counts in ((ours, olds), (theirs, news))
    )
    both = total(lambda a, b: a[:, left].T.astype(np.float32) @ b[:, right].astype(np.float32))
    both *= (both >= 2 * _FEWEST_ROWS) & (kappa(both, olds[left, None], news[right]) > 2 * _OWN_NAME)
    for one, other in sorted(np.argwhere(both).tolist(), key=lambda at: -both[*at]):
        yield ours[left[one]], theirs[right[other]]


def left_out(rows: Ints, size: int) -> Bools:
    """Which old rows a new pool of this `size` omits. None, if the oldest only made room for new ones."""
    gone = rows == UNPAIRED
    has_slid = gone[: gone.sum()].all() and size > np.count_nonzero(~gone)
    return gone & (not has_slid)
