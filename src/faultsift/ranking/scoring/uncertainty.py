"""What the uncertainty scores share."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Floats
from faultsift.outputs.rows import spans
from faultsift.outputs.table import Outputs
from faultsift.ranking.base import Evidence, ScoreRanker


@dataclass(frozen=True, kw_only=True)
class RowRanker(ScoreRanker):
    """A score made of signals that each depend on one row's probabilities, so that a file can be streamed."""

    @abstractmethod
    def signals(self, chunk: Outputs) -> Floats:
        """One number, or one row of a few numbers, for each input of `chunk`."""

    def ceiling(self, chunk: Outputs) -> Floats | None:
        """A cheap bound that no row's score exceeds, so that a stream can skip rows; None without one."""
        return None

    def combine(self, signals: Floats) -> Floats:
        """The scores, from the whole pool's signals."""
        return signals

    def score(self, evidence: Evidence) -> Floats:
        return self.combine(self.signals_by_parts(evidence.pool))

    def signals_by_parts(self, table: Outputs) -> Floats:
        """A few rows at a time, so that the float64 temporaries stay in the processor's cache."""
        return np.concatenate(
            [self.signals(table.take(rows)) for rows in spans(len(table), len(table.classes))]
        )


def rival_probs(outputs: Outputs) -> Floats:
    """Float64 probabilities, inputs × classes, with the predicted class's set to 0.

    A confident softmax rounds to exactly 1, so 1 − p loses what tells such inputs apart. The rivals keep it.
    """
    top = np.arange(len(outputs)), outputs.predicted
    if outputs.logits is None or "predicted" in outputs.content.arrays:  # which may trail by any amount
        rivals = outputs.probs.astype(np.float64) if outputs.logits is None else np.exp(outputs.log_probs)
        rivals[top] = 0
        return rivals
    rivals = np.subtract(outputs.logits, outputs.logits[top][:, None], dtype=np.float64)
    np.exp(rivals, out=rivals)
    rivals[top] = 0
    rivals *= 1 / (1 + np.einsum("ij->i", rivals))[:, None]
    return rivals


def gini(outputs: Outputs) -> Floats:
    """1 − Σp²."""
    rivals = rival_probs(outputs)
    rest = np.einsum("ij->i", rivals)
    return rest * (2 - rest) - np.einsum("ij,ij->i", rivals, rivals)


def entropy(outputs: Outputs) -> Floats:
    """−Σp·log₂p."""
    rivals = rival_probs(outputs)
    rest = np.minimum(np.einsum("ij->i", rivals), np.nextafter(1, 0))
    logs = rivals + np.finfo(np.float64).tiny  # so that 0·log 0 is 0
    np.log(logs, out=logs)
    return np.abs(np.einsum("ij,ij->i", rivals, logs) + (1 - rest) * np.log1p(-rest)) / np.log(2)


def doubt(outputs: Outputs) -> Floats:
    """1 − the probability of the predicted class."""
    return np.einsum("ij->i", rival_probs(outputs))


def min_max(scores: Floats) -> Floats:
    """Scores scaled to [0, 1] over the pool. Equal scores all become 0."""
    low, high = scores.min(), scores.max()
    return (scores - low) / (high - low) if high > low else np.zeros_like(scores)
