"""The LSTMs that testRNN studies: on the rows of an image, on words and on characters."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from faultsift.core.limits import option
from faultsift.datasets.examples import Examples
from faultsift.networks.base import ARCHITECTURES, Architecture
from faultsift.networks.blueprint import Blueprint
from faultsift.networks.modules.vocabulary import Vocabulary

if TYPE_CHECKING:
    from faultsift.networks.modules.network import Network

_CITATION = "Huang, Sun, Sharp and Huang, testRNN: Coverage-guided Testing on Recurrent Neural Networks"


@ARCHITECTURES.register("row-lstm")
@dataclass(frozen=True, kw_only=True)
class RowLstmArchitecture(Architecture):
    """Two LSTMs that read an image row by row, and two dense layers."""

    citation = _CITATION
    modality = "image"

    units: int = option(128, 1)
    layers: int = option(2, 1)
    dense: int = option(32, 1)

    def build(self, blueprint: Blueprint, saved: Path | None) -> "Network":
        from faultsift.networks.modules.recurrent import RowLstm

        return RowLstm(blueprint, self.units, self.layers, self.dense)


@ARCHITECTURES.register("word-lstm")
@dataclass(frozen=True, kw_only=True)
class WordLstmArchitecture(Architecture):
    """A word embedding and an LSTM that reads the end of a text."""

    citation = _CITATION
    modality = "text"

    tokens: int = option(500, 1)
    vocabulary: int = option(10_000, 1)
    embedding: int = option(32, 1)
    units: int = option(100, 1)

    def survey(self, train: Examples) -> dict[str, Any]:
        return {"words": Vocabulary.fit(train.inputs, self.vocabulary).words}

    def build(self, blueprint: Blueprint, saved: Path | None) -> "Network":
        from faultsift.networks.modules.recurrent import WordLstm

        return WordLstm(blueprint, self.tokens, self.embedding, self.units)


@ARCHITECTURES.register("character-lstm")
@dataclass(frozen=True, kw_only=True)
class CharacterLstmArchitecture(Architecture):
    """A character embedding and an LSTM, for short strings such as SMILES."""

    citation = _CITATION
    modality = "text"

    characters: int = option(80, 1)
    embedding: int = option(8, 1)
    units: int = option(64, 1)
    dropout: float = option(0.2, 0, 0.999)

    def survey(self, train: Examples) -> dict[str, Any]:
        mean = 0.0 if train.values is None else float(train.values.mean())
        return {"characters": sorted(set("".join(train.inputs))), "mean": mean}

    def build(self, blueprint: Blueprint, saved: Path | None) -> "Network":
        from faultsift.networks.modules.recurrent import CharacterLstm

        return CharacterLstm(blueprint, self.characters, self.embedding, self.units, self.dropout)
