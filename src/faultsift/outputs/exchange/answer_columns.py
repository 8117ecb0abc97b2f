"""Which column of a labels file holds the answers, and what its cells say."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from faultsift.core.errors import FaultsiftError
from faultsift.outputs.checks import shown
from faultsift.outputs.classes import UNSURE_TEXT
from faultsift.outputs.exchange.joining import is_from_studio, numbers_its_rows
from faultsift.outputs.formulas import unguard
from faultsift.outputs.readers import names
from faultsift.outputs.readers.attributes import VERDICT_NAMES, as_verdicts, class_columns
from faultsift.outputs.readers.cells import parsed
from faultsift.outputs.readers.column import quoted
from faultsift.outputs.readers.guessed import MODEL_LABELLED
from faultsift.outputs.readers.names import INDEX_NAMES, INPUT_NAMES, LABEL_NAMES, key, words
from faultsift.outputs.readers.raw import RawTable, loose_number
from faultsift.outputs.readers.resolver import Readings, Resolver
from faultsift.outputs.tasks.base import Label, NoAnswer, Task, no_answer
from faultsift.outputs.texts import as_text

ANSWER_NAMES = (*LABEL_NAMES, "answer", "choice", "category", "accept", "annotation", "label_ids")
BESIDE_NAMES = {
    "by": ("annotator", "by", "labeller", "labeler", "labelled_by", "labeled_by", "completed_by"),
    "note": ("note", "notes", "comment", "reason"),
    "correction": ("correction", "right_output", "correct_output", "corrected_output"),
}
CAMPAIGN_NAMES = ("time", "audit", "baseline_label", "baseline", "fault", "copy_of", "seen")
"""The other columns of a campaign's batches and exports."""
OPINION = "opinion_"
"""It starts a batch's columns of what other models said."""
_BOOKKEEPING = ("id", "created_at", "updated_at", "lead_time", "agreement", "comments", "status", "output")
_NEVER_ANSWERS = {*INPUT_NAMES, *INDEX_NAMES, *_BOOKKEEPING, *CAMPAIGN_NAMES, *chain(*BESIDE_NAMES.values())}
_NEVER_ANSWERS |= {MODEL_LABELLED, "confidence"}
_HOLDERS = ("choices", "label", "value", "number", "rating", "text")
_WITHDRAWN = {"reject": None, "draft": None} | dict.fromkeys(("discarded", "ignore", "unsure"), UNSURE_TEXT)
_SAMPLE = 200


@dataclass(frozen=True)
class Given:
    """One person's answer in a row: a value, or a list of them."""

    row: int
    answer: Any
    by: str | None = None


def find_answers(found: Resolver, task: Task, attributes: Collection[str]) -> None:
    """Give out ``label``: one column, or a 0/1 column a class. The pool's `attributes` are only shown."""
    if found.roles.get("label"):
        return
    if "grades" in found.table.roles and not found.table.find("label"):
        raise FaultsiftError("It has a tool's grades, but no column named label. Give people's answers.")
    table, from_studio = found.table, is_from_studio(found.table)
    aside = {form.format(name) for name in attributes for form in ("{}", "attribute_{}")} - {"label"}
    aside = {_status_column(table) or "", *(aside if from_studio or table.find("label") else ())}
    aside |= {name for name in table.names if name.removeprefix("data.").lower().startswith(OPINION)}
    free = [each for each in found.free if each not in aside and _may_answer(table, each)]
    named = found.named((*ANSWER_NAMES, *(VERDICT_NAMES if task.judges_output else ())))
    named = [each for each in dict.fromkeys([*named, *filter(_says_answer, free)]) if each in free]
    if not named and found.give("label", found.named(class_columns(table, task.classes, bare=True))):
        return
    said = {name: list(islice(given_answers(table, [name], task), _SAMPLE)) for name in [*named, *free]}
    fitting = [name for name in said if _fits(said[name], task)]
    # Any other column of classes may be a model's or an old one, so it needs the user's word.
    rivals = [name for name in fitting if name in named or from_studio]
    rivals[1:] = [name for name in rivals[1:] if not _agree(said[rivals[0]], said[name], task)]
    rivals = rivals or (free if len(free) == 1 else [name for name in named if said[name]][:1])
    if len(rivals) == 1 and rivals[0] not in named and table.unit != "task":
        found.say(f"the answers are read from {shown(rivals[0])}.")
    if not rivals and (unclear := fitting or [name for name in said if said[name] and from_studio]):
        readings: Readings = {f"{shown(name)} holds the answers": {"label": [name]} for name in unclear}
        raise found.refusal("No column that is named label holds answers.", readings)
    if not found.choose("label", [[each] for each in rivals or named[:1]], "the answer"):
        raise FaultsiftError(
            f"None of {quoted(table.names)} is named label. Name people's answers with --columns label=NAME."
        )


