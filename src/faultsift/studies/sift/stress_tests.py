"""Conditions of real labelling that a plain simulation leaves out."""

import itertools

import numpy as np

from faultsift.core.arrays import Floats, Ints
from faultsift.outputs.layers import Layers
from faultsift.outputs.table import Outputs
from faultsift.ranking.base import Evidence, Ranker
from faultsift.ranking.selector import Selector

COMPARED = ("sift", "gini")
COPIES = 4
"""How many near-duplicates a copied input has, on average."""
DRIFT = 0.02
"""How far a near-duplicate lies from its original, as a share of the way to a random input."""


def with_near_duplicates(
    pool: Outputs, labels: Ints, share: float, rng: np.random.Generator
) -> tuple[Outputs, Ints]:
    """A pool of the same size, in which `share` of the inputs are near-copies of others, and its labels."""
    count = len(pool)
    replaced, kept = np.split(rng.permutation(count), [min(round(share * count), count - 1)])
    originals = np.arange(count)
    originals[replaced] = rng.choice(kept[: max(1, len(replaced) // COPIES)], len(replaced))
    towards = rng.integers(count, size=len(replaced))

    def copied(values: Floats) -> Floats:
        copies = values[originals]
        copies[replaced] += DRIFT * (values[towards] - copies[replaced])
        return copies

    layers = pool.layers
    duplicated = Outputs(
        logits=copied(pool.log_probs if pool.logits is None else pool.logits),
        trace=None if pool.trace is None else copied(pool.trace),
        encoded=None if pool.encoded is None else copied(pool.encoded),
        layers=layers and Layers(layers.names, layers.roles, map(copied, layers.values)),
        input=None if pool.input is None else pool.input[originals],
        classes=pool.classes,
    )
    return duplicated, labels[originals]


def with_wrong_answers(labels: Ints, classes: int, share: float, rng: np.random.Generator) -> Ints:
    """`labels`, with `share` of them changed to another class at random."""
    answers = labels.copy()
    wrong = rng.choice(len(labels), round(share * len(labels)), replace=False)
    answers[wrong] = (labels[wrong] + rng.integers(1, classes, len(wrong))) % classes
    return answers


def opening(
    ranker: Ranker, evidence: Evidence, answers: Ints, count: int, *, seed: int, batch: int | None = None
) -> Ints:
    """An order whose first `count` rows are the ranker's choices. The rest follow as they lie."""
    selector = Selector(ranker, evidence, seed)
    sizes = itertools.repeat(batch or count) if batch or not ranker.adaptive else ranker.batch_sizes()
    order = np.empty(0, dtype=np.int64)
    while len(order) < count:
        rows = selector.next(next(sizes))
        selector.tell(rows, answers[rows])
        order = np.concatenate([order, rows])
    return np.concatenate([order, np.flatnonzero(selector.available)])
