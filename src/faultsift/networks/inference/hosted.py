"""The replies of a hosted model, as capture asks for them."""

import numpy as np

from faultsift.core.errors import FaultsiftError
from faultsift.datasets.feed import Advance, Chat, Chunk, Results
from faultsift.grading.hosted import CUT, FAILED, REFUSED, HostedModel, Reply
from faultsift.networks.pretrained.replies import Decoding, reply_results, word_agreement
from faultsift.outputs.chats import standard_messages


class HostedPredictor:
    """Asks for each reply at temperature 0, and for each sample at 1. A refused input has no reply."""

    def __init__(self, model: HostedModel, task: str | None, decoding: Decoding) -> None:
        self.model, self.task = model, task
        longest, samples, seed = decoding
        limit = {} if longest is None else {"max_tokens": longest}
        self._ways = [limit | {"temperature": 0, "logprobs": True}]
        self._ways += [limit | {"temperature": 1, "seed": seed * samples + at} for at in range(samples)]
        self._has_logprobs: bool | None = None

    def run(self, chunk: Chunk, advance: Advance) -> Results:
        if not chunk.is_text:
            raise FaultsiftError("A hosted model takes texts or chats. Name their column with --text-column.")
        chats = [
            standard_messages(text.messages)
            if isinstance(text, Chat)
            else [{"role": "user", "content": text}]
            for text in chunk.inputs
        ]
        arriving = self.model.ask([{"messages": chat, **way} for chat in chats for way in self._ways])
        rows = []
        for _ in chats:
            rows.append([next(arriving) for _ in self._ways])
            advance(1)
        for row, replies in enumerate(rows):
            if failed := [each.text for each in replies if each.finish_reason == FAILED]:
                raise self.model.error(f"for {chunk.place(row)}, {failed[0]}")
        return self._results(rows)

    def _results(self, rows: list[list[Reply]]) -> Results:
        texts = [["" if each.finish_reason == REFUSED else each.text for each in row] for row in rows]
        replies = [row[0] for row in rows]
        logs = [np.array(each.logprobs or [np.nan]) for each in replies]
        results = reply_results([row[0] for row in texts], logs)
        if self._has_logprobs is None:  # every chunk must have the same columns
            self._has_logprobs = any(each.logprobs for each in replies)
        if not self._has_logprobs:
            results = {"output": results["output"]}
        if self._ways[1:]:
            results["signal:agreement"] = np.array([word_agreement(row[0], row[1:]) for row in texts])
        for name in ("prompt_tokens", "completion_tokens", "latency"):
            results[f"attribute:{name}"] = np.array([getattr(each, name) for each in replies], dtype=float)
        endings = results["attribute:finish_reason"] = np.array([each.finish_reason for each in replies])
        results["count:had replies cut short; --max-new-tokens sets the limit"] = endings == CUT
        results["count:were refused by the server, and have empty replies"] = endings == REFUSED
        return results
