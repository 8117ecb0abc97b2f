"""Files that would give a wrong verdict if they were taken as they first appear."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest

from faultsift.core.errors import FaultsiftError
from faultsift.labelling.campaign import Campaign
from faultsift.labelling.from_files import open_campaign
from faultsift.outputs.exchange.labels import read_labels
from faultsift.outputs.read import read_outputs
from faultsift.outputs.readers.options import parse_threshold
from faultsift.outputs.table import Outputs

REPLIES = {"id": ["a", "b"], "prompt": ["Red fruit?", "Blue one?"], "reply": ["A cherry.", "A lemon."]}
VERDICTS = ["pass", "fail"]


@pytest.fixture
def file(tmp_path):
    def write(content, name="pool.csv"):
        text = content if isinstance(content, str) else pd.DataFrame(content).to_csv(index=False)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def cures(flag, read):
    with pytest.raises(FaultsiftError) as refusal:
        read()
    return [shlex.split(each)[0] for each in re.findall(rf"{flag} ('[^']+'|\S+)", str(refusal.value))]


@pytest.mark.parametrize("name", ["judge.label", "grader.label", "autorater_verdict"])
def test_a_judges_verdict_is_a_label_only_on_the_users_word(file, name):
    path = file(REPLIES | {name: VERDICTS})
    pool = read_outputs(path)
    assert (pool.labels, pool.grades[name].tolist()) == (None, [1, 0])
    labels = file({"id": REPLIES["id"], name: VERDICTS}, "labels.csv")
    with pytest.raises(FaultsiftError, match="people's answers"):
        read_labels(labels, pool)
    assert read_labels(labels, pool, columns={"label": name}) == {"a": 0, "b": 1}
    assert read_outputs(path, columns={"label": name}).faults.tolist() == [False, True]


@pytest.mark.parametrize(
    "beside",
    [{"verdict": VERDICTS, "judge_model": "m"}, {"label": VERDICTS, "score": [1, 0], "explanation": "So."}],
)
def test_the_only_verdicts_beside_a_judges_traces_need_an_author(file, beside):
    path = file(REPLIES | beside)
    graded, labelled = (read_outputs(path, columns=c) for c in cures("--columns", lambda: read_outputs(path)))
    assert (graded.labels, graded.grades.to_numpy().ravel().tolist()) == (None, [1, 0])
    assert labelled.faults.tolist() == [False, True]


@pytest.mark.parametrize("judge", [{"judge": ["pass", "pass"]}, {"judge_score": [4, 5]}])
def test_labels_beside_a_judges_own_verdicts_are_peoples(file, judge):
    pool = read_outputs(file(REPLIES | {"label": VERDICTS, "judge_model": "m"} | judge))
    assert pool.faults.tolist() == [False, True]


@pytest.mark.parametrize("rows", ["a;2.753;2.766\nb;771;739", "a;2753,5;2.766\nb;771;739"])
def test_a_dot_among_semicolons_may_be_a_thousands_mark(file, rows):
    with pytest.raises(FaultsiftError, match=r"line 2: '2\.7..' may have a decimal or a thousands mark"):
        read_outputs(file(f"id;prediction;actual\n{rows}\n"), tolerance=100)


@pytest.mark.parametrize(
    ("rows", "truth"),
    [
        ("id;actual\na;2.766\nb;739,5", [2766, 739.5]),
        ("id;actual\na;2.050,85\nb;739", [2050.85, 739]),
        ("id;actual\na;2.766\nb;0.739", [2.766, 0.739]),
        ("id,actual\na,2.766\nb,739", [2.766, 739]),
    ],
)
def test_a_labels_files_numbers_follow_their_columns_mark(file, rows, truth):
    pool = Outputs(value=[1, 2], ids=["a", "b"], tolerance=1)
    assert list(read_labels(file(rows), pool).values()) == truth
    with pytest.raises(FaultsiftError, match=r"line 2: .* thousands mark"):
        read_labels(file("id;actual\na;2.766\nb;739"), pool)


def test_a_class_called_average_is_no_summary(file):
    assert len(read_outputs(file("predicted,confidence\naverage,0.7\ngood,0.9\naverage,0.8\n"))) == 3


@pytest.mark.parametrize("names", ["predicted_price,actual_price", "Predicted (EUR),Actual (EUR)"])
def test_the_truth_of_what_is_predicted(file, names):
    assert read_outputs(file(f"{names}\n1.5,2.5\n")).labels.tolist() == [2.5]


@pytest.mark.parametrize("form", ["${}.50", "{},50 €"])
def test_sums_of_money_are_not_taken_for_classes(file, form):
    path = file({"prediction": [form.format(n) for n in range(30)]})
    (cure,) = cures("--columns", lambda: read_outputs(path))
    assert len(read_outputs(path, columns=cure).classes) == 30


def test_multilabel_percentages_are_not_sent_to_logits(file):
    with pytest.raises(FaultsiftError, match="percentages, divide"):
        read_outputs(file("prob_a,prob_b\n63,80\n"), task="multilabel")


def test_rows_two_lists_deep_are_offered(file):
    suites = [{"cases": [{"prompt": f"{n}{m}?", "reply": "No."} for m in "abc"]} for n in "12"]
    path = file(json.dumps({"owners": [{"name": "x"}], "suites": suites}), "run.json")
    assert len(read_outputs(path, rows=cures("--rows", lambda: read_outputs(path))[-1])) == 6


def test_a_bare_threshold_is_not_given_to_the_usual_class(file, caplog):
    fraud = np.array([0.05, 0.2, 0.01, 0.6])
    path = file({"prob_fraud": fraud, "prob_ok": 1 - fraud})
    cure = cures("--threshold", lambda: read_outputs(path, threshold=0.1))[0]
    for pool in (
        read_outputs(path, threshold=parse_threshold(cure)),
        read_outputs(file({"prob_ok": 1 - fraud, "prob_fraud": fraud}), threshold=0.1),
    ):
        assert pool.task.show_outputs(pool) == ["ok", "fraud", "ok", "fraud"]
    assert "'fraud' is predicted from 0.1" in caplog.text


def week(seed, size=3000):
    """A good model of a rare class, with ids and scores alone; and the truth."""
    rng = np.random.default_rng(seed)
    truth = rng.random(size) < 0.07
    scores = 1 / (1 + np.exp(-rng.normal(np.where(truth, 2, -5), 1.5)))
    return Outputs(probs=scores, classes=["ok", "fraud"]), np.where(truth, "fraud", "ok")


@pytest.mark.parametrize("seed", range(3))
def test_another_weeks_labels_are_refused(file, seed):
    (pool, truth), (_, others) = week(seed), week(seed + 9)
    assert len(read_labels(file({"id": pool.ids, "label": truth}), pool)) == len(pool)
    path = file({"id": pool.ids, "label": others})
    with pytest.raises(FaultsiftError, match="another pool's"):
        read_labels(path, pool)
    assert len(read_labels(path, pool, match="id")) == len(pool)


@pytest.mark.parametrize("seed", range(3))
def test_another_weeks_batch_of_a_rare_class_is_refused(file, seed):
    (pool, truth), (other, _) = week(seed), week(seed + 9)
    rows = np.argsort(-pool.probs[:, 1])[:400]
    path = file({"id": rows, "predicted": pool.task.show_outputs(pool, rows), "label": truth[rows]})
    assert len(read_labels(path, pool)) == 400
    with pytest.raises(FaultsiftError, match="about other inputs"):
        read_labels(path, other)


def test_a_campaign_that_counted_a_row_of_means_still_opens(file):
    path = file("id,prob\na,0.2\nb,0.6\nAverage,0.4\n")
    Campaign(read_outputs(path, rows="*"), "random", path=path.with_suffix(".campaign.sqlite")).close()
    for _ in range(2):
        with open_campaign(path) as campaign:
            assert (len(campaign.pool), len(read_outputs(path))) == (3, 2)
