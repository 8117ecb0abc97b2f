"""The interface that every ranker implements, and the registry that finds them.

A ranker is a frozen dataclass whose fields are its options. It is shown the pool without its labels,
proposes inputs and is told their labels. Most need only `ScoreRanker.score`.
"""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeAlias, TypeVar

import numpy as np

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.core.registry import Registry
from faultsift.outputs.table import Outputs
from faultsift.outputs.tasks.base import TASKS

T = TypeVar("T")

Need: TypeAlias = Literal["trace", "layers", "encoded", "embedding", "signals", "reference"]
"""Columns are needed of the pool, and of the reference too if that is needed. ``embedding`` is a trace or
``encoded``."""

Arrays: TypeAlias = Mapping[str, Array]

_WORTH_KEEPING = 1_000
"""With fewer inputs, a set-up takes a fraction of a second."""


class TasksWith:
    """The tasks that hold or give all of some columns, whenever they were registered."""

    def __init__(self, *columns: str) -> None:
        self.columns = frozenset(columns)

    def __contains__(self, task: object) -> bool:
        member = TASKS.get(str(task))
        return self.columns <= {*member.holds, *member.gives}

    def __iter__(self) -> Iterator[str]:
        return filter(self.__contains__, TASKS.names())


ANY_TASK = TasksWith()


@dataclass(frozen=True)
class Step(ABC):
    """Costly work that needs no answers. The pipeline caches it as a job of its own.

    Rankers that declare equal steps share one result. Fields must be JSON values.
    """

    uses_pool: ClassVar[bool] = True
    """False if the result depends on the reference alone, and so serves every pool."""

    @abstractmethod
    def compute(self, evidence: "Evidence") -> Arrays:
        """Named numeric arrays."""


@dataclass(frozen=True)
class Probe(Step):
    """A step that sees the model and the pool's raw inputs, which only the pipeline has."""

    uses_reference: ClassVar[bool] = False
    """Whether `measure_reference` is called too."""

    @abstractmethod
    def measure(self, model: Any, inputs: Array) -> Arrays:
        """Named arrays with a row per input. `model` is a torch module in evaluation mode."""

    def measure_reference(self, model: Any, inputs: Array) -> Arrays:
        """Further arrays, from the reference's raw inputs."""
        return {}

    def compute(self, evidence: "Evidence") -> Arrays:
        raise FaultsiftError(f"{type(self).__name__} needs the model. Run its ranker in the pipeline.")


