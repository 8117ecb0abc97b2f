"""Answers from labelling tools land on their own inputs, for every task."""

import csv
import json
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest

from faultsift.core.errors import FaultsiftError
from faultsift.outputs.batches import write_batch
from faultsift.outputs.exchange.answers import read_answers
from faultsift.outputs.exchange.labels import read_labelled, read_labels
from faultsift.outputs.table import Outputs

TEXTS = ["purrs", "barks", "runs fast"]
POOL = Outputs(probs=np.eye(3), ids=["1", "2", "3"], classes=["cat", "dog", "emu"], input=TEXTS)
PHOTOS = Outputs(probs=np.eye(3), ids=["a/1.jpg", "a/2.jpg", "a/3.jpg"], classes=POOL.classes)
ANSWERS = [("3", "dog"), ("1", "emu")]


def written(tmp_path, name, content):
    path = tmp_path / name
    if isinstance(content, str):
        path.write_text(content)
    elif path.suffix == ".csv":
        pd.DataFrame(content).to_csv(path, index=False)
    else:
        path.write_text(
            json.dumps(content) if path.suffix == ".json" else "\n".join(map(json.dumps, content))
        )
    return path


def rows(make):
    """A record for each answer, from the tool's own count, the pool's id, its text and the label."""
    return [make(count, name, TEXTS[int(name) - 1], label) for count, (name, label) in enumerate(ANSWERS, 1)]


def studio(value, name="q", **data):
    result = [{"from_name": name, "value": each} for each in (value if isinstance(value, list) else [value])]
    return {"id": 7, "data": data, "annotations": [{"completed_by": 1, "result": result}]}


FLAT = {"annotation_id": 2, "annotator": 1, "lead_time": 1.5}
EXPORTS = {
    "doccano.jsonl": lambda n, i, t, y: {"id": n, "input_id": i, "label": [y], "Comments": []},
    "doccano by text.jsonl": lambda n, i, t, y: {"id": n, "text": t, "label": [y], "Comments": []},
    "own count.csv": lambda n, i, t, y: {"id": n, "text": t, "label": y},
    "own count and ours.csv": lambda n, i, t, y: {"id": 100 + n, "ticket_id": i, "label": y},
    "settled by text.csv": lambda n, i, t, y: {"id": n, "ticket_id": i, "text": t, "label": y},
    "meta.jsonl": lambda n, i, t, y: {"id": n, "meta": {"input_id": int(i)}, "label": y},
    "index.csv": lambda n, i, t, y: {"Unnamed: 0": n - 1, "ticket_id": i, "label": y},
    "taxonomy.json": lambda n, i, t, y: studio({"taxonomy": [["animal", y]]}, input_id=i, label="cat"),
    "spans.json": lambda n, i, t, y: studio([{"start": 0, "text": "x", "labels": [y]}] * 2, input_id=i),
    "boxes.json": lambda n, i, t, y: studio({"x": 1.5, "rectanglelabels": [y]}, id=i),
    "typed.json": lambda n, i, t, y: studio({"text": [y]}, text=t),
    "flat spans.csv": lambda n, i, t, y: (
        FLAT | {"id": n, "input_id": i, "label": json.dumps([{"labels": [y]}])}
    ),
    "flat taxonomy.json": lambda n, i, t, y: FLAT | {"id": n, "input_id": i, "kind": [{"taxonomy": [[y]]}]},
    "flat by text.csv": lambda n, i, t, y: FLAT | {"id": n, "text": t, "sentiment": y},
    "argilla.json": lambda n, i, t, y: {
        "id": i,
        "pet.responses": ["cat", y],
        "pet.responses.status": ["draft", "submitted"],
        "pet.suggestion": "cat",
    },
    "argilla nested.json": lambda n, i, t, y: {
        "id": i,
        "responses": {"pet": [{"value": y, "user_id": "u"}]},
        "suggestions": {"pet": {"value": "cat"}},
    },
    "argilla 1.jsonl": lambda n, i, t, y: {
        "id": i,
        "prediction": [["cat", 0.9]],
        "annotation": y,
        "status": "Validated",
    },
    "prodigy.jsonl": lambda n, i, t, y: {
        "meta": {"id": i},
        "accept": [y],
        "answer": "accept",
        "_task_hash": 5,
    },
    "ground truth.jsonl": lambda n, i, t, y: {
        "id": i,
        "predictions": {"label": "cat"},
        "ground_truth": {"label": y},
    },
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export(tmp_path, name):
    assert list(read_labels(written(tmp_path, name, rows(EXPORTS[name])), POOL).items()) == [
        ("3", 1),
        ("1", 2),
    ]


CVAT = """<annotations><version>1.1</version>
<image id="0" name="3.jpg"><tag label="dog" source="manual"/></image>
<image id="1" name="2.jpg"/>
<image id="2" name="1.jpg"><tag label="emu" source="manual"/></image></annotations>"""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("cvat.xml", CVAT),
        ("fiftyone.json", {"classes": ["emu", "dog"], "labels": {"3": 1, "2": None, "1": 0}}),
        (
            "samples.json",
            {
                "name": "x",
                "samples": rows(lambda n, i, t, y: {"filepath": f"/d/a/{i}.jpg", "gt": {"label": y}}),
            },
        ),
    ],
)
def test_pictures_are_found_by_their_file_names(tmp_path, name, content):
    assert read_labels(written(tmp_path, name, content), PHOTOS) == {"a/3.jpg": 1, "a/1.jpg": 2}


