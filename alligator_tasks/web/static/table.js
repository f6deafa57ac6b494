// One table: its standing, what can be done with it, and its tabs. It follows what others do to the table.

import { call, download, get, oneAtATime, path, query } from "./api.js";
import { AddedColumns } from "./added.js";
import { Audit } from "./audit.js";
import { Groups } from "./groups.js";
import { linkingMenu } from "./linking.js";
import { NO_GRAPH } from "./lists.js";
import { Decisions } from "./decisions.js";
import { forgetFilters, Grid } from "./grid.js";
import { inTurn } from "./outbox.js";
import { Review } from "./queue.js";
import { readingMenu } from "./reading.js";
import {
  count,
  failure,
  html,
  key,
  notify,
  number,
  outcomeBar,
  OUTCOMES,
  progressLine,
  refuse,
  render,
  sleep,
  when,
} from "./view.js";

const POLL_MILLISECONDS = { busy: 300, idle: 1500 };
const PATIENCE = 15000; // Milliseconds, after which a silent server counts as away.
const DOWNLOADS = {
  "Table, as Excel": "download?format=xlsx",
  "Table, as CSV to open in Excel": "download?format=csv&excel=true",
  "Table, as exact CSV": "download?format=csv",
  "Table, as Parquet": "download?format=parquet",
  "Graph, as Turtle": "download?format=ttl",
  "Types and relations, as JSON": "download?format=json",
  "Corrections, as CSV": "corrections.csv?excel=true",
};
const REMARKS = {
  "download?format=csv&excel=true": "A ' goes before each cell that could pass for a formula, such as +44 20 or -3.5%.",
  "download?format=csv": "Your cells as they are, to load into another system.",
};

function viewOf(page, tab) {
  if (!tab || !page.table.version) return new Grid(page);
  if (tab.startsWith("groups")) return new Groups(page, tab.slice("groups-".length));
  return tab === "audit" ? new Audit(page) : tab === "columns" ? new AddedColumns(page) : new Review(page, tab);
}

/** The name of a single key, unless it is meant for a field or a button, or for the browser. */
function keyName(event) {
  const typing = event.target.closest("input, select");
  const pressing = event.key === "Enter" && event.target.closest("a, button, summary");
  if (typing || pressing || event.ctrlKey || event.metaKey || event.altKey) return "";
  return event.key.length === 1 ? event.key.toLowerCase() : event.key;
}

export class TablePage {
  /** @type {any} */ table; // As the server last gave it.
  /** @type {any} */ reading;
  /** @type {any} */ queue; // Its sums: `pending` and, beside a list, `remaining` or `total`.
  /** @type {any} */ view; // Of the tab.
  /** @type {any} */ lastRows; // That the table's tab showed.
  /** @type {any} */ about = {}; // Of the server,
  lists = []; // and its lists.
  decisions = new Decisions(this);
  #place;
  #tab;
  #fault;
  #relinks = 0;

