"""Tie the rows of a batch or a labels file to what their labeller saw.

Files that faultsift writes have a column `SEEN`, with a short checksum of each part of the input, and of the
output where that is what is judged. In other files, the columns that repeat the pool's are compared.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from faultsift.core.arrays import Array, Ints
from faultsift.core.errors import FaultsiftError
from faultsift.outputs.abridging import GAP
from faultsift.outputs.arrow import from_texts
from faultsift.outputs.content import Content
from faultsift.outputs.matching.chance import Concordance
from faultsift.outputs.matching.marks import (
    OWN,
    Marks,
    attribute_marks,
    checksum,
    checksums,
    combined,
    marks_of,
    may_vary,
)
from faultsift.outputs.matching.pairing import UNPAIRED, Mismatch, Sketch, verified
from faultsift.outputs.pictures import is_media
from faultsift.outputs.readers.names import INPUT_NAMES, OUTPUT_NAMES
from faultsift.outputs.readers.raw import RawTable
from faultsift.outputs.rows import mask_of

SEEN = "seen"
OUTPUT = "output"

_TOKEN = re.compile(r"([0-9a-f]{3})([0-9a-f]{6})")
"""A part's name and its checksum, both cut short."""
_MOST_ATTRIBUTES = 2
_LONG = 50
_FEWEST_OTHERS = 20
_LOPSIDED = 0.7
"""Where chance alone agrees so often, another pool's labels can pass a gate."""
_CURE = "Give the file to the pool that it was made for, or add --match id if the answer holds here too."


def seen_column(marks: Marks, output: Array | None, rows: Any) -> dict[str, list[str]]:
    """The column for some `rows` of a pool, unless nothing tells its inputs apart."""
    attributes = [name for name in marks if name.startswith(OWN)]
    dropped = sorted(attributes, key=lambda name: -len(np.unique(marks[name])))[_MOST_ATTRIBUTES:]
    parts = {name: mark[rows] for name, mark in marks.items() if name not in (*dropped, "path")}
    parts |= _whole({name: mark[rows] for name, mark in marks.items()}) if dropped else {}
    parts |= {} if output is None else {OUTPUT: _outputs(output[rows])}
    tokens = [
        [f"{checksum(name)[:3]}{value:06x}" if value else "" for value in _short(mark).tolist()]
        for name, mark in parts.items()
    ]
    return {SEEN: ["-".join(filter(None, ("s", *row))) for row in zip(*tokens, strict=True)]} if parts else {}


def pool_seen(pool: Content, rows: Any = slice(None)) -> dict[str, list[str]]:
    return seen_column(marks_of(pool), pool.output if pool.task.judges_output else None, rows)


def seen_cell(marks: Mapping[str, int], output: str | None) -> str:
    """The cell for one input with these `marks`, and this judged `output`."""
    return seen_column(_arrays(marks), None if output is None else np.array([output]), [0]).get(SEEN, [""])[0]


def was_seen(seen: str, marks: Mapping[str, int], output: str | None) -> bool:
    """Whether a cell of `SEEN` was written for the input with these `marks`, and this judged `output`."""
    found = _parsed([seen], _arrays(marks) | ({} if output is None else {OUTPUT: _outputs([output])}))
    return bool(found) and all(theirs[0] == ours[0] for theirs, ours in found.values())


def shows_output(cell: str, output: str) -> bool:
    """Whether a cell is this `output`, as a batch and a spreadsheet leave it."""
    shown, whole = (" ".join(each.lstrip("'").split()).casefold() for each in (cell, output))
    start = shown.partition(GAP)[0] if GAP in shown else shown[:-1] if shown.endswith("…") else None
    return shown == whole or (start is not None and whole.startswith(start))


def check_seen(table: RawTable, rows: Ints, pool: Content) -> tuple[list[str | None], bool]:
    """Why each row of `table` is not about the `pool`'s row that its id names, or None if it may be.

    Also returns whether the file shows anything of what was seen.
    """
    marks, judged = marks_of(pool), pool.output if pool.task.judges_output else None
    cells = table.texts(name) if (name := table.find_nested(SEEN)) else []
    if any(cell and _TOKEN.search(cell) for cell in cells):
        parts = _parsed(cells, marks | ({} if judged is None else {OUTPUT: _outputs(judged)}))
    else:
        parts = _repeated(table, rows, pool, marks)
    is_shown, problems = bool(parts), np.full(len(rows), None)
    if OUTPUT in parts:
        theirs, ours = parts.pop(OUTPUT)
        problems[(theirs != ours[rows]) & (theirs != 0)] = f"this verdict is on another output. {_CURE}"
    ids = pool.texts["ids"].values
    file = Sketch(ids[rows], {name: theirs for name, (theirs, _) in parts.items()})
    own = Sketch(ids, {name: ours for name, (_, ours) in parts.items()})
    try:
        paired = verified(file, own, rows).rows
        problems[paired == UNPAIRED] = f"this answer was given for another input with this id. {_CURE}"
        if judged is None and not parts.keys() - {"digest", "file name"}:
            _check_predicted(table, rows, pool)
    except Mismatch as error:
        problems[:] = f"the file seems to be about other inputs: {error}. {_CURE}"
    problems[rows == UNPAIRED] = None
    return problems.tolist(), is_shown


