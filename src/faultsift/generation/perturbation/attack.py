"""Attack or corrupt a user's inputs, and run the model on exactly the values that will be stored."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from faultsift.core.arrays import Array, Bools
from faultsift.core.errors import FaultsiftError, listing, suggest
from faultsift.core.files import StrPath
from faultsift.core.limits import check_count
from faultsift.core.options import split_spec
from faultsift.core.progress import note
from faultsift.datasets.examples import Examples
from faultsift.generation.attacks.base import Attack
from faultsift.generation.corruptions.base import Corruption
from faultsift.generation.expectations import Expectation
from faultsift.generation.perturbation.derive import CLEAN, check_kind, derive, differ, method_of
from faultsift.generation.perturbation.success_rate import success_rate
from faultsift.generation.saving import are_pictures, check_folder, save_tests
from faultsift.generation.value_range import BYTE_LEVELS, ValueRange
from faultsift.networks.inference.capture import capture
from faultsift.networks.loading.models import READING, load_data, load_model
from faultsift.outputs.classes import NO_LABEL
from faultsift.outputs.table import Outputs

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Attacked:
    """A version of every input for each method, in that order."""

    tests: Examples
    outputs: Outputs
    """The model's outputs on `tests`."""
    successes: Bools
    """Which tests the model gets wrong, although it got their source right."""
    figures: dict[str, dict[str, Any]]
    """For each method, its success rate, and for an attack its budget and the sizes of its changes."""
    originals: Examples
    valid: ValueRange | None

    @property
    def summary(self) -> "pd.DataFrame":
        """`figures`, with a row for each method."""
        import pandas as pd

        return pd.DataFrame.from_dict(self.figures, orient="index").rename_axis("method")

    def save(self, folder: StrPath, *, only_successes: bool = False, pictures: bool = True) -> int:
        """Write the tests and their outputs, and return how many there are."""
        rows = np.flatnonzero(self.successes) if only_successes else np.arange(len(self.tests))
        if len(rows):
            tests, outputs = self.tests.take(rows), self.outputs.take(rows)
            save_tests(folder, tests, outputs, self.originals, self.valid, pictures=pictures)
        return len(rows)

    def __repr__(self) -> str:
        return self.summary.to_string()

    def _repr_html_(self) -> str:
        return self.summary.to_html(na_rep="")


def attack(
    model: Any,
    inputs: Any,
    methods: str | Sequence[str] = "pgd",
    *,
    weights: StrPath | None = None,
    labels: Any = None,
    out: StrPath | None = None,
    only_successes: bool = False,
    pictures: bool = True,
    low: ArrayLike = 0.0,
    high: ArrayLike = 1.0,
    eight_bit: bool = False,
    batch_size: int | None = None,
    device: str = "auto",
    seed: int = 0,
    **reading: Any,
) -> Attacked:
    """Apply each of `methods` to `inputs`: an attack, a corruption or ``clean``, with any options.

    `model` is a torch classifier or its name. `inputs`, `labels` and the options in `reading` are as in
    `faultsift.capture`. An input without a label is taken to be of its predicted class.

    Inputs lie from `low` to `high`, which are numbers or one per channel; budgets are in the same units.
    With `eight_bit`, inputs and tests are rounded to 256 levels of that range before the model sees them.
    With `out`, the tests are written to that folder, as by `Attacked.save`.
    """
    expected = {spec: _expectation(spec) for spec in ([methods] if isinstance(methods, str) else methods)}
    if not expected:
        raise FaultsiftError("No method was named. Name an attack or a corruption, such as pgd.")
    if unknown := [name for name in reading if name not in READING]:
        raise FaultsiftError(f"attack has no option {unknown[0]!r}. {suggest(unknown[0], READING)}")
    check_count("The seed", seed, least=0)
    if out is not None and not check_folder(out, [inputs]):
        if eight_bit:
            raise FaultsiftError(
                f"The new images would join those in {inputs}. Name another folder with --out."
            )
        pictures = False
    model = load_model(model, weights)
    examples = load_data(inputs, model, labels=labels, **reading)
    kinds, valid = _kinds(list(expected), examples), _value_range(examples, low, high, eight_bit)
    if valid is not None:
        examples = replace(examples, inputs=valid.snap(examples.inputs))

    running: dict[str, Any] = {"batch_size": batch_size, "device": device}
    encoder = reading.get("preprocess") if valid is None else None

    def run(tests: Examples) -> Outputs:
        return capture(model, tests, classes=tests.classes, preprocess=encoder, **running)

    before = run(examples)
    given = np.full(len(examples), NO_LABEL) if examples.labels is None else examples.labels
    if unlabelled := int((given < 0).sum()):
        note(f"{unlabelled:,} inputs have no label, so their predicted class counts as the true one.")
    truth = np.where(given >= 0, given, before.predicted)
    wrong = before.task.faults(before.predicted, truth)

    versions = [
        derive(examples, spec, network=model, seed=seed, valid=valid, kind=kind, **running)
        for spec, kind in kinds.items()
    ]
    tests = Examples.concatenate(versions)
    outputs, successes, figures = run(tests), [], {}
    for spec, version, after in zip(kinds, versions, outputs.predicted.reshape(len(kinds), -1), strict=True):
        turned = differ(examples.inputs, version.inputs) & (expected[spec].effect == "other")
        successes.append(~wrong & (before.task.faults(after, truth) != turned))
        figures[spec] = _figures(spec, examples.inputs, version.inputs, wrong, successes[-1])
    attacked = Attacked(tests, outputs, np.concatenate(successes), figures, examples, valid)
    if out is not None:
        attacked.save(out, only_successes=only_successes, pictures=pictures)
    return attacked


