// The widgets, of which each task names one. A widget is given `give(label, extras)`, and returns:
//   draw(input)  fills the controls, and returns what each key does
//   confirm()    what Enter does
import { notify } from "./alerts.js";
import { boxes } from "./boxes.js";
import { $, button, element, percent } from "./common.js";
import { pool } from "./pool.js";
import { enableSearch } from "./search.js";
import { text } from "./text.js";

const DIGITS = [..."1234567890"];
const GUESSES = 6;
const FEW = pool.classes.length <= DIGITS.length;

// A blind labeller starts from nothing, so an `empty` answer is not theirs until they say "none".
function say(words, label, empty = false) {
  $("confirm").firstChild.replaceChildren(words, element("strong", { id: "predicted" }, label));
  $("confirm").disabled = pool.blind && empty;
}

// Few classes keep their key and their place, and a digit is its own key. Of many, the likeliest get one.
function choicesFor({ guesses }, more = []) {
  const digits = pool.classes.every((name) => DIGITS.includes(name));
  const names = FEW ? pool.classes : new Set([...guesses.slice(0, GUESSES).map(({ label }) => label), ...more]);
  return [...names].map((label, i) => ({ ...guesses.find((guess) => guess.label === label), label, key: digits ? label : DIGITS[i] }));
}

// Draws a button for each choice, and returns their keys.
function drawChoices(choices, pick, properties) {
  const focused = [...$("choices").children].indexOf(document.activeElement);
  $("choices").replaceChildren(...choices.map(({ key, label, probability }) => {
    const made = button(
      { title: label, ariaKeyShortcuts: key, onclick: () => pick(label), ...properties(label) },
      key && key !== label && element("kbd", {}, key),
      element("span", { className: "name" }, label),
      probability !== undefined && element("small", {}, percent(probability)),
    );
    made.classList.add("choice");
    made.style.setProperty("--share", percent(probability ?? 0, 1));
    return made;
  }));
  $("choices").children[focused]?.focus();
  return { ...Object.fromEntries(choices.map(({ key, label }) => [key, () => pick(label)])), "/": () => $("search").focus() };
}

function enableClasses(pick, none) {
  const longest = pool.classes.reduce((most, name) => Math.max(most, name.length), 0);
  $("choices").style.setProperty("--longest", `${longest}ch`);
  enableSearch(pool.classes, pick);
  $("none").onclick = none;
}

function oneClass(give) {
  let predicted;
  const none = () => give(pool.noClass);
  enableClasses(give, none);
  return {
    confirm: () => give(predicted),
    draw(input) {
      predicted = input.agreement;
      say("Yes, it is ", predicted);
      const mark = (label) => ({ className: label === predicted ? "button predicted" : "button" });
      return { ...drawChoices(choicesFor(input), give, mark), n: none };
    },
  };
}

function someClasses(give) {
  let input, chosen, offered;
  const keys = {};
  const none = () => give([]);

  function redraw() {
    const names = pool.classes.filter((name) => chosen.has(name));
    say(!pool.blind && String(names) === String(input.agreement) ? "Yes, it is " : "Save: ", names.join("; ") || pool.noClass, !names.length);
    for (const key of DIGITS) delete keys[key];
    return Object.assign(keys, drawChoices(choicesFor(input, offered), toggle, (label) => ({ ariaPressed: chosen.has(label) })), { n: none });
  }

  function toggle(label) {
    if (!chosen.delete(label)) chosen.add(label);
    offered.add(label);
    redraw();
  }

  enableClasses(toggle, none);
  return {
    confirm: () => give([...chosen]),
    draw(next) {
      input = next;
      chosen = new Set(input.answer?.value ?? input.agreement);
      offered = new Set([...input.agreement, ...chosen]);
      return redraw();
    },
  };
}

function number(give) {
  const confirm = () => ($("value").value.trim() ? give($("value").value) : $("value").focus());
  return {
    confirm,
    focus: () => $("value").focus({ preventScroll: true }),
    draw(input) {
      $("value").value = input.answer?.value ?? "";
      return {};
    },
  };
}

function passFail(give) {
  let baseline; // the verdict on the baseline's output, where that differs
  const olds = [...$("old").querySelectorAll("button")];
  const typed = (id) => $(id).value.trim() || null;
  const [pass, fail] = pool.choices.map((label) => () => {
    if ($("old").hidden || baseline) give(label, { note: typed("note"), correction: typed("correction"), baseline });
    else notify("Judge the baseline's output first.");
  });
  const judgeOld = (label) => () => {
    baseline = label;
    olds.forEach((one, i) => (one.ariaPressed = pool.choices[i] === label));
  };
  olds.forEach((one, i) => (one.onclick = () => {
    judgeOld(pool.choices[i])();
    const [old, fresh] = [...$("stage").querySelectorAll(".pair")].at(-1).children;
    if (fresh.offsetTop > old.offsetTop) $("stage").scrollTop += fresh.getBoundingClientRect().top - $("stage").getBoundingClientRect().top; // on a phone it lies below
  }));
  $("fail").onclick = fail;
  for (const field of [$("note"), $("correction")]) {
    field.onkeydown = (event) => {
      if (event.key !== "Escape" && (event.key !== "Enter" || event.isComposing)) return;
      event.preventDefault();
      $("stage").focus();
    };
  }
  return {
    confirm: pass,
    draw({ answer, baseline: old, baseline_verdict: known }) {
      $("old").hidden = !old;
      judgeOld(known)();
      $("note").value = answer?.note ?? "";
      $("correction").value = answer?.correction ?? "";
      return { p: pass, f: fail, 1: pass, 2: fail, ...(old && { 3: olds[0].onclick, 4: olds[1].onclick }), "/": () => $("note").focus() };
    },
  };
}

const withClasses = (widget) => (give) => widget(give, { say, choicesFor, drawChoices, enableClasses });

export const startTask = { boxes: withClasses(boxes), "one-class": oneClass, "some-classes": someClasses, number, text, "pass-fail": passFail }[pool.widget];
