// One table: its standing, what can be done with it, and the two tabs.

import { call, download, get, path } from "./api.js";
import { OUTCOMES, count, el, fill, key, notify, number, outcomeBar, progressLine, sleep } from "./dom.js";
import { showGrid } from "./grid.js";
import { showQueue } from "./queue.js";

const DOWNLOADS = {
  "Table, as CSV": "download?format=csv&excel=true",
  "Table, as Excel": "download?format=xlsx",
  "Table, as Parquet": "download?format=parquet",
  "Graph, as Turtle": "download?format=ttl",
  "Types and relations, as JSON": "download?format=json",
  "Corrections, as CSV": "corrections.csv?excel=true",
};

/** Single keys, unless they are meant for a field or a button, or for the browser. */
function onKeys(signal, actions) {
  const listener = (event) => {
    const typing = event.target.closest("input, select");
    const pressing = event.key === "Enter" && event.target.closest("a, button, summary");
    const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (!action || typing || pressing || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    // A key that is held down may move through the queue, but not decide it.
    if (!event.repeat || event.key.startsWith("Arrow")) action();
  };
  addEventListener("keydown", listener, { signal });
}

export async function showTable(place, signal, dataset, name, tab) {
  const url = path`/datasets/${dataset}/tables/${name}`;
  const address = path`#/${dataset}/${name}`;
  const [standing, actions, banner, body] = [el("div.standing"), el("div.row"), el("div"), el("div")];
  const pending = el("span.badge", { title: "Decisions that the table has not been linked with yet", hidden: true });
  let table = await get(`${url}/status`);
  let shown = new AbortController();
  let watching = false;
  let saving = Promise.resolve();
  signal.addEventListener("abort", () => shown.abort());

  // What the tabs work with.
  const context = {
    url,
    address,
    relink,
    /** Changes reach the server one at a time, in the order in which they were made. */
    inTurn(action) {
      const done = saving.then(action);
      saving = done.catch(() => {});
      return done;
    },
    async queue(query) {
      const queue = await get(`${url}/queue?${query}`);
      pending.textContent = number(queue.pending);
      pending.hidden = !queue.pending;
      return queue;
    },
  };

  async function relink(options = {}) {
    try {
      await context.inTurn(() => call("POST", `${url}/relink`, options));
    } catch (error) {
      const [cause, advice] = error.message.split("; to link it to this one");
      if (!advice) throw error;
      if (confirm(`${cause}. Link it to this server's graph?`)) await relink({ ...options, change_graph: true });
      return;
    }
    table = { ...table, status: "processing", progress: { stage: "queued", fraction: 0 } };
    await watch();
    if (table.status === "done" && !signal.aborted) notify("Linked again");
  }

  function downloads() {
    const save = (target) => () => {
      menu.open = false;
      return context.inTurn(() => download(`${url}/${target}`));
    };
    const items = Object.entries(DOWNLOADS).map(([text, target]) => el("button.plain", { onclick: save(target) }, text));
    const menu = el("details.menu", {}, el("summary", {}, "Download"), el("div.card", {}, items));
    addEventListener("click", (event) => menu.contains(event.target) || (menu.open = false), { signal: shown.signal });
    return menu;
  }

  function drawStanding() {
    const legend = (outcome) => el(`span.mark.${outcome}`, {}, `${number(table.cells[outcome])} ${OUTCOMES[outcome]}`);
    fill(
      standing,
      table.cells && [outcomeBar(table.cells), Object.keys(OUTCOMES).map(legend)],
      table.total_rows > 0 && el("span.quiet", {}, count(table.total_rows, "row")),
      table.corrections?.applied > 0 && el("span.quiet", {}, `${count(table.corrections.applied, "correction")} applied`),
    );
    const retry = el("button", { onclick: () => relink() }, "Try again");
    const withheld = ({ why, remedy }) => {
      const apply = Object.keys(remedy).length > 0 && el("button", { onclick: () => relink(remedy) }, "Apply them here");
      return el("div.card.banner", { role: "note" }, el("span", {}, why), apply);
    };
    fill(
      banner,
      table.status === "done" && table.corrections.withheld.map(withheld),
      table.status === "processing" && el("div.card.banner", {}, progressLine(table.progress)),
      table.status === "failed" && el("div.card.banner.fault", { role: "alert" }, el("span", {}, table.error), retry),
    );
    place.dataset.status = table.status;
    // Decisions are about the results on show, which are about to be replaced.
    body.inert = table.status === "processing";
  }

  async function drawTab() {
    shown.abort();
    shown = new AbortController();
    const link = (text, href, current) => el("a.tab", { href, "aria-current": current ? "page" : "false" }, text);
    const reviewing = tab !== undefined && table.version;
    const keys = (own) =>
      onKeys(
        shown.signal,
        Object.fromEntries(Object.entries(own).map(([name, action]) => [name, () => body.inert || action()])),
      );
    fill(
      actions,
      table.version && [
        el(
          "nav.tabs",
          {},
          link(["Table", key("T")], address, !reviewing),
          link(["Review", key("Q")], `${address}/review`, reviewing),
        ),
        el("button", { onclick: () => relink(), title: "Link again, with your decisions" }, "Relink", pending, key("R")),
        downloads(),
      ],
    );
    if (table.version) {
      keys({ t: () => (location.hash = address), q: () => (location.hash = `${address}/review`), r: relink });
    }
    await (reviewing ? showQueue : showGrid)(fill(body, el("div")).firstChild, { ...context, table, keys }, tab);
  }

  async function watch() {
    if (watching) return;
    watching = true;
    for (let pause = 100; table.status === "processing"; pause = Math.min(pause * 1.5, 1000)) {
      drawStanding();
      await sleep(pause);
      if (signal.aborted) return;
      const before = table;
      // A server that restarts will finish the table, so its silence is waited out.
      table = await get(`${url}/status`).catch((error) => (error.status < 500 ? Promise.reject(error) : table));
      if (table.status !== "processing" || table.total_rows !== before.total_rows) await drawTab();
    }
    watching = false;
    drawStanding();
  }

  fill(place, el("div.heading", {}, el("div", {}, el("h1", {}, name), standing), actions), banner, body);
  drawStanding();
  await drawTab();
  await watch();
}
