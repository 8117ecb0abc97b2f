"""A study's published figures: its main tables and claims, and what made them."""

import json
from pathlib import Path

from pydantic import BaseModel

from faultsift.core.files import check_version, read_json, write_text
from faultsift.reporting.section import Cell, Section, Table

FORMAT_VERSION = 1


class Published(BaseModel):
    version: int = FORMAT_VERSION
    commit: str
    preset: str
    libraries: dict[str, str]
    section: Section

    def save(self, path: Path) -> None:
        """JSON with a table's row to a line, so that a diff shows which figures moved."""
        stored = {"version": self.version, **self.model_dump(exclude_defaults=True)}
        for block in stored["section"].get("blocks", ()):
            block["type"] = "table"
        write_text(path, _lines(stored, "") + "\n")

    @classmethod
    def load(cls, path: Path) -> "Published":
        stored = read_json(path)
        check_version(stored.get("version"), FORMAT_VERSION, path)
        return cls.model_validate(stored)


def main_part(section: Section) -> Section:
    """What is published of `section`. The report of its run keeps the rest."""
    tables = [_narrowed(block) for block in section.blocks if isinstance(block, Table) and block.publish]
    questions = [each.model_copy(update={"paper": "", "tolerance": ""}) for each in section.questions]
    return section.model_copy(update={"blocks": tables, "questions": questions, "metrics": {}})


def _narrowed(table: Table) -> Table:
    kept = [place for place, column in enumerate(table.columns) if column.publish]
    dropped = {"low": None, "high": None} if table.publish == "means" else {}
    rows = [[row[place] for place in kept] for row in table.rows]
    rows = [
        [each.model_copy(update=dropped) if isinstance(each, Cell) else each for each in row] for row in rows
    ]
    return table.model_copy(update={"columns": [table.columns[place] for place in kept], "rows": rows})


def _lines(value: object, indent: str) -> str:
    inner = indent + " "
    if len(indent) >= 5 or not isinstance(value, dict | list) or not value:
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, dict):
        items = [f"{inner}{json.dumps(key)}: {_lines(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(items) + f"\n{indent}}}"
    return "[\n" + ",\n".join(inner + _lines(item, inner) for item in value) + f"\n{indent}]"
