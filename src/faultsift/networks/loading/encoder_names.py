"""Which encoder suits some inputs. Planning reads this, so it does not import torch.

A name tells all that decides the vectors, so a pool records it, and the same name encodes its reference.
"""

import string
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from faultsift.core.errors import FaultsiftError
from faultsift.core.files import read_json
from faultsift.networks.hub import DEFAULT_ENCODERS, model_file
from faultsift.outputs.rows import sampled_rows

INT8 = "+int8"
"""Ends the name of a model that runs in ONNX Runtime, with 8-bit weights. Without it, torch runs it."""
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ALL_DEFAULTS = (*DEFAULT_ENCODERS.values(), MULTILINGUAL)

_SAMPLE = 500
_CHARACTERS = 500
_UNKNOWN_LETTERS = 0.6
"""A text is foreign if more of its letters are in words that the English encoder does not know."""
_FOREIGN_TEXTS = 0.2
"""Low, since the multilingual encoder reads English too. Slang and slips make under a tenth seem foreign."""


def text_encoder(texts: Sequence[str]) -> str:
    """The default model for `texts`: the English one, unless over a fifth are in other languages."""
    vocabulary = set(needed_file(DEFAULT_ENCODERS["text"], "vocab.txt").read_text(encoding="utf-8").split())
    return MULTILINGUAL if foreign_share(texts, vocabulary) > _FOREIGN_TEXTS else DEFAULT_ENCODERS["text"]


def foreign_share(texts: Sequence[str], vocabulary: set[str]) -> float:
    """The share of a sample of `texts` that is not in the language of an English `vocabulary`."""
    filled = [text for text in texts if text]
    sample = [filled[row] for row in sampled_rows(len(filled), _SAMPLE)]
    return sum(_is_foreign(text, vocabulary) for text in sample) / max(1, len(sample))


def _is_foreign(text: str, vocabulary: set[str]) -> bool:
    """Numbers, addresses and formulas are no words. Other scripts are, even with no spaces between them."""
    pieces = (piece.strip(string.punctuation) for piece in text[:_CHARACTERS].lower().split())
    words = [p for p in pieces if p.isalpha() or any(c.isalpha() and not c.isascii() for c in p)]
    unknown = [word for word in words if not (word.isascii() and word in vocabulary)]
    return sum(map(len, unknown)) > _UNKNOWN_LETTERS * sum(map(len, words))


def needed_file(name: str, file: str) -> Path:
    """One of a model's files on this machine."""
    if path := model_file(name, file):
        return path
    raise FaultsiftError(
        f"Cannot load the model {name}, which lacks {file}. Check its name, or copy it whole."
    )


def model_settings(name: str, file: str) -> Any:
    """What one of a model's JSON files holds; nothing if it has no such file."""
    return read_json(path) if (path := model_file(name, file)) else {}
