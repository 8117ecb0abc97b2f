"""A multi-label model's outcomes are no error, each class missed, and each class added."""

import numpy as np

from faultsift.core.arrays import Array, Floats, Ints
from faultsift.outputs.table import Outputs
from faultsift.ranking.sift.arrays import at_candidates, chunks, expit, logit, standardised
from faultsift.ranking.sift.candidates import Candidates, Forecast, Observer, for_faults
from faultsift.ranking.sift.opinions import explained
from faultsift.ranking.sift.sources import Sources

_ERRORS = 6
"""How many of an input's likeliest errors are candidates."""
_SUREST = 1e-7
_SOME = 0.4
"""If the model expects this many classes of nearly every input, it has learned that none goes without."""


def forecast(sources: Sources) -> Forecast:
    pool, reference = sources.pool, sources.reference
    said, (count, classes) = pool.predicted, pool.probs.shape
    logits = logit(pool.probs.clip(_SUREST, 1 - _SUREST))
    doubtful = np.empty((min(classes, _ERRORS), count), dtype=np.int32)
    all_right = np.empty(count, dtype=np.float32)
    for rows in chunks(count, classes):
        errors = np.where(said[rows], -logits[rows], logits[rows])
        doubtful[:, rows] = np.argsort(-errors, axis=1, kind="stable")[:, :_ERRORS].T
        all_right[rows] = -np.logaddexp(0, errors).sum(axis=1)
    added = at_candidates(said, doubtful).astype(np.int32)
    towards = 1 - 2 * added
    log_odds = towards * at_candidates(logits, doubtful)
    outcomes = _after_zeros(1 + doubtful + classes * added)
    probs = np.vstack([np.exp(all_right), expit(log_odds)]).astype(np.float32)
    by_error = {
        "error": for_faults(np.ones(count), len(outcomes)),
        "added": _after_zeros(added),
        "error's odds": _after_zeros(log_odds),
    }
    opinions = sources.opinions(
        pool.probs, None if reference is None else np.asarray(reference.labels, np.float32)
    )
    for name, opinion in opinions.items():
        by_error[f"{name} shift"] = _after_zeros(towards * at_candidates(opinion - pool.probs, doubtful))
    all_have_some = np.quantile(pool.probs.sum(axis=1), 0.05) > _SOME
    by_fault = {
        "any error's odds": np.log(-np.expm1(all_right)) - all_right,
        "nothing where all have some" if all_have_some else "nothing predicted": said.sum(axis=1) == 0,
        "classes predicted": standardised(said.sum(axis=1)),
    }
    by_fault |= sources.witnesses.disputes | sources.witnesses.grades
    relevance = {name: explained(opinion, pool.probs) for name, opinion in opinions.items()}
    return Forecast(
        Candidates(outcomes, probs, 1 + 2 * classes, observer(pool)), by_error, by_fault, logits, relevance
    )


def observer(pool: Outputs) -> Observer:
    said = pool.predicted

    def observed(rows: Ints, labels: Array) -> Floats:
        right = ~pool.task.faults(said[rows], labels)
        return np.column_stack([right, labels > said[rows], labels < said[rows]]).astype(np.float32)

    return observed


def _after_zeros(values: Array) -> Array:
    """Adds the candidate that there is no error."""
    return np.pad(values, ((1, 0), (0, 0)))
