"""Whether an audit is still fair on a new pool: neither the pool nor its model may owe anything to it."""

from dataclasses import replace

import numpy as np

from faultsift.core.arrays import Bools, Ints
from faultsift.core.progress import note
from faultsift.labelling.audit.sampling import GONE, Round
from faultsift.labelling.storage.inputs import Inputs
from faultsift.labelling.storage.state import State
from faultsift.outputs.rows import mask_of

_SEVERAL = 3
_FEWEST_FAULTS = 10
"""If the audit found this many, and a new model keeps no more than one in so many, it has learnt them."""
_FEWEST_DRAWS = 20
_SURE = 3.3
"""Standard errors that chance exceeds about once in 2,000."""


def carried_rounds(state: State, inputs: Inputs, moved: Ints, faults: Bools, retrained: bool) -> list[Round]:
    """The audit on the rows of the new `inputs`, with these `faults`; or no round, if it is no longer fair.

    A draw whose input has left still shows that its stratum is smaller.
    """
    if reason := _unfairness(state, inputs, moved, faults, retrained=retrained):
        note(f"The audit starts again, since {reason}.")
        return []
    if retrained and len(state.audit_rows()):
        note("If the new model was trained on the audit's inputs, carry again with --new-audit.")
    frames = {id(one.frame): mask_of(moved[one.frame], len(faults)) for one in state.rounds}
    rows, origins = np.append(moved, GONE), np.full(len(faults), GONE)
    origins[moved[moved != GONE]] = np.flatnonzero(moved != GONE)
    return [
        replace(
            one,
            frame=frame,
            outside=np.setdiff1d(moved[one.outside], GONE),
            rows=rows[one.rows],
            steps=None if one.steps is None else np.append(one.steps, np.uint8(0))[origins],
        )
        for one in state.rounds
        if (frame := frames[id(one.frame)]).any()
    ]


def _unfairness(state: State, inputs: Inputs, moved: Ints, faults: Bools, *, retrained: bool) -> str | None:
    drawn = state.audit_rows()
    stayed = drawn[moved[drawn] != GONE]
    found = np.count_nonzero(state.faults()[stayed])
    if _follows_labels(state, moved == GONE):
        return "it is the labelled inputs that have left or changed"
    if retrained and state.is_exposed:
        return "its inputs were exported as training data"
    if found >= _FEWEST_FAULTS * max(int(faults[moved[stayed]].sum()), 1):
        return "the new model gets nearly all of it right, as if trained on it"
    if retrained and _is_memorised(state, inputs, moved):
        return "the new model is surer of its inputs than of others like them, as if trained on it"
    return None


def _follows_labels(state: State, gone: Bools) -> bool:
    """Whether several draws are `gone` with only labelled inputs, or with far fewer than they stand for."""
    lost = [one.sizes[: one.used][(one.drawn != GONE) & gone[one.drawn]] for one in state.rounds]
    if any(len(sizes) >= _SEVERAL and sizes.sum() > _SEVERAL * gone.sum() for sizes in lost):
        return True
    return sum(map(len, lost)) >= _SEVERAL and not state.free()[gone].any()


def _is_memorised(state: State, inputs: Inputs, moved: Ints) -> bool:
    """Whether the draws lost more doubt than their weights allow, given what all inputs like them lost.

    That total needs no label, so it tests the audit as the audit tests the model.
    """
    before, after = state.inputs.sketch.hints.get("doubt"), inputs.sketch.hints.get("doubt")
    if before is None or after is None:
        return False
    stays = np.append(moved != GONE, False)
    ranks = [np.searchsorted(np.sort(each), each) / len(each) for each in (before, after[moved])]
    fall, parts = ranks[0] - ranks[1], [np.empty((3, 0))]
    for one in state.rounds:
        frame, there = one.frame & stays[:-1], stays[one.drawn]
        frame[one.outside] = False
        if there.any() and frame.any():
            sizes, gaps = one.sizes[: one.used][there], fall[one.drawn[there]] - fall[frame].mean()
            parts.append(np.array([gaps, sizes / sizes.mean(), np.full(len(gaps), fall[frame].std())]))
    gap, weight, spread = np.hstack(parts)
    if len(gap) < _FEWEST_DRAWS:
        return False
    mean = np.average(gap, weights=weight)
    # If few scores have moved, the draws may miss them all and show no spread. Their frames still do.
    error = max(np.linalg.norm(weight * each) for each in (gap - mean, spread)) / weight.sum()
    return bool(mean > _SURE * error + 1e-3)
