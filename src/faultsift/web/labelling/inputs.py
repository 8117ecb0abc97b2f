"""An input as a labeller sees it."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np

from faultsift.core.wording import counted
from faultsift.datasets.pictures import open_picture
from faultsift.labelling.answers import Label
from faultsift.outputs.abridging import abridged
from faultsift.outputs.chats import conversation
from faultsift.outputs.content import MESSAGES
from faultsift.outputs.pictures import is_media, is_picture, is_sound
from faultsift.outputs.table import Outputs
from faultsift.outputs.texts import as_text
from faultsift.reporting.changes import changed_words
from faultsift.reporting.inspection.inputs import grades_of
from faultsift.web.labelling.served import ORIGINAL, ServedPool

LONGEST_TEXT = 20_000
BRIEF_TEXT = 600

_GUESSES = 10
_CLASS_WIDGETS = ("one-class", "some-classes")
_ATTRIBUTES = 100
_LONGEST_ATTRIBUTE = 200
_SPAN = re.compile(r"\[([^\[\]]+)\]\(([\w.:-]+)\)")


@dataclass(frozen=True)
class Guess:
    label: str
    probability: float


@dataclass(frozen=True)
class TextPart:
    """A part of a text. A marked one has a tagger's tag, or the empty mark of words that were changed."""

    text: str
    mark: str | None = None


@dataclass(frozen=True)
class Turn:
    role: str
    text: str


@dataclass(frozen=True)
class InputContent:
    """`text` is an input's text or its picture's path, and `note` says why it is not shown in full."""

    id: str
    text: str | None
    image: str | None
    note: str
    pieces: list[TextPart] | None = field(default=None, kw_only=True)
    sound: str | None = field(default=None, kw_only=True)
    missing: bool = field(default=False, kw_only=True)
    """Whether it names a picture or a clip that is not there."""


@dataclass(frozen=True)
class ShownAnswer:
    """`value` is the label as a request would give it, and `type` the fault's type in words."""

    label: str
    value: str | list[str] | None
    fault: bool | None
    type: str | None
    by: str
    time: str
    note: str | None
    correction: str | None


@dataclass(frozen=True)
class Input(InputContent):
    """Nothing here tells an audit input from a ranked one.

    `predicted` is what the model said, and `agreement` the answer that says it is right. `output` and
    `baseline` are the models' outputs, where they are to be read beside the input. `original` is the input
    that this one was made from. `version` changes with every answer and undo. For a blind labeller, all that
    tells what a model said is empty, and so are the attributes. Outputs that are to be judged stay.
    """

    guesses: list[Guess]
    predicted: str
    agreement: str | list[str]
    output: list[TextPart] | None
    baseline: list[TextPart] | None
    baseline_verdict: str | None
    baseline_fault: bool | None
    opinions: dict[str, str]
    """What other models said of it, by their names."""
    grades: dict[str, str]
    """Each grader's grade, with any reason."""
    messages: list[Turn] | None
    """The same as `text`, where that is a chat."""
    attributes: dict[str, str]
    original: InputContent | None
    answer: ShownAnswer | None
    version: int
    size: list[float] | None = None
    """The picture's width and height, in the pixels in which its boxes are given."""


def show(served: ServedPool, name: str, *, longest: int = LONGEST_TEXT) -> Input:
    """The input whose id is `name`, with its texts cut at `longest` characters."""
    campaign, pool = served.campaign, served.campaign.pool
    (row,) = pool.rows([name]).tolist()
    state, old = campaign.state(name), campaign.baseline
    own, original = _with_original(served, row, longest)
    attributes = _attributes(served, row)
    if original:
        attributes.pop(ORIGINAL, None)
    differs = bool(served.disputed[row])
    size = _size(served, row)
    is_drawn = pool.task.widget in _CLASS_WIDGETS or size
    shown = Input(
        **vars(own),
        guesses=_guesses(pool, row),
        predicted=pool.task.brief_outputs(pool, [row])[0][:longest],
        agreement=_value(pool, pool.task.unstack(pool.predicted[[row]])[0]),
        output=_output(pool, row, longest, state.answer) if differs or not is_drawn else None,
        baseline=_output(old, old.row_of[name], longest, state.answer) if old and differs else None,
        baseline_verdict=campaign.baseline_verdict(name) if differs and pool.task.judges_output else None,
        baseline_fault=_baseline_fault(served, row) if differs and state.answer else None,
        opinions={
            model: each.task.brief_outputs(each)[0][:longest]
            for model, each in (pool.take([row]).opinions if pool.content.named("opinions") else {}).items()
        },
        grades=grades_of(pool, row, longest),
        messages=_turns(pool, row, longest),
        attributes=attributes,
        original=original,
        answer=None if state.answer is None else _answer(pool, row, state.answer),
        version=state.version,
        size=size,
    )
    return _blinded(shown, pool) if served.blind else shown


def class_numbers(label: object) -> tuple[Any, ...]:
    """The one class or the several that a label names."""
    return label if isinstance(label, tuple) else (label,)


def _blinded(shown: Input, pool: Outputs) -> Input:
    shown = replace(shown, opinions={}, grades={})
    if pool.task.judges_output:
        return shown
    return replace(
        shown,
        guesses=[],
        predicted="",
        agreement=[] if pool.task.many_classes else "",
        output=None,
        baseline=None,
        baseline_fault=None,
        answer=shown.answer and replace(shown.answer, fault=None, type=None),
    )


