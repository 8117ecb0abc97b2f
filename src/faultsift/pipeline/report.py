"""The stage that turns the studies' sections into the report, the metrics and the exported tables."""

import json
from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from faultsift.core.files import write_json, write_text
from faultsift.core.jobs import JobContext
from faultsift.pipeline.layout import REPORT_FILE, SUMMARY_FILE
from faultsift.reporting.page import library_versions, render_report
from faultsift.reporting.section import Chart, Heatmap, Section, Table
from faultsift.reporting.tables import save_csv, save_plot_csv, to_latex, to_text
from faultsift.studies.findings import RUNS_FILE, SCHEMA

FORMAT_VERSION = 1


def run(context: JobContext) -> None:
    folders = {study: context.inputs[study] for study in context.params["studies"]}
    sections = {study: Section.load(folder) for study, folder in folders.items()}
    preset = context.params["preset"]
    subtitle = f"The preset {preset}." if preset else "The run that params.yaml describes."
    page = render_report(list(sections.values()), title="Results", subtitle=subtitle)
    write_text(context.out / REPORT_FILE, page)
    metrics = {study: section.metrics for study, section in sections.items()}
    write_json(context.out / "metrics.json", {"version": FORMAT_VERSION, **metrics})
    _save_tidy_table(folders, context.out / RUNS_FILE)
    for study, section in sections.items():
        _export(study, section, context.out)
    worded = {study: file for study, folder in folders.items() if (file := folder / SUMMARY_FILE).exists()}
    blocks = (block for study in sections if study not in worded for block in sections[study].blocks)
    tables = [to_text(block) for block in blocks if isinstance(block, Table)]
    summaries = [file.read_text(encoding="utf-8") for file in worded.values()]
    write_text(context.out / SUMMARY_FILE, "".join([*summaries, *tables[:1]]))


def _export(study: str, section: Section, out: Path) -> None:
    section.save(out / "sections" / study)
    for block in section.blocks:
        if isinstance(block, Table):
            save_csv(block, out / "tables" / study / f"{block.key}.csv")
            write_text(out / "tables" / study / f"{block.key}.tex", to_latex(block))
        elif isinstance(block, Chart | Heatmap):
            save_plot_csv(block, out / "plots" / study / f"{block.key}.csv")


def _save_tidy_table(folders: Mapping[str, Path], path: Path) -> None:
    """Every study's runs in one table, with the library versions in its metadata."""
    metadata = {"faultsift": json.dumps({"version": FORMAT_VERSION, "libraries": library_versions()})}
    schema = SCHEMA.insert(0, pa.field("study", pa.string())).with_metadata(metadata)
    with pq.ParquetWriter(path, schema) as writer:
        for study, folder in folders.items():
            runs = pq.ParquetFile(folder / RUNS_FILE).read()
            writer.write_table(runs.add_column(0, "study", pa.repeat(study, len(runs))))
