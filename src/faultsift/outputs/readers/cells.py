"""Cells that hold more than one value: objects, lists, and text that spells one of them."""

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa

from faultsift.core.errors import FaultsiftError
from faultsift.outputs.chats import as_messages
from faultsift.outputs.checks import MOST_COLUMNS, check_width, shown
from faultsift.outputs.readers.names import BARE, key, says_id, says_only_score
from faultsift.outputs.readers.raw import RawTable
from faultsift.outputs.texts import as_text

Vector = list[Any] | dict[str, Any]
"""Values in order, or scores by class name."""

_CLASS_KEYS = ["label", "name", "tagname", "displayname", "class_name", "classname", "class", "category"]
_CLASS_KEYS += ["tag", "intent", "description", "class_id", "index", "id"]
_WRAPPED = re.compile(r"(?:tensor|array|DenseVector)\((\[[^=]*\])(?:,\s*\w+=.*)?\)", re.DOTALL)
_PRINTED_CHAT = re.compile(r"""\[?\{.*?["'](role|choices|generated_text)["']:""", re.DOTALL)
_PRINTED = re.compile(r"""\{'\w+': .*\}|\[('[^']*'|"[^"]*'[^"]*")\]""", re.DOTALL)
"""A dict, or a list of one text, as Python prints it and JSON would not."""
_WORDS = {"text", "content", "answer", "question", "output", "response"}
_USERS = ("user", "human")
_SPEAKERS = (*_USERS, "assistant", "gpt", "ai", "bot", "model", "system", "developer", "tool", "context")


def parsed(cell: Any) -> Any:
    """The list or object that a text spells as JSON, Python, NumPy or fastText print it, or else the cell."""
    if not isinstance(cell, str):
        return cell.tolist() if isinstance(cell, np.ndarray) else list(cell) if type(cell) is tuple else cell
    text = cell.strip()
    text = wrapped[1] if text[-1:] == ")" and (wrapped := _WRAPPED.fullmatch(text)) else text
    if text.startswith("__label__") and len(parts := text.replace("__label__", "").split()) > 1:
        with suppress(ValueError):
            return dict(zip(parts[::2], map(float, parts[1::2]), strict=True))
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    if re.match(r"\[\s*[-+.\d]", text):
        return text[1:-1].replace(",", " ").split()
    if re.fullmatch(r"\[\s*'[^']*'(\s+'[^']*')+\s*\]", text):  # Python would join NumPy's texts into one
        return re.findall(r"'([^']*)'", text)
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return ast.literal_eval(text)
    return cell


def vector(cell: Any) -> Vector | None:
    """The values of a list or of a Spark vector, or the scores of ``{"cat": 0.9}`` and of pairs."""
    cell = parsed(cell)
    while isinstance(cell, list) and len(cell) == 1 and isinstance(cell[0], list) and not _pair(cell[0]):
        cell = cell[0]
    if isinstance(cell, list):
        pairs = dict(filter(None, map(_pair, cell))) if cell and _pair(cell[0]) else {}
        return pairs if pairs and len(pairs) == len(cell) else cell
    if not isinstance(cell, dict):
        return None
    if "type" in cell and isinstance(cell.get("values"), list):
        check_width("trace", size := cell.get("size") or len(cell["values"]))
        held = dict(zip(cell.get("indices") or range(size), cell["values"], strict=False))
        return [held.get(index, 0.0) for index in range(size)]
    if pair := _pair(cell):
        return dict([pair])
    scores = {str(name): score for name, score in cell.items() if score is not None}
    fields = any(key(name) in ("id", "label", "label_id") or says_id(name) for name in scores)
    return scores if scores and not fields and all(type(s) in (int, float) for s in scores.values()) else None


def _pair(item: Any) -> tuple[str, Any] | None:
    """The class and score in ``["cat", 0.9]``, or in an object such as ``{"name": "cat", "prob": 0.9}``."""
    if isinstance(item, list | tuple):
        is_pair = len(item) in (2, 3) and isinstance(item[-2], str) and isinstance(item[-1], float)
        return (item[-2], item[-1]) if is_pair else None
    if not isinstance(item, dict) or any(isinstance(value, list) and value for value in item.values()):
        return None
    fields = {key(field): field for field in item}
    name = next((fields[field] for field in _CLASS_KEYS if item.get(fields.get(field)) is not None), None)
    scores = (item[f] for f in item if f != name and (says_only_score(str(f)) or key(f) == "value"))
    score = next((each for each in scores if type(each) in (int, float)), None)
    return None if name is None or score is None else (as_text(item[name]) or "", score)


