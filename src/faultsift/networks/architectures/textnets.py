"""Classifiers of texts: TextCNN, TextRNN and BERT."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from faultsift.core.errors import FaultsiftError
from faultsift.core.limits import option
from faultsift.datasets.examples import Examples
from faultsift.networks.base import ARCHITECTURES, Architecture
from faultsift.networks.blueprint import Blueprint
from faultsift.networks.modules.vocabulary import TextOptions, Vocabulary

if TYPE_CHECKING:
    from faultsift.networks.modules.network import Network


class TextArchitecture(TextOptions, Architecture):
    """A network that reads part of each text, and by default learns its words from the training split."""

    modality = "text"

    def survey(self, train: Examples) -> dict[str, Any]:
        return {"words": Vocabulary.fit(train.inputs, self.vocabulary).words}


@ARCHITECTURES.register("textcnn")
@dataclass(frozen=True, kw_only=True)
class TextCnnArchitecture(TextArchitecture):
    """TextCNN: convolutions over windows of 3, 4 and 5 words, whose vectors it learns from scratch."""

    citation = "Kim, Convolutional Neural Networks for Sentence Classification"

    filters: int = option(100, 1)
    """Filters for each window. The default is the published network's."""

    def build(self, blueprint: Blueprint, saved: Path | None) -> "Network":
        from faultsift.networks.modules.textnets import TextCnn

        return TextCnn(blueprint, self, self.filters)


@ARCHITECTURES.register("textrnn")
@dataclass(frozen=True, kw_only=True)
class TextRnnArchitecture(TextArchitecture):
    """TextRNN: an LSTM in each direction over word vectors that it learns from scratch.

    It classifies the mean of the states, where the published network takes the last state.
    """

    citation = "Liu, Qiu and Huang, Recurrent Neural Network for Text Classification with Multi-Task Learning"

    units: int = option(64, 1)
    """The width of each direction's state."""

    def build(self, blueprint: Blueprint, saved: Path | None) -> "Network":
        from faultsift.networks.modules.textnets import TextRnn

        return TextRnn(blueprint, self, self.units)


@ARCHITECTURES.register("bert")
@dataclass(frozen=True, kw_only=True)
class Bert(TextArchitecture):
    """BERT: a pretrained encoder to fine-tune, chosen by name, or two layers trained from scratch.

    It classifies the mean of the last layer's states, where the published network takes the first token's.
    A pretrained encoder brings its own tokens, so `vocabulary`, `embedding` and `word_dropout` apply only
    from scratch.
    """

    citation = (
        "Devlin, Chang, Lee and Toutanova, BERT: Pre-training of Deep Bidirectional Transformers for "
        "Language Understanding"
    )

    model: str = ""
    """A Hugging Face model's name, or a folder. Without one, two layers are trained from scratch."""
    frozen: int = option(0, 0)
    """How many of a pretrained encoder's lowest layers stay as they are, along with its embeddings."""
    dropout: float = option(0.1, 0, 0.999)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.model and self.frozen:
            raise FaultsiftError(f"{self.name}: frozen needs a pretrained encoder. Name one with `model`.")
        if not self.model and self.embedding % 2:
            raise FaultsiftError(f"{self.name}: embedding must be even, for two heads, not {self.embedding}.")

    @property
    def pretrained(self) -> str | None:
        return self.model or None

    def survey(self, train: Examples) -> dict[str, Any]:
        return {} if self.model else super().survey(train)

    def build(self, blueprint: Blueprint, saved: Path | None) -> "Network":
        from faultsift.networks.modules.bert import PretrainedBert, ScratchBert

        if self.model:
            return PretrainedBert(blueprint, self, self.model, self.frozen, saved)
        return ScratchBert(blueprint, self)
