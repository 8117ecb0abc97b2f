"""Models whose output is a text for a person to judge: they generate it, extract it, or tag its words."""

import copy
import zlib
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from faultsift.core.arrays import Array, Bools
from faultsift.core.errors import FaultsiftError
from faultsift.networks.pretrained.base import TextModel, encodable
from faultsift.networks.running.device import own_random_numbers
from faultsift.networks.running.runner import Results

NEW_TOKENS = 128

_WINDOW = 384
_LONGEST_ANSWER = 30


class Decoding(NamedTuple):
    """A language model's longest reply, and how many more are sampled to find the ``agreement``."""

    max_new_tokens: int | None = None
    samples: int = 0
    seed: int = 0


class ReplyModel(TextModel):
    def reply(self, texts: Array) -> Results:
        """Each text's ``output``, and the signals that tell how likely the model found it."""
        raise NotImplementedError


class TextGenerator(ReplyModel):
    """Replies with the likeliest token at each step. A chat model gets each text as a user's message."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__(model, copy.copy(tokenizer))
        self.pads_left = not model.config.is_encoder_decoder
        self.tokenizer.truncation_side = "left" if self.pads_left else "right"
        self._room = self.limit
        ends = model.generation_config.eos_token_id
        self._ends = [] if ends is None else np.ravel(ends).tolist()
        self.configure(Decoding(min(NEW_TOKENS, self._room // 2)))

    def configure(self, decoding: Decoding) -> None:
        new_tokens, samples, seed = decoding
        self.new_tokens: int = self.new_tokens if new_tokens is None else new_tokens
        self.samples, self.seed = samples, seed
        self.limit = self._room - self.new_tokens * self.pads_left
        if min(self.limit, self.new_tokens) < 1 or samples < 0:
            raise FaultsiftError(
                f"Give from 1 to {self._room - 1:,} new tokens and 0 or more samples, not {new_tokens} and "
                f"{samples}."
            )
        self._latest = {}

    def tokenize(self, texts: Any, **options: Any) -> Any:
        if not getattr(self.tokenizer, "chat_template", None):
            return super().tokenize(texts, **options)
        chats = [[{"role": "user", "content": text}] for text in texts]
        prompts = self.tokenizer.apply_chat_template(chats, add_generation_prompt=True, tokenize=False)
        return super().tokenize(prompts, add_special_tokens=False, **options)

    def runs_alone(self, inputs: Array) -> Bools:
        """Rules about repeats and lengths would count the padding as part of the reply."""
        rules = self.model.generation_config
        counts = rules.repetition_penalty not in (None, 1) or rules.no_repeat_ngram_size or rules.min_length
        return np.full(len(inputs), bool(counts and self.pads_left) or not self.ignores_padding)

    def forward(self, batch: Tensor) -> Tensor:
        """The log-probabilities of the first tokens of each reply, side by side."""
        scores = _StepScores(whole=True)
        self._generate(batch, do_sample=False, max_new_tokens=3, min_new_tokens=3, logits_processor=[scores])
        return torch.cat(scores.steps, dim=1).clamp(min=-20)

    def reply(self, texts: Array) -> Results:
        scores = _StepScores(whole=False)
        rows = self._generate(self.encode(texts), do_sample=False, logits_processor=[scores])
        replies, steps = self._decoded(rows), torch.stack(scores.steps, dim=1).cpu().numpy()
        results = _results(replies, [logs[: len(row)] for logs, row in zip(steps, rows, strict=True)])
        cut = f"count:had replies cut at {self.new_tokens:,} tokens; --max-new-tokens allows more"
        results[cut] = np.array([row[-1] not in self._ends for row in rows])
        if self.samples:
            results["signal:agreement"] = np.array(list(map(self._agreement, texts, replies)))
        return results

    def _agreement(self, text: str, reply: str) -> float:
        """The mean share of words that sampled replies have in common with `reply`, whatever the batch."""
        with own_random_numbers(self.model.device):
            torch.manual_seed(zlib.crc32(f"{self.seed} {text}".encode(errors="replace")))
            plain = {"temperature": 1.0, "top_k": 0, "top_p": 1.0, "num_return_sequences": self.samples}
            rows = self._generate(self.encode(np.array([text], dtype=object)), do_sample=True, **plain)
        words = [each.casefold().split() for each in (reply, *self._decoded(rows))]
        return float(np.mean([SequenceMatcher(None, words[0], other, False).ratio() for other in words[1:]]))

    def _generate(self, batch: Tensor, **options: Any) -> list[list[int]]:
        """The tokens of each reply, up to and with its end mark."""
        given = self.keywords(batch.to(self.model.device))
        given.pop("token_type_ids", None)
        usual = {"max_new_tokens": self.new_tokens, "max_length": None, "num_return_sequences": 1}
        usual |= {"num_beams": 1, "pad_token_id": next(iter(self._ends), 0), "return_dict_in_generate": False}
        rows = self.model.generate(**given, **usual | options)[:, batch.shape[2] if self.pads_left else 1 :]
        return [
            row[: next((at + 1 for at, token in enumerate(row) if token in self._ends), None)]
            for row in rows.tolist()
        ]

    def _decoded(self, rows: list[list[int]]) -> list[str]:
        return [self.tokenizer.decode(row, skip_special_tokens=True).strip() for row in rows]


class _StepScores:
    """Keeps each step's log-probabilities: all of them, or the largest, since all would fill the memory."""

    def __init__(self, *, whole: bool) -> None:
        self._whole = whole
        self.steps: list[Tensor] = []

    def __call__(self, tokens: Tensor, scores: Tensor) -> Tensor:
        logs = scores.float().log_softmax(dim=1)
        self.steps.append(logs if self._whole else logs.amax(dim=1))
        return scores


