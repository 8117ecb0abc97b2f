"""Find one pool's inputs in another: by their content where that tells them apart, and else by id.

Rows that are paired by id must show no sign of being other inputs. Where the evidence is against a whole
pairing it is refused, and the user may state a `Match`.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from faultsift.core.arrays import Array, Bools, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.outputs.content import Table
from faultsift.outputs.matching.chance import Concordance, chance_stretch
from faultsift.outputs.matching.marks import OWN, Marks, checksums, combined, marks_of, may_vary
from faultsift.outputs.pictures import is_media
from faultsift.outputs.rows import by_rows, spans

Match: TypeAlias = Literal["id", "content"]
"""That equal ids are the same input whatever else differs, or that only equal content is."""

UNPAIRED = -1

_PROOFS = ("text", "digest")
_DISTINCT = 0.9
"""A part tells inputs apart if it has so many values for each."""
_DISTINCT_ATTRIBUTES = 0.99
"""Attributes must do better, since they need not be all that an input is."""
_FEW = 0.05
_SAME_LABELS = 0.8
"""The kappa below which two files' labels differ by more than corrections."""
_SEVERAL = 3
_TEXTS_COMPARED = 200


class Mismatch(FaultsiftError):
    """The evidence is against two files' rows being the same inputs."""


@contextmanager
def refusing(files: str, match: Match | None = None) -> Iterator[None]:
    """Turn a `Mismatch` between two `files` into a refusal with its cures, but for the `match` tried."""
    cures = {
        "id": "If they are right as they stand, add --match id",
        "content": "To pair only rows of equal content, add --match content",
    }
    try:
        yield
    except Mismatch as error:
        left = ". ".join(cure for name, cure in cures.items() if name != match)
        raise FaultsiftError(
            f"{files} do not seem to match: {error}. Check that both have the same ids and class names. "
            f"{left} (match= in Python)."
        ) from None


@dataclass(frozen=True, eq=False)
class Sketch:
    """What is needed to recognise a pool's inputs."""

    ids: Array
    marks: Marks
    hints: Mapping[str, Array] = field(default_factory=dict)
    """What equal inputs tend to share: what was ``said``, with what ``doubt``, and the pool's ``label``."""

    @classmethod
    def of(cls, table: Table, *, outputs: bool = True) -> "Sketch":
        """Without `outputs`, what the model said is no hint."""
        pool = table.content
        task, predicted = pool.task, pool.predicted
        is_number = predicted.dtype.kind == "f" and predicted.ndim == 1

        def said() -> Array:
            if predicted.dtype == object:
                return _names(pool.shown)
            parts = spans(len(pool), predicted[:1].size)
            return np.concatenate([_names(task.show_outputs(pool, rows)) for rows in parts])

        hints = {}
        if outputs:
            hints["said"] = predicted.astype(np.float32) if is_number else pool.once("said", said)
        if outputs and pool.uncertainty.any():
            hints["doubt"] = pool.uncertainty.astype(np.float32)
        if "labels" in pool.arrays and not task.judges_output:
            shown = pool.labels.astype(np.float32) if is_number else pool.labels
            hints["label"] = by_rows(lambda some: _names(task.show_all(some)), shown)
        return cls(pool.texts["ids"].values, marks_of(pool), hints)

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Any) -> "Sketch":
        marks, hints = (
            {name: each[rows] for name, each in part.items()} for part in (self.marks, self.hints)
        )
        return Sketch(self.ids[rows], marks, hints)

    @property
    def is_numbered(self) -> bool:
        """Whether the ids only count the rows, and so say nothing of them."""
        start = int(self.ids[0] == "1")
        return all(name == str(row) for row, name in enumerate(self.ids, start))


@dataclass(frozen=True)
class Pairing:
    rows: Ints
    """Each old input's row in the new pool, or `UNPAIRED`."""
    ignored: Collection[str] = ()
    """The parts that differ throughout, though the inputs are the same."""


