"""Whether the labels that came with a pool can be the truth."""

import numpy as np

from faultsift.core.arrays import Array
from faultsift.outputs.content import Table
from faultsift.outputs.rows import by_rows, spans

_FEWEST_EXPECTED = 3.0
"""A model that should have this many faults has none one time in twenty."""
_LEAST_DOUBT = 0.005
_UNSTATED_DOUBT = 0.1
"""What is expected of a model that is surer than any deserves, and of one that gives no scores."""


def echoes_predictions(table: Table) -> bool:
    """Whether the pool's own labels are its predictions, on more rows than its own doubt makes credible."""
    pool, task = table.content, table.content.task
    if "labels" not in pool.arrays or task.judges_output:
        return False
    known, doubts = task.labelled(pool.labels), pool.uncertainty
    doubts = doubts.clip(_LEAST_DOUBT) if doubts.any() else np.full(len(pool), _UNSTATED_DOUBT)
    if doubts[known].sum() < _FEWEST_EXPECTED:
        return False
    rows, kind = np.flatnonzero(known), pool.predicted.dtype
    echoes = [pool.predicted]
    if task.one_class:
        echoes.append(by_rows(lambda some: some.argmax(axis=1), pool.probs))
    if kind.kind == "f":
        echoes += [pool.predicted.astype(np.float64).round(digits).astype(kind) for digits in range(1, 9)]
    parts = [rows[span] for span in spans(len(rows), pool.labels[:1].size)]
    return any(all(np.array_equal(pool.labels[at].astype(kind), echo[at]) for at in parts) for echo in echoes)


def trusted_labels(table: Table) -> Array | None:
    """The pool's own labels, unless they only echo the model."""
    return None if echoes_predictions(table) else table.content.arrays.get("labels")
