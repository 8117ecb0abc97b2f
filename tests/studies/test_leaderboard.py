from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats

from faultsift.core.errors import FaultsiftError
from faultsift.outputs.table import Outputs
from faultsift.ranking.base import RANKERS, ScoreRanker
from faultsift.reporting.section import Section
from faultsift.studies.findings import UNLIMITED, mean_interval
from faultsift.studies.leaderboard.study import Leaderboard
from faultsift.studies.leaderboard.summary import apfd_interval, delong_variance, labels_interval
from faultsift.studies.subjects.params import DatasetParams, SubjectParams
from faultsift.studies.subjects.plan import Subjects
from tests.studies.runner import execute


def drawn_order(rng, size=1500):
    """Faults score one standard deviation times √2 above passes, so the true APFD* is Φ(1)."""
    faults = rng.random(size) < 0.1
    return faults[np.argsort(-(rng.normal(size=size) + faults * np.sqrt(2)))]


def test_delongs_variance_is_the_slow_one():
    faults = drawn_order(np.random.default_rng(0), 200)
    before = np.flatnonzero(faults)[:, None] < np.flatnonzero(~faults)
    slow = sum(before.mean(axis=axis).var(ddof=1) / before.shape[1 - axis] for axis in (0, 1))
    assert delong_variance(faults) == pytest.approx(slow)


def test_the_intervals_hold_the_true_values():
    rng = np.random.default_rng(1)
    orders = [drawn_order(rng) for _ in range(400)]
    cells = [apfd_interval([order]) for order in orders]
    assert 0.92 <= np.mean([cell.low <= stats.norm.cdf(1) <= cell.high for cell in cells]) <= 0.98
    half = 1500 * (0.1 * 0.5 + 0.9 * stats.norm.sf(np.sqrt(2)))
    cells = [labels_interval([order], 0.5) for order in orders]
    assert np.mean([cell.low <= half <= cell.high for cell in cells]) >= 0.92


def test_a_pool_without_faults_has_no_interval():
    none = [np.zeros(5, dtype=bool)]
    assert apfd_interval(none).status == labels_interval(none, 0.5).status == "undefined"


def test_the_mean_has_students_interval():
    cell = mean_interval([1, None, 2, 6], UNLIMITED)
    assert (cell.low, cell.high) == pytest.approx(stats.t.interval(0.95, 2, 3, stats.sem([1, 2, 6])))


def marked_pool(seed, telling):
    """The first value of the trace marks the faults, or else the passes."""
    rng = np.random.default_rng(seed)
    logits, faults = rng.normal(size=(200, 2)), rng.random(200) < 0.3
    trace = np.c_[faults if telling else ~faults, rng.random(200)]
    return Outputs(logits=logits, trace=trace, labels=logits.argmax(axis=1) ^ faults)


@dataclass(frozen=True, kw_only=True)
class Signed(ScoreRanker):
    settings = ("sign=-1",)
    sign: int = 1

    def score(self, evidence):
        return self.sign * evidence.pool.trace[:, 0]


@pytest.fixture
def subjects(monkeypatch):
    RANKERS.names()
    monkeypatch.setattr(Signed, "name", "signed", raising=False)
    monkeypatch.setitem(RANKERS._members, "signed", Signed)
    monkeypatch.setattr(Signed, "__module__", "faultsift.ranking.base")
    pools = {"clean": {}, "other": {"ranked": False}, "validation": {"split": "validation", "ranked": False}}
    subject = SubjectParams(dataset="d", architecture="lenet1", pools=pools, most_seeds=1)
    return Subjects({"d": DatasetParams(source="digits")}, {"toy": subject}, [0, 1])


@pytest.mark.parametrize(("agrees", "score", "chosen"), [(True, 1, "the default"), (False, 0, "sign=-1")])
def test_a_setting_is_chosen_on_the_validation_pool_alone(
    subjects, tmp_path, monkeypatch, agrees, score, chosen
):
    marked_pool(0, True).save(tmp_path / "clean.parquet")
    marked_pool(1, agrees).save(tmp_path / "validation.parquet")
    monkeypatch.setattr("faultsift.studies.findings.load_notes", lambda folder: [])
    protocol = {"repeats": 1, "validation": {"clean": "validation"}}
    job = Leaderboard(methods=["signed", "signed:sign=1"], protocol=protocol).plan(subjects)
    section = Section.load(execute(job, tmp_path, {"capture": tmp_path, "prepare": tmp_path}))
    scores = {
        name: each["apfd_normalized"] for name, each in section.metrics["toy"]["clean"]["methods"].items()
    }
    assert scores == pytest.approx({"signed": score, "signed:sign=1": 1})
    [settings] = [block for block in section.blocks if block.key == "settings"]
    assert settings.rows == [["signed", f"{chosen} (1 of 1)"]]


def test_settings_are_not_chosen_on_the_split_that_is_scored(subjects):
    with pytest.raises(FaultsiftError, match="draws both clean and other from its test split"):
        Leaderboard(methods=["signed"], protocol={"validation": {"clean": "other"}}).plan(subjects)


@pytest.mark.parametrize("name", RANKERS.names())
def test_every_setting_differs_from_the_default(name):
    rankers = [
        RANKERS.create(name),
        *(RANKERS.create(f"{name}:{each}") for each in RANKERS.get(name).settings),
    ]
    assert len(set(rankers)) == len(rankers)
