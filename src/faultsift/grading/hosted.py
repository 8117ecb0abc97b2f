"""A model on a server that speaks OpenAI's chat protocol, asked through the official client.

Each reply is saved as it arrives, under a digest of its request, until the run's results are kept. So a run
that is cut short, wherever it was writing to, pays again only for the requests that were under way.
"""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from multiprocessing.pool import ThreadPool
from typing import Any, NamedTuple

from faultsift.core.errors import FaultsiftError
from faultsift.core.guard import state_folder
from faultsift.core.keys import digest
from faultsift.core.progress import note
from faultsift.core.wording import counted
from faultsift.outputs.chats import reply as reply_text
from faultsift.outputs.texts import writable

PREFIX = "openai:"
CUT, REFUSED, FAILED = "length", "refused", "failed"
"""Why a reply ended: at the limit of tokens; the server would not take the input; or no reply came."""

_VERSION = 1
_RETRIES = 5
_MOST_FAILURES = 8
"""After so many requests in a row have failed, the server is taken to be down."""
_OPTIONAL = ("logprobs", "temperature", "seed")


class ServerError(FaultsiftError):
    """A problem of the server's, and not of one input."""


class Reply(NamedTuple):
    text: str
    """What the model said, or else what went wrong."""
    finish_reason: str
    logprobs: list[float] | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    latency: float | None = None
    """In milliseconds, without earlier attempts and the waits between them."""


