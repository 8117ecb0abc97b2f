"""Find a pool's campaign, and read files by the options that it remembers, without opening it."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from faultsift.core.errors import FaultsiftError
from faultsift.core.keys import file_digest
from faultsift.core.progress import note
from faultsift.labelling.baseline import Baseline
from faultsift.labelling.estimates.assessment import Assessment
from faultsift.labelling.storage.database import Database, all_or_nothing
from faultsift.labelling.storage.places import campaign_path
from faultsift.labelling.storage.readings import options_for
from faultsift.outputs.exchange.labels import read_labelled
from faultsift.outputs.read import per_file, read_lean, states_predictions
from faultsift.outputs.readers.options import JUDGING, ReadOptions


def find_campaign(pool: Path, named: Path | None = None, labels: Path | None = None) -> Path | None:
    """The campaign's file that was `named`, which must exist; or, without `labels`, any beside `pool`."""
    if named and labels:
        raise FaultsiftError("--labels and --campaign are two sources of answers. Give one.")
    path = campaign_path(pool, named)
    return existing(path) if named or (not labels and path.is_file()) else None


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


def assess_labels(pool: Path, labels: Path | None, baseline: Path | None, reading: ReadOptions) -> Assessment:
    """What the pool's own labels and the file `labels` show, with no campaign's answers."""
    reading = as_remembered(pool, reading)
    new = read_labelled(pool, labels, lean=True, **reading)
    if baseline is None:
        return Assessment.of_labels(new, None)
    _, for_old, _ = per_file(reading, pool, baseline, labels, baseline=baseline)
    old = read_lean(baseline, need_labels=False, **as_baseline(baseline, campaign_path(pool, None), for_old))
    return Assessment.of_labels(new, Baseline(old, new, reading.get("match")))


def existing(path: Path) -> Path:
    if not path.exists():
        raise FaultsiftError(
            f"There is no campaign at {path}. Start one with `faultsift campaign next` or `label`, "
            "or name its file with --campaign."
        )
    return path
