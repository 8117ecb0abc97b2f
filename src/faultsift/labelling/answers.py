"""The answers that hold, and the types of fault among them, as plain values."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from faultsift.core.arrays import Array, Ints
from faultsift.labelling.storage.state import Reply, State
from faultsift.outputs.classes import UNSURE_TEXT
from faultsift.outputs.table import Outputs
from faultsift.ranking.evaluation.fault_types import NO_TYPE, fault_types

_EXAMPLES = 5


@dataclass(frozen=True)
class Label:
    """The answer that holds for one input."""

    id: str
    label: str
    """As the task shows it, or "unsure"."""
    predicted: str
    fault: bool | None
    """None where the answer is "unsure"."""
    by: str
    time: str
    """ISO 8601, in UTC."""
    audit: bool
    copy_of: str | None
    """The first input with the same content, whose answer this one shares."""
    note: str | None = None
    correction: str | None = None
    """What the model should have said."""


@dataclass(frozen=True)
class InputState:
    """What a client must know to tell whether an input was answered since it looked."""

    version: int
    holder: str | None
    """The number and the holder of the last answer or undo; 0 and None if there was none."""
    answer: Label | None


@dataclass(frozen=True)
class FaultType:
    """Faults that are one mistake. See `fault_types`."""

    predicted: str
    label: str
    """Those of the first of them."""
    faults: int
    examples: list[str]
    """The ids of the first few with distinct content."""
    name: str
    """Such as "cat taken for dog" or "too high"."""


def list_labels(state: State, rows: Sequence[int] | None = None) -> list[Label]:
    """Of some answered `rows`; or else of all, in the order first given and each followed by its copies."""
    inputs, task = state.inputs, state.task
    rows = state.answered_rows() if rows is None else list(rows)
    firsts, audited = state.first[rows].tolist(), set(state.first[state.audit_rows()].tolist())
    replies = [state.answers[first][-1] for first in firsts]
    faults: list[bool | None] = [None] * len(rows)
    if inputs.predicted is not None:
        faults = task.faults(inputs.predicted[rows], task.stack([one.label for one in replies])).tolist()
    labels = []
    for row, first, reply, said, fault in zip(rows, firsts, replies, inputs.said(rows), faults, strict=True):
        text = None if reply.label is None else task.show(reply.label)
        copy_of = None if row == first else inputs.ids[first]
        labels.append(as_label(inputs.ids[row], reply, text, said, fault, first in audited, copy_of))
    return labels


def input_state(state: State, row: int) -> InputState:
    first = int(state.first[row])
    answer = list_labels(state, [row])[0] if first in state.answers else None
    return InputState(*state.versions.get(first, (0, None)), answer)


def as_label(
    name: str, reply: Reply, text: str | None, said: str, fault: bool | None, audit: bool, copy_of: str | None
) -> Label:
    time = datetime.fromtimestamp(reply.time, UTC).isoformat(timespec="seconds")
    label, fault = (UNSURE_TEXT, None) if text is None else (text, fault)
    return Label(name, label, said, fault, reply.by, time, audit, copy_of, reply.note, reply.correction)


def list_fault_types(pool: Outputs, first: Ints, labels: Array) -> list[FaultType]:
    """The types of fault among `labels`, the commonest first."""
    types, task = fault_types(pool, labels), pool.task
    groups = task.fault_groups(pool.predicted, labels)
    members: dict[int, list[int]] = {}
    for row in np.flatnonzero(types != NO_TYPE).tolist():
        members.setdefault(int(types[row]), []).append(row)
    return [
        FaultType(
            predicted=task.show_outputs(pool, rows[:1])[0],
            label=task.show_all(labels[rows[:1]])[0] or "",
            faults=len(rows),
            examples=pool.ids[np.unique(first[rows])[:_EXAMPLES]].tolist(),
            name=task.name_group(int(groups[rows[0]])),
        )
        for rows in sorted(members.values(), key=len, reverse=True)
    ]
