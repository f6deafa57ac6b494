// The upload form. Uploads go on, and keep their reports, while the person is elsewhere on the page.

import { call, path } from "./api.js";
import { fileOptions } from "./file-options.js";
import { count, html, notify, number, when } from "./view.js";

const reports = []; // Of each file: that it is being sent, its tables, or why it was refused.
const form = { dataset: sessionStorage.getItem("dataset") ?? "uploads", name: "", settings: "", file: {}, over: false };
let home; // The first view, while it is on show: { about, draw, refresh }.
let visits = 0;

export function attachUploads(view, signal) {
  [home, visits] = [view, visits + 1];
  signal.addEventListener("abort", () => (home = null));
}

const limitOf = (about) => `${number(about.max_upload_bytes / 1e6)} MB`;

const refusal = ({ file, error }) =>
  error.message.startsWith(file.name) ? `Refused: ${error.message}` : `${file.name} was refused: ${error.message}`;

function settings() {
  const chosen = Object.entries(form.file).filter(([, value]) => value !== null);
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
  const table = given.name || file.name.replace(/\.\w+(\.gz)?$/, "");
  report.accepted = await call("POST", path`/dataset/${given.dataset}/table/csv?table_name=${table}`, body);
}

async function upload(files) {
  const [{ about }, visit] = [home, visits];
  /** @type {any[]} */
  const own = [...files].map((file) => ({ file }));
  const name = own.length === 1 ? form.name.trim() : "";
  const given = { dataset: form.dataset.trim() || "uploads", name, settings: settings() };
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

export function uploadForm(about, datasets) {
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
  return html`<section class="card upload">
    <label class="drop ${form.over ? "over" : ""}" @drop=${drop}
      @dragenter=${() => set({ over: true })} @dragleave=${() => set({ over: false })}>
      <input class="unseen" type="file" multiple @change=${pick} />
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
