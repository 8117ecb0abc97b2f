"""A transcript's word error rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, ClassVar

import numpy as np

from faultsift.core.arrays import Array, Floats
from faultsift.metrics.base import METRICS, Case, Metric, tempered
from faultsift.outputs.table import Outputs

_UNSEEN = 2
"""A right text may be of any length. The bounds allow for this many times the most that was left out."""
_DOUBT, _RARE = 0.3, 0.01


@METRICS.register("wer")
@dataclass(frozen=True)
class Wer(Metric):
    """Words substituted, deleted or inserted, over the words of the right texts. It can exceed 100%."""

    higher_is_better = is_bounded = False
    characters: ClassVar[bool] = False

    @classmethod
    def suits(cls, pool: Outputs) -> bool:
        return "edits" in pool.task.gives

    def terms(self, pool: Outputs, labels: Array) -> tuple[Floats, Floats]:
        task: Any = pool.task
        return task.edits(pool.predicted, labels, characters=self.characters)

    def assumption(self, pool: Outputs, labels: Array) -> str:
        _, average, room = self._lengths(pool, labels)
        return (
            f"no unlabelled input has over {room:g} {'characters' if self.characters else 'words'} more than "
            f"the model wrote for it, or than its average of {average:g} if that is more"
        )

    def cases(self, pool: Outputs, labels: Array) -> Sequence[Case]:
        """It is right, or a little off. The rest are the corners: the truth is empty, unlike it or longer."""
        said, average, room = self._lengths(pool, labels)
        longest, some, doubt = np.maximum(said, average) + room, said.clip(min=1), _doubt(pool)
        return [
            Case(0, said, 1 - doubt),
            Case(np.ceil(some / 8), some, doubt),
            Case(said, 0, _RARE * doubt),
            Case(said, said, _RARE * doubt),
            Case(longest - said, longest, np.where(said, _RARE * doubt, _DOUBT)),
            Case(longest, longest, _RARE * doubt),
        ]

    def pairs(self, new: Outputs, old: Outputs, labels: Array) -> Sequence[tuple[Case, Case]]:
        """Whatever the truth, two texts' errors differ by no more than the edits between them."""
        (apart, theirs), (ours, average, room) = self.terms(new, old.predicted), self._lengths(new, labels)
        longest = np.maximum(ours, theirs).clip(min=average) + room
        truths = ((ours + theirs) / 2, 1), (0, _RARE), (longest, _RARE)
        return [
            (Case(share * apart, length, chance), Case((1 - share) * apart, length, chance))
            for (length, chance), share in product(truths, (0, 1))
        ]

    def _lengths(self, pool: Outputs, labels: Array) -> tuple[Floats, float, float]:
        """The length of each output, their average, and by how much the truth may be longer than both."""
        said, true = self.terms(pool, pool.predicted)[1], self.terms(pool, labels)[1]
        average = float(np.ceil(said.mean()))
        return said, average, _UNSEEN * max((true - np.maximum(said, average)).max(), np.ceil(average / 4), 1)


def _doubt(pool: Outputs) -> Floats:
    """The chance of any error, by the model's own probability of its text."""
    if (logs := pool.content.named("signals").get("logprob_sum")) is None:
        return np.full(len(pool), _DOUBT)
    return np.nan_to_num(tempered(-np.expm1(np.asarray(logs, np.float64).clip(max=0))), nan=_DOUBT)
