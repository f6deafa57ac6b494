// The table itself, a page at a time, with what each cell and column was linked to.

import { get, oneAtATime, query } from "./api.js";
import { cellContent, cellTab, columnName } from "./cells.js";
import { filterBar, isFiltered } from "./filters.js";
import { columnReading } from "./reading.js";
import { count, failure, find, html, label, nothing, number, percent, when } from "./view.js";

const PAGE = 50;
const FIRST_THRESHOLD = 85;

function heading(page, column) {
  const { table } = page;
  const type = table.cta.find((each) => each.idColumn === column);
  const chip = () =>
    html`<span class="chip type" title="${type.id}: ${percent(type.score)} of the column">${label(type)}</span>`;
  return html`<th scope="col">
    <span class="row"><span class="text">${columnName(table, column)}</span>${when(type, chip)}</span>
    <span class="row">${columnReading(page, column)}</span>
    <span class="reading">${table.columns[column].reading}</span>
  </th>`;
}

function relations(table) {
  const chip = (each) =>
    html`<span class="chip" title="${each.id}: ${percent(each.score)} of the rows agree"
      >${columnName(table, each.idSourceColumn)}
      <b>${label(each)} →</b> ${columnName(table, each.idTargetColumn)}</span>`;
  return when(
    table.cpa.length,
    () => html`<div class="relations"><span class="quiet">Relations</span>${table.cpa.map(chip)}</div>`,
  );
}

function line({ address }, { idRow, data, linked_entities: linked, fitting }, isSought) {
  const cellOf = (text, column) => {
    const cell = linked.find((each) => each.idColumn === column);
    const link = (mention, member = null) => {
      const fits = !fitting || fitting.some((each) => each.idColumn === column && (!member || each.member === member));
      // The second half of a double click belongs to the card that was here before.
      const tab =
        mention.new && !mention.candidates.length ? `groups-${mention.new.id}` : cellTab(idRow, column, member);
      return html`<a class="${mention.new ? "new" : mention.status} ${fits ? "" : "aside"}"
        @click=${(event) => event.detail > 1 && event.preventDefault()}
        href="${address}/${encodeURIComponent(tab)}">
        ${cellContent(member ?? text, mention)}</a>`;
    };
    if (!cell) return html`<td>${cellContent(text)}</td>`;
    return html`<td class="linked">
      ${cell.members.length ? cell.members.map((each) => link(each, each.text)) : link(cell)}</td>`;
  };
  return html`<tr class=${isSought ? "sought" : ""}><th scope="row">${number(Number(idRow) + 1)}</th>
    ${data.map(cellOf)}</tr>`;
}

/** For a table, or a dataset's tables, whose name is free again. */
export function forgetFilters(url) {
  for (const name of Object.keys(sessionStorage)) {
    if (name === url || name.startsWith(`${url}/`)) sessionStorage.removeItem(name);
  }
}

export class Grid {
  /** @type {any} */ scores;
  /** @type {any} */ fault;
  threshold = FIRST_THRESHOLD;
  #page;
  #place; // The filter, the first row and the scroll position, which outlast a decision and a reload.
  #shown; // The rows on show, with the place and the revision that they are of.
  #scored; // The rows that `scores` go with.
  #sought;
  #isScrolled = false;

