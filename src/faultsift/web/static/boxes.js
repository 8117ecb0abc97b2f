// The widget for a detector: its boxes lie on the picture, to be rejected, renamed, moved or added to.
import { $, element, plural } from "./common.js";
import { pool } from "./pool.js";

const BOX = /(?:^|; )(.+?) at ([-\d.e+]+),(\S+) size ([^x]+)x([^\s;]+)( crowd)?/g;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const LEAST_DRAG = 5;
const OFFERED = 5;
const STEPS = 100; // of an arrow key, across the picture

const read = (text) => [...text.matchAll(BOX)].map(([, name, x, y, w, h, crowd]) => ({ name, x: +x, y: +y, w: +w, h: +h, crowd: crowd ?? "" }));
const write = (boxes) => boxes.map(({ name, x, y, w, h, crowd }) => `${name} at ${x},${y} size ${w}x${h}${crowd}`).join("; ") || "nothing";
const clamp = (value, least, most) => Math.round(10 * Math.max(least, Math.min(value, most))) / 10;

export function boxes(give, { say, choicesFor, drawChoices, enableClasses }) {
  let input, all, chosen, frame, width, height;
  let usual = pool.classes[0]; // the class of a new box
  const kept = () => all.filter((box) => !box.rejected);

  function redraw() {
    const same = !pool.blind && write(kept()) === write(read(input.agreement));
    say(same ? "Yes, that is all: " : "Save: ", plural(kept().length, "box", "boxes"), !kept().length);
    $("chosen").textContent = chosen ? `Box ${all.indexOf(chosen) + 1}: ${chosen.name}${chosen.rejected ? ", rejected" : ""}.` : "";
    frame?.replaceChildren(...all.map((box) => {
      const made = element("div", { className: `box${box.rejected ? " rejected" : ""}${box === chosen ? " chosen" : ""}` }, element("span", {}, box.name + box.crowd));
      const [left, top, wide, high] = [box.x / width, box.y / height, box.w / width, box.h / height].map((share) => `${100 * share}%`);
      Object.assign(made.style, { left, top, width: wide, height: high });
      return made;
    }));
  }

  const change = (work) => (...given) => {
    if ($("answers").disabled) return;
    work(...given);
    redraw();
  };
  const rename = change((name) => {
    usual = name;
    if (chosen) Object.assign(chosen, { name, rejected: false });
  });
  const reject = change(() => chosen && (chosen.rejected = !chosen.rejected));
  const turn = (step) => change(() => (chosen = all.at((chosen ? all.indexOf(chosen) + step : Math.min(step, 0)) % all.length)));
  const put = (x, y, w, h) => all.push((chosen = { name: usual, x, y, w, h, crowd: "" }));
  const add = change(() => frame && put(...[0.4 * width, 0.4 * height, 0.2 * width, 0.2 * height].map(Math.round)));
  const none = () => give("nothing");

  function pointAt({ clientX, clientY }) {
    const edges = frame.getBoundingClientRect();
    return [clamp((width * (clientX - edges.left)) / edges.width, 0, width), clamp((height * (clientY - edges.top)) / edges.height, 0, height)];
  }

  // A press that moves draws a box. One that stays rejects the smallest box under it, or takes that back.
  function press(down) {
    if (down.button) return;
    const [x, y] = pointAt(down);
    let drawn;
    frame.setPointerCapture(down.pointerId);
    frame.onpointermove = change((move) => {
      if (!drawn && Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) < LEAST_DRAG) return;
      const [toX, toY] = pointAt(move);
      drawn ??= put(x, y, 1, 1) && chosen;
      Object.assign(drawn, { x: Math.min(x, toX), y: Math.min(y, toY), w: clamp(Math.abs(toX - x), 1, width), h: clamp(Math.abs(toY - y), 1, height) });
    });
    frame.onlostpointercapture = () => (frame.onpointermove = frame.onpointerup = null);
    frame.onpointerup = () => {
      if (drawn) return;
      const under = all.filter((box) => x >= box.x && x <= box.x + box.w && y >= box.y && y <= box.y + box.h);
      [chosen] = under.sort((one, other) => one.w * one.h - other.w * other.h);
      reject();
    };
  }

  addEventListener("keydown", (event) => {
    if (!chosen || !frame?.checkVisibility() || !(event.key in ARROWS) || event.target.matches("input") || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    const [dx, dy] = ARROWS[event.key].map((way) => way * (event.altKey ? 1 : Math.ceil(Math.max(width, height) / STEPS)));
    const { x, y, w, h } = chosen;
    const moved = event.shiftKey ? { w: clamp(w + dx, 1, width - x), h: clamp(h + dy, 1, height - y) } : { x: clamp(x + dx, 0, width - w), y: clamp(y + dy, 0, height - h) };
    change(() => Object.assign(chosen, moved))();
  }, true);

  enableClasses(rename, none);
  return {
    confirm: () => give(write(kept())),
    draw(next) {
      [input, chosen, frame] = [next, null, null];
      all = input.boxes ??= read(input.answer?.value ?? input.agreement); // edits outlive a refusal
      const picture = [...$("stage").querySelectorAll("img")].at(-1);
      if (picture && input.size) {
        [width, height] = input.size;
        if (!picture.closest(".canvas")) {
          const canvas = element("div", { className: "canvas" }, element("div", { className: "frame", onpointerdown: press }));
          canvas.style.setProperty("--ratio", width / height);
          picture.replaceWith(canvas);
          canvas.prepend(picture);
        }
        frame = picture.nextSibling;
      }
      redraw();
      const offered = choicesFor(input, [...new Set([...all.map(({ name }) => name), usual])].slice(0, OFFERED));
      return { ...drawChoices(offered, rename, () => ({})), j: turn(1), k: turn(-1), x: reject, delete: reject, a: add, n: none };
    },
  };
}
