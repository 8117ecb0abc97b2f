"""What transformers models share, whatever their head: how texts and pictures reach them."""

import re
from functools import cached_property
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from faultsift.core.arrays import Array, Bools, Ints
from faultsift.datasets.feed import Pair
from faultsift.networks.blueprint import Blueprint
from faultsift.networks.modules.network import Network
from faultsift.networks.running.device import dtype_of, rounding_of

_UNLIMITED = 1_000_000
_CROSS_ENCODER = re.compile("cross-encoder/|rerank|sbert_ce_|^sentence_transformers$", re.IGNORECASE)
_RELATION = re.compile("entail|paraphrase|duplicate|equivalent", re.IGNORECASE)
_SHORT_AND_LONG = np.array(["a b", "c d e f " * 3], dtype=object)


class Pretrained(Network):
    """A transformers model behind the interface of our own networks."""

    def __init__(self, model: Any, classes: tuple[str, ...], shape: tuple[int, ...]) -> None:
        super().__init__(Blueprint(model.name_or_path or type(model).__name__, classes, shape))
        self.model, self.config, self.training = model, model.config, model.training


class TextModel(Pretrained):
    """Takes texts, cut to `limit` tokens. `encode` stacks the tokenizer's outputs as N×outputs×tokens.

    It pads with the model's own pad token, on the side that the model needs, whatever the tokenizer would do.
    """

    pads_left = False
    takes_pairs = True
    """Whether a `Pair` reaches the tokenizer as two texts, and not as one."""

    def __init__(self, model: Any, tokenizer: Any, classes: tuple[str, ...] = ()) -> None:
        super().__init__(model, classes, ())
        self.tokenizer = tokenizer
        self.limit = min(tokenizer.model_max_length, _positions(model))
        self.fields = ["input_ids", *(name for name in tokenizer(["a"]) if name != "input_ids")]
        self._latest: dict[Any, Ints] = {}

    @property
    def reads_pairs(self) -> bool:
        """Whether its name, its settings or its few classes tell that it was trained on pairs of texts."""
        is_marked = any(map(_CROSS_ENCODER.search, [self.blueprint.spec, *vars(self.config)]))
        relates = len(self.classes) <= 3 and any(map(_RELATION.search, self.classes))
        return self.takes_pairs and (is_marked or relates)

    def tokenize(self, texts: Any, **options: Any) -> Any:
        """What the tokenizer makes of `texts`. Models that take a prompt or a template override this."""
        if self.takes_pairs and isinstance(texts[0], Pair):
            firsts, seconds = map(encodable, zip(*(pair.parts for pair in texts), strict=True))
            return self.tokenizer(firsts, seconds, verbose=False, **options)
        if not self.tokenizer.num_special_tokens_to_add():  # an empty text would have no token at all
            texts = [text if text.strip() else self.tokenizer.eos_token or text for text in texts]
        return self.tokenizer(encodable(texts), verbose=False, **options)

    def encode(self, inputs: Array) -> Tensor:
        return self.padded(self._tokens(inputs))

    def padded(self, rows: list[Ints]) -> Tensor:
        """Each input's outputs×tokens, as one batch."""
        batch = np.zeros((len(rows), len(self.fields), max(row.shape[1] for row in rows)), dtype=np.int64)
        batch[:, 0] = getattr(self.config, "pad_token_id", None) or 0
        for place, row in zip(batch, rows, strict=True):
            start = place.shape[1] - row.shape[1] if self.pads_left else 0
            place[:, start : start + row.shape[1]] = row
        return torch.from_numpy(batch)

    def keywords(self, batch: Tensor) -> dict[str, Tensor]:
        """What `encode` gave, as the model's arguments."""
        return {name: batch[:, place].contiguous() for place, name in enumerate(self.fields)}

    def forward(self, batch: Tensor) -> Tensor:
        return self.model(**self.keywords(batch)).logits

    def lengths(self, inputs: Array) -> Ints:
        return np.array([row.shape[1] for row in self._tokens(inputs)], dtype=np.int64)

    def count_cut(self, inputs: Array) -> int:
        """How many of the texts are longer than `limit`."""
        full = inputs[self.lengths(inputs) == self.limit]
        return sum(len(row) > self.limit for row in self.tokenize(full)["input_ids"]) if len(full) else 0

    def runs_alone(self, inputs: Array) -> Bools:
        """BART and T5 classify at a text's last end mark, and refuse a batch whose counts of it differ."""
        end = self.tokenizer.eos_token
        return np.array([not self.ignores_padding or bool(end and end in text) for text in inputs])

    @cached_property
    def ignores_padding(self) -> bool:
        """Whether a padded text gives what it gives alone. No configuration says so, so it is tried."""
        batches = [self.encode(_SHORT_AND_LONG[:count]).to(self.model.device) for count in (1, 2)]
        try:
            with torch.no_grad():
                alone, padded = (self(batch)[0].float() for batch in batches)
        except (ValueError, RuntimeError, IndexError):
            return False
        slack = rounding_of(dtype_of(self)) / 10 * alone.abs().mean()  # half precision has outliers
        return bool((alone - padded[: len(alone)]).abs().mean() <= slack)

    def _tokens(self, texts: Array) -> list[Ints]:
        """A chunk is measured before its batches are encoded, so the latest texts' tokens are kept."""
        keys = [text.parts if isinstance(text, Pair) else text for text in texts]
        if not all(key in self._latest for key in keys):
            self._latest = dict(zip(keys, self._cut_tokens(texts), strict=True))
        return [self._latest[key] for key in keys]

    def _cut_tokens(self, texts: Array) -> list[Ints]:
        return self._rows(self.tokenize(texts, truncation=True, max_length=self.limit))

    def _rows(self, encoded: Any) -> list[Ints]:
        return [np.array(row, np.int64) for row in zip(*(encoded[name] for name in self.fields), strict=True)]


