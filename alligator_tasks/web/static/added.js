// The tab in which facts from the graph are chosen, to be added to the table's downloads as columns.

import { call, get, oneAtATime } from "./api.js";
import { columnName } from "./cells.js";
import { inTurn } from "./outbox.js";
import { failure, html, notify, percent, when } from "./view.js";

export class AddedColumns {
  /** @type {any} */ fault;
  keys = {};
  #page;
  #offered = new Map(); // By column.

  constructor(page) {
    this.#page = page;
  }

  get #columns() {
    return Object.keys(this.#page.table.classified_columns.NE).map(Number);
  }

  refresh = oneAtATime(async () => {
    try {
      for (const column of this.#columns) {
        this.#offered.set(column, await get(`${this.#page.url}/properties?column=${column}`));
        this.#page.draw();
      }
      this.fault = null;
    } catch (error) {
      this.fault = error;
    }
    this.#page.draw();
  });

  #toggle(column, property) {
    const { reading, url } = this.#page;
    const own = reading.add_columns[column] ?? [];
    const isAdded = !own.includes(property.id);
    const chosen = {
      ...reading.add_columns,
      [column]: isAdded ? [...own, property.id] : own.filter((id) => id !== property.id),
    };
    reading.add_columns = chosen;
    this.#page.draw();
    return inTurn(async () => {
      try {
        await call("PUT", `${url}/added-columns`, { add_columns: chosen });
        notify(`Downloads ${isAdded ? "now have" : "no longer have"} the column ${property.name}`);
      } catch (error) {
        notify(`Not saved. ${error.message}`, "failed");
        this.#page.reading = null;
        this.#page.refresh();
      }
    });
  }

  #section(column) {
    const { examples, data } = this.#offered.get(column) ?? {};
    const line = (property) =>
      html`<tr>
        <th scope="row"><label class="toggle"><input type="checkbox" @change=${() => this.#toggle(column, property)}
          .checked=${this.#page.reading.add_columns[column]?.includes(property.id) ?? false} />${property.name}</label></th>
        <td class="quiet">${percent(property.share)}</td>
        ${property.values.map((each) => html`<td><span class="text" title=${each}>${each}</span></td>`)}</tr>`;
    const table = () =>
      html`<div class="scrolling"><table class="plain-table">
        <tr><th scope="col">Property</th><th scope="col">Known for</th>
          ${examples.map((each) => html`<th scope="col"><span class="text">${each}</span></th>`)}</tr>
        ${data.map(line)}</table></div>`;
    const without = data ? "The graph has no facts about its matches." : "Asking the graph…";
    return html`<section class="card"><h2>${columnName(this.#page.table, column)}</h2>
      ${data?.length ? table() : html`<p class="quiet">${without}</p>`}</section>`;
  }

  template() {
    if (this.fault) return failure(this.fault, this.refresh);
    return html`<div class="panels">
      <p class="quiet">Tick what the graph knows of your matches, and every download of the table has it as a column.</p>
      ${when(this.#page.reading, () => this.#columns.map((column) => this.#section(column)))}</div>`;
  }
}
