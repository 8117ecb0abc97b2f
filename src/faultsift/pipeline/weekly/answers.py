"""Takes the files under ``labels/`` into a campaign: each once, since its ids may mean other inputs later."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from faultsift.core.guard import is_campaign
from faultsift.core.keys import file_digest
from faultsift.core.progress import note
from faultsift.labelling.campaign import Campaign
from faultsift.labelling.exchange.exporting import export_answers
from faultsift.labelling.exchange.importing import Imported
from faultsift.labelling.from_files import open_log

LeftOut = dict[str, list[str]]
"""For the checksum of each file that has been read, why some of its rows did not go in."""


def take_in(
    campaign: Campaign, files: list[Path], read: Mapping[str, list[str]], match: str | None
) -> LeftOut:
    """Import the `files` that were not `read` before, and then those with rows that were left out."""
    found: LeftOut = {file_digest(file): [] for file in files}
    for file in sorted(files, key=lambda file: file_digest(file) in read):
        if read.get(file_digest(file)) != []:
            account = _import(campaign, file, match)
            rejected = (*account.conflicts, *account.problems)
            found[file_digest(file)] = [f"{file}, {one.place}, id {one.id}: {one.reason}" for one in rejected]
            if account.added:
                note(f"{file}: {account.added:,} added.")
    return found


def _import(campaign: Campaign, file: Path, match: str | None) -> Imported:
    """A file that has been edited corrects its own answers, and nobody else's."""
    by = "/".join(file.parts[2:])
    with TemporaryDirectory() as folder:
        table = Path(folder, "answers.csv") if is_campaign(file) else file
        if table != file:
            with open_log(file) as log:
                export_answers(log, table)
        account = campaign.import_labels(table, by=by, need_answers=False, match=match)
        with campaign.transaction() as state:
            rows = {one.id: int(state.first[campaign.pool.row_of[one.id]]) for one in account.conflicts}
            held = {name: state.answers[row][-1] for name, row in rows.items() if row in state.answers}
            if campaign.undo([name for name, reply in held.items() if reply.recorder == by], by=by):
                account = campaign.import_labels(table, by=by, need_answers=False, match=match)
    return account
