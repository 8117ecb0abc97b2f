"""List a pool's inputs, likeliest fault first."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from faultsift.core.arrays import Array, Floats, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.core.progress import note
from faultsift.outputs.table import Outputs
from faultsift.ranking.arguments import check_labels, check_tables, whole
from faultsift.ranking.base import RANKERS, Evidence, Ranker
from faultsift.ranking.needs import usable_reference
from faultsift.ranking.selector import Selector

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_METHOD = "sift"

IGNORED_LABELS = "The pool's own labels are ignored. Pass them as labels to learn from them, or use evaluate."


def rank(
    pool: Outputs,
    method: str = DEFAULT_METHOD,
    labels: Mapping[Any, Any] | None = None,
    reference: Outputs | None = None,
    budget: int | None = None,
    seed: int = 0,
) -> "pd.DataFrame":
    """The inputs to label next, as columns ``rank``, ``id``, ``predicted`` and ``score``.

    Args:
        pool: The model's outputs. Its own labels are ignored.
        method: A ranker's name, with any options: ``"d-drt-p:k=20"``.
        labels: The labels so far, by id. They are learned from in their order, and left out of the list.
        reference: The model's outputs on labelled inputs, such as its training set.
        budget: The most rows to return.
        seed: The seed of ties and of every other random choice.

    A higher ``score`` is a likelier fault. It is null for a method that gives only an order.
    """
    import pandas as pd

    check_tables(pool, reference)
    check_labels(labels := {} if labels is None else labels)
    budget, seed = None if budget is None else whole("budget", budget), whole("seed", seed)
    answers = list(labels.items())
    rows = pool.rows([id_ for id_, _ in answers])
    known = pool.task.encode([label for _, label in answers])
    columns = rank_columns(RANKERS.create(method), pool, reference, rows, known, budget=budget, seed=seed)
    return pd.DataFrame(columns).astype({"id": "str", "predicted": "str", "score": "float64"})


def rank_columns(
    ranker: Ranker,
    pool: Outputs,
    reference: Outputs | None,
    rows: Ints,
    labels: Array,
    *,
    budget: int | None,
    seed: int,
    campaign: Path | None = None,
) -> dict[str, Array]:
    """The columns of `rank`, after the ranker has heard the `labels` of `rows`.

    It shares its set-up with the `campaign` that they came from.
    """
    if pool.labels is not None:
        note(IGNORED_LABELS)
    if len(np.unique(rows)) < len(rows):
        repeated = pool.ids[np.argmax(np.bincount(rows))]
        raise FaultsiftError(f"The labels name the id {repeated!r} twice. Give each id once.")
    selector = Selector(ranker, Evidence(pool, usable_reference(pool, reference), campaign=campaign), seed)
    if hint := ranker.hint(pool):
        note(hint)
    known = pool.task.labelled(labels)
    selector.tell(rows[known], labels[known])
    order = selector.next(len(pool) if budget is None else budget)
    scores = selector.scores()
    said = pool.task.brief_outputs(pool, order)
    return as_columns(pool.ids[order], said, None if scores is None else scores[order])


def as_columns(ids: Array, predicted: Sequence[str | None], scores: Floats | None) -> dict[str, Array]:
    """A ranked list as named columns."""
    return {
        "rank": np.arange(1, len(ids) + 1),
        "id": ids,
        "predicted": np.array(predicted, dtype=object),
        "score": np.full(len(ids), None) if scores is None else scores,
    }
