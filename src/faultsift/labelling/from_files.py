"""Open a campaign from files, as the command line and the web app do."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, Unpack

from faultsift.core.errors import FaultsiftError
from faultsift.core.guard import work
from faultsift.core.keys import file_digest
from faultsift.core.progress import note
from faultsift.labelling.baseline import Baseline
from faultsift.labelling.campaign import Campaign
from faultsift.labelling.carry.transfer import Carry, carried
from faultsift.labelling.estimates.assessment import Assessment
from faultsift.labelling.exchange.exporting import export_answers
from faultsift.labelling.exchange.importing import CampaignKeeper
from faultsift.labelling.storage.database import Database, all_or_nothing
from faultsift.labelling.storage.log import EventLog
from faultsift.labelling.storage.places import campaign_path
from faultsift.labelling.storage.readings import options_for, read_pool
from faultsift.outputs.exchange.labels import read_labelled, read_labels
from faultsift.outputs.read import per_file, read_lean, states_predictions
from faultsift.outputs.readers.options import JUDGING, ReadOptions
from faultsift.outputs.table import Outputs


def find_campaign(pool: Path, named: Path | None = None) -> Path | None:
    """The campaign's file that was `named`, which must exist; or else any beside `pool`."""
    path = campaign_path(pool, named)
    return _existing(path) if named or path.is_file() else None


def changing(pool: Path, named: Path | None) -> AbstractContextManager[None]:
    """A block that leaves the campaign on `pool` as it was, if it fails."""
    return all_or_nothing(campaign_path(pool, named))


def kept_options(path: Path) -> dict[str, Any]:
    """What the campaign at `path` remembers, which is nothing if there is none."""
    if not path.exists():
        return {}
    with Database(path) as database:
        return database.settings()


def as_remembered(pool: Path, reading: ReadOptions) -> ReadOptions:
    """The `reading`, with the other options that the campaign beside `pool` was given."""
    return reading | options_for(pool, kept_options(campaign_path(pool, None)), reading)


def judged_alike(file: Path, pool: Path, reading: ReadOptions) -> ReadOptions:
    """`as_remembered` for another model's `file`, with what the `pool`'s campaign calls a fault."""
    theirs = options_for(file, kept_options(campaign_path(pool, None)), {}, is_next=True)
    shared: Any = {key: value for key, value in theirs.items() if key in ("task", "images", *JUDGING)}
    return shared | as_remembered(file, reading)


def as_baseline(file: Path, campaign: Path, reading: ReadOptions) -> ReadOptions:
    """A threshold is part of a model. So a baseline takes the pool's only if it has none of its own."""
    former = kept_options(campaign).get("thresholds", {})
    if former and file.exists() and (digest := file_digest(file)) in former:
        return reading | {"threshold": former[digest]}
    beside = campaign_path(file, None)
    if beside != campaign and (own := kept_options(beside).get("reading", {}).get("threshold")):
        return reading | {"threshold": own}
    if reading.get("threshold") is None or states_predictions(file, reading):
        return reading | {"threshold": None}
    note(f"{file} is judged at the same threshold as the pool.")
    return reading


@contextmanager
def open_log(path: Path) -> Iterator[EventLog]:
    """The campaign at `path`, as far as it goes without its pool."""
    with Database(_existing(path)) as database:
        log = EventLog.without_pool(database)
        work().keepers.append(CampaignKeeper(path))
        yield log


def count_answers(path: Path) -> int:
    """How many answers hold in the campaign at `path`; 0 if there is none."""
    if "pool" not in kept_options(path):
        return 0
    with open_log(path) as log, log.reading() as state:
        return len(state.answers)


def open_campaign(
    pool: Path,
    path: Path | None = None,
    *,
    method: str | None = None,
    reference: Path | None = None,
    baseline: Path | None = None,
    baseline_reading: ReadOptions | None = None,
    no_baseline: bool = False,
    seed: int | None = None,
    require: Sequence[str] | None = None,
    create: bool = True,
    ranking: bool = True,
    remember: bool = True,
    **reading: Unpack[ReadOptions],
) -> Campaign:
    """The campaign on the outputs in `pool`. Options that are left out are those that it was last given.

    Without `create` it must exist. Without `ranking` its reference is not read, so hand nothing out. Without
    `remember`, these files and ways of reading are for this once. A `baseline_reading` takes the place of
    the pool's for the `baseline`.
    """
    path = campaign_path(pool, path)
    kept = kept_options(path if create else _existing(path))
    if baseline and no_baseline:
        raise FaultsiftError("--baseline and --no-baseline contradict each other. Give one.")
    files = {role: file for role, file in (("reference", reference), ("baseline", baseline)) if file}
    for_pool, *for_files = per_file(
        options_for(pool, kept, reading), pool, *files.values(), baseline=baseline
    )
    given = dict(zip(files, for_files, strict=True))
    if baseline_reading is not None:
        given["baseline"] = baseline_reading
    elif baseline:
        given["baseline"] = as_baseline(baseline, path, given["baseline"])
    readings = {role: kept.get(f"{role}_reading", for_pool) for role in ("reference", "baseline")} | given
    match = reading.get("match") or (None if baseline else kept.get("baseline_match"))
    if ranking and not reference:
        reference = _kept_file(path, kept, "reference", needed=True)
    if not (baseline or no_baseline):
        baseline = _kept_file(path, kept, "baseline", needed=ranking)
    outputs, settings = read_pool(pool, for_pool, kept, reading)
    campaign = Campaign(
        outputs,
        method,
        read_lean(reference, **readings["reference"]) if reference else None,
        seed,
        path,
        baseline=read_lean(baseline, need_labels=False, **readings["baseline"]) if baseline else None,
        match=match,
        require=require or None,
    )
    campaign.folder = pool.parent
    work().keepers.append(CampaignKeeper(path, campaign.pool, campaign.baseline))
    if remember:
        settings |= {f"{role}_reading": options for role, options in given.items()}
        _remember(path, files, **settings, baseline_match=match, **{"baseline": None} if no_baseline else {})
    elif "task" in kept:  # a tolerance for this once
        _remember(path, {}, task=kept["task"])
    return campaign


