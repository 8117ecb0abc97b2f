"""The one training loop, for classifiers and regressions on images and text."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from faultsift.core.arrays import Array, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.core.files import atomic_path, check_version
from faultsift.core.keys import digest
from faultsift.core.progress import note, progress
from faultsift.datasets.examples import Examples
from faultsift.networks.modules.network import Network
from faultsift.networks.running.device import evaluating, is_recurrent, own_random_numbers
from faultsift.networks.running.runner import Runner
from faultsift.networks.training.params import Training

_VERSION = 1
_BATCHES_A_BUCKET = 32


def train(
    network: Network,
    train: Examples,
    validation: Examples | None,
    training: Training,
    *,
    seed: int,
    device: str | torch.device = "auto",
    checkpoints: Path | None = None,
) -> dict[str, Any]:
    """Train `network` in place from its present weights, and leave it in evaluation mode where it was.

    A run that finds its own checkpoint in `checkpoints` goes on after the last finished epoch, and ends
    with the same weights as an unbroken run. A CUDA device uses mixed precision, except for LSTMs.

    Returns ``{"version", "epochs", "kept", "validation"}``: per epoch its number, ``loss`` and
    ``validation`` (as from `evaluate`; None without a validation split), then the number of the epoch
    whose weights were kept, and its validation figures.
    """
    if not len(train):
        raise FaultsiftError("There is nothing to train on. Ask for a larger training split.")
    if (training.shift or training.flip) and train.modality != "image":
        raise FaultsiftError("The training settings shift and flip are for images. Remove them.")
    run = digest([network.blueprint.spec, training.model_dump(), seed, train.ids.tolist()])
    file = None if checkpoints is None else checkpoints / "checkpoint.pt"

    with evaluating(network, device) as target, _own_state(target):
        trainer = _Trainer(network, train, training, target)
        if file is not None and file.is_file():
            trainer.resume(file, run)
        remaining = range(len(trainer.epochs), training.epochs)
        with progress(f"Training {network.blueprint.spec}", len(remaining) * len(train)) as advance:
            for epoch in remaining:
                loss = trainer.run_epoch(epoch, np.random.default_rng([seed, epoch]), advance)
                trainer.record(loss, evaluate(network, validation, device=target) if validation else None)
                if file is not None and epoch + 1 < training.epochs:
                    trainer.save(file, run)
        if trainer.kept < training.epochs:
            network.load_state_dict(trainer.best)
    network.zero_grad()
    network.eval()
    kept = trainer.epochs[trainer.kept - 1]
    return {
        "version": _VERSION,
        "epochs": trainer.epochs,
        "kept": trainer.kept,
        "validation": kept["validation"],
    }


def evaluate(
    network: Network, examples: Examples, *, device: str | torch.device = "auto", batch_size: int = 64
) -> dict[str, float]:
    """``loss`` and ``accuracy`` on labelled examples; for a regression, ``loss`` and ``rmse``."""
    lengths = network.lengths(examples.inputs)
    order = slice(None) if lengths is None else np.argsort(-lengths, kind="stable")
    inputs, targets = examples.inputs[order], _targets(network, examples)[order]
    with evaluating(network, device), torch.no_grad():
        runner = Runner(network, batch_size)
        outputs = torch.cat(list(runner.map(inputs, lambda rows: network(runner.batch(inputs[rows])).cpu())))
    loss = _loss(outputs, targets).item()
    if not network.classes:
        return {"loss": loss, "rmse": math.sqrt(loss)}
    return {"loss": loss, "accuracy": (outputs.argmax(dim=1) == targets).double().mean().item()}


def rate_factor(training: Training, step: int, steps: int) -> float:
    """The share of the peak learning rate at `step`, counted from 0, of `steps`."""
    rising = int(training.warmup * steps)
    if step < rising:
        return (step + 1) / rising
    done = (step - rising) / (steps - rising)
    if training.schedule == "one-cycle":
        return (1 + math.cos(math.pi * done)) / 2
    return 1 - done if training.schedule == "linear" else 1.0


class _Trainer:
    """The state of a run. Each epoch's randomness comes from its own generator, so none needs saving."""

    def __init__(
        self, network: Network, examples: Examples, training: Training, device: torch.device
    ) -> None:
        self.network, self.examples, self.training, self.device = network, examples, training, device
        self.targets = _targets(network, examples)
        self.lengths = network.lengths(examples.inputs)
        self.optimizer = _optimizer(network, training, device)
        # Under autocast cuDNN would run an LSTM in float16, whose small gradients vanish.
        self.mixed = device.type == "cuda" and not is_recurrent(network)
        needs_scaling = self.mixed and not torch.cuda.is_bf16_supported(including_emulation=False)
        self.half = torch.float16 if needs_scaling else torch.bfloat16
        self.scaler = torch.amp.GradScaler("cuda", enabled=needs_scaling)
        self.epochs: list[dict[str, Any]] = []
        self.kept = 0
        self.best: dict[str, Tensor] = {}

    def run_epoch(self, epoch: int, rng: np.random.Generator, advance: Callable[[int], None]) -> float:
        """One pass over the data. Returns the mean loss."""
        torch.manual_seed(int(rng.integers(2**63)))
        batches = shuffled_batches(len(self.examples), self.training.batch_size, self.lengths, rng)
        total = torch.zeros((), device=self.device)
        self.network.train()
        for step, rows in enumerate(batches, start=epoch * len(batches)):
            factor = rate_factor(self.training, step, self.training.epochs * len(batches))
            for group in self.optimizer.param_groups:
                group["lr"] = self.training.learning_rate * factor
            total += self._step(rows, rng) * len(rows)
            advance(len(rows))
        if not math.isfinite(loss := total.item() / len(self.examples)):
            raise FaultsiftError(
                f"Training {self.network.blueprint.spec} diverged in epoch {epoch + 1}. "
                "Lower learning_rate, or set clip."
            )
        return loss

    def _step(self, rows: Ints, rng: np.random.Generator) -> Tensor:
        inputs = augment(self.examples.inputs[rows], self.training.shift, self.training.flip, rng)
        self.optimizer.zero_grad()
        with torch.autocast("cuda" if self.mixed else "cpu", self.half, enabled=self.mixed):
            outputs = self.network(self.network.encode(inputs).to(self.device))
        loss = _loss(outputs, self.targets[rows].to(self.device), self.training.label_smoothing)
        self.scaler.scale(loss).backward()
        if self.training.clip is not None:
            self.scaler.unscale_(self.optimizer)
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.training.clip)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        return loss.detach()

    def record(self, loss: float, validation: dict[str, float] | None) -> None:
        """Add an epoch to the history, and keep its weights if they are the best so far."""
        self.epochs.append({"epoch": len(self.epochs) + 1, "loss": loss, "validation": validation})
        if validation is None or self.training.keep == "last":
            self.kept = len(self.epochs)
        elif not self.kept or _merit(validation) > _merit(self.epochs[self.kept - 1]["validation"]):
            self.kept = len(self.epochs)
            self.best = {name: t.to("cpu", copy=True) for name, t in self.network.state_dict().items()}

    def save(self, file: Path, run: str) -> None:
        state = {part: getattr(self, part).state_dict() for part in ("network", "optimizer", "scaler")}
        state |= {
            "version": _VERSION,
            "run": run,
            "epochs": self.epochs,
            "kept": self.kept,
            "best": self.best,
        }
        with atomic_path(file) as partial:
            torch.save(state, partial)

    def resume(self, file: Path, run: str) -> None:
        state = torch.load(file, map_location="cpu", weights_only=True)
        check_version(state.get("version"), _VERSION, file)
        if state["run"] != run:
            note(f"{file} is from a run with other settings, so training starts afresh.")
            return
        self.network.load_state_dict(state["network"])
        self.optimizer.load_state_dict(state["optimizer"])
        if state["scaler"]:
            self.scaler.load_state_dict(state["scaler"])
        self.epochs, self.kept, self.best = state["epochs"], state["kept"], state["best"]
        note(f"Training {self.network.blueprint.spec} resumes after epoch {len(self.epochs)}.")


