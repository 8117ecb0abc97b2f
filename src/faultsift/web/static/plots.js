// Plotly is large, so it is loaded only for a page's first chart.
import { element } from "./common.js";
import { request } from "./requests.js";

let loading;

// `request` sees to a server that is away, and leaves Plotly in the browser's cache.
async function load(src) {
  await request(src, { as: "blob", doing: "The charts are not loaded." });
  await new Promise((onload) => document.head.append(element("script", { src, onload, onerror: () => onload(load(src)) })));
}

export const loadPlotly = () => (loading ??= Promise.all([load("/static/plotly.min.js"), load("/static/charts.js")]));
