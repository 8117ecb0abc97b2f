"""Answers as callers give them, made into the replies that a campaign keeps."""

import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from faultsift.core.errors import FaultsiftError, listing
from faultsift.labelling.baseline import Baseline, verdict_key
from faultsift.labelling.storage.state import Reply, State
from faultsift.outputs.checks import shown
from faultsift.outputs.tasks.base import Label, NoAnswer, Task
from faultsift.outputs.texts import as_text
from faultsift.ranking.arguments import check_labels

ById = Mapping[Any, Any]
Rows = Callable[[Iterable[object]], list[int]]
"""Gives the row that stands for each of some ids."""


def parse_replies(
    state: State, rows: Rows, labels: ById, notes: ById, corrections: ById, by: str
) -> dict[int, Reply]:
    """By row. Copies of an input must agree."""
    check_labels(labels)
    given: dict[int, tuple[object, Label | None]] = {}
    for row, (name, answer) in zip(rows(labels.keys()), labels.items(), strict=True):
        label = _parse(state.task, name, answer)
        if (twin := given.setdefault(row, (name, label)))[1] != label:
            raise FaultsiftError(
                f"{shown(twin[0])} and {shown(name)} are the same input, with different labels. Give one."
            )
    remarks, rights, now = _texts(rows, notes), _texts(rows, corrections), time.time()
    if alone := [shown(state.inputs.ids[row]) for row in remarks | rights if row not in given]:
        raise FaultsiftError(f"There is a note or correction but no label for {listing(alone)}. Add one.")
    return {row: Reply(one, by, now, remarks.get(row), rights.get(row)) for row, (_, one) in given.items()}


def news(state: State, replies: Mapping[int, Reply]) -> dict[int, Reply]:
    """An answer that says nothing new is kept only if its input was handed out again."""
    return {row: one for row, one in replies.items() if row in state.leases or not is_held(state, row, one)}


def is_held(state: State, row: int, reply: Reply) -> bool:
    """Whether the answer that holds for `row` says all that `reply` does."""
    if row not in state.answers:
        return False
    held = state.answers[row][-1]
    return (
        reply.label == held.label
        and reply.note in (None, held.note)
        and reply.correction in (None, held.correction)
    )


def parse_verdicts(baseline: Baseline | None, verdicts: ById) -> dict[str, Label]:
    """Verdicts on the baseline's outputs, as the state keeps them."""
    check_labels(verdicts)
    if not len(verdicts):
        return {}
    if baseline is None or not baseline.outputs.task.judges_output:
        raise FaultsiftError("Only a verdict campaign with a baseline takes a second answer. Give one label.")
    old = baseline.outputs
    return {
        verdict_key(old.ids[row], old.task.show_outputs(old, [row])[0]): label
        for row, (name, answer) in zip(old.rows(verdicts.keys()), verdicts.items(), strict=True)
        if (label := _parse(old.task, name, answer)) is not None
    }


def _parse(task: Task, name: object, answer: object) -> Label | None:
    try:
        label = task.parse(answer)
    except FaultsiftError as error:
        raise FaultsiftError(f"For the id {shown(name)}, {error}") from None
    if label is NoAnswer.EMPTY:
        raise FaultsiftError(f"The label of {shown(name)} is empty. Give one or 'unsure', or leave it out.")
    return None if isinstance(label, NoAnswer) else label


def _texts(rows: Rows, texts: ById) -> dict[int, str]:
    check_labels(texts)
    pairs = zip(rows(texts.keys()), (as_text(text) for _, text in texts.items()), strict=True)
    return {row: text.encode(errors="replace").decode() for row, text in pairs if text}
