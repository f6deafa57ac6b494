// The first view: upload a table, or open one.

import { call, get, oneAtATime, path } from "./api.js";
import { forgetFilters } from "./grid.js";
import { listsCard } from "./lists.js";
import { attachUploads, prefer, uploadForm } from "./upload.js";
import {
  count,
  failure,
  html,
  notify,
  number,
  outcomeBar,
  OUTCOMES,
  progressLine,
  render,
  sleep,
  when,
} from "./view.js";

const PAGE = 25;
const POLL_MILLISECONDS = { busy: 700, idle: 4000 };

function deleteButton(what, target, done) {
  const click = async () => {
    if (!confirm(`Delete ${what}, with all rows, links and corrections?`)) return;
    await call("DELETE", target);
    forgetFilters(target);
    notify(`Deleted ${what}`);
    await done();
  };
  return html`<button class="plain" @click=${click} aria-label="Delete ${what}">Delete</button>`;
}

function tableLine(table, refresh) {
  const { dataset_name: dataset, table_name: name, cells } = table;
  const standing = {
    processing: () => progressLine(table.progress),
    failed: () => html`<span class="fault">${table.error}</span>`,
    done: () => [
      outcomeBar(cells),
      Object.entries(OUTCOMES)
        .map(([outcome, words]) => `${number(cells[outcome])} ${words}`)
        .join(" · "),
    ],
  };
  return html`<li>
    <a href=${path`#/${dataset}/${name}`}>${name}</a>
    <span class="quiet rows">${when(table.total_rows, () => count(table.total_rows, "row"))}</span>
    <span class="quiet standing">${standing[table.status]()}</span>
    ${deleteButton(`the table "${name}"`, path`/datasets/${dataset}/tables/${name}`, refresh)}
  </li>`;
}

export async function showHome({ place, signal }) {
  const limits = new Map(); // How many tables of each dataset are on show; how many datasets, under null.
  const limit = (name) => limits.get(name) ?? PAGE;
  let fault;
  let datasets = [];

  const refresh = oneAtATime(async () => {
    try {
      const asked = [home.about ?? get("/"), get("/lists"), get(path`/datasets?limit=${limit(null)}`)];
      const [about, { data: lists }, { data }] = await Promise.all(asked);
      const tablesOf = ({ dataset_name: name }) => get(path`/datasets/${name}/tables?limit=${limit(name)}`);
      datasets = await Promise.all(data.map(async (each) => ({ ...each, tables: (await tablesOf(each)).data })));
      Object.assign(home, { about, lists });
    } catch (error) {
      fault = error;
    }
    draw();
  });

  function more(name, shown, noun) {
    const click = () => {
      limits.set(name, shown * 4);
      return refresh();
    };
    return when(shown === limit(name), () => html`<button class="plain" @click=${click}>Show more ${noun}</button>`);
  }

  const section = ({ dataset_name: name, total_tables: total, tables }) =>
    html`<section class="card dataset">
      <header>
        <h2>${name}</h2><span class="quiet">${count(total, "table")}</span>
        ${deleteButton(`the dataset "${name}"`, path`/datasets/${name}`, refresh)}
      </header>
      <ul>${tables.map((table) => tableLine(table, refresh))}</ul>
      ${more(name, tables.length, "tables")}
    </section>`;

  function draw() {
    const { about } = home;
    if (signal.aborted) return;
    if (!about) return render(failure(fault, refresh), place);
    const off = html`<p class="card quiet">Uploads are off. ${about.upload_refusal}.</p>`;
    // Without a graph of the server's, a list has to come first.
    const cards = () =>
      about.graph ? [uploadForm(datasets), listsCard(home)] : [listsCard(home), uploadForm(datasets)];
    const form = about.upload_refusal ? off : cards();
    render(
      html`<div class="home">${form}${datasets.map(section)}${more(null, datasets.length, "datasets")}</div>`,
      place,
    );
  }

  const home = { about: /** @type {any} */ (null), lists: [], draw, refresh, prefer };
  attachUploads(home, signal);
  for (let waited = Infinity; !signal.aborted; waited += POLL_MILLISECONDS.busy) {
    const busy = datasets.some(({ tables }) => tables.some((table) => table.status === "processing"));
    if (!home.about || (!document.hidden && (busy || waited >= POLL_MILLISECONDS.idle)))
      waited = await refresh().then(() => 0);
    await sleep(POLL_MILLISECONDS.busy);
  }
}