@pytest.mark.parametrize(
    ("name", "make", "cure"),
    [
        ("l.csv", lambda n, i, t, y: {"id": n, "ticket_id": i, "label": y}, "id=ticket_id"),
        ("l.jsonl", lambda n, i, t, y: {"id": i, "label": [y], "Comments": []}, "id=id"),
        ("l.csv", lambda n, i, t, y: FLAT | {"input_id": i, "label": "cat", "pet": y}, "label=pet"),
        ("l.csv", lambda n, i, t, y: {"id": i, "label": "", "predicted": "cat", "pet": y}, "label=pet"),
        ("l.csv", lambda n, i, t, y: {"id": i, "ann": "cat", "bo": y}, "label=bo"),
    ],
)
def test_two_readings_are_refused_with_the_cure(tmp_path, name, make, cure):
    path = written(tmp_path, name, rows(make))
    with pytest.raises(FaultsiftError, match=f"--columns {cure} "):
        read_labels(path, POOL)
    assert read_labels(path, POOL, columns=cure) == {"3": 1, "1": 2}


def test_a_picture_of_another_folder_and_a_rejected_label_are_not_taken(tmp_path):
    with pytest.raises(FaultsiftError, match="not in the pool"):
        read_labels(written(tmp_path, "l.csv", "image,label\nb/1.jpg,cat\n"), PHOTOS)
    judged = [
        {"id": "1", "label": "dog", "answer": "reject"},
        {"id": "2", "label": "dog", "answer": "accept"},
    ]
    assert read_labels(written(tmp_path, "l.jsonl", judged), POOL) == {"2": 1}


def test_a_file_without_answers_is_an_error_for_an_import_and_a_note_for_a_ranking(tmp_path, caplog):
    path = written(tmp_path, "l.jsonl", [{"id": 1, "label": [], "Comments": []}])
    with pytest.raises(FaultsiftError, match="no answers: 'label' is empty"):
        read_answers(path, POOL)
    assert read_labels(path, POOL) == {}
    assert "no answers" in caplog.text


def test_one_option_names_the_columns_of_both_files(tmp_path):
    pool = written(tmp_path, "pool.csv", "key,x,y\nk1,2.5,1\nk2,0.5,3\n")
    labels = written(tmp_path, "l.csv", "key,ann,bo\nk2,x,y\n")
    assert read_labelled(pool, labels, columns="id=key,logits=x,y,label=bo").labels.tolist() == [-1, 1]
    with pytest.raises(FaultsiftError, match="no column 'cy' for label"):
        read_labelled(pool, labels, columns="id=key,logits=x,y,label=cy")


