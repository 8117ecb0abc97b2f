"""Plans a subject's campaign. Its answers lie under ``labels/``, and are no job's output.

The job adds to the campaign, so that cannot be in its key. Instead its result says what it saw there, and is
discarded once that has changed.
"""

from contextlib import closing
from pathlib import Path
from typing import Any

from faultsift.core.errors import FaultsiftError
from faultsift.core.files import read_json
from faultsift.core.jobs import Job
from faultsift.core.keys import digest, file_digest
from faultsift.labelling.storage.database import Database
from faultsift.labelling.storage.places import LABELS, subject_campaign
from faultsift.metrics.base import METRICS
from faultsift.ranking.base import RANKERS
from faultsift.studies.subjects.jobs import model_identity
from faultsift.studies.subjects.params import CampaignParams
from faultsift.studies.subjects.plan import Subjects
from faultsift.studies.subjects.release import released_outputs

BATCH_FILE, GATE_FILE, SEEN_FILE = "to-label.csv", "gate.json", "seen.json"

_NO_ANSWERS = ("-journal", ".audit.json", ".config.xml", ".md", ".dvc")


def campaign_job(name: str, campaign: CampaignParams, subjects: Subjects) -> Job:
    """The job that brings the campaign up to date, and writes the batch, the verdict and the report."""
    params, pool = subjects.own[name], subjects.captured(name)[0].outputs
    with subjects.at(f"subjects.{name}.campaign"):
        if campaign.baseline == name:
            raise FaultsiftError("A subject cannot be its own baseline. Name another.")
        RANKERS.create(campaign.method)
        old = subjects.other(campaign.baseline) if campaign.baseline else released_outputs(name, params, pool)
    settings = {"subject": name, "folder": str((params.outputs or Path()).parent), **campaign.model_dump()}
    settings["model"] = (
        f"{params.model} {digest(model_identity(params))[:6]}" if params.model else str(params.outputs)
    )
    settings["model"] += ", released" if old is pool else ""
    inputs = {"pool": pool, **({"baseline": old} if old else {})}
    code = [RANKERS.module(campaign.method), *map(METRICS.module, METRICS.names())]
    return Job("campaign", name, "faultsift.pipeline.weekly.stage:run", settings, inputs, code=code)


def answer_files(name: str) -> list[Path]:
    """The filled batches of a subject, and other people's campaigns."""
    files = (file for file in (LABELS / name).rglob("[!.~]*") if file != subject_campaign(name))
    return sorted(file for file in files if file.is_file() and not file.name.endswith(_NO_ANSWERS))


def answers_now(name: str) -> dict[str, Any]:
    """What changes with any of a subject's answers."""
    files, times = {str(file): file_digest(file) for file in answer_files(name)}, []
    if (path := subject_campaign(name)).exists():
        with closing(Database(path)) as database:
            times = [0, *database.times()]
    return {"files": files, "latest": times[-1:]}


def is_current(job: Job, folder: Path) -> bool:
    """Whether the job's result in `folder` is there, and knows every answer."""
    return (folder / SEEN_FILE).exists() and read_json(folder / SEEN_FILE) == answers_now(job.name)
