// The labels most likely to be wrong. Each is kept or changed with one press.
import { button, element } from "./common.js";
import { endpoint } from "./pool.js";
import { LONG_PATIENCE, request } from "./requests.js";
import { PAGE, answerCell, cell, correctButton, drawPage, inputRow } from "./rows.js";
import { canUndo, resent, save } from "./saving.js";

function suspectRow({ input: first, label, suggested, reviewed }) {
  return inputRow(first, (input, update) => {
    const checked = reviewed || canUndo(input);
    const choose = (word, chosen) => button({
      ariaLabel: `${word} ${chosen} for ${input.id}`, ariaPressed: checked && input.answer?.label === chosen,
      // The second half of a double click may come from the dialog that has just closed.
      onclick: ({ detail }) => detail > 1 || save([{ id: input.id, version: input.version, label: chosen }]).then((results) => update(results?.[0].input)),
    }, element("span", { className: "name", dir: "auto" }, `${word} ${chosen}`));
    return [
      element("div", { className: "cell choose" }, choose("Keep", label), suggested !== label && choose("Change to", suggested)),
      checked && input.answer ? answerCell(input) : cell("Answer", "not checked yet"),
      correctButton(input, update, "Other"),
    ];
  });
}

async function turn(offset) {
  const { total, suspects } = await request(endpoint("suspects", { offset, count: PAGE }), { patience: LONG_PATIENCE });
  drawPage(suspects.map(suspectRow), offset, total, turn);
}

await resent;
turn(0);
