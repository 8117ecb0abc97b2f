"""All that a campaign knows of single inputs, as JSON values that need no pool, and their place in another.

A *history* has an input's ``id``, its ``marks`` and ``hints`` (see `Sketch`), what was ``predicted`` and
whether that was a ``fault``, the ``replies`` with a checksum of the ``classes`` that they chose from, the
``verdicts`` on other outputs, and whether it has ever ``failed`` and been ``fixed``.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from faultsift.core.arrays import Bools, Ints
from faultsift.labelling.baseline import reread, verdict_key
from faultsift.labelling.storage.inputs import Inputs
from faultsift.labelling.storage.state import Reply, State
from faultsift.outputs.classes import NO_CLASS_TEXT
from faultsift.outputs.matching.marks import checksum
from faultsift.outputs.matching.pairing import UNPAIRED, Sketch, recognised
from faultsift.outputs.tasks.base import Task

History: TypeAlias = dict[str, Any]


def histories(state: State, rows: Collection[int] | None = None) -> tuple[list[History], list[int]]:
    """Those of some `rows`, or of all that have any, and their rows."""
    inputs, task = state.inputs, state.task
    verdicts: dict[str, dict[str, Any]] = defaultdict(dict)
    for key, verdict in state.verdicts.items():
        output, _, name = key.partition(":")
        verdicts[name][output] = verdict
    failed, fixed = (set(state.carried.get(name, ())) for name in ("failed", "fixed"))
    failed |= {inputs.ids[row] for row in inputs.failing if state.first[row] not in state.answers}
    if rows is None:
        others = [inputs.row_of[name] for name in sorted({*verdicts, *failed}) if name in inputs.row_of]
        rows = [*state.answered_rows(), *others]
    rows, faults = list(dict.fromkeys(rows)), state.faults()
    right = state.labelled() & ~faults  # a new output is judged only after the carry that brought it
    return [
        {
            "id": (name := inputs.ids[row]),
            "marks": {part: mark[row].item() for part, mark in inputs.sketch.marks.items()},
            "hints": {part: hint[row].item() for part, hint in inputs.sketch.hints.items()},
            "predicted": said,
            "fault": bool(faults[row]),
            "classes": _classes(task.classes),
            "replies": [
                vars(reply) | {"label": None if reply.label is None else task.show(reply.label)}
                for reply in state.answers.get(int(state.first[row]), ())
            ],
            "verdicts": verdicts.get(name, {}),
            "failed": bool(faults[row]) or name in failed,
            "fixed": name in fixed or (name in failed and bool(right[row])),
        }
        for row, said in zip(rows, inputs.said(rows), strict=True)
    ], rows


def find(kept: Sequence[History], inputs: Inputs, ignored: Collection[str] = ()) -> Ints:
    """The rows of `inputs` that histories from earlier pools are about, or `UNPAIRED`."""
    marks, hints = (
        {
            name: np.array([one[part].get(name, 0) for one in kept], column.dtype)
            for name, column in getattr(inputs.sketch, part).items()
            if any(name in one[part] for one in kept)
        }
        for part in ("marks", "hints")
    )
    return recognised(
        Sketch(np.array([one["id"] for one in kept], object), marks, hints), inputs.sketch, ignored
    )


def applies(history: History, inputs: Inputs, row: int) -> bool:
    """Whether an answer to what this history saw holds for a `row` of `inputs`."""
    return row != UNPAIRED and (not inputs.task.judges_output or inputs.said([row]) == [history["predicted"]])


@dataclass
class Placed:
    """What some histories say of a pool."""

    inputs: Inputs
    answers: dict[int, list[Reply]] = field(default_factory=dict)
    """By row, and oldest first."""
    absent: list[History] = field(default_factory=list)
    """Those that do not apply now, and will if their inputs, outputs or classes return."""
    verdicts: dict[str, Any] = field(default_factory=dict)
    failed: set[int] = field(default_factory=set)
    fixed: set[int] = field(default_factory=set)

    def judged(self) -> tuple[Bools, Bools]:
        """Which rows have a label and which are faults, by the answers over the pool's own labels."""
        inputs, task = self.inputs, self.inputs.task
        rows = np.flatnonzero(np.isin(inputs.first, list(self.answers)))
        labels = task.stack([self.answers[row][-1].label for row in inputs.first[rows].tolist()])
        found = np.zeros((2, len(inputs)), dtype=bool)
        found[:, rows] = task.labelled(labels), inputs.faults(labels, rows)
        return inputs.judged(found[0], found[1], inputs.given)


def place(kept: Sequence[History], rows: Sequence[int], inputs: Inputs) -> Placed:
    """`rows` are those that the histories are about."""
    task, placed = inputs.task, Placed(inputs)
    replies: dict[int, dict[int, Reply]] = defaultdict(dict)
    for history, row in zip(kept, rows, strict=True):
        last = history["replies"][-1]["label"] if history["replies"] else None
        if row != UNPAIRED:
            name = inputs.ids[row]
            placed.verdicts |= {f"{output}:{name}": one for output, one in history["verdicts"].items()}
            if task.judges_output and last is not None:
                placed.verdicts[verdict_key(name, history["predicted"])] = reread(last, task)
            placed.failed.update([row] if history["failed"] else ())
            placed.fixed.update([row] if history["fixed"] else ())
        if row == UNPAIRED or (
            history["replies"] and not (applies(history, inputs, row) and _fits(history, last, task))
        ):
            placed.absent.append(history)
            continue
        for reply in history["replies"]:
            label = None if reply["label"] is None else reread(reply["label"], task)
            replies[int(inputs.first[row])][reply["event"]] = Reply(**reply | {"label": label})
    placed.answers = {row: [given[event] for event in sorted(given)] for row, given in replies.items()}
    return placed


def _fits(history: History, last: str | None, task: Task) -> bool:
    """An answer that also says which classes an input is not knows nothing of new ones."""
    if history["classes"] != _classes(task.classes) and (last == NO_CLASS_TEXT or task.many_classes):
        return False
    return last is None or reread(last, task) is not None


@lru_cache(maxsize=2)
def _classes(names: tuple[str, ...]) -> str:
    return checksum(repr(sorted(names)))
