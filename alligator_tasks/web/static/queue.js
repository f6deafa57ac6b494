// The review tab: the queue on the left, and the current item with its choices on the right.

import { get, path } from "./api.js";
import { noneOption, option, rowsOf } from "./card.js";
import { count, el, fill, key, label, notify, number, percent, sleep } from "./dom.js";
import { cellAddress, columnName } from "./grid.js";
import { Worklist } from "./worklist.js";

const LISTED = 40; // On each side of the current item.
const answerText = (answer) => (answer ? `${label(answer)} (${answer.id})` : "none");

/** The item's part of a cell: one of its members, or else all of it. */
function mentionIn(cell, { text }) {
  if (!cell?.members.length) return cell;
  return cell.members.find((each) => each.text === text) ?? { status: "not_found", candidates: [] };
}

export async function showQueue(place, context, tab) {
  const { table, address } = context;
  const [, onlyRow, onlyColumn, onlyMember] = tab.match(/^(\d+)-(\d+)(?:-(.+))?$/) ?? [];
  const [, column] = tab.match(/^review-(\d+)$/) ?? [];
  const work = new Worklist(context, draw, column);
  const [summary, list, head, choices] = [el("span.quiet"), el("ol"), el("div"), el("ul.options", { role: "listbox" })];
  const [tools, card] = [el("div.row.tools"), el("section.card.item")];
  const search = el("input.wide", { type: "search", maxLength: 250, placeholder: "Search the graph by name or id" });
  search.ariaLabel = "Search the graph";
  choices.ariaLabel = "Candidates";
  let item, rows, found; // `found` holds search results while there are some.
  let highlight = 0;
  let searching = Promise.resolve();

  const mention = () => rows && mentionIn(rows[0].cell, item);
  const candidates = () => mention()?.candidates ?? [];
  // "None" is an option like the others, and comes first where it is the linker's own answer.
  const linked = () => mention()?.status !== "not_found";
  const options = () => found ?? (linked() ? [...candidates(), null] : [null, ...candidates()]);

  const isMember = () => rows?.[0].cell?.members.some((each) => each.text === item.text);

  function decide(answer) {
    // Never for an item whose candidates are not on show yet.
    if (!rows || answer === undefined) return;
    notify(`${item.text} → ${answerText(answer)}`);
    return work.decide(answer);
  }

  function undo() {
    if (!work.canUndo) return notify("There is nothing to undo");
    notify("Taken back");
    return work.undo();
  }

  function moveHighlight(step) {
    highlight = Math.min(Math.max(highlight + step, 0), Math.max(options().length - 1, 0));
    drawChoices();
    choices.children[highlight]?.scrollIntoView({ block: "nearest" });
  }

  function drawChoices() {
    const shown = options().map((entity, index) => {
      const place = candidates().indexOf(entity);
      const state = { highlighted: index === highlight, onclick: () => decide(entity) };
      if (!entity) return noneOption(candidates(), state);
      return option(table, item, rows[0], entity, { ...state, shortcut: place >= 0 && place < 9 && String(place + 1) });
    });
    const nothing = el("li.quiet.nothing", { role: "presentation" }, "The graph has nothing by that name.");
    fill(choices, shown.length ? shown : nothing);
  }

  async function runSearch() {
    const text = search.value.trim();
    const stale = () => search.value.trim() !== text || !rows;
    await sleep(150);
    if (stale()) return;
    const answer = text ? (await get(path`/search?text=${text}`)).data : null;
    if (stale()) return;
    [found, highlight] = [answer, 0];
    drawChoices();
  }

  function startSearch() {
    if (!rows) return;
    search.value ||= item.text.slice(0, search.maxLength);
    search.focus();
    search.select();
    searching = runSearch();
  }

  function endSearch() {
    [search.value, found, highlight] = ["", null, 0];
    search.blur();
  }

  search.oninput = () => (searching = runSearch());
  search.onkeydown = (event) => {
    const action = {
      ArrowUp: () => moveHighlight(-1),
      ArrowDown: () => moveHighlight(1),
      // Whoever types fast means the results of what they typed.
      Enter: () => searching.then(() => found && decide(found[highlight])),
      Escape: () => {
        endSearch();
        drawChoices();
      },
    }[event.key];
    if (action && !event.isComposing) {
      event.preventDefault();
      action();
    }
  };

  function drawList() {
    const first = Math.max(work.place - LISTED, 0);
    const lines = work.items.slice(first, work.place + LISTED).map((each, index) => {
      const decided = each.answer !== undefined;
      const note = decided ? answerText(each.answer) : columnName(table, each.idColumn);
      return el(
        `li.${decided ? "decided" : ""}`,
        { "aria-current": String(each === work.current), onclick: () => work.moveTo(first + index) },
        el("span.text", {}, each.text || "(no name)"),
        el("span.quiet", {}, each.rows.length > 1 && `×${number(each.rows.length)}`),
        el("span.text.quiet.small", {}, note),
        el("span.quiet.small", {}, decided ? "✓" : each.doubt > 0 && `${percent(each.doubt / each.rows.length)} doubt`),
      );
    });
    summary.textContent = `${number(work.remaining)} to review`;
    fill(list, lines);
    const current = lines[work.place - first];
    if (current) list.scrollTop = current.offsetTop - list.offsetTop - list.clientHeight / 3;
  }

  function drawTools() {
    const tool = (name, text, action, enabled = true) => {
      const onclick = (event) => action(event.currentTarget.blur());
      return el("button.plain", { onclick, disabled: !enabled }, key(name), text);
    };
    const open = Boolean(work.current);
    fill(
      tools,
      tool("Enter", "Accept", keys.Enter, open),
      tool("N", "None", keys.n, open),
      tool("/", "Search", keys["/"], open),
      work.current?.rows.length > 1 && work.current.answer === undefined && tool("S", "Split the group", keys.s),
      isMember() && tool("W", "One name", keys.w),
      tool("U", "Undo", keys.u, work.canUndo),
      !onlyRow && [tool("←", "Back", keys.ArrowLeft, work.place > 0), tool("→", "Skip", keys.ArrowRight, open)],
    );
  }

  function drawEnd() {
    const skipped = work.remaining > 0 && `You skipped ${number(work.remaining)}. `;
    const title = onlyRow ? "Decided" : work.items.length ? "That was the last one" : "There is nothing to review";
    fill(
      card,
      el(
        "div.message",
        {},
        el("h2", {}, title),
        el("p.quiet", {}, skipped, "Relinking lets your decisions inform the other cells of their rows and columns."),
        el("div.row", {}, el("button.primary", { onclick: () => context.relink() }, "Relink"), el("a", { href: address }, "Back to the table")),
      ),
    );
  }

  async function draw() {
    drawList();
    if (item === work.current && item) return drawTools();
    const own = (item = work.current);
    rows = null;
    drawTools();
    endSearch();
    card.ariaBusy = String(Boolean(own) || !work.exhausted);
    if (!own) return work.exhausted && drawEnd();
    const loaded = await work.rowsOf(own).catch((error) => {
      item = null; // So that any move tries again.
      throw error;
    });
    if (own !== item) return;
    rows = loaded;
    const cell = rows[0].linked_entities.find((each) => each.idColumn === own.idColumn);
    own.text ??= cell?.text ?? rows[0].data[own.idColumn];
    drawTools();
    const where = own.rows.length > 1 ? `the same in ${count(own.rows.length, "row")}` : `row ${number(own.rows[0] + 1)}`;
    const standing = mentionIn(cell, own);
    const answer = own.answer === undefined && onlyRow && standing?.decided ? (standing.candidates[0] ?? null) : own.answer;
    fill(
      head,
      el("p.quiet", {}, `${columnName(table, own.idColumn)} · `, isMember() && "one of a list · ", where),
      el("h2", {}, own.text || "(no name)"),
      answer !== undefined && el("p.mark.matched", {}, `Decided: ${answerText(answer)}`),
      rowsOf(table, own, rows),
    );
    highlight = Math.max(options().findIndex((each) => answer !== undefined && each?.id === answer?.id), 0);
    drawChoices();
    fill(card, head, search, choices).ariaBusy = "false";
    const marked = head.querySelectorAll("tr:first-child > *")[own.idColumn + 1];
    marked.closest(".context").scrollLeft = marked.offsetLeft + marked.offsetWidth + 60 - head.clientWidth;
    const next = work.items[work.place + 1];
    if (next) work.rowsOf(next).catch(() => {});
  }

  const keys = {
    Enter: () => decide(options()[highlight]),
    n: () => decide(null),
    "/": startSearch,
    s: () => work.split(),
    w: () => isMember() && (location.hash = cellAddress(address, item.rows[0], item.idColumn)),
    u: undo,
    ArrowUp: () => rows && moveHighlight(-1),
    ArrowDown: () => rows && moveHighlight(1),
    ArrowLeft: () => work.moveTo(work.place - 1),
    ArrowRight: () => onlyRow || work.moveTo(work.place + 1),
    ...Object.fromEntries([..."123456789"].map((digit) => [digit, () => decide(candidates()[Number(digit) - 1])])),
  };
  context.keys(keys);
  const filter = el(
    "select",
    { "aria-label": "Column to review", onchange: () => (location.hash = `${address}/review${filter.value}`) },
    el("option", { value: "" }, "All columns"),
    Object.keys(table.classified_columns.NE).map((each) =>
      el("option", { value: `-${each}`, selected: each === column }, columnName(table, Number(each))),
    ),
  );
  const side = !onlyRow && el("aside.card.queue", {}, el("header", {}, summary, filter), list);
  fill(place, el(`div.review.${onlyRow ? "single" : ""}`, {}, side, el("div.desk", {}, card, tools)));
  if (!onlyRow) return work.loadAhead();
  work.only({ idColumn: Number(onlyColumn), rows: [Number(onlyRow)], text: onlyMember, doubt: 0 });
  await Promise.all([draw(), context.queue("limit=1")]);
}
