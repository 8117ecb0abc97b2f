"""The conditions that slices are made of. None depends on a label, so a pool's are worked out once."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy import sparse

from faultsift.core.arrays import Array, Bools, Floats, Ints
from faultsift.explain.media import Pictures, file_measures
from faultsift.outputs.pictures import is_media, is_sound
from faultsift.outputs.preambles import without_preambles
from faultsift.outputs.table import Outputs
from faultsift.outputs.tokens import Tokens
from faultsift.ranking.sift.arrays import tracked

CLUSTERS = 1
"""The family of clusters. Columns are family 0, and the words of inputs and outputs follow."""

_TAILS = (0.025, 0.05, 0.1, 0.2, 0.35, 0.5)
_RARE = 0.05
"""The inputs without a class that is rarer than this are nearly the pool, and no slice."""
_FEW_VALUES = 12
"""A numeric column with no more values than this is also split by each."""
_LONGEST = 3_000
"""Only this many characters of a text are searched for words."""
_LETTER = r"[a-z0-9\x80-\u303f\ua000-\U0010ffff]"
_WORD = rf"[\u3040-\u9fff]|{_LETTER}+(?:'+{_LETTER}+)*"
"""Chinese and Japanese put no spaces between words, so each of their characters counts as one."""
_TELLING = 4
_SAMPLE = 10_000
"""The most inputs that the clusters are fitted to. All are then assigned."""
_AXES = 48
_COUNTS = (8, 12, 16, 22, 30, 45)
_TYPICAL = 8


@dataclass(frozen=True)
class SliceConditions:
    """Named sets of inputs."""

    descriptions: list[str]
    members: sparse.csc_array
    """Inputs × conditions, 1 where the condition holds."""
    families: Ints
    """Equal for conditions of one sort, such as words."""
    attributes: dict[str, list[int]]
    """The conditions on each attribute."""
    typical: dict[int, Ints]
    """For a cluster, the inputs nearest its centre."""

    def without(self, attributes: Sequence[str]) -> "SliceConditions":
        """The same, but that the conditions on these `attributes` hold for no input."""
        if not attributes:
            return self
        kept = np.ones(len(self.descriptions), np.float32)
        kept[[number for name in attributes for number in self.attributes[name]]] = 0
        return replace(self, members=(self.members @ sparse.diags_array(kept)).tocsc())

    def holds(self, condition: int) -> Bools:
        mask = np.zeros(self.members.shape[0], bool)
        start, stop = self.members.indptr[condition : condition + 2]
        mask[self.members.indices[start:stop]] = True
        return mask


def smallest_slice(pool_size: int) -> int:
    """A slice holds at least a hundredth of the pool and five inputs; 200 are always enough."""
    return int(np.clip(pool_size // 100, 5, 200))


_found: WeakKeyDictionary[Outputs, dict[object, SliceConditions]] = WeakKeyDictionary()


def conditions_of(pool: Outputs, pictures: Pictures, seed: int) -> SliceConditions:
    """Conditions on attributes, predictions, lengths, pictures, words and clusters of the encoder's view.

    The result is kept for as long as the pool lives.
    """
    kept = _found.setdefault(pool, {})
    if (pictures, seed) not in kept:
        kept[pictures, seed] = _conditions(pool, pictures, seed)
    return kept[pictures, seed]


def _conditions(pool: Outputs, pictures: Pictures, seed: int) -> SliceConditions:
    least, attributes = smallest_slice(len(pool)), {}
    named: list[tuple[str, Bools]] = []
    for name, column in () if pool.attributes is None else pool.attributes.items():
        before = len(named)
        named += _splits(str(name), column, least)
        attributes[str(name)] = list(range(before, len(named)))
    columns = _prediction_columns(pool)
    if pool.kind is not None:
        columns.append(("kind", pool.kind))
    phrases = []
    if pool.input is not None and is_media(first := next(filter(None, pool.input), "")):
        columns += file_measures(pool.input, pictures, sound=is_sound(first)).items()
    elif pool.input is not None:
        phrases.append(Phrases.of(without_preambles(pool.input), least, "contains"))
        columns.append(("length in words", phrases[-1].lengths))
    if pool.output is not None:
        phrases.append(Phrases.of(pool.output, least, "output contains"))
        columns.append(("output's length in words", phrases[-1].lengths))

    named += [each for name, column in columns for each in _splits(name, pd.Series(column), least)]
    if pool.task.many_classes:
        named += [
            (f"{name} = True", mask) for name, mask in _predicted_classes(pool, least, _RARE * len(pool))
        ]
    families, typical = [0] * len(named), {}
    if pool.encoded is not None:
        for number, (mask, central) in enumerate(_clusters(pool.encoded, least, seed), 1):
            words = phrases[0].telling(mask) if phrases else []
            typical[len(named)] = central
            about = ", ".join(words) if words else f"like {', '.join(pool.ids[central[:2]])}"
            named.append((f"cluster {number} ({about})", mask))
            families.append(CLUSTERS)
    blocks = [_matrix([mask for _, mask in named], len(pool))]
    descriptions = [description for description, _ in named]
    for family, each in enumerate(phrases, 2):
        blocks.append(each.members)
        descriptions += each.descriptions()
        families += [family] * each.members.shape[1]
    return SliceConditions(
        descriptions, sparse.hstack(blocks, format="csc"), np.array(families, np.int64), attributes, typical
    )


def _prediction_columns(pool: Outputs) -> list[tuple[str, Any]]:
    if pool.task.many_classes:
        return _predicted_classes(pool, _RARE * len(pool), np.inf)
    if pool.task.one_class:
        return [("predicted", pd.Categorical.from_codes(pool.predicted, pool.classes))]
    return list(pool.task.measures(pool).items()) if pool.value is None else [("predicted", pool.value)]


def _predicted_classes(pool: Outputs, least: float, limit: float) -> list[tuple[str, Bools]]:
    """The classes that a multi-label model gives to at `least` so many inputs, and to fewer than `limit`."""
    sizes = pool.predicted.sum(axis=0, dtype=np.int32)
    found = np.flatnonzero((sizes >= least) & (sizes < limit))
    return [(f"predicted {pool.classes[at]}", pool.predicted[:, at].view(bool)) for at in found]


def _splits(name: str, column: pd.Series, least: int) -> Iterator[tuple[str, Bools]]:
    """The conditions on one column that leave at least `least` inputs on each side."""
    seen = set()
    for description, held in _all_splits(name, column, least):
        mask = np.asarray(pd.Series(held).fillna(False), bool)
        if least <= mask.sum() <= len(mask) - least and (key := np.packbits(mask).tobytes()) not in seen:
            seen.add(key)
            yield description, mask


def _all_splits(name: str, column: pd.Series, least: int) -> Iterator[tuple[str, Array]]:
    yield f"{name} is missing", column.isna()
    if column.dtype == object:
        column = _typed(column)
    is_ordered = column.dtype.kind in "iufM"
    if not is_ordered or column.nunique() <= _FEW_VALUES:
        codes, values = pd.factorize(column, sort=is_ordered)
        for code in np.flatnonzero(np.bincount(codes[codes >= 0]) >= least):
            yield f"{name} = {_shown(values[code])}", codes == code
    if is_ordered and column.nunique() > 2:
        for cut in _cuts(column, _TAILS):
            yield f"{name} ≤ {_shown(cut)}", column <= cut
        for cut in _cuts(column, [1 - tail for tail in _TAILS]):
            yield f"{name} ≥ {_shown(cut)}", column >= cut


def _typed(column: pd.Series) -> pd.Series:
    """Dates and decimals as what they are, and anything else, such as a list, as text."""
    kind = pd.api.types.infer_dtype(column)
    if kind == "date":
        return pd.to_datetime(column)
    return column.astype(float) if kind == "decimal" else column.map(str, na_action="ignore")


def _cuts(column: pd.Series, shares: Sequence[float]) -> list[Any]:
    """Quantiles, rounded as far as they can be without moving much."""
    cuts = column.quantile(list(shares), interpolation="nearest")
    if column.dtype.kind == "M" or column.nunique() <= _FEW_VALUES:
        return cuts.tolist()
    spread = float(np.subtract(*column[np.isfinite(column)].quantile([0.9, 0.1])))
    return cuts.round(int(2 - np.log10(spread)) + 1 if spread > 0 else 12).tolist()


def _shown(value: object) -> str:
    if isinstance(value, float | np.floating):
        return f"{value:.7g}"
    return str(value).removesuffix(" 00:00:00")[:80]


def _matrix(masks: Sequence[Bools], size: int) -> sparse.csc_array:
    rows = [np.flatnonzero(mask).astype(np.int32) for mask in masks]
    starts = np.cumsum([0, *map(len, rows)])
    starts = starts.astype(sparse.get_index_dtype(maxval=starts[-1]))  # or the rows would be widened
    held = np.ones(starts[-1], np.float32), np.concatenate([np.empty(0, np.int32), *rows]), starts
    return sparse.csc_array(held, shape=(size, len(rows)))


@dataclass(frozen=True)
class Phrases:
    """Which texts hold which words and pairs of words, found without a Python string for each word."""

    verb: str
    phrases: list[str]
    members: sparse.csc_array
    """Texts × phrases, 1 where the text holds the phrase."""
    lengths: Ints
    """Each whole text's words."""

    @classmethod
    def of(cls, texts: Array | list[str], least: int, verb: str) -> "Phrases":
        """The phrases that at least `least` texts hold, and at least as many lack."""
        tokens = Tokens.of(
            tracked([(text or "")[:_LONGEST] for text in texts], "Reading words", len(texts)), _WORD, _plain
        )
        phrases = tokens.common(least)
        blocks = [counts.astype(bool) for counts in tokens.counts(phrases)]
        members = sparse.vstack(blocks, format="csr").tocsc()
        names = list(map(tokens.spell, phrases.tolist()))
        counts = np.diff(members.indptr)
        is_letter = np.array([len(name.encode()) == 1 for name in names], bool)  # as in "U.S." and "3.5"
        kept = np.flatnonzero((counts >= least) & (counts <= len(texts) - least) & ~is_letter)
        lengths = np.fromiter((len((text or "").split()) for text in texts), np.int64, len(texts))
        return cls(verb, [names[at] for at in kept], members[:, kept].astype(np.float32), lengths)

    def descriptions(self) -> list[str]:
        return [
            f'{self.verb} the {"words" if " " in phrase else "word"} "{phrase}"' for phrase in self.phrases
        ]

    def telling(self, inside: Bools) -> list[str]:
        """The few words that most set the texts `inside` apart, by their share of the divergence."""
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        here = self.members.T @ inside.astype(np.float32)
        share, other = here / inside.sum(), (np.diff(self.members.indptr) - here + 1) / ((~inside).sum() + 1)
        weights = np.where(share > 2 * other, share * np.log(np.maximum(share / other, 1)), 0)
        best = (self.phrases[at] for at in np.argsort(-weights)[: 5 * _TELLING] if weights[at] > 0)
        return [word for word in best if " " not in word and word not in ENGLISH_STOP_WORDS][:_TELLING]


