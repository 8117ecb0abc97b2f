"""What many inputs share, such as a system prompt or a template. It says nothing of any one of them."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable

_SENTENCE = re.compile(r".+?(?:[.!?:]\s+|[\n。]\s*|\Z)", re.DOTALL)
_SAMPLE = 500
_FEWEST_TEXTS = 5
_SHARED = 0.2
_UNIVERSAL = 0.9
_SHORTEST = 100
"""With fewer shared characters to a text, texts are left as they are."""


def preamble_remover(texts: Iterable[str | None]) -> Callable[[str | None], str]:
    """A function that takes out of a text the sentences that a fifth of the distinct `texts` have.

    Of several preambles, the first sentence that tells them apart stays, since one may cause faults.
    """
    distinct = set(filter(None, texts))
    step = len(distinct) // _SAMPLE + 1
    sample = [text for text in distinct if zlib.crc32(text.encode(errors="replace")) % step == 0]
    counts = Counter(each for text in sample for each in set(map(str.strip, _SENTENCE.findall(text))))
    least = max(_FEWEST_TEXTS, _SHARED * len(sample))
    shares = {sentence: count / len(sample) for sentence, count in counts.items() if count >= least}
    if sum(len(sentence) * share for sentence, share in shares.items()) < _SHORTEST:
        return lambda text: text or ""

    def remove(text: str | None) -> str:
        sentences = _SENTENCE.findall(text or "")
        telling = next((each for each in sentences if 0 < shares.get(each.strip(), 0) < _UNIVERSAL), "")
        return (telling + "".join(each for each in sentences if each.strip() not in shares)).strip()

    return remove


def without_preambles(texts: Iterable[str | None]) -> list[str]:
    """Each text's own part."""
    texts = list(texts)
    return list(map(preamble_remover(texts), texts))
