// The tab of the cells that share a new id, in which a group is split or two are merged.

import { call, get, oneAtATime, query } from "./api.js";
import { columnName } from "./cells.js";
import { inTurn } from "./outbox.js";
import { count, failure, find, html, key, notify, number, once, when } from "./view.js";

const PAGE = 20;
const placeOf = (group, { idColumn, rows, text }) => JSON.stringify([group.id, idColumn, rows[0], text]);

export class Groups {
  /** @type {any} */ fault;
  keys = { "/": () => find("#find").focus() };
  #page;
  #text;
  #limit = PAGE;
  /** @type {any} */ #found;
  #ticked = new Set(); // Spellings, by their place.
  /** @type {any} */ #merging; // The group that waits for another.
  #isSaving = false;

  constructor(page, text = "") {
    [this.#page, this.#text] = [page, text];
  }

  refresh = oneAtATime(async () => {
    try {
      this.#found = await get(`${this.#page.url}/groups?${query({ text: this.#text, limit: this.#limit })}`);
      this.fault = null;
    } catch (error) {
      this.fault = error;
    }
    this.#page.draw();
  });

  async #change(route, body, done) {
    const { url, table, decisions } = this.#page;
    this.#isSaving = true;
    this.#page.draw();
    try {
      const { undo, id } = await inTurn(() =>
        call("POST", `${url}/groups/${route}`, { ...body, version: table.version }),
      );
      decisions.remember(`the ${route}`, undo);
      notify(`${done} ${id}`);
    } catch (error) {
      notify(`Not saved. ${error.message}.`, "failed");
    }
    [this.#merging, this.#ticked] = [null, new Set()];
    await Promise.all([this.#page.refresh(), this.refresh()]);
    this.#isSaving = false;
    this.#page.draw();
  }

  #merge(group) {
    const first = this.#merging;
    if (first && first.id !== group.id) return this.#change("merge", { ids: [first.id, group.id] }, "Merged as");
    this.#merging = first ? null : group;
    this.#page.draw();
  }

  #spellings(group) {
    const described = [...new Set(group.spellings.flatMap((each) => Object.keys(each.values)))];
    const line = (each) => {
      const place = placeOf(group, each);
      const tick = () => {
        if (!this.#ticked.delete(place)) this.#ticked.add(place);
        this.#page.draw();
      };
      return html`<tr>
        <th scope="row"><label class="toggle"><input type="checkbox" .checked=${this.#ticked.has(place)} @change=${tick}
          ?disabled=${group.spellings.length === 1} />${each.text}</label></th>
        ${described.map((column) => html`<td><span class="text">${each.values[column] ?? ""}</span></td>`)}
        <td class="quiet">${each.rows.length > 1 ? count(each.rows.length, "row") : `row ${number(each.rows[0] + 1)}`}</td></tr>`;
    };
    const heading = (column) => html`<th scope="col">${columnName(this.#page.table, Number(column))}</th>`;
    return html`<div class="scrolling"><table class="plain-table">
      <tr>${[group.spellings[0].idColumn, ...described].map(heading)}<td></td></tr>${group.spellings.map(line)}</table></div>`;
  }

  #group(group) {
    const ticked = group.spellings.filter((each) => this.#ticked.has(placeOf(group, each)));
    const leaving = ticked.map(({ idColumn, rows, text }) => ({ idColumn, rows, text }));
    const split = () => this.#change("split", { id: group.id, leaving }, "Split off as");
    const merge = !this.#merging ? "Merge…" : this.#merging.id === group.id ? "Cancel" : "Merge with this";
    return html`<section class="card group">
      <header class="row"><h2>${group.name}</h2><span class="quiet">${group.id} · ${count(group.cells, "cell")}</span>
        <span class="row bulk">
          <button @click=${once(split)} ?disabled=${this.#isSaving || !ticked.length || ticked.length === group.spellings.length}>
            Split off the ticked</button>
          <button @click=${once(() => this.#merge(group))} ?disabled=${this.#isSaving}>${merge}</button></span></header>
      ${this.#spellings(group)}</section>`;
  }

  template() {
    if (this.fault && !this.#found) return failure(this.fault, this.refresh);
    const { total = 0, data = [] } = this.#found ?? {};
    const ask = (text, limit) => {
      [this.#text, this.#limit] = [text, limit];
      return this.refresh();
    };
    const { decisions } = this.#page;
    return html`<div class="row filters">
        <input id="find" type="search" aria-label="Find a group" placeholder="Find text or id" .value=${this.#text}
          @input=${(event) => ask(event.target.value, PAGE)} />
        <span class="quiet">${this.#found ? `${count(total, "group")}, the largest first` : "Loading…"}</span>
        ${when(this.#merging, () => html`<strong>Choose the group that is the same as ${this.#merging.name}.</strong>`)}
        ${when(decisions.canUndo, () => html`<button class="plain bulk" @click=${(event) => decisions.undo(event)}>${key("U")}Undo</button>`)}
      </div>
      <div class="panels">${data.map((each) => this.#group(each))}
        ${when(data.length < total, () => html`<button @click=${() => ask(this.#text, this.#limit * 3)}>Show more groups</button>`)}</div>`;
  }
}
