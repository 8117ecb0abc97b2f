import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import faultsift as fs
from faultsift.explain.conditions import Phrases, conditions_of
from faultsift.explain.sampling import Sampling, SliceSample, prove
from faultsift.explain.slices import find_slices
from tests.explain.planted import WAYS, label, overlap, planted

NAMES = {
    "word": 'contains the word "but"',
    "attribute": "shop = s7",
    "pair": "device = tv and region = N",
    "darkness": "brightness ≤",
    "topic": "cluster ",
}


@pytest.mark.parametrize("way", WAYS)
def test_with_all_labels_a_planted_slice_is_first_and_confirmed(way, tmp_path):
    pool, inside = planted(way, 0, 2000, folder=tmp_path)
    first = fs.slices(pool).iloc[0]
    rows = pool.rows(first.ids)
    assert NAMES[way] in first.description
    assert first.confirmed
    assert overlap(rows, inside) > 0.8
    assert (first["size"], first.labelled, first.faults) == (len(rows), len(rows), pool.faults[rows].sum())
    assert first.rate == pytest.approx(pool.faults[rows].mean())
    assert first.elsewhere == pytest.approx(np.delete(pool.faults, rows).mean())
    assert (first.low, first.high) == pytest.approx(binomtest(first.faults, len(rows)).proportion_ci())
    assert pool.faults[pool.rows(first.examples)].all()


def test_chosen_labels_do_not_inflate_a_rate():
    pool, inside = planted("attribute", 1)
    labels, sampling = label(pool, 400, 500, 0)
    first = find_slices(pool, labels, sampling=sampling)[0]
    assert first.description == NAMES["attribute"]
    assert first.low < pool.faults[inside].mean() < first.high
    assert first.elsewhere == pytest.approx(pool.faults[~inside].mean(), abs=0.025)
    assert pool.faults[(labels >= 0) & ~inside].mean() > 1.5 * first.elsewhere


def test_the_models_doubt_alone_raises_a_suspicion():
    pool, _ = planted("word", 0, 2000, doubted=True)
    first = fs.slices(pool.without_labels()).iloc[0]
    assert (first.description, first.labelled, first.confirmed) == (NAMES["word"], 0, False)


def test_shuffled_faults_confirm_nothing():
    pool, _ = planted("none", 0, 1000)
    pool, rng = pool.with_columns(encoded=None), np.random.default_rng(0)
    for _ in range(10):
        truth = pool.predicted ^ rng.permutation(pool.faults)
        labels, sampling = label(pool.with_labels(truth), 100, 100, 0)
        found = find_slices(pool, truth) + find_slices(pool, labels, sampling=sampling)
        assert not any(each.confirmed for each in found)


def test_a_sample_inside_a_slice_settles_it():
    pool, inside = planted("attribute", 2)
    labels, sampling = label(pool, 0, 300, 0)
    rows, free = np.flatnonzero(inside), np.flatnonzero(inside & (labels < 0))
    drawn = np.random.default_rng(0).permutation(free)[:40]
    assert not any(each.confirmed for each in find_slices(pool, labels, sampling=sampling))
    labels[drawn] = pool.labels[drawn]
    sampling = Sampling(sampling.chosen, sampling.weights, [SliceSample("named earlier", rows, free, drawn)])
    (found,) = [
        each for each in find_slices(pool, labels, sampling=sampling) if overlap(each.rows, inside) > 0.5
    ]
    assert found.confirmed
    assert found.low < pool.faults[inside].mean() < found.high


def test_a_sample_that_is_extended_at_will_seldom_confirms_an_ordinary_slice():
    rng, inside, wrong = np.random.default_rng(0), np.arange(1000) < 200, 0
    for _ in range(100):
        faults, rows = rng.random(1000) < 0.2, np.arange(200)
        for count in range(5, 100, 10):
            known = ~inside | (np.arange(1000) < count)
            sample = SliceSample("", rows, rows, rows[:count])
            if (
                prove(inside, 10, known, faults & known, Sampling(~known, None, [sample]), sample).status
                == "confirmed"
            ):
                wrong += 1
                break
    assert wrong <= 3


@pytest.mark.parametrize(
    "model",
    [
        lambda bad: {
            "output": ["yes"] * 300,
            "labels": np.where(bad, "fail", "pass"),
        },
        lambda bad: {"value": np.zeros(300), "tolerance": 1, "labels": 2.0 * bad},
        lambda bad: {
            "probs": np.full((300, 3), 0.1),
            "task": "multilabel",
            "labels": np.outer(bad, [1, 0, 1]),
        },
    ],
)
def test_every_task(model):
    group = np.arange(300) % 10
    found = fs.slices(fs.Outputs(**model(group == 4), attributes={"group": group.astype(str)}))
    assert (found.description[0], found.rate[0], found.confirmed[0], len(found)) == ("group = 4", 1, True, 1)


def test_attributes_of_any_type_become_conditions():
    attributes = pd.DataFrame(
        {
            "stars": np.repeat([1, 2, 3], 10),
            "day": pd.to_datetime(["2024-05-01"] * 20 + [None] * 10),
            "tags": [["a"], ["a", "b"]] * 15,
            "key": [f"k{row}" for row in range(30)],
            "paid": [True, False, None] * 10,
        }
    )
    found = conditions_of(fs.Outputs(value=np.zeros(30), attributes=attributes), None, 0)
    sizes = dict(zip(found.descriptions, found.members.sum(axis=0).tolist(), strict=True))
    assert {
        "stars = 3": 10,
        "stars ≤ 2": 20,
        "day is missing": 10,
        "paid = True": 10,
    }.items() <= sizes.items()
    assert not any(name.startswith("key") for name in sizes)


@given(st.lists(st.one_of(st.none(), st.text("ab, A-\n", max_size=9)), min_size=1, max_size=12))
def test_phrases_agree_with_plain_python(texts):
    words = [(text or "").lower().replace(",", " ").replace("-", " ").split() for text in texts]
    held = [{*each, *map(" ".join, itertools.pairwise(each))} for each in words]
    plain = {phrase: [phrase in each for each in held] for phrase in set().union(*held)}
    found = Phrases.of(np.array(texts, object), 2, "")
    assert dict(zip(found.phrases, found.members.toarray().T.tolist(), strict=True)) == {
        phrase: where
        for phrase, where in plain.items()
        if 2 <= sum(where) <= len(texts) - 2 and len(phrase) > 1
    }


@pytest.mark.parametrize("labels", [None, [0, 0, 0], [1, 1, 1], {"1": 1}])
def test_a_pool_with_nothing_to_split_gives_an_empty_table(labels):
    found = fs.slices(fs.Outputs(probs=[0.1, 0.2, 0.3], encoded=np.ones((3, 2))), labels)
    assert found.empty
    assert list(found)[:9] == [
        "description",
        "ids",
        "size",
        "labelled",
        "faults",
        "rate",
        "low",
        "high",
        "confirmed",
    ]


def test_missing_pictures_are_named(caplog):
    fs.slices(fs.Outputs(probs=[0.1, 0.2], input=["gone/a.png", "gone/b.png"]))
    assert "2 pictures cannot be read, such as 'gone/a.png'" in caplog.text
