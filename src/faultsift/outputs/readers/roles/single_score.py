"""Files with one score for each input, or none.

One score is either a binary model's probability of one class, or the predicted class's own. Taking one for
the other gives a ranking that looks fine and is nonsense. So the values veto: a threshold on the first kind
gives the predictions, and the second kind is never below an even share.
"""

from collections.abc import Sequence

import numpy as np

from faultsift.core.arrays import Floats
from faultsift.core.errors import FaultsiftError
from faultsift.outputs.checks import shown
from faultsift.outputs.readers import names
from faultsift.outputs.readers.column import Column, above_threshold, best, quoted
from faultsift.outputs.readers.names import key, own_role, subject, words
from faultsift.outputs.readers.resolver import ROWS_TO_TELL, Readings, Resolver
from faultsift.outputs.readers.roles.cures import as_binary
from faultsift.outputs.scores import MULTI_LABEL, full_scale


def find_single_score(found: Resolver, truths: list[Column]) -> None:
    """Give out ``confidence``, or one column of ``probs`` or ``logits``, if there is a score."""
    if found.stated.get("probs") or found.stated.get("logits"):
        return
    if (score := found.one("confidence") or _the_score(found)) is None:
        return
    if own_role(score) == "logits" or not (found.scores or own_role(score) or _is_share(score)):
        found.give("logits", [score])
        if not own_role(score):
            found.say(f"the scores ({score}) are not probabilities, and are read as logits.")
        return
    numbers = found.table.matrix([score])
    numbers = numbers[:, 0] / full_scale(numbers)
    if not ("predicted" in found.roles or "classes" in found.stated or _names_its_class(score)):
        _find_unnamed_prediction(found, score, numbers, truths)
    predicted = found.one("predicted")
    if found.scores and predicted is None:
        raise FaultsiftError("A confidence needs its class. Name that with --columns predicted=NAME.")
    if predicted is not None and (found.scores or _is_own(found, score, numbers, predicted)):
        found.give("confidence", [score])
        return
    found.give("probs", [score])
    found.claim("logits", names.SCORE_NAMES["logits"], lambda each: each.is_numeric)
    if not (predicted or own_role(score)):
        found.say(f"{shown(score)} is read as a binary model's probability of its second class.")


def _the_score(found: Resolver) -> Column | None:
    """The column that is named as a score. Probabilities come before logits, and plain names first."""
    predicted, is_alone = found.one("predicted"), not found.table.headed and len(found.numeric) == 1
    named = best(
        [each for each in found.numeric if _is_score(each, predicted, plain=is_alone)],
        lambda n: (n.lies_within(1), key(n) == "confidence" or bool(own_role(n)), names.says_only_score(n)),
    )
    if len(named) == 1:
        return named[0]
    if named:
        readings = _readings(found, named, [predicted] if predicted else [])
        raise found.refusal(f"Any of {quoted(named)} could be the score. {MULTI_LABEL}", readings)
    if predicted and "predicted" not in found.stated:
        shares = [n for n in found.numeric if n.has_fractions and not words(n) & names.MEASURE_WORDS]
        fit = [n for n in shares if _parts(n, predicted) or _could_be_own(n.numbers, len(predicted.values))]
        if scores := [each for each in fit if each.lies_within(1)]:
            readings = _readings(found, scores, [predicted])
            readings["there are no scores"] = {"predicted": [predicted]}
            raise found.refusal(f"No column is named as the score of {shown(predicted)}.", readings)
    return None


def _is_score(column: Column, predicted: Column | None, *, plain: bool) -> bool:
    if _names_its_class(column) and predicted and predicted.values[1:]:
        return _parts(column, predicted) or any(words(name) <= words(column) for name in predicted.values)
    if own_role(column):
        return True
    plain = plain or names.says_only_score(column)
    if names.says_logit(column) or not _is_share(column):  # such as a profit's margin, or a credit score
        return plain and column.has_fractions and (predicted is None or _parts(column, predicted))
    called = names.says_score(column) or names.says_prediction(column)
    return plain or (called and column.has_fractions and column.lies_within(1))


def _readings(found: Resolver, scores: Sequence[Column], classes: Sequence[Column]) -> Readings:
    """Each score as that of the class in each of some columns, and as a binary model's."""
    readings: Readings = {}
    predicted = found.one("predicted")
    for score in scores:
        for each in classes:
            meaning = f"{shown(score)} is the probability of the class in {shown(each)}"
            readings[meaning] = {"predicted": [each], "confidence": [score]}
        if predicted is None or len(predicted.values) == 1 or _parts(score, predicted):
            readings |= as_binary(score)
    return readings


