"""Made-up pools whose errors are known, and a labeller who is never wrong."""

import numpy as np

from faultsift.labelling.campaign import Campaign
from faultsift.outputs.table import Outputs

MADE_UP = {
    "1 % errors": {"margin": 9},
    "1 % errors, all of them confident": {"margin": 30, "hidden": 0.01},
    "4 % errors, calibrated": {"margin": 5.5},
    "9 % errors, overconfident": {"margin": 3.5, "sharpness": 2.5},
    "7 % errors, underconfident": {"margin": 4.3, "sharpness": 0.35},
    "40 % errors, mostly confident": {"margin": 5, "sharpness": 2, "hidden": 0.35},
}


def with_errors(size, *, margin=3.0, sharpness=1.0, hidden=0.0, seed=0, **columns):
    """Outputs of three classes, and the true ones. A `hidden` share is wrong whatever the confidence."""
    rng = np.random.default_rng(seed)
    gaps = np.abs(rng.normal(margin, 3, size))
    predicted, rows = rng.integers(3, size=size), np.arange(size)
    logits = rng.normal(-6, 0.5, (size, 3))
    logits[rows, predicted], logits[rows, (predicted + 1) % 3] = gaps * sharpness, 0
    wrong = (rng.random(size) < 1 / (1 + np.exp(gaps))) | (rng.random(size) < hidden)
    return Outputs(logits=logits, **columns), (predicted + wrong) % 3


def answer(campaign, truth, ids, **options):
    """Record the true classes of `ids`, and return the ids."""
    pool = campaign.pool
    campaign.record({name: pool.classes[truth[pool.row_of[name]]] for name in ids}, **options)
    return ids


def reviews():
    """Six texts, least sure first by Gini, of which "e" repeats "a"."""
    return Outputs(
        probs=[[0.55, 0.45], [0.4, 0.6], [0.7, 0.3], [0.2, 0.8], [0.55, 0.45], [0.99, 0.01]],
        ids=list("abcdef"),
        classes=["bad", "good"],
        input=["so-so", "fine", "=dull", "lovely", "so-so", "awful\x1b[2J"],
    )


TASKS = ("classification", "multilabel", "regression", "verdict")


def two_models(task, size=600, seed=0):
    """An old and a new model's labelled outputs on the same inputs. The new one is somewhat better."""
    rng = np.random.default_rng(seed)
    ids, changed = [f"r{row}" for row in range(size)], rng.random(size) < 0.5
    noise = rng.standard_t(3, (size, 3)) * rng.uniform(0.3, 1.2, (size, 1))
    noises = noise, np.where(changed[:, None], 0.7 * rng.permutation(noise), noise)
    if task == "regression":
        truth = rng.normal(size=size)
        return [Outputs(value=truth + each[:, 0], tolerance=1.5, labels=truth, ids=ids) for each in noises]
    if task == "verdict":
        return [
            Outputs(
                output=[f"={value:.4f}" for value in each[:, 0]],
                labels=np.where(np.abs(each[:, 0]) > 1, "fail", "pass"),
                input=[f"prompt {name}" for name in ids],
                ids=ids,
            )
            for each in noises
        ]
    truth = np.eye(3, dtype=int)[rng.integers(3, size=size)] if task == "classification" else noise[::-1] > 0
    columns = {"labels": truth.astype(int), "classes": ["cat", "dog", "owl"], "task": task, "ids": ids}
    scale = 2 if task == "classification" else 4
    return [Outputs(logits=scale * (truth - 0.5) + each, **columns) for each in noises]


def truths(pool, ids):
    """A labelled pool's answers for `ids`, as a person would give them."""
    return dict(zip(ids, pool.task.show_all(pool.labels[pool.rows(ids)]), strict=True))


def judge(campaign, pool, ids, **options):
    """Record the answers that the labelled `pool` holds for `ids`, and return the ids."""
    campaign.record(truths(pool, ids), **options)
    return ids


def holds(interval, truth):
    return interval.low - 1e-9 <= truth <= interval.high + 1e-9


def slipping(pool, count, rate, seed, *, review_all=False):
    """An audit of two classes whose labeller slips at this `rate`, and looks again at the model's faults."""
    campaign, rng = Campaign(pool.without_labels(), "gini", seed=seed), np.random.default_rng(seed)
    rows = pool.rows(campaign.audit(count))
    first, second = pool.labels[rows] ^ (rng.random((2, len(rows))) < rate)
    campaign.record(dict(zip(pool.ids[rows], first, strict=True)))
    again = (first != pool.predicted[rows]) | review_all
    campaign.record(dict(zip(campaign.claim(pool.ids[rows[again]]), second[again], strict=True)))
    return campaign


def rare_filter(size=10_000, share=0.06, skill=2.2, seed=0, shift=0.0):
    """A labelled filter for the class "rare", calibrated but for a `shift` of its logits, in four shops."""
    rng = np.random.default_rng(seed)
    truth = rng.random(size) < share
    logits = skill * (rng.normal(size=size) + skill * (truth - 0.5)) + np.log(share / (1 - share)) + shift
    attributes = {
        "shop": rng.choice(list("abcd"), size, p=[0.4, 0.3, 0.2, 0.1]),
        "ms": rng.gamma(4, 50, size),
    }
    return Outputs(logits=logits, labels=truth * 1, classes=["other", "rare"], attributes=attributes)
