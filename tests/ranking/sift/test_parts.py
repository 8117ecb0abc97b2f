"""Each part of Sift against a slow, obvious way to compute the same."""

import numpy as np
import pytest
from scipy.optimize import isotonic_regression, minimize
from scipy.special import log_softmax, ndtri
from scipy.stats import rankdata

from faultsift.outputs.table import NO_CLASS, Outputs
from faultsift.ranking.base import Evidence
from faultsift.ranking.sift import neighbours
from faultsift.ranking.sift.arrays import falling, normal_scores, squared_distances
from faultsift.ranking.sift.candidates import Candidates
from faultsift.ranking.sift.kernel import ResidualRidge, kernel_features
from faultsift.ranking.sift.neighbours import Votes, neighbour_graph, neighbours_probs
from faultsift.ranking.sift.parts import Parts
from faultsift.ranking.sift.reference import Critic, ReferenceModel
from faultsift.ranking.sift.session import novelty
from faultsift.ranking.sift.sources import Sources
from faultsift.ranking.sift.space import Axes, on_sphere
from faultsift.ranking.sift.stack import Prior, against_first, fit_weights
from faultsift.ranking.sift.tasks.classification import Scale, forecast
from tests.ranking.sift.pools import blobs


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def random_candidates(rng, count, classes):
    candidates = np.argsort(rng.random((classes, count)), axis=0)[:3]
    return Candidates(
        candidates,
        rng.dirichlet(np.ones(3), count).T.astype(np.float32),
        classes,
        lambda _, labels: 1.0 * (labels[:, None] == np.arange(classes)),
    )


def test_rounded_probabilities_get_a_floor_below_the_least_seen():
    assert Scale.of(Outputs(probs=[[0.998, 0.002, 0], [0, 1, 0]])).floor == pytest.approx(0.0005)


@pytest.mark.parametrize("width", [6, 600])
def test_white_coordinates_are_uncorrelated_and_keep_the_geometry(rng, width):
    vectors = (rng.normal(size=(400, 5)) @ rng.normal(size=(5, width)) + 50).astype(np.float32)
    axes = Axes.of([vectors])
    white = axes.white([vectors])[:, :5]
    assert np.cov(white.T, bias=True) == pytest.approx(np.eye(5), abs=0.02)
    restored = white * axes.deviations[:5]
    ratios = np.linalg.norm(restored, axis=1) / np.linalg.norm(vectors - vectors.mean(axis=0), axis=1)
    assert ratios == pytest.approx(ratios[0], rel=0.01)


@pytest.mark.parametrize("count", [3, 100, 2100])
def test_neighbours_are_exact_in_small_pools(rng, count):
    points = on_sphere(rng.normal(size=(count, 8)).astype(np.float32))
    apart = 1 - points @ points.T
    np.fill_diagonal(apart, neighbours.ABSENT)
    found, distances = neighbours.nearest_neighbours(points, 10)
    kept = min(10, count - 1)
    expected = pytest.approx(np.sort(apart)[:, :kept], rel=1e-3)
    assert distances[:, :kept] == expected
    assert np.take_along_axis(apart, found, axis=1)[:, :kept] == expected
    assert (distances[:, kept:] == neighbours.ABSENT).all()


def test_the_search_of_large_pools_finds_near_copies(rng, monkeypatch):
    monkeypatch.setattr(neighbours, "EXACT_UP_TO", 0)
    monkeypatch.setattr(neighbours, "_CELL", 100)
    originals = rng.normal(size=(1500, 32))
    points = on_sphere(
        np.vstack([originals, originals + 0.1 * rng.normal(size=(1500, 32))]).astype(np.float32)
    )
    found, _ = neighbours.nearest_neighbours(points, 5)
    assert np.mean(found[:, 0] == (np.arange(3000) + 1500) % 3000) > 0.99
    assert all(len(set(row)) == 5 for row in found.tolist())


@pytest.mark.parametrize("classes", [5, 70])
@pytest.mark.parametrize("dense", [True, False])
def test_votes_are_weighted_means_over_the_other_inputs(rng, classes, dense, monkeypatch):
    monkeypatch.setattr(neighbours, "_FEW_INPUTS", 100 * dense)
    graph = neighbour_graph(on_sphere(rng.normal(size=(60, 4)).astype(np.float32)))
    weights, candidates, everyone = (
        graph.matrix() @ np.eye(60),
        random_candidates(rng, 60, classes),
        np.arange(60),
    )
    assert np.array_equal(weights, weights.T) and not weights.diagonal().any()
    rows, labels = rng.permutation(60)[:30], rng.choice([0, 1, 2, 3, 4, NO_CLASS], 30)
    votes = Votes(graph, candidates)
    votes.add(rows, labels)
    answered = labels[:, None] == np.arange(classes)
    for shares, ballots in zip(
        votes.shares(everyone), [answered, answered - candidates.expected(rows)], strict=True
    ):
        expected = weights[:, rows] @ ballots / (weights[:, rows].sum(axis=1, keepdims=True) + 0.5)
        assert shares == pytest.approx(expected[everyone, candidates.outcomes], abs=1e-5)
    smoothed = weights @ candidates.expected(everyone) / weights.sum(axis=1, keepdims=True)
    assert neighbours_probs(graph, candidates) == pytest.approx(
        smoothed[everyone, candidates.outcomes], abs=1e-5
    )


