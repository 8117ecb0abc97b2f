"""A campaign's failure modes, and each one's share of all the pool's faults."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from faultsift.core.arrays import Bools, Floats, Ints
from faultsift.explain.modes import find_modes
from faultsift.labelling.audit.accuracy import Audit, tail_of
from faultsift.labelling.audit.ratios import Ratio
from faultsift.labelling.audit.terms import Cells, Terms
from faultsift.labelling.estimates.assessment import Assessment
from faultsift.outputs.table import Outputs

if TYPE_CHECKING:
    import pandas as pd

OTHER = "other, or not explained"

_MOST_LISTED = 10
_SMALLEST = 0.005
"""A listed mode stands for at least this share of the number of faults found."""
_FRAGMENT = 0.05
"""A group with less than this share of the faults found may be part of any other."""
_EXAMPLES = 5
_USUAL_REPLIES = 3000
_QUOTED = re.compile(r"""(?<!\w)(['"]).+?\1(?!\w)""")


def failure_modes(
    now: Assessment, first: Ints, notes: Mapping[int, str], confidence: float
) -> "pd.DataFrame":
    """See `Campaign.failure_modes`. `notes` are by the `first` row of each input's copies."""
    import pandas as pd

    pool, faults, tail = now.pool, now.faults, tail_of(confidence)
    rows = np.unique(first[faults])
    weights = now.audit.sample().row_weights()
    found, stands_for = np.bincount(first, faults, len(pool)), np.bincount(first, faults * weights, len(pool))

    def size(group: Ints) -> float:
        """The audit's estimate, which cannot be less than what was found."""
        return max(stands_for[group].sum(), found[group].sum())

    modes = sorted(_groups(now, rows, notes), key=lambda mode: -size(mode[1]))[:_MOST_LISTED]
    modes = [mode for mode in modes if size(mode[1]) >= _SMALLEST * len(rows)]
    other = np.setdiff1d(rows, np.concatenate([rows[:0], *(group for _, group in modes)]))
    explained = faults & ~np.isin(first, other)
    small = [group for _, group in modes if len(group) < _FRAGMENT * len(rows)]
    fragments = faults & np.isin(first, np.concatenate([rows[:0], *small]))
    modes += [(OTHER, other)] if len(other) else []
    total, table = sum(size(group) for _, group in modes), []
    for name, group in modes:
        share, members = size(group) / total, faults & np.isin(first, group)
        # The faults that are not explained may be like those that are.
        among = faults if group is other else explained
        low = _share(members, faults, now.doubts, now.audit).bound(-1, tail, anytime=False)
        high = _share(members | fragments, among, now.doubts, now.audit).bound(1, tail, anytime=False)
        examples = pool.ids[group[:_EXAMPLES]].tolist()
        table.append((name, int(members.sum()), share, min(low, share), max(high, share), examples))
    return pd.DataFrame(table, columns=["description", "faults", "share", "low", "high", "examples"])


def _groups(now: Assessment, rows: Ints, notes: Mapping[int, str]) -> list[tuple[str, Ints]]:
    """Where outputs are not texts to judge, faults with no remark are grouped by their mistake."""
    pool, task = now.pool, now.pool.task
    texts = np.array(task.show_outputs(pool) if task.judges_output else [""] * len(pool), dtype=object)
    usual, passed = (
        each[:: 1 + len(each) // _USUAL_REPLIES].tolist()
        for each in (texts, texts[task.labelled(now.labels) & ~now.faults])
    )
    said = [notes.get(row, "") for row in rows]
    modes = find_modes(said, _reasons(pool, rows), texts[rows].tolist(), usual, passed)
    groups = [(mode.description, rows[mode.members]) for mode in modes]
    if not task.judges_output:
        rest = np.setdiff1d(rows, np.concatenate([rows[:0], *(group for _, group in groups)]))
        mistakes = task.fault_groups(pool.predicted, now.labels)[rest]
        groups += [(task.name_group(int(each)), rest[mistakes == each]) for each in np.unique(mistakes)]
    return groups


def _reasons(pool: Outputs, rows: Ints) -> list[str]:
    """What the graders held against each row. What they quote is about that row alone."""
    reasons, grades = pool.reasons, pool.grades
    if reasons is None:
        return [""] * len(rows)
    for name, column in () if grades is None else grades.items():
        if name in reasons:
            is_against = column == 0 if column.dropna().isin([0, 1]).all() else column.notna()
            reasons = reasons.assign(**{name: reasons[name].where(is_against)})
    cells = reasons.iloc[rows].to_numpy()
    return [_QUOTED.sub("…", " ".join(each for each in row if isinstance(each, str))) for row in cells]


def _share(members: Bools, among: Bools, doubts: Floats, audit: Audit) -> Ratio:
    """An input with no label is one of the `members`, another of those they are `among`, or neither."""
    shape = (1, len(members))
    cases = np.broadcast_to(np.reshape([[0.0, 0], [0, 1], [1, 1]], (3, 2, 1, 1)), (3, 2, *shape))
    actual = np.reshape([members, among], (2, *shape)) * 1.0
    chances = np.array([1 - doubts, doubts / 2, doubts / 2])
    return Ratio(Terms(Cells.of_rows(len(members)), audit.known, actual, cases[0], cases, chances), audit)
