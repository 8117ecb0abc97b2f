"""What a classifier's labelled reference shows before the first answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Bools, Floats, Ints
from faultsift.outputs.table import Outputs
from faultsift.ranking.sift.arrays import by_value, chunks, sample, softmax, squared_distances
from faultsift.ranking.sift.kernel import Kernel, Ridge
from faultsift.ranking.sift.space import Axes

_NEAREST = 5
_EXEMPLARS = 500
_ENOUGH_TO_TRAIN = 200
_CHECKED = 2_000
_COMPARED = 1_000
_LANDMARKS = 200
_TOLERATED = 0.1
"""How much less accurate than the model, on the reference, the critic may be."""

_HIDDEN = 256
_BATCH = 256
_EPOCHS = 12
_STEPS = (150, 800)
_LEARNING_RATE = 0.01
_WARM_UP = 20
_DECAY = 0.3


@dataclass(frozen=True)
class Critic:
    """A second opinion: a small network that learns from the reference what the true class was.

    It has one hidden layer, a logit for each class and a last one for "the model is wrong here". It is in
    NumPy because ranking a table must not wait for torch to load.
    """

    parameters: tuple[Floats, ...]

    @classmethod
    def train(cls, points: Floats, labels: Ints, faults: Bools, classes: int) -> "Critic":
        """Fit whitened `points` by AdamW. A label of no class teaches only that there was a fault."""
        rng = np.random.default_rng(0)
        width = points.shape[1]
        first = rng.standard_normal((width, _HIDDEN), dtype=np.float32) / width**0.5
        shapes = (_HIDDEN,), (_HIDDEN, classes + 1), (classes + 1,)
        critic = cls((first, *(np.zeros(shape, dtype=np.float32) for shape in shapes)))
        means, squares = ([np.zeros_like(each) for each in critic.parameters] for _ in range(2))
        steps = int(np.clip(_EPOCHS * len(points) // _BATCH, *_STEPS))
        for step in range(1, steps + 1):
            rows = rng.integers(len(points), size=_BATCH)
            gradients = critic.gradients(points[rows], labels[rows], faults[rows])
            rate = _LEARNING_RATE * min(step / _WARM_UP, 1 - step / steps)
            for values, gradient, mean, square in zip(
                critic.parameters, gradients, means, squares, strict=True
            ):
                gradient += 1e-12  # a dead unit's moments would decay into slow subnormal numbers
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient * gradient - square)
                values *= 1 - rate * _DECAY
                values -= rate * (1 - 0.99**step) ** 0.5 * mean / (np.sqrt(square) + 1e-8)
        return critic

    def judge(self, points: Floats) -> tuple[Floats, Floats]:
        """Class logits (points × classes), and the log-odds of a fault."""
        logits = self._hidden(points) @ self.parameters[2] + self.parameters[3]
        return logits[:, :-1], logits[:, -1]

    def gradients(self, points: Floats, labels: Ints, faults: Bools) -> tuple[Floats, ...]:
        """Of the mean cross-entropy of the class plus that of the fault, for each parameter."""
        hidden = self._hidden(points)
        logits = hidden @ self.parameters[2] + self.parameters[3]
        errors = np.column_stack([softmax(logits[:, :-1]), (1 + np.tanh(logits[:, -1] / 2)) / 2 - faults])
        named = np.flatnonzero(labels >= 0)
        errors[named, labels[named]] -= 1
        errors[labels < 0, :-1] = 0
        errors /= len(points)
        inner = (errors @ self.parameters[2].T) * (hidden > 0)
        return points.T @ inner, inner.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)

    def _hidden(self, points: Floats) -> Floats:
        return np.maximum(points @ self.parameters[0] + self.parameters[1], 0)


@dataclass(frozen=True)
class ReferenceModel:
    """A critic, and examples of each class to measure distances to."""

    axes: Axes
    exemplars: list[Floats]
    """For each class, some of its clean inputs."""
    critic: Critic | None
    """None if the reference is too small to teach one."""
    examples: Floats
    """A sample of all its inputs, in white coordinates."""

    @classmethod
    def of(cls, reference: Outputs, vectors: Sequence[Floats]) -> "ReferenceModel":
        labels, classes = reference.labels, len(reference.classes)
        assert labels is not None
        axes = Axes.of(vectors)
        white = axes.white(vectors)
        rows = sample(len(labels), len(labels))
        checked = rows[:_CHECKED]
        if reference.kind is not None and (clean := reference.kind[rows] == "clean").any():
            rows = rows[clean]
        shuffled = labels[rows]
        exemplars = [axes.softened(white[rows[shuffled == each][:_EXEMPLARS]]) for each in range(classes)]
        examples = white[checked[:_COMPARED]]
        if len(labels) < _ENOUGH_TO_TRAIN:
            return cls(axes, exemplars, None, examples)
        faults = reference.faults
        critic = Critic.train(white, labels, faults, classes)
        mistakes = critic.judge(white[checked])[0].argmax(axis=1) != labels[checked]
        sound = mistakes.mean() <= faults[checked].mean() + _TOLERATED
        return cls(axes, exemplars, critic if sound else None, examples)

    def familiarity(self, white: Floats) -> Floats:
        """1 for an input of the pool that could as well be the reference's, and 0 for one that could not.

        There the critic only guesses: having met attacks, it takes low contrast for one.
        """
        count = min(len(white), len(self.examples))
        points = np.vstack([self.examples[:count], white[sample(len(white), count)]])
        kernel = Kernel.through(points[sample(len(points), _LANDMARKS)])
        features = kernel.features(points)
        ridge = Ridge(features.T @ features, features.T @ np.repeat([0.5, -0.5], count))
        shares = [
            0.5 + kernel.features(white[rows]) @ ridge.weights for rows in chunks(len(white), _LANDMARKS)
        ]
        return (3 * np.concatenate(shares) - 0.3).clip(0, 1)

    @property
    def known(self) -> Bools:
        """The classes of which the reference holds enough to speak."""
        return np.array([len(points) >= _NEAREST for points in self.exemplars])

    def remoteness(self, white: Floats, candidates: Ints) -> Floats:
        """Candidates × inputs: the log mean squared distance to that class's nearest exemplars.

        A class that is not `known` gets the median of the others in its place among the candidates.
        """
        remote = np.zeros(candidates.shape, dtype=np.float32)
        by_class = by_value(candidates.ravel(), len(self.exemplars))
        for places, exemplars in zip(by_class, self.exemplars, strict=True):
            if len(exemplars) < _NEAREST:
                continue
            for part in chunks(len(places), max(len(exemplars), white.shape[1])):
                squares = squared_distances(self.axes.softened(white[places[part] % len(white)]), exemplars)
                squares.partition(_NEAREST - 1, axis=1)
                remote.flat[places[part]] = np.log(squares[:, :_NEAREST].mean(axis=1) + 1e-3)
        known = self.known[candidates]
        for values, measured in zip(remote, known, strict=True):
            if not measured.all() and known.any():
                values[~measured] = np.median(values[measured] if measured.any() else remote[known])
        return remote
