"""The refusal of a table that names no output of a model. It offers plausible columns only."""

import re
from collections.abc import Iterator
from typing import Any

from faultsift.core.errors import FaultsiftError
from faultsift.outputs.checks import shown
from faultsift.outputs.readers.cells import said, step, turns
from faultsift.outputs.readers.column import quoted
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
    replies = [path for path in texts if _REPLY.search(path) and path not in numeric]
    scored = [each for each in found.numeric if each.has_fractions and not words(each) & MEASURE_WORDS]
    is_prompted = bool(replies and found.table.find(*PROMPT_NAMES))
    scored = [each for each in scored if not replies_only and (each in replies or not is_prompted)]
    in_range = [each for each in scored if each.lies_within(1)]
    replies = replies or [path for path, text in texts.items() if len(text.split()) > 3]
    readings: Readings = (
        {f"{quoted(scored)} are the classes' logits": {"logits": scored}} if scored[1:] else {}
    )
    readings |= {f"{shown(path)} is what the model said": {"output": [path]} for path in replies[:5]}
    readings |= {f"{shown(each)} is a binary model's probability": {"probs": [each]} for each in in_range[:3]}
    readings |= {f"{shown(each)} is a regression's value": {"value": [each]} for each in scored[:3]}
    if len(scored) == 1 and not in_range:
        readings["it is a binary model's logit"] = {"logits": scored}
    for each in () if replies_only or is_prompted else found.free:
        if each.lists_numbers and (each.first_numbers % 1).any() and not words(each) & MEASURE_WORDS:
            readings[f"{shown(each)} holds logits"] = {"logits": [each]}
    for each in (
        ()
        if readings
        else [n for n in [*found.roles.get("label", ()), *found.free] if n.values[1:] and not any(n.turns)][
            :3
        ]
    ):
        if not (replies_only or says_id(each)):
            readings[f"{shown(each)} is the model's class, without a score"] = {"predicted": [each]}
        if each in found.free and not says_id(each):
            readings[f"{shown(each)} is what the model said"] = {"output": [each]}
    cause = f"None of the columns {quoted(found.columns)} is named as the model's output."
    if not readings:
        return FaultsiftError(f"{cause} Add one called probs, logits, predicted, value or output.")
    return found.refusal(f"{cause} {MULTI_LABEL}" if in_range[1:] else cause, readings)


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
