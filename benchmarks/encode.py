"""The default encoders on a CPU: their speed, and what 8 bits cost Sift. ``python -m benchmarks.encode``."""

from collections.abc import Iterator

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import faultsift as fs
from benchmarks.harness import STORE, Figure, report, seconds
from faultsift.datasets.base import DATASETS
from faultsift.networks.hub import DEFAULT_ENCODERS
from faultsift.networks.inference.encode import encode_inputs

POOLS = {"ag-news": 1000, "tweets": 1500, "imdb": 300, "cifar10": 500, "fashion-mnist": 500}
TRAINED = 3000
TIMED = 300
REPEATS = 3
DRAWS = 10
"""Sift is scored on so many draws of four fifths of a pool, since one order is a noisy measure."""


def subject(name: str) -> tuple[np.ndarray, fs.Outputs]:
    """Inputs, and the outputs on them of a linear model of words or of pixels."""
    examples = DATASETS.create(name).load(STORE).train
    rows = np.random.default_rng(0).permutation(len(examples))[: POOLS[name] + TRAINED]
    inputs, labels, size = examples.inputs[rows], examples.labels[rows], POOLS[name]
    are_texts = inputs.dtype == object
    features = inputs if are_texts else inputs.reshape(len(inputs), -1)
    reader = TfidfVectorizer(sublinear_tf=True) if are_texts else PCA(60, whiten=True, random_state=0)
    model = make_pipeline(reader, LogisticRegression(C=10, max_iter=300)).fit(features[size:], labels[size:])
    given = {"labels": labels[:size], "input": inputs[:size] if are_texts else None}
    return inputs[:size], fs.Outputs(probs=model.predict_proba(features[:size]), **given)


def against_sentence_transformers(texts: list[str]) -> Figure:
    def theirs() -> None:
        SentenceTransformer(DEFAULT_ENCODERS["text"], device="cpu").encode(texts)

    def ours() -> None:
        fs.encode(fs.Outputs(probs=np.zeros(len(texts)), input=texts), device="cpu")

    pairs = np.array([[seconds(theirs), seconds(ours)] for _ in range(REPEATS)])
    method = (
        f"{len(texts)} news items, with each library's defaults and its loading: CPU times on one thread."
    )
    readings = ", ".join(f"{slow:.2f} s against {fast:.2f}" for slow, fast in pairs)
    ratio = np.median(pairs[:, 0] / pairs[:, 1])
    return Figure("Texts: speed over sentence-transformers", ratio, "×", "at least", 2.4, method, readings)


def timed_view(inputs: np.ndarray, encoder: str | None) -> tuple[np.ndarray, float]:
    views = []
    spent = seconds(lambda: views.append(encode_inputs(inputs, encoder, device="cpu")))
    return views[0], spent


def sifts_score(pool: fs.Outputs, view: np.ndarray | None) -> float:
    pool, size = pool.with_columns(encoded=view), 4 * len(pool) // 5
    draws = (pool.take(np.random.default_rng(seed).permutation(len(pool))[:size]) for seed in range(DRAWS))
    return np.mean([fs.evaluate(each, "sift")["apfd_normalized"].iloc[0] for each in draws])


def figures() -> Iterator[Figure]:
    subjects = {name: subject(name) for name in POOLS}
    yield against_sentence_transformers(list(subjects["ag-news"][0][:TIMED]))

    losses, readings, times = [], [], []
    for name, (inputs, pool) in subjects.items():
        modality = "image" if pool.input is None else "text"
        (exact, slow), (rounded, fast) = (
            timed_view(inputs, each) for each in (DEFAULT_ENCODERS[modality], None)
        )
        before, after, without = (sifts_score(pool, view) for view in (exact, rounded, None))
        losses.append(before - after)
        readings.append(f"{name} {before:.4f} to {after:.4f} ({without:.4f} with no encoder)")
        if modality == "image":
            times.append((slow, fast))
    slow, fast = np.sum(times, axis=0)
    method = "CIFAR-10 and Fashion-MNIST through DINOv2, with loading: CPU times on one thread."
    spent = f"{slow:.1f} s against {fast:.1f}"
    yield Figure("Pictures: speed over torch in float32", slow / fast, "×", "at least", 1.5, method, spent)
    method = f"The mean over linear models of {len(POOLS)} data sets, of texts and pictures."
    yield Figure(
        "APFD* that Sift loses by 8 bits", np.mean(losses), "", "at most", 0.002, method, "; ".join(readings)
    )


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        report("encode", "Encoding", figures())
