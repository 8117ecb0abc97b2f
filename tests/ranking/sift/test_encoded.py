"""Second opinions from an encoder, blind spots, and pools too large to score whole."""

import tracemalloc

import numpy as np
import pytest

import faultsift as fs
from faultsift.outputs.table import Outputs
from faultsift.ranking.base import RANKERS, Evidence
from faultsift.ranking.evaluation.measures import apfd_normalized
from faultsift.ranking.selector import Selector
from faultsift.ranking.sift import arrays, kernel, opinions, session
from faultsift.ranking.sift.clusters import Clusters
from faultsift.ranking.sift.opinions import encoder_opinion, explained
from faultsift.ranking.sift.space import Axes, Projected
from faultsift.ranking.sift.tasks.multilabel import _heard
from tests.ranking.sift.pools import apfd_of, blobs, with_blind_spot

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SIFT = RANKERS.create("sift")
MADE = blobs(800)
POOL = Outputs(logits=MADE.logits, labels=MADE.labels)
NOISE = np.random.default_rng(1).normal(size=(800, 16)).astype(np.float32)
TELLING = NOISE + 2.5 * np.eye(16, dtype=np.float32)[POOL.labels]


def unanswered(method, pool):
    return apfd_normalized(pool.faults[Selector(RANKERS.create(method), Evidence(pool), 0).next(len(pool))])


def test_an_encoder_shows_faults_that_the_model_cannot_see():
    pool = POOL.with_columns(encoded=TELLING)
    assert unanswered("sift", pool) > unanswered("gini", pool) + 0.06
    assert apfd_of("sift", pool) > apfd_of("sift:encoded=false", pool) + 0.06


@pytest.mark.parametrize("measure", [apfd_of, unanswered])
def test_an_encoder_of_noise_costs_little(measure):
    assert measure("sift", POOL.with_columns(encoded=NOISE)) > measure("sift", POOL) - 0.006


def test_features_that_are_worked_out_when_read_give_the_same_scores_also_from_the_cache(
    monkeypatch, tmp_path
):
    def scores(campaign):
        selector = Selector(SIFT, Evidence(pool, campaign=campaign), 0)
        selector.tell(np.arange(100), pool.labels[:100])
        return selector.scores()

    pool = blobs(1_000)
    held = scores(None)
    monkeypatch.setattr(kernel, "_MOST_HELD", 0)
    (campaign := tmp_path / "campaign.sqlite").touch()
    assert scores(campaign) == pytest.approx(held, abs=1e-3)
    monkeypatch.delattr(kernel.Kernel, "through")
    assert scores(campaign) == pytest.approx(held, abs=1e-3)


def test_a_large_pool_gets_the_same_batches_from_features_that_it_remembers(monkeypatch):
    rng = np.random.default_rng(0)
    encoded, weights = rng.normal(size=(900, 6)), rng.normal(size=(6, 4))
    pool = fs.Outputs(task="multilabel", logits=encoded @ weights, encoded=encoded)
    labels = (encoded @ weights + encoded[:, :1] > 0).astype(np.int8)

    def batches():
        selector, asked = Selector(SIFT, Evidence(pool), 0), []
        for _ in range(6):
            asked.append(rows := selector.next(5))
            selector.tell(rows, labels[rows])
        return np.concatenate(asked).tolist()

    monkeypatch.setattr(session, "_SHORTLIST", 50)
    held = batches()
    monkeypatch.setattr(kernel, "_MOST_HELD", 0)
    monkeypatch.setattr(kernel, "_MOST_RECENT", 250)  # so that it must also forget
    assert batches() == held


def test_a_multilabel_opinion_is_heard_in_pieces_as_it_would_be_whole(monkeypatch):
    monkeypatch.setattr(opinions, "MOST_EXAMPLES", 300)
    monkeypatch.setattr(arrays, "_CHUNK_VALUES", 70_000)
    doubtful, whole = np.argsort(POOL.probs)[:, :2].T, encoder_opinion(TELLING, POOL.probs)
    said, relevance = _heard(opinions.encoder_pieces(TELLING, POOL.probs, None), POOL.probs, doubtful)
    assert np.array_equal(said.T, np.take_along_axis(whole, doubtful.T, axis=1))
    assert relevance == explained(whole, POOL.probs)


def test_an_inputs_own_guess_does_not_count_and_noise_explains_nothing():
    changed = POOL.probs.copy()
    changed[0] = changed[0, ::-1]
    before, after = encoder_opinion(TELLING, POOL.probs), encoder_opinion(TELLING, changed)
    assert after[0] == pytest.approx(before[0], abs=1e-3)
    assert np.abs(after - before).max() > 0.02
    assert (
        explained(encoder_opinion(NOISE, POOL.probs), POOL.probs) < 0.01 < 0.3 < explained(before, POOL.probs)
    )


