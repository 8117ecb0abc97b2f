"""The repair study on an estimator, against fitting it by hand."""

import numpy as np
import pytest

from faultsift.core.errors import FaultsiftError
from faultsift.datasets.dataset import load_split
from faultsift.reporting.section import Section
from faultsift.studies.repair.study import RepairStudy
from faultsift.studies.subjects.models import boosting
from faultsift.studies.subjects.params import DatasetParams, ReadySubjectParams
from faultsift.studies.subjects.plan import Subjects
from tests.studies.runner import execute


def plan(start=300, fit=True):
    subject = ReadySubjectParams(
        dataset="digits",
        model="faultsift.studies.subjects.models:boosting",
        fit=fit,
        pools={"clean": {"size": 300}, "held-out": {"start": start}},
    )
    data = DatasetParams(source="digits:table", train=60, validation=10, test=800)
    subjects = Subjects({"digits": data}, {"trees": subject}, [0])
    return RepairStudy(trials=[{"subject": "trees"}], rivals=["margin", "deeprank"]).plan(subjects)


def test_the_gains_are_those_of_fitting_to_the_chosen_inputs(tmp_path):
    gains = Section.load(execute(job := plan(), tmp_path)).metrics["clean"]
    assert set(gains) == {"repair", "repair, with guesses", "random", "margin"}
    data = execute(job.inputs["deeprank_retrain/trees-clean"].inputs["data"], tmp_path)
    train, test = load_split(data, "train"), load_split(data, "test")

    def accuracy(rows):
        model = boosting().fit(
            np.vstack([train.inputs, test.inputs[rows]]), np.append(train.labels, test.labels[rows])
        )
        return 100 * model.score(test.inputs[300:], test.labels[300:])

    with np.load(execute(job.inputs["repair_choose/trees-clean"], tmp_path) / "orders.npz") as orders:
        rows = orders["repair"][0]
    assert len(set(rows)) == 30
    assert gains["repair"] == pytest.approx(accuracy(rows) - accuracy(rows[:0]))


def test_inputs_that_are_trained_on_cannot_measure_the_gain(tmp_path):
    with pytest.raises(FaultsiftError, match="shares inputs with the held-out one"):
        execute(plan(start=299), tmp_path)


def test_a_model_that_cannot_be_retrained_is_refused():
    with pytest.raises(FaultsiftError, match="a classifier that it can retrain"):
        plan(fit=False)
