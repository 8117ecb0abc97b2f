// A list of inputs, a page at a time, each with what the model said and the answer that holds.
import { $, button, element, moment, offerFocus, whole } from "./common.js";
import { correct } from "./correcting.js";
import { pool } from "./pool.js";
import { signed } from "./pool.js";
import { canUndo, save } from "./saving.js";
import { briefView, outcomeBadge, player, saidBy, spoken } from "./views.js";

export const PAGE = 50;

export const cell = (title, ...content) => element("div", { className: "cell" }, element("small", {}, title), element("div", {}, ...content));

export function answerCell({ answer }) {
  const made = cell("Answer", outcomeBadge(answer), " ", element("strong", { dir: "auto" }, answer.label));
  const remarks = [answer.note, answer.correction && `Should be: ${answer.correction}`, `${answer.by}, ${moment(answer.time)}`];
  made.append(...remarks.filter(Boolean).map((words) => element("small", { dir: "auto" }, words)));
  return made;
}

// `parts(input, update)` gives the row's own cells and buttons; `update(input)` draws the row anew.
export function inputRow(input, parts) {
  const made = element("li");
  const brief = element("div", { className: "cell input" }, element("small", {}, input.id), input.sound ? player(signed(input.sound)) : briefView(input));
  function update(latest) {
    if (!latest) return;
    const focused = [...made.querySelectorAll("button")].indexOf(document.activeElement);
    made.replaceChildren(brief, ...[...parts(latest, update), canUndo(latest) && undoButton(latest, update)].filter(Boolean));
    const buttons = made.querySelectorAll("button");
    buttons[Math.min(focused, buttons.length - 1)]?.focus();
    made.dispatchEvent(new Event("rowchange", { bubbles: true }));
  }
  update(input);
  return made;
}

const undoButton = ({ id, version }, update) => button({
  ariaLabel: `Undo ${id}`,
  onclick({ currentTarget: pressed }) {
    pressed.onclick = null;
    save([{ id, version, label: null }]).then((results) => update(results?.[0].input));
  },
}, "Undo");

export const correctButton = (input, update, word = "Edit") =>
  button({ ariaLabel: `${word} ${input.id}`, onclick: () => correct(input.id).then((result) => update(result.input)) }, word);

export const answerParts = (input, update) => [
  input.baseline && cell("Baseline", input.baseline_fault !== null && outcomeBadge({ fault: input.baseline_fault }), " ", spoken(input.baseline)),
  (input.output || !pool.blind) && cell(input.baseline ? "New model" : "Model", saidBy(input)),
  input.answer ? answerCell(input) : cell("Answer", "none"),
  correctButton(input, update),
];

// `turn(offset)` is called for another page.
export function drawPage(rows, offset, total, turn) {
  $("rows").replaceChildren(...rows);
  $("rows").hidden = !rows.length;
  $("nothing").hidden = rows.length > 0;
  $("range").textContent = rows.length ? `${whole(offset + 1)} to ${whole(offset + rows.length)} of ${whole(total)}` : "";
  for (const [id, start] of [["previous", offset - PAGE], ["following", offset + PAGE]]) {
    $(id).hidden = total <= PAGE && !offset;
    $(id).disabled = start < 0 || start >= total;
    $(id).onclick = () => turn(start).then(() => offerFocus($("rows").querySelector("button")));
  }
}