def _turns(pool: Outputs, row: int, longest: int) -> list[Turn] | None:
    if (chats := pool.content.text(MESSAGES)) is None or not chats[row]:
        return None
    turns = (conversation([message]).partition(": ") for message in json.loads(chats[row]))
    return [Turn(role, abridged(text, longest)) for role, _, text in turns]


def _size(served: ServedPool, row: int) -> list[float] | None:
    """Where the pool has boxes and the picture is there. It may be served smaller."""
    if (sizes := served.campaign.pool.column("size")) is not None and (path := served.picture_file(row)):
        with suppress(OSError):
            return list(open_picture(path).size) if np.isnan(sizes[row]).any() else sizes[row].tolist()
    return None


def _baseline_fault(served: ServedPool, row: int) -> bool | None:
    now = served.campaign.assess()
    assert now.baseline is not None
    judged, faults = now.old_faults
    return bool(faults[row]) if judged[row] else None


def _content(served: ServedPool, name: str, text: str | None, address: str, longest: int) -> InputContent:
    if text is None:
        note = "The pool has no text or image for this input. Look it up by its id."
        if served.blind and served.campaign.pool.content.named("attributes"):
            note += " Blind labelling hides its attributes, unless the server is given --show NAME."
        return InputContent(name, None, None, note)
    if is_media(text) and not served.pictures.has(text):
        note = served.pictures.missing.replace("image", "clip" if is_sound(text) else "image")
        return InputContent(name, text, None, note, missing=True)
    if is_picture(text):
        return InputContent(name, text, address, "")
    if is_sound(text):
        return InputContent(name, text, None, "", sound=address.replace("/images/", "/sounds/"))
    return InputContent(name, text[:longest], None, _cut(text, longest))


def _with_original(served: ServedPool, row: int, longest: int) -> tuple[InputContent, InputContent | None]:
    """An input, and any that it was made from, with the words in which they differ marked."""
    pool, address = served.campaign.pool, f"/api/pools/{served.key}/images/{row}"
    own = _content(served, pool.ids[row], served.text(row), address, longest)
    if (text := served.text(row, original=True)) is None:
        return own, None
    source = _content(
        served, "" if pool.source is None else pool.source[row] or "", text, f"{address}/original", longest
    )
    if own.image or source.image or own.sound or own.text is None or source.text is None:
        return own, source
    before, after = (
        [TextPart(part, "" if changed else None) for part, changed in parts]
        for parts in changed_words(source.text, own.text)
    )
    return replace(own, pieces=after), replace(source, pieces=before)


def _guesses(pool: Outputs, row: int) -> list[Guess]:
    """The model's prediction, and then the next likeliest classes."""
    if pool.task.widget not in _CLASS_WIDGETS:
        return []
    predicted = class_numbers(pool.task.unstack(pool.predicted[[row]])[0])
    likeliest = np.argsort(-pool.probs[row], kind="stable")[:_GUESSES].tolist()
    numbers = dict.fromkeys([*predicted, *likeliest])
    return [Guess(pool.classes[number], float(pool.probs[row, number])) for number in numbers]


def _output(pool: Outputs, row: int, longest: int, answer: Label | None) -> list[TextPart]:
    """``[Ada](PER)`` is a span only in an output that is otherwise the input. Elsewhere it stays text."""
    (text,) = pool.task.brief_outputs(pool, [row])
    if "edits" in pool.task.gives and answer and answer.fault and len(text) <= longest:
        before, _ = changed_words(text, answer.label, key=getattr(pool.task, "normalised", str))
        return [TextPart(part, "" if changed else None) for part, changed in before]
    parts = _SPAN.split(text)
    plain = "".join(part for place, part in enumerate(parts) if place % 3 != 2)
    if pool.input is None or plain != pool.input[row] or len(plain) > longest:
        return [TextPart(f"{text[:longest]} … {cut}" if (cut := _cut(text, longest)) else text)]
    pieces = [TextPart(parts[0])]
    for span, tag, rest in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        pieces += [TextPart(span, tag), TextPart(rest)]
    return pieces


def _attributes(served: ServedPool, row: int) -> dict[str, str]:
    kinds = served.campaign.pool.kind
    values = {} if kinds is None or served.blind else {"kind": kinds[row]}
    values |= {name: column[row].as_py() for name, column in islice(served.attributes.items(), _ATTRIBUTES)}
    if (more := len(served.attributes) - _ATTRIBUTES) > 0:
        values["…"] = counted(more, "more attribute")
    return {
        name: f"{value:.7g}" if isinstance(value, float) and value % 1 else _brief(text)
        for name, value in values.items()
        if (text := as_text(value)) is not None
    }


def _brief(text: str) -> str:
    return text if len(text) <= _LONGEST_ATTRIBUTE else text[:_LONGEST_ATTRIBUTE] + "…"


def _answer(pool: Outputs, row: int, answer: Label) -> ShownAnswer:
    task, text, value, fault_type = pool.task, answer.label, None, None
    if answer.fault is not None:
        value = _value(pool, label := task.parse(answer.label))
        text = task.brief(label)
        (group,) = task.fault_groups(pool.predicted[[row]], task.stack([label])).tolist()
        fault_type = task.name_group(group) if answer.fault else None
    return ShownAnswer(
        text, value, answer.fault, fault_type, answer.by, answer.time, answer.note, answer.correction
    )


def _value(pool: Outputs, label: Any) -> str | list[str]:
    return [pool.classes[number] for number in label] if pool.task.many_classes else pool.task.show(label)


def _cut(text: str, longest: int) -> str:
    more = len(text) - longest
    return f"{counted(more, 'more character is', 'more characters are')} not shown." if more > 0 else ""
