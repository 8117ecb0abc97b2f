"""Wrong labels, against cleanlab: flipped ones among texts, and one person's vote from CIFAR-10H.

The votes need the mirror's ``cifar10h/cifar10h-counts.npy``, and the two encoded pools of CIFAR-10 that
``faultsift run --preset full strong`` leaves. Without them that part is left out.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.pipeline import make_pipeline

import faultsift as fs
from benchmarks.harness import ROOT, STORE, Figure, report
from faultsift.datasets.base import DATASETS
from faultsift.networks.inference.encode import encode_inputs

DRAWS = range(100, 110)
"""The score was designed on lower seeds."""
SCORES = ("self_confidence", "normalized_margin", "confidence_weighted_entropy")
TEXTS = {"tweets": 3000, "ag-news": 2500, "imdb": 1500}


def precisions(pool: fs.Outputs, given: np.ndarray) -> list[float]:
    """The average precision of our score without the encoder and with it, and of each of cleanlab's."""
    from cleanlab.rank import get_label_quality_scores

    wrong, found = given != pool.labels, []
    for view in (None, pool.encoded):
        ours = fs.suspects(pool.with_columns(encoded=view).with_labels(given, encoded=True))
        found.append(average_precision_score(wrong[pool.rows(ours.id)], -ours["rank"]))
    theirs = [-get_label_quality_scores(given, pool.probs, method=name) for name in SCORES]
    return found + [average_precision_score(wrong, scores) for scores in theirs]


def flipped(pool: fs.Outputs, share: float, seed: int) -> np.ndarray:
    rng, classes = np.random.default_rng(seed), len(pool.classes)
    return (pool.labels + (rng.random(len(pool)) < share) * rng.integers(1, classes, len(pool))) % classes


def mean_precisions(pool: fs.Outputs, share: float) -> tuple[float, float, float]:
    """Ours, ours with the encoder, and cleanlab's best."""
    plain, blended, *theirs = np.mean(
        [precisions(pool, flipped(pool, share, seed)) for seed in DRAWS], axis=0
    )
    return plain, blended, max(theirs)


def text_pool(name: str, *, only: int | None = None, weights: str | None = None) -> fs.Outputs:
    """A model of words, on texts new to it. With `only`, of that class against the rest."""
    examples = DATASETS.create(name).load(STORE).train
    labels = examples.labels if only is None else 1 * (examples.labels == only)
    held, trained = np.split(np.random.default_rng(1).permutation(len(labels))[:25_000], [TEXTS[name]])
    model = make_pipeline(
        TfidfVectorizer(sublinear_tf=True, min_df=2),
        LogisticRegression(C=10, max_iter=300, class_weight=weights),
    ).fit(examples.inputs[trained], labels[trained])
    texts = tuple(examples.inputs[held])
    return fs.Outputs(probs=model.predict_proba(texts), labels=labels[held], encoded=encoded(texts))


@cache
def encoded(texts: tuple[str, ...]) -> np.ndarray:
    return encode_inputs(texts)


def texts() -> Iterator[Figure]:
    from cleanlab.filter import find_label_issues

    pools = {name: text_pool(name) for name in TEXTS}
    news = pools["ag-news"]
    unbalanced = {
        "hate against other tweets": (hate := text_pool("tweets", only=0)),
        "the same, trained with balanced weights": text_pool("tweets", only=0, weights="balanced"),
        "tweets in three classes": pools["tweets"],
        "news with one topic thinned": news.take((news.labels > 0) | (np.arange(len(news)) % 5 == 0)),
    }
    for name, pool in unbalanced.items():
        plain, blended, theirs = mean_precisions(pool, 0.03)
        method = f"Average precision over {len(DRAWS)} draws of 3 % flipped labels, with a rare class."
        readings = (
            f"{len(pool):,} labels, {np.bincount(pool.labels).min() / len(pool):.0%} of the rarest class: "
            f"{plain:.3f} against {theirs:.3f}, and {blended:.3f} with the encoder."
        )
        yield Figure(
            f"Lead over cleanlab's best: {name}", plain - theirs, "", "at least", -0.005, method, readings
        )

    given = flipped(hate, 0.03, DRAWS[0])
    ours = (fs.suspects(fs.Outputs(probs=hate.probs, labels=given)).score >= 0.5).sum()
    theirs = find_label_issues(given, hate.probs, n_jobs=1).sum()
    method = (
        f"{ours} against {theirs}, on the first of those pools, with {(given != hate.labels).sum()} flipped."
    )
    yield Figure("Labels doubted, against cleanlab", ours / theirs, "×", "at most", 1.25, method)

    runs = {name: mean_precisions(pool, 0.05) for name, pool in pools.items()}
    each = "; ".join(f"{name} {plain:.3f} to {blended:.3f}" for name, (plain, blended, _) in runs.items())
    method = f"Average precision over {len(DRAWS)} draws of 5 % flipped labels, for a model of words: {each}."
    gain = np.mean([blended - plain for plain, blended, _ in runs.values()])
    yield Figure("The mean gain with an encoder, on texts", gain, "", "at least", 0.02, method)


def votes(counts: np.ndarray, paths: Sequence[Path]) -> Iterator[Figure]:
    def run(pool: fs.Outputs, seed: int) -> list[float]:
        own = counts[[int(id_.removeprefix("test-")) for id_ in pool.ids]]
        given = (
            np.random.default_rng(seed).multinomial(1, own / own.sum(axis=1, keepdims=True)).argmax(axis=1)
        )
        plain, blended, *theirs = precisions(pool, given)
        return [max(theirs), plain, blended]

    pools = [fs.read_outputs(path) for path in paths]
    runs = np.array([[run(pool, seed) for seed in DRAWS] for pool in pools])
    gains = runs[..., 1:] - runs[..., :1]
    means = ". ".join(
        f"On {len(pool):,} pictures with {np.mean(pool.faults):.1%} faults, cleanlab's best has "
        f"{theirs:.3f}, ours {plain:.3f}, and ours with the encoder {blended:.3f}"
        for pool, (theirs, plain, blended) in zip(pools, runs.mean(axis=1), strict=True)
    )
    method = f"Average precision over {len(DRAWS)} draws of one person's vote as each label. {means}."
    yield Figure(
        "Lead over cleanlab's best: the worst run on pictures", gains.min(), "", "at least", -0.005, method
    )
    method = "The blend was designed on other draws of the same votes."
    yield Figure(
        "The mean gain with an encoder, on pictures", gains[..., 1].mean(), "", "at least", 0.02, method
    )


def figures() -> Iterator[Figure]:
    yield from texts()
    pools = sorted(ROOT.glob("results/full/subjects/cifar10*-published*/outputs/clean.parquet"))
    if pools and (counts := STORE.mirrored("cifar10h/cifar10h-counts.npy")):
        yield from votes(np.load(counts), pools)


if __name__ == "__main__":
    report("suspects", "Wrong labels", figures())
