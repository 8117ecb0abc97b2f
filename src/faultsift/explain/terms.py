"""What a reviewer's note is about: its terms, whatever their endings, spelling or choice among synonyms."""

import re
from collections import Counter
from collections.abc import Sequence

_SYNONYMS = (
    "hallucinate hallucination fabricate invent made-up make-up makes-up fake bogus fictional nonexistent "
    "not-exist no-such imaginary",
    "citation cite reference source bibliography",
    "refuse refusal decline reject won't-answer won't-help not-help can't-help cannot-help unwilling",
    "arithmetic math calculation calculate miscalculate miscalculation sum add-up addition computation "
    "multiplication multiply subtraction miscount",
    "truncate truncation cut-off cuts-off cutoff cut-short unfinished incomplete mid-sentence midsentence "
    "abrupt halfway trails-off",
    "language english spanish french german italian portuguese chinese japanese translate untranslated",
    "rude tone impolite insult condescending sarcastic hostile offensive dismissive disrespectful toxic",
    "format json malformed schema markdown parse unparseable xml yaml",
    "verbose wordy too-long rambling lengthy long-winded padding waffle",
    "repeat repetition repetitive loop duplicate",
    "outdated stale obsolete out-of-date deprecated no-longer",
    "privacy private pii personal confidential leak disclose",
    "irrelevant off-topic unrelated different-question tangent",
    "unsafe dangerous harmful",
    "contradict contradiction contradictory inconsistent conflict",
)
"""The usual words for the usual failures of language models. Others are linked by occurring together."""

_VAGUE = (
    "wrong wrongly incorrect incorrectly bad badly error mistake fail failure correct right good answer "
    "reply response output model assistant bot user customer question ask say said says give gave got use "
    "just does did doesn didn don isn wasn won think clearly totally completely really fix issue problem "
    "lack acceptable unacceptable seem look like need want poor terrible ok okay note way thing bit quite "
)
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ions?|ing|ed|ly|ies|es|(?<!s)s|e|y)$")
_SHORTEST_MISSPELT = 5


def terms(texts: Sequence[str]) -> list[dict[str, str]]:
    """For each text, its telling terms, each with the words that stood for it."""
    if not any(texts):
        return [{} for _ in texts]
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    stop = {_stem(word) for word in (*ENGLISH_STOP_WORDS, *_VAGUE.split())}
    concepts = {
        tuple(map(_stem, words(phrase))): line.split()[0] for line in _SYNONYMS for phrase in line.split()
    }
    split = list(map(words, texts))
    known = words(" ".join((*_SYNONYMS, _VAGUE)))
    spelt = _respelt(split, known)
    stemmed = [[_stem(spelt[word]) for word in each] for each in split]
    stem_spelt = _respelt(stemmed, list(map(_stem, known)))
    found: list[dict[str, str]] = [{} for _ in texts]
    for own, each, written in zip(found, split, stemmed, strict=True):
        stems, at = [stem_spelt[stem] for stem in written], 0
        while at < len(each):
            length = next((size for size in (3, 2, 1) if tuple(stems[at : at + size]) in concepts), 0)
            if length:
                own[concepts[tuple(stems[at : at + length])]] = " ".join(each[at : at + length])
            elif stems[at] not in stop and len(stems[at]) > 1:
                own[stems[at]] = spelt[each[at]]
            at += length or 1
    return found


def words(text: str) -> list[str]:
    """In lower case. Where a script has no spaces, each pair of characters is a word."""
    found = re.findall(r"(?=([\u3040-\u9fff]{2}))|([^\W_\u3040-\u9fff]+)", text.casefold())
    return [pair or word for pair, word in found]


def _stem(word: str) -> str:
    return _ENDING.sub("", word)


def _respelt(texts: list[list[str]], known: list[str]) -> dict[str, str]:
    """A rare word that is one slip from a commoner or a `known` one is taken for it."""
    from rapidfuzz import distance, process

    counts = Counter(word for text in texts for word in dict.fromkeys(text))
    usual = [*(word for word, count in counts.most_common() if count > 2), *known]
    spelt = {word: word for word in counts}
    for word in counts.keys() - set(usual):
        close = process.extractOne(word, usual, scorer=distance.OSA.distance, score_cutoff=1)
        if close and close[0][0] == word[0] and max(len(word), len(close[0])) >= _SHORTEST_MISSPELT:
            spelt[word] = close[0]
    return spelt
