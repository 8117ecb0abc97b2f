"""Label a pool's likeliest faults, measure the model on the way, and decide whether it is good enough."""

import time
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from faultsift.core.arrays import Bools, Ints
from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.files import StrPath
from faultsift.core.guard import note_read, working
from faultsift.core.progress import note
from faultsift.labelling import arguments
from faultsift.labelling.audit.sampling import Aim
from faultsift.labelling.baseline import Baseline
from faultsift.labelling.carry.transfer import Carry, carried
from faultsift.labelling.choosing.assignment import Assigner
from faultsift.labelling.choosing.live_ranker import LiveRanker
from faultsift.labelling.exchange.coco import export_coco, is_coco
from faultsift.labelling.exchange.exporting import export_answers
from faultsift.labelling.exchange.importing import CampaignKeeper, Imported, import_answers
from faultsift.labelling.explanations.slices import SliceFinder
from faultsift.labelling.findings import Findings
from faultsift.labelling.gate.decision import open_aims
from faultsift.labelling.gate.memory import Texts, checked_requirements, metric_aims
from faultsift.labelling.recording import news, parse_replies, parse_verdicts
from faultsift.labelling.storage.database import Database
from faultsift.labelling.storage.identity import bind
from faultsift.labelling.storage.log import EventLog
from faultsift.labelling.storage.places import outside_cache
from faultsift.labelling.storage.sittings import Sitting
from faultsift.labelling.storage.state import Lease, Reply, State
from faultsift.metrics.base import metric_for
from faultsift.metrics.doubt import doubt
from faultsift.outputs.checks import shown
from faultsift.outputs.exchange.answers import read_answers
from faultsift.outputs.matching.pairing import Match
from faultsift.outputs.rows import mask_of
from faultsift.outputs.table import Outputs
from faultsift.ranking.arguments import check_tables, whole
from faultsift.ranking.base import RANKERS, Evidence
from faultsift.ranking.needs import check_needs, usable_reference
from faultsift.ranking.rank import DEFAULT_METHOD

Ids = Iterable[object]


