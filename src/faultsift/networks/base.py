"""The interface of an architecture, and their registry. Planning reads it, so it does not import torch."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from faultsift.core.limits import Limited
from faultsift.core.registry import Registry
from faultsift.datasets.examples import Examples, Modality
from faultsift.networks.blueprint import Blueprint

if TYPE_CHECKING:
    from faultsift.networks.modules.network import Network


@dataclass(frozen=True, kw_only=True)
class Architecture(Limited, ABC):
    """A kind of network. The first line of its docstring describes it to users."""

    citation: ClassVar[str] = ""
    modality: ClassVar[Modality]

    @property
    def pretrained(self) -> str | None:
        """The hub model or folder that its weights start from, if any."""
        return None

    def survey(self, train: Examples) -> dict[str, Any]:
        """What the network takes from its training data before training, such as a vocabulary, as JSON."""
        return {}

    @abstractmethod
    def build(self, blueprint: Blueprint, saved: Path | None) -> "Network":
        """A network that is ready to train.

        When a trained one is being loaded, `saved` is the folder that its `Network.save_files` wrote to.
        The weights are then about to be replaced, and nothing may be downloaded.
        """


ARCHITECTURES: Registry[Architecture] = Registry(
    "architecture", "faultsift.networks.architectures", "architectures"
)
