"""The forms in which files hold a classifier's scores, and how each becomes a row for every input."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from faultsift.core.arrays import Floats, Ints
from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.progress import note
from faultsift.outputs.checks import RowError, shown
from faultsift.outputs.classes import class_names, label_codec, numbered
from faultsift.outputs.readers import names
from faultsift.outputs.readers.column import Column, above_threshold, descends, quoted, read_matrix
from faultsift.outputs.readers.names import key, natural, subject, words
from faultsift.outputs.readers.options import Threshold
from faultsift.outputs.readers.raw import Chunks, RawTable
from faultsift.outputs.readers.resolver import ROWS_TO_TELL, Readings, Resolver
from faultsift.outputs.scores import as_matrix, finite, full_scale
from faultsift.outputs.table import Outputs

NO_SCORES = "with no probabilities. Every input counts as certain, so give scores if you can."

_USUAL = 0.6
_DENIALS = ("no", "not", "non")
_POSITIVE_OF = {"0": "1", "false": "true", "no": "yes", "n": "y", "negative": "positive", "neg": "pos"}
_OPPOSITES = _POSITIVE_OF | {positive: negative for negative, positive in _POSITIVE_OF.items()}


class EveryClass:
    """A score for every class, in a column each or in lists of one order; or a binary model's one."""

    def __init__(self, found: Resolver, chunks: Chunks, first_label: int, *, independent: bool) -> None:
        self._found, self._first, self._predicted = found, first_label, found.one("predicted")
        self._columns = {role: columns for role in ("probs", "logits") if (columns := found.roles.get(role))}
        score, given = found.scores[0], found.stated.get("classes")
        self._scale = None
        if len(found.scores) == 1 and score.first is None and not independent:
            numbers = finite(found.table.matrix([score]), next(iter(self._columns)))
            self._scale = full_scale(numbers)  # which a later chunk may not show
            leaning = numbers[:, 0] - (self._scale / 2 if "probs" in self._columns else 0)
            named = found.table.classes or _binary_classes(found, score, leaning) if not given else None
        else:
            named = self._order_columns()
        unnamed = named is None or all(map(str.isdecimal, named))
        scores = self._scores(found.table)
        self.classes: Sequence[str] | None = given or (unnamed and found.table.classes) or named
        self._names = class_names(self.classes, scores.shape[1], first_label)
        if self._predicted is not None and not independent:
            self._check_predicted(self._predicted, scores, chunks)
        elif "probs" in self._columns and not independent and (scores.max(axis=1) == 1).all():
            found.say(f"its scores are all 0 or 1, and so are only predicted classes, {NO_SCORES}")
        elif unnamed and scores.shape[1] > 2 and len(scores) >= ROWS_TO_TELL and descends(scores):
            found.say("every row's scores are in falling order. If they are the best few, add their classes.")

    def read(self, table: RawTable) -> dict[str, Any]:
        """Arguments of `Outputs`."""
        read: dict[str, Any] = {role: self._matrix(table, role) for role in self._columns}
        if self._predicted is not None:
            scores = as_matrix(read.get("logits", read.get("probs")), "scores")
            read["predicted"] = np.array(self._names, object)[self._codes(table, scores)]
        return read

    def _matrix(self, table: RawTable, role: str) -> Any:
        matrix = read_matrix(table, self._columns[role])
        if self._scale is None:
            return matrix
        return np.hstack([self._scale - matrix if role == "probs" else np.zeros_like(matrix), matrix])

    def _scores(self, table: RawTable) -> Floats:
        role = next(iter(self._columns))
        return finite(as_matrix(self._matrix(table, role), role), role)

    def _order_columns(self) -> list[str] | None:
        """The classes that the columns are named after. Numbers are put in order, and logits follow probs."""
        classes, stated = None, self._found.stated.get("classes", [])
        for role, columns in self._columns.items():
            if columns[0].first is not None or not self._found.table.headed:
                continue
            of = dict(zip(names.class_names_in(columns, self._found.seen()), columns, strict=True))
            if len(of) < len(columns) or (classes is not None and set(classes) != set(of)):
                raise FaultsiftError(f"{quoted(columns)} are not one column for each class. Rename them.")
            classes = stated if set(stated) == set(of) else classes
            classes = classes or (sorted(of, key=natural) if all(map(str.isdecimal, of)) else list(of))
            self._columns[role] = [of[name] for name in classes]
        return classes

    def _codes(self, table: RawTable, scores: Floats) -> Ints:
        """The number of each predicted class. Where none is stated, it is the largest score's."""
        stated = Column.of(table, str(self._predicted)).classes
        codes = class_numbers(stated.tolist(), self._names, self._first)
        return np.where(codes < 0, scores.argmax(axis=1), codes)

    def _check_predicted(self, predicted: Column, scores: Floats, chunks: Chunks) -> None:
        """The stated prediction is the prediction, and also shows what numbered classes are called."""
        found, name = self._found, shown(predicted)
        is_binary = scores.shape[1] == 2
        second = above_threshold(scores[:, 1] - scores[:, 0], predicted.classes) if is_binary else None
        if len(set(map(names.template, self._names))) == 1 and "classes" not in found.stated:
            self._name_classes(predicted, second, chunks)
        try:
            codes = self._codes(found.table, scores)
        except RowError:
            if not subject(predicted) or "predicted" in found.stated:
                raise
            self._predicted, found.roles["predicted"] = None, []  # it predicts something else
            return
        if not (count := int((scores[np.arange(len(scores)), codes] < scores.max(axis=1)).sum())):
            return
        if is_binary:  # a tuned threshold
            sound = len(set(codes)) == 1 or codes[predicted.classes == second].any()
        else:
            sound = 2 * count <= len(scores) and not descends(scores)
        if not sound and "predicted" not in found.stated:
            readings: Readings = {f"{name} is what the model answers": {"predicted": [predicted]}}
            readings["it answers with its largest score"] = {"predicted": []}
            if descends(scores) and len(best := self._columns.get("probs", ())) > 1:
                readings["the scores are the best few"] = {"predicted": [predicted], "confidence": best[:1]}
            cause = f"{name} is not the class with the largest score in {count:,} rows."
            raise found.refusal(cause, readings)
        found.say(f"{name} is not always the class with the largest score. Only a threshold overrules it.")

    def _name_classes(self, predicted: Column, second: str | None, chunks: Chunks) -> None:
        """Call each class what the predictions call it, unless they count as the columns do."""
        with suppress(RowError):
            scores = self._scores(self._found.table)
            if (self._codes(self._found.table, scores) == scores.argmax(axis=1)).any():
                return
        pairs = {(name, int(name == second)) for name in predicted.values} if second else set()
        for table in () if second else chunks():
            with table.located():
                scores, stated = self._scores(table), Column.of(table, predicted).classes
            clear = (scores == scores.max(axis=1, keepdims=True)).sum(axis=1) == 1
            pairs.update(zip(stated[clear], scores[clear].argmax(axis=1).tolist(), strict=True))
        known, count = {at: name for name, at in pairs}, len(self._names)
        if not pairs or not len(pairs) == len(known) == len(dict(pairs)):
            return
        if all(map(str.isdecimal, known.values())) and len(shifts := {int(n) - at for n, at in pairs}) == 1:
            self.classes = self._names = numbered(count, shifts.pop())
            return
        self._found.say(f"the classes are named by {shown(predicted)}, which goes with the largest score.")
        unseen = [n for n in self._found.seen("label") if n not in known.values() and not n.isdecimal()]
        last = unseen[0] if len(unseen) == 1 == count - len(known) else None
        self._names = tuple(known.get(at, last or f"class {at + self._first}") for at in range(count))
        self.classes = self._names


