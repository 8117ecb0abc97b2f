// Every answer so far, the latest first. The filters live in the address, so they outlast a reload.
import { $, coalesced } from "./common.js";
import { correct } from "./correcting.js";
import { endpoint } from "./pool.js";
import { LONG_PATIENCE, request } from "./requests.js";
import { PAGE, answerParts, drawPage, inputRow } from "./rows.js";
import { resent } from "./saving.js";

const form = $("filters");
const asked = new URLSearchParams(location.search);
let offset = Number(asked.get("offset")) || 0;

// Adds to a list the choices that it lacks.
function offer(select, values) {
  const known = new Set([...select.options].map(({ value }) => value));
  select.append(...values.filter((value) => !known.has(value)).map((value) => new Option(value, value)));
}

const load = coalesced(async () => {
  const filters = Object.fromEntries([...new FormData(form), ["offset", offset]].filter(([, value]) => value));
  history.replaceState(null, "", `?${new URLSearchParams(filters)}`);
  const { total, inputs, labellers } = await request(endpoint("answers", { ...filters, count: PAGE }));
  offer(form.elements.by, labellers);
  drawPage(inputs.map((input) => inputRow(input, answerParts)), offset, total, turn);
}, 100);

function turn(start) {
  offset = start;
  return load();
}

for (const field of form.querySelectorAll("[name]")) {
  if (!asked.has(field.name)) continue;
  if (field.options) offer(field, [asked.get(field.name)]);
  field.value = asked.get(field.name);
}

// Slices take a while to find, so they are looked for only when their list is approached.
let slicing;
if (form.elements.slice) form.elements.slice.onfocus = form.elements.slice.onpointerenter = () =>
  (slicing ??= request(endpoint("slices", { fresh: false }), { patience: LONG_PATIENCE })
    .then((found) => offer(form.elements.slice, found.map(({ description }) => description))));
form.oninput = () => turn(0);
form.onsubmit = (event) => event.preventDefault();

await resent;
if (asked.has("id")) correct(asked.get("id")).then(load);
load();
