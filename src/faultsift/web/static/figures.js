// Estimates on a page. A point figure appears only once the labels support it; its bounds always hold.
import { $, element, percent, plural, whole } from "./common.js";

export const write = (id, text) => ($(id).textContent = text);
export const isExact = ({ low, high }) => high - low < 1e-12;

// Bounds are rounded outwards, to whole `step`s.
const outwards = ({ low, high }, step) => [Math.floor(low / step + 1e-6) * step, Math.ceil(high / step - 1e-6) * step];

export function percentRange({ value, low, high, supported }, digits = 1) {
  if (isExact({ low, high })) return percent(value, digits);
  const bounds = outwards({ low, high }, 0.01 / 10 ** digits).map((one) => percent(one, digits)).join(" to ");
  return supported ? `${percent(value, digits)} (${bounds})` : bounds;
}

// `places` run from 0 to 1: the value, low and high, and any other that its style names.
export function gauge(places, made = element("div", { className: "gauge" }, element("i"))) {
  for (const [name, share] of Object.entries(places)) made.style.setProperty(`--${name}`, percent(share, 2));
  return made;
}

export function writeEstimate(id, { value, low, high }, format, { supported, bounded, step = 0.001 }) {
  const bounds = outwards({ low, high }, step).map((one) => format(one));
  write(id, supported ? format(value) : "–");
  write(`${id}-range`, bounded && !isExact({ low, high }) ? bounds.join(" to ") : "");
}

export function basis({ audited, confidence, supported }) {
  if (!audited) return "No audit input has a label yet. The audit share sets how often one comes.";
  const intervals = `${percent(confidence)} intervals from ${plural(audited, "audit label")}, which hold however often you look.`;
  return supported ? intervals : `Too few for an estimate. ${intervals}`;
}

export function drawChange(change) {
  const points = (share) => `${share < 0 ? "−" : "+"}${percent(Math.abs(share), 1)}`;
  const exact = isExact(change);
  writeEstimate("change", change, points, { supported: change.supported, bounded: true });
  for (const count of ["fixed", "broken"]) {
    write(count, change.supported ? whole(change[count]) : "–");
    write(`${count}-range`, change.supported && !exact ? "estimated" : "");
  }
  write("change-basis", `The models differ on ${plural(change.disputed, "input")}. ${exact ? "The change is exact." : basis(change)}`);
}