def pair(old: Sketch, new: Sketch, match: Match | None = None, *, strict: bool = True) -> Pairing:
    """Where the `old` inputs are among the `new`, or `Mismatch`.

    Unless `strict`, an input whose own text or digest is unchanged stays the same if an attribute is edited.
    """
    if match not in (None, "id", "content"):
        raise FaultsiftError(f"match is {match!r}. Give id or content.")
    shared = [name for name in new.marks if name in old.marks]
    if match == "id":
        return Pairing(_by_id(old, new), shared)
    if match == "content":
        key = next(([name] for name in _PROOFS if name in shared and _is_distinct(new.marks[name])), shared)
        if not key:
            raise FaultsiftError(
                "The files share no text, picture or attribute to match by. Give ids to both."
            )
        return Pairing(_by_key(old, new, key), set(shared) - set(key))
    content = [name for name in shared if not may_vary(name)]
    for key in (["text"], ["digest"], ["path"], content):
        if key and set(key) <= set(shared) and _tells_apart(old, key) and _tells_apart(new, key):
            rows = _by_key(old, new, key)
            if key == ["text"] or 2 * np.count_nonzero(rows != UNPAIRED) >= min(len(old), len(new)):
                return verified(old, new, rows, strict=strict)
    return verified(old, new, _by_id(old, new), strict=strict)


def verified(old: Sketch, new: Sketch, rows: Ints, *, strict: bool = True) -> Pairing:
    """The pairs of `rows` less those whose content differs, or `Mismatch`."""
    paired = np.flatnonzero(rows != UNPAIRED)
    if not len(paired):
        return Pairing(rows)
    before, after = old.take(paired), new.take(rows[paired])
    shared = [name for name in new.marks if name in old.marks]
    differ = {name: _differ(before.marks[name], after.marks[name]) for name in shared}
    throughout = {
        name
        for name in shared
        if name != "text" and differ[name].mean() > _FEW and _kappa(before, after, name) < 0.5
    }
    steady = [name for name in shared if name not in throughout]
    is_proved = any(name in steady and _is_distinct(new.marks[name]) for name in _PROOFS)
    other = np.zeros(len(paired), dtype=bool)
    for name in steady:
        if strict or not is_proved or name in _PROOFS:
            other |= differ[name]
    if not is_proved and not other.all():
        if new.is_numbered or not _have_the_same_labels(before, after):
            _check_parts(old, new, throughout, steady)
        is_proved = sum(name.startswith(OWN) for name in steady) > 1 and _tells_apart(new, steady)
    before, after = before.take(~other), after.take(~other)
    if not _have_the_same_labels(before, after) and not is_proved and len(before):
        _check_predictions(before, after, may_shift=new.is_numbered)
    rows = rows.copy()
    rows[paired[other]] = UNPAIRED
    return Pairing(rows, throughout)


def recognised(old: Sketch, new: Sketch, ignored: Collection[str]) -> Ints:
    """Where a few inputs that had left are among the `new`. Only the `ignored` parts may differ."""
    key = [name for name in new.marks if name in old.marks and name not in ignored]
    rows = _by_id(old, new)
    for name in key:
        rows[_differ(old.marks[name], new.marks[name][rows])] = UNPAIRED
    if key and _tells_apart(new, key):
        return np.where(rows == UNPAIRED, _by_key(old, new, key, once=False), rows)
    if new.is_numbered:  # only the same model's very output shows that a row number names the same input
        for name in old.hints.keys() & new.hints.keys() - {"label"}:
            rows[_differ(old.hints[name], new.hints[name][rows])] = UNPAIRED
    return rows


def by_attributes(old: Sketch, new: Sketch) -> Ints:
    """Where the `old` inputs are among the `new`, going only by the attributes whose values recur."""
    shared = [name for name in new.marks if name in old.marks and name.startswith(OWN)]
    key = [name for name in shared if np.isin(old.marks[name], new.marks[name]).mean() > 0.5]
    return _by_key(old, new, key) if key else np.full(len(old), UNPAIRED)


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


def _names(texts: Sequence[str | None]) -> Array:
    found = dict(zip(distinct := set(texts), checksums(distinct).tolist(), strict=True))
    return np.array([found[text] for text in texts], dtype=np.uint64)


def _by_id(old: Sketch, new: Sketch) -> Ints:
    row_of = {name: row for row, name in enumerate(new.ids.tolist())}
    return np.array([row_of.get(name, UNPAIRED) for name in old.ids.tolist()], dtype=np.int64)


