// Takes inputs from the server and sends it answers, one request at a time.
//
// An answer stays in the outbox until the server has said what became of it, through lost replies and reloads.
// It names the version of the input that was seen, so sending it twice is harmless, and it replaces nothing unseen.
import { notify } from "./alerts.js";
import { endpoint, labeller, pool } from "./pool.js";
import { posting, request } from "./requests.js";

const MEMORY = `outbox/${pool.key}`;

// Two tabs may give one name, so the server knows each page by this instead.
const holder = crypto.getRandomValues(new Uint32Array(3)).join("-");
const earlier = JSON.parse(sessionStorage[MEMORY] ?? "{}");
const outbox = new Set(earlier.outbox);
const returned = []; // by an undo, and perhaps not yet known to whoever asks for more
const own = new Map(); // by id: how many of this page's answers can be taken back, and the version that they left
let holding = false;
let serial = 0;
let last = Promise.resolve();

const remember = (more) => (sessionStorage[MEMORY] = JSON.stringify({ outbox: [...outbox], ...more }));
const unsaved = () => [...outbox].flatMap(({ body }) => body.answers.map(({ id }) => id));

function inTurn(work) {
  const done = last.then(work);
  last = done.catch(() => {});
  return done;
}

function count({ id, label, version: seen }, { version }) {
  if (version !== seen) own.set(id, { version, answers: (own.get(id)?.answers ?? 0) + (label === null ? -1 : 1) });
}

export const canUndo = ({ id, version }) => own.get(id)?.version === version && own.get(id).answers > 0;

function send(letter) {
  return inTurn(async () => {
    try {
      const results = await request(letter.address, { body: letter.body, doing: "Your answer is not saved yet." });
      for (const { refused } of results) if (refused) notify(refused);
      if (letter.body.holder === holder) letter.body.answers.forEach((answer, i) => results[i].refused || count(answer, results[i].input));
      returned.push(...letter.body.answers.filter(({ label }) => label === null).map(({ id }) => id));
      return results;
    } catch (error) {
      notify(`Your answer was not saved. ${error.message}`);
      return null;
    } finally {
      outbox.delete(letter);
      remember();
    }
  });
}

// Each answer is {id, version, label}; the label null takes one back. Resolves to {input, refused} for each,
// or to null if the whole request was refused. The banner says why.
export function save(answers) {
  const letter = { address: endpoint("answers"), body: { answers, by: labeller(), holder, serial: ++serial } };
  holding ||= answers.some(({ label }) => label === null); // an undo hands the input back
  outbox.add(letter);
  remember();
  return send(letter);
}

// More inputs. `wanted()` gives the request when its turn comes; whatever it does not `keep` is let go.
export function take(wanted, patience) {
  holding = true;
  return inTurn(() => {
    const { keep, ...rest } = wanted();
    return request(endpoint("next"), { body: { ...rest, keep: [...keep, ...unsaved(), ...returned.splice(0)], by: labeller(), holder }, patience });
  });
}

// What became of the answers that the page before this one left unconfirmed.
export const resent = Promise.all([...outbox].map(send)).then((results) => results.flat().filter(Boolean));

if (earlier.release) inTurn(() => request(earlier.release.address, { body: { holder: earlier.release.body.holder } })).catch(() => {});
remember();

addEventListener("pagehide", () => {
  const release = holding && { address: endpoint("release"), body: { holder, keep: unsaved() } };
  remember({ release });
  for (const { address, body } of [...outbox, release].filter(Boolean)) {
    fetch(address, { ...posting(body), keepalive: true }).catch(() => {}); // the lease ends anyway
  }
});
