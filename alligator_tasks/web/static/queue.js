// The tabs in which cells are decided: a list on the left, and the card of its current item on the right.

import { oneAtATime } from "./api.js";
import { cardHead, noneOption, option } from "./card.js";
import { Cards } from "./cards.js";
import { cellTab } from "./cells.js";
import { NONE, sameAnswer } from "./decisions.js";
import { itemList } from "./list.js";
import { Search } from "./search.js";
import { Sight } from "./sight.js";
import { failure, find, html, key, number, once, refuse, when } from "./view.js";
import { Worklist } from "./worklist.js";

const DIGITS = [..."123456789"];
const LONGEST_SEARCH = 250;

function sourceOf(tab) {
  const [, row, column, member] = tab.match(/^(\d+)-(\d+)(?:-(.+))?$/s) ?? [];
  if (row) return { cell: { row: Number(row), column: Number(column), member } };
  return { route: tab.startsWith("decisions") ? "decisions" : "queue", column: tab.match(/-(\d+)$/)?.[1] };
}

/** The entities of a card. An answer that a search gave is among them. */
function entitiesOf({ item, mention, rows }) {
  if (!rows) return [];
  const { answer } = item;
  if (!answer?.id || mention.candidates.some((each) => each.id === answer.id)) return mention.candidates;
  const linked = rows[0].linked_entities.flatMap((each) => [each, ...each.members]).flatMap((each) => each.candidates);
  const { description = "", types = [] } = linked.find((each) => each.id === answer.id) ?? answer;
  return [...mention.candidates, { id: answer.id, name: answer.name, description, types }];
}

export class Review {
  #page;
  #source;
  #work;
  #cards;
  #search;
  #sight = new Sight();
  #listFault;
  #scrolledTo;
  /** @type {any} */ #highlight; // The option that the person has moved to, if they have.
  /** @type {any} */ #onShow; // The item that the search and the highlight belong to.
  /** @type {any} */ #splitting;

  constructor(page, tab) {
    [this.#page, this.#source] = [page, sourceOf(tab)];
    this.column = this.#source.column;
    this.list = this.#source.route;
    this.#search = new Search(page.url, () => this.#searched());
    this.#work = new Worklist(page, this.#source);
    this.#cards = new Cards(page, () => this.#wanted());
  }

  get fault() {
    return this.#listFault ?? this.#card?.fault;
  }

  get #card() {
    return this.#work.current && this.#cards.of(this.#work.current);
  }

  #wanted() {
    const { items, place } = this.#work;
    const shown = this.#page.view === this ? items.slice(place, place + 2).map((item) => this.#cards.of(item)) : [];
    return shown.map((card, index) => ({ card, entities: (!index && this.#search.found) || entitiesOf(card) }));
  }

  #loadList = oneAtATime(async () => {
    try {
      await this.#work.load();
      this.#cards.load();
      this.#page.draw();
      await this.#work.check();
      this.#listFault = null;
    } catch (error) {
      this.#listFault = error;
    }
    this.#cards.load();
    this.#page.draw();
  });

  refresh() {
    this.#cards.load();
    return this.#loadList();
  }

  #moved() {
    this.#page.draw();
    this.refresh();
  }