class ImageModel(Pretrained):
    """Takes RGB images in [0, 1] and normalises them itself, so that attacks' budgets are in pixels.

    Processors scale and reorder channels in many ways, all linear, so it measures what its own does to plain
    colours.
    """

    offset: Tensor
    span: Tensor

    def __init__(self, model: Any, processor: Any, classes: tuple[str, ...] = ()) -> None:
        grey = getattr(model.config, "num_channels", 3) == 1
        colours = ("black", "white") if grey else ("black", "red", "lime", "blue")
        plain = np.stack(
            [_processed(processor, Image.new("L" if grey else "RGB", (64, 64), c)) for c in colours]
        )
        super().__init__(model, classes, plain.shape[1:])
        self.processor = processor
        black, *lit = plain[:, :, plain.shape[2] // 2, plain.shape[3] // 2]
        changes = np.stack(lit) - black
        self._sources = np.abs(changes).argmax(axis=0).tolist()
        """For each of the model's channels, the picture's channel that it holds."""
        self._offset, self._span = black[:, None, None], changes.sum(axis=0)[:, None, None]
        self.register_buffer("offset", torch.tensor(self._offset, device=model.device), persistent=False)
        self.register_buffer("span", torch.tensor(self._span, device=model.device), persistent=False)

    def prepare_picture(self, picture: Image.Image) -> Array:
        """A picture resized and cropped as in training: C×H×W in [0, 1]."""
        levels = 255 * (_processed(self.processor, picture) - self._offset) / self._span
        whole = np.rint(levels) + 0.0
        levels = np.where(np.abs(levels - whole) < 1e-3, whole, levels)
        return np.divide(levels[np.argsort(self._sources)], 255, dtype=np.float32)

    def pixel_values(self, images: Tensor) -> Tensor:
        """What the processor would give for `images`."""
        return (self.offset + self.span * images[:, self._sources]).to(self.model.dtype)

    def forward(self, images: Tensor) -> Tensor:
        return self.model(pixel_values=self.pixel_values(images)).logits


def encodable(texts: Any) -> list[str]:
    """Without the halves of characters that cut JSON can hold, and that tokenizers refuse."""
    return [text.encode(errors="replace").decode() for text in texts]


def _processed(processor: Any, picture: Image.Image) -> Array:
    return np.asarray(processor(picture)["pixel_values"][0]).astype(np.float32)


def _positions(model: Any) -> int:
    """How many tokens a model has positions for. RoBERTa keeps its first ones for padding."""
    positions = getattr(model.config, "max_position_embeddings", -1)
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    reserved = getattr(table, "padding_idx", None)
    return _UNLIMITED if positions < 1 else positions if reserved is None else positions - reserved - 1
