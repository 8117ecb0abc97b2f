import re

import numpy as np
import pytest

from faultsift.core.errors import FaultsiftError
from faultsift.outputs.layers import Layers
from faultsift.outputs.table import Outputs
from faultsift.ranking.base import RANKERS, Evidence
from faultsift.ranking.evaluation.simulate import simulate
from faultsift.reporting.section import Section
from faultsift.studies.findings import SCORE, Measurement, load_runs
from faultsift.studies.leaderboard.roles import SIFTS, TRACE_ONLY
from faultsift.studies.leaderboard.standings import Standing
from faultsift.studies.sift.study import SiftStudy
from faultsift.studies.sift.summary import headline, headline_table
from faultsift.studies.sift.trials import opening, with_near_duplicates, with_wrong_answers
from faultsift.studies.subjects.params import DatasetParams, SubjectParams
from faultsift.studies.subjects.plan import Subjects
from tests.ranking.sift.pools import blobs
from tests.studies.runner import execute


def test_near_duplicates_replace_the_stated_share_and_keep_their_labels():
    pool = blobs(400)
    copies, labels = with_near_duplicates(pool, pool.labels, 0.3, np.random.default_rng(0))
    distances = np.linalg.norm(copies.trace[:, None] - pool.trace, axis=2)
    assert np.count_nonzero(distances.diagonal()) == 120
    assert distances.min(axis=1).max() < 0.3
    assert np.array_equal(labels, pool.labels[distances.argmin(axis=1)])


def test_the_stated_share_of_answers_is_wrong():
    labels = np.arange(200) % 3
    answers = with_wrong_answers(labels, 3, 0.05, np.random.default_rng(0))
    assert np.count_nonzero(answers != labels) == 10 and set(answers) == {0, 1, 2}


@pytest.mark.parametrize(("method", "batch"), [("gini", None), ("sift", None), ("sift", 25)])
def test_an_opening_is_the_start_of_the_whole_simulation(method, batch):
    pool, ranker = blobs(150), RANKERS.create(method)
    start = opening(ranker, Evidence(pool), pool.labels, 40, seed=3, batch=batch)
    assert sorted(start) == list(range(150))
    assert np.array_equal(start[:40], simulate(ranker, Evidence(pool), pool.labels, seed=3, batch=batch)[:40])


@pytest.fixture
def subjects():
    subject = SubjectParams(dataset="d", architecture="lenet1", layers=True, pools={"shifted": {}})
    return Subjects({"d": DatasetParams(source="digits")}, {"toy": subject}, [0])


@pytest.mark.parametrize(
    "options", [{"tuned_on": ["tyo"]}, {"ablated": ["tyo"]}, {"variants": ["sift:tyo=1"]}]
)
def test_a_misspelt_name_is_refused_when_planning(subjects, options):
    with pytest.raises(FaultsiftError, match="tyo"):
        SiftStudy(**options).plan(subjects)


def test_the_stages_make_a_section(subjects, tmp_path):
    made = blobs(300, drifted=0.2)
    layers = Layers(["early"], ["conv"], [made.trace[:, -2:]])
    captured = tmp_path / "outputs"
    captured.mkdir()
    pool = Outputs(logits=made.logits, trace=made.trace[:, :-1], layers=layers, labels=made.labels)
    pool.save(captured / "shifted.parquet")

    study = SiftStudy(rivals=["margin"], protocol={"repeats": 1}, batch=10, variants=["sift:trace=false"])
    out = execute(study.plan(subjects), tmp_path, {"capture": captured, "prepare": captured})
    blocks = {block.key: block for block in Section.load(out).blocks}
    *_, rival, sift, unanswered, closed, closed_by_trace = blocks["pools"].rows[0]
    assert closed == pytest.approx((sift - rival) / (1 - rival)) and closed > closed_by_trace
    assert unanswered < sift
    assert blocks["ablation"].rows[0][1] < 0
    assert len(blocks["budgets"].rows) == 12 and all(None not in row for row in blocks["budgets"].rows)
    assert TRACE_ONLY in {each.method for each in load_runs(out)}


def standing(data, **scores):
    scores |= dict.fromkeys(SIFTS.values(), scores.pop("last")) | {"sift": scores["sift"]}
    measured = [Measurement(SCORE, value, method=name.replace("_", "-")) for name, value in scores.items()]
    return Standing("toy", "clean", data, "classification", [], measurements=measured)


def test_the_headline_by_hand():
    pools = [
        standing("a", gini=0.7, dsa=0.8, stock_answers=0.85, last=0.79, sift=0.9),
        standing("a", gini=0.7, dsa=0.8, stock_answers=0.85, last=0.81, sift=0.9),
        standing("b", gini=0.6, dsa=0.5, stock_answers=0.5, last=0.7, sift=0.8),
    ]
    rows = {row[1]: row[2:] for row in headline_table(pools).rows}
    assert rows["Best rival (dsa on 2)"] == [pytest.approx(0.7), None, None, None]
    assert rows["Best control (stock-answers on 3)"][1].value == pytest.approx((0.05 - 0.1) / 2)
    assert rows["Sift, last layer"][-1] == "2 of 3"
    assert re.findall(r"on (\d)", headline(pools)) == ["3", "2", "2"]
    lead = headline_table([*pools, standing("c", gini=0.6, last=0.7, sift=0.9)]).rows[-1][3]
    assert (lead.value, lead.low, lead.high) == pytest.approx((0.2, -0.048, 0.448), abs=1e-3)
