"""Whether a ranker has what it needs."""

from collections.abc import Collection

import numpy as np

from faultsift.core.arrays import Array
from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.progress import note
from faultsift.outputs.table import Outputs
from faultsift.outputs.tasks.base import Task
from faultsift.ranking.base import RANKERS, Evidence, Need, Probe, Ranker

_WANTED: dict[Need, str] = {
    "trace": "a trace (the last hidden layer)",
    "layers": "every layer's neurons",
    "encoded": "an encoder's view",
    "embedding": "a trace or an encoder's view",
    "signals": "signals, such as token log-probabilities",
    "reference": "a labelled reference",
}
_CURES: dict[Need, str] = {
    "trace": "Capture the outputs with `faultsift capture`, or add columns trace_0, trace_1, …",
    "layers": "Capture the outputs with `faultsift capture --layers`.",
    "encoded": "Add it with `faultsift encode`.",
    "embedding": "Capture the outputs with `faultsift capture`, or add a view with `faultsift encode`.",
    "signals": "Capture the outputs with `faultsift capture`, or name the columns: --columns signals=NAME.",
    "reference": "Give the model's outputs on its training set as the reference (--reference).",
}


class UnmetNeed(FaultsiftError):
    """A ranker lacks something. That is an error where it was named, and otherwise a reason to skip it."""


def lacking(ranker: Ranker, offered: Collection[Need]) -> str | None:
    """What `ranker` needs beyond `offered`, in words, or None."""
    missing = [_WANTED[need] for need in ranker.needs if need not in offered]
    return f"needs {' and '.join(missing)}" if missing else None


def offered_by(pool: Outputs, reference: Outputs | None) -> set[Need]:
    """The needs that a pool and its reference meet."""
    met = _columns(pool)
    if reference is not None:
        met &= _columns(reference)
        met.add("reference")
    if met & {"trace", "encoded"}:
        met.add("embedding")
    return met


def _columns(table: Outputs) -> set[Need]:
    held = {*table.content.arrays, *table.content.frames, *(["layers"] if table.layers else [])}
    return {need for need in _WANTED if need in held}


def check_task(ranker: Ranker, task: Task | str) -> None:
    """Raise `UnmetNeed`, naming those that do, unless `ranker` suits `task`."""
    if task not in ranker.tasks:
        suited = [name for name in RANKERS.names() if task in RANKERS.get(name).tasks]
        raise UnmetNeed(f"{ranker.name} does not suit a {task} pool. These do: {listing(suited, 30)}.")


def check_needs(ranker: Ranker, evidence: Evidence) -> None:
    """Raise `UnmetNeed`, with the cure, unless `ranker` can run on `evidence`."""
    pool = evidence.pool
    pool.task.check_judges()
    check_task(ranker, pool.task)
    offered = offered_by(pool, evidence.reference if "reference" in ranker.needs else None)
    if missing := set(ranker.needs) - offered:
        need = "reference" if "reference" in missing else min(missing)
        role = "reference" if need in offered_by(pool, None) else "pool"
        whose = "" if need == "reference" else f", which the {role} lacks"
        raise UnmetNeed(f"{ranker.name} needs {_WANTED[need]}{whose}. {_CURES[need]}")
    if any(isinstance(step, Probe) and not evidence.has(step) for step in ranker.steps()):
        raise UnmetNeed(f"{ranker.name} needs the model and the raw inputs. Run it in the pipeline.")


def usable_reference(pool: Outputs, reference: Outputs | None) -> Outputs | None:
    """The labelled part of `reference`, once it is known to come from the same model as `pool`."""
    if reference is None:
        return None
    if reference.task.name != pool.task.name:
        raise FaultsiftError(
            f"The reference is a {reference.task} table and the pool a {pool.task} one. "
            "Capture both with the same model."
        )
    if len(reference.classes) != len(pool.classes):
        raise FaultsiftError(
            f"The reference has {len(reference.classes)} classes and the pool {len(pool.classes)}. "
            "Capture both with the same model."
        )
    if reference.classes != pool.classes and sorted(reference.classes) == sorted(pool.classes):
        raise FaultsiftError(
            "The reference has the pool's classes in another order. Give both the same order."
        )
    if reference.classes != pool.classes:
        note(
            f"The reference's classes ({listing(reference.classes)}) are taken to be the pool's "
            f"({listing(pool.classes)}), in that order."
        )
    if None not in (widths := (_width(reference.trace), _width(pool.trace))) and widths[0] != widths[1]:
        raise FaultsiftError(
            f"The reference has a trace width of {widths[0]} and the pool of {widths[1]}. "
            "Capture both at the same layer of the same model."
        )
    views = [(_width(table.encoded), table.provenance.get("encoder")) for table in (reference, pool)]
    if reference.encoded is not None and pool.encoded is not None and views[0] != views[1]:
        named = pool.provenance.get("encoder")
        cure = f"Encode it with --encoder {named}" if named else "Encode both alike"
        note(f"The reference was not encoded as the pool was, so its view is left out. {cure}.")
        reference = reference.with_columns(encoded=None)
    if reference.labels is None:
        raise FaultsiftError("The reference has no labels. Add a label column, or leave the reference out.")
    labelled = reference.task.labelled(reference.labels)
    reference = reference.with_task(pool.task)  # faults are judged alike in both
    return reference if labelled.all() else reference.take(np.flatnonzero(labelled))


def _width(matrix: Array | None) -> int | None:
    return None if matrix is None else matrix.shape[1]
