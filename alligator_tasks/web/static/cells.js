// How a cell looks, in the table and on a card.

import { html, label, OUTCOMES, percent, when } from "./view.js";

export const LONG_TEXT = 40;

export const columnName = (table, column) => table.header[column] || `column ${column + 1}`;

/** The tab in which a cell, or the member with that text, is decided. */
export const cellTab = (row, column, member) => `${row}-${column}${member ? `-${member}` : ""}`;

export const classOf = ({ classified_columns: classes }, column) =>
  ["NE", "LIT"].find((kind) => classes[kind]?.[column]) ?? "IGNORED";

/** What a cell, or one member of its list, is linked to. `shown` is the text that stands above it. */
function mark(mention, shown) {
  if (mention.new) {
    return html`<span class="mark new" title="The graph lacks it, so it has a new id">
      <span class="text">${mention.new.name}</span><span class="text id">${mention.new.id}</span></span>`;
  }
  const best = mention.status !== "not_found" && mention.candidates[0];
  const score = mention.decided ? "decided" : best && percent(best.score);
  const title = [OUTCOMES[mention.status], best && `${label(best)} (${best.id})`, best.description]
    .filter(Boolean)
    .join("\n");
  const name = best
    ? (label(best) === shown && best.description) || label(best)
    : mention.decided
      ? "none"
      : OUTCOMES.not_found;
  return html`<span class="mark ${mention.status}" title=${title}>
    ${when(best, () => html`<span class="unseen">${OUTCOMES[mention.status]}: </span>`)}
    <span class="text">${name}</span>
    ${when(best, () => html`<span class="text id">${best.id}</span>`)}
    ${when(score, () => html`<span class="score">${score}</span>`)}
  </span>`;
}

/** A text, and below it what it is linked to. */
export const cellContent = (text, mention) =>
  html`<span class="text" title=${text.length > LONG_TEXT ? text : ""}>${text}</span>
    ${when(mention, () => mark(mention, text))}`;
