"""Models whose output is a text for a person to judge: they generate it, extract it, or tag its words."""

import copy
import re
import zlib
from difflib import SequenceMatcher
from functools import cached_property, partial
from itertools import count, takewhile
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import torch
from torch import Tensor

from faultsift.core.arrays import Array, Bools, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.datasets.feed import Chat, Pair, Results, as_texts
from faultsift.networks.pretrained.base import TextModel, encodable
from faultsift.networks.running.device import own_random_numbers
from faultsift.outputs.chats import standard_messages

NEW_TOKENS = 128

_MARK = "<what the user says>"
_UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff]")
"""Thai, Lao, Japanese and Chinese, whose words a tokenizer cannot find by their spaces."""
_MOST_WIDENED = 2 * 10**9
_WINDOW = 384
_LONGEST_ANSWER = 30

_Span: TypeAlias = tuple[float, int, int, list[float]]
"""Its summed logits, where it starts and ends in the text, and both log-probabilities."""


class Decoding(NamedTuple):
    """A language model's longest reply, and how many more are sampled to find the ``agreement``."""

    max_new_tokens: int | None = None
    samples: int = 0
    seed: int = 0


class ReplyModel(TextModel):
    takes_pairs = False

    def reply(self, texts: Array) -> Results:
        """Each text's ``output``, and the signals that tell how likely the model found it."""
        raise NotImplementedError


