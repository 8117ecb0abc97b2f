"""From the keywords that a table is made with, to its task and the task's own columns."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

from faultsift.core.arrays import Array
from faultsift.core.errors import FaultsiftError
from faultsift.outputs.classes import class_names
from faultsift.outputs.layers import read_only
from faultsift.outputs.tasks.base import TASKS, Task


def what_was_said(
    task: Task | str | None, keywords: Mapping[str, Any], classes: Iterable[object] | None, first_label: int
) -> tuple[Task, dict[str, Array]]:
    """The task and its own columns, from `keywords` that are either those or its options."""
    given = {key: each for key, each in keywords.items() if each is not None}
    columns = {"probs", "logits", "value", "output", *(TASKS.get(str(task)).holds if task else ())}
    member = _task_for(task, [key for key in given if key in columns])
    classes = task.classes if isinstance(task, Task) else classes
    own, classes = member.prepared({key: given[key] for key in given if key in columns - {"output"}}, classes)
    arrays = {name: read_only(array, own[name]) for name, array in member.checked_columns(own).items()}
    if len({array.shape[: 2 if name in ("probs", "logits") else 1] for name, array in arrays.items()}) > 1:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise FaultsiftError(f"The shapes disagree: {shapes}. Give each a row per input.")
    if (scores := arrays.get("probs", arrays.get("logits"))) is not None:
        classes = class_names(classes, scores.shape[1], first_label)
    elif member.judges_output or "value" in arrays:  # a verdict and a regression have no use for them
        classes = None
    if isinstance(task, Task):
        return task, arrays
    options = {key: given[key] for key in given.keys() - columns}
    if foreign := options.keys() - {each.name for each in fields(member)}:
        raise FaultsiftError(f"A {member.name} table takes no {min(foreign)}. Leave it out.")
    if classes is not None:
        options["classes"] = tuple(map(str, classes))
    return member(**options), arrays


def _task_for(task: Task | str | None, columns: list[str]) -> type[Task]:
    """The task that was stated, or else the usual one for the `columns`. Any may have an output to show."""
    given = [name for name in columns if name != "output"] or columns
    for name in [str(task)] if task else ["classification", "regression", "verdict"]:
        if given and set(given) <= set(TASKS.get(name).holds):
            return TASKS.get(name)
    if task:
        wanted = " or ".join(TASKS.get(str(task)).holds)
        raise FaultsiftError(f"A {task} table holds {wanted}, not {' and '.join(given) or 'nothing'}.")
    raise FaultsiftError(
        "Give a classifier's probs or logits, a regression's value, or any model's output as text."
    )