class Evidence:
    """All that a ranker may know before the first answer."""

    def __init__(
        self,
        pool: Outputs,
        reference: Outputs | None = None,
        computed: Mapping[Step, Arrays] | None = None,
        *,
        campaign: Path | None = None,
    ) -> None:
        self.pool = pool.without_labels().with_columns(attributes=None)  # which may hold the answer
        self.reference = None if reference is None else reference.with_columns(attributes=None)
        """Labelled inputs from outside the pool, usually the training set."""
        self.campaign = campaign
        """The file beside which `kept` results lie."""
        self._memo: dict[Hashable, Any] = dict(computed.items()) if computed else {}

    def clean_reference(self) -> Outputs:
        """The reference without attacked or corrupted inputs, for methods defined on the training set."""
        reference = self.reference
        if reference is None:
            raise FaultsiftError("This method needs a reference. Give outputs on labelled inputs.")
        if reference.kind is None or (clean := reference.kind == "clean").all() or not clean.any():
            return reference
        return self.once("clean reference", lambda: reference.take(np.flatnonzero(clean)))

    def result(self, step: Step) -> Arrays:
        """The result of `step`, from the pipeline's cache or computed now."""
        return self.once(step, lambda: step.compute(self))

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """``compute()``, remembered under `key`, so that repeated runs on one pool share their set-up."""
        if key not in self._memo:
            self._memo[key] = compute()
        return self._memo[key]

    def kept(self, name: str, settings: object, compute: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """``compute()``, which depends on the tables and the `settings` alone, kept from run to run.

        It gives nested dicts of numeric arrays and JSON values. Without a campaign nothing is kept.
        """
        tables = [table for table in (self.pool, self.reference) if table is not None]
        if self.campaign is None or sum(map(len, tables)) < _WORTH_KEEPING:
            return compute()
        from faultsift.ranking.cache import cached

        return cached(self.campaign, name, tables, settings, compute)

    def has(self, step: Step) -> bool:
        """Whether the result of `step` is already here."""
        return step in self._memo


class Session(ABC):
    """One pass of a ranker over a pool. Inputs are named by their row numbers."""

    @abstractmethod
    def propose(self, available: Bools, count: int) -> Ints:
        """The `count` rows to label next, best first, out of those marked `available`.

        `count` is at least 1 and at most the number available. `available` is read-only.
        """

    def learn(self, rows: Ints, labels: Array) -> None:  # noqa: B027
        """Hear labels in the task's form: for a classifier, true class numbers or ``NO_CLASS``.

        The rows may not have been proposed; none comes twice.
        """

    def scores(self) -> Floats | None:
        """The present score of every row, higher for a likelier fault; None if there is only an order."""
        return None


@dataclass(frozen=True, kw_only=True)
class Ranker(ABC):
    """A way to choose which inputs to label first. The first line of its docstring describes it to users."""

    name: ClassVar[str]
    citation: ClassVar[str] = ""
    needs: ClassVar[tuple[Need, ...]] = ()
    tasks: ClassVar[TasksWith | tuple[str, ...]] = TasksWith("distribution")
    """The tasks that it suits: those with the columns that it reads, or some by name."""
    adaptive: ClassVar[bool] = True
    """Whether answers change what it proposes."""
    seeks_faults: ClassVar[bool] = True
    """False if it chooses for another end, such as retraining. ``all`` then leaves it out."""
    settings: ClassVar[tuple[str, ...]] = ()
    """Options, such as ``k=5``, that the leaderboard tries on a validation pool beside the defaults."""

    per_class: bool = False
    """Take the best input of each predicted class in turn."""

    @abstractmethod
    def start(self, evidence: Evidence, rng: np.random.Generator) -> Session:
        """Begin a pass. Every random choice comes from `rng`."""

    def steps(self) -> Sequence[Step]:
        """The steps whose results `start` asks `Evidence.result` for."""
        return ()

    def hint(self, pool: Outputs) -> str | None:
        """How `pool` could be ranked better. A person who runs it sees this once, and a simulation never."""
        return None

    def batch_sizes(self) -> Iterator[int]:
        """How many inputs a simulation labels between updates, unless the user fixes that."""
        return itertools.repeat(1)

    def simulate(
        self, evidence: Evidence, rng: np.random.Generator, labels: Array, batch: int
    ) -> Ints | None:
        """A compiled whole run in batches of `batch`, equal to the stepwise one; None if there is none."""
        return None


class FixedOrder(Session):
    """A session that follows one order, whatever the answers."""

    def __init__(self, order: Ints, scores: Floats | None = None) -> None:
        self._order = order
        self._scores = scores

    def propose(self, available: Bools, count: int) -> Ints:
        return self._order[available[self._order]][:count]

    def scores(self) -> Floats | None:
        return self._scores


@dataclass(frozen=True, kw_only=True)
class OrderRanker(Ranker):
    """A static ranker that gives an order and no scores."""

    adaptive: ClassVar[bool] = False

    @abstractmethod
    def order(self, evidence: Evidence, rng: np.random.Generator) -> Ints:
        """Every row once, likeliest fault first. Ties are broken by `rng`, never by row number."""

    def start(self, evidence: Evidence, rng: np.random.Generator) -> Session:
        order = np.asarray(self.order(evidence, rng))
        if not np.array_equal(np.sort(order), np.arange(len(evidence.pool))):
            raise FaultsiftError(f"The ranker {self.name} repeated or left out an input. Give each row once.")
        return FixedOrder(order)


@dataclass(frozen=True, kw_only=True)
class ScoreRanker(Ranker):
    """A static ranker that scores each input."""

    adaptive: ClassVar[bool] = False

    @abstractmethod
    def score(self, evidence: Evidence) -> Floats:
        """One finite number per row, higher for a likelier fault."""

    def start(self, evidence: Evidence, rng: np.random.Generator) -> Session:
        scores = evidence.once(self, lambda: self._checked_score(evidence))
        return FixedOrder(descending(scores, rng), scores)

    def _checked_score(self, evidence: Evidence) -> Floats:
        pool = evidence.pool
        scores = np.asarray(self.score(evidence), dtype=np.float64)
        if scores.shape != (len(pool),):
            raise FaultsiftError(
                f"The ranker {self.name} gave scores of shape {scores.shape}. Give one for each of the "
                f"{len(pool):,} inputs."
            )
        if len(bad := np.flatnonzero(~np.isfinite(scores))):
            raise FaultsiftError(
                f"The ranker {self.name} gave the score {scores[bad[0]]} to input {pool.ids[bad[0]]!r}. "
                "Scores must be finite."
            )
        return scores


def growing_batches() -> Iterator[int]:
    """Five labels at first, and then a fifth of those so far, so that a long simulation needs few fits."""
    labelled = 0
    while True:
        yield (size := max(5, labelled // 5))
        labelled += size


def descending(scores: Floats, rng: np.random.Generator) -> Ints:
    """Rows from the highest score to the lowest, ties shuffled: files are often sorted by class."""
    return np.lexsort((rng.random(len(scores)), -scores))


RANKERS: Registry[Ranker] = Registry("ranker", "faultsift.ranking.methods", "rankers")
