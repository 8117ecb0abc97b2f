// The stage and the controls under it. They give an answer only to an input that has been seen.
import { isAlerting, press } from "./alerts.js";
import { $, element } from "./common.js";
import { pool } from "./pool.js";
import { startTask } from "./tasks.js";
import { fullView } from "./views.js";

const SCROLL = new Map([["arrowdown", 80], ["arrowup", -80]]);
const NUMERAL = /^[\d.,-]$/;
const CHAT_ABOVE = 30; // pixels of the turn before stay in view
const DOUBLE_CLICK = 500;
const [LOWEST_STAGE, DIALOG_MARGIN] = [130, 40];

const views = new WeakMap();
let wanted = null; // the input that belongs on the stage
let seen = null; // the one that is there
let since = 0;
let enterFrom = 0;
let paused = false;
let clicked = -Infinity;
let keys = {}; // those of the input on the stage
let shortcuts = {};
let answered;

const isReady = () => seen !== null && !paused && !isAlerting();
const give = (label, extras) => isReady() && answered(seen, { id: seen.id, version: seen.version, label, ...extras });
const task = startTask(give);
const skip = () => give(pool.unsure);

// A browser may refuse to play before the first key or click. The player then waits.
const clip = () => [...$("stage").querySelectorAll("audio")].at(-1);
const play = () => clip()?.play().catch(() => {});

function enable() {
  const waking = $("answers").disabled && isReady();
  $("answers").disabled = !isReady();
  if (waking && !document.activeElement.matches("input, textarea")) task.focus?.();
}

// `handler(input, answer)` hears each answer. `more` gives the page's own keys.
export function onAnswer(handler, more = {}) {
  [answered, shortcuts] = [handler, more];
}

// Starts to load an input, so that it is there by its turn.
export function prepare(input) {
  if (!views.has(input)) {
    const entry = {};
    entry.loading = fullView(input).then((view) => (entry.view = view));
    views.set(input, entry);
  }
  return views.get(input);
}

// The stage gives up height until the last button is on the screen. The next input then changes nothing.
function fit() {
  const { style, offsetHeight: height } = $("stage");
  const top = $("answering").closest("dialog") ? DIALOG_MARGIN : $("answering").getBoundingClientRect().top + scrollY;
  const over = top + $("answering").offsetHeight - innerHeight;
  if (over > 0) style.setProperty("--height", `${Math.max(height - over, LOWEST_STAGE)}px`);
}

// A long chat opens at its last question, which the reply follows.
function revealReply() {
  const asked = [...$("stage").querySelectorAll(".chat .asking")].at(-1);
  if (asked) $("stage").scrollTop = asked.getBoundingClientRect().top - $("stage").getBoundingClientRect().top - CHAT_ABOVE;
}

export function showMessage(title, sentence, ...more) {
  wanted = seen = null;
  keys = {};
  $("id").textContent = "";
  $("stage").replaceChildren(element("div", { className: "blank" }, element("h2", {}, title), element("p", {}, sentence), ...more));
  enable();
}

// An `unexpected` input, as in a dialog, does not take the second of two Enters.
export async function showInput(input, { unexpected = false } = {}) {
  if (input === wanted) return;
  const entry = prepare(input);
  if (!entry.view) showMessage("Loading…", "");
  wanted = input;
  if (!entry.view) await entry.loading;
  if (wanted !== input) return;
  $("id").textContent = $("id").title = input.id;
  $("stage").replaceChildren(entry.view);
  $("answering").classList.remove("idle");
  $("stage").scrollTop = 0;
  $("confirm").disabled = false;
  keys = task.draw(input);
  if (entry.view.matches(".unseen") && !input.typed) $("confirm").disabled = true; // until something is changed
  for (const [id, text] of Object.entries(input.typed ?? {})) $(id).value = text;
  if (input.typed?.value) $("value").setSelectionRange(0, input.typed.value.length); // to be typed over, or mended
  $("confirm").hidden = Boolean(input.marked) || (pool.blind && pool.widget === "one-class");
  fit();
  revealReply();
  play();
  [seen, since] = [input, performance.now()];
  enterFrom = unexpected ? since + DOUBLE_CLICK : 0;
  if (since - clicked < DOUBLE_CLICK) {
    $("answers").ariaDisabled = true;
    setTimeout(() => ($("answers").ariaDisabled = null), clicked + DOUBLE_CLICK - since);
  }
  enable();
}

export function pauseAnswers(isPaused) {
  paused = isPaused;
  enable();
}

$("confirm").onclick = task.confirm;
$("skip").onclick = skip;
$("answering").closest("dialog")?.addEventListener("close", () => clip()?.pause());
document.addEventListener("alertchange", enable);
addEventListener("resize", () => {
  $("stage").style.removeProperty("--height");
  fit();
});

// What is typed stays with its input, which comes back if the answer is refused.
$("answers").addEventListener("input", ({ target }) => {
  if (!seen || target.id === "search") return;
  (seen.typed ??= {})[target.id] = target.value;
  $("confirm").disabled = false;
});

// The second half of a double click would land on the next input. Not every device counts clicks, so the time counts too.
$("answers").addEventListener("click", (event) => {
  if (!event.detail || !event.target.closest("button, li")) return;
  const hasty = event.timeStamp < since || (since >= clicked && event.timeStamp < clicked + DOUBLE_CLICK);
  if (hasty || event.detail > 1) event.stopPropagation();
  else clicked = performance.now();
}, true);

// A click leaves the focus where it was, so that Enter confirms the next input and not that button again.
$("answering").addEventListener("mousedown", (event) => {
  if (!event.target.closest("button")) return;
  event.preventDefault();
  if (document.activeElement !== $("value")) $("stage").focus({ preventScroll: true });
});

document.addEventListener("keydown", (event) => {
  const [key, target] = [event.key.toLowerCase(), event.target];
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || !$("answering").checkVisibility()) return;
  if (key === "enter" && event.shiftKey && clip()) {
    event.preventDefault();
    return clip().paused ? play() : clip().pause();
  }
  const commanding = target === $("value") && (key === "enter" || (!target.value && !task.takesLetters && ["s", "u"].includes(key)));
  if ((target.matches("input[type=text], textarea") && !commanding) || (key === "enter" && target.matches("a, summary, button:enabled"))) return;
  if (task.focus && NUMERAL.test(key)) return task.focus();
  if (SCROLL.has(key) && !target.matches("input") && $("stage").scrollHeight > $("stage").clientHeight) {
    event.preventDefault();
    return $("stage").scrollBy(0, SCROLL.get(key));
  }
  const confirm = () => $("confirm").hidden || $("confirm").disabled || (event.timeStamp < enterFrom && !seen?.typed) || task.confirm();
  const action = { ...shortcuts, ...keys, s: skip, enter: isAlerting() ? () => press("OK") : confirm }[key];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat && (key in shortcuts || isAlerting() || event.timeStamp >= since)) action();
});
