"""Tiny transformers models with random weights, and a tokenizer for them."""

import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers.models.auto.image_processing_auto import AutoImageProcessor

WORDS = [
    "<s>",
    "<pad>",
    "</s>",
    "<unk>",
    "good",
    "bad",
    "film",
    "very",
    "Ada",
    "met",
    "Bob",
    "in",
    "Rome",
    "?",
]
TEXTS = ["good film", "very " * 9 + "bad", "bad", "good </s> bad film", "very good <pad> film", "film film ?"]

_SIZES = {
    **dict.fromkeys(["hidden_size", "d_model", "embedding_size", "intermediate_size", "d_ff", "d_inner"], 16),
    **dict.fromkeys(["encoder_ffn_dim", "decoder_ffn_dim", "hidden_dim", "pooler_hidden_size"], 16),
    **dict.fromkeys(["num_hidden_layers", "decoder_layers", "num_decoder_layers"], 1),
    **dict.fromkeys(["num_attention_heads", "decoder_attention_heads", "num_key_value_heads"], 2),
    **dict.fromkeys(["head_dim", "d_head", "d_kv"], 8),
    **dict.fromkeys(["initializer_range", "init_std"], 0.5),
}


def tokenizer(**options):
    words = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    words.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", "<s> $A </s> $B </s>", [("<s>", 0), ("</s>", 2)]
    )
    marks = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>", "unk_token": "<unk>"}
    return transformers.PreTrainedTokenizerFast(tokenizer_object=words, **marks | options)


def tiny(kind, head, **options):
    """The architecture `kind` under ``AutoModel<head>``."""
    usual = transformers.AutoConfig.for_model(kind)
    sizes = {name: size for name, size in _SIZES.items() if hasattr(usual, name)}
    marks = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 1}
    text = {"vocab_size": len(WORDS), **marks} if hasattr(usual, "vocab_size") else {}
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **sizes | text | options)
    return getattr(transformers, f"AutoModel{head}").from_config(config).eval()


def real(loader, name):
    """What `loader` makes of a model on the hub. Where that is out of reach, the test is skipped."""
    try:
        return loader.from_pretrained(name)
    except OSError:
        pytest.skip(f"{name} cannot be fetched")


def processor_in(folder):
    """As a user would get it: torchvision's, where that is installed, resizes a little differently."""
    return AutoImageProcessor.from_pretrained(folder)


def saved(folder, model, processor=None):
    model.save_pretrained(folder)
    (tokenizer() if processor is None else processor).save_pretrained(folder)
    return folder
