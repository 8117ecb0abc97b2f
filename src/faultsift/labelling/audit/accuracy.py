"""The model's accuracy on the pool, its mean error, and its change from a baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from faultsift.core.arrays import Bools, Floats
from faultsift.core.errors import FaultsiftError
from faultsift.core.wording import written
from faultsift.labelling.audit.estimation import Quantity, Sample
from faultsift.labelling.audit.sampling import GONE, Round
from faultsift.labelling.audit.sequential import lower_bound

_FEWEST_LABELS = 30
_MOST_GUESSED = 0.05
_MOST_UNANSWERED = 0.3
"""A single figure needs that many audit labels. No more than these shares of the inputs may lie beyond the
audit's reach, as a new batch does, or be stood for by draws that were seen and have no label."""
_HIDDEN_BY_SLIPS = 3
"""A slip hides a fault at the first look or at the second, and is taken to be likelier on a fault."""


@dataclass(frozen=True)
class Interval:
    """An estimate, and the bounds that hold the truth with the stated confidence."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Audited(Interval):
    """An interval, and what it rests on. Before any audit, its bounds are those that are certain."""

    confidence: float
    anytime: bool
    """Whether the bounds hold however often they are looked at."""
    supported: bool
    """Whether there are labels enough to show `value`. Until then it is a guess, and the bounds say all."""
    audited: int
    """Audit inputs with a label."""
    unanswered: int
    """Audit inputs that were handed out and have none. The bounds assume the worst of those seen."""
    skipped: int
    """Those of them that were answered "unsure"."""
    unanswered_cost: float
    """About how much narrower the interval would be if they had labels."""

    def bounds_text(self, form: str = ".1%") -> str:
        """A percentage is rounded outwards."""
        low, high = self.low, self.high
        if form.endswith("%"):
            steps = 10 ** (int(form[-2]) + 2)
            low, high = np.floor(low * steps + 1e-6) / steps + 0, np.ceil(high * steps - 1e-6) / steps + 0
        return f"{written(low, form)} to {written(high, form)}".replace("inf%", "any").replace("inf", "any")

    def text(self, form: str = ".1%") -> str:
        """In words, with no figure that the labels do not support. `form` is a format such as the default."""
        if self.high - self.low <= 1e-12 * form.endswith("%"):
            return f"{written(self.value, form.replace('1%', '2%'))}, exactly"
        level = f"at {self.confidence * 100:g}% confidence" + (", however often you look" * self.anytime)
        if self.supported:
            against = f", with {self.skipped:,} skipped counted against the model" * bool(self.skipped)
            return f"{written(self.value, form)} ({self.bounds_text(form)}, {level}{against})"
        if self.audited:
            is_few = self.audited < _FEWEST_LABELS
            lack = "too few audit labels" if is_few else "too many inputs are unanswered or beyond the audit"
            return f"{self.bounds_text(form)}, {level}; {lack} for one figure"
        return f"unknown until audit inputs are labelled; certainly {self.bounds_text(form)}"


@dataclass(frozen=True)
class Accuracy(Audited):
    """The share of the pool that the model gets right, from 0 to 1."""

    faults_left: Interval
    """How many of the inputs without a label are faults."""
    error: Interval | None = None
    """A regression's mean absolute error, once there is an audit. Its bounds are never `anytime` ones."""


@dataclass(frozen=True)
class Change(Audited):
    """The new model's accuracy less the baseline's, on the `inputs` that they share, from -1 to 1."""

    inputs: int
    disputed: int
    """Inputs on which the two differ. Only these can count."""
    fixed: float
    broken: float
    """Estimates of how many inputs only the new model gets right, and only the baseline."""

    def text(self, form: str = "+.2%") -> str:
        counts = f"; {'about ' * (self.low < self.high)}{self.fixed:,.0f} fixed and {self.broken:,.0f} broken"
        return super().text(form) + counts * self.supported


@dataclass(frozen=True)
class Audit:
    """The rounds so far, and what has become of the rows that have no label."""

    rounds: Sequence[Round]
    known: Bools
    skipped: Bools
    waiting: Bools
    """On a labeller's screen now. Other draws without a label count against the model in every `value`."""
    unseen: Bools | None = None
    """Draws that were handed out, and that nobody has come to yet. They are no part of any figure."""
    slips: float = 0
    """The share of answers that a review found wrong, having looked only at those against the model."""

    def sample(self) -> Sample:
        """For totals over the whole pool."""
        return Reading(self, np.ones_like(self.known)).sample

    def accuracy(
        self, faults: Bools, doubts: Floats, confidence: float, *, anytime: bool, scope: Bools | None = None
    ) -> Accuracy:
        """Of the rows in `scope`, or all. `doubts` stand in for labels in the value, never in the bounds."""
        scope = np.ones(len(faults), dtype=bool) if scope is None else scope
        quantity = Quantity(faults * 1.0, (faults | ~self.known) * 1.0, 0, 1)
        total = Reading(self, scope).total(quantity, doubts, confidence, anytime=anytime)
        size, found = int(scope.sum()), int(faults[scope].sum())
        left = Interval(total.value - found, total.low - found, total.high - found)
        return Accuracy(**_as_share(total, size, start=1), faults_left=left)

    def change(
        self, loss: Quantity, disputed: Bools, size: int, confidence: float, *, anytime: bool
    ) -> Change:
        """`loss` is 1 where an input is broken and -1 where it is fixed. The models share `size` inputs."""
        reading = Reading(self, disputed, disputes=True)
        total = reading.total(loss, (loss.low + loss.high) / 2, confidence, anytime=anytime)
        changed = np.abs(loss.low) * (loss.low == loss.high)
        count = int(disputed.sum())
        both = reading.sample.total(changed, changed)
        known, open_ = changed[disputed].sum(), (loss.low < loss.high)[disputed].sum()
        both = min(max(both, known, abs(total.value)), known + open_)
        fixed, broken = float(both - total.value) / 2, float(both + total.value) / 2
        return Change(
            **_as_share(total, size, start=0), inputs=size, disputed=count, fixed=fixed, broken=broken
        )


