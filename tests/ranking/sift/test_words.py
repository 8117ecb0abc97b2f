import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

from faultsift.outputs import tokens
from faultsift.outputs.table import Outputs
from faultsift.ranking.sift import words
from faultsift.ranking.sift.sparse_fits import leading_axes
from faultsift.ranking.sift.words import Words
from tests.ranking.sift.pools import apfd_of, blobs

POOL, REFERENCE = blobs(600), blobs(400, seed=1)
ENGLISH = [f"word{number} " for number in range(80)]
CHINESE = [chr(0x4E00 + number) for number in range(80)]


def telling(table, vocabulary=ENGLISH):
    """Texts of eight words, about half of which go with the true class."""
    rng = np.random.default_rng(len(table))
    numbers = rng.integers(80, size=(len(table), 8))
    numbers = np.where(rng.random(numbers.shape) < 0.5, numbers % 10 + 10 * table.labels[:, None], numbers)
    return ["".join(vocabulary[number] for number in row) for row in numbers]


def word_opinion(pool, reference):
    read = Words.of(pool, reference)
    return read and read.opinion(pool.probs, None)


def with_inputs(table, inputs):
    return Outputs(logits=table.logits, trace=table.trace, labels=table.labels, input=inputs)


@pytest.mark.parametrize("vocabulary", [ENGLISH, CHINESE])
@pytest.mark.parametrize("taught", [False, True])
def test_words_show_faults_that_the_scores_hide(vocabulary, taught):
    pool = with_inputs(POOL, telling(POOL, vocabulary))
    reference = with_inputs(REFERENCE, telling(REFERENCE, vocabulary)) if taught else None
    assert apfd_of("sift", pool, reference) > apfd_of("sift:words=false", pool, reference) + 0.05


def test_words_that_say_nothing_cost_little():
    pool = with_inputs(POOL, np.random.default_rng(0).permutation(telling(POOL)))
    assert apfd_of("sift", pool) > apfd_of("sift:words=false", pool) - 0.01


@pytest.mark.parametrize(
    "pattern",
    [
        "photos/class{}/{}.png",
        r"C:\My photos\class{}\scan {}.JPEG",
        "https://host/class{}/{}",
        "class{} {}.wav",
    ],
)
def test_a_files_name_is_not_read_since_it_gives_the_class_away(pattern):
    paths = [pattern.format(label, row) for row, label in enumerate(POOL.labels)]
    assert word_opinion(with_inputs(POOL, paths), None) is None


def test_a_texts_own_probabilities_do_not_count():
    texts, logits = telling(POOL), POOL.logits.copy()
    logits[0] *= -1
    before, after = (word_opinion(Outputs(logits=each, input=texts), None) for each in (POOL.logits, logits))
    assert np.array_equal(before[0], after[0])
    assert not np.array_equal(before, after)


def test_the_order_of_the_rows_does_not_count():
    pool = with_inputs(POOL, telling(POOL))
    assert word_opinion(pool.take(np.arange(600)[::-1]), None)[::-1] == pytest.approx(
        word_opinion(pool, None)
    )


def test_texts_that_are_not_learned_from_are_still_judged(monkeypatch):
    monkeypatch.setattr(words, "MOST_EXAMPLES", 300)
    monkeypatch.setattr(tokens, "BLOCK", 32)
    opinion = word_opinion(with_inputs(POOL, telling(POOL)), None)
    assert (opinion.argmax(axis=1) == POOL.labels).mean() > 0.85


@pytest.mark.parametrize(
    "texts",
    [["the same"] * 600, ["!"] * 600, ["so " * 9000, None, "", "so it is", "is it so", "it is"] * 100],
    ids=["copies", "no words", "long and missing"],
)
@pytest.mark.parametrize("reference", [None, REFERENCE])
def test_odd_texts_give_an_order(texts, reference):
    assert apfd_of("sift", with_inputs(POOL, texts), reference) > 0.7


def test_the_opinion_is_scikit_learns_ridge_regression_on_its_tf_idf():
    texts = telling(POOL)
    read = Words.of(with_inputs(POOL, texts), None)
    features = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True).fit_transform(texts).toarray()
    held_out = read.folds == 2
    peer = Ridge().fit(features[~held_out], POOL.probs[~held_out], sample_weight=0.5)
    assert read.opinion(POOL.probs, None)[held_out] == pytest.approx(
        peer.predict(features[held_out]), abs=2e-3
    )


def test_the_leading_axes_of_a_matrix_of_low_rank_are_exact():
    rng = np.random.default_rng(0)
    matrix = (rng.normal(size=(50, 5)) @ rng.normal(size=(5, 200))).astype(np.float32)
    axes = leading_axes(sparse.csr_array(matrix), 8)
    assert np.abs(np.linalg.svd(matrix)[2][:5] @ axes) == pytest.approx(np.eye(5), abs=1e-3)


def test_topics_that_are_learned_from_some_long_texts_place_the_rest(monkeypatch):
    monkeypatch.setattr(words, "_FEW_WORDS", 100)
    monkeypatch.setattr(words, "_TOPICS_WORDS", 2_000)
    topics = Words.of(with_inputs(POOL, telling(POOL)), None).topics()
    nearest = (topics @ topics.T - 2 * np.eye(len(POOL))).argmax(axis=1)
    assert (POOL.labels[nearest] == POOL.labels).mean() > 0.6
