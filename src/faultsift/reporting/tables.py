"""Tables as files: CSV with every digit, and LaTeX, Markdown and plain text as they are shown."""

import re
from collections.abc import Sequence
from pathlib import Path

from faultsift.outputs.exchange.export import write_csv
from faultsift.reporting.cells import Shown, shown_rows, text_columns
from faultsift.reporting.section import Cell, Chart, Heatmap, Table

_GREEK = {"α": "alpha", "δ": "delta", "ε": "epsilon", "θ": "theta", "ξ": "xi", "σ": "sigma", "Δ": "Delta"}
_SIGNS = {"→": "to", "≤": "le", "≥": "ge", "∞": "infty", "×": "times", "±": "pm", "·": "cdot", "≈": "approx"}
_MATHS = {"<": "<", ">": ">", "|": "|", "−": "-", "²": "^2", "₂": "_2", "⁺": "^+", "⁻": "^-", "½": "1/2"}
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # after a line break these would be arguments
    **{character: f"$\\{name}$" for character, name in (_GREEK | _SIGNS).items()},
    **{character: f"${maths}$" for character, maths in _MATHS.items()},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
}


def save_csv(table: Table, path: Path) -> None:
    """Numbers stay numbers: an interval, and the reason for a gap, get columns of their own."""
    columns: dict[str, Sequence[object]] = {}
    for index, column in enumerate(table.columns):
        title = column.title if column.title not in columns else f"{column.title} ({index + 1})"
        values = [row[index] for row in table.rows]
        cells = [value if isinstance(value, Cell) else Cell() for value in values]
        columns[title] = [value.value if isinstance(value, Cell) else value for value in values]
        if any(cell.low is not None for cell in cells):
            columns |= {f"{title} low": [c.low for c in cells], f"{title} high": [c.high for c in cells]}
        if any(cell.status for cell in cells):
            columns[f"{title} note"] = [": ".join(filter(None, (c.status, c.reason))) for c in cells]
    write_csv(path, columns)


def save_plot_csv(plot: Chart | Heatmap, path: Path) -> None:
    """A plot's points, a row each, as ``series,x,y``, and ``low,high`` if all have bounds."""
    if isinstance(plot, Chart):
        points = [(each.name, x, y) for each in plot.series for x, y in zip(each.x, each.y, strict=True)]
    else:
        rows = zip(plot.row_names, plot.values, strict=True)
        points = [(name, x, y) for name, row in rows for x, y in zip(plot.column_names, row, strict=True)]
    columns = {name: [point[index] for point in points] for index, name in enumerate(("series", "x", "y"))}
    if isinstance(plot, Chart) and all(each.low and each.high for each in plot.series):
        for side in ("low", "high"):
            columns[side] = [bound for each in plot.series for bound in getattr(each, side)]
    write_csv(path, columns)


def to_latex(table: Table) -> str:
    """A ``tabular`` for the booktabs package."""

    def cell(shown: Shown) -> str:
        text = f"\\textbf{{{_latex(shown.text)}}}" if shown.best else _latex(shown.text)
        return text + (f" {{\\scriptsize {_latex(shown.interval)}}}" if shown.interval else "")

    alignment = "".join("l" if is_text else "r" for is_text in text_columns(table))
    lines = [
        f"% {' '.join(table.title.split())}",
        f"\\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        " & ".join(_latex(column.title) for column in table.columns) + r" \\",
        r"\midrule",
        *(" & ".join(map(cell, row)) + r" \\" for row in shown_rows(table)),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def to_markdown(table: Table) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    def cell(shown: Shown) -> str:
        text = markdown_text(shown.text)
        return f"{f'**{text}**' if shown.best else text} {shown.interval}".strip()

    header = line([markdown_text(column.title) for column in table.columns])
    rule = line(["---" if is_text else "--:" for is_text in text_columns(table)])
    return "\n".join([header, rule, *(line([cell(shown) for shown in row]) for row in shown_rows(table))])


def to_text(table: Table) -> str:
    """Aligned columns for a terminal. Why a row failed follows the table."""
    shown = shown_rows(table)
    rows = [[column.title for column in table.columns]]
    rows += [
        [f"{'FAILED' if c.status == 'failed' else c.text} {c.interval}".strip() for c in row] for row in shown
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    layout = list(zip(widths, text_columns(table), strict=True))
    lines = [
        "  ".join(
            text.ljust(width) if left else text.rjust(width)
            for text, (width, left) in zip(row, layout, strict=True)
        )
        for row in rows
    ]
    lines.insert(1, "─" * len(lines[0]))
    failures = [f"{row[0].text} {cell}" for row in shown for cell in row if cell.status == "failed"]
    return "\n".join([table.title, *(line.rstrip() for line in lines), *failures]) + "\n"


def markdown_text(text: str) -> str:
    return re.sub(r"([\\|*])", r"\\\1", " ".join(text.split())).replace("<", "&lt;")


def _latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))
