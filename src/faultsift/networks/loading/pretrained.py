"""Loading a transformers model, and joining it to its tokenizer or image processor."""

import re
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from faultsift.core.errors import FaultsiftError, listing
from faultsift.networks.hub import from_pretrained, load_transformers
from faultsift.networks.pretrained.base import ImageModel, Pretrained, TextModel
from faultsift.networks.pretrained.detector import Detector
from faultsift.networks.pretrained.replies import QuestionAnswerer, Tagger, TextGenerator
from faultsift.networks.pretrained.transcriber import Transcriber
from faultsift.networks.running.logits import classes_of, declared_task, task_kind
from faultsift.outputs.classes import numbered

_HEADS: dict[str, tuple[str, Callable[[Any, Any], Pretrained]]] = {
    "CTC": ("CTC", Transcriber),
    "SpeechSeq2Seq": ("SPEECH_SEQ_2_SEQ", Transcriber),
    "TokenClassification": ("TOKEN_CLASSIFICATION", Tagger),
    "QuestionAnswering": ("QUESTION_ANSWERING", QuestionAnswerer),
    "Seq2SeqLM": ("SEQ_TO_SEQ_CAUSAL_LM", TextGenerator),
    "CausalLM": ("CAUSAL_LM", TextGenerator),
    "ObjectDetection": ("OBJECT_DETECTION", Detector),
}
"""For each head but a classifier's, its name in transformers' lists of models, and what runs it."""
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
    head, runner = _head(config.architectures or [])
    takes_images = type(config) in transformers.MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING
    head = head or f"{'Image' if takes_images else 'Sequence'}Classification"
    model, missing = load_transformers(getattr(transformers, f"AutoModelFor{head}"), name, config=config)
    if any(not (runner is Transcriber and _UNUSED.search(weight)) for weight in missing):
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
    if name and _runner(model) is Transcriber:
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
    if runner := _runner(model):
        return runner(model, processor)
    classes = classes_of(model) or numbered(max(2, model.config.num_labels))
    classes = () if "value" in task_kind(declared_task(model)).holds else classes
    return (ImageModel if model.main_input_name == "pixel_values" else TextModel)(model, processor, classes)


def _check_supported(name: str, classes: list[str]) -> None:
    import transformers

    known = [kind for kind in classes if kind in dir(transformers)]
    classifies = any(
        "ForSequenceClassification" in kind or "ForImageClassification" in kind for kind in known
    )
    if known and not (classifies or _head(known)[0]):
        raise FaultsiftError(
            f"{name} is a {listing(known)}, without a trained head that classifies texts or pictures, tags, "
            "detects, transcribes, answers or generates text. Capture a function that calls it, or use it "
            "with `faultsift encode`."
        )


def _head(classes: list[str]) -> tuple[str, Any]:
    """The head of a model that is of these classes, and what runs it; nothing for a classifier."""
    from transformers.models.auto import modeling_auto

    if "VisionEncoderDecoderModel" in classes:  # the others that turn pictures into text need a prompt
        return "ImageTextToText", Transcriber
    for head, (listed, runner) in _HEADS.items():
        if any(
            name in classes for name in getattr(modeling_auto, f"MODEL_FOR_{listed}_MAPPING_NAMES").values()
        ):
            return head, runner
    return "", None


def _runner(model: Any) -> Any:
    return _head([kind.__name__ for kind in type(model).__mro__])[1]
