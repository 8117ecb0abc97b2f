// drawChart(element, block) draws a Chart or a Heatmap of section.py with Plotly, in the page's theme.
const drawChart = (() => {
  const THEMES = {
    light: {
      ink: "#171c26", muted: "#5d6675", line: "#e2e5eb", card: "#ffffff", heat: ["#f6f8fe", "#628cf0"],
      series: ["#2557d6", "#e07b00", "#0d9373", "#c93a8c", "#7b52d1", "#1899c2", "#a38a00", "#c9372c", "#5c8a1d", "#8a5a44"],
    },
    dark: {
      ink: "#e6e9ef", muted: "#98a2b3", line: "#2a303b", card: "#171b22", heat: ["#181e2b", "#2f5fd4"],
      series: ["#7ea6ff", "#ffab4d", "#45cfa8", "#f585c3", "#b79bff", "#5ccdf0", "#e0cb4f", "#ff8177", "#a2d25e", "#cfa18b"],
    },
  };
  const DASHES = ["solid", "dot", "dashdot"];

  // Plotly reads a little HTML in every label.
  const plain = (value) =>
    typeof value === "string" ? value.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;") : value;

  // A long name on an axis is broken into lines, since Plotly would cut it off.
  const wrapped = (name) => name.match(/\S.{0,21}(?=\s|$)|\S{1,22}/gu)?.map(plain).join("<br>") ?? "";
  const ticks = (names) => ({ type: "category", tickvals: names.map(plain), ticktext: names.map(wrapped) });

  function traces(block, series, index, theme) {
    const guide = series.style === "guide";
    const color = guide ? theme.muted : theme.series[index % theme.series.length];
    const x = series.x.map(plain);
    const trace = {
      name: plain(series.name), legendgroup: String(index), x, y: series.y, marker: { color },
      visible: series.style === "hidden" ? "legendonly" : true,
    };
    const bounded = series.low && series.high;
    const errors = bounded && {
      error_y: {
        array: series.high.map((high, i) => high - series.y[i]),
        arrayminus: series.low.map((low, i) => series.y[i] - low),
        color: block.mark === "bar" ? theme.muted : color, thickness: 1, width: 2,
      },
    };
    if (block.mark === "box") return [{ ...trace, type: "box", line: { width: 1.2 }, marker: { color, size: 3 } }];
    if (block.mark === "bar" && !guide) return [{ ...trace, type: "bar", ...errors }];
    if (block.mark === "scatter" && !guide) {
      return [{ ...trace, mode: "markers", marker: { color, size: x.length > 60 ? 4 : 7, opacity: 0.8 }, ...errors }];
    }
    const dash = guide ? "dash" : DASHES[Math.floor(index / theme.series.length) % DASHES.length];
    const line = {
      ...trace, mode: x.length <= 12 && !guide ? "lines+markers" : "lines", line: { color, dash, width: guide ? 1.2 : 2 },
    };
    if (!bounded) return [line];
    const band = {
      ...trace, x: [...x, ...x.toReversed()], y: [...series.high, ...series.low.toReversed()],
      mode: "none", fill: "toself", fillcolor: `${color}26`, hoverinfo: "skip", showlegend: false,
    };
    return [band, line];
  }

  function heatmap(block, theme) {
    return {
      type: "heatmap", z: block.values, x: block.column_names.map(plain), y: block.row_names.map(plain),
      colorscale: [[0, theme.heat[0]], [1, theme.heat[1]]], xgap: 2, ygap: 2, hoverongaps: false,
      // At the top left, where it is in view although a wide map scrolls.
      colorbar: { orientation: "h", x: 0, xanchor: "left", lenmode: "pixels", len: 180, thickness: 10, outlinewidth: 0, nticks: 4 },
      texttemplate: `%{z:${block.format}}`,
      textfont: { color: theme.ink },
      hovertemplate: `%{y}, %{x}: %{z:${block.format}}<extra></extra>`,
    };
  }

  function layout(block, theme, width) {
    const touch = matchMedia("(pointer: coarse)").matches; // there a swipe must scroll the page, not zoom
    const axis = (title, log) => ({
      title: { text: plain(title), standoff: 8 }, type: log ? "log" : "-", automargin: true,
      fixedrange: touch, gridcolor: theme.line, zerolinecolor: theme.line, ...(log && { dtick: 1 }),
    });
    const result = {
      paper_bgcolor: "transparent", plot_bgcolor: "transparent", margin: { l: 8, r: 8, t: 8, b: 8 },
      font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: theme.muted },
      hoverlabel: { bgcolor: theme.card, font: { color: theme.ink }, namelength: -1 },
      modebar: { bgcolor: "transparent", color: theme.muted, activecolor: theme.ink },
      legend: {
        font: { color: theme.ink }, tracegroupgap: 0,
        ...(width < 420 && { orientation: "h", y: 1, yanchor: "bottom", maxheight: 0.25 }),
      },
      showlegend: !block.square && block.series?.length > 1, boxmode: "group", dragmode: touch ? false : "zoom",
      xaxis: axis(block.x_title, block.log_x), yaxis: axis(block.y_title, block.log_y),
    };
    if (block.type === "heatmap") {
      Object.assign(result.xaxis, ticks(block.column_names), { showgrid: false });
      Object.assign(result.yaxis, ticks(block.row_names), { showgrid: false, autorange: "reversed" });
    } else if (block.series.some((series) => typeof series.x[0] === "string")) {
      Object.assign(result.xaxis, { type: "category" }, width < 420 && { tickangle: -90 });
    }
    if (block.square) Object.assign(result.yaxis, { scaleanchor: "x" });
    return result;
  }

  return (element, block) => {
    const theme = THEMES[document.documentElement.dataset.theme];
    const all = element.closest("figure")?.querySelector(".every-series input");
    if (all) all.onchange = () => drawChart(element, block);
    const shown = (series) => (all?.checked && series.style === "hidden" ? { ...series, style: "normal" } : series);
    const data = block.type === "heatmap"
      ? [heatmap(block, theme)]
      : block.series.map(shown).flatMap((series, index) => traces(block, series, index, theme));
    return Plotly.react(element, data, layout(block, theme, element.clientWidth), {
      responsive: true, displayModeBar: !matchMedia("(pointer: coarse)").matches && "hover", displaylogo: false, modeBarButtons: [["toImage", "resetScale2d"]],
      toImageButtonOptions: { format: "svg", filename: block.key },
    });
  };
})();
