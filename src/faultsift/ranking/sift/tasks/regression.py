"""A regression's outcomes are within the tolerance, too low and too high."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from faultsift.core.arrays import Array, Floats, Ints
from faultsift.outputs.table import Outputs
from faultsift.outputs.tasks.regression import Regression
from faultsift.ranking.sift.arrays import chunks, sample, squared_distances, standardised, tamed
from faultsift.ranking.sift.candidates import Candidates, Forecast, Observer, Signals, for_faults
from faultsift.ranking.sift.opinions import explained
from faultsift.ranking.sift.sources import Sources
from faultsift.ranking.sift.space import Axes

_EXPECTED = np.array([[0.7], [0], [0]], dtype=np.float32)
_NEAREST = 5
_EXEMPLARS = 10_000


def forecast(sources: Sources) -> Forecast:
    pool, reference = sources.pool, sources.reference
    values, unit = pool.predicted.astype(np.float64), _unit(pool)
    middle, spread = np.median(values), values.std() or 1.0
    guesses = ((values - middle) / spread).astype(np.float32)[:, None]
    signals = {
        "off": for_faults(np.ones(len(pool)), 3),
        "strictness": for_faults(np.log(np.median(unit) / unit), 3),
        "extremity": for_faults(standardised(np.abs(guesses[:, 0])), 3),
        "size": for_faults(tamed(guesses[:, 0]), 3),
        "overshoot": _pull(-tamed(guesses[:, 0])),
    }
    truths = None if reference is None else ((np.asarray(reference.labels) - middle) / spread)[:, None]
    opinions = sources.opinions(guesses, None if truths is None else truths.astype(np.float32))
    for name, opinion in opinions.items():
        pull = tamed((opinion - guesses)[:, 0] * spread / unit)
        signals |= {f"{name} pull": _pull(pull), f"{name} distance": for_faults(np.abs(pull), 3)}
    if reference is not None:
        shared = list(filter(None, [sources.hidden(pool, reference), sources.encoded(pool, reference)]))
        shared = shared or [[[table.predicted[:, None].astype(np.float32)] for table in (pool, reference)]]
        each = [_beside_reference(ours, theirs, reference, values, unit) for ours, theirs in shared]
        signals |= {name: np.mean([one[name] for one in each], axis=0) for name in each[0]}
    outcomes = np.repeat(np.arange(3, dtype=np.int32)[:, None], len(pool), axis=1)
    candidates = Candidates(outcomes, np.repeat(_EXPECTED, len(pool), axis=1), 3, observer(pool))
    relevance = {name: explained(opinion, guesses) for name, opinion in opinions.items()}
    by_fault = sources.witnesses.disputes | sources.witnesses.grades
    return Forecast(candidates, signals, by_fault, guesses, relevance)


def observer(pool: Outputs) -> Observer:
    task, values, unit = pool.task, pool.predicted.astype(np.float64), _unit(pool)

    def observed(rows: Ints, labels: Array) -> Floats:
        """Errors are graded, since a near miss tells of its neighbours too. Half is the tolerance."""
        faults = task.faults(pool.predicted[rows], labels)
        size = (np.abs(labels - values[rows]) / (2 * unit[rows])).clip(
            0.51 * faults, np.where(faults, 1, 0.49)
        )
        shortfall = np.sign(labels - values[rows]) * size
        return np.column_stack([1 - size, shortfall, -shortfall]).astype(np.float32)

    return observed


def _unit(pool: Outputs) -> Floats:
    """Each input's tolerance, but never next to nothing."""
    values = pool.predicted.astype(np.float64)
    allowance = cast(Regression, pool.task).allowance(values)
    return np.maximum(allowance, 0.1 * np.median(allowance) or 1e-3 * (values.std() or 1.0))


def _pull(upwards: Floats) -> Floats:
    """Evidence that the truth lies above the prediction speaks for "too low", and against "too high"."""
    return np.outer([0, 1, -1], upwards)


def _beside_reference(
    ours: Sequence[Floats], theirs: Sequence[Floats], reference: Outputs, values: Floats, unit: Floats
) -> Signals:
    """How far each input is from its nearest references, and what their labels and errors were."""
    axes, kept = Axes.of(theirs), sample(len(reference), _EXEMPLARS)
    points, exemplars = axes.softened(axes.white(ours)), axes.softened(axes.white(theirs)[kept])
    count = min(_NEAREST, len(kept))
    nearest, remoteness = np.empty((len(points), count), dtype=np.int64), np.empty(len(points))
    for rows in chunks(len(points), len(kept)):
        squares = squared_distances(points[rows], exemplars)
        nearest[rows] = np.argpartition(squares, count - 1, axis=1)[:, :count]
        remoteness[rows] = np.log(np.take_along_axis(squares, nearest[rows], axis=1).mean(axis=1) + 1e-3)
    labels = np.asarray(reference.labels)[kept[nearest]]
    differences = (labels - values[:, None]) / unit[:, None]
    errors = (labels - reference.predicted[kept[nearest]]) / unit[:, None]
    return {
        "references' remoteness": for_faults(standardised(remoteness), 3),
        "references' pull": _pull(tamed(differences.mean(axis=1))),
        "references' distance": for_faults(tamed(np.abs(differences).mean(axis=1)), 3),
        "references' bias": _pull(tamed(errors.mean(axis=1))),
        "references' error": for_faults(tamed(np.abs(errors).mean(axis=1)), 3),
    }
