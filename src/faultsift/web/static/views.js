// An input as people see it: its text, picture or clip, its original, what the models said, and its attributes.
import { badge, element, plural } from "./common.js";
import { pool, signed } from "./pool.js";
import { request } from "./requests.js";

const SHORT_TEXT = 200;
const [FOLDED_FROM, GLIMPSE] = [400, 120];
const TINY_PICTURE = 128;
const UNSEEN = "This input is missing, so there is nothing to confirm. Skip it, or look it up and give your own answer.";

const titled = (title, content) => element("div", { className: "part" }, element("small", { className: "title" }, title), content);

function piece({ text, mark }) {
  return mark === null ? text : element("mark", {}, text, mark && element("small", {}, mark));
}

function textView(pieces, note = "") {
  const text = pieces.map((one) => one.text).join("");
  const remark = note || (text.trim() ? "" : "The text is empty.");
  const className = text.length < SHORT_TEXT ? "text short" : "text";
  return element("div", { className, dir: "auto" }, ...pieces.map(piece), remark && element("small", { className: "remark" }, remark));
}

// A long text is folded, with its start in view.
function folded(title, text, { open = false, className = "" } = {}) {
  const body = textView([{ text, mark: null }]);
  const glimpse = element("span", { className: "glimpse", dir: "auto" }, text.slice(0, GLIMPSE));
  const made = text.length < FOLDED_FROM
    ? titled(title, body)
    : element("details", { className: "part", open }, element("summary", { onmousedown: (event) => event.preventDefault() }, `${title} · ${plural(text.length, "character")}`, glimpse), body);
  made.className += ` ${className}`;
  return made;
}

const lastQuestion = (messages) => messages.findLast(({ role }) => /^(user|human)$/i.test(role)) ?? messages.at(-1);

function chatView(messages) {
  const asked = lastQuestion(messages);
  const turn = (one) => folded(one.role, one.text, { open: one === asked, className: /^(user|human)$/i.test(one.role) ? "asking" : "" });
  return element("div", { className: "chat" }, ...messages.map(turn));
}

export const player = (src) => element("audio", { src, controls: true, preload: "none", ariaLabel: "The clip" });

// A clip is fetched whole, so that it is there when its turn comes, and can be wound back.
async function wholeClip(address) {
  const reader = new FileReader();
  reader.readAsDataURL(await request(signed(address), { as: "blob", doing: "A clip did not arrive." }));
  await new Promise((loaded) => (reader.onload = loaded));
  const hint = element("kbd", {}, "Shift+Enter plays or pauses");
  return element("div", {}, Object.assign(player(reader.result), { preload: "auto" }), hint);
}

// A picture that the network dropped is fetched again. One that the server cannot read is replaced by the reason.
async function content({ text, image, sound, note, pieces, missing }) {
  const plain = [{ text: text ?? "", mark: null }];
  const absent = (why) => element("div", { className: "missing" }, textView(plain, why));
  if (missing) return absent(note);
  if (sound) return wholeClip(sound).catch((error) => absent(error.message));
  if (!image) return textView(pieces ?? plain, note);
  const picture = element("img", { alt: text, title: text });
  try {
    picture.src = URL.createObjectURL(await request(signed(image), { as: "blob", doing: "A picture did not arrive." }));
    await new Promise((onload, onerror) => Object.assign(picture, { onload, onerror }));
  } catch (error) {
    return absent(error.message ?? "This picture cannot be shown.");
  } finally {
    URL.revokeObjectURL(picture.src);
  }
  picture.classList.toggle("tiny", picture.naturalWidth <= TINY_PICTURE);
  return picture;
}

const pair = (...parts) => element("div", { className: "pair" }, ...parts);

// Resolves when all of the input can be seen.
export async function fullView(input) {
  const { original, output, baseline, attributes, messages, opinions, grades } = input;
  const [own, source] = await Promise.all([content(input), original && content(original)]);
  const said = output && titled(baseline ? "The new model" : "The model", textView(output));
  const shown = source ? pair(titled(`Original ${original.id}`, source), titled("This input", own)) : messages ? chatView(messages) : said ? titled("Input", own) : own;
  const facts = Object.entries(attributes).map(([name, value]) =>
    element("div", {}, element("dt", {}, name), element("dd", { dir: "auto" }, value)));
  const others = [
    ...Object.entries(grades).map(([name, text]) => folded(`Grade by ${name}`, text)),
    ...Object.entries(opinions).filter(([name]) => !(pool.baseline && name === "baseline")).map(([name, text]) => folded(`Another model: ${name}`, text)),
  ];
  const bare = input.text === null && facts.length;
  const repeated = output?.map((one) => one.text).join("") === input.text; // a tagger's output holds the input
  const unseen = own.matches(".missing");
  return element(
    "div", { className: `view${bare ? " bare" : ""}${unseen ? " unseen" : ""}` },
    unseen && element("p", { className: "notice" }, UNSEEN),
    input.remark && element("p", { className: "notice" }, input.remark),
    !bare && !(repeated && !source) && shown,
    facts.length && element("dl", { className: "attributes" }, ...facts),
    baseline ? pair(titled("The baseline", textView(baseline)), said) : said,
    others.length && element("div", { className: "others" }, ...others),
  );
}

// For lists: the picture, or else the text, the attributes or the id.
export function briefView(input) {
  const facts = Object.entries(input.attributes).map(([name, value]) => `${name} ${value}`).join(" · ");
  const made = element("span", { className: "brief", dir: "auto" }, !input.image && (input.messages ? lastQuestion(input.messages).text : (input.text ?? (facts || input.id))));
  made.loaded = input.image && content(input).then((shown) => made.append(shown));
  return made;
}

export function outcomeBadge({ fault, value = null }) {
  return fault === null ? badge(value === null ? "skipped" : "labelled") : fault ? badge("fault", "failed") : badge("right", "held");
}

// What a model said, on one line.
export const spoken = (pieces) => element("span", { className: "said", dir: "auto" }, ...pieces.map(piece));
export const saidBy = (input) => (input.output ? spoken(input.output) : element("span", { className: "said", dir: "auto" }, input.predicted));

export const reviewOf = (input) => `/pools/${encodeURIComponent(pool.key)}/review?${new URLSearchParams({ id: input.id })}`;
