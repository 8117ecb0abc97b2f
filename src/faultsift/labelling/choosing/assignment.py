"""Hand out inputs: the ranker's choices, the audit's draws, and random members of a slice."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Bools, Floats, Ints
from faultsift.labelling.audit.sampling import GONE, Aim, Sampler, round_generator
from faultsift.labelling.baseline import Baseline
from faultsift.labelling.choosing.live_ranker import LiveRanker
from faultsift.labelling.storage.log import EventLog
from faultsift.labelling.storage.packing import pack, round_to_json
from faultsift.labelling.storage.state import Lease, State
from faultsift.outputs.rows import mask_of

_SMALLEST_ROUND = 10
"""Audit inputs that are wanted a few at a time are drawn this many at once, so that they are stratified."""
_ROUND_GROWTH = 0.1
"""And at least this share of the audit so far, so that a long campaign has few rounds."""
_MOSTLY = 0.6
"""Where more than this share of the inputs are disputes, a few more draws measure the accuracy too."""

Aims = Callable[[], Sequence[Aim]]
"""Asked only when a round is drawn."""


@dataclass
class Assigner:
    """Leases inputs to labellers. Each call is one transaction, and returns ids."""

    _log: EventLog
    _ranker: LiveRanker
    _doubts: Floats
    _baseline: Baseline | None
    _seed: int

    def assign(
        self,
        count: int,
        audit_share: float,
        lease: Lease,
        among: Bools | None = None,
        *,
        disputes: bool = True,
        aims: Aims | None = None,
        only: bool = False,
    ) -> list[str]:
        """The ranker chooses `among` some rows, or all. The audit's share is kept over all calls.

        The audit follows its `aims`, and once there are none its default, unless it is `only` for them. With
        a baseline that is to draw `disputes`. Once they run out, a mixed batch audits the whole pool.
        """
        with self._log.reading() as state:
            if audit_share < 1 or self._ranker.knows_chances(state):
                self._ranker.follow(state)  # a ranker's set-up must not keep other processes waiting
        with self._editing() as state:
            before = state.handed
            due = [math.floor(handed * audit_share + 1e-9) for handed in (before, before + count)]
            audits, baseline = due[1] - due[0], self._baseline if disputes else None
            rows, generators = self._ranker.pick(state, count - audits, among)
            ranked = self._log.hand(rows, lease, generators=generators)
            drawn = self._ask_again(state, audits, lease, baseline) if baseline and audits else []
            if aims:
                drawn += self._audit(state, audits - len(drawn), lease, None, aims)
            if baseline and not only and _is_mostly(baseline.disputed, state.free(), audits):
                drawn += self._audit(
                    state, audits - len(drawn), lease, None, lambda: self._both(state, baseline)
                )
            elif not only:
                drawn += self._audit(state, audits - len(drawn), lease, baseline)
            if baseline and audit_share < 1:
                drawn += self._audit(state, audits - len(drawn), lease, None)
            ids = ranked + drawn
            if 0 < audits < count:
                np.random.default_rng([self._seed, before]).shuffle(ids)
            if drawn and len(ids) > 1:
                self._log.write(lease.by, "order", ids=ids)
        return ids

    def sample(self, members: Bools, description: str, count: int, lease: Lease) -> list[str]:
        """The next of the `members` in one random order, which every later call for them goes on with."""
        packed = pack(members)
        with self._editing() as state:
            if packed not in state.samples:
                self._log.write(lease.by, "sample", ids=[], members=packed, description=description)
            sample = state.samples[packed]
            rng = round_generator(self._seed, state.start, list(state.samples).index(packed))
            order = rng.permutation(np.flatnonzero(sample.free))
            reached, rows = _first_free(state, order, state.free(), count)
            self._log.append(lease.by, "sample", order[len(sample.drawn) : reached], members=packed)
            return self._log.hand(rows, lease)

    def claim(self, rows: Sequence[int], lease: Lease) -> list[str]:
        """Those of `rows` that nobody else has, answered or not."""
        with self._editing() as state:
            held = {row: state.leases.get(row, lease) for row in rows}
            return self._log.hand(
                [row for row, one in held.items() if (one.by, one.holder) == (lease.by, lease.holder)], lease
            )

    @contextmanager
    def _editing(self) -> Iterator[State]:
        with self._log.editing() as state:
            self._log.append("", "release", [row for row, out in state.leases.items() if out.is_over()])
            yield state

    def _ask_again(self, state: State, count: int, lease: Lease, baseline: Baseline) -> list[str]:
        """No new draw makes up for an answer that left out the baseline, so each is asked a second time."""
        rows = [row for row in baseline.unjudged(state).tolist() if row not in state.asked_again]
        return self._log.hand(rows[:count], lease)

    def _audit(
        self, state: State, count: int, lease: Lease, baseline: Baseline | None, aims: Aims | None = None
    ) -> list[str]:
        """Draws that came back without a label go first. One that has a label already joins at no cost."""
        if not count:
            return []
        disputes = baseline is not None
        scope = baseline.disputed if baseline else state.mask(None)
        drawn = state.audit_rows(disputes=disputes or aims is not None)
        ids = self._log.hand(_first_free(state, drawn, scope & state.free(), count)[1], lease)
        least = int(_ROUND_GROWTH * len(drawn))
        while wanted := count - len(ids):
            free = scope & state.free()
            begun = [number for number, one in enumerate(state.rounds) if one.used < len(one.rows)]
            suited = (number for number in begun if aims or state.rounds[number].disputes == disputes)
            if (number := next(suited, None)) is not None:
                round_ = state.rounds[number]
                reached, rows = _first_free(state, round_.rows[round_.used :], free, wanted)
                self._log.write(lease.by, "audit", round=number, count=reached)
                ids += self._log.hand(rows, lease)
            elif again := _first_free(state, drawn, scope & _to_ask_again(state), wanted)[1]:
                ids += self._log.hand(again, lease)
            elif not self._draw(state, max(wanted, least), lease.by, baseline, aims):
                break
        return ids

    def _draw(self, state: State, count: int, by: str, baseline: Baseline | None, aims: Aims | None) -> bool:
        """Add a round, if any input that it would be for is free."""
        if not (free := state.free()).any():
            return False
        if aims:
            if not (wanted := [aim for aim in aims() if aim.spread[free].any()]):
                return False
            sampler = Sampler.of_aims(state.first, wanted)
            frame = sampler.expected > 0
        elif baseline:
            sampler, frame = baseline.sampler(state.first), baseline.disputed
        else:
            sampler = self._ranker.audit_sampler(state, self._doubts)
            plain = [one for one in state.rounds if not one.disputes and one.steps is None]
            frame, behind = sampler.thinnest(plain, free)
            count = min(count, behind)
        if not ((frame := frame & state.wanted) & free).any():
            return False
        rng = round_generator(self._seed, state.carried.get("retired", 0) + len(state.rounds))
        drawn = sampler.draw(frame, free, max(count, _SMALLEST_ROUND), rng)
        stored = round_to_json(drawn)
        kept = {name: stored[name] for name in ("strata", "sizes", "frame", "steps")}
        self._log.append(by, "draw", drawn.rows, density=drawn.precision, disputes=bool(baseline), **kept)
        return True

    def _both(self, state: State, baseline: Baseline) -> list[Aim]:
        """The aims of the change and of the accuracy."""
        change, level = baseline.sampler(state.first), self._ranker.audit_sampler(state, self._doubts)
        return [Aim(change.risks, change.expected * baseline.disputed), Aim(level.risks, level.expected, 0.6)]


def _is_mostly(disputed: Bools, free: Bools, count: int) -> bool:
    """Whether most inputs are disputes, and more than `count` draws would settle."""
    return bool(disputed.mean() > _MOSTLY and np.count_nonzero(disputed & free) > count)


def _first_free(state: State, draws: Ints, free: Bools, count: int) -> tuple[int, list[int]]:
    """How many `draws` it takes to find `count` distinct inputs that are `free`, and the rows of those."""
    found: dict[int, None] = {}
    for place in np.flatnonzero((draws != GONE) & free[draws]).tolist():
        if len(found) == count:
            return place, list(found)
        found[int(state.first[draws[place]])] = None
    return len(draws), list(found)


def _to_ask_again(state: State) -> Bools:
    """A skipped draw costs the interval far more than a new one gains it, so each is asked a second time."""
    asked = mask_of([*state.asked_again, *state.leases], len(state.first))
    return state.skipped() & ~asked[state.first]
