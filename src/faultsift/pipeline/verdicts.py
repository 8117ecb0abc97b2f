"""What ``faultsift run --gate``, ``promote`` and ``serve`` do with a folder's campaigns."""

from pathlib import Path

from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.files import read_json
from faultsift.labelling.storage.places import subject_campaign
from faultsift.pipeline.locks import lock_results
from faultsift.pipeline.plan import RunPlan, make_plan
from faultsift.pipeline.records import find_damage
from faultsift.pipeline.weekly.jobs import BATCH_FILE, GATE_FILE, is_current
from faultsift.studies.subjects.params import POOL_FILE
from faultsift.studies.subjects.release import release


def _verdict(plan: RunPlan, name: str) -> str:
    """The gate's verdict on a subject, which must be that on today's model, data and answers."""
    folder = plan.layout.folder(job := plan.campaigns[name])
    if find_damage(folder) or not is_current(job, folder):
        raise FaultsiftError(f"The verdict on {name} is not up to date. First: faultsift run")
    return read_json(folder / "files" / GATE_FILE)["verdict"]


def exit_status(plan: RunPlan) -> int:
    """That of ``faultsift gate``, for the worst verdict."""
    from faultsift.labelling.gate.decision import EXIT_CODES

    verdicts = {_verdict(plan, name) for name in plan.campaigns or [_chosen(plan, None)]}
    return EXIT_CODES[min(verdicts, key=("fail", "undecided", "pass").index)]


def promote(plan: RunPlan, name: str | None, *, force: bool) -> Path:
    """Release a subject's model, and return the record of that."""
    name = _chosen(plan, name)
    with lock_results(plan.layout):
        if (found := _verdict(plan, name)) != "pass" and not force:
            raise FaultsiftError(f"The verdict on {name} is {found}. To release it anyway, give --force.")
        pool = plan.layout.folder(plan.campaigns[name].inputs["pool"])
        return release(name, plan.settings.subjects().own[name], pool)


def _chosen(plan: RunPlan, name: str | None) -> str:
    names = [each for each in plan.campaigns if name in (each, None)]
    if len(names) != 1:
        choices = listing(plan.campaigns) or "none, until `faultsift init --model` or `campaign:` gives one"
        raise FaultsiftError(
            f"Name one subject with a campaign. Those in {plan.settings.source} are: {choices}."
        )
    return names[0]


def pool_to_serve() -> tuple[Path | None, Path | None]:
    """The first campaign's pool, and where its pictures are. The batch is freed: the gate may need it."""
    from faultsift.labelling.from_files import open_campaign

    plan = make_plan()
    if not (job := next(iter(plan.campaigns.values()), None)):
        return None, None
    pool, path = plan.layout.folder(job.inputs["pool"]) / POOL_FILE, subject_campaign(job.name)
    try:
        with open_campaign(pool, path, create=False) as campaign:
            campaign.release(by=BATCH_FILE)
    except FaultsiftError as error:
        raise FaultsiftError(f"The results of {job.name} are not up to date. First: faultsift run") from error
    return pool, Path(job.params["folder"])
