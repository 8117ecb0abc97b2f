"""Deletes cached results that the present settings and code no longer name."""

import shutil
from pathlib import Path

from faultsift.core.errors import FaultsiftError
from faultsift.pipeline.locks import lock_results
from faultsift.pipeline.plan import RunPlan
from faultsift.pipeline.records import read_record
from faultsift.pipeline.sparing import spare_results


def prune(plan: RunPlan, *, dry_run: bool = False) -> dict[Path, int]:
    """Delete each result and scratch folder with an old key, and its log. Returns the bytes of each."""
    layout = plan.layout
    with lock_results(layout):
        keys = {*plan.jobs, *(key for job in plan.jobs.values() for key in job.stores.values())}
        stale = [folder for folder in layout.stored() if folder.name not in keys]
        mirrored = (folder for folder in stale if read_record(folder).get("params", {}).get("mirrored"))
        if not plan.settings.common.mirror and (folder := next(mirrored, None)):
            raise FaultsiftError(
                f"{folder} was made from a mirror, and would be lost with all that follows from it. "
                "Name the mirror with --mirror, or delete that folder first."
            )
        if not dry_run:
            spare_results(layout.stored(), layout.links())
        sizes = {folder: sum(f.stat().st_size for f in folder.rglob("*") if f.is_file()) for folder in stale}
        for folder in [] if dry_run else stale:
            shutil.rmtree(folder)
            for place in (layout.logs, layout.benchmarks, layout.state):
                for file in place.glob(f"*-{folder.name}.*"):
                    file.unlink()
    return sizes
