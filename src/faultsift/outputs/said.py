"""From the keywords that a table is made with, to its task and the task's own columns."""

from collections.abc import Iterable, Mapping
from typing import Any

from faultsift.core.arrays import Array
from faultsift.core.errors import FaultsiftError
from faultsift.outputs.classes import class_names
from faultsift.outputs.layers import read_only
from faultsift.outputs.tasks.base import TASKS, Task, make_task, task_for


def what_was_said(
    task: Task | str | None, keywords: Mapping[str, Any], classes: Iterable[object] | None, first_label: int
) -> tuple[Task, dict[str, Array]]:
    """The task and its own columns, from `keywords` that are either those or its options."""
    given = {key: each for key, each in keywords.items() if each is not None}
    columns = {"probs", "logits", "value", "output", *(TASKS.get(str(task)).holds if task else ())}
    member = task_for(task, [key for key in given if key in columns])
    classes = task.classes if isinstance(task, Task) else classes
    own, classes = member.prepared({key: given[key] for key in given if key in columns - {"output"}}, classes)
    arrays = {name: read_only(array, own[name]) for name, array in member.checked_columns(own).items()}
    if len({array.shape[: 2 if name in ("probs", "logits") else 1] for name, array in arrays.items()}) > 1:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise FaultsiftError(f"The shapes disagree: {shapes}. Give each a row per input.")
    if (scores := arrays.get("probs", arrays.get("logits"))) is not None:
        classes = class_names(classes, scores.shape[1], first_label)
    elif classes is not None:  # a regression and a verdict have no use for them
        classes = None if member.judges_output or "value" in arrays else tuple(map(str, classes))
    if not isinstance(task, Task):
        task = make_task(member, classes=classes, **{key: given[key] for key in given.keys() - columns})
    return task, arrays
