"""Pretrained encoders: any transformers model, with the steps that sentence-transformers saved beside it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from faultsift.core.arrays import Array, Floats
from faultsift.core.errors import FaultsiftError, listing
from faultsift.datasets.feed import Advance
from faultsift.datasets.pictures import as_planes
from faultsift.networks.hub import from_pretrained, load_transformers, model_file
from faultsift.networks.loading.encoder_names import model_settings
from faultsift.networks.loading.pretrained import load_processor
from faultsift.networks.loading.quantised import SMALL
from faultsift.networks.loading.weights import load_weights
from faultsift.networks.modules.textnets import mean_over
from faultsift.networks.pretrained.base import ImageModel, TextModel
from faultsift.networks.running.runner import Runner

POOLINGS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "cls": lambda states, real: states[:, 0],
    "max": lambda states, real: states.masked_fill(real[..., None] == 0, -torch.inf).amax(dim=1),
    "mean": mean_over,
    "mean_sqrt_len": lambda states, real: mean_over(states, real) * real.sum(dim=1, keepdim=True).sqrt(),
    "weightedmean": lambda states, real: mean_over(states, real * real.cumsum(dim=1)),
    "lasttoken": lambda states, real: states[range(len(states)), real.sum(dim=1) - 1],
}


class TextEncoder(TextModel):
    """The mean of a text's last states, unless a sentence-transformers model's files set these otherwise."""

    takes_pairs = False

    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__(model, tokenizer)
        self.prompt, self.lower_case = "", False
        self.poolings, self.head = ["mean"], nn.Sequential()

    def tokenize(self, texts: Any, **options: Any) -> Any:
        texts = [self.prompt + text for text in texts]
        return super().tokenize([text.lower() for text in texts] if self.lower_case else texts, **options)

    def forward(self, batch: Tensor) -> Tensor:
        given = self.keywords(batch)
        states = self.model(**given).last_hidden_state
        real = given.get("attention_mask", torch.ones_like(given["input_ids"]))
        return self.head(torch.cat([POOLINGS[mode](states, real) for mode in self.poolings], dim=1))


class UnitLength(nn.Module):
    def forward(self, vectors: Tensor) -> Tensor:
        return nn.functional.normalize(vectors)


class ImageEncoder(ImageModel):
    """A picture's pooled last state. DINOv2 takes any size, and sees small pictures whole, at 168 pixels."""

    def prepare_picture(self, picture: Image.Image) -> Array:
        if self.config.model_type.startswith("dinov2") and max(picture.size) <= SMALL:
            enlarged = picture.resize((SMALL, SMALL), Image.Resampling.BICUBIC)
            return as_planes(enlarged)
        return super().prepare_picture(picture.convert("L") if self.blueprint.shape[0] == 1 else picture)

    def forward(self, images: Tensor) -> Tensor:
        output = self.model(pixel_values=self.pixel_values(images))
        if getattr(output, "pooler_output", None) is not None:
            return output.pooler_output.flatten(1)
        states = output.last_hidden_state
        return states.mean(dim=(2, 3)) if states.ndim == 4 else states.mean(dim=1)


class RunningEncoder(Runner):
    """Gives inputs their vectors, in batches."""

    def __call__(self, inputs: Any, advance: Advance) -> Floats:
        found = self.collect(
            np.asarray(inputs), lambda part: {"vectors": self.model(self.batch(part))}, advance
        )
        return found["vectors"]

    def prepare_picture(self, picture: Image.Image) -> Array:
        return self.model.prepare_picture(picture)  # type: ignore[operator]


def load_encoder(name: str, modality: str) -> TextEncoder | ImageEncoder:
    """The encoder of ``text`` or ``image`` inputs in a folder or on the hub. CLIP and its like have both."""
    import transformers

    config = from_pretrained(transformers.AutoConfig, name)
    if hasattr(config, "mask_ratio"):  # a masked autoencoder would see a random quarter of each picture
        config.mask_ratio = 0.0
    only_encodes = modality == "text" and type(config) in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING
    loader = transformers.AutoModelForTextEncoding if only_encodes else transformers.AutoModel
    model, missing = load_transformers(loader, name, config=config, dtype=torch.float32)
    if untrained := sorted(key for key in missing if not key.startswith("pooler.")):
        raise FaultsiftError(f"{name} has no weights for {listing(untrained)}. Name a trained encoder.")
    if missing:
        model.pooler = None  # it would be random
    if hasattr(model, "text_model") and hasattr(model, "vision_model"):
        model = model.text_model if modality == "text" else model.vision_model
    elif getattr(config, "is_encoder_decoder", False) and not only_encodes:
        model = model.get_encoder()
    if model.main_input_name != ("input_ids" if modality == "text" else "pixel_values"):
        inputs = "texts" if modality == "text" else "pictures"
        raise FaultsiftError(f"The inputs are {inputs}, which {name} does not encode. Name another encoder.")
    if modality == "image":
        return ImageEncoder(model, load_processor(model, name))
    encoder = TextEncoder(model, load_processor(model, name))
    for step in model_settings(name, "modules.json"):
        _add_step(encoder, name, step["type"].rpartition(".")[2], step["path"])
    return encoder


def _add_step(encoder: TextEncoder, name: str, step: str, folder: str) -> None:
    settings = model_settings(name, f"{folder}/config.json") if step in ("Pooling", "Dense") else {}
    if step in ("Pooling", "Dense") and not settings:
        raise FaultsiftError(f"{name} lacks {folder}/config.json, its {step} step. Copy the whole model.")
    if step == "Transformer":
        reading = model_settings(name, "sentence_bert_config.json")
        prompting = model_settings(name, "config_sentence_transformers.json")
        encoder.limit = min(reading.get("max_seq_length") or encoder.limit, encoder.limit)
        encoder.lower_case = reading.get("do_lower_case", False)
        encoder.prompt = (prompting.get("prompts") or {}).get(prompting.get("default_prompt_name"), "")
    elif step == "Pooling" and (settings.get("include_prompt", True) or not encoder.prompt):
        encoder.poolings = _pooling_modes(settings)
    elif step == "Normalize":
        encoder.head.append(UnitLength())
    elif step == "Dense" and (weights := _weights(name, folder)) and not settings.get("use_residual"):
        linear = nn.Linear(settings["in_features"], settings["out_features"], settings["bias"])
        load_weights(nn.ModuleDict({"linear": linear}), weights)
        encoder.head.extend([linear, getattr(nn, settings["activation_function"].rpartition(".")[2])()])
    else:
        raise FaultsiftError(
            f"{name} has a {step} step that faultsift cannot follow. Run it with sentence-transformers in a "
            "function, and name that as the encoder: package.module:function."
        )


def _weights(name: str, folder: str) -> Any:
    return model_file(name, f"{folder}/model.safetensors") or model_file(name, f"{folder}/pytorch_model.bin")


def _pooling_modes(settings: dict[str, Any]) -> list[str]:
    """Newer files name their modes, and older ones have a flag for each."""
    if named := settings.get("pooling_mode"):
        return [mode.removesuffix("_tokens") for mode in ([named] if isinstance(named, str) else named)]
    flags = {key.removesuffix("_tokens").removesuffix("_token") for key, on in settings.items() if on}
    return [mode for mode in POOLINGS if f"pooling_mode_{mode}" in flags] or ["mean"]
