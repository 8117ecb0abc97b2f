"""Witnesses to a fault: other models that say something else, and graders.

What each is worth is first guessed without labels, and then learned from the answers.
"""

from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Floats, Ints
from faultsift.outputs.frames import as_matrix
from faultsift.outputs.table import Outputs
from faultsift.ranking.sift.arrays import expit, normal_scores, sample
from faultsift.ranking.sift.candidates import Signals

_SAMPLE = 2_000
_COMPETENT = 0.3
"""The agreement beyond chance (Cohen's kappa) at which a model is heard in full."""
_LEAST_SPREAD = 0.15
_TIED = 0.12
"""The least correlation that is expected of two true witnesses."""
_BENEFIT = 3
"""The log-odds that a witness is a true one, before it is compared with others."""


@dataclass(frozen=True)
class Opinion:
    rows: Ints
    """Those of the pool that it covers."""
    outputs: Outputs
    share: float
    """From 0 for noise to 1 for a sound model that no other repeats."""


@dataclass(frozen=True)
class Witnesses:
    opinions: list[Opinion]
    disputes: Signals
    """Evidence of a fault from the opinions: their sum by their shares, and each by itself."""
    grades: Signals
    """The same from the grades."""
    confirmed: list[Floats]
    """Those of the two sums that other evidence bears out."""

    @classmethod
    def of(cls, pool: Outputs) -> "Witnesses":
        """A witness that says the same of every input, as a copy of the model does, is left out."""
        models, disputes, competence = [], [], []
        for other in pool.opinions.values():
            dispute, kappa = _dispute(pool, rows := pool.rows(other.ids), other)
            if dispute.any():
                models.append((rows, other))
                disputes.append(dispute)
                competence.append(np.clip(kappa / _COMPETENT, 0, 1))
        frame = pool.content.frames.get("grades")
        grades = [] if frame is None else list(filter(np.any, map(_centred, -as_matrix(frame).T)))
        if not disputes and not grades:
            return cls([], {}, {}, [])
        doubt = _centred(pool.task.uncertainty(pool))
        support = {
            kind: np.array([_support(one, doubt, disputes) for one in signals])
            for kind, signals in (("dispute", disputes), ("grade", grades))
        }
        shares = _shares(disputes, competence * expit(_BENEFIT + support["dispute"]))
        by_models = _signals("dispute", disputes, shares)
        by_graders = _signals("grade", grades, _shares(grades, expit(_BENEFIT + support["grade"])))
        sums = by_models | by_graders
        confirmed = [sums[f"{kind}s"] for kind in support if (support[kind] > _BENEFIT).any()]
        opinions = [Opinion(*model, share) for model, share in zip(models, shares, strict=True)]
        return cls(opinions, by_models, by_graders, confirmed)


def _dispute(pool: Outputs, rows: Ints, other: Outputs) -> tuple[Floats, float]:
    """How much less than usual the `other` agrees on each input, and how far it is better than chance."""
    own = pool.take(rows)
    agreement, some = pool.task.agreement(other, own), sample(len(rows), _SAMPLE)
    chance = pool.task.agreement(other.take(np.roll(some, 1)), own.take(some)).mean()
    kappa = (agreement.mean() - chance) / max(1 - chance, 1e-6)
    dispute = np.zeros(len(pool))
    if np.ptp(agreement):
        dispute[rows] = (agreement.mean() - agreement) / max(agreement.std(), _LEAST_SPREAD)
    return dispute, kappa


def _centred(values: Floats) -> Floats:
    known = values[~np.isnan(values)]
    if not len(known) or known.min() == known.max():
        return np.zeros(len(values))
    scores = normal_scores(values, values)
    return np.where(np.isnan(values), 0, scores - scores[~np.isnan(values)].mean())


def _correlation(one: Floats, other: Floats) -> float:
    return float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-12))


def _support(witness: Floats, doubt: Floats, disputes: list[Floats]) -> float:
    """The log of the Bayes factor that a `witness` is true, and not noise.

    True witnesses are correlated, since they see the same faults. So it is compared with what is known to be
    true: the model's `doubt`, and other opinions that bear each other out.
    """
    others = [each for each in disputes if each is not witness]
    sound = [one for one in others if sum(_correlation(one, other) > _TIED for other in others) > 1]
    both = (witness != 0) & ((check := doubt + sum(sound)) != 0)
    return float(both.sum() * _TIED * (_correlation(witness[both], check[both]) - _TIED / 2))


def _shares(signals: list[Floats], credit: Floats) -> Floats:
    """Witnesses that say much the same share one weight."""
    alike = np.array([[max(0, _correlation(one, other)) for other in signals] for one in signals])
    return credit / np.maximum(1, alike @ credit) if signals else credit


def _signals(kind: str, signals: list[Floats], shares: Floats) -> Signals:
    each = {f"{kind}:{number}": values for number, values in enumerate(signals)}
    return {f"{kind}s": shares @ np.array(signals), **each} if signals else {}
