"""Reading a user's weights into their model, without unpickling anything but tensors."""

import pickle
import re
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from faultsift.core.errors import FaultsiftError, listing

_WRAPPERS = ("state_dict", "model_state_dict", "model", "net", "weights")
_PREFIXES = re.compile(r"^(module\.|_orig_mod\.)+")


def load_weights(module: nn.Module, path: Path) -> None:
    """Load a state dict, also from a training checkpoint or a wrapped model's."""
    state, wanted = _read_state(path), set(module.state_dict())
    if set(state) != wanted:
        state = {_PREFIXES.sub("", name): tensor for name, tensor in state.items()}
    if state and not wanted & set(state) and all(name.startswith("model.") for name in state):
        state = {name.removeprefix("model."): tensor for name, tensor in state.items()}
    try:
        missing, unexpected = module.load_state_dict(state, strict=False)
    except RuntimeError as error:
        reason = str(error).splitlines()[:2][-1].strip().rstrip(".")
        raise FaultsiftError(
            f"{path} does not fit the model ({reason}). Check that they belong together."
        ) from error
    places = {name: tensor.data_ptr() for name, tensor in module.state_dict().items()}
    filled = {places[name] for name in state if name in places}
    missing = [name for name in missing if places[name] not in filled]  # tied weights are stored once
    if missing or unexpected:
        found = {"lacks": missing, "has": unexpected}
        reason = ", and ".join(f"{verb} {listing(names)}" for verb, names in found.items() if names)
        raise FaultsiftError(f"{path} does not fit the model: it {reason}. Check that they belong together.")


def _read_state(path: Path) -> dict[str, Tensor]:
    if not path.is_file():
        raise FaultsiftError(f"There is no weights file {path}. Check the path.")
    cure = "Save model.state_dict() with torch.save, or as safetensors."
    with path.open("rb") as file:
        is_safetensors = file.read(9)[8:] == b"{"
    try:
        state = load_file(path) if is_safetensors else torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise FaultsiftError(f"{path} holds more than weights, and pickles can run code. {cure}") from error
    except (SafetensorError, RuntimeError, EOFError, OSError, KeyError, IndexError, ValueError) as error:
        raise FaultsiftError(f"{path} is not a readable file of weights. {cure}") from error
    if isinstance(state, Mapping):
        state = next((state[key] for key in _WRAPPERS if isinstance(state.get(key), Mapping)), state)
    if not isinstance(state, Mapping) or not all(isinstance(value, Tensor) for value in state.values()):
        raise FaultsiftError(f"{path} holds no state dict. {cure}")
    return dict(state)
