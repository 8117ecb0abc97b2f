// The panel beside the input: requirements, faults, accuracy and fault types. It follows other labellers too.
import { checkRow, decisionAddress } from "./checks.js";
import { $, badge, coalesced, element, percent, plural, whole } from "./common.js";
import { basis, drawChange, gauge, isExact, write, writeEstimate } from "./figures.js";
import { endpoint, pool } from "./pool.js";
import { glance } from "./requests.js";
import { briefView, reviewOf } from "./views.js";

const TYPES = 8;
const POLL = 5000;

function drawCounts({ faults, spent, labelled, unsure, curve, accuracy }) {
  write("faults", whole(faults));
  write("spent", whole(spent));
  write("rate", labelled ? percent(faults / labelled) : "–");
  const [width, height] = [Math.max(spent, 10), Math.max(faults, 5)];
  const points = (pairs) => pairs.map(([x, y]) => `${(100 * x) / width},${100 - (100 * y) / height}`).join(" ");
  const chance = (1 - accuracy.value) * labelled;
  const known = accuracy.supported && chance <= height;
  $("found").setAttribute("points", points(curve));
  $("area").setAttribute("points", points([...curve, [spent, 0]]));
  $("chance").setAttribute("points", known ? points([[0, 0], [spent, chance]]) : "");
  write("legend", `Faults found against labels spent.${known ? ` Random order (dashed) would find about ${whole(chance)}.` : ""}`);
  const cost = accuracy.skipped && accuracy.unanswered_cost >= 0.001 ? `. Unanswered audit inputs widen the interval by ${(100 * accuracy.unanswered_cost).toFixed(1)} points.` : "";
  $("skips").hidden = !unsure;
  $("skips").firstChild.textContent = `Go through ${plural(unsure, "skipped input")} again`;
  $("skips").lastChild.textContent = cost;
}

function drawError(error) {
  const digits = (number) => number.toLocaleString("en", { maximumSignificantDigits: 3 });
  write("error", error ? digits(error.value) : "–");
  write("error-range", error && !isExact(error) ? `${digits(error.low)} to ${digits(error.high)}, for one look` : "");
}

function drawAccuracy({ accuracy, labelled, inputs, change }) {
  const { value, low, high, supported, audited, error } = accuracy;
  const exact = labelled === inputs;
  const shown = { supported, bounded: audited > 0 };
  writeEstimate("accuracy", accuracy, (share) => percent(share, 1), shown);
  writeEstimate("left", accuracy.faults_left, whole, { ...shown, step: 1 });
  if ($("error")) drawError(supported && error);
  const idle = change && !audited && "The audit is drawn where the models differ, so it measures the change instead.";
  write("audit", exact ? "Exact: every input has a label." : idle || basis(accuracy));
  $("gauge").hidden = !supported;
  gauge({ value, low, high }, $("gauge"));
}

function drawType({ name, faults, examples }) {
  const pictured = examples.some(({ image }) => image);
  const links = examples.slice(0, pictured ? 4 : 2).map((input) => element("a", { href: reviewOf(input), title: `Review ${input.id}` }, briefView(input)));
  return element("li", { className: pictured ? "pictures" : "" }, element("p", {}, element("strong", { dir: "auto" }, name), badge(whole(faults))), ...links);
}

// Returns a function that brings the panel up to date. `heard` is given every status, and `decided` every decision.
export function followProgress(heard, decided) {
  let counts = "";
  let rows = new Map(); // a type that has not changed keeps its element, and so its pictures

  const refreshTypes = coalesced(async () => {
    const reply = await glance(endpoint("kinds", { count: TYPES }));
    if (!reply) return void (counts = "");
    const { total, kinds } = reply;
    rows = new Map(kinds.map((type) => [JSON.stringify(type), rows.get(JSON.stringify(type)) ?? drawType(type)]));
    $("types").replaceChildren(...rows.values());
    write("type-count", whole(total));
    const more = total - kinds.length;
    write("more-types", total ? (more ? `And ${plural(more, "rarer type")}.` : "") : "Faults are grouped here as you find them.");
  }, 1000);

  const refreshDecision = coalesced(async () => {
    const decision = await glance(decisionAddress());
    if (!decision) return void (counts = "");
    $("checks").replaceChildren(...decision.checks.map((check) => checkRow(check, { brief: true })));
    write("to-decide", decision.requirements.length ? "See the decision" : "Say what the model must reach");
    decided(decision);
  }, 1000);

  const refresh = coalesced(async () => {
    const status = await glance(endpoint("status", { anytime: true }));
    if (!status) return; // the labelling side reports a server that is away
    drawCounts(status);
    drawAccuracy(status);
    if (status.change) drawChange(status.change);
    heard(status);
    const now = `${status.faults}/${status.spent}`;
    if (now !== counts && !pool.blind) refreshTypes();
    if (now !== counts) refreshDecision();
    counts = now;
  }, 200);

  setInterval(() => document.hidden || refresh(), POLL);
  refresh();
  return refresh;
}
