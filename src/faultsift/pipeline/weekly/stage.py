"""The stage that carries a campaign, takes in its answers, and writes the batch, verdict and report."""

import re
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from faultsift.core.errors import FaultsiftError
from faultsift.core.files import write_json, write_text
from faultsift.core.guard import is_campaign
from faultsift.core.jobs import JobContext
from faultsift.core.keys import file_digest
from faultsift.core.progress import note
from faultsift.labelling.campaign import Campaign
from faultsift.labelling.exchange.exporting import export_answers
from faultsift.labelling.exchange.importing import Imported, baseline_columns
from faultsift.labelling.from_files import carry_campaign, open_campaign, open_log
from faultsift.labelling.gate.decision import Check, Decision
from faultsift.labelling.gate.requirements import read_requirements
from faultsift.labelling.remembered import kept_options
from faultsift.labelling.storage.database import Database
from faultsift.labelling.storage.identity import OtherPool
from faultsift.labelling.storage.places import LABELS, subject_campaign
from faultsift.outputs.batches import write_batch
from faultsift.outputs.read import read_outputs
from faultsift.pipeline.layout import REPORT_FILE, SUMMARY_FILE
from faultsift.pipeline.weekly.history import gate_section, with_today
from faultsift.pipeline.weekly.jobs import BATCH_FILE, GATE_FILE, SEEN_FILE, answer_files, answers_now
from faultsift.reporting.inspection.examination import Examination
from faultsift.reporting.inspection.report import section
from faultsift.reporting.page import render_report
from faultsift.reporting.section import Section
from faultsift.studies.findings import save_runs
from faultsift.studies.subjects.params import POOL_FILE

_AUDIT_SHARE = 0.2
_MOST_PRINTED = 5
_GATE_OPTIONS = ("keep_fixed", "allow_collapse", "allow_missing", "allow_perfect", "confidence")
_FLAG = re.compile(r"--(?:match (id|content)|(allow-\w+))(?: \(\w+= in Python\))?")

LeftOut = dict[str, list[str]]
"""For the checksum of each file that has been read, why some of its rows did not go in."""


def run(context: JobContext) -> None:
    try:
        with _open(context) as campaign:
            _update(campaign, context)
    except FaultsiftError as error:
        raise FaultsiftError(_in_settings(str(error))) from None


def _open(context: JobContext, *, may_carry: bool = True) -> Campaign:
    params, pool, old = context.params, context.inputs["pool"] / POOL_FILE, context.inputs.get("baseline")
    path, reference = subject_campaign(params["subject"]), pool.with_stem("reference")
    options = {name: params[name] for name in ("method", "seed", "match")}
    options |= {"baseline": old / POOL_FILE} if old else {"no_baseline": True}
    if kept_options(path).get("reference") and not reference.exists():
        _remember(path, reference=None)
    try:
        return open_campaign(pool, path, reference=reference if reference.exists() else None, **options)
    except OtherPool:
        if not may_carry:
            raise
    carry_campaign(pool, pool, path, allow_missing=params["allow_missing"], match=params["match"])
    return _open(context, may_carry=False)


def _update(campaign: Campaign, context: JobContext) -> None:
    params, name, out = context.params, context.params["subject"], context.out / "files"
    path, files = subject_campaign(name), answer_files(name)
    campaign.folder, kept = Path(params["folder"]), kept_options(path)
    with campaign.transaction() as state:
        carry = state.start
    read = kept.get("files_read", {})
    is_carried = carry != kept.get("batch_for", [carry])[0]
    read = _take_in(campaign, files, {key: [] for key in read} if is_carried else read, params["match"])

    is_open = any(check.labels_needed for check in _decide(campaign, params).checks)
    purpose = [carry, campaign.requirements, is_open]
    if purpose != kept.get("batch_for"):
        campaign.release(by=BATCH_FILE)
    _remember(path, files_read=read, batch_for=purpose)
    ids = _batch(campaign, params["batch"], is_open=is_open)
    write_batch(
        out / BATCH_FILE, campaign.pool, campaign.pool.rows(ids), baseline_columns(campaign.assess(), ids)
    )

    seen = answers_now(name) | {"files": {str(file): file_digest(file) for file in files}}
    write_json(context.out / SEEN_FILE, seen)  # before the verdict, since someone may be labelling
    decision = _decide(campaign, params)
    left_out = [line for file in files for line in read[file_digest(file)]]
    history = with_today(kept.get("history", []), campaign, carry, decision, params)
    _remember(path, history=history)
    write_json(out / GATE_FILE, {"version": 1, **decision.to_json(), "left_out": left_out})
    write_text(context.out / SUMMARY_FILE, _summary(context, decision, bool(ids), left_out))
    _report(context, campaign, gate_section(name, campaign, decision, history, left_out))