class Campaign(Findings):
    """Hands out the inputs most worth labelling, learns from the answers, and estimates the accuracy.

    Args:
        pool: The model's outputs. Its own labels count in every figure, and the ranker never sees them.
        method: A ranker's name, with any options. By default the file's, or else ``"sift"``.
        reference: The model's outputs on labelled inputs, such as its training set.
        seed: The seed of every random choice. By default the file's, or else 0.
        path: An SQLite file, made if missing, that has every change before the call returns.
        baseline: An older model's outputs on the same inputs. The audit then draws where the two differ.
        match: For a baseline that is refused as seeming to be of other inputs: ``"id"`` to trust the ids, or
            ``"content"`` to pair only rows of equal content.
        require: Requirements to remember, as for `decide`. The audit goes where they are least settled.

    Threads may share a campaign, and processes its file. Inputs with the very same content are handed out
    once and share their answer. Wherever a method takes `by`, it names the labeller, and is the login name
    by default. A `holder` is any text that tells apart one labeller's clients, such as a browser's tabs.
    """

    def __init__(
        self,
        pool: Outputs,
        method: str | None = None,
        reference: Outputs | None = None,
        seed: int | None = None,
        path: StrPath | Database | None = None,
        *,
        baseline: Outputs | None = None,
        match: Match | None = None,
        require: Texts | None = None,
    ) -> None:
        seed = None if seed is None else whole("seed", seed)
        evidence, self._baseline = _prepare(pool, method, reference, baseline, match)  # before a file is made
        self.pool, self.given = pool.without_labels(), pool.labels
        if self._baseline and not pool.task.judges_output:  # else its output is shown apart, to be judged
            self.pool = self._baseline.with_opinion.without_labels()
        self.baseline = self._baseline.outputs if self._baseline else None
        required = None if require is None else checked_requirements(require, self.pool, self.baseline)

        with working(privacy=pool.content.privacy):
            database = path if isinstance(path, Database) else Database(path and outside_cache(Path(path)))
        with database.writing():
            kept, inputs = database.settings(), bind(database, pool)
            self.method: str = method or kept.get("method", DEFAULT_METHOD)
            self.seed: int = kept.get("seed", 0) if seed is None else seed
            database.remember(method=self.method, seed=self.seed)
            if required is not None:
                database.remember(require=list(map(str, required)))
            self._log = EventLog(database, inputs)

        self.path, self._first, self._doubts = database.path, inputs.first, doubt(pool)
        self._rows = partial(_rows, self.pool, self._first)
        evidence.campaign = self.path
        self._evidence, ranker = evidence, LiveRanker(self.method, evidence, self.seed)
        self._assigner = Assigner(self._log, ranker, self._doubts, self._baseline, self.seed)
        self._sitting = Sitting(self._log.release_sitting)
        self._slices = SliceFinder(self._log, self._assigner, self.seed)
        self.folder = self.path and self.path.parent
        is_new = "pool" not in kept
        if self.given is not None and inputs.given is None:
            note("The pool's labels only repeat its predictions, and do not count. Import them if true.")
        if is_new and (hint := RANKERS.create(self.method).hint(pool)):
            note(hint)
        if is_new and (copies := np.count_nonzero(inputs.first != np.arange(len(pool)))):
            note(f"Inputs that repeat an earlier one, and will share its label: {copies:,}.")

    # Handing out

    def next(
        self,
        count: int = 1,
        *,
        audit_share: float = 0,
        steer: float = 0,
        among: Ids | None = None,
        by: str | None = None,
        lease: float | None = None,
        holder: str | None = None,
    ) -> list[str]:
        """The ids of the `count` likeliest faults, `among` some or all, that are neither answered nor out.

        With an `audit_share`, that share of what is handed out, over all calls, is audit inputs, and the ids
        are shuffled so that nobody can tell which. A share to `steer` is chosen to test suspected slices.
        Nobody else is handed them until they are released, or `lease` seconds have passed. With neither
        `by` nor `lease`, they are also freed when this campaign is closed or its process ends.
        """
        share = arguments.share("audit_share", audit_share)
        mask = None if among is None else self._mask(among)
        count, out, ids = self._count(count), self._lease(by, lease, holder), []
        if steer := arguments.share("steer", steer):
            ids = self._slices.steer(self.assess(), self.find_picture or self.folder, count, steer, out)
        aims = self._gate_aims if share and (self.requirements or self.asked.require) else None
        return self._assigner.assign(count - len(ids), share, out, mask, aims=aims) + ids

    def audit(
        self,
        count: int,
        *,
        metric: str | None = None,
        among: Ids | None = None,
        by: str | None = None,
        lease: float | None = None,
        holder: str | None = None,
    ) -> list[str]:
        """The ids of a random sample for `accuracy`, or with a baseline for `change`. See `next`.

        It is drawn where a `metric` is least known, or else where the gate's checks are least settled.
        Audit inputs that were released, or skipped once, come first, as do those left `unjudged` once.
        A sample `among` the ids of a slice settles that slice instead: up to half of it lies outside, until
        there is enough to compare it with.
        One among all the pool's is for `accuracy`, even with a baseline.
        """
        if among is None and metric is None:
            return self.next(count, audit_share=1, by=by, lease=lease, holder=holder)
        count, out = self._count(count), self._lease(by, lease, holder)
        members = np.ones(len(self.pool), dtype=bool) if among is None else self._mask(among)
        if metric is not None:
            aims = partial(metric_aims, self.assess(), metric_for(metric, self.pool), members)
            return self._assigner.assign(count, 1, out, aims=aims, only=True)
        if members.all():
            return self._assigner.assign(count, 1, out, disputes=False)
        return self._slices.sample(self.assess(), members, count, out)

    def claim(
        self, ids: Ids, *, by: str | None = None, lease: float | None = None, holder: str | None = None
    ) -> list[str]:
        """Hand out these very inputs, answered or not, but for those that are out with someone else."""
        return self._assigner.claim(self._rows(ids), self._lease(by, lease, holder))

    def leases(self) -> dict[str, Lease]:
        """Who has each input that is out, oldest first."""
        with self._log.reading() as state:
            return {self.pool.ids[row]: lease for row, lease in state.leases.items() if not lease.is_over()}

    def outstanding(self, by: str | None = None) -> list[str]:
        """The ids that are out, oldest first: with `by`, or else with anyone."""
        name = arguments.labeller(by)
        return [one for one, lease in self.leases().items() if by is None or lease.by == name]

    def release(self, ids: Ids | None = None, *, by: str | None = None) -> list[str]:
        """Let outstanding inputs be handed out again: all, or only `ids`, or only those with `by`."""
        named = None if ids is None else set(self._rows(ids))
        with self._log.editing():
            rows = [row for row in self._rows(self.outstanding(by)) if named is None or row in named]
            return self._log.append(arguments.labeller(by), "release", rows)

    # Answering

    def record(
        self,
        labels: Mapping[Any, Any],
        *,
        notes: Mapping[Any, Any] = {},
        corrections: Mapping[Any, Any] = {},
        baseline: Mapping[Any, Any] = {},
        by: str | None = None,
        holder: str | None = None,
    ) -> None:
        """Keep answers by id: a class, a list of classes, a number, "pass" or "fail"; or "unsure".

        All go in, or none. Any input may be answered, and a new answer corrects an earlier one. `notes` and
        `corrections` (the right outputs) go with the answers. `baseline` holds verdicts on its outputs.
        """
        by, verdicts = arguments.labeller(by), parse_verdicts(self._baseline, baseline)
        with self._log.editing() as state:
            replies = parse_replies(state, self._rows, labels, notes, corrections, by)
            self._log.answer(by, news(state, replies), holder=holder)
            if verdicts:
                self._log.write(by, "judge", verdicts=verdicts)

    def skip(self, ids: Ids, *, by: str | None = None, holder: str | None = None) -> None:
        """Answer "unsure" for those of `ids` that have no label. Only the audit asks a second time."""
        rows, by = self._rows(ids), arguments.labeller(by)
        with self._log.editing() as state:
            known, unsure = state.labelled(), Reply(None, by, time.time())
            self._log.answer(by, news(state, {row: unsure for row in rows if not known[row]}), holder=holder)
            self._log.append(by, "release", [row for row in set(rows) if row in state.leases])

    def import_labels(
        self,
        path: StrPath,
        *,
        by: str | None = None,
        overwrite: bool = False,
        first_label: int = 0,
        **reading: Any,
    ) -> Imported:
        """Record the answers in a labels file. Conflicts and unusable rows are returned; the rest goes in.

        With `overwrite`, the file corrects earlier answers. `by` names whoever the file does not.
        `reading` is as for `read_outputs`.
        """
        answers = read_answers(path, self.pool, first_label=first_label, **reading)
        return import_answers(self._log, self._baseline, Path(path), answers, by, overwrite=overwrite)

    def undo(
        self,
        ids: Ids | None = None,
        *,
        by: str | None = None,
        lease: float | None = 0,
        holder: str | None = None,
    ) -> list[str]:
        """Take back the last answer to each of `ids`, or else the last that `by` gave or imported at once.

        An answer that they had corrected holds again. Inputs left without one are free, or with a `lease`
        are handed back to `by`. Returns the ids.
        """
        out = self._lease(by, lease, holder)
        with self._log.editing() as state:
            rows = state.latest(out.by) if ids is None else list(dict.fromkeys(self._rows(ids)))
            if missing := [shown(self.pool.ids[row]) for row in rows if row not in state.answers]:
                raise FaultsiftError(f"There is no answer to undo for {listing(missing)}. Check the ids.")
            undone = self._log.append(out.by, "undo", rows, holder=holder)
            self._log.hand([row for row in rows if lease != 0 and row not in state.answers], out)
            return undone

    def transaction(self) -> AbstractContextManager[State]:
        """Shut other threads and processes out, so that a check and a change are one step."""
        return self._log.editing()

    # The file

    def export(
        self,
        path: StrPath | None = None,
        *,
        inputs: bool = False,
        given: bool = False,
        with_audit: bool = False,
        guesses: bool = False,
    ) -> None:
        """Write `labels` as CSV, which ``rank --labels`` and `import_labels` read; by default to stdout.

        With `inputs`, write training data: each input's text or path, label and attributes, as CSV, JSON
        Lines, Parquet or an image folder. With `given` it has the pool's own labels too, as corrected.
        It leaves the audit out, unless `given` or `with_audit`: the next model then needs a new audit.
        With `guesses` it has a guess and its confidence for each unlabelled input, marked as model-labelled.
        A detector's answers go to a ``.json`` file in COCO's format.
        """
        path, inputs = None if path is None else Path(path), inputs or guesses
        with working("campaign", self.pool.content.privacy) as work:
            if self.path:
                note_read(self.path)
                work.keepers.append(CampaignKeeper(self.path, self.pool, self.baseline))
            if path and is_coco(path, self.pool) and not (inputs or given):
                return export_coco(path, self.pool, {one.id: one.label for one in self.labels()})
            if not (inputs or given):
                return export_answers(self._log, path)
            from faultsift.labelling.exchange.training_data import export_training_data

            own, folders = self.given if given else None, [Path(), self.folder or Path()]
            evidence = self._evidence if guesses else None
            return export_training_data(
                self._log, self.pool, path, own, folders, with_audit=with_audit or given, guess_from=evidence
            )

    def carry(
        self,
        pool: Outputs,
        *,
        reference: Outputs | None = None,
        baseline: Outputs | None = None,
        path: StrPath | None = None,
        new_audit: bool = False,
        match: Match | None = None,
        allow_missing: bool = False,
    ) -> "Campaign":
        """This campaign on a grown, shrunk or re-captured `pool`, with every answer and its audit.

        Its file goes with it, unless a copy is to go to `path`. Ask for a `new_audit` if the new model was
        trained on the audit's inputs. With `allow_missing`, inputs that the pool lacks were left out on
        purpose, and the gate need not doubt it. `match` is as for a baseline.
        """
        _prepare(pool, self.method, reference, baseline, match)
        old = self.pool if self.given is None else self.pool.with_labels(self.given, encoded=True)
        with self._log.reading(), working(privacy=pool.content.privacy | self.pool.content.privacy):
            path = path and outside_cache(Path(path))
            database = carried(self._log.database, path, Carry(pool, old, new_audit, match, allow_missing))
        return Campaign(pool, reference=reference, path=database, baseline=baseline, match=match)

    def close(self) -> None:
        """Let go of the file. Nothing is lost without this."""
        self._sitting.end()
        self._log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _repr_html_(self) -> str:
        return self.status()._repr_html_()

    def _gate_aims(self) -> list[Aim]:
        return open_aims(now := self.assess(), self.asked.goal(now, self.requirements))

    def _count(self, count: int) -> int:
        return min(whole("count", count), len(self.pool))

    def _lease(self, by: str | None, seconds: float | None, holder: str | None) -> Lease:
        sitting = self._sitting.name if (by, seconds, holder) == (None, None, None) else None
        return Lease(arguments.labeller(by), arguments.deadline(seconds), holder, sitting)

    def _mask(self, ids: Ids) -> Bools:
        return mask_of(self.pool.rows(ids), len(self.pool))


def _prepare(
    pool: Outputs,
    method: str | None,
    reference: Outputs | None,
    baseline: Outputs | None,
    match: Match | None,
) -> tuple[Evidence, Baseline | None]:
    check_tables(pool, reference)
    if baseline is not None and not isinstance(baseline, Outputs):
        raise FaultsiftError(f"baseline must be an Outputs table, not {type(baseline).__name__}.")
    old = None if baseline is None else Baseline(baseline, pool, match)
    evidence = Evidence(old.with_opinion if old else pool, usable_reference(pool, reference))
    check_needs(RANKERS.create(method or DEFAULT_METHOD), evidence)
    return evidence, old


def _rows(pool: Outputs, first: Ints, ids: object) -> list[int]:
    """The row that stands for one id, or for each of many."""
    many = ids if isinstance(ids, Iterable) and not isinstance(ids, str | bytes) else [ids]
    return first[pool.rows(many)].tolist()
