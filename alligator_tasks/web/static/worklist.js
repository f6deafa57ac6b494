// The queue as the reviewer works through it. A decision counts here at once, and is taken back if saving it fails.

import { call, get } from "./api.js";

const PAGE = 50;
const SHOWN_ROWS = 3;

export class Worklist {
  items = []; // As the API gives them. `answer` is the chosen entity, null for none, or undefined while open.
  place = 0;
  remaining = 0;
  #history = [];
  /** @type {string | null} */
  #cursor = "";
  #loading;
  #cells = new Map();

  constructor(context, changed, column) {
    this.context = context;
    this.changed = changed;
    this.filter = column ? `&column=${column}` : "";
  }

  get current() {
    return this.items[this.place];
  }

  get exhausted() {
    return this.#cursor === null;
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  /** Without a queue: a single cell or member, opened from the table. */
  only(item) {
    [this.items, this.remaining, this.#cursor] = [[item], 1, null];
  }

  async loadAhead() {
    if (this.exhausted || this.place + PAGE / 2 < this.items.length) return;
    await (this.#loading ??= this.#load().finally(() => (this.#loading = null)));
  }

  async #load() {
    const queue = await this.context.queue(`limit=${PAGE}&cursor=${this.#cursor}${this.filter}`);
    if (queue.version !== this.context.table.version) throw new Error("The table has been linked again; reload the page");
    if (!this.#cursor) this.remaining = queue.remaining;
    this.items.push(...queue.data);
    this.#cursor = queue.data.length < PAGE ? null : queue.pagination.next_cursor;
    this.changed();
  }

  /** The first rows of an item, each with the cell's candidates. */
  rowsOf(item) {
    const rows = item.rows.slice(0, SHOWN_ROWS).map((row) => {
      const target = `${this.context.url}/cells/${row}/${item.idColumn}`;
      if (!this.#cells.has(target)) {
        this.#cells.set(target, get(target));
        this.#cells.get(target).catch(() => this.#cells.delete(target));
      }
      return this.#cells.get(target);
    });
    return Promise.all(rows);
  }

  moveTo(place) {
    this.place = Math.min(Math.max(place, 0), this.items.length);
    this.changed();
    return this.loadAhead();
  }

  /** Gives each cell of the current group a turn of its own. */
  split() {
    const item = this.current;
    if (!item || item.rows.length === 1 || item.answer !== undefined) return;
    const cells = item.rows.map((row) => ({ ...item, rows: [row], doubt: item.doubt / item.rows.length }));
    this.items = this.items.flatMap((each) => (each === item ? cells : each));
    this.remaining += cells.length - 1;
    this.changed();
  }

  #set(item, answer) {
    this.remaining += Number(answer === undefined) - Number(item.answer === undefined);
    item.answer = answer;
  }

  async #save(action, takeBack) {
    try {
      await this.context.inTurn(action);
    } catch (error) {
      takeBack();
      throw error;
    }
    // The rows of cells to come show their neighbours' links, of which one has changed.
    this.#cells.clear();
    await this.context.queue("limit=1");
  }

  decide(answer) {
    const { url, table } = this.context;
    const item = this.current;
    const step = { item, before: item.answer };
    const body = { idColumn: item.idColumn, rows: item.rows, text: item.text, id: answer?.id ?? null, version: table.version };
    this.#history.push(step);
    this.#set(item, answer);
    const open = this.items.findIndex((each, place) => place > this.place && each.answer === undefined);
    this.moveTo(open < 0 ? this.items.length : open);
    return this.#save(
      async () => (step.undo = (await call("POST", `${url}/decisions`, body)).undo),
      () => {
        this.#history = this.#history.filter((each) => each !== step);
        this.#returnTo(item, step.before);
      },
    );
  }

  undo() {
    const step = this.#history.pop();
    const { answer } = step.item;
    this.#returnTo(step.item, step.before);
    return this.#save(
      () => step.undo && call("PATCH", `${this.context.url}/corrections`, step.undo),
      () => {
        this.#history.push(step);
        this.#returnTo(step.item, answer);
      },
    );
  }

  #returnTo(item, answer) {
    this.#set(item, answer);
    this.moveTo(this.items.indexOf(item));
  }
}
