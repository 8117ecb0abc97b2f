import numpy as np
import pandas as pd
import pytest

import faultsift as fs
from faultsift.ranking import RANKERS
from faultsift.ranking.streaming import rank_file
from tests.pools import made_up

POOL = fs.Outputs(
    probs=[[0.9, 0.1], [0.4, 0.6], [0.8, 0.2], [0.3, 0.7]], ids=["a", "007", 7, "=A1"], classes=["cat", "dog"]
)


def test_the_columns():
    ranked = fs.rank(POOL, "maxp", budget=3)
    assert ranked.to_dict("list") == {
        "rank": [1, 2, 3],
        "id": ["007", "=A1", "7"],
        "predicted": ["dog", "dog", "cat"],
        "score": pytest.approx([0.4, 0.3, 0.2]),
    }
    assert fs.rank(POOL, "random")["score"].isna().all()


def test_labelled_inputs_are_left_out():
    assert fs.rank(POOL, "gini", labels={"007": "cat", 7: 1, "a": None})["id"].tolist() == ["=A1", "a"]
    assert fs.rank(POOL, labels=dict.fromkeys(POOL.ids, "cat")).empty


def test_the_pools_own_labels_are_ignored_and_it_says_so(caplog):
    pool = made_up()
    assert fs.rank(pool).equals(fs.rank(pool.without_labels()))
    assert caplog.text.count("own labels are ignored") == 1


def test_per_class_takes_the_best_of_each_class():
    assert fs.rank(POOL, "gini:per-class")["id"].tolist() == ["7", "007", "a", "=A1"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "gnii"}, "Did you mean 'gini'"),
        ({"method": "dsa"}, "dsa needs a labelled reference"),
        ({"method": "dsa", "reference": made_up(classes=2)}, "trace.*which the pool lacks"),
        ({"reference": made_up()}, "reference has 3 classes and the pool 2"),
        ({"reference": POOL}, "reference has no labels"),
        ({"method": None}, "named by text"),
        ({"labels": pd.DataFrame({"id": ["a"], "label": ["cat"]})}, "labels must map ids"),
        ({"budget": -1}, "budget must be at least 0"),
        ({"labels": ["cat"]}, "labels must map ids"),
        ({"labels": {"z": "cat"}}, "No input has the id 'z'"),
        ({"labels": {7: "cat", "7": "dog"}}, "twice"),
        ({"pool": np.eye(2)}, "pool must be an Outputs table"),
        ({"pool": fs.Outputs(value=[1.0, 2.0])}, "regression"),
    ],
)
def test_bad_arguments_are_refused_by_name(arguments, message):
    with pytest.raises(fs.FaultsiftError, match=message):
        fs.rank(**{"pool": POOL, **arguments})


def test_a_reference_with_other_class_names_is_noted(caplog):
    fs.rank(POOL, "gini", reference=made_up(classes=2))
    assert "classes (0, 1) are taken to be the pool's (cat, dog)" in caplog.text


def test_layers_as_plain_arrays_are_refused():
    with pytest.raises(fs.FaultsiftError, match="layers must be a Layers object"):
        fs.Outputs(probs=np.eye(2), layers=[np.eye(2)])


def test_a_reference_with_another_trace_width_is_refused():
    pool = made_up()
    with pytest.raises(fs.FaultsiftError, match="trace width of 2 and the pool of 6"):
        fs.rank(pool, reference=fs.Outputs(logits=pool.logits, trace=pool.trace[:, :2], labels=pool.labels))


@pytest.mark.parametrize("method", ["gini", "entropy", "margin", "maxp", "gini-entropy"])
@pytest.mark.parametrize("budget", [0, 9, 140, None])
@pytest.mark.parametrize("labels", [{}, {"x3": 0, "x70": 1}])
def test_streaming_gives_what_ranking_in_memory_gives(tmp_path, method, budget, labels):
    probs = fs.Outputs(logits=made_up(150).logits.round()).probs  # many ties
    for part in range(3):
        rows = np.arange(part * 50, part * 50 + 50)
        fs.Outputs(probs=probs[rows], ids=[f"x{row}" for row in rows]).save(tmp_path / f"{part}.parquet")
    (file := tmp_path / "labels.csv").write_text("id,label\nx3,0\nx70,1\n")
    expected = fs.rank(fs.read_outputs(tmp_path), method, labels, budget=budget, seed=4)
    streamed = rank_file(
        RANKERS.create(method), tmp_path, file if labels else None, None, budget=budget, seed=4
    )
    assert {name: column.tolist() for name, column in streamed.items()} == expected.to_dict("list")
