// The dialog in which one input is answered, or answered anew.
import { onAnswer, showInput, showMessage } from "./answering.js";
import { $, afterTyping, moment, pause } from "./common.js";
import { endpoint } from "./pool.js";
import { request } from "./requests.js";
import { save } from "./saving.js";
import { outcomeBadge } from "./views.js";

const dialog = $("dialog");

// Resolves to {input, refused} as `save` does, or to {} if no answer was given. `held` is an input in hand.
export async function correct(id, held) {
  const input = { ...(held ?? (await request(endpoint("input", { id })))) };
  await afterTyping();
  while (dialog.open && held) await pause(100);
  if (dialog.open) return {};
  let saving;
  onAnswer((_, answer) => {
    saving = save([answer]);
    dialog.close();
  });
  const { answer } = input;
  $("last").replaceChildren(...(answer ? [outcomeBadge(answer), `${answer.label}, by ${answer.by}, ${moment(answer.time)}`] : []));
  dialog.showModal();
  $("stage").focus();
  showInput(input, { unexpected: true });
  await new Promise((closed) => (dialog.onclose = closed));
  showMessage("Loading…", "");
  const results = await saving;
  return results === null ? correct(id, input) : (results?.[0] ?? {}); // what was typed is there to be mended
}

$("close").onclick = () => dialog.close();
