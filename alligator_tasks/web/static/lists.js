// The entity lists that people upload, and the choice of what a table is linked to.

import { call, path } from "./api.js";
import { html, notify, select, when } from "./view.js";

export const NO_GRAPH = "none";
export const graphOf = (list) => `list:${list.name}`;

/** What a table can be linked to, as choices for a menu. The server's own graph has the empty value. */
export const graphChoices = (about, lists) => [
  ...(about.graph ? [["", `${about.graph}, the server's graph`]] : []),
  ...lists.filter((each) => !each.error).map((each) => [graphOf(each), `the list ${each.name}`]),
  [NO_GRAPH, "nothing: find its duplicates"],
];

const state = { sending: "", fault: "" };
const chosen = new Map(); // By list: the columns that have been picked, until the server has taken them.

async function attempt(home, action) {
  state.fault = "";
  home.draw();
  try {
    const list = await action();
    if (list && !list.error) home.prefer(graphOf(list));
  } catch (error) {
    state.fault = error.message;
  }
  state.sending = "";
  await home.refresh();
}

function upload(home, file) {
  const body = new FormData();
  body.set("file", file);
  state.sending = file.name;
  return attempt(home, () => call("POST", "/lists", body));
}

function columnsOf(home, list) {
  const own = { id_column: list.id_column, label_column: list.label_column, ...chosen.get(list.name) };
  const menu = (name, text) => {
    const headers = [...new Set([...list.header, own[name]].filter(Boolean))].map((each) => [each, each]);
    const choose = (header) => {
      chosen.set(list.name, { ...own, [name]: header });
      return home.draw();
    };
    const choices = own[name] ? headers : [["", "choose…"], ...headers];
    return html`<label class="field">${text}${select(`${text} of ${list.name}`, choices, own[name] ?? "", choose)}</label>`;
  };
  const save = () =>
    attempt(home, () => call("PATCH", path`/lists/${list.name}`, own).finally(() => chosen.delete(list.name)));
  return html`${menu("id_column", "Id column")}${menu("label_column", "Label column")}
    ${when(chosen.has(list.name), () => html`<button class="primary" @click=${save}>Use these columns</button>`)}`;
}

function listLine(home, list) {
  const remove = async () => {
    if (!confirm(`Delete the list "${list.name}"? Tables that are linked to it keep their links.`)) return;
    await attempt(home, () => call("DELETE", path`/lists/${list.name}`));
    if (!state.fault) notify(`Deleted the list "${list.name}"`);
  };
  return html`<li class="row">
    <strong>${list.name}</strong>${columnsOf(home, list)}
    <button class="plain" @click=${remove} aria-label="Delete the list ${list.name}">Delete</button>
    ${when(list.error, () => html`<p class="fault wide" role="alert">${list.error}</p>`)}
  </li>`;
}

export function listsCard(home) {
  const pick = ({ target }) => {
    const [file] = target.files;
    target.value = "";
    return file && upload(home, file);
  };
  return html`<section class="card lists upload">
    <header class="row">
      <div><h2>Your lists</h2>
        <p class="quiet">A list has a row for each of your own entities, such as vendors, with an id and a name.
          Upload it first, and then the tables to link to it.</p></div>
      <label class="button"><input class="unseen" type="file" aria-label="Upload a list" @change=${pick} />
        Upload a list</label>
    </header>
    ${when(home.lists.length, () => html`<ul>${home.lists.map((each) => listLine(home, each))}</ul>`)}
    ${when(state.sending, () => html`<p class="quiet">Reading ${state.sending}…</p>`)}
    ${when(state.fault, () => html`<p class="fault" role="alert">${state.fault}</p>`)}
  </section>`;
}