def said(cell: Any) -> Any:
    """A prompt or a reply from inside what wraps it: a list of messages for a chat, and otherwise text."""
    value = parsed(cell) if not isinstance(cell, str) or _PRINTED_CHAT.match(cell) else cell
    if not isinstance(value, list | dict):
        return as_text(value)
    if (messages := as_messages(value)) and any(_speaker(each) in _SPEAKERS for each in messages):
        return messages
    several = value.get("choices") or value.get("candidates") if isinstance(value, dict) else None
    if isinstance(several, list) and several and isinstance(several[0], dict):
        value = several[:1]
    fields = value[0] if isinstance(value, list) and len(value) == 1 else value
    if not isinstance(fields, dict):
        return as_text(cell) if fields is value else said(fields)
    for name, part in fields.items():
        is_words = name in _WORDS and (len(fields) == 1 or (fields is not value and name == "text"))
        if is_words or name == "generated_text" or (name in ("message", "content") and as_messages(part)):
            return said(part)
    return as_text(cell)


def all_said(table: RawTable, name: str) -> list[Any] | None:
    """`said` of each cell in a column; None if that would change nothing."""
    cells = table.cells(name, 20 if isinstance(table.columns[name], pa.Array | np.ndarray) else None)
    if set(map(type, cells)) <= {str, NoneType}:
        if any(cells) and all(map(_PRINTED.fullmatch, filter(None, cells))):
            return [said(parsed(cell)) for cell in table.cells(name)]
        if not any(map(_PRINTED_CHAT.match, filter(None, cells))):
            return None
    return list(map(said, table.cells(name)))


def turns(chat: list[Any]) -> tuple[list[Any], list[Any]]:
    """A chat's messages up to the user's last, and the model's after that."""
    end = max((at + 1 for at, each in enumerate(chat) if _speaker(each) in (*_USERS, "system")), default=0)
    return chat[:end], chat[end:]


def _speaker(message: dict[str, Any]) -> str:
    return key(message.get("role") or message.get("from"))


def as_columns(records: Sequence[Any]) -> dict[str, Any]:
    """A list for each field of some records. A record that is no object is the field `BARE`."""
    objects = [record if isinstance(record, dict) else {BARE: record} for record in records]
    names = dict.fromkeys(name for record in objects for name in record)
    if len(names) > min(MOST_COLUMNS, 1_000 + 10 * max(map(len, objects), default=0)):
        raise FaultsiftError(f"The records have {len(names):,} different keys. Give all the same few.")
    return {name: [record.get(name) for record in objects] for name in names}


def flattened(table: RawTable) -> RawTable:
    """`table` with a column for each field of its objects, named as in ``prediction.label``."""
    columns: dict[str, Any] = {}
    waiting = list(table.columns.items())[::-1]
    while waiting:
        name, column = waiting.pop()
        is_struct = isinstance(column, pa.StructArray)
        cells = column.to_pylist() if is_struct else column if isinstance(column, list) else ()
        first = next((cell for cell in cells if cell is not None), None)
        if isinstance(first, dict) and vector(first) is None and not _is_whole(name, first):
            fields = as_columns([cell if isinstance(cell, dict) else {} for cell in cells])
            waiting += [(f"{name}.{field}", values) for field, values in fields.items()][::-1]
        else:
            columns.setdefault(name, column)
    return replace(table, columns=columns, nested=table.nested or table.columns)


def _is_whole(name: str, cell: dict[str, Any]) -> bool:
    """Whether an object is one message, one answer or one role's numbers, and no set of columns."""
    return name in ("grades", "signals") or "choices" in cell or isinstance(said(cell), list)


def query(path: str, value: Any) -> Any:
    """What a JMESPath leads to."""
    import jmespath

    try:
        return jmespath.search(path, value)
    except jmespath.exceptions.JMESPathError as error:
        raise FaultsiftError(f"Cannot follow the path {shown(path)}: {str(error).splitlines()[0]}") from None


def follow(table: RawTable, path: str) -> list[Any]:
    """What a path leads to in each row."""
    source = table.nested or table.columns
    fields = {name: c.tolist() if hasattr(c, "tolist") else c for name, c in source.items() if name in path}
    if table.guarded:  # CSV holds objects as text
        fields = {name: list(map(parsed, cells)) for name, cells in fields.items()}
    return [query(path, {name: cells[row] for name, cells in fields.items()}) for row in range(len(table))]


def step(name: str) -> str:
    """A field's name as a path spells it."""
    return name if name.isascii() and name.isidentifier() else json.dumps(name)
