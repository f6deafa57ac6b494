// The table itself, a page at a time, with what each cell and column was linked to.

import { get } from "./api.js";
import { OUTCOMES, el, fill, label, number, percent } from "./dom.js";

const PAGE = 50;
const CLASSES = { NE: "entities", LIT: "values", IGNORED: "ignored" };
const DEFAULT_LABELS = { NE: "OTHER", LIT: "STRING" };

export const columnName = (table, column) => table.header[column] || `column ${column + 1}`;

function classOf({ classified_columns: classes }, column) {
  return ["NE", "LIT"].find((kind) => classes[kind]?.[column]) ?? "IGNORED";
}

/** What a cell, or one member of its list, is linked to. `shown` is the text that stands above it. */
function mark(mention, shown) {
  const best = mention.status !== "not_found" && mention.candidates[0];
  const score = mention.decided ? "decided" : best && percent(best.score);
  return el(
    `span.mark.${mention.status}`,
    { title: [OUTCOMES[mention.status], best && `${label(best)} (${best.id})`, best.description].filter(Boolean).join("\n") },
    el("span.unseen", {}, best && `${OUTCOMES[mention.status]}: `),
    el("span.text", {}, best ? (label(best) === shown && best.description) || label(best) : OUTCOMES.not_found),
    score && el("span.score", {}, score),
  );
}

/** A text, and below it what it is linked to. */
export function cellContent(text, mention) {
  return [el("span.text", { title: text.length > 40 ? text : "" }, text), mention && mark(mention, text)];
}

/** Where a cell, or the member with that text, is decided. */
export const cellAddress = (address, row, column, member) =>
  `${address}/${row}-${column}${member ? `-${encodeURIComponent(member)}` : ""}`;

function classPicker({ table, relink }, column) {
  const current = classOf(table, column);
  const onchange = () => {
    const [kind, classes] = [picker.value, structuredClone(table.classified_columns)];
    picker.value = current; // Until the new results say otherwise.
    delete classes.NE[column];
    delete classes.LIT[column];
    classes.IGNORED = classes.IGNORED.filter((each) => each !== String(column));
    if (kind === "IGNORED") classes.IGNORED.push(column);
    else classes[kind][column] = DEFAULT_LABELS[kind];
    return relink({ classified_columns: classes });
  };
  const picker = el(
    "select",
    { onchange, "aria-label": `What ${columnName(table, column)} holds`, title: "Changing it links the table again" },
    Object.entries(CLASSES).map(([value, text]) => el("option", { value, selected: value === current }, text)),
  );
  return picker;
}

function heading(context, column) {
  const type = context.table.cta.find((each) => each.idColumn === column);
  return el(
    "th",
    { scope: "col" },
    el("span.text", {}, columnName(context.table, column)),
    el(
      "span.row",
      {},
      classPicker(context, column),
      type && el("span.chip.type", { title: `${type.id}: ${percent(type.score)} of the column` }, label(type)),
    ),
    el("span.reading", {}, context.table.columns[column].reading),
  );
}

function relations(table) {
  const chips = table.cpa.map((each) =>
    el(
      "span.chip",
      { title: `${each.id}: ${percent(each.score)} of the rows agree` },
      columnName(table, each.idSourceColumn),
      el("b", {}, ` ${label(each)} → `),
      columnName(table, each.idTargetColumn),
    ),
  );
  return chips.length > 0 && el("div.relations", {}, el("span.quiet", {}, "Relations"), chips);
}

function line({ address }, { idRow, data, linked_entities: linked }) {
  const cells = data.map((text, column) => {
    const cell = linked.find((each) => each.idColumn === column);
    const link = (mention, member) => {
      const href = cellAddress(address, idRow, column, member);
      return el(`a.${mention.status}`, { href }, cellContent(member ?? text, mention));
    };
    if (!cell) return el("td", {}, cellContent(text));
    if (cell.members.length) return el("td.members", {}, cell.members.map((each) => link(each, each.text)));
    return el(`td.${cell.status}`, {}, link(cell));
  });
  return el("tr", {}, el("th", { scope: "row" }, number(Number(idRow) + 1)), cells);
}

export async function showGrid(place, context) {
  const { table, url } = context;
  if (!table.classified_columns.NE) return;
  const [rows, pager] = [el("tbody"), el("div.row.pager")];
  const last = Math.max(Math.ceil(table.total_rows / PAGE) - 1, 0);
  const remembered = `page ${url}`;
  let page;

  async function turnTo(wanted) {
    const asked = (page = Math.min(Math.max(wanted, 0), last));
    const first = page * PAGE;
    const { data } = await get(`${url}?limit=${PAGE}${first ? `&cursor=${first - 1}` : ""}`);
    if (asked !== page) return;
    sessionStorage.setItem(remembered, String(page));
    fill(rows, data.rows.map((row) => line(context, row)));
    rows.closest(".sheet").scrollTop = 0;
    const button = (text, to) => el("button", { disabled: to === page || to < 0 || to > last, onclick: () => turnTo(to) }, text);
    const range = `Rows ${number(first + 1)} to ${number(first + data.rows.length)} of ${number(table.total_rows)}`;
    fill(
      pager,
      last > 0 && [
        [button("First", 0), button("← Previous", page - 1), el("span.quiet", {}, range)],
        [button("Next →", page + 1), button("Last", last)],
      ],
    );
  }

  const headings = el("tr", {}, el("td"), table.header.map((_, column) => heading(context, column)));
  const bare = table.version && !Object.keys(table.classified_columns.NE).length;
  fill(
    place,
    bare && el("p.quiet", {}, "No column seems to hold entities. To link one, choose “entities” under its name."),
    relations(table),
    el("div.card.sheet", {}, el("table.grid", {}, el("thead", {}, headings), rows)),
    pager,
  );
  context.keys({ ArrowLeft: () => turnTo(page - 1), ArrowRight: () => turnTo(page + 1) });
  await turnTo(Number(sessionStorage.getItem(remembered)));
  if (table.version) context.queue("limit=1");
}