def _optimizer(network: Network, training: Training, device: torch.device) -> torch.optim.Optimizer:
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    groups = [
        {"params": [w for w in weights if w.ndim > 1], "weight_decay": training.weight_decay},
        {"params": [w for w in weights if w.ndim <= 1], "weight_decay": 0.0},
    ]
    if training.optimizer == "sgd":
        return torch.optim.SGD(groups, lr=training.learning_rate, momentum=0.9, nesterov=True)
    return torch.optim.AdamW(groups, lr=training.learning_rate, fused=device.type in ("cpu", "cuda"))


def _targets(network: Network, examples: Examples) -> Tensor:
    targets = examples.labels if network.classes else examples.values
    if targets is None or not (targets >= 0 if network.classes else np.isfinite(targets)).all():
        raise FaultsiftError("Training and validation need a label for every input. Leave the others out.")
    return torch.from_numpy(targets.copy())


def _loss(outputs: Tensor, targets: Tensor, smoothing: float = 0.0) -> Tensor:
    if targets.is_floating_point():
        return functional.mse_loss(outputs.float().reshape(-1), targets)
    return functional.cross_entropy(outputs.float(), targets, label_smoothing=smoothing)


def _merit(validation: dict[str, float]) -> tuple[float, float]:
    return validation.get("accuracy", 0.0), -validation["loss"]


@contextmanager
def _own_state(device: torch.device) -> Iterator[None]:
    """Leave the caller's random numbers alone, and flush denormal numbers, which slow a CPU many times."""
    attention = sdpa_kernel(SDPBackend.MATH) if device.type == "cuda" else nullcontext()  # the repeatable one
    was_flushing = (torch.tensor(1e-40) * 1).item() == 0
    with own_random_numbers(device), torch.enable_grad(), attention:
        torch.set_flush_denormal(True)
        try:
            yield
        finally:
            torch.set_flush_denormal(was_flushing)


def shuffled_batches(count: int, size: int, lengths: Ints | None, rng: np.random.Generator) -> list[Ints]:
    """Every row once, in ⌈count / size⌉ batches whose sizes differ by one at most.

    With `lengths`, each batch holds inputs of like length, drawn from a random part of the data.
    """
    order = rng.permutation(count)
    if lengths is not None:
        bucket = np.arange(count) // (size * _BATCHES_A_BUCKET)
        # Every other bucket runs backwards, so that a batch across two buckets is uniform too.
        order = order[np.lexsort((lengths[order] * (-1) ** bucket, bucket))]
    batches = np.array_split(order, -(-count // size))
    return [batches[position] for position in rng.permutation(len(batches))]


def augment(images: Array, shift: int, flip: bool, rng: np.random.Generator) -> Array:
    """N×C×H×W images, each moved by up to `shift` pixels with its edge repeated, and perhaps mirrored."""
    if shift:
        padded = np.pad(images, [(0, 0), (0, 0), (shift, shift), (shift, shift)], mode="edge")
        windows = np.lib.stride_tricks.sliding_window_view(padded, images.shape[2:], axis=(2, 3))
        down, right = rng.integers(2 * shift + 1, size=(2, len(images)))
        images = windows[np.arange(len(images)), :, down, right]
    if flip:
        images = np.where(rng.random((len(images), 1, 1, 1)) < 0.5, images[..., ::-1], images)
    return images
