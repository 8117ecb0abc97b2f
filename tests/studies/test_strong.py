import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import faultsift as fs
from faultsift.core.errors import FaultsiftError
from faultsift.reporting.section import Section
from faultsift.studies.leaderboard.study import Leaderboard
from faultsift.studies.strong.study import StrongStudy
from faultsift.studies.subjects.params import OwnSubjectParams
from faultsift.studies.subjects.plan import Subjects
from tests.studies.runner import execute

NAMES = ("tuned", "unseen", "moved")


def classifier(seed, size=240):
    """The encoder sees each input's true class far more clearly than the model does."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(3, size=size)
    logits, encoded = (scale * np.eye(3)[labels] + rng.normal(size=(size, 3)) for scale in (2, 6))
    return fs.Outputs(logits=logits, encoded=encoded, labels=labels)


@pytest.fixture(scope="module")
def subjects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pools")
    for seed, name in enumerate(NAMES):
        classifier(seed).save(folder / f"{name}.parquet")
    return Subjects({}, {name: OwnSubjectParams(outputs=folder / f"{name}.parquet") for name in NAMES}, [0])


def study(**changes):
    settings = {"subjects": NAMES, "tuned_on": ["tuned"], "held_out": ["unseen"], "shifted": ["moved"]}
    return StrongStudy(**settings | {"rivals": ["margin"], "budgets": [20]} | changes)


@pytest.fixture(scope="module")
def section(subjects, tmp_path_factory):
    return Section.load(execute(study().plan(subjects), tmp_path_factory.mktemp("strong")))


def rows(section, key):
    [table] = [block for block in section.blocks if block.key == key]
    titles = [column.title for column in table.columns]
    return {row[0]: dict(zip(titles, row, strict=True)) for row in table.rows}


def test_the_figures_are_those_of_the_public_functions(section):
    pool, figures = classifier(0), section.metrics["tuned"]["pool"]
    gini = roc_auc_score(pool.faults, -(pool.probs.astype(float) ** 2).sum(axis=1))
    assert figures["apfd_normalized"]["Simple rule"] == pytest.approx(gini)
    listed = pool.rows(fs.rank(pool.without_labels())["id"])
    assert figures["faults"]["Sift, no answers"] == pool.faults[listed[:20]].sum()
    sift = figures["apfd_normalized"]["Sift"]
    assert figures["gap_closed"]["Sift"] == pytest.approx((sift - gini) / (1 - gini))
    assert sift > figures["apfd_normalized"]["Sift, no encoder"]


def test_shifted_pools_stay_out_of_the_clean_mean_and_held_out_ones_stand_apart(section):
    found = {name: section.metrics[name]["pool"]["faults"] for name in NAMES}
    sift = {name: figures["Sift"] for name, figures in found.items()}
    assert {name: row["Sift"].value for name, row in rows(section, "mean-faults").items()} == pytest.approx(
        {
            "Classifiers on clean data (2)": (sift["tuned"] + sift["unseen"]) / 2,
            "Classifiers on clean data, held out (1)": sift["unseen"],
            "Classifiers on data from another source (1)": sift["moved"],
        }
    )
    marks = [(name, row["Data"]) for name, row in rows(section, "pools-faults").items()]
    assert marks == [("tuned", "tuned on"), ("unseen", "held out"), ("moved", None)]
    assert section.finding.startswith("Classifiers on clean data (2 pools)")
    assert (
        f"it found {sift['unseen']:.0f} faults, where Gini found {found['unseen']['Simple rule']:.0f}."
        in section.finding
    )


def test_a_gain_is_put_down_to_what_it_needs(section):
    assert "on the encoder" in section.finding and "on the answers" not in section.finding


def replies(seed, size=200):
    """Nothing but the grader knows which replies fail."""
    passes = np.random.default_rng(seed).random(size) < 0.7
    texts = [f"text {number}" for number in range(size)]
    labels = np.where(passes, "pass", "fail")
    return fs.Outputs(input=texts, output=texts, grades={"judge": passes * 1.0}, labels=labels)


def test_a_graders_gain_is_measured_without_it_and_a_pool_without_faults_is_left_out(tmp_path):
    replies(0).save(tmp_path / "graded.parquet")
    (pool := classifier(0)).with_labels(pool.predicted).save(tmp_path / "faultless.parquet")
    own = {name: OwnSubjectParams(outputs=tmp_path / f"{name}.parquet") for name in ("graded", "faultless")}
    job = StrongStudy(subjects=list(own), rivals=["random"], budgets=[20]).plan(Subjects({}, own, [0]))
    section = Section.load(execute(job, tmp_path))
    scores = section.metrics["graded"]["pool"]["apfd_normalized"]
    assert scores["Sift"] > 0.95 and scores["Sift, no opinions"] < 0.65
    assert section.finding.startswith("Replies judged pass or fail, with a grader (1 pool)")
    assert "for a random order" in section.finding and "depends on the grader" in section.finding
    assert section.notes[0].startswith("faultless: Left out")


def test_a_subject_cannot_be_both_tuned_on_and_held_out(subjects):
    with pytest.raises(FaultsiftError, match="'tuned' is not among those not tuned on"):
        study(held_out=["tuned"]).plan(subjects)


def test_the_leaderboard_has_sift_with_no_answers_and_shares_its_runs(subjects):
    board = Leaderboard(protocol={"repeats": 1}).plan(subjects)
    name = "orders/tuned/sift with no answers"
    assert board.inputs[name].key == study().plan(subjects).inputs[name].key
