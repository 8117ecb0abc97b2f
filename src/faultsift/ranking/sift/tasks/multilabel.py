"""A multi-label model's outcomes are no error, each class missed, and each class added."""

from typing import Any

import numpy as np

from faultsift.core.arrays import Array, Floats, Ints
from faultsift.outputs.table import Outputs
from faultsift.ranking.sift.arrays import at_candidates, chunks, expit, logit, sample, standardised
from faultsift.ranking.sift.candidates import Candidates, Forecast, Observer, for_faults
from faultsift.ranking.sift.opinions import EXPLAINED, Pieces, squared_correlation
from faultsift.ranking.sift.sources import Sources

_ERRORS = 6
"""How many of an input's likeliest errors are candidates."""
_SUREST = 1e-7
_SOME = 0.4
"""If the model expects this many classes of nearly every input, it has learned that none goes without."""


class Logits:
    """Those of some `probs`, worked out for the rows that are read. All would take as much room again."""

    def __init__(self, probs: Floats) -> None:
        self._probs, self.shape = probs, probs.shape

    def __len__(self) -> int:
        return len(self._probs)

    def __getitem__(self, rows: slice | Ints) -> Floats:
        return logit(self._probs[rows].clip(_SUREST, 1 - _SUREST))


def forecast(sources: Sources) -> Forecast:
    pool, reference = sources.pool, sources.reference
    said, (count, classes) = pool.predicted, pool.probs.shape
    logits: Any = Logits(pool.probs)
    doubtful = np.empty((min(classes, _ERRORS), count), dtype=np.int32)
    all_right = np.empty(count, dtype=np.float32)
    for rows in chunks(count, classes):
        errors = logits[rows] * (1 - 2 * said[rows])
        all_right[rows] = -np.log1p(np.exp(errors)).sum(axis=1)
        for place in doubtful:  # a few passes cost far less than sorting many classes
            place[rows] = errors.argmax(axis=1)
            errors[np.arange(len(errors)), place[rows]] = -np.inf
    added = at_candidates(said, doubtful).astype(np.int32)
    towards = 1 - 2 * added
    own = at_candidates(pool.probs, doubtful)
    log_odds = towards * Logits(own)[:]
    outcomes = _after_zeros(1 + doubtful + classes * added)
    probs = np.vstack([np.exp(all_right), expit(log_odds)]).astype(np.float32)
    by_error = {
        "error": for_faults(np.ones(count), len(outcomes)),
        "added": _after_zeros(added),
        "error's odds": _after_zeros(log_odds),
    }
    relevance = {}
    for name, pieces in sources.pieces(pool.probs, None if reference is None else reference.labels).items():
        if heard := _heard(pieces, pool.probs, doubtful):
            opinion, relevance[name] = heard
            by_error[f"{name} shift"] = _after_zeros(towards * (opinion - own))
    all_have_some, sizes = np.quantile(pool.probs.sum(axis=1), 0.05) > _SOME, said.sum(axis=1)
    by_fault = {
        "any error's odds": np.log(-np.expm1(all_right)) - all_right,
        "nothing where all have some" if all_have_some else "nothing predicted": sizes == 0,
        "classes predicted": standardised(sizes),
    }
    by_fault |= sources.witnesses.disputes | sources.witnesses.grades
    return Forecast(
        Candidates(outcomes, probs, 1 + 2 * classes, observer(pool)), by_error, by_fault, logits, relevance
    )


def _heard(pieces: Pieces, probs: Floats, doubtful: Ints) -> tuple[Floats, float] | None:
    """What an opinion says of each input's `doubtful` classes, and how much of the `probs` it explains."""
    judged, places = sample(len(probs), EXPLAINED), np.full(len(probs), -1)
    places[judged] = np.arange(len(judged))
    of_doubtful, of_judged, said = np.empty(doubtful.shape, np.float32), probs[judged], None
    for rows, said in pieces:
        of_doubtful[:, rows] = at_candidates(said, doubtful[:, rows])
        is_judged = places[rows] >= 0
        of_judged[places[rows[is_judged]]] = said[is_judged]
    return None if said is None else (of_doubtful, squared_correlation(of_judged, probs[judged]))


def observer(pool: Outputs) -> Observer:
    said = pool.predicted

    def observed(rows: Ints, labels: Array) -> Floats:
        right = ~pool.task.faults(said[rows], labels)
        return np.column_stack([right, labels > said[rows], labels < said[rows]]).astype(np.float32)

    return observed


def _after_zeros(values: Array) -> Array:
    """Adds the candidate that there is no error."""
    return np.pad(values, ((1, 0), (0, 0)))