  constructor({ place, signal }, dataset, name) {
    this.#place = place;
    this.signal = signal;
    this.dataset = dataset;
    this.name = name;
    this.url = path`/datasets/${dataset}/tables/${name}`;
    this.address = path`#/${dataset}/${name}`;
    addEventListener("keydown", (event) => this.#press(event), { signal });
    signal.addEventListener("abort", () => this.view?.leave?.());
    this.#watch();
  }

  get linking() {
    return this.table.status === "processing";
  }

  show(tab) {
    if (this.view && tab === this.#tab) return;
    this.#tab = tab;
    if (this.table) this.#open();
  }

  /** At once, so that the next key already belongs to the new tab. */
  go(tab) {
    history.pushState(null, "", tab ? `${this.address}/${encodeURIComponent(tab)}` : this.address);
    this.show(tab);
  }

  #open() {
    this.view?.leave?.();
    this.view = viewOf(this, this.#tab);
    this.draw();
    this.view.refresh();
    this.#loadSums();
  }

  async #watch() {
    for (; !this.signal.aborted; await sleep(POLL_MILLISECONDS[this.table && this.linking ? "busy" : "idle"])) {
      if (!this.table || !document.hidden) await this.refresh();
    }
  }

  /** Asks how the table stands, and has the view follow. A view whose last loading failed tries again. */
  refresh = oneAtATime(async () => {
    const relinks = this.#relinks;
    try {
      const table = await get(`${this.url}/status`, AbortSignal.timeout(PATIENCE));
      this.#fault = null;
      if (relinks === this.#relinks && !this.signal.aborted) this.#follow(table);
    } catch (error) {
      this.#fault = error;
      if (error.status === 404) {
        this.table = this.view = null;
        forgetFilters(this.url);
      }
    }
    this.draw();
  });

  #follow(table) {
    const before = this.table;
    this.table = table;
    const ended = before?.status === "processing" && table.status !== "processing";
    if (ended && before.version && table.status === "done") notify("Linked again");
    if (before?.version !== table.version) this.decisions.forget();
    if (!before || ended || before.version !== table.version || before.total_rows !== table.total_rows) {
      this.reading = this.queue = null;
      return this.#open();
    }
    if (before.revision !== table.revision || this.view.fault) this.view.refresh();
    if (before.revision !== table.revision || !this.reading || !this.queue) this.#loadSums();
  }

  /** A large table's queue takes seconds to make, which would slow its filters, so only the queue asks for it. */
  async #sums() {
    const { list, column } = this.view;
    const own = (route) => get(`${this.url}/${route}?${query({ limit: 1, column })}`);
    if (list !== "decisions") return await (list ? own(list) : get(`${this.url}/scores`));
    const asked = [get(`${this.url}/scores`), own(list), get(`${this.url}/decisions/all`)];
    const [{ pending }, { total }, { data: batches }] = await Promise.all(asked);
    return { pending, total, batches };
  }

  loadGraphs = oneAtATime(async () => {
    [this.about, { data: this.lists }] = await Promise.all([get("/"), get("/lists")]);
    this.draw();
  });

  async download(target) {
    try {
      await inTurn(() => download(`${this.url}/${target}`));
    } catch (error) {
      notify(`Nothing was downloaded. ${error.message}`, "failed");
    }
  }

