"""How often labellers slip, as far as a review of their answers shows."""

from itertools import compress

import numpy as np

from faultsift.labelling.storage.state import State
from faultsift.outputs.table import Outputs

_AT_ONCE = 3
"""A labeller who corrects one of their last so many answers has mended a typing slip."""
_FEWEST = 3
"""Fewer overturned answers than this are no review."""


def slip_rate(state: State, pool: Outputs) -> float:
    """The chance of a slip among the audit's answers that agree with the model and had no second look.

    Reviewing only the answers that contradict the model removes the slips that made a false fault, and leaves
    those that hid a true one. The first kind shows how common both are.
    """
    if len(state.asked_again) < _FEWEST:
        return 0
    rows = np.unique(state.first[state.audit_rows()])
    labelled = ([one for one in state.answers.get(row, ()) if one.label is not None] for row in rows.tolist())
    given = {row: replies for row, replies in zip(rows.tolist(), labelled, strict=True) if replies}
    if not given:
        return 0
    firsts, lasts = (pool.task.stack([each[at].label for each in given.values()]) for at in (0, -1))
    before, after = (pool.task.faults(pool.predicted[list(given)], each) for each in (firsts, lasts))
    answers = [(replies[0].by, replies[0].event) for replies in state.answers.values()]
    overturned = 0
    for first, *_, last in compress(given.values(), before & ~after):
        since = sum(by == first.by and first.event <= event < last.event for by, event in answers)
        overturned += first.by != last.by or since > _AT_ONCE
    if overturned < _FEWEST or before.all():
        return 0
    unreviewed = np.array([len(replies) == 1 for replies in given.values()])[~before].mean()
    return float(unreviewed * overturned / np.count_nonzero(~after))