def _binary_classes(found: Resolver, score: Column, leaning: Floats) -> list[str] | None:
    """The other class and then the score's, by its name, the predictions or the labels.

    `leaning` is above 0 where the score favours its class.
    """
    predicted, label = found.one("predicted"), found.one("label")
    seen = found.seen("predicted") if len(found.seen("predicted")) == 2 else found.seen()
    seen = list({key(name): name for name in seen}.values())
    flags = set(map(key, seen)) <= {"0", "1", "true", "false"}
    match = names.VECTOR_PREFIX.fullmatch(score)
    called = match["of"].strip() if match and (subject(score) or match["of"] == "0") else None
    if called and called != "0" and flags:
        return [f"not {called}", called]
    named = (
        name for name in seen if key(name) == key(called) or (words(name) == subject(score) != frozenset())
    )
    if positive := next(named, called):
        others = [name for name in seen if name != positive] or [opposite(positive)]
        if len(others) == 1 or predicted is None:
            return [others[0] if len(others) == 1 else f"not {positive}", positive]
    pair, shows = [*seen, *map(opposite, seen)][:2], predicted or label
    if shows is None or len(seen) > 2 or (predicted is None and (shows.is_numeric or flags)):
        return None
    means = {name: leaning[shows.classes == name].mean() if name in shows.values else 0 for name in pair}
    if predicted is not None:
        return sorted(pair, key=means.__getitem__)
    # A denial comes first. Other classes come as scikit-learn orders them, and so as "no" and "yes" do.
    negative, positive = sorted(pair, key=lambda name: (words(name).isdisjoint(_DENIALS), key(name)))
    is_shown = len(seen) == 2 and means[positive] > means[negative]
    is_usual = _POSITIVE_OF.get(key(negative)) == key(positive)
    if is_shown or (is_usual and (len(seen) < 2 or len(leaning) < ROWS_TO_TELL)):
        found.say(f"{shown(score)} is taken to be for {shown(positive)}.")
        return [negative, positive]
    readings: Readings = {f"it is for {shown(order[1])}": {"classes": order} for order in (pair, pair[::-1])}
    raise found.refusal(f"Nothing says which class {shown(score)} is the score of.", readings)


