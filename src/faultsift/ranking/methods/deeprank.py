"""DeepRank."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Floats, Ints
from faultsift.core.limits import Limited, option
from faultsift.outputs.rows import by_rows
from faultsift.outputs.table import Outputs
from faultsift.ranking.base import RANKERS, Arrays, Evidence, ScoreRanker, Step


def cross_entropy(outputs: Outputs, labels: Ints) -> Floats:
    """−ln of the probability of each true class. An input of no class counts as its least likely one."""
    log_probs = outputs.log_probs
    classes = np.where(labels >= 0, labels, log_probs.argmin(axis=1))
    return -log_probs[np.arange(len(labels)), classes]


def bin_trace(trace: Floats, low: Floats, high: Floats, bins: int) -> Floats:
    """Each value's section of its neuron's range, from 1 to `bins`, as float32.

    Values outside the range go to the end bins, and a constant neuron's go to bin 1.
    """
    width = high.astype(np.float64) - low

    def sections(some: Floats) -> Floats:
        offsets = (some.astype(np.float64) - low) * bins
        places = np.divide(offsets, width, out=np.zeros_like(offsets), where=width > 0)
        return np.clip(np.floor(places) + 1, 1, bins).astype(np.float32)

    return by_rows(sections, trace)


@dataclass(frozen=True)
class LossModel(Step):
    """Gradient-boosted trees fitted to the reference's losses, stored in XGBoost's own UBJSON format."""

    uses_pool = False

    bins: int
    trees: int
    depth: int
    learning_rate: float
    seed: int

    def compute(self, evidence: Evidence) -> Arrays:
        import xgboost

        reference = evidence.reference
        assert reference is not None and reference.trace is not None and reference.labels is not None
        low, high = reference.trace.min(axis=0), reference.trace.max(axis=0)
        settings = {
            "objective": "reg:squarederror",
            "max_bin": self.bins,
            "max_depth": self.depth,
            "learning_rate": self.learning_rate,
            "min_child_weight": 5,
            "colsample_bytree": 0.5,
            "seed": self.seed,
        }
        features = bin_trace(reference.trace, low, high, self.bins)
        examples = xgboost.DMatrix(features, label=cross_entropy(reference, reference.labels))
        booster = xgboost.train(settings, examples, self.trees)
        return {"low": low, "high": high, "trees": np.frombuffer(booster.save_raw("ubj"), dtype=np.uint8)}


@RANKERS.register("deeprank")
@dataclass(frozen=True, kw_only=True)
class DeepRank(Limited, ScoreRanker):
    """The cross-entropy loss that XGBoost predicts from the binned trace.

    It learns from the reference, which should hold faults like the pool's: the paper's is the training set
    with FGSM and PGD versions of it. The paper gives no settings for the trees.
    """

    citation = "Li, Zhang, Jian, Liu and Huang, DeepRank: Test Case Prioritization for Deep Neural Networks"
    needs = ("trace", "reference")

    bins: int = option(100, 2, 65_536)
    """How many equal sections each neuron's range in the reference is cut into."""
    trees: int = option(150, 1, 100_000)
    depth: int = option(8, 1, 30)
    learning_rate: float = option(0.1, 1e-9, 1)
    seed: int = option(0, 0, 2**31 - 1)
    """Chooses the half of the neurons that each tree sees."""

    def steps(self) -> Sequence[Step]:
        return (LossModel(self.bins, self.trees, self.depth, self.learning_rate, self.seed),)

    def score(self, evidence: Evidence) -> Floats:
        """The predicted loss. A regression may undershoot 0."""
        import xgboost

        assert evidence.pool.trace is not None
        fitted = evidence.result(*self.steps())
        booster = xgboost.Booster(model_file=bytearray(fitted["trees"].tobytes()))
        return booster.inplace_predict(
            bin_trace(evidence.pool.trace, fitted["low"], fitted["high"], self.bins)
        )
