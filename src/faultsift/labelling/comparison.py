"""Next month's model against this month's, on the same inputs."""

import html
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.core.wording import counted
from faultsift.labelling.audit.accuracy import Change
from faultsift.labelling.audit.sampling import Round
from faultsift.labelling.baseline import Baseline, reread, translate
from faultsift.labelling.campaign import Campaign
from faultsift.labelling.estimates.assessment import Assessment
from faultsift.labelling.explanations.worse_groups import Worsening, find_worsenings
from faultsift.labelling.storage.identity import difference, identify
from faultsift.labelling.storage.state import fill
from faultsift.outputs.classes import NO_CLASS
from faultsift.outputs.layers import read_only
from faultsift.outputs.matching.own_labels import echoes_predictions
from faultsift.outputs.matching.pairing import Match
from faultsift.outputs.table import Outputs
from faultsift.ranking.arguments import check_labels, check_tables, whole
from faultsift.ranking.base import RANKERS, Evidence
from faultsift.ranking.needs import usable_reference
from faultsift.ranking.rank import DEFAULT_METHOD
from faultsift.ranking.selector import Selector

if TYPE_CHECKING:
    import pandas as pd

_FEWEST_DRAWS = 20
_GAPS = 0.1
"""The labelled start of the random order is a sample if it is so long, and lacks at most this share."""


@dataclass(frozen=True)
class Comparison:
    """What `compare` found. Only `change` and `worse` compare the models. The rest tallies labels."""

    change: Change
    worse: list[Worsening]
    """The classes and slices in which more was broken than fixed, once the labels support the `change`."""
    broken: list[str]
    fixed: list[str]
    """The ids of labelled inputs."""
    disputed: list[str]
    """The ids to label next."""
    counts: dict[str, int]
    """The ``shared`` inputs, the ``labelled`` ones, and their ``old_faults`` and ``new_faults``."""
    columns: dict[str, list[Any]]
    """``change, id, old, new, label, score`` for the broken, the fixed and the disputed."""
    labels: dict[str, str]
    """Every label known for the new pool."""

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.columns)

    def lines(self) -> list[str]:
        """In words."""
        change = self.change
        lines = [
            f"Change in accuracy: {change.text()}.",
            f"The models differ on {change.disputed:,} of {counted(change.inputs, 'shared input')}.",
        ]
        return lines + [f"{'Worse' if one.low > 0 else 'Perhaps worse'}: {one.text()}." for one in self.worse]

    def _repr_html_(self) -> str:
        return "".join(f"<p>{html.escape(line)}</p>" for line in self.lines())


def compare(
    old: Outputs,
    new: Outputs,
    labels: Mapping[Any, Any] | None = None,
    *,
    campaign: Campaign | None = None,
    method: str | None = None,
    reference: Outputs | None = None,
    budget: int | None = None,
    seed: int = 0,
    confidence: float = 0.95,
    match: Match | None = None,
) -> Comparison:
    """Whether the `new` model is more accurate than the `old`, what got worse, and what to label next.

    Args:
        old: The old model's outputs. Inputs are joined by their content or id, and classes by name.
        new: The new model's.
        labels: Answers by id; verdicts are on the old outputs. They hold over the new pool's own labels, and
            those over the old pool's.
        campaign: One on the `new` pool, whose answers and audit then count too.
        method: A ranker that lists the unlabelled disputes, likeliest fault of the new model first. Without
            one, or a reference, their order is random, and labelling its start estimates the change.
        reference: The new model's outputs on labelled inputs, for the ranker.
        budget: The most disputes to list.
        seed: The seed of their order. Keep it the same from one call to the next.
        confidence: Of the intervals.
        match: See `Campaign`.
    """
    check_tables(old, None)
    check_tables(new, reference)
    count, seed = len(new) if budget is None else whole("budget", budget), whole("seed", seed)
    now = _assess(old, new, {} if labels is None else labels, campaign, match)
    assert now.baseline is not None
    baseline, loss = now.baseline, now.loss
    is_open = loss.low < loss.high
    order = np.random.default_rng(seed).permutation(len(new))
    order = order[baseline.disputed[order]]
    start = _labelled_start(order, is_open, baseline.disputed)
    if start and not any(one.disputes for one in now.audit.rounds):
        rounds = [*now.audit.rounds, start]
        now = replace(now, audit=replace(now.audit, rounds=rounds))
    listed: Ints = order[is_open[order]][:count]
    scores = None
    if method or reference:
        listed, scores = _ranked(now, is_open, method or DEFAULT_METHOD, reference, count, seed)

    change = now.change(confidence, anytime=False)
    broken, fixed = np.flatnonzero(loss.low == 1), np.flatnonzero(loss.high == -1)
    groups = {"broken": broken, "fixed": fixed, "disputed": listed}
    judged, old_faults = now.old_faults
    judged = judged & now.audit.known
    counts = {"labelled": judged, "old_faults": judged & old_faults, "new_faults": judged & now.faults}
    texts = new.task.show_all(now.labels)
    return Comparison(
        change,
        find_worsenings(now, confidence, seed) if change.supported else [],
        **{name: new.ids[rows].tolist() for name, rows in groups.items()},
        counts={"shared": len(baseline.rows)} | {name: int(rows.sum()) for name, rows in counts.items()},
        columns=_columns(now, baseline, groups, scores),
        labels={name: text for name, text in zip(new.ids, texts, strict=True) if text is not None},
    )


