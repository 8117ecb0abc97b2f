// Both ART pages: start an experiment, follow it, and list the server's others.
import { notify, press } from "./alerts.js";
import { NAMES, addAlgorithm, readAlgorithms, setAlgorithms } from "./algorithms.js";
import { $, badge, button, coalesced, element, moment, plural, whole } from "./common.js";
import { showFindings } from "./findings.js";
import { attempt, request } from "./requests.js";

const EXPERIMENTS = "/api/art/experiments";
const [BUSY_POLL, IDLE_POLL] = [300, 3000];
const TONES = { done: "held", running: "partly", failed: "failed" };

const form = $("form");
const memory = `art${location.pathname}`;
// This tab's form, the experiment that it waits for, and the one whose results it shows.
const tab = JSON.parse(sessionStorage[memory] ?? "{}");
let drawn;
let timer;
let rows = new Map(); // a row that has not changed keeps its element, and so the focus

const isOver = ({ state }) => state !== "waiting" && state !== "running";
const cancel = (id) => request(`${EXPERIMENTS}/${id}/cancel`, { body: {} }).then(refresh);

function readForm() {
  const { patterns, program, ...numbers } = Object.fromEntries(new FormData(form));
  return {
    ...Object.fromEntries(Object.entries(numbers).map(([name, text]) => [name, Number(text)])),
    algorithms: readAlgorithms(), patterns: patterns.split(","), program: program || null,
  };
}

function fillForm({ algorithms, ...rest }) {
  setAlgorithms(algorithms);
  if (rest.patterns && ![...form.elements.patterns].some((option) => option.value === String(rest.patterns))) {
    form.elements.patterns.append(new Option(rest.patterns.join(" and "), rest.patterns)); // from the API
  }
  for (const [name, value] of Object.entries(rest)) form.elements[name].value = value ?? "";
  form.onchange();
}

function drawRow({ id, state, submitted, experiment }) {
  const { algorithms, dimension, failure_rate: rate, patterns, runs, program } = experiment;
  const href = `${algorithms.length > 1 ? "/art/compare" : "/art"}?experiment=${id}`;
  const about = [`dimension ${dimension}`, `rate ${rate}`, ...patterns, plural(runs, "run"), program, moment(submitted)];
  return element(
    "li", {},
    element("div", {}, element("a", { href, ariaCurrent: id === drawn }, algorithms.join(", ")), element("small", {}, about.filter(Boolean).join(" · "))),
    !isOver({ state }) && button({ ariaLabel: `Cancel ${algorithms.join(", ")}`, onclick: () => cancel(id) }, "Cancel"),
    badge(state, TONES[state]),
  );
}

function drawList(submissions) {
  const keyed = submissions.map((one) => [`${one.id} ${one.state} ${one.id === drawn}`, one]);
  if (String(keyed.map(([key]) => key)) === String([...rows.keys()])) return;
  rows = new Map(keyed.map(([key, one]) => [key, rows.get(key) ?? drawRow(one)]));
  $("experiments").replaceChildren(...rows.values());
  $("history").hidden = !rows.size;
}

function drawProgress({ stage, done, steps }) {
  $("stage").textContent = `${stage}…`;
  $("count").textContent = `${steps ? `${whole(done)} of ${whole(steps)}. ` : ""}It goes on if you leave this page.`;
  if (done) $("progress").value = done / steps;
  else $("progress").removeAttribute("value");
}

// Earlier results stay until others are ready.
const refresh = coalesced(async () => {
  const awaited = tab.awaited;
  const submissions = await request(EXPERIMENTS);
  if (awaited !== tab.awaited) return refresh();
  const find = (id) => submissions.find((one) => one.id === id);
  const current = find(awaited);
  if (current && tab.reopened) fillForm(current.experiment);
  delete tab.reopened;
  if (current && !isOver(current)) drawProgress(current);
  else if (awaited) {
    delete tab.awaited;
    if (!current) notify("The server no longer has that experiment. Run it again.");
    else if (current.state === "done") tab.shown = awaited;
    else notify(current.error ?? "The experiment was cancelled.");
  }
  if (tab.shown !== drawn && find(tab.shown)) await showFindings(find((drawn = tab.shown)));
  if (history.state?.shown !== tab.shown) history.replaceState({ shown: tab.shown }, "");
  $("run").disabled = Boolean(tab.awaited);
  $("busy").hidden = !tab.awaited;
  $("empty").hidden = Boolean(tab.awaited || drawn);
  drawList(submissions);
  clearTimeout(timer);
  timer = setTimeout(refresh, submissions.every(isOver) ? IDLE_POLL : BUSY_POLL);
});

form.onchange = () => ($("mutation").disabled = !form.elements.program.value);
form.onsubmit = async (event) => {
  event.preventDefault();
  press("OK");
  $("run").disabled = true;
  try {
    const submission = await attempt(EXPERIMENTS, { body: readForm(), patience: 30000 });
    tab.awaited = submission.id;
    drawProgress(submission);
    [$("busy").hidden, $("empty").hidden] = [false, true];
    $("busy").scrollIntoView({ behavior: "smooth", block: "nearest" });
  } catch (error) {
    notify(error.message);
  }
  refresh();
};
$("cancel").onclick = () => cancel(tab.awaited);
$("add")?.addEventListener("click", addAlgorithm);
$("all")?.addEventListener("click", () => setAlgorithms(NAMES));
addEventListener("pagehide", () => (sessionStorage[memory] = JSON.stringify({ ...tab, form: readForm() })));

// Each entry of the browser's history remembers its own experiment, for Back.
const earlier = history.state?.shown !== tab.shown && history.state?.shown;
const named = new URLSearchParams(location.search).get("experiment") ?? earlier;
if (named) {
  Object.assign(tab, { awaited: named, reopened: true });
  history.replaceState(null, "", location.pathname); // a reload keeps what is done here next
}
fillForm(tab.form ?? { algorithms: form.dataset.start.split(" ") });
refresh();