@contextmanager
def answers_for(
    pool: Path,
    path: Path | None,
    labels: Path | None,
    *,
    baseline: Path | None = None,
    **reading: Unpack[ReadOptions],
) -> Iterator[Campaign | Outputs]:
    """The campaign at `path` or beside `pool`, for reading; or else the pool with `labels` over its own."""
    if path and labels:
        raise FaultsiftError("--labels and --campaign are two sources of answers. Give one.")
    if labels or not (path := find_campaign(pool, path)):
        yield read_labelled(pool, labels, lean=True, **as_remembered(pool, reading))
        return
    with open_campaign(pool, path, baseline=baseline, ranking=False, remember=False, **reading) as campaign:
        yield campaign


def assess_files(
    pool: Path, path: Path | None, labels: Path | None, baseline: Path | None, **reading: Unpack[ReadOptions]
) -> Assessment:
    """From whatever `answers_for` finds."""
    with answers_for(pool, path, labels, baseline=baseline, **reading) as source:
        if isinstance(source, Campaign):
            return source.assess()
    if baseline is None:
        return Assessment.of_labels(source, None)
    reading = as_remembered(pool, reading)
    _, for_old, _ = per_file(reading, pool, baseline, labels, baseline=baseline)
    old = read_lean(baseline, need_labels=False, **as_baseline(baseline, campaign_path(pool, None), for_old))
    return Assessment.of_labels(source, Baseline(old, source, reading.get("match")))


def read_shared_labels(
    path: Path, old: Outputs, new: Outputs, **reading: Unpack[ReadOptions]
) -> dict[str, str]:
    """A file's labels for the `old` pool as text. It may name the `new` one's classes and inputs."""
    pool = old
    try:
        labels = read_labels(path, old, **reading)
    except FaultsiftError:
        if set(new.classes) <= set(old.classes) and new.row_of.keys() <= old.row_of.keys():
            raise
        labels = read_labels(path, pool := new, **reading)
    return {name: pool.task.show(label) for name, label in labels.items() if name in old.row_of}


def export_campaign(pool: Path, path: Path | None, out: Path | None, *, absent: bool = False) -> None:
    """Write the answers of the campaign at `path`, or beside `pool`. The pool itself may be gone."""
    path = _existing(campaign_path(pool, path or (pool if pool.suffix == ".sqlite" else None)))
    if "contents" not in kept_options(path):  # an upgraded file learns the rest of its pool if it can
        with suppress(FaultsiftError, OSError):
            open_campaign(pool, path, ranking=False).close()
    with open_log(path) as log:
        export_answers(log, out, absent=absent)


def carry_campaign(
    old: Path,
    new: Path,
    path: Path | None = None,
    *,
    new_audit: bool = False,
    allow_missing: bool = False,
    **reading: Unpack[ReadOptions],
) -> Path:
    """Carry the campaign on `old` to the pool in `new`, and return its file.

    A file that is named by `path` goes along. One that lies beside `old` is copied to beside `new`.
    """
    source, target = _existing(campaign_path(old, path)), campaign_path(new, path)
    kept = kept_options(source)
    is_left = old.exists() and not (new.exists() and old.samefile(new))
    for_new, for_old = (options_for(new, kept, reading, is_next=True), options_for(old, kept, {}))
    before = read_pool(old, for_old, kept, {})[0].as_former() if is_left else None
    pool, settings = read_pool(new, for_new, {}, reading)
    with Database(source) as database:
        carried(database, target, Carry(pool, before, new_audit, reading.get("match"), allow_missing)).close()
    if old.exists() and (kept.get("thresholds") or for_old.get("threshold") != for_new.get("threshold")):
        settings["thresholds"] = kept.get("thresholds", {}) | {file_digest(old): for_old.get("threshold")}
    reference = kept_options(target).get("reference")
    _remember(target, {"reference": source.resolve().parent / reference} if reference else {}, **settings)
    return target


def _existing(path: Path) -> Path:
    if not path.exists():
        raise FaultsiftError(
            f"There is no campaign at {path}. Start one with `faultsift campaign next` or `label`, "
            "or name its file with --campaign."
        )
    return path


def _kept_file(path: Path, kept: Mapping[str, Any], role: str, *, needed: bool) -> Path | None:
    file = path.resolve().parent / kept[role] if kept.get(role) else None
    if file is None or file.exists():
        return file
    if needed:
        raise FaultsiftError(f"The {role} of {path} is no longer at {file}. Give --{role}.")
    note(f"The {role} of {path} is no longer at {file}, and is left out.")
    return None


def _remember(path: Path, files: Mapping[str, Path], **options: object) -> None:
    """Where the other `files` are from the campaign's folder, and any `options`."""
    options |= {role: os.path.relpath(file.resolve(), path.resolve().parent) for role, file in files.items()}
    with Database(path) as database:
        database.remember(**options)