  constructor(page) {
    this.#page = page;
    const { of, ...remembered } = JSON.parse(sessionStorage.getItem(page.url) ?? "{}");
    this.#place = { filter: {}, first: 0, scroll: {}, ...(of === this.#shape && remembered) };
    if (this.#place.first >= page.table.total_rows) this.#place.first = 0;
    if (!page.table.classified_columns.NE?.[this.filter.column]) delete this.filter.column;
    // The rows of the last visit stand in for the new ones, so that nothing jumps.
    if (page.lastRows?.version === page.table.version && page.table.version)
      this.#shown = { ...page.lastRows, revision: null };
  }

  /** Another table may have taken this one's name. */
  get #shape() {
    return JSON.stringify([this.#page.table.header, this.#page.table.total_rows]);
  }

  get filter() {
    return this.#place.filter;
  }

  /** Whether the rows and the counts on show are those of the filter, with every decision that we know of. */
  get isCurrent() {
    return (
      this.#shown?.filter === this.filter &&
      this.#shown.revision === this.#page.table.revision &&
      this.#scored === this.#shown
    );
  }

  refresh = oneAtATime(async () => {
    const [{ url, table }, { filter, first }] = [this.#page, this.#place];
    if (!table.classified_columns.NE) return;
    try {
      const { data } = await get(`${url}?${query({ ...filter, limit: PAGE, cursor: first ? first - 1 : null })}`);
      if (filter !== this.filter || first !== this.#place.first) return;
      const fitting = data.fitting ?? {
        rows: table.total_rows,
        before: first,
        previous_cursor: first > PAGE ? first - PAGE - 1 : null,
      };
      if (!data.rows.length && first) return this.#turnTo(fitting.previous_cursor);
      const shown = { rows: data.rows, fitting, filter, first, revision: table.revision, version: table.version };
      [this.#shown, this.#page.lastRows, this.fault] = [shown, shown, null];
      this.#loadScores();
    } catch (error) {
      this.fault = error;
    }
    this.#page.draw();
  });

  #loadScores = oneAtATime(async () => {
    const shown = this.#shown;
    if (!shown.version) return;
    try {
      [this.scores, this.#scored] = [await get(`${this.#page.url}/scores?${query(shown.filter)}`), shown];
    } catch (error) {
      this.fault = error;
    }
    this.#page.draw();
  });

  #move(changes) {
    this.#place = { ...this.#place, ...changes, scroll: { left: find(".sheet")?.scrollLeft } };
    [this.#isScrolled, this.#sought] = [false, changes.sought];
    this.#remember();
    this.#page.draw();
    this.refresh();
  }

  #remember() {
    const { filter, first, scroll } = this.#place;
    sessionStorage.setItem(this.#page.url, JSON.stringify({ filter, first, scroll, of: this.#shape }));
  }

  #turnTo(cursor) {
    this.#move({ first: cursor === null ? 0 : Number(cursor) + 1 });
  }

  filterBy(changes) {
    const heading = find(`.sheet thead th:nth-of-type(${(changes.column ?? -1) + 1})`);
    heading?.scrollIntoView({ block: "nearest", inline: "center" });
    this.#move({ filter: { ...this.filter, ...changes }, first: 0 });
  }

  /** Whatever the filter, since that may hide it. */
  goToRow(row) {
    this.#move({ filter: {}, first: row - (row % PAGE), sought: row });
  }

  setThreshold(threshold) {
    this.threshold = threshold;
    this.#page.draw();
  }

  get #hasNext() {
    return this.#shown && this.#shown.fitting.before + this.#shown.rows.length < this.#shown.fitting.rows;
  }

  keys = {
    ArrowLeft: () => this.#shown?.fitting.before && this.#turnTo(this.#shown.fitting.previous_cursor),
    ArrowRight: () => this.#hasNext && this.#turnTo(this.#shown.rows.at(-1).idRow),
    "/": () => find("#find").focus(),
  };

  #pager() {
    const {
      rows,
      fitting: { rows: total, before },
      filter,
    } = this.#shown;
    const button = (text, enabled, click) => html`<button ?disabled=${!enabled} @click=${click}>${text}</button>`;
    const range = `${number(before + 1)} to ${number(before + rows.length)}`;
    const text = isFiltered(filter) ? `${range} of ${count(total, "row")} found` : `Rows ${range} of ${number(total)}`;
    return html`<div class="row pager">
      ${button("First", before, () => this.#turnTo(null))}${button("← Previous", before, this.keys.ArrowLeft)}
      <span class="quiet">${total ? text : "No row fits"}</span>
      ${button("Next →", this.#hasNext, this.keys.ArrowRight)}
      ${button("Last", this.#hasNext, () => this.#turnTo(this.#page.table.total_rows - 1))}
    </div>`;
  }

  template() {
    const page = this.#page;
    const { table } = page;
    if (!table.classified_columns.NE) return nothing;
    const isBare = table.version && !Object.keys(table.classified_columns.NE).length;
    const scrolled = ({ target: { scrollTop: top, scrollLeft: left } }) => {
      if (!this.#isScrolled) return;
      this.#place.scroll = { top, left };
      this.#remember();
    };
    return html`
      ${when(
        isBare,
        () =>
          html`<p class="quiet">No column seems to hold entities. To link one,
            choose “entities” under its name.</p>`,
      )}
      ${when(table.version, () => filterBar(page, this))}${relations(table)}
      ${when(this.fault && !this.#shown, () => failure(this.fault, this.refresh))}
      ${when(this.fault?.status && this.#shown, () => html`<p class="fault" role="alert">${this.fault.message}</p>`)}
      <div class="card sheet" @scroll=${scrolled}
        aria-busy=${this.#shown?.revision !== table.revision || !this.#isAtPlace}>
        <table class="grid">
        <thead><tr><td></td>${table.header.map((_, column) => heading(page, column))}</tr></thead>
        <tbody>${this.#shown?.rows.map((row) => line(page, row, Number(row.idRow) === this.#sought))}</tbody>
      </table></div>
      ${when(this.#shown, () => this.#pager())}`;
  }

  get #isAtPlace() {
    return (
      this.#shown?.first === this.#place.first && JSON.stringify(this.#shown.filter) === JSON.stringify(this.filter)
    );
  }

  drawn() {
    if (this.#isScrolled || !this.#isAtPlace) return;
    const { top = 0, left = 0 } = this.#place.scroll;
    find(".sheet").scrollTo(left, top);
    find(".sought > th")?.scrollIntoView({ block: "center" });
    this.#isScrolled = true;
  }
}
