"""Chats in the form that OpenAI's protocol, chat templates and fine-tuning tools take."""

from typing import Any

from faultsift.outputs.chats import reply

_SPEAKERS = {"human": "user", "gpt": "assistant", "ai": "assistant", "model": "assistant"}
_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_PARTS = ("text", "image_url", "input_audio", "file")
_KEPT = ("name", "tool_calls", "tool_call_id", "function_call")


def standard_messages(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Retrieved context joins the system prompt, and a speaker who is unknown is the user."""
    standard: list[dict[str, Any]] = []
    for message in messages:
        role, content = str(message.get("role") or message["from"]).lower(), message.get("content")
        if not isinstance(content, list) or not all(map(_is_standard, content)):
            content = reply([{key: value for key, value in message.items() if key not in _KEPT}])
        if role.endswith(("context", "contexts", "documents")):
            role, content = "system", f"Context:\n{reply([message])}"
            if standard and standard[-1]["role"] == role:
                content = f"{reply([standard.pop()])}\n\n{content}"
        role = role if role in _ROLES else _SPEAKERS.get(role, "user")
        standard.append(
            {"role": role, "content": content} | {key: message[key] for key in _KEPT if key in message}
        )
    return standard


def _is_standard(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") in _PARTS
