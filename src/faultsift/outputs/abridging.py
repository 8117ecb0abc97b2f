"""Long texts made short for a page, a screen or a cell, without losing the question or the answer."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import groupby

GAP = " […] "

_TURN = re.compile(r"(?<=\n\n)(?=\w+: )")
_WORD = re.compile(r"\s*\S+")
_PHRASE = 8
"""How many words in a row must recur to count as a template's."""
_STOCK = 160
"""How much is kept of a template's passage, and at least of a chat's turn."""


def stock_phrases(texts: Iterable[str]) -> set[str]:
    """The phrases that several of the distinct `texts` have, as those of a shared prompt are."""
    counts = Counter(phrase for text in set(texts) for phrase in set(_phrases(_WORD.findall(text))))
    return {phrase for phrase, count in counts.items() if count > 2}


def abridged(text: str, length: int, stock: Collection[str] = ()) -> str:
    """At most `length` characters. Passages of `stock` phrases go first, then the middles of long turns.

    A text that is no chat is one turn. Of too many turns, the first, the user's last and the latest stay.
    """
    if len(text) <= length:
        return text
    turns = [_without(turn, stock) if stock else turn for turn in _TURN.split(text)]
    if len(turns) > (most := max(length // _STOCK, 3)) and sum(map(len, turns)) > length:
        asked = max((at for at, turn in enumerate(turns) if turn.startswith(("user", "human"))), default=0)
        kept = {0, asked, *range(len(turns) - most + 2, len(turns))}
        turns = [
            turns[at] if at in kept else f"{GAP.strip()}\n\n"
            for at in range(len(turns))
            if {at, at - 1} & kept
        ]
    sizes = sorted(map(len, turns))
    level = max((length - sum(sizes[:at])) // (len(sizes) - at) for at in range(len(sizes)))
    return "".join(_ends(turn, level) for turn in turns)


def _without(text: str, stock: Collection[str]) -> str:
    words = _WORD.findall(text)
    is_stock = [False] * len(words)
    for at, phrase in enumerate(_phrases(words)):
        if phrase in stock:
            is_stock[at : at + _PHRASE] = [True] * _PHRASE
    runs = groupby(zip(words, is_stock, strict=True), lambda pair: pair[1])
    passages = (("".join(word for word, _ in run), shared) for shared, run in runs)
    return (
        "".join(_ends(each, _STOCK) if shared else each for each, shared in passages)
        + text[len(text.rstrip()) :]
    )


def _phrases(words: list[str]) -> list[str]:
    return ["".join(words[at : at + _PHRASE]) for at in range(len(words) - _PHRASE + 1)]


def _ends(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    half = max((length - len(GAP)) // 2, 1)
    return re.sub(r" \S{0,20}\Z", "", text[:half]) + GAP + re.sub(r"\A\S{0,20} ", "", text[-half:])
