// The upload form. Uploads go on, and keep their reports, while the person is elsewhere on the page.

import { call, path } from "./api.js";
import { fileOptions } from "./file-options.js";
import { forgetFilters } from "./grid.js";
import { graphChoices, NO_GRAPH } from "./lists.js";
import { count, html, notify, number, select, when } from "./view.js";

const reports = []; // Of each file: that it is being sent, its tables, or why it was refused.
const form = {
  dataset: sessionStorage.getItem("dataset") ?? "uploads",
  name: "",
  settings: "",
  file: {},
  over: false,
  graph: sessionStorage.getItem("graph"),
  newIds: false,
};
let home; // The first view, while it is on show: { about, lists, draw, refresh }.
let visits = 0;

export function attachUploads(view, signal) {
  [home, visits] = [view, visits + 1];
  signal.addEventListener("abort", () => (home = null));
}

export function prefer(graph) {
  sessionStorage.setItem("graph", (form.graph = graph));
}

/** The one that was chosen, while it is there. */
function graph() {
  const choices = graphChoices(home.about, home.lists).map(([value]) => value);
  return choices.find((each) => each === form.graph) ?? choices[0];
}

const limitOf = (about) => `${number(about.max_upload_bytes / 1e6)} MB`;

const refusal = ({ file, error }) =>
  error.message.startsWith(file.name) ? `Refused: ${error.message}` : `${file.name} was refused: ${error.message}`;

function settings() {
  const chosen = Object.entries({ ...form.file, new_ids: form.newIds || null }).filter(([, value]) => value !== null);
  try {
    return JSON.stringify({ ...JSON.parse(form.settings.trim() || "{}"), ...Object.fromEntries(chosen) });
  } catch {
    throw new Error("Other settings: this is not valid JSON");
  }
}

async function send(report, about, given) {
  const { file } = report;
  if (file.size > about.max_upload_bytes)
    throw new Error(`${file.name} is over this server's limit of ${limitOf(about)}`);
  const body = new FormData();
  body.set("file", file);
  body.set("settings", given.settings);
  if (given.graph) body.set("graph", given.graph);
  const table = given.name || file.name.replace(/\.\w+(\.gz)?$/, "");
  report.accepted = await call("POST", path`/dataset/${given.dataset}/table/csv?table_name=${table}`, body);
  for (const name of report.accepted.tableNames) forgetFilters(path`/datasets/${given.dataset}/tables/${name}`);
}

async function upload(files) {
  const [{ about }, visit] = [home, visits];
  /** @type {any[]} */
  const own = [...files].map((file) => ({ file }));
  const name = own.length === 1 ? form.name.trim() : "";
  const given = { dataset: form.dataset.trim() || "uploads", name, settings: settings(), graph: graph() };
  sessionStorage.setItem("dataset", given.dataset);
  reports.splice(0, reports.length, ...reports.filter((each) => !each.accepted && !each.error), ...own);
  home.draw();
  for (const report of own) {
    await send(report, about, given).catch((error) => (report.error = error));
    if (report.accepted && form.name.trim() === name) form.name = "";
    if (home) home.refresh();
    else if (report.error) notify(refusal(report), "failed");
    else notify(`${report.file.name} is uploaded`);
  }
  const [only, ...others] = own.flatMap((each) => each.accepted?.tableNames ?? [null]);
  if (own.every((each) => each.accepted)) form.file = {};
  // Only someone who has stayed to wait for it is taken to the table.
  if (only && !others.length && home && visit === visits) location.hash = path`#/${given.dataset}/${only}`;
  home?.draw();
}

function reportLine({ file, accepted, error }) {
  if (error) {
    return html`<p class="row"><span class="fault" role="alert">${refusal({ file, error })}</span>
      <button @click=${() => upload([file])}>Send it again</button></p>`;
  }
  if (!accepted) return html`<p class="quiet">Sending ${file.name}…</p>`;
  const link = (name) => html`<a href=${path`#/${accepted.datasetName}/${name}`}>Open ${name}</a>`;
  return html`<p class="row">
    <span class="mark matched">${file.name} gave ${count(accepted.tableNames.length, "table")}.</span>
    ${accepted.tableNames.map(link)}</p>`;
}

export function uploadForm(datasets) {
  const { about, lists } = home;
  const set = (changes) => {
    Object.assign(form, changes);
    home.draw();
  };
  const drop = (event) => {
    set({ over: false });
    return event.dataTransfer.files.length && upload(event.dataTransfer.files);
  };
  const pick = ({ target }) => {
    const files = [...target.files];
    target.value = "";
    return upload(files);
  };
  const typed = (name) => (event) => set({ [name]: event.target.value });
  const example = '{"column_types": {"Title": "film"}}';
  const choose = (value) => {
    prefer(value);
    home.draw();
  };
  const isAlone = graph() === NO_GRAPH;
  return html`<section class="card upload tables">
    <div class="row target">
      <label class="toggle"><h2>Link a table to</h2>${select("Link to", graphChoices(about, lists), graph(), choose)}</label>
      <label class="toggle"><input type="checkbox" .checked=${form.newIds || isAlone} ?disabled=${isAlone}
        @change=${(event) => set({ newIds: event.target.checked })} />Give new ids to what is not found</label>
    </div>
    <label class="drop ${form.over ? "over" : ""}" @drop=${drop}
      @dragenter=${() => set({ over: true })} @dragleave=${() => set({ over: false })}>
      <input class="unseen" type="file" aria-label="Upload tables" multiple @change=${pick} />
      <strong>Drop a table here, or choose a file</strong>
      <span class="quiet">CSV, TSV, Excel, Parquet or JSON Lines, up to ${limitOf(about)}</span>
    </label>
    <div class="row fields">
      <label class="field">Dataset<input list="datasets" .value=${form.dataset} @input=${typed("dataset")} /></label>
      <label class="field">Table name
        <input placeholder="the file's name" .value=${form.name} @input=${typed("name")} /></label>
      ${fileOptions(form.file, null, (file) => set({ file }))}
      <label class="field wide">Other settings, if it needs any
        <input placeholder=${example} .value=${form.settings} @input=${typed("settings")} /></label>
    </div>
    <datalist id="datasets">${datasets.map((each) => html`<option value=${each.dataset_name}></option>`)}</datalist>
    ${when(reports.length, () => html`<div class="reports">${reports.map(reportLine)}</div>`)}
  </section>`;
}
