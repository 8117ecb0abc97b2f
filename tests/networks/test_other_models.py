"""Functions, estimators and tables; regressions and multi-label heads; shards."""

import numpy as np
import pandas as pd
import pytest
import torch
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from torch import nn

import faultsift as fs
from faultsift.datasets.examples import Examples
from faultsift.datasets.tables import table_view
from faultsift.networks.inference.capture import Capture
from tests.networks.hub_models import TEXTS, tiny, tokenizer
from tests.networks.test_capture import IMAGES, assert_close, make_net, plainly, write_folder

X = IMAGES[:, 0, 0, :3]
FRAME = pd.DataFrame({"age": np.arange(12) * 5.0, "town": list("aabc") * 3})
LATE = np.where(np.arange(12) % 5 < 2, "late", "paid")
MANY = (X > 0.5).astype(int)


def fitted():
    columns = make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough")
    return make_pipeline(columns, LogisticRegression()).fit(FRAME, LATE)


def test_a_function_may_give_probabilities_logits_values_or_columns(caplog):
    assert_close(fs.capture(lambda x: x / x.sum(1, keepdims=True), X).probs, X / X.sum(1, keepdims=True))
    assert_close(fs.capture(lambda x: torch.tensor(x * 9 - 4), X, batch_size=5).logits, X * 9 - 4)
    assert "read as logits" in caplog.text
    assert fs.capture(lambda x: pd.DataFrame({"no": x[:, 0], "yes": 1 - x[:, 0]}), X).classes == ("no", "yes")
    assert_close(fs.capture(lambda x: x, X, task="multilabel").probs, X)
    pool = fs.capture(lambda texts: list(map(len, texts)), ["a", "abc"], labels=[1.4, 2], tolerance=0.5)
    assert (pool.value.tolist(), pool.faults.tolist()) == ([1, 3], [False, True])
    pool = fs.capture(lambda texts: {"output": texts, "signals": {"cost": [1, None]}}, ["a", "b"])
    assert (pool.output.tolist(), pool.signals["cost"].isna().tolist()) == (["a", "b"], [False, True])


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x.argmax(1), "one whole number"),
        (lambda x: x[:, 0] * 50, "--tolerance"),
        (lambda x: x[0], "a row for each input"),
        (lambda x: None, "a row for each input"),
        (lambda x: {"answer": x}, "Use the keys"),
        (lambda x: x.missing, "AttributeError"),
        (3, "not a torch module or a function"),
    ],
)
def test_a_functions_mistakes_are_named(function, message):
    with pytest.raises(fs.FaultsiftError, match=message):
        fs.capture(function, X)


def test_a_tolerance_makes_one_output_a_regression():
    net = nn.Sequential(nn.Linear(3, 1))
    values = plainly(net, X)[:, 0]
    pool = fs.capture(net, Examples(X, range(12), values=values + np.arange(12) % 2), tolerance=0.5)
    assert_close(pool.value, values)
    assert_close(pool.trace, X)
    assert pool.faults.tolist() == [False, True] * 6


def test_subfolders_are_no_labels_for_a_regression(tmp_path):
    pool = fs.capture(
        lambda images: images.mean((1, 2, 3)), write_folder(tmp_path, ["cat/a.png"]), tolerance=1
    )
    assert (pool.labels, pool.value[0]) == (None, pytest.approx(IMAGES[0].mean()))


@pytest.mark.parametrize("ending", [nn.Identity(), nn.Sigmoid()])
def test_a_multi_label_head_keeps_each_class_on_its_own(ending):
    net = nn.Sequential(nn.Linear(3, 3), ending)
    pool = fs.capture(
        net, X, task="multilabel", threshold=0.4, labels=pd.DataFrame(MANY, columns=list("abc"))
    )
    probs = 1 / (1 + np.exp(-plainly(net, X, upto=1)))
    assert_close(pool.probs, probs)
    assert (pool.classes, pool.labels.tolist()) == (tuple("abc"), MANY.tolist())
    np.testing.assert_array_equal(pool.predicted, probs >= 0.4)


def test_a_transformers_model_declares_its_task():
    options = {"problem_type": "multi_label_classification", "id2label": dict(enumerate("abc"))}
    model = tiny("bert", "ForSequenceClassification", **options)
    pool = fs.capture(model, TEXTS[:2], preprocess=tokenizer(), labels=[["a", "c"], []])
    assert (pool.task, pool.labels.tolist()) == ("multilabel", [[1, 0, 1], [0, 0, 0]])
    model = tiny("bert", "ForSequenceClassification", problem_type="regression", num_labels=1)
    assert fs.capture(model, TEXTS[:2], preprocess=tokenizer(), labels=[1.5, -1]).labels.tolist() == [1.5, -1]


@pytest.mark.parametrize(
    "model", [DecisionTreeClassifier(), OneVsRestClassifier(LogisticRegression()), xgboost.XGBClassifier()]
)
def test_an_estimator_of_many_labels_is_recognised(model):
    pool = fs.capture(model.fit(X, MANY), X, labels=MANY)
    assert pool.task == "multilabel"
    np.testing.assert_array_equal(pool.predicted, model.predict(X))


