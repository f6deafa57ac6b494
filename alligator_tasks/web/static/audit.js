// The tab in which a random sample is answered. It shows neither the linker's answers nor its scores.

import { call, get, oneAtATime } from "./api.js";
import { idOf } from "./card.js";
import { evidenceOf } from "./evidence.js";
import { save } from "./outbox.js";
import { Search } from "./search.js";
import { Sight } from "./sight.js";
import { bar, failure, find, html, key, label, notify, number, once, refuse, when } from "./view.js";

const DIGITS = [..."123456789"];
const [NONE, UNSURE] = ["", "?"];
const SIZE = 200;
const share = (value) => `${(100 * (value < 1 ? Math.min(value, 0.999) : 1)).toFixed(1)}%`; // As in the report.

export class Audit {
  /** @type {any} */ fault;
  #page;
  /** @type {any} */ #sheet; // Null if none has been drawn.
  /** @type {any} */ #figures;
  #place = 0;
  #facts = new Map(); // By the place of a question, and then by the id of an entity.
  #search;
  #sight = new Sight();

  constructor(page) {
    this.#page = page;
    this.#search = new Search(page.url, () => this.#moved());
  }

  get #question() {
    return this.#sheet?.questions[this.#place];
  }

  get #entities() {
    return this.#search.active ? (this.#search.found ?? []) : (this.#question?.candidates ?? []);
  }

  async #take(loading) {
    try {
      [this.#sheet, this.fault] = [await loading, null];
      this.#facts.clear();
      this.#moveToOpen(0);
    } catch (error) {
      if (error.status === 404) this.#sheet = null;
      else this.fault = error;
      this.#page.draw();
    }
  }

  refresh = oneAtATime(() => (this.#sheet && !this.fault) || this.#take(get(`${this.#page.url}/audit`)));

  #draw(event) {
    event.preventDefault();
    const drawing = { size: event.target.elements.size.valueAsNumber, seed: this.#sheet ? this.#sheet.seed + 1 : 0 };
    return this.#take(call("POST", `${this.#page.url}/audit`, drawing));
  }

  /** Facts are compared with the table's rows, and so only while those are the audited ones. */
  #loadFacts = oneAtATime(async () => {
    const [place, question, { url, table }] = [this.#place, this.#question, this.#page];
    const known = this.#facts.get(place) ?? this.#facts.set(place, new Map()).get(place);
    const ids = this.#entities.map(({ id }) => id).filter((id) => !known.has(id));
    if (!ids.length || table.version !== this.#sheet.version) return;
    const asked = new URLSearchParams(ids.map((id) => ["id", id]));
    const { data } = await get(`${url}/cells/${question.row}/${question.idColumn}/facts?${asked}`).catch(() => ({
      data: {},
    }));
    for (const id of ids) known.set(id, Object.hasOwn(data, id) ? data[id] : []);
    this.#page.draw();
  });

  #moved() {
    this.#page.draw();
    if (this.#question) return this.#loadFacts();
    return save(async () => {
      this.#figures = await get(`${this.#page.url}/audit/figures`);
      this.#page.draw();
    });
  }

  #moveTo(place) {
    this.#place = Math.max(Math.min(place, this.#sheet.questions.length), 0);
    this.#search.clear();
    Object.assign(find("#search") ?? {}, { value: "" }).blur?.();
    this.#moved();
  }

  #moveToOpen(first) {
    const open = this.#sheet.questions.findIndex((each, place) => place >= first && each.answer === null);
    this.#moveTo(open < 0 ? Infinity : open);
  }

  #answer(event, id) {
    const [place, question, audit] = [this.#place, this.#question, this.#sheet?.key];
    if (!question || id === undefined) return refuse("There is no such candidate");
    if (event.type === "click" && this.#sight.hasMoved()) return refuse("Not answered: the options have just moved");
    if (!this.#sight.allows(event)) return refuse("Not answered: that came before the card was on show");
    const before = question.answer;
    question.answer = id;
    save(() => call("PUT", `${this.#page.url}/audit/answers/${place}`, { audit, id })).catch((error) => {
      question.answer = before;
      notify(`Not saved. ${error.message}.`, "failed");
      this.#moveTo(place);
    });
    this.#moveToOpen(place + 1);
  }

  keys = {
    n: (event) => this.#answer(event, NONE),
    c: (event) => this.#answer(event, UNSURE),
    "/": () => find("#search")?.focus(),
    ArrowLeft: () => this.#sheet && this.#moveTo(this.#place - 1),
    ArrowRight: () => this.#question && this.#question.answer !== null && this.#moveTo(this.#place + 1),
    ...Object.fromEntries(DIGITS.map((digit, at) => [digit, (event) => this.#answer(event, this.#entities[at]?.id)])),
  };

  #option(id, shortcut, content) {
    const click = (event) => event.target.closest(".id") || this.#answer(event, id);
    return html`<li class="option" role="option" aria-selected=${this.#question.answer === id} @click=${once(click)}>
      ${shortcut ? key(shortcut) : html`<span></span>`}<div>${content}</div></li>`;
  }

  #candidate(entity, place) {
    const [{ table }, question] = [this.#page, this.#question];
    /** @type {any} */
    const card = {
      item: question,
      rows: [question],
      facts: this.#facts.get(this.#place) ?? new Map(),
      factsFailed: false,
    };
    const types = entity.types.map((each) => each.name ?? each).filter(Boolean);
    const content = html`<div class="row names"><strong>${label(entity)}</strong>${idOf(table, entity)}
        ${types.slice(0, 3).map((each) => html`<span class="chip type">${each}</span>`)}</div>
      <div class="quiet">${entity.description}</div>
      ${when(table.version === this.#sheet.version, () => html`<div class="evidence">${evidenceOf(table, card, entity)}</div>`)}`;
    return this.#option(entity.id, !this.#search.active && DIGITS[place], content);
  }

  #card() {
    const [{ header, questions }, { text, data, idColumn, row }] = [this.#sheet, this.#question];
    const answered = questions.filter((each) => each.answer !== null).length;
    const value = (cell, column) =>
      when(
        cell,
        () =>
          html`<span class="chip fact ${column === idColumn ? "current" : ""}" title=${cell}>${header[column]}: <b>${cell}</b></span>`,
      );
    const { active, found, fault } = this.#search;
    const without = fault?.message ?? (found ? "The graph has nothing by that name or id." : "Searching…");
    return html`<div class="desk" @pointerdown=${(event) => this.#sight.pointerDown(event)}>
      <section class="card item">
        <div class="row quiet">${bar({ running: answered / questions.length })}
          Question ${number(this.#place + 1)} of ${number(questions.length)} · ${header[idColumn]} · row ${number(row + 1)}</div>
        <h2>${text || "(no name)"}</h2>
        <div class="evidence">${data.map(value)}</div>
        <input id="search" class="wide" type="search" autocomplete="off" aria-label="Search the graph"
          placeholder="If it is not below, search the graph" @input=${(event) => this.#search.ask(event.target.value)}
          @keydown=${(event) => event.key === "Escape" && this.#moveTo(this.#place)} />
        ${when(active && !found?.length, () => html`<p class="quiet">${without}</p>`)}
        <ul class="options" role="listbox" aria-label="Candidates">
          ${this.#entities.map((each, place) => this.#candidate(each, place))}
          ${this.#option(NONE, "N", html`<strong>The graph does not have it</strong>`)}
          ${this.#option(UNSURE, "C", html`<strong>I cannot tell</strong>`)}</ul>
      </section>
      <div class="row tools">
        <button class="plain" @click=${once(this.keys.ArrowLeft)} ?disabled=${!this.#place}>${key("←")}Back</button>
        <button class="plain" @click=${() => this.#moveTo(Infinity)}>Figures so far</button></div></div>`;
  }

  #drawing(text) {
    return html`<form class="row" @submit=${(event) => this.#draw(event)}>
      <label class="toggle">Cells <input name="size" type="number" min="1" max="5000" value=${SIZE} required /></label>
      <button class=${this.#sheet ? "" : "primary"}>${text}</button></form>`;
  }

  #end() {
    const { answered = 0, figures = [] } = this.#figures ?? {};
    const { questions, version } = this.#sheet;
    const line = ({ measure, value, low, high }) =>
      html`<tr><th scope="row">${measure}</th><td><b>${value === null ? "not known yet" : share(value)}</b></td>
        <td class="quiet">${when(value !== null, () => `${share(low)} to ${share(high)}`)}</td></tr>`;
    return html`<div class="message"><h2>${number(answered)} of ${number(questions.length)} cells are answered</h2>
      <table class="plain-table"><tr><td></td><th scope="col">Estimate</th><th scope="col">95% interval</th></tr>
        ${figures.map(line)}</table>
      ${when(version !== this.#page.table.version, () => html`<p class="fault">The table has been linked again since this sample was drawn.</p>`)}
      <div class="row">
        <button class="primary" @click=${once(() => this.#page.download("audit/report"))}>Download the report</button>
        <button @click=${() => (answered < questions.length ? this.#moveToOpen(0) : this.#moveTo(0))}>
          ${answered < questions.length ? "Go on answering" : "Look at the answers"}</button></div>
      ${this.#drawing("Draw another sample")}</div>`;
  }

  template() {
    if (this.fault) return failure(this.fault, this.refresh);
    if (this.#sheet) return this.#question ? this.#card() : this.#end();
    return when(
      this.#sheet === null,
      () => html`<div class="message"><h2>How good is this result?</h2>
        <p class="quiet">Say what a random sample of its cells are, and get its precision and recall in a report to pass on.
          Your answers change no link.</p>${this.#drawing("Draw a sample")}</div>`,
    );
  }

  drawn() {
    const shown = this.#question ? [this.#question, this.#entities.map(({ id }) => id).join(" ")] : [];
    this.#sight.drawn(shown, () => this.#page.view === this && this.#page.draw());
    if (this.#question) find(".item").ariaBusy = String(!this.#sight.isSettled);
  }

  leave() {
    this.#search.clear();
  }
}
