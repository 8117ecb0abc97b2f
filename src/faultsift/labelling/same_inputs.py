"""Whether two models' outputs can be set side by side: on the same inputs, and with the same classes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import chain, product

import numpy as np

from faultsift.core.arrays import Bools, Ints
from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.progress import note
from faultsift.core.wording import counted
from faultsift.labelling.storage.inputs import Inputs
from faultsift.outputs.matching.pairing import UNPAIRED, Match, Mismatch, Pairing, pair
from faultsift.outputs.matching.two_models import are_reworded, refusing
from faultsift.outputs.table import Outputs
from faultsift.outputs.tasks.base import Task

_FEWEST_ROWS = 5
_OWN_NAME = 0.2
"""A class keeps its name if two models agree on this share of its rows."""
_ALIKE = 0.85


def check_comparable(old: Task, new: Task) -> None:
    if old.name != new.name:
        raise FaultsiftError(f"The old pool is a {old} one and the new a {new} one. Give two of one task.")
    if new.classes and not set(old.classes) & set(new.classes):
        raise FaultsiftError(
            f"The old model's classes ({listing(old.classes)}) and the new one's ({listing(new.classes)}) "
            "have no name in common. Give both the same class names."
        )


def pair_pools(old: Inputs, new: Inputs, match: Match | None, *, strict: bool) -> Pairing:
    """As `pair`, and `Mismatch` too if a class has two names. If `strict`, it may have gained a new name."""
    pairing = pair(old.sketch, new.sketch, "id")
    try:
        pairing = pair(old.sketch, new.sketch, match, strict=strict)
    finally:  # other names also make predictions and labels disagree, and are then the better reason
        if match != "id" and new.task.classes:
            shared = np.flatnonzero(pairing.rows != UNPAIRED)
            for one, other in _renamed(old.task, new.task, old.said(shared), new.said(pairing.rows[shared])):
                if not strict or one in new.task.classes or other in old.task.classes:
                    raise Mismatch(f"what the old model calls {one!r}, the new one calls {other!r}")
    return pairing


def pair_baseline(old: Outputs, new: Outputs, match: Match | None) -> Ints:
    """Each of the `old` pool's rows in the `new` one, or `UNPAIRED`."""
    before, after = Inputs.of(old), Inputs.of(new)
    by_id = pair(before.sketch, after.sketch, "id").rows
    if match is None and are_reworded(old.input, new.input, by_id):
        before = replace(before, sketch=replace(before.sketch, marks={}))
    with refusing("The baseline and the pool"):
        rows = pair_pools(before, after, match, strict=False).rows
        if not (count := int((rows != UNPAIRED).sum())) and (by_id != UNPAIRED).any():
            raise Mismatch("every id names another input")
    if not count:
        raise FaultsiftError(
            f"The two pools have no id in common (old: {listing(old.ids[:3])}; new: {listing(new.ids[:3])}). "
            "Give each input the same id in both."
        )
    if count < max(len(old), len(new)):
        note(f"The pools share {counted(count, 'input')}, of {len(old):,} old and {len(new):,} new.")
    return rows


def _renamed(old: Task, new: Task, before: Sequence[str], after: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The old and the new name of classes that seem to be one, given two models' predictions of some rows."""
    gone, came = (sorted(set(one.classes) - set(other.classes)) for one, other in ((old, new), (new, old)))
    if not old.one_class:
        yield from zip(gone, came, strict=False)
        yield from _swapped(before, after) if old.many_classes else ()
        return
    pairs, olds, news = Counter(zip(before, after, strict=True)), Counter(before), Counter(after)
    for (one, other), count in pairs.most_common():
        has_name = pairs[one, one] >= _OWN_NAME * olds[one] or pairs[other, other] >= _OWN_NAME * news[other]
        if count >= _FEWEST_ROWS and 2 * count > max(olds[one], news[other]) and not has_name:
            yield one, other
    for one, other in product(gone, came):
        if not one[-1:].isdigit() and SequenceMatcher(None, one.lower(), other.lower()).ratio() > _ALIKE:
            yield one, other


def _swapped(before: Sequence[str], after: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Of a multi-label model's classes, those that go with another's column and not with their own."""
    olds, news = ([text.split("; ") for text in texts] for texts in (before, after))
    pairs = Counter(pair for both in zip(olds, news, strict=True) for pair in product(*both))
    counts = [Counter(chain.from_iterable(each)) for each in (olds, news)]

    def kappa(one: str, other: str) -> float:
        chance = counts[0][one] * counts[1][other] / len(before)
        return (pairs[one, other] - chance) / max((counts[0][one] + counts[1][other]) / 2 - chance, 1e-9)

    for (one, other), count in pairs.most_common():
        is_own = max(kappa(one, one), kappa(other, other)) >= _OWN_NAME
        if count >= 2 * _FEWEST_ROWS and kappa(one, other) > 2 * _OWN_NAME and not is_own:
            yield one, other


def left_out(rows: Ints, size: int) -> Bools:
    """Which old rows a new pool of this `size` omits. None, if the oldest only made room for new ones."""
    gone = rows == UNPAIRED
    has_slid = gone[: gone.sum()].all() and size > np.count_nonzero(~gone)
    return gone & (not has_slid)