  #loadSums = oneAtATime(async () => {
    try {
      this.reading ??= await get(`${this.url}/reading`);
      this.draw();
      this.queue = this.table.version ? await this.#sums() : {};
    } catch {
      this.queue = null; // So that the next look at the table tries again.
    }
    this.draw();
  });

  /** A change of the reading is refused if the table is no longer as it is shown. */
  async relink(changes = {}) {
    const version = Object.keys(changes).length && this.table.status === "done" ? this.table.version : null;
    try {
      await inTurn(() => call("POST", `${this.url}/relink`, { ...changes, version }));
      this.#relinks += 1;
      this.table = { ...this.table, status: "processing", progress: { stage: "queued", fraction: 0 } };
      this.draw();
    } catch (error) {
      const [cause, advice] = error.message.split("; to link it to this one");
      if (error.unreachable) notify("The server did not answer, and may not have got this change", "failed");
      else if (!advice) notify(`Nothing was changed. ${error.message}`, "failed");
      else if (confirm(`${cause}. Link it to this server's graph?`))
        await this.relink({ ...changes, change_graph: true });
    }
    await this.refresh();
  }

  #press(event) {
    if (!this.table?.version) return;
    const actions = {
      t: () => this.go(),
      q: () => this.go("review"),
      d: () => this.go("decisions"),
      g: () => this.table.new_ids !== null && this.go("groups"),
      r: () => this.relink(),
      u: () => this.decisions.undo(event),
      ...this.view.keys,
    };
    const action = actions[keyName(event)];
    if (!action) return;
    event.preventDefault();
    // Decisions are about the results on show, which are about to be replaced.
    if (this.linking) refuse("Wait until the table is linked");
    // A key that is held down may move through the queue, but not decide it.
    else if (!event.repeat || event.key.startsWith("Arrow")) action(event);
  }

  #actions() {
    const shown = this.#tab?.match(/^(review|decisions|groups|columns|audit)/)?.[0] ?? "";
    const tab = (text, name, letter) => {
      const click = (event) => event.currentTarget.blur(); // Or Enter would follow the link again.
      return html`<a class="tab" href="${this.address}${name && `/${name}`}" @click=${click}
        aria-current=${name === shown ? "page" : "false"}>${text}${when(letter, () => key(letter))}</a>`;
    };
    const save = (target) => (event) => {
      event.target.closest("details").open = false;
      return this.download(target);
    };
    const { new_ids: newIds, changes } = this.table;
    const downloads = {
      ...DOWNLOADS,
      ...(newIds !== null && { "New entities, to add to your list": "download?format=new-entities.csv" }),
      ...(changes && { "Changes since the last result": "download?format=changes.csv" }),
    };
    const hasGraph = this.reading?.graph !== NO_GRAPH;
    const relink = (event) => this.relink(event.currentTarget.blur());
    const pending = () =>
      html`<span class="badge" title="Decisions that the table has not been linked with yet">
        ${number(this.queue.pending)}</span>`;
    return html`<nav class="tabs">${tab("Table", "", "T")}${tab("Review", "review", "Q")}
      ${tab("Decisions", "decisions", "D")}${when(newIds !== null, () => tab("Groups", "groups", "G"))}
      ${when(hasGraph, () => [tab("Add columns", "columns"), tab("Audit", "audit")])}</nav>
      <button @click=${relink} title="Link again, with your decisions">
        Relink${when(this.queue?.pending, pending)}${key("R")}</button>
      <details class="menu"><summary>Download</summary><div class="card">
        ${Object.entries(downloads).map(
          ([text, target]) => html`<button class="plain" @click=${save(target)}>${text}
            ${when(REMARKS[target], () => html`<span class="small remark">${REMARKS[target]}</span>`)}</button>`,
        )}
      </div></details>`;
  }

  #standing() {
    const { cells, total_rows: rows, corrections, new_ids: newIds, changes } = this.table;
    const aside = (text) => html`<span class="quiet">${text}</span>`;
    const legend = (outcome) =>
      html`<span class="mark ${outcome}">${number(cells[outcome])} ${OUTCOMES[outcome]}</span>`;
    return html`<div class="standing">
      ${when(cells, () => [outcomeBar(cells), Object.keys(OUTCOMES).map(legend)])}
      ${when(rows, () => aside(count(rows, "row")))}
      ${when(this.reading?.graph_name, () => aside(`linked to ${this.reading.graph_name}`))}
      ${when(this.queue?.pending, () => aside(`${count(this.queue.pending, "cell")} decided since it was linked`))}
      ${when(this.queue && !this.queue.pending, () => [
        when(newIds, () => aside(count(newIds, "new id"))),
        when(corrections?.applied, () => aside(`${count(corrections.applied, "correction")} applied`)),
        when(changes?.changed, () => aside(`${count(changes.changed, "cell")} changed by the last run`)),
      ])}
    </div>`;
  }

  #banners() {
    const { status, corrections, progress, error } = this.table;
    if (this.linking) return html`<div class="card banner">${progressLine(progress)}</div>`;
    if (status === "failed") {
      const isUnread = this.reading?.file_name && !this.table.total_rows;
      return html`<div class="card banner fault" role="alert"><span>${error}
        ${when(isUnread, () => html`<br /><span class="quiet">Under File, you can choose how it is read.</span>`)}</span>
        <button @click=${() => this.relink()}>Try again</button></div>`;
    }
    return corrections.withheld.map(({ why, remedy }) => {
      const apply = () => html`<button @click=${() => this.relink(remedy)}>Apply them here</button>`;
      return html`<div class="card banner" role="note"><span>${why}</span>
        ${when(Object.keys(remedy).length, apply)}</div>`;
    });
  }

  draw() {
    if (this.signal.aborted) return; // A reply may come after the person has left.
    if (!this.table)
      return render(
        when(this.#fault, () => failure(this.#fault, this.refresh)),
        this.#place,
      );
    render(
      html`<div class="page" data-status=${this.table.status}>
        <div class="heading">
          <h1>${this.name}</h1>${this.#standing()}
          <div class="row actions">${when(this.table.version, () => this.#actions())}
            ${when(this.reading, () => [linkingMenu(this), readingMenu(this)])}</div>
        </div>
        ${when(
          this.#fault?.status,
          () => html`<div class="card banner fault" role="alert">${this.#fault.message}</div>`,
        )}
        ${this.#banners()}
        <div class="body" ?inert=${this.linking}>${this.view.template()}</div>
      </div>`,
      this.#place,
    );
    this.view.drawn?.();
  }
}
