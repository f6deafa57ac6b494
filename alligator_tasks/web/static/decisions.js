// Sends a table's decisions, each with what the person saw when they made it, and takes them back.

import { call } from "./api.js";
import { save } from "./outbox.js";
import { count, label, notify, refuse } from "./view.js";

/** An answer is an entity, NONE, or null while there is no decision. */
export const NONE = { id: null, name: "" };
export const sameAnswer = (one, other) => one?.id === other?.id;
export const answerText = (answer) => (answer.id ? `${label(answer)} (${answer.id})` : "none");

/** Equal cells of a column, or one member of their lists, that take one decision. */
export class Item {
  /** @type {any} */ stored = null; // The answer that the server has.
  unsaved = []; // Answers on their way there, the oldest first.
  note = ""; // Why it is not as the person left it.
  hasFailed = false; // Whether its last write did.
  writes = 0; // So that a reply which a write has overtaken can be told.
  /** @type {string | null} */ checked = null; // The revision of the table at which `stored` was last asked for.
  isSingle = false; // Whether its rows are equal throughout.

  constructor({ idColumn, text, rows, doubt = 0, answer = null }) {
    this.idColumn = idColumn;
    this.text = text;
    this.rows = rows;
    this.doubt = doubt;
    this.stored = answer;
  }

  get answer() {
    return this.unsaved.length ? this.unsaved.at(-1) : this.stored;
  }

  get mentions() {
    return { idColumn: this.idColumn, text: this.text, rows: this.rows };
  }

  part({ rows, answer }) {
    const part = new Item({ ...this.mentions, rows, answer, doubt: (this.doubt * rows.length) / this.rows.length });
    return Object.assign(part, { checked: this.checked, note: this.note });
  }
}

export class Decisions {
  #page;
  #history = []; // Each is { item, before, after }, or { what, undo } for a change of many cells.

  constructor(page) {
    this.#page = page;
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  forget() {
    this.#history = [];
  }

  /** A null answer withdraws the decision. */
  decide(item, answer) {
    if (sameAnswer(answer, item.answer)) return;
    this.#history.push({ item, before: item.answer, after: answer });
    notify(answer ? `${item.text} → ${answerText(answer)}` : `Withdrawn: ${item.text}`);
    this.#write(item, item.answer, answer);
  }

  async #write(item, seen, answer) {
    const { url, table } = this.#page;
    const body = { ...item.mentions, version: table.version, seen: { decided: Boolean(seen), id: seen?.id ?? null } };
    const { unsaved } = Object.assign(item, { note: "", hasFailed: false, writes: item.writes + 1 });
    unsaved.push(answer);
    await save(async () => {
      if (item.unsaved !== unsaved) return; // It builds on a write that has failed.
      try {
        await call("POST", `${url}/decisions${answer ? "" : "/withdraw"}`, answer ? { ...body, id: answer.id } : body);
        item.stored = unsaved.shift();
      } catch (error) {
        if (error.unreachable) throw error;
        this.#history = this.#history.filter((step) => step.item !== item);
        Object.assign(item, { unsaved: [], hasFailed: true, note: `Not saved. ${error.message}.` });
        notify(item.note, "failed");
      }
      Object.assign(item, { writes: item.writes + 1, checked: null });
    });
    this.#follow();
  }

  #follow() {
    this.#page.draw();
    this.#page.refresh().then(() => this.#page.view?.refresh());
  }

  /** `seen` has the version and the revision of the table for which the filter's cells were counted. */
  async decideAll(action, filter, { version, revision }) {
    const step = { what: "", cells: 0, undo: null };
    this.#history.push(step);
    try {
      const body = { action, filter, version, revision };
      await save(async () => Object.assign(step, await call("POST", `${this.#page.url}/decisions/all`, body)));
      step.what = count(step.cells, "cell");
      notify(`${action === "accept" ? "Accepted" : "Rejected"} ${step.what}`);
    } catch (error) {
      this.#history = this.#history.filter((each) => each !== step);
      notify(`Not saved. ${error.message}.`, "failed");
    }
    this.#follow();
  }

  remember(what, undo) {
    this.#history.push({ what, undo });
  }

  async takeBack(step) {
    try {
      await save(() => step.undo && call("PATCH", `${this.#page.url}/corrections`, step.undo));
      notify(`Taken back: ${step.what}`);
    } catch (error) {
      notify(`Not taken back. ${error.message}.`, "failed");
    }
    this.#follow();
  }

  undo(event) {
    if (event.detail > 1) return;
    const step = this.#history.pop();
    if (!step) return refuse("There is nothing to undo here. Earlier decisions are under Decisions.");
    if (!step.item) return this.takeBack(step);
    notify(`Taken back: ${step.item.text}`);
    this.#write(step.item, step.after, step.before);
    this.#page.view.returnTo?.(step.item);
    this.#page.draw();
  }
}
