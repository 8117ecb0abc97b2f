"""Loading a transformers model, and joining it to its tokenizer or image processor."""

import re
import sys
from types import SimpleNamespace
from typing import Any

from faultsift.core.errors import FaultsiftError, listing
from faultsift.networks.hub import from_pretrained, load_transformers
from faultsift.networks.pretrained.base import ImageModel, Pretrained, TextModel
from faultsift.networks.pretrained.detector import Detector
from faultsift.networks.pretrained.replies import QuestionAnswerer, ReplyModel, Tagger, TextGenerator
from faultsift.networks.pretrained.transcriber import Transcriber
from faultsift.networks.running.logits import classes_of, declared_task, task_kind
from faultsift.outputs.classes import numbered

_REPLYING: dict[str, tuple[str, type[ReplyModel]]] = {
    "TokenClassification": ("TOKEN_CLASSIFICATION", Tagger),
    "QuestionAnswering": ("QUESTION_ANSWERING", QuestionAnswerer),
    "Seq2SeqLM": ("SEQ_TO_SEQ_CAUSAL_LM", TextGenerator),
    "CausalLM": ("CAUSAL_LM", TextGenerator),
}
"""For each head, its name in transformers' lists of models, and what runs it."""
_TRANSCRIBING = {"CTC": "CTC", "SpeechSeq2Seq": "SPEECH_SEQ_2_SEQ"}
_UNUSED = re.compile(r"masked_spec_embed|^encoder\.pooler\.")
"""Weights that a transcriber's files may lack, since it does not use them."""


def is_transformers(model: object) -> bool:
    """Whether `model` is a transformers model. This does not import the library."""
    loaded = sys.modules.get("transformers.modeling_utils")
    return loaded is not None and isinstance(model, loaded.PreTrainedModel)


def load_pretrained(name: str) -> Pretrained:
    """The model in a folder or on the hub, with the head that it was trained with."""
    import transformers

    config = from_pretrained(transformers.AutoConfig, name)
    _check_supported(name, config.architectures or [])
    takes_images = type(config) in transformers.MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING
    head = (
        (transcribes := _transcribing_head(config.architectures or []))
        or _replying_head(config.architectures or [])
        or _detecting_head(config.architectures or [])
        or f"{'Image' if takes_images else 'Sequence'}Classification"
    )
    model, missing = load_transformers(getattr(transformers, f"AutoModelFor{head}"), name, config=config)
    if any(not (transcribes and _UNUSED.search(weight)) for weight in missing):
        raise FaultsiftError(
            f"{name} is a {listing(config.architectures or []) or 'model'} without a trained head, so its "
            "answers would be random. Name a fine-tuned model, or use this one with `faultsift encode`."
        )
    return wrap_pretrained(model, load_processor(model, name))


def load_processor(model: Any, name: str) -> Any:
    """The tokenizer or image processor that is saved with the model `name`."""
    from transformers import AutoFeatureExtractor, AutoTokenizer
    from transformers.models.auto.image_processing_auto import AutoImageProcessor

    takes_images = model.main_input_name == "pixel_values"
    if name and _transcribing_head([kind.__name__ for kind in type(model).__mro__]):
        # For older models, AutoProcessor gives only one of the two.
        reader = from_pretrained(AutoImageProcessor if takes_images else AutoFeatureExtractor, name)
        tokenizer = from_pretrained(AutoTokenizer, name)
        return SimpleNamespace(tokenizer=tokenizer, image_processor=reader, feature_extractor=reader)
    what = "image processor" if takes_images else "tokenizer"
    processor: Any = name and from_pretrained(AutoImageProcessor if takes_images else AutoTokenizer, name)
    if not name or (not takes_images and len(processor) <= len(processor.all_special_ids)):  # made of nothing
        raise FaultsiftError(
            f"{name or 'The model'} has no {what}. Save it beside the model, or pass it as preprocess= in "
            "Python."
        )
    return processor


def wrap_pretrained(model: Any, processor: Any = None) -> Pretrained:
    """A transformers model with its tokenizer or image processor, by default from where the model came."""
    if type(model).__module__.startswith("transformers."):
        _check_supported("The model", [type(model).__name__])
    processor = load_processor(model, model.name_or_path) if processor is None else processor
    if _transcribing_head([kind.__name__ for kind in type(model).__mro__]):
        return Transcriber(model, processor)
    if head := _replying_head([kind.__name__ for kind in type(model).__mro__]):
        return _REPLYING[head][1](model, processor)
    if _detecting_head([kind.__name__ for kind in type(model).__mro__]):
        return Detector(model, processor)
    classes = classes_of(model) or numbered(max(2, model.config.num_labels))
    classes = () if "value" in task_kind(declared_task(model)).holds else classes
    return (ImageModel if model.main_input_name == "pixel_values" else TextModel)(model, processor, classes)


def _check_supported(name: str, classes: list[str]) -> None:
    import transformers

    known = [kind for kind in classes if kind in dir(transformers)]
    classifies = any(
        "ForSequenceClassification" in kind or "ForImageClassification" in kind for kind in known
    )
    if known and not (
        classifies or _replying_head(known) or _detecting_head(known) or _transcribing_head(known)
    ):
        raise FaultsiftError(
            f"{name} is a {listing(known)}, without a trained head that classifies texts or pictures, tags, "
            "detects, transcribes, answers or generates text. Capture a function that calls it, or use it "
            "with `faultsift encode`."
        )


def _detecting_head(classes: list[str]) -> str | None:
    finds = any(name.endswith("ForObjectDetection") for name in classes)
    return "ObjectDetection" if finds else None


def _transcribing_head(classes: list[str]) -> str | None:
    from transformers.models.auto import modeling_auto

    for head, listed in _TRANSCRIBING.items():
        if set(classes) & set(getattr(modeling_auto, f"MODEL_FOR_{listed}_MAPPING_NAMES").values()):
            return head
    return "ImageTextToText" if "VisionEncoderDecoderModel" in classes else None


def _replying_head(classes: list[str]) -> str | None:
    from transformers.models.auto import modeling_auto

    for head, (listed, _) in _REPLYING.items():
        known = getattr(modeling_auto, f"MODEL_FOR_{listed}_MAPPING_NAMES").values()
        if any(name in known for name in classes):
            return head
    return None