  #moveTo(place) {
    this.#work.moveTo(place);
    this.#moved();
  }

  returnTo(item) {
    if (this.#work.items.includes(item)) this.#moveTo(this.#work.items.indexOf(item));
  }

  /** What can be chosen, in the order shown. The decision, or else the linker's answer, is first: Enter takes it. */
  #options() {
    const card = this.#card;
    if (!card?.rows || this.#splitting === card.item) return [];
    if (this.#search.active) return this.#search.found ?? [];
    const options = card.mention.status === "not_found" ? [NONE, ...entitiesOf(card)] : [...entitiesOf(card), NONE];
    const isDecision = (each) => Number(sameAnswer(each, card.item.answer));
    return options.sort((one, other) => isDecision(other) - isDecision(one));
  }

  #highlighted() {
    const options = this.#options();
    return options.find((each) => sameAnswer(each, this.#highlight)) ?? options[0];
  }

  #numbered() {
    return this.#options()
      .filter((each) => each !== NONE)
      .slice(0, DIGITS.length);
  }

  /** The one way to a decision. A null answer withdraws it, and an undefined one was not on offer. */
  #decide(event, answer) {
    if (!this.#work.current) return refuse("There is no card to decide");
    if (this.#search.active && !this.#search.found && answer === undefined)
      return refuse("Not decided: the search has no results yet");
    if (!this.#sight.allows(event)) return refuse("Not decided: that came before the card was on show");
    if (answer === undefined) return refuse("There is no such candidate");
    this.#page.decisions.decide(this.#work.current, answer);
    this.#endSearch();
    if (this.#source.cell) return this.#page.go();
    if (answer && this.#source.route === "queue") this.#work.moveToNextOpen();
    else if (answer) this.#work.moveTo(this.#work.place + 1);
    this.#moved();
  }

  #click(event, answer) {
    // Whoever selects an id or a name, or follows a link, is not choosing.
    const selection = getSelection();
    const isSelecting = !selection?.isCollapsed && event.currentTarget.contains(selection?.anchorNode);
    if (event.target.closest(".id") || isSelecting) return;
    if (event.detail === 1 && this.#sight.hasMoved()) return refuse("Not decided: the options have just moved");
    this.#decide(event, answer);
  }

  #withdraw(event) {
    if (!this.#work.current?.answer) return refuse("There is no decision to withdraw");
    this.#decide(event, null);
  }

  async #split() {
    const item = this.#work.current;
    if (!item || item.rows.length === 1 || item.unsaved.length || this.#splitting)
      return refuse("There is no group to split");
    this.#splitting = item;
    this.#page.draw();
    try {
      if ((await this.#work.split(item)) === 1) refuse("These rows are equal throughout, so they share one decision");
    } finally {
      this.#splitting = null;
      this.#moved();
    }
  }

  #moveHighlight(step) {
    const options = this.#options();
    const place = options.findIndex((each) => sameAnswer(each, this.#highlighted())) + step;
    this.#highlight = options[place] ?? this.#highlight;
    this.#page.draw();
    find(".option[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
  }

  /** The field is there even while a card loads, so that no letter of a search is ever taken for a key. */
  #startSearch() {
    const field = find("#search");
    if (!field.value && this.#work.current)
      this.#search.ask((field.value = this.#work.current.text.slice(0, LONGEST_SEARCH)));
    field.focus();
    field.select();
  }

  #searched() {
    this.#highlight = null;
    this.#page.draw();
    this.#cards.loadFacts();
  }

  #endSearch() {
    this.#search.clear();
    this.#highlight = null;
    Object.assign(find("#search") ?? {}, { value: "" }).blur?.();
  }

  keys = {
    Enter: (event) => this.#decide(event, this.#highlighted()),
    n: (event) => this.#decide(event, NONE),
    x: (event) => this.#withdraw(event),
    "/": () => this.#startSearch(),
    s: () => this.#split(),
    w: () => {
      const { item, isMember } = this.#card ?? {};
      return isMember ? this.#page.go(cellTab(item.rows[0], item.idColumn)) : refuse("This is no member of a list");
    },
    Escape: () => {
      if (this.#source.cell && !this.#search.active) return this.#page.go();
      this.#endSearch();
      this.#page.draw();
    },
    ArrowUp: () => this.#moveHighlight(-1),
    ArrowDown: () => this.#moveHighlight(1),
    ArrowLeft: () => this.#moveTo(this.#work.place - 1),
    ArrowRight: () => this.#source.cell || this.#moveTo(this.#work.place + 1),
    ...Object.fromEntries(
      DIGITS.map((digit, index) => [digit, (event) => this.#decide(event, this.#numbered()[index])]),
    ),
  };

  #searchKey(event) {
    if (!["Enter", "Escape", "ArrowUp", "ArrowDown"].includes(event.key) || event.isComposing) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.key !== "Enter" || !event.repeat) this.keys[event.key](event);
  }

  #choices(card) {
    const [search, options, numbered, highlighted] = [
      this.#search,
      this.#options(),
      this.#numbered(),
      this.#highlighted(),
    ];
    if (search.fault) return failure(search.fault, () => search.ask(search.text));
    if (search.active && !options.length) {
      return html`<p class="quiet nothing">
        ${search.found ? "The graph has nothing by that name or id." : "Searching…"}</p>`;
    }
    const line = (entity) => {
      const place = numbered.findIndex((each) => each.id === entity.id);
      const state = {
        highlighted: sameAnswer(entity, highlighted),
        shortcut: !search.active && DIGITS[place], // During a search, a digit is part of its text.
        click: once((event) => this.#click(event, entity)),
      };
      return entity === NONE ? noneOption(card, state) : option(this.#page.table, card, entity, state);
    };
    const retry = () => {
      card.factsFailed = false;
      this.#cards.loadFacts();
    };
    return html`<ul class="options" role="listbox" aria-label="Candidates">${options.map(line)}</ul>
      ${when(
        card.factsFailed,
        () =>
          html`<p class="quiet small">The graph gave no facts.
            <button class="plain" @click=${retry}>Ask again</button></p>`,
      )}`;
  }

  #end() {
    const { items } = this.#work;
    const isQueue = this.#source.route === "queue";
    const left = isQueue && !items.some((item) => item.unsaved.length) && this.#page.queue?.remaining;
    const again = () => this.#moveTo((this.#work = new Worklist(this.#page, this.#source)).place);
    const title = items.length
      ? "That was the last one"
      : isQueue
        ? "There is nothing to review"
        : "There are no decisions yet";
    const relink = () =>
      html`<p class="quiet">Relinking lets your decisions inform the other cells of their rows and columns.</p>
        <button class="primary" @click=${(event) => event.detail > 1 || this.#page.relink()}>Relink</button>`;
    return html`<div class="message"><h2>${title}</h2>
      ${when(items.length || this.#page.queue?.pending, relink)}
      <div class="row">
        ${when(left, () => html`<button @click=${again}>Review the ${number(left)} that are left</button>`)}
        <a href=${this.#page.address}>Back to the table</a>
      </div></div>`;
  }

  #tools() {
    const [card, item] = [this.#card, this.#work.current];
    const tool = (name, text, action, enabled = Boolean(item)) => {
      const click = (event) => {
        event.currentTarget.blur();
        action(event);
      };
      return html`<button class="plain" @click=${once(click)} ?disabled=${!enabled}>${key(name)}${text}</button>`;
    };
    const { keys } = this;
    const { decisions } = this.#page;
    const moves = () => [tool("←", "Back", keys.ArrowLeft, this.#work.place > 0), tool("→", "Skip", keys.ArrowRight)];
    // The same buttons for every card, so that none moves under the pointer.
    return html`<div class="row tools">
      ${tool("Enter", "Accept", keys.Enter)}${tool("N", "None", keys.n)}${tool("/", "Search", keys["/"])}
      ${tool("S", "Split", keys.s, item?.rows.length > 1 && !item.isSingle)}
      ${when(
        this.#page.table.columns.some(({ role }) => role === "list"),
        () => tool("W", "One name", keys.w, Boolean(card?.isMember)),
      )}
      ${tool("X", "Withdraw", keys.x, Boolean(item?.answer))}
      ${tool("U", "Undo", (event) => decisions.undo(event), decisions.canUndo)}
      ${this.#source.cell ? tool("Esc", "Back to the table", () => this.#page.go(), true) : moves()}
    </div>`;
  }

  #head(card) {
    if (card?.rows) return cardHead(this.#page.table, card);
    if (this.fault) return failure(this.fault, () => this.refresh());
    return card || !this.#work.exhausted ? html`<p class="quiet nothing">Loading…</p>` : this.#end();
  }

  /** A search and a highlight belong to one item. Only a search that is still being typed goes on to the next. */
  #turnTo(item) {
    if (this.#onShow && this.#onShow !== item) {
      this.#highlight = null;
      if (!find("#search:focus")) this.#endSearch();
    }
    this.#onShow = item;
  }

  template() {
    const card = this.#card;
    this.#turnTo(card?.item);
    const hasEnded = !card && this.#work.exhausted;
    return html`<div class="review ${this.#source.cell ? "single" : ""}"
      @pointerdown=${(event) => this.#sight.pointerDown(event)}>
      ${when(this.list, () => itemList(this.#page, this.#work, this.#source, (item) => this.returnTo(item)))}
      <div class="desk">
        <section class="card item">
          <div>${this.#head(card)}</div>
          <input id="search" class="wide ${hasEnded ? "unseen" : ""}" type="search"
            maxlength=${LONGEST_SEARCH} autocomplete="off"
            aria-label="Search the graph" placeholder="Search the graph by name, identifier or id"
            @input=${(event) => this.#search.ask(event.target.value)} @keydown=${(event) => this.#searchKey(event)} />
          ${when(card?.rows, () => this.#choices(card))}
        </section>
        ${this.#tools()}
      </div>
    </div>`;
  }

  drawn() {
    const [card, options] = [this.#card, this.#options()];
    const isShown = card?.rows && this.#splitting !== card.item;
    const shown = isShown ? [card, card.item.answer?.id, options.map((each) => each.id).join(" ")] : [];
    this.#sight.drawn(shown, () => this.#page.view === this && this.#page.draw());
    find(".item").ariaBusy = String(card ? !this.#sight.isSettled : !this.#work.exhausted);
    if (this.#scrolledTo === card) return;
    this.#scrolledTo = card;
    const [list, line] = [find(".queue ol"), find(".queue [aria-current=true]")];
    if (line) list.scrollTop = line.offsetTop - list.offsetTop - list.clientHeight / 3;
    find(".options")?.scrollTo(0, 0);
    if (find(".item").getBoundingClientRect().top < 0) find(".item").scrollIntoView(); // On a phone, the page scrolls.
  }

  leave() {
    this.#endSearch();
  }
}