def opposite(name: str) -> str:
    """The other class of a binary model that has shown only this one."""
    if (other := _OPPOSITES.get(key(name))) is None:
        return f"not {name}"
    return other.upper() if name.isupper() else other.title() if name.istitle() else other


def class_numbers(named: Sequence[str], classes: Sequence[str], first_label: int) -> Ints:
    """The number of each class that a model named, or -1 where it named none."""
    codec, numbers = label_codec(tuple(classes), first_label), {"": -1}
    for name in filter(None, dict.fromkeys(named)):
        with suppress(FaultsiftError):
            numbers[name] = codec.one(name)
        if numbers.get(name, -1) < 0:
            raise RowError(
                named.index(name),
                f"the predicted class {shown(name)} is none of {listing(classes, 12)}. Name the classes with "
                "--columns classes=a,b,c, or go by the scores with --columns predicted=",
            )
    return np.array([numbers[name] for name in named], np.int64)


def check_threshold(binary: Outputs, stated: Threshold | None) -> None:
    """A bare threshold is the second class's. Refuse it if that is the usual class, as in ``fraud,ok``."""
    if not isinstance(stated, float | int):
        return
    first, second = binary.classes
    if names.is_numbered(second) or key(second) in _POSITIVE_OF.values() or words(first) & {*_DENIALS}:
        return
    cures = [f"--threshold {shlex.quote(f'{name}={stated:g}')}" for name in binary.classes]
    if (binary.probs[:, 1] > 0.5).mean() > _USUAL:
        raise FaultsiftError(
            f"It is not clear which class is predicted from {stated:g}. Give {cures[0]} or {cures[1]} "
            "(threshold= takes a dict in Python)."
        )
    note(f"{shown(second)} is predicted from {stated:g}. If {shown(first)} is meant, give {cures[0]}.")
