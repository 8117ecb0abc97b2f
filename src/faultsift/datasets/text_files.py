"""What the sources of text share: reading their CSV files, and tidying what was scraped from the web."""

import html
import io
import re
from collections.abc import Iterable, Sequence

import numpy as np

from faultsift.datasets.examples import Examples

_LINE_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w+;")


def tidy(text: str) -> str:
    """`text` with HTML entities decoded, and with line breaks and runs of spaces as one space."""
    decoded = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return " ".join(_LINE_BREAK.sub(" ", decoded).split())


def read_csv(
    content: bytes, name: str, columns: Sequence[str], *, delimiter: str = ",", header: bool = True
) -> list[list[str]]:
    """The `columns` of each row of the UTF-8 file `name`. Without a `header`, they are all that it has."""
    import pyarrow as pa
    from pyarrow import csv

    try:
        table = csv.read_csv(
            io.BytesIO(content),
            csv.ReadOptions(column_names=None if header else columns, use_threads=False),
            csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.string()), include_columns=columns),
        )
    except pa.ArrowException as error:
        raise ValueError(f"{name}: {error}") from error
    return [list(row.values()) for row in table.to_pylist() if any(row.values())]


def labelled_texts(rows: Iterable[tuple[str, str, str]], classes: dict[str, str]) -> Examples:
    """Examples from rows of id, text and label. `classes` maps labels as written to class names."""
    numbers = {written: number for number, written in enumerate(classes)}
    ids, texts, labels = np.array(list(rows), dtype=object).reshape(-1, 3).T
    for name, label in zip(ids, labels, strict=True):
        if label not in numbers:
            raise ValueError(f"{name} has the label {label!r}, which is none of {', '.join(classes)}")
    return Examples(
        texts, ids, np.array([numbers[label] for label in labels]), classes=tuple(classes.values())
    )


def answered_texts(rows: Iterable[tuple[str, str, str]]) -> Examples:
    """Examples from rows of id, text and the output that is expected."""
    ids, texts, answers = (np.array(column, dtype=object) for column in zip(*rows, strict=True))
    return Examples(texts, ids, answers=answers)
