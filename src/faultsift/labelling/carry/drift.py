"""Whether new inputs differ from the earlier ones, which needs no label."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from faultsift.core.arrays import Bools, Floats, Ints
from faultsift.outputs.pictures import is_media
from faultsift.outputs.rows import sampled_rows
from faultsift.outputs.table import Outputs

FEWEST = 20

_FALSE_ALARMS = 0.01
_SMALLEST_SHIFT = 0.1
"""A shift must also move this share of the inputs, since a large pool shows the least one."""
_LARGEST_SAMPLE = 10_000
_ENCODED = "the encoder's view"


def find_drift(old: Outputs, new: Outputs) -> list[str]:
    """What has shifted, in words, the clearest first. Attributes are left alone: dates always shift."""
    if min(len(old), len(new)) < FEWEST:
        return []
    rng = np.random.default_rng(0)
    tests = list(_tests(*(pool.take(rng.permutation(len(pool))[:_LARGEST_SAMPLE]) for pool in (old, new))))
    clear = [test for test in tests if test[1] >= _SMALLEST_SHIFT and test[2] <= _FALSE_ALARMS / len(tests)]
    return [name for name, _, _ in sorted(clear, key=lambda test: -test[1])]


def sampled(pool: Outputs, among: Bools) -> Outputs:
    """As many rows `among` some as `find_drift` reads."""
    rows = np.flatnonzero(among)
    return pool.take(rows[sampled_rows(len(rows), _LARGEST_SAMPLE)])


def _tests(old: Outputs, new: Outputs) -> Iterator[tuple[str, float, float]]:
    """Names, the sizes of the shifts from 0 to 1, and their p-values. The pools' rows are in random order."""
    from scipy.stats import ks_2samp

    if new.task.one_class and old.classes == new.classes:
        yield "the predicted classes", *_shift_of_classes(old.predicted, new.predicted)
    before, after = dict(_measures(old)), dict(_measures(new))
    if old.provenance.get("encoder") != new.provenance.get("encoder"):
        before.pop(_ENCODED, None)
    for name, other in after.items():
        if (one := before.get(name)) is None or one.shape[1:] != other.shape[1:]:
            continue
        if one.ndim > 1:
            one, other = _projected(one, other)
        one, other = one[~np.isnan(one)], other[~np.isnan(other)]
        if len(one) and len(other):
            result = ks_2samp(one, other, method="asymp")
            yield name, result.statistic, result.pvalue


def _measures(pool: Outputs) -> Iterator[tuple[str, Any]]:
    """A number or a vector for each input."""
    from sklearn.feature_extraction.text import HashingVectorizer

    yield "the model's confidence", pool.content.uncertainty
    for name, values in (
        ("the predicted values", pool.value),
        ("the predicted classes", pool.predicted if pool.task.many_classes else None),
        ("the model's trace", pool.trace),
        (_ENCODED, pool.encoded),
    ):
        if values is not None:
            yield name, values
    if (signals := pool.signals) is not None:
        yield from ((f"the signal {name}", column.to_numpy()) for name, column in signals.items())
    if pool.input is not None and not is_media(pool.input[0] or ""):
        texts = [text or "" for text in pool.input]
        yield "the texts' lengths", np.array([len(text) for text in texts], dtype=np.float64)
        yield "the texts' words", HashingVectorizer(n_features=2**16, binary=True).transform(texts)


def _projected(old: Any, new: Any) -> tuple[Floats, Floats]:
    """Half of the vectors, along the line between the means of the other half."""
    means = [np.asarray(vectors[::2].mean(axis=0), dtype=np.float64).ravel() for vectors in (old, new)]
    variance = old[::2].var(axis=0) + new[::2].var(axis=0) if isinstance(old, np.ndarray) else np.ones(1)
    direction = (means[1] - means[0]) / (variance + 1e-9 * variance.mean() + 1e-30)
    return old[1::2] @ direction, new[1::2] @ direction


def _shift_of_classes(old: Ints, new: Ints) -> tuple[float, float]:
    """Half of the inputs show which classes have grown, and the other half test their share."""
    from scipy.stats import fisher_exact

    size = max(old.max(), new.max()) + 1
    before, after = (np.bincount(part[::2], minlength=size) / len(part[::2]) for part in (old, new))
    table = np.array([np.bincount((after > before)[part[1::2]], minlength=2) for part in (old, new)])
    shares = table[:, 1] / table.sum(axis=1)
    return shares[1] - shares[0], fisher_exact(table, alternative="greater").pvalue
