import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import faultsift as fs
from faultsift.core.errors import FaultsiftError
from faultsift.coverage import Criterion, Profile, profile
from faultsift.coverage.base import item_criteria
from faultsift.outputs.layers import Layers

NAMES = item_criteria()


def in_states(width, states):
    """A layer in which input i has ``states[i]`` active neurons."""
    return (np.arange(width) < np.array(states)[:, None]).astype(float)


def random_layers(rng, inputs, widths=(3, 70, 9)):
    """Few distinct values, so that there are ties, and one dead neuron a layer."""
    layers = [rng.integers(0, 6, (inputs, width)).astype(np.float32) for width in widths]
    for layer in layers:
        layer[:, 0] = 0
    return layers


def test_the_multi_layer_criteria_on_a_case_worked_by_hand():
    suite = [in_states(3, [1, 2, 2]), in_states(4, [2, 2, 2])]
    training = [in_states(3, [1, 1, 1]), in_states(4, [1, 2, 3])]
    assert profile("mlnc", suite).coverage == pytest.approx(0.35)
    assert profile("mlnc", suite).by_layer == pytest.approx([2 / 4, 1 / 5])
    assert profile("mlnc", suite).ceiling == pytest.approx((2 / 4 + 3 / 5) / 2)
    assert profile("mlnc", suite, scaled=False).ceiling == 1
    assert profile("ttmlnc", suite, training).coverage == pytest.approx(2 / 3)
    assert profile("tnmlnc", suite, training).coverage == pytest.approx(0.5)
    assert profile("tnmlnc", suite, training).ceiling == pytest.approx(0.5)


def test_new_states_can_outnumber_the_training_sets():
    assert profile("tnmlnc", [in_states(5, [2, 3, 4])], [in_states(5, [1])]).coverage == 3


def test_a_layer_with_more_states_than_sixteen_bits_hold():
    wide = profile("mlnc", [in_states(70_000, [69_999, 4_463, 69_999])])
    assert np.flatnonzero(wide.covered[0]).tolist() == [4_463, 69_999]


def test_activity_is_scaled_within_each_input_and_a_constant_layer_has_none():
    layer = [[10, 12.5, 13, 20], [7, 7, 7, 7]]
    assert profile("nac", [layer]).counts.tolist() == [2, 0]
    assert profile("nac", [layer], threshold=0.75).counts.tolist() == [1, 0]
    assert profile("nac:scaled=false,threshold=7", [layer]).counts.tolist() == [4, 0]


def test_sections_end_at_the_top_of_the_range_and_a_constant_neuron_has_one():
    training = [[[0, 5], [4, 5]]]
    for values, covered in {(0, 4): [0], (1, 6): [1], (4, 5): [3, 7], (-0.1, 5): [7], (4.1, 0): []}.items():
        found = profile("kmnc", [[values]], training, sections=4)
        assert np.flatnonzero(found.covered[0]).tolist() == covered
        assert found.ceiling == 5 / 8


def test_boundaries_are_strict_and_widen_by_standard_deviations():
    training = [[[0, 0, 0], [2, 2, 0]]]
    suite = [[[-0.5, 2, 0], [2.5, 3.5, 0]]]
    assert profile("nbc", suite, training).coverage == 3 / 6
    assert profile("snac", suite, training).coverage == 2 / 3
    assert profile("nbc", suite, training, deviations=1).coverage == 1 / 6
    assert profile("snac", suite, training, deviations=1).coverage == 1 / 3


@pytest.mark.parametrize(("k", "top"), [(1, [1]), (2, [1, 3]), (3, [0, 1, 3]), (9, [0, 1, 2, 3])])
def test_top_neurons_tie_to_the_lower_index(k, top):
    assert np.flatnonzero(profile("tknc", [[[1, 5, 1, 5]]], k=k).covered[0]).tolist() == top


def test_nlc_on_a_case_worked_by_hand():
    found = profile("nlc", [[[0, 0], [2, -4]], [[1], [5]]])
    assert (found.by_layer.tolist(), found.coverage, found.ceiling) == ([2.25, 4], 6.25, None)
    assert profile("nlc", [np.empty((0, 3))]).coverage == 0


@given(seed=st.integers(0, 1000), batch=st.integers(2, 9))
def test_guided_nlc_keeps_only_the_batches_that_raise_it(seed, batch):
    def nlc(values):
        return np.abs(np.cov(values.T, bias=True)).mean() if len(values) else 0

    values = np.random.default_rng(seed).normal(5, size=(30, 4))
    kept = values[:0]
    for start in range(0, 30, batch):
        kept = max(kept, np.vstack([kept, values[start : start + batch]]), key=nlc)
    assert profile("nlc", [values], batch=batch).coverage == pytest.approx(nlc(kept))
    assert profile("nlc", [values]).coverage == pytest.approx(nlc(values))


