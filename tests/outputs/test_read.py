"""Every form of one pool gives the same table."""

import csv
import gzip
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from faultsift.core import decoding
from faultsift.core.errors import FaultsiftError
from faultsift.outputs import checks
from faultsift.outputs.read import iter_outputs, read_outputs
from faultsift.outputs.readers.tabular import read_table

IDS = ["007", "1e5", "NA", "=A1", "<b>"]
CLASSES = ("cat", "dog", "émeu")
PROBS = np.array([[0.7, 0.2, 0.1], [0.125, 0.625, 0.25], [0, 0, 1], [0.4, 0.35, 0.25], [0.5, 0.25, 0.25]])
LABELS = ["cat", "dog", "dog", None, "cat"]
FRAME = pd.DataFrame(
    {"id": IDS, **{f"prob_{c}": PROBS[:, i] for i, c in enumerate(CLASSES)}, "label": LABELS}
)
BARE = FRAME.rename(columns=lambda name: name.removeprefix("prob_"))
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")


def assert_is_the_pool(path):
    pool = read_outputs(path)
    assert (pool.ids.tolist(), pool.classes, pool.labels.tolist()) == (IDS, CLASSES, [0, 1, 1, -1, 0])
    np.testing.assert_allclose(pool.probs, PROBS, atol=1e-6)


@pytest.fixture
def file(tmp_path):
    def write(content, name="pool.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


CSV_FORMS = {
    "clean": CLEAN,
    "no prefix": BARE.to_csv(index=False),
    "decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": BARE.to_csv(index=False, decimal=","),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "bars": FRAME.to_csv(index=False, sep="|"),
    "index": BARE.to_csv(),
    "index saved twice": BARE.rename_axis("Unnamed: 0").reset_index().to_csv(),
    "index in the middle": BARE.assign(**{"": range(5)})[["id", "cat", "", "dog", "émeu", "label"]].to_csv(
        index=False
    ),
    "extra numbers": BARE.assign(fold=[3, 1, 2, 5, 4], confidence=PROBS.max(axis=1), pred=0).to_csv(),
    "percent signs": BARE.assign(**{c: [f"{100 * p:g}%" for p in BARE[c]] for c in CLASSES}).to_csv(),
    "one-hot labels": pd.get_dummies(BARE, columns=["label"], dtype=int).assign(label_émeu=0).to_csv(),
    "spaces": CLEAN.replace(",", ", "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "title": "Model outputs, March,,,\nExported by,me\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,,\n  \n"),
    "stated separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "units": CLEAN.replace("\n", "\n,-,(share),%,\n", 1),
    "units as signs": CLEAN.replace("\n", "\n,$,-,kg,-\n", 1),
    "totals": CLEAN + "Total,1.725,1.425,1.85,\n",
    "totals and means": CLEAN + "Summe:,1.725,1.425,1.85,\nAverage,0.345,0.285,0.37,\n",
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")},
}


@pytest.mark.parametrize("form", CSV_FORMS)
def test_csv(file, form):
    assert_is_the_pool(file(CSV_FORMS[form]))


def test_gzip(file):
    assert_is_the_pool(file(gzip.compress(CLEAN.encode()), "pool.csv.gz"))


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Это очень хороший фильм, мне понравился"),
        ("cp932", "この映画はとても面白かったです"),
        ("cp1252", "Größe für “Müller”"),
        ("cp1252", "O produto não é bom, e a entrega atrasou"),
        ("cp1250", "Przesyłka dotarła zbyt późno"),
        ("big5", "這部電影非常好看我很喜歡"),
        ("gbk", "这部电影非常好看我很喜欢"),
        ("euc_kr", "이 영화는 정말 재미있었어요"),
        ("cp1253", "Η ταινία ήταν πολύ καλή"),
        ("cp1254", "Bu ürün hiç iyi değil, ışığı çalışmıyor"),
    ],
)
def test_legacy_encodings(file, encoding, text, caplog):
    assert read_table(file(f'id,text\n1,"{text}"\n'.encode(encoding))).texts("text") == [text]
    assert "is not UTF-8" in caplog.text


