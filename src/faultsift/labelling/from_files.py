"""Open a campaign from files, as the command line and the web app do."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Unpack

from faultsift.core.errors import FaultsiftError
from faultsift.core.guard import work
from faultsift.core.keys import file_digest
from faultsift.core.progress import note
from faultsift.labelling.campaign import Campaign
from faultsift.labelling.carry.transfer import Carry, carried
from faultsift.labelling.exchange.exporting import export_answers
from faultsift.labelling.exchange.importing import CampaignKeeper
from faultsift.labelling.remembered import as_baseline, as_remembered, existing, find_campaign, kept_options
from faultsift.labelling.storage.database import Database
from faultsift.labelling.storage.log import EventLog
from faultsift.labelling.storage.places import campaign_path
from faultsift.labelling.storage.readings import options_for, read_pool
from faultsift.outputs.exchange.labels import read_labelled, read_labels
from faultsift.outputs.read import per_file, read_lean
from faultsift.outputs.readers.options import ReadOptions
from faultsift.outputs.table import Outputs


@contextmanager
def open_log(path: Path) -> Iterator[EventLog]:
    """The campaign at `path`, as far as it goes without its pool."""
    with Database(existing(path)) as database:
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
    kept = kept_options(path if create else existing(path))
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
    pool: Path, path: Path | None, labels: Path | None, **reading: Unpack[ReadOptions]
) -> Iterator[Campaign | Outputs]:
    """The campaign at `path` or beside `pool`, for reading; or else the pool with `labels` over its own."""
    if not (path := find_campaign(pool, path, labels)):
        yield read_labelled(pool, labels, lean=True, **as_remembered(pool, reading))
        return
    with open_campaign(pool, path, ranking=False, remember=False, **reading) as campaign:
        yield campaign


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
    path = existing(campaign_path(pool, path or (pool if pool.suffix == ".sqlite" else None)))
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
    source, target = existing(campaign_path(old, path)), campaign_path(new, path)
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