def test_an_outputs_table_gives_its_hidden_layers_and_further_axes_are_positions():
    maps = np.random.default_rng(0).random((5, 2, 3, 3), dtype=np.float32)
    flat = maps.reshape(5, -1)
    assert profile("nac", [maps]).totals == profile("nac", flat).totals == (18,)
    assert profile("nac", Layers(["a", "b"], ["conv", "output"], [flat, flat[:, :2]])).totals == (18,)


@pytest.mark.parametrize("name", NAMES)
@given(seed=st.integers(0, 10_000), inputs=st.integers(0, 12), cut=st.integers(0, 12))
def test_coverage_never_falls_and_chunks_add_up(name, seed, inputs, cut):
    rng = np.random.default_rng(seed)
    suite, training = random_layers(rng, inputs), random_layers(rng, 4)
    whole = profile(name, suite, training)
    parts = [profile(name, [layer[rows] for layer in suite], training) for rows in np.s_[:cut, cut:]]
    joined = Profile.concatenate(parts)
    assert joined.coverage == whole.coverage
    assert np.array_equal(joined.counts, whole.counts)
    growth = np.concatenate([[0], whole.curve()])
    assert (np.diff(growth) >= 0).all()
    assert growth[min(cut, inputs)] == pytest.approx(parts[0].coverage)
    assert growth[-1] == pytest.approx(whole.coverage)
    assert whole.coverage <= whole.ceiling


@pytest.mark.parametrize("name", NAMES)
def test_every_criterion_leaves_arrays_alone_whatever_its_chunks(name, monkeypatch):
    rng = np.random.default_rng(1)
    suite, training = random_layers(rng, 40), random_layers(rng, 5)
    before = [layer.copy() for layer in suite + training]
    at_once = profile(name, suite, training)
    monkeypatch.setattr("faultsift.outputs.rows._VALUES_AT_ONCE", 20)
    chunked = profile(name, suite, training)
    assert np.array_equal(chunked.cam(), at_once.cam())
    assert np.array_equal(chunked.curve(), at_once.curve())
    assert all(map(np.array_equal, suite + training, before))
    assert all(layer.flags.writeable for layer in suite + training)


@pytest.mark.parametrize("name", NAMES)
def test_an_empty_suite_covers_nothing(name):
    empty = profile(name, [np.empty((0, 4))], [np.eye(4)])
    assert (empty.coverage, len(empty.ctm()), len(empty.cam()), len(empty.take([]))) == (0, 0, 0, 0)


@pytest.mark.parametrize(
    ("spec", "layers", "reference", "message"),
    [
        ("kmmc", [np.eye(2)], None, "Did you mean 'kmnc'"),
        ("kmnc", [np.eye(2)], None, "needs a reference"),
        ("ttmlnc", [np.eye(2)], [np.empty((0, 2))], "reference is empty"),
        ("nbc", [np.eye(2)], [np.eye(3)], r"\[3\] neurons, and the suite's have \[2\]"),
        ("nac", [], None, "no layer"),
        ("nac", None, None, "no layer"),
        ("nac", [np.eye(2), np.eye(3)], None, r"\[2, 3\] rows"),
        ("nac", [[1, 2]], None, r"layers\[0\] has shape \(2,\)"),
        ("nac", [[[1, 2], [3]]], None, "not an array of numbers"),
        ("nac", [np.eye(2), [[0, 1], [np.nan, 1]]], None, r"layers\[1\] holds nan at row 1, neuron 0"),
        ("nac:threshold=1", [np.eye(2)], None, "threshold must be"),
        ("kmnc:sections=0", [np.eye(2)], None, "sections must be from 1 to 65,535"),
        ("tknc:k=0", [np.eye(2)], None, "k must be"),
        ("snac:deviations=-1", [np.eye(2)], None, "deviations must be"),
    ],
)
def test_bad_input_is_refused_by_name(spec, layers, reference, message):
    with pytest.raises(FaultsiftError, match=message):
        profile(spec, layers, reference)


def test_a_new_criterion_is_one_method():
    @dataclasses.dataclass(frozen=True)
    class Negative(Criterion):
        def cover(self, values, learned):
            return values < 0

    found = Negative().profile([[[1, -1, 1], [-1, -1, 1]]])
    assert (found.coverage, found.cam().tolist()) == (2 / 3, [1, 0])


def test_no_submodule_hides_a_public_function():
    assert all(callable(getattr(fs.coverage, name)) or name == "CRITERIA" for name in fs.coverage.__all__)
