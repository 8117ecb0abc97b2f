"""Writes the committed figures: ``python -m faultsift.pipeline.publish RESULTS DOCS``.

Each study of the run gets one small file under ``DOCS/results``, with the commit that made it. The pages
under ``DOCS`` that show figures are then drawn from all the files there.
"""

import subprocess
import sys
from pathlib import Path

from faultsift.core.errors import FaultsiftError
from faultsift.pipeline.layout import WORKFLOW_ROOT
from faultsift.reporting.markdown import write_pages
from faultsift.reporting.page import library_versions
from faultsift.reporting.published import Published, main_part
from faultsift.reporting.section import Section


def publish(results: Path, docs: Path) -> list[Path]:
    """Publish every study that has a section in `results`, and return the files written."""
    folders = sorted((results / "sections").glob("*/"))
    if not folders:
        raise FaultsiftError(f"{results} holds no finished run. Run `faultsift run --preset full` first.")
    written = []
    for folder in folders:
        section = main_part(Section.load(folder))
        record = Published(
            commit=_commit(), preset=results.name, libraries=library_versions(), section=section
        )
        written.append(docs / "results" / f"{folder.name}.json")
        record.save(written[-1])
    return [*written, *write_pages(docs)]


def _commit() -> str:
    found = subprocess.run(
        ["git", "rev-parse", "--short=10", "HEAD"],
        cwd=WORKFLOW_ROOT,
        capture_output=True,
        text=True,
        check=False,
    )
    return found.stdout.strip() or "unknown"


if __name__ == "__main__":
    try:
        print(*publish(Path(sys.argv[1]), Path(sys.argv[2])), sep="\n")
    except FaultsiftError as error:
        raise SystemExit(f"error: {error}") from None
