"""One version of each example: clean, corrupted or attacked. A *kind* names which, with any options."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from faultsift.core.arrays import Array, Bools
from faultsift.core.errors import FaultsiftError, suggest
from faultsift.core.options import split_spec
from faultsift.datasets.examples import Examples
from faultsift.generation.attacks.base import ATTACKS, Attack
from faultsift.generation.corruptions.base import CORRUPTIONS, Corruption
from faultsift.generation.expectations import Expectation
from faultsift.generation.value_range import ValueRange

if TYPE_CHECKING:
    from torch import nn

CLEAN = "clean"


def derive(
    examples: Examples,
    kind_spec: str,
    *,
    network: nn.Module | None = None,
    seed: int,
    device: str = "auto",
    valid: ValueRange | None = None,
    batch_size: int | None = None,
    kind: str | None = None,
) -> Examples:
    """The examples after ``clean``, a corruption or an attack, such as ``fgsm:epsilon=0.1``.

    Labels stay, unless a corruption expects otherwise. `kind` is the method's name unless given, `source`
    becomes the original id, and the id ``<id>/<kind>``; a clean version keeps its id. An attack returns every
    input, whether or not it fooled `network`. Numbers lie in `valid`, or else from 0 to 1.
    """
    method = check_kind(kind_spec, examples.modality)
    if method is None:
        return replace(examples, kind=np.full(len(examples), CLEAN), source=examples.ids)
    if isinstance(method, Corruption):
        inputs = _corrupted(method, examples.inputs, valid, np.random.default_rng(seed))
        method.check_declared(examples.inputs, inputs)
        if examples.labels is not None:
            implied = Expectation.parse(method.expects).labels(examples.labels, len(examples.classes))
            examples = replace(
                examples, labels=np.where(differ(examples.inputs, inputs), implied, examples.labels)
            )
    elif network is None or len(examples.classes) < 2:
        raise FaultsiftError(f"The attack {method.name} needs a classifier. Give one, or use a corruption.")
    else:
        from faultsift.generation.perturbation.attack_runner import perturb

        labels = np.full(len(examples), -1) if examples.labels is None else examples.labels
        valid = valid or ValueRange.of(examples.inputs, 0, 1)
        inputs = perturb(
            method, network, examples.inputs, labels, valid, device=device, seed=seed, batch_size=batch_size
        )
    return versions(examples, inputs, kind or method.name)


def versions(originals: Examples, inputs: Array, kind: str, *, numbered: bool = False) -> Examples:
    """`inputs` as tests of `kind` made from `originals`, row by row. Number them if an original repeats."""
    ids = originals.ids + f"/{kind}"
    if numbered:
        ids = np.array([f"{each}-{number}" for number, each in enumerate(ids)], dtype=object)
    return replace(originals, inputs=inputs, ids=ids, kind=np.full(len(ids), kind), source=originals.ids)


def clean_part(examples: Examples) -> Examples:
    """The examples that are neither attacked nor corrupted; all of them if none says that it is clean."""
    clean = np.zeros(0, bool) if examples.kind is None else examples.kind == CLEAN
    return examples.take(clean) if clean.any() else examples


def differ(originals: Array, changed: Array) -> Bools:
    """Which inputs were changed at all."""
    return (originals != changed).reshape(len(originals), -1).any(axis=1)


def needs_network(kind_spec: str) -> bool:
    """Whether this kind is an attack."""
    return isinstance(method_of(kind_spec), Attack)


def code_modules(kind_spec: str) -> list[str]:
    """The module that defines this kind, for cache keys."""
    method = method_of(kind_spec)
    return [] if method is None else [type(method).__module__]


def method_of(kind_spec: str) -> Attack | Corruption | None:
    """None for ``clean``."""
    name, options = split_spec(kind_spec)
    if name == CLEAN:
        if options:
            raise FaultsiftError(f"The kind {CLEAN} takes no options, as in {kind_spec!r}. Remove them.")
        return None
    if name in ATTACKS.names():
        return ATTACKS.create(kind_spec)
    if name in CORRUPTIONS.names():
        return CORRUPTIONS.create(kind_spec)
    known = [CLEAN, *ATTACKS.names(), *CORRUPTIONS.names()]
    raise FaultsiftError(f"There is no attack or corruption {name!r}. {suggest(name, known)}")


def check_kind(kind_spec: str, modality: str) -> Attack | Corruption | None:
    """The method behind a kind. Refuses a bad one, or one that does not suit ``image`` or ``text`` inputs."""
    method = method_of(kind_spec)
    if method is not None:
        suited = method.modality if isinstance(method, Corruption) else "image"
        if suited != modality:
            fitting = [name for name in CORRUPTIONS.names() if CORRUPTIONS.get(name).modality == modality]
            raise FaultsiftError(
                f"{method.name} changes {suited} inputs, not {modality} inputs. {suggest('', fitting)}"
            )
    return method


def _corrupted(
    corruption: Corruption, inputs: Array, valid: ValueRange | None, rng: np.random.Generator
) -> Array:
    if valid is None:
        return corruption.checked_apply(inputs, rng)
    width = valid.high - valid.low
    changed = valid.low + width * corruption.checked_apply((inputs - valid.low) / width, rng)
    return valid.snap(np.clip(changed, valid.low, valid.high))