ATTRIBUTES = {"label": ["old", "old", "=1"], "category": ["cat", "cat", "cat"], "user_id": [3, 1, 2]}
TASKS = {
    "classification": (POOL, ["dog", "cow", "0"], [1, 0]),
    "multilabel": (
        Outputs(probs=np.eye(3), classes=POOL.classes, task="multilabel"),
        ["emu; cat", "cat, cow", "none of these"],
        [(0, 2), ()],
    ),
    "regression": (Outputs(value=[1.5, 2, 3], tolerance=1), ["-1", "two", "2,5"], [-1.0, 2.5]),
    "verdict": (Outputs(output=["=1+1", "<b>", "3-4"], input=TEXTS), ["Pass", "1", "fail"], [0, 1]),
}


@pytest.mark.parametrize("task", TASKS)
def test_a_batch_comes_back_and_a_wrong_answer_is_refused_by_its_row(tmp_path, task):
    pool, typed, labels = TASKS[task]
    pool = pool.with_columns(attributes=ATTRIBUTES)
    write_batch(path := tmp_path / "batch.csv", pool, [0, 1, 2])
    assert read_labels(path, pool) == {}
    batch = pd.read_csv(path, dtype=str)
    assert batch.attribute_label.tolist() == ["old", "old", "'=1"]
    batch.assign(label=typed).to_csv(path, index=False, quoting=csv.QUOTE_ALL)
    first, wrong, last = read_answers(path, pool)
    assert ([first.label, last.label], [first.id, last.id]) == (labels, pool.ids[::2].tolist())
    assert (wrong.place, first.problem, last.problem) == ("line 3", None, None)
    assert wrong.problem


def test_a_verdict_keeps_its_output_as_text_and_brings_a_note_and_a_correction(tmp_path):
    pool = TASKS["verdict"][0]
    write_batch(tmp_path / "batch.xlsx", pool, [0, 2])
    book = openpyxl.load_workbook(tmp_path / "batch.xlsx")
    header, first, _ = book["batch"].iter_rows()
    assert [cell.value for cell in header] == ["id", "input", "output", "label", "note", "correction", "seen"]
    assert (first[2].value, first[2].data_type) == ("=1+1", "s")
    for cell, text in zip(first[3:6], ["fail", "no sum", "2"], strict=True):
        cell.value = text
    book.save(tmp_path / "batch.xlsx")
    (answer,) = read_answers(tmp_path / "batch.xlsx", pool)
    assert (answer.label, answer.note, answer.correction) == (1, "no sum", "2")
    write_batch(tmp_path / "batch.csv", pool, [0, 2])
    assert pd.read_csv(tmp_path / "batch.csv").output.tolist() == ["'=1+1", "'3-4"]
    assert read_labels(written(tmp_path, "l.csv", "id,correct\n0,no\n1,TRUE\n"), pool) == {"0": 1, "1": 0}


@pytest.mark.parametrize(
    ("task", "tag", "value", "label"),
    [
        ("multilabel", "Choices[@choice='multiple']", {"choices": ["emu", "cat"]}, (0, 2)),
        ("regression", "Number", {"number": 2.5}, 2.5),
        ("verdict", "Choices[@choice='single']", {"choices": ["fail"]}, 1),
    ],
)
def test_label_studio_asks_each_task_its_question(tmp_path, task, tag, value, label):
    pool = TASKS[task][0]
    write_batch(tmp_path / "batch.json", pool, [1])
    name = ElementTree.parse(tmp_path / "batch.config.xml").find(tag).get("name")
    (sent,) = json.loads((tmp_path / "batch.json").read_text())
    assert read_labels(written(tmp_path, "export.json", [studio(value, name, **sent["data"])]), pool) == {
        "1": label
    }


def test_an_encoding_spares_the_file_that_is_in_unicode(tmp_path):
    (pool := tmp_path / "pool.csv").write_text("id,prob_żółć,prob_b\nx,0.5,0.5\n", encoding="utf-8")
    (labels := tmp_path / "l.csv").write_text("id,label\nx,żółć\n", encoding="cp1250")
    assert read_labelled(pool, labels, encoding="cp1250").labels.tolist() == [0]
