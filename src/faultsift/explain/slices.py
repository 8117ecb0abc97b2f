"""Slices: groups of inputs, named in words, in which a model fails much more often than elsewhere."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax, softmax

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.core.files import StrPath
from faultsift.core.progress import note
from faultsift.explain.conditions import Pictures, SliceConditions, conditions_of
from faultsift.explain.leaks import made_from_truth, may_be_honest
from faultsift.explain.risk import Risk, RiskModel, expected_rate, log_likelihood
from faultsift.explain.sampling import Sampling, SliceSample, Status, prove
from faultsift.explain.search import LIFT, TOTAL, search
from faultsift.outputs.rows import mask_of
from faultsift.outputs.table import Outputs
from faultsift.ranking.arguments import given_labels, whole

_EXAMPLES = 5
_INSIDE = 2 / 3
_GUESS = 10
"""How many random labels the model of risk counts for, in an estimate."""
_USUAL = np.linspace(-1.5, 1.5, 13)
"""Shifts of the log-odds that any group may show."""
_USUAL_PRIOR = -((_USUAL / 0.4) ** 2) / 2


@dataclass(frozen=True)
class Slice:
    description: str
    rows: Ints
    size: int
    labelled: int
    faults: int
    rate: float
    """The estimated fault rate of all its inputs, between `low` and `high`."""
    low: float
    high: float
    elsewhere: float
    """The same for the rest of the pool. It owes nothing to the labels inside."""
    elsewhere_low: float
    elsewhere_high: float
    status: Status
    examples: Ints
    """Known faults, and then the likeliest among its unlabelled inputs."""
    similar: tuple[str, ...]
    """Other descriptions of nearly the same inputs."""
    typical: Ints
    """If it is a cluster, its most central inputs."""

    @property
    def confirmed(self) -> bool:
        return self.status == "confirmed"


def slices(
    pool: Outputs, labels: Any = None, *, limit: int = 8, folder: StrPath | None = None, seed: int = 0
) -> pd.DataFrame:
    """The groups in which the model fails much more often than elsewhere, worst first.

    Args:
        pool: The model's outputs. Slices are made of its attributes, texts, pictures and ``encoded`` view.
        labels: Answers by id, laid over the pool's own labels. They may be few, and chosen as likely faults.
        limit: The most slices to return.
        folder: Where to look for pictures whose paths are relative, besides the working folder.
        seed: The seed of the clustering.

    The columns are ``description``, ``ids``, ``size``, ``labelled``, ``faults``, the estimated ``rate`` with
    its 95 % interval ``low`` to ``high``, ``confirmed``, the rate ``elsewhere`` with ``elsewhere_low`` and
    ``elsewhere_high``, ``status``, ``examples`` and ``similar`` descriptions. A slice that is not confirmed
    is only suspected. `Campaign.slices` confirms more from the same labels, since it knows which were drawn
    at random. Attributes that were made from the labels, such as a residual, are left out.
    """
    given, limit, seed = given_labels(pool, labels), whole("limit", limit), whole("seed", seed)
    return as_frame(pool, find_slices(pool, given, pictures=folder, limit=limit, seed=seed))


def find_slices(
    pool: Outputs,
    labels: Array,
    *,
    sampling: Sampling | None = None,
    pictures: Pictures = None,
    limit: int = 8,
    seed: int = 0,
) -> list[Slice]:
    """`slices`, from an array of labels. Without `sampling`, none is taken to be random.

    Every slice that has a sample is listed, and up to `limit` others.
    """
    known, faults = pool.task.labelled(labels), pool.task.faults(pool.predicted, labels)
    sampling = sampling or Sampling(np.zeros(len(pool), bool))
    conditions, model = conditions_of(pool, pictures, seed), RiskModel(pool, known, faults, sampling)
    leaks, attributes = made_from_truth(pool, labels), pool.attributes
    found = _listed(conditions.without(leaks), model, limit)
    if attributes is not None and not any(each.confirmed for each in found):  # then they hide nothing
        certain = [name for name in leaks if not may_be_honest(attributes[name], known, faults)]
        if certain != leaks:
            leaks, found = certain, _listed(conditions.without(certain), model, limit)
    if leaks:
        note(f"Slices leave out these attributes, which follow from the labels: {', '.join(leaks)}.")
    return found


def _listed(conditions: SliceConditions, model: RiskModel, limit: int) -> list[Slice]:
    sampling = model.sampling
    risk = Risk.fit(model, model.say(conditions))
    per_input = risk.counts()

    def describe(numbers: Sequence[int]) -> str:
        return " and ".join(conditions.descriptions[number] for number in numbers)

    samples = {sample.rows.tobytes(): sample for sample in sampling.samples}
    found = []
    for each in itertools.islice(search(conditions, risk), 2 * limit):
        name = describe(each.conditions)
        similar = tuple(map(describe, each.similar[:3]))
        typical = [
            row for at in each.conditions for row in conditions.typical.get(at, ()) if each.members[row]
        ]
        sample = samples.pop(np.flatnonzero(each.members).tobytes(), None)
        if sample and sample.description in (describe(each.conditions[::-1]), *map(describe, each.similar)):
            name = sample.description  # of two names for the same inputs, the one that the user knows
        judged = _judged(each.members, each.cost, model, risk, per_input, sample)
        found.append(Slice(name, **judged, similar=similar, typical=np.array(typical, np.int64)))
    cost = 2 * np.log(len(conditions.descriptions) + 1)
    for sample in samples.values():
        judged = _judged(mask_of(sample.rows, len(per_input)), cost, model, risk, per_input, sample)
        found.append(Slice(sample.description, **judged, similar=(), typical=sample.rows[:0]))
    tested = {sample.rows.tobytes() for sample in sampling.samples}
    kept = [each for each in found if each.rows.tobytes() in tested]
    others = [each for each in found if each.rows.tobytes() not in tested and each.rate > each.elsewhere]
    return sorted(kept + _distinct(others, kept)[:limit], key=_order)


def _distinct(found: Sequence[Slice], tested: Sequence[Slice]) -> list[Slice]:
    """Worst first, without those that repeat a worse one, or a confirmed or `tested` one of like size."""
    kept: list[Slice] = []
    for each in sorted(found, key=lambda each: (each.confirmed, _badness(each)), reverse=True):
        rivals = [other for other in tested if other.confirmed or not each.confirmed] + kept
        if not any(_repeats(each, other) for other in rivals):
            kept.append(each)
    return sorted(kept, key=_badness, reverse=True)


def _repeats(found: Slice, other: Slice) -> bool:
    is_rival = _badness(other) >= _badness(found) or other.size <= 2 * found.size
    return is_rival and bool(np.isin(found.rows, other.rows).mean() >= _INSIDE)


def _order(found: Slice) -> tuple[bool, bool, float]:
    """A test that looks like succeeding comes first, so that it is finished before another is begun."""
    is_promising = found.status == "open" and found.rate >= LIFT * found.elsewhere
    return found.status == "cleared", not is_promising, -_badness(found)


def _badness(found: Slice) -> float:
    """The excess rate, weighed by the root of the size: what a test on all the labels would see."""
    return (found.rate - found.elsewhere) * found.size**0.5


def _judged(
    inside: Bools, cost: float, model: RiskModel, risk: Risk, per_input: Floats, sample: SliceSample | None
) -> dict[str, Any]:
    """The figures of a slice. A suspected one's rest on the model of risk, and the others' do not."""
    rows = np.flatnonzero(inside)
    proof = prove(inside, cost + np.log(TOTAL), risk.known, risk.faults, model.sampling, sample)
    rate, low, high = _posterior(per_input[rows].sum(axis=0), cost, risk)
    if proof.status != "suspected" or risk.known[rows].all():
        low, high = proof.here.low, proof.here.high
        rate = proof.here.rate(rate, 0 if proof.here.random.count >= _GUESS else _GUESS)
    telling = np.where(risk.known, 2 * risk.faults - 1, risk.chances)[rows]
    return {
        "rows": rows,
        "size": len(rows),
        "labelled": int(risk.known[rows].sum()),
        "faults": int(risk.faults[rows].sum()),
        "rate": rate,
        "low": low,
        "high": high,
        "elsewhere": proof.rest.rate(model.rate(~inside), _GUESS),
        "elsewhere_low": proof.rest.low,
        "elsewhere_high": proof.rest.high,
        "status": proof.status,
        "examples": rows[np.argsort(-telling, kind="stable")[:_EXAMPLES]],
    }


def _posterior(counts: Floats, cost: float, risk: Risk) -> tuple[float, float, float]:
    """A set's rate and its 95 % credible interval, where one set in exp(`cost`) is bad.

    That doubt lowers the rate and the interval's low end. Its high end supposes an even chance.
    """
    raised = risk.raised()
    effects = np.vstack([risk.shifted(_USUAL), raised])
    likelihoods, rates = log_likelihood(counts, effects), expected_rate(counts, effects)

    def believed(odds: float) -> Floats:
        bad = np.full(len(raised), odds - np.log(len(raised)))
        return softmax(likelihoods + np.append(log_softmax(_USUAL_PRIOR), bad))

    doubting, even = believed(2 - cost), believed(0)
    rate = min(float(doubting @ rates), 1.0)
    low = np.quantile(rates, 0.025, weights=doubting, method="inverted_cdf")
    high = np.quantile(rates, 0.975, weights=even, method="inverted_cdf")
    noise = 2 * np.sqrt(rate * (1 - rate) / counts.sum())  # of the inputs' own outcomes
    return rate, max(0, rate - np.hypot(rate - low, noise)), min(1, rate + np.hypot(high - rate, noise))


def as_frame(pool: Outputs, found: Sequence[Slice]) -> pd.DataFrame:
    """The table that `slices` returns."""
    plain = ("size", "labelled", "faults", "rate", "low", "high", "confirmed")
    added = ("elsewhere", "elsewhere_low", "elsewhere_high", "status")
    columns: Mapping[str, list[Any]] = {
        "description": [each.description for each in found],
        "ids": [pool.ids[each.rows].tolist() for each in found],
        **{name: [getattr(each, name) for each in found] for name in plain + added},
        "examples": [pool.ids[each.examples].tolist() for each in found],
        "similar": [list(each.similar) for each in found],
    }
    return pd.DataFrame(columns).astype({"description": "str", "confirmed": bool})