def _is_share(column: Column) -> bool:
    """Whether it could hold probabilities, or percentages."""
    percent = column.lies_within(100) and np.nanmax(column.numbers) > 20 and not names.says_logit(column)
    return column.lies_within(1) or bool(percent)


def _parts(score: Column, predicted: Column) -> bool:
    """Whether a threshold on a column gives the predictions."""
    return above_threshold(score.numbers, predicted.classes[: len(score.numbers)]) is not None


def _could_be_own(numbers: Floats, classes: int) -> bool:
    """Whether scores are high enough to be those of the best of so many classes."""
    return bool((numbers >= 1 / max(classes, 2) - 0.005).all())


def _names_its_class(score: Column) -> bool:
    """As ``prob_spam`` and ``prob_1`` do."""
    match = names.VECTOR_PREFIX.fullmatch(score)
    return match is not None and (bool(subject(score)) or match["of"] in ("0", "1", "positive"))


def _is_own(found: Resolver, score: Column, numbers: Floats, predicted: Column) -> bool:
    """Whether the score beside a prediction is that class's own."""
    count, called_own = len(set(predicted.classes)), names.says_confidence(score)
    of_prediction, high = called_own or subject(score) <= words(predicted), _could_be_own(numbers, 2)
    parted = above_threshold(numbers, predicted.classes) is not None and len(found.seen("label")) <= 2
    if count > 2:
        own = of_prediction and ((numbers >= 1 / count - 0.005).mean() > 0.75 or 2 * count > len(numbers))
        binary = False
    elif _names_its_class(score) or count == 1:
        return not _names_its_class(score) and (high or (called_own and bool(numbers.max() >= 0.5)))
    else:
        own = (high and of_prediction) or (called_own and not parted)
        binary = parted and not called_own
    if own != binary:
        return bool(own)
    cause = f"It is not clear what {shown(score)} beside {shown(predicted)} is the probability of."
    readings = _readings(found, [score], [predicted]) | {"it is no score": {"attributes": [score]}}
    raise found.refusal(cause, readings)


def _find_unnamed_prediction(found: Resolver, score: Column, numbers: Floats, truths: list[Column]) -> None:
    """Models call their class ``label``, as people call the truth. Any other name needs the user's word."""
    label, count = None if "label" in found.settled else found.one("label"), len(found.seen("label"))
    called_own, high = names.says_confidence(score) or bool(found.scores), _could_be_own(numbers, 2)
    suspects = [each for each in found.free if len(each.values) > 1 and not names.says_id(each)]
    for each in [*suspects, *filter(None, [label])]:
        _check_row_per_input(each, numbers)
    is_plain = label and key(label.rpartition(".")[2]) in ("label", "class")
    if label and count and is_plain and names.says_only_score(score):
        parted = above_threshold(numbers, label.classes) is not None and len(numbers) >= ROWS_TO_TELL
        alone = high and not (label.is_numeric or parted)
        if found.scores or count > 2 or alone or (truths[1:] and (high or parted)):
            found.roles |= {"predicted": [label], "label": truths[1:2]}
            found.say(f"{shown(label)} is read as the model's class, and not as the truth.")
            return
        suspects = [label] if high and (len(numbers) >= ROWS_TO_TELL or not own_role(score)) else []
    elif count and count <= 2 and not high:
        return
    elif not called_own:
        suspects = [each for each in suspects if numbers.min() > 0.3 or key(each) == "index"]
        suspects = [n for n in suspects if len(numbers) > 2 and _could_be_own(numbers, len(n.values))]
    if suspects or (called_own and high and not found.scores):
        suspects.sort(key=lambda each: (words(each) != subject(score), each.is_numeric, len(each.values)))
        cause = f"{shown(score)} may be the score of a predicted class, but no column is named predicted."
        raise found.refusal(cause, _readings(found, [score], suspects[:4]))


def _check_row_per_input(column: Column, numbers: Floats) -> None:
    """Refuse a long table, which has a row for each class of each input."""
    if (count := len(column.values)) > 1 and (rows := len(numbers) // count * count) > count:
        cycles = all(len(set(each)) == count for each in column.classes[:rows].reshape(-1, count))
        if cycles and np.abs(numbers[:rows].reshape(-1, count).sum(axis=1) - 1).max() < 0.011:
            raise FaultsiftError(
                f"Each input seems to have a row for every class in {shown(column)}. "
                "Give it one row, with a column per class (DataFrame.pivot does that)."
            )
