"""Conversations as inputs: lists of messages, and the text in which people and encoders read them."""

import json
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

from faultsift.outputs.texts import as_text

_ROLES = ("role", "from", "type")
_SPEAKERS = {role: role for role in ("system", "developer", "user", "assistant", "tool", "function")}
_SPEAKERS |= {"human": "user", "gpt": "assistant", "ai": "assistant", "model": "assistant"}
"""Each with its name in OpenAI's protocol."""
_WORDS = ("content", "value", "text", "parts", "refusal", "output")
_CONTEXT = ("context", "contexts", "retrieved_contexts", "retrieval_context", "documents")
_BEFORE = ("system", "tools", *_CONTEXT)
_PARTS = ("text", "image_url", "input_audio", "file")
_KEPT = ("name", "tool_calls", "tool_call_id", "function_call")


def as_messages(value: object) -> list[dict[str, Any]] | None:
    """The messages of a chat; None for anything else.

    A chat is a list of messages, one message, or ``{"messages": […]}``, perhaps with a ``system`` prompt and
    retrieved ``context``. A message has a ``role``, and keeps whatever else it holds.
    """
    value = _plain(value)
    if isinstance(value, Mapping) and "messages" in value:
        before = [{"role": key, "content": value[key]} for key in _BEFORE if value.get(key)]
        messages = as_messages(value["messages"])
        return messages and before + messages
    items = value if isinstance(value, list) else [value]
    roles = [_first(each, _ROLES) if isinstance(each, dict) else None for each in items]
    speaks = any(str(role).lower() in _SPEAKERS for role in roles)  # a staff record has a role too
    return items if speaks and all(roles) else None


def conversation(messages: list[dict[str, Any]]) -> str:
    """A paragraph for each message, as in ``user: What is 2 + 2?``."""
    return "\n\n".join(f"{_first(each, _ROLES)}: {_said(each)}" for each in messages)


def reply(messages: list[dict[str, Any]]) -> str:
    """A model's output. One message needs no speaker's name."""
    return _said(messages[0]) if len(messages) == 1 else conversation(messages)


def standard_messages(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A chat in the form that OpenAI's protocol, chat templates and fine-tuning tools take.

    Retrieved context joins the system prompt, and a speaker who is unknown is the user.
    """
    standard: list[dict[str, Any]] = []
    for message in messages:
        role, content = str(message.get("role") or message["from"]).lower(), message.get("content")
        if not isinstance(content, list) or not all(map(_is_standard, content)):
            content = reply([{key: value for key, value in message.items() if key not in _KEPT}])
        if role.endswith(("context", "contexts", "documents")):
            role, content = "system", f"Context:\n{reply([message])}"
            if standard and standard[-1]["role"] == role:
                content = f"{reply([standard.pop()])}\n\n{content}"
        role = _SPEAKERS.get(role, "user")
        standard.append(
            {"role": role, "content": content} | {key: message[key] for key in _KEPT if key in message}
        )
    return standard


def _is_standard(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") in _PARTS


def _said(message: Mapping[str, Any]) -> str:
    calls = message.get("tool_calls") or list(filter(None, [message.get("function_call")]))
    calls = [message] if "arguments" in message else calls
    lines = [*_parts(_first(message, _WORDS)), *map(_call, calls)]
    lines += [f"[context] {passage}" for passage in _parts(_first(message, _CONTEXT))]
    return "\n".join(lines)


def _parts(content: Any) -> Iterator[str]:
    """The texts in a message's content, which may be a list of typed parts."""
    for part in content if isinstance(content, list) else [content]:
        if not isinstance(part, Mapping):
            yield from filter(None, [as_text(part)])
        elif part.get("type") in ("tool_use", "tool_call", "function_call"):
            yield _call(part)
        elif part.get("type") in ("reasoning", "thinking", "redacted_thinking"):
            continue  # it is not said, and would fail a grader that compares texts
        elif (words := _first(part, (*_WORDS, "page_content"))) is not None:
            yield from _parts(words)
        elif "type" in part:  # a picture or a sound, whose checksum tells two such chats apart
            checksum = zlib.crc32(json.dumps(part, sort_keys=True, default=str).encode())
            yield f"[{part['type']} {checksum:08x}]"
        else:
            yield as_text(part) or ""


def _call(call: Any) -> str:
    if not isinstance(call, Mapping):
        return f"[calls {as_text(call)}]"
    call = call["function"] if isinstance(call.get("function"), Mapping) else call
    arguments = as_text(_first(call, ("arguments", "input", "args"))) or ""
    return f"[calls {_first(call, ('name', 'function'))}({arguments})]"


def _first(record: Mapping[str, Any], keys: tuple[str, ...]) -> Any:
    return next((record[key] for key in keys if record.get(key) is not None), None)


def _plain(value: Any) -> Any:
    """Lists and dicts in place of arrays and a client's own objects, without the nulls that Arrow adds."""
    value = value.model_dump() if hasattr(value, "model_dump") else value
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items() if each is not None}
    value = value.tolist() if hasattr(value, "tolist") else value
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value