def _plain(text: str) -> str:
    """In lower case, and beyond ASCII with only letters, numbers and marks. Python's ``\\w`` lacks marks."""
    signs = {
        ord(each): " " for each in set(text) if each > "~" and unicodedata.category(each)[0] not in "LMN"
    }
    return text.lower().translate(signs | {ord("’"): "'"})


def _clusters(encoded: Floats, least: int, seed: int) -> Iterator[tuple[Bools, Ints]]:
    """Each cluster of at least `least` inputs, and its most central ones.

    A topic's size is unknown, so k-means runs with several numbers of clusters, and the results overlap.
    """
    from sklearn.cluster import KMeans
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import normalize

    sample = np.random.default_rng(seed).permutation(len(encoded))[:_SAMPLE]
    distinct = len(np.unique(encoded[sample].sum(axis=1)))
    if not (counts := [count for count in _COUNTS if count * least <= len(encoded) and count <= distinct]):
        return
    points = encoded
    if min(len(sample), encoded.shape[1]) > _AXES:
        points = normalize(PCA(_AXES, random_state=seed).fit(encoded[sample]).transform(encoded))
    seen = set()
    for count in counts:
        distances = KMeans(count, max_iter=50, random_state=seed).fit(points[sample]).transform(points)
        nearest = distances.argmin(axis=1)
        for number in range(count):
            rows = np.flatnonzero(mask := nearest == number)
            if len(rows) >= least and (key := rows.tobytes()) not in seen:
                seen.add(key)
                yield mask, rows[np.argsort(distances[rows, number])[:_TYPICAL]]