class HostedModel:
    """The client finds the server and the key in the environment, and retries as the server tells it to."""

    def __init__(self, name: str) -> None:
        if not name.strip():
            raise FaultsiftError("Name the server's model, as in openai:gpt-4o-mini.")
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not key and not os.environ.get("OPENAI_BASE_URL"):
            raise FaultsiftError(
                f"{PREFIX}{name} needs OPENAI_API_KEY, or OPENAI_BASE_URL for your own server."
            )
        from openai import OpenAI

        self.name, self._workers = name, int(_setting("FAULTSIFT_REQUESTS", 8))
        self._client = OpenAI(
            api_key=key or "none", max_retries=_RETRIES, timeout=_setting("FAULTSIFT_TIMEOUT", 300.0)
        )
        self._folder = state_folder() / "replies"
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        self._replies: dict[str, Reply] = {}
        self._resumed: set[str] = set()
        self._unsupported: set[str] = set()
        self._answered = self._failures = 0
        self._problem: str | None = None
        """Why no more requests are sent."""

    def ask(self, requests: Sequence[dict[str, Any]]) -> Iterator[Reply]:
        """The reply to each request, in order. They run side by side, and equal ones are sent once."""
        keys = [digest([_VERSION, str(self._client.base_url), self.name, each]) for each in requests]
        new = {key: each for key, each in zip(keys, requests, strict=True) if key not in self._replies}
        with ThreadPool(self._workers) as threads:  # unlike an executor's, these do not outlast Ctrl-C
            arriving = zip(new, threads.imap(self._saved_or_sent, new.items()), strict=True)
            for count, key in enumerate(keys, 1):
                if key not in self._replies:
                    self._replies.update([next(arriving)])
                if self._problem or (count == len(keys) and not self._answered):
                    self._replies.update(arriving)  # those under way are paid for
                    raise self.error(self._problem or self._replies[key].text)
                yield self._replies[key]

    def error(self, problem: str) -> ServerError:
        saved = f" The same command resumes after the {self._answered:,} saved." if self._answered else ""
        return ServerError(
            f"{PREFIX}{self.name} at {self._client.base_url.netloc.decode()}: {problem}{saved}"
        )

    def finish(self) -> None:
        """Sum up, now that the results are kept. The saved replies go, unless some are still to be had."""
        replies = self._replies.values()
        tokens = sum((each.prompt_tokens or 0) + (each.completion_tokens or 0) for each in replies)
        said = [f"{PREFIX}{self.name} answered {counted(self._answered, 'request')}, in {tokens:,} tokens."]
        if self._resumed:
            said.append(f"An earlier run had saved {len(self._resumed):,} of them.")
        if self._unsupported & set(_OPTIONAL):
            said.append(f"It takes no {' or '.join(sorted(self._unsupported & set(_OPTIONAL)))}.")
        for ending in (REFUSED, FAILED):
            if texts := [each.text for each in replies if each.finish_reason == ending]:
                said.append(f"Another {len(texts):,} {ending}: {Counter(texts).most_common(1)[0][0]}")
        if any(each.finish_reason == FAILED for each in replies):
            said.append("The same command asks for only those.")
        else:
            for key in self._replies:
                (self._folder / key).unlink(missing_ok=True)
        note(" ".join(said))

    def _saved_or_sent(self, item: tuple[str, dict[str, Any]]) -> Reply:
        key, request = item
        with suppress(OSError, ValueError, TypeError):  # there is none, or it is torn
            reply = Reply(*json.loads((self._folder / key).read_bytes()))
            self._resumed.add(key)
            self._answered += 1
            return reply
        reply = self._sent(request)
        if reply.finish_reason == FAILED:
            self._failures += 1
            if self._failures >= _MOST_FAILURES:
                self._problem = self._problem or reply.text
        elif reply.finish_reason != REFUSED:
            (self._folder / key).write_text(json.dumps(reply))
            self._answered, self._failures = self._answered + 1, 0
        return reply

    def _sent(self, request: dict[str, Any]) -> Reply:
        """No error of the client's goes further, since it may hold the key."""
        from openai import APIConnectionError, APIStatusError, APITimeoutError

        while not self._problem:
            body, answered = self._body(request), self._answered
            try:
                return _parsed(self._client.chat.completions.with_raw_response.create(**body).http_response)
            except APIStatusError as error:
                status, said = error.status_code, self._without_key(error.body)
                if status == 429 and self._answered > answered:  # others got through, so its turn will come
                    continue
                if status in (400, 403, 422) and (unsupported := _unsupported(body, said)):
                    self._unsupported.add(unsupported)
                    continue
                if status == 401:  # servers quote part of the key
                    self._problem = "the server refused the key (401). Check OPENAI_API_KEY."
                elif status in (403, 404):
                    self._problem = f"{said} ({status}). Check the model's name and OPENAI_BASE_URL."
                return Reply(f"{said} ({status}).", REFUSED if status in (400, 413, 422) else FAILED)
            except APITimeoutError:
                return Reply("no reply came in time. FAULTSIFT_TIMEOUT allows more seconds.", FAILED)
            except (APIConnectionError, UnicodeError):
                return Reply("the connection failed. Check OPENAI_BASE_URL and OPENAI_API_KEY.", FAILED)
            except (ValueError, LookupError, TypeError, AttributeError):
                return Reply("what came back is no chat completion. Check OPENAI_BASE_URL.", FAILED)
        return Reply(self._problem, FAILED)

    def _body(self, request: dict[str, Any]) -> dict[str, Any]:
        body = json.loads(writable(json.dumps(request, ensure_ascii=False))) | {"model": self.name}
        if "max_tokens" in self._unsupported and "max_tokens" in body:
            body["max_completion_tokens"] = body["max_tokens"]
        return {name: value for name, value in body.items() if name not in self._unsupported}

    def _without_key(self, body: Any) -> str:
        text = str(body.get("message", body) if isinstance(body, dict) else body)
        text = re.sub(rf"\b{re.escape(self._client.api_key)}|\S*\w\*{{3}}\S*", "[key]", text)
        return " ".join(text.split())[:300].removesuffix(".")


def _unsupported(body: dict[str, Any], complaint: str) -> str | None:
    """The parameter that a server will not take. Newer models know the limit of tokens by another name."""
    if "max_tokens" in body and "max_completion_tokens" in complaint:
        return "max_tokens"
    return next((name for name in _OPTIONAL if name in body and re.search(rf"\b{name}\b", complaint)), None)


def _parsed(response: Any) -> Reply:
    completion = response.json()
    choice, usage = completion["choices"][0], completion.get("usage") or {}
    tokens = (choice.get("logprobs") or {}).get("content") or []
    return Reply(
        writable(reply_text([choice["message"]])).strip(),
        choice.get("finish_reason") or "stop",
        [token["logprob"] for token in tokens if token.get("logprob") is not None] or None,
        usage.get("prompt_tokens"),
        usage.get("completion_tokens"),
        round(response.elapsed.total_seconds() * 1000, 1),
    )


def _setting(variable: str, default: float) -> float:
    with suppress(ValueError):
        if (value := type(default)(os.environ.get(variable) or default)) > 0:
            return value
    raise FaultsiftError(f"{variable} is {os.environ[variable]!r}. Give a number above 0, such as {default}.")
