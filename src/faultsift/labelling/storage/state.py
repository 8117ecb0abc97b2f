"""A campaign's state, as its events leave it."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from faultsift.core.arrays import Array, Bools, Ints
from faultsift.labelling.audit.sampling import GONE, Round
from faultsift.labelling.storage.database import Event
from faultsift.labelling.storage.inputs import Inputs
from faultsift.labelling.storage.packing import inflated, round_from_json
from faultsift.labelling.storage.sight import Sight
from faultsift.labelling.storage.sittings import has_ended
from faultsift.outputs.layers import read_only
from faultsift.outputs.rows import mask_of
from faultsift.outputs.tasks.base import Label, Task
from faultsift.outputs.tasks.objects import frozen

COLUMNS = {"labels": "label", "authors": "by", "times": "time", "notes": "note", "corrections": "correction"}
"""Those of an event of answers, and the field of `Reply` that each holds."""
_FEWEST_WRONG, _MOST_WRONG = 3, 0.05
"""How many of the audit's answers, and what share, must overturn the pool's own labels to discredit all."""


@dataclass(frozen=True)
class Reply:
    """One answer."""

    label: Label | None
    """In the task's form. None is "unsure"."""
    by: str
    time: float
    note: str | None = None
    correction: str | None = None
    event: int = 0
    recorder: str = ""
    """Who put it in the file, which for an import need not be who gave it."""


@dataclass(frozen=True)
class Lease:
    """Who has an input, and until when; None is until it is answered or released."""

    by: str
    until: float | None
    holder: str | None = None
    """Tells apart two clients of one labeller, such as a browser's tabs."""
    sitting: str | None = None
    """If nobody was named to hold it, the `Sitting` with which it ends."""

    def is_over(self) -> bool:
        if self.sitting:
            return has_ended(self.sitting)
        return self.until is not None and self.until <= time.time()


@dataclass
class SliceDraws:
    """A simple random sample of the `members` that had no label when it began."""

    description: str
    members: Bools
    free: Bools
    drawn: list[int]


