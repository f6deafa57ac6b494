// What every view is made of. A value in a template becomes text or an attribute, so no cell or label is ever markup.

// @ts-types="./lit-html.d.ts"
import { html, nothing, render } from "./vendor/lit-html.js";

export { html, nothing, render };

export const find = (selector) => /** @type {HTMLInputElement} */ (document.querySelector(selector));
export const when = (condition, view) => (condition ? view() : nothing);
export const key = (name) => html`<kbd>${name}</kbd>`;
export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.floor(share * 100 + 1e-6)}%`;
export const label = (term) => term.name || term.id;
export const sum = (values) => values.reduce((total, each) => total + each, 0);
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** A handler for which a double click is one click. */
export const once = (handle) => (event) => event.detail > 1 || handle(event);

/** @param {any} except */
export function closeMenus(except = null) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.contains(except)) menu.removeAttribute("open");
  }
}

export const OUTCOMES = { matched: "matched", suggested: "suggested", not_found: "not found" };

/** A bar of coloured parts: their class names, with their shares of the whole. */
export function bar(shares) {
  const part = ([name, share]) => html`<span class=${name} .style=${`width: ${share * 100}%`}></span>`;
  return html`<span class="bar" aria-hidden="true">${Object.entries(shares).map(part)}</span>`;
}

export function outcomeBar(cells) {
  const total = sum(Object.values(cells)) || 1;
  return bar(Object.fromEntries(Object.keys(OUTCOMES).map((name) => [name, cells[name] / total])));
}

/** A menu that shows `current` until a new drawing says otherwise. A choice is [value, text] or [group, choices]. */
export function select(name, choices, current, choose) {
  const option = ([value, text]) =>
    Array.isArray(text)
      ? html`<optgroup label=${value}>${text.map(option)}</optgroup>`
      : html`<option value=${value} .selected=${value === current}>${text}</option>`;
  const change = ({ target }) => {
    const chosen = target.value;
    target.value = current;
    if (!target.closest("form, .upload")) target.blur(); // Or it would take the page's keys for its own.
    return choose(chosen);
  };
  // A closed menu would take the next choice at each arrow or letter, and act on it.
  const open = (event) => {
    const isMove = /^(Arrow|Page|Home|End|\S$)/.test(event.key) && !event.ctrlKey && !event.metaKey && !event.altKey;
    if (!isMove || !event.target.showPicker) return;
    event.preventDefault();
    event.target.showPicker();
  };
  return html`<select aria-label=${name} @change=${change} @keydown=${open}>${choices.map(option)}</select>`;
}

const STAGES = {
  queued: "Waiting for its turn",
  onboard: "Reading the table",
  "fetch-shard": "Looking up candidates",
  rank: "Ranking candidates",
  rerank: "Weighing whole columns",
  output: "Finishing",
};

export const progressLine = ({ stage, fraction }) =>
  html`<span class="progress">${bar({ running: Math.max(fraction, 0.03) })}
    <span class="under-way">${STAGES[stage]}…</span>
    <span class="stalled fault">No news from the server</span></span>`;

export const failure = (error, retry) =>
  html`<div class="message" role="alert"><h2>${error.message}</h2><button @click=${retry}>Try again</button></div>`;

const NOTICE_MILLISECONDS = { shown: 2500, refused: 2500, failed: 12000 };
let hiding;

/** @param {keyof typeof NOTICE_MILLISECONDS} kind */
export function notify(text, kind = "shown") {
  const notice = find("#notice");
  notice.textContent = text;
  notice.className = `shown ${kind}`;
  clearTimeout(hiding);
  hiding = setTimeout(() => (notice.className = ""), NOTICE_MILLISECONDS[kind]);
}

/** Tells the person that a key or a click has done nothing, and why. */
export const refuse = (why) => notify(why, "refused");
