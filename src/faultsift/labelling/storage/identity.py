"""What ties a campaign's file to one pool."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from faultsift.core.errors import FaultsiftError
from faultsift.labelling.storage.database import Database
from faultsift.labelling.storage.inputs import Inputs, first_equal
from faultsift.labelling.storage.upgrade import were_wrapped
from faultsift.outputs.matching.pairing import UNPAIRED, Mismatch, Sketch, verified
from faultsift.outputs.rows import spans
from faultsift.outputs.table import Outputs
from faultsift.outputs.tasks.base import task_from

_PARTS = 32
_TOLERANCE = 0.01
_DIFFERENCES = {
    "inputs": "another number of inputs",
    "classes": "other classes",
    "ids": "other ids, or ids in another order",
    "predicted": "other predictions",
}


class OtherPool(FaultsiftError):
    """A campaign was opened with a pool that is not its own."""


def identify(pool: Outputs) -> dict[str, Any]:
    """JSON values that survive a change of file format and added columns, but not of model or ids."""
    confidence = 1 - pool.content.uncertainty
    return {
        "inputs": len(pool),
        "classes": list(pool.classes),
        "ids": _digest(json.dumps(pool.ids.tolist()).encode()),
        "predicted": pool.content.once("digest", lambda: _digest_said(pool)),
        "confidence": [
            round(float(part.mean()), 4) for part in np.array_split(confidence, _PARTS) if len(part)
        ],
    }


def difference(one: Mapping[str, Any], other: Mapping[str, Any]) -> str | None:
    """In words, what tells two results of `identify` apart."""
    if found := next((words for key, words in _DIFFERENCES.items() if one[key] != other[key]), None):
        return found
    is_close = np.allclose(one["confidence"], other["confidence"], 0, _TOLERANCE)
    return None if is_close else "other probabilities"


def bind(database: Database, pool: Outputs) -> Inputs:
    """Make the file the `pool`'s if it is new, and refuse it if it is another's.

    The pool may gain or lose columns. Inputs that have once been told apart never become copies again.
    """
    inputs, identity, kept = Inputs.of(pool), identify(pool), database.settings()
    found = difference(identity, kept.get("pool", identity))
    is_upgraded = found == _DIFFERENCES["predicted"] and "contents" not in kept
    if is_upgraded and were_wrapped(database.inputs()["output"], pool):
        found, kept["pool"] = None, identity
    if not found and kept.get("contents") != _contents(inputs):
        if "contents" in kept:
            stored = Inputs.from_json(pool.task, database.inputs())
            found = _other_content(stored.sketch, inputs.sketch, is_listed="boxes" in pool.task.holds)
            sketch = replace(inputs.sketch, marks={**stored.sketch.marks, **inputs.sketch.marks})
            inputs = replace(
                inputs, sketch=sketch, first=first_equal(stored.first * len(pool) + inputs.first)
            )
        if not found and kept.get("contents") != _contents(inputs):
            keep(database, inputs, kept.get("pool", identity))
    if found:
        raise OtherPool(
            f"{database.name} belongs to another pool, of {kept['pool']['inputs']:,} inputs: this one has "
            f"{found}. Give the pool that it has, or take it to this one with "
            "`faultsift campaign carry OLD NEW`, naming it twice if it has replaced the old one. "
            "To start afresh, as with other --columns or another --threshold, move the campaign's file away."
        )
    if "task" in kept and task_from(kept["task"]) != pool.task:
        database.remember(task=pool.task.settings())
    return inputs


def keep(database: Database, inputs: Inputs, identity: Mapping[str, Any]) -> None:
    """Make these the file's inputs."""
    database.remember(pool=identity, task=inputs.task.settings(), contents=_contents(inputs))
    database.remember_inputs(inputs.to_json())


def _other_content(old: Sketch, new: Sketch, *, is_listed: bool) -> str | None:
    """Of two pools with the same ids and predictions. An equal score shows that the model saw no change.

    It shows nothing of a picture's name that `is_listed` in another file than the scores.
    """
    rows = np.arange(len(new))
    before, after = (each.hints.get("doubt", each.hints["said"]) for each in (old, new))
    is_open = rows >= 0
    if before.dtype.kind == after.dtype.kind == "f":
        is_open = ~np.isclose(before, after, atol=1e-4)
    strict = ("text", "file name") if is_listed else ("text",)
    proofs = {name: mark for name, mark in old.marks.items() if name in strict}
    try:
        for marks, among in ((proofs, rows), (old.marks, np.where(is_open, rows, UNPAIRED))):
            if (verified(Sketch(old.ids, marks), new, among, strict=False).rows != among).any():
                return "other texts, pictures or attributes"
    except Mismatch as error:
        return f"other inputs ({error})"
    return None


def _contents(inputs: Inputs) -> str:
    """Changes whenever the file's record of the inputs must."""
    sketch = inputs.sketch
    parts = {**sketch.marks, "first": inputs.first, "label": sketch.hints.get("label", inputs.first)}
    return _digest(b"".join(name.encode() + parts[name].tobytes() for name in sorted(parts)))


def _digest_said(pool: Outputs) -> str:
    if not pool.classes or pool.predicted.dtype == object:
        return _digest(json.dumps(pool.content.shown).encode())
    digest = hashlib.sha256()
    for rows in spans(len(pool), pool.predicted[:1].size):
        digest.update(np.ascontiguousarray(pool.predicted[rows], "<i8").data)
    return digest.hexdigest()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