class State:
    """Answers, leases and audit rounds. An input with copies is named by the row of the first."""

    def __init__(self, inputs: Inputs, start: int) -> None:
        self.inputs, self.first, self.task = inputs, inputs.first, inputs.task
        self.start = start
        """The number of the event that carried the campaign to these inputs, or 0."""
        self.seen = max(start - 1, 0)
        """The number of the last event applied."""
        self.answers: dict[int, list[Reply]] = {}
        """In the order of first answering. The last reply holds, and corrected the ones before it."""
        self.versions: dict[int, tuple[int, str | None]] = {}
        """The number and the holder of the last event that gave or undid each row's answer."""
        self.revisions = 0
        """How often a label was changed or taken back, which a ranker cannot be told."""
        self.leases: dict[int, Lease] = {}
        self.asked_again: set[int] = set()
        self.handed = 0
        self.generators: dict[str, Mapping[str, Any]] = {}
        """The state of each ranker's random numbers after its last choice."""
        self.rounds: list[Round] = []
        self.samples: dict[str, SliceDraws] = {}
        """By their packed members."""
        self.verdicts: dict[str, int] = {}
        """On other models' outputs. See `verdict_key`."""
        self.carried: Mapping[str, Any] = {}
        """What the last carry handed on, beyond answers and rounds. See `carry.transfer`."""
        self.is_exposed = False
        """Whether the audit's inputs were exported as training data."""
        self.wanted = np.ones(len(inputs), dtype=bool)
        """The rows to hand out: those without a label of the pool's own. If all have one, it is a review."""
        if inputs.given is not None and not (known := self.task.labelled(inputs.given)).all():
            self.wanted = mask_of(self.first[~known], len(inputs))[self.first]
        self.batches = np.where(self.first == np.arange(len(inputs)), 0, -1)
        """The event that first answered each row, or 0. It is -1 for a copy, and for an earlier model's."""
        self._sight = Sight()
        self._known: WeakValueDictionary[int, Array] = WeakValueDictionary()
        self._labels, self._places = self.task.unlabelled(1), np.zeros(len(inputs), dtype=np.int64)
        """No label, and then those of the rows in `versions`; and each row's place among them."""
        self._answered, self._out = np.zeros((2, len(inputs)), dtype=bool)
        self._masks: dict[str | None, Bools] = {None: np.ones(len(inputs), dtype=bool)}

    def apply(self, events: Iterable[Event]) -> None:
        for event in events:
            rows = [int(self.first[self.inputs.row_of[name]]) for name in event.details.get("ids", ())]
            getattr(self, f"_on_{event.action}")(event, rows)
            self.seen = event.number

    def answered_rows(self) -> list[int]:
        """In the order that they were first answered, each followed by its copies."""
        copies = {row: [row] for row in self.answers}
        for row in np.flatnonzero(self.first != np.arange(len(self.first))).tolist():
            copies.get(int(self.first[row]), []).append(row)
        return [row for rows in copies.values() for row in rows]

    def free(self) -> Bools:
        """Which rows, copies included, are neither answered nor out, and are `wanted`."""
        return ~(self._answered | self._out)[self.first] & self.wanted

    def labels(self, rows: Any = slice(None)) -> Array:
        """The labels of some `rows`, or of all, in the task's form."""
        return self._labels[self._places[self.first[rows]]]

    def labelled(self) -> Bools:
        """Which rows have one."""
        return self.task.labelled(self._labels)[self._places[self.first]]

    def faults(self) -> Bools:
        """Which rows have one that shows a fault."""
        faults, rows = np.zeros(len(self.first), dtype=bool), np.flatnonzero(self.labelled())
        faults[rows] = self.inputs.faults(self.labels(rows), rows)
        return faults

    def known_labels(self) -> Array:
        """The answers, over the pool's own labels, unless the audit has shown those not to be the truth.

        The array is read-only. All who hold it between two events share one.
        """
        if (labels := self._known.get(self.seen)) is None:
            self._known[self.seen] = labels = read_only(self._known_labels())
        return labels

    def _known_labels(self) -> Array:
        if (given := self.inputs.given) is None:
            return self.labels()
        rows = np.intersect1d(self.audit_rows(), np.flatnonzero(self.labelled() & self.task.labelled(given)))
        ours, theirs = (self.inputs.faults(each, rows) for each in (self.labels(rows), given[rows]))
        if np.count_nonzero(ours != theirs) >= max(_FEWEST_WRONG, _MOST_WRONG * len(rows)):
            return self.labels()
        return self.labels_over(given)

    def labels_over(self, given: Array | None) -> Array:
        """`labels`, with the `given` ones where there is none."""
        return self.labels() if given is None else fill(self.task, self.labels(), given)

    def skipped(self) -> Bools:
        """Which rows were answered "unsure"."""
        return self._answered[self.first] & ~self.labelled()

    def unseen(self) -> Bools:
        """Which of the audit's draws no labeller has come to."""
        return (mask_of(list(self._sight.unseen), len(self.first)) & ~self._answered)[self.first]

    def audit_rows(self, *, disputes: bool = True) -> Ints:
        """The audit's draws so far, oldest first."""
        drawn = [round_.drawn for round_ in self.rounds if disputes or not round_.disputes]
        rows = np.concatenate([np.empty(0, dtype=np.int64), *drawn])
        return rows[rows != GONE]

    def latest(self, by: str) -> list[int]:
        """The rows of the last answers that `by` gave or imported at once, of those that still hold."""
        given = defaultdict(list)
        for row, replies in self.answers.items():
            if by in (replies[-1].by, replies[-1].recorder):
                given[replies[-1].event].append(row)
        return given[max(given, default=0)]

    def mask(self, packed: str | None) -> Bools:
        """The inverse of `pack`, with one array for equal masks. None is every row."""
        if packed not in self._masks:
            self._masks[packed] = np.unpackbits(inflated(str(packed)), count=len(self.inputs)).astype(bool)
        return self._masks[packed]

    def _on_hand(self, event: Event, rows: list[int]) -> None:
        lease = Lease(event.by, event.details["until"], *map(event.details.get, ("holder", "sitting")))
        self.leases.update(dict.fromkeys(rows, lease))
        self._out[rows] = True
        self.handed += len(rows)
        self.generators.update(event.details.get("generators", {}))
        self._sight.hand(rows)

    def _on_order(self, _: Event, rows: list[int]) -> None:
        self._sight.hand(rows)

    def _on_release(self, _: Event, rows: list[int]) -> None:
        for row in rows:
            self.leases.pop(row, None)
        self._out[rows] = False

    def _on_answer(self, event: Event, rows: list[int]) -> None:
        details = event.details
        defaults = {"authors": event.by, "times": event.time, "notes": None, "corrections": None}
        columns = [details.get(name) or [default] * len(rows) for name, default in defaults.items()]
        for row, label, by, at, note, correction in zip(rows, details["labels"], *columns, strict=True):
            reply = Reply(frozen(label), by, at, note, correction, event.number, event.by)
            if row in self.answers:
                self.revisions += self.answers[row][-1].label != reply.label
                self.asked_again.add(row)
            self.answers.setdefault(row, []).append(reply)
            self.leases.pop(row, None)
        self._out[rows] = False
        self._sight.answer(rows)
        self._settle(event, rows)

    def _on_undo(self, event: Event, rows: list[int]) -> None:
        self.revisions += 1
        for row in rows:
            self.answers[row].pop()
            if not self.answers[row]:
                del self.answers[row]
        self.asked_again.difference_update(rows)
        self._settle(event, rows)

    def _on_judge(self, event: Event, _: list[int]) -> None:
        self.verdicts.update(event.details["verdicts"])

    def _on_draw(self, event: Event, _: list[int]) -> None:
        details, is_taken = event.details, (self._answered | self._out)[self.first]
        drawn = {name: details.get(name) for name in ("frame", "strata", "sizes", "disputes", "steps")}
        drawn["rows"] = [self.inputs.row_of[name] for name in details["ids"]]
        drawn["outside"] = np.flatnonzero(self.mask(details["frame"]) & is_taken)
        self.rounds.append(round_from_json(drawn | {"precision": details["density"], "used": 0}, self.mask))

    def _on_audit(self, event: Event, _: list[int]) -> None:
        number = event.details["round"]
        used = self.rounds[number].used
        self.rounds[number] = replace(self.rounds[number], used=used + event.details["count"])
        rows = self.rounds[number].drawn[used:]
        self._sight.draw(self.first[rows[rows != GONE]].tolist())

    def _on_rounds(self, event: Event, _: list[int]) -> None:
        self.rounds += [round_from_json(one, self.mask) for one in event.details["rounds"]]
        self._sight.draw(self.first[event.details.get("unseen", [])].tolist())

    def _on_sample(self, event: Event, _: list[int]) -> None:
        packed = event.details["members"]
        if packed not in self.samples:
            members = self.mask(packed)
            free = members & ~self.labelled() & self.wanted
            self.samples[packed] = SliceDraws(event.details["description"], members, free, [])
        self.samples[packed].drawn += [self.inputs.row_of[name] for name in event.details["ids"]]

    def _on_expose(self, _: Event, __: list[int]) -> None:
        self.is_exposed = True

    def _on_aside(self, event: Event, _: list[int]) -> None:
        self.carried = {**self.carried, "absent": [*self.carried["absent"], *event.details["absent"]]}

    def _on_carry(self, event: Event, _: list[int]) -> None:
        if event.number != self.start:
            raise CarriedAway
        self.carried = event.details

    def _settle(self, event: Event, rows: list[int]) -> None:
        held = [self.answers[row][-1].label if row in self.answers else None for row in rows]
        new, start = [row for row in dict.fromkeys(rows) if row not in self.versions], len(self.versions) + 1
        self._places[new] = np.arange(start, start + len(new))
        if start + len(new) > len(self._labels):
            self._labels = np.concatenate([self._labels, self.task.unlabelled(start + len(new))])
        self._labels[self._places[rows]] = self.task.stack(held)
        self._answered[rows] = [row in self.answers for row in rows]
        since = self.carried.get("retrained", 0)
        firsts = [self.answers[row][0] if row in self.answers else None for row in rows]
        self.batches[rows] = [0 if not one else one.event if one.time >= since else -1 for one in firsts]
        self.versions.update(dict.fromkeys(rows, (event.number, event.details.get("holder"))))


class CarriedAway(Exception):
    """The file has gone on to another pool."""


def fill(task: Task, labels: Array, under: Array) -> Array:
    """`labels`, given in place those `under` them where they have none."""
    np.copyto(labels.T, under.T, casting="unsafe", where=~task.labelled(labels))
    return labels
