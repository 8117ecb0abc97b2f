import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import r2_score, root_mean_squared_error

from faultsift.core.errors import FaultsiftError
from faultsift.outputs.read import read_outputs
from faultsift.outputs.table import Outputs
from faultsift.pipeline.presets import read_yaml
from faultsift.reporting.section import Section
from faultsift.studies.deeprank.order import loss_fit, success_rates
from faultsift.studies.deeprank.study import DeepRankStudy
from faultsift.studies.subjects.params import DatasetParams, SubjectParams
from faultsift.studies.subjects.plan import Subjects
from tests.studies.runner import execute

PRESETS = Path(__file__).parents[3] / "workflow" / "presets"


def preset(name="smoke"):
    return json.loads(json.dumps(read_yaml(PRESETS / name / "deeprank.yaml")))


def plan(values):
    datasets = {name: DatasetParams(**block) for name, block in values["datasets"].items()}
    subjects = {name: SubjectParams(**block) for name, block in values["subjects"].items()}
    return DeepRankStudy(**values["deeprank"]).plan(Subjects(datasets, subjects, [0]))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    values = preset()
    values["deeprank"]["ranker"] = "deeprank:trees=20,learning-rate=0.3"
    values["deeprank"]["sift"] = True
    job, root = plan(values), tmp_path_factory.mktemp("deeprank")
    section = Section.load(execute(job, root))
    return section, execute(job.inputs["deeprank_order/digits-lenet1-s0"].inputs["outputs"], root)


def cells(section, key):
    [table] = [block for block in section.blocks if block.key == key]
    return {row[0]: row[1].value for row in table.rows}


def test_the_study_end_to_end(study):
    section, outputs = study
    attacked, held_out = (read_outputs(outputs / f"{pool}.parquet") for pool in ("attacked", "held-out"))
    assert not set(attacked.source) & set(held_out.source)
    assert all(
        claim.verdict != "not tested" and claim.tolerance for claim in (*section.claims, *section.questions)
    )

    rauc = cells(section, "rauc")
    faults = (attacked.predicted != attacked.labels)[np.argsort(attacked.probs.max(axis=1))]
    assert rauc["MaxP"] == pytest.approx(
        faults.cumsum().sum() / np.sort(faults)[::-1].cumsum().sum(), abs=1e-3
    )
    assert rauc["DeepRank"] > rauc["Random"] + 0.1
    assert len(rauc) == 13
    tables = [block for block in section.blocks if block.type == "table"]
    assert all(
        any(cell is not None for cell in column) for t in tables for column in zip(*t.rows, strict=True)
    )

    right = held_out.predicted == held_out.labels
    assert cells(section, "clean-accuracy")["Before retraining"] == right[held_out.kind == "clean"].mean()
    gains = cells(section, "retraining")
    assert gains["DeepRank"] == section.metrics["digits-lenet1"]["retraining_gain"]
    assert (
        f"random choice gained {gains['Random']:.1f}. Sift's choice gained {gains['Sift']:.1f}"
        in section.finding
    )
    assert len({gains[method] for method in ("DeepRank", "Random", "No new inputs")}) > 1


def test_the_fit_is_scikit_learns():
    actual, predicted = np.random.default_rng(0).random((2, 20))
    expected = [r2_score(actual, predicted), root_mean_squared_error(actual, predicted)]
    assert [run.value for run in loss_fit(actual, predicted)] == pytest.approx(expected)
    assert loss_fit(np.ones(20), predicted)[0].value is None


def test_an_input_that_was_already_wrong_is_no_success():
    pool = Outputs(
        probs=np.eye(2)[[0, 0, 1, 1, 1, 0]],
        ids=["a", "b", "c", "c/fgsm", "b/fgsm", "a/fgsm"],
        source=list("abccba"),
        kind=["clean"] * 3 + ["fgsm"] * 3,
    )
    assert [(run.method, run.value) for run in success_rates(pool, pool.predicted != 0)] == [("fgsm", 0.5)]


@pytest.mark.parametrize("name", ["quick", "full", "paper"])
def test_every_preset_plans(name):
    values = preset(name)
    rules = [job.rule for job in plan(values).inputs.values()]
    assert rules.count("deeprank_retrain") == len(values["deeprank"]["subjects"])


def test_subjects_at_the_papers_size_have_their_own_retraining():
    jobs = plan(preset("full")).inputs
    whole, small = (jobs[f"deeprank_retrain/mnist-{name}-s0"] for name in ("lenet1-whole", "resnet20"))
    assert whole.params["retraining"]["replay"] is None and small.params["retraining"]["replay"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"at_paper_size": ["mnist-resnet20"]}, "whose reference.size is cut"),
        ({"retraining_at_paper_size": None}, "whose retraining's replay is cut"),
        ({"subjects": {"mnist-lenet1-whole": None}}, "that have a counterpart"),
    ],
)
def test_a_cut_subject_cannot_pass_for_the_papers_size(change, message):
    values = preset("full")
    values["deeprank"] |= change
    with pytest.raises(FaultsiftError, match=message):
        plan(values)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda subject: subject.update(layers=False), "layers: true"),
        (lambda subject: subject["pools"].pop("shifted"), "a pool called shifted"),
        (lambda subject: subject["pools"]["attacked"].update(kinds=["clean", "blur"]), "attacks beside"),
        (lambda subject: subject["pools"]["held-out"].update(start=99), "no image in both"),
    ],
)
def test_an_unsuitable_subject_is_refused_before_any_work(change, message):
    values = preset()
    change(values["subjects"]["digits-lenet1"])
    with pytest.raises(FaultsiftError, match=message):
        plan(values)
