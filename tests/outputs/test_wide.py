"""A table with many classes is worked on a few rows at a time, with the results of working on it whole."""

import hashlib
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import faultsift as fs
from faultsift.labelling.from_files import carry_campaign, open_campaign, open_log
from faultsift.labelling.storage.identity import identify
from faultsift.outputs.rows import by_rows, mask_of

ROWS, CLASSES = 4_000, 500


def wide(model=0):
    truth = np.random.default_rng(0).random((ROWS, CLASSES), np.float32) ** 100
    probs = (truth * np.random.default_rng(1 + model).uniform(0.9, 1.1, truth.shape)).clip(0, 1)
    return fs.Outputs(task="multilabel", probs=probs, labels=truth > 0.5)


POOL = wide()


def test_figures_are_those_of_the_whole_matrices():
    task, said, true, probs = POOL.task, POOL.predicted, POOL.labels, POOL.probs.astype(np.float64)
    assert np.array_equal(task.uncertainty(POOL), 1 - np.where(said, probs, 1 - probs).prod(axis=1))
    assert np.array_equal(POOL.faults, (said != true).any(axis=1))
    assert np.array_equal(task.counts(said, true).misses, (true > said).sum(axis=1))
    assert np.array_equal(task.counts(said, true, 7).extras, said[:, 7] > true[:, 7])
    assert task.unstack(true) == [tuple(np.flatnonzero(row)) for row in true]
    rows = np.arange(ROWS)[::-1]
    assert task.show_outputs(POOL, rows) == [task.show(np.flatnonzero(row)) for row in said[rows]]


def test_a_pool_is_known_by_the_checksum_that_released_campaigns_hold():
    assert identify(POOL)["predicted"] == hashlib.sha256(POOL.predicted.astype("<i8").tobytes()).hexdigest()


def test_what_follows_from_the_scores_is_shared_until_they_or_the_task_change():
    assert POOL.without_labels().predicted is POOL.predicted
    assert np.array_equal(POOL.take([5, 2]).content.uncertainty, POOL.content.uncertainty[[5, 2]])
    strict = POOL.with_task(replace(POOL.task, threshold=0.9))
    assert np.array_equal(strict.predicted, POOL.probs >= np.float32(0.9))
    assert identify(strict) != identify(POOL)


def test_parts_that_lack_labels_or_predictions_are_joined_and_left_as_they_were():
    first = fs.Outputs(probs=[[0.9, 0.1]], ids=["a"])
    second = fs.Outputs(probs=[[0.6, 0.4]], ids=["b"], predicted=[1])
    third = fs.Outputs(probs=[[0.2, 0.8]], ids=["c"], labels=[0])
    whole = fs.Outputs.concatenate(iter([first, second, third]))
    assert (whole.predicted.tolist(), whole.labels.tolist()) == ([0, 1, 1], [-1, -1, 0])
    assert first.probs.shape == (1, 2)


def test_a_campaign_keeps_the_predictions_and_is_carried_in_little_memory(tmp_path):
    POOL.without_labels().save(old := tmp_path / "old.parquet")
    wide(model=1).without_labels().save(new := tmp_path / "new.parquet")
    with open_campaign(old, method="product") as campaign:
        campaign.record({name: POOL.task.show_all(POOL.labels[[int(name)]])[0] for name in campaign.next(50)})
    tracemalloc.start()
    try:
        carry_campaign(old, new)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 3 * POOL.probs.nbytes
    with open_log(campaign.path) as log, log.reading() as state:
        assert np.array_equal(state.inputs.predicted, POOL.predicted)
    with open_campaign(new) as carried:
        assert carried.status().labelled == 50


def test_two_swapped_columns_among_many_are_found():
    order = np.r_[1, 0, 2:CLASSES]
    swapped = fs.Outputs(task="multilabel", probs=POOL.probs[:, order])
    with pytest.raises(fs.FaultsiftError, match=r"calls '[01]', the new one calls '[01]'"):
        fs.compare(POOL.without_labels(), swapped)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 9), st.sampled_from([1, 40_000, 200_000]))
def test_by_rows_is_the_function_itself(count, width):
    values = np.arange(count * width).reshape(count, width)
    assert np.array_equal(by_rows(lambda some: some.sum(axis=1), values), values.sum(axis=1))


def test_a_negative_number_is_no_row():
    assert mask_of([2, -1, 2], 4).tolist() == [False, False, True, False]
    assert not mask_of([], 4).any()


def test_a_pool_from_logits_is_judged_by_its_probabilities_alone(tmp_path):
    pool = fs.Outputs(task="multilabel", logits=np.random.default_rng(0).normal(size=(50, 4)))
    pool.save(path := tmp_path / "pool.parquet")
    with open_campaign(path) as campaign:
        assert campaign.pool.logits is None
        assert np.array_equal(campaign.pool.probs, pool.probs)
        assert identify(campaign.pool) == identify(pool)
    assert np.array_equal(fs.read_outputs(path).logits, pool.logits)