def _assess(
    old: Outputs, new: Outputs, answers: Mapping[Any, Any], campaign: Campaign | None, match: Match | None
) -> Assessment:
    check_labels(answers)
    if campaign and difference(identify(campaign.pool), identify(new)):
        raise FaultsiftError("The campaign is not on the new model's outputs. Carry it to them first.")
    task, answers = new.task, {str(name): answer for name, answer in answers.items()}
    # A class that only the new model has is no answer for the old pool.
    only_new = {
        name: text
        for name, text in answers.items()
        if task.classes
        and isinstance(text, str)
        and reread(text, old.task) is None
        and reread(text, task) is not None
    }
    new = new.without_labels() if echoes_predictions(new) else new
    stated = old.with_labels({name: text for name, text in answers.items() if name not in only_new})
    own = None if echoes_predictions(old) else old.labels
    if stated.labels is not None or own is None:
        old = stated if own is None else old.with_labels(_over(old, stated.labels, own), encoded=True)
    baseline = Baseline(old, new, match)
    now = replace(campaign.assess(), baseline=baseline) if campaign else Assessment.of_labels(new, baseline)
    labels = _over(
        new,
        new.with_labels(only_new).labels,
        None if stated.labels is None else _carried(baseline, stated.take(baseline.old_rows), new),
        now.labels,
        new.labels,
        _carried(baseline, baseline.outputs, new),
    )
    return replace(now, labels=labels, audit=replace(now.audit, known=task.labelled(labels)))


def _over(pool: Outputs, *layers: Array | None) -> Array:
    """For each row, the label of the first layer that has one. It is read-only, and may be that layer."""
    task, labels = pool.task, pool.without_labels().content.labels
    for layer in (layer for layer in layers if layer is not None):
        if not (known := task.labelled(labels)).any():
            labels = layer
        elif (task.labelled(layer) & ~known).any():
            labels = fill(task, labels.copy(), layer)
    return read_only(labels)


def _carried(baseline: Baseline, old: Outputs, new: Outputs) -> Array | None:
    """The labels of `old`, whose rows are the baseline's, as far as they apply to the `new` pool."""
    if old.labels is None:
        return None
    if old.classes == new.classes and len(old) == len(new) and not new.task.judges_output:
        return old.labels
    labels = new.task.unlabelled(len(new))
    own = old.labels if old.classes == new.classes else translate(old.labels, old.task, new.task)
    if new.task.one_class:
        own = np.where(old.task.labelled(old.labels) & ~new.task.labelled(own), NO_CLASS, own)
    labels[baseline.rows] = own
    if new.task.judges_output:
        labels[baseline.disputed] = new.task.unlabelled(1)
    return labels


def _labelled_start(order: Ints, is_open: Bools, disputed: Bools) -> Round | None:
    """The start of the random `order` as a round of an audit, if enough of it is labelled."""
    lengths = np.arange(1, len(order) + 1)
    count = lengths[~is_open[order] & (is_open[order].cumsum() <= _GAPS * lengths)].max(initial=0)
    if count < _FEWEST_DRAWS:
        return None
    sizes, precision = np.full(count, len(order) / count), 2 * count / max(len(order) - count, 1e-9)
    return Round(disputed, order[:0], order[:count], np.arange(count), sizes, precision, count, disputes=True)


def _ranked(
    now: Assessment, among: Bools, method: str, reference: Outputs | None, count: int, seed: int
) -> tuple[Ints, Floats | None]:
    evidence = Evidence(now.pool, usable_reference(now.pool, reference))
    selector = Selector(RANKERS.create(method), evidence, seed)
    selector.tell(np.flatnonzero(now.audit.known), now.labels[now.audit.known])
    selector.withhold(np.flatnonzero(~among))
    return selector.next(count), selector.scores()


def _columns(
    now: Assessment, baseline: Baseline, groups: Mapping[str, Ints], scores: Floats | None
) -> dict[str, list[Any]]:
    new, rows = now.pool, np.concatenate(list(groups.values()))
    changes = [name for name, group in groups.items() for _ in group]
    before = baseline.outputs.task.show_outputs(baseline.outputs, baseline.outputs.rows(new.ids[rows]))
    texts = new.task.show_all(now.labels[rows])
    if new.task.one_class:  # the old model may be right with a class that the new one lacks
        texts[: len(groups["broken"])] = before[: len(groups["broken"])]
    return {
        "change": changes,
        "id": new.ids[rows].tolist(),
        "old": before,
        "new": new.task.show_outputs(new, rows),
        "label": texts,
        "score": [
            None if scores is None or change != "disputed" else scores[row]
            for change, row in zip(changes, rows, strict=True)
        ],
    }
