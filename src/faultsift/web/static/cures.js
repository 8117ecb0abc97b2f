// The server words its messages for the command line. Here their flags become the page's controls, and buttons.
import { button } from "./common.js";

const CONTROLS = {
  columns: "Columns", task: "Task", "first-label": "Classes are numbered from", tolerance: "Tolerance",
  threshold: "Threshold", encoding: "Encoding", rows: "Path to the rows",
};
const MATCHES = { id: "Match the inputs by id", content: "Match the inputs by content" };
const NEEDS_IMAGES = "An upload cannot bring the pictures' list. Start the server with their folder or their COCO file: faultsift serve FILE --images instances.json";
const VALUE = String.raw`'[^']+'|\S*[^\s.,;]`;
const ROLE = /--columns (\w+)=((?:[^.,]|[.,](?=\S))*?)(?= or | and |[.,](?:\s|$)|$)/g;
const SETTING = new RegExp(String.raw`--(task|first-label|tolerance|threshold|match) (?!or\b|and\b)(${VALUE})|^ +--(rows) (${VALUE})`, "gm");
const isColumn = (role, name) => name && name !== "NAME" && role !== "classes";

export function inPageTerms(message) {
  return message
    .replace(/\n +--(columns|rows) .*/g, "") // each of these is a button
    .replace(/ \([^()]*= ?[^()]* in Python\)/g, "")
    .replace(/ with --plugin/g, " to the server when it starts")
    .replace(/(Name them all|Give it) with --images.*/, NEEDS_IMAGES)
    .replace("True boxes go in --labels.", "Upload the model's boxes, not the true ones.")
    .replace(ROLE, (_, role, name) => `the role “${role}”${isColumn(role, name) ? ` for “${name}”` : ""}`)
    .replace(/\b(\w+)=(?:NAME)?(?=[\s.,]|$)/g, "the role “$1”")
    .replace(SETTING, (_, flag, value) => (flag === "match" ? `“${MATCHES[value]}”` : `“${value}” under ${CONTROLS[flag]}`))
    .replace(/--([a-z][a-z-]+)/g, (flag, name) => (name in CONTROLS ? `the setting “${CONTROLS[name]}”` : flag))
    .replace(/\b(add|say|pass) (?=“|the role)/g, "choose ");
}

// What a message advises in so many words, as {words, option, value} or {words, option, column}.
export function cures(message) {
  const roles = [...message.replace(/\n +--columns .*/g, "").matchAll(ROLE)].filter(([, role, name]) => isColumn(role, name));
  const settings = [...message.matchAll(SETTING)].map((found) => found.slice(1).filter(Boolean));
  return [
    ...roles.map(([, option, column]) => ({ words: `Read “${column}” as ${option}`, option, column })),
    ...settings.map(([flag, quoted]) => {
      const value = quoted.replace(/^'|'$/g, "");
      return { words: flag === "match" ? MATCHES[value] : `${CONTROLS[flag]}: ${value}`, option: flag.replace("-", "_"), value };
    }),
  ];
}

// The ways to pair a baseline's inputs that a message offers. `pick` hears the one that is chosen.
export const matchButtons = (message, pick) =>
  cures(message).filter(({ option }) => option === "match").map(({ words, value }) => button({ onclick: () => pick(value) }, words));
