"""A campaign's slices and suspect labels, and the labels that it spends on them."""

import math
from typing import TYPE_CHECKING

import numpy as np

from faultsift.core.arrays import Array, Bools
from faultsift.labelling.choosing.assignment import Assigner
from faultsift.labelling.estimates.assessment import Assessment
from faultsift.labelling.storage.log import EventLog
from faultsift.labelling.storage.packing import pack
from faultsift.labelling.storage.state import Lease, State
from faultsift.outputs.rows import mask_of
from faultsift.outputs.table import Outputs

if TYPE_CHECKING:
    import pandas as pd

    from faultsift.explain.conditions import Pictures
    from faultsift.explain.sampling import Sampling
    from faultsift.explain.slices import Slice

_AMPLE = 2
"""More random labels of the pool than this, for each input of a slice, add little to its test."""
_FEWEST_TO_STEER = 50
_SETTLED = 15.0
"""The log-odds from which a slice needs no more labels."""
_OVERLAP = 0.3
"""Nor does one that shares this much with it."""
_EXTRA, _NOISE = 0.4, 0.02
"""The share of a bad slice taken to fail whatever the model's doubt, and the least chance elsewhere."""
_SPREAD = 0.75
"""What is left of a slice's weight after each input that a batch takes from it."""


class SliceFinder:
    """Finds slices from a campaign's labels, and draws more labels at random to settle them."""

    def __init__(self, log: EventLog, assigner: Assigner, seed: int) -> None:
        self._log, self._assigner, self._seed = log, assigner, seed
        self._descriptions: dict[str, str] = {}

    def find(self, now: Assessment, pictures: "Pictures", limit: int) -> list["Slice"]:
        from faultsift.explain.slices import find_slices

        with self._log.reading() as state:
            sampling = describe_sampling(state, now)
        found = find_slices(
            now.pool, now.labels, sampling=sampling, pictures=pictures, limit=limit, seed=self._seed
        )
        self._descriptions |= {pack(mask_of(one.rows, len(now.pool))): one.description for one in found}
        return found

    def sample(self, now: Assessment, members: Bools, count: int, lease: Lease) -> list[str]:
        """Random `members`, and as many random inputs of the whole pool as it takes to compare them with.

        The slice is kept under the description that `find` gave it, if it did.
        """
        from faultsift.explain.sampling import audit_tally

        everything = np.ones_like(members)
        with self._log.editing() as state:
            sampling = describe_sampling(state, now)
            rows, control = np.flatnonzero(members), sampling.control
            drawn = [len(one.drawn) for one in sampling.samples if np.array_equal(one.rows, rows)]
            audit = audit_tally(everything, now.audit.known, now.faults, sampling.weights)
            have = audit.count * (not audit.is_patchy) + (len(control.drawn) if control else 0)
            have += now.audit.known[~members].all() * len(members)
            wanted = int(np.clip((sum(drawn) + count - have) // 2, 0, (count + 1) // 2))
            unnamed = f"sample {len(sampling.samples) + 1}, of {members.sum():,} given inputs"
            name = self._descriptions.get(pack(members), unnamed)
            ids = self._assigner.sample(members, name, count - wanted, lease)
            if len(ids) < count - wanted:  # it has run out, and only the rest can still tell more
                wanted = int(np.clip(_AMPLE * members.sum() - have, wanted, count - len(ids)))
            if wanted:
                ids += self._assigner.sample(everything, "the whole pool", wanted, lease)
            np.random.default_rng([self._seed, state.handed]).shuffle(ids)
        return ids

    def steer(
        self, now: Assessment, pictures: "Pictures", count: int, share: float, lease: Lease
    ) -> list[str]:
        """This `share` of `count` inputs, over all calls, chosen to tell which slices are bad."""
        with self._log.reading() as state:
            before, after = (math.floor(each * share + 0.5) for each in (state.handed, state.handed + count))
            free = state.free() & (state.first == np.arange(len(state.first)))
        if after == before or np.count_nonzero(now.audit.known) < _FEWEST_TO_STEER:
            return []
        rows = _steered_rows(now, free, after - before, pictures, self._seed)  # slow, so outside any lock
        with self._log.editing() as state:
            free = state.free()
            return self._log.hand([row for row in rows if free[row]], lease)


def _steered_rows(now: Assessment, free: Bools, count: int, pictures: "Pictures", seed: int) -> list[int]:
    """Up to `count` of the `free` rows, whose labels would tell most about which slice is bad.

    A fault that the model was sure of is strong evidence, and it speaks for every description of its input.
    So the best input to label is a confident one that lies in many of the slices still in question.
    """
    from scipy.special import softmax

    from faultsift.explain.conditions import conditions_of
    from faultsift.explain.leaks import made_from_truth
    from faultsift.explain.risk import Risk, RiskModel
    from faultsift.explain.sampling import Sampling
    from faultsift.explain.search import leads

    known, free = now.audit.known, free.copy()
    risk = Risk.fit(RiskModel(now.pool, known, now.faults, Sampling(np.zeros_like(known))), 1.0 * known)
    conditions = conditions_of(now.pool, pictures, seed).without(made_from_truth(now.pool, now.labels))
    members, scores = leads(conditions, risk)
    while scores.max(initial=0) > _SETTLED:
        settled = members[scores.argmax()]
        apart = members[:, settled].sum(axis=1) < _OVERLAP * np.minimum(members.sum(axis=1), settled.sum())
        members, scores, free = members[apart], scores[apart], free & ~settled
    if not len(scores):
        return []
    weights, inside = softmax(scores).astype(np.float32), members.astype(np.float32)
    ties = 1 + 0.05 * np.random.default_rng([seed, int(known.sum())]).random(len(free))
    worth = np.log1p(_EXTRA / (risk.chances + _NOISE)) * (1 - risk.chances) * ties
    rows: list[int] = []
    while len(rows) < count:
        chances = weights @ inside
        if (gains := free * chances * (1 - chances / 2) * worth).max() <= 0:
            break
        rows.append(row := int(gains.argmax()))
        free[row], weights = False, np.where(members[:, row], _SPREAD * weights, weights)
    return rows


def describe_sampling(state: State, now: Assessment) -> "Sampling":
    """How each label was chosen: by the audit, at random to settle a slice, or else as a likely fault."""
    from faultsift.explain.sampling import Sampling, SliceSample

    samples = [
        SliceSample(
            one.description, one.members.nonzero()[0], one.free.nonzero()[0], np.array(one.drawn, int)
        )
        for one in state.samples.values()
    ]
    drawn = np.concatenate([state.audit_rows(disputes=False), *(one.drawn for one in samples)])
    is_random, audit = np.isin(state.first, state.first[drawn]), now.audit.sample()
    return Sampling(
        now.audit.known & ~is_random,
        weights=audit.row_weights() if len(audit.rows) else None,
        samples=[one for one in samples if len(one.rows) < len(now.pool)],
        control=next((one for one in samples if len(one.rows) == len(now.pool)), None),
        disputed=None if now.baseline is None else now.baseline.disputed,
    )


def list_suspects(state: State, pool: Outputs, given: Array | None, seed: int) -> "pd.DataFrame":
    """A label is `reviewed` once there is a second opinion, be the first the pool's own or an answer."""
    from faultsift.explain.suspects import suspects

    table = suspects(pool.with_labels(state.labels_over(given), encoded=True), seed=seed)
    opinions = np.zeros(len(pool), dtype=np.int64)
    opinions[list(state.answers)] = list(map(len, state.answers.values()))
    opinions = opinions[state.first] + (0 if given is None else pool.task.labelled(given))
    return table.assign(reviewed=opinions[pool.rows(table["id"])] > 1)
