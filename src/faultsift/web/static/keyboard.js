// Some of the browser's own habits, mended on every page.
import { notify } from "./alerts.js";
import { element } from "./common.js";
import { LONG_PATIENCE, attempt } from "./requests.js";

const WORD_GAP = 1000;

let typed = { list: null, text: "", time: 0 };

// Enter, held down on a button, would press it again and again.
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault(), true);

// A clicked control would keep the focus, and so take the Enter that is meant for the next answer.
addEventListener("mousedown", (event) => event.target.closest?.(".theme, a[download], #retry") && event.preventDefault());

// A download that fails would say nothing, or save the refusal as the file.
addEventListener("click", async (event) => {
  const link = event.target.closest("a[download]");
  if (!link) return;
  event.preventDefault();
  try {
    const href = URL.createObjectURL(await attempt(link.href, { as: "blob", patience: LONG_PATIENCE }));
    element("a", { href, download: link.download }).click();
    setTimeout(() => URL.revokeObjectURL(href), LONG_PATIENCE);
  } catch (error) {
    notify(`Nothing was downloaded. ${error.message}`);
  }
});

// Typing in a list searches on from the present choice, so "rrt" could end on "rrt-dnc". Here the whole name wins.
addEventListener("keydown", (event) => {
  const { target: list, key, timeStamp: time } = event;
  if (!list.matches("select") || key.length > 1 || event.ctrlKey || event.metaKey || event.altKey) return;
  const text = (typed.list === list && time - typed.time < WORD_GAP ? typed.text : "") + key.toLowerCase();
  if (text === " ") return; // opens the list
  event.preventDefault();
  typed = { list, text, time };
  const fitting = [...list.options].filter((option) => option.text.toLowerCase().startsWith(text));
  const option = fitting.find((one) => one.text.length === text.length) ?? fitting[0];
  if (!option || option.selected) return;
  option.selected = true;
  for (const type of ["input", "change"]) list.dispatchEvent(new Event(type, { bubbles: true }));
});
