// How one item looks: its rows, and its candidates with what speaks for and against them.

import { cellContent, classOf, columnName, LONG_TEXT } from "./cells.js";
import { answerText } from "./decisions.js";
import { evidenceOf, nameColumns } from "./evidence.js";
import { bar, count, html, key, label, nothing, number, percent, sum, when } from "./view.js";

const SHOWN_TYPES = 3;

/** The column that the table is about: the first whose entities have another column for a property. */
function subjectOf(table) {
  const linked = Object.keys(table.classified_columns.NE).map(Number);
  return linked.find((column) => table.cpa.some((each) => each.idSourceColumn === column)) ?? linked[0];
}

/** The subject first, then the item's own column, so that both are in view however wide the table is. */
function columnOrder(table, own, [{ data, cell }]) {
  const evidence = [cell ?? [], cell?.members ?? []]
    .flat()
    .flatMap((each) => each.candidates)
    .flatMap((each) => each.evidence);
  const related = table.cpa.filter((each) => each.idSourceColumn === own).map((each) => each.idTargetColumn);
  const telling = new Set([...evidence.map((each) => each.idColumn), ...related]);
  // Then what tells candidates apart, and long texts last.
  const rank = (column) =>
    classOf(table, column) === "IGNORED" ? 3 : data[column].length > LONG_TEXT ? 2 : Number(!telling.has(column));
  const others = [...table.header.keys()].sort((one, other) => rank(one) - rank(other));
  return [...new Set([...nameColumns(table, subjectOf(table)), ...nameColumns(table, own), ...others])];
}

function rowsOf(table, { item, rows }) {
  const columns = columnOrder(table, item.idColumn, rows);
  const marked = (column) => (nameColumns(table, item.idColumn).includes(column) ? "current" : "");
  // On one line, so that long lists leave room for the candidates.
  const member = (each) => {
    if (each.idColumn === item.idColumn && each.text === item.text)
      return html`<span class="current">${each.text}</span>`;
    const best = each.status !== "not_found" && each.candidates[0];
    return html`<span class="mark ${each.status}" title=${best ? answerText(best) : ""}>${each.text}</span>`;
  };
  const cellOf = ({ data, linked_entities: linked }, column) => {
    const cell = linked.find((each) => each.idColumn === column);
    const whole = column === item.idColumn && cell?.text === item.text;
    if (cell?.members.length && !whole) return html`<td><div class="listed">${cell.members.map(member)}</div></td>`;
    return html`<td class=${marked(column)}>${cellContent(data[column], column !== item.idColumn && cell)}</td>`;
  };
  const line = (row) =>
    html`<tr><th scope="row">${number(Number(row.idRow) + 1)}</th>${columns.map((at) => cellOf(row, at))}</tr>`;
  const heading = (column) => html`<th scope="col" class=${marked(column)}>${columnName(table, column)}</th>`;
  return html`<div class="context"><table class="grid">
    <tr><td></td>${columns.map(heading)}</tr>${rows.map(line)}</table></div>`;
}

export function cardHead(table, card) {
  const { idColumn, text, rows, answer, unsaved, note, isSingle } = card.item;
  const group = isSingle
    ? `${count(rows.length, "row")}, equal throughout`
    : `the same in ${count(rows.length, "row")}`;
  const what = card.isMember ? "one of a list" : table.columns[idColumn].role === "identifier" && "an identifier";
  const line = [columnName(table, idColumn), what, rows.length > 1 ? group : `row ${number(rows[0] + 1)}`];
  const standing = () =>
    html`<span class="verdict ${unsaved.length ? "quiet" : "mark matched"}">
      ${unsaved.length ? "Saving" : "Decided"}: ${answerText(answer)}</span>`;
  return html`<p class="quiet">${line.filter(Boolean).join(" · ")}</p>
    <div class="row title"><h2>${text || "(no name)"}</h2>${when(answer, standing)}</div>
    ${when(note, () => html`<p class="fault" role="alert">${note}</p>`)} ${rowsOf(table, card)}`;
}

/** The id, which can be selected, and a link to the entity's page if the graph has pages. */
export function idOf({ entity_pages: pages }, { id }) {
  const href = /^https?:\/\//.test(id) ? id : /^https?:\/\//.test(pages) && /^Q\d+$/.test(id) && pages + id;
  const link = () =>
    html`<a href=${href} target="_blank" rel="noopener noreferrer" aria-label="Open ${id} in the graph"
      @click=${(event) => event.currentTarget.blur()}>open ↗</a>`;
  return html`<span class="id"><span>${id}</span> ${when(href, link)}</span>`;
}

const likelihood = (score) =>
  html`<div class="likelihood">${bar({ running: score })}<span>${percent(score)}</span></div>`;

/** A candidate of the linker's, or a search result, which has neither score nor evidence. */
export function option(table, card, entity, { shortcut, highlighted, click }) {
  const usual = table.cta.find((each) => each.idColumn === card.item.idColumn);
  const types = [...entity.types]
    .filter((each) => each.name)
    .sort((one, other) => Number(other.id === usual?.id) - Number(one.id === usual?.id));
  const type = (each) =>
    html`<span class="chip type ${each.id === usual?.id ? "usual" : ""}" title=${each.id}>${each.name}</span>`;
  // After a relink, the score of a decision only says that it is one.
  const isScored = "score" in entity && !(card.mention.decided && entity.match);
  return html`<li class="option" role="option" aria-selected=${highlighted} @click=${click}>
    ${shortcut ? key(shortcut) : html`<span></span>`}
    <div>
      <div class="row names"><strong>${label(entity)}</strong>${idOf(table, entity)}
        ${types.slice(0, SHOWN_TYPES).map(type)}</div>
      ${when(entity.description, () => html`<div class="quiet">${entity.description}</div>`)}
      <div class="evidence">${evidenceOf(table, card, entity)}</div>
    </div>
    ${isScored ? likelihood(entity.score) : nothing}
  </li>`;
}

export function noneOption({ mention: { candidates, decided } }, { highlighted, click }) {
  const text = candidates.length ? "None of these" : "None: the linker found no candidate, though a search may";
  const rest = Math.max(1 - sum(candidates.map((each) => each.score)), 0);
  return html`<li class="option none" role="option" aria-selected=${highlighted} @click=${click}>
    ${key("N")}
      <strong>${text}</strong>
    ${when(candidates.length && !decided, () => likelihood(rest))}
  </li>`;
}
