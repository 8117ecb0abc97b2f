"""Joint-objective generation, after Chen, Lv, Dong and Li.

With one model, a fault is a changed prediction. With several, it is their
disagreement, and each test is aimed at one of them, drawn at random.
"""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from torch import nn

from faultsift.core.arrays import Bools, Floats, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.core.files import StrPath
from faultsift.core.limits import check_count
from faultsift.core.options import configure
from faultsift.core.progress import note
from faultsift.coverage.base import layers_of, profile
from faultsift.datasets.examples import Examples
from faultsift.generation.joint.search import JointSearch
from faultsift.generation.joint.settings import JointSettings
from faultsift.generation.perturbation.attack_runner import perturb
from faultsift.generation.perturbation.derive import clean_part, versions
from faultsift.generation.saving import check_folder, save_tests
from faultsift.generation.value_range import ValueRange
from faultsift.networks.activations.hidden import check_images
from faultsift.networks.inference.capture import capture
from faultsift.networks.loading.models import READING, load_data, load_model
from faultsift.networks.running.device import evaluating
from faultsift.outputs.layers import Layers
from faultsift.outputs.table import Outputs

KIND = "joint"
STATE_CRITERIA = ("mlnc", "ttmlnc", "tnmlnc")


@dataclass(frozen=True)
class Starts:
    """The inputs that tests are made from. One may come several times."""

    examples: Examples
    classes: Ints
    """What every model predicts for each."""
    set_aside: int
    """How many inputs could not serve, being faults already."""


@dataclass(frozen=True, repr=False)
class JointSuite:
    """Tests, measured on exactly the values that they hold."""

    examples: Examples
    outputs: list[Outputs]
    """Each model's, with layers."""
    faults: Bools
    coverage: list[dict[str, float]]
    """For each model, each of `STATE_CRITERIA`."""
    originals: Examples
    """The input that each test was made from."""
    valid: ValueRange | None

    def save(self, folder: StrPath, *, pictures: bool = True) -> None:
        """Write the tests without loss, and the outputs: a second model's to ``outputs-2.parquet``."""
        first = save_tests(
            folder, self.examples, self.outputs[0], self.originals, self.valid, pictures=pictures
        )
        for number, outputs in enumerate(self.outputs[1:], start=2):
            shown = outputs.with_columns(input=first.input, attributes=first.attributes)
            shown.save(Path(folder, f"outputs-{number}.parquet"))

    def __repr__(self) -> str:
        return f"<{len(self.faults):,} generated tests, of which {self.faults.sum():,} are faults>"


@dataclass(frozen=True, repr=False)
class JointTests(JointSuite):
    """Generated tests, and what to compare them with."""

    starting_coverage: list[dict[str, float]]
    """As `coverage`, for the inputs that the tests were made from."""
    set_aside: int
    """How many inputs could not serve, being faults already."""


