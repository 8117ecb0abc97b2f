"""What some labels, and the audit among them, say of a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.labelling.audit.accuracy import Accuracy, Audit, Audited, Change, Interval
from faultsift.labelling.audit.estimation import Quantity
from faultsift.labelling.audit.sampling import Aim
from faultsift.labelling.baseline import Baseline, with_copies
from faultsift.labelling.estimates.measure import Earlier, Measure
from faultsift.labelling.estimates.slips import slip_rate
from faultsift.labelling.storage.state import State
from faultsift.metrics.base import Metric, metric_for
from faultsift.metrics.doubt import doubt
from faultsift.outputs.classes import NO_CLASS
from faultsift.outputs.layers import read_only
from faultsift.outputs.rows import mask_of
from faultsift.outputs.table import Outputs


@dataclass(frozen=True)
class Assessment:
    """A snapshot, which later answers leave as it is."""

    pool: Outputs
    doubts: Floats
    labels: Array
    audit: Audit
    baseline: Baseline | None
    verdicts: Mapping[str, int] = field(default_factory=dict)
    """On the baseline's outputs."""
    fixed: Sequence[str] | None = None
    """The ids of faults that an earlier model had, and a later one had not. Only a campaign knows them."""
    missing: Mapping[str, bool] = field(default_factory=dict)
    """The ids that a new model's file left out, and whether each has ever been a fault."""
    batches: Ints | None = None
    """A campaign's `State.batches`."""
    _measures: dict[tuple[Metric, bool], Measure] = field(default_factory=dict, init=False)

    @classmethod
    def of_campaign(
        cls, pool: Outputs, doubts: Floats, baseline: Baseline | None, state: State
    ) -> "Assessment":
        labels = state.known_labels()
        shown = [row for row, out in state.leases.items() if out.until and not out.is_over()]
        waiting = mask_of(shown, len(pool))[state.first]
        known = pool.task.labelled(labels)
        unseen, slips = state.unseen() & ~known, slip_rate(state, pool)
        audit = Audit(list(state.rounds), known, state.skipped() & ~known, waiting, unseen, slips)
        fixed, missing = state.carried.get("fixed", ()), state.carried.get("missing", {})
        return cls(
            pool, doubts, labels, audit, baseline, with_copies(state), fixed, missing, state.batches.copy()
        )

    @classmethod
    def of_labels(cls, pool: Outputs, baseline: Baseline | None) -> "Assessment":
        """The pool's own labels. Nothing says how they were chosen, so they are counted and no more."""
        labels, none = pool.content.labels, np.zeros(len(pool), dtype=bool)
        return cls(pool, doubt(pool), labels, Audit([], pool.task.labelled(labels), none, none), baseline)

    @cached_property
    def faults(self) -> Bools:
        return read_only(self.pool.task.faults(self.pool.predicted, self.labels))

    def accuracy(self, confidence: float, *, anytime: bool, scope: Bools | None = None) -> Accuracy:
        accuracy = self.audit.accuracy(self.faults, self.doubts, confidence, anytime=anytime, scope=scope)
        if self.pool.value is None or scope is not None:
            return accuracy
        if not (accuracy.audited or self.audit.known.all()):
            return accuracy
        everything = np.ones(len(self.pool), dtype=bool)
        patient = replace(self.audit, skipped=~everything, waiting=everything)
        error = Measure(metric_for("mae", self.pool), self.pool, self.labels, patient)
        found = error.estimate(everything, confidence, anytime=False)
        return replace(accuracy, error=Interval(found.value, found.low, found.high))

    def estimate(
        self, metric: Metric, scope: Bools, confidence: float, *, anytime: bool, change: bool = False
    ) -> Audited:
        """A `metric` of the rows in `scope`, or its `change`. The accuracy also counts faults."""
        if metric.name != "accuracy":
            return self.measure(metric, change=change).estimate(scope, confidence, anytime=anytime)
        find = self.change if change else self.accuracy
        return find(confidence, anytime=anytime, scope=None if scope.all() else scope)

    def aim(self, metric: Metric, scope: Bools, floor: float, *, change: bool = False) -> Aim:
        """Where that estimate is least known."""
        if metric.name != "accuracy" or not change:
            return self.measure(metric, change=change).aim(scope, floor)
        sampler = self._baseline().sampler(np.arange(len(scope)))
        return Aim(sampler.risks, sampler.expected * (scope & self._baseline().disputed))

    def measure(self, metric: Metric, *, change: bool = False) -> Measure:
        if (metric, change) not in self._measures:
            old = self.earlier() if change else None
            self._measures[metric, change] = Measure(metric, self.pool, self.labels, self.audit, old)
        return self._measures[metric, change]

    def earlier(self) -> Earlier:
        baseline = self._baseline()
        labels, task = baseline.own_labels(self.labels, self.verdicts), baseline.outputs.task
        if task.one_class:  # a class that only the new model has
            labels = np.where(self.audit.known[baseline.rows] & ~task.labelled(labels), NO_CLASS, labels)
        return Earlier(baseline.outputs, labels, baseline.rows, baseline.disputed[baseline.rows])

    @cached_property
    def old_faults(self) -> tuple[Bools, Bools]:
        """The rows on which the baseline can be judged, and those that are its faults."""
        baseline, found = self._baseline(), np.zeros((2, len(self.pool)), dtype=bool)
        old, own = baseline.outputs, baseline.own_labels(self.labels, self.verdicts)
        has_own = old.task.labelled(own)
        known = has_own if old.task.judges_output else self.audit.known[baseline.rows]
        found[:, baseline.rows] = known, known & (old.task.faults(old.predicted, own) | ~has_own)
        return found[0], found[1]

    @cached_property
    def loss(self) -> Quantity:
        """1 where an input is broken and -1 where it is fixed, as far as the labels tell."""
        (old_known, old_faults), disputed = self.old_faults, self._baseline().disputed
        low = self.faults * 1.0 - (old_faults | ~old_known)
        high = (self.faults | ~self.audit.known) * 1.0 - old_faults
        return Quantity(low * disputed, high * disputed, -1, 1)

    def change(self, confidence: float, *, anytime: bool, scope: Bools | None = None) -> Change:
        baseline = self._baseline()
        scope = np.ones(len(self.pool), dtype=bool) if scope is None else scope
        size, disputed = int(scope[baseline.rows].sum()), baseline.disputed & scope
        change = self.audit.change(self.loss, disputed, size or 1, confidence, anytime=anytime)
        return change if size else replace(change, low=-1.0, high=1.0, supported=False, inputs=0)

    def _baseline(self) -> Baseline:
        if self.baseline is None:
            raise FaultsiftError(
                "There is no baseline. Give the old model's outputs as --baseline (baseline=)."
            )
        return self.baseline