def check_bare_labels(labels: Mapping[int, Any], pool: Content) -> None:
    """Refuse `labels` of nearly a whole pool, by row, if they owe nothing to a rare class's predictions."""
    if not (pool.task.one_class and pool.arrays) or len(labels) < 0.9 * len(pool):
        return
    agreement = Concordance.of(np.array([*labels.values()]), pool.predicted[[*labels]])
    if agreement.is_mere_chance and agreement.expected >= _LOPSIDED:
        raise FaultsiftError(
            f"Its labels and the predictions agree {agreement.text()}, as if they were another pool's or in "
            "another order. If they are this pool's, add --match id."
        )


def _arrays(marks: Mapping[str, int]) -> dict[str, Array]:
    return {name: np.array([mark], np.uint64) for name, mark in marks.items()}


def _whole(marks: Marks) -> dict[str, Array]:
    """One part for all attributes, under a name that only a pool with the same ones has."""
    names = sorted(name for name in marks if name.startswith(OWN) and not may_vary(name))
    name = f"{OWN}{len(names)} attributes ({checksum(repr(names))})"
    return {name: combined(marks[name] for name in names) >> 40} if names else {}


def _outputs(texts: Any) -> Array:
    return checksums(text or " " for text in texts)


def _short(mark: Array) -> Array:
    return np.where(mark != 0, mark & 0xFFFFFF | 1, 0).astype(np.uint32)


def _parsed(cells: Sequence[str | None], marks: Marks) -> dict[str, tuple[Array, Array]]:
    """The parts that both `cells` and `marks` have: those of the cells, and those of the marks."""
    tokens = [dict(_TOKEN.findall((cell or "").lower())) for cell in cells]
    known = {checksum(name)[:3]: (name, mark) for name, mark in {**marks, **_whole(marks)}.items()}
    return {
        name: (np.array([int(row.get(code, "0"), 16) for row in tokens], np.uint32), _short(mark))
        for code, (name, mark) in known.items()
        if any(code in row for row in tokens)
    }


def _repeated(table: RawTable, rows: Ints, pool: Content, marks: Marks) -> dict[str, tuple[Array, Array]]:
    """As `_parsed`, from the columns that show the input, the output and the attributes."""
    parts = {}
    if (inputs := pool.text("input")) is not None and (name := table.find_nested(*INPUT_NAMES)):
        texts = table.texts(name)
        if not any(text and is_media(text) for text in (texts[0], inputs[0])):  # tools rename pictures
            parts["text"] = _alike(texts, inputs, rows, _shows_input)
    if pool.task.judges_output and pool.output is not None:
        names = set(map(table.find_nested, (*OUTPUT_NAMES, "predicted"))).difference(pool.named("attributes"))
        found = [_alike(table.texts(name), pool.output, rows, shows_output) for name in names if name]
        if found:  # of several such columns, the one that is most like the pool's
            parts[OUTPUT] = max(found, key=lambda part: np.count_nonzero(part[0] == part[1][rows]))
    for name in (name for name in table.names if OWN + name in marks):
        theirs = attribute_marks({name: pa.chunked_array([from_texts(table.texts(name))])})
        parts[OWN + name] = theirs[OWN + name], marks[OWN + name]
    return parts


def _shows_input(cell: str, text: str) -> bool:
    """Tools show a text cleaned up, or only its start."""
    shown, whole = (
        re.sub(r"[\W_]+", "", each.casefold()) for each in (cell.partition(GAP)[0], text.partition(GAP)[0])
    )
    is_cut = GAP in cell or cell.endswith(("…", "...")) or len(shown) >= _LONG
    return shown == whole or (is_cut and whole.startswith(shown))


def _alike(
    cells: Sequence[str | None], texts: Array, rows: Ints, shows: Callable[[str, str], bool]
) -> tuple[Array, Array]:
    """Checksums of `cells` and of `texts`, which are equal where a cell `shows` its row's text."""
    ours = _outputs(texts)
    same = [not cell or shows(cell, text or "") for cell, text in zip(cells, texts[rows], strict=True)]
    return np.where(same, ours[rows], checksums(cells)), ours


def _check_predicted(table: RawTable, rows: Ints, pool: Content) -> None:
    """Rows chosen for one model's doubt are those where the next agrees least, but it doubts them too."""
    if not (name := table.find("predicted")) or not pool.arrays or not pool.task.classes:
        return
    known = rows != UNPAIRED
    theirs = np.array([text or "" for text in table.texts(name)])[known]
    ours = np.array(pool.task.show_outputs(pool, rows[known]))
    agreement = Concordance.of(theirs, ours)
    others = np.count_nonzero((theirs != ours) & np.isin(theirs, pool.task.classes))
    differ_often = others >= max(_FEWEST_OTHERS, len(ours) / 4) and not agreement.is_beyond_chance
    doubts = pool.uncertainty
    is_listed = mask_of(rows, len(pool))
    are_doubted = Concordance.of(is_listed, doubts > np.quantile(doubts, 0.7)).is_beyond_chance
    if (agreement.is_mere_chance or differ_often) and not are_doubted:
        raise Mismatch(f"its predictions and the pool's agree {agreement.text()}")
