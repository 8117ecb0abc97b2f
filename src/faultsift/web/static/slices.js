// Where the model fails much more often, the worst first.
import { $, badge, element, percent, plural, whole } from "./common.js";
import { gauge } from "./figures.js";
import { endpoint, pages, pool } from "./pool.js";
import { LONG_PATIENCE, request } from "./requests.js";
import { briefView, reviewOf } from "./views.js";

const STATES = {
  suspected: ["partly", "This may be chance: test it with 30 random labels."],
  open: ["partly", "The random labels so far neither confirm nor clear it: label 30 more."],
  confirmed: ["failed", ""],
  cleared: ["held", "Random labels show that it does not fail twice as often as the rest."],
};

function bar(title, value, low, high) {
  const interval = low < high && element("small", {}, ` ${percent(low)} to ${percent(high)}`);
  return [element("span", {}, title), gauge({ value, low, high }), element("span", {}, element("strong", {}, percent(value)), interval)];
}

function example(input) {
  const said = input.answer?.fault && element("small", { dir: "auto" }, input.answer.type);
  return element("li", {}, element("a", { href: reviewOf(input), title: input.id }, briefView(input)), said);
}

function card({ description, size, labelled, faults, rate, low, high, elsewhere, elsewhere_low, elsewhere_high, status, similar, examples }) {
  const [tone, advice] = STATES[status];
  const canLabel = labelled < size || status === "open";
  const query = new URLSearchParams({ slice: description });
  return element(
    "li", { className: "card slice" },
    element(
      "div", {},
      element("h2", { className: "small", dir: "auto" }, description, " ", badge(status, tone)),
      element("p", { className: "muted" }, `${plural(size, "input")}. Faults in ${whole(faults)} of ${whole(labelled)} labelled. ${canLabel || status === "cleared" ? advice : ""}`),
      element("div", { className: "rates" }, ...bar("Fails here", rate, low, high), ...bar("Elsewhere", elsewhere, elsewhere_low, elsewhere_high)),
      similar.length && element("p", { className: "muted", dir: "auto" }, `Much the same as: ${similar.slice(0, 3).join("; ")}`),
      element(
        "div", { className: "row" },
        canLabel && element("a", { className: tone === "partly" ? "button primary" : "button", href: `${pages}?${query}` }, "Label more of these"),
        element("a", { className: "button", href: `${pages}/review?${query}` }, "Review its answers"),
      ),
    ),
    element("ul", { className: examples.some(({ image }) => image) ? "samples pictures" : "samples", ariaLabel: "Examples" }, ...examples.map(example)),
  );
}

const slices = await request(endpoint("slices"), { patience: LONG_PATIENCE });
$("slices").replaceChildren(...slices.map(card));
const { first, steered } = pool.search;
const isFound = slices.some(({ status }) => status !== "cleared");
$("advice").firstChild.textContent = isFound
  ? "Other slices may hide among the inputs that the model is sure of."
  : `No group stands out in the labels so far. Plain labelling can miss one, so search: it takes ${steered} to ${first + steered} more labels.`;
Object.assign($("hunt"), { hidden: false, className: isFound ? "button" : "button primary" });
