import numpy as np
import pandas as pd
import pytest

import faultsift as fs
from faultsift.explain.leaks import made_from_truth

SIZE = 1000


def honest(rng, inside):
    """Attributes that predict faults well, or repeat the model, and owe nothing to the labels."""
    return {
        "depot": np.where(inside, "east", rng.choice(["west", "north"], SIZE)),
        "is_east": inside,
        "distance": 4 * inside + rng.normal(size=SIZE),
        "rare": inside & (rng.random(SIZE) < 0.2),
    }


def regression(rng, inside):
    truth = rng.uniform(20, 80, SIZE)
    error = rng.normal(0, 2, SIZE) + inside * rng.normal(9, 1.5, SIZE)
    made = {
        "signed": error.round(1),
        "squared": error**2,
        "percent": 100 * np.abs(error) / truth,
        "symmetric": np.abs(error) / (2 * truth + error),
        "copy": truth,
        "near": np.abs(error) < 2,
        "band": pd.cut(np.abs(error), [0, 1, 3, 6, 99], labels=list("wxyz")).astype(str),
    }
    others = {"guess": truth + error, "area": truth + rng.normal(0, 0.1, SIZE)}
    return {"value": truth + error, "labels": truth, "tolerance": 4}, made, others


def classification(rng, inside):
    probs = rng.dirichlet([0.2] * 3, SIZE)
    said = probs.argmax(axis=1)
    wrong = rng.random(SIZE) < np.where(inside, 0.97, 0.03)
    truth = (said + wrong * rng.integers(1, 3, SIZE)) % 3
    own = probs[np.arange(SIZE), truth]
    made = {
        "hit": 1 * ~wrong,
        "word": np.where(wrong, "falsch", "richtig"),
        "loss": -np.log(own + 1e-12),
        "brier": ((np.eye(3)[truth] - probs) ** 2).sum(axis=1),
        "animal": np.array(["cat", "dog", "owl"])[truth],
        "cell": [f"{one}>{other}" for one, other in zip(truth, said, strict=True)],
        "reason": np.where(wrong, rng.choice(["blur", "crop"], SIZE), None),
    }
    return {"probs": probs, "labels": truth}, made, {"top": probs.max(axis=1), "said": said.astype(str)}


def verdict(rng, inside):
    stars = np.where(rng.random(SIZE) < np.where(inside, 0.9, 0.05), 1, 4) + rng.integers(2, size=SIZE)
    made = {"stars": stars, "accepted": np.where(stars > 3, "yes", "no")}
    others = {"judge": stars + rng.normal(0, 2, SIZE)}
    return {"output": ["a reply"] * SIZE, "labels": np.where(stars > 3, "pass", "fail")}, made, others


@pytest.mark.parametrize("model", [regression, classification, verdict])
def test_columns_made_from_the_truth_are_known_by_their_values(model, caplog):
    rng = np.random.default_rng(0)
    inside = rng.random(SIZE) < 0.1
    columns, made, others = model(rng, inside)
    pool = fs.Outputs(**columns, attributes=made | others | honest(rng, inside))
    assert made_from_truth(pool, pool.labels) == list(made)
    first = fs.slices(pool).iloc[0]
    assert first.confirmed and first.ids == pool.ids[inside].tolist()
    assert ", ".join(made) in caplog.text

    some = pool.labels.copy()
    some[150:] = pool.task.unlabelled(SIZE - 150)
    assert made_from_truth(pool, some) == list(made)


def test_a_few_corrected_labels_do_not_bring_such_a_column_back():
    wrong = np.arange(SIZE) % 5 == 0
    labels = 1 * (~wrong ^ (np.arange(SIZE) < 3))
    pool = fs.Outputs(probs=np.full(SIZE, 0.8), labels=labels, attributes={"ok": ~wrong})
    assert fs.slices(pool).empty


@pytest.mark.parametrize(("words", "listed"), [(("outlet", "store"), 1), (("Incorrect", "Correct"), 0)])
def test_a_perfect_split_stays_if_its_words_are_no_verdict_and_it_hides_nothing(words, listed):
    wrong = np.arange(200) % 5 == 0
    pool = fs.Outputs(probs=np.full(200, 0.8), labels=1 * ~wrong, attributes={"x": np.where(wrong, *words)})
    assert len(fs.slices(pool)) == listed
