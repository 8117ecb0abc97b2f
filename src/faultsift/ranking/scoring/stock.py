"""What the two controls share: all that Sift gets, as plain features for scikit-learn's classifiers."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from faultsift.core.arrays import Array, Floats, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.outputs.table import Outputs
from faultsift.outputs.tasks.base import Task
from faultsift.ranking.base import Arrays, Evidence, Step
from faultsift.ranking.scoring.uncertainty import doubt
from faultsift.ranking.sift.words import prose

_LEAST_STEPS = 600
_BATCH = 200


def vectors(*tables: Outputs) -> Floats | None:
    """The trace, layers and encoder's view that all `tables` have, standardised; their rows stacked."""
    blocks = []
    for columns in zip(*((t.trace, t.encoded, _hidden(t)) for t in tables), strict=True):
        if all(column is not None for column in columns):
            if len({column.shape[1] for column in columns}) > 1:
                raise FaultsiftError(
                    "The pool and the reference have other layers. Capture both from one model."
                )
            blocks.append(standardised(np.vstack(columns)))
    return np.hstack(blocks) if blocks else None


def standardised(block: Floats) -> Floats:
    """Columns of mean 0 whose variances add up to 1. A missing value becomes the mean."""
    from sklearn.preprocessing import StandardScaler

    return np.nan_to_num(StandardScaler().fit_transform(block)) / block.shape[1] ** 0.5


def outcomes(task: Task, predicted: Array, labels: Array) -> Ints:
    """What a classifier can learn of `labels`: true classes, or for other tasks 1 for a fault and else 0."""
    return labels if task.one_class else task.faults(predicted, labels).astype(np.int64)


def passing(pool: Outputs) -> Ints:
    """For each input, the one of its possible `outcomes` that is no fault."""
    return pool.predicted if pool.task.one_class else np.zeros(len(pool), np.int64)


def words(*tables: Outputs) -> Any:
    """The sparse TF-IDF of the texts of all `tables`, their rows stacked; None unless all have texts."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    if not all(texts := [prose(table) for table in tables]):
        return None
    try:
        return TfidfVectorizer(min_df=2, sublinear_tf=True).fit_transform([t for part in texts for t in part])
    except ValueError:  # no word occurs twice
        return None


def chance_of_fault(classifier: Any, known: Any, labels: Ints, features: Any, predicted: Ints) -> Floats:
    """The chance that `predicted` is not the class of each row of `features`, once `classifier` is fitted."""
    from sklearn.exceptions import ConvergenceWarning

    if len(np.unique(labels)) == 1:
        return (predicted != labels[0]).astype(np.float64)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the steps are few on purpose
        classifier.fit(known, labels)
    return np.sum(
        classifier.predict_proba(features),
        axis=1,
        where=classifier.classes_ != predicted[:, None],
        dtype=np.float64,
    )


def pooled(prior: Floats, learned: Floats) -> Floats:
    """The chance with the mean of two chances' log-odds. Unlike a plain mean, it keeps the prior's tail."""
    from scipy.special import expit, logit

    return expit((logit(prior.clip(1e-30, 1 - 1e-9)) + logit(learned.clip(1e-3, 1 - 1e-3))) / 2)


@dataclass(frozen=True)
class ReferenceVote(Step):
    """The mean doubt of the model and of classifiers that learn `outcomes` from the reference.

    A perceptron reads the `vectors`, and a logistic regression the `words`.
    """

    def compute(self, evidence: Evidence) -> Arrays:
        from sklearn.linear_model import LogisticRegression
        from sklearn.neural_network import MLPClassifier

        pool, reference = evidence.pool, evidence.reference
        own = doubt(pool) if pool.task.one_class else pool.task.uncertainty(pool)
        doubts, size = [own], len(pool)
        if reference is not None and reference.labels is not None:
            truth = outcomes(pool.task, reference.predicted, reference.labels)
            epochs = max(10, _LEAST_STEPS * _BATCH // max(len(reference), _BATCH * 3))
            voters = (
                (MLPClassifier((64,), max_iter=epochs, learning_rate_init=0.01, random_state=0), vectors),
                (LogisticRegression(C=10), words),
            )
            for classifier, read in voters:
                if (features := read(pool, reference)) is not None:
                    doubts.append(
                        chance_of_fault(classifier, features[size:], truth, features[:size], passing(pool))
                    )
        return {"doubt": np.mean(doubts, axis=0)}


def _hidden(table: Outputs) -> Floats | None:
    layers = table.layers.select() if table.layers else []
    return np.hstack(layers) if layers else None
