from collections import Counter
from itertools import pairwise
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from faultsift.outputs import tokens
from faultsift.outputs.tokens import Tokens

TEXTS = st.lists(st.text("abÉ, \n\t\xa0", max_size=12), min_size=1, max_size=10)


def plain(texts):
    return [text.lower().replace(",", " ").split() for text in texts]


def spelt(found):
    return [[found.vocabulary[word] for word in each] for each in np.split(found.words, found.starts()[1:-1])]


@given(texts=TEXTS, more=TEXTS)
@patch.object(tokens, "BLOCK", 3)
def test_words_agree_with_plain_python(texts, more):
    found = Tokens.of(texts, r"\w+").followed_by(Tokens.of(more, r"\w+"))
    assert spelt(found) == plain(texts + more)
    assert spelt(found.take(np.array([1, 0, 1]))) == [plain(texts + more)[row] for row in (1, 0, 1)]
    assert spelt(found.distinct()) == [sorted(set(each)) for each in plain(texts + more)]


@given(texts=TEXTS, least=st.integers(1, 3))
@patch.object(tokens, "BLOCK", 3)
def test_common_phrases_are_counted_in_each_text(texts, least):
    held = [Counter([*each, *map(" ".join, pairwise(each))]) for each in plain(texts)]
    phrases = (found := Tokens.of(texts, r"\w+")).common(least)
    counts = np.vstack([block.toarray() for block in found.counts(phrases)])
    assert dict(zip(map(found.spell, phrases), counts.T.tolist(), strict=True)) == {
        phrase: [each[phrase] for each in held]
        for phrase, total in sum(held, Counter()).items()
        if total >= least
    }
