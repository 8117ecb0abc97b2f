"""A model that is set up for testing: its probe, calibrated criteria, oracle and seeds."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from torch import nn

from faultsift.core.arrays import Array, Floats, Ints
from faultsift.core.errors import FaultsiftError, suggest
from faultsift.core.progress import note
from faultsift.coverage.lstm.meter import Meter
from faultsift.coverage.lstm.signals import Signals
from faultsift.datasets.examples import Examples
from faultsift.generation.distances import chemistry
from faultsift.generation.lstm import synonyms
from faultsift.generation.lstm.base import MUTATORS, Mutator
from faultsift.generation.lstm.instrumented import LstmProbe
from faultsift.generation.lstm.settings import Settings
from faultsift.generation.lstm.suite import Suite
from faultsift.generation.oracle import Oracle
from faultsift.generation.value_range import ValueRange
from faultsift.networks.running.device import evaluating


@dataclass(frozen=True, eq=False)
class Harness:
    probe: LstmProbe
    meter: Meter
    oracle: Oracle
    seeds: Examples
    training: Signals
    """What `meter` was calibrated on."""
    bounds: ValueRange | None
    """None for text and tokens."""
    synonym_sets: Iterable[str] | None
    _answers: dict[int, Floats] = field(default_factory=dict)

    def answers(self, rows: Ints) -> Floats:
        """The model's logits or values on these seeds. Each seed is run once."""
        if unknown := sorted(set(rows.tolist()) - self._answers.keys()):
            self._answers.update(zip(unknown, self.probe.answer(self.seeds.inputs[unknown]), strict=True))
        answers = [self._answers[row] for row in rows.tolist()]
        return np.array(answers, dtype=np.float32).reshape(len(rows), self.probe.outputs)

    def run(self, mutants: Array, seeds: Ints, distances: Floats, seconds: float) -> Suite:
        """Run valid mutants of the seeds in those rows."""
        before, (after, signals) = self.answers(seeds), self.probe.read(mutants)
        adversarial, times = self.oracle.adversarial(before, after), np.full(len(seeds), seconds)
        signals = signals.with_steps(self.meter.steps)
        return Suite(mutants, seeds, distances, before, after, adversarial, times, signals)

    def thesaurus(self, word: object) -> list[object]:
        return list(self._thesaurus(word))

    @cached_property
    def _thesaurus(self) -> synonyms.Thesaurus:
        words, embedding = self.probe.words, self.probe.embedding
        if self.probe.form == "text" and self.synonym_sets is not None:
            return synonyms.from_sets(self.synonym_sets, words)
        if embedding is not None and self.probe.form == "tokens":
            return synonyms.from_tokens(embedding, self.probe.padding_token)
        if embedding is not None and words:
            return synonyms.from_embedding(embedding[-len(words) :], words)
        note("Without WordNet or the model's vocabulary there are no synonyms; words are swapped or deleted.")
        return lambda _: []


@contextmanager
def open_probe(
    model: nn.Module, seeds: Examples, settings: Settings, device: str = "auto"
) -> Iterator[LstmProbe]:
    options = settings.model_dump(include={"layer", "reverse", "padding", "regression", "batch_size"})
    with evaluating(model, device, gradients=True):
        yield LstmProbe(model, seeds, **options)


@contextmanager
def open_harness(
    model: nn.Module,
    seeds: Examples,
    training: Examples,
    settings: Settings,
    *,
    synonym_sets: Iterable[str] | None = None,
    device: str = "auto",
) -> Iterator[Harness]:
    """Borrow `model` in evaluation mode, and calibrate the criteria on a sample of `training`."""
    with open_probe(model, seeds, settings, device) as probe:
        distance = settings.distance or choose_mutator(settings, probe.form, seeds).distance
        oracle = Oracle.create(distance, probe.form, settings.radius, settings.tolerance, probe.padding_token)
        if distance == "molecule":
            chemistry()  # a missing RDKit is told before the calibration
        bounds = _bounds(seeds.inputs, settings) if probe.form == "numbers" else None
        meter, signals = calibrate(probe, training, settings)
        yield Harness(probe, meter, oracle, seeds, signals, bounds, synonym_sets)


def calibrate(probe: LstmProbe, training: Examples, settings: Settings) -> tuple[Meter, Signals]:
    """The criteria, and the sample of `training` that calibrated them. Every random seed gets the same."""
    sample = np.random.default_rng(0).permutation(len(training))[: settings.calibration]
    signals = probe.read(training.inputs[np.sort(sample)]).signals
    return Meter.calibrate(signals, settings.create_criteria()), signals


def choose_mutator(settings: Settings, form: str, seeds: Examples) -> Mutator:
    """The mutator that `settings` name, or else the one that suits the seeds."""
    if form == "text" and not any(" " in text for text in seeds.inputs):
        default = "respell"
    else:
        default = "gradient" if form == "numbers" else "words"
    mutator = MUTATORS.create(settings.mutator or default)
    if form not in mutator.forms:
        suitable = [name for name in MUTATORS.names() if form in MUTATORS.get(name).forms]
        raise FaultsiftError(f"The mutator {mutator.name} cannot change {form}. {suggest('', suitable)}")
    return mutator


def _bounds(inputs: Floats, settings: Settings) -> ValueRange:
    if settings.bounds is not None:
        return ValueRange.of(inputs, *settings.bounds)
    low, high = float(inputs.min()), float(inputs.max())
    if low >= 0 and high <= 1:
        return ValueRange.of(inputs, 0, 1)
    note(f"Mutants keep to the seeds' own range, {low:g} to {high:g}. Declare another with --low and --high.")
    return ValueRange.of(inputs, low, high)
