"""Texts on a page: the words in which two differ, and excerpts of long ones."""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

Pieces = list[tuple[str, bool]]
"""A text in parts, each with whether it differs from the other text."""

LONGEST_TEXT = 600

_WORDS, _SPACED = re.compile(r"\w+|\W"), re.compile(r"\S+\s*|\s+")


def changed_words(
    before: str, after: str, *, key: Callable[[str], str] | None = None
) -> tuple[Pieces, Pieces]:
    """Both texts in pieces. Joined again, the pieces of each give it back unchanged.

    With a `key`, a word is what lies between spaces, and words with equal keys count as unchanged.
    """
    old, new = map((_SPACED if key else _WORDS).findall, (before, after))
    edits = SequenceMatcher(None, [*map(key or str, old)], [*map(key or str, new)]).get_opcodes()
    return (
        [("".join(old[start:end]), edit != "equal") for edit, start, end, _, _ in edits if start < end],
        [("".join(new[start:end]), edit != "equal") for edit, _, _, start, end in edits if start < end],
    )


def shortened(text: str, length: int = LONGEST_TEXT) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def excerpts(texts: Sequence[str]) -> list[str]:
    """`texts`, shortened. Two long ones start a little before their first difference, so that it shows."""
    start = 0
    if len(texts) == 2 and max(map(len, texts)) > LONGEST_TEXT:
        differing = (place for place, (old, new) in enumerate(zip(*texts, strict=False)) if old != new)
        start = max(0, next(differing, min(map(len, texts))) - LONGEST_TEXT // 4)
    return [shortened("…" * bool(start) + text[start:]) for text in texts]