class TextGenerator(ReplyModel):
    """Replies as ``generate`` does without sampling. A chat model gets a text as a user's message."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__(model, copy.copy(tokenizer))
        self.pads_left = not model.config.is_encoder_decoder
        self.tokenizer.truncation_side = "left" if self.pads_left else "right"
        self._room = self.limit
        self.rules = copy.deepcopy(model.generation_config)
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

    def widen(self) -> None:
        """Compute in float32, if there is room. In half precision a batch turns near ties, and so replies."""
        if self.model.num_parameters() <= _MOST_WIDENED:
            self.float()

    def chat(self, text: str) -> list[dict[str, Any]] | None:
        """The messages that `text` stands for; None for a model without a chat template."""
        if not getattr(self.tokenizer, "chat_template", None):
            return None
        if isinstance(text, Chat):
            return standard_messages(text.messages)
        return [{"role": "user", "content": encodable([text])[0]}]

    def tokenize(self, texts: Any, **options: Any) -> Any:
        if not self.chat(""):
            return super().tokenize(texts, **options)
        prompts = [self._prompt(self.chat(text)) for text in texts]
        return super().tokenize(prompts, add_special_tokens=False, **options)

    def _prompt(self, chat: Any) -> str:
        return self.tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)

    def _cut_tokens(self, texts: Array) -> list[Ints]:
        if not self.chat(""):
            return super()._cut_tokens(texts)
        rows = zip(texts, self._rows(self.tokenize(texts)), strict=True)
        return [row if row.shape[1] <= self.limit else self._shortened(text, row) for text, row in rows]

    def _shortened(self, text: str, row: Ints) -> Ints:
        """A chat loses the start of what was said, and keeps its system prompt and its template's ends."""
        system = takewhile(lambda message: message["role"] in ("system", "developer"), self.chat(text) or ())
        before, _, after = self._prompt([*system, {"role": "user", "content": _MARK}]).partition(_MARK)
        head, tail = map(
            len, self.tokenizer([before.rstrip(" "), after], add_special_tokens=False)["input_ids"]
        )
        if head + tail >= self.limit:
            raise FaultsiftError(
                f"The system prompt and the chat template fill all {self.limit:,} tokens that the model has "
                "room for. Shorten them, or lower --max-new-tokens."
            )
        return np.hstack([row[:, :head], row[:, head - self.limit :]])

    def runs_alone(self, inputs: Array) -> Bools:
        """Rules about repeats and lengths would count the padding, and a batch hides a stop string."""
        rules = self.rules
        counts = rules.repetition_penalty not in (None, 1) or rules.no_repeat_ngram_size or rules.min_length
        alone = (counts and self.pads_left) or rules.stop_strings or self._beams > 1
        return np.full(len(inputs), bool(alone) or not self.ignores_padding)

    def forward(self, batch: Tensor) -> Tensor:
        """The log-probabilities at three steps, side by side. The tokens are fixed, so none can flip."""
        fixed = next(token for token in count(len(self.tokenizer) // 2) if token not in self._ends)
        steps = {"max_new_tokens": 3, "num_beams": 1, "stop_strings": None, "output_logits": True}
        _, result = self._generate(batch, logits_processor=[partial(_only, fixed)], **steps)
        return torch.cat([step.float().log_softmax(dim=1) for step in result.logits], dim=1).clamp(min=-20)

    def reply(self, texts: Array) -> Results:
        rows, steps = self._scored(self.encode(texts))
        replies, logs = self._decoded(rows), [each[: len(row)] for each, row in zip(steps, rows, strict=True)]
        results = reply_results(replies, logs)
        cut = f"count:had replies cut at {self.new_tokens:,} tokens; --max-new-tokens allows more"
        results[cut] = np.array(list(map(self._was_cut, rows, logs)))
        if self.samples:
            results["signal:agreement"] = np.array(list(map(self._agreement, texts, replies)))
        return results

    @property
    def _beams(self) -> int:
        return self.rules.num_beams or 1

    @property
    def _ends(self) -> list[int]:
        return [] if self.rules.eos_token_id is None else np.ravel(self.rules.eos_token_id).tolist()

    def _scored(self, batch: Tensor) -> tuple[list[list[int]], Array]:
        """Each reply's tokens, and their log-probabilities before any penalty or forced mark."""
        if self._beams > 1:
            rows, result = self._generate(batch, output_logits=True)
            logs = self.model.compute_transition_scores(
                result.sequences, result.logits, result.beam_indices, normalize_logits=True
            )
            return rows, logs.float().cpu().numpy()
        chosen = ChosenTokens()
        with self.model.register_forward_hook(chosen.keep_logits):
            rows, _ = self._generate(batch, logits_processor=[chosen])
        return rows, torch.stack(chosen.logs, dim=1).cpu().numpy()

    def _was_cut(self, row: list[int], logs: Array) -> bool:
        """An end mark may be forced at the last step. It counts only if the model would have chosen it."""
        is_forced = self.rules.forced_eos_token_id is not None and logs[-1] < np.log(0.5)
        return len(row) >= self.new_tokens and bool(is_forced or row[-1] not in self._ends)

    def _agreement(self, text: str, reply: str) -> float:
        """With samples that do not depend on the batch."""
        with own_random_numbers(self.model.device):
            torch.manual_seed(zlib.crc32(f"{self.seed} {text}".encode(errors="replace")))
            plain = {"temperature": 1.0, "top_k": 0, "top_p": 1.0, "num_return_sequences": self.samples}
            rows, _ = self._generate(self.encode(as_texts([text])), do_sample=True, num_beams=1, **plain)
        return word_agreement(reply, self._decoded(rows))

    def _generate(self, batch: Tensor, **options: Any) -> tuple[list[list[int]], Any]:
        """The tokens of each reply, up to and with its end mark, and all that ``generate`` gave."""
        given, ends = self.keywords(batch.to(self.model.device)), self._ends
        given.pop("token_type_ids", None)
        usual = {name: rule for name, rule in self.rules.to_diff_dict().items() if name[0] != "_"}
        usual |= {"max_new_tokens": self.new_tokens, "max_length": None, "num_return_sequences": 1}
        usual |= {"do_sample": False, "pad_token_id": next(iter(ends), 0), "return_dict_in_generate": True}
        result = self.model.generate(**given, **usual | options, tokenizer=self.tokenizer)
        rows = result.sequences[:, batch.shape[2] if self.pads_left else 1 :].tolist()
        stops = (next((at + 1 for at, token in enumerate(row) if token in ends), None) for row in rows)
        return [row[:stop] for row, stop in zip(rows, stops, strict=True)], result

    def _decoded(self, rows: list[list[int]]) -> list[str]:
        return [self.tokenizer.decode(row, skip_special_tokens=True).strip() for row in rows]


def _only(token: int, tokens: Tensor, scores: Tensor) -> Tensor:
    return torch.nn.functional.one_hot(torch.full_like(tokens[:, 0], token), scores.shape[1]).to(scores)


class ChosenTokens:
    """Keeps the log-probability of each step's token. Every step's logits would fill the memory."""

    def __init__(self) -> None:
        self.logs: list[Tensor] = []

    def keep_logits(self, model: Any, given: Any, output: Any) -> None:
        self._latest = output.logits[:, -1].float().log_softmax(dim=1)

    def __call__(self, tokens: Tensor, scores: Tensor) -> Tensor:
        self.logs.append(self._latest.gather(1, scores.argmax(dim=1, keepdim=True))[:, 0])
        return scores


class Tagger(ReplyModel):
    """Marks spans in the text, as in ``[Ada Lovelace](PER)``.

    A word takes the tag of its first token. SentencePiece knows no words but what lies between spaces, so
    there each token keeps its own tag.
    """

    pipeline: Any = None
    """The user's own, which then has the last word on tags and spans."""

    def reply(self, texts: Array) -> Results:
        encoded = self.tokenize(texts, truncation=True, max_length=self.limit, return_offsets_mapping=True)
        best, tags = (
            self(self.encode(texts).to(self.model.device)).float().log_softmax(dim=2).cpu().max(dim=2)
        )
        marked, logs = [], []
        for row, text in enumerate(texts):
            units = self._units(encoded.encodings[row], text) if text.strip() else {}
            names = {first: self.config.id2label[int(tags[row, first])] for first in units}
            logs.append(best[row, list(units)].numpy())
            if self.pipeline is not None and units:
                units, names = self._own_tags(text, units)
            marked.append(mark_spans(text, list(units.values()), [names.get(first, "O") for first in units]))
        return reply_results(marked, logs)

    @cached_property
    def _knows_words(self) -> bool:
        return len(set(self.tokenizer("a, b", add_special_tokens=False).word_ids())) > 2

    def _units(self, encoding: Any, text: str) -> dict[int, tuple[int, int]]:
        """Where each tagged piece of `text` starts and ends, by the place of its first token."""
        units: dict[int, tuple[int, int]] = {}
        first, last_word = 0, None
        tokens = zip(encoding.word_ids, encoding.tokens, encoding.offsets, strict=True)
        for place, (word, token, (start, end)) in enumerate(tokens):
            if word is None:
                continue
            joins = self._knows_words and word == last_word and not _UNSPACED.match(text, start)
            if units and (joins or start < units[first][1]):  # the bytes of one character share its place
                units[first] = units[first][0], end
            else:
                first, units[place] = place, (start, start if token == "\u2581" else end)
            last_word = word
        return units

    def _own_tags(self, text: str, units: dict[int, tuple[int, int]]) -> tuple[Any, dict[int, str]]:
        """The pipeline gives whole spans if it has an aggregation strategy, and otherwise tokens."""
        found = self.pipeline(encodable([text])[0])
        if not found or "entity" in found[0]:
            return units, {token["index"]: token["entity"] for token in found}
        spans = {place: (span["start"], span["end"]) for place, span in enumerate(found)}
        return spans, {place: f"B-{span['entity_group']}" for place, span in enumerate(found)}


def mark_spans(text: str, words: list[tuple[int, int]], tags: list[str]) -> str:
    """`text` with its tagged spans marked, from each word's start and end and its BIO, BIOES or bare tag."""
    spans: list[list[Any]] = []
    open_type = None
    for (start, end), tag in zip(words, tags, strict=True):
        prefix, name = (tag[0], tag[2:]) if tag[1:2] == "-" and tag[0] in "BIESLU" else ("I", tag)
        if name == open_type and prefix in "IEL":
            spans[-1][1] = end
        elif name != "O":
            spans.append([start, end, name])
        open_type = name if name != "O" and prefix in "BI" else None
    following = len(text)
    for start, end, name in reversed(spans):
        if words_in := text[start : min(end, following)].strip():
            following = text.index(words_in, start)
            text = f"{text[:following]}[{words_in}]({name}){text[following + len(words_in) :]}"
    return text


class QuestionAnswerer(ReplyModel):
    """Takes a question, an empty line and a context, and replies with a span of the context.

    A long context is read in overlapping windows. The signals are those of the span's first and last token.
    A model abstains by pointing at its class mark in every window, and then its reply is empty.
    """

    reads_pairs = True

    def forward(self, batch: Tensor) -> Tensor:
        output = self.model(**self.keywords(batch))
        return torch.stack([output.start_logits, output.end_logits], dim=2).float()

    def count_cut(self, inputs: Array) -> int:
        return 0

    def reply(self, texts: Array) -> Results:
        windows = [self._windows(text) for text in texts]
        rows = [tokens for each in windows for tokens, _, _ in each]
        batches = [rows] if self.ignores_padding else [[row] for row in rows]
        logits = (row for batch in batches for row in self(self.padded(batch).to(self.model.device)).cpu())
        replies, logs, silent = [], [], []
        for text, each in zip(texts, windows, strict=True):
            spans, blanks = zip(*(self._choices(next(logits), *window) for window in each), strict=True)
            _, start, end, chosen = max(max(spans), min(blanks))
            replies.append(text[start:end].strip())
            logs.append(np.array(chosen))
            silent.append(np.exp(sum(min(blanks)[3])))
        return reply_results(replies, logs) | {"signal:no_answer": np.array(silent)}

    def _choices(self, logits: Tensor, tokens: Array, first: int, offsets: Array) -> tuple[_Span, _Span]:
        """A window's best span, and its "no answer"."""
        mark = self.tokenizer.cls_token_id if self.tokenizer.cls_token else self.tokenizer.bos_token_id
        marks = np.flatnonzero(tokens[0] == mark)
        blank = logits[marks[0]] if len(marks) else torch.full((2,), -torch.inf)
        logits = logits[first : first + len(offsets)]
        sums = logits[:, None, 0] + logits[None, :, 1]
        allowed = torch.ones_like(sums, dtype=torch.bool).triu().tril(_LONGEST_ANSWER - 1)
        start, end = divmod(int(sums.where(allowed, -torch.inf).argmax()), len(sums))
        logs = torch.cat([logits, blank[None]]).log_softmax(dim=0)
        span = (
            float(sums[start, end]),
            offsets[start, 0],
            offsets[end, 1],
            logs[[start, end], [0, 1]].tolist(),
        )
        return span, (float(blank.sum()), 0, 0, logs[-1].tolist())

    def _windows(self, text: str) -> list[tuple[Array, int, Array]]:
        """Each window's tokens, the place of its context among them, and that context's offsets in `text`."""
        question, context = encodable(text.parts if isinstance(text, Pair) else text.partition("\n\n")[::2])
        pair = self.tokenizer(question, context, return_offsets_mapping=True, verbose=False)
        inside = np.flatnonzero(np.array(pair.sequence_ids()) == 1)
        room = min(self.limit, _WINDOW) - (len(pair["input_ids"]) - len(inside))
        if not len(inside) or room < 2:
            raise FaultsiftError(
                f"The input {text[:40]!r} is not a short question, an empty line and a context. Write it so, "
                "or give a table with the columns question and context."
            )
        tokens = np.array([pair[name] for name in self.fields])
        offsets = np.array(pair["offset_mapping"]) + len(text) - len(context)
        parts = [inside[at : at + room] for at in range(0, max(1, len(inside) - room // 2), room // 2)]
        return [
            (np.delete(tokens, np.setdiff1d(inside, part), axis=1), inside[0], offsets[part])
            for part in parts
        ]


def word_agreement(reply: str, samples: list[str]) -> float:
    """The mean share of words that sampled replies have in common with `reply`."""
    words, *others = (each.casefold().split() for each in (reply, *samples))
    return float(np.mean([SequenceMatcher(None, words, other, False).ratio() for other in others]))


def reply_results(replies: list[str], logs: list[Array]) -> Results:
    """From the log-probabilities of each reply's tokens."""
    return {
        "output": np.array(replies, dtype=object),
        "signal:logprob_sum": np.array([each.sum() for each in logs]),
        "signal:logprob_mean": np.array([each.sum() / max(1, len(each)) for each in logs]),
        "signal:logprob_min": np.array([each.min(initial=0) for each in logs]),
    }
