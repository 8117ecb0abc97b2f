"""Whether labels are the model's own predictions, pasted in.

Agreement alone shows nothing, since a good model earns it. But a classifier cannot be right on all its near
ties, nor a regression to the last digit. Of a model without scores, and of verdicts, nothing can be told. Nor
are a few faults too few: scores that say little of the truth leave an honest labeller only a few.
"""

import numpy as np

from faultsift.core.arrays import Bools, Floats, Ints
from faultsift.labelling.estimates.assessment import Assessment
from faultsift.outputs.rows import sampled_rows, spans
from faultsift.outputs.table import Outputs

_SHARPER, _SURE = 3, 12
"""A classifier is credited with so many times its log-odds, and its median input with at least these."""
_FAULTS, _FAULTS_OF_A_BATCH = 3, 15
"""Where even that classifier would make so many, finding none is odd: in all labels, and in any one batch."""
_FEWEST_EXACT, _DIGITS = 10, 5
"""So many labels that equal a value of more than so many digits are no accident."""
_SAMPLE = 2_000


def seems_pasted(now: Assessment) -> str | None:
    """The evidence in words, if there is any among all labels or among those that were given at once."""
    pool, batches = now.pool, np.zeros(len(now.pool), np.int64) if now.batches is None else now.batches
    rows = np.flatnonzero(now.audit.known & (batches >= 0))
    if pool.task.judges_output or not len(rows):
        return None

    def totals(values: Floats | Bools) -> Floats:
        """Over all the `rows`, and then over each batch."""
        return np.append(values.sum(), np.bincount(batches[rows], values))

    sizes, faults = totals(np.ones(len(rows))), totals(now.faults[rows])
    if pool.value is not None:
        exact = totals(_are_exact(pool.value[rows], now.labels[rows]))
        if (odd := (exact >= _FEWEST_EXACT) & (2 * exact > sizes)).any():
            at = odd.argmax()
            return f"Of {sizes[at]:,.0f} labels, {exact[at]:,.0f} equal the model's value to the last digit"
    fewest = totals(_toss_ups(pool, rows))
    if (odd := (faults == 0) & (fewest >= np.where(sizes == len(rows), _FAULTS, _FAULTS_OF_A_BATCH))).any():
        at = odd.argmax()
        return (
            f"Of {sizes[at]:,.0f} labels, none differs from the model's prediction, "
            f"where its near ties alone should give {fewest[at]:,.0f} faults"
        )
    return None


def _are_exact(values: Floats, labels: Floats) -> Bools:
    """Round values do not count: a model of ratings or prices may well hit those."""
    steps = 10.0 ** (np.floor(np.log10(np.abs(values).clip(1e-30))) + 1 - _DIGITS)
    is_round = np.isclose(np.round(values / steps) * steps, values, 1e-6, 0)
    return np.isclose(labels, values, 5e-6, 0) & ~is_round


def _toss_ups(pool: Outputs, rows: Ints) -> Floats:
    """The least chance that each row is a fault, however far the model understates its confidence."""
    if not pool.task.one_class:
        return np.zeros(len(rows))
    usual, leads = _leads(pool, sampled_rows(len(pool), _SAMPLE)), _leads(pool, rows)
    if min(usual.min(), leads.min()) < 0 or not (median := float(np.median(usual))):
        return np.zeros(len(rows))  # it decides by a threshold of its own, so a tie is no toss-up
    return np.exp(-np.logaddexp(0, leads * max(_SHARPER, _SURE / median)))


def _leads(pool: Outputs, rows: Ints) -> Floats:
    """The log-odds of each row's predicted class against the likeliest other."""
    leads = np.empty(len(rows))
    for some in spans(len(rows), len(pool.classes)):
        logs = np.log(pool.probs[rows[some]].clip(1e-30), dtype=np.float64)
        is_said = np.arange(logs.shape[1]) == pool.predicted[rows[some], None]
        leads[some] = logs[is_said] - logs.max(axis=1, where=~is_said, initial=-1e3)
    return leads