class Tagger(ReplyModel):
    """Marks spans in the text, as in ``[Ada Lovelace](PER)``. A word takes the tag of its first token."""

    def reply(self, texts: Array) -> Results:
        encoded = self.tokenize(texts, truncation=True, max_length=self.limit)
        best, tags = (
            self(self.encode(texts).to(self.model.device)).float().log_softmax(dim=2).cpu().max(dim=2)
        )
        marked, logs = [], []
        for row, text in enumerate(texts):
            numbers = sorted(set(encoded.word_ids(row)) - {None}) if text.strip() else []
            firsts = [encoded.word_to_tokens(row, number).start for number in numbers]
            names = [self.config.id2label[tag] for tag in tags[row, firsts].tolist()]
            marked.append(mark_spans(text, [encoded.word_to_chars(row, number) for number in numbers], names))
            logs.append(best[row, firsts].numpy())
        return _results(marked, logs)


def mark_spans(text: str, words: list[tuple[int, int]], tags: list[str]) -> str:
    """`text` with its tagged spans marked, from each word's start and end and its BIO, BIOES or bare tag."""
    spans: list[list[Any]] = []
    open_type = None
    for (start, end), tag in zip(words, tags, strict=True):
        prefix, name = (tag[0], tag[2:]) if tag[1:2] == "-" and tag[0] in "BIESLU" else ("I", tag)
        if name == open_type and prefix in "IEL":
            spans[-1][1] = end
        elif name != "O":
            spans.append([end - len(text[start:end].lstrip()), end, name])
        open_type = name if name != "O" and prefix in "BI" else None
    for start, end, name in reversed(spans):
        text = f"{text[:start]}[{text[start:end]}]({name}){text[end:]}"
    return text


class QuestionAnswerer(ReplyModel):
    """Takes a question, an empty line and a context, and replies with a span of the context.

    A long context is read in overlapping windows. The signals are those of the span's first and last token.
    """

    def forward(self, batch: Tensor) -> Tensor:
        output = self.model(**self.keywords(batch))
        return torch.stack([output.start_logits, output.end_logits], dim=2).float()

    def count_cut(self, inputs: Array) -> int:
        return 0

    def reply(self, texts: Array) -> Results:
        windows = [self._windows(text) for text in encodable(texts)]
        rows = [tokens for each in windows for tokens, _, _ in each]
        batches = [rows] if self.ignores_padding else [[row] for row in rows]
        logits = (row for batch in batches for row in self(self.padded(batch).to(self.model.device)).cpu())
        found = [max(_best_span(next(logits), *window[1:]) for window in each) for each in windows]
        replies = [text[start:end].strip() for text, (_, start, end, _) in zip(texts, found, strict=True)]
        return _results(replies, [np.array(logs) for *_, logs in found])

    def _windows(self, text: str) -> list[tuple[Array, int, Array]]:
        """Each window's tokens, the place of its context among them, and that context's offsets in `text`."""
        question, gap, context = text.partition("\n\n")
        pair = self.tokenizer(question, context, return_offsets_mapping=True, verbose=False)
        inside = np.flatnonzero(np.array(pair.sequence_ids()) == 1)
        room = min(self.limit, _WINDOW) - (len(pair["input_ids"]) - len(inside))
        if not len(inside) or room < 2:
            raise FaultsiftError(
                f"The input {text[:40]!r} is not a short question, an empty line and a context. Write it so, "
                "or give a table with the columns question and context."
            )
        tokens = np.array([pair[name] for name in self.fields])
        offsets = np.array(pair["offset_mapping"]) + len(question + gap)
        parts = [inside[at : at + room] for at in range(0, max(1, len(inside) - room // 2), room // 2)]
        return [
            (np.delete(tokens, np.setdiff1d(inside, part), axis=1), inside[0], offsets[part])
            for part in parts
        ]


def _best_span(logits: Tensor, first: int, offsets: Array) -> tuple[float, int, int, list[float]]:
    """A window's best span: its summed logits, where it starts and ends, and both log-probabilities."""
    logits = logits[first : first + len(offsets)]
    sums = logits[:, None, 0] + logits[None, :, 1]
    allowed = torch.ones_like(sums, dtype=torch.bool).triu().tril(_LONGEST_ANSWER - 1)
    start, end = divmod(int(sums.where(allowed, -torch.inf).argmax()), len(sums))
    logs = logits.log_softmax(dim=0)
    return float(sums[start, end]), offsets[start, 0], offsets[end, 1], logs[[start, end], [0, 1]].tolist()


def _results(replies: list[str], logs: list[Array]) -> Results:
    """From the log-probabilities of each reply's tokens."""
    return {
        "output": np.array(replies, dtype=object),
        "signal:logprob_sum": np.array([each.sum() for each in logs]),
        "signal:logprob_mean": np.array([each.sum() / max(1, len(each)) for each in logs]),
        "signal:logprob_min": np.array([each.min(initial=0) for each in logs]),
    }