@pytest.mark.parametrize("model", [LinearRegression(), xgboost.XGBRegressor(n_estimators=2)])
def test_a_regressor_gives_values(model):
    pool = fs.capture(model.fit(FRAME[["age"]], X[:, 0]), FRAME.assign(target=X[:, 0]))
    assert_close(pool.value, model.predict(FRAME[["age"]]))
    assert_close(pool.labels, X[:, 0])
    assert (pool.encoded.shape, list(pool.attributes)) == ((12, 1), ["age", "town"])


@pytest.mark.parametrize(
    "model", [FixedThresholdClassifier(LogisticRegression(), threshold=0.9), LinearSVC()]
)
def test_the_prediction_is_the_models_own(model):
    pool = fs.capture(model.fit(X, LATE), X)
    assert pool.task.show_outputs(pool) == model.predict(X).tolist()


def test_columns_may_be_numbered():
    model = xgboost.XGBClassifier(n_estimators=2).fit(pd.DataFrame(X), MANY[:, 0])
    assert_close(fs.capture(model, pd.DataFrame(X)).probs, model.predict_proba(X))


def test_a_pipeline_of_words_gets_a_frames_texts():
    model = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(["good", "bad"], [1, 0])
    frame = pd.DataFrame({"review": ["good", "bad"], "stars": [5, 1]}, pd.Index(["u", "v"], name="key"))
    for data in (frame, frame["review"]):
        pool = fs.capture(model, data)
        assert (pool.ids.tolist(), pool.predicted.tolist()) == (["u", "v"], [1, 0])


def test_a_table_is_standardised_and_one_hot():
    frame = pd.DataFrame(
        {"n": [1, 3, None, None], "same": 0.1, "c": ["b", "a", "a", "b"], "free": list("wxyz")}
    )
    view, names = table_view(frame.assign(day=pd.to_datetime(["2020-01-01", "2020-01-03"] * 2)))
    assert names == ["n", "n is missing", "same", "c=a", "c=b", "day"]
    assert_close(view.T, [[-1, 1, 0, 0], [0, 0, 1, 1], [0] * 4, [0, 1, 1, 0], [1, 0, 0, 1], [-1, 1, -1, 1]])


def test_a_frames_label_and_id_reach_neither_the_model_nor_the_view():
    pool = fs.capture(fitted(), FRAME.assign(id=list("abcdefghijkl"), label=LATE, note=np.arange(12)))
    assert_close(pool.probs, fitted().predict_proba(FRAME))
    assert_close(pool.encoded, table_view(FRAME)[0])
    assert (pool.ids[1], pool.task.show_all(pool.labels)) == ("b", list(LATE))
    pd.testing.assert_frame_equal(pool.attributes, FRAME.assign(note=np.arange(12)))


def test_a_named_index_gives_the_ids_and_another_a_note(caplog):
    assert fs.capture(fitted(), FRAME[3:].rename_axis("customer")).ids[0] == "3"
    assert fs.capture(fitted(), FRAME).ids[0] == "0"
    assert "index" not in caplog.text
    assert fs.capture(fitted(), FRAME[3:]).ids[0] == "0"
    assert "index is dropped" in caplog.text


@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ","}])
def test_a_file_of_features_gives_what_its_frame_gives(cli, tmp_path, dialect):
    frame = FRAME.assign(key=[f"00{row}" for row in range(12)], paid=LATE)
    frame.to_csv(tmp_path / "t.csv", index=False, **dialect)
    files = ["--data", tmp_path / "t.csv", "--out", tmp_path / "pool.parquet"]
    assert cli("capture", "--model", f"{__name__}:fitted", *files, "--columns", "id=key,label=paid").code == 0
    pool = fs.read_outputs(tmp_path / "pool.parquet")
    assert_close(pool.probs, fitted().predict_proba(FRAME))
    assert (pool.ids[7], pool.task.show_all(pool.labels)) == ("007", list(LATE))


def joined_shards(folder, model, data, count, **options):
    files = [folder / f"{number}-of-{count}.parquet" for number in range(count)]
    sizes = [Capture.of(model, data, shard=(n, count), **options).save(file) for n, file in enumerate(files)]
    assert max(sizes) - min(sizes) <= 1
    return fs.Outputs.concatenate(
        fs.read_outputs(file) for file, size in zip(files, sizes, strict=True) if size
    )


@settings(max_examples=6)
@given(st.integers(1, 5), st.sampled_from([2, 1025, 2100]))
def test_the_shards_of_a_file_are_the_whole(tmp_path_factory, count, rows):
    folder = tmp_path_factory.mktemp("shards")
    texts = [f"text {row}" for row in range(rows)]
    (folder / "t.csv").write_text("\n".join(["text", *texts]))
    pool = joined_shards(folder, lambda texts: texts, folder / "t.csv", count)
    assert (pool.ids.tolist(), pool.output.tolist()) == (list(map(str, range(rows))), texts)


def test_the_shards_of_a_folder_or_a_frame_are_the_whole(tmp_path):
    photos = write_folder(tmp_path / "photos", ["cat/a.png", "dog/b.png", "emu/c.png"])
    for model, data in [(make_net(), photos), (fitted(), FRAME.assign(label=LATE))]:
        whole, pool = fs.capture(model, data), joined_shards(tmp_path, model, data, 4)
        pd.testing.assert_frame_equal(pool.to_pandas(), whole.to_pandas(), atol=1e-6)
        np.testing.assert_array_equal(pool.encoded, whole.encoded)
