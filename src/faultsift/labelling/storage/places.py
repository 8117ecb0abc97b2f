"""Where a campaign is kept: beside its pool, but never in the pipeline's cache, which is there to be deleted.

What people put into ``results/cache/RULE/NAME/KEY/`` belongs in ``results/campaigns/NAME/``. That has no key
in it, so a campaign stays where it is when the next run makes its pool anew. If the pipeline itself keeps
the subject's campaign, the place is ``labels/NAME/``.
"""

import os
import re
import shutil
from itertools import count
from pathlib import Path

from faultsift.core.guard import is_campaign
from faultsift.core.jobs import RECORD_FILE
from faultsift.core.progress import note
from faultsift.labelling.storage.database import Database

KEPT_FOLDER = "campaigns"
SUFFIX = ".campaign.sqlite"
LABELS = Path("labels")


def subject_campaign(name: str) -> Path:
    """The campaign that the pipeline keeps for a subject. Its filled batches lie beside it."""
    return LABELS / name / f"pool{SUFFIX}"


def campaign_path(pool: Path, named: Path | None = None) -> Path:
    """The file that was `named`, or else ``pool.campaign.sqlite`` beside ``pool.parquet``."""
    pool = pool if pool.name not in ("", "..") else pool.resolve()
    return outside_cache(named or pool.with_name(pool.stem + SUFFIX))


def outside_cache(path: Path) -> Path:
    """Where the campaign that was asked for at `path` is kept. Any that lie in the cache are moved there."""
    real = path.resolve()
    if not (result := next(filter(_is_result, real.parents), None)):
        return path
    within = real.relative_to(result)
    folders = result.parents[2].glob(f"*/{result.parent.name}/*")
    found = [folder / within for folder in folders if (folder / within).is_file()]
    for file in sorted(found, key=lambda file: (file != real, -file.stat().st_mtime)):
        rescue(file, kept_folder(result) / within)
    kept = kept_folder(result) / within
    return kept.relative_to(Path.cwd()) if kept.is_relative_to(Path.cwd()) else kept


def kept_folder(result: Path) -> Path:
    """The place for people's files from the folder of a job's `result`."""
    results, name = result.parents[3], result.parent.name
    campaign = results.parent / subject_campaign(name)
    return campaign.parent if campaign.exists() else results / KEPT_FOLDER / name


def rescue(file: Path, target: Path) -> None:
    """Move somebody's `file` to `target`, or to a numbered name beside that if it is taken."""
    stem, dot, suffixes = target.name.partition(".")
    numbered = (target.with_name(f"{stem}-{number}{dot}{suffixes}") for number in count(2))
    while target.exists():
        target = next(numbered)
    target.parent.mkdir(parents=True, exist_ok=True)
    if is_campaign(file):
        # Opening it settles any journal. It names these files from its own folder.
        with Database(file) as database, database.writing():
            settings, start = database.settings(), target.resolve().parent
            for role in filter(settings.get, ("reference", "baseline")):
                database.remember(**{role: os.path.relpath(file.resolve().parent / settings[role], start)})
    shutil.move(file, target)
    note(f"{file} lay where the pipeline deletes files, and is now {target}.")


def _is_result(folder: Path) -> bool:
    """A result is known by its record, or once it is pruned by its place."""
    is_key = len(folder.parents) > 3 and re.fullmatch("[0-9a-f]{12}", folder.name)
    return bool(is_key) and (folder.parents[2].name == "cache" or (folder / RECORD_FILE).exists())