def given_answers(table: RawTable, columns: Sequence[str], task: Task) -> Iterator[Given]:
    """The answers in a column, or in 0/1 columns, without those that are empty or withdrawn."""
    if len(columns) > 1:
        for row, marks in enumerate(zip(*map(table.texts, columns), strict=True)):
            flags = [{"true": 1, "false": 0}.get(key(cell or 0), loose_number(cell or 0)) for cell in marks]
            if any(flags) or (task.many_classes and any(marks)):
                yield Given(row, _single(flags, task))
        return
    name, status = columns[0], _status_column(table)
    statuses = table.texts(status) if status else [None] * len(table)
    cells = as_verdicts(name, table.cells(name)) if task.judges_output else table.cells(name)
    for row, cell in enumerate(cells):
        for answer, by, state in _responses(table, name, row, cell, task):
            if (state := state or statuses[row]) in _WITHDRAWN:
                answer = _WITHDRAWN[state]
            if answer == [] and (not task.many_classes or numbers_its_rows(table)):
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
    return values(cell[holders[0]], classes) if holders else [as_text(cell)]


def _responses(table: RawTable, name: str, row: int, cell: Any, task: Task) -> Iterator[tuple[Any, Any, Any]]:
    """A cell's answers, each with its author and status. Argilla keeps everyone's in one cell."""
    cell = as_written = unguard(cell) if isinstance(cell, str) and table.guarded else cell
    cell = cell if isinstance(cell, str) and cell in task.classes else parsed(cell)
    if isinstance(cell, list) and name.endswith(".responses"):
        users, states = (_beside(table, f"{name}.{part}", row, len(cell)) for part in ("users", "status"))
        cell = [{"value": v, "user_id": u, "status": s} for v, u, s in zip(cell, users, states, strict=True)]
    if isinstance(cell, list) and cell and all(isinstance(each, dict) and "user_id" in each for each in cell):
        for each in cell:
            yield _single(values(each, task.classes), task), as_text(each["user_id"]), each.get("status")
    elif task.is_typed and table.unit != "task":  # it may be any text, or a structure of the task's own
        yield as_written, None, None
    else:
        found = [
            table.classes[v] if table.classes and type(v) is int else v for v in values(cell, task.classes)
        ]
        yield _single(found, task) if isinstance(cell, list | dict) else next(iter(found), None), None, None


def _beside(table: RawTable, name: str, row: int, count: int) -> list[Any]:
    cell = parsed(table.cells(name)[row]) if name in table.columns else None
    return cell if isinstance(cell, list) and len(cell) == count else [None] * count


def _single(found: list[Any], task: Task) -> Any:
    """The one answer in a list of one, in spans that agree, or in a one-hot row."""
    numbers = [loose_number(value) for value in found]
    if len(found) == len(task.classes) > 1 and set(numbers) <= {0, 1}:
        found = [name for name, hot in zip(task.classes, numbers, strict=True) if hot]
    distinct = list(dict.fromkeys(found))
    is_one = len(distinct) == 1 and (not task.many_classes or isinstance(distinct[0], str))
    return distinct[0] if is_one else distinct


def _status_column(table: RawTable) -> str | None:
    """The column that says whether a row's answer was accepted, as Prodigy's ``answer`` does."""
    for name in filter(None, map(table.find, ("answer", "status"))):
        if table.find("label", "accept") and set(table.texts(name)) <= {None, "accept", *_WITHDRAWN}:
            return name
    return None


def _may_answer(table: RawTable, name: str) -> bool:
    if table.unit == "task" and name.startswith("data."):
        return False
    scored = names.says_score(name) and name != names.BARE
    about = name.endswith((".users", ".status")) or key(name.rpartition(".")[2]) in _NEVER_ANSWERS
    is_a_models = names.says_prediction(name) or names.says_judge(name)
    return not (about or scored or is_a_models or names.says_id(name))


def _says_answer(name: str) -> bool:
    nested = "." in name and words(name.rpartition(".")[2]) <= {*names.CLASS_WORDS, "choices"}
    return names.says_truth(name) or nested or "responses" in words(name)


def label_of(answer: Any, task: Task, first_label: int = 0) -> tuple[Label | NoAnswer, str | None]:
    """An answer's label, and None; or else no label, and its problem."""
    try:
        return task.parse(answer, first_label), None
    except FaultsiftError as error:
        return NoAnswer.EMPTY, str(error)


def _fits(answers: list[Given], task: Task) -> bool:
    """Whether most answers are the task's. Blanks and "unsure" fit any column, and do not count."""
    said = [each.answer for each in answers if isinstance(each.answer, list) or not no_answer(each.answer)]
    return bool(said) and 2 * sum(not label_of(answer, task)[1] for answer in said) >= len(said)


def _agree(first: list[Given], other: list[Given], task: Task) -> bool:
    """Whether `other` says nothing that `first` does not."""
    said = {(each.row, label_of(each.answer, task)) for each in first}
    judged = [each for each in other if len(first) < _SAMPLE or each.row <= first[-1].row]
    return all((each.row, label_of(each.answer, task)) in said for each in judged)