@pytest.mark.parametrize("word", ["café", "Núñez", "Søren", "£5", "25°C", "it’s"])
def test_one_western_word_in_an_english_table(file, word):
    texts = ["The parcel came late", f"Great value {word}", "Please reset my password"]
    assert read_table(file("\n".join(["text", *texts]).encode("cp1252"))).texts("text") == texts


def test_a_legacy_byte_past_the_head_is_refused_with_the_cure(file, monkeypatch):
    monkeypatch.setattr(decoding, "_HEAD", 16)
    path = file("text\nThe parcel came late\ncafé\n".encode("cp1252"))
    with pytest.raises(FaultsiftError, match="Give --encoding"):
        read_table(path)
    assert read_table(path, encoding="cp1252").texts("text")[1] == "café"


@pytest.mark.parametrize("text", ["Ã©", "<meta charset=cp1251> é", "\x1b[31m+AGE-", "a\0b 雪", "~{ab~}"])
def test_utf8_is_never_guessed_at(file, text, caplog):
    assert read_table(file(f"ID3,text\n1,{text}\n")).texts("text") == [text]
    assert not caplog.text


def test_a_feature_called_y_yields_to_the_truth(file):
    assert read_outputs(file("x,y,prediction,actual\n1,2.5,3.5,4.5\n")).labels.tolist() == [4.5]
    pool = read_outputs(file("x,y,prediction,actual\n1,2,cat,cat\n3,4,dog,cat\n"))
    assert pool.faults.tolist() == [False, True]


def test_a_label_that_is_never_predicted_must_look_like_a_class(file):
    rows = "predicted,label\ncat,cat\ndog,TODO\ndog,"
    assert read_outputs(file(rows + "emu")).labels.tolist() == [0, -1, 2]
    for slip in ("dogs", "unknown"):
        with pytest.raises(FaultsiftError, match="never predicted") as refusal:
            read_outputs(path := file(rows + slip))
        cure = refusal.value.readings["it is a class of its own"]
        assert read_outputs(path, columns=cure).labels.tolist() == [0, -1, 2]


def test_the_encoding_can_be_stated(file):
    path = file("prob_żółć,prob_b\n0.5,0.5\n".encode("cp1250"))
    assert read_outputs(path, encoding="cp1250").classes == ("żółć", "b")
    for wrong in ("utf-8", "cp0"):
        with pytest.raises(FaultsiftError, match="encoding"):
            read_outputs(path, encoding=wrong)


def test_excel(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "on the run"])
    sheet = book.create_sheet()
    for row in [["Outputs"], [], [None, *BARE.columns], *([None, *row] for row in BARE.fillna("").values)]:
        sheet.append(row)
    sheet["B7"].data_type = "s"
    sheet["H5"] = "a remark beside the table"
    book.save(tmp_path / "pool.xlsx")
    assert_is_the_pool(tmp_path / "pool.xlsx")


def by_score(row):
    return [{"label": CLASSES[i], "score": row[i]} for i in np.argsort(-row)]


ROWS = list(zip(IDS, LABELS, PROBS, strict=True))
JSON_FORMS = {
    "lines": FRAME.to_json(orient="records", lines=True),
    "array": FRAME.to_json(orient="records", indent=2),
    "frame": FRAME.to_json(),
    "columns": json.dumps(FRAME.replace({np.nan: None}).to_dict("list")),
    "by class": lines({"id": i, "label": y, "probs": dict(zip(CLASSES, p, strict=True))} for i, y, p in ROWS),
    "pipeline": lines({"id": i, "label": y, "output": by_score(p)} for i, y, p in ROWS),
    "zero-shot": lines(
        {"id": i, "label": y, "labels": CLASSES[::-1], "scores": p[::-1].tolist()}
        if i == "NA"
        else {"id": i, "label": y, "labels": CLASSES, "scores": p.tolist()}
        for i, y, p in ROWS
    ),
}


@pytest.mark.parametrize("form", JSON_FORMS)
@pytest.mark.parametrize("name", ["pool.jsonl", "pool.json"])
def test_json(file, form, name):
    if (form, name) in [("frame", "pool.jsonl"), ("columns", "pool.jsonl")]:
        name = "pool.JSON"
    assert_is_the_pool(file(JSON_FORMS[form], name))


