// Whether the model is good enough: the requirements, the verdict, and the evidence beside it.
import { allow, allowed, checkRow, decisionAddress, verdictWords, withoutFlags } from "./checks.js";
import { $, button, coalesced, element, plural, whole } from "./common.js";
import { isExact, percentRange, write } from "./figures.js";
import { loadPlotly } from "./plots.js";
import { endpoint, pool } from "./pool.js";
import { LONG_PATIENCE, request } from "./requests.js";
import { resent } from "./saving.js";
import { reviewOf } from "./views.js";

const fields = $("new").elements;
const allowances = [...$("allowances").elements];
const ask = (address, body) => request(address, { body, patience: LONG_PATIENCE });
let chosenClass, chart;

const refresh = coalesced(async () => {
  const decision = await ask(decisionAddress());
  const { verdict, refused, requirements, checks } = decision;
  const [title, sentence] = verdictWords(decision);
  write("verdict", title);
  write("reason", sentence);
  $("outcome").className = `card outcome ${verdict ?? ""}`;
  $("settle").hidden = verdict !== "undecided";
  const remover = (text) => text && button({ ariaLabel: `Remove ${text}`, onclick: () => change({ remove: [text] }) }, "Remove");
  const shown = checks.length ? checks : requirements.map((name) => ({ name, text: name, verdict: "undecided", summary: "" }));
  $("checks").replaceChildren(...shown.map((check) => checkRow(check, { control: remover(check.text) })));
  const needs = { allow_missing: refused && checks.length, allow_collapse: checks.some(({ text }) => !text) };
  $("allowances").elements.allow_collapse.checked = decision.allow_collapse;
  for (const box of allowances) box.parentNode.hidden = !box.checked && !needs[box.name];
  if ($("thresholds") && checks.length >= requirements.length) drawThresholds();
});

async function change(body) {
  try {
    await ask(endpoint("requirements"), body);
    if (body.add) $("new").reset();
    fitForm();
    $("mistake").hidden = true;
  } catch (error) {
    Object.assign($("mistake"), { textContent: withoutFlags(error.message), hidden: false });
  }
  refresh();
}

const metric = () => fields.metric.selectedOptions[0].dataset;

function fitForm() {
  const { takes } = metric();
  const needed = { CLASS: takes === "CLASS", other: takes && takes !== "CLASS", segment: fields.attribute.value };
  for (const field of $("new").querySelectorAll("[data-for]")) field.hidden = field.control.disabled = !needed[field.dataset.for];
  write("takes", `Of the ${takes.toLowerCase()}`);
  fields.subject.placeholder = takes === "TABLE" ? '{"hate": {"ok": 10}}' : "";
  fields.bar.placeholder = "share" in metric() ? (fields.sign.value === ">=" ? "such as 90%" : "such as 2%") : "";
  readBar();
}

// A share without its % is a fraction or a percentage, whichever makes sense. A limit of 0.5 could be either.
function readBar() {
  const [text, isLimit] = [fields.bar.value.trim(), fields.sign.value !== ">="];
  const size = "share" in metric() ? Math.abs(text) : NaN;
  fields.bar.setCustomValidity(isLimit && size > 0.1 && size < 1 ? `Write ${text}% or ${+(100 * text).toFixed(6)}%.` : "");
  return (isLimit ? size >= 1 : size > 1) ? `${text}%` : text;
}

// As the gate reads it.
function requirement() {
  const { metric: name, class: of, subject, sign, attribute, value } = Object.fromEntries(new FormData($("new")));
  const figure = [name, of ?? subject].filter(Boolean).join(":");
  const segment = !attribute ? "" : value.trim() ? ` where ${attribute} = ${value}` : ` by ${attribute}`;
  return `${sign === "drop" ? `drop(${figure}) <=` : `${figure} ${sign}`} ${readBar()}${segment}`;
}

const examples = (ids) => ids.length && element("small", { className: "examples" }, "Such as", ...ids.map((id) => element("a", { href: reviewOf({ id }) }, id)));

function mistakes(title, { value, low, high, among, supported, examples: ids }) {
  const bounds = isExact({ low, high }) ? "" : `${whole(Math.floor(low))} to ${whole(Math.ceil(high))} `;
  return element("p", { className: "figure" }, element("span", { dir: "auto" }, title), element("strong", {}, supported ? whole(value) : "–"),
    element("small", {}, `${bounds}of ${plural(among, "output")}`), examples(ids));
}

async function drawEvidence() {
  const { graders, faults, given, accuracy } = await ask(endpoint("status"));
  $("graders").hidden = !graders.length;
  $("graders").children[1].replaceChildren(...graders.map(({ grader, missed, false_alarms: alarms, passing }) => element(
    "div", { className: "figures" },
    mistakes(`Faults that ${grader} passes${passing === null ? "" : `, from ${passing}`}`, missed),
    mistakes(`Good outputs that ${grader} fails`, alarms),
  )));
  const modes = faults + given && !pool.blind ? await ask(endpoint("modes")) : [];
  $("modes").hidden = !modes.length;
  $("modes").children[1].replaceChildren(...modes.map(({ description, faults: found, share, low, high, examples: ids }) => element(
    "li", {},
    element("p", {}, element("strong", { dir: "auto" }, description), accuracy.supported && percentRange({ value: share, low, high, supported: true }, 0)),
    element("small", { className: "muted" }, `${plural(found, "fault")} found. `), examples(ids),
  )));
}

function promise([text, { value, precision, recall }]) {
  if (value === null) return element("li", {}, `No threshold is proven yet for ${text}.`);
  const figures = Object.entries({ precision, recall }).filter(([, one]) => one).map(([name, one]) => `${name} ${percentRange(one)}`);
  return element("li", {}, `For ${text}, flag from `, element("strong", {}, String(value)), `: ${figures.join(", ")}.`);
}

const drawCurves = () => chart && loadPlotly().then(() => drawChart($("curves"), chart));

const drawThresholds = coalesced(async () => {
  const found = await ask(endpoint("thresholds", chosenClass && { class: chosenClass }));
  chart = found.chart;
  $("thresholds").hidden = !chart && !chosenClass;
  $("curves").hidden = !chart;
  $("curve-class").value = found.class;
  $("proven").replaceChildren(...Object.entries(found.proven).map(promise));
  write("curves-basis", chart?.caption ?? "There are no curves for this class yet.");
  drawCurves();
});

$("new").onchange = ({ target }) => {
  if (target === fields.metric && fields.sign.value !== "drop") fields.sign.value = "lower" in metric() ? "<=" : ">=";
  fitForm();
};
$("new").oninput = () => {
  $("mistake").hidden = true;
  readBar();
};
$("new").onsubmit = (event) => {
  event.preventDefault();
  change({ add: [requirement()] });
};
for (const box of allowances) box.checked = allowed()[box.name] ?? false;
$("allowances").onchange = ({ target }) => {
  allow({ ...allowed(), [target.name]: target.checked });
  refresh();
};
$("curve-class")?.addEventListener("change", ({ target }) => {
  chosenClass = target.value;
  drawThresholds();
});
document.addEventListener("themechange", drawCurves);

fitForm();
$("add").disabled = false;
await resent;
await refresh();
drawEvidence();
