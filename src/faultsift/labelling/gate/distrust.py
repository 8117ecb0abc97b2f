"""Reasons to distrust what a gate was handed, for which no interval allows."""

import numpy as np

from faultsift.core.arrays import Array
from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.wording import counted
from faultsift.labelling.estimates.assessment import Assessment
from faultsift.labelling.gate.decision import Check, Decision, Goal
from faultsift.labelling.gate.pasted import seems_pasted
from faultsift.labelling.gate.requirements import Requirement
from faultsift.outputs.matching.own_labels import echoes_predictions
from faultsift.outputs.table import Outputs

_ON_PURPOSE = "If that is as you meant, add --allow-missing (allow_missing= in Python)."


def check_trust(now: Assessment, goal: Goal, decision: Decision) -> None:
    """Refuse a `decision` that rests on such a reason, unless the `goal` allows for it."""
    if not goal.allow_perfect:
        _check_not_echoed(now)
        _check_fit(now.pool, now.labels, "pool")
        if now.baseline:
            _check_fit(now.baseline.outputs, now.earlier().labels, "baseline")
    if decision.verdict == "pass" and not goal.allow_perfect and (reason := seems_pasted(now)):
        raise FaultsiftError(
            f"{reason}, as if the predictions had been pasted in. Label all of them again, blind, since one "
            "true batch would hide the rest (each `faultsift campaign undo` takes back one batch). If the "
            "labels are true, add --allow-perfect (allow_perfect= in Python)."
        )
    if decision.verdict == "pass" and not goal.allow_missing:
        _check_whole(now, goal, decision)


def _check_not_echoed(now: Assessment) -> None:
    """Refuse labels from a file if they are the model's own. A campaign does not count such labels."""
    if now.batches is None and echoes_predictions(now.pool.with_labels(now.labels, encoded=True)):
        raise FaultsiftError(
            f"All {now.audit.known.sum():,} labels are the model's own prediction, which proves nothing. "
            "Name the true ones with --columns label=NAME or --labels. If the model really is perfect, add "
            "--allow-perfect."
        )


def _check_fit(outputs: Outputs, labels: Array, whose: str) -> None:
    try:
        outputs.task.check_fit(outputs.predicted, labels)
    except FaultsiftError as error:
        raise FaultsiftError(
            f"The {whose} does not seem to fit the labels. {error} If the model really is that bad, "
            "add --allow-perfect (allow_perfect= in Python)."
        ) from None


def _check_whole(now: Assessment, goal: Goal, decision: Decision) -> None:
    """Refuse a pass that missing inputs or values, or a baseline in another unit, could explain."""
    size, shared = len(now.pool), len(now.baseline.rows) if now.baseline else 0
    if 2 * shared < size and any(one.drop for one in goal.requirements):
        raise FaultsiftError(
            f"The baseline has only {shared:,} of the pool's {counted(size, 'input')}, which says little of "
            f"the change. Run it on all of them, with the same ids. {_ON_PURPOSE}"
        )
    if now.baseline and now.baseline.has_other_scale:
        raise FaultsiftError(
            "The baseline's values lie on another scale than the pool's, so it cannot but lose. "
            "Give both in the same unit, or add --match id if they are (match= in Python)."
        )
    for one in (each for each in goal.requirements if each.metric.takes == "ATTRIBUTE"):
        scope = np.any(list(one.segments(now.pool).values()), axis=0)
        if blank := int((scope & ~one.metric.terms(now.pool, now.labels)[1]).sum()):
            raise FaultsiftError(
                f"The pool has no {one.metric.subject} for {counted(blank, 'input')}, "
                f"which may be the worst. Fill it in. {_ON_PURPOSE}"
            )
    missing = list(dict.fromkeys([*now.missing, *(now.baseline.missing if now.baseline else ())]))
    checks = zip(goal.requirements, decision.checks, strict=False)
    holds = all(_holds(one, check, shared if one.drop else size, len(missing)) for one, check in checks)
    may_be_back = goal.keep_fixed and any(now.missing.values())
    if missing and (may_be_back or not holds):
        raise FaultsiftError(
            f"The pool has no output for {counted(len(missing), 'input')} that the earlier model had "
            f"({listing(map(repr, missing), 3)}), and it may fail on those. Run it on all of them. "
            + _ON_PURPOSE
        )


def _holds(wanted: Requirement, check: Check, size: int, missing: int) -> bool:
    """Whether a check of `size` inputs would pass with the `missing` ones as new faults."""
    if not (wanted.is_plain and wanted.at_least and check.interval):
        return False
    worst, bar = (-missing, -wanted.bar) if wanted.drop else (0, wanted.bar)
    return check.interval.low * size + worst >= bar * (size + missing)
