// The chips under a candidate: where it agrees with the row, where it disagrees, and what else tells it apart.

import { columnName } from "./cells.js";
import { html, label, percent } from "./view.js";

const WEAK = 0.5;
const DIFFERENT_FROM = "P1889"; // It joins namesakes, and so says nothing for either.

const belonging = (table, column, role) =>
  table.columns.flatMap((each, index) => (each.of === column && each.role === role ? index : []));
export const nameColumns = (table, column) => [...belonging(table, column, "part"), column];

/** What a column says in a row: a name with its other parts, or a latitude with its longitude. */
function said(table, data, column) {
  const { role, of } = table.columns[column];
  if (role === "longitude") return said(table, data, of);
  if (role === "latitude")
    return [column, ...belonging(table, column, "longitude")].map((each) => data[each]).join(", ");
  return nameColumns(table, column)
    .map((each) => data[each])
    .join(" ");
}

const chip = (kind, title, content) => html`<span class="chip ${kind}" title=${title}>${content}</span>`;

/** For each cell of the row that the linker counted for a candidate, the property that connects them best. */
function agreements(table, data, evidence, facts) {
  const strongest = [...evidence].sort((one, other) => one.inverse - other.inverse || other.strength - one.strength);
  return [...new Set(strongest.map((each) => each.idColumn))].map((column) => {
    const own = strongest.filter((each) => each.idColumn === column);
    const [best] = own;
    const fact = facts.find((each) => each.id === best.id && !each.inverse && !best.inverse);
    const names = own.map(label).join(", ");
    const title = `Agrees with ${columnName(table, column)}, at ${percent(best.strength)}: ${names}`;
    const [stated, text] = [fact?.values.join(", "), said(table, data, column)];
    // What is only near is shown with both values.
    const value =
      stated && best.strength < 1 && stated !== text ? html`<b>${stated}</b> (row: ${text})` : html`<b>${text}</b>`;
    return chip(
      best.strength < WEAK ? "weak" : "agrees",
      title,
      html`${label(best)}${best.inverse ? " of" : ":"} ${value}`,
    );
  });
}

function comparison(table, data, fact) {
  const [text, values, column] = [
    said(table, data, fact.idColumn),
    fact.values.join(", "),
    columnName(table, fact.idColumn),
  ];
  const title = `${fact.agrees ? "Agrees" : "Disagrees"} with ${column}: ${text}. The graph has ${values}.`;
  if (fact.agrees)
    return chip(
      "agrees",
      title,
      html`${label(fact)}${fact.inverse ? " of" : ":"} <b>${fact.inverse ? text : values}</b>`,
    );
  const content = fact.inverse
    ? html`the ${label(fact)} of ${text} is <b>${values}</b>`
    : html`${label(fact)}: <b>${values}</b> (row: ${text})`;
  return chip("disagrees", title, content);
}

export function evidenceOf(table, { item, rows: [{ data }], facts: known, factsFailed }, entity) {
  const tells = (each) => each.id !== DIFFERENT_FROM;
  const evidence = (entity.evidence ?? []).filter((each) => tells(each) && each.idColumn !== item.idColumn);
  const facts = (known.get(entity.id) ?? []).filter(tells);
  const agreed = (column) => evidence.some((each) => each.idColumn === column);
  const agreeing = facts.filter((each) => each.agrees && !agreed(each.idColumn));
  // A cell need only agree in one way.
  const isSettled = (column) => agreed(column) || agreeing.some((each) => each.idColumn === column);
  const disagreeing = facts.filter((each) => each.agrees === false && !isSettled(each.idColumn));
  const others = facts.filter((each) => each.agrees === null && !evidence.some(({ id }) => id === each.id));
  const chips = [
    ...(entity.veto ? [chip("disagrees", "So it is no match, whatever its score", entity.veto)] : []),
    ...agreements(table, data, evidence, facts),
    ...[...agreeing, ...disagreeing].map((each) => comparison(table, data, each)),
    ...others.map((each) =>
      chip("fact", each.values.join(", "), html`${label(each)}: <b>${each.values.join(", ")}</b>`),
    ),
  ];
  const isKnown = known.has(entity.id) || factsFailed;
  return chips.length
    ? chips
    : html`<span class="quiet small">${isKnown ? "Nothing is known that the row could confirm" : "…"}</span>`;
}
