"""The interface of a metric, and their registry.

A metric is a ratio of two totals over the rows, such as hits over hits and misses. A member says what each
row adds to them, and what it may add while it has no label. Sampling, intervals, segments, the change from a
baseline and the gate are the same for all.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from faultsift.core.arrays import Array, Bools, Floats
from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.registry import Registry
from faultsift.outputs.table import Outputs

_TEMPER = 0.8
"""Scales a model's log-odds, since most networks are too sure."""
_BY_RANK = 0.4
"""The weight of a guess from the scores' order alone, which serves where their size misleads."""


class Case(NamedTuple):
    """One way that the rows may turn out. Each field is a number, or has the shape of `Metric.terms`."""

    numerator: Any
    denominator: Any
    chance: Any
    """A guess, which guides the sampling. A poor one costs labels, and never makes a bound wrong."""


@dataclass(frozen=True)
class Metric(ABC):
    """A figure that is named ``name`` or ``name:subject``."""

    name: ClassVar[str]
    takes: ClassVar[str] = ""
    """What its subject is, such as ``CLASS``. Empty if it has none."""
    higher_is_better: ClassVar[bool] = True
    is_share: ClassVar[bool] = True
    """Whether it runs from 0 to 1, and is shown as a percentage."""
    is_bounded: ClassVar[bool] = True
    """False if its worst case is an assumption from the labels so far, which a few labels do not justify."""
    needs_all_labels: ClassVar[bool] = False
    """True if a row's terms depend on the other rows' labels."""

    subject: str = ""

    def __str__(self) -> str:
        return f"{self.name}:{self.subject}" if self.subject else self.name

    @classmethod
    def suits(cls, pool: Outputs) -> bool:
        return True

    @property
    def has_direction(self) -> bool:
        """Whether `higher_is_better` is known, and no mere guess."""
        return True

    def resolve(self, pool: Outputs) -> "Metric":
        """Itself, in the form that a campaign remembers. Refuses a subject that the `pool` lacks."""
        if self.subject and not self.takes:
            raise FaultsiftError(f"The metric {self.name} takes nothing after a colon. Write {self.name}.")
        return self

    @abstractmethod
    def terms(self, pool: Outputs, labels: Array) -> tuple[Any, Any]:
        """Each row's numerator, and its denominator of 0 or more. They are read only where there is a label.

        Both are N numbers, or N×K for the mean of K ratios.
        """

    @abstractmethod
    def cases(self, pool: Outputs, labels: Array) -> Sequence[Case]:
        """The extremes of what each row may add. Any label must give one of them, or a mixture."""

    def pairs(self, new: Outputs, old: Outputs, labels: Array) -> Sequence[tuple[Case, Case]]:
        """The cases that two models may have together. By default any two, where their outputs differ."""
        ours, theirs = self.cases(new, labels), self.cases(old, labels)
        differ = new.task.differ(old, new)

        def either(other: Case, same: Case) -> Case:
            fields = zip(other, same, strict=True)
            return Case(*(np.where(differ, *map(np.transpose, each)).T for each in fields))

        alike = zip(ours, theirs, strict=True)
        return [(case, either(other, same)) for case, same in alike for other in theirs]

    def assumption(self, pool: Outputs, labels: Array) -> str:
        """What the `cases` of one that is not bounded take for granted. Its bounds are shown with this."""
        return "no unlabelled input is far worse than the worst so far"

    def usual(self, pool: Outputs) -> tuple[Any, Any]:
        """The `terms` that most rows will turn out to have. The audit samples only how far they are off."""
        return self.terms(pool, pool.predicted)

    def in_runs(self, pool: Outputs) -> bool:
        """Whether neighbouring rows tell more of a row than the `cases` do, so that strata should be runs."""
        return False

    def finish(self, ratio: float) -> float:
        """The figure for a ratio of the totals. It must rise with it."""
        return ratio


