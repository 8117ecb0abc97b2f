"""The refusal of a table that names no output of a model. It offers plausible columns only."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from faultsift.core.errors import FaultsiftError
from faultsift.outputs.checks import shown
from faultsift.outputs.readers.cells import said, step, turns
from faultsift.outputs.readers.column import Column, quoted
from faultsift.outputs.readers.names import MEASURE_WORDS, OUTPUT_NAMES, PROMPT_NAMES, says_id, words
from faultsift.outputs.readers.resolver import Readings, Resolver
from faultsift.outputs.scores import MULTI_LABEL

_REPLY = re.compile(r"output|respons|repl[yi]|answer|complet|generat(ed|ion)|content|predict", re.IGNORECASE)


def no_model_output(found: Resolver, *, replies_only: bool = False) -> FaultsiftError:
    """The error, with an option for each column that could hold replies, scores or values."""
    taken = {name for names in found.roles.values() for name in names}
    texts = {
        path: text
        for name, cells in (found.table.nested or found.table.columns).items()
        for path, text in _texts(cells[:1].tolist() if hasattr(cells, "tolist") else cells[:1], name)
        if path not in taken and words(path).isdisjoint(PROMPT_NAMES) and not says_id(path)
    }
    numeric = set(found.numeric).difference(OUTPUT_NAMES)
    named = [path for path in texts if _REPLY.search(path) and path not in numeric]
    replies = named or [path for path, text in texts.items() if len(text.split()) > 3]
    others = [] if replies_only else [each for each in found.free if not words(each) & MEASURE_WORDS]
    if named and found.table.find(*PROMPT_NAMES):
        others = [each for each in others if each in named]
    readings = _as_replies(named[:5]) | _as_scores(others) | _as_replies(replies[:5])

    cause = f"None of the columns {quoted(found.columns)} is named as the model's output."
    if chats := [each for each in found.columns.values() if each.turns[0] and not each.turns[1]]:
        cause += f" The chats in {shown(chats[0])} end before the reply, which `faultsift capture` can add."
        if turns(chats[0].turns[0][:-1])[1]:
            before_last = {"input": [f"{step(chats[0])}[:-2]"], "output": [f"{step(chats[0])}[-2]"]}
            readings["the last message but one is the reply"] = before_last
    if not readings:
        classes = [n for n in found.roles.get("label", []) + found.free if n.values[1:] and not any(n.turns)]
        classes = [each for each in classes if not says_id(each)][:3]
        readings = _as_replies([each for each in classes if each in found.free])
        for each in () if replies_only else classes:
            readings[f"{shown(each)} is the model's class, without a score"] = {"predicted": [each]}
    if not readings:
        return FaultsiftError(f"{cause} Add one called probs, logits, predicted, value or output.")
    shares = [each for each in others if each.has_fractions and each.lies_within(1)]
    return found.refusal(f"{cause} {MULTI_LABEL}" if shares[1:] else cause, readings)


def as_binary(score: Column) -> Readings:
    return {f"{shown(score)} is a binary model's probability of one class": {"probs": [score]}}


def _as_replies(paths: Sequence[str]) -> Readings:
    return {f"{shown(path)} is what the model said": {"output": [path]} for path in paths}


def _as_scores(columns: Sequence[Column]) -> Readings:
    numbers = [each for each in columns if each.has_fractions]
    shares = [each for each in numbers if each.lies_within(1)]
    lists = [each for each in columns if each.lists_numbers and (each.first_numbers % 1).any()]
    readings: Readings = {f"{shown(each)} holds logits": {"logits": [each]} for each in lists}
    if len(numbers) > 1 or (numbers and not shares):
        readings[f"the logits are {quoted(numbers)}"] = {"logits": numbers}
    for each in shares[:3]:
        readings |= as_binary(each)
    return readings | {f"{shown(each)} is a regression's value": {"value": [each]} for each in numbers[:3]}


def _texts(cells: Any, path: str, *, inner: bool = False) -> Iterator[tuple[str, str]]:
    """The paths to the texts in the first of some cells, with those texts."""
    for cell in cells[:1]:
        chat, is_reply = said(cell), isinstance(cell, dict) and path in OUTPUT_NAMES
        if isinstance(cell, str) or is_reply or (isinstance(chat, list) and turns(chat)[1]):
            yield path, str(cell)
        elif isinstance(cell, list) and not isinstance(chat, list):
            yield from _texts(cell, f"{path if inner else step(path)}[0]", inner=True)
        for name, part in cell.items() if isinstance(cell, dict) else ():
            yield from _texts([part], f"{path if inner else step(path)}.{step(name)}", inner=True)
