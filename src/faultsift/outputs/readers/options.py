"""What a user can say about how a file is read."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Literal, TypeAlias, TypedDict

from faultsift.core.errors import FaultsiftError

ROLES = {
    "id": "Names each input.",
    "input": "The text, or an image's path, for people to look at.",
    "label": "The true answer.",
    "predicted": "The class that the model chose.",
    "confidence": "The probability of the predicted class.",
    "probs": "A probability per class. A single one is a binary model's, for its second class.",
    "logits": "A logit per class.",
    "names": "The classes that each row's scores belong to, where it lists only the best few.",
    "value": "A regression's output.",
    "output": "What the model said, for people to pass or fail.",
    "signals": "Numbers that may tell of a failure.",
    "grades": "An automatic grader's verdicts or scores. They are evidence, and never labels.",
    "reasons": "What a grader said of each output.",
    "trace": "The last hidden layer.",
    "encoded": "A view of the input that owes nothing to the model, such as its features.",
    "kind": "How the input was made.",
    "source": "The id of the input that it was made from.",
    "digest": "A hash of the input's content.",
    "attributes": "Shown beside the input, and given no other role.",
    "ignore": "Not read.",
}
ANSWER_ROLES = {
    "by": "Who answered.",
    "note": "A remark on the answer.",
    "correction": "What the model should have said.",
}
"""The roles that only a labels file has, beside ``id`` and ``label``."""

JUDGING = ("tolerance", "threshold", "iou", "normalise")
"""The options that say what a fault is."""

Columns: TypeAlias = str | Mapping[str, str | Sequence[str]]
"""Columns by role, as a mapping or as ``id=key,probs=p*``. ``classes`` gives names in place of columns."""

Threshold: TypeAlias = float | Sequence[float] | Mapping[str, float]
"""One for all classes, one for each, or some by name."""

_SYNONYMS = {"ids": "id", "labels": "label", "prob": "probs", "score": "confidence", "text": "input"}


class ReadOptions(TypedDict, total=False):
    """The keyword arguments of `read_outputs` and `read_labels`. All are JSON values."""

    columns: Columns | None
    rows: str | None
    encoding: str | None
    first_label: int
    match: Literal["id", "content"] | None
    task: str | None
    tolerance: float | str | None
    threshold: Threshold | None
    iou: float | None
    normalise: str | None
    images: str | None


def parse_columns(columns: Columns | None) -> dict[str, str | Sequence[str]]:
    """`columns` as a mapping, with each role under its own name."""
    if isinstance(columns, str):
        items = [item.partition("=") for item in re.split(r",\s*(?=[A-Za-z_]+\s*=(?!=))", columns) if item]
        if not all(equals for _, equals, _ in items):
            raise FaultsiftError(f"Cannot read the columns {columns!r}. Write them as in id=key,probs=p*.")
        pairs: list[tuple[str, str | Sequence[str]]] = [(role, names.strip()) for role, _, names in items]
    elif columns is None or isinstance(columns, Mapping):
        pairs = list((columns or {}).items())
    else:
        raise FaultsiftError(f"columns is {columns!r}. Map roles to columns, as in {{'id': 'key'}}.")
    parsed: dict[str, str | Sequence[str]] = {}
    for spelt, names in pairs:
        role = str(spelt).strip().lower()
        if (role := _SYNONYMS.get(role, role)) in parsed:
            raise FaultsiftError(f"The role {role} is given twice. List its columns, as in probs=cat,dog.")
        many = hasattr(names, "__iter__") and not isinstance(names, str)
        parsed[role] = list(map(str, names)) if many else "" if names is None else str(names)
    return parsed


def parse_threshold(stated: Threshold | str | None) -> Threshold | None:
    """The numbers in ``0.3``, ``0.3,0.5`` or ``fraud=0.3``. What is no text stays as it is."""
    if not isinstance(stated, str):
        return stated
    parts = [part.rpartition("=") for part in stated.split(",")]
    with suppress(ValueError):
        if all(name for name, _, _ in parts):
            return {name.strip(): float(number) for name, _, number in parts}
        first, *others = map(float, stated.split(","))
        return [first, *others] if others else first
    raise FaultsiftError(f"Cannot read the threshold {stated!r}. Write it as in 0.3, or fraud=0.3.")
