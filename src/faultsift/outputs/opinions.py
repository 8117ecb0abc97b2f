"""Other models' outputs, kept in a pool: a struct of the task's own columns for each model."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from faultsift.core.arrays import Ints
from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.progress import note
from faultsift.outputs.arrow import from_array, from_texts, to_array
from faultsift.outputs.content import Content, Table
from faultsift.outputs.matching.pairing import UNPAIRED, Match, Mismatch, Sketch, are_reworded, pair, refusing
from faultsift.outputs.tasks.base import task_from
from faultsift.outputs.texts import Texts, writable

_GIVEN = "given"
"""The field that is false in the rows which an opinion lacks. Their other fields mean nothing."""


def add_opinion(pool: Table, opinion: Table, name: str | None, match: Match | None) -> Content:
    """`pool` with the outputs of an `opinion`, which may have more inputs or fewer, in any order."""
    content, other = pool.content, _in_class_order(opinion.content, pool.content)
    rows = _rows_in(opinion, pool, match)
    other = other.take(rows.clip(0))
    columns = other.task.to_arrow(other)
    if other.output is not None:
        columns["output"] = from_texts(other.output.tolist())
        if "encoded" in other.arrays:  # which covers the output, and so tells how two agree
            columns["encoded"] = from_array(other.arrays["encoded"])
    columns[_GIVEN] = pa.array(rows != UNPAIRED)
    held = content.named("opinions")
    name = writable(str(name or other.provenance.get("model") or f"opinion {len(held) + 1}"))
    held[name] = pa.StructArray.from_arrays(list(columns.values()), list(columns))
    tasks = {**content.provenance.get("opinions", {}), name: other.task.settings()}
    frames = {**content.frames, "opinions": pa.table(held)}
    encoders = {**content.provenance.get("opinion_encoders", {}), name: other.provenance.get("encoder")}
    provenance = {**content.provenance, "opinions": tasks, "opinion_encoders": encoders}
    return replace(content, frames=frames, provenance=provenance)


def stored_opinions(pool: Content) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each opinion's name, and the arguments of its own `Outputs` for the rows that it covers, if any."""
    for name, column in pool.named("opinions").items():
        whole = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()  # which copies
        given = whole.flatten()[whole.type.get_field_index(_GIVEN)]
        if not len(struct := whole if given.true_count == len(whole) else whole.filter(given)):
            continue
        columns = dict(zip((each.name for each in struct.type), struct.flatten(), strict=True))
        settings = pool.provenance.get("opinions", {}).get(name, pool.task.settings())
        task = task_from(settings if pool.task.open_classes else {**settings, "classes": pool.task.classes})
        ids = pool.texts["ids"].take(np.flatnonzero(given.to_pylist()))
        arguments = {"task": task, "ids": ids, **task.from_arrow(columns)}
        if "output" in columns:
            arguments["output"] = Texts(columns["output"])
        encoder = pool.provenance.get("opinion_encoders", {}).get(name)
        if "encoded" in columns and encoder == pool.provenance.get("encoder"):
            arguments["encoded"] = to_array(columns["encoded"], "encoded")
        yield name, arguments


def _rows_in(opinion: Table, pool: Table, match: Match | None) -> Ints:
    """Where the `opinion` has each input of the `pool`. What they said is no sign: an opinion may be poor."""
    ours, theirs = (Sketch.of(each, outputs=False) for each in (pool, opinion))
    by_id = pair(ours, theirs, "id").rows
    if match is None and are_reworded(pool.content.text("input"), opinion.content.text("input"), by_id):
        ours = replace(ours, marks={})
    with refusing("The opinion and the pool", match):
        if ((rows := pair(ours, theirs, match, strict=False).rows) == UNPAIRED).all():
            raise Mismatch("they have no input in common")
    if match != "id" and (lacking := np.count_nonzero(rows == UNPAIRED)):
        note(f"The opinion lacks {lacking:,} of the pool's {len(rows):,} inputs.")
    return rows


def _in_class_order(other: Content, pool: Content) -> Content:
    """`other` with its classes, and whatever it has for each class, in the order of the `pool`'s."""
    ours, theirs = pool.task.classes, other.task.classes
    if other.task.name != pool.task.name:
        raise FaultsiftError(
            f"The opinion is a {other.task} table and the pool a {pool.task} one. Give two alike."
        )
    if pool.task.open_classes and set(ours) & set(theirs):
        return other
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
