"""Take a campaign to a grown, shrunk or re-captured pool.

The file gains a "carry" event, from which its state is replayed from then on, and after it the answers,
leases and audit rounds as they apply to the new pool. The event holds

- ``absent``: the histories that do not apply now, and will if their inputs or outputs return;
- ``handed``: those of inputs that were out, and whose ids now mean something else;
- ``missing``: the ids that a new model's file left out, and whether each has ever been a fault;
- ``batches``: the rows that each carry added;
- ``failed`` and ``fixed``: the ids that have ever been faults, and those that a later model got right;
- ``retrained``: when a carry last brought another model;
- ``pools``: the pools that the campaign has been on;
- ``retired``: how many rounds have been given up, whose random numbers must not be used again.
"""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from faultsift.core.arrays import Array, Bools, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.core.files import StrPath, atomic_path
from faultsift.core.progress import note
from faultsift.core.wording import counted
from faultsift.labelling.arguments import labeller
from faultsift.labelling.audit.sampling import GONE
from faultsift.labelling.carry.drift import FEWEST, find_drift, sampled
from faultsift.labelling.carry.fairness import carried_rounds
from faultsift.labelling.carry.histories import Placed, find, histories, place
from faultsift.labelling.same_inputs import check_comparable, left_out, pair_pools
from faultsift.labelling.storage.database import Database
from faultsift.labelling.storage.identity import OtherPool, bind, difference, identify, keep
from faultsift.labelling.storage.inputs import Inputs
from faultsift.labelling.storage.log import EventLog
from faultsift.labelling.storage.packing import pack, round_to_json
from faultsift.labelling.storage.state import Reply, State
from faultsift.outputs.matching.chance import Concordance
from faultsift.outputs.matching.own_labels import trusted_labels
from faultsift.outputs.matching.pairing import Match, pair, refusing
from faultsift.outputs.rows import mask_of
from faultsift.outputs.table import Outputs


@dataclass(frozen=True)
class Carry:
    """Where a campaign goes. See `Campaign.carry`."""

    pool: Outputs
    old: Outputs | None
    """The pool that it comes from, if that is at hand, or one that was released in the meantime."""
    new_audit: bool = False
    match: Match | None = None
    allow_missing: bool = False


def carried(source: Database, path: StrPath | None, carry: Carry) -> Database:
    """The campaign in `source`, carried: in its own file, or as a copy at `path` or in memory.

    A kill leaves it wholly carried, or not at all.
    """
    carry.pool.task.check_judges()
    if source.path and (path is None or Path(path).resolve() == source.path.resolve()):
        _carry(database := Database(source.path), carry)
        return database
    if path is not None and Path(path).exists():
        database = Database(path)
        is_there = not difference(identity := identify(carry.pool), database.settings().get("pool", identity))
        if not (is_there and (carry.new_audit or carry.allow_missing)):
            raise FaultsiftError(
                f"{path} exists, and may hold answers. Go on with that campaign. To bring later answers "
                "over, `faultsift campaign export` them from the old pool, and import them into the new."
            )
        note(f"{path} was carried before, and goes on with its own answers.")
        _carry(database, Carry(carry.pool, carry.pool, carry.new_audit, "id", carry.allow_missing))
        return database
    source.copy_to(copy := Database(None))
    copy.name = source.name
    _carry(copy, carry)
    if path is None:
        return copy
    with atomic_path(path) as partial, Database(partial) as file:
        copy.copy_to(file)
    return Database(path)


def _carry(database: Database, carry: Carry) -> None:
    pool, old, inputs, by = carry.pool, carry.old, Inputs.of(carry.pool), labeller(None)
    with database.writing():
        is_own = old is not None and _is_bound(database, old)
        with EventLog.without_pool(database).editing() as state:
            if state.inputs.predicted is None:
                raise FaultsiftError(
                    f"{database.name} is of version 1, and needs its own pool to be carried. Without that, "
                    "`faultsift campaign export` its answers, and import them into a new campaign."
                )
            moved, placed = _place(state, inputs, carry.match)
            kept = np.flatnonzero(moved != GONE)
            same = _say_the_same(state.inputs, inputs, kept, moved[kept])
            judged = moved.copy()  # a verdict on another output says nothing of this one
            judged[kept[~same & pool.task.judges_output]] = GONE
            known, faults = placed.judged()
            retrained = not same.all() or _has_other_scores(state.inputs, inputs, moved)
            rounds = [] if carry.new_audit else carried_rounds(state, inputs, judged, faults, retrained)

            pools = [*state.carried.get("pools", ()), database.settings()["pool"]["predicted"]]
            if old is not None and not is_own and identify(old)["predicted"] not in pools:
                _learn_from(old, state, placed, carry.match)
            placed.fixed |= placed.failed & set(np.flatnonzero(known & ~faults).tolist())
            given = trusted_labels(old) if old is not None and is_own else None
            missing = _missing(state, moved, inputs, given, retrained=retrained)
            is_as_handed = (judged != GONE) & (pool.ids[judged] == state.inputs.ids)
            renamed = [row for row in state.leases if not is_as_handed[row]]

            keep(database, inputs, identify(pool))
            database.remember(baseline=None, **{"reference": None} if retrained else {})
            database.append(
                by,
                "carry",
                absent=placed.absent,
                handed=[*state.carried.get("handed", ()), *histories(state, renamed)[0]],
                missing={} if carry.allow_missing else missing,
                batches=_batches(state, moved, pool, old),
                failed=pool.ids[sorted(placed.failed | placed.fixed)].tolist(),
                fixed=pool.ids[sorted(placed.fixed)].tolist(),
                retrained=time.time() if retrained else state.carried.get("retrained", 0),
                pools=list(dict.fromkeys(pools)),
                retired=state.carried.get("retired", 0) + len(state.rounds) - len(rounds),
            )
            unseen = judged[state.unseen() & (judged != GONE)] if rounds else []
            database.append(by, "rounds", rounds=list(map(round_to_json, rounds)), unseen=unseen)
            if rounds and state.is_exposed:
                database.append(by, "expose")
            _hand_on(EventLog(database, inputs), state, judged, placed)
    if waiting := sum(bool(one["replies"]) for one in placed.absent):
        note(
            f"The file keeps {counted(waiting, 'answer')} for inputs, outputs or classes that are gone. "
            "Such answers count again if those return, and `faultsift campaign export --all` writes them. "
            "If the inputs are the same and only written otherwise, carry NEW to NEW with --match id."
        )


