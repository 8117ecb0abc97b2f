// The labelling page: the ranker's choices, or inputs that settle the decision, search for slices or test one, or were skipped.
import { isAlerting } from "./alerts.js";
import { onAnswer, pauseAnswers, prepare, showInput, showMessage } from "./answering.js";
import { isSettled, moreLabels, verdictWords } from "./checks.js";
import { $, button, element, plural } from "./common.js";
import { endpoint, pages, pool } from "./pool.js";
import { followProgress } from "./progress.js";
import { Queue } from "./queue.js";
import { LONG_PATIENCE, request } from "./requests.js";
import { resent, take } from "./saving.js";
import { outcomeBadge, reviewOf } from "./views.js";

const asked = new URLSearchParams(location.search);
const [slice, again, settling, searching] = [asked.get("slice"), ...["skipped", "settle", "search"].map((name) => asked.has(name))];
let decision = null;
let status = null; // since the last change
let message; // the sentence on the stage, where there is no input
let searchLength; // in labels, from when the page was loaded
let latest; // the input that was last saved

const ASKED_AGAIN = "This one was skipped. It was drawn at random for the audit, where a gap widens the interval, so it is asked once more. Skip it again if you cannot tell.";

const howToChoose = () => (searching ? { search: true } : { slice, audit_share: settling ? 1 : $("share").value / 100 });
const takeSkipped = (wanted) => take(() => ({ ...wanted(), skipped: queue.given.map(({ input }) => input.id) }));

async function takeNext(wanted) {
  const inputs = await take(() => ({ ...wanted(), ...howToChoose() }), searching ? LONG_PATIENCE : undefined);
  return inputs.map((input) => (input.answer?.value === null ? { ...input, remark: ASKED_AGAIN } : input));
}

const queue = new Queue({
  source: again ? takeSkipped : takeNext,
  batch: searching ? pool.search.batch : 1,
  changed: draw,
  saved: (input) => {
    [latest, status] = [input, null];
    drawLast();
    refresh();
  },
});
const refresh = followProgress((heard) => {
  status = heard;
  if (status.left > 0 && !slice && !again && !isAlerting()) queue.fill(); // others may have let inputs go
  draw();
}, (heard) => {
  decision = heard;
  draw();
});

const isDecided = () => settling && decision && (isSettled(decision) || !decision.verdict);
const link = (href, words) => element("a", { className: "button", href }, words);

// Why there is no input: a title, a sentence, and perhaps a button.
function absence() {
  if (isDecided()) return [...verdictWords(decision), link(`${pages}/decide`, "See the decision")];
  if (!queue.exhausted || !status || queue.isSaving) return ["Choosing…", "On a large pool this can take a moment."];
  if (slice) return ["No more in this slice", "Each of its inputs is answered or out.", link(`${pages}/slices`, "Back to the slices")];
  const skips = status.unsure ? `${plural(status.unsure, "input was", "inputs were")} skipped.` : "";
  const offer = skips && link(`${pages}?skipped`, `Go through ${status.unsure === 1 ? "it" : "them"} again`);
  if (again && status.unsure && !queue.given.length) return ["Nothing is free", "Others are going through the skipped inputs.", link(pages, "Go on labelling")];
  if (again && status.left) return ["That was the last one", skips || "No skipped input is left.", link(pages, "Go on labelling")];
  if (status.left && settling && !status.outstanding) return ["The audit is done", "No free input can settle more.", element("div", { className: "row" }, offer, link(`${pages}/decide`, "See the decision"))];
  if (status.left && pool.baseline && $("share").value === "100") return ["The audit is done", "No disputed input is free. Lower the audit share to go on."];
  if (status.left) return ["Choosing…", "On a large pool this can take a moment."];
  if (!status.outstanding) return ["All done", skips || "Every input has an answer. Export the labels as CSV.", offer];
  const takeOver = () => request(endpoint("release"), { body: {} }).then(again ? () => location.assign(pages) : queue.fill);
  return [
    "Nothing is free", `Out with other labellers or in batches: ${plural(status.outstanding, "input")}. ${skips}`,
    element("div", { className: "row" }, button({ onclick: takeOver }, "Take them over"), offer),
  ];
}

function drawLast() {
  const shown = queue.isSaving ? "saving" : latest;
  if (!shown || shown === $("last").shown) return void (shown || $("last").replaceChildren());
  $("last").shown = shown;
  if (shown === "saving") return $("last").replaceChildren("Saving…");
  const name = element("a", { href: reviewOf(latest) }, latest.id);
  if (latest.answer) $("last").replaceChildren(outcomeBadge(latest.answer), "Saved ", name, `: ${latest.answer.label}`);
  else $("last").replaceChildren(`Took back ${latest.id}`);
}

function drawTally() {
  const judged = queue.given.filter(({ input }) => input.answer && input.answer.value !== null);
  if (searching && status) searchLength ??= pool.search.steered + Math.max(pool.search.first - status.labelled - status.given + judged.length, 0);
  const left = searchLength - judged.length;
  let needed = left > 0 ? `, and about ${plural(left, "more", "more")} to go` : searching && left <= 0 ? ", which is enough to look" : "";
  if (settling) needed = decision?.verdict === "undecided" ? `, and ${moreLabels(decision.labels_range)} to go` : "";
  $("tally").textContent = judged.length ? `: ${plural(judged.length, "label")} so far${needed}` : "";
}

function draw() {
  const [input] = isDecided() ? [] : queue.inputs;
  const words = input ? [] : absence();
  if (input) showInput(input);
  else if (words[1] !== message) showMessage(...words);
  if (!input) $("answering").classList.toggle("idle", words[0] !== "Choosing…");
  message = words[1];
  queue.inputs.forEach(prepare);
  drawLast();
  if ($("tally")) drawTally();
  pauseAnswers(queue.undoing);
  $("undo").disabled = !queue.given.length || isAlerting();
}

const undo = () => isAlerting() || queue.undo();
onAnswer((_, answer) => queue.answer(answer), { u: undo, backspace: undo });
$("undo").onclick = undo;
document.addEventListener("alertchange", draw);

const sayShare = () => ($("share-text").textContent = `${$("share").value}%`);
$("share").value = sessionStorage[`share/${pool.key}`] ?? $("share").defaultValue;
$("share").oninput = sayShare;
$("share").onchange = () => {
  sessionStorage[`share/${pool.key}`] = $("share").value;
  queue.fill();
};

sayShare();
draw();
resent.then((results) => {
  for (const { input, refused } of results) if (!refused) queue.saved(input);
  queue.fill();
});
