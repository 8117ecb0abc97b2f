"""A campaign's word, for the guard of all writers, that it has a file's answers."""

from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

from faultsift.core.errors import FaultsiftError
from faultsift.labelling.baseline import Baseline
from faultsift.labelling.exchange.importing import are_imported
from faultsift.labelling.storage.database import Database
from faultsift.labelling.storage.log import EventLog
from faultsift.outputs.content import Content
from faultsift.outputs.exchange.answers import read_answers
from faultsift.outputs.table import Outputs


@dataclass(frozen=True)
class CampaignKeeper:
    """The campaign at `path`, which may be closed by now. Without its `pool`, answers are found by id."""

    path: Path
    pool: Outputs | None = None
    baseline: Outputs | None = None

    def holds(self, file: Path) -> bool:
        with Database(self.path) as database, EventLog.without_pool(database).reading() as state:
            pool = self.pool or SimpleNamespace(
                content=Content(state.task, {}, {}), row_of=state.inputs.row_of
            )
            first_label = database.settings().get("first_label", 0)
            baseline = Baseline(self.baseline, self.pool, "id") if self.pool and self.baseline else None
            try:
                answers = read_answers(file, pool, first_label=first_label, match=None if self.pool else "id")
                return are_imported(state, baseline, answers)
            except FaultsiftError:
                return False

    def history(self) -> list[float]:
        with Database(self.path) as database:
            return database.times()
