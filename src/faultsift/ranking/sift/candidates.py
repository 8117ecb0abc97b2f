"""The form in which every task reaches Sift's core: a choice among a few outcomes for each input.

An *outcome* is something that an answer may show: a class, "too high", "fail", "joy was missed". An input's
*candidates* are its likeliest outcomes, and the first is always that the model is right.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from faultsift.core.arrays import Array, Floats, Ints

Signals: TypeAlias = dict[str, Floats]
"""Evidence, by the name of its weight's prior."""
Observer: TypeAlias = Callable[[Ints, Array], Floats]
"""From rows and their labels, answers × outcomes: above 0.5 for an outcome that came about."""


@dataclass(frozen=True)
class Candidates:
    """Keeping few outcomes for each input makes a thousand classes cost about as ten do."""

    outcomes: Ints
    """Candidates × inputs: the outcomes' numbers."""
    probs: Floats
    """Candidates × inputs: what is expected of each before any answer."""
    width: int
    """How many outcomes there are."""
    observed: Observer

    def expected(self, rows: Ints) -> Floats:
        """Rows × outcomes: `probs`, with 0 for an outcome that is no candidate."""
        dense = np.zeros((len(rows), self.width), dtype=np.float32)
        dense[np.arange(len(rows)), self.outcomes[:, rows]] = self.probs[:, rows]
        return dense

    def residuals(self, rows: Ints, labels: Array) -> Floats:
        """Answers × outcomes: what was observed less what was expected."""
        return self.observed(rows, labels) - self.expected(rows)


@dataclass(frozen=True)
class Forecast:
    """What a task can say of each input before any answer."""

    candidates: Candidates
    outcome_signals: Signals
    """Each is candidates × inputs: evidence for that outcome."""
    fault_signals: Signals
    """Each has a value per input: evidence of a fault, whatever the outcome."""
    scores: Floats | None
    """The model's numbers for each input, by which inputs are compared where there is no trace."""
    relevance: Mapping[str, float]
    """How much of the model's behaviour each second opinion foretells, from 0 to 1."""


def for_faults(values: Floats, candidates: int) -> Floats:
    """Candidates × inputs: `values` for every outcome but the first."""
    return np.outer(np.arange(candidates) > 0, values).astype(np.float32)
