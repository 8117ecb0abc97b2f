"""Second opinions: what is said of other inputs that look like this one.

An opinion learns from the model's own guesses for the rest of the pool, and from the reference's labels. So
even with no label at all it shows where the model treats an input unlike its peers.
"""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

import numpy as np

from faultsift.core.arrays import Floats, Ints
from faultsift.ranking.sift.arrays import chunks, sample
from faultsift.ranking.sift.candidates import Candidates
from faultsift.ranking.sift.kernel import Kernel, Ridge
from faultsift.ranking.sift.space import on_sphere

GUESS_WEIGHT = 0.5
"""What the model's guess counts for, against a true label."""
MOST_EXAMPLES = 20_000
"""The most inputs of the pool, and of the reference, that are learned from."""
FEWEST_EXAMPLES = 100
EXPLAINED = 2_000
"""The inputs by which an opinion's relevance is judged."""

Pieces: TypeAlias = Iterable[tuple[Ints, Floats]]
"""An opinion as some rows at a time, and what it says of them."""

_LANDMARKS = 1_000
_UNLIKELY = 0.03


def encoder_opinion(
    vectors: Floats, guesses: Floats, reference: tuple[Floats, Floats] | None = None
) -> Floats | None:
    """Kernel ridge regression from `vectors` to `guesses`, leaving each input's own guess out.

    `reference` holds more vectors, and their true targets. None if there are too few inputs.
    """
    return assembled(encoder_pieces(vectors, guesses, reference), guesses.shape)


def assembled(pieces: Pieces, shape: tuple[int, ...]) -> Floats | None:
    """None if there are no `pieces`."""
    opinion, said = np.empty(shape, dtype=np.float32), None
    for rows, said in pieces:
        opinion[rows] = said
    return None if said is None else opinion


def encoder_pieces(
    vectors: Floats, guesses: Floats, reference: tuple[Floats, Floats] | None
) -> Iterator[tuple[Ints, Floats]]:
    """Those of `encoder_opinion`. With many classes, the whole takes as much room as the pool."""
    rows = sample(len(vectors), MOST_EXAMPLES)
    examples, targets, weights = vectors[rows], guesses[rows], np.ones(len(rows), dtype=np.float32)
    if reference is not None:
        known = sample(len(reference[0]), MOST_EXAMPLES)
        examples, targets = (
            np.vstack([examples, reference[0][known]]),
            np.vstack([targets, reference[1][known]]),
        )
        weights = np.append(weights, np.full(len(known), GUESS_WEIGHT**-0.5, dtype=np.float32))
    if len(examples) < FEWEST_EXAMPLES:
        return
    mean, level = examples.mean(axis=0, dtype=np.float64).astype(np.float32), targets.mean(axis=0)
    size = np.float32(np.sqrt(examples.var(axis=0, dtype=np.float64).sum()) or 1)

    def points(some: Floats) -> Floats:
        return on_sphere(((some - mean) / size).clip(-1e3, 1e3), lift=0.5)

    kernel = Kernel.through(points(examples[sample(len(examples), _LANDMARKS)]))
    features = kernel.features(points(examples))
    del examples
    features *= weights[:, None]
    targets -= level
    targets *= weights[:, None]
    ridge = Ridge(features.T @ features, features.T @ targets)
    for part in chunks(len(rows), _LANDMARKS):
        leverage = ridge.leverage(features[part])[:, None]
        yield rows[part], (features[part] @ ridge.weights - leverage * targets[part]) / (1 - leverage) + level
    del features, targets
    others = np.setdiff1d(np.arange(len(vectors)), rows)
    for part in chunks(len(others), _LANDMARKS):
        yield others[part], kernel.features(points(vectors[others[part]])) @ ridge.weights + level


def dissent(opinion: Floats, candidates: Candidates) -> Floats:
    """Candidates × inputs: the log-ratio of an `opinion` to what is usual at the model's probability.

    A vague opinion always drifts towards the commonest class, so what is usual is a line fitted for each
    class. The ratio is bounded, so that no opinion overrules a very confident model.
    """
    classes, probs = candidates.outcomes.astype(np.intp), candidates.probs
    counts = np.maximum(np.bincount(classes.ravel()), 1)

    def mean(values: Floats) -> Floats:
        return (np.bincount(classes.ravel(), values.ravel()) / counts).astype(np.float32)[classes]

    centred = probs - mean(probs)
    usual = mean(opinion) + centred * mean(centred * opinion) / (mean(centred**2) + 1e-4)
    return np.log((opinion.clip(0) + _UNLIKELY) / (usual.clip(0) + _UNLIKELY))


def explained(opinion: Floats, guesses: Floats) -> float:
    """The share of the variance of the model's `guesses` that an `opinion` foretells. It is 0 for noise."""
    rows = sample(len(guesses), EXPLAINED)
    return squared_correlation(opinion[rows], guesses[rows])


def squared_correlation(opinion: Floats, guesses: Floats) -> float:
    said, guessed = (each - each.mean(axis=0) for each in (opinion, guesses))
    return float(
        max(0, np.vdot(said, guessed)) ** 2 / (np.vdot(said, said) * np.vdot(guessed, guessed) + 1e-12)
    )
