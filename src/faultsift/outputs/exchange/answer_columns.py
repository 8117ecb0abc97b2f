"""Which column of a labels file holds the answers, and what its cells say."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.progress import note
from faultsift.outputs.checks import shown
from faultsift.outputs.classes import UNSURE_TEXT
from faultsift.outputs.exchange.joining import numbers_its_rows
from faultsift.outputs.formulas import unguard
from faultsift.outputs.readers import label_studio
from faultsift.outputs.readers.cells import parsed
from faultsift.outputs.readers.names import (
    BARE,
    CLASS_WORDS,
    INDEX_NAMES,
    INPUT_NAMES,
    LABEL_NAMES,
    key,
    says_id,
    says_prediction,
    says_score,
    says_truth,
    words,
)
from faultsift.outputs.readers.numerals import loose_number
from faultsift.outputs.readers.raw import RawTable
from faultsift.outputs.readers.selection import Roles, ambiguous
from faultsift.outputs.readers.truth import VERDICT_NAMES, as_verdicts, class_columns
from faultsift.outputs.tasks.base import Task, no_answer
from faultsift.outputs.texts import as_text

ANSWER_NAMES = (*LABEL_NAMES, "answer", "choice", "category", "accept", "annotation", "label_ids")
BESIDE_NAMES = {
    "by": ("annotator", "by", "labeller", "labeler", "labelled_by", "labeled_by", "completed_by"),
    "note": ("note", "notes", "comment", "reason"),
    "correction": ("correction", "right_output", "correct_output", "corrected_output"),
}
CAMPAIGN_NAMES = ("time", "audit", "baseline_label", "baseline", "fault", "copy_of", "seen")
"""The other columns of a campaign's batches and exports."""
_BOOKKEEPING = ("id", "created_at", "updated_at", "lead_time", "agreement", "comments", "status", "output")
_NEVER_ANSWERS = {
    *INPUT_NAMES,
    *INDEX_NAMES,
    *_BOOKKEEPING,
    *CAMPAIGN_NAMES,
    *(n for each in BESIDE_NAMES.values() for n in each),
}
_HOLDERS = ("choices", "label", "value", "number", "rating", "text")
_WITHDRAWN = {
    "reject": None,
    "draft": None,
    "discarded": UNSURE_TEXT,
    "ignore": UNSURE_TEXT,
    "unsure": UNSURE_TEXT,
}
_SAMPLE = 200


@dataclass(frozen=True)
class Given:
    """One person's answer in a row: a value, or a list of them."""

    row: int
    answer: Any
    by: str | None = None


def answer_columns(
    table: RawTable, stated: Roles, task: Task, taken: Collection[str | None], attributes: Collection[str]
) -> list[str]:
    """The column of answers, or a 0/1 column for each class. The pool's `attributes` are only shown."""
    if stated.get("label"):
        return stated["label"]
    from_studio = label_studio.is_flat_export(table) or table.unit == "task"
    shown_only = [
        n
        for a in attributes
        for n in (a, f"attribute_{a}")
        if n != "label" and (from_studio or table.find("label"))
    ]
    aside = {*taken, _status_column(table), *shown_only}
    free = [name for name in table.names if name not in aside and _may_answer(table, name)]
    aliases = (*ANSWER_NAMES, *(VERDICT_NAMES if task == "verdict" else ()))
    named = [name for name in map(table.find, aliases) if name in free and name is not None]
    named += [name for name in free if name not in named and _says_answer(name)]
    if not named and (hot := class_columns(table, task.classes, bare=True)):
        return hot
    said = {name: list(islice(given_answers(table, [name], task), _SAMPLE)) for name in free}
    filled = [name for name in dict.fromkeys(named + free) if said[name]]
    fitting = [name for name in filled if _fits(said[name], task)]
    # Any column of small numbers could be class numbers, so those count only under a name that says so.
    sure = [name for name in fitting if name in named or from_studio or _in_words(said[name])]
    rivals = [name for name in sure if name in named or from_studio] or sure
    if not rivals and len(free) == 1:
        return free
    if not rivals and any(name in filled for name in named):
        return [next(name for name in named if name in filled)]
    if rivals and all(_agree(said[rivals[0]], said[name], task) for name in rivals[1:]):
        if named and rivals[0] not in named and table.unit != "task":
            note(f"{table.path}: {shown(named[0])} holds no answers, so {shown(rivals[0])} is read.")
        return rivals[:1]
    if unclear := rivals or fitting or (filled if from_studio else []):
        readings = {f"{shown(name)} holds the answers": {"label": [name]} for name in unclear[:5]}
        raise ambiguous(table, stated, "It is not clear which column holds the answers.", readings)
    if not named:
        found = listing(map(shown, table.names), 12)
        raise FaultsiftError(
            f"None of the columns {found} is named label. Name it with --columns label=NAME."
        )
    return named[:1]