def _take_in(
    campaign: Campaign, files: list[Path], read: Mapping[str, list[str]], match: str | None
) -> LeftOut:
    """Import the `files` that were not `read` before, and then those with rows that were left out.

    No other is read twice, since its ids may mean other inputs later.
    """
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


def _decide(campaign: Campaign, params: Any) -> Decision:
    """A drop is asked only once there is a baseline. Whatever stops the gate leaves it undecided."""
    wanted = read_requirements(params["require"], campaign.pool)
    texts = [str(one) for one in wanted if not one.drop or campaign.baseline is not None]
    if not texts:
        advice = "None is released yet. `faultsift promote --force` makes this one the first."
        return Decision("undecided", 0, [Check("A model to compare with", "undecided", advice, 0)])
    try:
        return campaign.decide(require=texts, **{name: params[name] for name in _GATE_OPTIONS})
    except FaultsiftError as error:
        if not _FLAG.search(str(error)):
            raise
        return Decision("undecided", 0, [Check("The evidence", "undecided", _in_settings(str(error)), 0)])


def _batch(campaign: Campaign, size: int, *, is_open: bool) -> list[str]:
    """Those that are still out, and then new ones: the audit's while the gate is open, or likely faults."""
    ids, now, out = campaign.outstanding(BATCH_FILE), campaign.assess(), campaign.leases()
    if (wanted := size - len(ids)) <= 0:
        return ids
    if is_open:
        fixed = (name for name in now.fixed or () if name in now.pool.row_of and name not in out)
        new = [name for name in fixed if not now.audit.known[now.pool.row_of[name]]][:wanted]
        new = campaign.claim(new, by=BATCH_FILE)
        new += campaign.audit(wanted - len(new), by=BATCH_FILE)
    else:  # of the whole pool, so that new inputs join the history's figures
        new = campaign.audit(round(wanted * _AUDIT_SHARE), among=now.pool.ids, by=BATCH_FILE)
    new += campaign.next(wanted - len(new), by=BATCH_FILE)
    if not new:
        return ids
    np.random.default_rng([campaign.seed, len(new)]).shuffle(new)
    with campaign.transaction():  # the audit must know the order in which people will see them
        campaign.release(by=BATCH_FILE)
        return campaign.claim(ids + new, by=BATCH_FILE)


def _report(context: JobContext, campaign: Campaign, gate: Section) -> None:
    params, reference = context.params, context.inputs["pool"] / "reference.parquet"
    pool = campaign.pool.with_labels(campaign.assess().labels, encoded=True)
    options = {"method": params["method"], "seed": params["seed"], "folder": campaign.folder}
    known = read_outputs(reference) if reference.exists() else None
    faults = section(Examination(pool, known, budget=params["batch"], campaign=campaign, **options))
    subtitle = f"The outputs of {pool.provenance.get('model', 'a model')}."
    page = render_report([gate, faults], title=params["subject"], subtitle=subtitle)
    write_text(context.out / "files" / REPORT_FILE, page)
    gate.save(context.out)
    save_runs(context.out, [])


def _summary(context: JobContext, decision: Decision, has_batch: bool, left_out: list[str]) -> str:
    name, inputs = context.params["subject"], context.inputs
    results = inputs["pool"].parents[3] / name
    lines = [f"{name}: {decision.headline()}."]
    lines += (f"  {one.verdict:<10} {one.name}: {_in_settings(one.summary)}" for one in decision.checks)
    if left_out:
        lines += [f"Answers left out, until their files are corrected: {len(left_out):,}."]
        lines += (f"  {line}" for line in left_out[:_MOST_PRINTED])
    if has_batch:
        lines += [f"Next: fill in {results / BATCH_FILE}, save it in {LABELS / name}/, and run again."]
    if decision.verdict == "pass" and inputs["pool"] != inputs.get("baseline"):
        lines += ["To release this model: faultsift promote"]
    return "\n".join([*lines, f"Report on {name}: {results / REPORT_FILE}\n"])


def _in_settings(text: str) -> str:
    """`text`, with keys of ``params.yaml`` for the flags that it advises."""

    def setting(flag: re.Match[str]) -> str:
        pair = f"match: {flag[1]}" if flag[1] else f"{flag[2].replace('-', '_')}: true"
        return f"`{pair}` under `campaign` in params.yaml"

    return _FLAG.sub(setting, text)


def _remember(path: Path, **settings: object) -> None:
    with Database(path) as database:
        database.remember(**settings)
