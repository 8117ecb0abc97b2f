"""Wrong labels: the given labels that the model and the encoder together believe least."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, log_softmax, logit, logsumexp, softmax

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.outputs.boxes import Meeting, Shapes
from faultsift.outputs.table import Outputs
from faultsift.outputs.tasks.detection import Detection, boxes_of
from faultsift.ranking.arguments import given_labels

_ENOUGH = 100
"""With fewer labels, the model is taken at its word."""
_NOISE = 0.05
"""A class's share of the labels may be off by what this share of wrong labels would do."""
_LARGEST_SHIFT = 20
"""The most by which a class's odds are multiplied or divided. A class that is all mislabelled still shows."""
_LANDMARKS, _RIDGE = 1_000, 1.5
_NEIGHBOURS, _WARMTH = 5_000, 0.07
"""The most inputs that vote on a label, and the fall in cosine that divides a vote by e."""
_PAIR_WEIGHT = 0.3
_BOX_NOISE = 0.03
"""The share of given boxes that is taken to be wrong, or missing."""
_ENOUGH_BOXES = 100
"""With this many boxes, how often they differ counts as much as what was expected."""
_MISSED = 0.2


def suspects(pool: Outputs, labels: Any = None, *, seed: int = 0) -> pd.DataFrame:
    """Every labelled input, likeliest wrong label first, as ``rank, id, label, suggested, score``.

    Args:
        pool: A classifier's or a detector's outputs on inputs that it was not trained on.
        labels: Answers by id, laid over the pool's own labels.
        seed: The seed of ties, and of the encoder's landmarks.

    ``score`` runs from 0 to 1, and a label is doubted from 0.5. It falls with the model's probability of the
    label (Northcutt et al.'s self-confidence), allows for each class's usual confidence, and draws on like
    inputs if the pool has an ``encoded`` view. ``suggested`` is the likeliest other class, or a
    detector's own boxes.
    """
    given = given_labels(pool, labels)
    if not (pool.task.one_class or "boxes" in pool.task.holds):
        raise FaultsiftError(
            f"suspects suits a classifier's pool or a detector's, not a {pool.task} one. "
            "slices, rank and campaigns suit any."
        )
    rows = np.flatnonzero(pool.task.labelled(given))
    if not len(rows):
        raise FaultsiftError("There are no labels to check. Add a label column, or give --labels.")
    rng, labelled = np.random.default_rng(seed), given[rows]
    if pool.task.one_class:
        odds, suggested = _doubted_classes(pool, given, rows, rng)
    else:
        odds, suggested = logit(_doubted_boxes(pool.take(rows), labelled)), pool.predicted[rows]
    order = np.lexsort((rng.random(len(rows)), -odds))
    return pd.DataFrame(
        {
            "rank": np.arange(1, len(rows) + 1),
            "id": pool.ids[rows[order]],
            "label": pool.task.show_all(labelled[order]),
            "suggested": pool.task.show_all(suggested[order]),
            "score": expit(odds[order]),
        }
    ).astype({"id": "str"})


