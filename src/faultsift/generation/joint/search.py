"""The gradient search of joint-objective generation, as an attack."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from faultsift.core.arrays import Bools
from faultsift.generation.attacks.base import Attack
from faultsift.generation.joint.settings import JointSettings
from faultsift.generation.target_model import TargetModel
from faultsift.networks.activations.hidden import read_hidden
from faultsift.networks.running.logits import LogitsView
from faultsift.networks.running.runner import Runner

SecondObjective: TypeAlias = Callable[[list[Tensor]], Tensor]
"""From each hidden layer's scaled values to one number an input."""

_SOFTNESS = 0.05
"""The width of the sigmoid that makes a count of active neurons differentiable."""
_NEAREST = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class JointSearch(Attack):
    """Lower the margin of `target`, keep up that of the `others`, and change the target's layer states."""

    name = "the joint objective"
    norm = "linf"

    settings: JointSettings
    target: nn.Module
    others: Sequence[nn.Module]
    seen: Sequence[Bools]
    """For each hidden layer of `target`, whether the reference produces each state."""

    def budget(self, features: int) -> float:
        return self.settings.epsilon

    def propose(
        self, victim: TargetModel, inputs: Tensor, labels: Tensor, rng: np.random.Generator
    ) -> Tensor:
        settings = self.settings
        low, high = victim.clip(inputs - settings.epsilon), victim.clip(inputs + settings.epsilon)
        with torch.no_grad():
            active = [values > settings.threshold for values in self._read(inputs)[1]]
        second = _flip(active) if settings.objective == "flip" else self._count(active, rng)
        current = inputs
        for _ in range(settings.steps):
            current = current.detach().requires_grad_()
            logits, layers = self._read(current)
            first = victim.margin(logits, labels)
            for other in self.others:
                theirs = LogitsView(other)(Runner(other).batch(current))
                first = first - victim.margin(theirs, labels) / len(self.others)
            gradient = victim.gradient((settings.w1 * first + settings.w2 * second(layers)).sum(), current)
            current = (current.detach() - settings.step_size * gradient.sign()).clamp(low, high)
        return current

    def _read(self, inputs: Tensor) -> tuple[Tensor, list[Tensor]]:
        logits, layers = read_hidden(self.target, Runner(self.target).batch(inputs))
        return logits, [_scaled(layer.values.float()) for layer in layers]

    def _count(self, active: list[Tensor], rng: np.random.Generator) -> SecondObjective:
        """The distance of one layer's soft count of active neurons from a state drawn for each input."""
        states = torch.stack([layer.sum(dim=1) for layer in active], dim=1).tolist()
        drawn = rng.integers(len(active), size=len(states))
        goals = [draw_state(self.seen[n], own[n], rng) for n, own in zip(drawn, states, strict=True)]
        chosen, wanted = (torch.tensor(values, device=active[0].device) for values in (drawn, goals))

        def objective(layers: list[Tensor]) -> Tensor:
            counts = [((values - self.settings.threshold) / _SOFTNESS).sigmoid().sum(1) for values in layers]
            return (torch.stack(counts, dim=1).gather(1, chosen[:, None])[:, 0] - wanted).abs()

        return objective


def draw_state(seen: Bools, present: int, rng: np.random.Generator) -> int:
    """One of the nearest states not `seen`, above or below `present`; any if that side lacks none.

    Scaling puts the first and the last state out of reach.
    """
    reachable = np.arange(1, max(len(seen) - 1, 2))
    lacking = reachable[~seen[reachable]]
    side = lacking[lacking > present] if rng.random() < 0.5 else lacking[lacking < present][::-1]
    return int(rng.choice(side[:_NEAREST] if len(side) else reachable))


def _flip(active: list[Tensor]) -> SecondObjective:
    """The mean value of the neurons that began active less that of the others, averaged over layers."""
    weights = [
        on / on.sum(1, keepdim=True).clamp(min=1) - ~on / (~on).sum(1, keepdim=True).clamp(min=1)
        for on in active
    ]
    return lambda layers: torch.stack([(v * w).sum(1) for v, w in zip(layers, weights, strict=True)]).mean(0)


def _scaled(values: Tensor) -> Tensor:
    """Each row from 0 to 1; all 0 if it is constant."""
    low = values.amin(dim=1, keepdim=True)
    span = values.amax(dim=1, keepdim=True) - low
    return (values - low) / span.where(span > 0, 1)
