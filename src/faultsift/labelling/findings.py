"""What a campaign's labels show: figures, decisions and explanations."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from faultsift.core.arrays import Array, Floats, Ints
from faultsift.labelling.answers import (
    FaultType,
    InputState,
    Label,
    input_state,
    list_fault_types,
    list_labels,
)
from faultsift.labelling.audit.accuracy import Accuracy, Audited
from faultsift.labelling.baseline import Baseline
from faultsift.labelling.estimates.agreement import Agreement, agreement
from faultsift.labelling.estimates.assessment import Assessment
from faultsift.labelling.explanations.slices import SliceFinder, list_suspects
from faultsift.labelling.gate.decision import Decision, Goal
from faultsift.labelling.gate.memory import KEEP_FIXED, Asked, Texts, ask, checked_requirements
from faultsift.labelling.gate.requirements import segment
from faultsift.labelling.gate.thresholds import Threshold, find_threshold
from faultsift.labelling.status import Status, summarise
from faultsift.labelling.storage.log import EventLog
from faultsift.metrics.base import metric_for
from faultsift.outputs.layers import read_only
from faultsift.outputs.table import Outputs
from faultsift.ranking.arguments import whole

if TYPE_CHECKING:
    import pandas as pd


class Findings:
    """The part of a `Campaign` that only reads its answers."""

    pool: Outputs
    given: Array | None
    """The pool's own labels."""
    baseline: Outputs | None
    seed: int
    folder: Path | None
    """Where the paths of pictures start, if not in the working folder."""
    find_picture: Callable[[str], Path | None] | None = None
    """If set, slices open only the files that this gives for the paths of pictures."""
    _log: EventLog
    _baseline: Baseline | None
    _doubts: Floats
    _first: Ints
    _slices: SliceFinder
    _fault_types: tuple[bytes, list[FaultType]] = (b"", [])

    def accuracy(self, confidence: float = 0.95, anytime: bool = False) -> Accuracy:
        """The model's accuracy on the whole pool, with bounds, and how many faults are probably left.

        With `anytime` the bounds are wider, and hold however often they are looked at.
        """
        return self.assess().accuracy(confidence, anytime=anytime)

    def estimate(
        self,
        metric: str,
        where: Mapping[str, Any] | None = None,
        confidence: float = 0.95,
        anytime: bool = False,
    ) -> Audited:
        """A `metric` such as ``"recall:hate"``, with bounds, on all inputs or `where` given."""
        found = metric_for(metric, self.pool), segment(self.pool, where)
        return self.assess().estimate(*found, confidence, anytime=anytime)

    def change(
        self,
        confidence: float = 0.95,
        anytime: bool = False,
        *,
        metric: str = "accuracy",
        where: Mapping[str, Any] | None = None,
    ) -> Audited:
        """The model's `metric` less the baseline's, with bounds. Accuracy's has `fixed` and `broken`."""
        found = metric_for(metric, self.pool), segment(self.pool, where)
        return self.assess().estimate(*found, confidence, anytime=anytime, change=True)

    def decide(
        self,
        accuracy: float | None = None,
        drop: float | None = None,
        *,
        require: Texts | None = None,
        keep_fixed: bool = False,
        allow_collapse: bool = False,
        allow_missing: bool = False,
        allow_perfect: bool = False,
        confidence: float = 0.95,
    ) -> Decision:
        """Whether the model meets all that you `require`, such as ``"recall:hate >= 0.8 by shop"``.

        The campaign remembers those until it is given others. The model must also have at least this
        `accuracy`, and be at most this `drop` below the baseline, with no class losing a third of its recall
        unless you `allow_collapse`. With `keep_fixed`, faults that a carry showed to be fixed must not be
        back. Ask as often as you like.

        A pass is refused if inputs that only one model has could overturn it, unless you `allow_missing`.
        So are labels that seem pasted, or that do not fit a detector's boxes, unless you `allow_perfect`.
        """
        goal = Goal((), keep_fixed, allow_collapse, allow_missing, allow_perfect, confidence)
        with self._log.reading():
            return ask(self.assess(), self._log.database, goal, require, accuracy, drop)

    @property
    def requirements(self) -> list[str]:
        """Those that it remembers."""
        with self._log.reading():
            return self._log.database.settings().get("require", [])

    @property
    def asked(self) -> Asked:
        """What its last gate was asked besides. The audit follows that too, until the next gate."""
        with self._log.reading():
            return Asked(**self._log.database.settings().get("asked", {}))

    def change_requirements(self, add: Texts = (), remove: Collection[str] = ()) -> list[str]:
        """Remember more requirements, and forget some, also of those `asked`. Returns `requirements`."""
        added = checked_requirements(add, self.pool, self.baseline)
        with self._log.editing():
            lasting = dict.fromkeys([*self.requirements, *map(str, added)])
            texts = [one for one in lasting if one not in remove]
            once = [one for one in self.asked.require if one not in remove]
            keep_fixed = self.asked.keep_fixed and KEEP_FIXED not in remove
            asked = replace(self.asked, require=once, keep_fixed=keep_fixed)
            self._log.database.remember(require=texts, asked=asdict(asked))
        return texts

    def threshold(self, promise: str, confidence: float = 0.95, anytime: bool = False) -> Threshold:
        """The threshold with most recall that provably keeps ``"precision:hate >= 0.9"``, or the reverse."""
        return find_threshold(self.assess(), promise, confidence, anytime=anytime)

    def status(self, confidence: float = 0.95, anytime: bool = False) -> Status:
        """Counts, the curve of faults found, the accuracy, also by batch of data, and the change."""
        with self._log.reading() as state:
            return summarise(state, self.assess(), confidence, anytime=anytime)

    def assess(self) -> Assessment:
        """The labels and the audit as they stand, from which every figure comes."""
        with self._log.reading() as state:
            return Assessment.of_campaign(self.pool, self._doubts, self._baseline, state)

    def kinds(self) -> list[FaultType]:
        """The faults found, grouped into types, the commonest first."""
        with self._log.reading() as state:
            labels = state.labels()
        faults = state.inputs.faults(labels)
        key, found = self._fault_types
        if key != (now := faults.tobytes() + labels[faults].tobytes()):  # outside the lock: it is slow
            self._fault_types = _, found = now, list_fault_types(self.pool, state.first, labels)
        return list(found)

    def agreement(
        self, grader: str | None = None, confidence: float = 0.95, *, passing: float | None = None
    ) -> Agreement:
        """How many faults a `grader` passes, and how many good outputs it fails, with bounds and examples.

        A score passes from `passing`: by default 0.5, or the middle of a range that is not within 0 to 1.
        """
        return agreement(self.assess(), grader, passing, confidence)

    def failure_modes(self, confidence: float = 0.95) -> "pd.DataFrame":
        """The faults found, grouped by people's notes, graders' reasons and the replies, the largest first.

        Each row has a ``description``, the ``faults`` found, some ids as ``examples``, and its ``share`` of
        all the pool's faults, from ``low`` to ``high``. The audit corrects that for how labels were chosen.
        """
        from faultsift.labelling.explanations.failure_modes import failure_modes

        with self._log.reading() as state:
            now, notes = self.assess(), {row: each[-1].note or "" for row, each in state.answers.items()}
        return failure_modes(now, self._first, notes, confidence)

    def slices(self, *, limit: int = 8) -> "pd.DataFrame":
        """As `faultsift.slices`, but knowing how each label was chosen, so that more can be confirmed.

        Those that `audit` has sampled stay listed, as open, confirmed or cleared, besides `limit` others.
        """
        from faultsift.explain.slices import as_frame

        pictures = self.find_picture or self.folder
        return as_frame(self.pool, self._slices.find(self.assess(), pictures, whole("limit", limit)))

    def suspects(self) -> "pd.DataFrame":
        """As `faultsift.suspects`, for the pool's own labels with the answers laid over them.

        The column ``reviewed`` marks those that have had a second opinion.
        """
        with self._log.reading() as state:
            return list_suspects(state, self.pool, self.given, self.seed)

    def labels(self) -> list[Label]:
        """The answers that hold, in the order that they were first given, each followed by its copies."""
        with self._log.reading() as state:
            return list_labels(state)

    def labelled(self) -> Outputs:
        """The pool, with the answers as its labels."""
        with self._log.reading() as state:
            return self.pool.with_labels(read_only(state.labels()), encoded=True)

    def state(self, id: object) -> InputState:
        """One input's answer, and how recent it is."""
        with self._log.reading() as state:
            return input_state(state, int(self.pool.rows([id])[0]))

    def baseline_verdict(self, id: object) -> str | None:
        """The verdict on what the baseline said of one input; None if that is still to be judged."""
        (known, faults), (row,) = self.assess().old_faults, self.pool.rows([id])
        return ("fail" if faults[row] else "pass") if known[row] else None

    def unjudged(self) -> list[str]:
        """The ids that have a verdict, and still need one on what the baseline said."""
        with self._log.reading() as state:
            return self.pool.ids[self._baseline.unjudged(state)].tolist() if self._baseline else []