def _doubted_classes(pool: Outputs, given: Ints, rows: Ints, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """For the labelled `rows`, the log-odds that each label is wrong, and the likeliest other class."""
    beliefs = pool.log_probs[rows]
    named = given[rows] >= 0  # and not "none of these"
    is_label = given[rows, None] == np.arange(len(pool.classes))
    enough = named.sum() >= _ENOUGH
    if enough:
        beliefs = log_softmax(beliefs + _class_shifts(beliefs[named], is_label[named]), axis=1)
    if blended := enough and pool.encoded is not None:
        opinions = np.stack([beliefs, *_like_inputs(pool, given, rows, rng)], axis=2)
        beliefs = _blend(opinions, is_label, named)

    others = np.where(is_label, -np.inf, beliefs)
    suggested, top = others.argmax(axis=1), beliefs.max(axis=1)
    odds = logsumexp(others, axis=1) - np.where(named, (beliefs * is_label).sum(axis=1), 0)
    odds[~named] = (top - np.log(-np.expm1(top.clip(max=-1e-12))))[~named]
    if blended:
        odds += _PAIR_WEIGHT * _usual_slips(odds, suggested, given[rows], beliefs.argmax(axis=1))
    if enough:
        doubted, falling = _count_doubted(np.exp(beliefs), is_label), np.sort(odds)[::-1]
        odds -= np.r_[falling[0] + 1, falling, falling[-1] - 1][doubted : doubted + 2].mean()
    return odds, suggested


def _class_shifts(beliefs: Floats, is_label: Bools) -> Floats:
    """The least shifts of the log-odds that make each class about as likely as the labels say that it is.

    A model that was trained on balanced classes would otherwise doubt the common labels for the rare ones.
    """
    probs, shares = np.exp(beliefs, dtype=np.float64), is_label.mean(axis=0)
    chance = 2 * np.sqrt((shares * (1 - shares) + 1 / len(probs)) / len(probs))
    least, most = shares - _NOISE * (1 - shares) / (len(shares) - 1) - chance, shares * (1 + _NOISE) + chance
    factors = np.ones(len(shares))
    for _ in range(50):
        expected = (factors * (probs.T @ (1 / (probs @ factors))) / len(probs)).clip(1e-12)
        factors = (factors * expected.clip(least, most) / expected).clip(1 / _LARGEST_SHIFT, _LARGEST_SHIFT)
    return np.log(factors)


def _count_doubted(probs: Floats, is_label: Bools) -> int:
    """How many labels lose to a class that is as likely as it usually is where it is the label.

    This is Northcutt et al.'s confident joint, off its diagonal.
    """
    counts = is_label.sum(axis=0)
    usual = np.where(counts, (probs * is_label).sum(axis=0) / counts.clip(1), 0.5)
    rows, likeliest = np.arange(len(probs)), probs.argmax(axis=1)
    return int((~is_label[rows, likeliest] & (probs[rows, likeliest] >= usual[likeliest] - 1e-6)).sum())


def _like_inputs(pool: Outputs, labels: Ints, rows: Ints, rng: np.random.Generator) -> list[Floats]:
    """Three opinions on `rows` from the encoder's view, each rows × classes, leaving out each own.

    They are kernel ridge regressions of the labels and of the model's logits, and the neighbours' vote. The
    model's probabilities stand in for missing labels.
    """
    from sklearn.kernel_approximation import Nystroem
    from sklearn.preprocessing import normalize

    assert pool.encoded is not None
    points = normalize(pool.encoded - pool.encoded.mean(axis=0))
    kernel = Nystroem(
        gamma=0.5, n_components=min(_LANDMARKS, len(pool)), random_state=int(rng.integers(2**31))
    )
    features = np.column_stack([kernel.fit_transform(points), np.ones(len(pool), np.float32)])
    votes = np.where(labels[:, None] >= 0, labels[:, None] == np.arange(len(pool.classes)), pool.probs)
    logits = pool.log_probs.clip(min=-20)
    targets = np.hstack([votes, logits - logits.mean(axis=1, keepdims=True)])
    gram = (features.T @ features).astype(np.float64) + _RIDGE * np.eye(features.shape[1])
    solved = features[rows] @ np.linalg.inv(gram).astype(np.float32)
    leverage = np.einsum("ij,ij->i", solved, features[rows])[:, None].clip(0, 0.99)
    fitted = (solved @ (features.T @ targets) - leverage * targets[rows]) / (1 - leverage)

    voters, shares = rng.permutation(len(pool))[:_NEIGHBOURS], []
    near, votes = points[voters].T / _WARMTH, votes[voters]
    for part in np.array_split(rows, len(rows) // 1_000 + 1):
        shares.append(
            softmax(np.where(part[:, None] == voters, -np.inf, points[part] @ near), axis=1) @ votes
        )
    return [*np.hsplit(fitted, 2), np.log(np.vstack(shares) + 0.01)]


def _blend(opinions: Floats, is_label: Bools, named: Bools) -> Floats:
    """Log-probabilities from inputs × classes × `opinions`, of which the model's is the first.

    A weight for each opinion and a shift for each class are fitted to the labels, some of which are random.
    """
    from scipy.optimize import minimize

    heard, is_label = opinions[named], is_label[named]
    _, classes, count = opinions.shape
    prior = np.r_[0.5, np.zeros(count - 1 + classes), -3]  # the last is the log-odds of a random label
    variance = np.r_[np.full(count, 9), np.ones(classes), 9]

    def loss(values: Floats) -> tuple[float, Floats]:
        probs, careless = softmax(heard @ values[:count] + values[count:-1], axis=1), expit(values[-1])
        own = probs[is_label]
        chance = (1 - careless) * own + careless / classes
        slopes = ((1 - careless) * own / chance)[:, None] * (is_label - probs)
        noise = careless * (1 - careless) * ((1 / classes - own) / chance).sum()
        gradient = np.r_[np.tensordot(slopes, heard), slopes.sum(axis=0), noise]
        pull = (values - prior) / variance
        return pull @ (values - prior) / 2 - np.log(chance).sum(), pull - gradient

    bounds = [(0, None)] * count + [(None, None)] * classes + [(-12, 2)]
    best = minimize(loss, prior, jac=True, bounds=bounds).x
    return log_softmax(opinions @ best[:count] + best[count:-1], axis=1)


def _usual_slips(odds: Floats, suggested: Ints, labels: Ints, likeliest: Ints) -> Floats:
    """How much oftener than usual the suggested class seems to get this label, as a logarithm."""
    _, pair = np.unique(np.column_stack([suggested, labels]), axis=0, return_inverse=True)
    slips = np.bincount(pair, expit(odds - 2))[pair]
    rates = np.log((slips + 3) / (np.bincount(likeliest, minlength=suggested.max() + 1)[suggested] + 300))
    return rates - rates.mean()


def _doubted_boxes(pool: Outputs, labels: Array) -> Floats:
    """For each picture, the chance that a difference from its `labels` is their mistake.

    A sure box with no object may be one that was overlooked. A large object with no box, however faint, may
    not be there. A misplaced or misnamed object shows as both.
    """
    task, true = pool.task, Shapes.of(labels)
    assert isinstance(task, Detection)
    said, scores = task.shapes(boxes_of(pool))
    hits, misses, extras = Meeting(said, true).match(task.iou)
    boxes, objects, doubts = hits | extras, ~true.crowds, np.zeros(len(pool))
    for rows, ease, differs, expected in (
        (said.rows[boxes], scores[boxes], extras[boxes], 1 - scores[boxes]),
        (true.rows[objects], true.places[objects, 2:].prod(axis=1), misses[objects], _MISSED),
    ):
        if len(rows):
            rate = _rate(ease, differs, expected)
            np.maximum.at(doubts, rows, differs * _BOX_NOISE / (_BOX_NOISE + rate))
    return doubts


def _rate(ease: Floats, differs: Bools, expected: Floats | float) -> Floats:
    """How often the detector errs in cases as easy as each. It falls as they get easier."""
    from sklearn.isotonic import IsotonicRegression

    seen = IsotonicRegression(increasing=False).fit_transform(ease, differs * 1.0)
    return expected + (seen - expected) * len(ease) / (len(ease) + _ENOUGH_BOXES)
