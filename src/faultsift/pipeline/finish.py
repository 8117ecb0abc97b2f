"""The last, cheap step: gives the current results plain names under ``results/``."""

import os
import shlex
import shutil
import sys
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.files import atomic_path, read_json, write_json, write_text
from faultsift.core.guard import note_read, set_access, working
from faultsift.core.progress import note
from faultsift.labelling.storage.places import KEPT_FOLDER, campaign_path, rescue
from faultsift.pipeline.layout import REPORT_FILE, SUMMARY_FILE
from faultsift.pipeline.records import find_damage, find_difference, read_record
from faultsift.pipeline.sparing import holds_work, written_checksums

_PLAIN_FILES = (REPORT_FILE, "metrics.json", "runs.parquet", SUMMARY_FILE)
_PLAIN_FOLDERS = ("plots", "sections", "tables")
_TIMES_FILE = "times.json"
_SIGNS_OF_A_RUN = (".current", "cache/report/*", "sections/*/section.json")


def check_unclaimed(results: Path, studies: Iterable[str]) -> None:
    """Refuse a results folder where `finish` would replace files that no run of ours wrote."""
    if any(any(results.glob(sign)) for sign in _SIGNS_OF_A_RUN):
        return
    paths = (results / name for name in (*_PLAIN_FILES, _TIMES_FILE, *_PLAIN_FOLDERS, *studies))
    if taken := [path for path in paths if path.is_file() or any(path.glob("*"))]:
        raise FaultsiftError(
            f"A run would replace {listing(taken)}, which no earlier run wrote. "
            "Move that away, or run in another folder."
        )


def finish(wanted: Mapping[str, Any]) -> None:
    results, report, marker = (Path(wanted[name]) for name in ("results", "report", "marker"))
    if damaged := next(filter(None, map(find_damage, map(Path, wanted["jobs"]))), None):
        raise FaultsiftError(f"{damaged} is missing or damaged. `faultsift run` makes it again.")
    shutil.rmtree(marker.parent, ignore_errors=True)
    written = written_checksums(results)
    with working(privacy=note_read(report)):
        for name in _PLAIN_FILES:
            _copy(report / name, results / name)
        for name in _PLAIN_FOLDERS:
            _copy_folder(report / name, results / name, written)
        for study, folder in wanted["studies"].items():
            if (files := Path(folder, "files")).is_dir():
                _copy_folder(files, results / study, written)
    _advise_carrying(results / "subjects", wanted["links"])
    _link(results / "subjects", wanted["links"], keep_others=wanted["keep_other_links"])
    write_json(results / _TIMES_FILE, _times(map(Path, wanted["jobs"])))
    write_text(marker, "")


def is_finished(wanted: Mapping[str, Any]) -> bool:
    """Whether the copies of the report's files, and the links, are as `finish` leaves them."""
    results, files = Path(wanted["results"]), read_record(Path(wanted["report"]))["files"]
    links = (results / "subjects" / name for name in wanted["links"])
    extras = (
        results / study / file.name
        for study, folder in wanted["studies"].items()
        for file in Path(folder).glob("files/*")
    )
    return not find_difference(results, files) and all(path.exists() for path in (*links, *extras))


def summary(results: Path) -> str:
    """What a run prints at its end."""
    return f"{(results / SUMMARY_FILE).read_text(encoding='utf-8')}\nReport: {results / REPORT_FILE}"


def _copy(source: Path, target: Path) -> None:
    target.unlink(missing_ok=True)  # DVC may have made it a link into its cache
    with atomic_path(target) as partial:
        shutil.copyfile(source, partial)


def _copy_folder(source: Path, target: Path, written: Container[str]) -> None:
    """People's work in `target` stays, or moves aside if its name is needed."""
    for old in sorted(target.rglob("*"), reverse=True):
        if old.is_dir() and not old.is_symlink():
            with suppress(OSError):
                old.rmdir()
        elif not (old.is_file() and holds_work(old, written)):
            old.unlink()
        elif (source / old.relative_to(target)).exists():
            rescue(old, target.parent / KEPT_FOLDER / old.relative_to(target.parent))
    target.mkdir(parents=True, exist_ok=True)
    if source.exists():
        shutil.copytree(source, target, copy_function=shutil.copyfile, dirs_exist_ok=True)
    set_access(target)


def _advise_carrying(root: Path, links: Mapping[str, str]) -> None:
    """Say what to do with each campaign whose pool is about to change."""
    for name, folder in links.items():
        before, after = (read_record(each).get("files", {}) for each in (root / name, Path(folder)))
        for file in (file for file in after if after[file] != before.get(file) and file.endswith(".parquet")):
            campaign = campaign_path(Path(folder, file))
            if campaign.exists() and KEPT_FOLDER in campaign.parts:  # a run carries those under labels/
                pool = shlex.quote(str(root / name / file))
                note(f"{pool} has changed. Take its answers along: faultsift campaign carry {pool} {pool}")


def _link(root: Path, links: Mapping[str, str], *, keep_others: bool) -> None:
    for old in root.glob("*/*"):
        is_kept = keep_others and old.exists() and old.relative_to(root).as_posix() not in links
        if old.is_symlink() and not is_kept:
            old.unlink()
            if not any(old.parent.iterdir()):
                old.parent.rmdir()
    for name, folder in links.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).symlink_to(os.path.relpath(folder, (root / name).parent))


def _times(folders: Iterable[Path]) -> dict[str, dict[str, float]]:
    """What each job cost when it ran. Times differ from run to run, so they stay out of the metrics."""
    records = sorted(map(read_record, folders), key=lambda record: -record["cpu_seconds"])
    return {
        record["title"]: {name: record[name] for name in ("seconds", "cpu_seconds")} for record in records
    }


if __name__ == "__main__":
    try:
        finish(read_json(sys.argv[1]))
    except (FaultsiftError, OSError) as error:
        raise SystemExit(f"error: {error}") from None
