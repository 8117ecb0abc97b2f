"""A user's table, in a file or a data frame: which columns a model reads, and what the others become."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from faultsift.core.arrays import Array, Floats
from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.keys import digest
from faultsift.core.progress import note
from faultsift.datasets.feed import Chunk, Feed, as_texts, in_chunks, joined_texts
from faultsift.outputs.readers.column import Column, quoted
from faultsift.outputs.readers.guessed import guessed_rows
from faultsift.outputs.readers.names import ID_NAMES, LABEL_NAMES
from faultsift.outputs.readers.raw import RawTable
from faultsift.outputs.readers.resolver import Resolver
from faultsift.outputs.readers.roles.replies import settle_transcripts

LABELS = (*LABEL_NAMES, "targets", "y_test")

_TEXTS = (
    *("text", "input", "prompt", "sentence", "review", "content"),
    *("comment", "message", "tweet", "body", "smiles", "question", "messages"),
)
_PAIRS = (
    *(("question", "context"), ("premise", "hypothesis"), ("text", "text_pair"), ("sentence1", "sentence2")),
    *(("question1", "question2"), ("text1", "text2"), ("text_a", "text_b"), ("sentence_a", "sentence_b")),
    *(("question", "passage"), ("question", "sentence"), ("query", "passage"), ("query", "document")),
)
_SEARCHES = tuple((first, second) for first in ("query", "question") for second in (*_TEXTS, "doc", "answer"))
"""Pairs only for a model that is known to read pairs."""
TEXT_PARTS = (
    *(name for name in chain(_TEXTS, *_PAIRS) if name != "comment"),
    *("instruction", "system", "system_prompt", "claim", "evidence", "contexts", "choices", "options"),
)
"""Names that say that a text is meant for the model."""
_EXPECTED = ("expected", "expected_output", "answer", "answers", "reference")
_MOST_CATEGORIES = 32
_FURTHEST = 5


@dataclass(frozen=True)
class TableOptions:
    """What the user and the model say about a table's columns."""

    stated: Mapping[str, Any]
    """The columns of the ``id``, the ``input`` and the ``label``, as far as the user names them."""
    encoding: str | None = None
    rows: str | None = None
    takes_texts: bool | None = None
    """None where the model does not say: then a file gives texts if a column plainly holds them."""
    reads_pairs: bool = False
    features: Sequence[str] | None = None
    """The columns that the model was fitted on, in order."""
    arguments: Sequence[str] = ()
    """The names of a torch module's arguments."""
    judged: bool = False
    """Whether the labels are expected outputs."""
    transcribed: bool = False
    """Whether the inputs are the paths of clips or pictures, and the texts their right transcripts."""
    has_ids: bool = False
    """Whether the caller has ids of their own."""

    def resolve(self, table: RawTable) -> Resolver:
        """The ``id``, the ``label``, and as ``input`` the columns of texts. Features have no role."""
        if self.stated.keys() - {"id", "input", "label"}:
            raise FaultsiftError(
                "A table of inputs has one column each of id, input, label. Name only those."
            )
        found = Resolver(table, self.stated, [] if self.transcribed else ["input"])
        if self.transcribed:
            settle_transcripts(found, has_output=False)
            if not found.one("input"):
                raise FaultsiftError("No column holds paths of clips or pictures. Add one, such as path.")
            found.claim("id", ID_NAMES)
            return found
        found.claim("id", ID_NAMES)
        unambiguous = self.takes_texts or "input" in self.stated or self.features
        labels = LABELS if unambiguous else [name for name in LABELS if name not in ("y", "class")]
        expected = _EXPECTED if self.judged else ()
        found.claim("label", (*expected, *labels), lambda each: each not in (self.features or ()))
        if "input" not in self.stated and self.takes_texts is not False:
            self._find_texts(found)
        return found

    def _find_texts(self, found: Resolver) -> None:
        known = (*_PAIRS, *_SEARCHES) if self.reads_pairs else _PAIRS
        pairs = (found.named(pair) for pair in known if self.takes_texts or pair[0] in _TEXTS)
        if found.give("input", next((p for p in pairs if len(p) == 2), [])) or found.claim("input", _TEXTS):
            self._check_unread(found, found.roles["input"])
        elif self.takes_texts or len(found.free) == 1:
            worded = [[each] for each in found.free if not each.is_numeric]
            pair = [worded[0] + worded[1]] if len(worded) == 2 else []
            if not found.choose("input", worded + pair, "the model's text") and self.takes_texts:
                raise FaultsiftError(
                    "No column holds texts. Name one with --text-column (text_column= in Python)."
                )

    def _check_unread(self, found: Resolver, read: list[Column]) -> None:
        """Refuse to leave out a text that seems meant for the model, and tell of any other prose."""
        worded = [each for each in found.free if not each.is_numeric and any(found.table.texts(each))]
        meant = worded if self.reads_pairs and len(read) == 1 else found.named(TEXT_PARTS)
        if needed := [each for each in worded if each in meant]:
            whole = [each for each in found.columns if each in (*read, *needed)]
            raise FaultsiftError(
                f"It is not clear whether the model reads {quoted(needed)} as well as {quoted(read)}. Name "
                f"its texts in their order: --text-column {shlex.quote(','.join(whole))}, or else "
                f"--text-column {shlex.quote(','.join(read))} (text_column= in Python)."
            )
        if prose := [each for each in worded if each not in found.named(_EXPECTED) and _is_prose(each)]:
            found.say(
                f"The model reads {quoted(read)}, and not {quoted(prose)}. --text-column names several."
            )


