"""What a baseline, an opinion and a carried campaign share in pairing two models' inputs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from faultsift.core.arrays import Array, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.outputs.matching.pairing import UNPAIRED, Mismatch
from faultsift.outputs.pictures import is_media

_TEXTS_COMPARED = 200


@contextmanager
def refusing(files: str) -> Iterator[None]:
    """Turn a `Mismatch` between two `files` into a refusal with its cures."""
    try:
        yield
    except Mismatch as error:
        raise FaultsiftError(
            f"{files} do not seem to match: {error}. Check that both have the same ids and class names. If "
            "they are right as they stand, add --match id; to pair only rows of equal content, "
            "--match content (match= in Python)."
        ) from None


def are_reworded(old: Array | None, new: Array | None, rows: Ints) -> bool:
    """Whether most ids have other texts that are like their own, as under another prompt's template."""
    if old is None or new is None:
        return False
    shared = np.flatnonzero(rows != UNPAIRED)
    changed = shared[old[shared] != new[rows[shared]]]
    if 2 * len(changed) <= len(shared) or 2 * len(set(new).intersection(old[changed])) > len(changed):
        return False
    tried = changed[:: len(changed) // _TEXTS_COMPARED + 1]
    before, after = (
        [set(re.findall(r"\w+", (text or "").casefold())) for text in texts]
        for texts in (old[tried], new[rows[tried]])
    )
    overlaps = np.array([[len(one & other) / (len(one | other) or 1) for other in after] for one in before])
    own = overlaps.diagonal().copy()
    np.fill_diagonal(overlaps, 0)
    return bool(np.mean(own > overlaps.max(axis=1)) > 0.5) and not any(map(is_media, old[tried]))
