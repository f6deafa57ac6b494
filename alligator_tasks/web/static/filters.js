// The bar above the table: which cells to show, how their scores are spread, and deciding them all at once.

import { columnName } from "./cells.js";
import { count, html, key, number, OUTCOMES, select, sum, when } from "./view.js";

const BARS = 20;
const SHOWN_OUTCOMES = [["", "All cells"], ...Object.entries({ ...OUTCOMES, decided: "decided" })];

export const isFiltered = (filter) => Object.values(filter).some((value) => (value ?? "") !== "");

/** The undecided links by score. `bins` count each whole percentage, and `threshold` is one. */
function histogram(bins, threshold) {
  const width = bins.length / BARS;
  const bars = Array.from({ length: BARS }, (_, index) => sum(bins.slice(index * width, (index + 1) * width)));
  const tallest = Math.log1p(Math.max(...bars, 1));
  const bar = (cells, index) =>
    html`<span class=${index * width >= threshold ? "above" : ""}
      .style=${`height: ${(100 * Math.log1p(cells)) / tallest}%`}
      title="${index * width}% to ${(index + 1) * width}%: ${count(cells, "link")}"></span>`;
  return html`<div class="histogram" role="img" aria-label="The scores of the undecided links">${bars.map(bar)}</div>`;
}

function scoreMenu(grid) {
  const { bins } = grid.scores;
  const { threshold } = grid;
  const above = bins.slice(threshold);
  const wrong = sum(above.map((cells, index) => cells * (1 - (threshold + index + 0.5) / bins.length)));
  const show = (event) => {
    event.target.closest("details").open = false;
    grid.filterBy({ min_score: threshold / bins.length });
  };
  return html`<details class="menu"><summary>Scores</summary><div class="card scores">
    ${histogram(bins, threshold)}
    <input type="range" min="0" max=${bins.length - 1} .value=${threshold} aria-label="Threshold"
      @input=${(event) => grid.setThreshold(Number(event.target.value))} />
    <p class="row ends quiet small"><span>0%</span><span>heights on a log scale</span><span>100%</span></p>
    <p>A threshold of <b>${threshold}%</b> would accept <b>${number(sum(above))}</b>
      of ${count(sum(bins), "undecided link")}.
      By their scores, about ${number(Math.round(wrong))} of those would be wrong.</p>
    <button @click=${show}>Show these</button>
  </div></details>`;
}

function decideAll(page, grid) {
  const { filter, scores, isCurrent } = grid;
  const button = (action, text, cells, question) => {
    const click = (event) => {
      event.currentTarget.blur();
      return confirm(question) && page.decisions.decideAll(action, filter, scores);
    };
    return html`<button @click=${click} ?disabled=${!cells || !isCurrent}>${text} ${number(cells)}</button>`;
  };
  const risk = `By their scores, about ${number(Math.round(scores.doubt))} are wrong.`;
  const columns = Object.keys(page.table.classified_columns.NE).map((each) => columnName(page.table, Number(each)));
  // A text finds rows, and not cells.
  const isWhole = filter.text && (filter.column ?? null) === null && columns.length > 1;
  const reach = isWhole
    ? ` That is in every linked column (${columns.join(", ")}) of the rows that have "${filter.text}".`
    : "";
  const accept = `Accept the links of ${count(scores.linked, "undecided cell")}?${reach} ${risk}`;
  const reject = `Decide that the graph has no entity for ${count(scores.undecided, "undecided cell")}?${reach}`;
  return [
    button("accept", "Accept all", scores.linked, accept),
    button("reject", "Reject all", scores.undecided, reject),
  ];
}

export function filterBar(page, grid) {
  const [{ table }, { filter, scores }] = [page, grid];
  const columns = Object.keys(table.classified_columns.NE).map((each) => [each, columnName(table, Number(each))]);
  const leaveField = (event) => ["Escape", "Enter"].includes(event.key) && event.target.blur();
  const goToRow = (event) => {
    event.preventDefault();
    const { row } = event.target.elements;
    grid.goToRow(row.valueAsNumber - 1);
    Object.assign(row, { value: "" }).blur();
  };
  const least = () =>
    html`<button aria-label="Show any score" @click=${() => grid.filterBy({ min_score: null })}>
      ${Math.round(filter.min_score * 100)}% or more ✕</button>`;
  return html`<div class="row filters">
    ${select("Outcome", SHOWN_OUTCOMES, filter.outcome ?? "", (outcome) => grid.filterBy({ outcome: outcome || null }))}
    ${select("Column", [["", "All columns"], ...columns], String(filter.column ?? ""), (at) =>
      grid.filterBy({ column: at ? Number(at) : null }),
    )}
    <input id="find" type="search" aria-label="Find text" placeholder="Find text or id"
      .value=${filter.text ?? ""}
      @input=${(event) => grid.filterBy({ text: event.target.value })} @keydown=${leaveField} />
    <form @submit=${goToRow}>
      <input name="row" type="number" min="1" max=${table.total_rows} required aria-label="Go to row"
        placeholder="Go to row" />
    </form>
    ${when(scores, () => scoreMenu(grid))}${when((filter.min_score ?? null) !== null, least)}
    <span class="row bulk">
      ${when(scores && isFiltered(filter), () => decideAll(page, grid))}
      ${when(
        page.decisions.canUndo,
        () => html`<button class="plain" @click=${(event) => page.decisions.undo(event)}>${key("U")}Undo</button>`,
      )}
    </span>
  </div>`;
}
