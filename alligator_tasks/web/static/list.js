// The list beside the card: the queue, or the decisions.

import { columnName } from "./cells.js";
import { answerText } from "./decisions.js";
import { count, html, number, percent, select, when } from "./view.js";

/** A tick is only for what the server has stored. */
function stateOf({ answer, rows, doubt, unsaved, hasFailed }) {
  if (unsaved.length) return ["saving", "saving…"];
  if (hasFailed) return ["unsaved", "not saved"];
  if (answer) return ["decided", "✓"];
  return ["open", doubt ? `${percent(doubt / rows.length)} doubt` : ""];
}

function line(table, item, isCurrent, open) {
  const { answer, rows, idColumn, text } = item;
  const [state, mark] = stateOf(item);
  const place = `${columnName(table, idColumn)}${item.isSingle ? ` · row ${number(rows[0] + 1)}` : ""}`;
  return html`<li class=${state} aria-current=${isCurrent} @click=${() => open(item)} .item=${item}>
    <span class="text">${text || "(no name)"}</span>
    <span class="quiet">${when(rows.length > 1, () => `×${number(rows.length)}`)}</span>
    <span class="text quiet small answer">${answer ? answerText(answer) : place}</span>
    <span class="quiet small">${mark}</span>
  </li>`;
}

export function itemList(page, work, { route, column = "" }, open) {
  const { table, queue } = page;
  const isQueue = route === "queue";
  const columns = Object.keys(table.classified_columns.NE).map((each) => [each, columnName(table, Number(each))]);
  const choose = (chosen) => page.go(`${isQueue ? "review" : "decisions"}${chosen && `-${chosen}`}`);
  const summary = isQueue
    ? when(queue?.remaining >= 0, () => `${number(queue.remaining)} to review`)
    : when(queue?.total >= 0, () => count(queue.total, "group"));
  const batch = ({ action, corrections, time, undo }) => {
    const what = count(corrections, "decision");
    const back = () => confirm(`Take back these ${what}?`) && page.decisions.takeBack({ what, undo });
    return html`<div class="row batch"><span class="small">${action === "accept" ? "Accept" : "Reject"} all: ${what}
      <span class="quiet">${new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" })}</span></span>
      <button class="plain" @click=${back}>Take back</button></div>`;
  };
  return html`<aside class="card queue">
    <header><span class="quiet">${summary}</span>
      ${select("Column to review", [["", "All columns"], ...columns], column, choose)}</header>
    ${when(!isQueue, () => queue?.batches?.map(batch))}
    <ol>${work.listed.map((item) => line(table, item, item === work.current, open))}</ol>
  </aside>`;
}
