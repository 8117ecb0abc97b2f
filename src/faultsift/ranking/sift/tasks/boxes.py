"""A detector's outcomes are pass and fail, foretold from its boxes and from other detectors'."""

from dataclasses import replace

import numpy as np

from faultsift.core.arrays import Array, Floats, Ints
from faultsift.outputs.boxes import Meeting, Shapes, flat
from faultsift.outputs.table import Outputs
from faultsift.outputs.tasks.detection import boxes_of
from faultsift.ranking.sift.arrays import expit, normal_scores, standardised
from faultsift.ranking.sift.candidates import Forecast, Signals, for_faults
from faultsift.ranking.sift.sources import Sources
from faultsift.ranking.sift.tasks import verdict

_WAVES = 48

observer = verdict.observer


def forecast(sources: Sources) -> Forecast:
    pool = sources.pool
    boxes, rows = flat(boxes_of(pool))
    if not len(boxes):
        return verdict.forecast(sources)
    signals = _geometry(pool, boxes, rows) | _second_looks(sources)
    found = verdict.forecast(sources)
    by_outcome = found.outcome_signals | {name: for_faults(each, 2) for name, each in signals.items()}
    return replace(found, outcome_signals=by_outcome, scores=_layout(boxes, rows, len(pool)))


def _geometry(pool: Outputs, boxes: Array, rows: Ints) -> Signals:
    """Crowded scenes, small objects and hidden ones are hard, and an empty picture may be a miss."""
    threshold, places = pool.task.settings()["threshold"], boxes["place"]
    kept, sides = boxes["score"] >= threshold, np.log1p(places[:, 2:]).mean(axis=1)
    met = Meeting(said := Shapes.of(pool.predicted), said)

    def total(values: Array) -> Array:
        return np.bincount(rows, values, len(pool))

    amounts = {
        "boxes": total(kept),
        "faint boxes": total(~kept * boxes["score"]),
        "small boxes": total(expit(-2 * standardised(sides))),
        "overlap": np.bincount(said.rows[met.boxes], met.shares * (met.boxes < met.objects), len(pool)),
    }
    signals = {name: normal_scores(values, values) for name, values in amounts.items()}
    return signals | {"no box": 1.0 * (amounts["boxes"] == 0)}


def _second_looks(sources: Sources) -> Signals:
    """The model's boxes that other detectors lack, and theirs that it lacks."""
    pool, signals = sources.pool, dict[str, Array]()
    for number, opinion in enumerate(sources.witnesses.opinions):
        counts = pool.task.counts(pool.predicted[opinion.rows], opinion.outputs.predicted)
        for name, values in (("unconfirmed", counts.extras), ("overlooked", counts.misses)):
            centred = opinion.share * (np.mean(0.5**values) - 0.5**values)
            signals[f"{name}: {number}"] = np.bincount(opinion.rows, centred, len(pool))
    return signals


def _layout(boxes: Array, rows: Ints, count: int) -> Floats:
    """A vector that is alike for pictures with like boxes in like places: random Fourier features, summed."""
    places, rng = boxes["place"], np.random.default_rng(0)
    traits = [*(places[:, :2] + places[:, 2:] / 2).T, *np.log1p(places[:, 2:]).T]
    points = np.column_stack(list(map(standardised, traits)))
    phases = rng.uniform(0, 2 * np.pi, (_WAVES, boxes["class"].max() + 1))
    waves = (np.cos(points @ rng.normal(size=4) + each[boxes["class"]]) for each in phases)
    sums = np.column_stack([np.bincount(rows, boxes["score"] * wave, count) for wave in waves])
    return (sums / np.sqrt(1 + np.bincount(rows, boxes["score"], count))[:, None]).astype(np.float32)
