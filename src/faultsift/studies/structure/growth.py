"""How coverage grows: with the training set, and as attacks and their controls are added to the test set."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

import numpy as np

from faultsift.core.arrays import Floats
from faultsift.coverage.base import profile
from faultsift.coverage.profiles import Profile
from faultsift.outputs.layers import Layers
from faultsift.studies.findings import Measurement
from faultsift.studies.structure.params import GROWTH, LAYERS, RULES, TEST, TOTAL

Version = Literal["attack", "noise", "clean"]
VERSIONS: tuple[Version, ...] = ("attack", "noise", "clean")

_RULE_SIZES = (100, 1000)


class Addition(NamedTuple):
    """The inputs of an attack, or one of their controls."""

    attack: str
    version: Version

    @property
    def file(self) -> str:
        return f"{self.attack}-{self.version}.parquet"


def noise_like(originals: Floats, changed: Floats, rng: np.random.Generator) -> Floats:
    """`originals` with the sizes of their changes moved to random places, with random signs.

    A change that would leave [0, 1] goes the other way if that has more room, so the norms are nearly kept.
    """
    flat = originals.reshape(len(originals), -1)
    sizes = rng.permuted(np.abs(changed.reshape(flat.shape) - flat), axis=1)
    noisy = flat + sizes * rng.choice(np.array([-1, 1], np.float32), flat.shape)
    inward = flat + np.where(flat < 0.5, sizes, -sizes)
    return np.where((noisy < 0) | (noisy > 1), inward, noisy).clip(0, 1).reshape(originals.shape)


def sensitivity_runs(
    criterion: str, start: Profile, added: Mapping[Addition, Profile]
) -> Iterator[Measurement]:
    """The coverage of the test set, with each addition alone, and with all those of its version so far."""
    yield Measurement(criterion, start.coverage, pool=TEST)
    suites = dict.fromkeys(VERSIONS, start)
    for (attack, version), more in added.items():
        suites[version] = Profile.concatenate([suites[version], more])
        for mode, suite in (("alone", Profile.concatenate([start, more])), ("cumulative", suites[version])):
            yield Measurement(
                criterion, suite.coverage, pool=TEST, method=attack, setting=f"added={version},{mode}"
            )


def training_set_runs(training: Layers, every: int) -> Iterator[Measurement]:
    hidden = training.select("hidden")
    count = len(hidden[0])
    profiles = {name: profile(name, hidden) for name in ("nac", "mlnc")}
    for name, found in profiles.items():
        curve = found.curve()
        for size in (*range(every, count, every), count):
            yield Measurement(name, float(curve[size - 1]), pool=GROWTH, setting=f"images={size}")

    states = profiles["mlnc"]
    names = training.selected_names()
    for name, share, total, reachable in zip(
        names, states.by_layer, states.totals, states.reachable, strict=True
    ):
        yield from _layer(name, neurons=total - 1, mlnc=share, ceiling=max(reachable / total, share))
    yield from _layer(
        TOTAL, neurons=sum(states.totals) - len(names), mlnc=states.coverage, ceiling=states.ceiling
    )

    centred = [layer - layer.mean(axis=0, dtype=float) for layer in hidden]
    yield from rule_runs("channel, scaled, above 0.25", states)
    yield from rule_runs("channel, raw above 0", profile("mlnc", hidden, scaled=False, threshold=0))
    yield from rule_runs("channel, above its mean", profile("mlnc", centred, scaled=False, threshold=0))


def _layer(name: str, **figures: float) -> Iterator[Measurement]:
    return (
        Measurement(measure, float(value), pool=LAYERS, method=name) for measure, value in figures.items()
    )


def rule_runs(rule: str, states: Profile) -> Iterator[Measurement]:
    """MLNC of the first few training images, and of all."""
    curve = states.curve()
    for size in (*(size for size in _RULE_SIZES if size < len(curve)), len(curve)):
        yield Measurement("mlnc", float(curve[size - 1]), pool=RULES, method=rule, setting=f"images={size}")
