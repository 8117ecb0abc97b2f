"""Reconcile a file of answers with those that a campaign has."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

from faultsift.core.errors import FaultsiftError
from faultsift.labelling import arguments
from faultsift.labelling.baseline import Baseline
from faultsift.labelling.carry.histories import History, applies, find, place
from faultsift.labelling.estimates.assessment import Assessment
from faultsift.labelling.exchange.exporting import restore_audit
from faultsift.labelling.recording import is_held, parse_verdicts
from faultsift.labelling.storage.database import Database
from faultsift.labelling.storage.log import EventLog
from faultsift.labelling.storage.state import Reply, State
from faultsift.outputs.checks import shown
from faultsift.outputs.content import Content
from faultsift.outputs.exchange.answers import Answer, read_answers
from faultsift.outputs.exchange.seen import SEEN, shows_output, was_seen
from faultsift.outputs.table import Outputs
from faultsift.outputs.tasks.base import Label, NoAnswer

BASELINE_LABEL = "baseline_label"
"""The column of a batch in which the baseline's output is passed or failed."""
_STALE = (
    "it was handed out before a carry, for another input or output. Import the batch with its column `seen`, "
    "or add --match id if the answer is for this pool."
)
_SET_ASIDE = "it was given for an input or output of an earlier pool, and is kept for that one."


@dataclass(frozen=True)
class Rejection:
    """An answer that did not go in."""

    id: str
    place: str
    """Such as "line 12"."""
    reason: str


@dataclass(frozen=True)
class Imported:
    """What became of a file's answers. The counts take copies of an input as one."""

    added: int
    corrected: int
    unchanged: int
    conflicts: list[Rejection]
    """Answers that contradict the campaign, or another row of the file."""
    problems: list[Rejection]
    """Rows whose id is not the pool's, or whose label is no answer."""


def import_answers(
    log: EventLog,
    baseline: Baseline | None,
    path: Path,
    answers: Iterable[Answer],
    by: str | None,
    *,
    overwrite: bool,
) -> Imported:
    """Record the `answers` that were read from `path`, in one transaction."""
    who = arguments.labeller(by)
    with log.editing() as state:
        answers, verdicts = _read_verdicts(baseline, _follow_carries(log, state, answers, who))
        replies, account = _reconcile(state, answers, verdicts, who, overwrite=overwrite)
        log.answer(who, replies)
        if verdicts:
            log.write(who, "judge", verdicts=verdicts)
        restore_audit(log, path, answers, who)
    return account


@dataclass(frozen=True)
class CampaignKeeper:
    """Tells the guard of all writers whether the campaign at `path` has all that a file's answers say.

    The campaign may be closed by now. Without its `pool`, answers are found by id.
    """

    path: Path
    pool: Outputs | None = None
    baseline: Outputs | None = None

    def holds(self, file: Path) -> bool:
        with Database(self.path) as database, EventLog.without_pool(database).reading() as state:
            pool = self.pool or SimpleNamespace(
                content=Content(state.task, {}, {}), row_of=state.inputs.row_of
            )
            first_label = database.settings().get("first_label", 0)
            baseline = Baseline(self.baseline, self.pool, "id") if self.pool and self.baseline else None
            try:
                answers = read_answers(file, pool, first_label=first_label, match=None if self.pool else "id")
                answers, verdicts = _read_verdicts(baseline, answers)
            except FaultsiftError:
                return False
            _, account = _reconcile(state, answers, verdicts, "", overwrite=False)
            news = account.added or account.corrected or account.conflicts or account.problems
            return not news and verdicts.items() <= state.verdicts.items()

    def history(self) -> list[float]:
        with Database(self.path) as database:
            return database.times()


def baseline_columns(assessment: Assessment, ids: Sequence[str]) -> dict[str, list[str]]:
    """What a batch of verdicts adds to its columns: the baseline's outputs that still need one, and room."""
    baseline = assessment.baseline
    if baseline is None or not baseline.outputs.task.judges_output:
        return {}
    old, said = baseline.outputs, baseline.outputs.task.show_outputs(baseline.outputs)
    unjudged = baseline.disputed & ~assessment.old_faults[0]
    texts = [said[old.row_of[name]] if unjudged[assessment.pool.row_of[name]] else "" for name in ids]
    return {"baseline": texts, BASELINE_LABEL: [""] * len(ids)}


