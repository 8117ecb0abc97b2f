"""Convolutional networks for images: LeNet, ResNet-20 and VGG-16."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from faultsift.core.limits import option
from faultsift.networks.base import ARCHITECTURES, Architecture
from faultsift.networks.blueprint import Blueprint

if TYPE_CHECKING:
    from faultsift.networks.modules.network import Network


class LeNet(Architecture):
    citation = "LeCun et al., Gradient-Based Learning Applied to Document Recognition"
    modality = "image"
    channels: ClassVar[tuple[int, ...]]
    units: ClassVar[tuple[int, ...]]

    def build(self, blueprint: Blueprint, saved: Path | None) -> "Network":
        from faultsift.networks.modules.convnets import lenet

        return lenet(blueprint, self.channels, self.units)


@ARCHITECTURES.register("lenet1")
class LeNet1(LeNet):
    """LeNet-1: convolutions of 4 and 12 channels."""

    channels, units = (4, 12), ()


@ARCHITECTURES.register("lenet4")
class LeNet4(LeNet):
    """LeNet-4: convolutions of 6 and 16 channels, and a dense layer of 84."""

    channels, units = (6, 16), (84,)


@ARCHITECTURES.register("lenet5")
class LeNet5(LeNet):
    """LeNet-5: convolutions of 6 and 16 channels, and dense layers of 120 and 84."""

    channels, units = (6, 16), (120, 84)


@ARCHITECTURES.register("resnet20")
@dataclass(frozen=True, kw_only=True)
class ResNet20(Architecture):
    """ResNet-20: nine residual blocks for small images."""

    citation = "He, Zhang, Ren and Sun, Deep Residual Learning for Image Recognition"
    modality = "image"

    width: int = option(16, 1)
    """The channels of the first stage. The default is the published network's."""

    def build(self, blueprint: Blueprint, saved: Path | None) -> "Network":
        from faultsift.networks.modules.convnets import resnet20

        return resnet20(blueprint, self.width)


@ARCHITECTURES.register("vgg16")
@dataclass(frozen=True, kw_only=True)
class Vgg16(Architecture):
    """VGG-16: thirteen convolutions with batch normalisation, and a head sized for small images."""

    citation = "Simonyan and Zisserman, Very Deep Convolutional Networks for Large-Scale Image Recognition"
    modality = "image"

    width: int = option(64, 1)
    """The channels of the first stage. The default is the published network's."""

    def build(self, blueprint: Blueprint, saved: Path | None) -> "Network":
        from faultsift.networks.modules.convnets import vgg16

        return vgg16(blueprint, self.width)
