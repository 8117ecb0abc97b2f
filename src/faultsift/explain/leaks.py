"""Attributes that were made from the labels, such as a residual. A slice of one would be a tautology.

Names say little, so they are known by their values: each is a function of the label and the output, and not
of the output alone. An attribute that only predicts faults, however well, is no such function.
"""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from scipy.sparse import coo_array

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.outputs.table import Outputs

_LOOKED_AT = 200
"""The most faults, and the most passes, that are compared."""
_EXCEPTIONS = 0.02
"""The share of the evidence that may speak against a function, since labels get corrected."""
_EVIDENCE = 12
"""A match must be too good for chance by a factor of e to this power."""
_FEW_LABELS = 30
"""With fewer on one side, a strong cause of errors looks like a cut through them."""
_FEW_VALUES = 12
_IN_ORDER = {False: 0.95, True: 0.998}
"""The least agreement of a column that rises with a quantity: if it has many values, and if it has few."""
_VERDICT = re.compile(
    r"^(y|n|t|f|yes|no|none|ok|hit|\W*|\d)$|true|false|correct|right|wrong|pass|fail|error|miss|match|good|bad",
    re.IGNORECASE,
)


def made_from_truth(pool: Outputs, labels: Array) -> list[str]:
    """The names of the attributes that follow from the `labels`, as far as those can show."""
    known, faults = pool.task.labelled(labels), pool.task.faults(pool.predicted, labels)
    if pool.attributes is None or not known.any():
        return []
    rng = np.random.default_rng(0)
    rows = np.concatenate(
        [rng.permutation(np.flatnonzero(each))[:_LOOKED_AT] for each in (faults, known & ~faults)]
    )
    task, part, labels, faults = pool.task, pool.take(rows), labels[rows], faults[rows]
    said, truth = _numbered(task.show_outputs(part)), _numbered(task.show_all(labels))
    keys = [] if task.judges_output else [truth, _numbered(said * len(rows) + truth)]
    errors = [_order(each) for each in _errors(part, labels)]
    outputs = [_order(each) for each in (part.content.uncertainty, part.value) if each is not None]

    def follows(column: pd.Series) -> bool:
        codes = _numbered(column.to_numpy())
        if _marks_passes(codes, faults) or any(_is_function(codes, key, said) for key in keys):
            return True
        if not _is_telling(len(codes) - np.bincount(codes).max(), len(codes)):
            return False
        if part.value is not None and codes.max() == 1:
            is_early = np.bincount(codes).min() < _FEW_LABELS and not known.all()
            if is_early or _lie_apart(codes == 1, part.value - labels):
                return False
        is_few = bool(codes.max() < _FEW_VALUES)
        if column.dtype.kind in "iufb":
            order = _order(values := column.to_numpy(float, na_value=np.nan))
            if part.value is not None and np.allclose(values, labels):
                return True
            if task.judges_output:  # a verdict has no size, but it may be a score that was cut in two
                return _agreement(_order(1.0 * faults), order) >= _IN_ORDER[True] and _is_mixed(faults)
            best = max(_agreement(order, each) for each in errors)
            return best >= _IN_ORDER[is_few] and all(best > _agreement(order, each) for each in outputs)
        return is_few and part.value is not None and _are_bands(codes, np.abs(part.value - labels))

    return [str(name) for name, column in pool.attributes.iloc[rows].items() if follows(column)]


def may_be_honest(column: pd.Series, known: Bools, faults: Bools) -> bool:
    """Whether it has one word for the passes and one for the faults, of which neither is a verdict.

    No value can tell such a column from a shop whose every order fails while no other does.
    """
    words = [set(column[rows]) for rows in (faults, known & ~faults)]
    return all(
        len(each) == 1 and all(isinstance(word, str) and not _VERDICT.search(word) for word in each)
        for each in words
    )


