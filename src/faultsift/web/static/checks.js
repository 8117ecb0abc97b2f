// A decision in a page's words: its verdict, and each check's interval against its bar.
import { badge, element, plural } from "./common.js";
import { gauge, percentRange } from "./figures.js";
import { endpoint, pool } from "./pool.js";

const TONES = { pass: "held", fail: "failed", undecided: "partly" };
const ABBREVIATED = /^(\w{3}|rmse)\b/;
const ALLOWED = `allowed/${pool.fingerprint}`;

// What this tab has told the gate to let through.
export const allowed = () => JSON.parse(sessionStorage[ALLOWED] ?? "{}");
export const allow = (flags) => (sessionStorage[ALLOWED] = JSON.stringify(flags));
export const decisionAddress = () => endpoint("decision", allowed());

// The gate words its messages for the command line.
export const withoutFlags = (message) => message
  .replace(/add --allow-(missing|perfect) \(.*?\)/, "tick “Decide all the same”")
  .replace(/, or add --match id if they are \(.*?\)/, ", or tick “Decide all the same” if they are")
  .replace(/ \(each `faultsift campaign undo`.*?\)/, "")
  .replace("give --allow-collapse", "tick “Allow a class to collapse”")
  .replace(/Give --baseline \(.*?\)/, `Remove it, or ${pool.key === "main" ? "start the server with --baseline" : "choose a baseline under “other pools”"}`);

export const isSettled = ({ verdict, refused }) => Boolean(refused) || verdict === "pass" || verdict === "fail";

export const moreLabels = ([fewest, most]) => `${fewest < most ? `${fewest.toLocaleString("en")} to` : "about"} ${plural(most, "more label")}`;

// A title and a sentence.
export function verdictWords({ verdict, refused, labels_range: needed, checks, confidence }) {
  const surely = `at ${figure(confidence, true)} confidence`;
  const failed = checks.filter((check) => check.verdict === "fail").length;
  if (refused) return ["No verdict", withoutFlags(refused)];
  if (verdict === "pass") return ["Pass", `The model meets every requirement, ${surely}.`];
  if (verdict === "fail") return ["Fail", `The model misses ${plural(failed, "requirement")}, ${surely}.`];
  if (verdict) return ["Undecided", `It needs ${moreLabels(needed)}. The range narrows as answers come in.`];
  return ["Is the model good enough?", "Add what it must reach. The labels then go where they settle that soonest."];
}

const capitalised = (text) => text.replace(/^./, (first) => first.toUpperCase());
const figure = (number, share) => `${(share ? 100 * number : number).toLocaleString("en", { maximumSignificantDigits: 6 })}${share ? "%" : ""}`;

function title({ metric, at_least: atLeast, bar, drop, by, where, share }) {
  const name = metric === "accuracy" ? pool.score : capitalised(metric.replace(ABBREVIATED, (letters) => letters.toUpperCase()).replace(":", " of "));
  const rule = drop ? "trails the baseline by at most" : atLeast ? "is at least" : "is at most";
  return `${name} ${rule} ${figure(bar, share)}${by ? `, for each ${by}` : where.length ? `, where ${where.map((pair) => pair.join(" is ")).join(" and ")}` : ""}`;
}

// The scale holds the interval and the bar, with a margin. A missing bound runs off its end.
function against({ value, low, high, supported }, { bar: stated, drop, at_least: atLeast, share }) {
  const bar = drop && atLeast ? 0 - stated : stated;
  const known = [low, high, bar].filter((one) => one !== null);
  const [least, most] = [Math.min(...known), Math.max(...known)];
  const place = (number) => (most > least ? 0.1 + (0.8 * (number - least)) / (most - least) : 0.5);
  const made = gauge({ value: place(value), low: low === null ? 0 : place(low), high: high === null ? 1 : place(high), bar: place(bar) });
  made.firstChild.hidden = !supported;
  made.append(element("span", { className: "mark" }, element("small", {}, `bar ${figure(bar, share)}`)));
  return made;
}

// A `brief` one has only the figures of its summary.
export function checkRow({ name, verdict, summary, interval, requirement }, { brief = false, control } = {}) {
  const isPlain = brief && interval && requirement?.share && !requirement.by;
  return element(
    "li", { className: verdict },
    element("p", {}, element("strong", { dir: "auto" }, requirement ? title(requirement) : name), badge(verdict, TONES[verdict]), control),
    interval && requirement && against(interval, requirement),
    element("small", { className: "muted", dir: "auto" }, isPlain ? percentRange(interval) : capitalised(withoutFlags(summary))),
  );
}
