// The banner that says what is wrong. It fires "alertchange" on the document.
import { $ } from "./common.js";

const raised = new Set();

function draw() {
  const [first] = raised;
  const top = document.querySelector("dialog[open]") ?? document.body; // a dialog covers all that is outside it
  if ($("alert").parentNode !== top) top.append($("alert"));
  $("alert").hidden = !first;
  $("alert").firstChild.textContent = first?.message ?? "";
  $("retry").textContent = first?.word ?? "";
  document.dispatchEvent(new Event("alertchange"));
}

// Shows `message`, with a button that calls `press`. Returns what takes it down.
export function raise(message, word, press) {
  const alert = { message, word, press };
  raised.add(alert);
  draw();
  return () => raised.delete(alert) && draw();
}

// Shows `message` until it is acknowledged.
export function notify(message) {
  if ([...raised].some((alert) => alert.message === message)) return;
  const lower = raise(message, "OK", () => lower());
}

export const isAlerting = () => raised.size > 0;

// Presses every button that reads `word`.
export function press(word) {
  for (const alert of [...raised]) if (alert.word === word) alert.press();
}

document.querySelectorAll("dialog").forEach((dialog) => new MutationObserver(draw).observe(dialog, { attributeFilter: ["open"] }));
$("retry").onclick = () => press($("retry").textContent);
addEventListener("unhandledrejection", (event) => {
  if (!event.reason?.explained) return;
  event.preventDefault();
  notify(event.reason.message);
});
