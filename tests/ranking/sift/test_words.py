import numpy as np
import pytest

from faultsift.outputs import tokens
from faultsift.outputs.table import Outputs
from faultsift.ranking.sift import words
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
