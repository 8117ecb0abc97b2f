// What the pages share: elements whose text is only ever text, and numbers as words.
export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const button = (properties, ...children) => element("button", { className: "button", type: "button", ...properties }, ...children);
export const badge = (text, tone = "") => element("span", { className: `badge ${tone}` }, text);

export const whole = (number) => Math.round(number).toLocaleString("en");
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
export const plural = (count, word, words = `${word}s`) => `${whole(count)} ${count === 1 ? word : words}`;
export const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

const isTyping = () => document.activeElement.matches("input[type=text]") && !document.activeElement.closest("#answers");

// What arrives late never takes the focus from someone who is typing: their next keys would be taken for answers.
export const offerFocus = (target, options) => isTyping() || target?.focus(options);
export async function afterTyping() {
  while (isTyping()) await pause(100);
}

// `work`, run one call at a time. Calls that come meanwhile become one more, after a `rest` in milliseconds.
export function coalesced(work, rest = 0) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await work();
        if (rest) await pause(rest);
      }
    } finally {
      running = false;
    }
  };
}
