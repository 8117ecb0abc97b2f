"""The best guess at each input's label, for training on the inputs that nobody has labelled."""

from typing import cast

import numpy as np

from faultsift.core.arrays import Array, Floats, Ints
from faultsift.ranking.base import Evidence
from faultsift.ranking.methods.sift import Sift
from faultsift.ranking.scoring.points import points
from faultsift.ranking.sift.arrays import softmax
from faultsift.ranking.sift.opinions import encoder_opinion, explained
from faultsift.ranking.sift.session import SiftSession

_SIFT = 0.75
"""Sift's part in the first probabilities. It weighs only a few classes, so the model's own fill in."""
_COPIES = 4
"""How many more times an answer is learned from."""
_OWN, _SECOND, _SHARE = 0.5, 2.0, -0.7
"""The powers of the first probabilities, the second opinion and each class's share. Both of the first two
favour common classes, so without the third their product would starve the rare ones."""
_FLOOR = 0.03


def guess(evidence: Evidence, rows: Ints, labels: Array) -> tuple[Array, Floats]:
    """A label for every input, in the task's form, and the chance that it is right.

    `rows` have the true `labels`. A classifier's class is chosen anew, and a verdict is the likelier one.
    For any other task the guess is the model's output.
    """
    pool = evidence.pool
    sift = cast(SiftSession, Sift(variety=False).start(evidence, np.random.default_rng(0)))
    sift.learn(rows, labels)
    if pool.task.one_class:
        first = _SIFT * sift.outcome_probs() + (1 - _SIFT) * pool.probs.clip(0)
        probs = _refined(first, evidence, rows, labels)
        return probs.argmax(axis=1), probs.max(axis=1)
    wrong = sift.scores()
    if pool.task.widget == "pass-fail":
        return pool.task.encode(np.where(wrong > 0.5, "fail", "pass")), np.maximum(wrong, 1 - wrong)
    return pool.predicted, 1 - wrong


def _refined(first: Floats, evidence: Evidence, rows: Ints, labels: Ints) -> Floats:
    """The `first` probabilities, times those of a regression that learns from all other inputs: from their
    answers, or else from their own `first` probabilities.
    """
    pool, reference, classes = evidence.pool, evidence.reference, np.arange(len(evidence.pool.classes))
    vectors = points(evidence) if pool.encoded is None else pool.encoded
    own = np.log(first + 1e-3)
    targets = softmax(2 * own)
    targets[rows] = labels[:, None] == classes
    examples = [(vectors[rows], targets[rows])] * _COPIES
    if reference is not None and reference.encoded is not None and pool.encoded is not None:
        examples.append((reference.encoded, np.asarray(reference.labels)[:, None] == classes))
    known, truths = map(np.vstack, zip(*examples, strict=True))
    if (opinion := encoder_opinion(vectors, targets, (known, truths))) is None:  # too few inputs
        return first
    trust = min(1, 4 * explained(opinion, targets))  # a view of noise must not overrule the model
    second = _SECOND * np.log(opinion.clip(0) + _FLOOR) + _SHARE * np.log(targets.mean(axis=0) + 1e-3)
    return softmax((1 - trust) * own + trust * (_OWN * own + second))
