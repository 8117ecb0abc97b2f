"""Which columns hold a classifier's scores: one for each class, for the best few, or a single one."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import chain, groupby

import numpy as np

from faultsift.core.errors import FaultsiftError, listing
from faultsift.outputs.checks import check_width, shown
from faultsift.outputs.readers import names
from faultsift.outputs.readers.column import (
    Column,
    best,
    descends,
    one_to_one,
    quoted,
    read_matrix,
    sample_of,
)
from faultsift.outputs.readers.names import SCORE_NAMES, key, natural, own_role, subject, words
from faultsift.outputs.readers.resolver import ROWS_TO_TELL, Readings, Resolver
from faultsift.outputs.readers.roles.single_score import find_single_score
from faultsift.outputs.scores import recognise, sums_to_one

_LIST_NAMES = ("out", "output", "outputs", "model_output", "model_outputs", "arr_0", "values", "cats")
_CLASS_LIST_WORDS = {*names.CLASS_WORDS, "index", "indices", "idx", "ids", "name", "names", "top", "topk"}
_MANY_CLASSES = 20
"""Among so many, some that never get a score are to be expected."""

Group = Sequence[Column]


def named_scores(found: Resolver) -> dict[str, list[Column]]:
    """``probs`` and ``logits`` as lists, or as columns such as ``prob_cat``."""
    roles = {}
    for role, aliases in SCORE_NAMES.items():
        family = [each for each in found.free if own_role(each) == role and key(each) not in aliases]
        family = [each for each in family if each.is_numeric or not (each.values or each.first)]
        check_width(role, len(family))
        summaries = [each for each in family if not subject(each) and each == names.template(each)]
        if role == "probs" and summaries and not sum_to_one(family):
            family = [each for each in family if each not in summaries]  # prob_max and its like
        lists = [each for each in found.named(aliases) if each.first is not None and key(each) != "logprobs"]
        roles[role] = family if len(family) > 1 else lists[:1]
    return {role: columns for role, columns in roles.items() if columns}


def find_scores(found: Resolver, truths: list[Column], *, independent: bool) -> None:
    """Give out the roles of scores, which need not sum to 1 if they are `independent`."""
    for role, columns in ({} if found.scores else named_scores(found)).items():
        found.give(role, columns)
    for find in (_in_lists, _any_fractions) if independent else (_in_lists, in_families, _unnamed):
        if not found.scores and (groups := find(found)):
            check_width("scores", len(groups[0]))
            kind = "probabilities"
            with suppress(FaultsiftError):  # its row is named when the scores are read
                if not isinstance(groups[0][0].first, dict):
                    kind = recognise(read_matrix(found.table, groups[0]))
            found.choose("probs" if kind == "probabilities" else "logits", groups, "the scores")
            if kind != "probabilities":
                found.say(f"the scores ({listing(groups[0])}) are not probabilities, and are read as {kind}.")
    if not (independent or found.scores[1:] or any(each.first is not None for each in found.scores)):
        find_single_score(found, truths)
    elif found.scores and found.give("names", _names_beside(found, found.scores)):
        labels = [each for each in truths if each not in found.roles["names"]]
        found.roles["label"] = found.roles["label"] if "label" in found.settled else labels[:1]


def _in_lists(found: Resolver) -> list[Group]:
    """Columns with scores in each cell. Those that are named so come first, and then those that sum to 1."""
    merits = {}
    for each in (each for each in found.free if isinstance(each.first, dict) or each.lists_numbers):
        values = each.first_numbers
        called = names.says_score(each) or names.says_prediction(each) or key(each) in _LIST_NAMES
        in_range = bool((values >= 0).all() and values.sum() < 1.02)
        sums = in_range and values.sum() > 0.98
        classes = each.first if isinstance(each.first, dict) else ()
        fits = called or ((in_range if classes else sums) and _is_unopposed(found, [each], classes))
        if not (called or classes) and fits:  # shares of a whole are listed too
            fits = not (in_families(found) or _summing(found, found.numeric, ()))
        if fits and ((values % 1).any() or names.says_score(each) or (sums and called)):
            merits[each] = (called, sums, in_range, names.says_score(each))
    lists = best(list(merits), merits.get)
    if len(lists) == 1 and not merits[lists[0]][0]:
        found.say(f"the lists in {shown(lists[0])} are read as the classes' scores.")
    return [[each] for each in lists]


def in_families(found: Resolver) -> list[Group]:
    """Columns whose names share a word for a score, as ``.pred_cat``, ``p1`` and ``top1_score`` do."""
    families = sorted(_grouped(found.numeric, names.affixes), key=len, reverse=True)
    shares = _grouped([each for each in found.numeric if each.lies_within(1)], names.affixes)
    if whole := list(filter(sum_to_one, dict.fromkeys(families + shares))):
        return [group for group in whole if not any(set(group) < set(other) for other in whole)]
    for group in families:
        plain = all(names.says_logit(each) or not subject(each) for each in group)
        fits = (plain and not found.one("predicted")) or _names_classes(found, group) or _gives(found, group)
        if (fits and all(each.has_fractions for each in group)) or _names_beside(found, group):
            return [group]
    return []


def _names_classes(found: Resolver, group: Group) -> bool:
    """Whether several of these columns are named after a class that is predicted, or is a label."""
    classes = names.class_names_in(group, found.seen())
    return len(set(map(key, found.seen())).intersection(map(key, classes))) > 1


def _grouped(columns: Group, marks: Callable[[str], Iterable[object]]) -> list[tuple[Column, ...]]:
    """The sets of several columns that share a mark."""
    groups = defaultdict(list)
    for column in columns:
        for mark in marks(column):
            groups[mark].append(column)
    return [group for group in dict.fromkeys(map(tuple, groups.values())) if len(group) > 1]


def _unnamed(found: Resolver) -> list[Group]:
    """Columns that no name shows to be scores. They count only where nothing else could be the model's."""
    numeric = [each for each in found.numeric if not names.says_only_score(each)]
    seen = set(map(key, found.seen()))
    classes = [
        each for each in numeric if names.is_numbered(each) or {key(each), key(each).removeprefix("p")} & seen
    ]
    for group in (groups := _summing(found, numeric, classes)):
        if _is_unopposed(found, group, names.class_names_in(group, found.seen())):
            zeros = [each for each in group if not each.numbers.any() and each not in classes]
            _check_doubtful(found, "probs", group, zeros if len(group) <= _MANY_CLASSES else [], "only zeros")
            found.say(f"{quoted(group)} sum to 1, and are read as the classes' probabilities.")
            return [each for each in groups if each == group or set(each).isdisjoint(group)]
        if not found.one("predicted"):
            roles = {"probs": group, "label": ()} if _has_other_classes(found, group) else {"probs": group}
            readings: Readings = {f"{quoted(group)} are the classes' probabilities": roles}
            for other in (each for each in found.numeric if each.has_fractions and each not in group):
                role = "probs" if other.lies_within(1) else "value"
                if not (names.says_truth(other) or key(other) == "target"):
                    readings[f"{shown(other)} is the model's output"] = {role: [other]}
            raise found.refusal("Some columns sum to 1, but may not be the model's scores.", readings)
    others = [each for each in numeric if each.has_fractions] if found.table.headed else found.free
    if len(classes) < 2 or not (
        _gives(found, classes) if found.one("predicted") else set(others) <= set(classes)
    ):
        return []
    whole = [each for each in classes if not each.has_fractions and np.ptp(each.numbers) > 0]
    if len(whole) < len(classes) and len(found.table) >= ROWS_TO_TELL:
        _check_doubtful(found, "logits", classes, whole, "only whole numbers")
    return [classes]


