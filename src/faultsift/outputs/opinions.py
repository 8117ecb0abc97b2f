"""Other models' outputs, kept in a pool: a struct of the task's own columns for each model."""

from dataclasses import replace
from typing import Any

import numpy as np

from faultsift.core.arrays import Ints
from faultsift.core.errors import FaultsiftError, listing
from faultsift.outputs.checks import shown
from faultsift.outputs.content import Content
from faultsift.outputs.matching.marks import marks_of
from faultsift.outputs.matching.pairing import UNPAIRED, Mismatch, Sketch, pair
from faultsift.outputs.tasks.base import task_from
from faultsift.outputs.texts import Texts, writable


def add_opinion(pool: Content, other: Content, name: str | None) -> Content:
    """`pool` with the outputs of `other`, which may have more inputs and another order."""
    import pyarrow as pa

    from faultsift.outputs.arrow import from_texts

    other = _in_class_order(other.take(_rows_in(other, pool)), pool)
    columns = other.task.to_arrow(other)
    if other.output is not None:
        columns["output"] = from_texts(other.output.tolist())
    held = pool.named("opinions")
    name = writable(str(name or other.provenance.get("model") or f"opinion {len(held) + 1}"))
    held[name] = pa.StructArray.from_arrays(list(columns.values()), list(columns))
    tasks = {**pool.provenance.get("opinions", {}), name: other.task.settings()}
    frames = {**pool.frames, "opinions": pa.table(held)}
    return replace(pool, frames=frames, provenance={**pool.provenance, "opinions": tasks})


def stored_opinions(pool: Content) -> dict[str, dict[str, Any]]:
    """For each opinion, the arguments of its own `Outputs`."""
    found = {}
    for name, column in pool.named("opinions").items():
        struct = column.combine_chunks()
        columns = dict(zip((each.name for each in struct.type), struct.flatten(), strict=True))
        settings = pool.provenance.get("opinions", {}).get(name, pool.task.settings())
        task = task_from({**settings, "classes": pool.task.classes})
        output = Texts(columns["output"]) if "output" in columns else None
        found[name] = {"task": task, "output": output, **task.from_arrow(columns)}
    return found


def _rows_in(other: Content, pool: Content) -> Ints:
    """Where `other` has the inputs of `pool`. What they said is no sign: an opinion may be poor."""
    ours, theirs = (
        Sketch(each.texts["ids"].values, marks_of(replace(each, frames={}))) for each in (pool, other)
    )
    try:
        rows = pair(ours, theirs).rows
    except Mismatch as error:
        raise FaultsiftError(f"The opinion is on other inputs: {error}. Give it the pool's.") from None
    if len(missing := ours.ids[rows == UNPAIRED]):
        raise FaultsiftError(
            f"The opinion lacks the input {listing(map(shown, missing))}, or has another under that id. "
            "Run its model on every input."
        )
    return rows


def _in_class_order(other: Content, pool: Content) -> Content:
    """`other` with its classes, and whatever it has for each class, in the order of the `pool`'s."""
    ours, theirs = pool.task.classes, other.task.classes
    if other.task.name != pool.task.name:
        raise FaultsiftError(
            f"The opinion is a {other.task} table and the pool a {pool.task} one. Give two alike."
        )
    if sorted(ours) != sorted(theirs):
        raise FaultsiftError(
            f"The opinion has the classes {listing(theirs)}, and the pool {listing(ours)}. Name them alike."
        )
    if ours == theirs:
        return other
    order = list(map(theirs.index, ours))
    settings = {
        key: [each[at] for at in order] if isinstance(each, tuple) and len(each) == len(order) else each
        for key, each in other.task.settings().items()
    }
    arrays = {name: other.arrays[name][:, order] for name in other.arrays.keys() & {"probs", "logits"}}
    if not arrays:
        raise FaultsiftError("The opinion has the pool's classes in another order. Give both the same order.")
    if other.task.one_class:
        arrays["predicted"] = np.argsort(order)[other.predicted]
    elif other.task.many_classes:
        arrays["predicted"] = other.predicted[:, order]
    return replace(other, task=task_from(settings), arrays=arrays)
