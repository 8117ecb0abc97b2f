"""Batches of inputs for people to label, as files that come back as labels."""

import re
from collections.abc import Collection, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from faultsift.core.errors import FaultsiftError
from faultsift.core.files import StrPath, atomic_path, write_json, write_text
from faultsift.outputs.abridging import abridged
from faultsift.outputs.blindness import Blindness
from faultsift.outputs.classes import NO_CLASS_TEXT, UNSURE_TEXT
from faultsift.outputs.exchange.answer_columns import BESIDE_NAMES, CAMPAIGN_NAMES, OPINION
from faultsift.outputs.exchange.export import write_csv
from faultsift.outputs.exchange.ids import IdMatcher, kept_as_text
from faultsift.outputs.exchange.seen import pool_seen
from faultsift.outputs.pictures import is_picture, is_sound
from faultsift.outputs.readers.names import OUR_ID, key
from faultsift.outputs.table import Outputs
from faultsift.outputs.texts import as_text

_LONGEST_CELL = 32_000  # Excel holds 32,767 characters, and spills the rest of a CSV field into new rows
_MOST_SHEET_ROWS = 1_048_575
_WIDE_COLUMNS = {"input": 70, "output": 70, "note": 36, "correction": 36}
_RESERVED = {"id", "input_id", "input", "output", "predicted", "status", "annotation_id", "comments", ""}
_RESERVED |= {
    "label",
    "answer",
    *CAMPAIGN_NAMES,
    *(name for names in BESIDE_NAMES.values() for name in names),
}
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_batch(
    path: StrPath,
    pool: Outputs,
    rows: Any,
    extra: Mapping[str, Sequence[str]] | None = None,
    *,
    blind: Blindness | None = None,
) -> None:
    """Write the inputs at `rows` for labelling: id, input, predicted, an empty label, opinions, attributes.

    A last column, ``seen``, ties each answer to its input.
    A verdict's batch has the output in place of the prediction, and room for a note and a correction.
    The path's ending chooses ``.csv``, ``.xlsx`` or Label Studio's ``.json`` tasks. Beside the tasks goes
    the project's configuration, as ``<name>.config.xml``. A sheet also gets the `extra` columns.
    A `blind` batch has no prediction, no opinions, and only the attributes that it is to show.
    """
    path, task, batch = Path(path), pool.task, pool.take(rows)
    columns = {"id": batch.ids.tolist()}
    if batch.input is not None:
        columns["input"] = [text or "" for text in batch.input]
    if task.judges_output or not blind:
        columns[task.output_title] = task.show_outputs(batch)
    for name in ("label", "note", "correction") if task.judges_output else ("label",):
        columns[name] = [""] * len(batch)
    attributes = _attributes(batch, blind.show) if blind else _opinions(batch) | _attributes(batch)
    columns |= {name: list(texts) for name, texts in (extra or {}).items()} | attributes
    columns |= pool_seen(pool.content, rows)
    words = (NO_CLASS_TEXT, UNSURE_TEXT) if task.classes else (UNSURE_TEXT,)
    choices = list(dict.fromkeys((*task.choices, *words))) if task.choices else []
    cells = {name: [abridged(text, _LONGEST_CELL) for text in texts] for name, texts in columns.items()}
    cells["id"] = columns["id"]
    match path.suffix.lower():
        case ".csv":
            ids = list(map(IdMatcher(pool.row_of).protect, columns["id"]))
            said = {"output": list(map(kept_as_text, cells["output"]))} if "output" in cells else {}
            write_csv(path, cells | said | {"id": ids}, bom=True)
        case ".xlsx":
            _write_workbook(path, cells, choices)
        case ".json":
            tasks, configuration = _label_studio_project(columns, list(attributes), task.widget, choices)
            write_json(path, tasks)
            write_text(path.with_suffix(".config.xml"), configuration)
        case _:
            raise FaultsiftError(
                f"Cannot tell the format of {path}. End it in .csv, .xlsx or .json (Label Studio)."
            )


def _opinions(batch: Outputs) -> dict[str, list[str]]:
    """What other models said, which is nothing where one lacks the input."""
    columns = {}
    for name, opinion in batch.opinions.items():
        said = dict(zip(opinion.ids, opinion.task.show_outputs(opinion), strict=True))
        columns[OPINION + name] = [said.get(each, "") for each in batch.ids]
    return columns


