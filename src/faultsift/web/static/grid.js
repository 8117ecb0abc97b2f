// A screen of inputs with one prediction. The wrong ones are clicked, and the rest confirmed together.
import { isAlerting, press } from "./alerts.js";
import { $, button, element, offerFocus, plural } from "./common.js";
import { correct } from "./correcting.js";
import { pages, pool } from "./pool.js";
import { resent, save, take } from "./saving.js";
import { briefView } from "./views.js";

const COUNT = 12;
const GLANCE = 500; // between a screen's arrival and the first confirmation that it takes

let inputs = [];
let wrong = new Set();
const unseen = new WeakSet(); // whose picture is not there to be confirmed
let saved = []; // the last screen's inputs, with their answers
let busy = true;
let since = 0;

// Of two classes, a wrong input has the other. Of more, the labeller is asked.
const otherClass = ({ agreement }) => pool.classes.length === 2 && pool.classes.find((name) => name !== agreement);

const labelOf = (input) => (wrong.has(input) ? otherClass(input) : unseen.has(input) ? pool.unsure : input.agreement);

function buttonWords() {
  const skips = inputs.filter((input) => unseen.has(input) && !wrong.has(input)).length;
  const [right, other] = [inputs.length - wrong.size - skips, otherClass(inputs[0])];
  const words = [
    right && `confirm ${right} as ${inputs[0].agreement}`,
    wrong.size && (other ? `${right ? "" : "save "}${wrong.size} as ${other}` : `correct ${wrong.size}`),
    skips && `skip ${skips} missing`,
  ].filter(Boolean).join(", and ");
  return words[0].toUpperCase() + words.slice(1);
}

function drawButtons() {
  $("accept").firstChild.textContent = inputs.length ? buttonWords() : "Confirm";
  $("accept").disabled = busy || !inputs.length || isAlerting();
  $("back").disabled = busy || !saved.length || isAlerting();
}

function tile(input) {
  const view = briefView(input);
  const made = button({ className: "tile", title: input.id, ariaPressed: wrong.has(input) }, view, input.note && element("small", {}, input.note));
  made.onclick = () => {
    if (busy) return;
    if (!wrong.delete(input)) wrong.add(input);
    made.ariaPressed = wrong.has(input);
    drawButtons();
  };
  return Object.assign(made, { loaded: view.loaded });
}

async function show(screen, marked = []) {
  [inputs, wrong] = [screen, new Set(marked)];
  const tiles = inputs.map(tile);
  await Promise.all(tiles.map(({ loaded }) => loaded));
  inputs.forEach((input, i) => (input.missing || input.sound || tiles[i].querySelector(".missing")) && unseen.add(input));
  $("question").replaceChildren(...(inputs.length
    ? ["The model says ", element("strong", { dir: "auto" }, inputs[0].agreement), ". Click the ones that are not."]
    : ["No input is free. ", element("a", { href: pages }, "See what is left")]));
  $("tiles").replaceChildren(...tiles);
  $("tiles").classList.toggle("pictures", inputs.some(({ image }) => image));
  offerFocus($("tiles"), { preventScroll: true });
  $("question").scrollIntoView({ block: "nearest" });
  since = performance.now();
}

const showNext = async () => show(await take(() => ({ count: COUNT, alike: true, keep: [] })));
const kept = (results) => (results ?? []).filter(({ refused }) => !refused).map(({ input }) => input);

async function whileBusy(work) {
  busy = true;
  drawButtons();
  try {
    await work();
  } finally {
    setTimeout(() => {
      busy = false;
      drawButtons();
    }, since + GLANCE - performance.now());
  }
}

async function accept() {
  const answers = inputs.filter(labelOf).map((input) => ({ id: input.id, version: input.version, label: labelOf(input) }));
  const results = answers.length ? await save(answers) : [];
  if (!results) return;
  const unasked = inputs.filter((one) => !labelOf(one));
  while (unasked.length) {
    const [input] = unasked;
    const result = await correct(input.id, { ...input, marked: true, remark: `You marked this as not ${input.agreement}. What is it?` });
    if (!result.input) break;
    results.push(result);
    unasked.shift();
  }
  saved = kept(results);
  const faults = saved.filter(({ answer }) => answer.fault).length;
  const skips = saved.filter(({ answer }) => answer.value === null).length;
  const refused = results.length - saved.length;
  $("saved").textContent = [
    `Saved ${plural(saved.length - skips, "answer")}, with ${plural(faults, "fault")}.`,
    skips && `Skipped ${skips}.`,
    refused && `${plural(refused, "answer was", "answers were")} refused.`,
    unasked.length && `${plural(unasked.length, "marked input still needs its", "marked inputs still need their")} class.`,
  ].filter(Boolean).join(" ");
  await (unasked.length ? show(unasked, unasked) : showNext());
}

async function undo() {
  const returned = kept(await save(saved.map(({ id, version }) => ({ id, version, label: null }))));
  saved = [];
  $("saved").textContent = `Took back ${plural(returned.length, "answer")}.`;
  await (returned.length ? show(returned) : showNext());
}

$("accept").onclick = () => whileBusy(accept);
$("back").onclick = () => whileBusy(undo);
document.addEventListener("alertchange", drawButtons);

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, dialog")) return;
  const tiles = [...$("tiles").children];
  const across = tiles.filter((one) => one.offsetTop === tiles[0].offsetTop).length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
  const place = tiles.indexOf(event.target);
  if (step && (event.target === document.body || $("tiles").contains(event.target))) tiles[place < 0 ? 0 : place + step]?.focus();
  else if (event.key.toLowerCase() === "u" && !event.repeat) $("back").click();
  else if (event.key !== "Enter" || event.repeat || event.target.matches("a, .button:enabled")) return;
  else if (isAlerting()) press("OK");
  else if (tiles.at(-1)?.getBoundingClientRect().bottom > innerHeight) $("accept").scrollIntoView({ block: "end" }); // see them all first
  else $("accept").click();
  event.preventDefault();
});

whileBusy(() => resent.then(showNext));
