"""The pipeline's section on a user's own models: a tab for each."""

from pathlib import Path

from faultsift.core.jobs import JobContext
from faultsift.outputs.exchange.export import write_csv
from faultsift.outputs.read import read_outputs
from faultsift.reporting.inspection.examination import Examination
from faultsift.reporting.inspection.report import section
from faultsift.studies.findings import Findings, save_section, subject_notes
from faultsift.studies.leaderboard.evidence import load_reference
from faultsift.studies.subjects.params import POOL


def run(context: JobContext) -> None:
    parts = {}
    for name, origin in context.params["origins"].items():
        outputs, folder = context.inputs[name], Path(origin).parent
        pool = read_outputs(outputs / f"{POOL}.parquet")
        exam = Examination(pool, load_reference(outputs), folder=folder, **context.params["study"])
        _save_ranking(exam, context.out / "files" / f"{name}.csv")
        parts[name] = section(exam)
    joined = {
        "title": "Your models",
        "finding": " ".join(f"{name}: {part.finding}" for name, part in parts.items()),
        "notes": [*subject_notes(context, {name: part.notes for name, part in parts.items()})],
        "blocks": [
            block.model_copy(update={"key": f"{name}-{block.key}", "tab": name})
            for name, part in parts.items()
            for block in part.blocks
        ],
    }
    save_section(context, Findings([]), parts[name].model_copy(update=joined))


def _save_ranking(exam: Examination, path: Path) -> None:
    pool, rows = exam.pool, exam.likeliest
    columns = {
        "rank": range(1, len(rows) + 1),
        "id": pool.ids[rows],
        "predicted": pool.task.show_outputs(pool, rows),
    }
    write_csv(path, {**columns, "score": [None] * len(rows) if exam.scores is None else exam.scores})