def _attributes(batch: Outputs, only: Collection[str] | None = None) -> dict[str, list[str]]:
    """The attributes as text. One whose name a labels file would give a role is renamed."""
    frame = batch.content.frames.get("attributes")
    return {
        f"attribute_{name}" if key(name) in _RESERVED else name: [as_text(cell) or "" for cell in cells]
        for name, cells in ({} if frame is None else frame.to_pydict()).items()
        if only is None or name in only
    }


def _write_workbook(path: Path, columns: Mapping[str, Sequence[str]], choices: Sequence[str]) -> None:
    """Every cell is typed and formatted as text. The labels have a drop-down list."""
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    count = len(columns["id"])
    if count > _MOST_SHEET_ROWS:
        raise FaultsiftError(f"A sheet holds {_MOST_SHEET_ROWS:,} rows, not {count:,}. Write {path} as CSV.")
    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "batch", "A2"
    wrapped = Alignment(vertical="top", wrap_text=True)
    letters = {name: get_column_letter(number) for number, name in enumerate(columns, 1)}
    for (name, texts), letter in zip(columns.items(), letters.values(), strict=True):
        sheet.column_dimensions[letter].width = _WIDE_COLUMNS.get(name, 18)
        _fill(sheet[f"{letter}1"], name).font = Font(bold=True)
        for row, text in enumerate(texts, 2):
            _fill(sheet[f"{letter}{row}"], text).alignment = wrapped

    if choices:
        listed = book.create_sheet("choices")
        for row, choice in enumerate(choices, 1):
            _fill(listed[f"A{row}"], choice)
        menu = DataValidation(type="list", formula1=f"choices!$A$1:$A${len(choices)}", allow_blank=True)
        menu.add(f"{letters['label']}2:{letters['label']}{count + 2}")
        sheet.add_data_validation(menu)
    with atomic_path(path) as partial:
        book.save(partial)


def _fill(cell: Any, text: str) -> Any:
    if text:
        cell.value = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
        cell.data_type = "s"  # openpyxl would make a formula of "=A1"
    cell.number_format = "@"
    return cell


def _label_studio_project(
    columns: Mapping[str, Sequence[str]], attributes: Sequence[str], widget: str, choices: Sequence[str]
) -> tuple[list[dict[str, Any]], str]:
    """The tasks for the `columns` of a batch, and the XML of a project that asks for their answers.

    A predicted class is not filled in, so that no one accepts it unseen.
    """
    inputs = columns.get("input", [""] * len(columns["id"]))
    kinds = {"image": is_picture, "audio": is_sound}
    field = next((kind for kind, fits in kinds.items() if inputs and all(map(fits, inputs))), "text")
    fields = {OUR_ID: columns["id"], field: [a or b for a, b in zip(inputs, columns["id"], strict=True)]}
    fields |= {name: columns[name] for name in ("predicted", "output", "seen") if name in columns}
    lines = [f'<{field.title()} name="input" value="${field}"/>']
    if "output" in fields:
        lines += ['<Header value="Output"/>', '<Text name="output" value="$output"/>']
    if attributes:
        rows = zip(*(columns[name] for name in attributes), strict=True)
        fields["attributes"] = ["\n".join(map("{}: {}".format, attributes, row)) for row in rows]
        lines.append('<Text name="attributes" value="$attributes"/>')
    if choices:
        many = "multiple" if widget == "some-classes" else "single"
        lines.append(f'<Choices name="label" toName="input" choice="{many}">')
        lines += [*(f'  <Choice value="{escape(choice)}"/>' for choice in choices), "</Choices>"]
    elif widget != "number":
        lines.append('<TextArea name="label" toName="input" maxSubmissions="1"/>')
    else:
        lines.append('<Number name="label" toName="input" step="any"/>')
    for name in ("note", "correction"):
        if name in columns:
            lines.append(f'<TextArea name="{name}" toName="input" placeholder="{name}" maxSubmissions="1"/>')
    tasks = [{"data": dict(zip(fields, row, strict=True))} for row in zip(*fields.values(), strict=True)]
    return tasks, "<View>\n" + "".join(f"  {line}\n" for line in lines) + "</View>\n"
