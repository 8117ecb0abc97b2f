// The widget for a text, which is edited from the model's own. The words that the edit changes are marked there.
import { $, element } from "./common.js";

const MOST_COMPARED = 1e6;

// The model's words as nodes, with those that were removed and added, by their longest common subsequence.
function changes(said, typed) {
  const [old, now] = [said, typed].map((text) => text.match(/\S+/g) ?? []);
  if (said === typed || old.length * now.length > MOST_COMPARED) return [said];
  const common = Array.from({ length: old.length + 1 }, () => new Uint16Array(now.length + 1));
  for (let i = old.length; i--;) {
    for (let j = now.length; j--;) common[i][j] = old[i] === now[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
  }
  const nodes = [];
  for (let i = 0, j = 0; i < old.length || j < now.length; nodes.push(" ")) {
    if (old[i] === now[j]) nodes.push(old[i++]), j++;
    else if (j === now.length || (i < old.length && common[i + 1][j] >= common[i][j + 1])) nodes.push(element("del", {}, old[i++]));
    else nodes.push(element("ins", {}, now[j++]));
  }
  return nodes;
}

export function text(give) {
  let said;
  const field = $("value");
  const confirm = () => (field.value.trim() ? give(field.value) : field.focus());
  const mark = () => said && [...$("stage").querySelectorAll(".part .text")].at(-1)?.replaceChildren(...changes(said, field.value));
  field.oninput = mark;
  $("nothing-there")?.addEventListener("click", () => give("(nothing)"));
  return {
    confirm,
    takesLetters: true,
    focus: () => field.focus({ preventScroll: true }),
    draw(input) {
      said = input.agreement; // empty if the labeller is not to see it
      field.value = input.typed?.value ?? input.answer?.value ?? said;
      mark();
      return {};
    },
  };
}