def test_features_reproduce_the_kernel(rng):
    points = rng.normal(size=(80, 5)).astype(np.float32)
    squares = ((points[:, None] - points) ** 2).sum(axis=2)
    features = kernel_features(points, rng.random(80))
    assert squared_distances(points, points) == pytest.approx(squares, abs=1e-4)
    assert features @ features.T == pytest.approx(
        np.exp(-squares / np.median(squares[squares > 0])), abs=2e-3
    )


@pytest.mark.parametrize("classes", [4, 200])
def test_a_held_out_prediction_is_that_of_a_fit_without_its_answer(rng, classes):
    features, candidates = rng.normal(size=(320, 10)).astype(np.float32), random_candidates(rng, 320, classes)
    rows = np.arange(300)
    labels = candidates.outcomes[rng.integers(3, size=300), rows]
    ridge = ResidualRidge(features, candidates)
    ridge.fit(rows, labels)
    by_class, (by_fault,) = np.split(ridge.predict(np.arange(320)), [-1])
    faults = (labels != candidates.outcomes[0, rows]) - (1 - candidates.probs[0, rows])
    targets = np.column_stack([np.eye(classes)[labels] - candidates.expected(rows), faults])
    for row in (7, 299, 310):
        seen = features[rows[rows != row]].astype(float)
        expected = features[row] @ np.linalg.solve(
            seen.T @ seen + 1.5 * np.eye(10), seen.T @ targets[rows != row]
        )
        assert by_class[:, row] == pytest.approx(expected[candidates.outcomes[:, row]], abs=1e-5)
        assert by_fault[row] == pytest.approx(expected[-1], abs=1e-5)


@pytest.mark.parametrize("cases", [0, 3, 400])
def test_the_weights_maximise_the_posterior(rng, cases):
    signals = rng.normal(size=(2, 3, cases)).astype(np.float32)
    chosen = (signals[0] - 2 * signals[1] + rng.gumbel(size=(3, cases))).argmax(axis=0)

    def loss(weights):
        likelihood = log_softmax(np.tensordot(weights, signals, 1), axis=0)[chosen, np.arange(cases)].sum()
        return (((weights - [0.5, 4]) / [1, 2]) ** 2).sum() / 2 - likelihood

    fitted = fit_weights(signals, np.eye(3)[chosen].T, [Prior(0.5, 1), Prior(4, 2)])
    assert fitted == pytest.approx(minimize(loss, [0, 0]).x, abs=0.05)


def test_a_signed_signal_is_never_reversed(rng):
    signals = rng.normal(size=(2, 3, 400)).astype(np.float32)
    chosen = (signals[0] - 2 * signals[1] + rng.gumbel(size=(3, 400))).argmax(axis=0)
    fitted = fit_weights(signals, np.eye(3)[chosen].T, [Prior(0.5, 1, signed=True), Prior(4, 2, signed=True)])
    assert fitted == pytest.approx([*fit_weights(signals[:1], np.eye(3)[chosen].T, [Prior(0.5, 1)]), 0])


def test_the_odds_against_the_first_alternative():
    log_odds, others = against_first(np.log([[0.2], [0.6], [0.2]]))
    assert np.exp(log_odds) == pytest.approx([4]) and others.ravel() == pytest.approx([0.75, 0.25])


def test_the_critics_gradients_match_finite_differences(rng):
    critic = Critic(tuple(rng.normal(size=shape) for shape in [(3, 5), 5, (5, 4), 4]))
    points, labels, faults = (
        rng.normal(size=(4, 3)),
        np.array([0, 2, NO_CLASS, 1]),
        np.array([0, 1, 1, 0], bool),
    )

    def loss():
        logits, odds = critic.judge(points)
        named = log_softmax(logits, axis=1)[[0, 1, 3], [0, 2, 1]].sum()
        return (np.logaddexp(0, odds).sum() - odds[faults].sum() - named) / 4

    for values, gradient in zip(critic.parameters, critic.gradients(points, labels, faults), strict=True):
        for place in np.ndindex(values.shape):
            before = loss()
            values[place] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(gradient[place], abs=1e-4)


def test_a_critic_that_cannot_match_the_model_is_dropped():
    reference = blobs(300)
    assert ReferenceModel.of(reference, [reference.trace]).critic is not None
    assert ReferenceModel.of(reference, [np.zeros((300, 2), np.float32)]).critic is None


def test_the_critics_alarms_count_for_less_on_the_same_inputs_in_a_shifted_pool():
    reference, usual, shifted = blobs(1000, seed=1), blobs(1000), blobs(1000, drifted=0.6)
    same = (usual.trace == shifted.trace).all(axis=1)

    def alarms(pool):
        signals = forecast(Sources(Evidence(pool, reference), Parts())).fault_signals
        return np.abs(signals["suspicion"][same]).sum()

    assert 0 < alarms(shifted) < 0.4 * alarms(usual)


def test_novelty_by_hand():
    # Pair 7 is new: 0.5/1², then 0.4/1.5². Pair 3 has been found twice: 0.9/3².
    news = novelty(
        np.array([[7, 3, 7, 8]]), np.array([[0.4, 0.9, 0.5, 0.01]]), np.array([3, 5, 3]), np.zeros(4)
    )
    assert news == pytest.approx([0.4 / 2.25, 0.1, 0.5, 0])


def test_the_arithmetic_that_spares_scipy_agrees_with_it(rng):
    values = rng.normal(size=300).round(1) - np.arange(300) / 100
    assert falling(values) == pytest.approx(isotonic_regression(values, increasing=False).x)
    assert normal_scores(values, values) == pytest.approx(ndtri(rankdata(values) / 301))
