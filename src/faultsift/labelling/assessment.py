"""What some labels, and the audit among them, say of a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from faultsift.core.arrays import Array, Bools, Floats
from faultsift.core.errors import FaultsiftError
from faultsift.labelling.audit.accuracy import Accuracy, Audit, Change
from faultsift.labelling.audit.estimation import Quantity
from faultsift.labelling.audit.sampling import doubt
from faultsift.labelling.baseline import Baseline
from faultsift.labelling.storage.state import State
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

    @classmethod
    def of_campaign(
        cls, pool: Outputs, doubts: Floats, baseline: Baseline | None, state: State
    ) -> "Assessment":
        labels, waiting = state.known_labels(), np.zeros(len(pool), dtype=bool)
        waiting[[row for row, out in state.leases.items() if out.until and not out.is_over()]] = True
        known = pool.task.labelled(labels)
        audit = Audit(list(state.rounds), known, state.skipped() & ~known, waiting[state.first])
        return cls(
            pool, doubts, labels, audit, baseline, dict(state.verdicts), state.carried.get("fixed", ())
        )

    @classmethod
    def of_labels(cls, pool: Outputs, baseline: Baseline | None) -> "Assessment":
        """The pool's own labels. Nothing says how they were chosen, so they are counted and no more."""
        pool.task.check_judges()
        labels = pool.task.unlabelled(len(pool)) if pool.labels is None else pool.labels
        none = np.zeros(len(pool), dtype=bool)
        return cls(pool, doubt(pool), labels, Audit([], pool.task.labelled(labels), none, none), baseline)

    @property
    def faults(self) -> Bools:
        return self.pool.task.faults(self.pool.predicted, self.labels)

    def accuracy(self, confidence: float, *, anytime: bool, scope: Bools | None = None) -> Accuracy:
        accuracy = self.audit.accuracy(self.faults, self.doubts, confidence, anytime=anytime, scope=scope)
        if self.pool.value is None or scope is not None:
            return accuracy
        return replace(
            accuracy, error=self.audit.mean_error(np.abs(self.pool.value - self.labels), confidence)
        )

    def loss(self) -> Quantity:
        """See `Baseline.loss`."""
        return self._baseline().loss(self.labels, self.verdicts)

    def change(self, confidence: float, *, anytime: bool) -> Change:
        baseline = self._baseline()
        size = len(baseline.rows)
        change = self.audit.change(self.loss(), baseline.disputed, size or 1, confidence, anytime=anytime)
        return change if size else replace(change, low=-1.0, high=1.0, supported=False, inputs=0)

    def baseline_verdict(self, row: int) -> str | None:
        """Whether the baseline passes or fails on one input, if that is known."""
        known, faults = self._baseline().judge(self.labels, self.verdicts)
        return ("fail" if faults[row] else "pass") if known[row] else None

    def _baseline(self) -> Baseline:
        if self.baseline is None:
            raise FaultsiftError(
                "There is no baseline. Give the old model's outputs as --baseline (baseline=)."
            )
        return self.baseline
