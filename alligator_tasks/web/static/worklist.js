// The items that a person works through, kept in step with the decisions that the server has.

import { call, get, query } from "./api.js";
import { answerText, Item, sameAnswer } from "./decisions.js";

const PAGE = 50;
const LISTED = 40; // On each side of the current item.

export class Worklist {
  items = [];
  place = 0;
  /** @type {string | null} */ #cursor = "";
  #page;
  #source;

  /** `source` is { route, column } for the queue or the decisions, or { cell } for one cell or member. */
  constructor(page, source) {
    [this.#page, this.#source] = [page, source];
  }

  get current() {
    return this.items[this.place];
  }

  get exhausted() {
    return this.#cursor === null;
  }

  /** Those on show. */
  get listed() {
    return this.items.slice(Math.max(this.place - LISTED, 0), this.place + LISTED);
  }

  moveTo(place) {
    this.place = Math.min(Math.max(place, 0), this.items.length);
  }

  moveToNextOpen() {
    const open = this.items.findIndex((each, place) => place > this.place && !each.answer);
    this.moveTo(open < 0 ? this.items.length : open);
  }

  async #lookUp(groups, byRow = false) {
    const { url, table } = this.#page;
    return (await call("POST", `${url}/decisions/lookup`, { groups, by_row: byRow, version: table.version })).data;
  }

  /** With the rows that are equal to its own, since they share its decision. */
  async #loadCell({ row, column, member }) {
    const { cell, linked_entities: linked, data } = await get(`${this.#page.url}/cells/${row}/${column}`);
    const text = member ?? (linked.find((each) => each.idColumn === column) ?? cell)?.text ?? data[column];
    const [[part]] = await this.#lookUp([{ idColumn: column, text, rows: [row] }], true);
    this.items = [Object.assign(new Item({ idColumn: column, text, ...part }), { isSingle: true })];
    this.#cursor = null;
  }

  async load() {
    const { route, column, cell } = this.#source;
    if (this.exhausted || this.place + LISTED < this.items.length) return;
    if (cell) return await this.#loadCell(cell);
    const reply = await get(`${this.#page.url}/${route}?${query({ limit: PAGE, cursor: this.#cursor, column })}`);
    this.items.push(...reply.data.map((each) => new Item(each)));
    this.#cursor = reply.data.length < PAGE ? null : reply.pagination.next_cursor;
  }

  #replace(item, parts) {
    const [current, place] = [this.current, this.items.indexOf(item)];
    this.items = this.items.flatMap((each) => (each === item ? parts : each));
    this.place = current === item ? place : current ? this.items.indexOf(current) : this.items.length;
  }

  /** Asks about the items on show whose decisions may have changed. One whose rows now differ falls into parts. */
  async check() {
    const { revision } = this.#page.table;
    const due = this.listed.filter((item) => item.checked !== revision && !item.unsaved.length);
    const writes = due.map((item) => item.writes);
    const found = due.length ? await this.#lookUp(due.map((item) => item.mentions)) : [];
    for (const [index, item] of due.entries()) {
      if (item.writes !== writes[index] || !this.items.includes(item)) continue;
      const [{ answer }, ...others] = found[index];
      item.checked = revision;
      if (others.length)
        this.#replace(
          item,
          found[index].map((each) => item.part(each)),
        );
      else if (!sameAnswer(answer, item.stored)) {
        item.stored = answer;
        item.note ||= answer ? `Decided meanwhile as ${answerText(answer)}.` : "Its decision was withdrawn meanwhile.";
      }
    }
  }

  /** Gives each row of a group a turn of its own, but for rows that are equal throughout. Returns how many turns. */
  async split(item) {
    const { writes } = item;
    const [parts] = await this.#lookUp([item.mentions], true);
    if (item.writes !== writes || !this.items.includes(item)) return 0;
    if (parts.length === 1) item.isSingle = true;
    else
      this.#replace(
        item,
        parts.map((each) => Object.assign(item.part(each), { isSingle: true })),
      );
    return parts.length;
  }
}
