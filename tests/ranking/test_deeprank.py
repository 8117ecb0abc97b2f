import numpy as np
import pytest

from faultsift.core.errors import FaultsiftError
from faultsift.outputs.table import NO_CLASS, Outputs
from faultsift.ranking.base import RANKERS, Evidence
from faultsift.ranking.evaluation.measures import rauc
from faultsift.ranking.evaluation.simulate import simulate
from faultsift.ranking.methods.deeprank import bin_trace, cross_entropy


def confidently_wrong(count, seed):
    """The model is always sure of class 0, and wrong exactly where the first neuron exceeds 0.7."""
    trace = np.random.default_rng(seed).random((count, 4), dtype=np.float32)
    trace[:, 3] = 0
    return Outputs(
        logits=np.tile([8.0, 0.0], (count, 1)), trace=trace, labels=(trace[:, 0] > 0.7).astype(int)
    )


def test_binning_by_hand():
    trace = np.array([[-1, 7], [0, 5], [0.019, 5], [0.021, 5], [1, 5], [2, 5], [9, 3]])
    binned = bin_trace(trace, np.array([0, 5]), np.array([2, 5]), 100)
    assert binned[:, 0].tolist() == [1, 1, 1, 2, 51, 100, 100]
    assert binned[:, 1].tolist() == [1] * 7


def test_the_loss_is_the_papers_worked_example_in_natural_logs():
    outputs = Outputs(probs=[[0.02, 0.03, 0.90, 0.05], [0.01, 0.73, 0.20, 0.06]])
    assert cross_entropy(outputs, np.array([2, 2])) / np.log(10) == pytest.approx([0.046, 0.699], abs=5e-4)


def test_the_loss_survives_saturation_and_inputs_of_no_class():
    outputs = Outputs(logits=[[500.0, 0.0, -100.0]] * 2)
    assert cross_entropy(outputs, np.array([1, NO_CLASS])).tolist() == [500, 600]


def test_it_finds_faults_that_uncertainty_cannot_see():
    pool = confidently_wrong(300, 0)
    evidence, ranker = Evidence(pool, confidently_wrong(1000, 1)), RANKERS.create("deeprank")
    order = simulate(ranker, evidence, pool.labels, seed=0)
    assert rauc(pool.labels[order] == 1) > 0.995
    assert np.median(ranker.score(evidence)[pool.labels == 1]) == pytest.approx(8, abs=0.5)


def test_a_stored_fit_serves_another_pool_without_refitting(tmp_path):
    ranker = RANKERS.create("deeprank:bins=20,trees=10,depth=3,learning-rate=0.5,seed=4")
    [step], reference, pool = ranker.steps(), confidently_wrong(200, 1), confidently_wrong(50, 2)
    np.savez(tmp_path / "fit.npz", **step.compute(Evidence(confidently_wrong(5, 0), reference)))
    stored = Evidence(pool, None, {step: dict(np.load(tmp_path / "fit.npz"))})
    assert not step.uses_pool
    assert np.array_equal(ranker.score(stored), ranker.score(Evidence(pool, reference)))


@pytest.mark.parametrize("option", ["bins=1", "trees=0", "depth=0", "learning-rate=0", "seed=-1"])
def test_bad_options_are_refused(option):
    with pytest.raises(FaultsiftError, match=f"deeprank: {option.partition('=')[0]} must be"):
        RANKERS.create(f"deeprank:{option}")
