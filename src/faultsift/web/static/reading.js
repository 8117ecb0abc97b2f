// How an upload was read, with a say in it. Labelling starts only from a reading that was shown.
import { $, button, coalesced, element, percent, plural } from "./common.js";
import { cures, inPageTerms, matchButtons } from "./cures.js";
import { LONG_PATIENCE, request } from "./requests.js";

const ROLES = JSON.parse($("roles").textContent);
const SINGLE = ["id", "input", "value", "output", "kind", "source", "digest"];
const [MOST_COLUMNS, MOST_CLASSES] = [200, 12];
const PREAMBLE = 20; // characters

const form = $("form");
const address = `/api${location.pathname}`;
const newer = new URLSearchParams(location.search).get("baseline_of"); // the pool whose baseline this is to be
let roles = new Map(); // by column
let columns = null; // as the user has said them

function options() {
  const { first_label: first, ...texts } = Object.fromEntries([...new FormData(form)].filter(([, value]) => value));
  return { ...texts, columns, first_label: Number(first) };
}

// From the first change on, every role on the page is stated.
function assign(name, role) {
  if (SINGLE.includes(role)) for (const [other, its] of roles) if (its === role) roles.set(other, other ? "attributes" : "ignore");
  roles.set(name, role);
  const stated = Map.groupBy([...roles.keys()].filter((one) => roles.get(one)), (one) => roles.get(one));
  columns = Object.fromEntries(stated);
}

function columnRow({ name, samples }) {
  const choices = ROLES.map(([role, title]) => element("option", { title }, role));
  const select = element("select", { ariaLabel: `The role of ${name}` }, element("option", { value: "" }, "not stated"), ...choices);
  select.onchange = () => assign(name, select.value);
  select.dataset.column = name;
  return element("li", {}, element("div", {}, element("strong", {}, name || "(no name)"), element("small", { dir: "auto" }, samples.filter(Boolean).join(" · "))), select);
}

// The lists stay, so that one which has the focus keeps it.
function drawColumns(all, fixed) {
  const shown = all.slice(0, MOST_COLUMNS);
  const lists = () => [...$("columns").querySelectorAll("select")];
  if (String(lists().map((select) => select.dataset.column)) !== String(shown.map(({ name }) => name))) $("columns").replaceChildren(...shown.map(columnRow));
  for (const select of lists()) Object.assign(select, { value: roles.get(select.dataset.column) ?? "", disabled: fixed, hidden: fixed });
  $("more").textContent = fixed ? "faultsift wrote this file, so its columns have their roles." : all.length > shown.length ? `And ${plural(all.length - shown.length, "more column")}, read as found.` : "";
}

// Inputs that all begin alike, as with a system prompt, are shown from the line where they part.
function telling(rows) {
  const [first = "", ...others] = rows.map(({ input }) => String(input ?? ""));
  let shared = 0;
  while (others.length && shared < first.length && others.every((text) => text[shared] === first[shared])) shared++;
  const start = Math.max(first.lastIndexOf("\n", shared - 1) + 1, shared - PREAMBLE);
  return start && shared > PREAMBLE ? rows.map((row) => ({ ...row, input: `… ${row.input.slice(start)}` })) : rows;
}

function preview(rows) {
  const titles = Object.keys(rows[0] ?? {});
  const cell = (tag, text) => element(tag, { className: "text" }, String(text ?? ""));
  const line = (row) => element("tr", {}, ...titles.map((title) => cell("td", title === "confidence" && row[title] !== null ? percent(row[title], 1) : row[title])));
  return element("table", {}, element("thead", {}, element("tr", {}, ...titles.map((title) => cell("th", title)))), element("tbody", {}, ...rows.map(line)));
}

function summary({ task, rows, classes }) {
  const names = classes.slice(0, MOST_CLASSES).join(", ") + (classes.length > MOST_CLASSES ? ", …" : "");
  return `${plural(rows, "input")}, read as ${task}${classes.length ? `, with ${plural(classes.length, "class", "classes")}: ${names}` : ""}.`;
}

function cureButton({ words, option, value, column }) {
  function cure() {
    if (column && !roles.has(column)) return reread(`${option}=${column}`);
    if (column) assign(column, option);
    else form.elements[option].value = value;
    reread();
  }
  return button({ onclick: cure }, words);
}

const twinLine = ({ key, name, labels }) => element(
  "p", { className: "row twin" }, `This file is already the pool “${name}”, with ${plural(labels, "label")}.`,
  element("a", { className: "button", href: `/pools/${key}` }, "Go on with it"),
);

function draw(reading) {
  const task = reading.task ?? form.elements.task.value;
  if (!reading.error || !columns) roles = new Map(reading.columns.map(({ name, role }) => [name, role]));
  Object.assign($("summary"), { textContent: reading.error ? inPageTerms(reading.error) : summary(reading), className: reading.error ? "alert" : "summary" });
  const offers = reading.readings.map((one) => button({ onclick: () => reread(one.columns) }, one.meaning));
  $("readings").replaceChildren(...offers, ...cures(reading.error ?? "").map(cureButton));
  $("notes").replaceChildren(...reading.notes.map((note) => element("li", {}, inPageTerms(note), " ", ...cures(note).map(cureButton))));
  $("warnings").replaceChildren(...[reading.warning && element("p", { className: "alert" }, reading.warning), ...reading.pools.map(twinLine)].filter((line) => line && !newer));
  $("preview").replaceChildren(preview(telling(reading.first_rows)));
  $("preview").hidden = !reading.first_rows.length;
  if (reading.columns.length) drawColumns(reading.columns, reading.has_own_roles);
  const options = [...form.elements.task.options].find(({ value }) => value === task)?.dataset.options?.split(" ") ?? [];
  for (const name of ["tolerance", "threshold"]) $(name).hidden = !options.includes(name) && !form.elements[name].value;
  $("start").disabled = Boolean(reading.error);
}

const read = coalesced(async () => {
  const body = options();
  const reading = await request(`${address}/reading`, { body, patience: LONG_PATIENCE });
  if (JSON.stringify(body) === JSON.stringify(options())) draw(reading);
}, 200);

function reread(stated = columns) {
  columns = stated;
  history.replaceState({ columns, fields: [...new FormData(form)] }, ""); // for Back
  $("start").disabled = true;
  read();
}

// A text is heard as it is typed: on leaving it, the change would disable the button under the pointer.
form.oninput = (event) => event.target.matches("input") && reread();
form.onchange = (event) => event.target.matches("select") && reread();
form.onsubmit = (event) => event.preventDefault();
$("reset").onclick = () => {
  history.replaceState(null, "");
  location.reload();
};

async function start(match) {
  const [path, body, page] = newer
    ? [`/api/pools/${newer}/baseline`, { upload: address.split("/").at(-1), reading: options(), match }, "/change"]
    : [`${address}/start`, options(), ""];
  $("start").disabled = true;
  try {
    const { key } = await request(path, { body, patience: LONG_PATIENCE });
    location.assign(`/pools/${key}${page}`);
  } catch ({ message }) {
    Object.assign($("summary"), { textContent: inPageTerms(message), className: "alert" }).scrollIntoView({ block: "center" });
    $("readings").replaceChildren(...matchButtons(message, start));
  } finally {
    $("start").disabled = false;
  }
}

$("start").onclick = () => start();
columns = history.state?.columns ?? null;
for (const [name, value] of history.state?.fields ?? []) form.elements[name].value = value;
read();
