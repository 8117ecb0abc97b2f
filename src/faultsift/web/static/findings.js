// An experiment's tables, charts and downloads.
import { $ } from "./common.js";
import { loadPlotly } from "./plots.js";
import { request } from "./requests.js";

async function drawCharts() {
  if (!$("findings").querySelector(".plot")) return;
  await loadPlotly();
  for (const plot of $("findings").querySelectorAll(".plot")) drawChart(plot, JSON.parse(plot.nextElementSibling.textContent));
}

export async function showFindings({ id, experiment }) {
  const page = await request(`/art/findings/${id}`, { as: "text", doing: "The results are not loaded." });
  for (const plot of $("findings").querySelectorAll(".js-plotly-plot")) Plotly.purge(plot);
  $("findings").innerHTML = page; // the server's template has escaped every text
  $("summary").href = `/api/art/experiments/${id}/summary.csv`;
  Object.assign($("kills"), { href: `/api/art/experiments/${id}/kills.csv`, hidden: !experiment.program });
  $("done").hidden = false;
  drawCharts();
}

document.addEventListener("themechange", drawCharts);
