"""A control: a stock classifier that learns from the answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Floats, Ints
from faultsift.outputs.frames import as_matrix
from faultsift.ranking.base import ANY_TASK, RANKERS, Evidence, Step
from faultsift.ranking.scoring.embedding import leading_axes
from faultsift.ranking.scoring.refitting import Fit, RefittedRanker
from faultsift.ranking.scoring.stock import (
    ReferenceVote,
    chance_of_fault,
    passing,
    pooled,
    standardised,
    vectors,
    words,
)

_WIDTH = 48


@RANKERS.register("stock-answers")
@dataclass(frozen=True, kw_only=True)
class StockAnswers(RefittedRanker):
    """A control: a logistic regression that is refitted on the answers so far.

    It learns the true class, or for other tasks fault or pass, from the signals and the leading axes of the
    trace, layers, encoder's view and words; without any, from the model's scores. Its chance of a fault is
    `pooled` with that of stock-reference, or else with the model's own. Opinions and grades join both.
    """

    tasks = ANY_TASK

    def steps(self) -> Sequence[Step]:
        return (ReferenceVote(),)

    def prepare(self, evidence: Evidence) -> Fit:
        from scipy.special import expit, logit
        from sklearn.linear_model import LogisticRegression

        from faultsift.ranking.sift.witnesses import Witnesses

        pool, prior = evidence.pool, evidence.result(ReferenceVote())["doubt"]
        views = [leading_axes(view, _WIDTH) for view in (vectors(pool), words(pool)) if view is not None]
        if signals := pool.content.frames.get("signals"):
            views.append(standardised(as_matrix(signals)))
        witnesses = evidence.once(Witnesses, lambda: Witnesses.of(pool))
        if said := witnesses.disputes | witnesses.grades:
            views.append(np.column_stack(list(said.values())))
            prior = expit(logit(prior.clip(1e-6, 1 - 1e-6)) + said.get("disputes", 0) + said.get("grades", 0))
        features = np.hstack(views or [pool.probs if "probs" in pool.task.holds else prior[:, None]])

        def fit(rows: Ints, outcomes: Ints) -> Floats:
            if len(np.unique(outcomes)) < 2:
                return prior
            classifier = LogisticRegression(C=10, max_iter=20)
            return pooled(
                prior, chance_of_fault(classifier, features[rows], outcomes, features, passing(pool))
            )

        return fit