def _is_prose(column: Column) -> bool:
    cells = column.table.cells(column, 100)
    return 2 * sum(isinstance(cell, str) and len(cell.split()) > 2 for cell in cells) > len(cells)


def feed_frame(frame: pd.DataFrame, options: TableOptions, name: str = "the inputs") -> Feed:
    """The texts or the features of a data frame. Its other columns, and the features, become attributes."""
    names = list(frame.columns)
    if frame.columns.has_duplicates:
        raise FaultsiftError("Two columns of the table have the same name. Give each its own.")
    by_text = {str(column): column for column in names}
    table = RawTable(
        Path(name), {text: frame[by_text[text]].to_numpy() for text in by_text}, range(len(frame))
    )
    found = options.resolve(table)
    frame = frame.assign(**{path: cells for path, cells in table.columns.items() if path not in by_text})
    id_column, label = (
        by_text.get(each, each) if (each := found.one(role)) else None for role in ("id", "label")
    )
    texts = [by_text.get(each, each) for each in found.roles.get("input", ())]
    rest = frame[[column for column in names if column not in (id_column, label, *texts)]]
    ids = None if id_column is None else frame[id_column].to_numpy(object)
    ids = _index_ids(frame.index) if ids is None and not options.has_ids else ids
    labels = None if label is None else frame[label].to_numpy(object, copy=True, na_value=None)
    if labels is not None:
        labels[list(guessed_rows(table))] = None
    if texts:
        whole = Chunk(joined_texts([frame[column] for column in texts]), ids, labels, attributes=rest)
        return Feed(in_chunks(whole), len(frame), name=name)
    if missing := [column for column in options.features or () if column not in by_text]:
        raise FaultsiftError(f"The table lacks {listing(missing)}, which the model was fitted on. Add them.")
    inputs = frame[[by_text[column] for column in options.features]] if options.features else rest
    view, made_of = table_view(rest[[column for column in inputs if column in rest]])
    whole = Chunk(inputs, ids, labels, attributes=rest, encoded=view)
    return Feed(in_chunks(whole), len(frame), name=name, encoder=f"table-{digest(made_of)[:8]}")


def table_view(frame: pd.DataFrame) -> tuple[Floats | None, list[str]]:
    """A table as N×d numbers, and their names; None if it has no usable column.

    Numbers and times are standardised and cut at five deviations. A missing one is 0, with a mark of its own.
    Any other column is one-hot over its 32 commonest values that occur twice, or its categories if as few.
    """
    columns: dict[str, Any] = {}
    for name, column in frame.items():
        if column.dtype.kind in "biufmM":
            numbers = column.astype("int64").where(column.notna()) if column.dtype.kind in "mM" else column
            values = numbers.astype("float64").replace([np.inf, -np.inf], np.nan)
            spread = values.std(ddof=0) if values.min() < values.max() else 1
            columns[str(name)] = ((values - values.mean()) / spread).clip(-_FURTHEST, _FURTHEST).fillna(0)
            if values.isna().any():
                columns[f"{name} is missing"] = values.isna()
        else:
            words = column.astype(str)
            counts = words.value_counts()
            kept = counts.index[counts > 1][:_MOST_CATEGORIES]
            if (
                isinstance(column.dtype, pd.CategoricalDtype)
                and len(column.cat.categories) <= _MOST_CATEGORIES
            ):
                kept = column.cat.categories.astype(str)
            columns |= {f"{name}={value}": words == value for value in sorted(kept)}
    if not columns:
        return None, []
    return np.column_stack([column.to_numpy(np.float32) for column in columns.values()]), list(columns)


def _index_ids(index: pd.Index) -> Array | None:
    if all(name is not None for name in index.names) and index.is_unique:
        return as_texts(["/".join(map(str, row)) for row in index] if index.nlevels > 1 else index)
    if not index.equals(pd.RangeIndex(len(index))):
        note(
            "The data frame's index is dropped, and rows are numbered from 0. For ids, give an `id` column "
            "or a named index without repeats: frame.rename_axis('id')."
        )
    return None