class Reading:
    """What an `audit` says of totals over the rows in `scope`. Rounds of `disputes` serve only a change."""

    def __init__(
        self, audit: Audit, scope: Bools, *, disputes: bool = False, spread: Floats | None = None
    ) -> None:
        self._audit, self.scope = audit, scope
        rounds = [one for one in audit.rounds if disputes or not one.disputes]
        drawn = np.unique(np.concatenate([[GONE], *(one.drawn for one in rounds)]))[1:]
        self.drawn = drawn[scope[drawn]]
        # Rounds that nobody has begun to answer say nothing yet.
        replied = np.append(audit.known | audit.skipped, False)
        self._rounds = [one for one in rounds if replied[one.drawn].any()]
        seen = self._rounds if audit.unseen is None else [one.without(audit.unseen) for one in self._rounds]
        self.sample = Sample([one for one in seen if one.used], scope, spread)

    def value(self, quantity: Quantity, guess: Floats) -> float:
        """The `guess` stands in for missing labels, but never for one that a labeller passed over."""
        guess = np.where(self._audit.skipped, quantity.high, guess.clip(quantity.low, quantity.high))
        value = self.sample.total(guess, np.where(self._audit.waiting, guess, quantity.high))
        return float(np.clip(value, quantity.low[self.scope].sum(), quantity.high[self.scope].sum()))

    def lower(self, quantity: Quantity, tail: float, *, anytime: bool) -> float:
        """A total that the truth is below with probability `tail`."""
        if anytime:
            # A round for part of the scope would split it among gamblers, and widen what was settled.
            whole = [one for one in self._rounds if not one.leaves_out(self.scope)]
            low = lower_bound(whole, self.scope, quantity, tail)
        else:
            low = -self.sample.upper_bound(quantity.negated(), tail)
        return float(np.clip(low, quantity.low[self.scope].sum(), quantity.high[self.scope].sum()))

    def upper(self, quantity: Quantity, tail: float, *, anytime: bool) -> float:
        """The same above, with the faults that slips may have hidden from a one-sided review."""
        high = -self.lower(quantity.negated(), tail, anytime=anytime)
        if slips := self._audit.slips:
            losses = (quantity.low - quantity.least) * (quantity.low > 0)
            high += _HIDDEN_BY_SLIPS * slips * self.sample.total(losses, losses)
        return min(high, float(quantity.high[self.scope].sum()))

    def total(self, quantity: Quantity, guess: Floats, confidence: float, *, anytime: bool) -> Audited:
        tail, value = tail_of(confidence), self.value(quantity, guess)
        low, high = (bound(quantity, tail, anytime=anytime) for bound in (self.lower, self.upper))
        return self.described(Interval(value, low, high), quantity, confidence, anytime=anytime)

    def described(self, found: Interval, quantity: Quantity, confidence: float, *, anytime: bool) -> Audited:
        """With what it rests on. `quantity` is in the same units."""
        doubt, (least, most) = (quantity.high - quantity.low) * self.scope, quantity.limits()
        missing = self.drawn[doubt[self.drawn] > 0]
        audited, cost = len(self.drawn) - len(missing), self.sample.total(0 * doubt, doubt)
        alone = self.sample.counted[missing] @ doubt[missing]
        covered = self.sample.counted @ (doubt > 0) <= _MOST_GUESSED * self.scope.sum()
        answered = cost <= _MOST_UNANSWERED * (most - least)[self.scope].sum()
        return Audited(
            found.value,
            min(found.low, found.value),
            max(found.high, found.value),
            float(confidence),
            anytime,
            supported=bool(not doubt.any() or (covered and answered and audited >= _FEWEST_LABELS)),
            audited=audited,
            unanswered=len(missing),
            skipped=int(self._audit.skipped[missing].sum()),
            unanswered_cost=min(float(cost + alone), found.high - found.low),
        )


def tail_of(confidence: float) -> float:
    """The chance that each bound of an interval may have of being wrong."""
    if not isinstance(confidence, float | np.floating) or not 0 < confidence < 1:
        raise FaultsiftError(f"confidence must lie between 0 and 1, such as 0.95, not {confidence!r}.")
    return (1 - float(confidence)) / 2


def _as_share(loss: Audited, size: int, *, start: float) -> dict[str, Any]:
    """The fields of a share of `size` inputs, from those of a total that is taken off it."""
    value, low, high = (start - total / size for total in (loss.value, loss.high, loss.low))
    cost = loss.unanswered_cost / size
    return vars(loss) | {"value": value, "low": low, "high": high, "unanswered_cost": cost}
