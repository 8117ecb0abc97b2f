import csv
import json
import re
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faultsift.core.errors import FaultsiftError
from faultsift.outputs.batches import write_batch
from faultsift.outputs.exchange.export import write_csv
from faultsift.outputs.exchange.labels import read_labels
from faultsift.outputs.formulas import guard, unguard
from faultsift.outputs.readers.tabular import read_table
from faultsift.outputs.table import Outputs

IDS = [
    "007",
    "1e5",
    "NA",
    "=A1",
    "<b>",
    "01",
    "1",
    "MARCH1",
    "3-4",
    "1234567890123456789",
    "true",
    "-5",
    "1.10",
]
POOL = Outputs(
    probs=np.linspace(0, 1, len(IDS)),
    ids=IDS,
    classes=["-", "<good>"],
    input=['=HYPERLINK("x")', "two\r\nlines", "bell\a _x0041_", None, "x" * 40_000, *"abcdefgh"],
)
ROWS = range(len(IDS))


def as_a_spreadsheet_saves(cell):
    assert cell[:1] not in ("=", "@")
    if re.fullmatch(r"MARCH\d|\d-\d", cell):
        return "01-Mar"
    if re.fullmatch(r"-?[\d.]+(e\d)?", cell):
        number = float(cell)
        return (f"{number:.2E}" if "e" in cell or number > 1e11 else f"{number:g}").replace(".", ",")
    return cell.upper() if cell in ("true", "false") else cell


def test_a_csv_batch_survives_a_spreadsheet(tmp_path):
    write_batch(tmp_path / "batch.csv", POOL, ROWS)
    with (tmp_path / "batch.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["id", "input", "predicted", "label", "seen"]
    assert [row[0] for row in rows[:5]] == ["007", "1e5", "NA", "'=A1", "<b>"]
    assert read_labels(tmp_path / "batch.csv", POOL) == {}
    with (tmp_path / "back.csv").open("w", encoding="utf-16", newline="") as file:
        filled = ([*map(as_a_spreadsheet_saves, row[:3]), row[2], row[4]] for row in rows)
        csv.writer(file, delimiter=";").writerows([header, *filled])
    assert read_labels(tmp_path / "back.csv", POOL) == dict(zip(IDS, POOL.predicted, strict=True))


@pytest.mark.parametrize(
    ("ids", "typed", "message"),
    [
        (["01", "001"], "1", "any of '001', '01'"),
        (["123457000000", "123456999999"], "1.23457E+11", "not in the pool"),
    ],
)
def test_a_mangled_id_is_not_guessed(tmp_path, ids, typed, message):
    write_csv(tmp_path / "labels.csv", {"id": [typed], "label": [1]})
    with pytest.raises(FaultsiftError, match=message):
        read_labels(tmp_path / "labels.csv", Outputs(probs=[0.5, 0.5], ids=ids))


def test_a_workbook_holds_only_text_and_comes_back(tmp_path):
    write_batch(tmp_path / "batch.xlsx", POOL, ROWS)
    assert read_table(tmp_path / "batch.xlsx").texts("input")[:4] == POOL.input[:4].tolist()
    book = openpyxl.load_workbook(tmp_path / "batch.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.value]
    assert {(cell.data_type, cell.number_format) for cell in cells} == {("s", "@")}
    assert [cell.value for cell in book["choices"]["A"]] == ["-", "<good>", "none of these", "unsure"]
    for row in ROWS:
        book["batch"].cell(row + 2, 4, "<good>")
    book.save(tmp_path / "back.xlsx")
    assert read_labels(tmp_path / "back.xlsx", POOL) == dict.fromkeys(IDS, 1)


def test_label_studio_tasks_match_their_configuration(tmp_path):
    write_batch(tmp_path / "batch.json", POOL, [3, 0])
    assert json.loads((tmp_path / "batch.json").read_text()) == [
        {"data": {"input_id": "=A1", "text": "=A1", "predicted": "-", "seen": "s"}},
        {"data": {"input_id": "007", "text": '=HYPERLINK("x")', "predicted": "-", "seen": "s-4e6d076ed"}},
    ]
    view = ElementTree.parse(tmp_path / "batch.config.xml")
    assert view.find("Text").get("value") == "$text"
    assert [choice.get("value") for choice in view.iter("Choice")] == [
        "-",
        "<good>",
        "none of these",
        "unsure",
    ]

    write_batch(tmp_path / "batch.json", Outputs(probs=[0.5], input=["a/b.PNG"]), [0])
    assert ElementTree.parse(tmp_path / "batch.config.xml").find("Image").get("value") == "$image"


def test_a_pool_without_inputs_and_an_unknown_format(tmp_path):
    write_batch(tmp_path / "batch.csv", Outputs(probs=[0.1, 0.9]), [1])
    assert (tmp_path / "batch.csv").read_text(encoding="utf-8-sig") == "id,predicted,label\n1,1,\n"
    with pytest.raises(FaultsiftError, match=r"\.csv, \.xlsx or \.json"):
        write_batch(tmp_path / "batch.doc", POOL, [0])


def test_only_formulas_are_guarded(capsys):
    scores = np.array([-0.1, np.nan, 2, 1e-9, 0], np.float32)
    write_csv(None, {"id": ["007", "-1.5", "-1+1", " @x", "it's"], "score": scores})
    assert capsys.readouterr().out == "id,score\n007,-0.1\n-1.5,\n'-1+1,2.0\n' @x,1e-09\nit's,0.0\n"


@given(st.lists(st.text(st.sampled_from("'=+-@ \t\r\n\",1a"), min_size=1), min_size=1, max_size=5))
def test_our_readers_undo_the_guard(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "guarded.csv"
    write_csv(path, {"id": range(len(texts)), "text": texts})
    assert read_table(path).texts("text") == texts
    for text in texts:
        assert unguard(guard(text)) == text
        assert guard(text)[0] not in "=@\t\r"