def _check_doubtful(found: Resolver, role: str, group: Group, doubtful: Group, what: str) -> None:
    if doubtful:
        fewer = [each for each in group if each not in doubtful]
        cause = f"The column {shown(doubtful[0])} holds {what}, unlike the scores beside it."
        raise found.refusal(cause, {"it is no class": {role: fewer}, "it is one": {role: group}})


def _summing(found: Resolver, numeric: Group, classes: Group) -> list[Group]:
    """The sets of columns, mostly neighbours, that sum to 1. The best fit comes first, then the larger."""
    groups = [numeric, classes]
    for top in (1, 100):
        fitting = {each for each in numeric if each.lies_within(top)}
        groups.append([each for each in numeric if each in fitting and each.has_fractions])
        runs = groupby(found.columns.values(), fitting.__contains__)
        for block in [list(run) for fits, run in runs if fits]:
            groups += [block[start:][: -end or None] for start in range(4) for end in range(4)]
    errors: dict[Group, float] = {}
    for group in (group for group in dict.fromkeys(map(tuple, groups)) if len(group) > 1):
        one_hot = sample_of(group).max() <= 1 and not any(each.has_fractions for each in group)
        # Where these are all the numbers, faulty rows should be refused by their lines.
        share = 0.5 if len(group) == len(numeric) else 0.9
        if sum_to_one(group, share) and (not one_hot or group[0] in classes):
            sums = sample_of(group).sum(axis=1)
            errors[group] = np.abs(sums / (100 if sums.mean() > 50 else 1) - 1).mean().round(6)
    return sorted(errors, key=lambda group: (errors[group], -len(group)))