def test_bare_pipeline_lists(file):
    pool = read_outputs(file(lines(map(by_score, PROBS)), "pool.jsonl"))
    assert (pool.classes, pool.predicted.tolist()) == (CLASSES, [0, 1, 2, 0, 0])


def test_users_parquet(tmp_path):
    FRAME.astype({"label": "category"}).set_index("id").to_parquet(tmp_path / "columns.parquet")
    assert_is_the_pool(tmp_path / "columns.parquet")
    FRAME[["id", "label"]].assign(output=list(map(by_score, PROBS))).to_parquet(tmp_path / "pipeline.parquet")
    assert_is_the_pool(tmp_path / "pipeline.parquet")
    lists = pd.DataFrame({"id": range(5, 10), "logits": list(PROBS), "trace": list(2 * PROBS), "label": 2})
    lists.to_parquet(tmp_path / "lists.parquet")
    pool = read_outputs(tmp_path / "lists.parquet")
    assert (pool.ids.tolist(), pool.labels.tolist()) == (list("56789"), [2] * 5)
    np.testing.assert_allclose(pool.trace, 2 * pool.logits)


@pytest.mark.parametrize("cells", [list(PROBS), PROBS.tolist()], ids=["numpy", "python"])
def test_lists_in_csv_cells(file, cells):
    np.testing.assert_allclose(read_outputs(file(pd.DataFrame({"probs": cells}).to_csv())).probs, PROBS)


def test_arrays(tmp_path):
    np.savez_compressed(
        tmp_path / "a.npz", probs=np.asfortranarray(PROBS), id=IDS, label=[0, 1, 1, -1, 0], classes=CLASSES
    )
    assert_is_the_pool(tmp_path / "a.npz")
    np.save(tmp_path / "b.npy", PROBS.astype(">f8"))
    np.savez(tmp_path / "c.npz", PROBS)
    np.savetxt(tmp_path / "d.txt", PROBS)
    np.savetxt(tmp_path / "e.csv", PROBS, delimiter=",", fmt="%g")
    pd.DataFrame(PROBS).to_csv(tmp_path / "f.csv", index=False)
    safetensors.numpy.save_file({"probs": PROBS, "label": np.eye(3)[[0] * 5]}, tmp_path / "g.safetensors")
    for path in tmp_path.iterdir():
        np.testing.assert_allclose(read_outputs(path).probs, PROBS, atol=1e-6, err_msg=path.name)


def test_bfloat16(file):
    header = json.dumps({"logits": {"dtype": "BF16", "shape": [1, 2], "data_offsets": [0, 4]}}).encode()
    path = file(len(header).to_bytes(8, "little") + header + b"\xc0\x3f\x00\xc0", "pool.safetensors")
    assert read_outputs(path).logits.tolist() == [[1.5, -2]]


@pytest.mark.parametrize(("shift", "said"), [(0, "read as log-probabilities"), (3, "read as logits")])
def test_unnamed_scores_are_recognised(tmp_path, caplog, shift, said):
    np.save(tmp_path / "pool.npy", np.log(PROBS[:2]) + shift)
    np.testing.assert_allclose(read_outputs(tmp_path / "pool.npy").probs, PROBS[:2], atol=1e-6)
    assert said in caplog.text


@pytest.mark.parametrize(
    ("text", "classes", "probs"),
    [
        ("id,prob_spam,predicted\na,0.25,ham\n", ("ham", "spam"), [[0.75, 0.25]]),
        ("id,score,label\na,0.25,1\nb,0.75,0\n", ("0", "1"), [[0.75, 0.25], [0.25, 0.75]]),
        ("prob\n0,25\n0,5\n", ("0", "1"), [[0.75, 0.25], [0.5, 0.5]]),
        ("id,prob_10,prob_9\na,0.25,0.75\n", ("9", "10"), [[0.75, 0.25]]),
        ("id,text,image\na,0.25,0.75\n", ("text", "image"), [[0.25, 0.75]]),
        ("id,3,7\na,25,75\n", ("3", "7"), [[0.25, 0.75]]),
        ("a,0.25,0.75\nb,1,0\n", ("0", "1"), [[0.25, 0.75], [1, 0]]),
    ],
)
def test_classes_come_from_the_columns(file, text, classes, probs):
    pool = read_outputs(file(text))
    assert (pool.classes, pool.probs.tolist()) == (classes, probs)


