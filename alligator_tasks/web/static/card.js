// How one item of the queue looks: its rows, and its candidates with their evidence.

import { bar, el, key, label, number, percent } from "./dom.js";
import { cellContent, columnName } from "./grid.js";

const belonging = (table, column, role) =>
  table.columns.flatMap((each, index) => (each.of === column && each.role === role ? index : []));
const nameColumns = (table, column) => [...belonging(table, column, "part"), column];

/** What a column says in a row: a name with its other parts, or a latitude with its longitude. */
function said(table, { data }, column) {
  const { role, of } = table.columns[column];
  if (role === "longitude") return said(table, { data }, of);
  if (role === "latitude") return [column, ...belonging(table, column, "longitude")].map((each) => data[each]).join(", ");
  return nameColumns(table, column).map((each) => data[each]).join(" ");
}

export function rowsOf(table, item, rows) {
  const marked = (column) => (nameColumns(table, item.idColumn).includes(column) ? ".current" : "");
  const line = ({ idRow, data, linked_entities: linked }) => {
    // On one line, so that long lists leave room for the candidates.
    const member = (each) => {
      if (each.idColumn === item.idColumn && each.text === item.text) return el("span.current", {}, each.text);
      const best = each.status !== "not_found" && each.candidates[0];
      return el(`span.mark.${each.status}`, { title: best ? `${label(best)} (${best.id})` : "" }, each.text);
    };
    const cells = data.map((text, column) => {
      const cell = linked.find((each) => each.idColumn === column);
      const whole = column === item.idColumn && cell?.text === item.text;
      if (cell?.members.length && !whole) return el("td", {}, el("div.listed", {}, cell.members.map(member)));
      return el(`td${marked(column)}`, {}, cellContent(text, column !== item.idColumn && cell));
    });
    return el("tr", {}, el("th", { scope: "row" }, number(Number(idRow) + 1)), cells);
  };
  const headings = table.header.map((_, column) => el(`th${marked(column)}`, { scope: "col" }, columnName(table, column)));
  return el("div.context", {}, el("table.grid", {}, el("tr", {}, el("td"), headings), rows.map(line)));
}

/** For each cell of the row that speaks for a candidate, one chip with the properties that connect them. */
function evidenceOf(table, item, row, { evidence }) {
  const strongest = [...evidence].sort((a, b) => a.inverse - b.inverse || b.strength - a.strength);
  return [...new Set(strongest.map((each) => each.idColumn))].map((column) => {
    const own = strongest.filter((each) => each.idColumn === column);
    const { inverse, strength } = own[0];
    const names = own.filter((each) => each.inverse === inverse).map(label);
    const title = `Agrees with ${columnName(table, column)}, at ${percent(strength)}: ${own.map(label).join(", ")}`;
    const property = `${names.slice(0, 2).join(", ")}${inverse ? " of" : ":"} `;
    const value = column === item.idColumn ? "another part of this cell" : el("b", {}, said(table, row, column));
    return el(`span.chip.${strength < 0.5 ? "weak" : "agrees"}`, { title }, property, value);
  });
}

const likelihood = (score) => el("div.likelihood", {}, bar({ running: score }), el("span", {}, percent(score)));

/** A candidate of the linker's, or a search result, which has neither score nor evidence. */
export function option(table, item, row, entity, { shortcut, highlighted, onclick }) {
  const type = table.cta.find((each) => each.idColumn === item.idColumn);
  const fits = type && entity.types.some((each) => each.id === type.id);
  const evidence = entity.evidence ? evidenceOf(table, item, row, entity) : [];
  const types = entity.types.slice(0, 3).map(label).join(", ");
  return el(
    "li.option",
    { role: "option", "aria-selected": String(highlighted), onclick },
    shortcut ? key(shortcut) : el("span"),
    el(
      "div",
      {},
      el("div", {}, el("strong", {}, label(entity)), el("span.id", {}, entity.id)),
      el("div.quiet", {}, entity.description || types || "No description"),
      el(
        "div.evidence",
        {},
        evidence,
        fits && el("span.chip.type", { title: "The type of its column" }, label(type)),
        entity.evidence?.length === 0 && el("span.quiet.small", {}, "No other cell of the row speaks for it"),
      ),
    ),
    "score" in entity && likelihood(entity.score),
  );
}

export function noneOption(candidates, { highlighted, onclick }) {
  const rest = candidates.reduce((left, each) => left - each.score, 1);
  const text = candidates.length ? "None of these" : "None: the linker found no candidate, though a search may";
  return el(
    "li.option.none",
    { role: "option", "aria-selected": String(highlighted), onclick },
    key("N"),
    el("strong", {}, text),
    candidates.length > 0 && likelihood(Math.max(rest, 0)),
  );
}