def _expectation(spec: str) -> Expectation:
    if not isinstance(corruption := method_of(spec), Corruption):
        return Expectation("same")
    if (expectation := Expectation.parse(corruption.expects)).target:
        raise FaultsiftError(
            f"{corruption.name} expects a score to move, and so implies no class. Use `faultsift behaviour`."
        )
    return expectation


def _kinds(methods: Sequence[str], examples: Examples) -> dict[str, str]:
    """Each method's kind: its name, or all of it where two methods share a name."""
    if len(examples.classes) < 2:
        raise FaultsiftError("Only a classifier can be attacked. Give a model with a score for each class.")
    names = {spec: split_spec(spec)[0] for spec in methods}
    for spec, name in names.items():
        method = check_kind(spec, examples.modality)
        if isinstance(method, Corruption) and method.modality == "image" and examples.inputs.ndim != 4:
            raise FaultsiftError(f"{name} needs N×C×H×W images, not inputs of shape {examples.inputs.shape}.")
    counts = Counter(names.values())
    kinds = {spec: name if counts[name] == 1 else spec for spec, name in names.items()}
    made = (f"{each}/{kind}" for kind in kinds.values() for each in examples.ids)
    if CLEAN in counts and (clashes := sorted(set(examples.ids).intersection(made))):
        raise FaultsiftError(f"The ids {listing(clashes)} would be given twice. Start from clean inputs.")
    return kinds


def _value_range(examples: Examples, low: ArrayLike, high: ArrayLike, eight_bit: bool) -> ValueRange | None:
    shape = examples.inputs.shape
    if eight_bit and not are_pictures(examples.inputs):
        raise FaultsiftError(f"8-bit images are N×1×H×W or N×3×H×W, not {shape}. Leave out --eight-bit.")
    if examples.modality == "text":
        return None
    return ValueRange.of(examples.inputs, low, high, BYTE_LEVELS if eight_bit else None)


def _figures(spec: str, originals: Array, changed: Array, wrong: Bools, successes: Bools) -> dict[str, Any]:
    figures: dict[str, Any] = {"inputs": len(wrong), "already_wrong": int(wrong.sum())}
    figures |= {"successes": int(successes.sum()), "success_rate": success_rate(wrong, successes)}
    if isinstance(method := method_of(spec), Attack):
        oracle = method.oracle(originals)
        sizes = oracle.measure(originals, changed)
        figures |= {
            "norm": oracle.distance,
            "budget": oracle.radius if math.isfinite(oracle.radius) else None,
            "largest_change": float(sizes.max()),
            "median_successful_change": float(np.median(sizes[successes])) if successes.any() else None,
        }
    return figures
