"""The roles of a pool's columns, and so its task."""

import re

from faultsift.core.errors import FaultsiftError
from faultsift.outputs.checks import check_width, shown
from faultsift.outputs.readers import names
from faultsift.outputs.readers.column import Column, one_to_one, sample_of
from faultsift.outputs.readers.names import key, natural, own_role, subject, words
from faultsift.outputs.readers.resolver import Readings, Resolver
from faultsift.outputs.readers.roles.cures import no_model_output
from faultsift.outputs.readers.roles.replies import find_replies, holds_replies, named_replies
from faultsift.outputs.readers.roles.scores import find_scores, in_families, named_scores, sum_to_one
from faultsift.outputs.tasks.base import Task

_VIEWS = {"trace": ("trace", "traces", "embedding", "embeddings", "features"), "encoded": ("encoded",)}
_USUAL = ("probs", "logits", "value", "output")
_MOST_CLASS_NUMBERS = 10_000
_MANY_VALUES = 20
_MONEY = re.compile(r"[-+]?([$€£¥]\s?[-+\d.,\s]+|[\d.,\s]+[$€£¥])")


def resolve_pool(found: Resolver, task: type[Task] | None, *, has_tolerance: bool) -> list[Column]:
    """Give out the roles, or refuse. Returns the columns named like the truth, the likeliest first."""
    own = [name for name in (task.holds if task else ()) if name not in _USUAL]
    has_own = [found.claim(role, [role]) for role in own]
    ids = _find_ids(found)
    for role in ("kind", "source", "digest"):
        found.claim(role, [role], lambda each: each.is_text)
    found.claim("input", names.INPUT_NAMES, lambda each: each.is_text)  # "text" may name a class's scores
    for role, aliases in _VIEWS.items():
        family = sorted((each for each in found.numeric if own_role(each) == role), key=natural)
        check_width("trace", len(family))
        lists = [n for n in found.named(aliases) if n.lists_numbers or (key(n) == "trace" and not n.is_text)]
        found.give(role, family or lists[:1])
    found.claim("grades", ["grades"], lambda each: isinstance(each.table.cells(each, 1)[0], dict))
    truths = _truths(found)
    holds = task.holds if task else [_said_in(found, truths, has_tolerance=has_tolerance)]
    if "output" in holds:
        find_replies(found, truths, judged=task is None or task.judges_output)
    elif "value" in holds:
        _find_value(found, truths)
    elif "probs" in holds:
        truths = [each for each in truths if key(each) == "label" or not each.has_fractions]
        _find_classes(found, truths, independent=task is not None and task.many_classes)
    elif any(has_own):
        found.give("label", truths[:1])
    else:
        raise FaultsiftError(f"No column is named {' or '.join(own)}. Name it with --columns {own[0]}=NAME.")
    if not found.roles.get("input"):
        found.give("input", found.texts(names.INPUT_NAMES)[:1])
    if ids[1:]:
        readings: Readings = {f"{shown(each)} names the inputs": {"id": [each]} for each in ids}
        raise found.refusal("Several columns could be the ids.", readings)
    return truths


def _find_ids(found: Resolver) -> list[Column]:
    """Returns the columns that could be the ids, where none has a usual name."""
    if not found.table.headed:
        found.claim("id", ["0"], lambda each: len(found.columns) > 1 and not each.is_numeric)
    elif found.claim("id", names.ID_NAMES, lambda each: key(each) == "id" or not each.has_fractions):
        if found.table.roles and "id" not in found.stated and not found.roles["id"][0].is_distinct:
            cause = "The tool's names for the rows repeat, so they are no ids."
            raise found.refusal(cause, {"the rows may be numbered from 0": {"id": []}})
    elif "id" not in found.settled:
        indexes = [each for each in found.named(names.INDEX_NAMES) if each.is_distinct][:1]
        ids = [each for each in found.free if names.says_id(each) and each.is_distinct]
        if indexes and not (indexes[0].is_numeric and len(ids) == 1):  # a mere count yields to tweet_id
            if ids:
                found.say(f"its index names the rows. If {shown(ids[0])} should, give --columns id={ids[0]}.")
            ids = indexes
        if found.give("id", ids[:1]) and ids[1:]:
            found.stated["id"] = [ids[0]]  # so that the cure for any other doubt settles this one too
            return ids
    return []


def _truths(found: Resolver) -> list[Column]:
    if "label" in found.settled:
        return []
    if "grades" in found.table.roles:  # a tool's "target" is the output that it expected
        return found.named(["label"])
    free = [each for each in found.free if not names.says_judge(each)]
    # A column that says what it predicts names its target: predicted_species, Prediction (species).
    targets = set(filter(None, map(subject, filter(names.says_prediction, free))))
    truths = [
        *found.named((*names.LABEL_NAMES, "label_ids", "label_id", "targets")),
        *filter(names.says_truth, free),
        *(each for each in free if each.endswith(".label") and not names.says_prediction(each)),
        *(each for each in free if names.truth_of(each) in targets),
        *(each for each in free if words(each) in targets),
    ]
    truths.sort(key=lambda each: key(each) in ("y", "class"))  # which may also be features
    return [each for each in dict.fromkeys(truths) if not isinstance(each.first, dict)]  # those are scores


