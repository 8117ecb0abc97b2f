"""Keep, skip and take back answers."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from faultsift.core.errors import FaultsiftError, listing
from faultsift.labelling.baseline import Baseline, verdict_key
from faultsift.labelling.storage.log import EventLog
from faultsift.labelling.storage.state import Lease, Reply, State
from faultsift.outputs.checks import shown
from faultsift.outputs.tasks.base import Label, NoAnswer, Task
from faultsift.outputs.texts import as_text
from faultsift.ranking.arguments import check_labels


class Recorder:
    """Each call is one transaction. `rows` gives the row that stands for each of some ids."""

    def __init__(self, log: EventLog, rows: Callable[[Iterable[object]], list[int]]) -> None:
        self._log, self._rows = log, rows

    def record(
        self,
        labels: Mapping[Any, Any],
        notes: Mapping[Any, Any],
        corrections: Mapping[Any, Any],
        verdicts: Mapping[str, Label],
        by: str,
        holder: str | None,
    ) -> None:
        """See `Campaign.record`. The `verdicts` are parsed already."""
        remarks, rights, now = self._texts(notes), self._texts(corrections), time.time()
        with self._log.editing() as state:
            given = self._parse(state.task, labels)
            if alone := [shown(state.inputs.ids[row]) for row in remarks | rights if row not in given]:
                raise FaultsiftError(
                    f"There is a note or correction but no label for {listing(alone)}. Add one."
                )
            replies = {row: Reply(given[row], by, now, remarks.get(row), rights.get(row)) for row in given}
            self._keep(state, replies, by, holder)
            if verdicts:
                self._log.write(by, "judge", verdicts=verdicts)

    def skip(self, rows: Sequence[int], by: str, holder: str | None) -> None:
        """An input that has a label keeps it, and is released."""
        with self._log.editing() as state:
            known, unsure = state.labelled(), Reply(None, by, time.time())
            self._keep(state, {row: unsure for row in rows if not known[row]}, by, holder)
            self._log.append(by, "release", [row for row in set(rows) if row in state.leases])

    def undo(self, rows: Sequence[int] | None, lease: Lease, *, hand_back: bool) -> list[str]:
        with self._log.editing() as state:
            rows = state.latest(lease.by) if rows is None else list(dict.fromkeys(rows))
            if missing := [shown(state.inputs.ids[row]) for row in rows if row not in state.answers]:
                raise FaultsiftError(f"There is no answer to undo for {listing(missing)}. Check the ids.")
            undone = self._log.append(lease.by, "undo", rows, holder=lease.holder)
            self._log.hand([row for row in rows if hand_back and row not in state.answers], lease)
            return undone

    def _keep(self, state: State, replies: Mapping[int, Reply], by: str, holder: str | None) -> None:
        """An answer that says nothing new is kept only if its input was handed out again."""
        news = {
            row: one for row, one in replies.items() if row in state.leases or not is_held(state, row, one)
        }
        self._log.answer(by, news, holder=holder)

    def _parse(self, task: Task, labels: Mapping[Any, Any]) -> dict[int, Label | None]:
        """By row. Copies of an input must agree."""
        check_labels(labels)
        given: dict[int, tuple[object, Label | None]] = {}
        for row, (name, answer) in zip(self._rows(labels.keys()), labels.items(), strict=True):
            label = _parse(task, name, answer)
            if (twin := given.setdefault(row, (name, label)))[1] != label:
                raise FaultsiftError(
                    f"{shown(twin[0])} and {shown(name)} are the same input, with different labels. Give one."
                )
        return {row: label for row, (_, label) in given.items()}

    def _texts(self, texts: Mapping[Any, Any]) -> dict[int, str]:
        check_labels(texts)
        pairs = zip(self._rows(texts.keys()), (as_text(text) for _, text in texts.items()), strict=True)
        return {row: text.encode(errors="replace").decode() for row, text in pairs if text}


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


def parse_verdicts(baseline: Baseline | None, verdicts: Mapping[Any, Any]) -> dict[str, Label]:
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
