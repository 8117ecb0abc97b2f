"""A section's plots as vector files for print. Matplotlib draws them, so no browser is needed."""

import base64
import io
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from faultsift.core.files import atomic_path
from faultsift.core.progress import track
from faultsift.reporting.section import Chart, Gallery, Heatmap, Section, Series, Table

_STYLE = {
    "font.size": 8,
    "text.parse_math": False,  # a dollar sign in a user's name is text
    "axes.formatter.use_mathtext": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",
}
_DASHES = ("solid", "dotted", "dashdot")


def save_figures(section: Section, folder: Path, suffix: str) -> int:
    """Write each plot and gallery of `section` to ``folder/<key>.<suffix>``, and return how many files."""
    count = 0
    with matplotlib.rc_context(_STYLE):
        plots = [block for block in section.blocks if not isinstance(block, Table)]
        for block in track(plots, section.title):
            if isinstance(block, Gallery):
                figure = _gallery(block)
            else:
                figure = _chart(block) if isinstance(block, Chart) else _heatmap(block)
            if figure is not None:
                with atomic_path(folder / f"{block.key}.{suffix}") as partial:
                    figure.savefig(partial)
                count += 1
    return count


def _chart(chart: Chart) -> Figure:
    figure = Figure(figsize=(2.6, 2.6) if chart.square else (5.6, 3.2), layout="constrained")
    axes = figure.add_subplot(xlabel=chart.x_title, ylabel=chart.y_title)
    shown = [series for series in chart.series if series.style != "hidden"]
    grouped = chart.mark in ("bar", "box")
    by_name = grouped or any(isinstance(x, str) for series in shown for x in series.x)
    names = list(dict.fromkeys(x for series in shown for x in series.x)) if by_name else []
    main = [series for series in shown if series.style == "normal"]
    width = 0.8 / max(len(main), 1)
    for series in shown:
        x = np.array([names.index(each) for each in series.x] if by_name else series.x, dtype=float)
        if series.style == "guide":
            axes.plot(
                x, np.array(series.y, dtype=float), "--", color="grey", linewidth=0.8, label=series.name
            )
        else:
            index = main.index(series)
            _draw(axes, chart.mark, series, x + grouped * (index - (len(main) - 1) / 2) * width, index, width)
    for axis, is_log, set_scale in (
        (axes.xaxis, chart.log_x, axes.set_xscale),
        (axes.yaxis, chart.log_y, axes.set_yscale),
    ):
        if is_log:
            set_scale("log")
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter("")
    if by_name:
        labels = [f"{name:g}" if isinstance(name, float) else str(name) for name in names]
        axes.set_xticks(range(len(names)), labels, **_slant(labels))
    if chart.square:
        axes.set_aspect("equal")
    elif len(shown) > 1:
        figure.legend(loc="outside right upper", frameon=False, fontsize=7 if len(shown) < 16 else 5)
    return figure


def _draw(axes: Any, mark: str, series: Series, x: np.ndarray, index: int, width: float) -> None:
    y, style = np.array(series.y, dtype=float), {"color": f"C{index % 10}", "label": series.name}
    bounds = np.array([series.low, series.high], dtype=float) if series.low and series.high else None
    errors = None if bounds is None else np.abs(bounds - y)
    if mark == "bar":
        axes.bar(x, y, width, yerr=errors, error_kw={"linewidth": 0.6}, **style)
    elif mark == "scatter":
        axes.errorbar(x, y, errors, fmt="o", markersize=2, linewidth=0.6, **style)
    elif mark == "box":
        places, paint = np.unique(x), {"color": style["color"]}
        axes.boxplot(
            [y[(x == place) & ~np.isnan(y)] for place in places],
            positions=places,
            widths=width * 0.85,
            manage_ticks=False,
            flierprops={"markersize": 1.5, "markeredgecolor": style["color"]},
            label=series.name,
            **dict.fromkeys(("boxprops", "whiskerprops", "capprops", "medianprops"), paint),
        )
    else:
        marker = "o" if len(x) <= 12 else ""
        axes.plot(
            x, y, linewidth=1.2, linestyle=_DASHES[index // 10 % 3], marker=marker, markersize=2.5, **style
        )
        if bounds is not None:
            axes.fill_between(x, *bounds, color=style["color"], alpha=0.15, linewidth=0)


def _heatmap(heatmap: Heatmap) -> Figure:
    size = max(5, 2 + 0.3 * len(heatmap.column_names)), max(4, 1.5 + 0.2 * len(heatmap.row_names))
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.add_subplot(xlabel=heatmap.x_title, ylabel=heatmap.y_title)
    values = np.array(heatmap.values, dtype=float)
    mesh = axes.pcolormesh(values, cmap="Blues")
    figure.colorbar(mesh)
    axes.invert_yaxis()
    axes.set_xticks(np.arange(values.shape[1]) + 0.5, heatmap.column_names, **_slant(heatmap.column_names))
    axes.set_yticks(np.arange(values.shape[0]) + 0.5, heatmap.row_names)
    for (row, column), value in np.ndenumerate(values):
        if not np.isnan(value):
            ink = "white" if mesh.norm(value) > 0.6 else "black"
            text = format(value, heatmap.format)
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=ink, size=6)
    return figure


def _slant(labels: list[str]) -> dict[str, Any]:
    return {"rotation": 45, "ha": "right"} if sum(map(len, labels)) > 50 else {}


def _gallery(gallery: Gallery) -> Figure | None:
    """The examples that have pictures, a column each."""
    examples = [example for example in gallery.examples if example.images]
    if not examples:
        return None
    depth = max(len(example.images) for example in examples)
    figure = Figure(figsize=(1.5 * len(examples), 1.5 * depth + 0.3), layout="constrained")
    grid = figure.subplots(depth, len(examples), squeeze=False)
    for axes in grid.flat:
        axes.set_axis_off()
    for column, example in zip(grid.T, examples, strict=True):
        column[0].set_title(example.caption, size=6)
        for axes, address in zip(column, example.images, strict=False):
            picture = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))
            axes.imshow(picture.convert("RGB"), interpolation="none")
    return figure