def _said_in(found: Resolver, truths: list[Column], *, has_tolerance: bool) -> str:
    """Which of ``probs``, ``value`` and ``output`` holds what the model said."""
    if has_tolerance or found.stated.get("value"):
        return "value"
    if any(map(found.settled.get, ("probs", "logits", "confidence", "predicted"))):
        return "probs"
    if found.settled.get("output"):
        return "output"
    replies = named_replies(found)
    scores = {  # numbers such as logprob_min and prob_mean are a reply's signals
        role: group
        for role, group in named_scores(found).items()
        if not replies
        or (group[0].first and "log" not in words(group[0]))
        or names.says_logit(group[0])
        or sum_to_one(group)
    }
    if replies and holds_replies(found, replies[0], truths, scored=bool(scores)):
        if not scores:
            return "output"
        readings: Readings = {
            f"it wrote {shown(replies[0])}": {"output": replies[:1]},
            "it classifies": scores,
        }
        raise found.refusal("Both a reply and scores are named as the model's.", readings)
    values = [] if scores else _values(found, truths)
    return "value" if values and _holds_amounts(found, values[0], truths) else "probs"


def _values(found: Resolver, truths: list[Column]) -> list[Column]:
    """The columns that are named as a regression's output."""
    numeric = [each for each in found.numeric if each not in truths]
    predictions = [each for each in numeric if names.names_a_prediction(each)]
    exact = found.roles.get("predicted") or [each for each in numeric if key(each) == "value"]
    return exact or [each for each in predictions if not subject(each)] or predictions


def _holds_amounts(found: Resolver, column: Column, truths: list[Column]) -> bool:
    """Whether a prediction is an amount, and neither a class nor a class's score."""
    truth = found.one("label") or next(iter(truths), None)
    others = [each for each in found.free if each != column]
    if truth is not None and (truth.has_fractions or (truth.values and not truth.is_numeric)):
        return truth.has_fractions
    if any(names.says_score(each) and each.lies_within(1) for each in others) or in_families(found):
        return False
    if key(column) == "value":
        return not any(names.says_prediction(each) or names.says_only_score(each) for each in others)
    if not column.has_fractions:  # whole numbers are classes, unless they are many and hardly ever the truth
        large = column.numbers.max() > _MOST_CLASS_NUMBERS and len(column.values) > 0.8 * len(column.numbers)
        if large or truth is None or min(len(column.values), len(truth.values)) < _MANY_VALUES:
            return large
        return bool((column.numbers == truth.numbers).sum() < 0.05 * (truth.numbers >= 0).sum())
    if truth is None or not truth.values:
        return not column.lies_within(1)
    return not set(truth.values) <= {"-1", "0", "1"}


def _find_value(found: Resolver, truths: list[Column]) -> None:
    values = _values(found, truths) or [each for each in found.numeric if each not in truths]
    if not found.choose("value", [[each] for each in values], "the regression's output"):
        raise FaultsiftError("No column holds numbers. Give a regression's outputs as value.")
    found.roles["predicted"] = []
    found.give("label", truths[:1])
    if "value" not in found.stated and key(values[0]) != "value":
        found.say(f"{shown(values[0])} is read as a regression's value.")


def _find_classes(found: Resolver, truths: list[Column], *, independent: bool) -> None:
    found.give("label", truths[:1])
    if not (independent or "predicted" in found.settled):
        _find_predicted(found)
    find_scores(found, truths, independent=independent)
    if not (found.scores or found.one("predicted")):
        raise no_model_output(found)


def _find_predicted(found: Resolver) -> None:
    """Columns of the model's own class must agree. One in the labels' terms comes first."""
    labels = set(found.seen("label"))
    named = [each for each in found.predictions if each.values]
    if len(named) > 1 and (sample_of(named).sum(axis=1) == 1).all():  # a 0/1 column for each class
        return
    named = [each for each in named if not (subject(each) or re.search(r"(?<!\d)[2-9]\D*$", each))] or named
    if not named:  # names that mean a prediction only beside the truth
        vague = found.named(("response", "decision", "output", "outputs", "result"))
        named = [each for each in vague if each.values and labels.issuperset(each.values)]
    if len(set(map(names.template, named))) == 1 and words(min(named, key=natural)) & {"0", "1"}:
        named = [min(named, key=natural)]  # the first of the best few
    named.sort(key=lambda each: (labels.isdisjoint(each.values), each.is_numeric, "label" not in words(each)))
    agree = all(one_to_one(each.classes, named[0].classes) for each in named)
    found.choose("predicted", [[each] for each in named[: 1 if agree else None]], "the model's class")
    if named and len(named[0].values) >= _MANY_VALUES and all(map(_MONEY.fullmatch, named[0].values)):
        cause = f"{shown(named[0])} holds sums of money. For a regression, save them as plain numbers."
        raise found.refusal(cause, {"each sum is a class": {"predicted": named[:1]}})