def _by_key(old: Sketch, new: Sketch, key: Sequence[str], *, once: bool = True) -> Ints:
    """Equal content, under the same id where it can be. Rows with no content have only their ids.

    Two inputs may have equal attributes by chance. So those pair only rows that are alone with theirs, and
    only if far more rows do than chance explains.
    """
    before, after = (combined(each.marks[name] for name in key) for each in (old, new))
    rows = _by_id(old, new)
    rows[_differ(before, after[rows])] = UNPAIRED
    free, moved = defaultdict(list), rows.copy()
    for row in np.setdiff1d(np.flatnonzero(after), rows if once else [])[::-1].tolist():
        free[after[row]].append(row)
    for row in np.flatnonzero(rows == UNPAIRED).tolist():
        if found := free.get(before[row]):
            moved[row] = found.pop() if once else found[-1]
    if not all(name.startswith(OWN) for name in key):
        return moved
    values, counts = np.unique(after, return_counts=True)
    alike = np.bincount(codes := np.unique(before, return_inverse=True)[1])[codes] > 1
    moved = np.where(np.isin(before, values[counts > 1]) | (alike & once), rows, moved)
    by_chance = (2 * (len(new) - len(values)) + 1) * np.mean(rows == UNPAIRED) * len(old) / len(new)
    return moved if np.count_nonzero(moved != rows) > _SEVERAL * by_chance else rows


def _differ(one: Array, other: Array) -> Bools:
    return (one != other) & (one != 0) & (other != 0)


def _kappa(old: Sketch, new: Sketch, name: str) -> float:
    both = (old.marks[name] != 0) & (new.marks[name] != 0)
    return Concordance.of(old.marks[name][both], new.marks[name][both]).kappa


def _is_distinct(mark: Array, share: float = _DISTINCT) -> bool:
    return len(np.unique(mark[mark != 0])) >= share * len(mark)


def _tells_apart(pool: Sketch, key: Sequence[str]) -> bool:
    share = _DISTINCT_ATTRIBUTES if all(name.startswith(OWN) for name in key) else _DISTINCT
    return _is_distinct(combined(pool.marks[name] for name in key), share)


def _check_parts(old: Sketch, new: Sketch, throughout: Collection[str], steady: Sequence[str]) -> None:
    """A part that is constant in each file, such as the week, says nothing of single rows."""
    for name in sorted(throughout):
        is_constant = not np.ptp(old.marks[name]) and not np.ptp(new.marks[name]) and len(new) > 1
        is_all = name == "digest" and not steady and new.is_numbered
        if is_all or not (may_vary(name) or is_constant):
            part = f"values of {name.removeprefix(OWN)!r}" if name.startswith(OWN) else f"{name}s"
            raise Mismatch(f"rows with the same id have other {part}")


def _have_the_same_labels(old: Sketch, new: Sketch) -> bool:
    """Whether the pools' own labels prove the pairing. `Mismatch` if they disprove it."""
    if "label" not in old.hints or "label" not in new.hints:
        return False
    both = (old.hints["label"] != 0) & (new.hints["label"] != 0)
    labels = Concordance.of(old.hints["label"][both], new.hints["label"][both])
    if labels.kappa < _SAME_LABELS and (others := round((1 - labels.observed) * both.sum())) >= _SEVERAL:
        raise Mismatch(f"their labels differ on {others:,} of {both.sum():,} rows")
    return labels.is_beyond_chance


def _check_predictions(old: Sketch, new: Sketch, *, may_shift: bool) -> None:
    """Row numbers `may_shift` where a row was taken out, so their worst stretch is tested by itself too."""
    names = [name for name in ("said", "doubt") if name in old.hints and name in new.hints]
    for name in names:
        if old.hints[name].dtype.kind == "f" and _have_moved(old.hints[name], new.hints[name]):
            raise Mismatch("the same scores stand in other rows")
    stretches = {"": slice(None)} if "said" in names else {}
    if stretches and may_shift and (rows := chance_stretch(old.hints["said"], new.hints["said"])):
        stretches[f"from about row {rows.start:,} to {rows.stop:,}, "] = rows
    for where, rows in stretches.items():
        found = [Concordance.of(old.hints[name][rows], new.hints[name][rows]) for name in names]
        if found[0].is_mere_chance and not any(each.is_beyond_chance for each in found):
            raise Mismatch(f"{where}their predictions agree {found[0].text()}")


def _have_moved(old: Array, new: Array) -> bool:
    """Whether most of the numbers that changed are found, once, in another row."""
    values, counts = np.unique(new, return_counts=True)
    changed = old[old != new]
    moved = int(np.isin(changed, values[counts == 1]).sum())
    return moved >= _SEVERAL and 3 * moved > 2 * len(changed)