def test_traces_logits_and_thousands(file):
    pool = read_outputs(file("logit_a;logit_b;trace_10;trace_2\n1,5;−2;1.234;1 000,5\n"))
    assert (pool.logits.tolist(), pool.trace.tolist()) == ([[1.5, -2]], [[1000.5, 1234]])
    assert read_outputs(file("id,value\na,2.5\n")).value.tolist() == [2.5]


def test_labels_from_one(file):

    path = file("prob_0,prob_1,label\n0.25,0.75,2\n0.5,0.5,1\n")
    with pytest.raises(FaultsiftError, match=r"line 2: the label '2'.*--first-label 1"):
        read_outputs(path)
    pool = read_outputs(path, first_label=1)
    assert (pool.classes, pool.labels.tolist()) == (("1", "2"), [1, 0])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.csv", "", "empty"),
        ("p.csv", "id,a,b\n", "no rows"),
        ("p.csv", "id,a,b\nx,0.5,0.5\n\nx,1,0\n", "line 4: the id 'x' is a duplicate"),
        ("p.csv", "id,a,b\nx,0.5,0.5\n,1,0\n", "line 3: the id is missing"),
        ("p.csv", "id,a,b\nx,0.5,0.5\ny,1\n", "line 3: there are 2 fields, and 3 columns"),
        ("p.csv", "id,a,b\nx,0.5,0.5\ny,0,5,0,5\n", "line 3: there are 5 fields"),
        ("p.csv", "id,a,b\nx,0.5,0.5\ny,nan,1\n", "line 3: .* nan"),
        ("p.csv", "id,a,b\nx,0.5,0.5\ny,n/a,1\n", "line 3, column 'a': 'n/a' is not a number"),
        ("p.csv", "id,a,b\nx,0.5,0.5\ny,1,0\nz,7,0\n", "line 4: 7 is not a probability"),
        ("p.csv", "id,prob_a,prob_b\nx,2.5,-1\n", "line 2: 2.5 is not a probability"),
        ("p.csv", "id,a,b,c\nx,0.9,0.8,0.1\ny,0.1,0.2,0.3\n", "Multi-label"),
        ("p.csv", "id;logit_a;logit_b\nx;1,234;2\n", "decimal or a thousands mark"),
        ("p.csv", "".join(f"{n},2.5,-1.5\n" for n in range(10)), "'0' holds only whole"),
        (
            "p.csv",
            "id,a,b,gt\n" + "".join(f"{n},2.5,-1.5,{n % 2}\n" for n in range(10)),
            "--columns logits=a,b ",
        ),
        ("p.csv", "id,a,a\nx,0.5,0.5\n", "named 'a'"),
        ("p.csv", 'id,a,b\n"x,0.5,0.5\ny,1,0\n', "line 2: a quote is not closed"),
        ("p.jsonl", lines(by_score(row) for row in PROBS**0.5), "Multi-label"),
        ("p.jsonl", "[0.5, 0.5]\n[1]\n", "line 2: .* 1 values"),
        ("p.jsonl", '[0.5, 0.5]\n{"a"\n', "line 2, character 5: this is not JSON"),
        ("p.parquet", "id,a\n", "not a readable Parquet"),
        ("p.xlsx", "id,a\n", "not a readable excel"),
        ("p.pt", "x", "Pickles"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else None,
)
def test_refusals_name_the_file_and_the_place(file, name, content, message):
    with pytest.raises(FaultsiftError, match=message) as refusal:
        read_outputs(file(content, name))
    assert str(refusal.value).count(name) == 1


@pytest.mark.parametrize(
    ("name", "cells", "ids", "noted"),
    [
        ("customer_id", "892 893", ["892", "893"], False),
        ("PassengerId", "x y", ["x", "y"], False),
        ("user_id", "x x", ["0", "1"], False),
        ("class_id", "x y", ["0", "1"], True),
        ("file", "x y", ["0", "1"], True),
    ],
)
def test_ids_under_other_names(file, caplog, name, cells, ids, noted):
    pool = read_outputs(file(f"{name},score\n" + "".join(f"{cell},0.25\n" for cell in cells.split())))
    assert (pool.ids.tolist(), pool.probs[0].tolist()) == (ids, [0.75, 0.25])
    assert (f"If '{name}' holds ids" in caplog.text) == noted