def test_a_reference_from_another_encoder_lends_no_vectors():
    pool, reference = POOL.take(slice(150)).with_columns(encoded=TELLING[:150]), POOL.take(slice(150, 300))
    with_other, without = (
        Selector(SIFT, Evidence(pool, each), 0).scores()
        for each in (reference.with_columns(encoded=NOISE[:150, :5]), reference)
    )
    assert np.array_equal(with_other, without)


def test_the_hint_goes_to_people_who_have_inputs_but_no_view(caplog):
    pool = POOL.take(slice(30)).with_columns(input=["a text"] * 30)
    apfd_of("sift", pool)
    fs.rank(POOL.take(slice(30)))
    fs.rank(pool.with_columns(encoded=NOISE[:30]))
    assert "faultsift encode" not in caplog.text
    fs.rank(pool)
    assert caplog.text.count("faultsift encode") == 1


def test_a_blind_spots_odds_by_hand():
    clusters = Clusters(
        of_input=np.repeat([0, 1], 5),
        core=np.arange(10) != 3,
        sizes=np.array([4, 5]),
        typical=np.array([[0, 2], [5, 6]]),
        prior=np.array([0.01, 0.01]),
    )
    # A fault at 1 % is 90.1 times likelier in a blind spot, and a pass 0.1 times. Row 3 is outside the core.
    spots = clusters.posterior(np.array([0, 1, 3]), np.array([True, False, True]), np.array([0.01, 0.01]))
    blind = 9.01 / (9.01 + 99)
    assert spots.further(np.array([2, 3, 5])) == pytest.approx([0.9 * blind, 0, 0.009])
    assert spots.scouts.tolist() == [2, 5]
    assert spots.worth(np.array([2, 4]), np.zeros(2)) == pytest.approx(
        [0.9 * blind / (1 + blind), 0], abs=1e-3
    )


def labelled(selector, pool, count):
    rows = []
    while len(rows) < count:
        selector.tell(batch := selector.next(25), pool.labels[batch])
        rows += batch.tolist()
    return np.array(rows)


WIDE = blobs(1500, width=24)


@pytest.mark.parametrize("view", ["trace", "encoded"])
def test_three_faults_give_their_cluster_away(view):
    noise = np.random.default_rng(1).normal(size=(1500, 8))
    pool = with_blind_spot(WIDE.with_columns(encoded=noise), view)
    selector = Selector(SIFT, Evidence(pool), 0)
    selector.tell(np.arange(3), pool.labels[:3])
    assert np.median(selector.scores()[3:100]) > 0.8 > 0.2 > np.median(selector.scores()[100:])
    assert np.count_nonzero(labelled(selector, pool, 100) < 100) >= 50


def test_a_tight_cluster_is_tried_unprompted():
    pool = with_blind_spot(WIDE, "trace")
    found = [
        np.count_nonzero(labelled(Selector(RANKERS.create(method), Evidence(pool), 0), pool, 350) < 100)
        for method in ("sift", "sift:clusters=false")
    ]
    assert found[0] > 90 and found[1] == 0


def test_answers_for_doubtful_inputs_leave_the_sure_ones_calibrated():
    selector = Selector(SIFT, Evidence(WIDE), 0)
    for _ in range(4):
        labelled(selector, WIDE, 25)
        surest = np.argsort(selector.scores())[:750]
        assert selector.scores()[surest].sum() == pytest.approx(WIDE.faults[surest].sum(), abs=5)


def test_a_shortlist_holds_what_scoring_everything_would_choose(monkeypatch):
    pool = blobs(2500, drifted=0.05)
    evidence, chosen = Evidence(pool), []
    for size in (5_000, 100):
        monkeypatch.setattr(session, "_SHORTLIST", size)
        selector = Selector(SIFT, evidence, 0)
        selector.tell(np.arange(300), pool.labels[:300])
        chosen.append(set(selector.next(40)))
    assert len(chosen[0] & chosen[1]) >= 36


def test_a_long_shortlist_of_wide_vectors_is_projected_a_part_at_a_time():
    vectors = np.random.default_rng(0).random((8000, 1000), dtype=np.float32)
    axes, rows = Axes.of([vectors[:200]]), np.arange(8000)[::-1]
    tracemalloc.start()
    points = Projected(axes, vectors)[rows]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < vectors.nbytes
    np.testing.assert_allclose(points, axes.softened(axes.white([vectors]))[rows], atol=1e-4)