def sum_to_one(group: Group, share: float = 0.9) -> bool:
    shares = sample_of(group)
    sound = (sums_to_one(shares) | sums_to_one(shares / 100)) & (shares > -0.001).all(axis=1)
    return bool(sound.mean() >= share)


def _is_unopposed(found: Resolver, group: Group, classes: Iterable[str]) -> bool:
    """Whether the predictions, the labels and any named score allow these to be the scores of `classes`."""
    if not set(map(key, found.seen())).isdisjoint(map(key, classes)):
        return True
    if found.one("predicted"):
        return _gives(found, group)
    if any(each.has_fractions for each in found.free if names.says_truth(each) or key(each) == "target"):
        return False
    if _has_other_classes(found, group):
        return False
    scores = [each for each in found.numeric if names.says_only_score(each) and each.lies_within(1)]
    return all(
        len(group) > 1 and np.allclose(sample_of(group).max(axis=1), n.numbers, atol=0.011) for n in scores
    )


def _has_other_classes(found: Resolver, group: Group) -> bool:
    """Whether the labels are words, and none of them is the name of one of these columns."""
    labels = set(map(key, found.seen("label")))
    is_worded = bool(labels) and not (found.roles["label"][0].is_numeric or group[0].isdecimal())
    return is_worded and len(group) > 1 and labels.isdisjoint(map(key, group))


def _gives(found: Resolver, group: Group) -> bool:
    """Whether each predicted class goes with one of these columns being the largest."""
    if (predicted := found.one("predicted")) is None:
        return False
    try:
        largest = read_matrix(found.table, group).reshape(len(found.table), -1).argmax(axis=1)
    except FaultsiftError:
        return False
    return len(set(largest)) > 1 and one_to_one(predicted.classes, largest)


def _any_fractions(found: Resolver) -> list[Group]:
    """A multi-label model's scores, which no sum can show."""
    scored = [each for each in found.numeric if each.has_fractions]
    shares = [each for each in scored if each.lies_within(1)]
    group = max(_grouped(scored, names.affixes), key=len, default=shares or scored)
    if group:
        found.say(f"the classes' scores are taken to be {quoted(group)}.")
    return [group] if group else []


def _names_beside(found: Resolver, scores: Group) -> Group:
    """The columns that say which class each score is for: a list, or a numbered column beside each."""
    guessed = filter(None, map(found.one, {"label", "predicted"} - found.settled.keys()))
    free = [each for each in [*guessed, *found.free] if not (names.says_truth(each) or each.has_fractions)]
    free = [each for each in free if words(each) & _CLASS_LIST_WORDS or names.says_prediction(each)]
    if len(scores) > 1:
        ranks = sorted(map(names.ranks, scores))
        families = _grouped(sorted(free, key=natural), lambda name: [names.template(name)])
        options = [group for group in families if sorted(map(names.ranks, group)) == ranks]
    else:
        lists = [each for each in free if isinstance(each.first, list) and scores[0].lists_numbers]
        options = [(each,) for each in lists if not np.nan_to_num(each.first_numbers % 1).any()]
    options = [group for group in options if _list_classes(found, group, sorted(scores, key=natural))]
    return min(options, key=lambda group: group[0].is_numeric or group[0].lists_numbers, default=())


def _list_classes(found: Resolver, group: Group, scores: Group) -> bool:
    """Whether each row has as many different classes as scores, and is no one-hot label."""
    try:
        cells = zip(*(each.classes for each in group), strict=True) if group[1:] else group[0].vectors
        rows, matrix = [tuple(map(str, row)) for row in cells], read_matrix(found.table, scores)
    except FaultsiftError:
        return False
    if any(len(set(row)) != matrix.shape[1] or row[0].startswith("{") for row in rows):
        return False
    if set(chain(*rows)) != {"0", "1"}:
        return True
    if not words(group[0]) & {"label", "labels", "target", "targets", "y"} or names.says_prediction(group[0]):
        return descends(matrix) or len(set(rows)) == 1
    if descends(matrix) and len(set(rows)) > 1 and "names" not in found.settled and len(rows) > 2:
        readings: Readings = {"they are the scores' classes": {"names": group}}
        readings["they are one-hot labels"] = {"label": group, "names": []}
        raise found.refusal(f"The 0s and 1s in {quoted(group)} can be read in two ways.", readings)
    return False
