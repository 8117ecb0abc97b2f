"""A pool's predictions are the estimator's own, or the estimator is refused by name."""

import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble, multiclass, multioutput
from sklearn.base import is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.svm import SVC, LinearSVC
from sklearn.utils import all_estimators, get_tags

import faultsift as fs

pytestmark = pytest.mark.filterwarnings("ignore")

RNG = np.random.default_rng(0)
X = RNG.random((60, 3))
NOISY = X + RNG.normal(0, 0.2, X.shape)
CLASSES = {
    "two": (NOISY[:, 0] > 0.5).astype(int),
    "three": NOISY.argmax(axis=1),
    "four names": np.array(list("dcba"))[(NOISY[:, :2] > 0.5) @ [1, 2]],
    "many labels": (NOISY > 0.5).astype(int),
    "many targets": (NOISY * 3).clip(0, 2).astype(int),
}
VALUES = {"value": NOISY.sum(axis=1) + 1, "many targets": NOISY[:, :2] + 1}
CHEAP = {"n_estimators": 4, "max_iter": 3, "cv": 2, "n_components": 1, "Cs": 2, "max_subpopulation": 20}


def wrappers():
    for inner in (LogisticRegression(), LinearSVC()):
        tuned = FixedThresholdClassifier(inner, threshold=0.6)
        yield from (tuned, TunedThresholdClassifierCV(inner, cv=2, thresholds=5))
        for each in (inner, tuned):
            yield from (multioutput.MultiOutputClassifier(each), multioutput.ClassifierChain(each))
            yield multiclass.OneVsRestClassifier(each)
        yield from (multiclass.OneVsOneClassifier(inner), multiclass.OutputCodeClassifier(inner))
        yield from (CalibratedClassifierCV(inner, cv=2), ensemble.VotingClassifier([("a", inner)]))
        yield ensemble.StackingClassifier([("a", inner)], final_estimator=inner, cv=2)
    pairwise = SVC(decision_function_shape="ovo")
    yield from (pairwise, make_pipeline(StandardScaler(), pairwise), GridSearchCV(pairwise, {"C": [1]}, cv=2))
    yield from (SelfTrainingClassifier(LogisticRegression()), TransformedTargetRegressor(Ridge()))
    yield from (multioutput.MultiOutputRegressor(Ridge()), multioutput.RegressorChain(Ridge()))
    yield from (
        ensemble.VotingRegressor([("a", Ridge())]),
        ensemble.StackingRegressor([("a", Ridge())], cv=2),
    )
    for kind in ("Classifier", "RFClassifier", "Regressor", "RFRegressor"):
        yield getattr(xgboost, f"XGB{kind}")(n_estimators=2)
    yield xgboost.XGBClassifier(n_estimators=2, objective="binary:hinge")


def estimators():
    wrapped = list(wrappers())
    yield from wrapped
    for _, kind in all_estimators(["classifier", "regressor"]):
        if kind not in map(type, wrapped) or kind is SVC:
            model = kind()
            yield model.set_params(**{name: CHEAP[name] for name in CHEAP.keys() & model.get_params(False)})


@pytest.mark.parametrize("model", estimators(), ids=lambda model: type(model).__name__)
def test_every_estimator_gives_its_own_predictions_or_is_refused(model):
    inputs, fitted = X if get_tags(model).input_tags.two_d_array else X[:, 0], 0
    for kind, truth in (CLASSES if is_classifier(model) else VALUES).items():
        try:
            said = model.fit(inputs, truth).predict(inputs)
        except (ValueError, TypeError, IndexError, NotImplementedError):  # not a kind of target that it takes
            continue
        fitted += 1
        if said[0].size > 1 and kind != "many labels" and not np.isin(said, (0, 1)).all():
            with pytest.raises(fs.FaultsiftError, match=f"{type(model).__name__} .* targets"):
                fs.capture(model, inputs)
            continue
        pool = fs.capture(model, inputs)
        if kind == "value":
            np.testing.assert_allclose(pool.value, said.ravel(), rtol=1e-6)
        elif said.ndim == 2:
            np.testing.assert_array_equal(pool.predicted, said)
        else:
            assert pool.task.show_outputs(pool) == list(map(str, said))
    assert fitted


def test_thresholds_for_many_labels_survive_the_file(tmp_path):
    truth = CLASSES["many labels"]
    tuned = FixedThresholdClassifier(LogisticRegression(), threshold=0.6)
    model = multioutput.MultiOutputClassifier(tuned).fit(X, truth)
    pool = fs.capture(model, X, labels=truth, path=tmp_path / "pool.parquet")
    np.testing.assert_array_equal(pool.faults, (model.predict(X) != truth).any(axis=1))
    np.testing.assert_allclose(pool.probs.T, [part[:, 1] for part in model.predict_proba(X)], atol=1e-6)
    np.testing.assert_array_equal(fs.capture(model, X, threshold=0.3).predicted, pool.probs >= 0.3)