def _errors(pool: Outputs, labels: Array) -> Iterator[Floats]:
    """The usual measures of one input's error. A square, a logarithm or a rounding keeps their order."""
    yield pool.task.counts(pool.predicted, labels).errors
    if pool.value is not None:
        for scale in (1, np.abs(labels), np.abs(pool.value), np.abs(labels) + np.abs(pool.value)):
            error = (pool.value - labels) / np.maximum(scale, 1e-12)
            yield from (error, np.abs(error))
    elif pool.task.one_class or pool.task.many_classes:
        is_label = labels == 1 if labels.ndim == 2 else labels[:, None] == np.arange(len(pool.classes))
        gaps, own = np.abs(is_label - pool.probs), (pool.probs * is_label).sum(axis=1)
        yield from (own, own - (pool.probs * ~is_label).max(axis=1), (pool.probs > own[:, None]).sum(axis=1))
        yield from ((gaps**2).sum(axis=1), np.log1p(-gaps.clip(max=1 - 1e-7)).sum(axis=1))
        yield is_label[:, -1] - pool.probs[:, -1]


def _marks_passes(codes: Ints, faults: Bools) -> bool:
    """Whether the passes share a value that no fault has, as with ``correct`` or a kind of error."""
    usual = np.bincount(codes[~faults], minlength=1).argmax()
    return _is_mixed(faults) and bool(
        ((codes == usual) == faults).sum() <= _EXCEPTIONS * min(np.bincount(faults))
    )


def _is_mixed(faults: Bools) -> bool:
    return _is_telling(int(min(faults.sum(), (~faults).sum())), len(faults))


def _is_function(codes: Ints, key: Ints, said: Ints) -> bool:
    """Whether inputs that share a `key` share their value, where those that share an output do not."""
    shared = np.bincount(key)[key] > 1
    with_key, without = (_exceptions(codes[shared], by[shared]) for by in (key, said))
    repeats = shared.sum() - len(np.unique(key[shared]))
    return _is_telling(without, repeats) and bool(with_key <= _EXCEPTIONS * without)


def _exceptions(codes: Ints, groups: Ints) -> int:
    """How many inputs lack their group's commonest value."""
    table = coo_array((np.ones(len(codes)), (groups, codes)), shape=(2 * _LOOKED_AT, 2 * _LOOKED_AT))
    return len(codes) - int(table.tocsr().max(axis=1).sum())


def _are_bands(codes: Ints, errors: Floats) -> bool:
    """Whether each value stands for one range of the `errors`, as "small" and "large" do."""
    means = np.bincount(codes, errors) / np.bincount(codes)
    places = np.argsort(np.argsort(means, kind="stable"))
    return _agreement(_order(places[codes].astype(float)), _order(errors)) >= _IN_ORDER[True]


def _lie_apart(inside: Bools, errors: Floats) -> bool:
    """Whether a gap parts two groups' errors. A cause may leave one, and a cut through them does not."""
    sizes = np.abs(errors)
    gap = max(sizes[inside].min() - sizes[~inside].max(), sizes[~inside].min() - sizes[inside].max())
    return bool(gap > sizes.std() / 4)


def _is_telling(count: int, among: int) -> bool:
    """Whether chance would seldom pick out the very `count` inputs `among` so many."""
    count = min(count, among // 2)
    return count > 0 and bool(count * (1 + np.log(among / count)) >= _EVIDENCE)


def _numbered(values: Iterable[object]) -> Ints:
    return pd.factorize(np.array([str(each) for each in values], object))[0]


def _order(values: Floats) -> Floats:
    """For each pair of inputs 1, -1, or 0 if they are tied or one is missing."""
    return ((values[:, None] > values).astype(np.float32) - (values[:, None] < values)).ravel()


def _agreement(one: Floats, other: Floats) -> float:
    """Somers' D without its sign: 1 if the `other` order follows `one` wherever that has no tie."""
    return float(abs(one @ other) / max(int(np.count_nonzero(one)), 1))
