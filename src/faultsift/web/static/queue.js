// The inputs that this tab holds. Some wait behind the one on screen, so a key press never waits for the ranker.
import { coalesced } from "./common.js";
import { save } from "./saving.js";

const HELD = 3;

export class Queue {
  inputs = []; // the first is on screen
  given = []; // the answers since the page was loaded, as {input, seen, saving}; `input` has the answer once it is saved
  exhausted = false;
  undoing = false;

  // `source(wanted)` fetches inputs, as `take` does. `changed()` follows every change, and `saved(input)` those on disk.
  // At least a `batch` is fetched at a time.
  constructor({ source, changed, saved, batch = 1 }) {
    Object.assign(this, { source, changed, saved, batch });
  }

  get isSaving() {
    return this.given.some(({ saving }) => saving);
  }

  fill = coalesced(async () => {
    if (this.inputs.length >= HELD) return;
    let count, known;
    const handed = await this.source(() => {
      count = Math.max(HELD - this.inputs.length, this.batch);
      known = this.inputs.map(({ id }) => id);
      return { count, keep: known };
    });
    known.push(...this.inputs.map(({ id }) => id), ...this.given.filter(({ saving }) => saving).map(({ input }) => input.id));
    this.inputs.push(...handed.filter(({ id }) => !known.includes(id))); // a lapsed lease may come round again
    this.exhausted = handed.length < count;
    if (!this.exhausted) this.fill();
    this.changed();
  });

  answer(answer) {
    const entry = { input: this.inputs.shift(), seen: answer.version };
    this.given.push(entry);
    entry.saving = save([answer]).then((results) => {
      const [{ input, refused } = {}] = results ?? [];
      entry.saving = null;
      if (input && !refused) this.saved((entry.input = input));
      else this.given.splice(this.given.indexOf(entry), 1);
      if (refused) this.inputs.length = 0; // those behind it have most likely gone too
      if (!results) this.inputs.unshift(entry.input);
      else this.fill();
      this.changed();
    });
    this.changed();
  }

  async undo() {
    const entry = this.given.at(-1);
    if (!entry || this.undoing) return;
    this.undoing = true;
    this.changed();
    await entry.saving;
    if (this.given.at(-1) === entry) {
      const { id, version } = entry.input;
      const unchanged = version === entry.seen && [{ input: { ...entry.input } }]; // skipped again, say
      const [{ input, refused } = {}] = unchanged || ((await save([{ id, version, label: null }])) ?? []);
      if (input) this.given.pop();
      if (input && !refused) {
        this.inputs.unshift(input);
        this.saved(input);
      }
    }
    this.undoing = false;
    this.changed();
  }
}