@dataclass(frozen=True)
class JointGenerator:
    """Generates tests for `models`, which are given back as they came."""

    models: Sequence[nn.Module]
    references: Sequence[Layers]
    """Each model's layers on the training set."""
    device: str = "auto"
    batch_size: int | None = None

    def choose_starts(self, examples: Examples, count: int, seed: int) -> Starts:
        """Draw `count` inputs on which the models agree, with each other and with any label."""
        check_images(examples.inputs, "Joint objectives")
        outputs = [self._capture(model, examples, layers=False) for model in self.models]
        if len(widths := {len(table.classes) for table in outputs}) > 1:
            raise FaultsiftError(f"The models have {sorted(widths)} classes. Give models of one task.")
        predicted = np.array([table.predicted for table in outputs])
        sound = (predicted == predicted[0]).all(axis=0)
        if examples.labels is not None:
            sound &= ~outputs[0].task.faults(predicted[0], examples.labels)
        if not sound.any():
            raise FaultsiftError("Every input is a fault already. Check that the data suit the models.")
        rows = np.resize(np.random.default_rng(seed).permutation(np.flatnonzero(sound)), count)
        return Starts(examples.take(rows), predicted[0, rows], int((~sound).sum()))

    def generate(self, starts: Starts, settings: JointSettings, valid: ValueRange, seed: int) -> JointSuite:
        """One test from each start, within `valid` and the budget."""
        rng = np.random.default_rng(seed)
        originals = valid.snap(starts.examples.inputs)
        inputs, targets = originals.copy(), rng.integers(len(self.models), size=len(originals))
        with ExitStack() as stack:
            device = stack.enter_context(evaluating(self.models[0], self.device, gradients=True))
            for model in self.models[1:]:
                stack.enter_context(evaluating(model, device, gradients=True))
            for number in np.unique(targets):
                rows, model = targets == number, self.models[number]
                search = JointSearch(
                    settings=settings,
                    target=model,
                    others=[*self.models[:number], *self.models[number + 1 :]],
                    seen=profile("mlnc", self.references[number], threshold=settings.threshold).covered,
                )
                inputs[rows] = perturb(
                    search,
                    model,
                    originals[rows],
                    starts.classes[rows],
                    valid,
                    device=device,
                    seed=int(rng.integers(2**32)),
                    batch_size=self.batch_size,
                )
        return self.measure(starts, inputs, settings.threshold, valid)

    def measure(
        self, starts: Starts, inputs: Floats, threshold: float, valid: ValueRange | None = None
    ) -> JointSuite:
        """The faults and the coverage of `inputs`, one made from each start by any means."""
        examples = versions(starts.examples, inputs, KIND, numbered=True)
        outputs = [self._capture(model, examples, layers=True) for model in self.models]
        expected = starts.classes if len(outputs) == 1 else outputs[0].predicted
        faults = np.any([table.predicted != expected for table in outputs], axis=0)
        coverage = [
            {
                name: profile(name, layers_of(table), known, threshold=threshold).coverage
                for name in STATE_CRITERIA
            }
            for table, known in zip(outputs, self.references, strict=True)
        ]
        return JointSuite(examples, outputs, faults, coverage, starts.examples, valid)

    def _capture(self, model: nn.Module, examples: Examples, *, layers: bool) -> Outputs:
        return capture(model, examples, layers=layers, device=self.device, batch_size=self.batch_size)


def generate(
    model: Any,
    inputs: Any,
    *,
    weights: StrPath | Sequence[StrPath] | None = None,
    labels: Any = None,
    reference: Any = None,
    count: int = 800,
    out: StrPath | None = None,
    pictures: bool = True,
    low: ArrayLike = 0.0,
    high: ArrayLike = 1.0,
    batch_size: int | None = None,
    device: str = "auto",
    seed: int = 0,
    **options: Any,
) -> JointTests:
    """Change `count` inputs so that they cause a fault and reach a new layer state at once.

    `model` is a torch classifier or its name, and a fault a changed prediction; or a list of them, and a
    fault their disagreement. `inputs`, `labels` and the training inputs `reference` are read as by
    `faultsift.capture`. `options` are its options for reading them, and the fields of `JointSettings`. With
    `out`, the tests are written to that folder.
    """
    reading = {name: options.pop(name) for name in READING if name in options}
    settings = configure(JointSettings, "generate", options)
    check_count("The count", count, most=1_000_000)
    check_count("The seed", seed, least=0)
    names = model if isinstance(model, list | tuple) else [model]
    files: Sequence[StrPath | None]
    files = [weights] if isinstance(weights, str | os.PathLike) else weights or [None] * len(names)
    if len(files) != len(names) or not names:
        raise FaultsiftError(
            f"There are {len(names)} models and {len(files)} --weights. Give one each, or none."
        )
    if out is not None:
        pictures &= check_folder(out, [inputs, reference])

    models = [load_model(each, file) for each, file in zip(names, files, strict=True)]
    examples = load_data(inputs, models[0], labels=labels, **reading)
    check_images(examples.inputs, "Joint objectives")
    valid = ValueRange.of(examples.inputs, low, high)
    if reference is None:
        note("Without --reference, the states that count as known are those of --data.")
    training = examples if reference is None else load_data(reference, models[0], **reading)
    training = clean_part(training)
    known = [capture(each, training, layers=True, batch_size=batch_size, device=device) for each in models]

    generator = JointGenerator(models, list(map(layers_of, known)), device, batch_size)
    starts = generator.choose_starts(examples, count, seed)
    before = generator.measure(starts, starts.examples.inputs, settings.threshold)
    suite = generator.generate(starts, settings, valid, seed)
    tests = JointTests(**vars(suite), starting_coverage=before.coverage, set_aside=starts.set_aside)
    if out is not None:
        tests.save(out, pictures=pictures)
    return tests