@dataclass(frozen=True)
class ClassMetric(Metric):
    """A ratio of one class's counts. One that takes no subject is the mean over the classes."""

    takes = "CLASS"

    @abstractmethod
    def ratio(self, hits: Floats, misses: Floats, extras: Floats) -> tuple[Floats, Floats]:
        """The numerator and the denominator, from each row's counts."""

    @classmethod
    def suits(cls, pool: Outputs) -> bool:
        return pool.task.one_class or pool.task.many_classes

    def resolve(self, pool: Outputs) -> Metric:
        if self.takes:
            check_subject(self, "class", pool.classes)
        return super().resolve(pool)

    def terms(self, pool: Outputs, labels: Array) -> tuple[Floats, Floats]:
        return self.ratio(*self._counts(pool, labels))

    def cases(self, pool: Outputs, labels: Array) -> Sequence[Case]:
        """The input is not of the class, or it is."""
        said, probs = self._counts(pool, pool.predicted)[0], pool.probs[:, self._numbers(pool)]
        none, chances = np.zeros_like(said), np.array(list(map(class_chances, probs.T, said.T > 0))).T
        return [
            Case(*self.ratio(none, none, said), 1 - chances),
            Case(*self.ratio(said, 1 - said, none), chances),
        ]

    def pairs(self, new: Outputs, old: Outputs, labels: Array) -> Sequence[tuple[Case, Case]]:
        return list(zip(self.cases(new, labels), self.cases(old, labels), strict=True))

    def usual(self, pool: Outputs) -> tuple[Floats, Floats]:
        """The model is right, but for what only a low threshold made it say."""
        said = self._counts(pool, pool.predicted)[0]
        hits = said * (pool.probs[:, self._numbers(pool)] >= least_trusted(pool))
        return self.ratio(hits, 0 * said, said - hits)

    def _numbers(self, pool: Outputs) -> list[int]:
        """In the order of their names, which two models share."""
        return [pool.classes.index(name) for name in ([self.subject] if self.takes else sorted(pool.classes))]

    def _counts(self, pool: Outputs, labels: Array) -> Floats:
        return np.stack([pool.task.counts(pool.predicted, labels, of)[:3] for of in self._numbers(pool)], -1)


METRICS: Registry[Metric] = Registry("metric", "faultsift.metrics", "metrics")


def metric_for(text: object, pool: Outputs) -> Metric:
    """The metric called `text`, such as ``recall:hate``. One that does not suit the `pool` is refused."""
    name, _, subject = (part.strip() for part in str(text).partition(":"))
    name = name.lower().replace("_", "-")
    try:
        found = METRICS.get(name)  # which, unlike `names`, need not load them all
    except FaultsiftError:
        found = None
    if found and found.suits(pool):
        return found(subject).resolve(pool)
    members = [member for member in map(METRICS.get, METRICS.names()) if member.suits(pool)]
    choices = ", ".join(f"{one.name}:{one.takes}" if one.takes else one.name for one in members)
    if found:
        raise FaultsiftError(
            f"The metric {name} does not suit this {pool.task} pool. These do: {choices}. "
            "If the pool has another task, name it with --task, or as `task` in params.yaml."
        )
    raise FaultsiftError(f"There is no metric {name!r}. These suit this {pool.task} pool: {choices}.")


def check_subject(metric: Metric, kind: str, choices: Sequence[str]) -> None:
    """Refuse a subject that is not among the `choices`, each of which is a `kind` of thing."""
    if metric.subject not in choices:
        problem = f"The pool has no {kind} {metric.subject!r}" if metric.subject else f"Name the {kind}"
        raise FaultsiftError(
            f"{problem}, for {metric.name}:{metric.takes}. Choose from: {listing(choices, 30)}."
        )


def tempered(chances: Floats) -> Floats:
    """A model's probabilities, made a little less sure."""
    return chances**_TEMPER / (chances**_TEMPER + (1 - chances) ** _TEMPER)


def least_trusted(pool: Outputs) -> Floats:
    """Rows × 1: a class that is predicted at a lower probability is owed to a low threshold."""
    return pool.probs.max(axis=1, keepdims=True) if pool.task.one_class else np.full((len(pool), 1), 0.5)


def class_chances(probs: Floats, said: Bools) -> Floats:
    """That each input is of a class. Mistakes thin out with a power of the distance from the threshold."""
    chances = tempered(probs.clip(0, 1).astype(np.float64))
    wrong, scale = np.where(said, 1 - chances, chances), max(said.sum(), chances.sum(), 10) / 10
    for side in (said, ~said):
        _, places, ties = np.unique(-wrong[side], return_inverse=True, return_counts=True)
        by_rank = 0.5 / (1 + (ties.cumsum() - ties / 2) / scale) ** 1.5
        wrong[side] += _BY_RANK * (by_rank[places] - wrong[side])
    return np.where(said, 1 - wrong, wrong)
