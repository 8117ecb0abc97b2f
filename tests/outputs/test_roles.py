"""Small files at the edges between two readings, the other tasks' tables, and what the user can state."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from faultsift.core.errors import FaultsiftError
from faultsift.labelling.campaign import Campaign
from faultsift.labelling.from_files import open_campaign
from faultsift.outputs import checks
from faultsift.outputs.inspection import inspect_file
from faultsift.outputs.read import iter_outputs, read_outputs
from faultsift.outputs.table import Outputs


@pytest.fixture
def file(tmp_path):
    def write(lines):
        path = tmp_path / ("pool.jsonl" if lines[0] in "[{" else "pool.txt")
        path.write_text(lines.replace("|", "\n") + "\n")
        return path

    return write


def said(pool):
    return pool.task.show_outputs(pool)


@pytest.mark.parametrize(
    ("lines", "classes", "probs"),
    [
        ("pred,conf|a,0.7|b,0.4|c,0.5", "abc", [[0.7, 0.15, 0.15], [0.3, 0.4, 0.3], [0.25, 0.25, 0.5]]),
        (
            "pred,conf,label|no,0.7,No|NO,0.8,yes|no,0.6,no.|yes,0.9,yes",
            ["no", "yes"],
            [[0.7, 0.3], [0.8, 0.2], [0.6, 0.4], [0.1, 0.9]],
        ),
        ("pred,conf,label|a,0.7,c|b,0.8,b", "abc", [[0.7, 0.15, 0.15], [0.1, 0.8, 0.1]]),
        ("index_0,index_1,prob_0,prob_1|2,0,0.6,0.3|1,2,0.5,0.4", "012", [[0.3, 0.1, 0.6], [0.1, 0.5, 0.4]]),
        (
            "__label__b 0.7 __label__a 0.2|__label__a 0.6 __label__b 0.3",
            ["a", "b", "other"],
            [[0.2, 0.7, 0.1], [0.6, 0.3, 0.1]],
        ),
        (
            '[{"label": "POSITIVE", "score": 0.9}]|[{"label": "POSITIVE", "score": 0.8}]',
            ["NEGATIVE", "POSITIVE"],
            [[0.1, 0.9], [0.2, 0.8]],
        ),
        (
            "label,prediction,score|2,LABEL_1,0.6|0,LABEL_1,0.8",
            ["LABEL_0", "LABEL_1", "LABEL_2"],
            [[0.2, 0.6, 0.2], [0.1, 0.8, 0.1]],
        ),
        ("prediction,probability|0,0.1|0,0.3", "01", [[0.9, 0.1], [0.7, 0.3]]),
        ("prediction,prob_fraud|ok,0.1|fraud,0.7", ["ok", "fraud"], [[0.9, 0.1], [0.3, 0.7]]),
        ("prediction,score|-1,0.2|1,0.6", ["-1", "1"], [[0.8, 0.2], [0.4, 0.6]]),
        ("sex_m,sex_f,score|1,0,0.9|0,1,0.1", "01", [[0.1, 0.9], [0.9, 0.1]]),
        ("V1,V2,pred|0.2,0.8,2|0.7,0.3,1", "12", [[0.2, 0.8], [0.7, 0.3]]),
        ("Iris-a,Iris-b|0.2,0.8", ["Iris-a", "Iris-b"], [[0.2, 0.8]]),
        ('probs|"tensor([0.2, 0.8])"', "01", [[0.2, 0.8]]),
        (
            "inst#,actual,predicted,error,distribution,,id|1,2:b,1:z,+,*0.6,0.4,x|2,2:b,2:b,,0,*1,y",
            "zb",
            [[0.6, 0.4], [0, 1]],
        ),
        (
            '{"probability": {"type": 0, "size": 3, "indices": [0, 2], "values": [0.25, 0.75]}}',
            "012",
            [[0.25, 0, 0.75]],
        ),
    ],
)
def test_scores_worked_by_hand(file, lines, classes, probs):
    pool = read_outputs(file(lines))
    assert pool.classes == tuple(classes)
    np.testing.assert_allclose(pool.probs, probs, atol=1e-6)


@pytest.mark.parametrize(
    ("lines", "cure", "predicted"),
    [
        ("width,weight|2.5,1.5|0.3,0.9", "logits=width,weight", ["width", "weight"]),
        ("cat,dog,emu,label|2.5,1.5,0.1,cat|0.3,0.9,1.2,dog", "logits=cat,dog,emu", ["cat", "emu"]),
        ("cat,dog,flag|0.2,0.8,0|0.7,0.3,0", "probs=cat,dog", ["dog", "cat"]),
        ("sand,clay,score|0.3,0.7,0.9|0.6,0.4,0.1", "probs=score", ["1", "0"]),
        ("a_p0,a_p1,b_p0,b_p1|0.3,0.7,0.9,0.1|0.6,0.4,0.15,0.85", "probs=b_p0,b_p1", ["0", "1"]),
        ("label,score|1,0.9|0,0.8", "predicted=label,confidence=score", ["1", "0"]),
        ("label,score|ham,0.9|spam,0.1", "classes=spam,ham", ["ham", "spam"]),
        (
            "pred,prob_1,prob_2,prob_3|3,0.7,0.2,0.1|1,0.5,0.3,0.2|2,0.9,0.06,0.04",
            "predicted=pred,confidence=prob_1",
            ["3", "1", "2"],
        ),
        ("pred_a,pred_b,prob|x,x,0.9|y,x,0.6|x,y,0.7", "predicted=pred_b", ["x", "x", "y"]),
        ("sand,clay,xgb,target|0.3,0.7,2.5,2.4|0.6,0.4,1.5,1.7", "value=xgb", ["2.5", "1.5"]),
        ("order_id,user_id,prob|1,7,0.2|2,5,0.9", "id=order_id", ["0", "1"]),
    ],
)
def test_two_readings_are_refused_with_the_cure(file, lines, cure, predicted):
    found = inspect_file(path := file(lines))
    assert f"--columns {cure} " in found["error"]
    assert cure in [each["columns"] for each in found["readings"]]
    assert said(read_outputs(path, columns=cure)) == predicted


@pytest.mark.parametrize(
    ("lines", "columns", "message"),
    [
        (
            "image,class,prob|a,cat,0.7|a,dog,0.3|b,cat,0.2|b,dog,0.8",
            None,
            "a row for every class in 'class'",
        ),
        ("pred,prob_a,prob_b|a,0.7,0.3|c,0.7,0.3", None, "line 3: the predicted class 'c' is none of a, b"),
        ("a,b|0.5,0.5", "id=kye", "no column 'kye' for id"),
        ("a,b|0.5,0.5", "lable=a", "Did you mean 'label'"),
        ("a,b|0.5,0.5", "a", "as in id=key"),
    ],
)
def test_refusals(file, lines, columns, message):
    with pytest.raises(FaultsiftError, match=message):
        read_outputs(file(lines), columns=columns)


@pytest.mark.parametrize(
    ("lines", "noted"),
    [
        ("pred,conf|a,0.7|b,0.4|c,0.5", "only the top class's score"),
        ("y_pred|0|1", "predicted classes, with no probabilities"),
        ("prob|0|1|1", "predicted classes, with no probabilities"),
        ("predict,p0,p1|1,0.6,0.4|0,0.9,0.1", "not always the class with the largest score"),
        ("pet,a,b|a,0.9,0.1|b,0.2,0.8|a,0.7,0.3|a,0.4,0.6", "--columns label=pet"),
    ],
)
def test_what_is_inferred_is_noted(file, caplog, lines, noted):
    assert read_outputs(file(lines)).labels is None
    assert noted in caplog.text


@pytest.mark.parametrize(
    ("lines", "classes", "labels"),
    [
        ("prediction,label|0,0|1,-1|2,2|1,-2", "012", [0, -1, 2, -2]),
        ("pred,conf,label|a,0.7,a|b,0.6,-1.0|c,0.5,b", "abc", [0, -1, 1]),
        ("index_0,index_1,prob_0,prob_1,label|2,0,0.6,0.3,-1|1,2,0.5,0.4,1", "012", [-1, 1]),
        ("prediction,score,label|1,0.7,1|1,0.9,-1|1,0.8,0", "01", [1, -1, 0]),
        ("prob_spam,label|0.7,spam|0.1,-1|0.2,ham", ["ham", "spam"], [1, -1, 0]),
        ("prediction,label|-1,-1|1,-1|0,0", ["0", "1", "-1"], [2, 2, 0]),
    ],
)
def test_minus_one_is_no_label_unless_the_model_has_that_class(file, lines, classes, labels):
    pool = read_outputs(file(lines))
    assert (pool.classes, pool.labels.tolist()) == (tuple(classes), labels)


def test_a_table_of_replies(file, caplog):
    lines = "prompt,response,logprob_sum,logprob_min,score,correct|2+2?,4,-3.5,-1,0.9,yes|Hi,=A1,,-2,0.1,no"
    pool = read_outputs(file(lines))
    assert (pool.task, pool.input.tolist(), said(pool)) == ("verdict", ["2+2?", "Hi"], ["4", "=A1"])
    assert (list(pool.signals), pool.labels) == (["logprob_sum", "logprob_min"], None)
    assert pool.grades.correct.tolist() == [1, 0]
    assert read_outputs(file(lines), columns="label=correct").faults.tolist() == [False, True]
    assert list(pool.attributes) == ["score"]
    assert "rankers do not read 'score'" in caplog.text
    expected = read_outputs(file("question,prediction,label|Who?,Ann,Ann Lee|Where?,Rome,Milan"))
    assert (expected.task, expected.labels, list(expected.attributes)) == ("verdict", None, ["label"])


@pytest.mark.parametrize(
    ("lines", "options"),
    [
        ("value,label|2.5,3|-1,-1", {}),
        ("sqm;price;predicted_price|50,5;3;2,5|70;-1;-1", {}),
        ("sand,clay,prediction,actual|0.3,0.7,2.5,3|0.6,0.4,-1,-1", {}),
        ("forecast,actual|2.5,3|-1,-1", {"task": "regression"}),
        ("a,b|2.5,3|-1,-1", {"columns": {"value": "a", "label": "b"}}),
    ],
)
def test_a_regression(file, lines, options):
    pool = read_outputs(file(lines), tolerance=0.25, **options)
    assert (pool.value.tolist(), pool.labels.tolist(), pool.faults.tolist()) == (
        [2.5, -1],
        [3, -1],
        [True, False],
    )


@pytest.mark.parametrize(
    "lines",
    [
        "a,b,age,label|0.9,0.8,31,a;b|0.6,0.2,40,none of these",
        "prob_a,prob_b,a,b|0.9,0.8,1,1|0.6,0.2,0,0",
        '{"scores": {"a": 0.9, "b": 0.8}, "y": ["b", "a"]}|{"scores": {"a": 0.6, "b": 0.2}, "y": []}',
    ],
)
def test_multilabel_scores(file, lines):
    pool = read_outputs(file(lines), task="multilabel", threshold=[0.5, 0.85])
    assert (said(pool), pool.labels.tolist()) == (["a", "a"], [[1, 1], [0, 0]])
    with pytest.raises(FaultsiftError, match="--task multilabel"):
        read_outputs(file(lines))


@pytest.mark.parametrize(("name", "truth"), [("prediction", "3.5"), ("value", "3"), ("y_pred", "{}0")])
def test_shares_that_sum_to_one_never_overrule_a_name(file, name, truth):
    lines = [f"0.{n + 10},0.{90 - n},{n}1,{truth.format(n)}" for n in range(1, 40)]
    pool = read_outputs(file("|".join([f"sand,clay,{name},actual", *lines])))
    assert (pool.task, pool.value[0], list(pool.attributes)) == ("regression", 11, ["sand", "clay"])


@pytest.mark.parametrize(
    ("lines", "former"),
    [
        ("id,cat,dog,value|a,0.9,0.1,30.5|b,0.2,0.8,4.5", "probs=cat,dog"),
        ("prediction,label|0,0|1,-1", "classes=0,1,-1"),
        (",tweet_id,prob|5,901,0.2|3,902,0.7", {"id": [""]}),
    ],
)
def test_a_campaign_without_stored_roles_finds_its_own_reading(file, lines, former):
    pool = read_outputs(path := file(lines), columns=former)
    Campaign(pool, "random", path=path.with_suffix(".campaign.sqlite")).close()
    for _ in range(2):
        with open_campaign(path) as campaign:
            assert (campaign.pool.classes, list(campaign.pool.ids)) == (pool.classes, list(pool.ids))


def test_a_released_campaign_keeps_its_verdicts_on_replies_that_it_held_as_a_repr(file):
    wrapped = [{"choices": [{"message": {"role": "assistant", "content": text}}]} for text in ("4", "5")]
    path = file("|".join(json.dumps({"output": each}) for each in wrapped))
    stored = path.with_suffix(".campaign.sqlite")
    with Campaign(Outputs(output=list(map(repr, wrapped))), "random", path=stored) as campaign:
        campaign.record({"1": "fail"})
    with closing(sqlite3.connect(stored)) as database, database:  # as an upgrade leaves it
        database.execute("DELETE FROM settings WHERE name = 'contents'")
    with pytest.raises(FaultsiftError, match="other predictions"):
        Campaign(Outputs(output=["4", "6"]), path=stored)
    with open_campaign(path) as campaign:
        assert (said(campaign.pool), [each.id for each in campaign.labels()]) == (["4", "5"], ["1"])


@pytest.mark.parametrize(
    ("index", "ids"), [("0 1", ["901", "902"]), ("7 3", ["901", "902"]), ("a b", ["a", "b"])]
)
def test_a_numeric_index_yields_to_a_named_id(file, index, ids):
    lines = ",tweet_id,prob|{},901,0.2|{},902,0.7".format(*index.split())
    assert read_outputs(file(lines)).ids.tolist() == ids


def test_an_index_beside_several_named_ids_is_noted(file, caplog):
    assert read_outputs(file(",tweet_id,user_id,prob|4,901,7,0.2|2,902,8,0.7")).ids.tolist() == ["4", "2"]
    assert "--columns id=tweet_id" in caplog.text


def test_our_own_file_takes_a_tolerance_and_no_roles(tmp_path):
    Outputs(value=[1.0], labels=[3.0], tolerance=5).save(path := tmp_path / "pool.parquet")
    assert read_outputs(path, tolerance=1).faults.tolist() == [True]
    for wrong in ({"threshold": 0.5}, {"task": "verdict"}, {"columns": "label=value"}):
        with pytest.raises(FaultsiftError, match=r"pool\.parquet.*Leave"):
            read_outputs(path, **wrong)


def test_attributes_keep_their_types_and_are_stored(file, tmp_path):
    read_outputs(file("zip;n;x;ok;prob|01234;1;0,5;true;0,2|99999;;1;false;0,7")).save(
        tmp_path / "pool.parquet"
    )
    kept = read_outputs(tmp_path / "pool.parquet").content.frames["attributes"].to_pydict()
    assert kept == {"zip": ["01234", "99999"], "n": [1, None], "x": [0.5, 1.0], "ok": [True, False]}
    assert list(read_outputs(file("a,b,prob|1,2,0.5"), columns="ignore=a").attributes) == ["b"]


def test_later_chunks_bring_classes_and_types(file, monkeypatch):
    monkeypatch.setattr(checks, "_CHUNK_ROWS", 16)
    chunks = list(iter_outputs(file("pred,conf,n|" + "a,0.9,1|b,0.8,2|" * 8 + "c,0.7,many")))
    assert [(chunk.classes, chunk.attributes.n[0]) for chunk in chunks] == [
        (("a", "b", "c"), n) for n in ("1", "many")
    ]


def test_data_frames():
    frame = pd.DataFrame({"p0": [0.9, 0.2], "p1": [0.1, 0.8], "when": pd.to_datetime(["2024-01-01"] * 2)})
    pool = read_outputs(frame.set_axis(pd.Index([5, 7], name="key")).assign(truth=[1, None]))
    assert (pool.ids.tolist(), said(pool), pool.labels.tolist()) == (["5", "7"], ["0", "1"], [1, -1])
    assert pool.attributes.when.tolist() == frame.when.tolist()
    assert read_outputs(pa.table({"z": [[0.0, 1.5]]}), columns={"logits": "z"}).logits.tolist() == [[0, 1.5]]


def test_inspect(cli, file):
    path = file("key,predict,p1,p2,age,idx|a,2,0.4,0.6,31,0|b,1,0.7,0.3,40,1")
    found = cli("inspect", path, "--columns", "id=key,probs=p*", "--json").json()
    assert [each["role"] for each in found["columns"]] == [
        "id",
        "predicted",
        "probs",
        "probs",
        "attributes",
        "ignore",
    ]
    assert found["first_rows"][0] == {"id": "a", "predicted": "2", "confidence": pytest.approx(0.6)}
    assert "2 classes: 1, 2" in cli("inspect", path).out
    refused = cli("inspect", file("a,b|2.5,1.5"))
    assert (refused.code, "--columns logits=a,b" in refused.err) == (1, True)