def given_answers(table: RawTable, names: list[str], task: Task) -> Iterator[Given]:
    """The answers in a column, or in 0/1 columns, without those that are empty or withdrawn."""
    if len(names) > 1:
        for row, marks in enumerate(zip(*map(table.texts, names), strict=True)):
            flags = [{"true": 1, "false": 0}.get(key(cell or 0), loose_number(cell or 0)) for cell in marks]
            if any(flags) or (task == "multilabel" and any(marks)):
                yield Given(row, _single(flags, task))
        return
    name, status = names[0], _status_column(table)
    statuses = table.texts(status) if status else [None] * len(table)
    cells = as_verdicts(name, table.cells(name)) if task == "verdict" else table.cells(name)
    for row, cell in enumerate(cells):
        for answer, by, state in _responses(table, name, row, cell, task):
            if (state := state or statuses[row]) in _WITHDRAWN:
                answer = _WITHDRAWN[state]
            if answer == [] and (task != "multilabel" or numbers_its_rows(table)):
                continue
            if answer is not None and (isinstance(answer, list) or (as_text(answer) or "").strip()):
                yield Given(row, answer, by)


def values(cell: Any, classes: Collection[str] = ()) -> list[Any]:
    """What was chosen or typed, from inside the lists and objects that tools wrap it in."""
    if isinstance(cell, list):
        return [value for item in cell for value in values(item, classes)]
    if not isinstance(cell, dict):
        return [] if cell is None else [cell]
    if "taxonomy" in cell:  # paths from the broadest to the narrowest
        return [next((n for n in reversed(path) if n in classes), path[-1]) for path in cell["taxonomy"]]
    holders = [field for field in cell if field.endswith("labels")] + [f for f in _HOLDERS if f in cell]
    return values(cell[holders[0]], classes) if holders else [str(cell)]


def _responses(table: RawTable, name: str, row: int, cell: Any, task: Task) -> Iterator[tuple[Any, Any, Any]]:
    """A cell's answers, each with its author and status. Argilla keeps everyone's in one cell."""
    if isinstance(cell, str):
        cell = unguard(cell) if table.guarded else cell
        cell = cell if cell in task.classes else parsed(cell)
    cell = parsed(cell) if not isinstance(cell, str) else cell
    if isinstance(cell, list) and name.endswith(".responses"):
        users, states = (_beside(table, f"{name}.{part}", row, len(cell)) for part in ("users", "status"))
        cell = [{"value": v, "user_id": u, "status": s} for v, u, s in zip(cell, users, states, strict=True)]
    if isinstance(cell, list) and cell and all(isinstance(each, dict) and "user_id" in each for each in cell):
        for each in cell:
            yield _single(values(each, task.classes), task), as_text(each["user_id"]), each.get("status")
    elif isinstance(cell, list | dict):
        found = values(cell, task.classes)
        if table.classes:
            found = [table.classes[value] if isinstance(value, int) else value for value in found]
        yield _single(found, task), None, None
    else:
        yield table.classes[cell] if table.classes and isinstance(cell, int) else cell, None, None


def _beside(table: RawTable, name: str, row: int, count: int) -> list[Any]:
    cell = parsed(table.cells(name)[row]) if name in table.columns else None
    return cell if isinstance(cell, list) and len(cell) == count else [None] * count


def _single(found: list[Any], task: Task) -> Any:
    """The one answer in a list of one, in spans that agree, or in a one-hot row."""
    numbers = [loose_number(value) for value in found]
    if len(found) == len(task.classes) > 1 and set(numbers) <= {0, 1}:
        found = [name for name, hot in zip(task.classes, numbers, strict=True) if hot]
    distinct = list(dict.fromkeys(found))
    return (
        distinct[0]
        if len(distinct) == 1 and (task != "multilabel" or isinstance(distinct[0], str))
        else distinct
    )


def _status_column(table: RawTable) -> str | None:
    """The column that says whether a row's answer was accepted, as Prodigy's ``answer`` does."""
    for name in filter(None, map(table.find, ("answer", "status"))):
        if table.find("label", "accept") and set(table.values(name)) <= {"accept", *_WITHDRAWN}:
            return name
    return None


def _may_answer(table: RawTable, name: str) -> bool:
    if table.unit == "task" and name.startswith(label_studio.DATA):
        return False
    scored = says_score(name) and name != BARE
    about = name.endswith((".users", ".status")) or key(name.rpartition(".")[2]) in _NEVER_ANSWERS
    return not (about or scored or says_prediction(name) or says_id(name))


def _says_answer(name: str) -> bool:
    nested = "." in name and words(name.rpartition(".")[2]) <= {*CLASS_WORDS, "choices"}
    return says_truth(name) or nested or "responses" in words(name)


def _label(answer: Any, task: Task) -> object:
    try:
        return task.parse(answer)
    except FaultsiftError:
        return None


def _fits(answers: list[Given], task: Task) -> bool:
    """Whether most answers are the task's. Blanks and "unsure" fit any column, and do not count."""
    said = [each.answer for each in answers if isinstance(each.answer, list) or not no_answer(each.answer)]
    return bool(said) and 2 * sum(_label(answer, task) is not None for answer in said) >= len(said)


def _in_words(answers: list[Given]) -> bool:
    found = (value for each in answers for value in values(each.answer))
    return any(loose_number(value) is None and key(value) not in ("true", "false") for value in found)


def _agree(first: list[Given], other: list[Given], task: Task) -> bool:
    """Whether `other` says nothing that `first` does not."""
    said = {(each.row, _label(each.answer, task)) for each in first}
    judged = [each for each in other if len(first) < _SAMPLE or each.row <= first[-1].row]
    return all((each.row, _label(each.answer, task)) in said for each in judged)
