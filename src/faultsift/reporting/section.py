"""What a study found, as plain data, and the functions that make its tables and plots from named values.

The page, the exports and the published docs are all drawn from it.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from faultsift.core.files import check_version, read_json, write_text
from faultsift.reporting.changes import Pieces, changed_words

FORMAT_VERSION = 2

HEADLINE = "headline"
"""The key of the block that shows a section's finding. A page opens with the first of these."""

Axis: TypeAlias = Sequence[float | None] | Sequence[str]

K = TypeVar("K")

Row: TypeAlias = dict[str, Any]
"""Each column's title and value. A value with a format of its own is a pair, such as ``(0.93, ".1%")``."""

DIGITS = 9
"""Figures that agree to this many decimals are ties: the rest is rounding."""


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Cell(_Record):
    """A number with more to say: an interval, emphasis, or why it is missing."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    best: bool = False
    status: Literal["undefined", "skipped", "failed"] | None = None
    reason: str = ""


class TableColumn(_Record):
    title: str
    format: str = ".3f"
    """A Python format for the column's numbers, such as ``.1%`` or ``,.0f``. Text is left as it is."""
    publish: bool = True


class _Block(_Record):
    key: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")
    """Unique within the section: the name of the exported file."""
    title: str
    caption: str = ""
    """How it was measured and how to read it."""
    tab: str = ""
    """Neighbouring blocks with a tab are shown one tab at a time, such as one subject's."""


class Table(_Block):
    type: Literal["table"] = "table"
    columns: list[TableColumn]
    rows: list[list[Cell | int | float | str | None]]
    publish: bool | Literal["means"] = True
    """Whether it belongs in the published results, which hold only the main tables, or only its means do."""


class Series(_Record):
    name: str
    x: Axis
    y: Sequence[float | None]
    low: list[float | None] | None = None
    high: list[float | None] | None = None
    style: Literal["normal", "guide", "hidden"] = "normal"
    """A guide, such as chance or a ceiling, is dashed and grey. A hidden series waits in the legend."""


class Chart(_Block):
    """Series on two axes. In a box chart, `x` names the group of each sample in `y`."""

    type: Literal["chart"] = "chart"
    mark: Literal["line", "scatter", "bar", "box"] = "line"
    series: list[Series]
    x_title: str
    y_title: str
    log_x: bool = False
    log_y: bool = False
    square: bool = False
    """A small plot with equal axes, several to a row."""


class Heatmap(_Block):
    type: Literal["heatmap"] = "heatmap"
    values: list[list[float | None]]
    row_names: list[str]
    column_names: list[str]
    x_title: str
    y_title: str
    format: str = ".1f"


class Example(_Record):
    caption: str
    images: list[str] = []
    """``data:image/png`` addresses, shown side by side. Of two, the first is the original."""
    sounds: list[str] = []
    """``data:audio`` addresses, in the same order."""
    corrected: tuple[Pieces, Pieces] | None = None
    """A transcript and the right text, with their changed words marked."""
    texts: list[str] = []
    """Two are an original and what was made from it, and are shown with their changed words marked."""
    facts: dict[str, str] = {}
    """Named values beside the input, such as the model's output and the user's attributes."""
    unfolded: dict[str, str] = {}
    """Long texts that open on a click, by their titles."""

    def pieces(self) -> Sequence[Pieces]:
        return (
            changed_words(*self.texts) if len(self.texts) == 2 else [[(text, False)] for text in self.texts]
        )


class Gallery(_Block):
    type: Literal["gallery"] = "gallery"
    examples: list[Example]


Block: TypeAlias = Annotated[Table | Chart | Heatmap | Gallery, Field(discriminator="type")]


class Claim(_Record):
    """A statement beside what we measured. The verdict is computed from the figures."""

    claim: str
    paper: str
    ours: str
    tolerance: str = ""
    """What a case must show to count as true."""
    verdict: Literal["held", "partly", "did not hold", "not tested", "not tested at this size"]


