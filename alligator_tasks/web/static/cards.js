// What the card of an item shows: its rows with their candidates and, when the graph has answered, their facts.

import { get, oneAtATime } from "./api.js";

const SHOWN_ROWS = 3;
const MOST_COMPARED = 10;

export class Card {
  /** @type {any[] | null} */ rows = null;
  /** @type {Error | null} */ fault = null;
  facts = new Map(); // By the id of an entity.
  factsFailed = false;
  /** @type {string | null} */ revision = null; // Of the table, when the rows were asked for.

  constructor(item) {
    this.item = item;
  }

  /** The item's part of its first cell: one of its members, or else all of it. */
  get mention() {
    const cell = this.rows?.[0].cell;
    const own = cell?.members.length ? cell.members.find((each) => each.text === this.item.text) : cell;
    return own ?? { status: "not_found", candidates: [] };
  }

  get isMember() {
    return Boolean(this.rows?.[0].cell?.members.some((each) => each.text === this.item.text));
  }
}

/** Loads the cards of the current item and of the next one. Facts never hold up rows, or each other by the dozen. */
export class Cards {
  #cards = new WeakMap();
  #page;
  #wanted;

  /** `wanted` gives the cards to have ready, each with the entities that it shows. */
  constructor(page, wanted) {
    [this.#page, this.#wanted] = [page, wanted];
  }

  of(item) {
    if (!this.#cards.has(item)) this.#cards.set(item, new Card(item));
    return this.#cards.get(item);
  }

  #cell({ item }, row) {
    return `${this.#page.url}/cells/${row}/${item.idColumn}`;
  }

  /** Rows are asked for again after any decision, since they show their other cells' links. */
  load = oneAtATime(async () => {
    const { revision } = this.#page.table;
    const due = this.#wanted()
      .map(({ card }) => card)
      .filter((card) => card.revision !== revision);
    await Promise.all(
      due.map(async (card) => {
        try {
          const rows = await Promise.all(card.item.rows.slice(0, SHOWN_ROWS).map((row) => get(this.#cell(card, row))));
          Object.assign(card, { rows, revision, fault: null });
        } catch (error) {
          card.fault = error;
        }
        this.#page.draw();
      }),
    );
    this.loadFacts();
  });

  loadFacts = oneAtATime(async () => {
    const lacking = ({ card, entities }) => !card.factsFailed && entities.some(({ id }) => !card.facts.has(id));
    const due = this.#wanted()
      .map(({ card, entities }) => ({ card, entities: entities.slice(0, MOST_COMPARED) }))
      .find(lacking);
    if (!due) return;
    const { card, entities } = due;
    const ids = new URLSearchParams(entities.map(({ id }) => ["id", id]));
    try {
      const { data } = await get(`${this.#cell(card, card.item.rows[0])}/facts?${ids}`, this.#page.signal);
      for (const { id } of entities) card.facts.set(id, Object.hasOwn(data, id) ? data[id] : []);
    } catch {
      card.factsFailed = true;
    }
    this.#page.draw();
    this.loadFacts();
  });
}