def test_a_missing_file_or_an_empty_folder(tmp_path):
    with pytest.raises(FaultsiftError, match="no such file"):
        read_outputs(tmp_path / "absent.csv")
    with pytest.raises(FaultsiftError, match="no Parquet files"):
        read_outputs(tmp_path)


def test_nothing_is_unpickled(tmp_path):
    np.savez(tmp_path / "pool.npz", probs=PROBS, id=np.array(IDS, object))
    with pytest.raises(FaultsiftError, match=r"'id' .* holds Python objects"):
        read_outputs(tmp_path / "pool.npz")


def test_limits(file):
    np.save(wide := io.BytesIO(), np.zeros((1, 100_001), np.float16))
    with pytest.raises(FaultsiftError, match="100,001 classes, and the limit is 100,000"):
        read_outputs(file(wide.getvalue(), "pool.npy"))
    with pytest.raises(FaultsiftError, match="line 2: a field is longer than the limit"):
        read_outputs(file("id,a,b\n" + "x" * (checks.LONGEST_FIELD + 1) + ",0.5,0.5\n"))
    assert len(read_table(file("id,text\n1," + "x" * 500_000)).texts("text")[0]) == 500_000


@pytest.mark.parametrize("name", ["pool.csv", "pool.jsonl", "pool.parquet", "pool.npz"])
def test_every_format_streams(tmp_path, monkeypatch, name):
    monkeypatch.setattr(checks, "_CHUNK_ROWS", 16)
    frame, path = pd.DataFrame({"prob": np.linspace(0, 1, 40), "trace_0": 1.0}), tmp_path / name
    match path.suffix:
        case ".csv":
            frame.to_csv(path, index=False)
        case ".jsonl":
            frame.to_json(path, orient="records", lines=True)
        case ".parquet":
            frame.to_parquet(path)
        case ".npz":
            np.savez(path, **frame)
    chunks = list(iter_outputs(path))
    assert [(len(chunk), chunk.ids[0]) for chunk in chunks] == [(16, "0"), (16, "16"), (8, "32")]
    np.testing.assert_allclose(read_outputs(path).probs[:, 1], frame.prob, atol=1e-6)


def test_percentages_stay_percentages_in_later_chunks(file, monkeypatch):
    monkeypatch.setattr(checks, "_CHUNK_ROWS", 16)
    assert read_outputs(file("prob\n" + "75\n" * 16 + "0.5\n")).probs[-1, 1] == pytest.approx(0.005)


def test_texts(file):
    table = read_table(file('Review Text\tStars\n"Great" film, truly\t5\nNA\t4,5\n', "reviews.tsv"))
    assert table.texts("Review Text") == ['"Great" film, truly', "NA"]
    assert (table.matrix(["Stars"])[:, 0].tolist(), table.place(1)) == ([5, 4.5], "line 3")
    assert read_table(file("text\nwell, no\nyes\n")).texts("text") == ["well, no", "yes"]


@given(
    st.lists(
        st.text(st.sampled_from('ab7. ,;\t"\n\ré|雪'), min_size=1).filter(str.strip),
        min_size=1,
        max_size=6,
        unique=True,
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(".,"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["", "A title\r\n\r\n"]),
)
def test_any_dialect_gives_the_same_pool(tmp_path_factory, ids, separator, encoding, mark, quoting, title):
    path = tmp_path_factory.getbasetemp() / "dialect.csv"
    logits = np.arange(2 * len(ids)).reshape(-1, 2) / 4 - 1.75
    with path.open("w", encoding=encoding, newline="") as file:
        file.write(title)
        rows = (
            [name, *(str(z).replace(".", mark) for z in row)] for name, row in zip(ids, logits, strict=True)
        )
        csv.writer(file, delimiter=separator, quoting=quoting).writerows(
            [["id", "logit_a", "logit_b"], *rows]
        )
    pool = read_outputs(path)
    assert (pool.ids.tolist(), pool.logits.tolist()) == (ids, logits.tolist())