def test_scores_for_pairs_of_classes_become_scores_for_classes():
    model = SVC(decision_function_shape="ovo").fit(X, CLASSES["three"])
    expected = SVC().fit(X, CLASSES["three"]).decision_function(X)
    np.testing.assert_allclose(fs.capture(model, X).logits, expected, atol=1e-6)
    assert model.decision_function_shape == "ovo"


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (KMeans(2, n_init=1), "is neither"),
        (GaussianMixture(2), "is neither"),
        (make_pipeline(BayesianGaussianMixture(n_components=2, tol=1)), "is neither"),
        (ensemble.IsolationForest(n_estimators=2), "is neither"),
        (xgboost.XGBClassifier(n_estimators=9, objective="binary:logitraw"), "gives probabilities outside"),
    ],
)
def test_other_estimators_are_refused_by_name(model, reason):
    with pytest.raises(fs.FaultsiftError, match=f"{type(model).__name__} {reason}"):
        fs.capture(model.fit(X, CLASSES["two"]), X)


def test_an_estimators_own_classes_cannot_be_put_in_another_order():
    model = LogisticRegression().fit(X, np.where(X[:, 0] > 0.5, "spam", "ham"))
    with pytest.raises(fs.FaultsiftError, match="in the order ham, spam"):
        fs.capture(model, X, classes=["spam", "ham"])
    assert fs.capture(model, X, classes=["good", "bad"]).classes == ("good", "bad")


def test_a_prediction_that_is_no_class_stops_the_capture():
    class Spam:
        def predict_proba(self, rows):
            return np.c_[1 - rows[:, 0], rows[:, 0]]

        def predict(self, rows):
            return np.where(rows[:, 0] > 0.9, "spam", "ham")

    with pytest.raises(fs.FaultsiftError, match="Spam predicts ham"):
        fs.capture(Spam(), X)
    np.testing.assert_array_equal(fs.capture(Spam(), X, classes=["ham", "spam"]).predicted, X[:, 0] > 0.9)
    Spam.predict = Spam.predict_proba
    np.testing.assert_array_equal(fs.capture(Spam(), X).predicted, X[:, 0] > 0.5)


REVIEWS = pd.DataFrame({"review": ["good film", "bad film"] * 4, "label": ["glad", "sad"] * 4})


def words(*first):
    return make_pipeline(*first or [TfidfVectorizer()], LinearSVC())


@pytest.mark.parametrize(
    "model",
    [
        CalibratedClassifierCV(words(), cv=2),
        GridSearchCV(words(), {"linearsvc__C": [1]}, cv=2),
        FixedThresholdClassifier(GridSearchCV(words(), {"linearsvc__C": [1]}, cv=2)),
        FrozenEstimator(words().fit(REVIEWS.review, REVIEWS.label)),
        ensemble.VotingClassifier([("a", words())]),
        words(FunctionTransformer(list), make_union(TfidfVectorizer())),
    ],
)
def test_a_wrapped_pipeline_of_words_gets_a_tables_texts(tmp_path, model):
    model.fit(REVIEWS.review, REVIEWS.label)
    REVIEWS.to_csv(tmp_path / "t.csv", index=False)
    for data in (REVIEWS, tmp_path / "t.csv"):
        pool = fs.capture(model, data)
        assert pool.task.show_outputs(pool) == list(model.predict(REVIEWS.review))
        assert (pool.input.tolist(), pool.faults.sum()) == (list(REVIEWS.review), 0)


SHOPS = pd.DataFrame(
    {
        "town": pd.Categorical(["z", "b", None, "a"] * 6, categories=list("zcba")),
        "floor": pd.Categorical([3, None, 7] * 8),
        "code": pd.Categorical(["1", "10"] * 12),
    }
)


def boosted():
    model = xgboost.XGBClassifier(n_estimators=3, enable_categorical=True, min_child_weight=0)
    return model.fit(SHOPS, (SHOPS.town == "b") | (SHOPS.floor == 7))


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_xgboost_gets_its_categories_from_a_file(cli, tmp_path, form):
    data = tmp_path / f"t.{form}"
    command = ["capture", "--model", f"{__name__}:boosted", "--data", data, "--out", tmp_path / "p.parquet"]
    getattr(SHOPS[1:4], f"to_{form}")(data, index=False)
    assert cli(*command).code == 0
    expected = boosted().predict_proba(SHOPS[1:4])
    np.testing.assert_allclose(fs.read_outputs(tmp_path / "p.parquet").probs, expected, atol=1e-6)
    getattr(SHOPS.assign(town="Oslo"), f"to_{form}")(data, index=False)
    assert "town holds Oslo" in cli(*command).err