def _is_bound(database: Database, pool: Outputs) -> bool:
    """Whether this is the campaign's pool. If so, a file of an earlier version learns its inputs."""
    with suppress(OtherPool):
        return "pool" in database.settings() and bool(bind(database, pool))
    return False


def _place(state: State, inputs: Inputs, match: Match | None) -> tuple[Ints, Placed]:
    """Each of the campaign's rows among the `inputs`, or `GONE`, and all that it knows of those."""
    check_comparable(state.task, inputs.task)
    with refusing("The campaign's pool and the new one", match):
        pairing = pair_pools(state.inputs, inputs, state.inputs.sketch, inputs.sketch, match, strict=True)
    (present, rows), absent = histories(state), state.carried.get("absent", [])
    places = [*find(absent, inputs, pairing.ignored).tolist(), *pairing.rows[rows].tolist()]
    return pairing.rows, place([*absent, *present], places, inputs)


def _say_the_same(old: Inputs, new: Inputs, old_rows: Ints, new_rows: Ints) -> Bools:
    before, after = old.sketch.hints.get("said"), new.sketch.hints["said"]
    if before is not None and before.dtype.kind == "u":  # checksums of the texts
        return before[old_rows] == after[new_rows]
    return np.array(old.said(old_rows), object) == np.array(new.said(new_rows), object)


def _has_other_scores(old: Inputs, new: Inputs, moved: Ints) -> bool:
    before, after, kept = old.sketch.hints.get("doubt"), new.sketch.hints.get("doubt"), moved != GONE
    if before is None or after is None:
        return False
    return not np.allclose(before[kept], after[moved[kept]], 0, 1e-3)


def _learn_from(old: Outputs, state: State, placed: Placed, match: Match | None) -> None:
    """What the `old` model failed and fixed. CI may have released it without saving the campaign."""
    inputs = Inputs.of(old)
    _, earlier = _place(state, inputs, match)
    (known, faults), new = earlier.judged(), placed.inputs
    with refusing("The old pool and the new one", match):
        rows = pair(inputs.sketch, new.sketch, match).rows
    right = known & ~faults & mask_of(list(earlier.failed), len(old))
    placed.failed |= set(rows[faults].tolist()) - {GONE}
    placed.fixed |= set(rows[right].tolist()) - {GONE}


def _missing(
    state: State, moved: Ints, inputs: Inputs, given: Array | None, *, retrained: bool
) -> dict[str, bool]:
    """The inputs that have left, if a new model may have failed on them or they were the known faults."""
    old, gone = state.inputs, moved == GONE
    known, faults = old.judged(state.labelled(), state.faults(), given)
    if len(inputs) >= len(old):  # an id that now names another input has not been left out
        gone[gone] = [name not in inputs.row_of for name in old.ids[gone]]
    if not Concordance.of(gone[known], faults[known]).is_beyond_chance:
        gone &= left_out(moved, len(inputs)) & retrained
    earlier = {
        name: one for name, one in state.carried.get("missing", {}).items() if name not in inputs.row_of
    }
    failed = {*state.carried.get("failed", ()), *old.ids[faults]}
    return earlier | {name: name in failed for name in old.ids[gone]}


def _batches(state: State, moved: Ints, pool: Outputs, old: Outputs | None) -> list[dict[str, Any]]:
    earlier: Sequence[Mapping[str, Any]] = state.carried.get("batches", [{"added": None, "drift": []}])
    batches = [
        {**one, "rows": pack(mask_of(moved[state.mask(one.get("rows"))], len(pool)))} for one in earlier
    ]
    if (added := ~mask_of(moved, len(pool))).any():
        before = sampled(pool, ~added) if np.count_nonzero(~added) >= FEWEST else old
        drift = [] if before is None else find_drift(before, sampled(pool, added))
        if drift:
            note(f"The new inputs differ from the earlier ones in {', '.join(drift)}. Audit them.")
        batches.append({"added": datetime.now(UTC).date().isoformat(), "drift": drift, "rows": pack(added)})
    return batches


def _hand_on(log: EventLog, old: State, moved: Ints, placed: Placed) -> None:
    """Answers that were given at once stay together, so that `undo` takes back no more than it would have."""
    together: dict[tuple[int, str], dict[int, Reply]] = defaultdict(dict)
    for row, replies in placed.answers.items():
        for reply in replies:
            together[reply.event, reply.recorder][row] = reply
    leased = defaultdict(list)
    for row, lease in old.leases.items():
        if moved[row] != GONE and not lease.is_over():
            leased[lease].append(moved[row])
    with log.editing():
        for (_, recorder), group in sorted(together.items()):
            log.answer(recorder, group)
        for lease, rows in leased.items():
            log.hand(rows, lease)
        if placed.verdicts:
            log.write("", "judge", verdicts=placed.verdicts)
