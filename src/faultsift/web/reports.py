"""The pipeline's reports, from the folder that the server runs in."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse

from faultsift.pipeline.layout import PARAMS_FILE, REPORT_FILE, RunFolders
from faultsift.web.labelling.dependencies import Pools
from faultsift.web.labelling.served import check_sighted

router = APIRouter(tags=["Results"])


@dataclass(frozen=True)
class Report:
    run: str
    """The preset, or ``params.yaml``."""
    written: datetime
    page: str


@router.get("/api/reports")
def list_reports() -> list[Report]:
    """The pipeline's reports, the newest first."""
    reports = [
        Report(run, datetime.fromtimestamp(path.stat().st_mtime, UTC), f"/reports/{quote(run)}")
        for run, path in _files().items()
    ]
    return sorted(reports, key=lambda report: report.written, reverse=True)


@router.get("/reports/{run}", include_in_schema=False)
def read_report(store: Pools, run: str) -> FileResponse:
    check_sighted(store.blind)
    if (path := _files().get(run)) is None:
        raise HTTPException(404, "There is no such report. Make one with: faultsift run")
    # A report states its own policy on scripts.
    return FileResponse(path, headers={"Content-Security-Policy": "frame-ancestors 'self'"})


def _files() -> dict[str, Path]:
    results = RunFolders().results
    files = {path.parent.name: path for path in results.glob(f"*/{REPORT_FILE}")}
    files[PARAMS_FILE.name] = results / REPORT_FILE
    return {run: path for run, path in files.items() if path.is_file()}