def _follow_carries(log: EventLog, state: State, answers: Iterable[Answer], by: str) -> list[Answer]:
    """The `answers` to a batch that was out during a carry, under the ids that their inputs have now.

    One whose input or judged output is gone is kept for its return, and as a verdict for the baseline.
    """
    kept, inputs = state.carried.get("handed", ()), state.inputs
    handed = defaultdict(list)
    for history, row in zip(kept, find(kept, inputs).tolist(), strict=True):
        handed[history["id"]].append((history, row))
    followed, aside = [], []
    for answer in answers:
        first = state.first[inputs.row_of[answer.id]] if answer.known else None
        is_expected = answer.is_tied or first in state.leases or first in state.answers
        if answer.id in handed and not is_expected:
            answer = replace(answer, problem=_STALE)
        is_astray = answer.problem and answer.label is not NoAnswer.EMPTY
        for history, row in handed.get(answer.id, ()) if is_astray else ():
            output = history["predicted"] if state.task.judges_output else None
            if not was_seen(answer.others.get(SEEN, ""), history["marks"], output):
                continue
            if applies(history, inputs, row):
                answer = replace(answer, id=inputs.ids[row], problem=None, known=True)
            elif not isinstance(label := answer.label, NoAnswer):
                reply = vars(_reply(answer, by))
                reply |= {"label": state.task.show(label), "event": state.seen + 1, "recorder": by}
                aside.append((history | {"replies": [reply], "fault": None}, row))
                answer = replace(answer, problem=_SET_ASIDE)
            break
        followed.append(answer)
    held = {_gist(one) for one in state.carried.get("absent", ()) if one["replies"]}
    if aside := [(history, row) for history, row in aside if _gist(history) not in held]:
        placed = place([history for history, _ in aside], [row for _, row in aside], inputs)
        log.write(by, "aside", absent=placed.absent)
        log.write(by, "judge", verdicts=placed.verdicts)
    return followed


def _gist(history: History) -> tuple[str, ...]:
    return history["id"], repr(history["marks"]), history["predicted"], history["replies"][-1]["label"]


def _check_baseline_output(baseline: Baseline | None, answer: Answer) -> None:
    if not (baseline and "baseline" in answer.others and answer.id in (old := baseline.outputs).row_of):
        return
    if not shows_output(answer.others["baseline"], old.task.show_outputs(old, old.rows([answer.id]))[0]):
        raise FaultsiftError("it is on another output than the baseline's. Give the batch's --baseline.")


def _read_verdicts(
    baseline: Baseline | None, answers: Iterable[Answer]
) -> tuple[list[Answer], dict[str, Label]]:
    """The `answers`, with any problem of their verdicts on the baseline's outputs; and those verdicts."""
    checked: list[Answer] = []
    verdicts: dict[str, Label] = {}
    for answer in answers:
        try:
            if BASELINE_LABEL in answer.others and not answer.problem:
                _check_baseline_output(baseline, answer)
                verdicts |= parse_verdicts(baseline, {answer.id: answer.others[BASELINE_LABEL]})
            checked.append(answer)
        except FaultsiftError as error:
            checked.append(replace(answer, problem=f"{BASELINE_LABEL}: {error}"))
    return checked, verdicts


def _reconcile(
    state: State, answers: Iterable[Answer], verdicts: Mapping[str, Label], by: str, *, overwrite: bool
) -> tuple[dict[int, Reply], Imported]:
    """The replies to record, by row, and the account of all. "Unsure" gives way to any label."""
    problems: list[Rejection] = []
    conflicts: list[Rejection] = []
    by_row = defaultdict(list)
    for answer in answers:
        if answer.problem:
            problems.append(Rejection(answer.id, answer.place, answer.problem))
        else:
            by_row[int(state.first[state.inputs.row_of[answer.id]])].append(answer)

    judged = {key.partition(":")[2] for key, label in verdicts.items() if state.verdicts.get(key) != label}
    accepted, corrected, unchanged = {}, 0, 0
    for row, given in by_row.items():
        answer, *others = [answer for answer in given if answer.label is not NoAnswer.UNSURE] or given
        reply, held = _reply(answer, by), state.answers[row][-1] if row in state.answers else None
        if rival := next((other for other in others if other.label != answer.label), None):
            twin = "" if rival.id == answer.id else f" for the identical input {shown(rival.id)}"
            reason = f"{shown(answer.text)} here, but {shown(rival.text)} at {rival.place}{twin}."
            conflicts.append(Rejection(answer.id, answer.place, reason))
        elif held and is_held(state, row, reply):
            if answer.id in judged:
                corrected += 1
            else:
                unchanged += 1
            if row in state.leases:  # it was asked again, and this ends the wait
                accepted[row] = reply
        elif held and reply.label is None:
            unchanged += 1
        elif held and held.label is not None and held.label != reply.label and not overwrite:
            earlier = shown(state.task.show(held.label))
            reason = f"{shown(answer.text)} here, but {shown(held.by)} answered {earlier}."
            conflicts.append(Rejection(answer.id, answer.place, reason))
        else:
            accepted[row] = reply
            corrected += held is not None
    added = sum(row not in state.answers for row in accepted)
    return accepted, Imported(added, corrected, unchanged, conflicts, problems)


def _reply(answer: Answer, by: str) -> Reply:
    """With the file's author and time, where it has them."""
    at = time.time()
    with suppress(ValueError, OverflowError):
        given = datetime.fromisoformat(answer.others.get("time", ""))
        at = given.replace(tzinfo=given.tzinfo or UTC).astimezone(UTC).timestamp()
    label = None if isinstance(answer.label, NoAnswer) else answer.label
    return Reply(label, arguments.labeller(answer.by or by), at, answer.note, answer.correction)
