"""A transformers model that writes down speech, or the text in a picture."""

from typing import Any

import numpy as np
import torch

from faultsift.core.arrays import Array
from faultsift.core.errors import FaultsiftError
from faultsift.networks.hub import quiet_transformers
from faultsift.networks.pretrained.base import Pretrained
from faultsift.networks.pretrained.replies import NEW_TOKENS, ChosenTokens
from faultsift.outputs.pictures import PICTURE_SUFFIXES, SOUND_SUFFIXES

_READERS = {True: "image_processor", False: "feature_extractor"}
_SHORTEST = 0.1
"""Seconds. A shorter clip is padded with silence, since it would not fill the first convolutions."""


class Transcriber(Pretrained):
    """Whisper, wav2vec2, TrOCR and their like. It takes one input at a time, since padding changes a text."""

    def __init__(self, model: Any, processor: Any) -> None:
        super().__init__(model, (), ())
        sees = model.main_input_name == "pixel_values"
        if not all(hasattr(processor, part) for part in ("tokenizer", _READERS[sees])):
            raise FaultsiftError("The model needs its whole processor. Give an AutoProcessor as preprocess=.")
        self._reader, self._tokenizer = getattr(processor, _READERS[sees]), processor.tokenizer
        self.suffixes = PICTURE_SUFFIXES if sees else SOUND_SUFFIXES
        self.rate: int | None = None if sees else self._reader.sampling_rate
        rules = getattr(model, "generation_config", None)
        is_limited = rules is None or rules.max_new_tokens or (rules.max_length or 0) > NEW_TOKENS
        self.new_tokens = None if is_limited else NEW_TOKENS  # the library's default would cut a line short
        self._pipeline: Any = None
        self._options: dict[str, Any] = {}
        self._is_checked = False

    def follow(self, pipeline: Any, options: dict[str, Any]) -> None:
        """Leave the texts to the user's own `pipeline`, and score them in its language."""
        self._pipeline = pipeline
        self._options = {name: options[name] for name in ("language", "task") if name in options}

    def transcribe(self, given: Any) -> tuple[str, Array]:
        """The text in a picture, or in samples at `rate`, and the log-probabilities of its tokens."""
        inputs = self._inputs(given)
        with torch.no_grad(), quiet_transformers():  # Whisper warns of its own settings for every clip
            text, logs = self._generated(inputs) if self.model.can_generate() else self._aligned(inputs)
        if self._pipeline is not None:
            text = self._pipeline({"raw": given, "sampling_rate": self.rate})["text"]
        return text.strip(), logs

    def _inputs(self, given: Any) -> dict[str, Any]:
        options: dict[str, Any] = {}
        if self.rate:
            given = np.pad(given, (0, max(0, int(_SHORTEST * self.rate) - len(given))))
            options["sampling_rate"] = self.rate
        if window := getattr(self._reader, "n_samples", None):
            options["return_attention_mask"] = True
        if is_long := window and len(given) > window:  # Whisper would drop all after 30 seconds
            options |= {"truncation": False, "padding": "longest"}
        inputs = self._reader(given, return_tensors="pt", **options).to(self.model.device, self.model.dtype)
        return {**inputs, "return_timestamps": True} if is_long else {**inputs}

    def _aligned(self, inputs: dict[str, Any]) -> tuple[str, Array]:
        """A CTC model's likeliest token in each frame. Each run of one token counts by its surest frame."""
        best, tokens = self.model(**inputs).logits[0].float().log_softmax(dim=1).cpu().max(dim=1)
        starts = np.flatnonzero(np.diff(tokens.numpy(), prepend=-1))
        return self._tokenizer.decode(tokens), np.maximum.reduceat(best.numpy(), starts)

    def _generated(self, inputs: dict[str, Any]) -> tuple[str, Array]:
        """The log-probabilities are those of greedy decoding, even where beams write the text."""
        chosen = ChosenTokens()
        with self.model.register_forward_hook(chosen.keep_logits):
            text = self._written(inputs, num_beams=1, logits_processor=[chosen])
        if self._pipeline is None and (self.model.generation_config.num_beams or 1) > 1:
            text = self._written(inputs)
        elif self._pipeline is None and not self._is_checked and (own := self._written(inputs)) != text:
            raise FaultsiftError(f"the model itself writes {own!r}, and faultsift {text!r}")
        self._is_checked = True
        return text, torch.cat(chosen.logs).cpu().numpy()

    def _written(self, inputs: dict[str, Any], **options: Any) -> str:
        options |= {"max_new_tokens": self.new_tokens, "max_length": None} if self.new_tokens else {}
        (tokens,) = self.model.generate(**inputs, do_sample=False, **self._options, **options)
        return str(self._tokenizer.decode(tokens, skip_special_tokens=True))