class Section(_Record):
    """One study's part of the report. All text is plain text."""

    version: int = FORMAT_VERSION
    key: str
    title: str
    summary: str
    finding: str = ""
    """The answer in a few sentences, for the top of the page."""
    more_findings: list[str] = []
    """Further answers, a paragraph each, for the top of the section."""
    spell_out: bool = True
    """Whether short names in its text are the field's terms. A user's own may mean anything."""
    source: str = ""
    """The paper, by author and title."""
    notes: list[str] = []
    """Stand-ins and limits that the reader must know."""
    claims: list[Claim] = []
    """What the paper itself claims, judged by its own method."""
    questions: list[Claim] = []
    """Our further questions, as statements that the paper does not make."""
    blocks: list[Block] = []
    metrics: dict[str, Any] = {}
    """Headline numbers for ``metrics.json``, nested by name. Equal seeds give equal values, so no times."""

    def save(self, folder: Path) -> None:
        write_text(folder / "section.json", self.model_dump_json(exclude_none=False))

    @classmethod
    def load(cls, folder: Path) -> "Section":
        stored = read_json(folder / "section.json")
        check_version(stored.get("version"), FORMAT_VERSION, folder / "section.json")
        return cls.model_validate(stored)


def table(
    key: str,
    title: str,
    rows: Iterable[Row],
    caption: str = "",
    *,
    format: str = ".3f",
    unpublished: Collection[str] = (),
    **options: Any,
) -> Table:
    """A table with a column for each title in `rows`, leaving out those that hold nothing.

    The `unpublished` columns stand in the run's own report alone.
    """
    formats: dict[str, str] = {}
    values: list[Row] = []
    for row in rows:
        pairs = {name: entry if isinstance(entry, tuple) else (entry, format) for name, entry in row.items()}
        formats |= {name: spec for name, (_, spec) in pairs.items() if name not in formats}
        values.append({name: value for name, (value, _) in pairs.items() if value is not None})
    names = [name for name in formats if any(name in row for row in values)]
    columns = [
        TableColumn(title=name, format=formats[name], publish=name not in unpublished) for name in names
    ]
    cells = [[row.get(name) for name in names] for row in values]
    return Table(key=key, title=title, caption=caption, columns=columns, rows=cells, **options)


def chart(
    key: str, title: str, x: str, y: str, series: Iterable[Series], caption: str = "", **options: Any
) -> Chart:
    """A chart whose axes are called `x` and `y`."""
    return Chart(key=key, title=title, caption=caption, x_title=x, y_title=y, series=[*series], **options)


def series(name: str, points: Mapping[Any, Cell | float | None], **options: Any) -> Series:
    """A series through `points`, with the intervals of those that have one."""
    cells = [point if isinstance(point, Cell) else Cell(value=point) for point in points.values()]
    if any(cell.low is not None for cell in cells):
        options |= {"low": [cell.low for cell in cells], "high": [cell.high for cell in cells]}
    return Series(name=name, x=list(points), y=[cell.value for cell in cells], **options)


def heatmap(
    key: str, title: str, x: str, y: str, rows: Mapping[str, Row], caption: str = "", **options: Any
) -> Heatmap:
    """A heat map of `rows`, each of which has a value for every column."""
    options |= {"row_names": list(rows), "column_names": list(next(iter(rows.values())))}
    values = [list(row.values()) for row in rows.values()]
    return Heatmap(key=key, title=title, caption=caption, x_title=x, y_title=y, values=values, **options)


def mark_best(figures: Mapping[K, Cell | float | None], *, lowest: bool = False) -> dict[K, Cell | None]:
    """`figures` with the best marked, unless all are equal."""
    cells = {
        name: Cell(value=each) if isinstance(each, int | float) else each for name, each in figures.items()
    }
    values = {
        name: round(cell.value, DIGITS) for name, cell in cells.items() if cell and cell.value is not None
    }
    best = (min if lowest else max)(values.values()) if len(set(values.values())) > 1 else None
    return {
        name: cell and cell.model_copy(update={"best": name in values and values[name] == best})
        for name, cell in cells.items()
    }
