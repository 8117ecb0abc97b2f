"""Work on a table's rows: a few at a time, so that a wide table needs no temporary of its own size."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from faultsift.core.arrays import Array, Bools, Ints

_VALUES_AT_ONCE = 1 << 17
"""So many float64 stay in the processor's cache."""


def spans(count: int, width: int) -> Iterator[slice]:
    """Slices that cover `count` rows of `width` values. There is one even of no rows."""
    step = max(1, _VALUES_AT_ONCE // max(width, 1))
    return (slice(start, start + step) for start in range(0, max(count, 1), step))


def by_rows(function: Callable[..., Array], *arrays: Array) -> Array:
    """``function(*arrays)``, where each row of the result depends only on that row of the `arrays`."""
    whole = np.empty(0)
    for rows in spans(count := len(arrays[0]), max(each[:1].size for each in arrays)):
        part = function(*(each[rows] for each in arrays))
        if not rows.start:
            whole = np.empty((count, *part.shape[1:]), part.dtype)
        whole[rows] = part
    return whole


def extended(whole: Array | None, more: Array) -> Array:
    """`whole` with `more` rows. It grows in place, so it must come from here, and have no other user."""
    if whole is None:
        return np.array(more, order="C")
    if whole.dtype != more.dtype or whole.shape[1:] != more.shape[1:]:
        return np.concatenate([whole, more])
    whole.resize((len(whole) + len(more), *whole.shape[1:]), refcheck=False)
    whole[len(whole) - len(more) :] = more
    return whole


def taken(array: Array, rows: Ints) -> Array:
    """``array[rows]`` for reading: no copy if those are all rows in order."""
    return array if np.array_equal(rows, np.arange(len(array))) else array[rows]


def mask_of(rows: Any, size: int) -> Bools:
    """Which of `size` rows are among `rows`. A negative number stands for no row."""
    numbers, mask = np.asarray(rows, np.int64), np.zeros(size, dtype=bool)
    mask[numbers[numbers >= 0]] = True
    return mask


def sampled_rows(count: int, most: int) -> Ints:
    """Up to `most` of `count` rows, in order and always the same. Every nth row could follow a pattern."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])
